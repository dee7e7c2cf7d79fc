"""The alternatives to a decider: the raw winner, and a moving average with hysteresis.

Both take samples a block at a time, with NaN for a missing reading, and keep state between blocks.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import repeat
from statistics import median
from typing import Optional

from .._checks import list_names
from ..recordings.reader import Packet
from .labels import normalise_labels
from .scoring import DEFAULT_COSTS, Costs, Score

Samples = Sequence[Sequence[float]]
Selections = list[Optional[str]]

LENGTHS = (1, 2, 3, 5, 8, 13, 21, 34, 55, 90, 150, 250, 400, 700, 1200, 2000)
MARGINS = (0, 0.5, 1, 1.5, 2.2, 3.2, 4.5, 6.5, 10, 15)  # In units of noise / sqrt(length).
NO_AVERAGE = -1e300  # A channel's average before its first reading: the lowest, but finite.
MAX_STALLED_STEPS = 2  # The loss is nearly convex in length and margin, so a search stops early.


class RawWinner:
    """The channel with the top reading of each sample. An empty sample changes nothing.

    A channel that is absent from a `Packet` keeps its last reading.
    """

    def __init__(self, channels: Sequence[str | None]) -> None:
        self._channels = list_names("channels", channels)
        self._selected: str | None = None
        self._last_readings: Sequence[float] = [math.nan] * len(channels)

    def follow(self, samples: Samples) -> Selections:
        """Return the selection after each sample."""
        selections = []
        for sample in samples:
            if type(sample) is Packet:
                sample = [x if x == x else last for x, last in zip(sample, self._last_readings)]
            self._last_readings = sample
            received = sample if math.isfinite(sum(sample)) else list(filter(math.isfinite, sample))
            if received:
                self._selected = self._channels[sample.index(max(received))]
            selections.append(self._selected)
        return selections


class MovingAverage:
    """An exponential average over `length` samples. A channel must lead by `margin` to take over.

    A missing reading counts as `fill`, or is skipped. With `log_offset`, logarithms of reading
    plus offset are averaged. `floor` is a constant channel that stands for "none of these".
    """

    def __init__(
        self,
        channels: Sequence[str | None],
        length: float,
        margin: float = 0.0,
        *,
        floor: float | None = None,
        fill: float | None = None,
        log_offset: float | None = None,
    ) -> None:
        self.channels, self.length, self.margin = list_names("channels", channels), length, margin
        self.floor, self.fill, self.log_offset = floor, fill, log_offset
        self._states = [(NO_AVERAGE, 0.0)] * len(channels)  # Each average and its total weight.
        self._selected_index = len(channels)

    def follow(self, samples: Samples) -> Selections:
        """Return the selection after each sample."""
        rows, maxima = _transpose(self._smooth_columns(self._prepare_columns(samples)), self.floor)
        selections, self._selected_index = _apply_hysteresis(
            self.channels, rows, maxima, self.margin, self._selected_index
        )
        return selections

    def __str__(self) -> str:
        text = f"length {self.length}, margin {self.margin:.3g}"
        if self.floor is not None:
            text += f", floor {math.exp(self.floor) if self.log_offset else self.floor:.3g}"
        if self.fill is not None:
            text += f", missing as {self.fill:g}"
        return text + (", on logarithms" if self.log_offset else "")

    def _prepare_columns(self, samples: Samples) -> list[Sequence[float]]:
        columns: list[Sequence[float]] = list(zip(*samples))
        fill, offset = self.fill, self.log_offset
        if fill is not None:
            columns = [[x if x - x == 0 else fill for x in column] for column in columns]
        if offset:
            columns = [[math.log(max(x, 0) + offset) for x in column] for column in columns]
        return columns

    def _smooth_columns(self, columns: list[Sequence[float]]) -> list[list[float]]:
        decay_factor, smoothed_columns = 1 - 2 / (self.length + 1), []
        for index, column in enumerate(columns):
            (average, weight), averages = self._states[index], []
            for x in column:
                if x - x == 0.0:  # Neither NaN nor infinite.
                    # Dividing by the weight so far removes the bias toward the first reading.
                    weight = weight * decay_factor + 1.0
                    average = x if weight == 1.0 else average + (x - average) / weight
                averages.append(average)
            self._states[index] = average, weight
            smoothed_columns.append(averages)
        return smoothed_columns


def _transpose(columns: list[list[float]], floor: float | None) -> tuple[Samples, list[float]]:
    """Return the rows, with the floor as the last column, and the maximum of each."""
    rows = list(zip(*columns, repeat(NO_AVERAGE if floor is None else floor))) if columns else []
    return rows, list(map(max, rows))


def _apply_hysteresis(
    channels: Sequence[str | None], rows: Samples, maxima: list[float], margin: float, index: int
) -> tuple[Selections, int]:
    names = [*channels, None]
    selections = []
    for row, maximum in zip(rows, maxima):
        if maximum - row[index] > margin:
            index = row.index(maximum)
        selections.append(names[index])
    return selections, index


def estimate_noise(columns: Collection[Sequence[float]]) -> float:
    """Return the median non-zero step between a channel's readings, in the first 2,000 rows."""
    received = [list(filter(math.isfinite, column[:2000])) for column in columns]
    steps = [abs(b - a) for column in received for a, b in zip(column, column[1:]) if a != b]
    return float(median(steps or [1.0]))


def _generate_preparations(samples: Samples) -> Iterator[dict[str, float]]:
    """Yield the arguments of each way to prepare readings that applies to these samples."""
    yield {}
    received = [x for sample in samples for x in sample if x - x == 0]
    has_missing = len(received) < len(samples) * len(samples[0])
    if received and has_missing and Packet not in map(type, samples):
        yield {"fill": min(received)}
    if received and min(received) >= 0 and max(received) > 0:
        yield {"log_offset": 1e-4 * max(received)}


def best_moving_average(
    channels: Sequence[str | None],
    samples: Samples,
    labels: Sequence[str | None],
    costs: Costs = DEFAULT_COSTS,
) -> MovingAverage:
    """Return a new `MovingAverage` with the settings of least loss on these samples."""
    labels = normalise_labels("labels", labels)
    none_fraction = labels.count(None) / len(labels)
    best_loss, best = math.inf, MovingAverage(channels, 1)
    for preparation in _generate_preparations(samples):
        prepared = MovingAverage(channels, 1, **preparation)._prepare_columns(samples)
        noise, length_losses = estimate_noise(prepared), []
        for length in LENGTHS:
            columns = MovingAverage(channels, length)._smooth_columns(prepared)
            length_losses.append(math.inf)
            for floor in _propose_floors(columns, none_fraction):
                rows, maxima = _transpose(columns, floor)
                margin_losses = []
                for margin in (factor * noise / length**0.5 for factor in MARGINS):
                    selections, _ = _apply_hysteresis(channels, rows, maxima, margin, len(channels))
                    margin_losses.append(Score().add(labels, selections).loss(costs))
                    if margin_losses[-1] < best_loss:
                        best_loss = margin_losses[-1]
                        best = MovingAverage(channels, length, margin, floor=floor, **preparation)
                    if _has_stalled(margin_losses):
                        break
                length_losses[-1] = min(length_losses[-1], *margin_losses)
            if _has_stalled(length_losses):
                break
    return best


def _propose_floors(columns: list[list[float]], none_fraction: float) -> list[float | None]:
    """Return floors that leave about `none_fraction` of the rows without a selection."""
    if not none_fraction:
        return [None]
    maxima = sorted(map(max, zip(*columns, repeat(NO_AVERAGE))))
    fractions = (0.7 * none_fraction, none_fraction, 1 - 0.85 * (1 - none_fraction))
    return [None, *(maxima[int(fraction * (len(maxima) - 1))] for fraction in fractions)]


def _has_stalled(losses: list[float]) -> bool:
    return len(losses) > MAX_STALLED_STEPS and min(losses[-MAX_STALLED_STEPS:]) > min(losses)
