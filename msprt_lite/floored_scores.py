"""A classifier's scores against the user's floors: keywords, wake words, voice activity."""

from math import sqrt

from .per_channel import check_shared_or_by_channel, list_floors
from .transform import LimitedTransform, check_scores

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

# A score's excess is its distance above the floor, in units of this fraction of the floor, or of
# the room that the scale leaves above the floor if that is less.
UNIT_FRACTION = 0.5
FULL_SCALES = 1, 100, 255, 65535  # the usual ones: a floor must be below the top of its scale
SWITCH_EXCESS = 1.5  # summed over the frames, for a switch between scores without noise
DIP_NATS = 2.5  # the limit on the first low frame: too little to undo a selection just made
NOISE_MEMORY = 100  # samples
NOISY_GAIN = (
    0.33  # noisy scores bring at most this, over their variance, in nats per unit of excess
)


def check_floor(floor: "t.Floor", zero: float) -> "t.Any":
    checked = check_shared_or_by_channel("floor", floor)
    values = checked.values() if isinstance(checked, dict) else checked
    for value in [checked] if isinstance(checked, float) else values:
        if value < zero + 1e-15 or value == zero:
            raise ValueError("floor must be above zero=%g, got %r" % (zero, value))
    return checked


class FlooredScores(LimitedTransform):
    """The floor fixes the scale. Only the noise is learned, from the scores alone."""

    STATE_FIELDS = "variance excess difference"
    has_none_column = True

    def __init__(
        self, channels: "list[t.Any]", background: "list[t.Any]", floor: "t.Any", zero: float
    ) -> None:
        floors = list_floors(floor, channels, background)
        highest = max([x for x in floors if x is not None]) - zero
        scales = [x for x in ([-2 * zero] if zero < 0 else FULL_SCALES) if x > highest]
        top = zero + (scales[0] if scales else 2 * highest)
        # A background channel is pooled with "none of these", so it gets that excess of 0.
        self.terms = [
            (zero, 0.0) if x is None else (x, 1 / min(UNIT_FRACTION * (x - zero), top - x))
            for x in floors
        ]
        self.zero, self.gap_in_scores = zero, 2 / max([scale for _, scale in self.terms])
        self.variance = self.slope = self.none_value = 0.0
        self.reset_state()

    def reset_state(self) -> None:
        self.excess, self.difference = -1.0, 0.0  # of the best channel in the last sample

    def transform_readings(self, readings: "list[float]") -> "list[float]":
        if min(readings) < self.zero:
            check_scores(readings, self.zero)
        slope = self.barrier / SWITCH_EXCESS  # nats per unit of excess
        if slope * self.variance > NOISY_GAIN:
            slope = NOISY_GAIN / self.variance
        values = []
        best = -slope
        i = 0
        for floor, scale in self.terms:
            x = (readings[i] - floor) * scale * slope
            values.append(x)
            if x > best and scale:
                best = x
            i += 1
        values.append(0.0)
        # Successive differences have the covariance -variance, to which a step adds nothing.
        excess = best / slope if best < slope else 1.0
        difference = excess - self.excess
        self.variance += (-difference * self.difference - self.variance) / NOISE_MEMORY
        if best <= 0.0 < self.excess:
            values = [x if x > -DIP_NATS else -DIP_NATS for x in values]
        self.excess, self.difference, self.slope = excess, difference, slope
        values = self.limit_values(values, best if best > 0.0 else 0.0)
        self.none_value = values[-1]
        return values

    def transform_incomplete(self, readings: "t.Readings") -> "t.Readings":
        values = self.transform_readings([self.zero if x is None else x for x in readings])
        return [x if x is None else value for x, value in zip(readings + [0], values)]

    def get_neutral_value(self, received_values: "list[float]") -> float:
        return self.none_value

    def get_margin_bonus(self, value: float, index: int, margin: float) -> float:
        return margin * self.terms[index][1] * self.slope

    def get_learned(self) -> "dict[str, t.Any]":
        """The floors fix `gap`. `noise` counts only variation within a unit of the floor."""
        gap = self.gap_in_scores
        noise = sqrt(max(self.variance, 0.0)) * gap / 2
        return {"gap": gap, "noise": noise, "correlation": 0.0, "present": True}
