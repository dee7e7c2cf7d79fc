"""onset_delay and release_delay."""

import random

import pytest
from deciders import FIRST, SECOND, create_memoryless_decider
from streams import (
    collect_selections,
    generate_noisy_rows,
    list_changes,
    parametrize,
    parametrize_seed,
)

from msprt_lite import Decider, Exponential, Gaussian, Markov, Probabilities, Rectangular

ON, OFF, OTHER = [0.9, 0.1], [0.1, 0.1], [0.1, 0.9]

parametrize_floored_evidence = parametrize(
    "evidence", Probabilities(floor=0.5), Gaussian(0.8, 0.1, floor=0.5), Gaussian(floor=0.5)
)
parametrize_short_window = parametrize(
    "window", Markov(), Markov(1e4), Exponential(), Rectangular(4)
)


@parametrize_floored_evidence
@parametrize_short_window
@parametrize("elapsed", 1, 0.1)
def test_onset_delay_counts_from_the_first_sample_of_the_run(evidence, window, elapsed):
    decider = Decider(2, evidence=evidence, window=window, onset_delay=10 * elapsed)
    rows = ([OFF] * 30 + [ON] * 10) * 3 + [OFF] * 30 + [ON] * 11
    events = filter(None, [decider.update(row, elapsed) for row in rows])
    assert list_changes(events) == [(len(rows), None, 0)]


@parametrize_floored_evidence
@parametrize_short_window
@parametrize("row", OFF, OTHER, None, [None, 0.1])
@parametrize("index", 4, 9)
def test_one_bad_sample_does_not_restart_a_run(evidence, window, row, index):
    decider, run = Decider(2, evidence=evidence, window=window, onset_delay=12), [ON] * 13
    run[index] = row
    assert list_changes(decider.run([OFF] * 30 + run)) == [(43, None, 0)]


@parametrize("evidence", Probabilities(floor=0.5), Gaussian(0.8, 0.1, floor=0.5))
def test_short_runs_with_pauses_between_them_do_not_add_up(evidence):
    decider = Decider(2, evidence=evidence, onset_delay=10)
    assert not list(decider.run([OFF] * 30 + ([ON] * 7 + [OFF] * 4) * 20))


@parametrize("evidence", Gaussian(), Gaussian(0.8, 0.1))
def test_tie_is_not_part_of_a_run(evidence):
    decider = Decider(2, evidence=evidence, onset_delay=10)
    assert not list(decider.run(([OFF] * 50 + [ON] * 5) * 10))


@parametrize("release", 0, 0.5)
def test_short_run_of_a_rival_gives_no_event(release):
    decider = Decider(2, evidence=Gaussian(0.8, 0.1), onset_delay=10, release=release)
    events = decider.run(([ON] * 30 + [OTHER] * 9) * 3 + [OTHER] * 2)
    assert list_changes(events) == [(11, None, 0), (119, 0, 1)]


def test_onset_delay_can_differ_by_channel():
    decider = create_memoryless_decider(["a", "b"], onset_delay={"b": 3})
    assert collect_selections(decider, [SECOND] * 4 + [FIRST]) == [None] * 3 + ["b", "a"]


@parametrize_seed
@parametrize("delay", 60, 400)
def test_onset_delay_includes_the_delay_of_the_filter_in_noise(seed, delay):
    rng, delays = random.Random(seed), []
    decider = Decider(4, evidence=Gaussian(1, 1), window=Markov(1000), onset_delay=delay)
    for channel in (0, 1, 2, 3) * 3:
        rows = generate_noisy_rows(rng, [i == channel for i in range(4)], 1000, 1)
        delays.append(collect_selections(decider, rows).index(channel))
    assert sorted(delays)[6] == pytest.approx(delay, abs=8)


@parametrize_floored_evidence
@parametrize_short_window
def test_release_delay_bridges_shorter_pauses(evidence, window):
    decider = Decider(2, evidence=evidence, window=window, release_delay=10)
    rows = [OFF] * 30 + ([ON] * 20 + [OFF] * 10) * 3 + [OFF]
    _, deselection = decider.run(rows)
    assert (deselection.step, deselection.deselected) == (len(rows), 0)


def test_release_delay_applies_to_the_release_threshold():
    decider = create_memoryless_decider(release=0.8, release_delay=3)
    rows = [FIRST] + [[0, 0]] * 3 + [FIRST] + [[0, 0]] * 4
    assert collect_selections(decider, rows) == [0] * 8 + [None]


def test_release_delay_postpones_neither_a_switch_nor_a_timeout():
    decider = create_memoryless_decider(floor=4, release_delay=100, timeout=2)
    rows = [FIRST, [0, 0], SECOND, None, None]
    assert collect_selections(decider, rows) == [0, 0, 1, 1, None]
