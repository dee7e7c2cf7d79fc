"""LogLikelihoods evidence."""

import math
import random

import pytest
from deciders import (
    compute_softmax,
    create_cumulative_decider,
    create_summing_decider,
    get_log_odds,
    measure_evidence,
)
from streams import (
    collect_selections,
    generate_correlated_rows,
    generate_noisy_rows,
    list_changes,
    parametrize,
)

from msprt_lite import (
    Cumulative,
    Decider,
    Exponential,
    LogLikelihoods,
    Markov,
    Rectangular,
    decision_time,
)


def test_floor_adds_the_none_column():
    decider = create_summing_decider(floor=0)
    assert list_changes(decider.run([[5, -5], [-15, -5]])) == [(1, None, 0), (2, 0, None)]
    assert decider.leader() is None
    assert decider.posterior() == pytest.approx([0, 0, 1], abs=1e-3)


@parametrize(
    "window", Markov(), Markov(100), Exponential(), Exponential(9), Rectangular(9), Cumulative()
)
def test_channel_recovers_from_negative_infinity(window):
    decider = Decider(2, evidence=LogLikelihoods(), window=window)
    collect_selections(decider, [[-1, -2]] * 5)
    assert collect_selections(decider, [[-math.inf, -2]]) == [1]
    assert collect_selections(decider, [[-1, -2]] * 200)[-1] == 0


def test_negative_infinity_everywhere_is_no_evidence():
    decider = create_summing_decider()
    decider.update([-math.inf, -math.inf])
    assert decider.posterior() == [0.5, 0.5]


@parametrize(
    "infinite, floor, lowest", ([-7, -math.inf, -3], None, -7), ([1, -math.inf, 2], -4, -4)
)
def test_negative_infinity_is_fifty_nats_below_the_lowest(infinite, floor, lowest):
    decider = create_cumulative_decider(LogLikelihoods(floor=floor), 3)
    assert measure_evidence(decider, infinite, 1, 0) == pytest.approx(lowest - 50 - infinite[0])


@parametrize(
    "floor, sample, counted",
    (None, [1, None, 4], [1, 2.5, 4]),
    (None, [None, 2, None], [0, 2, 0]),
    (-1, [1, None, 4], [1, -1, 4, -1]),
)
def test_missing_reading_counts_as_the_floor_or_the_mean(floor, sample, counted):
    decider = create_cumulative_decider(LogLikelihoods(floor=floor), 3)
    decider.update(sample)
    assert decider.posterior() == pytest.approx(compute_softmax(counted))


@parametrize("gap", 0.5, 1)
def test_window_length_follows_the_signal_strength(gap):
    decider = Decider(2, evidence=LogLikelihoods(), window=Exponential())
    collect_selections(decider, generate_noisy_rows(random.Random(1), (gap * gap, 0), 1500, gap))
    assert decider.learned()["length"] == pytest.approx(decision_time(gap, 1, 2), rel=0.5)


def test_readings_are_unchanged_while_the_window_adapts():
    decider, rows = Decider(2, evidence=LogLikelihoods(), window=Rectangular()), []
    for row in generate_correlated_rows(1, 0.7, 200):
        decider.update(row)
        rows.append(row[0] - row[1])
    assert get_log_odds(decider) == pytest.approx(sum(rows[-decider.learned()["length"] :]))


def test_positive_infinity_is_missing():
    decider = create_cumulative_decider(LogLikelihoods(), 3)
    collect_selections(decider, [[0.0, 0.0, 0.0]] * 3 + [[1.0, math.inf, 3.0]])
    assert decider.posterior() == pytest.approx(compute_softmax([1, 2, 3]))


def test_weak_noise_free_evidence_gets_a_long_window():
    decider = Decider(2, evidence=LogLikelihoods(), window=Exponential())
    collect_selections(decider, generate_noisy_rows(random.Random(1), (0.04, 0), 500, 0.01))
    assert decider.learned()["length"] * 0.04 > 1
