"""Read the lines of a file or a pipe, without what a serial console adds to them."""

from __future__ import annotations

import io
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, tee
from typing import TextIO

MAX_LINE_LENGTH, BLOCK_LENGTH = 100_000, 16_000  # Characters.
# What `print(sample)` and `print(time, sample)` write for a list, a tuple or an array.
_PRINTED = re.compile(r"(?:([\d.]+),? )?(?:array\('\w', )?[(\[]\[?([^()\[\]{]*)[)\]]{1,2}\s*")
# A console's time in front of the line, its colour codes, and NumPy's type around a number.
_CONSOLE = re.compile(
    r"^(?:[\d:]{8}[.:\d]* -?> |\[(?:[-\d]{10}[ T])?[\d:]{8}[.,:\d]*\] )|\x1b\[[\d;]*m"
    r"|np\.\w+\(([^()]*)\)"
)
# Lines from a MicroPython prompt, a Markdown fence, and a spreadsheet's separator hint.
_IGNORED = (">>>", "MicroPython v", 'Type "help', "Traceback (", '  File "', "KeyboardInterrupt")
_IGNORED_PREFIXES = (*_IGNORED, "```", "sep=")
_MARKERS = (*"\x1b>])\ufeff", *_IGNORED_PREFIXES)  # Text without these needs no cleaning.


class LineSource:
    """Lines that can be read repeatedly: a file is rewound, and a pipe is buffered."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._start = file, None
        with suppress(OSError):
            self._start = file.tell() if file.seekable() else None
        self.is_pipe = self._start is None
        self.unterminated_line = 0  # The number of the last line, if it has no line ending.
        self._lines: Iterator[str] = chain.from_iterable(self._generate_blocks())

    def read_lines(self, *, last_pass: bool = False) -> Iterator[str]:
        if self._start is not None:
            self._file.seek(self._start)
            return chain.from_iterable(self._generate_blocks())
        if last_pass:
            return self._lines
        self._lines, lines = tee(self._lines)
        return lines

    def _generate_blocks(self) -> Iterator[Iterable[str]]:
        """Yield the lines of a file in blocks, which is faster, and those of a pipe singly."""
        file, line_count = self._file, 0
        while True:
            start = "" if self.is_pipe else file.read(BLOCK_LENGTH)
            block = start + file.readline(MAX_LINE_LENGTH)
            if not block:
                return
            lines = io.StringIO(block, newline="").readlines() if start else [block]
            line_count += len(lines)
            if len(lines[-1]) >= MAX_LINE_LENGTH:
                raise ValueError(f"a line is over the limit of {MAX_LINE_LENGTH} characters")
            if block[-1] not in "\r\n":
                self.unterminated_line = line_count
            is_clean = start and not any(marker in block for marker in _MARKERS)
            yield lines if is_clean else map(_clean_line, lines)


def _clean_line(line: str) -> str:
    line = line.lstrip("\ufeff")  # Each of several concatenated files may have a byte-order mark.
    if "\x1b" in line or ">" in line or "]" in line or ")" in line:
        line = _CONSOLE.sub(r"\1", line)
        match = _PRINTED.fullmatch(line)
        if match and ("," in match[2] or " " in match[2]):  # (5) is an accountant's -5.
            return (", " if "," in match[2] else " ").join(filter(None, match.groups())) + "\n"
    return "\n" if line.startswith(_IGNORED_PREFIXES) else line
