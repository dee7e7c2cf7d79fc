"""The decider against a direct, slow transcription of the equations of Nunes and Gurney (2016)."""

import math
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from streams import generate_switching_stream

from msprt_lite import (
    Cumulative,
    Decider,
    Exponential,
    Gaussian,
    LogLikelihoods,
    Markov,
    Rectangular,
    decision_time,
)

ROUNDING = 1e-8  # A posterior this near a threshold may fall on either side of it.


def compute_softmax(totals):
    weights = [math.exp(y - max(totals)) for y in totals]
    return [weight / math.fsum(weights) for weight in weights]


def get_decay_factor(rate, elapsed):
    """The fraction left after decay at `rate` per unit of time, pro rata within one unit."""
    return max(1 - rate * elapsed, 0) if elapsed <= 1 else max(1 - rate, 0) ** elapsed


def generate_rectangular_posteriors(size, start, evidence, times):
    for step in range(1, len(evidence) + 1):
        rows = evidence[max(step - size, 0) : step] + [start] * (step <= size)
        yield compute_softmax([math.fsum(column) for column in zip(*rows)])


def generate_exponential_posteriors(rate, totals, evidence, times):
    for row, elapsed in zip(evidence, times):
        totals = [get_decay_factor(rate, elapsed) * y + x for y, x in zip(totals, row)]
        yield compute_softmax(totals)


def generate_markov_posteriors(dwell, start, evidence, times):
    posterior, count = compute_softmax(start), len(start)
    for row, elapsed in zip(evidence, times):
        # In one unit of time, another channel becomes true with probability 1 / dwell.
        move = (1 - get_decay_factor(count / (count - 1) / dwell, elapsed)) / count
        stay = 1 - (count - 1) * move
        prediction = [
            math.fsum(p * (stay if i == j else move) for j, p in enumerate(posterior))
            for i in range(count)
        ]
        posterior = compute_softmax([math.log(p) + x for p, x in zip(prediction, row)])
        yield posterior


def generate_posteriors(window, law, start, evidence, times):
    if isinstance(window, Rectangular):
        return generate_rectangular_posteriors(window.size or round(law), start, evidence, times)
    if isinstance(window, Markov):
        return generate_markov_posteriors(window.dwell, start, evidence, times)
    if isinstance(window, Cumulative):
        return generate_exponential_posteriors(0, start, evidence, times)
    if window.length is None:  # The law counts samples, not time.
        return generate_exponential_posteriors(
            window.scale / law, start, evidence, [1] * len(times)
        )
    return generate_exponential_posteriors(window.scale / window.length, start, evidence, times)


def assert_boundary(decider, before, event, step, posterior, channels, confidence, release):
    """Check one update's selection and event against the thresholds. A floor's column is None."""
    top = max(posterior)
    column = posterior.index(top)
    selected_probability = 0 if before is None else posterior[before]
    if (
        min(
            abs(top - confidence),
            abs(selected_probability - release) if release and selected_probability else 1,
        )
        > ROUNDING
    ):
        if top > confidence:
            assert decider.selected == (column if column < channels else None)
        else:
            assert decider.selected == (
                before if selected_probability > release or not release else None
            )
    if decider.selected == before:
        assert event is None
    else:
        assert (event.deselected, event.selected, event.step) == (before, decider.selected, step)
        subject = before if event.selected is None else event.selected
        assert event.posterior == pytest.approx(posterior[subject], abs=ROUNDING)


WINDOWS = {
    "rectangular": st.builds(Rectangular, st.integers(1, 12)),
    "rectangular by the law": st.just(Rectangular()),
    "exponential": st.builds(Exponential, st.floats(0.5, 100), scale=st.floats(0.25, 5)),
    "exponential by the law": st.builds(Exponential, st.none(), scale=st.floats(0.25, 5)),
    "cumulative": st.just(Cumulative()),
    "markov": st.builds(Markov, st.floats(1, 1e4)),
}


@pytest.mark.parametrize("kind", WINDOWS)
@given(data=st.data())
def test_events_and_posteriors_follow_the_equations(kind, data):
    window = data.draw(WINDOWS[kind])
    noise = data.draw(st.sampled_from([1, 0.33, 1e-4, 500]))
    gap = noise * data.draw(st.floats(0.2, 2.5))
    gain = data.draw(st.just(1) | st.floats(0.5, 3))
    level = noise * data.draw(st.sampled_from([0, -20, 1000]))
    floor = data.draw(st.sampled_from([None, level + gap / 2]))
    channels = data.draw(st.integers(2 if floor is None else 1, 6))
    prior = data.draw(st.none() | st.lists(st.floats(0.01, 100), min_size=6, max_size=6))
    prior = prior and prior[:channels]
    confidence = data.draw(st.floats(0.5, 0.999))
    intervals = data.draw(
        st.just([1]) | st.lists(st.sampled_from([0, 0.25, 1, 2, 7.5]), min_size=1)
    )

    rng, rows = random.Random(data.draw(st.integers(0, 9999))), []
    for label in data.draw(st.lists(st.integers(0, channels), min_size=2, max_size=6)):
        for _ in range(rng.randint(1, 50)):
            rows.append([rng.gauss(level + gap * (i == label), noise) for i in range(channels)])
    times = [rng.choice(intervals) for _ in rows]
    if kind == "markov":  # Only time keeps a posterior above zero, which has no logarithm.
        times = [time if step % 4 else time or 1 for step, time in enumerate(times)]

    none = [] if floor is None else [floor]
    evidence = [[gain * gap / noise**2 * (x - level) for x in row + none] for row in rows]
    start = [math.log(weight) for weight in (prior or [1] * channels) + [1] * len(none)]
    law = decision_time(gap, noise, len(start))
    decider = Decider(
        channels,
        evidence=Gaussian(gap, noise, floor=floor, gain=gain, clip=None),
        window=window,
        confidence=confidence,
        release=confidence,
        prior=prior,
    )
    assert decider.posterior() == pytest.approx(compute_softmax(start))
    for step, expected in enumerate(generate_posteriors(window, law, start, evidence, times)):
        before, event = decider.selected, decider.update(rows[step], times[step])
        assert max(abs(a - b) for a, b in zip(decider.posterior(), expected)) < ROUNDING
        assert_boundary(
            decider, before, event, step + 1, expected, channels, confidence, confidence
        )


@pytest.mark.parametrize("window", [Rectangular(1), Exponential(1), Markov(1)], ids=repr)
@pytest.mark.parametrize("channels", [2, 3, 16, 40])
@pytest.mark.parametrize(
    ("confidence", "release"), [(0.5, 0.5), (0.9, 0.9), (0.95, 0.6), (0.8, 0.2), (0.999, 0.99)]
)
def test_leads_near_a_threshold_are_decided_by_the_posterior(window, channels, confidence, release):
    """With no memory, each sample sets the posterior: from one close rival to many far ones."""
    rng = random.Random(channels)
    decider = Decider(
        channels, evidence=LogLikelihoods(), window=window, confidence=confidence, release=release
    )
    for step in range(300):
        top = rng.choice([confidence, release]) + rng.choice([-1, 1]) * 10 ** rng.uniform(-7, -3)
        rest = [rng.random() ** rng.choice([0, 0, 1, 30]) + 1e-12 for _ in range(channels - 1)]
        if step % 3 == 0:
            rest[0] *= 10 ** rng.uniform(0, 4)
        row = [math.log((1 - top) * weight / sum(rest)) for weight in rest]
        row.insert(step // 50 % 2, math.log(top))
        before, event = decider.selected, decider.update(row)
        assert_boundary(
            decider, before, event, step + 1, decider.posterior(), channels, confidence, release
        )


@pytest.mark.parametrize(
    "window",
    [Markov(), Markov(80), Rectangular(), Rectangular(30), Exponential(), Exponential(30)],
    ids=repr,
)
@pytest.mark.parametrize("evidence", [Gaussian(0.8, 1), Gaussian(0.8, 1, floor=0.4)], ids=repr)
@pytest.mark.parametrize(("channels", "release"), [(3, 0), (3, 0.3), (20, 0.5), (20, 0.85)])
def test_the_fast_path_never_changes_a_decision(window, evidence, channels, release):
    decider = Decider(channels, evidence=evidence, window=window, confidence=0.85, release=release)
    for step, row in enumerate(generate_switching_stream(1, channels, 0.8, 80, 6)[0], 1):
        before, event = decider.selected, decider.update(row)
        assert_boundary(decider, before, event, step, decider.posterior(), channels, 0.85, release)


def test_the_power_law_has_the_papers_figures_and_no_units():
    assert decision_time(0.001, 0.33 * 0.001**0.5) == pytest.approx(445.7, rel=0.02)
    assert decision_time(0.5, 1) == pytest.approx(decision_time(500, 1000))
    assert decision_time(0.5, 1, 2) < decision_time(0.5, 1) < decision_time(0.5, 1, 32)
    assert 1 <= decision_time(1e9, 1e-9) < decision_time(1e-9, 1e9) <= 1e6
