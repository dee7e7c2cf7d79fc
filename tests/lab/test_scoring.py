import math

import numpy as np
import pandas as pd
import polars as pl
import pytest

from msprt_lite.lab import Costs, Score
from msprt_lite.lab.evaluation.scoring import format_event_scores


def parse_labels(text):
    return [None if character == "." else character for character in text]


def score_text(labels, selections):
    return Score().add(parse_labels(labels), parse_labels(selections))


def test_summary_matches_manual_counts():
    score = score_text("aaaabbbb....cccc", ".aba.abbbb..aaaa")
    assert score.summary() == {
        "right": 6 / 16,
        "wrong": 8 / 16,
        "undecided": 2 / 16,
        "delay": 2.0,
        "missed": 1,
        "selections": 6,
        "needless": 4,
        "loss": pytest.approx(9 / 16 + 0.05),
    }
    assert score.loss(Costs(wrong=0, undecided=8, needless=1)) == 2
    assert score.get_padded_loss() == pytest.approx(score.loss() + 4 / 16)


def test_negative_cost_is_refused():
    with pytest.raises(ValueError, match="cost of undecided"):
        Costs(undecided=-1)


@pytest.mark.parametrize(
    ("selections", "missed_count", "false_count", "median_delay"),
    [
        ("...a.........", 0, 0, 1),
        (".......a.....", 0, 0, 5),  # The last row within the event's length after its end.
        ("........a....", 1, 1, None),
        ("..a.a........", 0, 1, 0),
        ("...b.........", 1, 1, None),
        (".aaaa........", 1, 1, None),  # A selection that precedes the event does not detect it.
        (".............", 1, 0, None),
    ],
)
def test_event_is_detected_by_one_timely_onset(selections, missed_count, false_count, median_delay):
    figures = score_text("..aaa........", selections).summarise_events(duration_s=1800)
    assert figures == {
        "events": 1,
        "missed_events": missed_count,
        "false_selections": false_count,
        "false_per_hour": 2 * false_count,
        "median_delay": median_delay,
        "p95_delay": median_delay,
    }


def test_event_scores_do_not_depend_on_block_boundaries():
    labels = parse_labels("aaaa......" * 20)
    selections = parse_labels(".a........" * 18 + ".....a...." * 2)
    score = Score()
    for start in range(0, 200, 3):
        score.add(labels[start : start + 3], selections[start : start + 3])
    figures = score.summarise_events()
    assert figures == Score().add(labels, selections).summarise_events()
    assert (figures["median_delay"], figures["p95_delay"], figures["false_per_hour"]) == (
        1,
        5,
        None,
    )
    assert score.has_sparse_events()
    line = format_event_scores({"decider": score}, None).splitlines()[1]
    assert line.split() == ["decider", "20", "0", "0", "-", "1", "5"]


@pytest.mark.parametrize(
    ("truth", "selected", "message"),
    [
        ("room1", "room2", "truth must be a sequence with one label per row"),
        (list("ab"), b"ab", "selected must be .* got bytes"),
        ({"a": 1}, ["a"], "got dict"),
        ({"a"}, ["a"], "got set"),
        (pd.DataFrame({"a": ["b"]}), ["a"], "got DataFrame"),
        (pl.DataFrame({"a": ["b"]}), ["a"], "got DataFrame"),
        (["a", "b"], ["a"], "truth has 2 rows, but selected has 1"),
        (pd.Series(["a", "b"]), pd.Series(["b", "a"], [1, 0]), "in different orders"),
        (["0", "1"], [0, 1], "names in both, or indices in both"),
    ],
)
def test_rows_that_cannot_be_paired_are_refused(truth, selected, message):
    score = Score()
    with pytest.raises((TypeError, ValueError), match=message):
        score.add(truth, selected)
    assert score.row_count == 0


@pytest.mark.parametrize(
    "convert",
    [
        lambda rows: [math.nan if x is None else x for x in rows],
        lambda rows: [float("nan") if x is None else x for x in rows],
        lambda rows: [x or "" for x in rows],
        lambda rows: np.array([np.nan if x is None else ord(x) for x in rows]),
        pd.Series,
        lambda rows: pd.Series(rows, dtype="string"),
        lambda rows: pd.Series(rows, dtype="category"),
        pl.Series,
        iter,
    ],
)
def test_every_missing_value_counts_as_none(convert):
    labels, selections = "aaa...bbb", "..aa....b"
    score = Score().add(convert(parse_labels(labels)), convert(parse_labels(selections)))
    assert score.summary() == score_text(labels, selections).summary()
    assert score.undecided == 4


def test_empty_score_has_no_loss():
    with pytest.raises(ValueError, match="no rows"):
        Score().summary()


@pytest.mark.parametrize("missing", [float("nan"), pd.NA])
def test_missing_value_that_was_converted_to_a_string_is_undecided(missing):
    score = Score().add(["a", "b"], ["a", str(missing)])
    assert (score.wrong, score.undecided) == (0, 1)
