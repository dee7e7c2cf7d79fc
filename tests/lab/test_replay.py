import math

from msprt_lite import Decider, Gaussian, Markov
from msprt_lite.lab import RawWinner, Replay, read_csv
from msprt_lite.lab.evaluation.replay import collect_selections
from msprt_lite.lab.recordings.reader import get_decider_input


def create_decider(channels, **options):
    return Decider(channels, evidence=Gaussian(10, 1), window=Markov(20), **options)


def test_packets_reach_the_decider_and_the_raw_winner_as_packets(tmp_path):
    lines = [f"{i / 2},{'ab'[i % 2]},{(-60, -80)[i % 2]},a\n" for i in range(40)]
    (tmp_path / "log.csv").write_text("time,beacon,rssi,label\n" + "".join(lines))
    recording = read_csv(tmp_path / "log.csv")
    assert RawWinner(recording.channels).follow(recording.samples) == ["a"] * 40
    replay = Replay(create_decider(recording.channels), recording.channels)
    events = [event for event, _ in replay.events(recording.rows())]
    packets = map(get_decider_input, recording.samples)
    assert events == list(create_decider(recording.channels).run(packets))
    assert replay.total_elapsed == 40


def test_nan_and_background_labels_count_as_none():
    channels = ["silence", "go"]
    labels = [math.nan] * 10 + ["silence"] * 10 + ["go"] * 10
    rows = [([10 * (label != "go"), 10 * (label == "go")], 1, label, None) for label in labels]
    replay = Replay(create_decider(channels), channels, background=["silence"])
    assert len(list(replay.events(rows))) == 2
    assert replay.scores["raw winner"].right == replay.scores["moving average"].right == 30
    assert replay.scores["decider"].event_count == 1


def test_collect_selections_passes_elapsed():
    samples = [[10, 0], None, None]
    assert collect_selections(create_decider(2, timeout=5), samples) == [0, 0, 0]
    assert collect_selections(create_decider(2, timeout=5), samples, [1, 1, 9]) == [0, 0, None]
