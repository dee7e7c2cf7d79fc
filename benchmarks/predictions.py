"""Compare `predict` with long plain runs of the same decider."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from msprt_lite import Decider, decision_time
from msprt_lite.lab import Settings, predict, recommend

from .tables import format_table

PAGE = "theory.md"
MAX_SAMPLES = 5_000_000
HOUR = 3600  # At one sample a second.
MIN_COUNT, TARGET_COUNT = 50, 200  # False selections in a long run: standard errors of 14% and 7%.
RATE = 10  # Samples a second, when asking for one false selection an hour.


def generate_segments(
    decider: Decider[int], channels: int, d_prime: float, segment_length: int, settling_length: int
) -> Iterator[tuple[int, int]]:
    """For each segment, yield the delay and the false selections after `settling_length`."""
    rng, label = np.random.default_rng([channels, segment_length]), 0
    while True:
        label = (label + int(rng.integers(1, channels))) % channels
        readings = rng.standard_normal((segment_length, channels))
        readings[:, label] += d_prime
        delay, false_selections = 1 if decider.selected == label else segment_length, 0
        for step, sample in enumerate(readings.tolist(), 1):
            if decider.update(sample):
                if decider.selected == label:
                    delay = min(delay, step)
                elif decider.selected is not None and step > settling_length:
                    false_selections += 1
        yield delay, false_selections


def observe_decider(
    settings: Settings, channels: int, d_prime: float, segment_length: int, max_samples: int
) -> tuple[float, float, int]:
    """Return the mean delay, the false selections per sample, and their count."""
    settling_length, delays, count = segment_length // 5, [], 0
    segments = generate_segments(
        settings.decider(channels), channels, d_prime, segment_length, settling_length
    )
    for _ in range(10):
        next(segments)
    for delay, false_selections in segments:
        delays.append(delay)
        count += false_selections
        is_precise = count >= TARGET_COUNT and len(delays) >= 1000
        if is_precise or len(delays) * segment_length >= max_samples:
            break
    return float(np.mean(delays)), count / (len(delays) * (segment_length - settling_length)), count


def generate_cases(channels: int, d_prime: float) -> Iterator[tuple[str, Settings]]:
    """Yield deciders with enough false selections to count, with and without hysteresis."""
    given, samples = Settings(gap=d_prime, noise=1.0), decision_time(d_prime, 1, channels)
    dwell, length = 30 * samples, max(samples * min(1, 2 / d_prime), 1)
    yield "Markov", replace(given, dwell=dwell)
    yield "Exponential", replace(given, length=length, confidence=0.8, release=0.5)
    yield "Rectangular", replace(given, size=round(length), confidence=0.9, release=0.9)
    yield "No settings", Settings()


def compare_prediction(
    settings: Settings, channels: int, d_prime: float, max_samples: int
) -> list[float]:
    """Return predicted over observed delay and false selections, and the CPU seconds."""
    segment_length = max(200, round(30 * decision_time(d_prime, 1, channels)))
    start_time = time.process_time()
    prediction = predict(settings.decider(channels), d_prime, 1.0, stay=segment_length)
    seconds = time.process_time() - start_time
    delay, false_selections, count = observe_decider(
        settings, channels, d_prime, segment_length, max_samples
    )
    ratio = prediction.false_per_hour / HOUR / false_selections if count >= MIN_COUNT else np.nan
    return [prediction.delay / delay, ratio, seconds]


def create_accuracy_table(max_samples: int) -> str:
    groups: dict[str, list[list[float]]] = {}
    for channels in (2, 4, 8):
        for d_prime in (0.2, 0.5, 1.0, 3.0):
            for name, settings in generate_cases(channels, d_prime):
                if name == "No settings" and (channels != 4 or d_prime < 0.5):
                    continue  # These take minutes each.
                sample_count = max_samples // 5 if name == "No settings" else max_samples
                row = compare_prediction(settings, channels, d_prime, sample_count)
                groups.setdefault(name, []).append(row)
    lines = [["Decider", "Delay", "False selections", "Cases counted", "CPU time of `predict`"]]
    for name, rows in groups.items():
        low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
        ratios = ["-" if np.isnan(low[i]) else f"{low[i]:.2f} to {high[i]:.2f}" for i in (0, 1)]
        counted = f"{np.isfinite(rows)[:, 1].sum()} of {len(rows)}"
        lines.append([name, *ratios, counted, f"{low[2]:.1f} to {high[2]:.1f} s"])
    return format_table(*lines)


def create_target_table(max_samples: int) -> str:
    header = (
        "Channels",
        "d'",
        "Dwell",
        "Delay, predicted",
        "Observed",
        "False an hour, predicted",
        "Observed",
    )
    lines = []
    for channels, d_prime in ((2, 0.2), (4, 1.0), (8, 3.0)):
        settings, prediction = recommend(channels, d_prime, 1.0, false_per_hour=1.0, rate=RATE)
        delay, false_selections, count = observe_decider(
            settings, channels, d_prime, round(prediction.stay * RATE), max_samples
        )
        delays = f"{prediction.delay:.3g} s", f"{delay / RATE:.3g} s"
        rates = (
            f"{prediction.false_per_hour:.2f}",
            f"{false_selections * RATE * HOUR:.2f} ({count} counted)",
        )
        lines.append([channels, d_prime, f"{settings.dwell:,.0f}", *delays, *rates])
    return format_table(header, *lines)


def generate_tables(options):
    max_samples = MAX_SAMPLES // 50 if options.quick else MAX_SAMPLES
    yield create_accuracy_table(max_samples)
    yield create_target_table(2 * max_samples)
