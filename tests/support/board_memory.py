"""Heap requirements on a 32-bit runtime, for the tests and the benchmark."""

from pathlib import Path

from runtimes import ScriptError, run_script

# A stream whose true channel changes every 200 samples, with a fraction of its readings missing.
UPDATE_SCRIPT = """
import gc, sys
from random import random, seed
import msprt_lite as m
def create_decider(n):
    decider = {constructor}
    for t in range({sample_count}):
        decider.update([
            None if random() < {missing_fraction}
            else {reading_type}(1 + 346 * random() + 150 * (i == t // 200 % n))
            for i in range(n)
        ])
    assert decider.selected == ({sample_count} - 1) // 200 % n
    return decider
seed(1)
channel_count = {channel_count}
decider = create_decider(channel_count)
"""
SAVE_AND_RESTORE = """
import json
text, selected = json.dumps(decider.snapshot()), decider.selected
decider = m.Decider(3)
decider.restore(json.loads(text))
decider.update([200 + 150 * (i == selected) for i in range(3)])
assert decider.selected == selected
"""
PRINT_MODULES = """
print(*[name for name in sys.modules if name.startswith("msprt_lite") and sys.modules[name]])
"""


def format_update_script(
    constructor="m.Decider(n)",
    channel_count=8,
    missing_fraction=0,
    reading_type="float",
    sample_count=1000,
):
    return UPDATE_SCRIPT.format(**locals())


MISSING_READINGS_SCRIPT = format_update_script(missing_fraction=0.2)
SNAPSHOT_SCRIPT = format_update_script(channel_count=3) + SAVE_AND_RESTORE


def measure_file_sizes(script, library_directory, runtime="float30"):
    """Return the size in bytes of each file of msprt_lite that `script` imports."""
    output = run_script(runtime, script + PRINT_MODULES, library_directory=library_directory)
    stems = {name.partition(".")[2] or "__init__" for name in output.splitlines()[-1].split()}
    paths = sorted(Path(library_directory).glob("msprt_lite/*.*py"))
    return {path.name: path.stat().st_size for path in paths if path.stem in stems}


def measure_minimum_heap(script, library_directory, runtime="float30"):
    """Return the smallest heap in KiB in which `script` runs, as it does in the next three sizes.

    Because of fragmentation, a script can fail in a larger heap than one in which it runs.
    """
    success_count = 0
    for size in range(4, 256):
        try:
            run_script(runtime, script, library_directory=library_directory, heap_size=f"{size}k")
            success_count += 1
        except ScriptError as error:
            if "MemoryError" not in str(error):
                raise
            success_count = 0
        if success_count == 4:
            return size - 3
    raise ValueError("script needs a heap of more than 256 KiB")
