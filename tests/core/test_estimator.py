"""The accuracy of learned()."""

import math
import random

import pytest
from streams import (
    collect_selections,
    drop_readings,
    generate_correlated_rows,
    generate_noisy_rows,
    generate_switching_stream,
    parametrize,
)

from msprt_lite import Decider, Gaussian


def test_dwell_is_learned_when_gap_and_noise_are_given():
    decider = Decider(3, evidence=Gaussian(3, 1))
    collect_selections(decider, generate_switching_stream(1, 3, 3, 40, 50)[0])
    assert decider.learned()["dwell"] == pytest.approx(40, rel=0.4)


@parametrize("autocorrelation", 0, 0.4, 0.6)
def test_learned_noise_accounts_for_autocorrelation(autocorrelation):
    decider = Decider(2)
    collect_selections(decider, generate_correlated_rows(1, autocorrelation, 2500))
    learned = decider.learned()
    assert learned["correlation"] == pytest.approx(autocorrelation, abs=0.1)
    assert learned["noise"] == pytest.approx(
        math.sqrt((1 + autocorrelation) / (1 - autocorrelation)), rel=0.2
    )
    assert learned["gap"] == pytest.approx(3, rel=0.12)


@parametrize("gap, noise", (12, 1), (1.5, 1), (4, 0.3))
@parametrize("unit", 0.01, 100)
def test_estimates_follow_a_changed_signal(gap, noise, unit):
    # Less noise under the same gap changes no decision, raises no alarm, and is followed slowly.
    rng, decider = random.Random(1), Decider(2)
    collect_selections(decider, generate_noisy_rows(rng, (4 * unit, 0), 800, unit))
    collect_selections(
        decider,
        generate_noisy_rows(rng, (gap * unit, 0), 500 if gap != 4 else 20_000, noise * unit),
    )
    learned = decider.learned()
    assert [learned["gap"] / unit, learned["noise"] / unit] == pytest.approx([gap, noise], rel=0.25)


def test_estimates_converge_on_a_stationary_signal():
    rng, decider, seen = random.Random(1), Decider(2), []
    for _ in range(40):
        collect_selections(decider, generate_noisy_rows(rng, (1, 0), 100, 1))
        seen.append([decider.learned()[name] for name in ("gap", "noise")])
    assert all(pair == pytest.approx([1, 1], rel=0.12) for pair in seen[10:])


@parametrize("channels", 1, 3)
def test_gap_is_twice_the_distance_from_the_floor(channels):
    decider = Decider(channels, evidence=Gaussian(floor=11))
    collect_selections(
        decider, generate_noisy_rows(random.Random(1), (12, 10, 10)[:channels], 1000, 1)
    )
    assert [decider.learned()[name] for name in ("gap", "noise")] == pytest.approx([2, 1], rel=0.2)


@parametrize("given", {"gap": 5}, {"noise": 2})
@parametrize("received", 1, 0.6)
def test_omitted_value_is_learned_beside_a_given_one(given, received):
    rng, decider = random.Random(1), Decider(3, evidence=Gaussian(**given))
    collect_selections(
        decider, drop_readings(rng, generate_noisy_rows(rng, (5, 0, -9), 1000, 2), [received] * 3)
    )
    assert [decider.learned()[name] for name in ("gap", "noise")] == pytest.approx([5, 2], rel=0.25)


@parametrize("first", 1e-6, 1e6)
def test_estimates_recover_from_a_wrong_initial_scale(first):
    rng, decider = random.Random(1), Decider(2)
    collect_selections(
        decider,
        generate_noisy_rows(rng, (4 * first, 0), 3, first)
        + generate_noisy_rows(rng, (0, 4), 300, 1),
    )
    assert decider.selected == 1
    assert [decider.learned()[name] for name in ("gap", "noise")] == pytest.approx([4, 1], rel=0.4)


@parametrize("unit", 2**-20, 2**20)
def test_estimates_scale_with_the_unit(unit):
    rng, plain, scaled = random.Random(1), Decider(3), Decider(3)
    rows = (
        generate_noisy_rows(rng, (0, 0, 0), 100, 1) + generate_switching_stream(1, 3, 2, 60, 6)[0]
    )
    for row in rows + drop_readings(rng, rows, (0.9, 0.6, 0.6)):
        plain.update(row)
        scaled.update([x and x * unit for x in row])
    assert scaled.posterior() == pytest.approx(plain.posterior())
    for name in "gap", "noise":
        assert scaled.learned()[name] == pytest.approx(plain.learned()[name] * unit)
