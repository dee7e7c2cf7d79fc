"""Turn keyed records, which hold readings by name, into samples."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from .timing import Record

MAX_KEYS = 1000
PIPE_READINGS_PER_KEY, MAX_PIPE_RECORDS = 10, 200  # A pipe shows its keys within either.


class Packet(list[float]):
    """A sample about some channels only. The others are NaN here, and absent from `readings`."""

    __slots__ = ("readings",)
    readings: dict[str, float]


def get_decider_input(sample: list[float]) -> list[float] | dict[str, float]:
    """Return the argument for `Decider.update`, which reads a dict faster than NaNs."""
    return sample.readings if type(sample) is Packet else sample


def scan_keys(records: Iterable[Record], is_pipe: bool, is_long: bool) -> tuple[list[str], bool]:
    """Return the keys, and whether the records must be sorted by time."""
    last_times: dict[str, float] = {}
    last_key, last_time, count, run_count, excess_falls = None, None, 0, 0, 0
    for count, (readings, _, time) in enumerate(records, 1):
        key = next(iter(readings))
        if time is not None and last_time is not None:
            # When a clock restarts, the time falls within each key too.
            excess_falls += (time < last_time) - (time < last_times.get(key, time))
        run_count += key != last_key if is_long else len(readings)
        last_times.update(dict.fromkeys(readings, time))
        last_key, last_time = key, time
        if len(last_times) > MAX_KEYS:
            raise ValueError(f"over {MAX_KEYS} keys; list those to read in --channels")
        has_keys = run_count >= PIPE_READINGS_PER_KEY * len(last_times) or count >= MAX_PIPE_RECORDS
        if is_pipe and has_keys and not (excess_falls > 0 and run_count == len(last_times)):
            return list(last_times), False
    if count > 20 and 2 * len(last_times) > count and run_count < 4 * len(last_times):
        raise ValueError("most keys occur only once; name the --key, or list the --channels")
    if last_time is None and 1 < run_count == len(last_times) < count / 4:
        raise ValueError("the rows are sorted by key; name the column of times with --time")
    return list(last_times), excess_falls > 0


def sort_records(records: Iterable[Record]) -> Iterator[Record]:
    """Sort by time. Keys that share a coarse timestamp alternate within it."""
    runs = groupby(records, lambda record: (record[0].keys(), record[2]))
    ranked = [(record[2], rank, record) for _, run in runs for rank, record in enumerate(run)]
    return (record for _, _, record in sorted(ranked, key=lambda entry: entry[:2]))


def merge_records(records: Iterable[tuple[dict[str, Any], Any]]) -> Iterator[tuple[Any, Any]]:
    """Merge consecutive (record, group) pairs of one group, until a name repeats."""
    merged: dict[str, Any] = {}
    names: set[str] = set()
    group, is_first = None, True
    for record, next_group in records:
        if merged and (next_group != group or not merged.keys().isdisjoint(record)):
            yield merged, group
            merged, is_first = {}, False
        group = next_group
        merged.update(record)
        names.update(record)
        if merged and len(merged) == len(names) and not is_first:  # Keeps a live pipe prompt.
            yield merged, group
            merged = {}
    if merged:
        yield merged, group


def build_samples(records: Iterable[Record], channels: list[str]) -> Iterator[Record]:
    """Yield a list for each complete sample, and a `Packet` for any other."""
    names = set(channels)
    for readings, (label, time) in merge_records((record[0], record[1:]) for record in records):
        if not names.issuperset(readings):
            name = min(readings.keys() - names)
            raise ValueError(f"key {name!r} came late in the pipe; pass a file, or list --channels")
        sample = [readings.get(name, math.nan) for name in channels]
        if len(readings) < len(channels):
            sample = Packet(sample)
            sample.readings = readings
        yield sample, label, time
