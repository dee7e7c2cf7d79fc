"""The `channels` argument in any form but a plain count."""

from .validation import MAX_CHANNELS, check_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t


def list_channels(channels: "t.Any") -> "list[t.Any]":
    """The names, from a count or an ordered collection. NumPy's scalars become plain ones."""
    try:
        if isinstance(channels, (str, bytes, set)):
            raise TypeError
        if isinstance(channels, int) or getattr(channels, "ndim", 1) == 0:
            return list(range(int(check_number("channels", channels, 1, MAX_CHANNELS))))
        check_number("the number of channels", len(channels), 1, MAX_CHANNELS)
        names = [name.item() if getattr(name, "ndim", 1) == 0 else name for name in channels]
        if None in names or len(set(names)) < len(names):
            raise ValueError("channels must have distinct names other than None, got %r" % names)
    except TypeError:
        raise TypeError("channels must be a count or a list of names, got %r" % (channels,))
    return names
