"""Linear evidence."""

import numpy as np
import pytest
from deciders import create_cumulative_decider, measure_evidence
from streams import generate_switching_stream, list_changes, parametrize

from msprt_lite import Cumulative, Decider, Exponential, Linear, LogLikelihoods, Markov, Rectangular


@parametrize("floor", None, 0)
@parametrize("window", Markov(50), Exponential(9), Rectangular(9), Cumulative())
def test_events_equal_those_of_the_same_log_likelihoods(floor, window):
    weights, biases = np.array([[2, 0], [0, 2], [-1, -1]]), np.array([-2, -2, 0.5])
    evidence = Linear([*weights, [0, 0]], [*biases, 0]) if floor == 0 else Linear(weights, biases)
    rows = np.array(generate_switching_stream(1, 2, 2, 40, 8)[0])
    reference = Decider(3, evidence=LogLikelihoods(floor=floor), window=window)
    expected = list_changes(reference.run(rows @ weights.T + biases))
    assert list_changes(Decider(3, evidence=evidence, window=window).run(rows)) == expected
    assert expected


def test_missing_feature_repeats_its_last_reading():
    decider = create_cumulative_decider(Linear([[1, 0], [0, 1]], [0, 0]))
    samples = [3, None], [None, 1], {0: 2}, [0, 0]
    assert [measure_evidence(decider, x) for x in samples] == pytest.approx([0, 2, 1, 0], abs=1e-9)


def test_missing_replaces_a_missing_feature():
    decider = create_cumulative_decider(Linear([[1, 0], [0, 1]], [0, 0], missing=-1))
    samples = [3, None], [None, 1], {0: 2}, [None, None]
    assert [measure_evidence(decider, x) for x in samples] == pytest.approx([4, -2, 3, 0], abs=1e-9)
    with pytest.raises(ValueError, match="missing must be from"):
        Linear([[1], [0]], [0, 0], missing=float("nan"))
