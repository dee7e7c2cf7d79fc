"""The time that `tune` takes, and its loss on a second stream."""

import time

import numpy as np

from msprt_lite.lab import Recording, Score, best_moving_average, tune
from msprt_lite.lab.evaluation.replay import collect_selections
from msprt_lite.lab.simulation.streams import Shape, generate_stream

from .tables import format_table

PAGE = "lab.md"
CASES = (  # The kind, the channel count, d' and the dwell.
    ("White noise", 3, 1, 150),
    ("White noise", 24, 2, 60),
    ("White noise", 64, 3, 40),
    ("Spikes", 5, 1.5, 100),
    ("Dropouts", 2, 1, 150),
    ("Combined faults", 12, 2, 100),
    ("Classifier, long errors", 8, 2, 60),
    ("Rare events", 4, 3, 100),
)


def create_recording(kind_name, channel_count, d_prime, dwell, row_count, seed):
    shape = Shape(channel_count, d_prime, dwell, 3 * row_count // dwell)
    labels, readings = (part[:row_count] for part in generate_stream(kind_name, shape, seed))
    names = np.arange(channel_count).astype(str)
    return Recording(names.tolist(), readings.tolist(), names[labels].tolist())


def measure_case(case, row_count):
    training, test = (create_recording(*case, row_count, seed) for seed in (1, 2))
    start = time.process_time()
    tuning = tune(training)
    seconds = time.process_time() - start
    baseline = best_moving_average(training.channels, training.samples, training.labels)
    loss, baseline_loss = (
        Score().add(test.labels, selections).get_padded_loss()
        for selections in (
            collect_selections(tuning.decider(), test.samples),
            baseline.follow(test.samples),
        )
    )
    return [case[0], case[1], f"{seconds:.0f}", f"{loss / baseline_loss:.2f}"]


def generate_tables(options):
    row_count = 3000 if options.quick else 15_000
    yield format_table(
        [f"Stream, {row_count:,} rows", "Channels", "CPU seconds", "Loss over a tuned average"],
        *(measure_case(case, row_count) for case in CASES),
    )
