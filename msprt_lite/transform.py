"""The base classes of all evidence but plain levels."""

from math import log

from .evidence import Evidence
from .validation import DEFAULT_CONFIDENCE, MAX_MAGNITUDE, clamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

MIN_DWELL = 50  # samples; a shorter one would leave too few nats under the limit
FIXED_DWELL = 300  # samples, where none is learned
LIMIT_CLEARANCE = 2  # nats by which one sample falls short of a switch


def check_scores(scores: "list[float]", zero: float) -> None:
    if min(scores) < zero:
        raise ValueError("score %r is below zero=%g: set zero" % (min(scores), zero))


class Transform(Evidence):
    is_identity = False

    def transform_readings(self, readings: "list[float]") -> "list[float]":
        """Validate before changing any state, and never modify `readings`."""
        return readings

    def transform_incomplete(self, readings: "t.Readings") -> "t.Readings":
        """The same where some readings may be None, as is then a column without data."""
        if None not in readings:
            return self.transform_readings(readings)
        substitute = next(x for x in readings if x is not None)
        values = self.transform_readings([substitute if x is None else x for x in readings])
        return [x if x is None else value for x, value in zip(readings + [0], values)]

    def pool_values(self, values: "list[float]") -> float:
        """The value of "any of these columns"."""
        return max(values)

    def get_margin_bonus(self, value: float, index: int, margin: float) -> float:
        """What a `margin` in the units of the readings adds to the last `value` of a channel."""
        return margin

    def adjust_parameters(
        self, parameters: "t.Parameters", window: "t.WindowStage", confidence: "float | None"
    ) -> None:
        """Replace what this evidence knows better than the estimator."""

    def expand_posterior(self, posterior: "list[float]") -> "list[float]":
        """From columns to channels."""
        return posterior

    def get_learned(self) -> "dict[str, t.Any]":
        return {}


class LimitedTransform(Transform):
    """Evidence in nats that needs no estimate of its gain.

    One sample is limited so that it cannot switch `Markov()`, and two can, whatever the dwell.
    """

    is_calibrated = True
    barrier = limit = 1.0  # nats: for a switch, and from one sample

    def adjust_parameters(
        self, parameters: "t.Parameters", window: "t.WindowStage", confidence: "float | None"
    ) -> None:
        is_learned = self.learns_window and window.uses_learned_confidence
        dwell = clamp(parameters.dwell, MIN_DWELL) if is_learned else FIXED_DWELL
        odds = DEFAULT_CONFIDENCE / (1 - DEFAULT_CONFIDENCE)
        self.barrier = log(odds * dwell * (len(window.prior) - 1 or 1))
        if confidence:  # keeps a very high confidence reachable
            self.barrier = max(self.barrier, log(confidence / (1 - confidence)))
        parameters.evidence_limit = self.limit = self.barrier - LIMIT_CLEARANCE
        parameters.dwell, parameters.confidence = dwell, DEFAULT_CONFIDENCE

    def limit_values(self, values: "list[float]", maximum: float) -> "list[float]":
        low = -self.limit if self.limits_values else -MAX_MAGNITUDE
        return [x - maximum if x - maximum > low else low for x in values]
