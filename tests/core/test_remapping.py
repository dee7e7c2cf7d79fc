"""Restoring into other channels."""

import random

import numpy as np
import pytest
from combinations import parametrize_window
from deciders import (
    SECOND,
    create_cumulative_decider,
    create_memoryless_decider,
    get_log_odds,
    measure_evidence,
    save_as_json,
)
from streams import assert_paired, collect_selections, list_changes, parametrize

from msprt_lite import (
    Cumulative,
    Decider,
    Exponential,
    Gaussian,
    LogLikelihoods,
    Markov,
    Rectangular,
)


@parametrize("window", Markov(50), Exponential(9), Rectangular(9), Cumulative())
def test_added_channel_starts_at_the_lowest_value(window):
    old, new = (Decider(list(x), evidence=Gaussian(1, 1), window=window) for x in ("abc", "dcab"))
    collect_selections(old, [[50.3, 50, 50.1]] * 5)
    new.restore(old.snapshot())
    assert [get_log_odds(new, i, 3) for i in range(3)] == pytest.approx(
        [0, get_log_odds(old, 2, 1), get_log_odds(old, 0, 1)]
    )


def test_first_reading_of_an_added_channel_is_accepted():
    old, new = (create_cumulative_decider(Gaussian(1, 1), list(names)) for names in ("ab", "abc"))
    collect_selections(old, [[0, 0]] * 5)
    new.restore(old.snapshot())
    assert measure_evidence(new, [3, 3, 6], 2, 0) == pytest.approx(3)


@parametrize("hold, names, calls", (9, "ab", 9), (3, "ab", 3), (0, "ab", 1), (9, "bc", 1))
def test_restored_hold_is_limited_by_the_receiver_and_ends_with_its_channel(hold, names, calls):
    old = create_cumulative_decider(LogLikelihoods(), ["a", "b"], hold=9)
    new = create_cumulative_decider(LogLikelihoods(), list(names), hold=hold)
    old.update([5, 0])
    new.restore(old.snapshot())
    sample = {name: 20 * (name == "b") for name in names}
    assert list_changes(new.run([sample] * 12)) == [(1 + calls, "a", "b")]


def test_added_channel_is_not_selected_without_evidence():
    old, new = (create_cumulative_decider(LogLikelihoods(), list(names)) for names in ("ab", "abc"))
    old.update([0, 0])
    new.restore(old.snapshot())
    assert collect_selections(new, [[0, 0, 0]] * 2) == [None, None]


@pytest.mark.parametrize("names", [[(0, 1), (1, 0)], [b"\x01", b"\xff"], [1, "1"], ["é", "厨房"]])
def test_names_of_any_type_match(names):
    decider, restored = Decider(names), Decider(names[::-1])
    collect_selections(decider, [[0, 1]] * 30)
    restored.restore(save_as_json(decider))
    assert restored.selected == restored.leader() == names[1]


@parametrize_window
@pytest.mark.parametrize("evidence", [Gaussian(), Gaussian(floor=5), Gaussian(10, 2)], ids=repr)
@pytest.mark.parametrize("names", ["cba", "abcd", "ab", "bc", "db"])
def test_learned_values_survive_a_change_of_channels(evidence, window, names):
    rng = random.Random(1)

    def generate_packets(names, best, count):
        for _ in range(count):
            received = [name for name in names if rng.random() < 0.9]
            yield {name: rng.gauss(10 * (name == best), 2) for name in received}

    old, new = (Decider(list(each), evidence=evidence, window=window) for each in ("abc", names))
    collect_selections(old, generate_packets("abc", "a", 60))
    new.restore(save_as_json(old))
    for name in "gap", "noise":
        assert new.learned()[name] == pytest.approx(old.learned()[name])
    assert new.selected == old.selected == "a"
    events = list(new.run(generate_packets(names, "a" if "a" in names else "b", 15)))
    assert_paired(events, "a")
    assert (new.selected == "a") == ("a" in names)
    if not isinstance(window, Cumulative):
        assert collect_selections(new, generate_packets(names, names[1], 60))[-1] == names[1]


def test_dropping_the_channel_with_all_weight_leaves_a_posterior():
    old, new = (Decider(list(names), evidence=LogLikelihoods()) for names in ("abc", "bc"))
    old.update([1e4, 0, 0])
    new.restore(save_as_json(old))
    assert new.posterior() == [0.5, 0.5]


def test_numpy_names_match_plain_names():
    decider, restored = (
        create_memoryless_decider(np.array(["a", "b"])),
        create_memoryless_decider(["a", "b"]),
    )
    decider.update(SECOND)
    restored.restore(save_as_json(decider))
    assert type(decider.selected) is type(restored.selected) is str
    assert restored.selected == "b"


@parametrize("names", "cba", "abcd", "bc")
def test_running_onset_delay_follows_its_channel(names):
    decider, restored = (create_memoryless_decider(list(x), onset_delay=5) for x in ("abc", names))
    collect_selections(decider, [[0, 9, 0]] * 3)
    restored.restore(save_as_json(decider))
    assert collect_selections(restored, [{name: 9 * (name == "b") for name in names}] * 3) == [
        None,
        None,
        "b",
    ]
