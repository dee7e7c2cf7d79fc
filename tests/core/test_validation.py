"""Settings: validation, limits and printing."""

import math
import tracemalloc

import pytest
from streams import generate_switching_stream, parametrize

import msprt_lite
from msprt_lite import (
    Cumulative,
    Decider,
    Exponential,
    Gaussian,
    LogLikelihoods,
    Markov,
    Probabilities,
    Rectangular,
)


def evaluate_code(code):
    return eval(
        code, {"math": math, **{name: getattr(msprt_lite, name) for name in msprt_lite.__all__}}
    )


INVALID_SETTINGS = {
    "channels": [
        *(f"Decider({x})" for x in (0, -1, 2.5, None, [], [1, 1], [1, None], "'ab'", {1, 2})),
        "Decider([[1], [2]])",
        "Decider(x for x in 'ab')",
        "decision_time(1, 1, 1)",
    ],
    "floor": [
        "Decider(1)",
        "Decider(['a'])",
        "Gaussian(floor=math.nan)",
        "Gaussian(floor='1')",
        "LogLikelihoods(floor=-math.inf)",
        "Probabilities(floor=0)",
        "Probabilities(floor=[0.5, 0])",
        "Decider(2, evidence=Gaussian(floor=[1]))",
        "Decider(2, evidence=LogLikelihoods(floor={0: 1}))",
        "Decider(2, evidence=Probabilities(floor={0: 1, 1: 1}), background=[1])",
        "Probabilities(floor=-1, zero=0)",
    ],
    "evidence": [f"Decider(2, evidence={x})" for x in ("Gaussian", "Markov()", 3, (1, 2), "'g'")],
    "window": [f"Decider(2, window={x})" for x in ("Markov", "Gaussian()", 50, (1, 2))],
    "confidence": [f"Decider(2, confidence={x})" for x in (0, 0.49, 1, 95, "math.nan", "'0.9'")],
    "release": [
        f"Decider(2, confidence=0.9, release={x})" for x in (-0.1, 0.91, "math.nan", "'0'")
    ],
    "prior": [
        f"Decider(2, prior={x})"
        for x in (
            [1],
            [1, 1, 1],
            [0, 0],
            [-1, 2],
            "[math.nan, 1]",
            {5: 1},
            1,
            "'ab'",
            [None, 1],
            [],
        )
    ],
    "hold": [f"Decider(2, hold={x})" for x in (-1, "math.nan", "'1'", None)],
    "timeout": [f"Decider(2, timeout={x})" for x in (0, -1, "math.nan", "'1'")],
    "gap": [
        *(f"Gaussian({x}, 1)" for x in (0, -1, "math.nan", "math.inf", "'1'")),
        "decision_time(0, 1)",
    ],
    "noise": [
        "Bands([1], noise=0)",
        "Centroids([[1]], 0)",
        "Centroids([[1]], [1, 1])",
        *(f"Gaussian(1, {x})" for x in (0, -1, "math.nan", [1, 2])),
        "decision_time(1, 0)",
    ],
    "gain": [f"Gaussian(gain={x})" for x in (0, -1, "math.nan", None)],
    "clip": [f"Gaussian(clip={x})" for x in (0, -1, "math.nan", False)],
    "offsets": [
        f"Decider(2, evidence=Gaussian(offsets={x}))"
        for x in ([1], {5: 1}, 1, "[math.nan, 1]", "'ab'")
    ],
    "zero": [f"Probabilities(zero={x})" for x in ("math.nan", None)],
    "size": [f"Rectangular({x})" for x in (0, -1, 2.5, "math.nan", "math.inf", "'9'")],
    "length": [f"Exponential({x})" for x in (0, -1, "math.nan", "'9'")],
    "scale": [f"Exponential(scale={x})" for x in (0, -1, "math.nan", None)],
    "dwell": [f"Markov({x})" for x in (0, -1, "math.nan", "'9'", "9, transitions=[[1]]")],
    "transitions": [
        f"Decider(2, window=Markov(transitions={x}))"
        for x in (
            1,
            [],
            [1, 0],
            [[1]],
            [[1, 0]],
            [[1, 0], [1]],
            [[1, 0], [0.5, 0.4]],
            [[2, -1]] * 2,
        )
    ],
    "edges": [
        f"Decider(3, evidence=Bands({x}))"
        for x in (1, [], [1], [2, 1], [1, 1], "[1, math.nan]", "'12'", {1, 2}, [1, 2, 3])
    ],
    "means": [
        f"Decider(2, evidence=Centroids({x}, 1))"
        for x in (1, {}, [1, 2], [[], []], [[1], [1, 2]], {0: [1]}, {0: [1], 2: [2]}, [[1], [None]])
    ],
    "max_distance": [f"Centroids([[1]], 1, max_distance={x})" for x in (0, -1, "'1'")],
    "weights": [
        f"Decider(2, evidence=Linear({x}, [0] * len({x})))"
        for x in ([1, 2], [[1]], [[1]] * 4, [[1], [1, 2]], "[[1], [math.inf]]")
    ],
    "biases": [f"Linear([[1], [2]], {x})" for x in (0, [0], [0, None])],
    "background": [f"Decider(2, background={x})" for x in ([2], [0, 1], "'a'", [None], [[0]])],
    "always_select": [f"Decider(2, always_select={x})" for x in (None, "'yes'", 2)],
}


@parametrize(
    "code",
    "Gaussian()",
    "Gaussian(gap=2.5, noise=0.5, floor=0.0, offsets=[1.0, 2.0], gain=3.0, clip=None)",
    "Gaussian(offsets={'a': 1.5}, clip=7.5)",
    "Probabilities()",
    "Probabilities(floor=0.5, zero=-128.0)",
    "LogLikelihoods()",
    "LogLikelihoods(floor=0.0)",
    "Rectangular()",
    "Rectangular(size=20)",
    "Exponential()",
    "Exponential(length=2.5, scale=2.0)",
    "Cumulative()",
    "Markov()",
    "Markov(dwell=0.5)",
    "Markov(transitions=[[0.9, 0.1], [0.0, 1.0]])",
    "Gaussian(floor={'a': 1.0, 'b': 2.0})",
    "Probabilities(floor=[0.3, 0.9])",
    "Bands(edges=[1.0, 2.5], noise=0.1)",
    "Centroids(means={'a': [1.0, 0.123456789012]}, noise=[1.0, 2.0], max_distance=4.0)",
    "Centroids(means=[[1.0], [2.0]], noise=0.5)",
    "Linear(weights=[[1.0], [-1.0]], biases=[0.0, 0.5])",
)
def test_settings_print_as_code(code):
    assert repr(evaluate_code(code)) == code


@parametrize("evidence", Gaussian(offsets=[0, 1, 0]), Probabilities(zero=-99), LogLikelihoods())
@parametrize("window", Markov(), Exponential(), Rectangular(), Cumulative())
def test_settings_can_be_shared(evidence, window):
    rows, before = (
        generate_switching_stream(1, 3, 2, 50, 4)[0],
        repr((vars(evidence), vars(window))),
    )
    alone, one, other = (Decider(3, evidence=evidence, window=window) for _ in range(3))
    for row, event in zip(rows, [alone.update(row) for row in rows]):
        other.update([5 * x for x in reversed(row)])
        assert one.update(row) == event
    assert repr((vars(evidence), vars(window))) == before


@parametrize(
    "cause, code",
    *((cause, code) for cause in INVALID_SETTINGS for code in INVALID_SETTINGS[cause]),
)
def test_invalid_setting_is_named(cause, code):
    with pytest.raises((TypeError, ValueError), match=cause):
        evaluate_code(code)


@parametrize(
    "cause, code",
    ("channels", "Decider(10**9)"),
    ("channels", "Decider(range(10**9))"),
    ("size", "Decider(2, window=Rectangular(10**9))"),
    ("size", "Decider(500, window=Rectangular(10**6))"),
)
def test_limits_are_checked_before_allocation(cause, code):
    Decider(2, window=Rectangular())  # Load the modules first.
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=cause):
            evaluate_code(code)
        assert tracemalloc.get_traced_memory()[1] < 500_000
    finally:
        tracemalloc.stop()
