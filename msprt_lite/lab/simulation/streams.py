"""Seeded streams of many kinds, for benchmarks and tests."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from . import distortions
from .distortions import Array


class Shape(NamedTuple):
    channel_count: int
    d_prime: float
    dwell: float  # The mean length of an ordinary segment, in rows.
    segment_count: int


class Stream(NamedTuple):
    labels: Array  # The index of the true channel, for each row.
    readings: Array  # One row per sample, with NaN for a missing reading.


def draw_segments(rng: Generator, shape: Shape) -> tuple[Array, Array]:
    """Return the label and the length of each segment. Consecutive labels differ."""
    lengths = np.ceil(shape.dwell * (0.25 + rng.gamma(2, 0.375, shape.segment_count))).astype(int)
    steps = rng.integers(1, shape.channel_count, shape.segment_count)
    return np.cumsum(steps) % shape.channel_count, lengths


def draw_rare_events(rng: Generator, shape: Shape) -> tuple[Array, Array]:
    """Segments of channel 0 alternate with events of 4 to 16 rows on another channel."""
    _, lengths = draw_segments(rng, shape)
    is_event = np.arange(shape.segment_count) % 2 == 1
    labels = rng.integers(1, shape.channel_count, shape.segment_count) * is_event
    return labels, np.where(is_event, rng.integers(4, 17, shape.segment_count), lengths)


def draw_tempo_changes(rng: Generator, shape: Shape) -> tuple[Array, Array]:
    """About every 15th segment is 30 to 300 times as long as an ordinary one."""
    labels, lengths = draw_segments(rng, shape)
    factors = np.round(30 * 10 ** rng.random(shape.segment_count)).astype(int)
    return labels, np.where(rng.random(shape.segment_count) < 1 / 15, lengths * factors, lengths)


DEFAULT_SHAPES = (
    Shape(2, 0.2, 1500, 30),
    Shape(3, 0.5, 500, 40),
    Shape(8, 1, 200, 60),
    Shape(30, 2, 100, 60),
    Shape(4, 4, 40, 150),
)


class Kind(NamedTuple):
    """A sensor model, a segment model, and the shapes at which the kind is of interest."""

    distort_signal: Callable[[Generator, Array], Array]
    shapes: Sequence[Shape] = DEFAULT_SHAPES
    is_classifier: bool = False  # Whether the readings suit `Probabilities`.
    draw_segments: Callable[[Generator, Shape], tuple[Array, Array]] = draw_segments


_MODERATE_SHAPES = Shape(2, 1.2, 300, 60), Shape(4, 2.5, 80, 80), Shape(7, 6, 50, 80)
KINDS = {
    "White noise": Kind(distortions.add_white_noise),
    "Correlated noise": Kind(distortions.add_correlated_noise),
    "Spikes": Kind(distortions.add_spikes),
    "Dropouts": Kind(distortions.add_dropouts),
    "Bursts of dropouts": Kind(distortions.add_dropout_bursts),
    "Changing difficulty": Kind(distortions.add_changing_noise),
    "Unequal levels": Kind(distortions.add_unequal_levels),
    "Unequal noise": Kind(distortions.add_unequal_noise),
    "Heavy tails": Kind(distortions.add_heavy_tailed_noise),
    "Coarse quantisation": Kind(distortions.quantise_readings),
    "Overlapping frames": Kind(distortions.overlap_frames),
    "Classifier, probabilities": Kind(distortions.emit_probabilities, is_classifier=True),
    "Classifier, votes": Kind(distortions.emit_votes, is_classifier=True),
    "Classifier, long errors": Kind(distortions.emit_correlated_probabilities, is_classifier=True),
    "Combined faults": Kind(distortions.add_combined_faults),
    "Short segments": Kind(
        distortions.add_white_noise,
        (Shape(2, 3, 16, 300), Shape(3, 10, 4, 400), Shape(6, 5, 9, 300)),
    ),
    "Rare events": Kind(
        distortions.emit_probabilities,
        (Shape(2, 3.5, 150, 80), Shape(4, 8, 500, 60), Shape(7, 5, 250, 60)),
        is_classifier=True,
        draw_segments=draw_rare_events,
    ),
    "Distant constant channel": Kind(distortions.add_constant_channel, _MODERATE_SHAPES),
    "Sparse pulses": Kind(
        distortions.emit_pulses,
        (Shape(2, 0.25, 2000, 30), Shape(3, 0.8, 200, 60), Shape(6, 0.45, 600, 40)),
    ),
    "Repeated samples": Kind(
        distortions.repeat_samples,
        (Shape(2, 1.5, 1200, 30), Shape(3, 5, 250, 60), Shape(6, 3, 600, 40)),
    ),
    "Changes of scale": Kind(distortions.change_scale, _MODERATE_SHAPES),
    "Changes of tempo": Kind(
        distortions.add_white_noise,
        (Shape(2, 2, 40, 60), Shape(3, 6, 10, 90), Shape(6, 3.5, 20, 60)),
        draw_segments=draw_tempo_changes,
    ),
    "Unequal reception rates": Kind(
        distortions.add_unequal_reception,
        (Shape(2, 1.2, 700, 40), Shape(3, 4, 200, 60), Shape(6, 2.2, 450, 50)),
    ),
}


def generate_stream(kind_name: str, shape: Shape, seed: int | Sequence[int]) -> Stream:
    """Return a stream of one of the `KINDS`.

    >>> labels, readings = generate_stream("Dropouts", Shape(3, 2.0, 50, 10), seed=0)
    >>> readings.shape == (len(labels), 3)
    True
    """
    kind, rng = KINDS[kind_name], np.random.default_rng(seed)
    labels = np.repeat(*kind.draw_segments(rng, shape))
    signal = shape.d_prime * np.eye(shape.channel_count)[labels]
    return Stream(labels, kind.distort_signal(rng, signal))
