"""The posterior among some of the channels: those that are enabled, or have not timed out."""

from math import exp

from .markov_filter import MIN_PROBABILITY
from .validation import INFINITY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

MAX_DISABLED_ODDS = 1e4  # enough to win at once when enabled again


class PartialPosterior:
    """Has the two members of a window that a boundary reads. `indexes` must not be empty."""

    def __init__(self, window: "t.Any", indexes: "list[int]") -> None:
        self.indexes = indexes
        if window.is_filter:
            weights = [window.weights[i] + MIN_PROBABILITY for i in indexes]
        else:  # from the totals, since the full posterior may have underflowed
            totals = [window.totals[i] for i in indexes]
            maximum = max(totals)
            weights = [exp(window.gain * (y - maximum)) for y in totals]
        self.weights: list[float] = weights
        self.leader_index = indexes[weights.index(max(weights))]

    def get_probability(self, index: int) -> float:
        return self.weights[self.indexes.index(index)] / sum(self.weights)


def find_leader(window: "t.Any", indexes: "list[int]") -> "tuple[int, float]":
    """Return the leader among `indexes`, and its lead as the window's add_values defines one."""
    scores = window.weights if window.is_filter else window.totals
    leader_index = indexes[0]
    best = second = -INFINITY
    total = MIN_PROBABILITY
    for i in indexes:
        score = scores[i]
        total += score
        if score > best:
            leader_index, best, second = i, score, best
        elif score > second:
            second = score
    return leader_index, best / total if window.is_filter else best - second


def normalise_enabled(window: "t.Any", enabled: "list[int]", disabled: "list[int]") -> None:
    """Call before a filter's step, so that a disabled leader cannot erase the others' evidence."""
    weights = window.weights
    if window.leader_index not in disabled:  # the subtraction then loses no precision
        for i in disabled:
            window.total -= weights[i]
        return
    total = MIN_PROBABILITY
    for i in enabled:
        total += weights[i]
    maximum = MAX_DISABLED_ODDS * total
    for i in disabled:
        if weights[i] > maximum:
            weights[i] = maximum
    window.total = total
