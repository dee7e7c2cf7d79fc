"""The formulas against simulation, against PyDDM and against the decider."""

import math

import numpy as np
import pyddm
import pytest
from pytest import approx  # noqa: PT013
from scipy import integrate

from msprt_lite.lab import theory

# Drift, noise, bound, start.
WIENER = [(1.0, 1.0, 1.0, 0.0), (0.5, 1.2, 1.0, 0.3), (-0.8, 0.7, 0.6, 0.2), (0.0, 1.0, 0.8, -0.4)]


def simulate_choice(drift, noise, bound, start, leak=0.0, steps=400, trials=8000):
    paths = theory.sample_paths([drift], noise, steps, start=start, leak=leak, trials=trials)
    ends, times = theory.first_crossing(np.concatenate([paths, -paths], axis=2), bound)
    assert (ends >= 0).mean() > 0.999
    return (ends == 0).mean(), (ends == 1).mean(), times[ends == 0].mean(), times[ends == 1].mean()


def solve_with_pyddm(drift, noise, bound, start, leak=0.0, duration=10.0):
    model = pyddm.Model(
        drift=pyddm.DriftLinear(drift=drift, x=-leak, t=0),
        noise=pyddm.NoiseConstant(noise=noise),
        bound=pyddm.BoundConstant(B=bound),
        IC=pyddm.ICPoint(x0=start),
        dx=0.005,
        dt=0.001,
        T_dur=duration,
    )
    solution = model.solve()
    assert solution.prob_undecided() < 1e-3
    return model.t_domain(), solution.pdf("correct"), solution.pdf("error")


def test_detection_matches_simulation_and_inverts():
    rng = np.random.default_rng(0)
    d_prime, bias, samples = 0.6, 0.3, 4
    sums = rng.normal([d_prime / 2, -d_prime / 2], 1, (100_000, samples, 2)).sum(axis=1)
    rates = theory.detection_rates(d_prime, bias, samples=samples)
    assert rates == approx((sums / math.sqrt(samples) > bias).mean(axis=0), abs=0.005)
    assert theory.detection_parameters(*rates, samples=samples) == approx((d_prime, bias))


@pytest.mark.parametrize(
    ("d_prime", "bound", "start"), [(0.4, 1.5, 0.0), (0.5, 2.0, -0.8), (1.0, 2.0, 0.5)]
)
def test_random_walk_matches_simulation(d_prime, bound, start):
    observed = simulate_choice(d_prime**2 / 2, d_prime, bound, start, steps=200, trials=40_000)
    assert theory.random_walk(d_prime, bound, start) == approx(observed, rel=0.04)


@pytest.mark.parametrize("leak", [0.0, 0.02])
def test_diffusion_matches_simulation(leak):
    # Small steps still overshoot, by 0.58 standard deviations of a step.
    observed = simulate_choice(0.01, 0.2, 1.0 - 0.5826 * 0.2, 0.2, leak, trials=20_000)
    assert theory.diffusion(0.01, 0.2, 1.0, 0.2, leak=leak) == approx(observed, rel=0.04)


@pytest.mark.parametrize("leak", [0.0, 0.8])
@pytest.mark.parametrize("case", WIENER)
def test_diffusion_matches_pyddm(case, leak):
    times, upper, lower = solve_with_pyddm(*case, leak)
    probabilities = [density.sum() * times[1] for density in (upper, lower)]
    means = [np.average(times, weights=density) for density in (upper, lower)]
    assert theory.diffusion(*case, leak=leak) == approx(probabilities + means, rel=0.01)


@pytest.mark.parametrize("case", WIENER)
def test_densities_match_pyddm(case):
    times, *expected_densities = solve_with_pyddm(*case)
    for actual, density in zip(theory.first_passage_density(times, *case), expected_densities):
        assert actual == approx(density, abs=0.01 * density.max())


@pytest.mark.parametrize("case", [*WIENER, (30.0, 1.0, 2.0, 0.0)])
def test_densities_integrate_to_the_choice(case):
    times = np.linspace(-1, 20, 210_001)
    upper, lower = theory.first_passage_density(times, *case)
    probabilities = [integrate.trapezoid(density, times) for density in (upper, lower)]
    means = [np.average(times, weights=density) for density in (upper, lower)]
    assert theory.diffusion(*case) == approx(probabilities + means, rel=1e-6)


def test_passage_time_matches_pyddm_in_both_directions():
    times, upper, _ = solve_with_pyddm(4.0, 1.0, 1.5, 0.0, leak=2.0)  # Never at the lower bound.
    expected = approx(np.average(times, weights=upper), rel=0.01)
    assert theory.passage_time(4.0, 1.0, 2.0, 0.0, 1.5) == expected
    assert theory.passage_time(-4.0, 1.0, 2.0, 0.0, -1.5) == expected


def test_limits_are_smooth_and_do_not_overflow():
    driftless = theory.diffusion(0.0, 1.0, 1.0, 0.3)
    assert driftless.time == approx(1 - 0.3**2)
    for drift in (1e-12, 1e-5, -1e-4):
        assert theory.diffusion(drift, 1.0, 1.0, 0.3) == approx(driftless, rel=1e-3)
    assert theory.diffusion(0.0, 1.0, 1.0, 0.3, leak=1e-9) == approx(driftless)
    assert theory.diffusion(20, 1, 2, leak=1e-9) == approx(theory.diffusion(20, 1, 2), rel=1e-5)
    assert theory.diffusion(-1e4, 1.0, 1.0) == approx((0, 1, 1e-4, 1e-4))
    assert theory.passage_time(0.0, 1.0, 1.0, 0.0, 100.0) == math.inf


def test_paths_are_seeded_and_follow_their_drifts():
    def draw_paths(seed):
        return theory.sample_paths([0.1, 0, -0.2], 1, 60, start=2, leak=0.1, trials=4000, seed=seed)

    paths = draw_paths(1)
    assert (paths == draw_paths(1)).all()
    assert (paths != draw_paths(2)).any()
    assert (paths[:, 0] == 2).all()
    assert paths[:, -1].mean(axis=0) == approx([1, 0, -2], abs=0.1)
    assert paths[:, -1].std() ** 2 == approx(1 / (1 - 0.9**2) + np.var([1, 0, -2]), rel=0.05)


def test_higher_bound_is_slower_and_more_accurate():
    paths = theory.sample_paths([0.3, 0, 0, 0], 1.0, 200, trials=1000)
    (low, fast), (high, slow) = (theory.first_crossing(paths, bound) for bound in (2, 12))
    assert (high == 0).mean() > (low == 0).mean() + 0.3
    assert slow.mean() > 5 * fast.mean()
    assert (np.array(theory.first_crossing(paths, 1e6)) == -1).all()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: theory.detection_parameters(1.0, 0.1), "below 1"),
        (lambda: theory.detection_rates(math.nan), "d_prime"),
        (lambda: theory.random_walk(1.0, 2.0, 2.1), "start"),
        (lambda: theory.diffusion(1.0, 0.0, 1.0), "noise"),
        (lambda: theory.diffusion(1.0, 1.0, 1.0, leak=-1), "leak"),
        (lambda: theory.diffusion(1.0, 1e-3, 1.0, leak=1), "too small"),
        (lambda: theory.first_passage_density([math.nan], 1, 1, 1), "times"),
        (lambda: theory.exponential_window(1.0, 1.0, 0.9, 0.5), "length"),
        (lambda: theory.exponential_window(1.0, 9.0, 0.9, 0.95), "release"),
        (lambda: theory.sample_paths([], 1.0, 10), "options"),
        (lambda: theory.sample_paths([0.0], 1.0, 10**9), "at most"),
    ],
)
def test_invalid_input_error_names_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
