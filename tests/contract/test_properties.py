"""What holds for any input, evidence and window; and the bound on the slowest update."""

import json
import math
import os
import random
import statistics
import sys

import pytest
from combinations import EVIDENCE, FEATURE_EVIDENCE, OPTIONS, TRANSITIONS, WINDOWS, get_arguments
from hypothesis import given
from hypothesis import strategies as st
from streams import assert_paired, generate_switching_stream

import msprt_lite
from msprt_lite import (
    Decider,
    Exponential,
    Gaussian,
    LogLikelihoods,
    Markov,
    Probabilities,
    Rectangular,
)

missing = st.sampled_from([None, math.nan, math.inf, -math.inf])
extreme = st.sampled_from([0, 5e-324, 1e-300, 1e-30, 1e-15, 1e14, 1e15, 1e30, 1.7e308, 10**400])
readings = st.one_of(
    st.floats(-5, 5), st.integers(-3, 3), st.floats(), extreme, extreme.map(lambda x: -x), missing
)
rows = st.lists(readings, min_size=4, max_size=4)
samples = st.one_of(rows, rows.map(tuple), st.dictionaries(st.integers(0, 3), readings), st.none())
times = st.just(1) | st.sampled_from([0, 5e-324, 1e-30, 1e-3, 0.5, 3, 1e6, 1e15])
# Each segment repeats a sample, with or without noise, so that the estimator adapts to it.
segments = st.lists(
    st.tuples(samples, times, st.sampled_from([1, 1, 2, 5, 40]), st.sampled_from([0, 0, 0.3])),
    max_size=12,
)


def scale_sample(sample, channels, is_scores, get_factor):
    def scale_reading(x):
        if x is None or x == 10**400 or x == -(10**400):
            return abs(x) if is_scores and x else x
        return abs(x * get_factor()) if is_scores else x * get_factor()

    if isinstance(sample, dict):
        return {key: scale_reading(x) for key, x in sample.items() if key < channels}
    return sample and type(sample)(map(scale_reading, sample[:channels]))


@pytest.mark.parametrize("evidence", EVIDENCE + FEATURE_EVIDENCE, ids=repr)
@given(
    window=st.sampled_from([*WINDOWS, TRANSITIONS]),
    channels=st.integers(1, 4),
    options=st.sampled_from(OPTIONS),
    segments=segments,
)
def test_any_input_leaves_a_valid_posterior(evidence, window, channels, options, segments):
    if (
        evidence in FEATURE_EVIDENCE
        or window == TRANSITIONS
        or {"prior", "background"} & {*options}
    ):
        channels = 3
    elif evidence.floor is None and "always_select" not in options:
        channels = max(channels, 2)
    arguments = get_arguments(evidence, window, **options)
    decider, restored = (Decider(channels, **arguments) for _ in range(2))
    rng, events, is_scores = random.Random(0), [], isinstance(evidence, Probabilities)
    for sample, elapsed, repeats, noise in segments:
        # Whatever state a decider can reach, a snapshot can hold.
        restored.restore(json.loads(json.dumps(decider.snapshot(), allow_nan=False)))
        for _ in range(repeats):
            row = scale_sample(
                sample, decider.input_count, is_scores, lambda noise=noise: rng.gauss(1, noise)
            )
            events.append(decider.update(row, elapsed))
            restored.update(row, elapsed)
            posterior = decider.posterior()
            assert all(0 <= p <= 1 for p in posterior)
            assert abs(sum(posterior) - 1) < 1e-9
            assert events[-1] is None or 0 <= events[-1].posterior <= 1
            assert events[-1] is None or events[-1].step == len(events)
        assert (restored.selected, restored.posterior()) == (decider.selected, decider.posterior())
        assert all(x is None or math.isfinite(x) for x in decider.learned().values())
    events = list(filter(None, events))
    assert_paired(events)
    assert decider.selected == (events[-1].selected if events else None)


@pytest.mark.parametrize("evidence", [Gaussian(2, 1, clip=None), LogLikelihoods()], ids=repr)
@pytest.mark.parametrize("window", WINDOWS, ids=repr)
def test_large_readings_that_cancel_leave_a_valid_posterior(evidence, window):
    decider = Decider(2, evidence=evidence, window=window)
    for row in [[1, 0]] * 3 + [[1.7e308, -1.7e308]] * 30 + [[-1.7e308, 1.7e308]] * 30:
        decider.update(row)
        assert sum(decider.posterior()) == pytest.approx(1)


def count_lines_per_update(decider, rows):
    package, counts = os.path.dirname(msprt_lite.__file__), []

    def trace_line(frame, event, _):
        counts[-1] += event == "line"
        return trace_line

    def trace_call(frame, event, _):
        return trace_line if frame.f_code.co_filename.startswith(package) else None

    tracer = sys.gettrace()
    sys.settrace(trace_call)
    try:
        for row in rows:
            counts.append(0)
            decider.update(row)
    finally:
        sys.settrace(tracer)
    return counts


@pytest.mark.parametrize("evidence", [EVIDENCE[i] for i in (0, 3, 4, 6, 8, 10)], ids=repr)
@pytest.mark.parametrize("window", WINDOWS, ids=repr)
@pytest.mark.parametrize("channels", [2, 32])
def test_no_update_does_over_twelve_times_the_median_work(evidence, window, channels):
    # A weak signal, then a strong one and back: a window that follows the power law resizes.
    rows = [
        row
        for gap in (0.6, 4, 0.6)
        for row in generate_switching_stream(1, channels, gap, 50, 3)[0]
    ]
    if isinstance(evidence, Probabilities):
        rows = [[math.exp(x) for x in row] for row in rows]
    counts = count_lines_per_update(Decider(channels, evidence=evidence, window=window), rows)
    maximum, median = max(counts[1:]), statistics.median(counts)
    assert maximum <= 12 * median, f"step {counts.index(maximum) + 1}"


@pytest.mark.parametrize("evidence", [EVIDENCE[i] for i in (0, 4, 10)], ids=repr)
@pytest.mark.parametrize("window", [Markov(50), Rectangular(12), Exponential(12)], ids=repr)
def test_rare_missing_reading_or_outlier_is_within_the_work_bound(evidence, window):
    for channels in 2, 5, 32:
        rows = generate_switching_stream(1, channels, 2, 60, 3)[0]
        for step in range(20, len(rows), 17):
            rows[step][step % channels] = 1000 if step % 2 else None
        Decider(2).update(None)  # Load the module for missing readings first.
        counts = count_lines_per_update(Decider(channels, evidence=evidence, window=window), rows)
        assert max(counts) <= 8 * statistics.median(counts), f"{channels} channels"


def test_long_window_shrinks_incrementally():
    decider = Decider(3, window=Rectangular())
    list(decider.run(generate_switching_stream(1, 3, 0.15, 1500, 3)[0]))
    before = decider.learned()
    counts = count_lines_per_update(decider, generate_switching_stream(2, 3, 3, 100, 25)[0])
    assert before["length"] > 10 * decider.learned()["length"]
    assert max(counts) <= 8 * statistics.median(counts)
