"""CPU time and peak memory of `replay` on logs of each shape. The memory figure needs Linux."""

import json
import re
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from msprt_lite.lab import simulate

from .tables import format_table

PAGE = "logs.md"
ROOT = Path(__file__).resolve().parents[1]
CHANNELS = ["kitchen", "hall", "bedroom", "office"]
UNIX_TIME = 1_700_000_000
# For each shape: the header, and the line from the time, the readings, the label and the index.
SHAPES = {
    "Table": (["time", *CHANNELS], lambda t, row, *_: ",".join(map(str, [t, *row]))),
    "Table with labels": (
        ["time", *CHANNELS, "label"],
        lambda t, row, label, _: ",".join(map(str, [t, *row, label])),
    ),
    "JSON lines": ([], lambda t, row, *_: json.dumps({"t": t, **dict(zip(CHANNELS, row))})),
    "Long format": (
        ["time", "beacon", "rssi"],
        lambda t, row, _, index: f"{t},{CHANNELS[index % 4]},{row[index % 4]}",
    ),
}
# The child reads its own peak, because that of getrusage includes the parent's.
SCRIPT = """
import contextlib, os, sys, time
from msprt_lite.__main__ import main
with open(os.devnull, "w") as sink, contextlib.redirect_stdout(sink):
    assert main(["replay", sys.argv[1]]) == 0
print(time.process_time(), open("/proc/self/status").read())
"""


def write_log(path, shape, row_count):
    header, format_line = SHAPES[shape]
    recording = simulate(CHANNELS, 20_000, gap=1.5)
    samples = [[round(4 * x - 70, 1) for x in sample] for sample in recording.samples]
    with path.open("w") as file:
        print(",".join(header), file=file)
        for index, (row, label) in enumerate(
            islice(cycle(zip(samples, recording.labels)), row_count)
        ):
            print(format_line(UNIX_TIME + index / 4, row, label, index), file=file)


def measure_replay(path, source_directory):
    """Return the CPU seconds and the peak resident megabytes of a new process."""
    command = [sys.executable, "-E", "-S", "-c", SCRIPT, path]
    output = subprocess.check_output(command, cwd=source_directory, text=True)
    return float(output.split()[0]), int(re.search(r"VmHWM:\s*(\d+)", output)[1]) / 1000


def generate_tables(options):
    row_counts = (20_000, 200_000) if options.quick else (200_000, 2_000_000)
    rows = {}
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "log.txt")
        for shape in SHAPES:
            sources = {shape: ROOT}
            if options.reference and shape.startswith("Table"):
                sources[f"{shape}, reference"] = options.reference
            for row_count in row_counts:
                write_log(path, shape, row_count)
                for label, source in sources.items():
                    round_count = 3 if row_count == row_counts[0] else 1
                    seconds, size = min(measure_replay(path, source) for _ in range(round_count))
                    rows.setdefault(label, [label]).append(f"{seconds:.1f} s, {size:.0f} MB")
    yield format_table(["Log, 4 channels", *(f"{n:,} rows" for n in row_counts)], *rows.values())
