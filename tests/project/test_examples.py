"""Each example runs with nothing installed, and shows what it says it does."""

import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run_example(name):
    """Return what an example prints. `-S` hides every installed package from it."""
    command = [sys.executable, "-S", "-m", f"examples.{name}"]
    process = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=120)
    assert (process.returncode, process.stderr) == (0, "")
    return process.stdout


def parse_table(output):
    return dict(line.split(":", 1) for line in output.splitlines())


def parse_numbers(text):
    return [float(x) for x in re.findall(r"\d+(?:\.\d+)?", text)]


def test_robot_works_where_the_raw_maximum_chatters():
    rows = parse_table(run_example("robot"))
    switch_count, work_percentage, violation_count = parse_numbers(rows["decider"])
    raw_switch_count, raw_work_percentage, _ = parse_numbers(rows["raw maximum"])
    assert 6 <= switch_count <= 44  # one for each hold in 20 s, and four for the rules
    assert raw_switch_count > 1000
    assert work_percentage > 70
    assert raw_work_percentage < 10
    assert violation_count == 0


def test_button_counts_each_press_once():
    counts = {name: int(text) for name, text in parse_table(run_example("button")).items()}
    assert counts["decider"] == counts["presses"] < counts["rising edges"]


def test_keypad_reports_only_the_pressed_keys():
    rows = parse_table(run_example("keypad"))
    assert rows["decider"] == rows["pressed"]


def test_light_changes_once_at_each_edge():
    rows = parse_table(run_example("light"))
    assert rows["decider"].split() == ["bright", "dim", "dark", "dim", "bright"]
    assert int(rows["raw changes"]) > 500


def test_presence_follows_the_walk():
    events = re.findall(r"([\d.]+) s  (\w+)", run_example("presence"))

    def get_room(at):
        return [room for time, room in events if float(time) <= at][-1]

    walk = {30: "kitchen", 135: "hall", 195: "bedroom", 325: "away", 495: "hall"}
    assert {at: get_room(at) for at in walk} == walk
    assert len(events) <= 10


def test_keywords_fire_once_for_each_word():
    rows = parse_table(run_example("keywords"))
    spoken = rows["spoken"].split()
    assert rows["decider"].split() == spoken
    assert len(rows["raw maximum"].split()) > 1.5 * len(spoken)


def test_counts_follow_the_source_and_trade_speed_for_accuracy():
    lines = run_example("counts").splitlines()
    events = [parse_numbers(line) for line in lines if line.startswith("sample")]
    for moved, source in (0, 0), (300, 2), (600, 1):
        assert any(moved < step < moved + 40 and chosen == source for step, chosen in events)
    assert len(events) <= 7

    trials = [parse_numbers(line) for line in lines if line.startswith("confidence")]
    assert all(right >= 100 * confidence - 1 for confidence, right, _ in trials)
    fast, medium, slow = (samples for _, _, samples in trials)
    assert fast < medium < slow < 15


def test_service_carries_evidence_from_one_request_to_the_next():
    rows = parse_table(run_example("service"))
    users, size = parse_numbers(rows.pop("stored"))
    assert users == 10_000
    assert size < 2048
    percentages = [parse_numbers(row) for row in rows.values()]
    assert all(right + undecided > 90 for right, undecided in percentages)
    assert percentages[-1][0] > max(percentages[0][0] + 3, 80)
