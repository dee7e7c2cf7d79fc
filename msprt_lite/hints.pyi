"""Names for the annotations, which are quoted: a board has no `typing` to import them from."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, Protocol

from typing_extensions import TypeVar

from . import (
    Bands,
    Centroids,
    Cumulative,
    Exponential,
    Gaussian,
    Linear,
    LogLikelihoods,
    Markov,
    Probabilities,
    Rectangular,
)
from .conditioner import Conditioner
from .decider import Decider, Event
from .estimator import Estimator, Parameters
from .evidence import Evidence
from .markov_filter import MarkovFilter
from .rectangular import SlidingSum
from .silence import Silence
from .validation import Setting
from .windows import ExponentialSum

__all__ = [
    "Any",
    "Collection",
    "Conditioner",
    "Decider",
    "Estimator",
    "Event",
    "Evidence",
    "Generic",
    "Iterable",
    "Iterator",
    "Mapping",
    "Parameters",
    "Sequence",
    "Setting",
    "Silence",
]

Name = TypeVar("Name", default=int)
EvidenceSetting = Gaussian | Probabilities | LogLikelihoods | Bands | Centroids | Linear
WindowSetting = Markov | Rectangular | Exponential | Cumulative
WindowStage = MarkovFilter | ExponentialSum | SlidingSum
Sample = Collection[float | None] | Mapping[Any, float | None] | float | None
PerChannel = Collection[float] | Mapping[Any, float]
Floor = float | PerChannel | None
Matrix = Collection[Collection[float]]
Readings = list[Any]  # floats, and None for those that are missing
SourceIndexes = list[int | None] | None

class Duration(Protocol):
    def total_seconds(self) -> float: ...

class Posterior(Protocol):
    leader_index: int

    def get_probability(self, index: int) -> float: ...
