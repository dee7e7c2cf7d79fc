"""hold, always_select, margin, refractory, and disabled and forced channels."""

import random
import re

import pytest
from combinations import parametrize_window
from deciders import (
    FIRST,
    SECOND,
    create_memoryless_decider,
    create_summing_decider,
    parametrize_forgetting_window,
    save_as_json,
)
from streams import (
    collect_selections,
    generate_noisy_rows,
    generate_switching_stream,
    get_accuracy,
    list_changes,
    list_selected_channels,
    parametrize,
    parametrize_seed,
)

from msprt_lite import Decider, Exponential, Gaussian, LogLikelihoods, Markov, Probabilities


@parametrize("margin, disabled_channel, expected", (1, None, 2), (0, 0, 2), (0, 2, 1), (1, 2, 1))
def test_always_select_starts_with_the_best_enabled_reading(margin, disabled_channel, expected):
    decider = Decider(3, always_select=True, margin=margin)
    if disabled_channel is not None:
        decider.set_enabled(disabled_channel, False)
    assert decider.update([0, 1, 5]).selected == expected


@parametrize("hold, elapsed, calls", (0, 1, 1), (5, 1, 5), (4.5, 1, 5), (2, 0.25, 8), (100, 30, 4))
@parametrize("rival", SECOND, [0, 0])
def test_hold_keeps_a_selection_for_its_duration(hold, elapsed, calls, rival):
    decider = create_memoryless_decider(hold=hold, confidence=0.9, release=0.9)
    for _ in range(3):
        decider.update([0, 0], elapsed)
    assert decider.update(FIRST, elapsed).selected == 0
    events = [decider.update(rival, elapsed) for _ in range(calls)]
    assert [bool(event) for event in events] == [False] * (calls - 1) + [True]


@parametrize_forgetting_window
def test_no_selection_is_shorter_than_hold(window):
    events = list(
        Decider(3, window=window, hold=40).run(generate_switching_stream(1, 3, 3, 30, 30)[0])
    )
    durations = [b.step - a.step for a, b in zip(events, events[1:]) if a.selected is not None]
    assert min(durations) == 40


def list_reasons(events):
    return [(event.selected, event.reason) for event in events]


@parametrize_seed
@parametrize_forgetting_window
def test_always_select_has_a_selection_from_the_first_reading_on_pure_noise(seed, window):
    decider = Decider(3, window=window, always_select=True, release=0.6)
    assert collect_selections(decider, [None, {}]) == [None, None]
    rows = generate_noisy_rows(random.Random(seed), (0, 0, 0), 2000)
    assert None not in collect_selections(decider, rows)


@parametrize_seed
def test_always_select_rarely_switches_on_pure_noise(seed):
    rows = generate_noisy_rows(random.Random(seed), (0, 0, 0), 5000)
    assert len(list(Decider(3, always_select=True).run(rows))) <= 10


@parametrize("sample, expected", ([1, 1, 1], 0), ([1, 5, 5], 1), ([1, 2, 9], 2), ({1: -70}, 1))
def test_always_select_starts_with_the_best_channel(sample, expected):
    decider = Decider(3, always_select=True, onset_delay=50)
    assert set(collect_selections(decider, [sample] * 20)) == {expected}


def test_always_select_replaces_a_timed_out_channel_at_once():
    decider = create_summing_decider(always_select=True, timeout=3, onset_delay=50)
    events = decider.run([FIRST] * 5 + [[None, 0]] * 3 + [None] * 3 + [[-9, None]])
    assert list_reasons(events) == [
        (0, "evidence"),
        (1, "timeout"),
        (None, "timeout"),
        (0, "evidence"),
    ]


def test_always_select_yields_to_none_of_these():
    decider = create_memoryless_decider(floor=4, always_select=True)
    assert collect_selections(decider, [[0, 0], FIRST, [4, 4], [0, 0]]) == [None, 0, 0, None]


@parametrize("evidence", Gaussian(), Probabilities(), LogLikelihoods())
@parametrize_window
def test_always_select_allows_one_channel_without_a_floor(evidence, window):
    decider = Decider(["gps"], evidence=evidence, window=window, always_select=True, timeout=2)
    assert collect_selections(decider, [3, 4, None, None, 5]) == ["gps"] * 3 + [None, "gps"]
    assert decider.posterior() == [1]


@parametrize("evidence", Gaussian(), Gaussian(1, 0.1), Probabilities(), Probabilities(floor=5))
@parametrize_forgetting_window
def test_rival_must_exceed_the_margin(evidence, window):
    decider = Decider(2, evidence=evidence, window=window, margin=3, always_select=True)
    assert collect_selections(decider, [[12, 11]] * 200)[-1] == 0
    assert set(collect_selections(decider, [[12, 14.5]] * 200 + [[10, 12], [12, 11]] * 50)) == {0}
    assert set(collect_selections(decider, [[10, 16]] * 100)[40:]) == {1}
    assert set(collect_selections(decider, [[14, 12]] * 200)) == {1}


def test_margin_applies_to_a_floor_only_while_a_channel_is_selected():
    decider = create_memoryless_decider(1, floor=0, margin=5)
    assert collect_selections(decider, [-2, 2, -3, -7, -2, 2]) == [None, 0, 0, None, None, 0]


@parametrize("elapsed", 1, 0.1)
def test_refractory_separates_the_starts_of_selections(elapsed):
    decider = create_memoryless_decider(floor=4, refractory=10 * elapsed)
    rows = [FIRST, [0, 0], SECOND, SECOND, [0, 0]] + [SECOND] * 7
    events = filter(None, [decider.update(row, elapsed) for row in rows])
    assert list_changes(events) == [(1, None, 0), (2, 0, None), (11, None, 1)]


def test_event_that_ends_inside_refractory_is_not_reported_by_a_slow_window():
    evidence = LogLikelihoods(floor=4)
    decider = Decider(2, evidence=evidence, window=Exponential(10), refractory=20)
    rows = [FIRST] + [[0, 0]] * 5 + [SECOND] * 14 + [[0, 0]] * 30
    assert list_selected_channels(decider.run(rows)) == [0]


@parametrize("evidence", Gaussian(), Gaussian(4, 1), LogLikelihoods())
@parametrize_window
def test_disabled_channel_is_replaced_at_once_and_wins_when_enabled(evidence, window):
    decider = Decider(3, evidence=evidence, window=window, hold=1000, onset_delay=5)
    collect_selections(decider, [[9, 1, 5]] * 50)
    decider.set_enabled(0, False)
    assert decider.selected == 0
    assert list_reasons([decider.update([9, 1, 5])]) == [(2, "disabled")]
    assert not list(decider.run([[9, 1, 5]] * 50))
    decider.configure(hold=0)
    decider.set_enabled(0, True)
    assert list_reasons([decider.update([9, 1, 5])]) == [(0, "evidence")]


@parametrize_seed
def test_disabled_leader_does_not_hide_the_evidence_among_the_rest(seed):
    rows, labels = generate_switching_stream(seed, 2, 1, 200, 10)
    decider = Decider(3, evidence=Gaussian(1, 1), window=Markov(200))
    decider.set_enabled(2, False)
    selections = collect_selections(decider, [[*row, 4] for row in rows])
    reference = collect_selections(Decider(2, evidence=Gaussian(1, 1), window=Markov(200)), rows)
    assert get_accuracy(selections, labels) > get_accuracy(reference, labels) - 0.03
    assert decider.leader() == 2


def test_nothing_is_selected_while_all_channels_are_disabled():
    decider = create_memoryless_decider(always_select=True)
    decider.update(FIRST)
    for channel in 0, 1:
        decider.set_enabled(channel, False)
    assert list_reasons(decider.run([FIRST, SECOND, None])) == [(None, "disabled")]
    decider.set_enabled(1, True)
    assert collect_selections(decider, [FIRST]) == [1]


def test_forced_channel_overrides_readings_and_timers_until_released():
    decider = create_memoryless_decider(hold=99, onset_delay=3, refractory=99, timeout=2)
    collect_selections(decider, [FIRST] * 5)
    decider.force_selection(1)
    assert decider.selected == 0
    assert list_reasons(decider.run([FIRST] + [[9, None]] * 5)) == [(1, "forced")]
    decider.force_selection(None)
    assert list_reasons([decider.update(FIRST)]) == [(0, "evidence")]


def test_evidence_accumulates_while_a_channel_is_forced():
    decider = create_summing_decider(3)
    decider.force_selection(0)
    assert set(collect_selections(decider, [None] + [[0, 0, 0.5]] * 9)) == {0}
    decider.force_selection(None)
    assert decider.update([0, 0, 0]).selected == 2


def test_disabling_suspends_a_forced_selection():
    decider, events = create_memoryless_decider(), []
    decider.force_selection(1)
    for enabled in True, False, True:
        decider.set_enabled(1, enabled)
        events.append(decider.update(FIRST))
    assert list_reasons(events) == [(1, "forced"), (0, "disabled"), (1, "forced")]


def test_disabled_and_forced_channels_survive_reset_and_snapshots():
    decider, restored = create_memoryless_decider([*"abc"]), create_memoryless_decider([*"dcba"])
    decider.set_enabled("a", False)
    decider.force_selection("b")
    decider.reset()
    restored.restore(save_as_json(decider))
    sample = {"a": 20, "b": 0, "c": 0}
    assert decider.update(sample).selected == restored.update(sample).selected == "b"
    restored.force_selection(None)
    assert restored.update({**sample, "d": 9}).selected == "d"


@parametrize("channel", "c", "quiet", 0, ["a"])
def test_unknown_or_background_channel_is_named_and_changes_no_state(channel):
    decider = Decider(["a", "b", "quiet"], background=["quiet"])
    expected = decider.snapshot()
    with pytest.raises(ValueError, match=re.escape(repr(channel))):
        decider.set_enabled(channel, False)
    with pytest.raises(ValueError, match=re.escape(repr(channel))):
        decider.force_selection(channel)
    with pytest.raises(TypeError, match="enabled"):
        decider.set_enabled("a", "no")
    assert decider.snapshot() == expected
