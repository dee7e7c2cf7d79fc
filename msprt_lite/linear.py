"""Evidence from a linear model of a feature vector."""

from .likelihoods import add_log_likelihoods
from .per_channel import check_list, check_matrix
from .transform import Transform
from .validation import MAX_MAGNITUDE, Setting, check_optional, clamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t


class Linear(Setting):
    """Log-likelihoods as `weights @ sample + biases`.

    There is a row for each channel, and optionally a last one for "none of these". `missing` is
    the reading that replaces a missing one, such as the weakest signal that a radio receives.
    """

    _NAME, _ROLE = "Linear", "evidence"
    _DEFAULTS = (("weights", None), ("biases", None), ("missing", None))

    def __init__(
        self, weights: "t.Matrix", biases: "t.Collection[float]", *, missing: "float | None" = None
    ) -> None:
        self.weights, self.biases = check_matrix("weights", weights), check_list("biases", biases)
        if len(self.biases) != len(self.weights):
            counts = len(self.weights), len(self.biases)
            raise ValueError("biases must have %d values, one for each row, got %d" % counts)
        self.missing = check_optional("missing", missing, -MAX_MAGNITUDE)

    def _create_stage(self, channels: "list[t.Any]", background: "list[t.Any]") -> "LinearModel":
        extra_count = len(self.weights) - len(channels)
        if extra_count not in (0, 1):
            counts = len(channels), len(channels) + 1, len(self.weights)
            raise ValueError("weights must have %d or %d rows, got %d" % counts)
        return LinearModel(self, extra_count == 1)


class LinearModel(Transform):
    STATE_FIELDS = "last_readings"
    is_calibrated = True

    def __init__(self, setting: Linear, has_none_column: bool) -> None:
        self.terms, self.missing = list(zip(setting.weights, setting.biases)), setting.missing
        self.feature_count, self.has_none_column = len(setting.weights[0]), has_none_column
        self.reset_state()

    def reset_state(self) -> None:
        self.last_readings: t.Readings = [None] * self.feature_count

    def update_derived_state(self, source_indexes: "t.SourceIndexes" = None) -> None:
        if len(self.last_readings) != self.feature_count:
            self.reset_state()

    def transform_readings(self, readings: "list[float]") -> "list[float]":
        self.last_readings = readings[:]
        values = []
        for weights, total in self.terms:
            i = 0
            for weight in weights:
                total += weight * readings[i]
                i += 1
            values.append(
                total if -1e15 < total < 1e15 else clamp(total) if total == total else 0.0
            )
        return values

    def transform_incomplete(self, readings: "t.Readings") -> "t.Readings":
        """Without `missing`, repeat the last reading. Before the first, there is no evidence."""
        if self.missing is not None:
            return self.transform_readings([self.missing if x is None else x for x in readings])
        readings = [last if x is None else x for x, last in zip(readings, self.last_readings)]
        if None in readings:
            self.last_readings = readings
            return [0.0] * len(self.terms)
        return self.transform_readings(readings)

    def pool_values(self, values: "list[float]") -> float:
        return add_log_likelihoods(values)
