"""Find the settings that suit a labelled recording, and print them as a line of Python."""

from __future__ import annotations

import argparse
import shlex
import warnings
from typing import TYPE_CHECKING

from ..evaluation.scoring import Costs, format_event_scores, format_scores
from ..recordings.reader import read_csv
from . import options as shared

if TYPE_CHECKING:
    from ..tuning.tuner import Tuning


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--max-false-per-hour",
        type=shared.parse_number,
        metavar="N",
        help="minimise missed events under this limit on false selections, instead of the loss",
    )
    parser.add_argument(
        "--background",
        type=shared.parse_names,
        metavar="A,B,...",
        help="channels that mean 'none of these' (inferred if left out)",
    )
    shared.add_recording(parser)
    shared.add_costs(parser)


def run_command(options: argparse.Namespace) -> None:
    from tqdm import tqdm

    from ..tuning.tuner import tune

    costs = shared.read_costs(options)
    recording = read_csv(options.file, **shared.read_log_options(options))
    bar_format = "tuning {percentage:3.0f}% |{bar}| {elapsed}"
    bar = tqdm(total=1, bar_format=bar_format, leave=False, disable=None)
    with bar, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # The notes are printed beside the code.
        tuning = tune(
            recording,
            costs,
            max_false_per_hour=options.max_false_per_hour,
            background=options.background,
            progress=lambda fraction: bar.update(fraction - bar.n),
        )
    _print_scores(tuning, costs)
    if tuning.settings.get_explicit_values():
        classes = f"--classes={','.join(tuning.channels)}"
        prefix = shlex.quote(classes) + " " if tuning.channels != recording.channels else ""
        print(f"To replay: {prefix}{shared.format_options(tuning.settings)}")
    if tuning.settings.weights or tuning.settings.means:
        print(f"Pass each sample as a list, in the order {', '.join(tuning.input_names)}.")
    if recording.period:
        print(f"Time counts in samples of {recording.period:g} s; so does any `elapsed` you pass.")
    for note in tuning.notes:
        print(note)
    stages = map(tuning.settings.build_arguments().get, ("evidence", "window"))
    class_names = sorted(["Decider", *(type(stage).__name__ for stage in stages if stage)])
    print(f"\nfrom msprt_lite import {', '.join(class_names)}")
    print(f"decider = {tuning.code()}")


def _print_scores(tuning: Tuning, costs: Costs) -> None:
    scores = {"defaults": tuning.default_score}
    if tuning.improved:
        scores["tuned"] = tuning.score
    if tuning.held_out_score:
        scores["held out"] = tuning.held_out_score
        print("'tuned' is fitted on all rows; 'held out' is the cross-validated estimate.")
    else:
        print(
            f"Loss on rows held out by cross-validation: {tuning.held_out:.3f} tuned, "
            f"{tuning.held_out_default:.3f} with the defaults."
        )
        if tuning.improved:
            print("The result is then fitted on all rows, so this table is optimistic:")
        else:
            print("The search found no clear gain, so the defaults stay. On all rows:")
        print(format_scores(scores, costs), end="\n\n")
    if tuning.held_out_score or tuning.score.has_sparse_events():
        print(format_event_scores(scores, tuning.duration_s), end="\n\n")
