"""Missing readings and timeouts."""

import random

import pytest
from deciders import create_cumulative_decider, measure_evidence, parametrize_forgetting_window
from streams import (
    STEADY_LEVELS,
    collect_selections,
    create_steady_decider,
    drop_readings,
    generate_noisy_rows,
    generate_switching_stream,
    get_accuracy,
    parametrize,
)

from msprt_lite import Decider, Gaussian, LogLikelihoods


@parametrize_forgetting_window
@parametrize("sample", None, [None, -75, -80], {1: -75, 2: -80})
@parametrize("timeout, elapsed", (5, 1), (1, 0.25))
def test_timeout_deselects_a_channel_without_readings(window, sample, timeout, elapsed):
    decider = Decider(3, window=window, timeout=timeout)
    for row in generate_noisy_rows(random.Random(1), STEADY_LEVELS, 100):
        decider.update(row, elapsed)
    for _ in range(round(timeout / elapsed)):
        assert decider.selected == 0
        decider.update(sample, elapsed)
    assert decider.selected != 0


def test_long_timeout_bridges_an_outage():
    decider, _ = create_steady_decider(1, timeout=1000)
    assert collect_selections(decider, [None] * 1000).count(0) == 999


@parametrize("interval", 1, 4)
def test_default_timeout_is_thirty_mean_intervals(interval):
    decider = create_cumulative_decider(LogLikelihoods())
    collect_selections(decider, ([None] * (interval - 1) + [[9, 0]]) * 20)
    assert collect_selections(decider, [None] * 40 * interval).count(0) == pytest.approx(
        30 * interval, abs=1
    )


@parametrize("before, after", (1, 10), (20, 10), (10, 1))
def test_default_timeout_follows_a_change_of_rate(before, after):
    decider = create_cumulative_decider(LogLikelihoods(floor=0))
    for interval in before, after:
        collect_selections(decider, ([[None, -1]] * (interval - 1) + [[20, -1]]) * 400)
    assert collect_selections(decider, [None] * 400).count(0) == pytest.approx(30 * after, rel=0.1)


def test_missing_level_counts_as_the_floor():
    decider = create_cumulative_decider(Gaussian(2, 1, floor=-70))
    collect_selections(decider, [[-69, -71]] * 3)
    assert measure_evidence(decider, [-69, None], 1, 2) == pytest.approx(0)


@parametrize("evidence", Gaussian(), Gaussian(1, 1))
@parametrize("level", -70, 70)
def test_reception_rate_is_evidence_if_the_leader_has_the_highest(evidence, level):
    # As with radio: the near beacon reads a little higher, and is received far more often.
    rng, (rows, label) = random.Random(1), generate_switching_stream(1, 3, 1, 100, 15)
    rows = [[level + x for x in row] for row in rows]
    reception_rates = [[0.95 if i == true else 0.15 for i in range(3)] for true in range(3)]
    rows = [drop_readings(rng, [row], reception_rates[true])[0] for row, true in zip(rows, label)]
    decider = Decider(3, evidence=evidence)
    assert get_accuracy(collect_selections(decider, rows)[500:], label[500:]) > 0.85


@parametrize("timeout, gap, wait", (2, 10, 3), (1000, 1, 9))
def test_stale_channel_is_not_newly_selected(timeout, gap, wait):
    decider = create_cumulative_decider(LogLikelihoods(), confidence=0.99, timeout=timeout)
    collect_selections(decider, ([None] * (gap - 1) + [[0.5, 0]]) * 5 + [None] * wait)
    decider.configure(confidence=0.8)
    assert collect_selections(decider, [None, [0, 0]]) == [None, 0]


def test_none_in_a_complete_dict_is_missing_as_in_a_list():
    lists, dicts = (Decider(3, evidence=Gaussian(1, 1)) for _ in range(2))
    rng = random.Random(1)
    for row in drop_readings(rng, generate_noisy_rows(rng, (1, 0, 0), 100, 1), (0.95, 0.3, 0.3)):
        lists.update(row)
        dicts.update(dict(enumerate(row)))
    assert dicts.posterior() == lists.posterior()
