"""Infer the role of each column from a table of rules, and refuse an ambiguous one."""

from __future__ import annotations

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median, mode
from typing import Any, NamedTuple

from .cells import LABEL_NAME, TIME_NAME, get_cell_type, normalize_name, parse_number
from .delimited import DelimitedLayout
from .keyed import KeyedLayout
from .labels import LabelParser
from .timestamps import DAY, HOUR, parse_timestamp

_CLOCK_NAME = re.compile(r"time|stamp|clock|epoch|unix|millis|micros|elapsed|ticks|seconds")
_COUNTER_NAME = re.compile(
    r"|#|i|n|unnamed: 0|.*(\b|_)(no|nr|num|number|idx?|index|count|counter)\.?"
    r"|(row|line|seq|step|sample|frame|packet|record|entry).*"
)
_KEY_NAME = re.compile(
    r"(.*[\W_])?(key|id|name|mac|addr|address|uuid|b?ssid|topic|tag|beacon|anchor|node|sensor"
    r"|device|receiver|gateway|source|channel|variable|field)"
)
_VALUE_NAME = re.compile(r"_?(value|state|reading|rssi|level|score|confidence|probability)(\W.*)?")
_METADATA_NAME = re.compile("|anomaly (score|prediction)")  # A row index, or from Edge Impulse.
_TIME_UNITS = {  # By how the column's name ends.
    "ms|msecs?|millis|milliseconds": 1e-3,
    "us|μs|micros|microseconds": 1e-6,
    "ns|nanoseconds": 1e-9,
    "min|minutes": 60,
    "h|hours": HOUR,
}
_FORMATTED_NUMBER = re.compile(r"\W*(\d[\d.,'\s]*\D{0,5}|0x\w+)")  # -61 dBm, (5), 1 200, 0x1F.
_MAX_COMPARED = 100  # Columns that each one is compared with, so that wide tables take linear time.
THOUSANDS = re.compile(r"\s*[-+]?[1-9]\d{0,2}[,.]\d{3}\s*")
SEPARATOR_ERROR = "may have a thousands separator; remove it, and write decimals with a point"


class Options(NamedTuple):
    """The keyword arguments of `read_csv` and `Reader`. What is left out is inferred."""

    channels: Sequence[str] | None = None
    time: str | None = None
    label: str | None = None
    classes: Sequence[str] | None = None
    none: Sequence[str] = ()
    key: str | None = None
    value: str | None = None
    first_label: int | None = None
    empty_label: str | None = None
    encoding: str | None = None


class Column:
    """What the first rows show of one column. `index` is its position, or its name in a record."""

    def __init__(self, has_header: bool, index: Any, name: str, cells: list[str]) -> None:
        self.index, self.has_header = index, has_header
        self.name, self.normalized = unicodedata.normalize("NFC", name), normalize_name(name)
        self.title = repr(name) if name or isinstance(index, str) else str(index + 1)
        self.all_cells = cells
        self.is_blank = not (name or "".join(cells).strip())
        types = {cell: get_cell_type(cell) for cell in set(cells)}
        self.cells = [cell for cell in cells if types[cell] != "missing"]
        self.type = mode([types[cell] for cell in self.cells] or ["missing"])
        self.values = [value for value in map(parse_number, self.cells) if value is not None]
        self.distinct = set(self.values)
        self.is_integer = all(value.is_integer() for value in self.distinct)
        self.change_count = sum(a != b for a, b in zip(self.cells, self.cells[1:]))
        self.has_runs = 0 < self.change_count <= max(3, len(self.cells) / 4)
        low, high = min(self.distinct, default=0), max(self.distinct, default=0)
        units = (unit for unit in (1, 1e-3, 1e-6, 1e-9) if 1e9 < low * unit <= high * unit < 3e9)
        self.unix_unit = next(units, None)  # Unix time, from 2001 on, shows its unit by its size.

        steps = [after - before for before, after in zip(self.values, self.values[1:])]
        changes = [step for step in steps if 0 < abs(step) < math.inf]
        self.step = median(changes or [0])
        forward_count = sum(step * self.step > 0 for step in changes)
        regular_count = sum(abs(step - self.step) < abs(self.step) / 4 for step in changes)
        self.is_monotonic = 0 < len(changes) <= forward_count + max(0, len(changes) // 5 - 1)
        self.is_noisy = len(changes) - forward_count > max(1, len(changes) / 4)
        self.is_strict = 0 < forward_count == len(steps)
        # A clock or a counter may repeat, wrap or restart. Noise passes once in 20,000 tries.
        self.is_ramp = 2 * forward_count - len(changes) > 2.6 * math.sqrt(len(changes)) and (
            forward_count >= 0.95 * len(changes) or regular_count >= 0.7 * len(changes)
        )
        self.is_sequence = len(steps) >= 30 and steps.count(self.step) >= 0.7 * len(steps)

    def is_named(self, pattern: re.Pattern[str]) -> bool:
        return self.has_header and pattern.fullmatch(self.normalized) is not None

    def is_index_of(self, others: list[Column], extra: int = 0) -> bool:
        """Whether this column alone holds only positions of the `others`, or -1."""
        positions = set(range(-1, len(others) + extra))
        if not (len(others) > 1 and self.values and self.distinct <= positions):
            return False
        return not any(other.values and other.distinct <= positions for other in others)


# The first rule that applies gives the role of a column. Without one, it holds readings.
_ROLE_RULES: list[tuple[str, Callable[[Column], object]]] = [
    ("label", lambda c: c.is_named(LABEL_NAME) and c.is_integer and not _is_signal(c)),
    ("time", lambda c: c.type == "date" or (c.unix_unit and c.is_monotonic)),
    ("time", lambda c: c.is_named(TIME_NAME) and (c.is_monotonic or len(c.values) < 2)),
    ("time", lambda c: c.is_named(TIME_NAME) and c.unix_unit),
    ("time", lambda c: c.is_ramp and _CLOCK_NAME.search(c.normalized)),
    ("time", lambda c: c.is_ramp and c.step > 0 and c.index == 0 and not c.has_header),
    ("counter", lambda c: c.is_named(_COUNTER_NAME) and c.is_integer and _is_counting(c)),
    ("counter", lambda c: c.is_ramp and c.is_sequence and abs(c.step) == 1 and c.index != 0),
    ("text", lambda c: c.type == "text" and not any(map(_FORMATTED_NUMBER.fullmatch, c.cells))),
    ("text", lambda c: c.type == "text" and c.is_named(_KEY_NAME)),
    ("text", lambda c: c.is_blank and c.has_header),
]
_TIME = "may be a clock or a counter; name it with --time"
_LABEL = "may hold the labels; name it with --label"
_KEY = "may name the channel of each row; name it with --key"
_OTHER = "may not be a channel; remove it"
# A column of readings, beside the other ones, is refused if one of these rules applies.
_AMBIGUITY_RULES: list[tuple[str, Callable[[Column, list[Column]], object]]] = [
    ("has cells such as {!r}; write plain numbers", lambda c, _: c.type == "text"),
    (_TIME, lambda c, _: c.is_ramp or c.unix_unit),
    (_TIME, lambda c, rest: c.is_monotonic and c.change_count > 1 and _is_exact(c, rest)),
    (_TIME, lambda c, _: c.is_named(TIME_NAME) and not (c.normalized == "t" and c.change_count)),
    (_LABEL, lambda c, _: c.is_named(LABEL_NAME)),
    (_LABEL, lambda c, rest: c.is_index_of(rest, 1) and (c.has_runs or _is_last(c, rest))),
    (_KEY, lambda c, _: c.is_named(_KEY_NAME) and c.is_integer and _has_few_values(c)),
    (_KEY, lambda c, rest: len(rest) == 1 and _is_numeric_key(c, rest[0])),
    (_OTHER, lambda c, rest: c.type == "boolean" and any(o.type == "number" for o in rest)),
    (_OTHER, lambda c, _: c.is_named(_METADATA_NAME)),
]


def _is_counting(column: Column) -> bool:
    return (column.is_ramp or column.is_strict) and abs(column.step) <= 2


def _is_signal(column: Column) -> bool:
    return column.is_noisy and (len(column.distinct) > 10 or min(column.distinct) < -1)


def _is_exact(column: Column, others: list[Column]) -> bool:
    """Whether the column has integers without noise, beside other channels with noise."""
    return column.is_integer and not column.is_noisy and any(other.is_noisy for other in others)


def _is_last(column: Column, others: list[Column]) -> bool:
    return isinstance(column.index, int) and column.index > others[-1].index


def _has_few_values(column: Column) -> bool:
    return 0 < 3 * len(set(column.cells)) <= len(column.cells)


def _is_numeric_key(column: Column, other: Column) -> bool:
    if not (column.is_integer and _has_few_values(column)) or other.is_named(_KEY_NAME):
        return False
    is_small = column.distinct <= set(range(33)) and column.distinct.isdisjoint(other.distinct)
    has_fewer = 1 < len(column.distinct) < len(other.distinct)
    return has_fewer and (is_small or other.is_named(_VALUE_NAME))


def _is_second_key(column: Column, key: Column | None) -> bool:
    """Whether a text column tells apart sources whose readings would otherwise be mixed."""
    if not (column.is_named(_KEY_NAME) and _has_few_values(column)):
        return False
    keys = key.all_cells if key else [""] * len(column.all_cells)
    pairs = {pair for pair in zip(keys, column.all_cells) if pair[1].strip()}
    return len(keys) == len(column.all_cells) and len(pairs) > len(dict(pairs))


class Schema:
    """The columns by role. With a `key`, the one column of `readings` is that key's reading.

    `date` has the day where `time` has only the time of day. `trailing` is an empty last column.
    """

    def __init__(self, layout: DelimitedLayout | KeyedLayout, options: Options) -> None:
        self.layout, self.options = layout, options
        self.columns = columns = [Column(layout.has_header, *column) for column in layout.columns]
        self.time, self.label, self.key, value = (
            self._find_column(name) if name and normalize_name(name) != "none" else None
            for name in (options.time, options.label, options.key, options.value)
        )
        is_keyed = isinstance(layout, KeyedLayout)
        names = [] if self.key or value else list(options.channels or ())
        chosen = [column for name in names if (column := self._find_column(name, False))]
        self.trailing = columns[-1] if columns[-1].is_blank and not chosen else None
        roles: dict[str, list[Column]] = {role: [] for role, _ in _ROLE_RULES} | {"": []}
        for column in columns:
            if column not in (*chosen, self.time, self.label, self.key, value, self.trailing):
                roles[next((role for role, rule in _ROLE_RULES if rule(column)), "")].append(column)
        self._choose_time(roles["time"], roles[""])
        self.readings = chosen or ([value] if value else roles[""])
        if not options.label:
            self.label = next(iter(roles["label"]), None) or self._find_label(roles["text"], chosen)
        if not (chosen or options.key):
            self.key = self._find_key([c for c in roles["text"] if c is not self.label])
        if not (self.key or is_keyed):
            self.readings = [c for name in names if (c := self._find_column(name))] or self.readings
        texts = [] if options.channels else roles["text"]
        self.unused = [c for c in texts if c.cells and c not in (self.label, self.key)]
        if not (options.channels or value):
            self._refuse_ambiguity()
        self._refuse_unused_text()
        if self.key and len(self.readings) > 1:
            self.readings = [self._find_value(self.key)]
        if not self.readings:
            raise ValueError("found no column of readings; they must be plain numbers")
        self.is_keyed = is_keyed or self.key is not None
        self.channels = self._get_channel_names()
        self.has_decimal_commas = self._detect_decimal_commas()

    def is_provisional(self) -> bool:
        """Whether more rows could show a channel to be a counter or labels, or the reverse."""
        if self.label and not (self.layout.has_header or self.options.label):
            return True
        readings = [] if self.options.channels or len(self.readings) < 3 else self.readings
        return any(
            column.values and _is_exact(column, readings[-_MAX_COMPARED:]) for column in readings
        )

    def _find_column(self, name: str, required: bool = True) -> Column | None:
        matches = [column for column in self.columns if column.normalized == normalize_name(name)]
        matches += [c for c in self.columns if name.isdecimal() and c.index == int(name) - 1]
        if required and not matches:
            titles = ", ".join(column.title for column in self.columns)
            raise ValueError(f"no column {name!r} among {titles}")
        return matches[0] if matches else None

    def _choose_time(self, clocks: list[Column], readings: list[Column]) -> None:
        def is_certain(column: Column) -> bool:
            return column.is_ramp or column.is_strict or not column.values or bool(column.unix_unit)

        if clocks and not self.options.time:  # A time of day is finer than a count or a date.
            self.time = max(
                clocks, key=lambda c: (":" in "".join(c.cells[:1]), is_certain(c), c.type != "date")
            )
        if self.time:
            readings += [c for c in clocks if c is not self.time and not is_certain(c)]
        last = self.time.cells[-1] if self.time and self.time.cells else ""
        dates = (c for c in clocks if c.type == "date" and parse_timestamp(f"{c.cells[-1]} {last}"))
        self.date = next(dates, None) if ":" in last else None
        self.time_unit = find_time_unit(self.time) if self.time else 1
        self.has_dates = self.time is not None and (
            self.time.type == "date" or self.time_unit == DAY
        )

    def _find_label(self, texts: list[Column], chosen: list[Column]) -> Column | None:
        *others, last = self.readings or self.columns
        if not (chosen or last.has_header) and last.has_runs and last.is_index_of(others):
            return self.readings.pop() if self.readings else None
        parser = LabelParser(self.options.classes or [column.name for column in self.readings])
        for column in texts:
            counts = Counter(column.cells).items()
            if 2 * sum(n for cell, n in counts if parser.match_name(cell)) > len(column.cells):
                return column
        return None

    def _find_key(self, texts: list[Column]) -> Column | None:
        has_value = len(self.readings) == 1 or any(c.is_named(_VALUE_NAME) for c in self.readings)
        for column in sorted(texts, key=lambda column: -len(set(column.cells))):
            alternates = column.change_count > len(column.cells) / 4
            if column.is_named(_KEY_NAME):
                if has_value or alternates:
                    return column
            elif has_value and alternates and _has_few_values(column):
                return column
        return None

    def _find_value(self, key: Column) -> Column:
        named = [column for column in self.readings if column.is_named(_VALUE_NAME)]
        if len(named) != 1:
            raise ValueError(
                f"column {key.title} seems to name the channel of each row; name the column of its "
                "reading with --value, or pass --key none"
            )
        return named[0]

    def _refuse_ambiguity(self) -> None:
        options = self.options
        settled = {_LABEL: self.label or options.label, _KEY: options.key}
        for column in self.readings:
            others = [other for other in self.readings[-_MAX_COMPARED:] if other is not column]
            for message, rule in _AMBIGUITY_RULES:
                if self.key and (self.time or message != _TIME):
                    continue  # Only one of these columns will be read.
                if not settled.get(message) and rule(column, others):
                    texts = (cell for cell in column.cells if get_cell_type(cell) == "text")
                    message = message.format(next(texts, "")[:40])
                    raise ValueError(f"column {column.title} {message}, or list the --channels")

    def _refuse_unused_text(self) -> None:
        for column in self.unused:
            if not self.options.key and _is_second_key(column, self.key):
                raise ValueError(
                    f"column {column.title} may tell several sources apart; keep the rows of one, "
                    "or name the --key (or none) to mix them"
                )
            if not column.has_header:  # The numbers in a console's sentences are not all readings.
                raise ValueError(
                    f"column {column.title} has text such as {column.cells[0][:40]!r} and no name; "
                    "list the --channels by position"
                )

    def _get_channel_names(self) -> list[str]:
        if not self.layout.has_header:
            return list(map(str, range(len(self.readings))))
        counts = Counter(column.normalized for column in self.readings)
        for column in self.readings:
            if counts[column.normalized] > 1:
                raise ValueError(f"two columns are called {column.title}")
        return [column.name or column.title for column in self.readings]

    def _detect_decimal_commas(self) -> bool:
        marks = ",." if self.layout.separator == ";" else ","
        for column in filter(None, (*self.readings, self.time)):
            marked = [cell for cell in column.cells if any(mark in cell for mark in marks)]
            has_hundreds = any(re.fullmatch(r"-?\d{3}", cell) for cell in column.cells)
            if marked and has_hundreds and all(map(THOUSANDS.fullmatch, marked)):
                raise ValueError(f"{marked[0]!r} in column {column.title} {SEPARATOR_ERROR}")
        cells = [cell for column in self.readings for cell in column.cells]
        commas = [cell for cell in cells if "," in cell and parse_number(cell) is not None]
        points = [cell for cell in cells if "." in cell]
        if commas and points:
            raise ValueError(f"either {commas[0]!r} or {points[0]!r} {SEPARATOR_ERROR}")
        is_comma_locale = self.layout.separator == ";" and not points
        return is_comma_locale or not all(map(THOUSANDS.fullmatch, commas))


def find_time_unit(column: Column) -> float:
    """Return the seconds in one unit of a time column."""
    for ending, unit in _TIME_UNITS.items():
        if re.search(rf"(^|[\W_]|time|stamp|ticks|elapsed)({ending})\W*$", column.normalized):
            return unit
    times = sorted(column.distinct)  # In HHMMSS, each new minute adds 40 to the usual step.
    carry_count = sum(40 < b - a < 80 for a, b in zip(times, times[1:]))
    if abs(column.step) < 40 and carry_count > 1 and all(time % 100 < 60 for time in times):
        raise ValueError(f"column {column.title} may hold HHMMSS; add colons, or pass --time none")
    is_serial = "date" in column.normalized or 0 < abs(column.step) < 0.0007
    if is_serial and column.values and 4e4 < column.values[0] < 6e4:
        return DAY  # A spreadsheet's serial dates, from 2009 on.
    return column.unix_unit or 1
