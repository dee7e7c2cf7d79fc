"""Run a decider over rows, and score it beside the baselines, in memory that does not grow."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from .._checks import list_names
from ..recordings.reader import Packet, Row
from ..settings import EVIDENCE, Settings
from .baselines import MovingAverage, RawWinner, Samples, Selections, best_moving_average
from .labels import normalise_labels
from .scoring import DEFAULT_COSTS, Costs, Score

if TYPE_CHECKING:
    from ...decider import Decider, Event

BLOCK_READINGS = 100_000  # The baselines run a block at a time, and are tuned on the first.
_EVIDENCE_FIELDS = {"evidence", *(name for _, names in EVIDENCE.values() for name in names)}
_SCALES = ((0, 1), (0, 100), (0, 255), (-128, 255))  # A classifier's zero and its scores' total.


def collect_selections(
    decider: Any, samples: Iterable[Any], elapsed: Iterable[float] | None = None
) -> list[Any]:
    """Update a `Decider` or an `IntDecider` with each sample; return the selection after each."""
    update, selections = decider.update, []
    if elapsed is None:
        for sample in samples:
            update(sample)
            selections.append(decider.selected)
    else:
        for sample, interval in zip(samples, elapsed):
            update(sample, interval)
            selections.append(decider.selected)
    return selections


def detect_classifier_zero(samples: Samples) -> int | None:
    """Return the score that stands for probability 0 if these are a classifier's rows.

    >>> detect_classifier_zero([[0.9, 0.1], [0.4, 0.6]]), detect_classifier_zero([[-60, -71]])
    (0, None)
    """
    rows = [row for row in samples if len(row) > 1 and math.isfinite(sum(row))]
    lowest = min(map(min, rows), default=math.nan)
    for zero, total in _SCALES:
        # Constant levels can add up to 100 by chance, but they do not also come close to zero.
        if 0 <= lowest - zero < max(1, total / 25):
            match_count = sum(abs((sum(row) - zero * len(row)) / total - 1) < 0.03 for row in rows)
            if match_count >= 0.9 * len(rows):
                return zero
    return None


def infer_evidence(settings: Settings, samples: Samples) -> Settings:
    """Return `settings`, with probabilities if they imply no evidence and the samples are such."""
    zero = detect_classifier_zero(samples)
    if zero is None or settings.get_explicit_values().keys() & (_EVIDENCE_FIELDS - {"floor"}):
        return settings
    return replace(settings, evidence="probabilities", zero=zero or None)


class Replay:
    """Iterate over `events(rows)`; `scores` is complete when the iterator is exhausted.

    `scores` has a `Score` for "decider", "raw winner" and, if there are labels, "moving average".
    Without labels only their `selection_count` is meaningful. A label or a baseline's selection
    that is one of the `background` channels counts as "none of these". If a label is not in
    `channels`, these are features, and only the decider is scored.
    """

    def __init__(
        self,
        decider: Decider[Any],
        channels: Sequence[str],
        costs: Costs = DEFAULT_COSTS,
        *,
        background: Sequence[str] = (),
    ) -> None:
        self._decider, self._costs = decider, costs
        self._background = list_names("background", background)
        self._outputs = normalise_labels("channels", channels, self._background)
        self._raw_winner = RawWinner(self._outputs)
        self.scores = {"decider": Score(), "raw winner": Score()}
        self.moving_average: MovingAverage | None = None
        self.tuning_row_count = 0  # The rows on which the moving average was tuned.
        self.total_elapsed = 0.0  # Times the recording's period, this is its duration.
        self.has_labels = False

    def events(self, rows: Iterable[Row]) -> Iterator[tuple[Event[Any], float | None]]:
        """Yield each event and its time, as soon as its row has arrived."""
        decider, update = self._decider, self._decider.update
        block_length = max(1000, BLOCK_READINGS // len(self._outputs))
        samples: list[list[float]] = []
        labels: Selections = []
        selections: Selections = []
        total_elapsed = self.total_elapsed
        for sample, elapsed, label, time in rows:
            try:
                event = update(sample.readings if type(sample) is Packet else sample, elapsed)
            except ValueError as error:
                row_number = self.scores["decider"].row_count + len(samples) + 1
                raise ValueError(f"row {row_number}: {error}") from None
            total_elapsed += elapsed
            samples.append(sample)
            labels.append(label)
            selections.append(decider.selected)
            if event:
                yield event, time
            if len(samples) == block_length:
                self._score_block(samples, labels, selections)
                samples, labels, selections = [], [], []
        self._score_block(samples, labels, selections)
        self.total_elapsed = total_elapsed

    def _score_block(self, samples: Samples, labels: Selections, selections: Selections) -> None:
        labels = normalise_labels("labels", labels, self._background)
        is_first_block = not self.scores["decider"].row_count
        self.has_labels = self.has_labels or labels.count(None) < len(labels)
        self.scores["decider"].add(labels, selections)
        if is_first_block and not set(labels) <= {None, *self._outputs}:
            self.scores.pop("raw winner", None)
        if "raw winner" not in self.scores:
            return
        if is_first_block and self.has_labels:
            self.moving_average = best_moving_average(self._outputs, samples, labels, self._costs)
            self.scores["moving average"], self.tuning_row_count = Score(), len(samples)
        self.scores["raw winner"].add(labels, self._raw_winner.follow(samples))
        if self.moving_average:
            self.scores["moving average"].add(labels, self.moving_average.follow(samples))
