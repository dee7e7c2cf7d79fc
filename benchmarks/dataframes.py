"""The time and memory of `select_rows`, beside a bare loop over `update`."""

import time
import tracemalloc

import pandas as pd
import polars as pl

from msprt_lite import Decider, Exponential, Gaussian
from msprt_lite.lab import select_rows
from msprt_lite.lab.simulation.streams import Shape, generate_stream

from .tables import format_table

PAGE = "tables.md"
CHANNELS = ["a", "b", "c", "d"]
DECIDERS = {
    "`Decider(4)`": {},
    "`Exponential(30)`, given levels": {"evidence": Gaussian(1, 1), "window": Exponential(30)},
}


def create_tables(row_count):
    shape = Shape(len(CHANNELS), 1, 200, row_count // 150)
    readings = generate_stream("White noise", shape, seed=0).readings[:row_count]
    index = pd.date_range("2026-01-01", periods=row_count, freq="1s")
    return {
        "pandas": pd.DataFrame(readings, columns=CHANNELS),
        "pandas, `DatetimeIndex`": pd.DataFrame(readings, index, CHANNELS),
        "Polars": pl.DataFrame(readings, CHANNELS, orient="row"),
        "NumPy": readings,
    }


def update_rows(decider, rows):
    update = decider.update
    for row in rows:
        update(row)


def measure_seconds(function, options, table):
    decider, start = Decider(CHANNELS, **options), time.process_time()
    function(decider, table)
    return time.process_time() - start


def measure_bytes_per_row(table):
    tracemalloc.start()
    try:
        select_rows(Decider(CHANNELS, **DECIDERS["`Exponential(30)`, given levels"]), table)
        return tracemalloc.get_traced_memory()[1] / len(table)
    finally:
        tracemalloc.stop()


def generate_tables(options):
    row_count, round_count = (100_000, 1) if options.quick else (1_000_000, 2)
    tables, small_tables = create_tables(row_count), create_tables(row_count // 10)
    rows = tables["NumPy"].tolist()
    cells = {name: [] for name in tables}
    for settings in DECIDERS.values():
        cases = [(update_rows, rows), *((select_rows, table) for table in tables.values())]
        rounds = [[measure_seconds(f, settings, x) for f, x in cases] for _ in range(round_count)]
        bare_seconds, *seconds = map(min, zip(*rounds))
        for name, duration in zip(tables, seconds):
            cells[name].append(f"{duration / bare_seconds:.2f}")
    for name in tables:
        cells[name] += [f"{measure_bytes_per_row(x[name]):.0f}" for x in (small_tables, tables)]
    memory_headings = [f"Bytes per row, {count:,} rows" for count in (row_count // 10, row_count)]
    yield format_table(
        ["Table", *(f"Time, {name}" for name in DECIDERS), *memory_headings],
        *([name, *row] for name, row in cells.items()),
    )
