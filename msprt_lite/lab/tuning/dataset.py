"""A labelled recording as arrays, divided into blocks and cross-validation folds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._checks import list_names
from ..evaluation.labels import normalise_labels
from ..evaluation.replay import detect_classifier_zero
from ..recordings.cells import normalize_name
from ..recordings.labels import NONE_LABELS
from ..recordings.reader import Packet, Recording, get_decider_input
from ..recordings.tables import Array

FOLD_COUNT = 4
BLOCK_COUNT = 6 * FOLD_COUNT  # The variation between blocks gives a comparison's standard error.
MIN_ROWS = 2 * BLOCK_COUNT


class Dataset:
    """`states` has each row's index into `selectable`; the index after those is "none of these".

    If a label names no column, the columns are features and `channels` are the distinct labels.
    `has_events` says that the labels are events between pauses.
    """

    def __init__(
        self, recording: Recording, background: Sequence[str] | None, has_events: bool
    ) -> None:
        if recording.labels is None:
            raise ValueError("tune needs labels: add a column 'label' that names the true channel")
        self.recording, self.row_count = recording, len(recording.samples)
        labels = normalise_labels("labels", recording.labels)
        if len(labels) != self.row_count:
            raise ValueError(f"got {len(labels)} labels for {self.row_count} samples")
        if background is None:
            background = _infer_background(recording.channels, set(labels), has_events)
        background = list_names("background", background)
        for name in background:
            if name not in recording.channels and name not in labels:
                raise ValueError(f"background names {name!r}, which is no channel and no label")
        self.labels = normalise_labels("labels", labels, background)
        classes = [label for label in dict.fromkeys(self.labels) if label is not None]
        self.has_features = not set(classes) <= set(recording.channels)
        self.channels = classes if self.has_features else list(recording.channels)
        self.background = [name for name in self.channels if name in background]
        self.selectable = [name for name in self.channels if name not in background]
        # The column of each selectable channel. Features belong to no channel.
        self.state_columns = (
            [] if self.has_features else [*map(self.channels.index, self.selectable)]
        )
        indices = {name: index for index, name in enumerate([*self.selectable, None])}
        self.states = np.array([indices[label] for label in self.labels], dtype=int)
        self.segment_count = 1 + int(np.count_nonzero(np.diff(self.states)))
        if self.row_count < MIN_ROWS or self.segment_count < 2:
            raise ValueError(
                f"tune needs at least {MIN_ROWS} rows and a change of label; "
                f"got {self.row_count} rows and {self.segment_count - 1} changes"
            )
        self.has_none = None in self.labels or bool(self.background)
        self.dwell = self.row_count / self.segment_count
        self.has_packets = not self.has_features and Packet in map(type, recording.samples)
        samples = recording.samples
        self.inputs = list(map(get_decider_input, samples)) if self.has_packets else samples
        readings = np.array(recording.samples, dtype=float)
        self.readings = np.where(np.isfinite(readings), readings, np.nan)
        true_columns = enumerate(self.state_columns) if self.state_columns else [(0, slice(None))]
        if all(np.isnan(self.readings[self.states == i, j]).all() for i, j in true_columns):
            raise ValueError("too few labelled rows have a reading of their true channel")
        self.incomplete_fraction = float(np.isnan(self.readings).any(axis=1).mean())
        self.classifier_zero = detect_classifier_zero(recording.samples)
        edges = [index * self.row_count // BLOCK_COUNT for index in range(BLOCK_COUNT + 1)]
        self.blocks = list(map(slice, edges, edges[1:]))

    def get_training_mask(self, fold: int | None) -> Array:
        """Return which rows are outside `fold`, a contiguous part. `None` gives all rows."""
        mask = np.ones(self.row_count, dtype=bool)
        if fold is not None:
            mask[
                fold * self.row_count // FOLD_COUNT : (fold + 1) * self.row_count // FOLD_COUNT
            ] = 0
        if self.has_features:  # A class that was shown only once cannot be held out.
            mask |= ~np.isin(self.states, self.states[mask])
        return mask

    def get_duration_s(self) -> float | None:
        period, elapsed = self.recording.period, self.recording.elapsed
        return period and period * (sum(elapsed) if elapsed else self.row_count)


def _infer_background(channels: list[str], labels: set[str | None], has_events: bool) -> list[str]:
    """Return the channels that are named like "silence" and are not meant to be selected."""
    names = [x for x in channels if normalize_name(str(x)).strip("_") in {*NONE_LABELS, "noise"}]
    return [name for name in names if has_events or (None in labels and name not in labels)]
