"""Exponential, Cumulative and the power law."""

import re

import pytest
from deciders import compute_softmax, get_log_odds
from streams import collect_selections, parametrize

from msprt_lite import (
    Decider,
    Exponential,
    Gaussian,
    LogLikelihoods,
    Markov,
    Rectangular,
    decision_time,
)


def test_power_law_gives_an_omitted_length():
    decider = Decider(5, evidence=Gaussian(0.3, 1), window=Exponential())
    assert decider.learned()["length"] == pytest.approx(decision_time(0.3, 1, 5))


@parametrize("kind", Rectangular, Exponential)
@parametrize("channels", 2, 9)
def test_unreachable_confidence_error_names_the_minimum_length(kind, channels):
    def create_decider(length):
        return Decider(channels, evidence=Gaussian(0.02, 1), window=kind(length), confidence=0.99)

    with pytest.raises(ValueError, match="never reach") as error:
        create_decider(2)
    length = int(re.search(r"\d+$", str(error.value)).group())
    assert (
        collect_selections(create_decider(length), [[1000] + [0] * (channels - 1)] * 20 * length)[
            -1
        ]
        == 0
    )
    with pytest.raises(ValueError, match="never reach"):
        create_decider(length - 1)


def test_power_law_stays_within_its_limits():
    assert [decision_time(1e9, 1), decision_time(1, 1e9)] == [2, 10000]


@parametrize("window, decay_factor", (Markov(10), 0.8), (Exponential(10), 0.9))
@parametrize("sample", None, [0, 0])
def test_long_interval_decays_as_much_as_many_short_ones(window, decay_factor, sample):
    decider = Decider(2, evidence=LogLikelihoods(), window=window)
    decider.update([2, 0])
    decider.update(sample, 7)
    if isinstance(window, Markov):
        assert decider.posterior()[0] - 0.5 == pytest.approx(
            (compute_softmax([2, 0])[0] - 0.5) * decay_factor**7
        )
    else:
        assert get_log_odds(decider) == pytest.approx(2 * decay_factor**7)
