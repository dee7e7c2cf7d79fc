"""Evidence for the class whose mean is nearest to a feature vector."""

from .per_channel import (
    check_list,
    check_matrix,
    get_plain_name,
    is_collection,
    order_by_channel,
)
from .transform import LimitedTransform
from .validation import MAX_MAGNITUDE, Setting, check_number, check_optional

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

MAX_DISTANCE = 1e7  # noises; its square stays within MAX_MAGNITUDE


class Centroids(Setting):
    """A feature vector in, the nearest class out. `means` maps each channel to its vector.

    `noise` is a standard deviation, or one for each feature. Beyond `max_distance`, in units of the
    noise, the answer is "none of these".
    """

    _NAME, _ROLE = "Centroids", "evidence"
    _DEFAULTS = (("means", None), ("noise", None), ("max_distance", None))

    def __init__(
        self,
        means: "t.Mapping[t.Any, t.Collection[float]] | t.Matrix",
        noise: "float | t.Collection[float]",
        *,
        max_distance: "float | None" = None,
    ) -> None:
        given: t.Any = means
        is_by_name = hasattr(given, "keys")
        rows = check_matrix("means", [given[name] for name in given] if is_by_name else given)
        self.means = dict(zip(map(get_plain_name, given), rows)) if is_by_name else rows
        self._feature_count = len(rows[0])
        check = check_list if is_collection(noise) else check_number
        self.noise: t.Any = check("noise", noise, 1 / MAX_MAGNITUDE)  # type: ignore[arg-type]
        if isinstance(self.noise, list) and len(self.noise) != len(rows[0]):
            counts = len(rows[0]), len(self.noise)
            raise ValueError("noise must have %d values, one for each feature, got %d" % counts)
        self.max_distance = check_optional("max_distance", max_distance)

    def _create_stage(self, channels: "list[t.Any]", background: "list[t.Any]") -> "Distances":
        noise = self.noise if isinstance(self.noise, list) else [self.noise] * self._feature_count
        return Distances(order_by_channel("means", self.means, channels), noise, self.max_distance)


class Distances(LimitedTransform):
    """Gaussian log-likelihoods: minus half the squared distance in noises."""

    def __init__(
        self, means: "list[list[float]]", noise: "list[float]", max_distance: "float | None"
    ) -> None:
        self.means, self.scales = means, [1 / x for x in noise]
        self.feature_count, self.has_none_column = len(noise), max_distance is not None
        self.none_value = -(min(max_distance or 0.0, MAX_DISTANCE) ** 2) / 2

    def transform_readings(self, readings: "t.Readings") -> "list[float]":
        """A missing feature is left out of every distance, and shortens `max_distance`."""
        scales = self.scales
        received = [i for i in range(len(scales)) if readings[i] is not None]
        values = []
        for mean in self.means:
            total = 0.0
            for i in received:
                z = (readings[i] - mean[i]) * scales[i]
                total += z * z
            values.append(-0.5 * total if total < MAX_MAGNITUDE else -MAX_MAGNITUDE)
        if self.has_none_column:
            values.append(self.none_value * len(received) / len(scales))
        return self.limit_values(values, max(values))

    transform_incomplete = transform_readings
