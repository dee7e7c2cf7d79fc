"""Probabilities evidence, with and without a floor."""

import math
import random

import pytest
from streams import (
    collect_selections,
    generate_switching_stream,
    list_selected_channels,
    parametrize,
    parametrize_seed,
)

from msprt_lite import Decider, Probabilities


@parametrize("scale, zero", (100, 0), (255, 0), (255, -128))
def test_selections_do_not_depend_on_the_scale(scale, zero):
    rows = [[math.exp(x) for x in row] for row in generate_switching_stream(1, 3, 2, 100, 8)[0]]
    rows = [[x / sum(row) for x in row] for row in rows]
    scaled = [[x * scale + zero for x in row] for row in rows]
    expected = collect_selections(Decider(3, evidence=Probabilities()), rows)
    assert collect_selections(Decider(3, evidence=Probabilities(zero=zero)), scaled) == expected


@parametrize("scale, zero", (1, 0), (100, 0), (255, 0), (255, -128))
@parametrize("floor, score", (0.1, 0.3), (0.5, 0.9), (0.95, 1))
@parametrize("pause", 8, 20000)
def test_two_clear_frames_select_and_one_does_not_after_any_pause(scale, zero, floor, score, pause):
    decider = Decider(1, evidence=Probabilities(floor=zero + floor * scale, zero=zero))
    silence, word = [zero] * pause, [zero + score * scale] * 3
    for _ in range(1 + 200 // pause):
        assert collect_selections(decider, silence + word)[-4:] in (
            [None, None, 0, 0],
            [None] * 3 + [0],
        )
    assert list_selected_channels(decider.run(silence * 2 + word[:1] + silence)) == []


def test_each_word_has_its_own_floor():
    decider = Decider(["stop", "go"], evidence=Probabilities(floor={"stop": 0.3, "go": 0.8}))
    assert collect_selections(decider, [[0.4, 0.6]] * 20)[-1] == "stop"
    assert collect_selections(decider, [[0.2, 0.7]] * 20)[-1] is None
    assert collect_selections(decider, [[0.1, 0.9]] * 20)[-1] == "go"


def test_higher_score_wins_when_both_are_far_above_the_floor():
    decider = Decider(2, evidence=Probabilities(floor=0.2))
    assert collect_selections(decider, [[0.7, 0.9]] * 10)[-1] == 1


@parametrize_seed
def test_noisy_scores_do_not_chatter_and_do_not_slow_later_words(seed):
    rng, decider = random.Random(seed), Decider(1, evidence=Probabilities(floor=0.5))
    scores = [min(max(rng.gauss(0.3 + i // 300 % 2 * 0.4, 0.2), 0), 1) for i in range(6000)]
    assert 10 <= len(list_selected_channels(decider.run(scores))) <= 14
    assert collect_selections(decider, [0] * 300 + [0.95] * 2)[-3:] == [None, None, 0]


def test_floor_reports_the_noise_of_scores_near_it_and_zero_for_clear_scores():
    rng = random.Random(1)
    noisy, clear = (Decider(1, evidence=Probabilities(floor=0.5)) for _ in range(2))
    for _ in range(1000):
        noisy.update(rng.gauss(0.5, 0.05))
        clear.update(rng.uniform(0.8, 1))
    assert noisy.learned()["noise"] == pytest.approx(0.05, rel=0.3)
    assert clear.learned()["noise"] == 0
    assert noisy.learned()["gap"] == clear.learned()["gap"] == 0.5
