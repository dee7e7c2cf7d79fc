"""How soon a change of the true channel is followed."""

import copy
import random
from itertools import groupby

import numpy as np
from streams import (
    SEEDS,
    STEADY_LEVELS,
    SWAPPED_LEVELS,
    collect_selections,
    create_steady_decider,
    generate_noisy_rows,
    generate_segments,
    generate_switching_stream,
    get_accuracy,
    list_delays,
    parametrize,
    parametrize_learned_window,
    parametrize_seed,
    parametrize_variant,
    scale_rows,
)

from msprt_lite import (
    Decider,
    Exponential,
    Gaussian,
    Probabilities,
    Rectangular,
)


@parametrize_learned_window
@parametrize("evidence", Gaussian(), Probabilities())
@parametrize("low, high, other", (0.1, 0.9, 0.2), (0, 1, 0), (511, 513, 512))
@parametrize("row_count", 10, 300, 2000)
def test_noise_free_change_is_followed_within_five_samples(
    window, evidence, low, high, other, row_count
):
    decider = Decider(3, evidence=evidence, window=window)
    assert set(collect_selections(decider, [[low, high, other]] * row_count)[9:]) == {1}
    assert set(collect_selections(decider, [[high, low, other]] * 20)[4:]) == {0}


@parametrize("period", 80, 200, 1000, 5000)
@parametrize("channel_count", 2, 3, 5)
def test_crossing_sine_waves_switch_once_at_each_crossing(period, channel_count):
    phases = (
        np.arange(4 * period)[:, None] / period + 0.2 - np.arange(channel_count) / channel_count
    )
    rows = np.sin(2 * np.pi * phases)
    expected = [leader for leader, _ in groupby(rows.argmax(axis=1))]
    actual = [event.selected for event in Decider(channel_count).run(rows.tolist())]
    # The first and the last segment may be too short to be selected.
    assert actual in (expected, expected[:-1], expected[1:], expected[1:-1])


@parametrize_seed
@parametrize_learned_window
@parametrize("evidence", Gaussian(), Gaussian(15, 4))
@parametrize("levels", (-60, -45, -80), (-60, 0, -80), (-95, -75, -80))
def test_rising_rival_or_sinking_leader_switches_within_ten_samples(seed, window, evidence, levels):
    decider, rng = create_steady_decider(seed, evidence=evidence, window=window)
    assert 1 in collect_selections(decider, generate_noisy_rows(rng, levels, 10))


def test_long_segment_does_not_slow_the_next_change():
    decider, rng = create_steady_decider(SEEDS[0])
    collect_selections(decider, generate_noisy_rows(rng, STEADY_LEVELS, 100_000))
    for _ in SEEDS:
        rows = generate_noisy_rows(rng, SWAPPED_LEVELS, 10)
        assert 1 in collect_selections(copy.deepcopy(decider), rows)


@parametrize("channel_count, unit, row_count", (2, 1, 100_000), (5, 1e-3, 20_000))
def test_long_clear_segment_does_not_slow_short_segments(channel_count, unit, row_count):
    rows, labels = generate_segments(SEEDS[0], channel_count, 10, [row_count] + [30] * 40)
    selections = collect_selections(Decider(channel_count), scale_rows(rows, unit))
    assert max(list_delays(selections, labels)) <= 2


@parametrize_variant
@parametrize("lengths", [4], [7], [16], range(4, 17))
def test_short_noise_free_segments_are_followed_within_two_samples(
    seed, channel_count, unit, lengths
):
    lengths = random.Random(seed).choices(lengths, k=200)
    rows, labels = generate_segments(seed, channel_count, unit, lengths, noise=0)
    selections = collect_selections(Decider(channel_count), rows)
    assert max(list_delays(selections, labels)) <= 2


@parametrize("unit", 1, 1e-3, 250)
@parametrize("row_count", 20, 50, 500)
@parametrize("other_levels", [], [3, 4])
def test_noise_free_change_in_several_steps_is_followed_within_ten_samples(
    unit, row_count, other_levels
):
    rows = [[12, 13]] * row_count + [[12, 12], [20, 12]] + [[20, 5]] * 200
    rows = scale_rows([row + other_levels for row in rows], unit)
    selections = collect_selections(Decider(len(rows[0])), rows)
    assert set(selections[row_count + 10 :]) == {0}


@parametrize_seed
@parametrize("window", Rectangular(), Exponential())
@parametrize("gap", 2, 5, 50)
@parametrize("is_given", False, True)
def test_power_law_windows_follow_strong_signals(seed, window, gap, is_given):
    rows, labels = generate_switching_stream(seed, 3, gap, 100, 10)
    decider = Decider(3, evidence=Gaussian(gap, 1) if is_given else Gaussian(), window=window)
    assert get_accuracy(collect_selections(decider, rows), labels) > 0.9
