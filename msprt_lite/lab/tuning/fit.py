"""Estimate the models' parameters from labelled rows."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.stats import chisquare
from sklearn.covariance import ShrunkCovariance  # type: ignore[import-untyped]

from ..recordings.tables import Array
from .dataset import Dataset
from .rounding import round_level

WINSORIZED_FRACTION = 0.02  # Of each tail, within a state and a column.
COVARIANCE_SHRINKAGE = 0.3  # Toward a diagonal covariance: neighbouring rows are not independent.
MIN_RELATIVE_VARIANCE = 0.1  # Of the channels' mean; a channel may be constant only by chance.
MAX_LEVEL_MISFIT = 2  # Standard errors, between the states' means and the level model's.
SIGNIFICANCE_LEVEL = 0.01
PRIOR_CHANGE_COUNT = 0.5  # Added to each state's counted changes, spread evenly over the others.
MIN_RECEPTION_CONTRAST = 0.4  # Between states. Less arises by chance from bursts of dropouts.
FILL_QUANTILE = 0.02
# The discriminant's weight against the level model. Their mean generalises better than either.
DISCRIMINANT_WEIGHT = 0.75


class LinearModel(NamedTuple):
    """Log-likelihoods `weights @ (sample - Fit.centre) + biases`, with a row for each state."""

    weights: Array
    biases: Array


class Fit:
    """The statistics of the rows in `mask`, with `fill` for each missing reading if given."""

    def __init__(self, dataset: Dataset, mask: Array, fill: float | None = None) -> None:
        self.dataset, self._mask, self.fill = dataset, mask, fill
        self.state_count = len(dataset.selectable) + dataset.has_none
        self.states = states = dataset.states[mask]
        self.readings = readings = dataset.readings[mask]
        if fill is not None:
            is_missing = np.isnan(readings)  # `Linear` skips a row that has no reading at all.
            readings[is_missing & ~is_missing.all(axis=1, keepdims=True)] = fill
        for state in np.unique(states):
            readings[states == state] = _winsorize_columns(readings[states == state])
        self.centre = _compute_mean(readings, 0.0)
        # The level model: each channel reads its absent level, or `gap` more while it is true.
        self._is_own_column = np.zeros((self.state_count, readings.shape[1]), dtype=bool)
        self._is_own_column[range(len(dataset.state_columns)), dataset.state_columns] = True
        is_true = self._is_own_column[states]
        self.absent_levels = _compute_mean(np.where(is_true, np.nan, readings), self.centre)
        deviations = readings - self.absent_levels
        is_absent = ~is_true & self._is_own_column.any(axis=0)
        variance = float(_compute_mean(deviations[is_absent] ** 2, 0.0))
        self.gap = max(float(_compute_mean(deviations[is_true], 0.0)), variance**0.5 / 10) or 1.0
        self.level = float(self.absent_levels[dataset.state_columns or slice(None)].mean())
        # With less noise than this, a change of channel would be rejected as an outlier.
        self.noise = max(variance**0.5, self.gap / 4)

    @cached_property
    def means(self) -> Array:
        """Each state's mean sample. The level model stands in where there are no readings."""
        defaults = self._get_level_means(self.absent_levels)
        rows = (self.readings[self.states == state] for state in range(self.state_count))
        return np.array(list(map(_compute_mean, rows, defaults)))

    @cached_property
    def deviations(self) -> Array:
        """Each column's standard deviation within the states."""
        variances = _compute_mean((self.readings - self.means[self.states]) ** 2, 0.0)
        if self.dataset.has_features:  # Their units differ, so each has its own minimum.
            minimum = _compute_mean((self.readings - self.centre) ** 2, 0.0) / 1000
        else:
            minimum = np.maximum(MIN_RELATIVE_VARIANCE * variances.mean(), (self.gap / 100) ** 2)
        variances = np.maximum(variances, minimum)
        return np.sqrt(np.where(variances > 0, variances, 1.0))

    @cached_property
    def has_informative_dropouts(self) -> bool:
        """Whether a column's reception rate depends on the state, as with radio."""
        is_received = ~np.isnan(self.readings)
        rates = [is_received[self.states == x].mean(axis=0) for x in np.unique(self.states)]
        return bool(np.ptp(rates, axis=0).max() > MIN_RECEPTION_CONTRAST)

    @cached_property
    def filled(self) -> Fit:
        """The fit with a low reading for each missing one, if dropouts are informative."""
        if self.dataset.has_packets or not self.has_informative_dropouts:
            return self
        low = float(np.nanquantile(self.readings, FILL_QUANTILE))
        return Fit(self.dataset, self._mask, round_level(low, float(self.deviations.min())))

    @cached_property
    def follows_level_model(self) -> bool:
        """Whether the states' means show no pattern but one raised channel."""
        residuals = (self.means - self._get_level_means(self.absent_levels))[self.states]
        received_counts = np.maximum(1, (~np.isnan(self.readings)).sum(axis=0))
        sampling_variance = (self.state_count * self.deviations**2 / received_counts).sum()
        has_pattern = (residuals**2).sum(axis=1).mean() > MAX_LEVEL_MISFIT**2 * sampling_variance
        return not (has_pattern or self.dataset.has_features or self.has_informative_dropouts)

    @cached_property
    def has_uniform_transitions(self) -> bool:
        """Whether one dwell explains the counted changes, by a chi-squared test."""
        counts, is_change = self.transition_counts, ~np.eye(self.state_count, dtype=bool)
        exposures = counts.sum(axis=1, keepdims=True) * is_change
        observed, exposures = counts[exposures > 0], exposures[exposures > 0]
        if len(observed) < 2 or not observed.any():
            return True
        expected = exposures * observed.sum() / exposures.sum()
        return bool(chisquare(observed, expected).pvalue > SIGNIFICANCE_LEVEL)

    @cached_property
    def transition_counts(self) -> Array:
        counts = np.zeros((self.state_count, self.state_count))
        states, is_pair = self.dataset.states, self._mask[:-1] & self._mask[1:]
        np.add.at(counts, (states[:-1][is_pair], states[1:][is_pair]), 1)
        return counts

    def estimate_transitions(self, dwell_factor: float) -> Array:
        """Return the counted transition probabilities, smoothed by `PRIOR_CHANGE_COUNT`."""
        is_change = 1 - np.eye(self.state_count)
        changes = (self.transition_counts + PRIOR_CHANGE_COUNT / (self.state_count - 1)) * is_change
        row_counts = self.transition_counts.sum(axis=1, keepdims=True)
        row_counts += PRIOR_CHANGE_COUNT * self.dataset.dwell
        rates = changes / row_counts / dwell_factor
        # A state that is left more often than it is kept could not be selected.
        rates /= np.maximum(1, 2 * rates.sum(axis=1, keepdims=True))
        return np.asarray(rates + np.diag(1 - rates.sum(axis=1)))

    @cached_property
    def level_spread(self) -> float:
        """The typical difference between states, for log-likelihoods equal to the readings."""
        values = np.nan_to_num(self.readings - self.absent_levels)[:, self.dataset.state_columns]
        if self.dataset.has_none:
            values = np.column_stack([values, np.full(len(values), self.gap / 2)])
        return _compute_spread(values)

    @cached_property
    def centroid_spread(self) -> float:
        return self._measure_spread(self._build_model(self.means, self.deviations**-2.0))

    @cached_property
    def typical_distance(self) -> float:
        """The distance to its own centroid, in deviations, that 95% of labelled rows are within."""
        squares = ((self.readings - self.means[self.states]) / self.deviations) ** 2
        is_labelled = self.states < len(self.dataset.selectable)
        distances = np.sqrt(np.nansum(squares[is_labelled], axis=1))
        return max(1.0, float(np.quantile(distances, 0.95))) if len(distances) else 1.0

    @cached_property
    def discriminant(self) -> LinearModel:
        """Linear discriminant analysis, scaled to a spread of 1."""
        residuals = np.nan_to_num((self.readings - self.means[self.states]) / self.deviations)
        covariance = ShrunkCovariance(shrinkage=COVARIANCE_SHRINKAGE, assume_centered=True)
        precision = (
            covariance.fit(residuals).precision_ if residuals.any() else np.eye(len(self.centre))
        )
        model = self._build_model(self.means, precision / np.outer(*[self.deviations] * 2))
        return self._normalise_model(model)

    def blend_models(self, has_offsets: bool) -> LinearModel:
        """Return the discriminant, shrunk toward the level model and scaled to a spread of 1."""
        if self.dataset.has_features:
            return self.discriminant
        levels = self.absent_levels if has_offsets else np.full_like(self.centre, self.level)
        level_model = self._build_model(self._get_level_means(levels), np.ones(len(levels)))
        parts = zip(self.discriminant, self._normalise_model(level_model))
        blend = (DISCRIMINANT_WEIGHT * a + (1 - DISCRIMINANT_WEIGHT) * b for a, b in parts)
        return self._normalise_model(LinearModel(*blend))

    def _get_level_means(self, absent_levels: Array) -> Array:
        return np.asarray(absent_levels + self.gap * self._is_own_column)

    def _build_model(self, means: Array, precision: Array) -> LinearModel:
        """Return the log-likelihoods of Gaussians with one precision matrix, or its diagonal."""
        means = means - self.centre
        weights = means @ precision if precision.ndim == 2 else means * precision
        return LinearModel(weights, -(weights * means).sum(axis=1) / 2)

    def evaluate_model(self, model: LinearModel) -> Array:
        return np.asarray(
            np.nan_to_num(self.readings - self.centre) @ model.weights.T + model.biases
        )

    def _measure_spread(self, model: LinearModel) -> float:
        return _compute_spread(self.evaluate_model(model))

    def _normalise_model(self, model: LinearModel) -> LinearModel:
        spread = self._measure_spread(model)
        return LinearModel(model.weights / spread, model.biases / spread)


def _compute_spread(values: Array) -> float:
    """Return the root mean square within rows, scaled to 1 for rows of the identity matrix."""
    count = values.shape[1]
    return float(count * np.sqrt(values.var(axis=1).mean() / (count - 1))) or 1.0


def _compute_mean(values: Array, default: Array | float) -> Array:
    """Return the mean of each column without its NaNs, or `default` if it has nothing else."""
    counts = (~np.isnan(values)).sum(axis=0)
    return np.where(counts > 0, np.nansum(values, axis=0) / np.maximum(counts, 1), default)


def _winsorize_columns(values: Array) -> Array:
    # scipy.stats.mstats.winsorize would count each NaN as one of the highest values.
    ordered, counts = np.sort(values, axis=0), (~np.isnan(values)).sum(axis=0)
    cuts, columns = (WINSORIZED_FRACTION * counts).astype(int), np.arange(values.shape[1])
    return np.clip(values, ordered[cuts, columns], ordered[counts - 1 - cuts, columns])
