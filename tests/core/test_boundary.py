"""The thresholds, and the reason of an event."""

from deciders import FIRST, SECOND, create_memoryless_decider
from streams import (
    collect_selections,
    create_steady_decider,
    generate_noisy_rows,
    list_selected_channels,
    parametrize,
)

from msprt_lite import (
    Cumulative,
    Decider,
    Exponential,
    Gaussian,
    Markov,
    Probabilities,
    Rectangular,
)


@parametrize("release, selected", (0, [0, 0, 0]), (0.4, [0, 0, None]), (0.9, [0, None, None]))
def test_release_sets_the_hysteresis(release, selected):
    decider = create_memoryless_decider(confidence=0.9, release=release)
    assert collect_selections(decider, [FIRST, [0.1, 0], [0, 1]]) == selected


@parametrize("window", Markov(50), Exponential(), Rectangular(), Cumulative())
def test_default_confidence_applies_unless_the_dwell_is_learned(window):
    assert Decider(2, window=window).learned()["confidence"] == 0.8


def test_learned_confidence_is_at_least_release():
    assert Decider(2, release=0.999).learned()["confidence"] >= 0.999


def test_reason_tells_evidence_from_a_timeout():
    decider = create_memoryless_decider(floor=4, timeout=3)
    events = decider.run([FIRST, SECOND, [0, 0], FIRST, None, None, None])
    assert [event.reason for event in events] == ["evidence"] * 4 + ["timeout"]


def test_reason_is_no_signal_when_only_noise_remains():
    decider, rng = create_steady_decider(1)
    events = list(decider.run(generate_noisy_rows(rng, (-70, -70, -70), 5000)))
    assert next(event.reason for event in events if event.selected is None) == "no_signal"


@parametrize("options", {}, {"onset_delay": 2})
def test_reason_is_restored_when_a_snapshot_changes_the_selection(options):
    decider, source = (create_memoryless_decider(**options) for _ in range(2))
    collect_selections(decider, [FIRST] * 5)
    collect_selections(source, [SECOND] * 5)
    decider.restore(source.snapshot())
    events = decider.run([SECOND] + [FIRST] * 5)
    assert [(event.selected, event.reason) for event in events] == [
        (1, "restored"),
        (0, "evidence"),
    ]


@parametrize("evidence", Gaussian(), Probabilities(), Probabilities(floor=0.5))
@parametrize("window", Markov(), Markov(50), Exponential(20), Rectangular(20))
def test_very_high_confidence_is_reached_on_a_clear_signal(evidence, window):
    decider = Decider(2, evidence=evidence, window=window, confidence=0.99999)
    rows = ([[0.95, 0.05]] * 30 + [[0.05, 0.95]] * 30) * 10
    assert list_selected_channels(decider.run(rows)) == [0, 1] * 10
