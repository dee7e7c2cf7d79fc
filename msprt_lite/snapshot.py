"""A decider's running state as plain data: a section for each stage.

A section is one string of words, since a board has no memory for many small objects. It holds the
values of the stage's STATE_FIELDS in order, without names, so the board build can shorten those.
No number is decimal: boards parse those inexactly. Small ones also lack doubles and base 64.

    -1f              an integer, in hexadecimal
    ou-:2            a float: the mantissa in base 32, lowest digit first; its sign; the exponent
    *2 0 1           a list, after its length
    None True False
"""

from math import frexp, ldexp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

VERSION = 2
ZERO_DIGIT = 95  # "_": JSON escapes none of the 32 characters from here on


def collect_garbage() -> None:
    """On a board, later objects then fill gaps and leave the free memory in one piece."""
    if 1 + 1e-9 == 1:
        try:
            from gc import collect
        except ImportError:
            return
        collect()


def get_stages(decider: "t.Decider[t.Any]") -> "tuple[tuple[str, t.Any], ...]":
    return (
        ("decider", decider),
        ("intake", decider._intake),
        ("silence", decider._silence),
        ("evidence", decider._evidence),
        ("bank", decider._estimator.bank),  # before the estimator, whose derived state needs it
        ("estimator", decider._estimator),
        ("window", decider._window),
        ("boundary", decider._boundary),
    )


def get_kind(decider: "t.Decider[t.Any]") -> str:
    """The settings that must be equal for a snapshot to apply."""
    evidence, window = decider._settings
    is_fixed = evidence._NAME == "Gaussian" and decider._evidence.gap and decider._evidence.noise
    floor = " floor " if decider._names[-1] is None else " "
    return evidence._NAME + (" fixed" if is_fixed else "") + floor + window._NAME


def get_label(name: object) -> "t.Any":
    """JSON keeps only some names as they are."""
    return name if name is None or type(name) in (str, int) else repr(name)


def list_labels(decider: "t.Decider[t.Any]") -> "list[t.Any]":
    return [get_label(name) for name in decider._names if name is not None]


def encode_value(value: "t.Any") -> str:
    """Every word starts with a space."""
    if type(value) is list:
        text = " *%x" % len(value)
        for item in value:
            text += encode_value(item)
        return text
    if type(value) is not float:
        return (" %x" if type(value) is int else " %s") % (value,)
    mantissa, exponent = frexp(abs(value))
    text = "-" if value < 0 else ""
    while mantissa:
        mantissa *= 32
        text = "%c%s" % (ZERO_DIGIT + int(mantissa), text)
        mantissa -= int(mantissa)
    return " %s:%x" % (text, exponent)


def iterate_words(text: str) -> "t.Iterator[str]":
    """Like split(), without holding all words at once."""
    start = 0
    while start < len(text):
        end = text.find(" ", start) % (len(text) + 1)
        if end > start:
            yield text[start:end]
        start = end + 1


def decode_value(word: str, words: "t.Iterator[str]") -> "t.Any":
    """`words` follow `word`, and supply the items of a list."""
    # No word[0]: a board would keep each such character for ever.
    if "*" in word:
        return [decode_value(next(words), words) for _ in range(int(word[1:], 16))]
    if ":" in word:
        digits, exponent = word.split(":")
        mantissa = 0.0
        for byte in bytes(digits, "utf-8"):
            mantissa = -mantissa if byte < ZERO_DIGIT else (byte - ZERO_DIGIT + mantissa) / 32
        return ldexp(mantissa, int(exponent, 16))
    for constant in None, True, False:
        if word == str(constant):
            return constant
    return int(word, 16)


def get_checksum(data: "dict[str, t.Any]") -> int:
    checksum = 0
    for key in sorted(data):
        if key != "check":
            for leaf in [key] + (data[key] if key == "channels" else [data[key]]):
                is_text = type(leaf) is str  # on a board, str() would copy a whole section
                checksum += is_text
                for byte in bytes(leaf if is_text else str(leaf), "utf-8"):
                    checksum = (checksum * 31 + byte) % 16777213  # a small integer on any board
    return checksum


def find_field(stage: "t.Any", field: str) -> "tuple[t.Any, str]":
    """Return the object and the attribute name of a field, which may be a dotted path."""
    names = field.lstrip("*@").split(".")
    for name in names[:-1]:
        stage = getattr(stage, name)
    return stage, names[-1]


def save_decider(decider: "t.Decider[t.Any]") -> "dict[str, t.Any]":
    data = {
        "version": VERSION,
        "kind": get_kind(decider),
        "channels": list_labels(decider),
        "selected": get_label(decider.selected),
    }
    if decider._estimator.has_changed:  # as the next update would, and as a restore does
        decider._set_parameters()
    decider._estimator.merge_rows()
    for name, stage in get_stages(decider):
        if stage and stage.STATE_FIELDS:
            collect_garbage()
            text = ""  # one live string leaves a small heap less fragmented than a list of them
            for field in iterate_words(stage.STATE_FIELDS):
                text += encode_value(getattr(*find_field(stage, field)))
            data[name] = text[1:]
    data["check"] = get_checksum(data)
    collect_garbage()
    return data


def restore_decider(decider: "t.Decider[t.Any]", data: "dict[str, t.Any]") -> None:
    """Validate all of `data`, then overwrite the stages: a board has no room for a second set."""
    if not isinstance(data, dict):
        raise TypeError("snapshot must be a dict, got %r" % type(data))
    version, kind = data.get("version"), get_kind(decider)
    if type(version) is not int or not 1 <= version <= VERSION:
        raise ValueError("snapshot version must be from 1 to %d, got %r" % (VERSION, version))
    try:
        if version < VERSION:
            from .migrations import migrate_format_1

            data = migrate_format_1(data, decider, kind)
        elif data["check"] != get_checksum(data):
            raise ValueError("wrong checksum")
    except (AttributeError, LookupError, StopIteration, TypeError, ValueError) as error:
        raise ValueError("snapshot is damaged: %r" % error)
    if data["kind"] != kind:
        raise ValueError("snapshot is of a %r decider, expected %r" % (data["kind"], kind))

    # Imports can run out of memory, so they too come before any change of state.
    labels, selected = list_labels(decider), data["selected"]
    source_indexes = silence = None
    if labels != data["channels"]:
        from .remapping import get_source_indexes, remap_value

        source_indexes = get_source_indexes(data["channels"], labels, decider._names[-1] is None)
    if "silence" in data:
        from .silence import Silence

        silence = Silence(decider._tracked_count, decider._timeout)
    if " " in data["boundary"]:  # only rules have more than one field
        decider._boundary = decider._get_rules()
    if decider._countdown_end != decider._countdown or decider.selected is not None:
        selected = decider.selected  # the next update reports any change of selection
    elif selected in labels:  # a dropped channel keeps its label until the next update
        selected = decider._names[labels.index(selected)]

    decider._silence, boundary = silence, decider._boundary
    if boundary.has_rules:  # reset() keeps these, and the snapshot may be without rules
        boundary.disabled, boundary.forced_index = [False] * len(decider._names), None
    decider.reset()
    decider._estimator.depth = 0.0  # derived only once there is a scale
    decider.selected, boundary.reason = selected, "restored"
    for name, stage in get_stages(decider):
        if stage and name in data:
            collect_garbage()
            section = data[name]
            is_text = type(section) is str  # a migration gives a list of values
            words = iterate_words(section) if is_text else section
            # Optional fields come last, so either side may end early.
            for field, word in zip(iterate_words(stage.STATE_FIELDS), words):
                value = decode_value(word, words) if is_text else word
                if source_indexes:
                    value = remap_value(field, value, source_indexes)
                owner, attribute = find_field(stage, field)
                setattr(owner, attribute, value)
            if stage is not decider:
                stage.update_derived_state(source_indexes)
    decider._set_parameters()
