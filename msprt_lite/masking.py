"""Smooth one channel whose noise dwarfs the others. Imported when one is suspected."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

MEMORY = 64  # samples
STANDARD_ERRORS = 0.25  # mean absolute deviations: two standard errors of the mean
MIN_DEVIATION = 3  # mean leads: below this the channel is ordinary again


def mask_noisy_channel(values: "list[float]", state: "list[t.Any]", scale: float) -> "list[t.Any]":
    """Replace the channel's value by a low estimate of its mean, and return the new state.

    `state` holds its index, and the mean and the deviation of its excess over the best other.
    """
    index, mean, deviation = state
    best = max(values[:index] + values[index + 1 :])
    error = min(max(values[index] - best - mean, -4 * deviation), 4 * deviation)
    mean += error / MEMORY
    deviation += (abs(error) - deviation) / MEMORY
    values[index] = best + mean - STANDARD_ERRORS * deviation
    return [index, mean, deviation] if deviation > MIN_DEVIATION * scale else []
