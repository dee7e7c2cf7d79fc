"""Run a decider over the rows of a table."""

from __future__ import annotations

import sys
from collections.abc import Hashable, Iterator, Sequence
from operator import length_hint
from typing import TYPE_CHECKING, Any

import numpy as np

from .._checks import list_names
from ..recordings.tables import Array, Table
from .replay import collect_selections

if TYPE_CHECKING:
    from ...decider import Decider

CHUNK_ROWS = 256  # Converted to lists at a time: few enough not to trigger garbage collections.


def select_rows(
    decider: Decider[Any],
    table: Any,
    *,
    time: Hashable = None,
    columns: Sequence[Hashable] | None = None,
) -> Any:
    """Update `decider` with each row, and return the selection after each.

    The result is a Series on the table's index for pandas, and otherwise a list. Columns match
    channels by name, unless `columns` lists the inputs in order. The times, inferred as in
    `read_table`, give `elapsed` in seconds, or in the time unit of a decider from `tune`.
    """
    source = Table(table, time)
    names = find_input_columns(decider, source, columns)
    readings = [source.get_readings(name) for name in names]
    intervals = compute_intervals(decider, source, names)
    selections: list[Any] = []
    for start in range(0, source.row_count, CHUNK_ROWS):
        chunk = slice(start, start + CHUNK_ROWS)
        rows = np.transpose([column[chunk] for column in readings]).tolist()
        samples: Iterator[list[float]] = iter(rows)
        try:
            elapsed = None if intervals is None else intervals[chunk].tolist()
            selections += collect_selections(decider, samples, elapsed)
        except ValueError as error:
            position = start + len(rows) - length_hint(samples) - 1
            raise ValueError(f"row at position {position}: {error}") from None
    if source.index is None:
        return selections
    # Any other dtype would turn None into NaN, and indices into floats.
    return sys.modules["pandas"].Series(selections, source.index, dtype=object, name="selected")


def find_input_columns(
    decider: Decider[Any], table: Table, columns: Sequence[Hashable] | None = None
) -> list[Any]:
    """Return the table's columns in the order of the decider's inputs."""
    if columns is not None:
        return list(map(table.require_column, list_names("columns", columns)))
    channels, input_count = decider.channels, decider.input_count
    input_names = getattr(decider, "input_names", channels if input_count == len(channels) else [])
    is_positional = [str(name) for name in input_names] == list(map(str, range(len(input_names))))
    has_all = input_names and None not in map(table.find_column, input_names)
    if table.has_names and (has_all or not is_positional):
        try:
            return list(map(table.require_column, input_names))
        except ValueError as error:
            raise ValueError(f"{error}; rename one, or list the inputs in columns=") from None
    excluded = table.find_time_column(), table.find_label_column()
    names = [name for name in table.names if name not in excluded and table.is_numeric(name)]
    if len(names) != input_count:
        raise ValueError(
            f"the decider takes {input_count} readings per row, but the table has the numeric "
            f"columns {names}; list the inputs in columns="
        )
    return names


def compute_intervals(decider: Decider[Any], table: Table, names: list[Any]) -> Array | None:
    """Return `elapsed` for each row; that of the first is the median of the others."""
    times = table.get_times(names)
    # A decider from `tune` counts time in sample periods, or in rows if it had no times.
    time_unit_s = getattr(decider, "time_unit_s", 1.0)
    if times is None or time_unit_s is None or table.row_count < 2:
        return None
    steps = np.diff(times[0]) / (time_unit_s / times[1])
    return np.concatenate([[np.median(steps)], steps])
