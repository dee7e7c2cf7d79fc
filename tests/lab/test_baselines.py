import math
import random

import numpy as np
import pytest

from benchmarks import averages
from msprt_lite.lab import MovingAverage, RawWinner, Score, best_moving_average, simulate
from msprt_lite.lab.evaluation.baselines import LENGTHS, MARGINS, estimate_noise
from msprt_lite.lab.simulation.streams import Shape, generate_stream

NAN = math.nan
CHANNELS = ["a", "b"]


@pytest.mark.parametrize(
    "create_baseline", [RawWinner, lambda names: MovingAverage(names, 8, 0.3, floor=0.5)]
)
def test_selections_do_not_depend_on_block_boundaries(create_baseline):
    recording, rng = simulate(3, 600, dwell=40, seed=3), random.Random(3)
    samples = [[NAN if rng.random() < 0.3 else x for x in row] for row in recording.samples]
    baseline, selections = create_baseline(recording.channels), []
    for start in range(0, 700, 7):
        selections += baseline.follow(samples[start : start + 7])
    assert selections == create_baseline(recording.channels).follow(samples)


def test_raw_winner_skips_missing_readings():
    samples = [[NAN, NAN], [NAN, -5], [NAN, NAN], [2, 1], [math.inf, 1]]
    assert RawWinner(CHANNELS).follow(samples) == [None, *"bbab"]


def test_moving_average_applies_margin_floor_and_length():
    samples = [[3, 0], [2, 2.5], [2, 3.5], [0.5, 0.5], [0, -1]]
    assert MovingAverage(CHANNELS, 1, 1, floor=1).follow(samples) == [*"aabb", None]
    assert MovingAverage(CHANNELS, 3).follow([[7, 0], [0, 3], [0, 3]]) == list("aab")


def test_best_moving_average_is_near_the_minimum_of_a_grid():
    recording = simulate(3, 3000, gap=0.8, seed=5)
    names, samples, labels = recording.channels, recording.samples, recording.labels

    def compute_loss(baseline):
        return Score().add(labels, baseline.follow(samples)).loss()

    grid = [MovingAverage(names, n, m) for n in (4, 10, 25, 60, 150) for m in (0, 0.2, 0.5, 1)]
    best = best_moving_average(names, samples, labels)
    assert compute_loss(best) < 1.1 * min(map(compute_loss, grid))


@pytest.mark.parametrize("kind_name", ["White noise", "Dropouts"])
def test_numpy_grid_equals_the_moving_average(kind_name):
    labels, readings = generate_stream(kind_name, Shape(3, 1.5, 40, 15), seed=2)
    readings[0] = np.nan_to_num(readings[0])  # The NumPy form always selects from the first row.
    grid = averages.compute_loss_grids(labels, readings)["plain"]
    noise = estimate_noise(readings.T)
    for (length_index, margin_index), loss in np.ndenumerate(grid):
        length = LENGTHS[length_index]
        baseline = MovingAverage(range(3), length, MARGINS[margin_index] * noise / length**0.5)
        score = Score().add(labels, baseline.follow(readings.tolist()))
        assert loss == pytest.approx(score.get_padded_loss())


@pytest.mark.parametrize("create", [RawWinner, lambda channels: MovingAverage(channels, 3)])
def test_string_is_refused_as_channels(create):
    with pytest.raises(TypeError, match="channels must be a list of names"):
        create("ab")
