"""The rule for readings far outside the last sample's range. Imported on demand."""

from .validation import clamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

# An outlier adds OUTLIER_STEP to its column's count, and a sample takes 1 away. So the third in a
# row is accepted, and so are high ones that recur within OUTLIER_STEP samples: those are pulses.
OUTLIER_STEP = 32
ACCEPTED_COUNT = 96
NEAR_LEADS = 10  # the low outliers of a column further below the top say nothing of the rest
PULSE_DIP_RATE = 0.002  # with more low outliers than this, the high ones are noise too


def reject_outliers(
    stage: "t.Conditioner", values: "list[float]", readings: "t.Readings", threshold: float
) -> "list[float]":
    """Replace each outlier by its column's last value. `values` are `readings` without gaps."""
    last, count = stage.last_values, len(values)
    if not last:  # nothing tells which reading is off, so the sample gives no evidence
        middle = clamp(sum(sorted(values)[(count - 1) // 2 : count // 2 + 1]) / (2 - count % 2))
        stage.outlier_counts = [OUTLIER_STEP if x > middle else -OUTLIER_STEP for x in values]
        return [middle] * count
    moves = sorted([x - y for x, y in zip(readings, last) if x is not None])
    move = clamp(0.0, moves[(len(moves) - 1) // 2], moves[len(moves) // 2]) * (len(moves) > 1)
    jump = move if abs(move) > threshold else 0.0  # of most columns together
    counts = stage.outlier_counts or [0] * count
    for i in range(count):
        x = values[i] - jump
        if readings[i] is None:
            values[i] += jump
        elif x > stage.high + threshold or x < stage.low - threshold:
            sign = 1 if x > stage.high else -1
            magnitude = min(max(sign * counts[i], 0) + OUTLIER_STEP, 2 * ACCEPTED_COUNT)
            counts[i] = sign * magnitude
            if magnitude < ACCEPTED_COUNT:
                values[i] = last[i] + move
        else:
            is_near = x > stage.high - NEAR_LEADS * stage.scale
            stage.dip_count += is_near and -ACCEPTED_COUNT < counts[i] < 0
            counts[i] = max(counts[i] - 1, 0) if stage.dip_rate < PULSE_DIP_RATE else 0
        values[i] = clamp(values[i])
    stage.outlier_counts = counts if any(counts) else []
    return values
