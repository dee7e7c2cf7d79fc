"""The figures of docs/boards.md. Needs the runtimes of ./check, and the Cortex-M toolchain."""

import subprocess
import tempfile
from itertools import product
from pathlib import Path

import board_memory
import build_runtimes
import runtimes
from board_memory import format_update_script, measure_file_sizes, measure_minimum_heap
from runtimes import ROOT, run_script

from benchmarks import instructions
from benchmarks.tables import format_kilobytes, format_table
from micropython import build
from msprt_lite import Decider, Gaussian, IntDecider
from msprt_lite.lab.evaluation.replay import collect_selections
from msprt_lite.lab.evaluation.scoring import Score
from msprt_lite.lab.simulation.streams import Shape, generate_stream

PAGE = "boards.md"
GIVEN = "m.Decider(n, evidence=m.Gaussian(150, 100), window=m.{})"
INT_DECIDER = format_update_script("m.IntDecider(n, gap=150, noise=100)", reading_type="int")
MEMORY_CASES = {
    "`Decider(8)`": format_update_script(),
    "20% of the readings missing": board_memory.MISSING_READINGS_SCRIPT,
    "`Decider(3)`, snapshot saved and restored": board_memory.SNAPSHOT_SCRIPT,
    "Given gap and noise, `Exponential(30)`": format_update_script(GIVEN.format("Exponential(30)")),
    "Given gap and noise, `Rectangular(30)`": format_update_script(GIVEN.format("Rectangular(30)")),
    "`IntDecider(8)`": INT_DECIDER,
}
PRINT_INSTANCE_SIZE = """
gc.collect()
allocated = gc.mem_alloc()
second = create_decider(channel_count)
gc.collect()
print(gc.mem_alloc() - allocated)
"""
MICROBIT_SCRIPT = """
import gc
from utime import ticks_diff, ticks_us
gc.collect()
start = gc.mem_free()
from int_decider import IntDecider
decider = IntDecider(8, gap=70, noise=100)
gc.collect()
free = gc.mem_free()
row = [70] + [0] * 7
t = ticks_us()
for _ in range(100):
    decider.update(row)
print(start - free, free, ticks_diff(ticks_us(), t) * 10 // 64)
"""  # The emulator's clock gives each instruction 64 ns.


def build_frozen_runtime(directory, mpy_cross):
    """Build float30 with the library frozen by micropython/manifest.py."""
    manifest_path = directory / "manifest.py"
    manifest_path.write_text(f"include({str(ROOT / 'micropython/manifest.py')!r}, viper=False)")
    (directory / "README.md").touch()  # The build takes this as the presence of micropython-lib.
    build_runtimes.build_runtime(
        "float30",
        runtimes.get_executable_path("frozen"),
        runtimes.RUNTIME_DIRECTORY / "source",
        FROZEN_MANIFEST=manifest_path,
        MICROPY_MPYCROSS=mpy_cross,
        MPY_LIB_DIR=directory,
    )


def create_memory_table(compiled_directory, builds):
    """`builds` has a library directory and a runtime for each heading."""
    rows = []
    for label, script in MEMORY_CASES.items():
        heaps = [f"{measure_minimum_heap(script, *each)} KiB" for each in builds.values()]
        file_size = sum(measure_file_sizes(script, compiled_directory).values())
        script += PRINT_INSTANCE_SIZE
        instance_size = run_script("float30", script, library_directory=compiled_directory)
        rows.append([label, *heaps, format_kilobytes(file_size), format_kilobytes(instance_size)])
    return format_table(["Minimum heap", *builds, "Files", "Each further decider"], *rows)


def create_instruction_table(compiled_directory, processors):
    def format_counts(runtime, label):
        mean, peak = instructions.count_instructions(runtime, label, compiled_directory)
        return f"{mean / 1000:.1f}k ({peak / 1000:.1f}k)"

    rows = [
        [label, *(format_counts(runtime, label) for runtime in processors.values())]
        for label in instructions.CASES
    ]
    return format_table(["Instructions per update, mean (peak)", *processors], *rows)


def create_single_file_table(directory, mpy_cross):
    rows = []
    for name, source in (
        ("pybricks/msprt_lite.py", build.generate_pybricks_source()),
        ("int_decider.py", build.generate_int_decider_source()),
    ):
        source_path = directory / Path(name).name
        source_path.write_text(source)
        subprocess.run([mpy_cross, source_path], check=True)
        rows.append(
            [
                f"`{name}`",
                format_kilobytes(len(source)),
                format_kilobytes(source_path.with_suffix(".mpy").stat().st_size),
            ]
        )
    return format_table(["Single file", "Source", "Bytecode"], *rows)


def create_microbit_table(directory):
    (directory / "int_decider.py").write_text(build.generate_int_decider_source())
    output = run_script("microbit", MICROBIT_SCRIPT, library_directory=directory)
    used, free, instruction_count = map(int, output.split())
    return format_table(
        ["micro:bit, 8 channels", "RAM", "RAM left", "Instructions per update"],
        [
            "`int_decider.py`",
            format_kilobytes(used),
            format_kilobytes(free),
            f"{instruction_count / 1000:.1f}k",
        ],
    )


def compute_loss_ratio(channel_count, d_prime, dwell, segment_count):
    """Return IntDecider's loss over Decider's in white noise, both given the gap and the noise."""
    shape = Shape(channel_count, d_prime, dwell, segment_count)
    labels, readings = generate_stream("White noise", shape, [channel_count, dwell])
    samples, gap = (100 * readings).round().astype(int).tolist(), round(100 * d_prime)
    integer_loss, float_loss = (
        Score().add(labels.tolist(), collect_selections(decider, samples)).get_padded_loss()
        for decider in (
            IntDecider(channel_count, gap=gap, noise=100),
            Decider(channel_count, evidence=Gaussian(gap, 100)),
        )
    )
    return integer_loss / float_loss


def create_loss_table():
    d_primes, rows = (0.7, 1.2, 2, 4), []
    for channel_count, dwell in product((3, 8), (150, 1000)):
        ratios = [compute_loss_ratio(channel_count, d_prime, dwell, 200) for d_prime in d_primes]
        rows.append([f"{channel_count} channels, dwell {dwell}", *(f"{x:.2f}" for x in ratios)])
    return format_table(
        ["Loss, integer / float", *(f"d' = {d_prime}" for d_prime in d_primes)], *rows
    )


def generate_tables(options):
    runtimes.install_runtimes(build_runtimes.CORTEX_M_CONFIGURATIONS)
    mpy_cross = runtimes.require_runtime("micropython1.29").with_name("mpy-cross")
    with tempfile.TemporaryDirectory() as root:

        def create_directory():
            return Path(tempfile.mkdtemp(dir=root))

        compiled_directory = create_directory()
        build.compile_package(compiled_directory, mpy_cross)
        builds = {"`.mpy`": (compiled_directory, "float30")}
        processors = {"Cortex-M4F": "cortex-m4f"}
        if not options.quick:
            build_frozen_runtime(create_directory(), mpy_cross)
            builds["`.mpy`, float32"] = compiled_directory, "float32"
            builds["Source"] = ROOT, "float30"
            builds["Frozen"] = create_directory(), "frozen"
            processors = {"Cortex-M0+": "cortex-m0", **processors}
        yield create_memory_table(compiled_directory, builds)
        yield create_instruction_table(compiled_directory, processors)
        if options.quick:
            return
        yield create_single_file_table(create_directory(), mpy_cross)
        yield create_microbit_table(create_directory())
    yield create_loss_table()
