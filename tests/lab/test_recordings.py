"""Logs in each supported spelling, and the errors for ambiguous ones."""

import io
import json
import math
import random
import warnings
from datetime import datetime, timedelta

import pytest

from msprt_lite.lab import Reader, read_csv
from msprt_lite.lab.recordings.lines import BLOCK_LENGTH, MAX_LINE_LENGTH
from msprt_lite.lab.recordings.reader import FILE_LOOKAHEAD, PIPE_LOOKAHEAD, get_decider_input

pytestmark = pytest.mark.filterwarnings("error")

UNIX_TIME = 1_700_000_000
NAMES = ["time", "hall", "café", "label"]
ROWS = [
    [f"{i / 4:g}", f"{-60.5 - i * i % 7}", f"{-70.25 + i * i % 5}" * (i != 3), NAMES[1 + i // 6]]
    for i in range(12)
]
RNG = random.Random(0)
PAIRS = [[RNG.randint(-70, -50), RNG.randint(-90, -60)] for _ in range(240)]


class Pipe(io.StringIO):
    def seekable(self):
        return False


def format_table(rows=ROWS, names=NAMES, separator=",", end="\n"):
    return "".join(separator.join(row) + end for row in [names, *rows] if row)


def replace_column(index, get_cell):
    return [
        [*row[:index], get_cell(i, row[index]), *row[index + 1 :]] for i, row in enumerate(ROWS)
    ]


def format_times(get_time, name="time"):
    return format_table(replace_column(0, lambda i, _: str(get_time(i))), [name, *NAMES[1:]])


def format_dates(date_format, start=datetime(2024, 1, 31, 23, 59, 59)):
    return format_times(lambda i: (start + timedelta(seconds=i / 4)).strftime(date_format))


def format_records(template, missing="nan"):
    return "".join(template % tuple(cell or missing for cell in row) + "\n" for row in ROWS)


def format_long(header, template, sort_key=None):
    readings = [(row[0], NAMES[i], row[i], row[3]) for row in ROWS for i in (1, 2)]
    readings = sorted(readings, key=sort_key) if sort_key else readings
    return header + "".join(template.format(*reading) + "\n" for reading in readings)


def format_pairs(header, format_row, pairs=PAIRS):
    return header + "".join(format_row(i, *pair) + "\n" for i, pair in enumerate(pairs))


CLEAN = format_table()


@pytest.fixture
def read_log(tmp_path):
    def read_log(content, **options):
        path = tmp_path / "log.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_csv(path, **options)

    return read_log


def test_clean_file(read_log):
    recording = read_log(CLEAN)
    assert recording.channels == ["hall", "café"]
    assert recording.samples[1] == [-61.5, -69.25]
    assert math.isnan(recording.samples[3][1])
    assert recording.labels == ["hall"] * 6 + ["café"] * 6
    assert (recording.period, recording.elapsed) == (0.25, [1] * 12)


EQUIVALENT = {
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": format_table(end="\r\n"),
    "cr": format_table(end="\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": format_table(end="\n\n,,,\n  \n"),
    "semicolons": format_table(separator=";"),
    "decimal commas": format_table(separator=";").replace(".", ","),
    "quoted decimal commas": format_table(
        [[f'"{c}"'.replace(".", ",") for c in row] for row in ROWS]
    ),
    "tabs": format_table(separator="\t"),
    "bars": format_table(separator=" | "),
    "spaces": format_table(replace_column(2, lambda _, cell: cell or "nan"), separator="  "),
    "padded": format_table(separator=" , "),
    "trailing separator": format_table(end=",\n"),
    "trailing separator on the rows": format_table(end=",\n").replace("label,", "label"),
    "title": "Walk 3, ground floor\n\n" + CLEAN,
    "padded details": "Logger,v2,,\nrate,4,,\n,,,\n" + CLEAN,
    "boot messages": "ets Jun  8 2016 00:22:57\nrst:0x1 (POWERON),boot:0x13\n" + CLEAN,
    "separator hint": "sep=;\n" + format_table(separator=";"),
    "group names": ",signal,signal,\n" + CLEAN,
    "units": format_table([["s", "dBm", "dBm", ""], *ROWS]),
    "commented header": "# " + CLEAN,
    "comment": format_table([*ROWS[:5], ["# door opened"], *ROWS[5:]]),
    "header again": format_table([*ROWS[:5], NAMES, *ROWS[5:]]),
    "header case": format_table(names=["Time (s)", "hall", "café", "LABEL"]),
    "label case": format_table(replace_column(3, lambda _, cell: cell.upper())),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "label numbers": format_table(replace_column(3, lambda i, _: f"{i // 6}.0")),
    "label column of any name": format_table(names=[*NAMES[:3], "room"]),
    "empty remarks": format_table([[*row, ""] for row in ROWS], [*NAMES, ""]),
    "terse comment": format_table([*ROWS[:5], ["#door"], *ROWS[5:]]),
    "joined with a byte-order mark": format_table(ROWS[:5]) + "\ufeff" + format_table(ROWS[5:]),
    "stamped by a console": "".join("12:30:05.120 -> " + line for line in CLEAN.splitlines(True)),
    "stamped in brackets": "".join("[12:30:05.120] " + line for line in CLEAN.splitlines(True)),
    "stamped with a date": "".join(
        "[2025-03-14 12:30:05.120] " + line for line in CLEAN.splitlines(True)
    ),
    "coloured": format_table(replace_column(3, lambda _, cell: f"\x1b[32m{cell}\x1b[0m")),
    "stopped with ctrl-c": CLEAN
    + 'Traceback (most recent call last):\n  File "<stdin>", line 3, in <module>\n'
    + "KeyboardInterrupt: \n>>> ",
    "row numbers": format_table([[str(i), *row] for i, row in enumerate(ROWS)], ["", *NAMES]),
    "time last": format_table([[*row[1:], row[0]] for row in ROWS], [*NAMES[1:], "time"]),
    "minus signs": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "n/a": format_table(replace_column(2, lambda _, cell: cell or "N/A")),
    "a time missing": format_table(replace_column(0, lambda i, cell: "" if i == 7 else cell)),
    "jitter": format_table(replace_column(0, lambda i, cell: str(float(cell) + 0.02 * (i == 5)))),
    "milliseconds": format_times(lambda i: 250 * i, "ticks_ms"),
    "unix milliseconds": format_times(lambda i: 1_700_000_000_000 + 250 * i),
    "unix nanoseconds": format_times(lambda i: 17 * 10**17 + 25 * 10**7 * i),
    "unit in camel case": format_times(lambda i: 250 * i, "timeMs"),
    "minutes": format_times(lambda i: i / 240, "Time (min)"),
    "serial dates": format_times(lambda i: 45356.5 + i / 4 / 86400),
    "iso": format_dates("%Y-%m-%dT%H:%M:%S.%fZ"),
    "iso with zone": format_dates("%Y-%m-%d %H:%M:%S.%f+05:30"),
    "day first": format_dates("%d/%m/%Y %H:%M:%S.%f"),
    "month first": format_dates("%m/%d/%y %I:%M:%S.%f %p"),
    "either first": format_dates("%d/%m/%Y %H:%M:%S.%f", datetime(2024, 3, 4, 23, 59, 59)),
    "month name": format_dates("%d %b %Y %H:%M:%S.%f"),
    "weekday and zone name": format_dates("%a %d %b %Y %H:%M:%S.%f CET"),
    "p.m.": format_dates("%m/%d/%Y %I:%M:%S.%f %p").replace("AM", "a.m.").replace("PM", "p.m."),
    "hours dropped by a spreadsheet": format_dates("%M:%S.%f"),
    "date apart": "date," + format_dates("%d.%m.%Y,%H:%M:%S.%f"),
    "unpadded time of day": format_times(lambda i: f"2025/3/4 9:5:{i / 4}"),
    "time of day": format_dates("%H:%M:%S.%f"),
    "no-break spaces": format_dates("%m/%d/%Y\xa0%I:%M:%S.%f\u202f%p"),
    "unit spelled out": format_times(lambda i: 250 * i, "Time (milliseconds)"),
    "unix time of any name": format_times(lambda i: UNIX_TIME + i / 4, "received"),
    "timestamps in whole seconds": format_times(lambda i: UNIX_TIME + i // 4),
    "newest first": format_table(ROWS[::-1]),
    "second clock": format_table(
        [[*row, str(5 * i)] for i, row in enumerate(ROWS)], [*NAMES, "ms"]
    ),
    "counter": format_table([[*row, str(i)] for i, row in enumerate(ROWS)], [*NAMES, "entry_id"]),
    "labels from 1": format_table(replace_column(3, lambda i, _: str(1 + i // 6))),
    "unavailable": format_table(replace_column(2, lambda _, cell: cell or "unavailable")),
    "line break in the header": format_table(names=['"Time\n(s)"', *NAMES[1:]]),
    "json lines": format_records('{"t": %s, "hall": %s, "café": %s, "label": "%s"}', "null"),
    "json array": "[\n"
    + format_records('{"t": %s, "hall": %s, "café": %s, "label": "%s"},', "NaN")
    + "]",
    "printed dicts": format_records("{'t': %s, 'hall': %s, 'café': %s, 'label': '%s'}"),
    "printed time and dict": format_records("%s {'hall': %s, 'café': %s, 'label': '%s'}", "None"),
    "plotter": format_records("time:%s,hall:%s,café:%s,label:%s"),
    "plotter with tabs": format_records("time:%s\thall:%s\tcafé:%s\tlabel:%s"),
    "name=value": format_records("time=%s hall=%s café=%s label=%s"),
    "logger's tag": format_records("I (120) app: time=%s hall=%s café=%s label=%s"),
    "python logging": format_records("%s - root - INFO - hall=%s café=%s label=%s"),
    "zephyr logging": format_records(
        "[00:03:10.123,456] <inf> main: t=%s hall=%s café=%s label=%s"
    ),
    "numpy scalars": format_records(
        "{'t': %s, 'hall': np.float32(%s), 'café': np.float64(%s), 'label': np.str_('%s')}"
    ),
    "pairs with attached units": format_records("t=%s hall=%sdBm café=%s label=%s"),
    "pairs with units": format_records("%s, hall: %s dBm, café (dBm) = %s, label: %s"),
    "pairs with decimal commas": format_records("t:%s;hall:%s;café:%s;label:%s").replace(".", ","),
    "a line for each pair": "Settings:\n  Frame size: 600\n"
    + format_records("Result (DSP: 3 ms.):\n  t: %s\n  hall: %s\n  café: %s\n  label: %s"),
    "long format": format_long("time,beacon,rssi,label\n", "{},{},{},{}"),
    "long format of any names": format_long("t,where,x,label\n", "{},{},{},{}"),
    "long format with more numbers": format_long("t,mac,tx,rssi,label\n", "{},{},4,{},{}"),
    "long format in pairs": format_long("", "t={} id={} value={}0 label={}").replace(
        "=0 l", "=nan l"
    ),
    "sorted by key": format_long(
        "last_changed_time,entity_id,state,label\n", "{},{},{},{}", lambda r: r[1] != "hall"
    ),
    "sorted by key, newest first": format_long(
        "time,entity_id,state,label\n", "{},{},{},{}", lambda r: (r[1] == "hall", -float(r[0]))
    ),
}


@pytest.mark.parametrize("name", EQUIVALENT)
def test_equivalent_spelling_gives_same_rows(read_log, name):
    assert repr(read_log(EQUIVALENT[name])) == repr(read_log(CLEAN))
    from_pipe = [row[:3] for row in Reader(Pipe(EQUIVALENT[name], newline=""))]
    assert repr(from_pipe) == repr([row[:3] for row in read_log(CLEAN).rows()])


REFUSED = {
    "the file is empty": "",
    "no rows of plain numbers": "a,b\n",
    r"no rows of plain numbers in lines such as '\(53.7\)": "(53.7),(75.5)\n" * 5,
    "cells such as '1 200'": "a;b\n940;980\n1 200;980\n1 100;990\n",
    "cells such as '-60.5 dB'": format_table(replace_column(1, lambda _, cell: cell + " dB")),
    "cells such as '0x1F'": "a,b\n0x1F,6\n0x2C,5\n",
    "line 1001: the last column was empty": "5,6,\n" * FILE_LOOKAHEAD[0] + "5,6,7\n",
    "line 4: the label '2' .* --first-label": "a,b,label\n5,6,0\n4,5,1\n6,7,2\n",
    "line 1 has 2 column names.* start it with #": "Walk 3, hall\n" + "5,6,7\n" * 5,
    "line 2: 'ERR' in column 'hall'": CLEAN.replace("-60.5", "ERR", 1),
    "line 13: the label 'hal' names no channel": format_table([*ROWS[:11], [*ROWS[11][:3], "hal"]]),
    "line 5: expected 4 cells, found 2": format_table([*ROWS[:3], ROWS[3][:2], *ROWS[4:]]),
    "line 5: expected 4 cells, found 5": format_table([*ROWS[:3], [*ROWS[3], "7"], *ROWS[4:]]),
    "line 14: the time 'Total'": CLEAN + "Total,1,2,\n",
    "line 3: a quote is unclosed": format_table(replace_column(3, lambda i, c: '"' * (i == 1) + c)),
    "line 1 has 4 column names": CLEAN.replace(".", ","),
    "two columns are called 'hall'": format_table(names=["time", "hall", "Hall", "label"]),
    "'1,200' may have a thousands separator": "a\tb\n1,200\t980\n1,100\t990\n",
    "either '9,5' or '1.200'": "a;b\n1.200;9,5\n1.100;9,25\n",
    "'1.200' in column 'a' may have a thousands": "a;b\n1.200;5\n980;6\n",
    "'1,000' in column 'time' may have": "time;a\n"
    + "".join(f"{100 * i:,};5\n" for i in range(30)),
    r"cells such as '\(5\)'": "time,a,b\n" + "03/14/2025 12:00,(5),(6)\n" * 5,
    "line 3: the dates .* are ambiguous": "date,a,b\n01/02/2024,1,2\n05/02/2024,2,1\n",
    "over the limit": "1," * MAX_LINE_LENGTH,
    "line 2: .* is not a complete record": '{"a": 1, "b": 2}\n{"a": 1,\n{"a": 3, "b": 1}\n',
    "line 3: 'ERR' in column 'b'": "a:1,b:2\na:3,b:1\na:2,b:ERR\n",
    "sorted by key.* --time": "mac,rssi\n" + "a,-60\na,-65\n" * 5 + "b,-70\nb,-75\n" * 5,
    "most keys occur only once": format_pairs("id,value\n", lambda i, a, _: f"row{i},{a}"),
    "column 'time' may hold HHMMSS": format_pairs(
        "time,a,b\n", lambda i, a, b: f"12{i // 60:02}{i % 60:02},{a},{b}"
    ),
    "over 1000 keys": "mac,rssi\n" + "".join(f"m{i},{-60 - i * i % 7}\n" for i in range(1001)),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_error_names_file_and_cause(read_log, cause):
    with pytest.raises(ValueError, match=rf"log\.csv: .*{cause}"):
        read_log(REFUSED[cause])


# The header, a row from its index and two readings, the column, and the option that settles it.
AMBIGUOUS = [
    ("", lambda i, a, b: f"{100 + i // 60},{a},{b}", "1", {"time": "1"}),
    ("x,a,b\n", lambda i, a, b: f"{i % 8},{a},{b}", "'x'", {"channels": ["a", "b"]}),
    ("x,a,b\n", lambda i, a, b: f"{i // 60 % 2},{a},{b}", "'x'", {"label": "x"}),
    ("a,class\n", lambda i, a, b: f"{a},{b}", "'class'", {"channels": ["a", "class"]}),
    ("Zeit,a,b\n", lambda i, a, b: f"{i / 4},{a},{b}", "'Zeit'", {"time": "Zeit"}),
    ("x,a,b\n", lambda i, a, b: f"{i // 3 * 7},{a},{b}", "'x'", {"time": "x"}),
    ("", lambda i, a, b: f"{900 - 3 * i},{a},{b}", "1", {"time": "1"}),
    ("a,b,x\n", lambda i, a, b: f"{a},{b},{i * 21 % 256}", "'x'", {"channels": ["a", "b"]}),
    ("a,b,x\n", lambda i, a, b: f"{a},{b},{UNIX_TIME}", "'x'", {"channels": ["a", "b"]}),
    ("a,time\n", lambda i, a, b: f"{a},{b}", "'time'", {"channels": ["a", "time"]}),
    ("a,b,room\n", lambda i, a, b: f"{a},{b},{i // 60 % 2}", "'room'", {"label": "room"}),
    ("", lambda i, a, b: f"{a},{b},{1 + i // 60 % 2}", "3", {"label": "3"}),
    ("a,b,door\n", lambda i, a, b: f"{a},{b},{a < -60}", "'door'", {"channels": ["a", "b"]}),
    ("a,b,device_id\n", lambda i, a, b: f"{a},{b},7", "'device_id'", {"channels": ["a", "b"]}),
]


@pytest.mark.parametrize(("header", "format_row", "title", "options"), AMBIGUOUS)
def test_ambiguous_column_needs_option(read_log, header, format_row, title, options):
    content = format_pairs(header, format_row)
    for file_type in (io.StringIO, Pipe):
        with pytest.raises(ValueError, match=f"column {title} .*--{next(iter(options))}"):
            Reader(file_type(content))
    assert sorted(read_log(content, **options).samples) == sorted(PAIRS)


@pytest.mark.parametrize("header", ["time,beacon,rssi\n", "time,x,y\n", ""])
def test_numeric_key_needs_option(read_log, header):
    content = format_pairs(header, lambda i, a, b: f"{i},1,{a}\n{i},2,{b}")
    with pytest.raises(ValueError, match="--key"):
        read_log(content)
    recording = read_log(content, key="2")
    assert (recording.channels, recording.samples) == (["1", "2"], PAIRS)


def test_long_format_with_several_numbers_needs_value(read_log):
    content = format_pairs("t,mac,x,y\n", lambda i, a, b: f"{i},A,{a},{b}\n{i},B,{b},{a}")
    with pytest.raises(ValueError, match=r"column 'mac' .*--value"):
        read_log(content)
    assert read_log(content, value="x").samples == PAIRS
    assert read_log(content, value="y", channels=["B"]).samples == [[a] for a, _ in PAIRS]
    with pytest.raises(ValueError, match="no record has a reading for 'C'"):
        read_log(content, value="y", channels=["B", "C"])


@pytest.mark.parametrize(
    "get_count", [lambda i: (200 + i) % 256, lambda i: 500 - i, lambda i: i % 50]
)
@pytest.mark.parametrize("name", ["seq", "x"])
def test_counter_is_not_a_channel(read_log, name, get_count):
    content = format_pairs(f"a,{name},b\n", lambda i, a, b: f"{a},{get_count(i)},{b}")
    assert read_log(content).samples == PAIRS


@pytest.mark.parametrize("names", ["s,t", "yes,no", "n,step", "on,off", "count,index"])
def test_channel_is_kept_whatever_its_name(read_log, names):
    recording = read_log(format_pairs(names + "\n", lambda _, a, b: f"{a},{b}"))
    assert (recording.channels, recording.samples) == (names.split(","), PAIRS)


def test_smooth_channel_in_pipe_is_not_a_counter():
    content = format_pairs("line,b\n", lambda i, _, b: f"{round(500 * math.sin(i / 9))},{b}")
    assert Reader(Pipe(content)).channels == ["line", "b"]


def test_text_column_is_left_out_with_warning(read_log):
    content = format_pairs("a,b,note\n", lambda _, a, b: f"{a},{b},door open; tv on")
    with pytest.warns(UserWarning, match="left out column 'note'"):
        assert read_log(content).samples == PAIRS
    assert read_log(content, channels=["b"]).channels == ["b"]


def test_boolean_cells_are_readings(read_log):
    assert read_log("a,b\nTrue,false\noff,ON\n").samples == [[1, 0], [0, 1]]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_encoding_is_never_detected(read_log, encoding):
    with pytest.raises(ValueError, match=r"log\.csv: not utf-8 text.*--encoding"):
        read_log(CLEAN.encode(encoding))
    assert repr(read_log(CLEAN.encode(encoding), encoding=encoding)) == repr(read_log(CLEAN))


@pytest.mark.parametrize("rest", ["3,-6", "3,-6\n", "3,-60,-7", "3,-60,-70,ha", '3,-60,-70,"ha'])
def test_truncated_last_line_is_left_out(read_log, rest):
    with pytest.warns(UserWarning, match="cut short.*line 14"):
        assert repr(read_log(CLEAN + rest)) == repr(read_log(CLEAN))


def test_truncated_last_record_is_left_out(read_log):
    with pytest.warns(UserWarning, match="cut short.*line 13"):
        assert repr(read_log(EQUIVALENT["json lines"] + '{"t": 3, "ha')) == repr(read_log(CLEAN))


def test_gaps_become_elapsed(read_log):
    assert read_log(format_table([*ROWS[:6], *ROWS[9:]])).elapsed == [1] * 6 + [4, 1, 1]


def test_rows_are_spread_over_coarse_timestamp(read_log):
    # The log starts late in its first minute, and pauses for an hour partway through another.
    start = datetime(2025, 3, 14, 12, 0, 55)
    times = [start + timedelta(seconds=i + 3600 * (i >= 200)) for i in range(240)]
    recording = read_log(format_pairs("time,a,b\n", lambda i, a, b: f"{times[i]:%H:%M},{a},{b}"))
    assert recording.period == 1
    assert recording.elapsed == [1] * 200 + [pytest.approx(3600, abs=60)] + [1] * 39


@pytest.mark.parametrize("template", ["{0},{1},{2}", "{0},A,{1}\n{0},B,{2}"])
def test_clock_restart_counts_as_one_period(template):
    content = format_pairs("", lambda i, a, b: template.format(i % 70 * 100, a, b))
    with pytest.warns(UserWarning, match="from 6900 to 0 s; each clock restart"):
        rows = list(Reader(io.StringIO(content)))
    assert rows == [(pair, 1, None, 100 * i) for i, pair in enumerate(PAIRS)]


def test_shuffled_rows_are_refused(read_log):
    warnings.simplefilter("ignore")
    with pytest.raises(ValueError, match=r"time runs backwards.*--time none"):
        read_log(format_pairs("time,a,b\n", lambda i, a, b: f"{UNIX_TIME + i * 97 % 241},{a},{b}"))


@pytest.mark.parametrize(
    "content",
    [
        "date,time,a\n2024-03-01,12:00,5\n2024-03-01,12:01,6\n2024-03-03,12:02,5\n",
        "time (min),a\n0,5\n1,6\n2882,5\n",
    ],
)
def test_gap_of_days(read_log, content):
    recording = read_log(content)
    assert recording.elapsed[2] * recording.period == pytest.approx(2881 * 60)


def test_serial_dates_one_day_apart(read_log):
    assert read_log("date,a\n45352,5\n45353,6\n").period == 86400


def test_time_zone_change_is_not_a_gap(read_log):
    times = ["02:59:58+02:00", "02:59:59+02:00", "02:00:00+01:00", "02:00:01+01:00"]
    rows = [[f"2024-10-27T{time}", "1", "2"] for time in times]
    assert read_log(format_table(rows, ["when", "a", "b"])).elapsed == [1] * 4


@pytest.mark.parametrize("title", ["sep=,\n", "# Walk 3, hall\n", "0,1,2\n"])
def test_title_above_rows_without_header(read_log, title):
    assert read_log(title + "5,6,7\n" * 5) == read_log("5,6,7\n" * 5)


PRINTED = [
    "({}, {}, {})",
    "[{}, {}, {}]",
    "[{} {} {}]",
    "{} [{}, {}]",
    "{} array('f', [{}, {}])",
    "{} [[{} {}]]",
    "{} [np.int16({}), np.float32({})]",
]


@pytest.mark.parametrize("template", ["{},{},{}", "{} {} {}", *PRINTED])
def test_console_without_header(read_log, template):
    rows = [[1000 + 20 * i, 7 + i % 2, 5.5] for i in range(10)]
    recording = read_log("5.5\n" + "".join(template.format(*row) + "\n" for row in rows))
    assert (recording.channels, recording.period) == (["0", "1"], 20)
    assert (recording.samples, recording.labels) == ([row[1:] for row in rows], None)


def test_channel_may_start_after_lookahead(read_log):
    count = FILE_LOOKAHEAD[0]
    assert read_log("[5, 6, None]\n" * count + "[5, 6, 7]\n").samples[-1] == [5, 6, 7]
    content = "a:5,b:6\n" * count + "a:5,b:6,c:7\n"
    assert read_log(content).samples[-1] == [5, 6, 7]
    with pytest.raises(ValueError, match=r"key 'c' .*--channels"):
        list(Reader(Pipe(content)))
    assert list(Reader(Pipe(content), channels=["a", "b", "c"]))[-1][0] == [5, 6, 7]


def test_partial_record_is_a_packet(read_log):
    recording = read_log("t,mac,rssi\n0,A,-60\n1,B,-70\n2,A,unavailable\n3,A,-61\n3,B,-71\n")
    inputs = [get_decider_input(sample) for sample in recording.samples]
    assert repr(inputs) == repr([{"A": -60.0}, {"B": -70.0}, {"A": math.nan}, [-61.0, -71.0]])
    assert repr(recording.samples[1]) == "[nan, -70.0]"


def test_keys_with_colons_match_in_any_case(read_log):
    recording = read_log("t,mac,rssi\n0,AA:BB:01,60\n0,AA:BB:02,70\n1,aa:bb:01,61\n1,aa:bb:02,71\n")
    assert (recording.channels, recording.samples) == (
        ["AA:BB:01", "AA:BB:02"],
        [[60, 70], [61, 71]],
    )


@pytest.mark.parametrize(
    "template", ["[CHG] Device {} RSSI: {}", "{}, RSSI: {}", "INFO: {} RSSI: {}", "{} {}", "{},{}"]
)
def test_bare_mac_address_is_the_key(read_log, template):
    addresses = ["4A:BB:CC:DD:EE:01", "11:22:33:44:55:02"]
    content = format_pairs("", lambda _, *pair: "\n".join(map(template.format, addresses, pair)))
    recording = read_log(content)
    assert (recording.channels, recording.samples) == (addresses, PAIRS)


def test_second_key_column_is_refused_unless_it_follows_from_the_key(read_log):
    content = format_pairs(
        "t,receiver,tag,rssi\n", lambda i, a, b: f"{i},A,tag{i % 2},{a}\n{i},B,tag{i % 2},{b}"
    )
    with pytest.raises(ValueError, match=r"column 'tag' may tell several sources apart.*--key"):
        read_log(content)
    with pytest.warns(UserWarning, match="left out column 'tag'"):
        assert read_log(content, key="receiver").samples == PAIRS
    content = format_pairs("t,mac,name,rssi\n", lambda i, a, b: f"{i},A,x,{a}\n{i},B,,{b}")
    with pytest.warns(UserWarning, match="left out column 'name'"):
        assert read_log(content).samples == PAIRS


def test_text_without_a_header_needs_channels(read_log):
    content = format_pairs("", lambda _, a, b: f"Mar 14 {a} {b}")
    with pytest.raises(ValueError, match=r"column 1 has text such as 'Mar'.*--channels"):
        read_log(content)
    assert read_log(content, channels=["3", "4"]).samples == PAIRS


def test_line_break_in_first_row(read_log):
    assert read_log('a,b,x\n5,6,"x\ny"\n6,4,\n', channels=["a", "b"]).samples == [[5, 6], [6, 4]]


def test_nested_json_is_flattened(read_log):
    content = format_pairs("", lambda i, a, b: json.dumps({"t": i, "rssi": {"a": a}, "x": [b]}))
    recording = read_log(content)
    assert (recording.channels, recording.samples) == (["rssi.a", "x.0"], PAIRS)


def test_labels_without_header(read_log):
    assert read_log("0.5,0.1,0\n0.2,0.7,1\n0.3,0.1,-1\n").labels == ["0", "1", None]
    assert read_log("0,0,1\n1,0,0\n0,1,0\n").channels == ["0", "1", "2"]


@pytest.mark.parametrize("get_cell", [lambda i: i // 12 % 3 * 2, lambda i: (i // 6) ** 2 % 5])
def test_pipe_reads_on_while_last_column_could_be_labels(get_cell):
    content = format_pairs("", lambda i, a, b: f"{a},{b},{get_cell(i)}")
    assert Reader(Pipe(content)).channels == ["0", "1", "2"]


def test_labels_that_fit_two_numberings_need_first_label(read_log):
    content = format_pairs("a,b,c,label\n", lambda i, a, b: f"{a},{b},-80,{1 + i // 120}")
    with pytest.raises(ValueError, match="--first-label"):
        read_log(content)
    assert read_log(content, first_label=1).labels[119:121] == ["a", "b"]
    assert read_log(content, first_label=0).labels[119:121] == ["b", "c"]
    assert read_log(content + "-60,-70,-80,0\n").labels[-2:] == ["c", "a"]


def test_isolated_labels_need_empty_label(read_log):
    content = format_pairs(
        "a,b,label\n", lambda i, a, b: f"{a},{b},{'ab'[i // 120] * (i % 120 == 0)}"
    )
    with pytest.raises(ValueError, match="--empty-label"):
        read_log(content)
    assert read_log(content, empty_label="previous").labels == ["a"] * 120 + ["b"] * 120
    assert read_log(content, empty_label="none").labels[:2] == ["a", None]
    with pytest.raises(ValueError, match="empty_label must be"):
        read_log(content, empty_label="above")


def test_rows_without_readings_are_kept(read_log):
    recording = read_log("a,b,label\n,,a\nnan,nan,\n1,2,b\n3,4\n5,6,b\n")
    assert recording.labels == ["a", None, "b", None, "b"]


def test_label_matches_name_or_word(read_log):
    content = "rssi_hall,rssi_bed,label\n1,2,bed\n2,1,hall\n1,1,away\n"
    assert read_log(content, none=["Away"]).labels == ["rssi_bed", "rssi_hall", None]
    assert read_log("ch1,ch2,label\n1,2,2\n2,1,1\n").labels == ["ch2", "ch1"]
    assert read_log("time,13,17,label\n0,1,2,17\n1,2,1,13\n").labels == ["17", "13"]
    assert read_log("yes,unknown,label\n1,2,unknown\n2,1,\n").labels == ["unknown", None]


def test_options_choose_columns(read_log):
    content = format_table(names=["Zeit", *NAMES[1:]])
    recording = read_log(content, channels=["3"], time="zeit", label="none")
    assert (recording.channels, recording.period, recording.labels) == (["café"], 0.25, None)
    assert read_log(format_table([*ROWS, *ROWS]), time="none").channels == ["hall", "café"]
    with pytest.raises(ValueError, match="no column 'attic' among 'time', 'hall'"):
        read_log(CLEAN, channels=["attic"])


@pytest.mark.parametrize("line", ["5,6\n", "a:5,b:6\n"])
def test_pipe_lookahead_is_bounded(line):
    pipe = Pipe(line * 1000)
    assert next(iter(Reader(pipe)))[0] == [5, 6]
    assert pipe.tell() <= len(line) * (PIPE_LOOKAHEAD[0] + 1)


@pytest.mark.parametrize("padding", range(5))
def test_line_numbers_are_exact_across_blocks(read_log, padding):
    content = "a,b" + " " * padding + "\r\n" + "5,6\r\n" * BLOCK_LENGTH + "5,x\r\n"
    with pytest.raises(ValueError, match=f"line {BLOCK_LENGTH + 2}: 'x'"):
        read_log(content)


def test_file_lookahead_is_bounded():
    file = io.StringIO("a,b\n" + "1,2\n" * 10 * BLOCK_LENGTH)
    assert next(iter(Reader(file)))[0] == [1, 2]
    assert file.tell() <= 2 * BLOCK_LENGTH


def format_random_log(rng, shape, channels, samples, labels):
    """Write the samples in one shape, half a second apart, with random spellings."""
    start = datetime(2025, 12, 31, 23, 59, rng.randrange(60))
    format_time = rng.choice(
        [
            lambda i: i / 2,
            lambda i: UNIX_TIME + i // 2,
            lambda i: 1000 * UNIX_TIME + 500 * i,
            lambda i: (start + timedelta(seconds=i / 2)).isoformat(timespec="milliseconds"),
        ]
    )
    time_name = rng.choice(["time", "Timestamp", "t"])
    records = [
        {time_name: format_time(i), **dict(zip(channels, sample)), "label": labels[i]}
        for i, sample in enumerate(samples)
    ]
    if shape.startswith("long"):
        records = [
            {
                time_name: record[time_name],
                "id": name,
                "value": record[name],
                "label": record["label"],
            }
            for group in ([channels] if shape == "long" else [[name] for name in channels])
            for record in records
            for name in group
        ]
    elif rng.random() < 0.3:
        records.reverse()
    if shape in ("json", "dict"):
        lines = map(json.dumps if shape == "json" else repr, records)
    elif shape in ("pairs", "multiline"):
        assignment = rng.choice([":", ": ", "=", " = "])
        separator = "\n" if shape == "multiline" else rng.choice([",", ", ", "\t", " ", "; "])
        lines = [separator.join(f"{k}{assignment}{v}" for k, v in r.items()) for r in records]
    else:
        separator = rng.choice([",", ", ", ";", "\t", "|", " "])
        lines = [separator.join(map(str, row)) for row in [records[0], *map(dict.values, records)]]
    return rng.choice(["\n", "\r\n", "\n\n"]).join([*lines, ""])


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(
    "shape", ["table", "long", "long by key", "json", "dict", "pairs", "multiline"]
)
def test_random_recording_round_trips(shape, seed):
    rng = random.Random(f"{shape} {seed}")
    channels = rng.sample(["hall", "Küche", "no", "ch_2", "left", "step"], rng.randint(2, 5))
    level, digits = rng.choice([0, -70, 2000]), rng.choice([0, 2, 4])
    labels = [name for name in rng.choices(channels, k=4) for _ in range(2 * rng.randint(4, 20))]
    samples = [
        [
            None
            if rng.random() < 0.05
            else round(rng.gauss(level + 9 * (name == label), 5), digits)
            for name in channels
        ]
        for label in labels
    ]
    content = format_random_log(rng, shape, channels, samples, labels)
    for file_type in (io.StringIO, Pipe):
        reader = Reader(file_type(content, newline=""))
        rows = list(reader)
        assert (reader.channels, reader.period) == (channels, 0.5)
        assert [[None if math.isnan(x) else x for x in row[0]] for row in rows] == samples
        assert [row[1:3] for row in rows] == [(1, label) for label in labels]


@pytest.mark.parametrize("file_type", [io.StringIO, Pipe])
def test_damaged_log_gives_rows_or_value_error(file_type):
    warnings.simplefilter("ignore")
    rng, success_count = random.Random(file_type.__name__), 0
    insertions = [*',;\n" x9-:#(\0{}[=\t', "", "inf", "1e999", "²"]
    for _ in range(400):
        content = list(rng.choice(list(EQUIVALENT.values())))
        for _ in range(rng.randint(1, 4)):
            index = rng.randrange(len(content))
            content[index : index + rng.choice((0, 1, 30))] = rng.choice(insertions)
        try:
            reader = Reader(file_type("".join(content), newline=""))
            rows = list(reader)
        except ValueError as error:
            assert str(error).startswith("input: ")  # noqa: PT017
            continue
        success_count += 1
        assert all(len(row[0]) == len(reader.channels) and 0 <= row[1] < math.inf for row in rows)
    assert success_count > 20
