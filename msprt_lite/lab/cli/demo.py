"""Decide on a simulated noisy stream, beside the raw winner."""

from __future__ import annotations

import argparse
import csv
import os
import shutil
import sys

from ..evaluation.baselines import RawWinner, Selections
from ..evaluation.labels import count_switches
from ..evaluation.replay import collect_selections
from ..evaluation.scoring import Score
from ..settings import Settings
from ..simulation import simulate
from .options import add_plot, parse_number

ROOMS = ["kitchen", "hall", "bedroom"]
ROW_COUNT, DWELL = 1500, 250
_COLOURS = dict(zip(ROOMS, (32, 214, 36)))  # Of 256: blue, orange and green, as in the plots.
_TEXT_WIDTH = 40  # Columns of text beside a timeline.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--signal", type=parse_number, default=1.2, metavar="X", help="gap over noise (default 1.2)"
    )
    add("--seed", type=int, default=0, metavar="N", help="for another stream")
    add("--save", metavar="FILE", help="write the stream as CSV, to try replay and tune on")
    add_plot(parser)


def run_command(options: argparse.Namespace) -> None:
    recording = simulate(ROOMS, ROW_COUNT, gap=options.signal, dwell=DWELL, seed=options.seed)
    decider, rows, labels = Settings().decider(ROOMS), recording.rows(), recording.labels or []
    if options.plot:
        from ..evaluation.plot import ReplayPlot

        plot = ReplayPlot(decider, ROOMS)
        rows = plot.record_rows(rows)
    selections = collect_selections(decider, (sample for sample, *_ in rows))

    print(f"{ROW_COUNT} noisy samples of three channels, into {Settings().code(ROOMS)}")
    print(
        ", ".join(f"{_format_marker(room)} {room or 'undecided'}" for room in [*ROOMS, None]),
        end="\n\n",
    )
    width = min(100, max(20, shutil.get_terminal_size().columns - _TEXT_WIDTH))
    timelines: dict[str, Selections] = {
        "truth": labels,
        "raw winner": RawWinner(ROOMS).follow(recording.samples),
        "decider": selections,
    }
    for name, timeline in timelines.items():
        markers = "".join(
            _format_marker(timeline[(2 * i + 1) * ROW_COUNT // (2 * width)]) for i in range(width)
        )
        accuracy = (
            ""
            if timeline is labels
            else f", {Score().add(labels, timeline).right / ROW_COUNT:.0%} right"
        )
        print(f"{name:10}  {markers} {count_switches(timeline):4} switches{accuracy}")
    if options.save:
        with open(options.save, "w", encoding="utf-8", newline="") as file:
            table = [[*sample, label] for sample, label in zip(recording.samples, labels)]
            csv.writer(file).writerows([[*ROOMS, "label"], *table])
    if options.plot:
        plot.save(options.plot)


def _format_marker(room: str | None) -> str:
    if room and sys.stdout.isatty() and not os.environ.get("NO_COLOR"):
        return f"\x1b[30;48;5;{_COLOURS[room]}m{room[0]}\x1b[0m"
    return room[0] if room else "."
