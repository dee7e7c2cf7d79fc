"""Gaussian evidence."""

import itertools
import math
import random

import pytest
from deciders import compute_softmax, create_cumulative_decider, get_log_odds, measure_evidence
from streams import collect_selections, generate_noisy_rows, parametrize

from msprt_lite import Cumulative, Decider, Gaussian, LogLikelihoods


@parametrize("seed", *range(6))
def test_one_channel_with_a_floor_is_walds_test(seed):
    rows = generate_noisy_rows(random.Random(seed), [10 + seed % 2], 999, 2)
    ratios = itertools.accumulate((x - 10.5) / 2**2 for (x,) in rows)
    step, ratio = next((i, y) for i, y in enumerate(ratios, 1) if abs(y) > math.log(19))
    evidence = Gaussian(1, 2, floor=10.5, clip=None)
    event = Decider(1, evidence=evidence, window=Cumulative(), confidence=0.95).decide(rows)
    assert (event.step, event.selected) == (step, 0 if ratio > 0 else None)
    assert event.posterior == pytest.approx(1 / (1 + math.exp(-abs(ratio))))


@parametrize("jump", 1000, -1000)
def test_common_jump_loses_no_evidence(jump):
    decider = create_cumulative_decider(Gaussian(1, 1), 3)
    collect_selections(decider, [[50, 50, 50]] * 2)
    assert measure_evidence(decider, [52 + jump, 50 + jump, 50 + jump]) == pytest.approx(2)


@parametrize("level", -70, 70)
def test_outlier_in_the_first_sample_is_rejected(level):
    decider = create_cumulative_decider(Gaussian(1, 1), 3)
    assert collect_selections(decider, [[level, level + 500, level]]) == [None]
    assert measure_evidence(decider, [level + 1, level, level]) == pytest.approx(1)
    assert get_log_odds(decider) == pytest.approx(1)


def test_gain_multiplies_the_evidence():
    assert measure_evidence(
        create_cumulative_decider(Gaussian(2, 4, gain=3)), [1, 0]
    ) == pytest.approx(3 * 2 / 4**2)


@parametrize("floor", [1, 4], {"b": 4, "a": 1})
@parametrize("kind, arguments", (Gaussian, (1, 1)), (LogLikelihoods, ()))
def test_each_channel_is_compared_with_its_own_floor(floor, kind, arguments):
    decider = create_cumulative_decider(kind(*arguments, floor=floor), ["a", "b"])
    decider.update([2, 3])
    assert decider.posterior() == pytest.approx(compute_softmax([1, -1, 0]))
