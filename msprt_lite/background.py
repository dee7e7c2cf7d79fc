"""Pool the background channels of any evidence into the column for "none of these"."""

from .per_channel import is_collection
from .transform import Transform

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t


def check_background(background: "t.Any", channels: "list[t.Any]") -> "list[t.Any]":
    """Return the background's names in the order of `channels`."""
    if isinstance(background, set):
        background = list(background)
    elif not is_collection(background):
        background = [background]
    for name in background:
        if name not in channels:
            raise ValueError("background names an unknown channel %r" % (name,))
    names = [name for name in channels if name in list(background)]
    if len(names) == len(channels):
        raise ValueError("background must leave a channel to select, got %r" % names)
    return names


def create_pooled_evidence(
    setting: "t.EvidenceSetting", channels: "list[t.Any]", background: "t.Any"
) -> "tuple[t.Evidence, list[t.Any], int]":
    """Return the stage, the names of its columns, and how many of those can lack a reading."""
    background = check_background(background, channels)
    stage = setting._create_stage(channels, background)
    if not background:
        return stage, channels + [None] * stage.has_none_column, len(channels)
    names = [name for name in channels if name not in background] + [None]
    return PooledBackground(stage, channels, background), names, len(names) - stage.has_none_column


class PooledBackground(Transform):
    """Wraps the evidence for all channels, and gives fewer columns."""

    has_none_column = True

    def __init__(self, inner: "t.Any", channels: "list[t.Any]", background: "list[t.Any]") -> None:
        self.inner: Transform = Transform() if inner.is_identity else inner
        self.channel_count = count = len(channels)
        self.kept_indexes = [i for i in range(count) if channels[i] not in background]
        self.pooled_indexes = [i for i in range(count) if channels[i] in background]
        self.pooled_indexes += [count] * inner.has_none_column
        self.pooled_indexes.reverse()  # so that removing one does not move the rest
        for name in "is_calibrated", "gap", "noise", "clip", "gain", "floor":
            setattr(self, name, getattr(inner, name))
        for name in "feature_count", "keeps_negative_infinity", "learns_window":
            setattr(self, name, getattr(self.inner, name))
        self.STATE_FIELDS = " ".join(["inner." + name for name in inner.STATE_FIELDS.split()])

    def reset_state(self) -> None:
        self.inner.reset_state()

    def update_derived_state(self, source_indexes: "t.SourceIndexes" = None) -> None:
        self.inner.update_derived_state()

    def transform_readings(self, readings: "list[float]") -> "list[float]":
        columns = self.inner.transform_readings(readings)[:]
        pooled = []
        for i in self.pooled_indexes:
            pooled.append(columns.pop(i))
        columns.append(self.inner.pool_values(pooled))
        return columns

    def transform_incomplete(self, readings: "t.Readings") -> "t.Readings":
        values = self.inner.transform_incomplete(readings)
        received = [values[i] for i in self.pooled_indexes if values[i] is not None]
        columns = [values[i] for i in self.kept_indexes]
        columns.append(self.inner.pool_values(received) if received else None)
        return columns

    def get_neutral_value(self, received_values: "list[float]") -> "float | None":
        return self.inner.get_neutral_value(received_values)

    def get_margin_bonus(self, value: float, index: int, margin: float) -> float:
        return self.inner.get_margin_bonus(value, self.kept_indexes[index], margin)

    def adjust_parameters(
        self, parameters: "t.Parameters", window: "t.WindowStage", confidence: "float | None"
    ) -> None:
        self.inner.limits_values = self.limits_values
        self.inner.adjust_parameters(parameters, window, confidence)
        self.leader_bonus = self.inner.leader_bonus

    def expand_posterior(self, posterior: "list[float]") -> "list[float]":
        expanded = [0.0] * self.channel_count + posterior[-1:]
        for index, probability in zip(self.kept_indexes, posterior):
            expanded[index] = probability
        return expanded

    def get_learned(self) -> "dict[str, t.Any]":
        return self.inner.get_learned()
