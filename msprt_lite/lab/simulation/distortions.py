"""Sensor models. Each maps a noise-free signal, one row per sample, to readings.

The signal is d' on the labelled channel and 0 elsewhere. The noise has a standard deviation of 1
unless stated otherwise, and NaN is a missing reading.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.signal import lfilter
from scipy.special import softmax

Array = NDArray[Any]


def draw_ar1_noise(rng: Generator, signal: Array, autocorrelation: float) -> Array:
    innovations = rng.standard_normal(signal.shape) * (1 - autocorrelation**2) ** 0.5
    return np.asarray(lfilter([1.0], [1.0, -autocorrelation], innovations, axis=0))


def _get_segment_indices(signal: Array) -> Array:
    labels = signal.argmax(axis=1)
    return np.cumsum(np.diff(labels, prepend=labels[0]) != 0)


def _insert_spikes(rng: Generator, readings: Array) -> Array:
    spikes = rng.choice([-1, 1], readings.shape) * rng.uniform(10, 60, readings.shape)
    return np.where(rng.random(readings.shape) < 0.01, readings + spikes, readings)


def _drop_readings(rng: Generator, readings: Array, reception_rate: float | Array = 0.7) -> Array:
    return np.where(rng.random(readings.shape) < reception_rate, readings, np.nan)


def add_white_noise(rng: Generator, signal: Array) -> Array:
    return rng.normal(signal)


def add_correlated_noise(rng: Generator, signal: Array) -> Array:
    return signal + draw_ar1_noise(rng, signal, 0.7)


def add_spikes(rng: Generator, signal: Array) -> Array:
    return _insert_spikes(rng, rng.normal(signal))


def add_dropouts(rng: Generator, signal: Array) -> Array:
    return _drop_readings(rng, rng.normal(signal))


def add_dropout_bursts(rng: Generator, signal: Array) -> Array:
    """Each channel is missing 20% of the time, in runs of about 10 rows."""
    row_count, channel_count = signal.shape
    run_indices: Array = np.cumsum(rng.random(signal.shape) < 0.1, axis=0)
    is_missing = rng.random((row_count + 1, channel_count)) < 0.2
    return np.where(np.take_along_axis(is_missing, run_indices, axis=0), np.nan, rng.normal(signal))


def add_changing_noise(rng: Generator, signal: Array) -> Array:
    """The standard deviation cycles twice through 1, 0.5 and 2."""
    noise = np.array([1, 0.5, 2])[np.arange(len(signal)) * 6 // len(signal) % 3]
    return rng.normal(signal, noise[:, None])


def add_unequal_levels(rng: Generator, signal: Array) -> Array:
    """In each segment, every other channel lies 1 to 4 gaps below the labelled one."""
    segment_indices = _get_segment_indices(signal)
    depths = rng.uniform(0, 3 * signal.max(), (segment_indices[-1] + 1, signal.shape[1]))
    return np.asarray(rng.normal(signal - depths[segment_indices] * (signal == 0)))


def add_unequal_noise(rng: Generator, signal: Array) -> Array:
    return rng.normal(signal, np.geomspace(0.5, 2, signal.shape[1]))


def add_heavy_tailed_noise(rng: Generator, signal: Array) -> Array:
    return signal + rng.standard_t(2.5, signal.shape)


def quantise_readings(rng: Generator, signal: Array) -> Array:
    return 3 * np.round(rng.normal(signal + 0.7) / 3)


def overlap_frames(rng: Generator, signal: Array) -> Array:
    """Each reading is the mean of the last 6, so the signal lags too."""
    return np.asarray(lfilter(np.ones(6) / 6, [1.0], rng.normal(signal, 6**0.5), axis=0))


def emit_probabilities(rng: Generator, signal: Array) -> Array:
    return np.asarray(softmax(2 * rng.normal(signal), axis=1))


def emit_votes(rng: Generator, signal: Array) -> Array:
    return np.asarray(np.eye(signal.shape[1])[rng.normal(signal).argmax(axis=1)])


def emit_correlated_probabilities(rng: Generator, signal: Array) -> Array:
    """Half of the classifier's noise variance has a time constant of 10 frames."""
    noise = draw_ar1_noise(rng, signal, 0.9) + rng.standard_normal(signal.shape)
    return np.asarray(softmax(2 * (signal + noise / 2**0.5), axis=1))


def add_combined_faults(rng: Generator, signal: Array) -> Array:
    """Changing noise, spikes and dropouts together."""
    return _drop_readings(rng, _insert_spikes(rng, add_changing_noise(rng, signal)))


def add_constant_channel(rng: Generator, signal: Array) -> Array:
    """An extra last channel, never labelled, reads a constant 100 to 10,000 below the others."""
    constant = np.full(len(signal), -round(10 ** rng.uniform(2, 4)))
    return np.column_stack([rng.normal(signal), constant])


def emit_pulses(rng: Generator, signal: Array) -> Array:
    """Readings are 0 or 1. The labelled channel's rate is d'^2 / (1 + d'^2).

    The other channels' rate is 2% to 12% of that.
    """
    rate = signal.max() ** 2 / (1 + signal.max() ** 2)
    rates = rate * np.where(signal > 0, 1, rng.uniform(0.02, 0.12))
    return np.asarray(rng.random(signal.shape) < rates, dtype=float)


def repeat_samples(rng: Generator, signal: Array) -> Array:
    """The sensor is polled 4 to 16 times per measurement; the ratio is not an integer."""
    ratio = rng.uniform(4, 16)
    source_rows = np.ceil(np.arange(len(signal)) // ratio * ratio).astype(int)
    return np.asarray(rng.normal(signal)[source_rows])


def change_scale(rng: Generator, signal: Array) -> Array:
    """About every 8th segment, all readings change scale by a factor of 10 to 300."""
    segment_indices = _get_segment_indices(signal)
    epochs = np.cumsum(rng.random(segment_indices[-1] + 1) < 1 / 8)
    scales = np.where(epochs % 2, 10 ** rng.uniform(1, 2.5, epochs[-1] + 1)[epochs], 1)
    return np.asarray(rng.normal(signal) * scales[segment_indices, None])


def add_unequal_reception(rng: Generator, signal: Array) -> Array:
    """Reception rates range from 100% down to 5% to 20%, independently of the label."""
    rates = np.geomspace(1, rng.uniform(0.05, 0.2), signal.shape[1])
    return _drop_readings(rng, rng.normal(signal), rng.permutation(rates))
