"""The evidence types, windows, options and calls that the contract tests combine."""

import math
import random

from streams import generate_switching_stream, parametrize

from msprt_lite import (
    Bands,
    Centroids,
    Cumulative,
    Exponential,
    Gaussian,
    Linear,
    LogLikelihoods,
    Markov,
    Probabilities,
    Rectangular,
)

# One reading for each channel, for any number of channels.
EVIDENCE = [
    Gaussian(),
    Gaussian(gap=2),
    Gaussian(noise=1),
    Gaussian(2, 1),
    Gaussian(2, 1, clip=None),
    Gaussian(clip=None),
    Gaussian(floor=1),
    Gaussian(2, 1, floor=1, offsets={0: 0.5}),
    Probabilities(),
    Probabilities(floor=0.5),
    LogLikelihoods(),
    LogLikelihoods(floor=0),
]
MEANS = [[2, 0, 0], [0, 2, 0], [0, 0, 2]]
# For three channels only.
FEATURE_EVIDENCE = [
    Bands([3, 9]),
    Bands([3, 9], noise=1),
    Centroids(MEANS, 1),
    Centroids(MEANS, [1, 1, 1], max_distance=4),
    Linear(MEANS, [-2, -2, -2]),
    Linear([*MEANS, [0, 0, 0]], [-2, -2, -2, -1]),
]
WINDOWS = [
    Markov(),
    Markov(50),
    Rectangular(),
    Rectangular(12),
    Exponential(),
    Exponential(12),
    Cumulative(),
]
TRANSITIONS = "transitions"  # in place of a window: its size depends on the evidence
OPTIONS = [
    {},
    {"hold": 7, "timeout": 9},
    {"release": 0.6, "prior": {1: 5}},
    {"always_select": True, "margin": 0.2},
    {"onset_delay": 3, "release_delay": 4, "refractory": 6},
    {"background": [2], "onset_delay": {0: 2}},
]

parametrize_evidence = parametrize("evidence", *EVIDENCE, *FEATURE_EVIDENCE)
parametrize_window = parametrize("window", *WINDOWS)
parametrize_any_window = parametrize("window", *WINDOWS, TRANSITIONS)


def has_none_column(evidence):
    limit = getattr(evidence, "floor", getattr(evidence, "max_distance", None))
    return limit is not None or len(getattr(evidence, "biases", ())) == 4


def get_arguments(evidence, window, **options):
    """The keyword arguments of a three-channel Decider."""
    if window == TRANSITIONS:
        size = 3 if "background" in options else 3 + has_none_column(evidence)
        rows = [[0.98 if i == j else 0.02 / (size - 1) for j in range(size)] for i in range(size)]
        window = Markov(transitions=rows)
    return {"evidence": evidence, "window": window, **options}


def convert_levels(levels, evidence):
    """The sample for `evidence` that stands for three levels with a gap of about 2."""
    if isinstance(evidence, Probabilities):
        return [round(math.exp(x) / sum(map(math.exp, levels)), 2) for x in levels]
    if isinstance(evidence, Bands):
        return [6 * levels.index(max(levels)) + min(levels) / 4]
    return list(levels)


def generate_irregular_calls(seed, evidence, row_count=240):
    """Calls as (sample, elapsed): regular at first, then with each kind of irregularity in turn."""
    rng, calls = random.Random(seed), []
    for step, levels in enumerate(generate_switching_stream(seed, 3, 2, 30, 20)[0][:row_count]):
        row = convert_levels(levels, evidence)
        elapsed, phase, index = 1, step // 30 % 8, rng.randrange(len(row))
        if phase == 2:
            row[index] = rng.choice([None, math.nan, 1e4, row[index], row[index]])
        elif phase == 4:
            row, elapsed = {index: row[index]}, rng.choice([0, 0.3, 1, 2.5])
        elif phase == 6:
            row = None if step % 30 < 12 else [None, *row[1:]]
        calls.append((row, elapsed))
    return calls
