"""IntDecider as viper, as bytecode and as a single file, compared with CPython."""

import pytest
from runtimes import PYBRICKS_PRELUDE, ROOT, run_script

IMPORT = "from msprt_lite import IntDecider\n"
IMPORT_SINGLE_FILE = "from int_decider import IntDecider\n"
DISABLE_VIPER = "import sys\nsys.modules['msprt_lite.integer_viper'] = None\n"
BUILDS = {  # name: runtime, first lines of the script
    "viper 1.29": ("micropython1.29", IMPORT),
    "viper 1.19.1": ("micropython1.19.1", IMPORT),
    "viper float32": ("float32", IMPORT),
    "viper float30": ("float30", IMPORT),
    "bytecode 1.29": ("micropython1.29", DISABLE_VIPER + IMPORT),
    "bytecode wasm": ("wasm", IMPORT),
    "bytecode reduced": ("reduced", IMPORT),
    "single file reduced": ("reduced", IMPORT_SINGLE_FILE),
    "single file micro:bit": ("microbit", IMPORT_SINGLE_FILE),
}
HEAP_LOCK = "from micropython import heap_lock, heap_unlock\n"
NO_HEAP_LOCK = "heap_lock = heap_unlock = int\n"

# Noise, then outliers, then only extremes. The generator itself allocates nothing.
STREAM_SCRIPT = """
from array import array
def print_digest(sample, gap, noise):
    decider = IntDecider(4, gap=gap, noise=noise)
    seed = change_count = digest = 0
    heap_lock()
    for t in range(3000):
        for i in range(4):
            seed = (seed * 1021 + 24631) % 1048573
            is_true = i == t // 100 % 4
            x = seed % 347 - 173 + 90 * is_true
            if t > 1000 and seed % 41 == 0:
                x = seed % 98304 - 32768
            if t > 2000:
                x = 65535 if is_true else -32768
            sample[i] = x
        if decider.update(sample):
            change_count += 1
            digest = (digest * 31 + t * 4 + decider.selected) % 1048573
    heap_unlock()
    print(change_count, digest)
print_digest([0] * 4, 90, 100)
print_digest(array("i", [0] * 4), 3, 1)
print_digest([0] * 4, 98303, 98303)
"""

# The deepest window that is accepted, with the totals at both of its ends.
MAXIMUM_DEPTH_SCRIPT = """
decider = IntDecider(2, gap=67, noise=86000)
def repeat_sample(sample):
    heap_lock()
    for _ in range(9000):
        decider.update(sample)
    heap_unlock()
    print(decider.selected)
repeat_sample((65535, -32768))
repeat_sample((-32768, 65535))
"""

SAMPLE_TYPES_SCRIPT = """
from array import array
def print_last_change(rows, invalid=()):
    decider = IntDecider(2, gap=20, noise=20)
    for t in range(60):
        for sample in invalid:
            try:
                decider.update(sample)
                print("accepted", sample)
            except (TypeError, ValueError):
                pass
        if decider.update(rows[t // 30]):
            last = t
    print(last)
a, b = (20, 0), (0, 20)
print_last_change([a, b])
for code in "bBhHiIlL":
    rows = array(code, a), array(code, b)
    print_last_change(rows)
invalid = None, 7, "ab", [], [1], [1, 2, 3], array("b", b"a"), array("f", a)
invalid += [900, 1.0], [900, None], [900, "1"], [900, 65536], [900, -32769]
print_last_change([a, b], invalid)
"""

SETTINGS_SCRIPT = """
for count in 2, 256:
    for gap in 1, 67, 1200, 98303:
        for noise in 1, 600, 9000, 98303:
            for dwell in None, 20, 1073741823:
                try:
                    print(IntDecider(count, gap=gap, noise=noise, dwell=dwell)._state[:4])
                except ValueError as error:
                    print(error)
"""


def run_on_cpython(script):
    return run_script("cpython3.9", IMPORT + NO_HEAP_LOCK + script)


@pytest.fixture(params=BUILDS)
def run_on_board(request, int_decider_directory):
    runtime, prelude = BUILDS[request.param]
    directory = int_decider_directory if prelude == IMPORT_SINGLE_FILE else ROOT
    return lambda code: run_script(runtime, prelude + HEAP_LOCK + code, library_directory=directory)


def test_selections_match_cpython_with_the_heap_locked(run_on_board):
    expected = run_on_cpython(STREAM_SCRIPT)
    assert all(int(line.split()[0]) >= 10 for line in expected.splitlines())
    assert run_on_board(STREAM_SCRIPT) == expected


def test_largest_totals_allocate_nothing(run_on_board):
    assert run_on_board(MAXIMUM_DEPTH_SCRIPT) == "0\n1\n"


def test_integer_types_agree_and_invalid_samples_change_no_state(run_on_board):
    expected = run_on_cpython(SAMPLE_TYPES_SCRIPT)
    (step,) = set(expected.split())
    assert 30 < int(step) < 60
    assert run_on_board(SAMPLE_TYPES_SCRIPT) == expected


def test_thresholds_match_cpython_without_long_integers_or_arrays(int_decider_directory):
    script = PYBRICKS_PRELUDE + IMPORT_SINGLE_FILE + SETTINGS_SCRIPT
    output = run_script("reduced", script, library_directory=int_decider_directory)
    assert output == run_on_cpython(SETTINGS_SCRIPT)


@pytest.mark.parametrize("name", [name for name in BUILDS if not name.startswith("single file")])
def test_viper_is_used_where_the_port_has_it(name, compiled_directory):
    runtime, prelude = BUILDS[name]
    script = """
import sys
viper = sys.modules.get("msprt_lite.integer_viper")
print(IntDecider.update is getattr(viper, "update", None))
"""
    for directory in ROOT, compiled_directory:
        output = run_script(runtime, prelude + script, library_directory=directory)
        assert output == f"{name.startswith('viper')}\n"
