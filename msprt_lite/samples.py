"""Unusual samples, readings and time steps. Imported when the first one arrives."""

from math import isfinite

from .validation import INFINITY, check_number, clamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t


def convert_sample(sample: "t.Any", input_count: int) -> "t.Readings":
    """Return the readings of an array, another iterable, or a bare number."""
    if hasattr(sample, "tolist"):
        sample = sample.tolist()
        if type(sample) is list:
            return remove_batch_axis(sample)
    if input_count == 1 and isinstance(sample, (int, float, bool)):
        return [sample]
    try:
        if isinstance(sample, (str, set)):
            raise TypeError
        iterator = iter(sample)
    except TypeError:
        raise TypeError("sample must be a list, tuple, array or dict, got %r" % (sample,))
    readings = []
    for reading in iterator:  # which may be endless
        readings.append(reading)
        if len(readings) > input_count:
            raise ValueError("sample must have %d readings, got more" % input_count)
    return readings


def remove_batch_axis(readings: "t.Readings") -> "t.Readings":
    """A model's output of shape (1, N) is read as its one row."""
    while len(readings) == 1:
        row = readings[0].tolist() if hasattr(readings[0], "tolist") else readings[0]
        if not isinstance(row, (list, tuple)):
            break
        readings = list(row)
    return readings


def convert_reading(reading: "t.Any", keeps_negative_infinity: bool) -> "float | None":
    """Return a plain float within MAX_MAGNITUDE, or None for a missing reading."""
    try:
        if isinstance(reading, int):  # may be too large for a float
            return float(clamp(reading))
        if isfinite(reading):
            return clamp(float(reading))
    except TypeError:
        raise TypeError("a reading must be a number or None, got %r" % (reading,))
    return -INFINITY if keeps_negative_infinity and reading < 0 else None


def convert_elapsed(elapsed: "t.Any") -> float:
    if hasattr(elapsed, "total_seconds"):
        elapsed = elapsed.total_seconds()
    elapsed = check_number("elapsed", elapsed, -INFINITY)
    if elapsed < 0:
        raise ValueError("elapsed is negative (%r): use ticks_diff" % elapsed)
    return float(elapsed)
