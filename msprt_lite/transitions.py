"""The Bayesian filter with a matrix of transition probabilities."""

from math import exp

from .markov_filter import MIN_PROBABILITY, MarkovFilter
from .per_channel import check_matrix

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

ROW_SUM_TOLERANCE = 0.0101  # allows rows that were rounded to two digits


def check_transitions(transitions: "t.Matrix", dwell: "float | None") -> "list[list[float]]":
    if dwell is not None:
        raise ValueError("give either dwell or transitions, got both")
    matrix = check_matrix("transitions", transitions, 0.0, 1.0)
    if len(matrix) != len(matrix[0]):
        raise ValueError("transitions must be square, got %d x %d" % (len(matrix), len(matrix[0])))
    for index, row in enumerate(matrix):
        if abs(sum(row) - 1) > ROW_SUM_TOLERANCE:
            raise ValueError("row %d of transitions must sum to 1, got %g" % (index, sum(row)))
    return matrix


class TransitionFilter(MarkovFilter):
    """p <- (p T) exp(gain x), with one transition for each sample."""

    def __init__(self, prior: "list[float]", matrix: "list[list[float]]") -> None:
        if len(matrix) != len(prior):
            raise ValueError(
                "transitions must have %d rows, one for each channel that is not background and"
                ' a last one if there is a "none of these", got %d' % (len(prior), len(matrix))
            )
        super().__init__(prior, 1.0)
        totals, indexes = [sum(row) for row in matrix], range(len(matrix))
        # For each column, the columns that lead to it and with which probability.
        self.sources = [
            [(i, matrix[i][j] / totals[i]) for i in indexes if matrix[i][j]] for j in indexes
        ]
        self.has_forbidden_transitions = min([len(x) for x in self.sources]) < len(matrix)

    def set_interval(self, elapsed: float, period: float, has_readings: bool = True) -> None:
        """The matrix counts samples, not time."""

    def advance_time(self) -> None:
        self.update_derived_state()  # the boundary may have prepared `total` for a step

    def add_values(self, values: "list[float]") -> float:
        previous = self.weights
        scale = 1 / self.total
        gain = self.gain
        maximum = max(values)
        weights = []
        total = 0.0
        j = 0
        for sources in self.sources:
            p = 0.0
            for i, probability in sources:
                p += previous[i] * probability
            p = (p * scale + MIN_PROBABILITY) * exp(gain * (values[j] - maximum))
            weights.append(p)
            total += p
            j += 1
        self.weights, self.total = weights, total
        leader = self.leader_index
        p = weights[leader] / total
        if p <= 0.5:
            self.leader_index = weights.index(max(weights))
        return p if self.leader_index == leader else -1.0

    def find_next_index(self, start: int, target: int, disabled: "list[bool]") -> "int | None":
        """The first step of a shortest allowed path, or None if there is no path."""
        queue, visited = [target], {target}
        for index in queue:
            for source, _ in self.sources[index]:
                if source == start:
                    return index
                if source not in visited and not disabled[source]:
                    visited.add(source)
                    queue.append(source)
        return None

    def get_learned(self, period: float) -> "dict[str, float]":
        return {}
