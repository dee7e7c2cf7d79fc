"""Sequences of labels and selections, in which `None` means "none of these"."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Set
from itertools import groupby
from typing import Any

MISSING_STRINGS = "", "nan", "<NA>"  # A conversion to strings makes the last two of NaN and pd.NA.


def is_missing(label: Any) -> bool:
    """Return whether `label` is `None`, NaN, `pd.NaT`, `pd.NA` or one of `MISSING_STRINGS`."""
    try:
        return bool(label is None or label != label or label in MISSING_STRINGS)
    except TypeError:  # pd.NA has no truth value.
        return True


def normalise_labels(
    parameter: str, labels: Iterable[Any], background: Collection[Hashable] = ()
) -> list[Any]:
    """Return one label per row, with `None` for each missing label and `background` channel.

    >>> normalise_labels("labels", ["go", float("nan"), "", "silence"], background=["silence"])
    ['go', None, None, None]
    """
    # These types iterate over characters, keys or columns, not over rows.
    if isinstance(labels, (str, bytes, Mapping, Set)) or len(getattr(labels, "shape", "1")) != 1:
        raise TypeError(
            f"{parameter} must be a sequence with one label per row, such as ['a'] for one row; "
            f"got {type(labels).__name__}"
        )
    rows = list(labels)
    replaced = {x for x in set(rows) if x is not None and (is_missing(x) or x in background)}
    return [None if label in replaced else label for label in rows] if replaced else rows


def count_switches(selections: Iterable[Hashable]) -> int:
    """Count the changes from one channel to another, directly or through no selection.

    >>> count_switches([None, "a", None, "a", "b", None, "a"])
    2
    """
    channels = filter(lambda x: x is not None, normalise_labels("selections", selections))
    return max(0, sum(1 for _ in groupby(channels)) - 1)
