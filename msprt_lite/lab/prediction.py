"""Predict a decider's delay and false selection rate, on a stream of known gap and noise.

Copies of the decider run on simulated readings, so every window and setting is covered. False
selections are too rare to count, so they are estimated by importance sampling: the readings are
tilted towards a wrong channel, and each selection is weighted by the inverse likelihood ratio.
"""

from __future__ import annotations

import copy
import math
import pickle
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import signal, special

from .. import Decider, decision_time
from ._checks import check_positive
from .settings import Settings
from .theory import Floats

MAX_CHANNELS = 64
MAX_DELAY = 16_384  # Samples.
MAX_SEGMENT_LENGTH = 250_000  # Samples.
MIN_FALSE_RATE = 1e-12  # For each sample: once in 30 years at 1 kHz. Rarer is not resolved.

_DELAYS_PER_HORIZON = 4  # The length of a trial. By then a window has forgotten the previous label.
_PILOT_CHANGES = 12  # Enough to find the delay within a factor of 2, and to warm up the estimator.
_TRIALS_PER_SEGMENT = 8  # Trials between two changes, a horizon or more apart.
_SEGMENTS_PER_RUN = 8  # Segments with trials between two tests for convergence.
_MAX_WARM_UP = 128  # Segments before the trials of a decider that learns, if the budget allows.
_MIN_RUNS = 5  # Of a decider that learns: its standard errors come from their means.
_TRIAL_RANGE = 300, 6000  # Minimum and maximum.
_SAMPLE_BUDGET = 5_000_000  # Samples after which the minimum of trials suffices: a few seconds.
_LEARNING_SAMPLE_BUDGET = 1_500_000  # The same for a decider that learns, which is slower.
_DELAY_ERROR, _FALSE_ERROR = 0.02, 0.08  # Relative standard errors at which trials stop.
_SEARCH_ROUNDS = 8  # The maximum number of dwells that `recommend` tries.
# A tilt of 1 swaps the levels of the true channel and another, and 0.5 ties them. A false selection
# is likeliest after a step for Markov and rectangular windows, and after a ramp for exponential.
_STEP_TILTS, _RAMP_TILTS = (0.5, 0.7, 1.0, 1.5), (1.0, 2.0, 4.0)


@dataclass(frozen=True)
class Prediction:
    """Times are in seconds. Errors are relative standard errors of the simulation."""

    delay: float  # The mean time from a change to the selection of the new label.
    delay_95: float  # 95% of changes take no longer.
    delay_error: float
    false_per_hour: float  # Selections of a wrong channel while the label is constant.
    false_error: float  # Infinite if no tilt produced a false selection.
    detours: float  # The fraction of changes in which a wrong channel is selected on the way.
    stay: float  # The time between changes. It matters only to a decider that learns.


def predict(
    decider: Decider[Any],
    gap: float,
    noise: float,
    *,
    rate: float = 1.0,
    stay: float | None = None,
    seed: int = 0,
) -> Prediction:
    """Predict the delay and the false selections of ``decider``, which is left as it was.

    One channel reads ``gap`` and the others 0, all with white Gaussian ``noise``, at ``rate``
    samples a second. The label changes every ``stay`` seconds. The decider's own times are samples.
    """
    check_positive(gap=gap, noise=noise, rate=rate)
    if seed < 0:
        raise ValueError(f"seed must be 0 or more, got {seed}")
    if stay is not None and not 1 <= stay * rate <= MAX_SEGMENT_LENGTH:
        raise ValueError(
            f"stay must span 1 to {MAX_SEGMENT_LENGTH:,} samples, got {stay * rate:g}; "
            "only a decider that learns needs it"
        )
    stream = _Stream(decider, gap, noise, seed)
    initial_stream = stream.clone_stream()
    horizon, settling_length = _find_horizon(stream)
    is_learning = stream.decider.learned() != initial_stream.decider.learned()
    segment_length = (
        (settling_length // horizon + _TRIALS_PER_SEGMENT) * horizon
        if stay is None
        else round(stay * rate)
    )
    if segment_length < horizon:
        raise ValueError(
            f"the decider does not settle within a stay of {stay:g} s; "
            f"it needs about {horizon / rate:.3g} s"
        )
    block_count = segment_length // horizon
    delays, detours, weights = _run_trials(
        initial_stream if is_learning else stream,
        segment_length // block_count,
        block_count,
        settling_length,
        is_learning,
    )
    return Prediction(
        delay=float(delays.mean()) / rate,
        delay_95=float(np.quantile(delays, 0.95, method="higher")) / rate,
        delay_error=_compute_relative_error(delays),
        false_per_hour=float(weights.mean()) * rate * 3600,
        false_error=_compute_relative_error(weights),
        detours=float(detours.mean()),
        stay=segment_length / rate,
    )


def recommend(
    channels: int,
    gap: float,
    noise: float,
    *,
    false_per_hour: float,
    rate: float = 1.0,
    settings: Settings | None = None,
    seed: int = 0,
) -> tuple[Settings, Prediction]:
    """Find a Markov window with at most ``false_per_hour`` false selections, and its prediction.

    ``settings`` are kept: the thresholds, for instance. The rest is as in `predict`.
    """
    check_channels(channels)
    check_positive(gap=gap, noise=noise, rate=rate, false_per_hour=false_per_hour)
    settings = replace(settings or Settings(), gap=gap, noise=noise)
    if settings.get_explicit_values().keys() & {"window", "dwell", "length", "size", "transitions"}:
        raise ValueError("false_per_hour determines the window; leave it out of settings")
    target = false_per_hour / 3600 / rate
    if target < MIN_FALSE_RATE:
        raise ValueError(f"the target must be at least {MIN_FALSE_RATE * 3600 * rate:.2g} an hour")
    # With a dwell near the decision time the filter forgets too fast to reach the confidence.
    min_dwell = 10 * decision_time(gap, noise, channels)
    dwell, best = 0.1 / target, None  # A first guess: one false selection in ten dwells.
    for _ in range(_SEARCH_ROUNDS):
        dwell = float(f"{max(dwell, min_dwell):.2g}")
        candidate = replace(settings, dwell=dwell)
        prediction = predict(candidate.decider(channels), gap, noise, rate=rate, seed=seed)
        margin = 1 + 2 * min(prediction.false_error, 1)  # Two standard errors.
        target_ratio = margin * prediction.false_per_hour / false_per_hour
        if target_ratio <= 1:
            if best is None or prediction.delay < best[1].delay:
                best = candidate, prediction
            if target_ratio > 0.6 or dwell < 1.1 * min_dwell:  # No other dwell is notably faster.
                break
        # False selections go as 1 / dwell, or a little slower. Aim just under the target.
        dwell *= max(target_ratio / 0.8, 1e-3)
    if best is None:
        raise ValueError("no dwell meets the target with these settings; raise the confidence")
    return best


def check_channels(count: int) -> None:
    """Refuse a number of channels that `predict` does not cover."""
    if not 2 <= count <= MAX_CHANNELS:
        raise ValueError(f"can predict for 2 to {MAX_CHANNELS} channels, got {count}")


class _Stream:
    """A decider on simulated readings. Channels are indices, whatever their names."""

    def __init__(self, decider: Decider[Any], gap: float, noise: float, seed: int) -> None:
        self.decider, self.gap, self.noise = copy.deepcopy(decider), gap, noise
        self.channel_count = len(decider.posterior())
        check_channels(self.channel_count)
        if not self.channel_count == len(decider.channels) == decider.input_count:
            raise ValueError(
                "cannot predict for a decider with a floor, background channels or feature inputs"
            )
        self.decider.reset()
        self.rng = np.random.default_rng(seed)
        self.label, self.selected = 0, -1

    def clone_stream(self) -> _Stream:
        """Return a stream with its own copy of the decider."""
        clone = copy.copy(self)
        clone.decider = pickle.loads(pickle.dumps(self.decider))  # Much faster than deepcopy.
        return clone

    def draw_other_channel(self) -> int:
        return (self.label + int(self.rng.integers(1, self.channel_count))) % self.channel_count

    def draw_noise(self, count: int) -> Floats:
        """Return deviations from the channels' levels, in units of the noise."""
        return self.rng.standard_normal((count, self.channel_count))

    def feed_readings(self, deviations: Floats) -> list[tuple[int, int]]:
        """Run the decider, and return the row and the channel of each selection."""
        readings = deviations * self.noise
        readings[:, self.label] += self.gap
        decider, selections = self.decider, []
        for row, sample in enumerate(readings.tolist()):
            if decider.update(sample):
                self.selected = -1
                if decider.selected is not None:
                    self.selected = decider.channels.index(decider.selected)
                    selections.append((row, self.selected))
        return selections

    def change_label(self, limit: int) -> tuple[int, bool]:
        """Change the label. Return the delay, and whether a wrong channel came first."""
        self.label, delay, has_detour = self.draw_other_channel(), 0, False
        if self.selected == self.label:  # A false selection is now the label.
            return 1, False
        while delay < limit:
            count = 8 + delay // 4
            for row, channel in self.feed_readings(self.draw_noise(count)):
                if channel == self.label:
                    return delay + row + 1, has_detour
                has_detour = True
            delay += count
        return delay, has_detour


def _find_horizon(stream: _Stream) -> tuple[int, int]:
    """Return the horizon, and the samples after which a change is forgotten and `hold` ends."""
    settling_length = 4 * _DELAYS_PER_HORIZON
    while settling_length <= 2 * _DELAYS_PER_HORIZON * MAX_DELAY:
        total, max_total = 0, _PILOT_CHANGES * settling_length // (2 * _DELAYS_PER_HORIZON)
        for _ in range(_PILOT_CHANGES):
            stream.feed_readings(stream.draw_noise(settling_length))
            total += stream.change_label(max_total)[0]
            if total > max_total:
                break
        else:
            horizon = math.ceil(_DELAYS_PER_HORIZON * total / _PILOT_CHANGES)
            return horizon, settling_length
        settling_length *= 2
    raise ValueError(
        f"the decider takes over {MAX_DELAY:,} samples to follow a change: its window "
        "never forgets or keeps too little evidence to reach the confidence, or the hold is long"
    )


def _run_trials(
    initial_stream: _Stream, horizon: int, block_count: int, settling_length: int, is_learning: bool
) -> Floats:
    """Return the delays, detours and false rates, each with a row for each independent group.

    A segment is ``block_count`` horizons. An estimator's state stays correlated for hundreds of
    segments, so a decider that learns is restarted for each run, whose trials form one group.
    """
    stream = initial_stream
    ramp = np.arange(1, horizon + 1) / horizon
    tilts = np.vstack([np.outer(_STEP_TILTS, np.ones(horizon)), np.outer(_RAMP_TILTS, ramp)])
    tilts *= min(stream.gap / stream.noise, 100)  # Any tilt is valid, and this cannot overflow.
    trials: list[tuple[float, float, float]] = []
    settling_blocks = min(settling_length // horizon, block_count - 1)
    starts = range(
        block_count,
        settling_blocks,
        -math.ceil((block_count - settling_blocks) / _TRIALS_PER_SEGMENT),
    )
    warm_up_count = _PILOT_CHANGES  # Segments in which the estimator adapts to their length.
    budget = _LEARNING_SAMPLE_BUDGET if is_learning else _SAMPLE_BUDGET
    if is_learning:
        affordable_count = budget // (2 * _MIN_RUNS * block_count * horizon)
        warm_up_count = max(min(affordable_count, _MAX_WARM_UP), warm_up_count)
    run_count = segment_count = 0
    while True:
        segments = range(_SEGMENTS_PER_RUN)
        if is_learning or not run_count:
            stream, segments = initial_stream.clone_stream(), range(-warm_up_count, segments.stop)
        for segment in segments:
            stream.label = stream.draw_other_channel()
            for block in range(1, block_count + 1):
                history = stream.draw_noise(horizon)
                stream.feed_readings(history)
                if segment >= 0 and block in starts:
                    delay, has_detour = stream.clone_stream().change_label(100 * horizon)
                    rate = _estimate_false_rate(stream.clone_stream(), history, tilts, len(trials))
                    trials.append((delay, has_detour, rate))
        run_count += 1
        segment_count += len(segments)
        if len(trials) >= _TRIAL_RANGE[0] and (run_count >= _MIN_RUNS or not is_learning):
            table = np.array(trials).T.reshape(3, run_count if is_learning else len(trials), -1)
            delays, _, rates = table
            has_false_rate = (
                _compute_relative_error(rates) < _FALSE_ERROR or rates.max() < MIN_FALSE_RATE / 10
            )
            has_converged = has_false_rate and _compute_relative_error(delays) < _DELAY_ERROR
            is_over_budget = (segment_count * block_count + len(trials)) * horizon > budget
            if has_converged or is_over_budget or len(trials) >= _TRIAL_RANGE[1]:
                return table


def _estimate_false_rate(
    stream: _Stream, history: Floats, tilts: Floats, trial_index: int
) -> float:
    """Tilt the stream, and return an unbiased estimate of its false selections per sample.

    Any of the tilts, begun at any sample of the last horizon, could have led to a selection. Its
    weight is 1 over their likelihood ratios against plain noise, summed over the beginnings and
    averaged over the tilts. The sum turns a probability per trial into a rate per sample.
    """
    horizon, label, other = len(history), stream.label, stream.draw_other_channel()
    deviations = stream.draw_noise(horizon)
    deviations[:, other] += tilts[trial_index % len(tilts)]
    deviations[:, label] -= tilts[trial_index % len(tilts)]
    path = np.vstack([history, deviations])
    lead, log_normaliser, weight = path[:, other] - path[:, label], np.cumsum(tilts**2, axis=1), 0.0
    for row, channel in stream.feed_readings(deviations):
        if channel == other:
            reversed_lead = lead[None, horizon + row : row : -1]
            log_ratios = (
                signal.fftconvolve(tilts, reversed_lead, axes=1)[:, :horizon] - log_normaliser
            )
            weight += len(tilts) * math.exp(-special.logsumexp(log_ratios))
    return weight * (stream.channel_count - 1)


def _compute_relative_error(groups: Floats) -> float:
    """Return the standard error of the mean over the mean. Each row is an independent group."""
    values = groups.mean(axis=1)
    mean = values.mean()
    return float((values / mean).std() / math.sqrt(len(values))) if mean else math.inf
