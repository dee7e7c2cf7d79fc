"""The search for the estimator's constants optimises the real decider's loss."""

import numpy as np
import pytest
from streams import collect_selections

from benchmarks.search import search_constants
from benchmarks.search_cases import compute_loss, create_case
from benchmarks.search_model import MODULES, create_constants, run_decider
from msprt_lite import Decider, Probabilities
from msprt_lite.lab import Score
from msprt_lite.lab.simulation.streams import KINDS, Shape, generate_stream


def generate_case(name):
    kind = KINDS[name]
    shape = kind.shapes[len(kind.shapes) // 2]
    labels, rows = generate_stream(name, shape._replace(segment_count=4000 // shape.dwell), 1)
    rows = rows + 1e-3 * kind.is_classifier  # The copy has no rule for scores of exactly zero.
    case = create_case("common", name, labels, rows, kind.is_classifier, reference_loss=0.1)
    return case, rows[~np.isnan(rows).all(axis=1)].tolist()


def test_compiled_copy_selects_and_scores_as_the_decider_does():
    # One test, since each process would compile the copy again.
    for name in KINDS:
        case, rows = generate_case(name)
        decider = Decider(len(rows[0]), evidence=None if case.is_levels else Probabilities())
        expected = collect_selections(decider, rows)
        selections, _ = run_decider(case.rows, case.is_levels, create_constants())
        assert [None if index < 0 else index for index in selections] == expected, name
        expected_loss = Score().add(case.labels.tolist(), expected).get_padded_loss()
        assert compute_loss(case.labels, selections) == pytest.approx(expected_loss), name

    stream = generate_stream("White noise", Shape(3, 5, 30, 60), 1)
    start = {"MIN_THRESHOLD": 4.0, "LEADER_BONUS": MODULES["LEADER_BONUS"].LEADER_BONUS}
    suites = [[create_case("common", "Clear", *stream, reference_loss=0.05)]]
    assert search_constants(suites, 15, start)["MIN_THRESHOLD"] < 2
