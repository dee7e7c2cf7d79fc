"""The experiments of Nunes and Gurney (2016), run through `Decider`.

Three channels are read once a millisecond. Channel 0 is the label for one epoch, and channel 1 for
the next. Gaps and noises are in the paper's units: per second, and per root of a second.
"""

from __future__ import annotations

import math
import multiprocessing
import signal
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from ... import Cumulative, Decider, Exponential, Gaussian, Markov, Rectangular
from ..theory import Floats
from . import accumulators

CHANNEL_COUNT, EPOCH, DT = 3, 1000, 0.001
LABELS = np.repeat([0, 1], EPOCH)
GAPS, NOISES = np.linspace(0.15, 1.5, 10), np.linspace(0.1, 0.55, 10)
THETA, NOISE = 0.05, 0.33  # Wherever the paper does not vary them.
THETAS = np.linspace(0.05, 0.5, 10)  # Figure 2.
LAW, LAW_GAPS = (445.7, -1.98), np.linspace(0.6, 2.6, 11)  # Figure 3.
EXAMPLE_GAP, EXAMPLE_NOISE, EXAMPLE_THETA = 1.0, 0.3, 0.3  # Figure 1.
MAX_RUNS = 3000


def compute_decision_time(gap: float) -> float:
    """Return the paper's mean decision time in steps, which it fitted at `NOISE`."""
    return float(LAW[0] * gap ** LAW[1])


@dataclass(frozen=True)
class Mechanism:
    """One way to select. ``published`` is the paper's epoch-2 reward, where it gives one."""

    window: str  # Or one of the models in `accumulators`.
    length: float | None = None  # Left out, it adapts to the gap.
    scale: float = 1.0
    gain: float = 1.0
    theta: float = THETA
    variant: str = "as written"
    published: int | None = None

    def build_decider(self, gap: float, noise: float) -> Decider[int]:
        gain, length = VARIANTS[self.variant](self.gain, gap, noise)
        length = self.length or length
        windows: dict[str, Callable[[], Any]] = {
            "none": Cumulative,
            # A window longer than the run is never full.
            "rectangular": lambda: Rectangular(max(1, round(min(length, len(LABELS))))),
            "exponential": lambda: Exponential(length, scale=self.scale),
            "markov": lambda: Markov(length),
        }
        evidence = Gaussian(gap * DT, noise * math.sqrt(DT), gain=gain, clip=None)
        confidence = math.exp(-self.theta)
        window = windows[self.window]()
        return Decider(
            CHANNEL_COUNT,
            evidence=evidence,
            window=window,
            confidence=confidence,
            release=confidence,
        )


# What "the gain times k" may have meant. Each gives the gain and the adaptive window's length.
VARIANTS: dict[str, Callable[[float, float, float], tuple[float, float]]] = {
    "as written": lambda k, gap, noise: (k, compute_decision_time(gap)),
    "gain from a noise of 0.33": lambda k, gap, noise: (
        k * (noise / NOISE) ** 2,
        compute_decision_time(gap),
    ),
    "window from the cell's noise": lambda k, gap, noise: (
        k,
        compute_decision_time(gap * NOISE / noise),
    ),
    "window of at most one epoch": lambda k, gap, noise: (
        k,
        min(compute_decision_time(gap), EPOCH),
    ),
    "fixed window of 700 ms": lambda k, gap, noise: (k, 700),
    "window divided by k": lambda k, gap, noise: (k, compute_decision_time(gap) / k),
    "window from k times the gap": lambda k, gap, noise: (k, compute_decision_time(k * gap)),
}
# The paper's epoch-2 rewards: by the gain k, and by the n of the exponential window.
GAINS = {0.5: 102, 1: 146, 5: 199, 10: 176, 20: 129}
SCALES = {0.25: -102, 0.5: 27, 1: 110, 2: 128, 5: 89}

TABLE = {
    "No window": Mechanism("none"),
    "Rectangular, 700 ms": Mechanism("rectangular", 700, published=156),
    "Rectangular, 300 ms": Mechanism("rectangular", 300),
    **{
        f"Rectangular, adaptive, k = {gain}": Mechanism("rectangular", gain=gain, published=reward)
        for gain, reward in GAINS.items()
    },
    **{
        f"Exponential, n = {scale}": Mechanism("exponential", scale=scale, published=reward)
        for scale, reward in SCALES.items()
    },
    "Rectangular, 300 ms, theta = ln 2": Mechanism("rectangular", 300, theta=math.log(2)),
    "Markov, dwell 1000 ms": Mechanism("markov", 1000),
    "Markov, dwell 1000 ms, theta = ln 2": Mechanism("markov", 1000, theta=math.log(2)),
    "Leaky competing accumulator, 700 ms": Mechanism("leaky competing", 700),
    "Race": Mechanism("race"),
}
GAIN_TABLE = {
    (variant, gain): Mechanism("rectangular", gain=gain, variant=variant)
    for variant in list(VARIANTS)[1:]
    for gain in GAINS
}
FINAL_WINDOWS = "Rectangular, 300 ms", "Rectangular, 700 ms", "No window"  # Figure 2.


class Outcome(NamedTuple):
    """Fractions of steps, indexed by noise, gap, batch of runs and epoch."""

    right: Floats
    wrong: Floats

    def get_rewards(self, epoch: int = 2) -> Floats:
        """Return the mean reward in each cell of the grid."""
        return np.asarray(EPOCH * (self.right - self.wrong)[..., epoch - 1].mean(axis=2))

    def get_mean_reward(self) -> float:
        """Return the mean epoch-2 reward over the grid."""
        return float(self.get_rewards().mean())

    def get_standard_error(self) -> float:
        """Return the standard error of `get_mean_reward`."""
        rewards = EPOCH * (self.right - self.wrong)[..., 1]
        return math.sqrt(rewards.var(axis=2, ddof=1).mean() / rewards.size)


class Results(NamedTuple):
    """All that the tables and the figures show."""

    table: dict[str, Outcome]
    gain_table: dict[tuple[str, float], Outcome]
    finals: Floats  # Probabilities by gap, window, theta, and right, wrong or none.
    trials: Floats  # By gap: the mean decision time, and the error rate.
    example: tuple[Floats, NDArray[np.intp]]  # Posteriors and selections by step.

    def fit_power_law(self) -> tuple[float, float]:
        """Return the factor and the exponent of the decision time as a power of the gap."""
        exponent, level = np.polyfit(np.log(LAW_GAPS), np.log(self.trials[:, 0]), 1)
        return math.exp(level), float(exponent)


def run_experiments(runs: int, *, seed: int = 0, jobs: int | None = None) -> Results:
    """Run everything, with ``runs`` runs in each cell, in ``jobs`` processes or on all cores."""
    if not 2 * CHANNEL_COUNT <= runs <= MAX_RUNS:
        raise ValueError(f"runs must be from {2 * CHANNEL_COUNT} to {MAX_RUNS}, got {runs}")
    if seed < 0:
        raise ValueError(f"seed must be 0 or more, got {seed}")
    if jobs is not None and not 1 <= jobs <= multiprocessing.cpu_count():
        raise ValueError(f"jobs must be from 1 to {multiprocessing.cpu_count()}, got {jobs}")
    # The variants of the gain outnumber the main table, so they get fewer runs.
    table, gain_table, finals, trials = _run_tasks(
        [
            _create_grid_tasks(list(TABLE.values()), runs, seed),
            _create_grid_tasks(list(GAIN_TABLE.values()), max(runs // 4, 2 * CHANNEL_COUNT), seed),
            [partial(_compute_final_selections, gap, 8 * runs, (seed,)) for gap in GAPS],
            [partial(_run_trials, gap, 50 * runs, (seed, i)) for i, gap in enumerate(LAW_GAPS)],
        ],
        jobs,
    )
    return Results(
        dict(zip(TABLE, _collect_outcomes(table))),
        dict(zip(GAIN_TABLE, _collect_outcomes(gain_table))),
        finals,
        trials,
        _run_example(seed),
    )


def measure_mechanisms(mechanisms: Sequence[Mechanism], runs: int, seed: int = 0) -> list[Outcome]:
    """Run some mechanisms over the grid, in this process."""
    return _collect_outcomes(
        np.array([task() for task in _create_grid_tasks(mechanisms, runs, seed)])
    )


Task = Callable[[], Floats]
Seed = tuple[int, ...]


def _run_tasks(groups: list[list[Task]], jobs: int | None) -> list[Floats]:
    tasks = [task for group in groups for task in group]
    # Ctrl-C reaches every process. The workers ignore it, and the parent terminates them.
    with multiprocessing.Pool(jobs, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        bar = tqdm(pool.imap(_call_task, tasks), total=len(tasks), disable=None, leave=False)
        results = iter(list(bar))
    return [np.array([next(results) for _ in group]) for group in groups]


def _call_task(task: Task) -> Floats:
    return task()


def _create_grid_tasks(mechanisms: Sequence[Mechanism], runs: int, seed: int) -> list[Task]:
    return [
        partial(_run_cell, mechanisms, float(gap), float(noise), runs, (seed, row, column))
        for row, noise in enumerate(NOISES)
        for column, gap in enumerate(GAPS)
    ]


def _collect_outcomes(cells: Floats) -> list[Outcome]:
    grid = cells.reshape(len(NOISES), len(GAPS), *cells.shape[1:])
    return [Outcome(fractions[..., 0], fractions[..., 1]) for fractions in np.moveaxis(grid, 2, 0)]


def _generate_streams(gap: float, noise: float, runs: int, seed: Seed) -> Floats:
    """Return readings by run, step and channel, in batches that share their noise.

    Each run of a batch permutes the noise among the channels, which reduces the variance.
    """
    shape = math.ceil(runs / CHANNEL_COUNT), len(LABELS), CHANNEL_COUNT
    noise_values = np.random.default_rng(seed).normal(0, noise * math.sqrt(DT), shape)
    readings = np.stack(
        [np.roll(noise_values, shift, axis=2) for shift in range(CHANNEL_COUNT)], axis=1
    )
    readings[:, :, np.arange(len(LABELS)), LABELS] += gap * DT
    return readings.reshape(-1, *shape[1:])


def _run_cell(
    mechanisms: Sequence[Mechanism], gap: float, noise: float, runs: int, seed: Seed
) -> Floats:
    """Return fractions of steps by mechanism, batch, epoch, and right or wrong."""
    streams = _generate_streams(gap, noise, runs, seed)
    rows, evidence = streams.tolist(), streams * gap / noise**2
    fractions = []
    for mechanism in mechanisms:
        bound = -math.log(math.expm1(mechanism.theta))  # The log odds at the same threshold.
        if mechanism.window == "race":
            selected = accumulators.run_race(evidence, bound)
        elif mechanism.window == "leaky competing":
            leak = 1 / (mechanism.length or compute_decision_time(gap))
            selected = accumulators.run_leaky_competing(evidence, bound, leak, inhibition=leak)
        else:
            selected = np.array(
                [_compute_selections(mechanism.build_decider(gap, noise), run) for run in rows]
            )
        indicators = np.stack([selected == LABELS, (selected != LABELS) & (selected >= 0)], axis=-1)
        fractions.append(indicators.reshape(-1, CHANNEL_COUNT, 2, EPOCH, 2).mean(axis=(1, 3)))
    return np.array(fractions)


def _compute_selections(decider: Decider[int], rows: list[list[float]]) -> NDArray[np.intp]:
    selected = np.full(len(rows), -1)
    for event in decider.run(rows):
        selected[event.step - 1 :] = -1 if event.selected is None else event.selected
    return selected


def _compute_final_selections(gap: float, runs: int, seed: Seed) -> Floats:
    """A transparent boundary has no memory, so the last posterior serves every theta."""
    probabilities = []
    for name in FINAL_WINDOWS:
        posteriors = []
        for stream in _generate_streams(gap, NOISE, runs, seed):
            decider = TABLE[name].build_decider(float(gap), NOISE)
            for row in stream.tolist():
                decider.update(row)
            posteriors.append(decider.posterior())
        selected = (np.array(posteriors) > np.exp(-THETAS)[:, None, None]).mean(axis=1)
        right, decided = selected[:, LABELS[-1]], selected.sum(axis=1)
        probabilities.append(np.stack([right, decided - right, 1 - decided], axis=1))
    return np.array(probabilities)


def _run_trials(gap: float, count: int, seed: Seed) -> Floats:
    """Run the classic test, which stops at its first selection."""
    rng = np.random.default_rng(seed)
    means, deviation = [gap * DT, 0, 0], NOISE * math.sqrt(DT)
    blocks = (rng.normal(means, deviation, (EPOCH, CHANNEL_COUNT)) for _ in repeat(None))
    rows = chain.from_iterable(block.tolist() for block in blocks)
    decider = TABLE["No window"].build_decider(float(gap), NOISE)
    events = filter(None, (decider.decide(rows) for _ in range(count)))
    return np.asarray(np.mean([(event.step, event.selected != 0) for event in events], axis=0))


def _run_example(seed: int) -> tuple[Floats, NDArray[np.intp]]:
    gap, noise = EXAMPLE_GAP, EXAMPLE_NOISE
    decider = Mechanism("rectangular", 700, theta=EXAMPLE_THETA).build_decider(gap, noise)
    posteriors, selected = [], []
    for row in _generate_streams(gap, noise, 1, (seed, 1))[0].tolist():
        decider.update(row)
        posteriors.append(decider.posterior())
        selected.append(-1 if decider.selected is None else decider.selected)
    return np.array(posteriors), np.array(selected)
