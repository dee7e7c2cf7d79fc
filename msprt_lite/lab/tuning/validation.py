"""Blocked cross-validation of candidates, on the real `Decider` and within a budget."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator
from typing import Generic, TypeVar, Union

from ..evaluation.replay import collect_selections
from ..evaluation.scoring import Costs, Score
from ..settings import Settings
from .dataset import BLOCK_COUNT, FOLD_COUNT, Dataset

Key = TypeVar("Key", bound=Hashable)
SettingsSource = Union[Settings, Callable[[int], Settings]]  # For all folds, or for each.

# The budget counts readings, not seconds, so that every machine finds the same settings. It grows
# in proportion for a recording of more than BUDGET_ROWS rows.
BUDGET_READINGS, BUDGET_ROWS = 30_000_000, 15_000
CALL_READINGS = 10  # The fixed cost of an update, as a number of readings.
REJECTION_THRESHOLD = -2.0  # In standard errors: a comparison stops once it falls below this.
NEGLIGIBLE_GAIN = 0.01  # Of the loss. A smaller gain is not significant, however steady.
TOLERANCE_SELECTIONS = 0.5  # Nor is one below the cost of this many needless selections.


class Runner:
    """Runs deciders over a dataset, and reports the fraction of the budget that is spent."""

    def __init__(self, dataset: Dataset, progress: Callable[[float], object]) -> None:
        self.dataset, self._progress, self.spent_fraction = dataset, progress, 0.0
        self._budget = BUDGET_READINGS * max(1, dataset.row_count / BUDGET_ROWS)

    def run_blocks(self, source: SettingsSource) -> Iterator[list[str | None]]:
        """Yield the selections in each block. The decider restarts where its settings change."""
        dataset, settings = self.dataset, None
        get_settings = source if callable(source) else lambda fold: source
        elapsed = dataset.recording.elapsed
        for index, rows in enumerate(dataset.blocks):
            fold, position = divmod(index, BLOCK_COUNT // FOLD_COUNT)
            if position == 0 and (fold_settings := get_settings(fold)) != settings:
                settings, decider = fold_settings, fold_settings.decider(dataset.channels)
            selections = collect_selections(
                decider, dataset.inputs[rows], elapsed and elapsed[rows]
            )
            self.spent_fraction += (
                self._count_readings(fold_settings) * len(selections) / self._budget
            )
            self._progress(min(self.spent_fraction, 1))
            yield selections

    def select_all(self, source: SettingsSource) -> list[str | None]:
        return [selection for block in self.run_blocks(source) for selection in block]

    def score_settings(self, settings: Settings) -> Score:
        return Score().add(self.dataset.labels, self.select_all(settings))

    def _count_readings(self, settings: Settings) -> float:
        """Return the readings that one update processes; a matrix passes over them for each row."""
        matrices = settings.means, settings.weights, settings.transitions
        count: int = CALL_READINGS + self.dataset.readings.shape[1]
        products = sum(len(matrix) * len(matrix[0]) for matrix in matrices if matrix)
        return count * (1 + 2 * self.dataset.incomplete_fraction) + products / 4


class CrossValidation(Generic[Key]):
    """Scores each block with settings fitted outside its fold, once and only when needed."""

    def __init__(
        self, runner: Runner, costs: Costs, build_settings: Callable[[Key, int], Settings]
    ) -> None:
        self._runner, self._costs, self._build_settings = runner, costs, build_settings
        self.tolerance = TOLERANCE_SELECTIONS * costs.needless / runner.dataset.segment_count
        self._runs: dict[Key, tuple[list[float], Iterator[float]]] = {}

    def _generate_losses(self, key: Key) -> Iterator[float]:
        dataset, score, previous_total = self._runner.dataset, Score(), 0.0
        blocks = self._runner.run_blocks(lambda fold: self._build_settings(key, fold))
        for rows, selections in zip(dataset.blocks, blocks):
            score.add(dataset.labels[rows], selections)
            counts = score.wrong, score.undecided, score.needless
            total = self._costs.compute_loss(*counts, dataset.row_count, dataset.segment_count)
            yield total - previous_total
            previous_total = total

    def get_block_loss(self, key: Key, block: int) -> float:
        """Return the block's part of the loss; infinity if `Decider` refuses the settings."""
        if key not in self._runs:
            self._runs[key] = [], self._generate_losses(key)
        losses, run = self._runs[key]
        try:
            while len(losses) <= block:
                losses.append(next(run))
        except ValueError:
            losses[:] = [math.inf] * BLOCK_COUNT
        return losses[block]

    def get_loss(self, key: Key) -> float:
        return sum(self.get_block_loss(key, block) for block in range(BLOCK_COUNT))

    def compute_advantage(self, challenger: Key, incumbent: Key) -> float:
        """Return by how many standard errors `challenger` has the lower loss."""
        gains, advantage, tolerance = [], 0.0, self.tolerance + 1e-12
        for block in range(BLOCK_COUNT):
            incumbent_loss = self.get_block_loss(incumbent, block)
            gains.append(incumbent_loss - self.get_block_loss(challenger, block))
            if not math.isfinite(gains[-1]):
                return math.inf if gains[-1] > 0 else -math.inf
            tolerance += NEGLIGIBLE_GAIN * incumbent_loss
            # The spread about zero, unlike that about the mean, is reliable for a few blocks.
            advantage = sum(gains) / math.hypot(*gains, tolerance)
            if advantage < REJECTION_THRESHOLD:
                break
        return advantage

    def estimate_nested_loss(self) -> float:
        """Return the loss of choosing, for each fold, the best candidate on the other folds.

        The least loss over all folds would be optimistic, since it is chosen on the same rows.
        """
        runs = [losses for losses, _ in self._runs.values() if len(losses) == BLOCK_COUNT]
        runs, size = [run for run in runs if math.isfinite(sum(run))], BLOCK_COUNT // FOLD_COUNT
        folds = [slice(start, start + size) for start in range(0, BLOCK_COUNT, size)]
        return sum(sum(min(runs, key=lambda x: sum(x) - sum(x[fold]))[fold]) for fold in folds)
