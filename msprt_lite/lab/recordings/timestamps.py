"""Convert dates and times of day to seconds."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime

HOUR, DAY = 3600, 86400
_TIMESTAMP = re.compile(
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d{4}/\d\d?/\d"
    r"|\d\d?[- ][a-z]{3,9}[- ]\d{2,4}|[a-z]{3,9} \d\d?,? \d{4})?[t_, ]*"
    r"(?:(\d\d?):(\d\d|\d(?=:))(?::(\d\d?(?:[.,]\d+)?))?\s*(?:([ap])\.?m\.?)?"
    r"\s*(?:z|utc|[a-z]{2,3}t)?\s*(?:([-+])(\d\d):?(\d\d)?)?)?"
)
_MINUTES = re.compile(r"(\d\d?):(\d\d[.,]\d+)")  # A spreadsheet saves 12:34:56.7 as 34:56.7.
_DATE_ORDERS = ("%d %m", "%m %d", "%d %b", "%d %B", "%b %d", "%B %d")
_DATE_FORMATS = ["%Y %m %d", *(order + year for order in _DATE_ORDERS for year in (" %Y", " %y"))]


def parse_timestamp(text: str) -> tuple[str, float, int] | None:
    """Return the date as written, the seconds into it, and the seconds at which those wrap."""
    text = " ".join(text.lower().split())
    match = _TIMESTAMP.fullmatch(text)
    if not match or not (match[1] or match[2]):
        match = _MINUTES.fullmatch(text)
        return ("", 60 * int(match[1]) + float(match[2].replace(",", ".")), HOUR) if match else None
    date, hours, minutes, seconds, meridiem, sign, zone_hours, zone_minutes = match.groups("")
    hour = int(hours) % 12 + 12 * (meridiem == "p") if meridiem else int(hours or 0)
    time = HOUR * hour + 60 * int(minutes or 0) + float(seconds.replace(",", ".") or 0)
    if sign:
        time -= HOUR * int(sign + zone_hours) + 60 * int(sign + (zone_minutes or "0"))
    return date, time, DAY


class TimestampParser:
    """Parses one column in order, so that 01/02/2024 needs no interpreting until it changes."""

    def __init__(self) -> None:
        self._date, self._midnight, self._last_time = "", 0, 0.0

    def parse_seconds(self, text: str) -> float:
        timestamp = parse_timestamp(text)
        if timestamp is None:
            raise ValueError(
                f"the time {text!r} is neither a number nor a date such as 2024-01-31 12:00:00; "
                "to ignore the times, use --time none"
            )
        date, time, cycle = timestamp
        if date and self._date and date != self._date:
            self._midnight += DAY * _count_days(self._date, date)
        elif not date and time < self._last_time - cycle / 2:
            self._midnight += cycle
        self._date, self._last_time = date, time
        return self._midnight + time


def _count_days(first: str, second: str) -> int:
    spans, dates = set(), [re.sub(r"\W+", " ", date) for date in (first, second)]
    for date_format in _DATE_FORMATS:
        with suppress(ValueError):
            start, end = (datetime.strptime(date, date_format) for date in dates)
            spans.add((end - start).days)
    # A log most likely runs past midnight, and next most likely forwards.
    spans = spans & {1} or spans & {-1} or {span for span in spans if span >= 0} or spans
    if len(spans) != 1:
        raise ValueError(f"the dates {first} and {second} are ambiguous; write them as 2024-01-31")
    return spans.pop()
