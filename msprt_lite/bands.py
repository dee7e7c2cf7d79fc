"""Evidence for the band in which one number lies."""

from math import sqrt

from .per_channel import check_list
from .transform import LimitedTransform
from .validation import INFINITY, Setting, check_optional

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

# A reading z noises outside a band counts (LINEAR + QUADRATIC z) z of a switch against it. The
# leading band gets LEADER_BONUS of a switch with each sample: a hysteresis of about half a noise.
LINEAR, QUADRATIC, LEADER_BONUS = 0.04, 0.02, 0.037
TRANSIT_SAMPLES = 8  # a value that would cross a band within this many is passing through
TRANSIT_NOISES = 4  # the least step that counts as movement
TRANSIT_WEIGHT = 0.1  # of the evidence of a passing value
NOISE_MEMORY = 50  # samples
NOISE_PER_REVERSAL = 1.8  # Gaussian noise over its mean reversal
NOISE_PER_DEVIATION = 1.25  # and over its mean absolute deviation
MEAN_MEMORY, SPREAD_MEMORY = 16, 200  # samples
MAX_DEVIATION = 8  # noises
MIN_NOISE = 1e-20
MAX_Z = 100.0  # noises


class Bands(Setting):
    """One number in, the band that it lies in out. `edges` ascend, one fewer than the channels.

    `noise` is the reading's standard deviation. Left out, it is learned.
    """

    _NAME, _ROLE = "Bands", "evidence"
    _DEFAULTS = (("edges", None), ("noise", None))

    def __init__(self, edges: "t.Collection[float]", *, noise: "float | None" = None) -> None:
        self.edges, self.noise = check_list("edges", edges), check_optional("noise", noise)
        if not self.edges or any(a >= b for a, b in zip(self.edges, self.edges[1:])):
            raise ValueError("edges must be one or more ascending numbers, got %r" % self.edges)

    def _create_stage(self, channels: "list[t.Any]", background: "list[t.Any]") -> "BandDistances":
        if len(self.edges) != len(channels) - 1:
            counts = len(channels), len(channels) - 1, len(self.edges)
            raise ValueError("%d channels need %d edges, got %d" % counts)
        return BandDistances(self.edges, self.noise)


class BandDistances(LimitedTransform):
    STATE_FIELDS = "learned_noise sample_count reversal mean spread reading difference"
    feature_count = 1
    learns_window = False  # noise on an edge would pass for short segments

    def __init__(self, edges: "list[float]", noise: "float | None") -> None:
        self.edges, self.given_noise = [-INFINITY] + edges + [INFINITY], noise
        self.learned_noise = self.reversal = self.mean = self.spread = 0.0
        self.weight = self.max_penalty = self.max_z = 0.0  # see get_penalty
        self.sample_count = self.band_index = 0  # the search for a band starts from the last one
        self.band_count = len(edges) + 1
        self.reset_state()

    def reset_state(self) -> None:
        self.reading: t.Any = None
        self.difference = 0.0

    def adjust_parameters(
        self, parameters: "t.Parameters", window: "t.WindowStage", confidence: "float | None"
    ) -> None:
        super().adjust_parameters(parameters, window, confidence)
        self.leader_bonus = LEADER_BONUS * self.barrier
        self.max_z = MAX_Z
        if self.limits_values:  # where the penalty reaches the limit
            discriminant = LINEAR * LINEAR + 4 * QUADRATIC * self.limit / self.barrier
            self.max_z = (sqrt(discriminant) - LINEAR) / (2 * QUADRATIC)
        self.weight = self.barrier
        self.max_penalty = self.get_penalty(INFINITY, 1.0)
        parameters.d_prime = 0.8  # the power law then gives from 5 to 12 samples

    def update_noise(self, reading: float, difference: float) -> None:
        """Average how far the reading reverses, which a step or a ramp never does."""
        reversal = 0.0
        if difference * self.difference < 0:
            size = NOISE_PER_REVERSAL * min(abs(difference), abs(self.difference))
            # One outlier is limited, but a second large reversal in a row is accepted.
            reversal = min(size, 4 * max(self.learned_noise, self.reversal))
            self.reversal = size
        if self.sample_count < NOISE_MEMORY:
            self.sample_count += 1
        self.learned_noise += (reversal - self.learned_noise) / self.sample_count
        # Correlated noise reverses little, but still spreads around its mean.
        deviation, noise = abs(reading - self.mean), self.learned_noise
        if deviation > MAX_DEVIATION * noise:  # a new level
            self.mean, deviation = reading, noise
        self.mean += (reading - self.mean) / MEAN_MEMORY
        self.spread += (NOISE_PER_DEVIATION * deviation - self.spread) / SPREAD_MEMORY

    def get_noise(self) -> float:
        # Until the mean has settled, the larger of two estimates is the safer one.
        early = self.reversal / self.sample_count if 0 < self.sample_count < NOISE_MEMORY else 0.0
        return self.given_noise or max(self.learned_noise + early, self.spread) + MIN_NOISE

    def get_penalty(self, distance: float, noise: float) -> float:
        """The nats against a band from which the reading is `distance` away."""
        z = distance / noise if distance < self.max_z * noise else self.max_z
        return self.weight * (LINEAR + QUADRATIC * z) * z

    def transform_readings(self, readings: "list[float]") -> "list[float]":
        x = readings[0]
        edges = self.edges
        difference = 0.0 if self.reading is None else x - self.reading
        noise = self.given_noise
        if not noise:
            if self.reading is not None:
                self.update_noise(x, difference)
            noise = self.get_noise()
        self.reading = x
        band = self.band_index
        while x > edges[band + 1]:
            band += 1
        while x <= edges[band]:
            band -= 1
        self.band_index = band
        self.weight = self.barrier
        far_value = -self.max_penalty
        step = difference if difference > 0.0 else -difference
        if step > TRANSIT_NOISES * noise and self.is_passing(difference):
            # The limit of a resting value would hide that it is moving.
            far_value = -TRANSIT_WEIGHT * self.limit
            self.weight *= -far_value / self.max_penalty
        self.difference = difference
        # Only the bands within max_z noises need a penalty of their own.
        values = [far_value] * self.band_count
        values[band] = 0.0
        max_distance = self.max_z * noise
        i = band
        while x - edges[i] < max_distance:
            values[i - 1] = -self.get_penalty(x - edges[i], noise)
            i -= 1
        i = band + 1
        while edges[i] - x < max_distance:  # without noise, an edge is in the lower band
            values[i] = -self.get_penalty(edges[i] - x + MAX_Z * MIN_NOISE, noise)
            i += 1
        return values

    def is_passing(self, difference: float) -> bool:
        """Whether the reading, which has moved by `difference`, will soon leave its band."""
        low, high = self.edges[self.band_index], self.edges[self.band_index + 1]
        if abs(difference) * TRANSIT_SAMPLES <= high - low:
            return False
        square = difference * difference
        if difference * self.difference <= square:
            return True
        # It is slowing down, so the remaining steps form a geometric series.
        return not low < self.reading + square / (self.difference - difference) <= high

    def get_margin_bonus(self, value: float, index: int, margin: float) -> float:
        """Move the edges of the selected band outward, unless its leader bonus is larger."""
        x, noise = self.reading, self.get_noise()
        distance = max(self.edges[index] - x, x - self.edges[index + 1], 0.0) - margin
        penalty = self.get_penalty(abs(distance), noise)
        return max((-penalty if distance > 0 else penalty) - value, 0.0)

    def get_learned(self) -> "dict[str, t.Any]":
        return {"noise": self.get_noise() if self.given_noise or self.learned_noise else None}
