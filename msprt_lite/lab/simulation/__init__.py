"""Synthetic labelled streams. `simulate` needs only the standard library; `streams` needs NumPy."""

from __future__ import annotations

import random
from collections.abc import Sequence

from .._checks import list_names
from ..recordings.reader import Recording


def simulate(
    channels: int | Sequence[str] = 3,
    rows: int = 3000,
    *,
    gap: float = 1.0,
    noise: float = 1.0,
    dwell: float = 300,
    seed: int = 0,
) -> Recording:
    """Return Gaussian `noise` on every channel, with the labelled channel `gap` higher.

    Each segment has 0.5 to 1.5 times `dwell` rows.

    >>> recording = simulate(["left", "right"], 500, gap=2)
    >>> len(recording.samples), sorted(set(recording.labels))
    (500, ['left', 'right'])
    """
    if isinstance(channels, int):
        channels = [str(index) for index in range(channels)]
    names = list_names("channels", channels)
    if len(set(names)) < 2 or rows < 1 or not (dwell >= 1 and noise >= 0):
        raise ValueError(
            "simulate needs at least 2 channels, rows >= 1, dwell >= 1 and noise >= 0; "
            f"got channels={names}, rows={rows}, dwell={dwell}, noise={noise}"
        )
    rng = random.Random(seed)
    labels: list[str | None] = []
    while len(labels) < rows:
        label = rng.choice([name for name in names if name not in labels[-1:]])
        segment_length = max(1, round(rng.uniform(0.5, 1.5) * dwell))
        labels += [label] * min(segment_length, rows - len(labels))
    samples = [[rng.gauss(gap * (name == label), noise) for name in names] for label in labels]
    return Recording(names, samples, labels)
