"""Background channels."""

import numpy as np
import pytest
from deciders import compute_softmax, create_cumulative_decider, create_memoryless_decider
from streams import collect_selections, parametrize

from msprt_lite import Decider, Gaussian, Linear, LogLikelihoods, Probabilities

NAMES = ["silence", "go", "unknown"]


@parametrize("evidence", Gaussian(), Gaussian(0.8, 0.1), Probabilities(), Probabilities(floor=0.5))
def test_background_is_never_selected_and_ends_a_selection(evidence):
    decider = Decider(NAMES, evidence=evidence, background=["unknown", "silence"])
    rows = [
        [0.9 if i == label else 0.05 for i in range(3)]
        for label in (0, 1, 2, 0, 1, 0)
        for _ in range(30)
    ]
    assert [event.selected for event in decider.run(rows)] == ["go", None, "go", None]


def test_background_scores_are_added():
    decider = Decider(NAMES, evidence=Probabilities(), background=["silence", "unknown"])
    assert not list(decider.run([[0.3, 0.4, 0.3]] * 100))
    assert decider.leader() is None


@parametrize("evidence", LogLikelihoods(), Linear(np.eye(3), [0, 0, 0]))
def test_posterior_keeps_an_entry_for_each_channel(evidence):
    decider = create_cumulative_decider(evidence, NAMES, background={"silence", "unknown"})
    decider.update([1, 2, 0.5])
    silence, go, unknown = compute_softmax([1, 2, 0.5])
    assert decider.posterior() == pytest.approx([0, go, 0, silence + unknown])


def test_floor_of_scores_decides_whatever_the_background_scores():
    evidence = Probabilities(floor={"go": 0.2})
    decider = Decider(NAMES, evidence=evidence, background=["silence", "unknown"])
    assert collect_selections(decider, [[0.6, 0.4, 0]] * 5)[-1] == "go"


@parametrize("background", "silence", ["silence"], np.array(["silence"]))
def test_missing_background_reading_does_not_block_a_selection(background):
    decider = create_memoryless_decider(NAMES, background=background, timeout=3)
    rows = [{"silence": 9, "go": 0, "unknown": 0}] + [{"go": 9, "unknown": 0}] * 5
    assert collect_selections(decider, rows)[::5] == [None, "go"]
