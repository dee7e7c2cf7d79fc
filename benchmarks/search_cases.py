"""The labelled streams on which search.py fits the constants, each with a reference loss."""

from typing import NamedTuple

import numpy as np
from numba import njit

from msprt_lite.lab import read_csv
from msprt_lite.lab.evaluation.replay import detect_classifier_zero
from msprt_lite.lab.simulation.streams import KINDS, Shape, generate_stream
from msprt_lite.probabilities import MIN_FRACTION

from . import averages

NO_CHANNEL, EITHER_CHANNEL = -1, -2  # The labels of pure noise, and of a tie.
MIN_RECORDING_LOSS = 0.04  # Below this, one stray selection would dominate a recording's ratio.
COMMON_KINDS = (
    "White noise, Correlated noise, Spikes, Dropouts, Changing difficulty, Unequal levels,"
    " Classifier, probabilities"
)


class Case(NamedTuple):
    group: str
    name: str
    labels: np.ndarray  # Of the last rows; any before them are history.
    rows: np.ndarray
    is_levels: bool
    reference_loss: float


@njit(nogil=True)
def compute_loss(labels, selections):
    """`Score.get_padded_loss()`, compiled. In a tie, any channel is right."""
    errors, segment_count, false_count, was_found = 0.0, 0, 0, False
    for i in range(len(labels)):
        if i == 0 or labels[i] != labels[i - 1]:
            segment_count, was_found = segment_count + 1, False
        selected = selections[i]
        is_right = selected == labels[i] or (labels[i] == EITHER_CHANNEL and selected >= 0)
        errors += 0.0 if is_right else 0.5 if selected < 0 else 1.0
        if selected >= 0 and (i == 0 or selections[i - 1] != selected):
            false_count += was_found or not is_right
            was_found = was_found or is_right
    return (errors + segment_count) / len(labels) + 0.05 * false_count / segment_count


def create_case(group, name, labels, rows, is_scores=False, reference_loss=None):
    """The default reference is the best moving average in hindsight."""
    has_readings = ~np.isnan(rows).all(axis=1)
    labels, rows = labels[has_readings[-len(labels) :]], rows[has_readings]
    if not reference_loss:
        grids = averages.compute_loss_grids(labels, rows[-len(labels) :])
        reference_loss = min(grid.min() for grid in grids.values())
    if is_scores:  # As Probabilities() does, apart from exact zeros.
        rows = np.log(rows + MIN_FRACTION * rows.sum(axis=1, keepdims=True))
    return Case(group, name, labels.astype(np.int8), rows, not is_scores, reference_loss)


def generate_simulated_cases(rng):
    for name, kind in KINDS.items():
        group, shapes = "scenarios", kind.shapes
        if shapes is KINDS["White noise"].shapes:
            group = "common" if name in COMMON_KINDS else "uncommon"
            shapes = [
                Shape(rng.choice([2, 4, 7]), 0.25, 1500, 30),
                Shape(rng.choice([2, 4]), 0.6, rng.choice([200, 900]), 40),
                Shape(rng.choice([3, 9]), 0.9, 170, 60),
                Shape(rng.choice([2, 5, 10]), 1.7, rng.choice([45, 350]), 60),
                Shape(rng.choice([3, 6]), 4, rng.choice([40, 120]), 70),
            ]
        for shape in shapes:
            if group != "uncommon" or rng.random() < 0.4:
                stream = generate_stream(name, shape, rng.integers(2**32))
                title = f"{name} {shape.channel_count} {shape.d_prime} {shape.dwell}"
                yield create_case(group, title, *stream, kind.is_classifier)


def generate_radio_cases(rng):
    for count, d_prime, dwell in (3, 1, 100), (5, 2, 200):
        labels, rows = generate_stream("White noise", Shape(count, d_prime, dwell, 40), rng)
        rows[rng.random(rows.shape) > np.where(np.eye(count)[labels], 0.9, 0.2)] = np.nan
        yield create_case("uncommon", f"Nearest received most {count}", labels, rows)
    for kind, count, d_prime in (
        ("White noise", 3, 2),
        ("Unequal levels", 5, 2),
        ("White noise", 2, 3),
    ):
        labels, rows = generate_stream(kind, Shape(count, d_prime, 900, 25), rng)
        rates = np.geomspace(1, rng.uniform(0.08, 0.4), count)
        rows[np.eye(count)[rng.choice(count, len(rows), p=rates / rates.sum())] == 0] = np.nan
        yield create_case("scenarios", f"Packets {count}", labels, rows)
    for count in 3, 5:  # Segments differ in their gaps, and weak signals are not received.
        labels, rows = generate_stream("Unequal levels", Shape(count, 1.5, 500, 20), rng)
        rows[(rows < -4) | (rng.random(rows.shape) < 0.4)] = np.nan
        yield create_case("uncommon", f"Sensitivity limit {count}", labels, rows)


def generate_history_cases(rng):
    """A stream after another, scored from its tenth segment; then noise, ties and hard votes."""
    for name, kind, history in (
        ("noise", "White noise", (0, 6000, 1)),
        ("ties", "White noise", (0, 6000, 1)),
        ("flicker", "White noise", (6, 3, 600)),
        ("one segment", "White noise", (3, 12000, 1)),
        ("a faint signal", "White noise", (0.3, 1500, 10)),
        ("a strong signal", "White noise", (6, 60, 60)),
        ("correlated noise", "Correlated noise", (1, 400, 20)),
    ):
        for shape in rng.permutation([(0.9, 200), (1.8, 80), (4.5, 25)])[:2]:
            count = rng.choice([3, 5])
            past = generate_stream(kind, Shape(count, *history), rng).readings
            past += 4 * (name == "ties") * (np.arange(count) < 2)
            labels, rows = generate_stream("White noise", Shape(count, *shape, 35), rng)
            labels = labels[np.flatnonzero(np.diff(labels))[9] + 1 :]
            yield create_case("history", f"{shape[0]} after {name}", labels, np.r_[past, rows])
    for count in 2, 3, 6:
        stream = generate_stream("White noise", Shape(count, rng.uniform(5, 10), 4, 1200), rng)
        yield create_case("history", f"Flicker {count}", *stream)
    for count in 3, 4, 6:
        steady = rng.normal(4.0 * (np.arange(count) == 0), size=(300, count))
        rows = np.r_[steady, rng.normal(3.0 * (np.arange(count) < 2), size=(5000, count))]
        yield create_case("history", "Tie", np.full(5000, EITHER_CHANNEL), rows, False, 0.3)
        rows = np.r_[steady, rng.normal(size=(8000, count))]
        yield create_case("history", "Noise", np.full(8000, NO_CHANNEL), rows, False, 0.3)
        labels = np.arange(2000) // 200 % count
        errors = (rng.random(2000) < 0.3) * rng.integers(1, count, 2000)
        yield create_case("scenarios", "Votes", labels, np.eye(count)[(labels + errors) % count])


def generate_recorded_cases(rng, directory):
    """Each calibration file as it is, and twice reordered, reversed or thinned out."""
    for path in sorted(directory.glob("*/calibration.csv")):
        recording = read_csv(path)
        indexes = {name: i for i, name in enumerate(recording.channels)}
        labels = np.array([indexes.get(label, NO_CHANNEL) for label in recording.labels])
        rows, is_scores = (
            np.array(recording.samples, float),
            detect_classifier_zero(recording.samples) == 0,
        )
        orders = [np.arange(len(rows))]
        for _ in range(2):
            orders.append(np.roll(orders[0], rng.integers(len(rows)))[:: rng.choice([1, 1, -1, 2])])
        for order in orders:
            case = create_case("recorded", path.parent.name, labels[order], rows[order], is_scores)
            yield case._replace(reference_loss=max(case.reference_loss, MIN_RECORDING_LOSS))


def generate_cases(seed, recordings_directory=None):
    rng = np.random.default_rng(seed)
    cases = [
        *generate_simulated_cases(rng),
        *generate_radio_cases(rng),
        *generate_history_cases(rng),
    ]
    if recordings_directory:
        cases += generate_recorded_cases(rng, recordings_directory)
    return cases
