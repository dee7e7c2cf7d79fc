"""Parse the rows of a log by its schema."""

from __future__ import annotations

import csv
import math
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from .cells import MISSING, normalize_name, parse_number
from .lines import LineSource
from .schema import SEPARATOR_ERROR, THOUSANDS, Schema
from .timestamps import TimestampParser
from .timing import Record

_MISSING = {spell(word) for word in MISSING for spell in (str.lower, str.title, str.upper)}


class RowParser:
    """Each call of `parse_records` reads `source` from its start."""

    def __init__(self, source: LineSource, schema: Schema) -> None:
        self._source, self._schema, self._layout = source, schema, schema.layout
        self._indices = [column.index for column in schema.readings]
        self._is_reading = {column.index: False for column in schema.columns}
        self._is_reading.update(dict.fromkeys(self._indices, True))
        self._keys = {normalize_name(name): name for name in schema.options.channels or ()}

    def parse_records(self, parse_label: Callable[[str], str | None] = str) -> Iterator[Record]:
        """Yield (readings, label, time). The pass that gives `parse_label` is the last one."""
        schema, layout, indices, nan = self._schema, self._layout, self._indices, math.nan
        columns = (schema.time, schema.label, schema.trailing)
        time_index, label_index, trailing_index = (c and c.index for c in columns)
        width, has_commas, is_keyed = layout.width, schema.has_decimal_commas, schema.is_keyed
        unit, has_numeric_time = schema.time_unit, schema.time and schema.time.type != "date"
        parse_time = partial(self._parse_time, TimestampParser(), time_index)
        label, time = None, nan if schema.time else None
        lines = self._source.read_lines(last_pass=parse_label is not str)
        cells: Any = []
        sample: Any
        try:
            for cells in layout.read_rows(lines):
                if width and len(cells) != width:
                    cells = self._pad_row(cells)
                if not is_keyed:
                    try:  # Most rows are plain numbers, and the general way is five times as slow.
                        sample = []
                        for index in indices:
                            cell = cells[index].replace(",", ".") if has_commas else cells[index]
                            sample.append(nan if cell in _MISSING else float(cell))
                    except ValueError:
                        sample = [self._parse_reading(cells, index) for index in indices]
                elif not (sample := self._parse_keyed_readings(cells)):
                    continue
                if trailing_index is not None and cells[trailing_index].strip():
                    raise ValueError("the last column was empty until now; list the --channels")
                if label_index is not None:
                    label = parse_label(cells[label_index])
                if time_index is not None:
                    try:
                        value = (
                            float(cells[time_index]) * unit
                            if has_numeric_time
                            else parse_time(cells)
                        )
                    except ValueError:
                        value = parse_time(cells)
                    if value - value == 0:  # A missing or infinite time repeats the one above.
                        time = value
                yield sample, label, time
        except UnicodeError:
            raise
        except (ValueError, csv.Error) as error:
            cause = "a quote is unclosed or misplaced" if isinstance(error, csv.Error) else error
            message = f"line {layout.line_number}: {cause}"
            # A logger that was stopped leaves part of a row, which is an error only mid-file.
            is_short = 0 < len(cells) < width and not any(map(str.strip, lines))
            if not is_short and layout.line_number != self._source.unterminated_line:
                raise ValueError(message) from None
            if parse_label is not str:
                warnings.warn(f"left out the last row as cut short ({message})", stacklevel=2)

    def _parse_time(self, timestamps: TimestampParser, index: Any, cells: Any) -> float:
        cell, date = cells[index], self._schema.date
        if ":" not in cell and (value := parse_number(cell)) is not None:
            return value * self._schema.time_unit
        return timestamps.parse_seconds(f"{cells[date.index]} {cell}" if date else cell)

    def _pad_row(self, cells: list[str]) -> list[str]:
        """Return a row of full width, if it lacks at most labels and notes."""
        schema, width = self._schema, self._layout.width
        required = (
            column.index for column in (*schema.readings, schema.time, schema.key) if column
        )
        is_open = self._layout.line_number == self._source.unterminated_line
        if (
            len(cells) <= (width - 1 if is_open else max(required))
            or "".join(cells[width:]).strip()
        ):
            raise ValueError(f"expected {width} cells, found {len(cells)}")
        return cells + [""] * (width - len(cells))

    def _parse_keyed_readings(self, cells: Any) -> dict[str, float]:
        if self._schema.key:
            pairs = [(cells[self._schema.key.index].strip(), self._indices[0])]
        else:  # A name that the first records lack is a channel if it has a number.
            known = self._is_reading
            pairs = [
                (n, n)
                for n in cells
                if (known[n] if n in known else parse_number(cells[n]) is not None)
            ]
        # Keys match in any letter case. Without `channels`, the first spelling names the channel.
        readings = {}
        for name, index in pairs:
            key = normalize_name(name)
            if key in self._keys or (key and not self._schema.options.channels):
                readings[self._keys.setdefault(key, name)] = self._parse_reading(cells, index)
        return readings

    def _parse_reading(self, cells: Any, index: int | str) -> float:
        cell = cells[index]
        value = parse_number(cell)
        if value is None:
            title = self._schema.columns[index].title if isinstance(index, int) else repr(index)
            raise ValueError(f"{cell!r} in column {title} is not a number; leave it empty")
        if "," in cell and not self._schema.has_decimal_commas and THOUSANDS.fullmatch(cell):
            raise ValueError(f"{cell!r} {SEPARATOR_ERROR}")
        return value
