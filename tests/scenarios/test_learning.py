"""What a decider learns must be calibrated, and must not harm it on a later stream."""

import random

import numpy as np
from streams import (
    SEEDS,
    collect_selections,
    generate_noisy_rows,
    generate_segments,
    generate_switching_stream,
    get_accuracy,
    parametrize,
)

from msprt_lite import Cumulative, Decider, Exponential, Rectangular
from msprt_lite.lab import Score

# For each: d', the segment lengths, and the standard deviation of the noise.
HISTORIES = {
    "pure noise": (0, [5000], 1),
    "exact tie": (0, [5000], 0),
    "flicker": (5, [1] * 2000, 1),
    "short noise-free segments": (1, [4] * 500, 0),
    "one long segment": (10, [10_000], 1),
    "faint slow signal": (0.15, [3000] * 3, 1),
    "larger scale": (3000, [100] * 20, 1000),
    "smaller scale": (0.003, [100] * 20, 0.001),
}


@parametrize("history", *HISTORIES)
@parametrize("channel_count, gap, dwell", (2, 5, 20), (4, 1.5, 80), (3, 0.8, 200))
def test_loss_after_any_history_is_close_to_that_of_a_new_decider(
    history, channel_count, gap, dwell
):
    used_decider = Decider(channel_count)
    collect_selections(
        used_decider, generate_segments(SEEDS[-1], channel_count, *HISTORIES[history])[0]
    )
    rows, labels = generate_segments(SEEDS[0], channel_count, gap, [dwell] * 70)
    used_loss, new_loss = (
        Score()
        .add(labels[10 * dwell :], collect_selections(decider, rows)[10 * dwell :])
        .get_padded_loss()
        for decider in (used_decider, Decider(channel_count))
    )
    assert used_loss <= 1.25 * new_loss


@parametrize("window", Exponential(), Rectangular())
def test_window_shortens_after_a_faint_slow_signal(window):
    decider = Decider(4, window=window)
    collect_selections(decider, generate_segments(SEEDS[0], 4, *HISTORIES["faint slow signal"])[0])
    rows, labels = generate_switching_stream(SEEDS[0], 4, 1.5, 80, 100)
    assert get_accuracy(collect_selections(decider, rows)[-2000:], labels[-2000:]) > 0.7


@parametrize("seed, channel_count, unit", *zip(SEEDS, (2, 3, 3), (1, 1e-3, 250)))
def test_short_trials_are_decided_with_values_learned_in_earlier_trials(seed, channel_count, unit):
    rng, decider = random.Random(seed), Decider(channel_count, window=Cumulative())
    labels = rng.choices(range(channel_count), k=300)
    trials = [
        generate_noisy_rows(rng, [unit * (i == label) for i in range(channel_count)], 10, unit)
        for label in labels
    ]
    selections = [event and event.selected for event in map(decider.decide, trials)][30:]
    assert selections.count(None) <= 0.1 * len(selections)
    assert get_accuracy(selections, labels[30:]) > 0.7


@parametrize(
    "channel_count, gap, dwell, segment_count",
    (2, 0.3, 1500, 60),
    (3, 0.7, 300, 150),
    (8, 1.5, 100, 300),
)
def test_posterior_predicts_the_error_rate_within_a_factor_of_two(
    channel_count, gap, dwell, segment_count
):
    rows, labels = generate_switching_stream(1, channel_count, gap, dwell, segment_count)
    decider, error_probabilities, is_wrong = Decider(channel_count), [], []
    for row, label in zip(rows, labels):
        decider.update(row)
        error_probabilities.append(1 - max(decider.posterior()))
        is_wrong.append(decider.leader() != label)
    bin_edges = [0.003, 0.05, 0.15, 0.3]
    expected, _ = np.histogram(error_probabilities, bin_edges, weights=error_probabilities)
    actual, _ = np.histogram(np.compress(is_wrong, error_probabilities), bin_edges)
    assert all(0.5 < ratio < 2 for ratio in actual / expected), actual / expected
