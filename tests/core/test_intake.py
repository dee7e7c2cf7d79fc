"""Sample formats and the time between samples."""

import itertools
import math
from array import array
from collections import deque
from datetime import timedelta
from types import MappingProxyType

import numpy as np
import pytest
from combinations import generate_irregular_calls
from deciders import SECOND, create_cumulative_decider, create_memoryless_decider
from streams import STEADY_LEVELS, collect_selections, create_steady_decider, parametrize

from msprt_lite import (
    Cumulative,
    Decider,
    Exponential,
    Gaussian,
    LogLikelihoods,
    Markov,
    Rectangular,
)


@pytest.mark.parametrize("form", [tuple, np.array, deque, lambda row: array("h", row), bytearray])
def test_sample_can_be_any_sequence(form):
    assert create_memoryless_decider().update(form(SECOND)) == create_memoryless_decider().update(
        SECOND
    )


@parametrize("form", dict, MappingProxyType)
def test_sample_can_be_any_mapping(form):
    assert create_memoryless_decider(["a", "b"]).update(form({"b": 9, "a": 0})).selected == "b"


@parametrize("window", Cumulative(), Rectangular(5), Exponential())
@parametrize("elapsed", 0, 1000)
def test_reading_counts_once_regardless_of_elapsed(window, elapsed):
    timed, plain = (Decider(2, evidence=Gaussian(1, 1), window=window) for _ in range(2))
    for _ in range(8):
        assert timed.update([0.5, 0], elapsed) == plain.update([0.5, 0])
    assert timed.posterior() == plain.posterior()


@parametrize("elapsed", -1, math.nan, math.inf, None, "1", [1])
def test_invalid_elapsed_is_named_and_changes_no_state(elapsed):
    decider, _ = create_steady_decider(1)
    before = decider.snapshot()
    with pytest.raises((TypeError, ValueError), match="elapsed"):
        decider.update(STEADY_LEVELS, elapsed)
    assert decider.snapshot() == before


@parametrize("sign", 1, -1)
def test_reading_beyond_max_magnitude_is_clamped(sign):
    decider = create_cumulative_decider(LogLikelihoods())
    decider.update([sign * 1e200, 0.0])
    decider.update([0.0, sign * 1e15])
    assert decider.posterior() == [0.5, 0.5]


def test_empty_calls_count_toward_the_period():
    polled, plain = (Decider(2, evidence=Gaussian(1, 1), window=Exponential()) for _ in range(2))
    collect_selections(polled, [[1, 0], None, None] * 10)
    assert polled.learned()["length"] == pytest.approx(3 * plain.learned()["length"])


def test_period_follows_a_slower_sample_rate():
    fast, slowed = (Decider(2, evidence=Gaussian(1, 1), window=Exponential()) for _ in range(2))
    for step in range(400):
        fast.update([1, 0], 0.1)
        slowed.update([1, 0], 0.1 if step < 50 else 0.5)
    assert slowed.learned()["length"] == pytest.approx(5 * fast.learned()["length"], rel=0.05)


def test_outage_has_little_effect_on_the_period():
    uneven, plain = (Decider(2, evidence=Gaussian(1, 1), window=Exponential()) for _ in range(2))
    for elapsed in [1, 1] + [0.2, 1.8] * 50 + [1e6, 0.2]:
        uneven.update([1, 0], elapsed)
    assert 0.9 < uneven.learned()["length"] / plain.learned()["length"] < 2


def test_period_follows_a_faster_sample_rate():
    sped, plain = (Decider(2, evidence=Gaussian(1, 1), window=Exponential()) for _ in range(2))
    for elapsed in [5] * 20 + [1] * 400:
        sped.update([1, 0], elapsed)
    assert sped.learned()["length"] == pytest.approx(plain.learned()["length"], rel=0.05)


@parametrize(
    "sample", 9, 9.0, True, np.float32(9), np.bool_(True), np.array(9), [9], np.array([[9]])
)
def test_sample_with_one_input_can_be_a_bare_number(sample):
    assert create_memoryless_decider(1, floor=-5).update(sample).selected == 0


@parametrize("sample", [SECOND], np.array([SECOND]), np.array([[SECOND]]), [np.array(SECOND)])
def test_batch_of_one_row_is_read_as_that_row(sample):
    assert create_memoryless_decider().update(sample).selected == 1


def test_endless_sample_is_rejected():
    with pytest.raises(ValueError, match="2 readings, got more"):
        Decider(2).update(itertools.count())


def test_elapsed_can_be_a_timedelta():
    decider, reference = (Decider(3, window=Markov(9), hold=2, timeout=3) for _ in range(2))
    for sample, elapsed in generate_irregular_calls(1, Gaussian()):
        expected = reference.update(sample, elapsed / 4)
        assert decider.update(sample, timedelta(seconds=elapsed / 4)) == expected
    with pytest.raises(ValueError, match="elapsed is negative"):
        decider.update(None, timedelta(seconds=-1))
