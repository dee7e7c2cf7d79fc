"""Print the events of a recording, and a score if it has labels."""

from __future__ import annotations

import argparse
import json
import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ..evaluation.replay import Replay, infer_evidence
from ..evaluation.scoring import Costs, format_event_scores, format_scores
from ..recordings.reader import Reader, Row, open_text
from ..settings import Settings
from . import options as shared

if TYPE_CHECKING:
    from ...decider import Event

    Events = Iterable[tuple[Event[Any], float | None]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_recording(parser)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--quiet", action="store_true", help="leave out the events")
    shared.add_plot(parser)
    shared.add_settings(parser)
    shared.add_costs(parser)


def run_command(options: argparse.Namespace) -> None:
    explicit_settings, costs = shared.read_settings(options), shared.read_costs(options)
    explicit_settings.build_arguments()  # Refuse a bad setting before waiting for a pipe.
    if options.plot:
        from ..evaluation.plot import ReplayPlot
    with open_text(options.file) as file:
        reader = Reader(file, **shared.read_log_options(options))
        settings = infer_evidence(explicit_settings, reader.preview)
        channels = list(options.classes or _get_default_channels(settings, reader.channels))
        decider, code = settings.decider(channels), settings.code(channels)
        rows: Iterable[Row] = reader
        if options.plot:
            plot = ReplayPlot(decider, reader.channels, settings.background or ())
            rows = plot.record_rows(rows)
        replay = Replay(decider, reader.channels, costs, background=settings.background or ())
        if channels != reader.channels:  # The top feature is not a class.
            del replay.scores["raw winner"]
        events: Events = (event for event in replay.events(rows) if not options.quiet)
        is_live = not file.seekable()
        if options.json:
            header = {"decider": code, "channels": channels, "period": reader.period}
            _print_json_events(header, events, is_live)
            _print_json_scores(replay, reader.period, costs)
        else:
            print(code, flush=is_live)
            if settings != explicit_settings:
                print("The rows look like a classifier's; if not, pass --evidence levels.")
            _print_events(events, is_live)
            _print_scores(replay, reader.period, costs)
    if options.plot:
        plot.save(options.plot)


def _get_default_channels(settings: Settings, columns: list[str]) -> list[str]:
    """Return the columns, or numbers if the evidence has another count of channels than inputs."""
    count = len(settings.means or settings.weights or columns)
    if settings.edges:
        count = len(settings.edges) + 1
    elif settings.weights and count == len(columns) + 1:  # The last row is "none of these".
        count -= 1
    return columns if count == len(columns) else list(map(str, range(count)))


def _get_duration(replay: Replay, period: float | None) -> float | None:
    return replay.total_elapsed * period if period else None


def _print_events(events: Events, is_live: bool) -> None:
    for event, time in events:
        time_text = "" if time is None or math.isnan(time) else f"{time:11.3f} s"
        change = f"{event.deselected or '(none)'} -> {event.selected or '(none)'}"
        print(f"row {event.step:<7}{time_text}  {event.reason:9}  {change}", flush=is_live)


def _print_scores(replay: Replay, period: float | None, costs: Costs) -> None:
    score = replay.scores["decider"]
    period_text = f", usually {period:g} s apart" if period else ""
    labels_text = f"{score.segment_count} segments" if replay.has_labels else "no labels"
    print(f"\n{score.row_count} rows{period_text}, {labels_text}")
    if not replay.has_labels:
        counts = (f"{name} {each.selection_count}" for name, each in replay.scores.items())
        print("Selections:", ", ".join(counts))
        return
    print(format_scores(replay.scores, costs))
    if score.has_sparse_events():
        print(format_event_scores(replay.scores, _get_duration(replay, period)))
    print("Delays are in rows, after the changes that were not missed.")
    if replay.moving_average:
        row_count = replay.tuning_row_count
        print(f"Moving average tuned in hindsight on {row_count} rows: {replay.moving_average}.")


def _print_json_events(header: dict[str, Any], events: Events, is_live: bool) -> None:
    # The object is written in pieces, so that each event appears at once and none is kept.
    print(json.dumps(header)[:-1] + ', "events": [', flush=is_live)
    separator = " "
    for event, time in events:
        record = {
            "row": event.step,
            "time": None if time is None or math.isnan(time) else round(time, 9),
            "selected": event.selected,
            "deselected": event.deselected,
            "reason": event.reason,
            "posterior": event.posterior,
        }
        print(separator + json.dumps(record), flush=is_live)
        separator = ","


def _print_json_scores(replay: Replay, period: float | None, costs: Costs) -> None:
    scores = {
        name: {**score.summary(costs), **score.summarise_events(_get_duration(replay, period))}
        if replay.has_labels
        else {"selections": score.selection_count}
        for name, score in replay.scores.items()
    }
    print("], " + json.dumps({"rows": replay.scores["decider"].row_count, "scores": scores})[1:])
