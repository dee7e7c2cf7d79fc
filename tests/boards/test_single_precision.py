"""Rounding, underflow and overflow on the 32-bit runtimes."""

import json
from pathlib import Path

import portable_cases
import pytest
from runtimes import run_script

import msprt_lite

PRELUDE = f"from msprt_lite import {', '.join(msprt_lite.__all__)}\n"
PRELUDE += Path(portable_cases.__file__).read_text() + "noise = generate_noise(1)\n"
WINDOWS = ["Markov()", "Exponential()", "Rectangular()", "Exponential(30)", "Rectangular(30)"]

pytestmark = pytest.mark.parametrize("runtime", ["float32", "float30"])


def evaluate_script(runtime, script):
    """Return the value of `result` after `script`."""
    return json.loads(run_script(runtime, f"{PRELUDE}{script}\nprint(json.dumps(result))"))


@pytest.mark.parametrize("window", [*WINDOWS, "Cumulative()"])
def test_gap_is_learned_from_the_nearest_rival_despite_underflow(runtime, window):
    script = f"""
decider = Decider(3, window={window})
for _ in range(3000):
    decider.update([level + next(noise) / 16 for level in (-90, -60, -66)])
result = decider.learned()["gap"]
"""
    expected = evaluate_script("cpython3.13", script)
    assert expected == pytest.approx(6, rel=0.2)
    assert evaluate_script(runtime, script) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("window", WINDOWS[:3])
@pytest.mark.parametrize("is_given", [False, True])
@pytest.mark.parametrize(("level", "unit"), [(0, 1), (1e5, 1), (0, 1e6), (0, 1e-6), (1e-6, 1e-9)])
def test_selections_match_cpython_at_any_scale(runtime, window, is_given, level, unit):
    evidence = f"Gaussian({1.5 * unit}, {unit})" if is_given else "Gaussian()"
    script = f"""
decider, result = Decider(3, evidence={evidence}, window={window}), []
for step in range(900):
    steps = [24 * (i == step // 150 % 3) + next(noise) // 4 for i in range(3)]
    decider.update([{level} + {unit} * (x / 16) for x in steps])
    result.append(decider.selected)
"""
    selections, expected = evaluate_script(runtime, script), evaluate_script("cpython3.13", script)
    assert set(expected) >= {0, 1, 2}
    assert sum(a == b for a, b in zip(selections, expected)) > 0.97 * len(expected)


@pytest.mark.parametrize(
    ("window", "level"),
    [
        ("Rectangular(50)", 1e6),
        ("Markov(1000)", 1e6),
        ("Cumulative()", 1e6),
        ("Exponential(50)", 1e4),  # At a higher level, its small decay would be rounded away.
    ],
)
def test_small_differences_survive_on_a_high_level(runtime, window, level):
    scale = 4 if runtime == "float30" else 1  # Its mantissa is two bits shorter.
    script = f"""
decider, result = Decider(3, evidence=Gaussian(1, 1, clip=None), window={window}), []
for _ in range(3000):
    decider.update([{level / scale} + (next(noise) + 10) // 20 / 16 for i in range(3)])
    result += decider.posterior()
"""
    expected = evaluate_script("cpython3.13", script)
    assert evaluate_script(runtime, script) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("outlier", [1e4, 1e30, -3e38])
@pytest.mark.parametrize("step", [0, 100])
def test_outlier_causes_no_event(runtime, outlier, step):
    script = f"""
levels = [(-60, -75, -80)] * 150 + [(-80, -75, -60)] * 15
rows = [[level + next(noise) / 16 for level in row] for row in levels]
rows[{step}][1] = {outlier}
result = [event.selected for event in Decider(3).run(rows)]
"""
    assert evaluate_script(runtime, script) == [0, 2]


@pytest.mark.parametrize(
    "evidence",
    [
        "Gaussian()",
        "Gaussian(2, 1)",
        "Gaussian(2, 1, clip=None)",
        "Gaussian(clip=None)",
        "Gaussian(floor=1)",
        "Probabilities()",
        "Probabilities(floor=0.5)",
        "LogLikelihoods()",
        "LogLikelihoods(floor=0)",
        "Bands([0, 1])",
        "Centroids({0: [0, 0, 1], 1: [0, 1, 0], 2: [1, 0, 0]}, 0.01, max_distance=4)",
        "Linear([[9, 0, 0], [0, 9, 0], [0, -9, 9]], [0, 0, 0])",
    ],
)
def test_extreme_readings_leave_a_valid_posterior(runtime, evidence):
    script = f"""
from random import choice, random, seed
seed(1)
result, input_count = [], {1 if "Bands" in evidence else 3}
for window in {", ".join(WINDOWS)}, Markov(50), Cumulative():
  for options in {{}}, {{"margin": 0.5, "onset_delay": 3, "always_select": True}}:
    decider = Decider(3, evidence={evidence}, window=window, **options)
    for _ in range(15):
        sizes = [choice([0, 1e-40, 1e-14, 1e-6, 1, 1, 1e6, 1e14, 3e38]) for _ in range(3)]
        signs = {[1] if "Probabilities" in evidence else [1, -1]}
        sizes = [size * choice(signs) for size in choice([sizes, sizes[:1] * 3])][:input_count]
        jitter, missing_fraction = choice([0, 0.5]), choice([0, 0, 0.3])
        for _ in range(choice([1, 4, 25])):
            row = [size * (1 - jitter * random()) for size in sizes]
            decider.update([None if random() < missing_fraction else x for x in row])
            if not abs(sum(decider.posterior()) - 1) < 1e-5:
                result.append(repr((window, options, row, decider.posterior())))
        decider.restore(decider.snapshot())
"""
    assert evaluate_script(runtime, script)[:3] == []
