"""Seeded streams, and helpers that run a decider on them."""

import math
import os
import random
from itertools import cycle, groupby

import numpy as np
import pytest

from msprt_lite import Decider, Exponential, Markov, Rectangular
from msprt_lite.lab.evaluation.replay import collect_selections as collect_selections
from msprt_lite.lab.simulation.distortions import draw_ar1_noise
from msprt_lite.lab.simulation.streams import Shape, generate_stream

STEADY_LEVELS, SWAPPED_LEVELS = (-60, -75, -80), (-75, -60, -80)
# Set SEEDS=50 in the environment for a wider search.
SEEDS = range(100, 100 + int(os.environ.get("SEEDS", "4")))


def parametrize(name, *values):
    return pytest.mark.parametrize(name, values, ids=repr)


parametrize_seed = parametrize("seed", *SEEDS)
parametrize_variant = parametrize(
    "seed, channel_count, unit", *zip(SEEDS, cycle((3, 2, 6, 4)), cycle((1, 1e-3, 250)))
)
parametrize_learned_window = parametrize("window", Markov(), Exponential(), Rectangular())


def generate_noisy_rows(rng, levels, row_count, noise=4):
    return [[rng.gauss(level, noise) for level in levels] for _ in range(row_count)]


def create_steady_decider(seed, **settings):
    """A decider that has selected channel 0 on 300 clear samples, and its random generator."""
    rng, decider = random.Random(seed), Decider(3, **settings)
    collect_selections(decider, generate_noisy_rows(rng, STEADY_LEVELS, 300))
    assert decider.selected == 0
    return decider, rng


def generate_switching_stream(seed, channel_count, gap, dwell, segment_count):
    """Rows in noise of 1, and the label of each, in segments of random length."""
    stream = generate_stream("White noise", Shape(channel_count, gap, dwell, segment_count), seed)
    return stream.readings.tolist(), stream.labels.tolist()


def generate_segments(seed, channel_count, gap, lengths, noise=1):
    """Rows and labels for segments of the given lengths, on channels 0, 1, 2... in turn."""
    labels = np.repeat(np.arange(len(lengths)) % channel_count, lengths)
    rows = np.random.default_rng(seed).normal(gap * np.eye(channel_count)[labels], noise)
    return rows.tolist(), labels.tolist()


def scale_rows(rows, unit):
    return (unit * np.array(rows)).tolist()


def get_accuracy(selections, labels):
    return sum(a == b for a, b in zip(selections, labels)) / len(labels)


def count_selections(selections):
    return sum(selected is not None for selected, _ in groupby(selections))


def list_delays(selections, labels):
    """For each label change, the samples needed to select the new label; inf if it is missed."""
    delays = []
    for label, pairs in groupby(zip(labels, selections), key=lambda pair: pair[0]):
        segment = [selected for _, selected in pairs]
        delays.append(segment.index(label) + 1 if label in segment else math.inf)
    return delays[1:]


def list_changes(events):
    """Events without their posteriors, which differ by rounding."""
    return [(event.step, event.deselected, event.selected) for event in events]


def list_selected_channels(events):
    return [event.selected for event in events if event.selected is not None]


def assert_paired(events, selected=None):
    for event in events:
        assert event.deselected == selected != event.selected
        selected = event.selected


def drop_readings(rng, rows, reception_rates):
    """Each channel is received in that fraction of the rows."""
    return [[x if rng.random() < p else None for x, p in zip(row, reception_rates)] for row in rows]


def generate_correlated_rows(seed, autocorrelation, row_count):
    """Channel 0 reads 3 above channel 1, in noise of 1."""
    signal = np.tile([3.0, 0.0], (row_count, 1))
    return (signal + draw_ar1_noise(np.random.default_rng(seed), signal, autocorrelation)).tolist()
