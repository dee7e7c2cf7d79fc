"""configure() and the validation of options."""

import math

import pytest
from combinations import generate_irregular_calls
from deciders import (
    FIRST,
    SECOND,
    create_cumulative_decider,
    create_memoryless_decider,
    create_summing_decider,
)
from streams import collect_selections, parametrize

from msprt_lite import Decider, Gaussian, LogLikelihoods, Rectangular


def test_configure_keeps_the_evidence():
    decider = create_summing_decider(confidence=0.99)
    collect_selections(decider, [[1, 0]] * 3)
    before = decider.posterior()
    decider.configure(confidence=0.9)
    assert (decider.selected, decider.posterior()) == (None, before)
    assert decider.update([0, 0]).selected == 0
    decider.configure(release=0.9)
    assert decider.learned()["confidence"] == 0.9
    assert decider.update([0, 1]).deselected == 0


@parametrize(
    "arguments", {"confidence": 1}, {"confidence": 0.6}, {"confidence": 0.99, "release": -1}
)
def test_rejected_configure_keeps_the_thresholds(arguments):
    decider = create_memoryless_decider(confidence=0.9, release=0.8)
    with pytest.raises(ValueError, match=r"confidence|release"):
        decider.configure(**arguments)
    assert collect_selections(decider, [[2, 0], [3, 0], [1.5, 0], [1, 0]]) == [None, 0, 0, None]


def test_configure_keeps_an_omitted_threshold():
    decider = create_cumulative_decider(LogLikelihoods(), confidence=0.99)
    decider.configure(release=0.6)
    assert decider.learned()["confidence"] == 0.99
    decider.configure(confidence=0.9)
    assert collect_selections(decider, [[3, 0], [0, 2.9]]) == [0, None]


DURATION_NAMES = "margin", "onset_delay", "release_delay", "refractory", "hold", "timeout"


@parametrize("name", *DURATION_NAMES)
def test_configure_before_the_first_sample_equals_the_constructor(name):
    evidence, calls = Gaussian(2, 1, floor=1), generate_irregular_calls(1, Gaussian())
    calls += [([0, 0, 0], 1)] * 40
    expected, actual, plain = (
        Decider(3, evidence=evidence, **options) for options in ({name: 20}, {}, {})
    )
    actual.configure(**{name: 20})
    events = [expected.update(*call) for call in calls]
    assert [actual.update(*call) for call in calls] == events
    assert [plain.update(*call) for call in calls] != events or name == "timeout"


def test_configure_changes_a_running_timeout():
    decider = create_memoryless_decider(timeout=100)
    collect_selections(decider, [FIRST, FIRST, None, None])
    decider.configure(timeout=4)
    assert collect_selections(decider, [None, None]) == [0, None]


@parametrize("name", "margin", "onset_delay", "refractory", "hold")
def test_configure_with_zero_removes_a_rule(name):
    decider = create_memoryless_decider(**{name: 50})
    assert collect_selections(decider, [FIRST, SECOND])[-1] != 1
    decider.configure(**{name: 0})
    assert collect_selections(decider, [SECOND]) == [1]


@parametrize("name", *DURATION_NAMES)
@parametrize("value", -1, math.nan, math.inf, "1")
def test_invalid_option_is_named_and_changes_no_state(name, value):
    with pytest.raises((TypeError, ValueError), match=name):
        Decider(2, **{name: value})
    decider = create_memoryless_decider()
    expected = decider.snapshot()
    with pytest.raises((TypeError, ValueError), match=name):
        decider.configure(confidence=0.99999, **{name: value})
    assert (decider.snapshot(), decider.learned()["confidence"]) == (expected, 0.8)


def test_onset_delay_for_an_unknown_channel_is_named():
    with pytest.raises(ValueError, match=r"onset_delay.*'c'"):
        Decider(["a", "b"], onset_delay={"c": 1})


def test_configure_rejects_an_unreachable_confidence():
    decider = Decider(2, evidence=Gaussian(0.5, 1), window=Rectangular(1))
    with pytest.raises(ValueError, match="never reach"):
        decider.configure(confidence=0.9999)
    assert decider.learned()["confidence"] == 0.8
