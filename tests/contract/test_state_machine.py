"""Invariants under any sequence of calls."""

import math
import random

import pytest
from combinations import (
    EVIDENCE,
    FEATURE_EVIDENCE,
    OPTIONS,
    TRANSITIONS,
    WINDOWS,
    convert_levels,
    get_arguments,
    has_none_column,
)
from deciders import save_as_json
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from streams import generate_noisy_rows

from msprt_lite import Decider

TIMEOUT = 6
CHANNELS = st.integers(0, 1)  # channel 2 may be background
DURATIONS = st.sampled_from([None, 0, 2, 7.5])


class DeciderMachine(RuleBasedStateMachine):
    """Runs each call on a decider and on a copy that keeps passing through snapshots."""

    @initialize(
        evidence=st.sampled_from(EVIDENCE + FEATURE_EVIDENCE),
        window=st.sampled_from([*WINDOWS, TRANSITIONS]),
        options=st.sampled_from(OPTIONS),
        always_select=st.booleans(),
    )
    def create_deciders(self, evidence, window, options, always_select):
        options = {**options, "always_select": always_select, "timeout": TIMEOUT}
        self.evidence, self.arguments = evidence, get_arguments(evidence, window, **options)
        self.deciders = [Decider(3, **self.arguments) for _ in range(2)]
        self.has_none_column = has_none_column(evidence) or "background" in options
        self.disabled, self.forced, self.selected = set(), None, None
        self.rng, self.step = random.Random(0), 0

    def call_both(self, name, *arguments, **keywords):
        first, second = (getattr(x, name)(*arguments, **keywords) for x in self.deciders)
        assert first == second
        return first

    @rule(
        channel=st.integers(0, 3),
        form=st.sampled_from(["complete", "complete", "missing", "packet", "empty"]),
        elapsed=st.sampled_from([1, 1, 0, 0.4, 10]),
        count=st.sampled_from([1, 2, 15]),
    )
    def update(self, channel, form, elapsed, count):
        for levels in generate_noisy_rows(
            self.rng, [2.5 * (i == channel) for i in range(3)], count, 0.5
        ):
            row = convert_levels(levels, self.evidence)
            index = self.rng.randrange(len(row))
            samples = {"complete": row, "missing": [None, *row[1:]], "packet": {index: row[index]}}
            event = self.call_both("update", samples.get(form), elapsed)
            self.step += 1
            self.check_update(event, form == "complete")

    def check_update(self, event, is_complete):
        selected = self.deciders[0].selected
        if event:
            assert (event.deselected, event.selected, event.step) == (
                self.selected,
                selected,
                self.step,
            )
            assert (event.reason == "forced") == (selected is not None and selected == self.forced)
        assert bool(event) == (selected != self.selected)
        assert selected not in self.disabled
        assert selected not in self.arguments.get("background", ())
        if self.forced is not None and self.forced not in self.disabled:
            assert selected == self.forced
        if self.arguments["always_select"] and is_complete and not self.has_none_column:
            assert selected is not None
        self.selected = selected

    @rule(channel=CHANNELS, enabled=st.booleans())
    def set_enabled(self, channel, enabled):
        self.call_both("set_enabled", channel, enabled)
        (self.disabled.discard if enabled else self.disabled.add)(channel)

    @rule(channel=st.none() | CHANNELS)
    def force_selection(self, channel):
        self.call_both("force_selection", channel)
        self.forced = channel

    @rule(
        name=st.sampled_from(["margin", "onset_delay", "release_delay", "refractory", "hold"]),
        value=DURATIONS,
    )
    def configure(self, name, value):
        self.call_both("configure", **{name: value})
        if value is not None:
            self.arguments[name] = value

    @rule()
    def restore_into_a_new_decider(self):
        data, self.deciders[1] = save_as_json(self.deciders[1]), Decider(3, **self.arguments)
        self.deciders[1].restore(data)

    @rule()
    def reset(self):
        self.call_both("reset")
        self.selected, self.step = None, 0

    @invariant()
    def check_posterior(self):
        assert math.fsum(self.call_both("posterior")) == pytest.approx(1)
        assert [x.selected for x in self.deciders] == [self.selected] * 2


TestDeciderMachine = DeciderMachine.TestCase
TestDeciderMachine.settings = settings(max_examples=3 * settings().max_examples)
