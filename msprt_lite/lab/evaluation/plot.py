"""Draw a replay: readings, posteriors, labels and selections on one time axis."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .._checks import list_names
from ..recordings.reader import Recording, Row, get_decider_input
from .baselines import RawWinner, Selections
from .labels import count_switches, normalise_labels
from .scoring import Score

if TYPE_CHECKING:
    from ...decider import Decider

# Okabe and Ito's colours, which stay distinct with any common kind of colour blindness.
PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442", "#000000")
NONE_COLOUR = "#E8E8E8"
FEATURE_COLOURS = ("#303030", "#707070", "#A8A8A8")
_MAX_LEGEND_CHANNELS = 32
_LEGEND_WIDTH, _NAME_WIDTH = 110, 30  # Characters.


def plot_replay(decider: Decider[Any], recording: Recording) -> Figure:
    """Update `decider` with each row of `recording`, and return the figure of `replay --plot`."""
    if not isinstance(recording, Recording):
        kind = type(recording).__name__
        raise TypeError(f"recording must be a Recording, got {kind}; call read_table(table) first")
    if not recording.samples:
        raise ValueError("the recording has no rows")
    columns = recording.channels
    input_names = list(map(str, getattr(decider, "input_names", decider.channels)))
    rows = recording.rows()
    if input_names != columns and set(input_names) <= set(columns):
        indices = [columns.index(name) for name in input_names]
        columns, rows = input_names, (([row[0][i] for i in indices], *row[1:]) for row in rows)
    plot = ReplayPlot(decider, columns)
    for sample, elapsed, _, _ in plot.record_rows(rows):
        decider.update(get_decider_input(sample), elapsed)
    return plot.draw_figure()


class ReplayPlot:
    """Pass the rows through `record_rows` on their way to the decider, then `save`."""

    def __init__(
        self, decider: Decider[Any], columns: Sequence[str], background: Sequence[str] = ()
    ) -> None:
        self._decider, self._columns = decider, list(columns)
        self._background = list_names("background", background)
        # The channels of `Decider(3)` are indices, which stand for the columns.
        is_indexed = decider.channels == list(range(len(columns)))
        names = columns if is_indexed else map(str, decider.channels)
        self._names = dict(zip(decider.channels, names))
        self._rows: list[Row] = []
        self._posteriors: list[list[float]] = []
        self._selections: Selections = []

    def record_rows(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            yield row
            self._rows.append(row)
            self._posteriors.append(self._decider.posterior()[: len(self._names)])
            self._selections.append(self._names.get(self._decider.selected))

    def save(self, path: str) -> None:
        self.draw_figure().savefig(path, dpi=120)

    # A channel called "$a$" is a name, not a formula.
    @matplotlib.rc_context({"text.parse_math": False})
    def draw_figure(self) -> Figure:
        samples, _, recorded_labels, times = zip(*self._rows)
        channels = list(self._names.values())
        labels = normalise_labels("labels", recorded_labels, self._background)
        bands = {"truth": labels} if any(labels) else {}
        has_features = channels != self._columns
        if not has_features:
            outputs = normalise_labels("channels", channels, self._background)
            bands["raw winner"] = RawWinner(outputs).follow(samples)
        bands["decider"] = self._selections
        has_times = times[-1] is not None and not np.isnan(times[-1])
        x = np.array(times) - np.nanmin(times) if has_times else np.arange(1.0, len(times) + 1)
        x = np.nan_to_num(x)  # The first rows may lack their time.
        edges = np.append(x, x[-1] + (np.median(np.diff(x)) if len(x) > 1 else 1) + 1e-12)
        colours = _assign_colours(list(dict.fromkeys([*channels, *filter(None, labels)])))

        figure = Figure(figsize=(10, 5.4), layout="constrained")
        top, middle, bottom = figure.subplots(
            3, sharex=True, height_ratios=(3, 2, 0.8 * len(bands))
        )
        for index, readings in enumerate(np.transpose(samples)):
            colour = FEATURE_COLOURS[index % 3] if has_features else colours[channels[index]]
            # Dots, since a line would hide the other channels and lose isolated readings.
            size = 3.5 if len(x) < 3000 else 2
            top.plot(x, readings, ".", color=colour, markersize=size, mew=0, rasterized=True)
        for channel, posterior in zip(channels, np.transpose(self._posteriors)):
            middle.plot(x, posterior, color=colours[channel], linewidth=1, drawstyle="steps-post")
        top.set_ylabel("reading\n(as recorded)")
        middle.set(ylabel="posterior\nprobability", ylim=(-0.05, 1.05), yticks=(0, 0.5, 1))
        for level, selections in enumerate(bands.values()):
            for name, spans in _group_spans(selections, edges.tolist()).items():
                colour = colours[name]
                bottom.broken_barh(spans, (level - 0.4, 0.8), facecolor=colour, antialiased=False)
            caption = _format_caption(selections, bands.get("truth"))
            bottom.text(1.015, level, caption, va="center", transform=bottom.get_yaxis_transform())
        bottom.set_yticks(range(len(bands)), list(bands), fontweight="bold")
        bottom.set(xlim=(edges[0], edges[-1]), ylim=(len(bands) - 0.5, -0.5))
        bottom.set_xlabel("time since the first row (s)" if has_times else "time (samples)")
        if len(channels) <= _MAX_LEGEND_CHANNELS:
            _add_legend(figure, colours)
        return figure


def _assign_colours(names: list[str]) -> dict[str | None, Any]:
    ramp = matplotlib.colormaps["viridis"](np.linspace(0, 1, len(names)))
    colours = PALETTE if len(names) <= len(PALETTE) else list(map(tuple, ramp))
    return {**dict(zip(names, colours)), None: NONE_COLOUR}


def _format_caption(selections: Selections, labels: Selections | None) -> str:
    switch_count = count_switches(selections)
    caption = f"{switch_count} switch{'es' * (switch_count != 1)}"
    if labels and selections is not labels:
        caption += f"\n{Score().add(labels, selections).right / len(labels):.0%} right"
    return caption


def _add_legend(figure: Figure, colours: dict[str | None, Any]) -> None:
    names = ["(none)" if name is None else name for name in colours]
    names = [name if len(name) <= _NAME_WIDTH else "…" + name[-_NAME_WIDTH:] for name in names]
    column_count = min(len(names), _LEGEND_WIDTH // (max(map(len, names)) + 7))
    figure.set_figheight(figure.get_figheight() + 0.22 * math.ceil(len(names) / column_count))
    patches = [Patch(color=colour) for colour in colours.values()]
    legend = figure.legend(
        patches, ["-"] * len(names), loc="outside upper center", ncols=column_count, frameon=False
    )
    # Set afterwards, because `legend` drops names that start with an underscore.
    for text, name in zip(legend.get_texts(), names):
        text.set_text(name)


def _group_spans(selections: Selections, edges: list[float]) -> dict[str | None, list[Any]]:
    """Return the start and the width of each run, by selection."""
    spans: dict[str | None, list[Any]] = {}
    start = 0
    for channel, run in groupby(selections):
        end = start + len(list(run))
        spans.setdefault(channel, []).append((edges[start], edges[end] - edges[start]))
        start = end
    return spans
