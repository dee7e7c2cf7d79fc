"""The Rectangular window."""

import pytest
from deciders import get_log_odds
from streams import collect_selections, parametrize

from msprt_lite import Decider, LogLikelihoods, Rectangular


def test_size_can_be_an_integral_float():
    decider = Decider(2, evidence=LogLikelihoods(), window=Rectangular(3.0))
    collect_selections(decider, [[1, 0]] * 9)
    assert get_log_odds(decider) == pytest.approx(3)


@parametrize("row_index", 0, 4, 11, 23)
def test_large_reading_leaves_no_rounding_error(row_index):
    decider = Decider(2, evidence=LogLikelihoods(), window=Rectangular(3))
    collect_selections(decider, [[0.3, 0.1]] * row_index + [[0.3, 9e14]] + [[0.3, 0.1]] * 8)
    assert get_log_odds(decider) == pytest.approx(0.6)


@parametrize("size", 1, 4)
def test_prior_leaves_the_window_with_the_first_sample(size):
    decider = Decider(3, evidence=LogLikelihoods(), window=Rectangular(size), prior=[1, 9, 3])
    collect_selections(decider, [[0, 0, 0]] * size)
    assert decider.posterior() == pytest.approx([1 / 13, 9 / 13, 3 / 13])
    decider.update([0, 0, 0])
    assert decider.posterior() == pytest.approx([1 / 3] * 3)


def test_high_common_level_costs_no_precision():
    decider = Decider(2, evidence=LogLikelihoods(), window=Rectangular(64))
    collect_selections(decider, [[2.0**47 + 2**-5, 2.0**47]] * 150)
    assert get_log_odds(decider) == pytest.approx(2)
