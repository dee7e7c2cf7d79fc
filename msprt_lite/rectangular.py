"""The paper's rectangular window: the sum of the latest samples."""

from .validation import MAX_MAGNITUDE, Setting, check_number, clamp
from .windows import MIN_LENGTH, UNREACHABLE, Sum, evaluate_power_law, subtract_maximum

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

MAX_SIZE = 1000000
MAX_READINGS = 30000000  # size x channels
RESUM_INTERVAL = 6  # window lengths between two recomputations of the totals


class Rectangular(Setting):
    """Sum the last `size` samples. Left out, `size` follows the power law."""

    _NAME, _ROLE = "Rectangular", "window"
    _DEFAULTS = (("size", None),)

    def __init__(self, size: "int | None" = None) -> None:
        if size is not None and check_number("size", size, 1, MAX_SIZE) % 1:
            raise ValueError("size must be a whole number of samples, got %r" % size)
        self.size = size and int(size)
        self._is_adaptive = size is None

    def _create_stage(self, prior: "list[float]", gain: float) -> "SlidingSum":
        if self.size and self.size > MAX_READINGS // len(prior):
            raise ValueError("size x channels must be at most %d: use Exponential" % MAX_READINGS)
        return SlidingSum(prior, gain, self.size)


class SlidingSum(Sum):
    """y <- y + x - (the x of `size` samples ago)"""

    STATE_FIELDS = (
        "gain *totals *prior_totals *new_totals new_row_count fast_count **rows oldest_index"
    )

    def __init__(self, prior: "list[float]", gain: float, size: "int | None") -> None:
        self.is_adaptive, self.size = size is None, size or int(MIN_LENGTH)
        self.gain_ratio = 1.0  # the current gain over that of the totals
        super().__init__(prior, gain)

    def reset_state(self) -> None:
        super().reset_state()
        self.prior_totals = self.totals[:]  # leave the window with the first sample
        self.rows: list[list[float]] = []  # a ring buffer
        self.oldest_index = 0
        # A second sum replaces the first once it covers the same rows, so rounding errors never
        # accumulate.
        self.new_totals, self.new_row_count = self.zeros[:], 0
        self.fast_count = 0  # samples until the second sum starts again

    def update_derived_state(self, source_indexes: "t.SourceIndexes" = None) -> None:
        rows = self.rows[self.oldest_index :] + self.rows[: self.oldest_index]
        if len(rows) != self.size or self.is_adaptive:
            self.fast_count = 0
            if not self.is_adaptive:  # the buffer may grow, which is cheapest at its end
                self.rows, self.oldest_index = rows, 0
        if source_indexes or (len(rows) > self.size and not self.is_adaptive):
            self.rows, self.oldest_index = rows if self.is_adaptive else rows[-self.size :], 0
            self.totals = [sum(column) for column in zip(self.zeros, *self.rows)]
            self.prior_totals, self.new_totals = [], self.zeros[:]
            self.new_row_count = self.fast_count = 0
        super().update_derived_state()

    def set_parameters(self, parameters: "t.Parameters") -> None:
        self.gain_ratio = parameters.gain / self.gain
        if self.gain_ratio != 1:
            self.fast_count = 0
        if self.is_adaptive:
            self.size = round(evaluate_power_law(parameters.d_prime, len(self.zeros)))

    def set_interval(self, elapsed: float, period: float, has_readings: bool = True) -> None:
        """The window counts samples, not time."""

    def advance_time(self) -> None:
        """The window counts samples, not time."""

    def add_values(self, values: "list[float]") -> float:
        self.fast_count -= 1
        if self.fast_count >= 0:
            i = self.oldest_index
            removed = self.rows[i]
            self.rows[i] = values = values[:]
            self.oldest_index = (i + 1) % self.size
        else:
            values, removed = self.replace_row(values)
        totals = self.totals
        leader = self.leader_index
        second = -3e38
        i = 0
        for x in values:
            totals[i] = y = totals[i] + (x - removed[i])
            if y > second and i != leader:
                second = y
            i += 1
        y = totals[leader]
        if y > second and y < self.max_total and y > self.min_total:
            return y - second
        if min(totals) < self.min_total or max(totals) > self.max_total:
            self.fast_count = 0  # such a large reading has cost precision
            values[:] = [clamp(x) for x in values]  # in the buffer, where it could overflow
        return self.update_leader()

    def replace_row(self, values: "list[float]") -> "tuple[list[float], list[float]]":
        """Store a row, resize and recompute. Return what to add to the totals and to subtract."""
        self.fast_count = 0
        ratio, rows, oldest = self.gain_ratio, self.rows, self.oldest_index
        row = values[:] if ratio == 1 else [ratio * x for x in subtract_maximum(values)]
        level = clamp(row[0])  # only differences count, and a high common level costs precision
        if len(rows) < self.size:
            removed = [level] * len(row)
            rows.insert(oldest or len(rows), row)
            self.oldest_index = oldest and oldest + 1
        else:
            removed, self.prior_totals = add_rows(self.prior_totals, rows[oldest]), []
            rows[oldest] = row
            oldest = (oldest + 1) % len(rows)
            if len(rows) > self.size:  # shrink by one row for each sample
                removed = add_rows(removed, rows.pop(oldest))
            self.oldest_index = oldest % len(rows)
        if self.prior_totals:
            return row, removed

        new_totals = self.new_totals
        for i in range(len(row)):
            if not -MAX_MAGNITUDE < row[i] < MAX_MAGNITUDE:
                row[i] = clamp(row[i])
            new_totals[i] += row[i] - level
        self.new_row_count += 1
        if self.new_row_count >= len(rows):
            if self.new_row_count == len(rows):
                self.totals, removed = new_totals, row
                if ratio == 1 and len(rows) == self.size and not self.is_adaptive:
                    self.fast_count = RESUM_INTERVAL * self.size
            self.new_totals, self.new_row_count = self.zeros[:], 0
        return row, removed

    def check_reachable(self, confidence: float, evidence_limit: float) -> None:
        min_size = self.get_min_length(confidence, evidence_limit)
        if min_size > self.size:
            raise ValueError(UNREACHABLE % (confidence, "size", min_size + 1))

    def get_learned(self, period: float) -> "dict[str, float]":
        return {"length": self.size}


def add_rows(first: "list[float]", second: "list[float]") -> "list[float]":
    """Their sum at the common level of `second`. `first` may be empty."""
    return [x + (y - first[0]) for x, y in zip(second, first)] if first else second
