"""Missing readings: how long each channel has been silent, and the value that replaces one.

Loaded at the first missing reading, so a board that never has one never pays for this.
"""

from .validation import MAX_MAGNITUDE, Stage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

TIMEOUT_INTERVALS = 30  # the default timeout, in mean intervals between a channel's readings
STALE_INTERVALS = 2  # a channel is newly selected only within this many of a reading
RISE_RATE, FALL_RATE = 0.05, 0.01  # the mean interval rises faster than it falls, for bursts
COUNT_MEMORY = 2000  # samples
COMPLETE_SAMPLES = 16  # in a row, after which tracking stops

# From benchmarks/search.py.
MEAN_MEMORY = 16.0  # readings
MEAN_HORIZON = 40.0  # samples: shortens that memory for a channel that is rarely received
STALE_DECAY = 0.023  # of a stale channel's mean toward the lowest, per mean interval
MIN_EXCESS_RATE = 0.068  # by which the top channel is received more often than usual for it
SILENCE_PENALTY = 3.0  # mean leads per missing reading, times the rest of that excess


class Silence(Stage):
    STATE_FIELDS = (
        "sample_count complete_count recent_count excess_rate top_index *counts *ages *intervals"
        " *means"
    )

    def __init__(self, count: int, timeout: "float | None") -> None:
        self.count, self.timeout = count, timeout
        self.counts: list[int] = []  # of readings, in the last `sample_count` samples
        self.sample_count, self.excess_rate = 0, 0.0
        self.received: list[int] = []  # the indexes in the last sample
        self.reset_state()

    def reset_state(self) -> None:
        # The lists are empty while every channel comes in every call, which costs nothing here.
        self.ages: list[float] = []
        self.intervals: list[float] = []  # 0 until known
        self.means: list[t.Any] = []  # None until received, and after a timeout
        self.complete_count = self.top_index = 0
        self.recent_count = 0  # samples since the start or an outage, up to a limit

    def update_derived_state(self, source_indexes: "t.SourceIndexes" = None) -> None:
        if source_indexes and self.ages:
            self.top_index = 0
            for i in range(self.count):
                if source_indexes[i] is None:
                    self.counts[i], self.intervals[i], self.means[i] = 0, 0.0, None

    def start_tracking(self, period: "float | None", last_values: "list[float]") -> None:
        """A reading is missing. `period` is None before the first sample."""
        count = self.count
        if not (period and self.sample_count > COMPLETE_SAMPLES and min(self.counts)):
            self.sample_count = 0 if period is None else COMPLETE_SAMPLES if period else 1
            self.counts = [self.sample_count] * count
        self.ages, self.intervals = [0.0] * count, [period or 0.0] * count
        self.means = last_values[:count] or [None] * count

    def advance_time(self, elapsed: float) -> None:
        """No reading came."""
        self.ages = [min(age + elapsed, MAX_MAGNITUDE) for age in self.ages]
        self.complete_count = 0

    def is_timed_out(self, index: int) -> bool:
        if not (self.ages and index < self.count):
            return False
        age = self.ages[index]
        if self.timeout:
            return age >= self.timeout or not self.counts[index]
        interval = self.intervals[index] or max(self.intervals) or MAX_MAGNITUDE
        return age > TIMEOUT_INTERVALS * interval or not self.counts[index]

    def is_stale(self, index: int) -> bool:
        """Whether it has been silent too long to be newly selected."""
        return self.is_timed_out(index) or (
            index < len(self.ages)
            and self.ages[index] > STALE_INTERVALS * self.intervals[index] > 0
        )

    def observe_readings(
        self, readings: "t.Readings", elapsed: float, scale: float
    ) -> "t.Readings":
        """Update the times. Return the readings, with a low one for each timed-out channel."""
        ages, intervals, counts = self.ages, self.intervals, self.counts
        timeout = self.timeout
        means = self.means
        timed_out = []
        self.received = received = []
        i = 0
        for x in readings if len(readings) == self.count else readings[:-1]:
            age = ages[i] + elapsed
            interval = intervals[i]
            count = counts[i]
            if x is None:
                ages[i] = age
                if (
                    age >= (timeout or TIMEOUT_INTERVALS * interval) or not count
                ) and self.is_timed_out(i):
                    timed_out.append(i)
                    means[i] = None
            else:
                received.append(i)
                ages[i] = 0.0
                counts[i] = count + 1
                rate = FALL_RATE
                if age > interval:
                    rate = RISE_RATE
                    if age >= (timeout or TIMEOUT_INTERVALS * interval) > 0:
                        means[i] = None
                        if count > COMPLETE_SAMPLES:  # an outage counts little
                            age = min(age, TIMEOUT_INTERVALS * interval or age)
                if count:
                    intervals[i] = interval + (age - interval) * (
                        rate if rate * count > 1 else 1 / count
                    )
            i += 1
        self.complete_count = self.complete_count + 1 if len(received) == i else 0
        self.sample_count += 1
        if self.sample_count > COUNT_MEMORY:
            self.sample_count //= 2
            self.counts = [(count + 1) // 2 for count in counts]
        # After an outage, the first channel to be received is not the best.
        if means.count(None) == self.count:
            self.recent_count = 0
        if self.recent_count < STALE_INTERVALS * self.count:
            self.recent_count += 1
        elif timed_out:
            low = min([x for x in means if x is not None])
            low -= scale or 0.001 * abs(low) + 0.001
            readings = readings[:]
            for i in timed_out:
                readings[i] = low
        return readings

    def impute_missing(
        self, readings: "t.Readings", accepted: "t.Readings", neutral: "float | None", scale: float
    ) -> "list[float]":
        """Return `accepted`, with a value that is no evidence either way where a reading is None.

        That is halfway between the two highest means, unless the evidence knows a `neutral` one.
        """
        ages, intervals, means, counts = self.ages, self.intervals, self.means, self.counts
        jump, horizon = 8 * scale, MEAN_HORIZON / self.sample_count
        for i in self.received:
            x = accepted[i]
            mean = means[i]
            if mean is not None and -jump < x - mean < jump:
                memory = 2 + counts[i] * horizon
                if memory > MEAN_MEMORY:
                    memory = MEAN_MEMORY
                x = mean + (x - mean) / (memory if memory < counts[i] else counts[i])
            means[i] = x
        levels = sorted([x for x in means if x is not None] if None in means else means)
        # Radio: if the top channel is received more often than usual, silence is evidence.
        top, sample_count = self.top_index, self.sample_count
        excess = (readings[top] is not None) - counts[top] / sample_count
        self.excess_rate += (excess - self.excess_rate) / (sample_count + 20)
        self.top_index = means.index(levels[-1]) if levels else 0
        if None not in readings:
            if self.complete_count >= COMPLETE_SAMPLES:
                self.reset_state()
            return accepted
        if neutral is None:
            neutral = (levels[-1] + levels[len(levels) - 2]) / 2
        if self.excess_rate > MIN_EXCESS_RATE:
            neutral -= scale * min(SILENCE_PENALTY * (self.excess_rate - MIN_EXCESS_RATE), 1.0)
        values = accepted[:]
        decay = STALE_DECAY / sample_count
        low = levels[0] if levels else 0.0
        i = 0
        for x in readings:
            if x is None:
                values[i] = neutral
                if ages[i] > STALE_INTERVALS * intervals[i] and means[i] is not None:
                    means[i] += (low - means[i]) * decay * counts[i]
            i += 1
        return values
