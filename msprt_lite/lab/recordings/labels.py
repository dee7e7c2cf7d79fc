"""Map the cells of a label column to channels."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from .cells import MISSING, normalize_name

NONE_LABELS = MISSING | {"-1", "nothing", "other", "silence", "background"}


class LabelParser:
    """`first_label` and `empty_label` are as in `read_csv`; `infer_options` finds the rest."""

    def __init__(
        self,
        channels: Sequence[str],
        none: Sequence[str] = (),
        first_label: int | None = None,
        empty_label: str | None = None,
    ) -> None:
        if empty_label not in (None, "none", "previous"):
            raise ValueError(f"empty_label must be 'none' or 'previous', got {empty_label!r}")
        self._channels = {normalize_name(channel): channel for channel in channels}
        self._none = NONE_LABELS | set(map(normalize_name, none))
        self._first_label, self._empty_label = first_label, empty_label
        # Among ch1 and ch2, a number is part of a name and not a position.
        names = "".join(name for index, name in enumerate(channels) if name != str(index))
        self._has_positions = first_label is not None or not re.search(r"\d", names)
        self._cache: dict[str, str | None] = {}
        self._previous: str | None = None

    def infer_options(self, cells: Iterable[str]) -> None:
        """Read `cells` until the meaning of numbers and of empty cells is unambiguous."""
        previous, counts, has_runs = "", Counter[str](), self._empty_label is not None
        for cell in map(_normalize_label, cells):
            has_runs, previous = has_runs or cell == previous != "", cell
            counts[cell] += 1
            if self._first_label is None and self._is_position(cell):
                self._first_label = {0: 0, len(self._channels): 1}.get(int(cell))
            is_name = not (cell in self._none or self._is_position(cell))
            if has_runs and (self._first_label is not None or is_name):
                return
        if not has_runs and 0 < sum(counts.values()) - counts[""] < counts[""]:
            raise ValueError(
                "each label is followed by empty ones; pass --empty-label previous if they repeat "
                "it, or --empty-label none if they mean none of the channels"
            )
        if self._first_label is None and any(map(self._is_position, counts)):
            raise ValueError("the labels may count from 0 or from 1; pass --first-label 0 or 1")

    def _is_position(self, label: str) -> bool:
        return self._has_positions and label.isdecimal() and label not in self._none

    def match_name(self, text: str) -> str | None:
        """Return the channel with this name or this word: "hall" for rssi_hall, "2" for ch2."""
        label = _normalize_label(text)
        channel = self._channels.get(normalize_name(text)) or self._channels.get(label)
        if channel or label in self._none:
            return channel
        edge = r"\d" if label.isdecimal() else r"[^\W_]"
        word = re.compile(f"(?<!{edge}){re.escape(label)}(?!{edge})")
        matches = [channel for name, channel in self._channels.items() if word.search(name)]
        return matches[0] if len(matches) == 1 else None

    def parse_label(self, text: str) -> str | None:
        """Return the channel that a cell names, or `None` for "none of these"."""
        if text not in self._cache:
            if self._empty_label == "previous" and not text.strip():
                return self._previous
            self._cache[text] = self._find_channel(text)
        self._previous = self._cache[text]
        return self._previous

    def _find_channel(self, text: str) -> str | None:
        label, channels = _normalize_label(text), list(self._channels.values())
        position = int(label) - (self._first_label or 0) if self._is_position(label) else -1
        if 0 <= position < len(channels):
            return channels[position]
        channel = self.match_name(text)
        if channel is None and label not in self._none:
            raise ValueError(
                f"the label {text!r} names no channel ({', '.join(map(repr, channels))}); "
                + "pass the number of the first channel as --first-label; " * label.isdecimal()
                + "list it in --none if it means none of them, or in --classes if they are features"
            )
        return channel


def _normalize_label(text: str) -> str:
    return re.sub(r"(?<=\d)[.,]0+$", "", normalize_name(text))  # Spreadsheets turn 2 into 2.0.
