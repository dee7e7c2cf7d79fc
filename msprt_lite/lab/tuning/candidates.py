"""The families of deciders that `tune` tries, and the hyperparameters that it varies."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..recordings.tables import Array
from ..settings import Matrix, Settings
from .dataset import Dataset
from .fit import Fit, LinearModel
from .rounding import round_level, round_significant

MAX_MATRIX_STATES = 24  # Beyond this, a matrix is too slow and too long to paste into firmware.
# Real errors come in runs, so the best gain depends more on the dwell than on the noise. A typical
# sample starts at this many nats over the square root of the dwell.
INITIAL_NATS = 7


@dataclass(frozen=True)
class Candidate:
    """A family and its hyperparameters. With a `Fit`, they determine the `Settings`."""

    family: str
    gain_factor: float = 1.0
    floor_shift: float = 0.0  # In units of the typical difference between states.
    thresholds: tuple[float, float] = (0.8, 0.5)  # The confidence and the release.
    dwell_factor: float = 1.0
    length_factor: float = 1.0
    has_transitions: bool = True
    has_offsets: bool = True
    clip: float | None = None
    timeout: float | None = None


DEFAULT = Candidate("default")
# The values of each hyperparameter, in the order in which a search steps through them.
AXES: dict[str, Sequence[Any]] = {
    "gain_factor": [2 ** (step / 2) for step in range(-14, 17)],
    "floor_shift": [step / 10 for step in range(-15, 16)],
    "thresholds": [
        (0.6, 0),
        (0.8, 0.2),
        (0.8, 0.5),
        (0.8, 0.65),
        (0.9, 0.8),
        (0.97, 0.9),
        (0.995, 0.97),
        (0.9995, 0.995),
    ],
    "dwell_factor": [6.0**step for step in range(-2, 7)],
    "length_factor": [2 ** (step / 2) for step in range(-8, 9)],
    "has_transitions": [False, True],
    "has_offsets": [False, True],
    "clip": [0.5, 1, 2, None, 30],
    "timeout": [3, 10, None, 300, 10000],
}


def list_starts(fit: Fit) -> list[Candidate]:
    """Return a starting point for each family that applies, the preferred one first."""
    dataset, allows_matrix = fit.dataset, fit.state_count <= MAX_MATRIX_STATES
    families = ["linear", "centroids"]
    if not dataset.has_features:
        # A packet names one channel, so it is no feature vector.
        allows_vectors = allows_matrix and not dataset.has_packets
        families = ["levels", *families * allows_vectors, "learned levels", "exponential"]
        if allows_vectors and not fit.follows_level_model:
            families[:2] = "linear", "levels"
        # Power and similar readings may suit logarithms too.
        if dataset.classifier_zero is not None or not (dataset.readings < 0).any():
            families.insert(3, "probabilities")
    start = Candidate(
        "",
        has_transitions=allows_matrix
        and not (fit.follows_level_model and fit.has_uniform_transitions),
        has_offsets=bool(np.ptp(fit.absent_levels[dataset.state_columns or [0]]) > fit.gap),
    )
    return [replace(start, family=family) for family in families]


def list_axes(candidate: Candidate, dataset: Dataset, is_coarse: bool) -> list[str]:
    """Return the hyperparameters to vary, the most influential first."""
    family = candidate.family
    is_gaussian = family in ("levels", "learned levels", "exponential")
    is_markov = family != "exponential"
    axes = {
        "gain_factor": family != "probabilities",
        "floor_shift": dataset.has_none,
        "length_factor": not is_markov,
        "dwell_factor": is_markov and not (is_coarse and family != "probabilities"),
    }
    if not is_coarse:
        axes |= {
            "has_offsets": is_gaussian or (family == "linear" and not dataset.has_features),
            "thresholds": True,
            "has_transitions": is_markov and len(dataset.selectable) < MAX_MATRIX_STATES,
            "timeout": dataset.incomplete_fraction > 0,
            "clip": is_gaussian,
        }
    return [name for name, applies in axes.items() if applies]


def build_settings(candidate: Candidate, fit: Fit) -> Settings:
    background = tuple(fit.dataset.background) or None
    if candidate == DEFAULT:
        return replace(_build_default(fit), background=background)
    nats = candidate.gain_factor * INITIAL_NATS / math.sqrt(fit.dataset.dwell)
    settings = _EVIDENCE_BUILDERS[candidate.family](candidate, fit, nats)
    confidence, release = candidate.thresholds
    return replace(
        settings,
        **_build_window(candidate, fit),
        confidence=confidence,
        release=release or None,
        timeout=candidate.timeout,
        background=background,
    )


def _build_default(fit: Fit) -> Settings:
    """Return what a user would write without `tune`."""
    if fit.dataset.has_features:
        return _build_centroids(DEFAULT, fit, fit.centroid_spread)
    floor = _get_floor(DEFAULT, fit) if len(fit.dataset.channels) == 1 else None
    zero = fit.dataset.classifier_zero
    return Settings(None if zero is None else "probabilities", floor=floor, zero=zero or None)


def _build_window(candidate: Candidate, fit: Fit) -> dict[str, Any]:
    if candidate.family == "exponential":
        return {"length": round_significant(_get_length(candidate, fit))}
    if not candidate.has_transitions:
        return {"dwell": round_significant(max(2, fit.dataset.dwell * candidate.dwell_factor))}
    matrix = np.vectorize(round_significant, [float])(
        fit.estimate_transitions(candidate.dwell_factor)
    )
    np.fill_diagonal(matrix, 0)
    np.fill_diagonal(matrix, (1 - matrix.sum(axis=1)).round(12))
    return {"transitions": _convert_matrix(matrix)}


def _get_length(candidate: Candidate, fit: Fit) -> float:
    return 1 + 0.6 * math.sqrt(fit.dataset.dwell) * candidate.length_factor


def _get_floor(candidate: Candidate, fit: Fit) -> float | None:
    if not fit.dataset.has_none:
        return None
    shift = candidate.floor_shift * fit.level_spread
    return round_level(fit.level + fit.gap / 2 + shift, fit.gap)


def _build_learned_levels(candidate: Candidate, fit: Fit, nats: float) -> Settings:
    levels = zip(fit.dataset.channels, fit.absent_levels - fit.level)
    offsets = tuple(
        round_level(x * (name in fit.dataset.selectable), fit.gap) for name, x in levels
    )
    return Settings(
        floor=_get_floor(candidate, fit),
        offsets=offsets if candidate.has_offsets and any(offsets) else None,
        gain=None if candidate.gain_factor == 1 else round_significant(candidate.gain_factor),
        clip=candidate.clip,
    )


def _build_levels(candidate: Candidate, fit: Fit, nats: float) -> Settings:
    gap, noise = round_significant(fit.gap), round_significant(fit.noise)
    if candidate.family == "exponential":  # A longer window sums more samples.
        nats /= candidate.length_factor**0.75
    gain = round_significant(nats / fit.level_spread * noise**2 / gap)
    return replace(_build_learned_levels(candidate, fit, nats), gap=gap, noise=noise, gain=gain)


def _build_probabilities(candidate: Candidate, fit: Fit, nats: float) -> Settings:
    zero = fit.dataset.classifier_zero or None
    return Settings("probabilities", floor=_get_floor(candidate, fit), zero=zero)


def _build_centroids(candidate: Candidate, fit: Fit, nats: float) -> Settings:
    scale = math.sqrt(fit.centroid_spread / nats)
    means = fit.means[_get_state_indices(fit.dataset)]
    distance = fit.typical_distance * 4**-candidate.floor_shift / scale
    return Settings(
        means=tuple(tuple(map(round_level, row, fit.deviations)) for row in means),
        noise=tuple(map(round_significant, fit.deviations * scale)),
        max_distance=round_significant(distance, 3) if _has_none_row(fit.dataset) else None,
    )


def _build_linear(candidate: Candidate, fit: Fit, nats: float) -> Settings:
    fit, dataset = fit.filled, fit.dataset
    weights, biases = fit.blend_models(candidate.has_offsets)
    is_none = np.arange(len(biases)) == len(dataset.selectable)
    # Each background channel gets the row of "none of these", and their likelihoods add up.
    shift = nats * candidate.floor_shift - math.log(len(dataset.background) or 1)
    rows = _get_state_indices(dataset) + [-1] * _has_none_row(dataset)
    model = LinearModel(nats * weights[rows], (nats * biases + shift * is_none)[rows])
    return convert_linear_model(model, fit, nats)


def _get_state_indices(dataset: Dataset) -> list[int]:
    """Return the state of each channel; that of a background channel is the last."""
    return [
        -1 if x in dataset.background else dataset.selectable.index(x) for x in dataset.channels
    ]


def _has_none_row(dataset: Dataset) -> bool:
    return dataset.has_none and not dataset.background


def convert_linear_model(model: LinearModel, fit: Fit, nats: float) -> Settings:
    """Round the model to well below `nats`, and express it in the readings as they are."""
    scales = nats / np.maximum(fit.deviations, np.ptp(fit.means, axis=0))
    weights = np.array([list(map(round_level, row, scales)) for row in model.weights])
    # The biases follow the rounded weights, or readings far from zero would magnify the error.
    biases = model.biases - weights @ fit.centre
    rounded_biases = tuple(round_level(bias, nats) for bias in biases)
    return Settings(weights=_convert_matrix(weights), biases=rounded_biases, missing=fit.fill)


_EVIDENCE_BUILDERS: dict[str, Callable[[Candidate, Fit, float], Settings]] = {
    "learned levels": _build_learned_levels,
    "probabilities": _build_probabilities,
    "levels": _build_levels,
    "exponential": _build_levels,
    "centroids": _build_centroids,
    "linear": _build_linear,
}


def _convert_matrix(matrix: Array) -> Matrix:
    return tuple(map(tuple, matrix.tolist()))
