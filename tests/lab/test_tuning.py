import json
import math
import re
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import msprt_lite
from msprt_lite.lab import Costs, Recording, Score, Settings, select_rows, simulate, tune
from msprt_lite.lab.cli.main import main
from msprt_lite.lab.evaluation.labels import normalise_labels
from msprt_lite.lab.evaluation.replay import collect_selections
from msprt_lite.lab.recordings.reader import get_decider_input, read_csv
from msprt_lite.lab.simulation.streams import Shape, generate_stream
from msprt_lite.lab.tuning import search, validation
from msprt_lite.lab.tuning.candidates import Candidate
from msprt_lite.lab.tuning.dataset import Dataset

KEYWORD_CHANNELS = ["silence", "yes", "no", "stop"]
POSES = {"flat": (0, 1000, 1e5), "tilted": (3, 1000, 1e5 + 0.03), "upright": (3, 1300, 1e5)}


def score_decider(decider, recording):
    return Score().add(recording.labels, collect_selections(decider, recording.samples))


def transform_samples(recording, transform):
    return replace(recording, samples=transform(np.array(recording.samples)).tolist())


def simulate_offsets(seed, channels=3, offsets=(3, 0, 0)):
    recording = simulate(channels, 900, gap=2, dwell=60, seed=seed)
    return transform_samples(recording, lambda readings: readings + offsets)


def simulate_pauses(seed, channel_count):
    """The last channel is dropped, so that its segments are "none of these"."""
    recording = simulate(channel_count + 1, 900, gap=2, dwell=60, seed=seed)
    readings = np.array(recording.samples)[:, :-1] - 80
    readings[np.random.default_rng(seed).random(readings.shape) < 0.1] = math.nan
    labels = normalise_labels("labels", recording.labels, [str(channel_count)])
    return Recording(recording.channels[:-1], readings.tolist(), labels)


def simulate_keywords(seed, d_prime=2.5):
    """Ten frames a second. The classifier gives "stop" too low a score."""
    labels, readings = generate_stream("Rare events", Shape(4, d_prime, 40, 240), seed)
    readings[:, 3] /= 4
    readings /= readings.sum(axis=1, keepdims=True)
    names = [KEYWORD_CHANNELS[label] if label else None for label in labels]
    return Recording(KEYWORD_CHANNELS, readings.tolist(), names, [1] * len(names), 0.1)


def simulate_poses(seed):
    labels = simulate(list(POSES), 900, dwell=50, seed=seed).labels
    readings = np.random.default_rng(seed).normal([POSES[x] for x in labels], (1, 100, 0.01))
    index = pd.date_range("2026-01-01", periods=len(labels), freq="20ms")
    return pd.DataFrame(readings, index, ["x", "y", "z"]).assign(constant=7, label=labels)


def test_code_builds_the_same_decider_and_progress_rises_to_one():
    fractions = []
    tuning = tune(simulate_offsets(1, ['it\'s "a"', "b\\", "c\nd"]), progress=fractions.append)
    test = simulate_offsets(2, tuning.channels)
    score = score_decider(tuning.decider(), test)
    assert tuning.improved
    assert score.loss() < 0.5 * score_decider(Settings().decider(test.channels), test).loss()
    namespace = {name: getattr(msprt_lite, name) for name in msprt_lite.__all__}
    assert score_decider(eval(tuning.code(), namespace), test).summary() == score.summary()
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


@pytest.mark.parametrize("channel_count", [1, 3])
def test_finds_a_floor(channel_count):
    tuning = tune(simulate_pauses(1, channel_count))
    assert -80 < tuning.settings.floor < -78
    test = simulate_pauses(2, channel_count)
    assert score_decider(tuning.decider(), test).summary()["right"] > 0.85


def test_level_model_gives_offsets_and_no_matrix():
    settings = tune(simulate_offsets(1, offsets=(-50, 0, 50))).settings
    assert settings.offsets == pytest.approx((-50, 0, 50), abs=0.5)
    assert (settings.weights, settings.transitions) == (None, None)


def test_learns_a_pattern_in_which_the_true_channel_is_not_the_highest():
    def simulate_pattern(seed):
        recording = simulate(3, 1500, gap=0, dwell=50, seed=seed)
        means = np.array([[2, 0, 0], [2, 1.5, 0], [2, 0, 1.5]])[list(map(int, recording.labels))]
        return transform_samples(recording, lambda noise: noise + means)

    decider, test = tune(simulate_pattern(1)).decider(), simulate_pattern(2)
    assert score_decider(decider, test).loss() < 0.15


def test_learns_the_order_of_phases():
    def simulate_phases(seed):
        labels = np.repeat(np.arange(200) % 5, 8)
        readings = np.random.default_rng(seed).normal(1.5 * np.eye(5)[labels])
        return Recording(list("abcde"), readings.tolist(), ["abcde"[label] for label in labels])

    tuning, test = tune(simulate_phases(1)), simulate_phases(2)
    assert tuning.settings.transitions[0][1] > 20 * tuning.settings.transitions[0][2]
    uniform = replace(tuning.settings, transitions=None, dwell=8).decider(test.channels)
    assert score_decider(tuning.decider(), test).loss() < 0.8 * score_decider(uniform, test).loss()


def test_learns_that_a_missing_reading_is_a_weak_one():
    def simulate_rooms(seed):
        recording = simulate(3, 1500, gap=0, noise=4, dwell=60, seed=seed)
        rates = np.array([[0.9, 0.1, 0.1], [0.9, 0.8, 0.1], [0.1, 0.8, 0.8]])
        is_received = (
            np.random.default_rng(seed).random((1500, 3)) < rates[list(map(int, recording.labels))]
        )
        return transform_samples(recording, lambda x: np.where(is_received, x - 70, math.nan))

    tuning = tune(simulate_rooms(1))
    assert tuning.settings.missing < -75
    assert score_decider(tuning.decider(), simulate_rooms(2)).loss() < 0.2


def test_tunes_packets(tmp_path):
    recording = simulate_offsets(1, ["a", "b", "c"], (9, 0, 0))
    rows = enumerate(zip(recording.samples, recording.labels))
    lines = [f"{i / 10},{'abc'[i % 3]},{sample[i % 3]},{label}\n" for i, (sample, label) in rows]
    (tmp_path / "log.csv").write_text("time,beacon,rssi,label\n" + "".join(lines))
    packets = read_csv(tmp_path / "log.csv")
    tuning = tune(packets)
    selections = collect_selections(tuning.decider(), map(get_decider_input, packets.samples))
    assert Score().add(packets.labels, selections).loss() == tuning.score.loss() < 0.3


@pytest.mark.parametrize(("channel_count", "dwell"), [(2, 2), (24, 2), (24, 40), (40, 10)])
def test_tunes_short_segments_and_many_channels(channel_count, dwell):
    training, test = (simulate(channel_count, 500, gap=4, dwell=dwell, seed=x) for x in (1, 2))
    assert score_decider(tune(training).decider(), test).summary()["right"] > 0.8


def test_tunes_features_of_any_scale_from_a_table():
    training, test = simulate_poses(1), simulate_poses(2)
    tuning = tune(training)
    assert tuning.code() == tune(pl.DataFrame(training.to_dict("list"))).code()
    assert (sorted(tuning.channels), tuning.input_names[0]) == (list(POSES), "x")
    selections = select_rows(tuning.decider(), test[test.columns[::-1]])
    assert (selections == test["label"]).mean() > 0.95


def test_tunes_classes_that_were_each_shown_once():
    training, test = simulate_poses(1).sort_values("label"), simulate_poses(2)
    decider = tune(training, time=False).decider()
    assert (select_rows(decider, test) == test["label"]).mean() > 0.9


def test_select_rows_uses_the_time_unit_of_a_tuned_decider():
    recording = simulate_offsets(1, ["a", "b", "c"])
    index = pd.date_range("2026-01-01", periods=900, freq="1min")
    frame = pd.DataFrame(recording.samples, index, recording.channels)
    tuning = tune(frame.assign(room=recording.labels), label="room")
    assert tuning.settings.dwell
    expected = collect_selections(tuning.decider(), recording.samples)
    assert select_rows(tuning.decider(), frame).tolist() == expected


def test_nan_labels_are_none_of_these():
    recording = simulate_pauses(1, 1)
    labels = [label or math.nan for label in recording.labels]
    assert tune(replace(recording, labels=labels)).settings == tune(recording).settings


@pytest.mark.parametrize("label_of_pauses", [None, "silence"])
def test_limit_on_false_selections_holds_on_another_stream(label_of_pauses):
    training, test = simulate_keywords(1), simulate_keywords(2)
    labels = [label or label_of_pauses for label in training.labels]
    tuning = tune(replace(training, labels=labels), max_false_per_hour=60)
    assert tuning.settings.background == ("silence",)
    assert tuning.settings.floor["stop"] < tuning.settings.floor["yes"]
    assert tuning.score.summarise_events(tuning.duration_s)["false_per_hour"] <= 60
    figures = score_decider(tuning.decider(), test).summarise_events(len(test.samples) / 10)
    assert figures["false_per_hour"] <= 60
    assert figures["missed_events"] <= 0.1 * figures["events"]


def test_higher_limit_misses_fewer_events():
    recording = simulate_keywords(1, d_prime=0.8)
    strict, lenient = (tune(recording, max_false_per_hour=x).score for x in (20, 300))
    assert lenient.detection_count > strict.detection_count + 10


def test_limit_applies_to_features():
    def rename_columns(recording):
        return replace(recording, channels=["w", "x", "y", "z"])

    decider = tune(rename_columns(simulate_keywords(1)), max_false_per_hour=60).decider()
    figures = score_decider(decider, simulate_keywords(2)).summarise_events()
    assert figures["missed_events"] + figures["false_selections"] <= 0.2 * figures["events"]


def test_background_channels_are_never_selected():
    tuning = tune(simulate_keywords(1))
    assert tuning.settings.background == ("silence",)
    assert tuning.score.loss() < 0.1


def test_skips_candidates_that_the_core_refuses(monkeypatch):
    list_starts, refused = search.list_starts, Candidate("levels", thresholds=(0.6, 0), clip=-1)
    monkeypatch.setattr(search, "list_starts", lambda fit: [refused, *list_starts(fit)])
    tuning = tune(simulate_offsets(1))
    assert tuning.score.loss() < 0.5 * tuning.default_score.loss()


def test_stops_when_the_budget_is_spent(monkeypatch):
    recording, calls, update = simulate_offsets(1), [], msprt_lite.Decider.update
    monkeypatch.setattr(msprt_lite.Decider, "update", lambda *a: calls.append(1) or update(*a))
    monkeypatch.setattr(validation, "BUDGET_READINGS", 150_000)
    assert tune(recording).improved
    assert len(calls) < 20 * len(recording.samples)


def test_gain_is_lowered_within_the_tolerance(monkeypatch):
    recording = simulate(3, 1500, gap=3, dwell=200, seed=1)
    recording = transform_samples(recording, lambda readings: readings + np.array([5, 0, 0]))
    tuning = tune(recording)
    monkeypatch.setattr(validation, "TOLERANCE_SELECTIONS", 0)
    exact = tune(recording)
    assert tuning.settings.gain < exact.settings.gain
    assert tuning.score.loss() < exact.score.loss() + Costs().needless / tuning.score.segment_count


def test_follows_the_costs():
    recording = simulate(3, 900, gap=0.8, dwell=80, seed=4)
    careful = tune(recording, Costs(wrong=10, undecided=0.5)).score
    eager = tune(recording, Costs(wrong=1, undecided=10)).score
    assert careful.wrong < eager.wrong
    assert careful.undecided > eager.undecided


def test_runner_up_is_chosen_if_only_it_beats_the_defaults(monkeypatch):
    preferred, runner_up = Candidate("levels", gain_factor=2**-7), Candidate("levels")
    monkeypatch.setattr(search.Search, "_rank_finalists", lambda *_: [preferred, runner_up])
    runner = validation.Runner(Dataset(simulate_offsets(1), None, False), lambda fraction: None)
    assert search.Search(runner, Costs(undecided=5))._choose_finalist([]) == runner_up


def test_keeps_defaults_that_no_candidate_beats():
    tuning = tune(simulate(3, 900, gap=50, dwell=150), Costs(wrong=0, undecided=0, needless=1))
    assert tuning.held_out_default == 0
    assert (tuning.improved, tuning.settings) == (False, Settings())


@pytest.mark.filterwarnings("ignore:This decider selects nothing")
def test_held_out_loss_is_not_optimistic_on_noise():
    # No decider can do better on these than one that never selects, whose loss is 0.5.
    losses = [tune(simulate(4, 240, gap=0, dwell=12, seed=seed)).held_out for seed in range(8)]
    assert sum(losses) / len(losses) > 0.48


def test_decider_that_selects_nothing_comes_with_the_reason():
    with pytest.warns(UserWarning, match="selects nothing.*cost of undecided"):
        tuning = tune(simulate(4, 900, gap=0, dwell=30), Costs(undecided=0.1))
    assert tuning.score.undecided > 0.95 * 900
    noise = transform_samples(simulate_keywords(1), lambda readings: readings[::-1])
    with pytest.warns(UserWarning, match="selects nothing|Even the highest floors"):
        tune(noise, max_false_per_hour=10)


@pytest.mark.parametrize(
    ("recording", "options", "message"),
    [
        (replace(simulate(), labels=None), {}, "needs labels"),
        (replace(simulate(), labels=["0", "1"]), {}, "2 labels for 3000 samples"),
        (simulate(3, 20, dwell=5), {}, "at least 48 rows"),
        (simulate(3, 100, dwell=1000), {}, "0 changes"),
        (Recording(["a", "b"], [[math.nan] * 2] * 60, ["a", "b"] * 30), {}, "too few labelled"),
        (simulate(), {"label": "room"}, "label only with a table"),
        (simulate(), {"background": ["hum"]}, "background names 'hum'"),
        (simulate(), {"max_false_per_hour": -1}, "must be 0 or more"),
        (simulate(), {"max_false_per_hour": 1}, "needs a time column"),
        (replace(simulate(), period=1), {"max_false_per_hour": 1}, "needs pauses"),
    ],
)
def test_bad_input_is_refused_with_the_cause(recording, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tune(recording, **options)


def write_keywords(path):
    recording = simulate_keywords(1)
    frame = pd.DataFrame(recording.samples, columns=recording.channels)
    frame.assign(time=frame.index / 10, label=recording.labels).to_csv(path, index=False)
    return ["--max-false-per-hour=60"]


def write_poses(path):
    simulate_poses(1).drop(columns="constant").to_csv(path, index=False)
    return ["--classes=" + ",".join(POSES), "--channels=x,y,z"]


@pytest.mark.parametrize("write_log", [write_keywords, write_poses])
def test_command_prints_equivalent_code_and_replay_options(write_log, tmp_path, capsys):
    path = str(tmp_path / "log.csv")
    options = write_log(path)
    assert main(["tune", path, *options]) == 0
    output, namespace = capsys.readouterr().out, {}
    assert ("false/hour" in output) == (write_log is write_keywords)
    assert ("in the order x, y, z" in output) == (write_log is write_poses)
    exec("\n".join(output.splitlines()[-2:]), namespace)
    replay_options = shlex.split(re.search("To replay: (.*)", output)[1])
    assert main(["replay", path, "--json", *options[1:], *replay_options]) == 0
    expected = [(x["row"], x["selected"]) for x in json.loads(capsys.readouterr().out)["events"]]
    readings = pd.read_csv(path).drop(columns=["label", "time"], errors="ignore").to_numpy()
    assert [(x.step, x.selected) for x in namespace["decider"].run(readings)] == expected
    assert len(expected) > 10
