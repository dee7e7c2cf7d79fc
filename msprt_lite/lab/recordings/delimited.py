"""The layout of delimited text: its separator, its header and its rows."""

from __future__ import annotations

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import Any

from .cells import LABEL_NAME, TIME_NAME, get_cell_type, normalize_name

_SAMPLE_SIZE = 50  # The separator and the column types come from this many of the last rows.
_DECIMAL_COMMA = re.compile(r"(?<!\S)[-+]?\d+,\d+(?!\S)")
_ANY_SEPARATOR = re.compile(r"""[\s,;|"'=:{}]+""")
_VALUE_TYPES = {"number", "boolean", "date"}


class DelimitedLayout:
    """Inferred from the first lines. `columns` has the index, name and cells of each column."""

    def __init__(self, lines: list[str]) -> None:
        sample = list(islice(filter(has_values, reversed(lines)), _SAMPLE_SIZE))
        self.separator = _find_separator(sample)
        sample_rows = [row for line in sample for row in self._split_lines([line])]
        self.width = Counter(map(len, sample_rows)).most_common(1)[0][0] if sample else 0
        self._types = {}  # Of the columns that do not hold text, by index.
        for index, cells in enumerate(zip(*(row for row in sample_rows if len(row) == self.width))):
            types = [kind for kind in map(get_cell_type, cells) if kind != "missing"]
            if types and 2 * types.count("text") <= len(types):
                self._types[index] = max(_VALUE_TYPES, key=types.count)
        if not self._types:
            raise ValueError(
                f"found no rows of plain numbers in lines such as {(sample or lines)[-1][:60]!r}; "
                "write rows such as -61,-74.5 or hall:-61, and check --encoding"
            )
        rows: list[list[str]]
        rows = [next(self._split_lines([line]), []) for line in _join_quoted_lines(lines)]
        self._header, self._first_row = self._find_header(rows)
        self.has_header, self.line_number = bool(self._header), 0
        self.width = max(self.width, len(self._header))
        data = filter(self._is_data, rows[self._first_row :])
        names = _strip_comment(self._header) + [""] * self.width
        columns = islice(zip_longest(names, *data, fillvalue=""), self.width)
        self.columns: list[tuple[Any, str, list[str]]] = [
            (index, name.strip(), cells) for index, (name, *cells) in enumerate(columns)
        ]

    def _split_lines(self, lines: Iterable[str], strict: bool = False) -> Any:
        lines = map(str.strip, lines) if self.separator == " " else lines
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=strict)

    def _is_data(self, row: list[str]) -> bool:
        if len(row) <= max(self._types) or _count_known_names(row[:1] + row[-1:]):
            return False
        types = ((get_cell_type(row[index]), kind) for index, kind in self._types.items())
        matches = [found == expected for found, expected in types if found != "missing"]
        return 0 < len(matches) <= 2 * sum(matches)

    def _has_names(self, row: list[str]) -> bool:
        types = {(get_cell_type(row[i]), kind) for i, kind in self._types.items() if i < len(row)}
        is_name = (found != kind and found in ("text", "boolean") for found, kind in types)
        return any(is_name) or _count_known_names(row) > 0

    def _find_header(self, rows: list[list[str]]) -> tuple[list[str], int]:
        """Return the header, if there is one, and the index of the first row of data."""
        numbering = list(map(str, range(self.width)))  # The default names of pandas.
        if self.width > 2 and rows[0] in (numbering, ["", *numbering[:-1]]):
            return rows[0], 1
        # One row with a number may be part of the title ("rate,50"), but hardly three.
        end = next((i for i in range(len(rows)) if all(map(self._is_data, rows[i : i + 3]))), None)
        ranks = {}
        for index, row in enumerate(map(_strip_comment, rows[:end])):
            names = {i: cell for i, cell in enumerate(row) if cell.strip()}
            max_count = self.width + _count_known_names(row[-1:])  # Rows may omit an empty label.
            fits = len(names) <= max_count and names.keys() >= set(list(self._types)[1:])
            if fits and self._has_names(row) and not self._is_data(row):
                # Group names above the header repeat or are sparse, and so are units below it.
                ranks[index] = _count_known_names(row), len(set(names.values()))
        if ranks:
            index = max(ranks, key=ranks.__getitem__)
            is_units = [self._is_units(row) for row in rows[index + 1 : end]]
            return rows[index], index + 1 + [*is_units, False].index(False)
        for number, row in enumerate(rows[:end], 1):
            is_list = len(row) > 1 and self.separator != " " and not row[0].startswith("#")
            if _count_known_names(row) or (is_list and number == end and "".join(row).strip()):
                raise ValueError(
                    f"line {number} has {len(row)} column names, but the rows below it have "
                    f"{self.width} cells; if it is a title, start it with #"
                )
        return [], next((index for index, row in enumerate(rows) if self._is_data(row)), 0)

    def _is_units(self, row: list[str]) -> bool:
        is_blank = not "".join(row).strip("- ")
        return "number" not in map(get_cell_type, row) and (is_blank or self._has_names(row))

    def _is_filler(self, row: list[str]) -> bool:
        """Empty rows, comments, and the header again where two logs were concatenated."""
        comment = "# " if len(row) == self.width else "#"  # In a full row, #N/A is a cell.
        return not "".join(row).strip() or row == self._header or f"{row[0]} ".startswith(comment)

    def read_rows(self, lines: Iterator[str]) -> Iterator[list[str]]:
        """Yield the cells of each row of data, while `line_number` is its first line."""
        reader = self._split_lines(islice(lines, self._first_row, None), strict=True)
        width, first_name = self.width, "".join(self._header[:1])
        self.line_number = offset = self._first_row + 1
        for cells in reader:
            is_plain = len(cells) == width and (first := cells[0]) and first[0] != "#"
            if (is_plain and first != first_name) or not self._is_filler(cells):
                yield cells
            self.line_number = offset + reader.line_num


def has_values(line: str) -> bool:
    return not _VALUE_TYPES.isdisjoint(map(get_cell_type, _ANY_SEPARATOR.split(line)))


def _find_separator(lines: list[str]) -> str:
    def count_numbers(line: str, separator: str) -> int:
        return sum(get_cell_type(cell.strip('"\r\n')) == "number" for cell in line.split(separator))

    for separator in "\t;|":
        found = [line for line in lines if separator in line]
        # A comma that yields more numbers is the separator, and the other is part of a text.
        gain = sum(count_numbers(line, separator) - count_numbers(line, ",") for line in found)
        if 2 * len(found) > len(lines) and gain >= 0:
            return separator
    spaced = sum(" " in line.strip() and "," not in _DECIMAL_COMMA.sub("", line) for line in lines)
    return " " if 2 * spaced > len(lines) else ","


def _join_quoted_lines(lines: list[str]) -> list[str]:
    """Join the lines of a header with line breaks in its cells. Indices do not change."""
    lines = lines[:]
    for index in range(len(lines) - 1):
        if lines[index].count('"') % 2 and '"' in lines[index + 1]:
            lines[index : index + 2] = lines[index].rstrip() + " " + lines[index + 1], ""
    return lines


def _count_known_names(row: list[str]) -> int:
    names = map(normalize_name, _strip_comment(row))
    return sum(bool(TIME_NAME.fullmatch(name) or LABEL_NAME.fullmatch(name)) for name in names)


def _strip_comment(row: list[str]) -> list[str]:
    """`numpy.savetxt` and many loggers write the header as a comment."""
    return row[1:] if row[:1] == ["#"] else [cell.lstrip("# ") for cell in row[:1]] + row[1:]
