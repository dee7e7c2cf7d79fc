"""Evidence from the user's own model."""

from math import exp, log

from .levels import Levels, check_levels
from .validation import INFINITY, Setting

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

IMPOSSIBLE_NATS = 50.0  # -inf counts as this far below the rest, so that a channel can recover


class LogLikelihoods(Setting):
    """Each reading is the natural logarithm of its channel's likelihood, and is taken as it is.

    `floor` is that of "none of these": 0 if the readings are likelihood ratios against it.
    """

    _NAME, _ROLE = "LogLikelihoods", "evidence"
    _DEFAULTS = (("floor", None),)

    def __init__(self, *, floor: "t.Floor" = None) -> None:
        self.floor = check_levels(floor)[0]

    def _create_stage(self, channels: "list[t.Any]", background: "list[t.Any]") -> "Likelihoods":
        return Likelihoods(channels, background, self.floor)


def add_log_likelihoods(values: "list[float]") -> float:
    maximum = max(values)
    return maximum + log(sum([exp(x - maximum) for x in values]))


class Likelihoods(Levels):
    is_calibrated = keeps_negative_infinity = True

    def pool_values(self, values: "list[float]") -> float:
        return add_log_likelihoods(values)

    def transform_incomplete(self, readings: "t.Readings") -> "t.Readings":
        values = super().transform_incomplete(readings)
        if -INFINITY in values:
            lowest = min([x for x in values if x is not None and x > -INFINITY] or [0.0])
            values = [lowest - IMPOSSIBLE_NATS if x == -INFINITY else x for x in values]
        return values

    def get_neutral_value(self, received_values: "list[float]") -> "float | None":
        if self.floor is not None:
            return self.floor
        # A single reading can only be a likelihood ratio.
        return sum(received_values) / len(received_values) if len(received_values) > 1 else 0.0
