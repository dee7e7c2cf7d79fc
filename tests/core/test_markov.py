"""The Markov window."""

import pytest
from deciders import get_log_odds
from streams import collect_selections, generate_switching_stream, get_accuracy

from msprt_lite import Decider, Gaussian, LogLikelihoods, Markov


def test_given_dwell_does_not_decay_without_elapsed_time():
    decider = Decider(2, evidence=LogLikelihoods(), window=Markov(5))
    decider.update([3, 0])
    decider.update([1, 0], 0)
    assert get_log_odds(decider) == pytest.approx(4)


def test_learned_dwell_decays_with_each_sample_of_a_burst():
    rows, labels = generate_switching_stream(1, 3, 2, 150, 20)
    decider = Decider(3, evidence=Gaussian(2, 1))
    selections = [
        (decider.update(row, 0 if step % 100 else 100), decider.selected)[1]
        for step, row in enumerate(rows)
    ]
    expected = collect_selections(Decider(3, evidence=Gaussian(2, 1)), rows)
    assert get_accuracy(selections, labels) > get_accuracy(expected, labels) - 0.02
