"""Stored snapshots open with their behaviour. Never change those of a released format."""

import json
import random
import statistics

import pytest
from deciders import (
    SNAPSHOT_DIRECTORY,
    create_from_source,
    get_public_state,
    list_state_fields,
    read_snapshot_cases,
    save_as_json,
)
from streams import parametrize

from msprt_lite import Decider, Probabilities, Rectangular

CHANNELS = ["kitchen", "hall", "bedroom"]
# Written by 0.1.0: the arguments, a snapshot, what the decider showed, and its next event.
CASES = read_snapshot_cases("1-cases.jsonl")
# Likewise, after `step` samples of generate_stream with a seed of 1 and the arguments in `stream`.
STREAM_CASES = read_snapshot_cases("1-streams.jsonl")

parametrize_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["arguments"])


def generate_stream(seed, channel_count, gap, dwell, reception_rate, correlation, start, end):
    """Steps `start` to `end` of a stream with a noise of 1 whose true channel changes in turn."""
    rng, errors = random.Random(seed), [0.0] * channel_count
    for step in range(start, end):
        errors = [correlation * x + rng.gauss(0, (1 - correlation**2) ** 0.5) for x in errors]
        true_index = step // dwell % channel_count
        yield [
            x + gap * (i == true_index) if rng.random() < reception_rate else None
            for i, x in enumerate(errors)
        ]


def format_stream_id(case):
    return f"{case['arguments']} {case['stream']} {case['step']}"


def restore_case(case, channels=CHANNELS):
    decider = create_from_source(channels, case["arguments"])
    decider.restore(case["snapshot"])
    return decider


@parametrize_case
def test_format_1_keeps_the_selection_and_the_posterior(case):
    decider = restore_case(case)
    assert decider.selected == decider.leader() == "hall"
    assert decider.posterior() == pytest.approx(case["posterior"], rel=1e-6)


def assert_learned_values_are_kept(decider, case):
    learned, expected = decider.learned(), case["learned"]
    assert learned.keys() == expected.keys()
    for name in expected.keys() - {"confidence"}:  # which is derived, by another formula
        # The power law's d' now has a hard limit instead of a soft one.
        assert learned[name] == pytest.approx(
            expected[name], rel=0.02 if name == "length" else 1e-9
        )


@parametrize_case
def test_format_1_keeps_the_learned_values(case):
    assert_learned_values_are_kept(restore_case(case), case)


@pytest.mark.parametrize("case", STREAM_CASES, ids=format_stream_id)
def test_format_1_keeps_weak_absent_and_incomplete_signals(case):
    decider = restore_case(case, case["stream"][0])
    assert decider.selected == case["snapshot"]["selected"]
    assert decider.posterior() == pytest.approx(case["posterior"], rel=1e-6)
    if case["step"]:
        assert_learned_values_are_kept(decider, case)
    else:
        assert decider.learned() == Decider(3).learned()


@pytest.mark.parametrize(
    "case", [case for case in STREAM_CASES if case["step"] > 1000], ids=format_stream_id
)
def test_migrated_decider_keeps_its_estimates_on_a_similar_stream(case):
    channel_count, _, dwell, _, _ = case["stream"]
    expected, start, surplus_count = case["learned"], case["step"], 0
    dwells = []
    for seed in range(2, 7):
        decider = restore_case(case, channel_count)
        events = list(decider.run(generate_stream(seed, *case["stream"], start, start + 100)))
        learned = decider.learned()
        assert learned.get("present") == expected.get("present")
        if not expected.get("present", True):
            assert not events
            continue
        for name in expected.keys() & {"gap", "noise", "length"}:
            assert learned[name] == pytest.approx(expected[name], rel=0.3), name
        dwells.append(learned.get("dwell"))
        assert None not in [event.selected for event in events]
        surplus_count += len(events) - ((start + 99) // dwell - start // dwell)
    if any(dwells):  # the windows of the power law make false selections in any version
        # The bank remembers only a few switches, so single ones move the dwell a long way.
        assert statistics.median(dwells) == pytest.approx(expected["dwell"], rel=0.3)
        assert surplus_count <= 2  # one false selection and its correction


@parametrize_case
def test_format_1_continues_its_steps_timers_and_window(case):
    event = next(restore_case(case).run([case["next_sample"]] * 200))
    expected_step, expected_channel = case["next_event"]
    arguments = case["arguments"]
    is_timer = "hold" in arguments or "timeout" in arguments
    is_fixed = (
        "Gaussian(0.4," in arguments or "LogLikelihoods" in arguments
    ) and "window" in arguments
    if arguments == "window=Cumulative()":  # 0.1.0 took the change for the end of the signal
        assert event.selected == "bedroom"
        assert case["step"] + 5 < event.step <= 2 * case["step"]
        return
    assert event.selected == expected_channel
    assert event.step > case["step"]
    assert event.step == pytest.approx(expected_step, abs=0 if is_timer or is_fixed else 5)


@parametrize_case
def test_format_1_opens_with_other_channels_and_saves_as_the_current_format(case):
    channels = ["garden", "bedroom", "hall"]
    decider = restore_case(case, channels)
    restored = restore_case({**case, "snapshot": save_as_json(decider)}, channels)
    assert restored.selected == restored.leader() == "hall"
    assert get_public_state(restored) == get_public_state(decider)


@parametrize(
    "name, arguments",
    ("default", {}),
    ("probabilities", {"evidence": Probabilities()}),
    ("rectangular", {"window": Rectangular(10)}),
)
def test_stored_snapshots_of_format_1_open_whole(name, arguments):
    decider = Decider(CHANNELS, **arguments)
    decider.restore(json.loads((SNAPSHOT_DIRECTORY / f"1-{name}.json").read_text()))
    assert decider.selected == decider.leader() == "hall"
    assert decider.posterior()[1] > 0.9
    if name != "probabilities":
        assert decider.learned()["gap"] == pytest.approx(0.4, rel=0.3)
    assert not list(decider.run([[0.2, 0.6, 0.2]] * 5))
    event = list(decider.run([[0.2, 0.2, 0.6]] * 20))[-1]
    assert event.selected == "bedroom"
    assert event.step > 205


@parametrize(
    "key, value",
    ("check", 1),
    ("reals", "AAAA"),
    ("counts", None),
    ("selected", "bedroom"),
    ("version", 2),
)
def test_damaged_format_1_is_rejected_and_changes_no_state(key, value):
    decider = Decider(CHANNELS)
    expected = decider.snapshot()
    with pytest.raises(ValueError, match="snapshot is damaged"):
        decider.restore({**CASES[0]["snapshot"], key: value})
    assert decider.snapshot() == expected


@parametrize_case
def test_format_1_gives_a_used_decider_the_state_of_a_new_one(case):
    decider = create_from_source(CHANNELS, case["arguments"])
    list(decider.run(generate_positive_rows(300)))
    decider.reset()
    decider.restore(case["snapshot"])
    assert decider.snapshot() == restore_case(case).snapshot()


def generate_positive_rows(row_count):
    for row in generate_stream(1, 3, 3, 40, 0.9, 0, 0, row_count):
        yield [x and abs(x) for x in row]


@pytest.mark.parametrize(
    "case", read_snapshot_cases("2-cases.jsonl"), ids=lambda case: case["arguments"]
)
def test_format_2_keeps_its_field_order(case):
    decider = restore_case(case, 3)
    assert list_state_fields(decider) == case["fields"], "see snapshots/write_format_2.py"
    assert decider.selected == case["snapshot"]["selected"]
    assert decider.posterior() == pytest.approx(case["posterior"])
    # The window's totals follow the gain, which depends on the estimator's constants.
    ignored = {"window": None, "check": None}
    assert decider.snapshot() | ignored == case["snapshot"] | ignored
