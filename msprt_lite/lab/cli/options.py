"""Options that several commands share."""

from __future__ import annotations

import argparse
import math
import shlex
from collections.abc import Callable, Mapping
from dataclasses import fields
from typing import Any

from ..evaluation.scoring import DEFAULT_COSTS, Costs
from ..recordings.schema import Options
from ..settings import EVIDENCE, WINDOWS, Settings


def parse_number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise argparse.ArgumentTypeError(f"invalid number {text!r}")
    return value


def parse_names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(","))


def _parse_vector(text: str) -> tuple[float, ...]:
    return tuple(map(parse_number, text.split(",")))


def _parse_matrix(text: str) -> tuple[tuple[float, ...], ...]:
    return tuple(map(_parse_vector, text.split("/")))


def _parse_number_or_vector(text: str) -> float | tuple[float, ...]:
    return _parse_vector(text) if "," in text else parse_number(text)


def _parse_per_channel(text: str) -> float | tuple[float, ...] | dict[str, float]:
    """Parse X for all channels, X,X,... in their order, or NAME=X,... by name."""
    if "=" not in text:
        return _parse_number_or_vector(text)
    pairs = [pair.rpartition("=") for pair in text.split(",")]
    if not all(name.strip() for name, _, _ in pairs):
        raise argparse.ArgumentTypeError(f"expected NAME=X for every value, got {text!r}")
    return {name.strip(): parse_number(value) for name, _, value in pairs}


def _parse_encoding(name: str) -> str:
    try:
        "".encode(name)
    except LookupError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return name


_METAVARS: dict[Callable[[str], Any], str] = {
    int: "N",
    parse_number: "X",
    parse_names: "A,B,...",
    _parse_vector: "X,X,...",
    _parse_matrix: "X,X/X,X",
    _parse_number_or_vector: "X[,X...]",
    _parse_per_channel: "[NAME=]X[,...]",
}
_SETTINGS: dict[str, tuple[Callable[[str], Any], str]] = {
    "gap": (parse_number, "lead of the true channel over the others, in the readings' units"),
    "noise": (_parse_number_or_vector, "standard deviation of a reading, or of each feature"),
    "floor": (_parse_per_channel, "reading halfway between absent and present; adds 'none'"),
    "offsets": (_parse_vector, "subtracted from each channel, as in --offsets=-3,0,2"),
    "gain": (parse_number, "multiplies the evidence of levels"),
    "clip": (parse_number, "outlier threshold, in units of the noise"),
    "zero": (parse_number, "score that stands for a probability of 0, such as -128"),
    "edges": (_parse_vector, "bands: the ascending boundaries between them"),
    "means": (_parse_matrix, "centroids: a row for each class"),
    "max_distance": (parse_number, "centroids: distance for 'none', in units of the noise"),
    "weights": (_parse_matrix, "linear: a row for each class"),
    "biases": (_parse_vector, "linear: a value for each class"),
    "missing": (parse_number, "linear: the reading that stands in for a missing one"),
    "dwell": (parse_number, "Markov window: mean samples between changes"),
    "transitions": (_parse_matrix, "Markov window: per-sample transition probabilities"),
    "length": (parse_number, "exponential window: its length in samples"),
    "size": (int, "rectangular window: its size in samples"),
    "confidence": (parse_number, "select above this posterior"),
    "release": (parse_number, "deselect below this posterior"),
    "margin": (parse_number, "lead that a switch needs, in the readings' units"),
    "hold": (parse_number, "minimum length of a selection, in samples"),
    "onset_delay": (_parse_per_channel, "samples that must favour a channel before its selection"),
    "release_delay": (parse_number, "samples of a pause before a deselection"),
    "refractory": (parse_number, "minimum samples between the starts of two selections"),
    "timeout": (parse_number, "release a channel without a reading for this many samples"),
    "background": (parse_names, "channels that mean 'none of these'"),
}


def add_settings(parser: argparse.ArgumentParser) -> None:
    """Declare one option for each field of `Settings`."""
    add = parser.add_argument_group("settings (what is left out is learned)").add_argument
    add("--evidence", choices=EVIDENCE, help="what the readings are")
    add("--window", choices=WINDOWS, help="how evidence is forgotten")
    for name, (parse, description) in _SETTINGS.items():
        add(_format_flag(name), type=parse, metavar=_METAVARS[parse], help=description)
    add("--always-select", action="store_const", const=True, help="select even on a tie")


def read_settings(options: argparse.Namespace) -> Settings:
    """Return the settings that `add_settings` declared."""
    names = vars(options).keys() & {field.name for field in fields(Settings)}
    return Settings(**{name: getattr(options, name) for name in names})


def format_options(settings: Settings) -> str:
    """Return the options that give these settings, quoted for a POSIX shell."""
    return shlex.join(
        _format_flag(name) + ("" if value is True else "=" + _format_value(value))
        for name, value in settings.get_explicit_values().items()
        if value is not False and value != ()
    )


def _format_flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _format_value(value: Any) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{name}={number}" for name, number in value.items())
    if isinstance(value, (tuple, list)):
        return ("/" if isinstance(value[0], (tuple, list)) else ",").join(map(_format_value, value))
    return str(value)


def add_recording(parser: argparse.ArgumentParser) -> None:
    """Declare the file and the options of `read_csv`."""
    parser.add_argument("file", metavar="FILE", help="a log, or - for standard input")
    group = parser.add_argument_group("reading the log (a COLUMN is a name, a position or 'none')")
    add = group.add_argument
    add(
        "--channels",
        type=parse_names,
        metavar="A,B,...",
        help="the columns or keys of the readings",
    )
    add("--time", metavar="COLUMN", help="seconds or dates")
    add("--label", metavar="COLUMN", help="the true channel")
    add("--key", metavar="COLUMN", help="long format: names the channel of the row's reading")
    add("--value", metavar="COLUMN", help="long format: the reading")
    add("--classes", type=parse_names, metavar="A,B,...", help="if the columns are features")
    add(
        "--none",
        type=parse_names,
        default=(),
        metavar="A,B,...",
        help="labels for 'none of these'",
    )
    add("--first-label", type=int, metavar="N", help="the numeric label of the first channel")
    add("--empty-label", choices=("none", "previous"), help="what an empty label stands for")
    add("--encoding", type=_parse_encoding, metavar="NAME", help="such as cp1252 (default utf-8)")


def read_log_options(options: argparse.Namespace) -> dict[str, Any]:
    """Return the keyword arguments that `add_recording` declared."""
    return {name: getattr(options, name) for name in Options._fields}


def add_costs(parser: argparse.ArgumentParser) -> None:
    """Declare one option for each field of `Costs`."""
    add = parser.add_argument_group("what the loss counts").add_argument
    for name, summary in (
        ("wrong", "time with a wrong selection"),
        ("undecided", "time without a selection"),
        ("needless", "a needless selection, in mean segments spent wrong"),
    ):
        default = getattr(DEFAULT_COSTS, name)
        description = f"{summary} (default {default:g})"
        add(f"--{name}-cost", type=parse_number, default=default, metavar="X", help=description)


def read_costs(options: argparse.Namespace) -> Costs:
    return Costs(options.wrong_cost, options.undecided_cost, options.needless_cost)


def add_plot(parser: argparse.ArgumentParser) -> None:
    description = "draw the run into a .png, .svg or .pdf (needs the lab extra)"
    parser.add_argument("--plot", type=_parse_image_path, metavar="FILE", help=description)


def _parse_image_path(path: str) -> str:
    if not path.lower().endswith((".png", ".svg", ".pdf")):
        raise argparse.ArgumentTypeError(f"{path!r} must end in .png, .svg or .pdf")
    return path
