"""The test in small integers, for interrupt handlers and the smallest boards."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, Generic

    from typing_extensions import TypeVar

    Name = TypeVar("Name", default=int)
else:
    # Boards have no `typing`. This base only lets `IntDecider[str]` stand in CPython's annotations.
    Name, Generic = 0, [type("Generic", (), {"__class_getitem__": classmethod(lambda c, _: c)})]

_MARGIN_BITS = 4  # Select at odds of 2**4 to 1 over the runner-up.
_MAX_REJECTIONS = 4  # After this many consecutive outliers, the next sample is accepted.
# Added to readings. Viper cannot load a negative number on every port, and a new decider's
# history of zeros then makes the first sample an outlier.
_OFFSET = 0x100000

# All state is one sequence, which viper accesses through one pointer. It starts with these fields:
_COUNT, _DEPTH, _MARGIN, _OUTLIER_THRESHOLD, _REJECTIONS, _MAXIMUM, _SELECTED, _HEADER = range(8)
# Four fields for each channel follow: the new reading, the two previous ones, and the total.
_create_state = list  # The viper code replaces this with an array.


def _evaluate_product(*operands: int) -> "tuple[int, int]":
    """Multiply by each positive operand and floor-divide by each negated one, in order.

    Return the result as `mantissa, shift`. Below 2**29 the shift is 0 and the mantissa is exact.
    Digits of 10 bits keep every intermediate below 2**30, for ports without long integers.
    """
    digits = [1]  # most significant first
    for operand in operands:
        carry = 0
        for i in range(len(digits)):
            if operand > 0:
                carry, digits[~i] = divmod(digits[~i] * operand + carry, 1024)
            else:
                digits[i], carry = divmod(carry * 1024 + digits[i], -operand)
        while carry and operand > 0:
            digits.insert(0, carry & 1023)
            carry >>= 10
    mantissa = shift = 0
    for digit in digits:
        if mantissa >> 19:
            shift += 10
        else:
            mantissa = mantissa * 1024 + digit
    return mantissa, shift


class IntDecider(Generic[Name]):
    """Select among `channels` (a count, or names) without floats and without allocating.

    The true channel reads `gap` above the others, under noise of standard deviation `noise`,
    and changes about every `dwell` samples. A longer dwell gives fewer false selections and a
    longer delay.

    >>> decider = IntDecider(["left", "right"], gap=100, noise=50)
    >>> [decider.update([500, 600]) for _ in range(3)], decider.selected
    ([False, True, False], 'right')
    """

    def __init__(
        self, channels: "int | Sequence[Name]", *, gap: int, noise: int, dwell: "int | None" = None
    ) -> None:
        names: Any = range(channels) if isinstance(channels, int) else channels
        count = len(names)
        if isinstance(names, str) or not 2 <= count <= 256 or len(set(names) - {None}) < count:
            raise ValueError("channels must be 2 to 256, or as many distinct names")
        for value in gap, noise, 1 if dwell is None else dwell:
            if not isinstance(value, int):
                raise TypeError("gap, noise and dwell must be integers")
            if value < 1:
                raise ValueError("gap, noise and dwell must be 1 or more")
        if max(gap, noise) > 98303:
            raise ValueError("gap or noise exceeds the range of readings")
        # The default dwell is max(400, 200 * (noise / gap)**2): a weak signal needs long segments.
        factors = [200, noise, noise, -gap, -gap]
        if dwell or _evaluate_product(*factors)[0] < 400:
            factors = [dwell or 400]
        # A false selection can occur once per rival and decision time, (noise / gap)**2. That
        # time is at least one sample, which it reaches near gap = 2 * noise.
        signal = min(gap, 2 * noise)
        factors += [signal, signal, count - 1, -noise, -noise]
        trial_count, shift = _evaluate_product(*factors)
        depth_bits = len(bin(trial_count)) - 3 + shift  # log2
        if depth_bits <= _MARGIN_BITS:
            raise ValueError("dwell is too short ever to select")
        self._state = state = _create_state([0] * (_HEADER + 4 * count))
        for field, bits in (_MARGIN, _MARGIN_BITS), (_DEPTH, depth_bits):
            # Totals stay in the readings' units, so one bit is ln(2) * noise**2 / gap. The lower
            # bound of gap / 25 gives a noiseless signal its hysteresis.
            value, shift = _evaluate_product(693, noise, noise, -gap, bits, -1000)
            if shift:
                raise ValueError("gap is too small for noise: totals would overflow")
            state[field] = max(value, bits * gap // 25)
        state[_DEPTH] += 1
        state[_COUNT] = state[_SELECTED] = count
        state[_OUTLIER_THRESHOLD] = gap + 3 * noise
        self._names: tuple[Name, ...] = tuple(names)
        self.selected: Name | None = None

    # micropython/build.py compiles this method for viper too: keep it to integers and loops.
    def update(self, sample: "Any") -> bool:
        """Take one integer from -32768 to 65535 per channel. Return whether `selected` changed."""
        state = self._state
        count = state[_COUNT]
        if int(len(sample)) != count:  # noqa: RUF046 (viper needs the cast)
            raise ValueError("sample needs one reading per channel")
        threshold = state[_OUTLIER_THRESHOLD]
        weight = 1
        offset = _HEADER
        for i in range(count):
            reading = int(sample[i] | 0)  # "| 0" rejects floats, which int() would truncate.
            if reading < -32768 or reading > 65535:
                raise ValueError("readings must be -32768 to 65535")
            reading += _OFFSET
            state[offset] = reading
            change = reading - state[offset + 1]
            if change > threshold or change + threshold < 0:
                change = reading - state[offset + 2]
                if change > threshold or change + threshold < 0:
                    weight = 0  # An outlier: far from both previous readings.
            offset += 4
        # The sample is valid, so state may change from here on.
        if weight or state[_REJECTIONS] == _MAX_REJECTIONS:
            weight = 1
            state[_REJECTIONS] = 0
        else:
            state[_REJECTIONS] += 1
        # No total falls further than the depth below the maximum. That is the window: it discards
        # old evidence and bounds the totals.
        lower_bound = state[_MAXIMUM] - state[_DEPTH]
        maximum = runner_up = leader_index = 0
        offset = _HEADER
        for i in range(count):
            reading = state[offset]
            state[offset + 2] = state[offset + 1]
            state[offset + 1] = reading
            total = state[offset + 3] - lower_bound
            if total < 0:
                total = 0
            total += weight * reading
            state[offset + 3] = total
            if total > maximum:
                runner_up = maximum
                maximum = total
                leader_index = i
            elif total > runner_up:
                runner_up = total
            offset += 4
        state[_MAXIMUM] = maximum
        lead = maximum - runner_up  # Viper 1.19 loses an unnamed result when it reads an array.
        if leader_index == state[_SELECTED] or lead <= state[_MARGIN]:
            return False
        state[_SELECTED] = leader_index
        self.selected = self._names[leader_index]
        return True


if not TYPE_CHECKING:
    try:
        from .integer_viper import create_array, update

        IntDecider.update, _create_state = update, create_array
    except Exception:
        pass  # CPython, no native emitter, no memory for its code, or a .mpy for another processor.
