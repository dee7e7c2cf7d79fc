"""The first stage: sample formats, missing readings and the time between samples."""

from .validation import MAX_MAGNITUDE, Stage, clamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t


class Intake(Stage):
    STATE_FIELDS = "period idle_time"

    def __init__(
        self, input_names: "list[t.Any]", input_count: int, keeps_negative_infinity: bool
    ) -> None:
        self.input_count, self.keeps_negative_infinity = input_count, keeps_negative_infinity
        self.input_indexes = {input_names[i]: i % input_count for i in range(len(input_names))}
        self.period = 0.0  # the mean time between samples, once known
        self.elapsed = 0.0  # of the last call
        self.reset_state()

    def reset_state(self) -> None:
        self.idle_time: float | None = None  # since the last sample, if there was one

    def list_readings(self, sample: "t.Any") -> "t.Readings":
        """Return a sample that is not a list as one, in the order of the inputs."""
        kind = type(sample)
        if kind is tuple:
            return list(sample)
        if sample is None:
            return [None] * self.input_count
        if kind is dict or hasattr(sample, "keys"):
            readings: t.Readings = [None] * self.input_count
            for name, reading in sample.items():
                if name not in self.input_indexes:
                    raise ValueError("sample has an unknown channel %r" % (name,))
                readings[self.input_indexes[name]] = reading
            return readings
        if self.input_count == 1 and (kind is float or kind is int or kind is bool):
            return [sample]
        from .samples import convert_sample

        return convert_sample(sample, self.input_count)

    def is_complete(self, readings: "t.Readings") -> bool:
        """Whether all readings are there and are ordinary numbers. If not, use read_sample."""
        if len(readings) == self.input_count:
            try:  # One sum detects None, NaN, infinities and NumPy's types.
                total = sum(readings, 0.0)
            except Exception:
                return False
            return type(total) is float and total < 1e15 and total > -1e15
        return False

    def read_sample(self, readings: "t.Readings") -> "t.Readings":
        """Return a validated copy, with None for a missing reading. Changes no state."""
        if len(readings) != self.input_count:
            from .samples import remove_batch_axis

            readings = remove_batch_axis(readings)
            if len(readings) != self.input_count:
                counts = self.input_count, len(readings)
                raise ValueError("sample must have %d readings, got %d" % counts)
        readings = readings[:]
        i = 0
        for x in readings:
            if x is not None and not ((type(x) is float or type(x) is int) and -1e15 <= x <= 1e15):
                if type(x) is float and x != x:
                    readings[i] = None
                else:
                    from .samples import convert_reading

                    readings[i] = convert_reading(x, self.keeps_negative_infinity)
            i += 1
        return readings

    def read_elapsed(self, elapsed: "t.Any") -> float:
        """Return a validated time step. Changes no state."""
        if (type(elapsed) is float or type(elapsed) is int) and 0 <= elapsed <= 1e15:
            return float(elapsed)
        from .samples import convert_elapsed

        return convert_elapsed(elapsed)

    def advance_time(self, elapsed: float, has_readings: bool) -> None:
        self.elapsed = elapsed
        interval, period = self.idle_time, self.period
        if interval is not None:
            interval += elapsed
            if not has_readings:
                self.idle_time = min(interval, MAX_MAGNITUDE)
            elif period and not 0.98 * period < interval < 1.02 * period:
                # A running mean, in which an outage counts little.
                self.period = period + (clamp(interval, 0, 30 * period) - period) / 50
            else:
                self.period = interval
        if has_readings:
            self.idle_time = 0.0
