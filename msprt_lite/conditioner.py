"""Prepare each sample for the window: reject outliers, skip repeats and limit the values."""

from .validation import INFINITY, MAX_MAGNITUDE, Stage, clamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

SCALE_RATIO = 6  # a sample this many times larger or smaller than the scale is off it
SCALE_SAMPLES = 4  # that many in a row restart the scale


class Conditioner(Stage):
    """The estimator's work on each sample. A lead is a sample's top value minus its second."""

    limits_values = True  # False while the boundary applies the limit itself
    learns_threshold = False  # whether the window is a Markov() whose gain is learned
    if TYPE_CHECKING:
        is_learning: bool
        learns_gain: bool
        clip: "float | None"
        column_count: int

        def restart_scale(self, scale: float) -> None: ...
        def forget_signal(self) -> None: ...
        def finish_block(self) -> None: ...
        def merge_rows(self) -> None: ...

    def __init__(self) -> None:
        self.outlier_threshold, self.min_spread = INFINITY, -1.0
        self.scale = self.depth = 0.0  # the mean lead, and how far a value can trail the top one
        self.dip_rate = 0.0  # rejected low outliers per reading
        self.repeat_period = self.block_length = 1
        self.skipped_count = self.missing_count = self.dip_count = self.previous_repeat_count = 0
        self.signatures: list[float] = []  # see repeats.py
        self.noisy_channel: list[t.Any] = []  # see masking.py

    def reset_state(self) -> None:
        self.last_values: list[float] = []  # the last accepted reading of each column
        self.outlier_counts: list[int] = []  # see outliers.py
        self.rows: list[list[float]] = []  # of the current block
        self.row_count = self.repeat_count = self.off_scale_count = 0
        self.low = self.high = self.lead_sum = 0.0
        self.needs_screening, self.is_skipped = True, False

    def observe_values(self, values: "list[float]", is_screened: bool = False) -> "list[float]":
        """Return the values for the window, in the same units. Neither list may be modified."""
        low = values[0]
        high = second = -3e38
        for x in values:
            if x > second:
                if x > high:
                    second = high
                    high = x
                    continue
                second = x
            if x < low:
                low = x
        if is_screened:
            if self.is_skipped and self.learns_threshold:
                return [0.0] * len(values)
        elif (
            self.needs_screening
            or high - self.high > self.outlier_threshold
            or self.low - low > self.outlier_threshold
            or high - low <= self.min_spread
            or values == self.last_values
        ):
            return self.observe_values(self.screen_values(values), True)
        else:
            self.last_values = values = values[:]
            self.lead_sum += high - second
            self.low = low
            self.high = high
        limited = values
        if high - low > self.depth:
            low = -self.depth
            limited = []
            for x in values:
                x -= high
                limited.append(x if x > low else low)
        if self.is_learning and not self.is_skipped:
            self.rows.append(limited)
            self.row_count = count = self.row_count + 1
            if count >= self.block_length:
                self.finish_block()
            elif count == 8:  # a small heap has no room for a whole block
                self.merge_rows()
        return limited if self.limits_values else values

    def screen_values(self, readings: "t.Readings") -> "list[float]":
        """Return the accepted values. A missing reading takes its column's last one."""
        last = self.last_values
        missing_count = readings.count(None)
        values = readings[:]
        if missing_count:
            last = last or [min([x for x in readings if x is not None])] * len(readings)
            self.last_values = last
            values = [y if x is None else x for x, y in zip(readings, last)]
        if self.noisy_channel:
            from .masking import mask_noisy_channel

            self.noisy_channel = mask_noisy_channel(values, self.noisy_channel, self.scale)
        ordered = sorted(values)
        low = ordered[0]
        high = ordered[-1]
        is_skipped = False
        if self.is_learning:
            is_skipped = low == high
            if not is_skipped and (values == last or self.repeat_count or self.repeat_period > 1):
                from .repeats import count_repeats

                is_skipped = count_repeats(self, values == last)
            if is_skipped:
                self.is_skipped = self.needs_screening = True
                self.skipped_count += self.skipped_count < 1 << 28
                return values
            self.missing_count += missing_count
            scale, lead = self.scale, high - ordered[-2]
            is_off_scale = self.clip and (
                lead > SCALE_RATIO * scale
                or SCALE_RATIO * (high - low + abs(high - self.high)) < scale
            )
            self.off_scale_count = self.off_scale_count + 1 if is_off_scale else 0
            if not scale or self.off_scale_count >= SCALE_SAMPLES:
                is_skipped = self.learns_gain  # the window's gain does not fit this sample yet
                self.restart_scale(clamp(lead or high - low, 1 / MAX_MAGNITUDE))
        # In packets, a change arrives one column at a time, which narrows the range in between.
        threshold = self.outlier_threshold + (self.scale if missing_count else 0)
        is_unusual = high - self.high > threshold or self.low - low > threshold
        if not last:
            is_unusual = high - low > 3 * threshold
        if not is_skipped and (is_unusual or self.outlier_counts):
            from .outliers import reject_outliers

            values = reject_outliers(self, values, readings, threshold)
            ordered = sorted(values)
        self.last_values = values
        self.low = ordered[0]
        self.high = high = ordered[-1]
        self.is_skipped = is_skipped
        if not is_skipped:
            self.lead_sum += high - ordered[-2]
        self.needs_screening = bool(
            is_skipped
            or self.outlier_counts
            or self.off_scale_count
            or self.repeat_count
            or self.repeat_period > 1
            or self.noisy_channel
        )
        return values
