"""Score selections against labels, by time and by events."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate, groupby
from typing import Any

from .labels import normalise_labels

SECONDS_PER_HOUR = 3600


@dataclass(frozen=True)
class Costs:
    """The weights of the loss. `wrong` and `undecided` are costs per unit of time.

    A needless selection costs as much as being wrong for `needless` of a mean segment.
    """

    wrong: float = 1.0
    undecided: float = 0.5
    needless: float = 0.05

    def __post_init__(self) -> None:
        for name, cost in vars(self).items():
            if not 0 <= cost < math.inf:
                raise ValueError(f"the cost of {name} must be 0 or more, got {cost}")

    def compute_loss(
        self, wrong: Any, undecided: Any, needless: Any, row_count: int, segment_count: int
    ) -> Any:
        """Return the loss of these counts, which may be NumPy arrays."""
        time_cost = self.wrong * wrong + self.undecided * undecided
        return time_cost / row_count + self.needless * needless / segment_count


DEFAULT_COSTS = Costs()


def pad_loss(loss: Any, row_count: int, segment_count: int) -> Any:
    """Add one wrong row per segment, so that the ratio of two near-zero losses is meaningful."""
    return loss + segment_count / row_count


class Score:
    """Running counts, in memory that does not grow with the rows.

    A segment is a run of one label. Its first right selection is needed; all others are needless.
    An event is a segment whose label is not `None`. It is detected if a selection of its label
    starts during it, or in the following pause within as many rows as the event lasted.

    >>> score = Score().add(list("aaaabbbb"), [None, "a", "b", "a", "a", "b", "b", "b"])
    >>> score.right, score.wrong, score.undecided, score.needless, score.get_mean_delay()
    (5, 2, 1, 2, 1.0)
    """

    def __init__(self) -> None:
        self.right = self.wrong = self.undecided = self.needless = 0
        self.row_count = self.segment_count = self.selection_count = 0
        self.event_count = self.detection_count = self.pause_row_count = 0
        self.missed_counts: Counter[Hashable] = Counter()  # Events, by label.
        self.false_counts: Counter[Hashable] = Counter()  # Selections, by channel.
        self._label: Hashable = object()
        self._selected: Hashable = None
        self._segment_start = 0
        self._is_lagging = self._needs_selection = False
        self._followed_count = self._total_delay = 0
        self._pending_event: Hashable = None  # The label of the last event, until it is detected.
        self._event_start = self._event_deadline = 0
        self._detection_delays: Counter[int] = Counter()

    def add(self, truth: Iterable[Hashable], selected: Iterable[Hashable]) -> Score:
        """Count further rows. `None`, NaN, `pd.NA` and "" mean "none of these" or undecided."""
        labels = normalise_labels("truth", truth)
        selections = normalise_labels("selected", selected)
        _check_comparable(labels, selections)
        _check_aligned(truth, selected)
        for (label, selection), run in groupby(zip(labels, selections)):
            run_length = len(list(run))
            if label != self._label:
                self._start_segment(label)
            if selection != self._selected and selection is not None:
                self._start_selection(selection)
            self._selected = selection
            if selection == label:
                self.right += run_length
                if self._is_lagging:
                    self._is_lagging = False
                    self._followed_count += 1
                    self._total_delay += self.row_count - self._segment_start
            elif selection is None:
                self.undecided += run_length
            else:
                self.wrong += run_length
            if label is None:
                self.pause_row_count += run_length
            self.row_count += run_length
        return self

    def _start_segment(self, label: Hashable) -> None:
        self._label, self._segment_start = label, self.row_count
        self._is_lagging, self._needs_selection = self.segment_count > 0, True
        self.segment_count += 1
        if label is None:
            self._event_deadline = 2 * self.row_count - self._event_start
        else:
            self._pending_event, self._event_start = label, self.row_count
            self.event_count += 1
            self.missed_counts[label] += 1

    def _start_selection(self, selection: Hashable) -> None:
        self.selection_count += 1
        if selection == self._label and self._needs_selection:
            self._needs_selection = False
        else:
            self.needless += 1
        is_in_time = self._label is not None or self.row_count < self._event_deadline
        if selection == self._pending_event and is_in_time:
            self._pending_event = None
            self.detection_count += 1
            self.missed_counts[selection] -= 1
            self._detection_delays[self.row_count - self._event_start] += 1
        else:
            self.false_counts[selection] += 1

    def get_mean_delay(self) -> float | None:
        """Return the mean rows from a label change to the right answer, over changes followed."""
        return self._total_delay / self._followed_count if self._followed_count else None

    def has_sparse_events(self) -> bool:
        """Return whether there are events, and most rows are labelled "none of these"."""
        return self.event_count > 0 and 2 * self.pause_row_count > self.row_count

    def loss(self, costs: Costs = DEFAULT_COSTS) -> float:
        """Return the loss: by default 0 if perfect and 0.5 if never decided."""
        if not self.row_count:
            raise ValueError("the score has no rows: call add(truth, selected) first")
        counts = self.wrong, self.undecided, self.needless, self.row_count, self.segment_count
        return float(costs.compute_loss(*counts))

    def get_padded_loss(self, costs: Costs = DEFAULT_COSTS) -> float:
        """Return the loss plus one wrong row per segment."""
        return float(pad_loss(self.loss(costs), self.row_count, self.segment_count))

    def summary(self, costs: Costs = DEFAULT_COSTS) -> dict[str, float | None]:
        """Return the figures by time. The first three are fractions of the rows."""
        loss = self.loss(costs)
        return {
            "right": self.right / self.row_count,
            "wrong": self.wrong / self.row_count,
            "undecided": self.undecided / self.row_count,
            "delay": self.get_mean_delay(),
            "missed": self.segment_count - 1 - self._followed_count,
            "selections": self.selection_count,
            "needless": self.needless,
            "loss": loss,
        }

    def summarise_events(self, duration_s: float | None = None) -> dict[str, float | None]:
        """Return the figures by events. Delays are in rows; the rate needs the rows' duration."""
        false_count = self.selection_count - self.detection_count
        return {
            "events": self.event_count,
            "missed_events": self.event_count - self.detection_count,
            "false_selections": false_count,
            "false_per_hour": false_count * SECONDS_PER_HOUR / duration_s if duration_s else None,
            "median_delay": self._get_delay_quantile(0.5),
            "p95_delay": self._get_delay_quantile(0.95),
        }

    def _get_delay_quantile(self, fraction: float) -> int | None:
        delays = sorted(self._detection_delays)
        ranks = accumulate(self._detection_delays[delay] for delay in delays)
        minimum_rank = fraction * self.detection_count
        return next((delay for delay, rank in zip(delays, ranks) if rank >= minimum_rank), None)


def _check_comparable(labels: list[Any], selections: list[Any]) -> None:
    if len(labels) != len(selections):
        raise ValueError(f"truth has {len(labels)} rows, but selected has {len(selections)}")
    label, selection = (
        next((x for x in rows if x is not None), None) for rows in (labels, selections)
    )
    if None not in (label, selection) and isinstance(label, str) != isinstance(selection, str):
        # Channel names may be of mixed types, so only wholly disjoint types are an error.
        is_text = [
            {isinstance(x, str) for x in set(rows) - {None}} for rows in (labels, selections)
        ]
        if is_text[0].isdisjoint(is_text[1]):
            raise TypeError(
                f"truth has labels such as {label!r}, but selected has {selection!r}: "
                "use channel names in both, or indices in both"
            )


def _check_aligned(truth: Any, selected: Any) -> None:
    """Refuse pandas Series with the same rows in different orders: rows are paired by position."""
    first: Any = getattr(truth, "index", None)
    second: Any = getattr(selected, "index", None)
    is_pandas = hasattr(first, "equals") and hasattr(second, "equals")
    if is_pandas and not first.equals(second) and set(first) == set(second):
        raise ValueError(
            "truth and selected have the same index values in different orders; "
            "sort both by time, or pass selected.loc[truth.index]"
        )


def _format_optional(value: float | None, format_spec: str) -> str:
    return "-" if value is None else format(value, format_spec)


def format_scores(scores: Mapping[str, Score], costs: Costs = DEFAULT_COSTS) -> str:
    """Return a table of the figures by time, with a line for each score."""
    lines = [f"{'':14}   right   wrong  undecided  delay  missed  selections  needless    loss"]
    for name, score in scores.items():
        figures = score.summary(costs)
        lines.append(
            f"{name:14}{figures['right']:8.1%}{figures['wrong']:8.1%}{figures['undecided']:11.1%}"
            f"{_format_optional(figures['delay'], '.1f'):>7}{figures['missed']:8}"
            f"{figures['selections']:12}{figures['needless']:10}{figures['loss']:8.3f}"
        )
    return "\n".join(lines)


def format_event_scores(scores: Mapping[str, Score], duration_s: float | None) -> str:
    """Return a table of the figures by events, with a line for each score."""
    lines = [f"{'':14}  events  missed   false  false/hour  median delay  95% delay"]
    for name, score in scores.items():
        figures = score.summarise_events(duration_s)
        lines.append(
            f"{name:14}{figures['events']:8}{figures['missed_events']:8}"
            f"{figures['false_selections']:8}"
            f"{_format_optional(figures['false_per_hour'], '.1f'):>12}"
            f"{_format_optional(figures['median_delay'], 'd'):>14}"
            f"{_format_optional(figures['p95_delay'], 'd'):>11}"
        )
    return "\n".join(lines)
