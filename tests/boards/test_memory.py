"""The heap and the files that a board needs."""

import pytest
from board_memory import (
    MISSING_READINGS_SCRIPT,
    SNAPSHOT_SCRIPT,
    format_update_script,
    measure_file_sizes,
    measure_minimum_heap,
)
from runtimes import run_script

DEFAULT_SCRIPT = format_update_script()


def test_each_decider_loads_without_the_other(compiled_directory):
    script = format_update_script("m.IntDecider(n, gap=150, noise=100)", reading_type="int")
    integer_files = set(measure_file_sizes(script, compiled_directory)) - {"__init__.mpy"}
    assert integer_files == {"integer.mpy", "integer_viper.py"}
    assert not integer_files & set(measure_file_sizes(DEFAULT_SCRIPT, compiled_directory))


def test_decider_imports_at_most_18_kb(compiled_directory):
    sizes = measure_file_sizes(DEFAULT_SCRIPT, compiled_directory)
    assert sum(sizes.values()) <= 18_000, sizes


def test_memory_does_not_grow_in_100000_updates(compiled_directory):
    script = """
import gc, random
from msprt_lite import Decider
def main():
    decider, allocated, correct_count = Decider(8), [0] * 10, 0
    random.seed(1)
    for t in range(100000):
        true_index = t // 500 % 8
        decider.update([random.random() + 0.4 * (i == true_index) for i in range(8)])
        correct_count += decider.selected == true_index
        if t % 10000 == 9999:
            gc.collect()
            allocated[t // 10000] = gc.mem_alloc()
    print(correct_count, *allocated)
main()
"""
    output = run_script("float30", script, library_directory=compiled_directory, heap_size="32k")
    correct_count, *allocated = map(int, output.split())
    assert correct_count > 90_000
    # The collector is conservative: a stale pointer on the stack can keep a sample or two alive.
    assert max(allocated) <= allocated[0] + 512, allocated


@pytest.mark.parametrize(
    ("script", "limit_kib"),
    [(MISSING_READINGS_SCRIPT, 32), (SNAPSHOT_SCRIPT, 38)],  # An ESP8266 has 38 KiB.
    ids=["missing readings", "snapshot"],
)
def test_minimum_heap(compiled_directory, script, limit_kib):
    assert measure_minimum_heap(script, compiled_directory) <= limit_kib
