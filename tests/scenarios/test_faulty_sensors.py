"""Outliers, biases, distant or noisy channels, and changes of unit."""

import random

import pytest
from streams import (
    SEEDS,
    STEADY_LEVELS,
    SWAPPED_LEVELS,
    collect_selections,
    generate_noisy_rows,
    generate_segments,
    generate_switching_stream,
    get_accuracy,
    list_changes,
    list_delays,
    parametrize,
    parametrize_learned_window,
    parametrize_seed,
    parametrize_variant,
    scale_rows,
)

from msprt_lite import Decider, Gaussian, Rectangular
from msprt_lite.lab import best_moving_average


@parametrize("seed", *SEEDS[:2])
@parametrize("evidence", Gaussian(), Gaussian(15, 4))
@parametrize("outlier", 127, 1e30, -1e30)
@parametrize("row_index", 0, 1, 2, 300)
def test_one_outlier_gives_no_event_and_does_not_slow_the_next_change(
    seed, evidence, outlier, row_index
):
    rng = random.Random(seed)
    rows = generate_noisy_rows(rng, STEADY_LEVELS, 310) + generate_noisy_rows(
        rng, SWAPPED_LEVELS, 20
    )
    *_, expected = Decider(3, evidence=evidence).run(rows)
    for channel in range(3):
        faulty_rows = [list(row) for row in rows]
        faulty_rows[row_index][channel] = outlier
        events = list(Decider(3, evidence=evidence).run(faulty_rows))
        assert [event.selected for event in events] == [0, 1]
        assert events[-1].step <= expected.step + 1


@parametrize_seed
@parametrize("offsets", [0, 10, 0], {1: 10})
def test_offsets_cancel_a_bias(seed, offsets):
    rows, _ = generate_switching_stream(seed, 3, 1.5, 100, 10)
    events = Decider(3, evidence=Gaussian(offsets=offsets)).run([a, b + 10, c] for a, b, c in rows)
    assert list_changes(events) == list_changes(Decider(3).run(rows))


COMMON_CHANGES = {
    "jump": lambda reading, step: reading + 1000 * (step > 450),
    "drift": lambda reading, step: reading + 0.05 * step,
    "small unit": lambda reading, step: reading * 1e-6,
    "large unit": lambda reading, step: reading * 1e6,
}


@parametrize_seed
@parametrize_learned_window
def test_selections_depend_on_neither_the_common_level_nor_the_unit(seed, window):
    rows, _ = generate_switching_stream(seed, 3, 2, 100, 10)
    expected = collect_selections(Decider(3, window=window), rows)
    for name, change_reading in COMMON_CHANGES.items():
        changed_rows = [[change_reading(x, step) for x in row] for step, row in enumerate(rows)]
        selections = collect_selections(Decider(3, window=window), changed_rows)
        # Rounding breaks a rectangular window's ties.
        assert get_accuracy(selections, expected) >= (
            0.97 if isinstance(window, Rectangular) else 1
        ), name


@parametrize_variant
@parametrize("factor", 0.01, 100)
@parametrize("row_index", 950, 1000)
def test_changes_are_followed_within_ten_samples_after_a_change_of_scale(
    seed, channel_count, unit, factor, row_index
):
    rows, labels = generate_segments(seed, channel_count, 5, [100] * 15)
    rows = scale_rows(rows[:row_index], unit) + scale_rows(rows[row_index:], unit * factor)
    selections = collect_selections(Decider(channel_count), rows)
    assert max(list_delays(selections[row_index:], labels[row_index:])) <= 10


@parametrize_seed
@parametrize(
    "levels, noise",
    ([21.5, 20, -999], 0),
    ([101345, 101325, 0], 3),
    ([0.02, 0.01, -1e6, -127], 0.001),
)
def test_distant_channel_does_not_delay_the_first_selection(seed, levels, noise):
    rows = generate_noisy_rows(random.Random(seed), levels, 500, noise)
    assert set(collect_selections(Decider(len(levels)), rows)[9:]) == {0}


@parametrize_variant
@parametrize("level, noise", (-999, 0), (-999, 1), (-1e6, 100))
def test_distant_channel_changes_no_event(seed, channel_count, unit, level, noise):
    rng, (rows, _) = random.Random(seed), generate_segments(seed, channel_count, 5, [100] * 10)
    expected = list(Decider(channel_count).run(scale_rows(rows, unit)))
    rows = scale_rows([[*row, rng.gauss(level, noise)] for row in rows], unit)
    events = list(Decider(channel_count + 1).run(rows))
    assert [event.selected for event in events] == [event.selected for event in expected]
    # The prior depends on the channel count, which can move a threshold crossing by one sample.
    # The first selection can come sooner, since two channels above a third are a signal too.
    assert events[0].step <= expected[0].step + 1
    assert [event.step for event in events[1:]] == pytest.approx(
        [event.step for event in expected[1:]], abs=1
    )


@parametrize_variant
def test_very_noisy_channel_costs_less_accuracy_than_in_a_tuned_moving_average(
    seed, channel_count, unit
):
    rng, (rows, labels) = random.Random(seed), generate_segments(seed, channel_count, 3, [300] * 20)
    rows = scale_rows([[*row, rng.gauss(0, 30)] for row in rows], unit)
    baseline = best_moving_average(range(channel_count + 1), rows[:3000], labels[:3000])
    baseline_accuracy = get_accuracy(baseline.follow(rows), labels)
    assert (
        get_accuracy(collect_selections(Decider(channel_count + 1), rows), labels)
        >= baseline_accuracy
    )
