"""Evidence from a classifier's scores."""

from math import exp, log

from .transform import Transform, check_scores
from .validation import MAX_MAGNITUDE, Setting, check_number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

MIN_FRACTION = 1e-5  # of the total: no classifier is calibrated below this probability


class Probabilities(Setting):
    """Scores on any scale that starts at `zero`. How far to trust them is learned.

    `floor` is the score halfway between absent and present.
    """

    _NAME, _ROLE = "Probabilities", "evidence"
    _DEFAULTS = (("floor", None), ("zero", 0))

    def __init__(self, *, floor: "t.Floor" = None, zero: float = 0) -> None:
        self.zero, self.floor = check_number("zero", zero), floor
        if floor is not None:
            from .floored_scores import check_floor

            self.floor = check_floor(floor, self.zero)

    def _create_stage(self, channels: "list[t.Any]", background: "list[t.Any]") -> Transform:
        if self.floor is None:
            return LogScores(self.zero)
        from .floored_scores import FlooredScores

        return FlooredScores(channels, background, self.floor, self.zero)


class LogScores(Transform):
    """Logarithms of scores behave like levels."""

    STATE_FIELDS = "resolution"
    clip = 0.0  # limit the evidence, but reject no reading

    def __init__(self, zero: float) -> None:
        self.zero = zero
        self.resolution = 0.0  # the smallest score above `zero` seen beside an exact zero

    def pool_values(self, values: "list[float]") -> float:
        return log(sum([exp(x) for x in values]))

    def get_margin_bonus(self, value: float, index: int, margin: float) -> float:
        return log(exp(min(value, 50)) + margin) - value

    def transform_readings(self, readings: "list[float]") -> "list[float]":
        zero = self.zero
        offset = MIN_FRACTION * abs(sum(readings) - zero * len(readings))
        offset = offset + self.resolution / 2 + 1e-30
        if min(readings) <= zero:
            check_scores(readings, zero)
            # An exact zero only says "less than the resolution".
            smallest = min([x for x in readings if x > zero] or [3 * MAX_MAGNITUDE]) - zero
            if smallest < (self.resolution or MAX_MAGNITUDE):
                self.resolution = smallest
                return self.transform_readings(readings)
        if zero:  # subtracted first, or it would absorb a small offset
            readings = [x - zero for x in readings]
        return [log(x + offset) for x in readings]
