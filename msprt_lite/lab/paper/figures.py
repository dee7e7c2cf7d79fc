"""Figures 1 to 7 of Nunes and Gurney (2016), drawn from our own runs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..evaluation.plot import PALETTE
from ..theory import Floats
from .experiment import (
    EPOCH,
    EXAMPLE_GAP,
    EXAMPLE_NOISE,
    EXAMPLE_THETA,
    FINAL_WINDOWS,
    GAINS,
    GAPS,
    LAW,
    LAW_GAPS,
    NOISE,
    NOISES,
    SCALES,
    THETA,
    THETAS,
    Results,
)

# For colour-blind readers, each line has its own dashes, and no map sets red against green.
_LINES = tuple(zip(PALETTE, ("-", "--", ":")))
_REWARD = {"cmap": "RdBu", "vmin": -EPOCH, "vmax": EPOCH}
_FRACTION = {"cmap": "cividis", "vmin": 0, "vmax": 1}
_GAP = "Gap (per s)"
_ADAPTIVE = "Rectangular, adaptive, k = 1"
_KINDS = "right", "wrong", "undecided"

Panel = tuple[str, Floats]


def draw_figures(results: Results) -> list[Figure]:
    """Return the seven figures in the paper's order."""
    table = results.table

    def build_reward_panel(name: str, epoch: int = 2) -> Panel:
        grid = table[name].get_rewards(epoch)
        return f"{name}\nepoch {epoch}, mean {grid.mean():.0f}", grid

    windows = "No window", "Rectangular, 700 ms", _ADAPTIVE
    epochs = [build_reward_panel(name, epoch) for epoch in (1, 2) for name in windows]
    gains = [build_reward_panel(f"Rectangular, adaptive, k = {gain}") for gain in GAINS]
    shapes = [
        build_reward_panel(name) for name in (_ADAPTIVE, *(f"Exponential, n = {n}" for n in SCALES))
    ]
    right, wrong = (fractions.mean(axis=2) for fractions in table[_ADAPTIVE])
    fractions = [
        (f"Epoch {epoch + 1}: {kind}", grid[..., epoch])
        for epoch in range(2)
        for kind, grid in zip(_KINDS, (right, wrong, 1 - right - wrong))
    ]
    finals = [
        (f"{name}: {kind}", results.finals[:, row, :, column].T)
        for row, name in enumerate(FINAL_WINDOWS)
        for column, kind in enumerate(_KINDS)
    ]
    reward = "Reward (steps right minus steps wrong)"
    example = f"gap {EXAMPLE_GAP:g}, noise {EXAMPLE_NOISE}"
    figures = {
        f"One run: rectangular window of 700 ms, {example}": _draw_example(results),
        f"The selection at the end of epoch 2, at a noise of {NOISE}": _draw_heat_maps(
            finals, "Fraction of runs", _FRACTION, ("Threshold θ (nats)", THETAS)
        ),
        f"Decision time with no window, at noise {NOISE} and θ = {THETA}": _draw_decision_times(
            results
        ),
        "Reward before and after the change": _draw_heat_maps(epochs, reward, _REWARD),
        "What the adaptive rectangular window selects": _draw_heat_maps(
            fractions, "Fraction of steps", _FRACTION
        ),
        "The adaptive rectangular window at each gain k": _draw_heat_maps(gains, reward, _REWARD),
        "Adaptive windows: rectangular and exponential": _draw_heat_maps(shapes, reward, _REWARD),
    }
    for number, (title, figure) in enumerate(figures.items(), 1):
        figure.suptitle(f"Figure {number}. {title}")
    return list(figures.values())


def _draw_example(results: Results) -> Figure:
    figure = Figure(figsize=(8, 5), layout="constrained")
    axes, bar = figure.subplots(2, sharex=True, height_ratios=[5, 1])
    posteriors, selected = (series[EPOCH:] for series in results.example)
    times = np.arange(EPOCH, 2 * EPOCH) + 1
    names = "Channel 1 (true before)", "Channel 2 (true now)", "Channel 3"
    for channel, (name, (colour, dashes)) in enumerate(zip(names, _LINES)):
        axes.plot(times, -np.log(posteriors[:, channel]), color=colour, ls=dashes, label=name)
        bar.fill_between(times, channel + 0.6, channel + 1.4, selected == channel, color=colour)
    axes.axhline(EXAMPLE_THETA, color="black", lw=0.8, label=f"Threshold θ = {EXAMPLE_THETA}")
    axes.set(ylabel="-ln posterior (nats)")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    bar.set(xlabel="Time (ms); the label changed at 1000", xlim=(EPOCH, 2 * EPOCH))
    bar.set(ylabel="Selected\nchannel", yticks=[1, 2, 3], ylim=(0.4, 3.6))
    return figure


def _draw_decision_times(results: Results) -> Figure:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    gaps = np.linspace(LAW_GAPS[0], LAW_GAPS[-1])
    laws = {"Our fit": results.fit_power_law(), "The paper's law": LAW}
    for (name, (factor, exponent)), (colour, dashes) in zip(laws.items(), _LINES):
        label = f"{name}: {factor:.1f} x gap$^{{{exponent:.2f}}}$"
        axes.plot(gaps, factor * gaps**exponent, color=colour, ls=dashes, label=label)
    axes.plot(LAW_GAPS, results.trials[:, 0], "o", color="black", label="Our runs")
    axes.set(xlabel=_GAP, ylabel="Mean decision time (ms)", ylim=(0, None))
    axes.legend()
    return figure


def _draw_heat_maps(
    panels: Sequence[Panel],
    colour_bar_label: str,
    colours: dict[str, Any],
    rows: tuple[str, Floats] | None = None,
) -> Figure:
    """Draw gaps by ``rows`` (noises by default), in three columns with one colour bar."""
    row_name, row_values = rows or ("Noise (per √s)", NOISES)
    row_count = -(-len(panels) // 3)
    figure = Figure(figsize=(11, 0.4 + 3.1 * row_count), layout="constrained")
    for position, (title, grid) in enumerate(panels, 1):
        axes = figure.add_subplot(row_count, 3, position)
        mesh = axes.pcolormesh(GAPS, row_values, grid, **colours)
        axes.set(xlabel=_GAP, ylabel=row_name)
        axes.set_title(title, fontsize="medium")
    figure.colorbar(mesh, ax=figure.axes, label=colour_bar_label, aspect=30)
    return figure
