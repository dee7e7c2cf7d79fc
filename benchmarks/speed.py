"""Time per update, on CPython and MicroPython. timing.py has the timed code."""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from array import array
from contextlib import suppress
from itertools import chain
from pathlib import Path
from statistics import mean

from runtimes import ROOT, run_script

from msprt_lite.lab import simulate

from . import timing
from .tables import format_table

PAGE = "figures.md"
MICROPYTHON = "micropython1.29"
SOURCE = Path(timing.__file__).read_text(encoding="utf-8")


def run_cases(name, channel_count, arguments, round_count, **options):
    """Return the microseconds of each batch by label, for CPython and for MicroPython."""
    recording = simulate(channel_count, timing.ROW_COUNT, gap=timing.GAP, dwell=timing.DWELL)
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "stream")
        path.write_bytes(array("d", chain(*recording.samples, map(int, recording.labels))))
        cases = f"generate_{name}_cases(Stream({str(path)!r}, {channel_count}), *{arguments!r})"
        script = f"{SOURCE}\nmeasure_cases({cases}, {round_count}, **{options!r})"
        # A large heap makes each collection slow, so only large cases get one.
        heap_mb = 4 + channel_count // 8 + (arguments[0] // 500 if name == "length" else 0)
        outputs = (
            subprocess.check_output([sys.executable], input=script, cwd=ROOT, text=True),
            run_script(MICROPYTHON, script, heap_size=f"{heap_mb}M"),
        )
    return [dict(json.loads(output)) for output in outputs]


def format_mean(times, label):
    """Return the mean microseconds, or their ratio to the reference case if there is one."""
    value = mean(times[label]) / mean(times.get(timing.REFERENCE, [1]))
    return f"{value:,.{(value < 100) + (value < 10)}f}"


def format_peak(times, label):
    return f"{max(times[label]) / mean(times[label]):.1f}"


def create_timing_table(title, name, columns, round_count, format_cell=format_mean, **options):
    """Return a row for each case. `columns` has a channel count and arguments for each heading."""
    results = [
        run_cases(name, channel_count, arguments, round_count, **options)
        for channel_count, *arguments in columns.values()
    ]
    rows = [
        [label]
        + [
            " / ".join(format_cell(t, label) if label in t else "-" for t in pair)
            for pair in results
        ]
        for label in results[0][0]
        if label != timing.REFERENCE
    ]
    return format_table([title, *columns], *rows)


def create_machine_table():
    processor = platform.processor() or "unknown"
    with suppress(OSError, TypeError):
        processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())[1]
    version = run_script(MICROPYTHON, "import sys; print(*sys.implementation.version[:3], sep='.')")
    system = f"{platform.system()} {platform.machine()}"
    return format_table(
        ["Processor", "Cores", "System", "CPython", "MicroPython, Unix build"],
        [processor, os.cpu_count(), system, platform.python_version(), version.strip()],
    )


def generate_tables(options):
    round_count = 2 if options.quick else 3
    windows = "Markov", "Exponential", "Rectangular", "Cumulative"
    deciders = {"`Decider(8)`": (8, timing.DEFAULT), timing.FIXED: (8, timing.FIXED)}
    rectangular = "Given, `Rectangular(30)`"
    small, large = ({f"{n} channels": (n,) for n in ns} for ns in ((3, 8, 32), (3, 8, 32, 256)))
    yield create_machine_table()
    for title, name, columns in (
        ("Update, µs", "decider", large),
        ("Model, µs", "model", small),
        ("Evidence, over `Decider(8)`", "evidence", {f"`{w}()`": (8, w) for w in windows}),
        ("Option, over none", "option", deciders),
        ("Sample, over a full list", "sample", deciders),
        ("Window length, µs", "length", {f"{n:,}": (3, n) for n in (10, 1000, 100_000)}),
    ):
        passes = 1 if name == "length" else 6  # A learning decider settles in six.
        yield create_timing_table(title, name, columns, round_count, warm_up_passes=passes)
    columns = {"`Decider(8)`": (8, timing.DEFAULT), rectangular: (8, rectangular)}
    yield create_timing_table(
        "Call, µs", "call", columns, round_count, row_count=50, warm_up_passes=1
    )
    title = "Slowest update, over the mean"
    yield create_timing_table(title, "peak", small, 2 * round_count, format_peak, batch_size=1)
    yield create_timing_table("From a cold start, µs", "peak", small, round_count, warm_up_passes=0)
