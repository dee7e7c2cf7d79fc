"""Every evidence, with every window and option, follows a clear signal and reacts to commands."""

import random

from combinations import (
    OPTIONS,
    convert_levels,
    get_arguments,
    parametrize_any_window,
    parametrize_evidence,
)
from streams import assert_paired, collect_selections, generate_noisy_rows, list_selected_channels

from msprt_lite import Decider


def generate_samples(evidence, channel, count, seed=1):
    levels = [2.5 * (i == channel) for i in range(3)]
    rows = generate_noisy_rows(random.Random(seed), levels, count, 0.2)
    return [convert_levels(row, evidence) for row in rows]


@parametrize_evidence
@parametrize_any_window
def test_clear_signal_is_followed_with_every_option(evidence, window):
    for options in OPTIONS:
        decider = Decider(3, **get_arguments(evidence, window, **options))
        # Each segment outlasts the one before it, so that Cumulative follows too.
        samples = generate_samples(evidence, 0, 25) + generate_samples(evidence, 1, 100)
        events = list(decider.run(samples))
        assert_paired(events)
        assert list_selected_channels(events) == [0, 1], options


@parametrize_evidence
@parametrize_any_window
def test_commands_and_timeouts_apply_at_the_next_update(evidence, window):
    decider = Decider(3, **get_arguments(evidence, window, timeout=5))
    samples = generate_samples(evidence, 1, 30)
    assert collect_selections(decider, samples)[-1] == 1
    decider.set_enabled(1, False)
    assert decider.update(samples[0]).reason == "disabled"
    decider.force_selection(2)
    assert set(collect_selections(decider, samples[:5])) == {2}
    decider.force_selection(None)
    decider.set_enabled(1, True)
    assert collect_selections(decider, samples[:3])[-1] == 1
    assert [(event.selected, event.reason) for event in decider.run([None] * 5)] == [
        (None, "timeout")
    ]
