"""Arguments that hold a number, or a row of numbers, for each channel."""

from .validation import MAX_MAGNITUDE, check_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t


def is_collection(value: "t.Any") -> bool:
    try:
        len(value)
    except TypeError:
        return False
    return not isinstance(value, (str, set))


def check_list(
    name: str, values: "t.Any", low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE
) -> "list[float]":
    """Return a copy as floats."""
    if not is_collection(values) or hasattr(values, "keys"):
        raise TypeError("%s must be a list of numbers, got %r" % (name, values))
    return [check_number(name, value, low, high) for value in values]


def check_matrix(
    name: str, rows: "t.Any", low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE
) -> "list[list[float]]":
    """Return a copy as rows of floats, which must have one length."""
    if not is_collection(rows) or hasattr(rows, "keys"):
        raise TypeError("%s must be a list of rows, got %r" % (name, rows))
    matrix = [check_list("each row of " + name, row, low, high) for row in rows]
    lengths = [len(row) for row in matrix]
    if not lengths or not 0 < min(lengths) == max(lengths):
        raise ValueError("%s must have rows of one length above 0, got %r" % (name, lengths))
    return matrix


def get_plain_name(name: "t.Any") -> "t.Any":
    return name.item() if getattr(name, "ndim", 1) == 0 else name


def check_by_channel(name: str, values: "t.Any", low: float = -MAX_MAGNITUDE) -> "t.Any":
    """Return a copy as floats: a list, or a dict by channel."""
    if hasattr(values, "keys"):
        return {get_plain_name(key): check_number(name, x, low) for key, x in values.items()}
    return check_list(name, values, low)


def check_shared_or_by_channel(name: str, value: "t.Any", low: float = -MAX_MAGNITUDE) -> "t.Any":
    return (check_by_channel if is_collection(value) else check_number)(name, value, low)


def order_by_channel(
    name: str, values: "t.Any", channels: "list[t.Any]", default: "float | None" = None
) -> "list[t.Any]":
    """Return a list in the order of `channels`. A dict may omit some if there is a `default`."""
    if isinstance(values, float):
        return [values] * len(channels)
    if isinstance(values, dict):
        known = set(channels)
        for key in values:
            if key not in known:
                raise ValueError("%s names an unknown or background channel %r" % (name, key))
        for channel in channels:
            if default is None and channel not in values:
                raise ValueError("%s has no value for channel %r" % (name, channel))
        return [values.get(channel, default) for channel in channels]
    if len(values) != len(channels):
        raise ValueError("%s must have %d values, got %d" % (name, len(channels), len(values)))
    return list(values)


def list_floors(
    floor: "t.Any", channels: "list[t.Any]", background: "list[t.Any]"
) -> "list[t.Any]":
    """The floor of each channel; None for a background channel."""
    floors = iter(order_by_channel("floor", floor, [x for x in channels if x not in background]))
    return [None if channel in background else next(floors) for channel in channels]


def get_prior_weights(prior: "t.PerChannel", names: "list[t.Any]") -> "list[float]":
    """The prior over its largest weight. "None of these" weighs 1 unless it is given too."""
    weights = check_by_channel("prior", prior, 0.0)
    if names[-1] is None and isinstance(weights, list) and len(weights) == len(names) - 1:
        weights.append(1.0)
    weights = order_by_channel("prior", weights, names, 1.0)
    largest = check_number("the largest prior", max(weights), 1 / MAX_MAGNITUDE)
    return [max(weight / largest, 1 / MAX_MAGNITUDE) for weight in weights]
