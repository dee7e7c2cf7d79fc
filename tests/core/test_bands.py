"""Bands evidence."""

import math
import random

import pytest
from streams import collect_selections, list_selected_channels, parametrize, parametrize_seed

from msprt_lite import Bands, Decider

EDGES = [100, 200, 300]


def create_decider(noise=None, **options):
    return Decider(4, evidence=Bands(EDGES, noise=noise), **options)


@parametrize("reading, expected", (-1e9, 0), (100, 0), (100.001, 1), (250, 2), (1e30, 3))
@parametrize("previous", 50, 150, 350)
def test_noise_free_reading_selects_its_band_within_three_samples(reading, expected, previous):
    selections = collect_selections(create_decider(), [previous] * 50 + [reading] * 50)
    assert set(selections[52:]) == {expected}


@parametrize_seed
@parametrize("noise", None, 10)
@parametrize("start", 200, 150, 20)
def test_reading_on_an_edge_keeps_one_neighbour(seed, noise, start):
    rng = random.Random(seed)
    readings = [rng.gauss(level, 10) for level in [start] * 200 + [200] * 3000]
    selections = collect_selections(create_decider(noise), readings)[260:]
    assert set(selections) in ({1}, {2})


@parametrize_seed
@parametrize("rate", 0.3, 0.5, 0.8)
def test_settling_reading_does_not_select_the_bands_that_it_passes(seed, rate):
    rng, level, readings = random.Random(seed), 50, []
    for target in 50, 350, 50, 250, 50:
        for _ in range(40):
            level += rate * (target - level)
            readings.append(rng.gauss(level, 2))
    assert list_selected_channels(create_decider().run(readings)) == [0, 3, 0, 2, 0]


@parametrize("step, expected", (25, [0, 3]), (1, [0, 1, 2, 3]))
def test_only_a_slow_ramp_selects_each_band(step, expected):
    readings = [0] * 20 + list(range(0, 400, step)) + [400] * 20
    assert list_selected_channels(create_decider().run(readings)) == expected


@parametrize("outlier", 350, 1e30, -1e30, None, math.nan)
def test_one_outlier_gives_no_event_and_does_not_slow_the_next_change(outlier):
    rng = random.Random(1)
    readings = [rng.gauss(level, 3) for level in [150] * 105 + [250] * 4]
    readings[100] = outlier
    assert list_selected_channels(create_decider().run(readings)) == [1, 2]


@parametrize("noise", None, 1)
def test_margin_is_the_hysteresis_around_an_edge(noise):
    decider = create_decider(noise, margin=20)
    levels = 150, 215, 225, 185, 175, 305, 290
    assert [collect_selections(decider, [x] * 50)[-1] for x in levels] == [1, 1, 2, 2, 1, 3, 3]


@parametrize("margin", 0.5, 2.5)
def test_margin_below_the_noise_does_not_weaken_the_hysteresis(margin):
    rng = random.Random(1)
    readings = [rng.gauss(200, 10) for _ in range(5000)]
    plain_events = list(create_decider().run(readings))
    assert len(list(create_decider(margin=margin).run(readings))) <= len(plain_events)


@parametrize_seed
def test_noise_is_learned_beside_changes_of_level(seed):
    rng, decider = random.Random(seed), create_decider()
    assert decider.learned()["noise"] is None
    collect_selections(decider, [rng.gauss(50 + i // 100 % 4 * 100, 5) for i in range(1050)])
    assert decider.learned()["noise"] == pytest.approx(5, rel=0.5)


def test_background_band_means_no_key():
    decider = create_decider(background=[3])
    events = decider.run([350] * 9 + [150] * 9 + [350] * 9)
    assert [event.selected for event in events] == [1, None]
