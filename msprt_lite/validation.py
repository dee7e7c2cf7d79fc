"""Argument checks, numeric limits, and the base classes of settings and stages."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

# Readings and totals stay within this, so that sums of their squares fit single precision.
MAX_MAGNITUDE = 1e15
MAX_CHANNELS = 10000
DEFAULT_CONFIDENCE = 0.8  # where none is given or learned
INFINITY = float("inf")
NAN = float("nan")


def clamp(value: float, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE) -> float:
    return low if value < low else high if value > high else value


def check_number(
    name: str, value: float, low: float = -MAX_MAGNITUDE, high: float = MAX_MAGNITUDE
) -> float:
    """Return `value` as a float if it is from `low` to `high`."""
    try:
        if low <= value <= high:
            return float(value)
    except TypeError:
        raise TypeError("%s must be a number, got %r" % (name, value))
    raise ValueError("%s must be from %g to %g, got %r" % (name, low, high, value))


def check_optional(
    name: str, value: "float | None", low: float = 1 / MAX_MAGNITUDE
) -> "float | None":
    """Check a number that may be None. By default it must be positive."""
    return None if value is None else check_number(name, value, low)


def get_decay_factor(rate: float, elapsed: float) -> float:
    """The fraction that remains after `elapsed`: 1 - rate per unit of time, and at least 0."""
    if elapsed <= 1:
        rate *= elapsed
        return 1 - rate if rate < 1 else 0.0
    return (1 - rate) ** elapsed if rate < 1 else 0.0


class Setting:
    """Immutable arguments that print as the code that builds them."""

    _NAME = ""  # small boards have no `__name__`
    _ROLE = ""  # the Decider argument that takes it
    _DEFAULTS: "tuple[tuple[str, object], ...]" = ()

    def __repr__(self) -> str:
        from .formatting import format_setting

        return format_setting(self)


class Stage:
    """A step of the pipeline with running state.

    STATE_FIELDS lists the attributes that a snapshot stores: numbers, flags, None, or lists of
    these. A prefix says how one changes with the channels: `*` for a list by column, `**` for a
    list of such lists, and `@` for a column index or None. A snapshot stores values by position,
    so any change of the list needs a new format version and a migration.
    """

    STATE_FIELDS = ""

    def reset_state(self) -> None:
        """Discard the evidence, and keep what was learned."""

    def update_derived_state(self, source_indexes: "t.SourceIndexes" = None) -> None:
        """Complete a restore. If the channels changed, each column's former index is given."""
