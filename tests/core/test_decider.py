"""Decider's methods, and Event."""

import random

import numpy as np
import pytest
from deciders import (
    FIRST,
    SECOND,
    create_cumulative_decider,
    create_memoryless_decider,
    create_summing_decider,
    parametrize_forgetting_window,
)
from streams import (
    STEADY_LEVELS,
    collect_selections,
    create_steady_decider,
    generate_noisy_rows,
    generate_switching_stream,
    get_accuracy,
    list_changes,
    parametrize,
)

from msprt_lite import (
    Bands,
    Cumulative,
    Decider,
    Event,
    Exponential,
    Gaussian,
    LogLikelihoods,
    Markov,
    Rectangular,
)


def test_new_decider_is_undecided():
    decider = Decider(["a", "b", "c", "d"])
    assert (decider.selected, decider.leader(), decider.posterior()) == (None, "a", [0.25] * 4)
    assert "selected" in vars(decider)


@parametrize("channels", 2, np.int64(2), range(2), (0, 1), np.arange(2), {0: "", 1: ""}.keys())
def test_channels_are_a_count_or_names(channels):
    assert collect_selections(create_memoryless_decider(channels), [SECOND, FIRST]) == [1, 0]


@parametrize("names", ["", "x"], [0, "x"], [(), (1, 2)], [False, True])
def test_falsy_channel_name_is_selected(names):
    assert create_memoryless_decider(names).decide([FIRST]).selected == names[0]


def test_names_and_posterior_are_copies():
    names = ["a", "b"]
    decider = create_memoryless_decider(names)
    names.reverse()
    decider.posterior().clear()
    assert decider.update(FIRST).selected == "a"


def test_leader_needs_no_confidence():
    decider = create_summing_decider()
    decider.update([0, 0.01])
    assert (decider.selected, decider.leader()) == (None, 1)


def test_event_is_truthy_hashable_and_compared_by_value():
    event = Event("a", None, 3, 0.875)
    assert (event.selected, event.deselected, event.step, event.posterior) == ("a", None, 3, 0.875)
    assert repr(event) == "Event(selected='a', deselected=None, step=3, posterior=0.875)"
    assert {event} == {Event("a", None, 3, 0.875)}
    assert event not in (Event("a", None, 4, 0.875), Event("a", "b", 3, 0.875), None)
    assert Event(None, None, 0, 0.0)
    assert event != Event("a", None, 3, 0.875, "forced")
    assert repr(Event(None, "a", 3, 0.5, "timeout")).endswith("posterior=0.5, reason='timeout')")


def test_switch_is_one_event_and_step_counts_every_call():
    events = create_memoryless_decider().run([None, FIRST, [None, None], {}, FIRST, SECOND])
    assert list_changes(events) == [(2, None, 0), (6, 0, 1)]


@parametrize("prior", [1, 3], (0.25, 0.75), {"b": 3}, {"a": 2, "b": 6}, np.array([1, 3]))
@parametrize("window", Markov(), Exponential(), Rectangular(), Cumulative())
def test_prior_is_the_posterior_after_construction_and_reset(prior, window):
    decider = Decider(["a", "b"], prior=prior, window=window)
    for _ in range(2):
        assert decider.posterior() == pytest.approx([0.25, 0.75])
        assert decider.leader() == "b"
        collect_selections(decider, generate_noisy_rows(random.Random(1), (50, 0), 50))
        decider.reset()


def test_zero_prior_can_be_overcome():
    assert collect_selections(create_summing_decider(prior=[0, 1]), [FIRST] * 20)[-1] == 0


def test_decide_resets_and_consumes_only_the_samples_it_needs():
    decider, samples = create_summing_decider(confidence=0.9), iter([[0, 1]] * 10)
    collect_selections(decider, [FIRST] * 9)
    assert list_changes([decider.decide(samples)]) == [(3, None, 1)]
    assert len(list(samples)) == 7
    assert decider.decide([[0, 1]] * 2) is None
    assert decider.decide([]) is None


@parametrize("window", Markov(), Cumulative(), Exponential(), Rectangular())
def test_learned_values_carry_over_between_trials(window):
    rng, decider = random.Random(1), Decider(3, window=window, confidence=0.95)
    labels = [rng.randrange(3) for _ in range(200)]
    trials = [generate_noisy_rows(rng, [i == label for i in range(3)], 100, 1) for label in labels]
    events = [decider.decide(trial) for trial in trials]
    assert get_accuracy([event and event.selected for event in events][50:], labels[50:]) > 0.85


def test_run_is_lazy():
    decider, samples = create_memoryless_decider(), iter([FIRST, FIRST, SECOND, FIRST])
    events = decider.run(samples)
    assert decider.selected is None
    assert [next(events).step, next(events).step] == [1, 3]
    assert list(samples) == [FIRST]


@parametrize_forgetting_window
def test_reset_discards_evidence_and_keeps_learned_values(window):
    decider, rng = create_steady_decider(1, window=window, hold=1000)
    before = decider.learned()
    decider.reset()
    assert (decider.selected, decider.posterior()) == (None, pytest.approx([1 / 3] * 3))
    for name in "gap", "noise":
        assert decider.learned()[name] == pytest.approx(before[name], rel=0.05)
    (event,) = decider.run(generate_noisy_rows(rng, STEADY_LEVELS[::-1], 10))
    assert (event.deselected, event.selected) == (None, 2)
    assert event.step <= 5


@parametrize("window", Markov(50), Exponential(), Rectangular(), Rectangular(20), Cumulative())
def test_reset_without_learning_repeats_the_events(window):
    decider, rows = (
        Decider(3, evidence=Gaussian(1, 1), window=window),
        generate_switching_stream(1, 3, 1, 50, 5)[0],
    )
    first = list(decider.run(rows))
    decider.reset()
    assert list(decider.run(rows)) == first


@parametrize("kind, name", (Markov, "dwell"), (Exponential, "length"), (Rectangular, "length"))
@parametrize("elapsed", 1, 0.02)
def test_learned_values_are_valid_settings(kind, name, elapsed):
    rows, label = generate_switching_stream(1, 3, 1, 200, 15)

    def measure_accuracy(decider):
        selected = [(decider.update(row, elapsed), decider.selected)[1] for row in rows]
        return get_accuracy(selected, label)

    learner = Decider(3, window=kind())
    right, learned = measure_accuracy(learner), learner.learned()
    assert [learned["gap"], learned["noise"]] == pytest.approx([1, 1], rel=0.35)
    evidence, window = Gaussian(learned["gap"], learned["noise"]), kind(learned[name])
    fixed = Decider(3, evidence=evidence, window=window, confidence=learned["confidence"])
    assert measure_accuracy(fixed) > right - 0.05
    assert all(fixed.learned()[key] == learned[key] for key in ("gap", "noise", name))


@parametrize("evidence", Gaussian(), Gaussian(1.5, 1))
@parametrize("period", 0.001, 0.25, 60)
@parametrize("kind, length", (Markov, None), (Markov, 100), (Exponential, None), (Exponential, 10))
def test_selections_do_not_depend_on_the_time_unit(evidence, period, kind, length):
    rows, _ = generate_switching_stream(1, 3, 1.5, 100, 8)
    rows[300:340] = [None] * 40

    def selected(unit):
        window = kind(length and length * unit)
        decider = Decider(3, evidence=evidence, window=window, hold=4.5 * unit, timeout=19.5 * unit)
        return [(decider.update(row, unit), decider.selected)[1] for row in rows]

    assert get_accuracy(selected(period), selected(1)) > 0.98


def test_duplicate_channel_name_is_rejected():
    with pytest.raises(ValueError, match="distinct"):
        Decider(["a", "b", "a"])


def test_channel_limit_is_inclusive():
    assert len(Decider(10000).posterior()) == 10000
    with pytest.raises(ValueError, match="channels"):
        Decider(10001)


@parametrize("prior", [2, 5], [2, 5, 1], {"a": 2, "b": 5}, {"a": 4, "b": 10, None: 2})
def test_none_column_has_prior_weight_one_by_default(prior):
    decider = create_cumulative_decider(LogLikelihoods(floor=0), ["a", "b"], prior=prior)
    assert decider.posterior() == pytest.approx([2 / 8, 5 / 8, 1 / 8])


def test_deselection_has_the_posterior_of_the_deselected_channel():
    decider = create_cumulative_decider(LogLikelihoods(floor=0))
    decider.update([5, -5])
    assert decider.update([-8, 0]).posterior == pytest.approx(decider.posterior()[0])


def test_reset_discards_last_readings_and_ages():
    used, new = (create_cumulative_decider(Gaussian(1, 1), 3) for _ in range(2))
    collect_selections(used, [[0, 0, 0]] * 5 + [[0, 0, None]] * 50)
    used.reset()
    for decider in used, new:
        collect_selections(decider, [[1, 0, 2], [1, 0, None]])
    assert used.posterior() == pytest.approx(new.posterior())


def test_initial_learned_values_give_the_same_events_as_no_evidence_settings():
    learned, rows = Decider(3).learned(), generate_switching_stream(1, 3, 3, 100, 6)[0]
    evidence, window = Gaussian(learned["gap"], learned["noise"]), Markov(learned["dwell"])
    expected = list(Decider(3, window=window).run(rows))
    assert list(Decider(3, evidence=evidence, window=window).run(rows)) == expected
    assert len(expected) >= 6


def test_channels_and_input_count_are_public():
    decider = Decider(["low", "idle"], evidence=Bands([1]), background=["idle"])
    assert (decider.channels, decider.input_count) == (["low", "idle"], 1)
    assert (Decider(3).channels, Decider(3).input_count) == ([0, 1, 2], 3)
