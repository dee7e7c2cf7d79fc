import argparse
import gc
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tracemalloc
from dataclasses import fields
from pathlib import Path

import pytest

import msprt_lite
from msprt_lite.lab import Replay, Settings, simulate
from msprt_lite.lab.cli import options as cli_options
from msprt_lite.lab.cli.main import main
from msprt_lite.lab.evaluation import replay as replay_module

A_SELECTED = "a,b\n" + "5.1,0.2\n4.8,-0.1\n" * 10
B_SELECTED = "0.2,5.1\n-0.1,4.8\n" * 10


def start_command(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE):
    """Start the command as in a fresh clone: -S hides every installed package."""
    return subprocess.Popen(
        [sys.executable, "-S", "-m", "msprt_lite", *arguments],
        cwd=Path(msprt_lite.__file__).parents[1],
        stdin=subprocess.PIPE,
        stdout=stdout,
        stderr=stderr,
        text=True,
        env={key: value for key, value in os.environ.items() if not key.startswith("PYTHON")},
    )


@pytest.fixture
def run_cli(capsys):
    def run_cli(*arguments):
        assert main(list(map(str, arguments))) == 0
        return capsys.readouterr().out

    return run_cli


@pytest.fixture
def log(tmp_path, run_cli):
    run_cli("demo", "--save", tmp_path / "log.csv")
    return tmp_path / "log.csv"


def test_demo_needs_only_standard_library():
    output, errors = start_command("demo").communicate()
    label_switches, raw, decider = map(int, re.findall(r"(\d+) switches", output))
    assert not errors
    assert 0 < label_switches <= decider < raw / 10


def test_replay_scores_decider_and_baselines(run_cli, log):
    report = json.loads(run_cli("replay", log, "--json"))
    decider_score, raw, average = report["scores"].values()
    assert (report["rows"], report["channels"]) == (1500, ["kitchen", "hall", "bedroom"])
    assert raw["right"] < 0.8 < 0.9 < min(decider_score["right"], average["right"])
    assert decider_score["selections"] == sum(bool(event["selected"]) for event in report["events"])
    text = run_cli("replay", log)
    assert text.count("->") == len(report["events"])
    assert re.search(rf"decider +{decider_score['right']:.1%}", text)
    assert "->" not in run_cli("replay", log, "--quiet")


def test_replay_takes_settings(run_cli, log):
    output = run_cli("replay", log, "--gap", 1, "--noise", 1, "--size", 40, "--offsets=-9,0,0")
    assert "Rectangular(" in output
    assert re.findall(r"-> (\w+)", output) == ["kitchen"]


def test_every_setting_round_trips_through_options():
    parser = argparse.ArgumentParser()
    cli_options.add_settings(parser)
    assert vars(parser.parse_args([])).keys() == {field.name for field in fields(Settings)}
    settings = Settings(
        always_select=True,
        floor={"living room": -1.5, "a=b": 2},
        noise=(1, 2),
        onset_delay=3,
        background=("it's",),
        weights=((-1, 0.5), (2, 1e-9)),
    )
    arguments = shlex.split(cli_options.format_options(settings))
    assert cli_options.read_settings(parser.parse_args(arguments)) == settings


def format_pulses(*pulses):
    """Return noise-free rows in which each (channel, length) reads 5 and the others 0."""
    rows = {"a": "5,0,0,a\n", "b": "0,5,0,b\n", "idle": "0,0,5,idle\n"}
    return "a,b,idle,label\n" + "".join(rows[name] * length for name, length in pulses)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", ["idle", "a", "idle", "a", "idle", "b"]),
        ("--margin 6", ["idle"]),
        ("--background idle", ["a", None, "a", None, "b"]),
        ("--background idle --release-delay 15", ["a", None, "b"]),
        ("--background idle --refractory 60", ["a", None, "b"]),
        ("--background idle --onset-delay a=30", ["b"]),
        ("--floor a=9,b=2.5,idle=9", ["b"]),
    ],
)
def test_replay_applies_selection_rules(run_cli, tmp_path, options, expected):
    pulses = ("idle", 50), ("a", 20), ("idle", 8), ("a", 20), ("idle", 50), ("b", 50)
    (tmp_path / "log.csv").write_text(format_pulses(*pulses))
    arguments = f"--json --gap 5 --noise 1 --dwell 50 {options}".split()
    report = json.loads(run_cli("replay", tmp_path / "log.csv", *arguments))
    assert [event["selected"] for event in report["events"]] == expected


def test_replay_always_selects_on_tie(run_cli, tmp_path):
    (tmp_path / "tie.csv").write_text("a,b\n" + "5,5\n" * 20)
    assert "->" not in run_cli("replay", tmp_path / "tie.csv")
    assert "-> a" in run_cli("replay", tmp_path / "tie.csv", "--always-select")


def test_replay_prints_reason(run_cli, tmp_path):
    path = tmp_path / "log.csv"
    path.write_text(A_SELECTED + "nan,nan\n" * 20)
    arguments = "replay", path, "--timeout", 5
    events = json.loads(run_cli(*arguments, "--json"))["events"]
    assert [event["reason"] for event in events] == ["evidence", "timeout"]
    assert re.search(r"timeout +a -> \(none\)", run_cli(*arguments))


def test_replay_prints_event_scores(run_cli, tmp_path):
    header, *rows = format_pulses(("idle", 1700), ("a", 50), ("idle", 1845), ("b", 5)).splitlines()
    path = tmp_path / "log.csv"
    path.write_text(f"time,{header}\n" + "".join(f"{i},{row}\n" for i, row in enumerate(rows)))
    arguments = "replay", path, "--gap=5", "--noise=1", "--background=idle", "--onset-delay=10"
    score = json.loads(run_cli(*arguments, "--json"))["scores"]["decider"]
    assert (score["events"], score["missed_events"], score["false_per_hour"]) == (2, 1, 0)
    assert re.search(r"false/hour.*\ndecider +2 +1 +0 +0.0", run_cli(*arguments))


def test_replay_reads_features(run_cli, tmp_path):
    path = tmp_path / "light.csv"
    rows = [
        f"{level + i * i % 7},{label}\n"
        for level, label in ((100, "dark"), (3000, "bright"), (900, "dim"))
        for i in range(100)
    ]
    path.write_text("light,label\n" + "".join(rows))
    arguments = "replay", path, "--json", "--edges=500,2500"
    report = json.loads(run_cli(*arguments, "--classes=dark,dim,bright"))
    assert [event["selected"] for event in report["events"]] == ["dark", "bright", "dim"]
    assert list(report["scores"]) == ["decider"]
    assert report["scores"]["decider"]["right"] > 0.9
    report = json.loads(run_cli(*arguments, "--label=none"))
    assert [event["selected"] for event in report["events"]] == ["0", "2", "1"]


def test_replay_passes_elapsed_time(run_cli, tmp_path):
    rows = [f"{time},{5 + time % 2},0" for time in range(20)] + ["9000,,"]
    (tmp_path / "gap.csv").write_text("\n".join(["time,a,b", *rows]))
    report = json.loads(run_cli("replay", tmp_path / "gap.csv", "--json", "--release", 0.7))
    assert (report["events"][-1]["time"], report["events"][-1]["deselected"]) == (9000, "a")


@pytest.mark.parametrize(
    ("rows", "evidence"),
    [
        ("0.9,0.1\n0.7,0.3\n", "Probabilities()"),
        ("250,5\n0,255\n", "Probabilities()"),
        ("120,-121\n-128,127\n", "Probabilities(zero=-128"),
        ("0.9,0.3\n0.7,0.5\n", None),
    ],
)
def test_replay_detects_classifier(run_cli, tmp_path, rows, evidence):
    (tmp_path / "scores.csv").write_text("yes,no\n" + rows * 5)
    output = run_cli("replay", tmp_path / "scores.csv")
    assert f"evidence={evidence}" in output if evidence else "evidence=" not in output
    assert "classifier" not in run_cli("replay", tmp_path / "scores.csv", "--evidence", "levels")


def test_replay_memory_does_not_grow(monkeypatch):
    monkeypatch.setattr(replay_module, "BLOCK_READINGS", 2000)
    recording = simulate(2, 1000, gap=2, dwell=50)
    replay = Replay(Settings().decider(recording.channels), recording.channels)
    sizes = []

    def generate_rows():
        for _ in range(12):
            for sample, *rest in recording.rows():
                yield list(sample), *rest
            tracemalloc.start()
            gc.collect()  # Empties the free lists, which otherwise fill at no fixed time.
            sizes.append(tracemalloc.get_traced_memory()[0])

    try:
        assert sum(1 for _ in replay.events(generate_rows())) > 100
    finally:
        tracemalloc.stop()
    assert sizes[-1] < sizes[3] + 20_000
    assert replay.scores["moving average"].row_count == 12_000


def test_tune_prints_what_replay_and_python_accept(run_cli, tmp_path):
    pytest.importorskip("tqdm")
    recording = simulate(["a", "b"], 600, gap=2, dwell=40)
    rows = [f"{a - 3},{b},{label}\n" for (a, b), label in zip(recording.samples, recording.labels)]
    (tmp_path / "log.csv").write_text("a,b,label\n" + "".join(rows))
    output = run_cli("tune", tmp_path / "log.csv")
    names = {}
    exec("\n".join(output.splitlines()[-2:]), names)
    options = re.search("To replay: (.*)", output)[1].split()
    report = json.loads(run_cli("replay", tmp_path / "log.csv", "--json", *options))
    steps = [event.step for event in names["decider"].run([a - 3, b] for a, b in recording.samples)]
    assert steps == [event["row"] for event in report["events"]]
    assert re.search(rf"tuned +{report['scores']['decider']['right']:.1%}", output)


def test_plots_keep_names_as_text(run_cli, tmp_path):
    pytest.importorskip("matplotlib")
    (tmp_path / "odd.csv").write_text(A_SELECTED.replace("a,b", r"_a,$\nope$") + B_SELECTED)
    run_cli("replay", tmp_path / "odd.csv", "--plot", tmp_path / "odd.svg")
    image = (tmp_path / "odd.svg").read_text()
    for text in ("_a", r"$\nope$", "time (samples)", "1 switch"):
        assert f"<!-- {text} -->" in image
    run_cli("demo", "--plot", tmp_path / "demo.png")
    assert (tmp_path / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_printed_code_keeps_names_as_text():
    names = ["it's", '"{0}"', "back\\slash", "two\nlines", "厨房"]
    assert eval(Settings().code(names), {"Decider": list}) == names


def write_rows(process, rows):
    process.stdin.write(rows)
    process.stdin.flush()


def read_next_event(process):
    return next(line for line in process.stdout if "->" in line).split()[-1]


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_events_appear_as_lines_arrive_until_interrupted():
    with start_command("replay", "-") as process:
        write_rows(process, A_SELECTED)
        assert read_next_event(process) == "a"
        write_rows(process, B_SELECTED)
        assert read_next_event(process) in ("b", "(none)")
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, "")


@pytest.mark.parametrize("arguments", ["replay -", "demo", "--help"])
def test_closed_pipe_prints_no_error(arguments):
    read_end, write_end = os.pipe()
    os.close(read_end)
    process = start_command(*arguments.split(), stdout=write_end)
    os.close(write_end)
    assert (process.communicate(A_SELECTED)[1], process.returncode) == ("", 141)


def test_row_error_follows_earlier_events(tmp_path):
    (tmp_path / "log.csv").write_text(A_SELECTED + B_SELECTED * 60 + "5,oops\n")
    output, _ = start_command(
        "replay", tmp_path / "log.csv", stderr=subprocess.STDOUT
    ).communicate()
    assert "-> b" in output
    assert "line 1222: 'oops'" in output.splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "required: COMMAND"),
        ("replay absent.csv", "absent.csv: No such file"),
        ("replay - --gap wide", "--gap: invalid number"),
        ("replay - --floor a=1,2", "expected NAME=X"),
        ("replay - --floor z=1", "'z'"),
        ("replay - --background z", "'z'"),
        ("replay - --encoding klingon", "unknown encoding"),
        ("replay - --confidence 2", "confidence"),
        ("replay - --size 5 --dwell 9", "size is not a setting of Markov"),
        ("replay - --wrong-cost -1", "cost of wrong"),
        ("replay - --plot log.csv", "must end in .png"),
        ("replay - --plot out.png", "msprt-lite[lab]"),
        ("tune -", "msprt-lite[lab]"),
        ("predict --channels 3 --rate 10 --gap 1 --noise 1", "msprt-lite[lab]"),
        ("paper", "msprt-lite[lab]"),
    ],
)
def test_failure_gives_one_line_error(arguments, cause):
    process = start_command(*arguments.split())
    output, errors = process.communicate(A_SELECTED)
    assert process.returncode in (1, 2)
    assert cause in errors
    assert (output, errors.count("\n")) == ("", 1)
