"""`tune` and its result."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..evaluation.scoring import DEFAULT_COSTS, SECONDS_PER_HOUR, Costs, Score
from ..recordings.reader import Recording
from ..recordings.tables import read_table
from ..settings import Settings
from .candidates import DEFAULT
from .dataset import Dataset
from .search import Search
from .thresholds import ThresholdSearch
from .validation import Runner

if TYPE_CHECKING:
    from ...decider import Decider

MIN_SELECTED_FRACTION = 0.05  # Of the labelled rows. Below it, `Tuning.notes` gives the reason.


@dataclass(frozen=True)
class Tuning:
    """What `tune` found.

    `held_out` and `held_out_default` are the cross-validated losses of the search and of the
    defaults. Unless the search has `improved` on them, `settings` are the defaults. `score` and
    `default_score` are over all rows. With a limit on false selections, `held_out_score` is the
    cross-validated score. `notes` has what a user must know before relying on the result.
    """

    channels: list[str]
    settings: Settings
    improved: bool
    held_out: float
    held_out_default: float
    score: Score
    default_score: Score
    input_names: list[str]
    period: float | None
    duration_s: float | None
    held_out_score: Score | None = None
    notes: tuple[str, ...] = ()

    def decider(self) -> Decider[Any]:
        """Return a new decider, whose unit of time is the recording's usual sample period."""
        decider = self.settings.decider(self.channels)
        # `select_rows` reads these, to pass the columns and the time as they were in tuning.
        vars(decider).update(input_names=self.input_names, time_unit_s=self.period)
        return decider

    def code(self) -> str:
        """Return the Python expression that builds the same decider."""
        return self.settings.code(self.channels)


def tune(
    recording: Any,
    costs: Costs = DEFAULT_COSTS,
    *,
    max_false_per_hour: float | None = None,
    background: Sequence[str] | None = None,
    progress: Callable[[float], object] = lambda fraction: None,
    **table_options: Any,
) -> Tuning:
    """Find the settings of least loss for a `Recording`, or for a table as in `read_table`.

    With `max_false_per_hour`, find those that miss the fewest events under that limit.
    `background` lists channels that mean "none of these", and is inferred if left out.
    `progress` is called with the fraction done, from 0 to 1.
    """
    if not isinstance(recording, Recording):
        recording = read_table(recording, **table_options)
    elif table_options:
        raise TypeError(f"tune takes {', '.join(table_options)} only with a table")
    dataset = Dataset(recording, background, has_events=max_false_per_hour is not None)
    allowed_count = _get_allowed_count(dataset, max_false_per_hour)
    runner = Runner(dataset, progress)
    search = Search(runner, costs)
    defaults = settings = search.build_settings(DEFAULT)
    default_score = score = runner.score_settings(defaults)
    held_out_score = None
    if allowed_count is None:
        candidate = search.find_best_candidate()
        held_out = search.validation.estimate_nested_loss()
        if candidate != DEFAULT:
            settings = search.build_settings(candidate)
            score = runner.score_settings(settings)
    else:
        settings, score, held_out_score = ThresholdSearch(runner, allowed_count).find_settings()
        held_out = held_out_score.loss(costs)
    tuning = Tuning(
        dataset.channels,
        settings,
        settings != defaults,
        held_out,
        search.validation.get_loss(DEFAULT),
        score,
        default_score,
        list(recording.channels),
        recording.period,
        dataset.get_duration_s(),
        held_out_score,
        tuple(_list_notes(score, costs, allowed_count)),
    )
    progress(1)
    for note in tuning.notes:
        warnings.warn(note, stacklevel=2)
    return tuning


def _get_allowed_count(dataset: Dataset, max_false_per_hour: float | None) -> float | None:
    """Return the limit on false selections over the whole dataset."""
    if max_false_per_hour is None:
        return None
    if not 0 <= max_false_per_hour < math.inf:
        raise ValueError(f"max_false_per_hour must be 0 or more, got {max_false_per_hour}")
    duration_s = dataset.get_duration_s()
    if not duration_s:
        raise ValueError("a limit on false selections per hour needs a time column")
    if not dataset.has_none:
        raise ValueError(
            "a limit on false selections needs pauses between the events: leave their label "
            "empty, or name it as background"
        )
    return max_false_per_hour * duration_s / SECONDS_PER_HOUR


def _list_notes(score: Score, costs: Costs, allowed_count: float | None) -> list[str]:
    notes, labelled_count = [], score.row_count - score.pause_row_count
    if allowed_count is None:
        if labelled_count - score.undecided < MIN_SELECTED_FRACTION * labelled_count:
            note = (
                "This decider selects nothing, or next to nothing: every candidate that selects "
                f"more is so often wrong (cost {costs.wrong:g}) that staying undecided (cost "
                f"{costs.undecided:g}) is no worse. Check that the labels match the readings, or "
                "raise the cost of undecided."
            )
            if score.has_sparse_events():
                note += " For short events between pauses, limit the false selections per hour."
            notes.append(note)
        return notes
    false_count = score.selection_count - score.detection_count
    if false_count > allowed_count:
        notes.append(
            f"Even the highest floors give {false_count} false selections, where the limit allows "
            f"{allowed_count:.3g}. Check that every event is labelled."
        )
    elif score.detection_count < MIN_SELECTED_FRACTION * score.event_count:
        notes.append(
            "This decider selects nothing, or next to nothing: lower floors exceed the limit on "
            "false selections. Check that the labels match the readings, or raise the limit."
        )
    if allowed_count < 1:
        notes.append(
            "The recording is too short to confirm the limit, which allows less than one false "
            "selection in it."
        )
    return notes
