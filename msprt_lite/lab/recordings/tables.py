"""Read pandas and Polars DataFrames and arrays. Neither library is imported here."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks import list_names
from .cells import LABEL_NAME, TIME_NAME, normalize_name
from .labels import NONE_LABELS, LabelParser
from .reader import Recording
from .schema import Column, find_time_unit
from .timing import add_elapsed, estimate_period

Array = NDArray[Any]
HEAD_ROWS = 1000  # The rows from which a column's role and the usual period are inferred.


class Table:
    """Uniform access to columns. An array's columns are named by their indices.

    `time` is the name of the time column, or False for no time. If it is `None`, the time is a
    pandas index of times, or else the first column that has dates or is named like a time.
    """

    def __init__(self, source: Any, time: Hashable = None) -> None:
        self._is_pandas = _is_instance(source, "pandas")
        self._is_polars = _is_instance(source, "polars")
        self.has_names = True
        if self._is_pandas or self._is_polars:
            source = source.to_frame() if len(source.shape) == 1 else source
            self.names: list[Any] = list(source.columns)
        else:
            type_name = type(source).__name__
            if np.ma.isMaskedArray(source):
                source = np.ma.filled(source.astype(float), np.nan)
            source = np.asarray(source)
            self.has_names = source.dtype.names is not None
            if source.ndim not in (1, 2):
                raise TypeError(f"table must be a DataFrame or a 2-D array, got {type_name}")
            source = source[:, None] if source.ndim == 1 and not self.has_names else source
            self.names = list(source.dtype.names or range(source.shape[1]))
        for name, count in Counter(self.names).items():
            if count > 1:
                raise ValueError(f"{count} columns are called {name!r}")
        self._source, self.row_count = source, len(source)
        self.index: Any = source.index if self._is_pandas else None
        self._time = time

    def find_column(self, name: Hashable) -> Any:
        """Return the column with this name, in any letter case, or `None`."""
        if name in self.names:
            return self.names[self.names.index(name)]
        if not self.has_names and isinstance(name, int) and -len(self.names) <= name < 0:
            return self.names[name]
        key = normalize_name(str(name))
        matches = [column for column in self.names if normalize_name(str(column)) == key]
        return matches[0] if len(matches) == 1 else None

    def require_column(self, name: Hashable) -> Any:
        column = self.find_column(name)
        if column is None:
            raise ValueError(f"the table has no column {name!r}; its columns are {self.names}")
        return column

    def find_label_column(self) -> Any:
        return next((x for x in self.names if LABEL_NAME.fullmatch(normalize_name(str(x)))), None)

    def find_time_column(self, readings: Sequence[Hashable] = ()) -> Any:
        """Return the time column, or `None`. A column of `readings` is never inferred to be it."""
        if self._time is not None and self._time is not False:
            return self.require_column(self._time)
        candidates = [name for name in self.names if name not in readings]
        dates = [name for name in candidates if self._get_series_kind(name) in "Mm"]
        named = [name for name in candidates if TIME_NAME.fullmatch(normalize_name(str(name)))]
        return next(iter(dates + named), None)

    def get_values(self, name: Hashable, row_count: int | None = None) -> Array:
        """Return a column, or its first rows, with `None`, NaN or NaT for a missing value."""
        if self._is_pandas:
            return _convert_pandas(self._source[name].iloc[:row_count])
        if self._is_polars:
            return np.asarray(self._source[name][:row_count].to_numpy())
        column = self._source[name] if self.has_names else self._source[:, name]
        return np.asarray(column[:row_count])

    def get_readings(self, name: Hashable, row_count: int | None = None) -> Array:
        """Return a column as floats, with NaN for a missing reading."""
        values = self.get_values(name, row_count)
        try:
            if values.dtype.kind in "Mmc":
                raise TypeError(f"its type is {values.dtype}")
            return values.astype(float, copy=False)
        except (TypeError, ValueError) as error:
            raise ValueError(f"column {name!r} does not hold readings: {error}") from None

    def is_numeric(self, name: Hashable) -> bool:
        try:
            self.get_readings(name, HEAD_ROWS)
        except ValueError:
            return False
        return True

    def profile_column(self, name: Hashable) -> Column:
        return _profile_values(name, self.get_values(name, HEAD_ROWS))

    def get_times(self, readings: Sequence[Hashable] = ()) -> tuple[Array, float] | None:
        """Return the time since the first row and the seconds in its unit, or `None`."""
        if self._time is False:
            return None
        name = self.find_time_column(readings)
        has_time_index = self._time is None and self.index is not None
        if has_time_index and self.index.dtype.kind in "Mm":
            return _convert_times("index", _convert_pandas(self.index))
        if name is not None:
            return _convert_times(name, self.get_values(name))
        if has_time_index and TIME_NAME.fullmatch(normalize_name(str(self.index.name))):
            return _convert_times(self.index.name, _convert_pandas(self.index))
        return None

    def _get_series_kind(self, name: Hashable) -> str:
        return self.get_values(name, 1).dtype.kind


def read_table(
    table: Any,
    *,
    label: Hashable = None,
    time: Hashable = None,
    channels: Sequence[Hashable] | None = None,
    features: Sequence[Hashable] | None = None,
) -> Recording:
    """Return the `Recording` in a pandas or Polars DataFrame, or in a 2-D array.

    `label`, `time` and `channels` name columns, and are inferred if left out; `time=False` ignores
    the times. If no label names a column, or `features` is given in place of `channels`, the
    columns are features and each distinct label is a class.
    """
    if channels is not None and features is not None:
        raise ValueError("pass channels or features, not both")
    source = Table(table, time)
    if not source.row_count:
        raise ValueError("the table has no rows")
    label_name = source.find_label_column() if label is None else source.require_column(label)
    listed = features if channels is None else channels
    if listed is None:
        names, label_name = _infer_reading_columns(source, label_name)
    else:
        parameter = "features" if channels is None else "channels"
        names = list(map(source.require_column, list_names(parameter, listed)))
        label_name = None if label is None and label_name in names else label_name
    if not names:
        raise ValueError(f"the table has no column of readings among {source.names}")
    channel_names = list(map(str, names))
    samples = np.column_stack([source.get_readings(name) for name in names]).tolist()
    labels = None
    if label_name is not None:
        labels = _parse_labels(source.get_values(label_name), channel_names, features is not None)
    times = source.get_times(names)
    if times is None:
        return Recording(channel_names, samples, labels)
    seconds = (times[0] * times[1]).tolist()
    period, resolution = estimate_period(seconds[:HEAD_ROWS])
    rows = add_elapsed((((), None, second) for second in seconds), period, resolution)
    return Recording(channel_names, samples, labels, [row[1] for row in rows], period)


def _infer_reading_columns(table: Table, label_name: Any) -> tuple[list[Any], Any]:
    """Return the columns of readings and the label column. An ambiguous column is an error."""
    time_name = table.find_time_column()
    others = [name for name in table.names if name not in (label_name, time_name)]
    columns = {name: table.profile_column(name) for name in others}
    names = list(filter(table.is_numeric, others))
    parser = LabelParser(list(map(str, names)))
    for name, column in columns.items():
        if name in names:
            rest = [columns[other] for other in names if other != name]
            if column.is_ramp or column.unix_unit:
                problem = "may be a clock or a counter; name it with time="
            elif label_name is None and column.has_runs and column.is_index_of(rest):
                problem = "may hold the labels; name it with label="
            else:
                continue
        elif label_name is None and any(map(parser.match_name, set(column.cells))):
            label_name = name
            continue
        else:
            problem = "is not numeric; name it with label= or time="
        raise ValueError(f"column {name!r} {problem}, or list the readings in channels=")
    return names, label_name


def _parse_labels(values: Array, columns: list[str], has_features: bool) -> list[str | None] | None:
    cells = list(map(_format_cell, values.tolist()))
    distinct_cells, parser = dict.fromkeys(cells), LabelParser(columns, empty_label="none")
    if not has_features:
        try:
            parser.infer_options(cells)
            labels = list(map(parser.parse_label, cells))
        except ValueError:
            unmatched = [
                cell
                for cell in distinct_cells
                if not (parser.match_name(cell) or normalize_name(cell) in NONE_LABELS)
            ]
            if any(map(parser.match_name, distinct_cells)):
                raise ValueError(
                    f"the labels {unmatched[:5]} name none of the columns {columns}; replace them "
                    "by None if they mean none of these, or list the columns in features= if "
                    "each label is a class of its own"
                ) from None
            has_features = True
    if has_features:
        classes: dict[str, str] = {}  # The first spelling of each.
        parsed = {
            cell: None
            if normalize_name(cell) in NONE_LABELS
            else classes.setdefault(normalize_name(cell), cell.strip())
            for cell in distinct_cells
        }
        labels = [parsed[cell] for cell in cells]
    return labels if any(labels) else None


def _format_cell(value: Any) -> str:
    if value is None or value != value:
        return ""
    # pandas stores integers as floats in a column that has a missing value.
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _profile_values(name: Hashable, values: Array) -> Column:
    return Column(True, str(name), str(name), list(map(_format_cell, values[:HEAD_ROWS].tolist())))


def _is_instance(source: Any, library_name: str) -> bool:
    library = sys.modules.get(library_name)
    return library is not None and isinstance(source, (library.DataFrame, library.Series))


def _convert_pandas(series: Any) -> Array:
    if getattr(series.dtype, "tz", None):
        return np.asarray(series.to_numpy(dtype="datetime64[ns]"))  # In UTC.
    if isinstance(series.dtype, np.dtype) and series.dtype.kind != "O":
        return np.asarray(series.to_numpy())
    values: Array = series.to_numpy(dtype=object, copy=True)
    values[np.asarray(series.isna())] = None
    return values


def _convert_times(name: Hashable, values: Array) -> tuple[Array, float]:
    if values.dtype.kind in "Mm":
        is_missing = np.isnat(values)
        # Integer nanoseconds keep equal steps exactly equal.
        ticks: Array = (values - values[:1]).astype("timedelta64[ns]").astype(np.int64)
        unit = 1e-9
    else:
        try:
            numbers = values.astype(np.int64 if values.dtype.kind in "iu" else float)
        except (TypeError, ValueError):
            raise ValueError(
                f"the times in {name!r} must be numbers or datetimes, got {values[0]!r}; "
                "convert them, or pass time=False"
            ) from None
        is_missing = ~np.isfinite(numbers)
        ticks, unit = numbers - numbers[:1], find_time_unit(_profile_values(name, numbers))
    for row in np.flatnonzero(is_missing)[:1]:
        raise ValueError(f"the time in {name!r} is missing at position {row}")
    for row in np.flatnonzero(np.diff(ticks) < 0)[:1]:
        raise ValueError(
            f"the time in {name!r} runs backwards at position {row + 1}; "
            "sort the rows, or pass time=False"
        )
    return ticks, unit
