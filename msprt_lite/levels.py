"""Levels less an offset for each channel, with a floor as one more column."""

from .per_channel import check_by_channel, check_shared_or_by_channel, list_floors, order_by_channel
from .transform import Transform

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t


def check_levels(floor: "t.Floor", offsets: "t.PerChannel | None" = None) -> "tuple[t.Any, t.Any]":
    return (
        None if floor is None else check_shared_or_by_channel("floor", floor),
        None if offsets is None else check_by_channel("offsets", offsets),
    )


class Levels(Transform):
    def __init__(
        self,
        channels: "list[t.Any]",
        background: "list[t.Any]",
        floor: "t.Any",
        offsets: "t.Any" = None,
    ) -> None:
        if offsets is not None:
            offsets = order_by_channel("offsets", offsets, channels, 0.0)
        if isinstance(floor, (list, dict)):
            # Unequal floors are their mean, with the differences as further offsets.
            floors = list_floors(floor, channels, background)
            floor = sum([x or 0.0 for x in floors]) / (len(channels) - len(background))
            offsets = [
                offset + (0.0 if x is None else x - floor)
                for x, offset in zip(floors, offsets or [0.0] * len(floors))
            ]
        self.floor, self.offsets = floor, offsets or ()
        self.floor_column: list[float] = [] if floor is None else [floor]
        self.has_none_column = floor is not None

    def transform_readings(self, readings: "list[float]") -> "list[float]":
        values = readings + self.floor_column
        i = 0
        for offset in self.offsets:
            values[i] -= offset
            i += 1
        return values
