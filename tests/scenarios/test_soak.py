"""Long runs: the short form of `benchmarks/run.py soak`, and rounding drift."""

import random

import pytest
from streams import collect_selections, generate_noisy_rows

from benchmarks.soak import WINDOWS, measure_size, run_soak
from msprt_lite import Decider, Gaussian, Rectangular

UPDATE_COUNT = 20_000
UNDECIDED_LOSS = 0.5
LOSS_TOLERANCE = 0.05  # The preceding stream moves the loss of a short tenth in either direction.
SIZE_TOLERANCE_BYTES = 2000  # A learned window varies in size.


@pytest.mark.parametrize("label", WINDOWS)
def test_long_run_increases_neither_memory_nor_loss(label):
    second, last = run_soak(label, UPDATE_COUNT)
    assert last.memory <= second.memory + SIZE_TOLERANCE_BYTES
    if "never reset" not in label:  # Without forgetting or a reset, changes are not followed.
        assert last.loss <= second.loss + LOSS_TOLERANCE
        # The noise changes faster than a learned size follows it, and a size of 2 chatters.
        assert last.loss < (0.8 if label == "`Rectangular()`" else 0.6) * UNDECIDED_LOSS


def test_measured_size_includes_nested_objects():
    history = []
    root = {"stage": [history]}
    initial_size = measure_size(root)
    history += map(float, range(100))
    assert measure_size(root) > initial_size + 100 * 24


def test_rectangular_sums_do_not_drift():
    rows = generate_noisy_rows(random.Random(1), (1e6, 1e6, 1e6), 10007, 0.2)
    used, new = (
        Decider(3, evidence=Gaussian(1, 1, clip=None), window=Rectangular(50)) for _ in range(2)
    )
    collect_selections(used, rows * 10)
    collect_selections(new, rows[-50:])
    # 10 million samples may drift by 1e-6, and this run has a hundredth as many.
    assert used.posterior() == pytest.approx(new.posterior(), abs=1e-8)
