"""The classic models of choice, each a generalisation of the one before.

Walks and diffusions begin at ``start`` and end at ``+bound`` (the upper choice, which is the right
one when the drift is positive) or at ``-bound``. Time is in steps, or in the unit of ``drift``.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import integrate, signal, special

from ._checks import check_finite, check_positive

Floats = NDArray[np.float64]

# A walk with Gaussian steps overshoots its bound. Moving the bound out by this many standard
# deviations of a step, -zeta(1/2) / sqrt(2 pi), lets the formulas of a diffusion describe it.
_OVERSHOOT = 0.5826
_MAX_EXPONENT = 600.0  # exp() overflows at 709.
MAX_PATH_VALUES = 100_000_000  # 800 MB


class Choice(NamedTuple):
    """The probability of ending at each bound, and the mean time of the trials that end there."""

    p_upper: float
    p_lower: float
    time_upper: float
    time_lower: float

    @property
    def time(self) -> float:
        """The mean time of all trials."""
        return self.p_upper * self.time_upper + self.p_lower * self.time_lower


def detection_rates(d_prime: float, bias: float = 0.0, *, samples: int = 1) -> tuple[float, float]:
    """Return the rates of hits and of false alarms for a yes or no after ``samples`` readings.

    ``d_prime`` is that of one reading. ``bias`` is the criterion c; above 0 it favours "no".
    """
    check_finite(d_prime=d_prime, bias=bias)
    check_positive(samples=samples)
    half = d_prime * math.sqrt(samples) / 2
    return float(special.ndtr(half - bias)), float(special.ndtr(-half - bias))


def detection_parameters(
    hits: float, false_alarms: float, *, samples: int = 1
) -> tuple[float, float]:
    """Return the d' of one reading and the bias: the inverse of `detection_rates`."""
    check_positive(samples=samples)
    if not (0 < hits < 1 and 0 < false_alarms < 1):
        raise ValueError(
            f"rates must be above 0 and below 1, got {hits!r} and {false_alarms!r}; "
            "for n trials, count none as 0.5 / n and all as 1 - 0.5 / n"
        )
    z_hits, z_false = float(special.ndtri(hits)), float(special.ndtri(false_alarms))
    return (z_hits - z_false) / math.sqrt(samples), -(z_hits + z_false) / 2


def random_walk(d_prime: float, bound: float, start: float = 0.0) -> Choice:
    """Wald's test when the upper hypothesis is true. ``bound`` and ``start`` are log odds.

    Wald's formulas are corrected for the last step's overshoot of the bound.
    """
    check_positive(d_prime=d_prime)
    _check_walk(d_prime, d_prime, bound, start)
    choice = diffusion(d_prime**2 / 2, d_prime, bound + _OVERSHOOT * d_prime, start)
    # The overshoot grows with the drift. To first order, that adds a quarter of a step.
    return choice._replace(time_upper=choice.time_upper + 0.25, time_lower=choice.time_lower + 0.25)


def diffusion(
    drift: float, noise: float, bound: float, start: float = 0.0, *, leak: float = 0.0
) -> Choice:
    """Solve dx = (drift - leak x) dt + noise dW: Wiener, or with a leak Ornstein-Uhlenbeck."""
    _check_walk(drift, noise, bound, start)
    if leak:
        check_positive(leak=leak)
        upper = _solve_leaky_exit(drift, noise, bound, start, leak)
        lower = _solve_leaky_exit(-drift, noise, bound, -start, leak)
    else:
        upper = _solve_wiener_exit(drift, noise, bound, start)
        lower = _solve_wiener_exit(-drift, noise, bound, -start)
    return Choice(upper[0], lower[0], upper[1], lower[1])


def first_passage_density(
    times: ArrayLike, drift: float, noise: float, bound: float, start: float = 0.0
) -> tuple[Floats, Floats]:
    """Return the densities of a Wiener diffusion's end at the upper and at the lower bound.

    Each one integrates to the probability of its choice.
    """
    _check_walk(drift, noise, bound, start)
    width = 2 * bound
    unit = (width / noise) ** 2  # In this unit of time, width and noise are both 1.
    scaled = np.asarray(times, dtype=float) / unit
    if not np.isfinite(scaled).all():
        raise ValueError("times must be finite")
    speed = drift * unit / width
    upper = _compute_unit_density(scaled, -speed, (bound - start) / width)
    lower = _compute_unit_density(scaled, speed, (bound + start) / width)
    return upper / unit, lower / unit


def passage_time(drift: float, noise: float, leak: float, start: float, end: float) -> float:
    """Return the mean time that an Ornstein-Uhlenbeck process takes from ``start`` to ``end``."""
    check_finite(drift=drift, start=start, end=end)
    check_positive(noise=noise, leak=leak)
    scale = math.copysign(math.sqrt(leak) / noise, end - start)  # Reflect a downward passage.
    low, high = (start - drift / leak) * scale, (end - drift / leak) * scale
    if high > math.sqrt(_MAX_EXPONENT):
        return math.inf
    area = integrate.quad(lambda u: float(special.erfcx(-u)), low, high)[0]
    return math.sqrt(math.pi) * area / leak


def exponential_window(
    d_prime: float, length: float, confidence: float, release: float
) -> tuple[float, float]:
    """Return the delay in samples, and the false selections per sample, of `Exponential(length)`.

    This is for two channels, whose log odds are then an Ornstein-Uhlenbeck process.
    """
    check_positive(d_prime=d_prime)
    if not 1 < length < math.inf:
        raise ValueError(f"length must be above 1 and finite, got {length!r}")
    if not (0.5 <= confidence < 1 and 0 <= release <= confidence):
        raise ValueError("confidence must be from 0.5 to below 1, and release from 0 to confidence")
    step = math.sqrt(2) * d_prime
    mean, deviation = length * d_prime**2, step / math.sqrt(1 - (1 - 1 / length) ** 2)
    leak = -math.log1p(-1 / length)

    def compute_time(start: float, end: float) -> float:
        return passage_time(mean * leak, deviation * math.sqrt(2 * leak), leak, start, end)

    log_odds = float(special.logit(confidence))
    select = log_odds + _OVERSHOOT * step
    # Selecting the other channel ends a selection too, however low the release is.
    deselect = max(float(special.logit(release)), -log_odds) - _OVERSHOOT * step
    # At a change, the log odds have their stationary distribution under the previous label.
    nodes, weights = special.roots_hermitenorm(15)
    delays = [compute_time(min(deviation * node - mean, select), select) for node in nodes]
    # False selections occur once per cycle between the two thresholds.
    cycle = compute_time(-deselect, -select) + compute_time(-select, -deselect)
    return float(np.average(delays, weights=weights)), 1 / cycle


def sample_paths(
    drifts: Sequence[float],
    noise: float,
    steps: int,
    *,
    start: float | Sequence[float] = 0.0,
    leak: float = 0.0,
    trials: int = 1,
    seed: int = 0,
) -> Floats:
    """Draw x <- (1 - leak) x + drift + noise z, with one path for each of ``drifts``.

    The result is indexed by trial, step and option. Step 0 is ``start``.
    """
    check_positive(options=len(drifts), noise=noise, steps=steps, trials=trials)
    if not 0 <= leak <= 1:
        raise ValueError(f"leak must be from 0 to 1, got {leak!r}")
    if not (np.isfinite(drifts).all() and np.isfinite(start).all()):
        raise ValueError("drifts and start must be finite")
    if trials * steps * len(drifts) > MAX_PATH_VALUES:
        raise ValueError(f"trials x steps x options must be at most {MAX_PATH_VALUES:,}")
    inputs = np.random.default_rng(seed).normal(drifts, noise, (trials, steps + 1, len(drifts)))
    inputs[:, 0] = start
    return np.asarray(signal.lfilter([1.0], [1.0, leak - 1.0], inputs, axis=1))


def first_crossing(paths: Floats, bound: float) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return, for each trial, the option that reaches ``bound`` first and the step when it does.

    Both are -1 for a trial in which none does.
    """
    check_finite(bound=bound)
    is_above = paths.max(axis=2) >= bound
    steps = is_above.argmax(axis=1)
    options = paths[np.arange(len(paths)), steps].argmax(axis=1)
    has_crossed = is_above.any(axis=1)
    return np.where(has_crossed, options, -1), np.where(has_crossed, steps, -1)


def _check_walk(drift: float, noise: float, bound: float, start: float) -> None:
    check_finite(drift=drift)
    check_positive(noise=noise, bound=bound)
    if not -bound < start < bound:
        raise ValueError(f"start must be between {-bound!r} and {bound!r}, got {start!r}")


def _solve_wiener_exit(
    drift: float, noise: float, bound: float, start: float
) -> tuple[float, float]:
    """Return the probability of the upper bound, and the mean time to it."""
    a, z, k = 2 * bound, bound + start, abs(drift) / noise**2
    probability = z * float(special.exprel(-2 * k * z)) / (a * float(special.exprel(-2 * k * a)))
    if drift < 0:
        probability *= math.exp(-2 * k * (a - z))
    if k * a < 1e-4:  # The two terms below cancel as the drift goes to 0.
        return probability, (a**2 - z**2) / (3 * noise**2)
    return probability, (a / math.tanh(k * a) - z / math.tanh(k * z)) / abs(drift)


def _solve_leaky_exit(
    drift: float, noise: float, bound: float, start: float, leak: float
) -> tuple[float, float]:
    """As `_solve_wiener_exit` with a leak, from the scale function and Green's function."""

    def compute_potential(x: float) -> float:
        return (leak * x - 2 * drift) * x / noise**2

    minimum = compute_potential(min(max(drift / leak, -bound), bound))
    maximum = max(compute_potential(-bound), compute_potential(bound))
    if maximum - minimum > _MAX_EXPONENT:
        raise ValueError("noise is too small beside the drift, leak and bound: the odds overflow")

    def compute_scale(x: float) -> float:
        """Integrate exp(potential) by Dawson's function."""
        root = noise * math.sqrt(leak)
        dawson = float(special.dawsn((leak * x - drift) / root))
        return math.exp(compute_potential(x) - minimum) * dawson * root / leak

    low, high = compute_scale(-bound), compute_scale(bound)

    def compute_probability(x: float) -> float:
        return (compute_scale(x) - low) / (high - low)

    def compute_occupancy(x: float) -> float:
        """Return the time spent at x by the trials that end at the upper bound."""
        speed = 2 / noise**2 * math.exp(minimum - compute_potential(x))
        hit_probability = compute_probability(min(x, start)) / compute_probability(start)
        return (
            hit_probability * compute_probability(x) * (high - compute_scale(max(x, start))) * speed
        )

    return compute_probability(start), integrate.quad(
        compute_occupancy, -bound, bound, points=[start], limit=200
    )[0]


def _compute_unit_density(times: Floats, drift: float, start: float) -> Floats:
    """Return the first-passage density at 0, for bounds at 0 and 1 and a noise of 1."""
    density = np.zeros_like(times)
    # Each series is exact to rounding after a few terms on its own side of 0.3.
    early, late = (times > 0) & (times < 0.3), times >= 0.3
    t = times[early]
    for image in start + 2 * np.arange(-3, 4):
        exponent = -drift * (start + drift * t / 2) - image**2 / (2 * t) - 1.5 * np.log(t)
        density[early] += image * np.exp(exponent) / math.sqrt(2 * math.pi)
    t = times[late]
    for wave in np.pi * np.arange(1, 7):
        exponent = -drift * (start + drift * t / 2) - wave**2 * t / 2
        density[late] += wave * math.sin(wave * start) * np.exp(exponent)
    return density
