"""Long runs of each window on spikes, dropouts and changing difficulty."""

import gc
import math
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from types import FunctionType, ModuleType
from typing import NamedTuple

from msprt_lite import Cumulative, Decider, Exponential, Markov, Rectangular
from msprt_lite.lab import Score
from msprt_lite.lab.simulation.streams import Shape, generate_stream

from .tables import format_kilobytes, format_table

PAGE = "figures.md"
CHANNEL_COUNT, D_PRIME, DWELL, SEGMENT_COUNT = 4, 1.5, 100, 40  # Of each chunk of the stream.
WINDOWS = {  # label: the window, and whether the decider is reset at each label change
    "`Markov()`": (Markov(), False),
    "`Exponential()`": (Exponential(), False),
    "`Rectangular()`": (Rectangular(), False),
    "`Rectangular(30)`": (Rectangular(30), False),
    "`Cumulative()`, reset at each change": (Cumulative(), True),
    "`Cumulative()`, never reset": (Cumulative(), False),
}


class Tenth(NamedTuple):
    loss: float
    memory: int  # The decider's maximum size at the end of a chunk, in bytes.


def measure_size(root):
    """Return the bytes of all objects reachable from `root`."""
    visited, pending = {}, [root]
    while pending:
        item = pending.pop()
        if id(item) not in visited and not isinstance(item, (type, FunctionType, ModuleType)):
            visited[id(item)] = item
            pending += gc.get_referents(item)
    return sum(map(sys.getsizeof, visited.values()))


def run_tenth(decider, is_reset_at_changes, update_count, seed):
    score, memory, previous_label = Score(), 0, None
    while score.row_count < update_count:
        chunk_seed = [seed, score.row_count]
        stream = generate_stream(
            "Combined faults", Shape(CHANNEL_COUNT, D_PRIME, DWELL, SEGMENT_COUNT), chunk_seed
        )
        labels, samples = (part[: update_count - score.row_count].tolist() for part in stream)
        selections = []
        for label, sample in zip(labels, samples):
            if is_reset_at_changes and label != previous_label:
                decider.reset()
            previous_label = label
            decider.update(sample)
            selections.append(decider.selected)
        if not math.isclose(sum(decider.posterior()), 1):
            raise ArithmeticError(f"the posterior is {decider.posterior()}")
        score.add(labels, selections)
        memory = max(memory, measure_size(decider))
    return Tenth(score.loss(), memory)


def run_soak(label, update_count):
    """Return the second and the last tenth, which have the same stream."""
    window, is_reset_at_changes = WINDOWS[label]
    decider = Decider(CHANNEL_COUNT, window=window)
    tenths = [
        run_tenth(decider, is_reset_at_changes, update_count // 10, seed)
        for seed in [*range(8), 0, 1]
    ]
    return tenths[1], tenths[9]


def generate_tables(options):
    update_count = 100_000 if options.quick else 500_000
    with ProcessPoolExecutor() as pool:
        results = list(pool.map(partial(run_soak, update_count=update_count), WINDOWS))
    rows = [
        [
            label,
            f"{second.loss:.4f}",
            f"{last.loss:.4f}",
            format_kilobytes(second.memory),
            format_kilobytes(last.memory),
        ]
        for label, (second, last) in zip(WINDOWS, results)
    ]
    header = "Loss, second tenth", "Last tenth", "Memory, second tenth", "Last tenth"
    yield format_table([f"Soak, {update_count:,} updates", *header], *rows)
