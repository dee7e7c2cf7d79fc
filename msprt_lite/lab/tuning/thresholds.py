"""Find a floor for each channel that minimises missed events under a limit on false selections.

One run gives every channel's counts at one level, since the channels' events do not overlap. So a
sweep over the levels gives a curve for each channel, and the limit is divided among them after it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import groupby

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ..evaluation.scoring import Score
from ..recordings.tables import Array
from ..settings import Settings
from .candidates import convert_linear_model
from .dataset import FOLD_COUNT
from .fit import Fit, LinearModel
from .rounding import round_level, round_significant
from .validation import Runner

# A level is a fraction of the way from a channel's score in pauses to its peak score in events.
LEVELS = np.linspace(0.08, 1.0, 13)
FINE_LEVELS = np.linspace(LEVELS[0], LEVELS[-1], 93)
# The counts are smoothed over this many levels, so that a floor keeps clear of the errors seen.
SMOOTHING = 0.06
DELAY_FRACTIONS = 0.25, 0.45, 0.12  # Of a median event: the delays of the filters that are tried.
FALSE_WEIGHTS = np.geomspace(0.1, 1e4, 80)  # The costs of a false selection, in missed events.
MIN_ALLOWED_COUNT = 0.25  # Smoothed counts never reach 0.
MAX_TIGHTENING_STEPS = 5
SWEEP_BUDGET = 0.85

Builder = Callable[[Array], Settings]  # From a level for each selectable channel.


class ThresholdSearch:
    """`allowed_count` is the limit on false selections over the whole dataset."""

    def __init__(self, runner: Runner, allowed_count: float) -> None:
        self._runner, self._dataset, self._allowed_count = runner, runner.dataset, allowed_count
        dataset = runner.dataset
        self._fit = fit = Fit(dataset, dataset.get_training_mask(None))
        scores = dataset.readings
        if dataset.has_features:  # A score is the log-likelihood ratio against "none of these".
            self._model = LinearModel(*(part[:-1] - part[-1] for part in fit.discriminant))
            scores = np.nan_to_num(scores - fit.centre) @ self._model.weights.T + self._model.biases
        else:
            scores = scores[:, dataset.state_columns]
        self._lows, self._spans = _measure_ranges(scores, dataset.states)
        runs = [(label, len(list(run))) for label, run in groupby(dataset.labels)]
        starts = np.cumsum([0] + [length for _, length in runs])
        onsets = [start for start, (label, _) in zip(starts, runs) if label is not None]
        self._event_length = float(np.median([n for label, n in runs if label is not None]))
        # Long enough to bridge a dip within an event, and short enough for the next event.
        self._refractory = int(min([2 * self._event_length, *(0.8 * np.diff(onsets))]))

    def find_settings(self) -> tuple[Settings, Score, Score]:
        """Return the settings, their score, and the score of floors chosen outside each fold."""
        sweeps: list[tuple[Builder, Array]] = []
        for builder in self._list_builders():
            spent_fraction = self._runner.spent_fraction
            if spent_fraction * (len(sweeps) + 1) <= SWEEP_BUDGET * max(1, len(sweeps)):
                sweeps.append((builder, self._sweep_levels(builder)))

        def choose_settings(folds: list[int], allowed_count: float) -> Settings:
            allowed_count *= len(folds) / FOLD_COUNT
            plans = [
                _divide_limit(counts[folds].sum(axis=0), allowed_count) for _, counts in sweeps
            ]
            best = min(range(len(plans)), key=lambda index: plans[index][0])
            return sweeps[best][0](plans[best][1])

        folds = list(range(FOLD_COUNT))
        # Aim below the limit by the count's standard deviation, so that it holds on new data too.
        allowed_count = max(self._allowed_count - self._allowed_count**0.5, MIN_ALLOWED_COUNT)
        held_out = self._runner.select_all(
            lambda fold: choose_settings(folds[:fold] + folds[fold + 1 :], allowed_count)
        )
        for step in range(MAX_TIGHTENING_STEPS):
            settings = choose_settings(folds, allowed_count * 0.8 ** (step * step))
            score = self._runner.score_settings(settings)
            if score.selection_count - score.detection_count <= self._allowed_count:
                break
        return settings, score, Score().add(self._dataset.labels, held_out)

    def _list_builders(self) -> list[Builder]:
        builders: list[Builder] = [partial(self._build_filter, x) for x in DELAY_FRACTIONS]
        if self._dataset.classifier_zero is not None and not self._dataset.has_features:
            builders.insert(1, self._build_probabilities)
        return builders

    def _sweep_levels(self, builder: Builder) -> Array:
        """Return the counts by fold, kind (missed, false), channel and level."""
        dataset, counts = self._dataset, []
        for level in LEVELS:
            settings = builder(np.full(len(self._lows), level))
            score, totals = Score(), [np.zeros((2, len(self._lows)))]
            for rows, selections in zip(dataset.blocks, self._runner.run_blocks(settings)):
                score.add(dataset.labels[rows], selections)
                counters = score.missed_counts, score.false_counts
                totals.append(
                    np.array([[x[name] for name in dataset.selectable] for x in counters])
                )
            counts.append(np.diff(totals[:: len(dataset.blocks) // FOLD_COUNT], axis=0))
        return np.stack(counts, axis=-1)

    def _build_common(self, levels: Array) -> Settings:
        floors = map(round_level, self._lows + levels * self._spans, self._spans)
        return Settings(
            floor=dict(zip(self._dataset.selectable, floors)),
            refractory=self._refractory or None,
            background=tuple(self._dataset.background) or None,
        )

    def _build_probabilities(self, levels: Array) -> Settings:
        zero = self._dataset.classifier_zero or None
        return replace(self._build_common(levels), evidence="probabilities", zero=zero)

    def _build_filter(self, delay_fraction: float, levels: Array) -> Settings:
        """Select once a score a quarter of its range above the floor has lasted for the delay."""
        dwell = round_significant(max(2, self._dataset.dwell))
        barrier = math.log(4 * dwell * len(levels))  # The nats from a pause to a posterior of 0.8.
        nats = 4 * barrier / max(0.5, delay_fraction * self._event_length)
        settings = replace(self._build_common(levels), dwell=dwell)
        if self._dataset.has_features:
            weights = np.vstack([self._model.weights / self._spans[:, None], 0 * self._fit.centre])
            biases = np.append((self._model.biases - self._lows) / self._spans - levels, 0)
            model = LinearModel(nats * weights, nats * biases)
            linear = convert_linear_model(model, self._fit, nats)
            return replace(settings, floor=None, weights=linear.weights, biases=linear.biases)
        gap = round_significant(float(self._spans.max()))
        gain = round_significant(nats / 16)  # Since gap / noise^2 is 16 / gap.
        return replace(settings, gap=gap, noise=round_significant(gap / 4), gain=gain)


def _measure_ranges(scores: Array, states: Array) -> tuple[Array, Array]:
    """Return each channel's median score outside its events, and the span up to its peak score."""
    lows, peaks = [], []
    for state, column in enumerate(scores.T):
        is_received = np.isfinite(column)
        absent, present = (column[is_received & x] for x in (states != state, states == state))
        lows.append(np.median(absent) if len(absent) else np.nanmin(scores))
        peaks.append(np.quantile(present, 0.9) if len(present) else -np.inf)
    spans = np.subtract(peaks, lows)
    fallback = max(spans.max(), 0) or float(np.nanstd(scores)) or 1.0  # For one without events.
    return np.array(lows), np.where(spans > 0, spans, fallback)


def _divide_limit(counts: Array, allowed_count: float) -> tuple[tuple[float, float], Array]:
    """Return the cost and the levels of the fewest misses within `allowed_count` false selections.

    All channels get the same cost per false selection: the lowest that meets the limit.
    """
    # A floor so low that its channel is always selected has few false selections only in name.
    false = np.maximum.accumulate(counts[1, :, ::-1], axis=1)[:, ::-1]
    missed = np.minimum.accumulate(counts[0, :, ::-1], axis=1)[:, ::-1]
    missed, false = _smooth_counts(missed), _smooth_counts(false)
    channels = np.arange(len(missed))
    for weight in FALSE_WEIGHTS:
        costs = missed + weight * false
        # Of equally good levels, the middle one is the farthest from either kind of error.
        is_best = costs <= costs.min(axis=1, keepdims=True) + 1e-3
        indices = [np.flatnonzero(row)[row.sum() // 2] for row in is_best]
        missed_count, false_count = missed[channels, indices].sum(), false[channels, indices].sum()
        if false_count <= allowed_count:
            break
    cost = max(0, false_count - allowed_count), missed_count + FALSE_WEIGHTS[0] * false_count
    return cost, FINE_LEVELS[indices]


def _smooth_counts(counts: Array) -> Array:
    fine = np.array([np.interp(FINE_LEVELS, LEVELS, row) for row in counts])
    sigma = SMOOTHING / (FINE_LEVELS[1] - FINE_LEVELS[0])
    return np.asarray(gaussian_filter1d(fine, sigma, axis=1, mode="nearest"))
