"""Checks on arguments, with errors that name them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any


def check_finite(**values: float) -> None:
    """Refuse NaN and infinities, by the argument's name."""
    for name, value in values.items():
        if not math.isfinite(value):
            raise ValueError(f"{name} must be finite, got {value!r}")


def check_positive(**values: float) -> None:
    """Refuse anything but finite numbers above 0, by the argument's name."""
    for name, value in values.items():
        if not 0 < value < math.inf:
            raise ValueError(f"{name} must be positive and finite, got {value!r}")


def list_names(parameter: str, names: Iterable[Any]) -> list[Any]:
    """Return `names` as a list of built-in values. A bare string would split into characters."""
    if isinstance(names, (str, bytes)):
        raise TypeError(f"{parameter} must be a list of names, got the string {names!r}")
    return [name.tolist() if hasattr(name, "tolist") else name for name in names]
