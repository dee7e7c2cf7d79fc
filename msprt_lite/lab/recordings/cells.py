"""Classify and parse the text of one cell."""

from __future__ import annotations

import math
import re
import unicodedata
from functools import lru_cache

from .timestamps import parse_timestamp

MISSING = {"", "-", "--", "?", "na", "n/a", "#n/a", "nan", "none", "null", "unavailable", "unknown"}
_BOOLEANS = {"true": 1.0, "false": 0.0, "on": 1.0, "off": 0.0}
TIME_NAME = re.compile(
    r"(t|ts|time|timestamp|datetime|date|elapsed|uptime|ticks|epoch|seconds|secs?|ms|millis|micros)"
    r"([\W_]+(s|h|min)|[\W_]*(time|stamp|utc|minutes|hours|[muμn]s|millis"
    r"|(m|milli|micro|nano)?sec(ond)?s?)){0,3}\W*"
)
LABEL_NAME = re.compile(r"(true|ground)?[\W_]?(labels?|truth|class)")


@lru_cache(4096)
def normalize_name(text: str) -> str:
    """Return the form in which names are compared: without case, spacing or composition."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def parse_number(cell: str) -> float | None:
    """Return the number in a cell, NaN for a missing value, or `None` for other text."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        if not cell.isascii() and (text := normalize_name(cell).replace("\u2212", "-")).isascii():
            return parse_number(text)
        text = cell.strip().lower()
        return math.nan if text in MISSING else _BOOLEANS.get(text)


def get_cell_type(cell: str) -> str:
    """Return "number", "boolean", "missing", "date" or "text"."""
    value = parse_number(cell)
    if value is None:
        return "date" if parse_timestamp(cell) else "text"
    if math.isnan(value):
        return "missing"
    return "boolean" if cell.strip().lower() in _BOOLEANS else "number"
