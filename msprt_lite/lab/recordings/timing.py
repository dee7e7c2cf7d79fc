"""Convert timestamps to elapsed periods."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import median
from typing import Any, Optional

JITTER = 0.25  # A step within this fraction of the usual period counts as exactly one period.
MAX_REPEATS = 1_000_000  # Rows with one timestamp, which are buffered until it changes.
Record = tuple[Any, Optional[str], Any]  # The sample, the label, and the time or None.
# The readings (NaN where missing), the periods since the last row, the label, and the time.
Row = tuple[list[float], float, Optional[str], Optional[float]]


def read_head(records: Iterator[Record], count: int) -> list[Record]:
    """Return at least `count` records, and enough timestamps to show the period."""
    head = list(islice(records, count))
    times = {time for _, _, time in head}
    while None not in times and len(times) < 4 and (record := next(records, None)):
        head.append(record)
        times.add(record[2] if len(head) < MAX_REPEATS else None)
    return head


def reverse_if_descending(records: Iterator[Record], count: int) -> Iterator[Record]:
    head = read_head(records, count)
    times = [time for _, _, time in head if time is not None]
    is_descending = sum((b < a) - (b > a) for a, b in zip(times, times[1:])) > 0
    return reversed([*head, *records]) if is_descending else chain(head, records)


def estimate_period(times: Sequence[float], stride: int = 1) -> tuple[float, float]:
    """Return the usual seconds per row, over `stride` timestamps, and seconds per timestamp."""
    starts = [i for i in range(len(times)) if i == 0 or times[i] != times[i - 1]]
    steps = [times[j] - times[i] for i, j in zip(starts, starts[1:]) if times[j] > times[i]]
    if len(starts) > 2 and starts[1] > 1:  # The log may begin partway through a timestamp.
        del starts[0]
    spans = zip(starts, starts[min(stride, len(starts) // 2) :])
    periods = [(times[j] - times[i]) / (j - i) for i, j in spans if times[j] > times[i]]
    # Rounded, or times near 1.7e9 would give a period such as 0.0999999046.
    return float(f"{median(periods or steps or [1]):.4g}") or 1.0, median(steps or [1.0])


def add_elapsed(
    records: Iterable[Record], period: float, resolution: float, offset: float = 0.0
) -> Iterator[Row]:
    """Spread rows that share a timestamp over it, and continue the time across a clock restart."""
    low, high, tolerance = 1 - JITTER, 1 + JITTER, JITTER * period
    min_span, max_span = low * period, high * period
    timestamp = last_time = math.nan
    repeats: list[tuple[Any, str | None]] = []
    count = restart_count = 0  # Distinct timestamps in all, and up to the last restart.
    sentinel: Record = None, None, math.inf  # Flushes the last repeats.
    for sample, label, time in chain(records, [sentinel]):
        span = time - timestamp
        if min_span < span < max_span and not repeats:  # The usual case, for speed.
            timestamp = last_time = time
            count += 1
            yield sample, 1, label, time + offset
            continue
        if -tolerance < span <= 0:
            repeats.append((sample, label))
            if len(repeats) > MAX_REPEATS:
                raise ValueError(f"over {MAX_REPEATS} rows have one time; use --time none")
            continue
        if repeats:
            step = (span if span > 0 else math.inf) / (len(repeats) + 1)
            if count == 1 or step * (len(repeats) + 1) > 1.5 * resolution:
                step = min(step, period)  # The log covers only part of this timestamp.
            for repeat, repeat_label in repeats:
                last_time += step
                elapsed = 1 if low < step / period < high else step / period
                yield repeat, elapsed, repeat_label, last_time + offset
            if count == 1:
                last_time = max(last_time, min(time, timestamp + resolution) - period)
            repeats = []
        if sample is None:
            return
        count += 1
        elapsed = (time - last_time) / period
        if span < 0:
            cause = f"time runs backwards, from {timestamp + offset:.15g} to {time + offset:.15g} s"
            if restart_count and count - restart_count < 4:
                raise ValueError(f"{cause}; sort the rows, or ignore the times with --time none")
            if not restart_count:
                warnings.warn(f"{cause}; each clock restart counts as one period", stacklevel=2)
            elapsed, restart_count, offset = 1, count, offset + last_time + period - time
        timestamp = last_time = time
        yield sample, elapsed if elapsed <= low or elapsed >= high else 1, label, time + offset
