"""Round fitted values, so that the printed code is short and is exactly what was scored."""

import math


def round_significant(value: float, digit_count: int = 2) -> float:
    rounded = float(f"{value:.{digit_count}g}")
    return int(rounded) if rounded.is_integer() and rounded < 1e6 else rounded


def round_level(value: float, scale: float) -> float:
    """Round to a hundredth of `scale` or finer, however far from zero the value lies."""
    return round(float(value), 2 - math.floor(math.log10(scale))) + 0.0
