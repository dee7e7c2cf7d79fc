"""The rule of `lab.MovingAverage`, for its whole grid of settings at once, in NumPy.

Channels are indices here, and -1 is "none of these".
"""

import numpy as np
from scipy.signal import lfilter

from msprt_lite.lab.evaluation.baselines import LENGTHS, MARGINS, estimate_noise
from msprt_lite.lab.evaluation.scoring import DEFAULT_COSTS, pad_loss

NO_AVERAGE = -1e30  # The lab's constant does not fit in float32.


def compute_padded_losses(labels, selections):
    """Return `Score.get_padded_loss()` for each column of `selections`."""
    segment_starts = np.flatnonzero(np.diff(labels, prepend=-2))
    is_right, is_selected = selections == labels[:, None], selections >= 0
    is_onset = is_selected & (np.diff(selections, axis=0, prepend=np.int8(-1)) != 0)
    needed = np.logical_or.reduceat(is_onset & is_right, segment_starts).sum(axis=0)
    wrong, undecided = (~is_right & is_selected).sum(axis=0), (~is_right & ~is_selected).sum(axis=0)
    totals = len(labels), len(segment_starts)
    losses = DEFAULT_COSTS.compute_loss(wrong, undecided, is_onset.sum(axis=0) - needed, *totals)
    return pad_loss(losses, *totals)


def generate_preparations(readings):
    """Yield the readings unchanged, despiked in two ways, and filled or as logarithms if apt."""
    yield "plain", readings
    rows, noise = readings[~np.isnan(readings).all(axis=1)], estimate_noise(readings.T)
    low, high = np.median(np.nanmin(rows, axis=1)), np.median(np.nanmax(rows, axis=1))
    yield "clipped", np.clip(readings, low - noise, high + noise)
    medians = readings.copy()
    for column in medians.T:
        x = column[~np.isnan(column)]
        column[~np.isnan(column)] = np.r_[x[:2], np.median([x[:-2], x[1:-1], x[2:]], axis=0)]
    yield "median of 3", medians
    if np.isnan(readings).any():
        yield "filled", np.nan_to_num(readings, nan=np.nanmin(readings))
    if np.nanmin(readings) >= 0:
        yield "logarithms", np.log(readings + 1e-4 * np.nanmax(readings))


def _compute_deficits(readings):
    """Return each average's distance to the top one, in units of MARGINS: row, length, channel."""
    lengths = np.array(LENGTHS)
    averages = np.empty((len(readings), len(lengths), readings.shape[1]), np.float32)
    for channel, column in enumerate(readings.T):
        is_received = ~np.isnan(column)
        x, received_counts = column[is_received], np.cumsum(is_received)
        for index, rate in enumerate(2 / (lengths + 1)):
            total, weight = lfilter([rate], [1, rate - 1], [x, np.ones(len(x))])
            averages[:, index, channel] = np.r_[NO_AVERAGE, total / weight][received_counts]
    deficits = averages.max(axis=2, keepdims=True) - averages
    return deficits * (lengths[:, None] ** 0.5 / estimate_noise(readings.T)).astype(np.float32)


def compute_loss_grids(labels, readings):
    """Return, for each preparation, the padded losses by length and margin."""
    prepared, margins = dict(generate_preparations(readings)), np.array(MARGINS)
    deficits = np.concatenate([_compute_deficits(x) for x in prepared.values()], axis=1)
    leaders = deficits.argmin(axis=2).astype(np.int8)[:, :, None]
    offsets = np.arange(deficits.shape[1])[:, None] * readings.shape[1]
    selected = np.repeat(leaders[0], len(margins), axis=1)
    selections = np.empty((len(labels), *selected.shape), np.int8)
    for row, (deficit, leader) in enumerate(zip(deficits, leaders)):
        np.copyto(selected, leader, where=deficit.take(offsets + selected) > margins)
        selections[row] = selected
    losses = compute_padded_losses(labels, selections.reshape(len(labels), -1))
    return dict(zip(prepared, losses.reshape(len(prepared), len(LENGTHS), len(MARGINS))))


def find_best_index(stream_grids):
    """Return the (length, margin) index of least loss over all streams, each at its best."""
    total = sum(np.log(np.min(list(grids.values()), axis=0)) for grids in stream_grids)
    return np.unravel_index(total.argmin(), total.shape)


def get_test_loss(training_grids, test_grids, index=None):
    """Return the test loss of the setting that is best in training, at `index` if given."""
    index = index or find_best_index([training_grids])
    names = sorted(training_grids.keys() & test_grids)
    return test_grids[min(names, key=lambda name: training_grids[name][index])][index]
