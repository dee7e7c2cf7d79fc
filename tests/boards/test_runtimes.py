"""Every runtime and every build gives CPython's events, and reads every other's snapshots."""

import functools
import json
import subprocess
import sys
from itertools import product
from pathlib import Path

import portable_cases
import pytest
from portable_cases import CALL_COUNT, SNAPSHOT_STEP
from runtimes import PYBRICKS_PRELUDE, ROOT, run_script

import msprt_lite

DOUBLE_PRECISION = ["cpython3.9", "cpython3.13", "micropython1.29", "micropython1.19.1", "wasm"]
SINGLE_PRECISION = ["float32", "float30", "reduced"]
BOARDS = DOUBLE_PRECISION[2:] + SINGLE_PRECISION
IMPORTS = f"import json\nfrom msprt_lite import {', '.join(msprt_lite.__all__)}\n"

MEANS = "{0: [-60, -66, -90], 1: [-90, -60, -66], 2: [-66, -90, -60]}"
EXAMPLES = (
    "{i: [generate_sample('', i, generate_noise(7919 * j)) for j in range(9)] for i in range(3)}"
)
EVIDENCE = {  # code: kind of sample
    "Gaussian()": "levels",
    "Gaussian(gap=6)": "levels",
    "Gaussian(noise=2)": "levels",
    "Gaussian(6, 2)": "levels",
    "Gaussian(6, 2, clip=None)": "levels",
    "Gaussian(floor=-63)": "levels",
    "Gaussian(6, 2, floor=[-63, -64, -62], offsets={0: 0.5})": "levels",
    "Probabilities()": "probabilities",
    "Probabilities(floor=0.25)": "probabilities",
    "LogLikelihoods()": "likelihoods",
    "LogLikelihoods(floor=-1)": "likelihoods",
    "Bands([-78, -63])": "scalar",
    "Bands([-78, -63], noise=2)": "scalar",
    f"Centroids({MEANS}, 6)": "features",
    f"fit_centroids({EXAMPLES})": "features",
    "Linear([[0.25, 0, 0], [0, 0.25, 0], [0, 0, 0.25]], [0, 0.125, 0])": "features",
}
WINDOWS = [
    "Markov()",
    "Markov(50)",
    "Markov(transitions=[[0.98, 0.02, 0], [0, 0.98, 0.02], [0.01, 0.01, 0.98]])",
    "Rectangular()",
    "Rectangular(12)",
    "Exponential()",
    "Exponential(12)",
    "Cumulative()",
]
CONTROLS = "confidence=0.8"  # These cases also call set_enabled, force_selection and configure.
OPTIONS = [
    "",
    "hold=7, timeout=9",
    "release=0.6",
    "always_select=True",
    "margin=0.125",
    "onset_delay=6, release_delay=10",
    "refractory=90",
    CONTROLS,
    "",
]
EXTRA_CASES = [
    ("Gaussian()", "Markov()", "prior=[1, 5, 2]"),
    ("Gaussian()", "Exponential(30)", "background=[2]"),
    ("Probabilities()", "Markov()", "background=[0], onset_delay={1: 3, 2: 9}"),
]
CASES = EXTRA_CASES + [
    (evidence, window, OPTIONS[index % len(OPTIONS)])
    for index, (evidence, window) in enumerate(product(EVIDENCE, WINDOWS))
    # The matrix has no row for "none of these".
    if not ("transitions" in window and ("floor" in evidence or "fit_centroids" in evidence))
]


@functools.cache
def replay_cases(runtime, directory=ROOT, snapshots=None, prelude=""):
    """Return the result of each case. Runtime None is the Python that runs the tests."""
    script = prelude + IMPORTS + Path(portable_cases.__file__).read_text()
    script += f"calls = {{kind: generate_calls(kind) for kind in {set(EVIDENCE.values())}}}\n"
    for index, (evidence, window, options) in enumerate(CASES):
        arguments = f"Decider(3, evidence={evidence}, window={window}, {options})"
        arguments += f", calls[{EVIDENCE[evidence]!r}], {options == CONTROLS}"
        script += f"print(replay_case({arguments}, {snapshots and snapshots[index]!r}))\n"
    if runtime:
        output = run_script(runtime, script, library_directory=directory)
    else:
        output = subprocess.check_output([sys.executable], input=script, cwd=ROOT, text=True)
    results = dict(zip(CASES, map(json.loads, output.splitlines())))
    assert len(results) == len(CASES)
    return results


def expand_selections(events):
    selections = [None] * CALL_COUNT
    for step, selected, _ in events:
        selections[step - 1 :] = [selected] * (CALL_COUNT - step + 1)
    return selections


def list_differences(results, reference, is_equal):
    """Return a line for each case for which `is_equal(result, expected)` is false."""
    lines = []
    for case, expected in reference.items():
        result = results[case]
        if not is_equal(result, expected):
            lines.append(
                f"{case}: {count_differing_steps(result, expected)} steps differ,"
                f" gap {result['gap']}, expected {expected['gap']}"
            )
    return lines


def count_differing_steps(result, expected):
    pairs = zip(expand_selections(result["events"]), expand_selections(expected["events"]))
    return sum(a != b for a, b in pairs)


def has_equal_events(result, expected):
    return result["events"] == expected["events"]


def is_identical(result, expected):
    posterior = pytest.approx(expected["posterior"], abs=1e-6)
    return has_equal_events(result, expected) and result["posterior"] == posterior


def is_within_tolerance(result, expected):
    has_equal_gap = (result["gap"] or 0) == pytest.approx(expected["gap"] or 0, rel=0.02)
    return has_equal_gap and count_differing_steps(result, expected) <= 0.02 * CALL_COUNT


def assert_identical(results, reference):
    differences = list_differences(results, reference, is_identical)
    assert not differences, "\n".join(differences)


def assert_within_tolerance(results, reference):
    """The tolerance for single precision that docs/boards.md states."""
    differences = list_differences(results, reference, has_equal_events)
    print(f"{len(CASES) - len(differences)} of {len(CASES)} cases have identical events")
    failures = list_differences(results, reference, is_within_tolerance)
    assert not failures, "\n".join(failures)
    assert len(differences) <= 0.05 * len(CASES), "\n".join(differences)


def test_cases_cover_every_setting_and_reason():
    code = " ".join(part for case in CASES for part in case)
    other_names = {"Decider", "Event", "IntDecider", "Packet", "decision_time"}
    assert not [name for name in set(msprt_lite.__all__) - other_names if name not in code]
    results = replay_cases(None).values()
    assert sum(len(result["events"]) for result in results) > 6 * len(CASES)
    reasons = {reason for result in results for _, _, reason in result["events"]}
    assert reasons >= {"evidence", "timeout", "disabled", "forced"}


@pytest.mark.parametrize("runtime", DOUBLE_PRECISION)
def test_double_precision_gives_identical_events(runtime):
    assert_identical(replay_cases(runtime), replay_cases(None))


@pytest.mark.parametrize("runtime", SINGLE_PRECISION)
def test_single_precision_gives_the_same_events_within_tolerance(runtime):
    assert_within_tolerance(replay_cases(runtime), replay_cases(None))


def test_compiled_package_gives_identical_events_and_snapshots(compiled_directory):
    results = replay_cases("micropython1.29", compiled_directory)
    assert_identical(results, replay_cases(None))
    for case, expected in replay_cases("micropython1.29").items():
        assert (
            json.loads(results[case]["snapshot"]).keys() == json.loads(expected["snapshot"]).keys()
        )
    snapshots = tuple(result["snapshot"] for result in results.values())
    assert_identical(resume_cases(None, snapshots, results), results)


def test_compiled_package_in_single_precision(compiled_directory):
    assert_within_tolerance(replay_cases("float30", compiled_directory), replay_cases(None))


def test_circuitpython_library(circuitpython_directory):
    assert_within_tolerance(replay_cases("reduced", circuitpython_directory), replay_cases(None))


def test_pybricks_module(pybricks_directory):
    results = replay_cases("reduced", pybricks_directory, prelude=PYBRICKS_PRELUDE)
    assert_within_tolerance(results, replay_cases(None))


def resume_cases(runtime, snapshots, original_results):
    """Continue from `snapshots`, and prepend the events that came before them."""
    results = {}
    for case, result in replay_cases(runtime, snapshots=snapshots).items():
        earlier = [event for event in original_results[case]["events"] if event[0] <= SNAPSHOT_STEP]
        results[case] = {**result, "events": earlier + result["events"]}
    return results


@pytest.mark.parametrize(
    ("writer", "reader"), [*zip([None, *BOARDS], [*BOARDS, None]), (None, "reduced")]
)
def test_snapshots_move_between_runtimes(writer, reader):
    original = replay_cases(writer)
    results = resume_cases(reader, tuple(each["snapshot"] for each in original.values()), original)
    is_exact = not {writer, reader} & set(SINGLE_PRECISION)
    (assert_identical if is_exact else assert_within_tolerance)(results, original)


@pytest.mark.parametrize("runtime", SINGLE_PRECISION)
def test_restore_in_single_precision_is_exact(runtime):
    original = replay_cases(runtime)
    snapshots = tuple(result["snapshot"] for result in original.values())
    assert_identical(resume_cases(runtime, snapshots, original), original)


@pytest.mark.parametrize("runtime", BOARDS)
@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("default", ""),
        ("probabilities", "evidence=Probabilities()"),
        ("rectangular", "window=Rectangular(10)"),
    ],
)
def test_snapshots_of_format_1_are_migrated(compiled_directory, runtime, name, settings):
    text = (ROOT / f"tests/support/snapshots/1-{name}.json").read_text()
    script = f"""{IMPORTS}
decider = Decider(["kitchen", "hall", "bedroom"], {settings})
decider.restore(json.loads({text!r}))
print(decider.selected, "%.3f %.3f" % (decider.posterior()[1], decider.learned()["confidence"]))
print([(event.step, event.selected) for event in decider.run([[0.25, 0.25, 0.5]] * 30)])
"""
    expected = run_script("cpython3.13", script)
    assert expected.startswith("hall")
    assert "bedroom" in expected
    assert run_script(runtime, script, library_directory=compiled_directory) == expected


@pytest.mark.parametrize("runtime", BOARDS)
def test_sample_types_printing_and_errors_match_cpython(compiled_directory, runtime):
    script = """
from array import array
decider = Decider(["a", "\\u00e9"], window=Rectangular(9))
for convert in tuple, bytearray, lambda row: array("h", row), lambda row: array("f", row):
    decider.reset()
    print([event.selected for event in decider.run([convert([9, 1])] * 20)])
data = json.loads(json.dumps(decider.snapshot()))
print(repr(Gaussian(2, 1, clip=None)), repr(Rectangular(5)), repr(Bands([1, 2])))
print(repr(Event("a", None, 3, 0.5)), Event(0, 1, 2, 0.5) == Event(0, 1, 2, 0.5))
for invalid_call in (
    lambda: Decider("ab"),
    lambda: Decider(2, window=Markov),
    lambda: Decider(2, margin=-1),
    lambda: Markov("9"),
    lambda: Markov(float("nan")),
    lambda: Bands([2, 1]),
    lambda: fit_centroids({"a": [[1]], "b": []}),
    lambda: decider.set_enabled("c", False),
    lambda: decider.update([1]),
    lambda: decider.update([1, "2"]),
    lambda: decider.update({"c": 1}),
    lambda: decider.update([1, 2], None),
    lambda: decider.restore(dict(data, window={})),
    lambda: decider.restore(dict(data, channels=None)),
):
    try:
        invalid_call()
        print("accepted")
    except TypeError as error:
        print("TypeError", str(error)[:18])
    except ValueError as error:
        print("ValueError", str(error)[:18])
decider.restore(data)
decider.update([3e38, -1e308])
print(decider.selected)
"""
    expected = run_script("cpython3.13", IMPORTS + script)
    assert "accepted" not in expected
    for directory in ROOT, compiled_directory:
        assert run_script(runtime, IMPORTS + script, library_directory=directory) == expected


@pytest.mark.parametrize("runtime", BOARDS)
def test_import_star_provides_only_public_names(compiled_directory, runtime):
    script = "from msprt_lite import *\nprint(*[name for name in dir() if name[0] != '_'])"
    # Up to 1.25, MicroPython ignores `__all__` and copies only the names that are loaded.
    expected = set(msprt_lite.__all__ if runtime in ("micropython1.29", "wasm") else ())
    for directory in ROOT, compiled_directory:
        assert set(run_script(runtime, script, library_directory=directory).split()) == expected


@pytest.mark.parametrize("runtime", SINGLE_PRECISION)
@pytest.mark.parametrize("settings", ["", "evidence=Gaussian(6, 2), window=Exponential(12)"])
def test_step_count_passes_the_largest_small_integer(runtime, settings):
    offset = 2**30 - 1500
    script = f"""{IMPORTS}{Path(portable_cases.__file__).read_text()}
decider, reference = Decider(3, {settings}), Decider(3, {settings})
decider._countdown_end += {offset}  # in place of that many updates
for sample, elapsed in generate_calls("levels") * 6:
    event, expected = decider.update(sample, elapsed), reference.update(sample, elapsed)
    assert decider.selected == reference.selected
    if event:
        print(event.step, expected.step)
        decider.restore(json.loads(json.dumps(decider.snapshot())))
"""
    steps = [list(map(int, line.split())) for line in run_script(runtime, script).splitlines()]
    differences = [step - expected for step, expected in steps]
    assert steps[-1][1] > 3000
    if runtime == "reduced":  # Without long integers the count restarts once.
        assert differences[0] == offset
        assert len(set(differences)) == 2
    else:
        assert set(differences) == {offset}
