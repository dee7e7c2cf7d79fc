"""How well a decider with no settings decides, beside moving averages with hysteresis."""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import geometric_mean

import numpy as np

from msprt_lite import Decider, Probabilities
from msprt_lite.lab import best_moving_average, read_csv, tune
from msprt_lite.lab.evaluation.replay import collect_selections, detect_classifier_zero
from msprt_lite.lab.simulation.streams import KINDS, Shape, generate_stream

from . import averages
from .tables import format_table

PAGE = "figures.md"
FAULT_RATIO = 1.5  # A case with this many times the tuned baseline's loss is named on stderr.
# For each top posterior, the range of those that count as near it.
POSTERIOR_RANGES = {0.8: (0.77, 0.83), 0.9: (0.88, 0.92), 0.99: (0.985, 0.995)}


def get_indexes(names, channels):
    indexes = {name: i for i, name in enumerate(channels)}
    return np.array([indexes.get(name, -1) for name in names])


def compute_loss(labels, selections, channels):
    return averages.compute_padded_losses(labels, get_indexes(selections, channels)[:, None])[0]


def measure_simulated_case(case, length_divisor):
    """Return the decider's loss, and the baseline's grids on a training and the test stream."""
    name, (channel_count, d_prime, dwell, segment_count) = case
    shape = Shape(channel_count, d_prime, dwell, segment_count // length_divisor)
    training, test = (
        generate_stream(name, shape, [*name.encode(), channel_count, i]) for i in (0, 1)
    )
    channels = range(test.readings.shape[1])
    evidence = Probabilities() if KINDS[name].is_classifier else None
    selections = collect_selections(Decider(len(channels), evidence=evidence), test[1].tolist())
    loss = compute_loss(test[0], selections, channels)
    return loss, averages.compute_loss_grids(*training), averages.compute_loss_grids(*test)


def create_simulated_table(pool, length_divisor):
    cases = [(name, shape) for name, kind in KINDS.items() for shape in kind.shapes]
    results = list(pool.map(partial(measure_simulated_case, length_divisor=length_divisor), cases))
    best_index = averages.find_best_index(training for _, training, _ in results)
    groups = {name: [] for name in [*KINDS, "**All**"]}
    for (name, shape), (loss, *grids) in zip(cases, results):
        fixed_ratio = loss / averages.get_test_loss(*grids, best_index)
        tuned_ratio = loss / averages.get_test_loss(*grids)
        if tuned_ratio > FAULT_RATIO:
            print(f"{name} {shape}: loss {loss:.3f}, {tuned_ratio:.2f} of tuned", file=sys.stderr)
        for group in name, "**All**":
            groups[group].append((fixed_ratio, tuned_ratio, shape.d_prime))
    rows = []
    for name, group in groups.items():
        fixed, tuned, d_primes = zip(*group)
        cells = (f"{x:.2f}" for x in (geometric_mean(fixed), max(fixed), geometric_mean(tuned)))
        rows.append([name, *cells, f"{max(tuned):.2f} at d' {d_primes[np.argmax(tuned)]}"])
    heading = f"Over one setting (length {averages.LENGTHS[best_index[0]]})"
    return format_table(["Simulated stream", heading, "Worst", "Over tuned", "Worst"], *rows)


def create_calibration_row(case, length_divisor):
    channel_count, d_prime, dwell = case
    shape = Shape(channel_count, d_prime, dwell, 400_000 // dwell // length_divisor)
    labels, readings = generate_stream("White noise", shape, channel_count)
    decider, posteriors, leaders = Decider(channel_count), [], []
    for sample in readings.tolist():
        decider.update(sample)
        posteriors.append(max(decider.posterior()))
        leaders.append(decider.leader())
    posteriors, is_wrong, cells = np.array(posteriors), labels != leaders, []
    for low, high in POSTERIOR_RANGES.values():
        in_range = (low < posteriors) & (posteriors < high)
        expected_errors = (1 - posteriors[in_range]).sum()
        ratio = f"{is_wrong[in_range].sum() / expected_errors:.2f}" if in_range.any() else "-"
        cells.append(f"{ratio} ({in_range.sum():,})")
    return [f"{channel_count} channels, d' {d_prime}, dwell {dwell}", *cells]


def create_calibration_table(pool, length_divisor):
    cases = (2, 0.3, 1500), (3, 0.5, 500), (8, 1, 200), (4, 1.5, 100)
    rows = pool.map(partial(create_calibration_row, length_divisor=length_divisor), cases)
    headings = (f"Posterior near {posterior}" for posterior in POSTERIOR_RANGES)
    return format_table(["Errors seen / expected", *headings], *rows)


def measure_recorded_case(directory):
    """Return the test losses untuned, after `tune` and of the tuned baseline; and its grids."""
    training, test = read_csv(directory / "calibration.csv"), read_csv(directory / "test.csv")
    channels, zero = test.channels, detect_classifier_zero(training.samples)

    def score_selections(recording, selections):
        return compute_loss(get_indexes(recording.labels, channels), selections, channels)

    untuned = Decider(channels, evidence=None if zero is None else Probabilities(zero=zero))
    decider_losses = [
        score_selections(test, collect_selections(decider, test.samples, test.elapsed))
        for decider in (untuned, tune(training).decider())
    ]
    grids = [
        averages.compute_loss_grids(get_indexes(r.labels, channels), np.array(r.samples))
        for r in (training, test)
    ]
    # The lab's search adds a floor for "none of these". The training loss selects one of the two.
    fit_baseline = partial(best_moving_average, channels, training.samples, training.labels)
    baseline_losses = (
        [score_selections(r, fit_baseline().follow(r.samples)) for r in (training, test)],
        [averages.get_test_loss(grids[0], grid) for grid in grids],
    )
    return *decider_losses, min(baseline_losses)[1], grids


def create_recorded_table(pool, recordings_directory):
    directories = sorted(path.parent for path in recordings_directory.glob("*/test.csv"))
    results = list(pool.map(measure_recorded_case, directories))
    best_index = averages.find_best_index(grids[0] for *_, grids in results)
    rows = {}
    for directory, (untuned_loss, tuned_loss, baseline_loss, grids) in zip(directories, results):
        baseline_losses = averages.get_test_loss(*grids, best_index), baseline_loss
        ratios = [x / y for x in (untuned_loss, tuned_loss) for y in baseline_losses]
        rows[f"`{directory.name}`"] = untuned_loss, *ratios
    rows["**All**"] = [geometric_mean(column) for column in zip(*rows.values())]
    headings = "Recording", "Loss", "Over one setting", "Over tuned"
    return format_table(
        [*headings, "After `tune`, over one setting", "After `tune`, over tuned"],
        *([name, f"{row[0]:.3f}", *(f"{x:.2f}" for x in row[1:])] for name, row in rows.items()),
    )


def generate_tables(options):
    length_divisor = 4 if options.quick else 1
    with ProcessPoolExecutor(2) as pool:  # No more: a worker's grid takes some hundred megabytes.
        yield create_simulated_table(pool, length_divisor)
        yield create_calibration_table(pool, length_divisor)
        if options.recordings:
            yield create_recorded_table(pool, options.recordings)
