"""snapshot() and restore(), pickle and deepcopy."""

import copy
import json
import math
import pickle
import random

import pytest
from combinations import (
    OPTIONS,
    generate_irregular_calls,
    get_arguments,
    parametrize_any_window,
    parametrize_evidence,
    parametrize_window,
)
from deciders import get_log_odds, get_public_state, save_as_json
from streams import (
    STEADY_LEVELS,
    collect_selections,
    create_steady_decider,
    generate_noisy_rows,
    list_changes,
    parametrize,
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
from msprt_lite.snapshot import decode_value, encode_value, iterate_words

ROOMS = ["kitchen", "hall", "bedroom", "office", "garden"]


STORED = {
    "default": {},
    "probabilities": {"evidence": Probabilities()},
    "rectangular": {"window": Rectangular(10)},
}


def generate_damaged_copies(data):
    """Copies with one key gone, one value or element changed, or one character changed."""
    wrong = [None, True, -1, 0.5, 10**40, math.nan, "", "x", [], [[1]], {}, {"a": 1}]
    for key, value in data.items():
        yield {name: data[name] for name in data if name != key}
        others = [*wrong, str(value), [value]]
        if isinstance(value, int):
            others.append(value + 1)
        if isinstance(value, (str, list)):
            others += [value[1:], value[:-1], value[::-1], value * 2]
        if isinstance(value, str):
            others += [value[:i] + "AB"[c == "A"] + value[i + 1 :] for i, c in enumerate(value)]
        if isinstance(value, list):
            for i, leaf in enumerate(value):
                others += [[*value[:i], x, *value[i + 1 :]] for x in (*wrong[:6], 1, str(leaf))]
        yield from ({**data, key: x} for x in others if repr(x) != repr(value))


def create_used_decider(name):
    """A decider that has received the hall win for a while, with missing readings."""
    rng, decider = random.Random(1), Decider(ROOMS[:3], **STORED[name])
    for row in generate_noisy_rows(rng, (0.2, 0.6, 0.2), 200, 0.04):
        decider.update([x if rng.random() < 0.9 else None for x in row])
    return decider


@parametrize("size", 2, 5, 12)
def test_rectangular_window_of_another_size_sums_the_latest_rows(size):
    old, new = (Decider(2, evidence=LogLikelihoods(), window=Rectangular(n)) for n in (5, size))
    readings = [0.01 * i * i for i in range(40)]
    collect_selections(old, [[x, 0] for x in readings[:12]])
    new.restore(old.snapshot())
    for end in range(12, 30):
        assert get_log_odds(new) == pytest.approx(sum(readings[max(7, end - size) : end]))
        new.update([readings[end], 0])


def test_used_decider_reports_a_restored_selection():
    decider = Decider(3)
    decider.update(None)
    decider.restore(create_steady_decider(1)[0].snapshot())
    assert list_changes(decider.run([STEADY_LEVELS])) == [(301, None, 0)]


def test_dwell_is_learned_after_restoring_from_a_given_dwell():
    old, new = (Decider(2, evidence=Gaussian(3, 1), window=Markov(x)) for x in (500, None))
    collect_selections(old, [[3, 0]] * 10)
    new.restore(old.snapshot())
    events = list(new.run(([[3, 0]] * 20 + [[0, 3]] * 20) * 25))
    assert events[0].step == pytest.approx(32, abs=1)
    assert new.learned()["dwell"] < 40


@parametrize_evidence
@parametrize_any_window
def test_restored_decider_continues_exactly(evidence, window):
    seed = sum(map(ord, f"{evidence}{window}"))
    arguments = get_arguments(evidence, window, **OPTIONS[seed % len(OPTIONS)])

    def create_decider():
        return Decider(3, **arguments)

    original, restored, events = create_decider(), create_decider(), []
    for step, call in enumerate(generate_irregular_calls(seed, evidence)):
        if step % 5 == seed % 5:  # Each restored runs on for a while, and hands on its own state.
            source, restored = restored, create_decider()
            restored.restore(save_as_json(source))
            assert get_public_state(restored) == get_public_state(source)
        events.append(original.update(*call))
        assert restored.update(*call) == events[-1]
        assert get_public_state(restored) == get_public_state(original)
    assert restored.snapshot() == original.snapshot()


@parametrize_evidence
@parametrize_any_window
@pytest.mark.parametrize("step_count", [0, 1, 90])
def test_used_decider_continues_like_a_new_one_after_a_restore(evidence, window, step_count):
    seed = sum(map(ord, f"{evidence}{window}"))
    arguments = get_arguments(evidence, window, **OPTIONS[seed % len(OPTIONS)])
    original, receiver = Decider(3, **arguments), Decider(3, **arguments)
    calls = generate_irregular_calls(seed, evidence)
    for call in calls[:step_count]:
        original.update(*call)
    receiver.set_enabled(0, False)
    for call in generate_irregular_calls(seed + 1, evidence):
        receiver.update(*call)
    receiver.force_selection(1)
    receiver.reset()  # so that it takes over the selection without an event
    receiver.restore(save_as_json(original))
    for call in calls[step_count : step_count + 60]:
        assert get_public_state(receiver) == get_public_state(original)
        assert receiver.update(*call) == original.update(*call)


@pytest.mark.parametrize("evidence", [Gaussian(), Gaussian(2, 1), Probabilities()], ids=repr)
@pytest.mark.parametrize("window", [Markov(), Rectangular(), Exponential(12)], ids=repr)
def test_restore_before_every_sample_changes_no_event(evidence, window):
    original = Decider(3, evidence=evidence, window=window, hold=4)
    memory, events = save_as_json(original), []
    for call in generate_irregular_calls(0, evidence):
        restored = Decider(3, evidence=evidence, window=window, hold=4)
        restored.restore(memory)
        events.append(restored.update(*call))
        assert events[-1] == original.update(*call)
        assert get_public_state(restored) == get_public_state(original)
        memory = save_as_json(restored)
    assert sum(map(bool, events)) >= 3


@pytest.mark.parametrize("form", ["whole", "dropouts", "packets", "faults"])
@parametrize("gap, dwell", (0, 100), (0.3, 3000), (2, 200), (20, 8))
def test_five_default_channels_take_under_two_kilobytes(form, gap, dwell):
    rng, decider = random.Random(1), Decider(ROOMS)
    reception_rate = {"dropouts": 0.7, "packets": 0.2}.get(form, 0.98 if form == "faults" else 1)
    for step in range(6000):
        row = [rng.gauss(gap * (i == step // dwell % 5) - 9, 1) for i in range(5)]
        if form == "faults":  # a very noisy channel, outliers and repeats fill the optional lists
            row[0] += rng.gauss(0, 300) * (step > 1000)
            row[1] -= 999 * (rng.random() < 0.05)
        sample = {name: x * 1e-7 for name, x in zip(ROOMS, row) if rng.random() < reception_rate}
        for _ in range(1 + (form == "faults" and step % 40 == 0)):
            decider.update(sample, elapsed=rng.random())
        if step % 41 == 0:
            assert len(json.dumps(decider.snapshot())) < 2000


@pytest.mark.parametrize(
    "value",
    [
        0,
        -255,
        2**40,
        0.0,
        -3.0,
        2.0**29,
        2.0**30,
        0.1,
        -1e-300,
        1e30,
        None,
        True,
        False,
        [],
        [[1, 1.0], [], [None, -math.pi]],
    ],
    ids=repr,
)
def test_values_are_encoded_exactly(value):
    words = iterate_words(encode_value(value))
    assert repr(decode_value(next(words), words)) == repr(value)
    assert not list(words)


def test_snapshot_shares_no_object_with_a_decider():
    decider, rng = create_steady_decider(1, window=Rectangular(10))
    data, restored = decider.snapshot(), Decider(3, window=Rectangular(10))
    before = copy.deepcopy(data)
    restored.restore(data)
    for each in decider, restored:
        collect_selections(each, generate_noisy_rows(rng, STEADY_LEVELS, 50))
    assert data == before


def test_receiver_keeps_its_thresholds_and_gets_the_learned_values():
    decider, _ = create_steady_decider(1, confidence=0.9)
    restored = Decider(3, confidence=0.99, release=0.5)
    restored.restore(save_as_json(decider))
    assert restored.learned() == {**decider.learned(), "confidence": 0.99}
    assert restored.posterior() == decider.posterior()


def test_window_too_short_for_the_default_confidence_is_restored():
    settings = {"evidence": Gaussian(0.1, 1), "window": Rectangular(1), "confidence": 0.5}
    decider, restored = Decider(3, **settings), Decider(3, **settings)
    decider.update([9, 0, 0])
    restored.restore(save_as_json(decider))
    assert get_public_state(restored) == get_public_state(decider)


@pytest.mark.parametrize("evidence", [Gaussian(), Gaussian(2, 1)], ids=repr)
@pytest.mark.parametrize(
    "windows",
    [
        (Markov(), Markov(50)),
        (Exponential(), Exponential(9)),
        (Rectangular(), Rectangular(9)),
        (Rectangular(30), Rectangular(9)),
    ],
    ids=repr,
)
@pytest.mark.parametrize("order", [1, -1])
def test_window_of_another_length_is_restored(evidence, windows, order):
    old, new = (Decider(3, evidence=evidence, window=window) for window in windows[::order])
    rng = random.Random(1)
    collect_selections(old, generate_noisy_rows(rng, (2, 0, 0), 200, 1))
    new.restore(save_as_json(old))
    assert collect_selections(new, generate_noisy_rows(rng, (0, 2, 0), 100, 1))[40:].count(1) > 50


def test_used_decider_reports_a_restored_switch():
    (decider, rng), other = create_steady_decider(1), Decider(3)
    collect_selections(other, generate_noisy_rows(rng, STEADY_LEVELS[::-1], 100))
    decider.restore(save_as_json(other))
    assert decider.selected == 0
    event = decider.update(STEADY_LEVELS[::-1])
    assert (event.deselected, event.selected, event.step) == (0, 2, 101)
    assert event.posterior == pytest.approx(decider.posterior()[2])


@pytest.mark.parametrize("name", STORED)
def test_damaged_snapshot_is_rejected_and_changes_no_state(name):
    decider = create_used_decider(name)
    before = save_as_json(decider)
    for data in [*generate_damaged_copies(before), None, [], json.dumps(before), {}]:
        with pytest.raises((TypeError, ValueError), match="snapshot"):
            decider.restore(data)
    assert decider.snapshot() == before


def test_snapshot_of_another_kind_is_rejected():
    kinds = [
        {"window": window} for window in (Markov(), Rectangular(), Exponential(), Cumulative())
    ]
    kinds += [{"evidence": e} for e in (Gaussian(floor=1), Probabilities(), LogLikelihoods())]
    for source in kinds:
        for receiver in kinds:
            if receiver is not source:
                with pytest.raises(ValueError, match="snapshot is of a"):
                    Decider(3, **receiver).restore(Decider(3, **source).snapshot())


@pytest.mark.parametrize("evidence", [Gaussian(), Probabilities(), LogLikelihoods()], ids=repr)
@parametrize_window
def test_pickle_and_deepcopy_continue_exactly(evidence, window):
    decider, calls = (
        Decider(3, evidence=evidence, window=window),
        generate_irregular_calls(1, evidence),
    )
    for call in calls[:135]:
        decider.update(*call)
    copies = [pickle.loads(pickle.dumps(decider)), copy.deepcopy(decider)]
    events = [decider.update(*call) for call in calls[135:]]
    for restored in copies:
        assert [restored.update(*call) for call in calls[135:]] == events
        assert get_public_state(restored) == get_public_state(decider)
