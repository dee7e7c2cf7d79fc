"""The layout of lines that name their values: JSON, printed dicts, name:value and name=value."""

from __future__ import annotations

import ast
import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .cells import get_cell_type
from .packets import merge_records

_LEADING_TIME = re.compile(
    r"\s*\[?(\d[-\d:./TZ+]*\d(?: \d[\d:.,]+\d)?|\d)\]?[\s,;]+(?:- )?(?=[^\W\d]|$)"
)
_UNNAMED_MAC = re.compile(
    r"(?<![\w:=])(?<![:=] )(?:[\dA-F]{2}:){5}[\dA-F]{2}(?=[\s,;])", re.IGNORECASE
)
_PAIR = re.compile(  # The lookaheads exclude the colon of a time of day.
    r"(?<![\w:])(?![-\d ./]{1,20}:\d)(\w[^:=,;|\t]{0,80}?)(?!(?<=[ T]\d\d):[0-5]\d)"
    r" *[:=][ \t]*((?:[^\s,;|]|,(?=\d))*)"
)
_DECORATION = re.compile(  # Units, quotes and comments.
    r"""\([^()]*\)|(?<=\d)(?:%|dBm?|°[CF]|[cm]m|m?V|lux|Hz)(?![\w:=])|["']|^# .*"""
)
_LOGGER_TAG = re.compile(
    r"^[^=,;\t]*(?::|(?<![:\d]) -)(?= ?[^\W\d]\w*=(?<!:[\dA-F]{2}=)| [^\W\d]\w*: )"
)
_NUMBER_START = re.compile(r"(?<![\w^/])\d")
_JSON_DECODER = json.JSONDecoder(parse_float=str, parse_int=str)


def parse_record(line: str) -> dict[str, str]:
    """Return the cells of a line by name. Raise `ValueError` for a damaged record."""
    prefix, brace, body = line.partition("{")
    record: dict[str, str] = {}
    if not (brace or ":" in line or "=" in line):
        return record
    if prefix:
        if mac := _UNNAMED_MAC.search(prefix):  # Its colons would otherwise make it a pair.
            record["mac"], prefix = mac[0], prefix.replace(mac[0], "")
        if time := _LEADING_TIME.match(prefix):
            record["time"], prefix = time[1], prefix[time.end() :]
        prefix = _LOGGER_TAG.sub("", _DECORATION.sub("", prefix))
    if not (brace and body.strip()):
        pairs = {name: cell for name, cell in _PAIR.findall(prefix) if cell}
        if not _NUMBER_START.search(_PAIR.sub("", prefix)):
            return {**record, **pairs} if pairs else {}
        if "number" not in map(get_cell_type, pairs.values()):
            return {}  # A console message.
    elif not _NUMBER_START.search(prefix):
        if prefix.strip("[ \t"):  # As MQTT clients print it.
            record["topic"] = prefix.strip()
        text = "{" + body[: body.rfind("}") + 1]
        for parse in (_JSON_DECODER.decode, _parse_literal):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return _flatten_into(record, parse(text))
    raise ValueError(f"{line.strip()[:60]!r} is not a complete record of names and values")


def _parse_literal(text: str) -> Any:
    return {**ast.literal_eval(re.sub(r"(?<=: )-?(nan|inf)\b", "None", text))}


def _flatten_into(record: dict[str, str], values: Any, prefix: str = "") -> dict[str, str]:
    for key, value in values.items() if isinstance(values, dict) else enumerate(values):
        if isinstance(value, (dict, list)):
            _flatten_into(record, value, f"{prefix}{key}.")
        else:
            record[f"{prefix}{key}"] = str(value)
    return record


class KeyedLayout:
    """Inferred from the first lines. `is_match` is whether enough of them are records."""

    separator, has_header, line_number, width = "", True, 0, 0

    def __init__(self, lines: list[str]) -> None:
        records: list[dict[str, str]] = [{} for _ in lines]
        for index, line in enumerate(lines):
            with suppress(ValueError):  # Reported when the rows are read.
                records[index] = parse_record(line)
        counts = Counter(name for record in records for name in record)
        # Settings in a start-up banner look like records, but their names do not recur.
        min_count = min(4, max(counts.values(), default=0) / 3)
        recurs = [any(counts[name] >= min_count for name in record) for record in records]
        self._first_row = [*recurs, True].index(True)
        records = list(filter(None, records[self._first_row :]))
        self._is_multiline = all(len(record) == 1 for record in records)
        cells, numeric_count = defaultdict(list), 0
        for record in records:
            types = {get_cell_type(cell) for name, cell in record.items() if name != "time"}
            numeric_count += not types.isdisjoint(("number", "boolean"))
            for name, cell in record.items():
                cells[name].append(cell)
        self.is_match = 6 * numeric_count > sum(not line.isspace() for line in lines)
        self.columns: list[tuple[Any, str, list[str]]] = [
            (name, name, cells[name]) for name in cells
        ]

    def read_rows(self, lines: Iterator[str]) -> Iterator[dict[str, str]]:
        """Yield the cells of each record, while `line_number` is its line."""
        records = (
            (parse_record(line), None)
            for self.line_number, line in enumerate(lines, 1)
            if self.line_number > self._first_row
        )
        for record, _ in merge_records(records) if self._is_multiline else records:
            if record:
                yield defaultdict(str, record)
