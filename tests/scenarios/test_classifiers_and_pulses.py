"""Classifier scores, hard votes, taps and sparse pulses."""

import random

import numpy as np
from streams import (
    SEEDS,
    collect_selections,
    count_selections,
    generate_noisy_rows,
    get_accuracy,
    list_selected_channels,
    parametrize,
    parametrize_seed,
)

from msprt_lite import Decider, Gaussian, Probabilities


def generate_scores(rng, first_score, frame_count, jitter):
    """Return frames of four scores that sum to 1. The other three share the remainder."""
    scores = [first_score] + [(1 - first_score) / 3] * 3
    rows = [[x * rng.lognormvariate(0, jitter) for x in scores] for _ in range(frame_count)]
    return [[x / sum(row) for x in row] for row in rows]


@parametrize("seed, jitter", (SEEDS[0], 0), (SEEDS[0], 0.1), *[(seed, 0.4) for seed in SEEDS[:2]])
@parametrize("dip_score", 0.05, 0.4)
@parametrize("dip_index", 2, 4, 6)
@parametrize("pause_length", 10, 200)
def test_word_with_one_dip_is_detected_once(seed, jitter, dip_score, dip_index, pause_length):
    rng, decider = random.Random(seed), Decider(4, evidence=Probabilities(floor=0.6))
    assert not list(decider.run(generate_scores(rng, 0.25, pause_length, jitter)))
    for _ in range(4):
        word = generate_scores(rng, 0.95, 8, jitter)
        (word[dip_index],) = generate_scores(rng, dip_score, 1, 0)
        events = decider.run(word + generate_scores(rng, 0.25, pause_length, jitter))
        assert [event.selected for event in events] == [0, None]


@parametrize_seed
@parametrize("level", 0, 0.02, 0.25)
def test_scores_below_the_floor_select_nothing(seed, level):
    rng = random.Random(seed)
    rows = [[level * rng.uniform(0.5, 1.5), level, level / 2] for _ in range(1500)]
    assert not list(Decider(3, evidence=Probabilities(floor=0.5)).run(rows))


@parametrize("evidence", Probabilities(), Gaussian())
@parametrize(
    "channel_count, pause_length, low, high",
    (2, 200, 0.01, 0.99),
    (2, 40, 0.1, 0.9),
    (5, 500, 2, 247),
)
def test_every_short_word_between_long_pauses_is_detected(
    evidence, channel_count, pause_length, low, high
):
    names = ["yes", "silence", "no", "stop", "go"][:channel_count]
    word, pause = ([high if name == label else low for name in names] for label in names[:2])
    events = Decider(names, evidence=evidence).run(([pause] * pause_length + [word] * 5) * 20)
    assert list_selected_channels(events).count("yes") == 20


@parametrize_seed
@parametrize("evidence", Probabilities(), Gaussian())
@parametrize("channel_count", 3, 6)
def test_hard_votes_that_are_70_percent_right_give_few_selections(seed, evidence, channel_count):
    rng, labels = random.Random(seed), [step // 200 % channel_count for step in range(2000)]
    offsets = [0 if rng.random() < 0.7 else rng.randrange(1, channel_count) for _ in labels]
    rows = np.eye(channel_count)[np.add(labels, offsets) % channel_count].tolist()
    selections = collect_selections(Decider(channel_count, evidence=evidence), rows)
    assert count_selections(selections) <= 16
    assert get_accuracy(selections, labels) > 0.8


@parametrize("seed", *SEEDS[:2])
@parametrize("gap", 5, 30)
@parametrize("pause_length", 20, 300)
@parametrize("channel_count", 1, 4)
def test_every_short_tap_above_a_floor_is_detected(seed, gap, pause_length, channel_count):
    rng, decider = random.Random(seed), Decider(channel_count, evidence=Gaussian(floor=gap / 2))
    taps = rng.choices(range(channel_count), k=15)
    rows = generate_noisy_rows(rng, [0] * channel_count, pause_length, 1)
    for tap in taps:
        rows += generate_noisy_rows(rng, [gap * (i == tap) for i in range(channel_count)], 10, 1)
        rows += generate_noisy_rows(rng, [0] * channel_count, pause_length, 1)
    selections = list_selected_channels(decider.run(rows))
    # At gap 5 the floor is 2.5 noises above 20,000 idle readings, so one false tap is allowed.
    assert selections == taps or (
        gap == 5 and any(selections[:i] + selections[i + 1 :] == taps for i in range(16))
    )


@parametrize("channel_count, channel, height", (2, 0, 1), (2, 1, 1023), (5, 3, 0.01))
@parametrize("period, first_index", (10, 0), (10, 9), (4, 2))
def test_sparse_pulses_select_their_channel_and_keep_it(
    channel_count, channel, height, period, first_index
):
    rows = [[0] * channel_count for _ in range(2000)]
    for row in rows[first_index::period]:
        row[channel] = height
    assert set(collect_selections(Decider(channel_count), rows)[99:]) == {channel}
