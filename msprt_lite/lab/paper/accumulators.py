"""Two older models of choice, which the paper's experiment runs for comparison.

Both take evidence indexed by run, step and channel. They return the channel selected at each step
of each run, or -1 for none.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from ..theory import Floats, first_crossing


def run_race(evidence: Floats, bound: float) -> NDArray[np.intp]:
    """Each channel adds up its own evidence, and the first to reach ``bound`` stays selected."""
    winners, steps = first_crossing(evidence.cumsum(axis=1), bound)
    return np.where(np.arange(evidence.shape[1]) >= steps[:, None], winners[:, None], -1)


def run_leaky_competing(
    evidence: Floats, bound: float, leak: float, inhibition: float
) -> NDArray[np.intp]:
    """Usher and McClelland's accumulators, which leak, inhibit each other and stop at 0.

    The most active one is selected for as long as it is above ``bound``.
    """
    activity = np.empty_like(evidence)
    current = np.zeros_like(evidence[:, 0])
    for step in range(evidence.shape[1]):
        others = current.sum(axis=1, keepdims=True) - current
        current = np.maximum((1 - leak) * current - inhibition * others + evidence[:, step], 0.0)
        activity[:, step] = current
    return np.where(activity.max(axis=2) > bound, activity.argmax(axis=2), -1)
