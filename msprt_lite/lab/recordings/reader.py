"""Read a log into a `Recording`, or one row at a time."""

from __future__ import annotations

import csv
import io
import math
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, TextIO

from .delimited import DelimitedLayout, has_values
from .keyed import KeyedLayout
from .labels import LabelParser
from .lines import LineSource
from .packets import Packet as Packet
from .packets import build_samples, scan_keys, sort_records
from .packets import get_decider_input as get_decider_input
from .parser import RowParser
from .schema import Options, Schema
from .timing import Record, add_elapsed, estimate_period, read_head, reverse_if_descending
from .timing import Row as Row

# The rows to infer the schema from. The next count is tried while it is ambiguous.
FILE_LOOKAHEAD, PIPE_LOOKAHEAD = (1000, 10_000), (10, 40, 200)
MAX_TITLE_LINES = 1000


@dataclass(frozen=True)
class Recording:
    """One sample for each row, with NaN for a missing reading.

    `labels` has the true channel of each row (`None` for "none of these"), or is itself `None`.
    `elapsed` is the time before each row, in units of the usual `period`, which is in seconds.
    Without a time column both are `None`.
    """

    channels: list[str]
    samples: list[list[float]]
    labels: list[str | None] | None = None
    elapsed: list[float] | None = None
    period: float | None = None

    def rows(self) -> Iterator[Row]:
        """Yield the rows as a `Reader` does."""
        time = None
        for i, sample in enumerate(self.samples):
            elapsed = self.elapsed[i] if self.elapsed else 1
            if self.period:
                time = 0.0 if time is None else time + elapsed * self.period
            yield sample, elapsed, self.labels[i] if self.labels else None, time


class Reader:
    """The rows of an open file, one at a time. `preview` has the first samples.

    The keyword arguments are those of `read_csv`.
    """

    def __init__(self, file: TextIO, **keywords: Any) -> None:
        self._file, options = file, Options(**keywords)
        if options.encoding and isinstance(file, io.TextIOWrapper):
            file.reconfigure(encoding=options.encoding)
        source = LineSource(file)
        self._is_pipe = source.is_pipe
        self._lookahead = PIPE_LOOKAHEAD if source.is_pipe else FILE_LOOKAHEAD
        with _name_file_in_errors(file):
            self._schema = schema = _infer_schema(source.read_lines(), self._lookahead, options)
            self._parser = RowParser(source, schema)
            self.channels, needs_sorting = self._find_channels()
            records = self._parser.parse_records(self._create_label_parser().parse_label)
            records = reverse_if_descending(records, self._lookahead[0])
            if schema.is_keyed:
                records = sort_records(records) if needs_sorting else records
                records = build_samples(records, self.channels)
            self._rows = self._start_rows(records)
        for column in schema.unused:
            cause = f"left out column {column.title}, which has {column.cells[0][:40]!r}"
            warnings.warn(f"{cause}; name it with --label or list the --channels", stacklevel=2)

    def __iter__(self) -> Iterator[Row]:
        with _name_file_in_errors(self._file):
            yield from self._rows

    def _find_channels(self) -> tuple[list[str], bool]:
        """Return the channels, and whether the records must be sorted by time."""
        if not self._schema.is_keyed:
            return self._schema.channels, False
        records = reverse_if_descending(self._parser.parse_records(), self._lookahead[0])
        keys, needs_sorting = scan_keys(records, self._is_pipe, bool(self._schema.key))
        channels = list(self._schema.options.channels or keys)
        if not self._is_pipe and (absent := set(channels) - set(keys)):
            raise ValueError(f"no record has a reading for {min(absent)!r}")
        return channels, needs_sorting

    def _create_label_parser(self) -> LabelParser:
        options = self._schema.options
        classes = options.classes or self.channels
        parser = LabelParser(classes, options.none, options.first_label, options.empty_label)
        if self._schema.label:
            cells = (label or "" for _, label, _ in self._parser.parse_records())
            parser.infer_options(islice(cells, self._lookahead[-1] if self._is_pipe else None))
        return parser

    def _start_rows(self, rest: Iterator[Record]) -> Iterator[Row]:
        """Set `preview` and `period` from the first records, and return all the rows."""
        schema, head = self._schema, read_head(rest, self._lookahead[0])
        if not head:
            raise ValueError("found no complete row with a reading")
        self.preview, self.period = [sample for sample, _, _ in head], None
        if not schema.time:
            return ((sample, 1, label, None) for sample, label, _ in chain(head, rest))
        times = [time for _, _, time in head if not math.isnan(time)]
        # Packets come in bursts, so their period is measured over a round of all channels.
        stride = len(self.channels) if Packet in map(type, self.preview) else 1
        self.period, resolution = estimate_period(times, stride)
        offset = -times[0] if times and schema.has_dates else 0
        return add_elapsed(chain(head, rest), self.period, resolution, offset)


def _infer_schema(lines: Iterator[str], lookahead: tuple[int, ...], options: Options) -> Schema:
    def build_schema() -> Schema:
        keyed = KeyedLayout(head)
        return Schema(keyed if keyed.is_match else DelimitedLayout(head), options)

    head, row_count = [], 0
    for line in lines:
        head.append(line)
        row_count += (is_row := has_values(line))
        if row_count == lookahead[-1] or len(head) - row_count > MAX_TITLE_LINES + 3 * row_count:
            break
        if is_row and row_count in lookahead:
            with suppress(ValueError):
                schema = build_schema()
                # A banner or multi-line records may fill the first lines.
                has_rows = max(len(column.cells) for column in schema.columns) >= 0.8 * lookahead[0]
                if has_rows and not schema.is_provisional():
                    return schema
    if not head:
        raise ValueError("the file is empty")
    return build_schema()


@contextmanager
def _name_file_in_errors(file: TextIO) -> Iterator[None]:
    name = file.name if isinstance(getattr(file, "name", None), str) else "input"
    try:
        yield
    except UnicodeError:
        hint = "pass its --encoding, such as utf-16 or cp1252"
        raise ValueError(f"{name}: not {file.encoding} text; {hint}") from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{name}: {error}") from None


def open_text(path: str | os.PathLike[str]) -> TextIO:
    """Open a file for a `Reader`; "-" is standard input."""
    source = sys.stdin.fileno() if path == "-" else path
    return open(source, encoding="utf-8", newline="", closefd=path != "-")


def read_csv(path: str | os.PathLike[str], **keywords: Any) -> Recording:
    """Read a whole log. The keyword arguments are the fields of `Options`; see docs/logs.md."""
    samples, elapsed, labels = [], [], []
    with open_text(path) as file:
        reader = Reader(file, **keywords)
        for row in reader:
            samples.append(row[0])
            elapsed.append(row[1])
            labels.append(row[2])
    return Recording(
        reader.channels,
        samples,
        labels if any(labels) else None,
        elapsed if reader.period else None,
        reader.period,
    )
