"""For how long the readings have favoured each column, which onset and release delays ask."""

RUN_END_NATS = 8.0  # noise gives a rival this much about once in 10,000 samples


class RunTracker:
    """A cumulative sum test of each column against the current one, independent of the window.

    A rival's run starts where its sum leaves 0, which is the likeliest time of a change. The
    current run ends when a rival's sum reaches RUN_END_NATS in two or more samples.
    """

    def __init__(self, column_count: int) -> None:
        self.sums = [0.0] * column_count
        self.set_parameters(1.0, None)
        self.reset_state()

    def reset_state(self) -> None:
        count = len(self.sums)
        self.current_index: int | None = None
        self.sums = [0.0] * count  # nats
        self.durations = [0.0] * count  # since the first sample of each run
        self.favoured_durations = [0.0] * count  # up to its last favourable sample
        self.idle_time = 0.0  # since the last sample

    def set_parameters(self, gain: float, delays: "list[float] | None") -> None:
        """A run outlasts a pause of half its column's delay. With None, only one bad sample."""
        self.gain, self.delays = gain, delays

    def observe_values(
        self,
        values: "list[float]",
        best_index: "int | None",
        disabled_indexes: "list[int]",
        period: float,
    ) -> None:
        """`best_index` is the enabled column that this sample favours; None on a tie."""
        sums = self.sums
        durations = self.durations
        favoured = self.favoured_durations
        current = self.current_index
        interval = self.idle_time
        self.idle_time = 0.0
        if current is None or current in disabled_indexes:
            if best_index is None:
                return
            if current is not None:  # its run continues, so it can win when enabled again
                sums[current] = RUN_END_NATS
            self.current_index = current = best_index
            if not sums[current]:
                durations[current] = -interval
            sums[current] = 0.0
        is_running = best_index is not None and sums[best_index]
        durations[current] += interval
        if best_index != current or disabled_indexes or any(sums):
            gain = self.gain
            reference = values[current]
            i = 0
            for x in values:
                total = sums[i]
                if total:
                    x = total + gain * (x - reference)
                    if x > 0.0:
                        sums[i] = x if x < RUN_END_NATS else RUN_END_NATS
                        durations[i] += interval
                    else:
                        sums[i] = durations[i] = 0.0
                elif x > reference:
                    x = gain * (x - reference)
                    sums[i] = x if x < RUN_END_NATS else RUN_END_NATS
                    durations[i] = favoured[i] = 0.0
                i += 1
            if disabled_indexes:
                for i in disabled_indexes:
                    if values[i] > reference:
                        favoured[i] = durations[i]
        if best_index is not None:
            # A tie moves no sum, so a run also ends with a long pause.
            pause = durations[best_index] - interval - favoured[best_index]
            if (
                pause > 1.5 * period
                and pause > 1.5 * interval
                and not (self.delays and 2 * pause <= self.delays[best_index])
            ):
                durations[best_index] = 0.0
            favoured[best_index] = durations[best_index]
            if is_running and sums[best_index] == RUN_END_NATS:
                self.current_index = best_index
                sums[best_index] = durations[current] = 0.0
