import io
import math
import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

from msprt_lite import Bands, Centroids, Decider, Gaussian, Markov, Probabilities
from msprt_lite.lab import plot_replay, read_csv, read_table, select_rows, simulate
from msprt_lite.lab.evaluation.replay import collect_selections

CHANNELS = ["hall", "study"]
CSV_TEXT = """time,hall,study,label
0.0,-61,-74,hall
0.5,,-72,hall
1.0,-80,-79,
1.5,-80,-60,Study
3.0,-82,,study
"""
SAMPLES = simulate(CHANNELS, 700, gap=3, dwell=40).samples


def create_decider(**options):
    return Decider(CHANNELS, evidence=Gaussian(3, 1), window=Markov(40), **options)


def read_pandas():
    return pd.read_csv(io.StringIO(CSV_TEXT))


def set_datetime_index(frame, timezone=None):
    index = pd.Timestamp("2026-03-29 01:59:59", tz=timezone) + pd.to_timedelta(frame["time"], "s")
    return frame.drop(columns="time").set_index(pd.DatetimeIndex(index).rename(None))


@pytest.mark.parametrize(
    "create_table",
    [
        read_pandas,
        lambda: read_pandas().convert_dtypes(),
        lambda: read_pandas().convert_dtypes().astype(object),
        lambda: read_pandas().astype({"label": "category"}),
        lambda: read_pandas().rename(columns={"time": "Time", "label": "Label"}),
        lambda: read_pandas().rename(columns={"label": "room"}),
        lambda: read_pandas().set_index("time"),
        lambda: read_pandas().eval("time_ms = time * 1000").drop(columns="time"),
        lambda: read_pandas().assign(label=[0, 0, None, 1, 1]),
        lambda: set_datetime_index(read_pandas()),
        lambda: set_datetime_index(read_pandas(), "Europe/Berlin"),  # The clocks change here.
        lambda: set_datetime_index(read_pandas(), "UTC").reset_index(),
        lambda: pl.read_csv(io.StringIO(CSV_TEXT)),
        lambda: pl.read_csv(io.StringIO(CSV_TEXT)).with_columns(
            pl.col("label").cast(pl.Categorical),
            time=datetime(2026, 1, 1) + pl.duration(milliseconds=pl.col("time") * 1000),
        ),
    ],
)
def test_table_gives_the_same_recording_as_its_csv_file(create_table, tmp_path):
    (tmp_path / "log.csv").write_text(CSV_TEXT)
    expected, recording = read_csv(tmp_path / "log.csv"), read_table(create_table())
    np.testing.assert_array_equal(recording.samples, expected.samples)
    assert recording.channels == CHANNELS
    assert recording.labels == ["hall", "hall", None, "study", "study"]
    assert recording.period == 0.5
    assert recording.elapsed == pytest.approx(expected.elapsed)


def test_array_columns_are_named_by_index():
    array = np.array([[0.0, 5, 1, 0], [0.1, 1, 5, 1], [0.2, math.nan, 5, -1]])
    recording = read_table(array[:, 1:], label=-1)
    assert (recording.channels, recording.labels) == (["0", "1"], ["0", "1", None])
    assert read_table(array, time=0, channels=[1, 2]).period == 0.1
    assert math.isnan(read_table(np.ma.masked_equal(array[:, 1:3], 5)).samples[0][0])


def test_labels_that_name_no_column_are_classes():
    frame = pd.DataFrame({"x": [1, 2, 0], "y": [3, 1, 2], "pose": ["Flat", "flat ", None]})
    assert read_table(frame, label="pose").labels == ["Flat", "Flat", None]
    frame = pd.DataFrame({"red": [9, 8], "green": [3, 5], "label": ["red", "orange"]})
    assert read_table(frame, features=["red", "green"]).labels == ["red", "orange"]
    with pytest.raises(ValueError, match=r"\['orange'\] name none of the columns.*features="):
        read_table(frame)


@pytest.mark.parametrize(
    ("change_table", "options", "message"),
    [
        (lambda x: x, {"label": "room"}, "no column 'room'"),
        (lambda x: x, {"time": "clock"}, "no column 'clock'"),
        (lambda x: x, {"channels": ["hall", "attic"]}, "no column 'attic'"),
        (lambda x: x, {"channels": "hall"}, "channels must be a list of names"),
        (lambda x: x, {"channels": ["hall"], "features": ["hall"]}, "not both"),
        (lambda x: x.assign(hall="-61 dBm"), {}, "column 'hall' is not numeric"),
        (lambda x: x.assign(hall="-61 dBm"), {"channels": CHANNELS}, "'hall' does not hold"),
        (lambda x: x[::-1], {}, "'time' runs backwards at position 1"),
        (lambda x: x.assign(time=[0, 1, None, 3, 4]), {}, "'time' is missing at position 2"),
        (lambda x: x.assign(time="noon"), {}, "must be numbers or datetimes"),
        (lambda x: x[["hall", "hall"]], {}, "2 columns are called 'hall'"),
        (lambda x: x[:0], {}, "no rows"),
        (lambda x: "log.csv", {}, "DataFrame or a 2-D array, got str"),
        (lambda x: pd.DataFrame(SAMPLES).reset_index(), {}, "'index' may be a clock or a counter"),
        (
            lambda x: pd.DataFrame(SAMPLES).assign(room=[0] * 350 + [1] * 350),
            {},
            "'room' may hold the labels",
        ),
    ],
)
def test_bad_table_is_refused_with_the_cause(change_table, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        read_table(change_table(read_pandas()), **options)


def test_time_false_ignores_the_time_column():
    recording = read_table(read_pandas()[::-1], time=False)
    assert (recording.channels, recording.elapsed) == (CHANNELS, None)


def test_select_rows_matches_columns_by_name_and_keeps_the_index():
    expected = collect_selections(create_decider(), SAMPLES)
    frame = pd.DataFrame(SAMPLES, columns=CHANNELS, index=range(700, 0, -1)).assign(note="x")
    frame = frame[["study", "note", "hall"]]
    selections = select_rows(create_decider(), frame)
    assert selections.index.equals(frame.index)
    assert selections.tolist() == expected
    assert select_rows(create_decider(), pl.DataFrame(frame.to_dict("list"))) == expected
    assert select_rows(create_decider(), np.array(SAMPLES)) == expected
    assert select_rows(create_decider(), frame[:0]).empty


def test_select_rows_keeps_none_and_integer_channels():
    frame = pd.DataFrame({"a": [pd.NA, 9, 9], "b": [pd.NA, 0, 0]}, dtype="Int64")
    decider = Decider(2, evidence=Gaussian(9, 1), window=Markov(40))
    assert repr(select_rows(decider, frame).tolist()) == "[None, 0, 0]"


def test_select_rows_passes_elapsed_in_seconds():
    seconds, readings = (
        [0, 2, 4, 13, 15],
        {"hall": [3, 3, *[None] * 3], "study": [0, 0, *[None] * 3]},
    )
    times = [datetime(2026, 1, 1) + timedelta(seconds=second) for second in seconds]
    for table, options in (
        (pd.DataFrame(readings, index=times), {}),
        (pd.DataFrame({**readings, "when": seconds}), {"time": "when"}),
        (pl.DataFrame({**readings, "when": times}), {}),
    ):
        selections = select_rows(create_decider(timeout=10), table, **options)
        assert list(selections) == ["hall", "hall", "hall", None, None]


def test_select_rows_passes_features_in_order():
    frame = pd.DataFrame({"x": [0] * 5 + [9] * 5, "y": 1, "z": 2, "label": 0})
    centroids = Centroids({"flat": [0, 1, 2], "upright": [9, 1, 2]}, 1)
    assert select_rows(Decider(["flat", "upright"], evidence=centroids), frame)[9] == "upright"
    for table, options in (frame["x"], {}), (frame, {"columns": ["x"]}):
        decider = Decider(["dark", "bright"], evidence=Bands([5], noise=1))
        assert select_rows(decider, table, **options)[[4, 9]].tolist() == ["dark", "bright"]


def test_select_rows_names_the_missing_column_before_any_update():
    decider = create_decider()
    snapshot = decider.snapshot()
    with pytest.raises(ValueError, match="no column 'study'"):
        select_rows(decider, pd.DataFrame(SAMPLES, columns=["hall", "attic"]))
    with pytest.raises(ValueError, match="takes 2 readings per row"):
        select_rows(decider, np.zeros((4, 3)))
    assert decider.snapshot() == snapshot


def test_select_rows_names_the_row_that_the_decider_refuses():
    scores = np.full((600, 2), 0.5)
    scores[300, 0] = -1
    with pytest.raises(ValueError, match="row at position 300: score -1"):
        select_rows(Decider(2, evidence=Probabilities()), scores)


def test_arrays_import_neither_pandas_nor_polars():
    script = (
        "import sys, msprt_lite, msprt_lite.lab as lab\n"
        "lab.read_table([[1, 2]]); lab.select_rows(msprt_lite.Decider(2), [[1, 2]])\n"
        "sys.exit('pandas' in sys.modules or 'polars' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def get_captions(figure):
    return [text.get_text() for text in figure.axes[2].texts]


def test_plot_replay_matches_columns_by_name_and_keeps_names_as_text():
    names = ["$a$", "_b"]
    recording = simulate(names, 300, gap=4, dwell=50)
    figures = [plot_replay(Decider(order), recording) for order in (names, names[::-1], 2)]
    assert get_captions(figures[0]) == get_captions(figures[1]) == get_captions(figures[2])
    assert int(get_captions(figures[1])[-1].split()[-2].strip("%")) > 80
    texts = figures[0].legends[0].get_texts()
    assert [text.get_text() for text in texts] == [*names, "(none)"]
    assert not any(text.get_parse_math() for text in texts)


def test_plot_replay_draws_features_without_a_raw_winner():
    frame = pd.DataFrame({"lux": [0] * 20 + [9] * 20, "label": ["dark"] * 20 + ["bright"] * 20})
    decider = Decider(["dark", "bright"], evidence=Bands([5], noise=1))
    figure = plot_replay(decider, read_table(frame))
    assert [label.get_text() for label in figure.axes[2].get_yticklabels()] == ["truth", "decider"]
    with pytest.raises(TypeError, match="call read_table"):
        plot_replay(decider, frame)
