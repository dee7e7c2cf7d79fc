"""Predict the delay and the false selections for a known gap and noise, or meet a target for them.

One channel reads --gap above the others, all with white Gaussian --noise. With --false-per-hour,
the window is chosen for you.
"""

from __future__ import annotations

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from ..settings import Settings
from .options import add_settings, parse_number, read_settings

if TYPE_CHECKING:
    from ..prediction import Prediction

_UNSUPPORTED_SETTINGS = {
    "zero",
    "background",
    "edges",
    "means",
    "max_distance",
    "weights",
    "biases",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--channels", type=int, required=True, metavar="N", help="number of channels")
    add("--rate", type=parse_number, required=True, metavar="HZ", help="samples a second")
    add_exclusive = parser.add_mutually_exclusive_group().add_argument
    add_exclusive(
        "--false-per-hour", type=parse_number, metavar="X", help="target rate of false selections"
    )
    add_exclusive(
        "--stay",
        type=parse_number,
        metavar="SECONDS",
        help="between changes, for a decider that learns",
    )
    add("--learn", action="store_true", help="the decider is not told --gap and --noise")
    add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    add_settings(parser)


def run_command(options: argparse.Namespace) -> None:
    from ..prediction import check_channels, predict, recommend

    settings, channels, rate = read_settings(options), options.channels, options.rate
    gap, noise, seed = options.gap, options.noise, options.seed
    check_channels(channels)
    if gap is None or noise is None:
        raise ValueError("predict needs --gap and --noise")
    if settings.offsets is not None:
        raise ValueError("predict assumes equal offsets; leave out --offsets")
    if settings.evidence not in (None, "levels"):
        raise ValueError("predict simulates levels; leave out --evidence")
    if isinstance(noise, tuple):
        raise ValueError("predict needs one --noise for all channels")
    for name in sorted(settings.get_explicit_values().keys() & _UNSUPPORTED_SETTINGS):
        raise ValueError(f"predict simulates levels; leave out --{name.replace('_', '-')}")
    if options.learn:
        if options.false_per_hour is not None:
            raise ValueError("--false-per-hour fixes the gap and the noise; leave out --learn")
        settings = replace(settings, gap=None, noise=None)
    if options.false_per_hour is None:
        decider = settings.decider(channels)
        prediction = predict(decider, gap, noise, rate=rate, stay=options.stay, seed=seed)
    else:
        target = options.false_per_hour
        settings, prediction = recommend(
            channels, gap, noise, false_per_hour=target, rate=rate, settings=settings, seed=seed
        )
    _print_prediction(settings, channels, rate, prediction)


def _print_prediction(
    settings: Settings, channels: int, rate: float, prediction: Prediction
) -> None:
    from ..prediction import MIN_FALSE_RATE

    rate_text = f"{_format_rounded(prediction.false_per_hour)} an hour"
    rate_text += f" (+-{prediction.false_error:.0%})"
    if prediction.false_per_hour < (minimum := MIN_FALSE_RATE * 3600 * rate):
        rate_text = f"under {_format_rounded(minimum)} an hour"
    delay, delay_95, stay = map(
        _format_rounded, (prediction.delay, prediction.delay_95, prediction.stay)
    )
    print(settings.code(channels))
    print(
        f"delay after a change  {delay} s (+-{prediction.delay_error:.0%}), "
        f"and 95% within {delay_95} s\n"
        f"false selections      {rate_text}\n"
        f"detours               {prediction.detours:.1%} of changes select a wrong channel first"
    )
    is_fixed = settings.dwell or settings.length or settings.size or settings.transitions
    if settings.gap is None or (not is_fixed and settings.window in (None, "markov")):
        print(f"This decider learns, here from a change every {stay} s (--stay).")


def _format_rounded(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"
