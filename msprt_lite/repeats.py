"""The conditioner's rule for a loop that polls faster than its sensor. Imported at a repeat."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

MAX_REPEATS = 30000  # polls for each measurement
PERIOD_GROWTH = 8  # the most by which one run of equal samples multiplies the period


def count_repeats(stage: "t.Conditioner", is_repeat: bool) -> bool:
    """Return whether a sample only repeats a measurement."""
    period = old_period = stage.repeat_period
    if is_repeat:
        stage.repeat_count = stage.repeat_count % MAX_REPEATS + 1
        return stage.repeat_count % (period + period // 2) > 0
    # Polling gives runs of equal length. A signal without noise may too, but it returns to the
    # same few levels. The signature identifies those, on whichever channels they are.
    length, signature = stage.repeat_count + 1, stage.high + 0.618 * sum(stage.last_values)
    if signature in stage.signatures:
        period -= 1
    elif abs(stage.repeat_count - stage.previous_repeat_count) <= 1 + length // 5:
        period *= PERIOD_GROWTH
    stage.signatures = stage.signatures[-1:] + [signature]
    stage.repeat_period = max(min(period, length), 1)
    if stage.repeat_period > 3 and old_period == 1:
        stage.forget_signal()  # the repeats passed for a signal without noise
    stage.previous_repeat_count, stage.repeat_count = stage.repeat_count, 0
    return False
