"""A decider's settings as flat data, to be searched, given as options and printed as code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._checks import list_names

if TYPE_CHECKING:
    from ..decider import Decider

Vector = tuple[float, ...]
Matrix = tuple[Vector, ...]

# For each kind: its class in the core, and the fields of `Settings` that the class takes.
EVIDENCE = {
    "levels": ("Gaussian", ("gap", "noise", "floor", "offsets", "gain", "clip")),
    "probabilities": ("Probabilities", ("floor", "zero")),
    "log-likelihoods": ("LogLikelihoods", ("floor",)),
    "bands": ("Bands", ("edges", "noise")),
    "centroids": ("Centroids", ("means", "noise", "max_distance")),
    "linear": ("Linear", ("weights", "biases", "missing")),
}
WINDOWS = {
    "markov": ("Markov", ("dwell", "transitions")),
    "exponential": ("Exponential", ("length",)),
    "rectangular": ("Rectangular", ("size",)),
    "cumulative": ("Cumulative", ()),
}
_REQUIRED_FIELDS = {
    "bands": ("edges",),
    "centroids": ("means", "noise"),
    "linear": ("weights", "biases"),
}


@dataclass(frozen=True)
class Settings:
    """The arguments of a `Decider`, its evidence and its window. `None` keeps the default.

    A field implies its kind: `size` alone means a rectangular window. `means` has a row for each
    channel, in order.

    >>> Settings(size=20, hold=5).code(["left", "right"])
    "Decider(['left', 'right'], window=Rectangular(size=20), hold=5)"
    """

    evidence: str | None = None
    gap: float | None = None
    noise: float | Vector | None = None
    floor: float | Vector | Mapping[str, float] | None = None
    offsets: Vector | None = None
    gain: float | None = None
    clip: float | None = None
    zero: float | None = None
    window: str | None = None
    dwell: float | None = None
    length: float | None = None
    size: int | None = None
    confidence: float | None = None
    release: float | None = None
    hold: float | None = None
    timeout: float | None = None
    always_select: bool | None = None
    margin: float | None = None
    onset_delay: float | Mapping[str, float] | None = None
    release_delay: float | None = None
    refractory: float | None = None
    background: tuple[str, ...] | None = None
    edges: Vector | None = None
    means: Matrix | None = None
    max_distance: float | None = None
    weights: Matrix | None = None
    biases: Vector | None = None
    missing: float | None = None
    transitions: Matrix | None = None

    def get_explicit_values(self) -> dict[str, Any]:
        """Return the fields that are not `None`."""
        return {name: value for name, value in vars(self).items() if value is not None}

    def build_arguments(self, channels: int | Sequence[str] | None = None) -> dict[str, Any]:
        """Return the keyword arguments of `Decider`. Without `channels`, `means` is by index."""
        values = _convert_to_builtins(self.get_explicit_values())
        if "means" in values:
            rows = values["means"]
            names = _convert_channels(len(rows) if channels is None else channels)
            keys = range(names) if isinstance(names, int) else names
            if len(keys) != len(rows):
                raise ValueError(f"means needs {len(keys)} rows, one per channel; got {len(rows)}")
            values["means"] = dict(zip(keys, rows))
        stages = {
            "evidence": _build_stage("evidence", EVIDENCE, values),
            "window": _build_stage("window", WINDOWS, values),
        }
        return {**{name: stage for name, stage in stages.items() if stage is not None}, **values}

    def decider(self, channels: int | Sequence[str]) -> Decider[Any]:
        """Return a new decider."""
        arguments = self.build_arguments(channels)
        decider: Decider[Any] = _get_core_class("Decider")(_convert_channels(channels), **arguments)
        return decider

    def code(self, channels: int | Sequence[str]) -> str:
        """Return the Python expression that builds the same decider, on a PC or on a board."""
        arguments = self.build_arguments(channels).items()
        keywords = "".join(f", {name}={value!r}" for name, value in arguments)
        return f"Decider({_convert_channels(channels)!r}{keywords})"


def _convert_channels(channels: int | Sequence[str]) -> int | list[str]:
    return channels if isinstance(channels, int) else list_names("channels", channels)


def _convert_to_builtins(value: Any) -> Any:
    """Replace NumPy's types, whose `repr` does not run on a board, and tuples by lists."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Mapping):
        return {_convert_to_builtins(k): _convert_to_builtins(v) for k, v in value.items()}
    return list(map(_convert_to_builtins, value)) if isinstance(value, (tuple, list)) else value


def _build_stage(
    stage: str, kinds: Mapping[str, tuple[str, tuple[str, ...]]], values: dict[str, Any]
) -> Any:
    """Build the evidence or the window, if `values` names one, and remove its fields."""
    field_names = values.keys() & {name for _, names in kinds.values() for name in names}
    kind = values.pop(stage, None)
    if kind is None:
        if not field_names:
            return None
        kind = min(kinds, key=lambda kind: len(field_names.difference(kinds[kind][1])))
    if kind not in kinds:
        raise ValueError(f"{stage} must be one of {', '.join(kinds)}; got {kind!r}")
    class_name, accepted_names = kinds[kind]
    for name in sorted(field_names.difference(accepted_names)):
        raise ValueError(f"{name} is not a setting of {class_name}")
    for name in _REQUIRED_FIELDS.get(kind, ()):
        if name not in values:
            raise ValueError(f"{class_name} needs the setting {name}")
    return _get_core_class(class_name)(**{name: values.pop(name) for name in field_names})


def _get_core_class(name: str) -> Any:
    return getattr(import_module("..", __package__), name)
