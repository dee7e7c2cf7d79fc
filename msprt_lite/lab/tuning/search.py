"""Search the candidates for the least cross-validated loss, preferring the simpler of equals."""

from __future__ import annotations

from dataclasses import replace

from ..evaluation.scoring import Costs
from ..settings import Settings
from .candidates import AXES, DEFAULT, Candidate, build_settings, list_axes, list_starts
from .dataset import FOLD_COUNT
from .fit import Fit
from .validation import CrossValidation, Runner

# The advantages, in standard errors, that a step needs. Structural changes overfit most easily.
STEP_THRESHOLDS = {"gain_factor": 0.5, "floor_shift": 0.5, "length_factor": 0.5, "thresholds": 1.0}
STRUCTURE_THRESHOLD = 1.25
STOP_THRESHOLD = 0.5  # The disadvantage that ends the steps in one direction.
# To displace the preferred family, another needs this advantage or this ratio of losses. Small
# differences between families seldom carry over to another day or person.
FAMILY_THRESHOLD, FAMILY_LOSS_RATIO = 2.0, 1.5
DEFAULT_THRESHOLD = 0.5  # The advantage over the defaults, where the level model holds.
RUNNER_UP_THRESHOLD = 1.0  # The same for the other finalists, of which one may win by chance.
MAX_STALLED_STEPS = 2  # Consecutive steps that are neither significantly better nor worse.
COARSE_BUDGET, FINE_BUDGETS = 0.55, (0.75, 0.85, 0.9)  # Cumulative fractions of the budget.


class Search:
    """Coordinate descent in every family, coarse at first and then fine in the best few."""

    def __init__(self, runner: Runner, costs: Costs) -> None:
        self._runner, self._dataset = runner, runner.dataset
        *fits, self._fit = (
            Fit(self._dataset, self._dataset.get_training_mask(fold))
            for fold in [*range(FOLD_COUNT), None]
        )
        self.validation = CrossValidation[Candidate](
            runner, costs, lambda candidate, fold: build_settings(candidate, fits[fold])
        )

    def build_settings(self, candidate: Candidate) -> Settings:
        """Return the candidate's settings, fitted on all rows."""
        return build_settings(candidate, self._fit)

    def find_best_candidate(self) -> Candidate:
        finalists: list[Candidate] = []
        starts = list_starts(self._fit)
        for index, start in enumerate(starts):
            budget = COARSE_BUDGET * ((index + 1) / len(starts)) ** 0.5
            if self._runner.spent_fraction < budget or not finalists:
                finalists.append(self._descend(start, budget, is_coarse=True))
        for finalist, budget in zip(self._rank_finalists(finalists), FINE_BUDGETS):
            finalists[finalists.index(finalist)] = self._descend(finalist, budget, is_coarse=False)
        return self._reduce_gain(self._choose_finalist(finalists))

    def _rank_finalists(self, finalists: list[Candidate]) -> list[Candidate]:
        """Sort by loss, but keep the first finalist in front unless it is clearly worse."""
        ranked = sorted(finalists, key=self.validation.get_loss)
        preferred, best, validation = finalists[0], ranked[0], self.validation
        if (
            validation.get_loss(preferred)
            > FAMILY_LOSS_RATIO * validation.get_loss(best) + validation.tolerance
            or validation.compute_advantage(best, preferred) > FAMILY_THRESHOLD
        ):
            return ranked
        return [preferred, *(candidate for candidate in ranked if candidate != preferred)]

    def _choose_finalist(self, finalists: list[Candidate]) -> Candidate:
        """Return the first finalist in rank that beats the defaults, or else the defaults."""
        threshold = DEFAULT_THRESHOLD if self._fit.follows_level_model else 0
        for finalist in self._rank_finalists(finalists):
            if self.validation.compute_advantage(finalist, DEFAULT) > threshold:
                return finalist
            threshold = RUNNER_UP_THRESHOLD
        return DEFAULT

    def _reduce_gain(self, best: Candidate) -> Candidate:
        """Lower the gain while the loss stays within the validation's tolerance.

        The least loss often lies just below a gain at which single samples switch the selection,
        and new data moves that limit.
        """
        if best == DEFAULT or "gain_factor" not in list_axes(best, self._dataset, is_coarse=True):
            return best
        validation, gains = self.validation, AXES["gain_factor"]
        least_loss = validation.get_loss(best)
        for gain in reversed(gains[: gains.index(best.gain_factor)]):
            candidate = replace(best, gain_factor=gain)
            if (
                self._runner.spent_fraction >= 1
                or validation.get_loss(candidate) >= least_loss + validation.tolerance
            ):
                break
            best, least_loss = candidate, min(least_loss, validation.get_loss(candidate))
        return best

    def _descend(self, best: Candidate, budget: float, is_coarse: bool) -> Candidate:
        """Improve one hyperparameter at a time, until none helps or `budget` is spent."""
        previous = None
        while best != previous:
            previous = best
            for axis in list_axes(best, self._dataset, is_coarse):
                stride = 2 if is_coarse and axis.endswith("_factor") else 1
                for step in stride, -stride:
                    start, best = best, self._step_along(best, axis, step, budget)
                    if best != start:
                        break
        return best

    def _step_along(self, best: Candidate, axis: str, step: int, budget: float) -> Candidate:
        """Step through the values of `axis` until the loss rises or stalls."""
        values, stalled_count = AXES[axis], 0
        threshold = STEP_THRESHOLDS.get(axis, STRUCTURE_THRESHOLD)
        for value in values[values.index(getattr(best, axis)) :: step][1:]:
            if self._runner.spent_fraction >= budget or stalled_count == MAX_STALLED_STEPS:
                break
            challenger = replace(best, **{axis: value})
            advantage = self.validation.compute_advantage(challenger, best)
            if advantage > threshold:
                best, stalled_count = challenger, 0
            elif advantage < -STOP_THRESHOLD:
                break
            else:
                stalled_count += 1
        return best
