"""Streams in which no single channel is the true one."""

import random

import numpy as np
from streams import (
    SEEDS,
    collect_selections,
    count_selections,
    generate_noisy_rows,
    generate_segments,
    get_accuracy,
    parametrize,
    parametrize_variant,
    scale_rows,
)

from msprt_lite import (
    Cumulative,
    Decider,
    Exponential,
    Gaussian,
    LogLikelihoods,
    Markov,
    Probabilities,
    Rectangular,
)
from msprt_lite.lab.simulation.distortions import add_correlated_noise


@parametrize_variant
def test_noisy_tie_above_other_channels_keeps_one_of_the_two(seed, channel_count, unit):
    rng, other_levels = random.Random(seed), [-80] * max(1, channel_count - 2)
    rows = generate_noisy_rows(rng, [-60, -75, *other_levels], 300)
    rows += generate_noisy_rows(rng, [-65, -65, *other_levels], 5000)
    selections = collect_selections(Decider(len(rows[0])), scale_rows(rows, unit))
    assert sum(selected in (0, 1) for selected in selections[300:]) >= 0.9 * 5000
    assert count_selections(selections[299:]) - 1 <= 10


@parametrize("window", Markov(), Exponential(), Rectangular(), Cumulative())
@parametrize("evidence", Gaussian(), Gaussian(1, 1), Probabilities(), LogLikelihoods())
@parametrize("sample, leader", ([5, 5], 0), ([1, 5, 5], 1), ([0, 0, 0], 0))
def test_exact_tie_leads_with_the_lower_index_and_does_not_chatter(
    window, evidence, sample, leader
):
    decider = Decider(len(sample), evidence=evidence, window=window)
    assert [event.selected for event in decider.run([sample] * 1000)] in ([], [leader])
    assert decider.leader() == leader


@parametrize("unit", 1, 1e-3, 250)
@parametrize("sample, expected", ([0.8, 0.8, 0.1], 0), ([-9, -2, -2], 1), ([0, 1, 0, 1, 0], 1))
def test_exact_tie_above_another_channel_selects_the_lower_index(unit, sample, expected):
    selections = collect_selections(Decider(len(sample)), scale_rows([sample] * 2000, unit))
    assert set(selections[9:]) == {expected}


@parametrize(
    "channel_count, unit, signal_row_count", (3, 4, 0), (3, 4, 300), (2, 1e-3, 300), (6, 250, 0)
)
def test_pure_noise_rarely_selects(channel_count, unit, signal_row_count):
    rows, _ = generate_segments(SEEDS[0], channel_count, 4, [signal_row_count])
    rows += generate_segments(SEEDS[-1] + channel_count, channel_count, 0, [50_000])[0]
    selections = collect_selections(Decider(channel_count), scale_rows(rows, unit))
    assert selections[signal_row_count:].count(None) >= 0.9 * 50_000
    assert count_selections(selections) - bool(signal_row_count) <= 10


@parametrize_variant
def test_signal_after_pure_noise_is_selected_within_twenty_samples(seed, channel_count, unit):
    rng, decider = random.Random(seed), Decider(channel_count)
    collect_selections(decider, generate_noisy_rows(rng, [0] * channel_count, 20_000, unit))
    levels = [0] * (channel_count - 1) + [2 * unit]
    assert channel_count - 1 in collect_selections(
        decider, generate_noisy_rows(rng, levels, 20, unit)
    )


@parametrize("seed", *SEEDS[:2])
@parametrize("white_noise", 0, 0.7)
def test_correlated_noise_does_not_chatter(seed, white_noise):
    rows, labels = generate_segments(seed, 3, 1 / 0.7, [600] * 20, noise=white_noise / 0.7)
    rows = add_correlated_noise(np.random.default_rng(seed), np.array(rows)).tolist()
    selections = collect_selections(Decider(3), rows)
    assert get_accuracy(selections, labels) > 0.9
    assert count_selections(selections) <= 50  # The stream has 20 segments.
