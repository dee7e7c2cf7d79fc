"""Markov(transitions=...)."""

import numpy as np
import pytest
from streams import (
    collect_selections,
    generate_switching_stream,
    get_accuracy,
    list_changes,
    parametrize,
    parametrize_seed,
)

from msprt_lite import Decider, LogLikelihoods, Markov

CYCLE = [[0.9, 0.1, 0], [0, 0.8, 0.2], [0.05, 0, 0.95]]


def create_decider(matrix, **options):
    window = Markov(transitions=matrix)
    return Decider(len(matrix), evidence=LogLikelihoods(), window=window, **options)


def test_posterior_follows_the_forward_algorithm():
    decider, expected = create_decider(CYCLE, prior=[2, 1, 1]), np.array([0.5, 0.25, 0.25])
    for row in generate_switching_stream(1, 3, 1, 20, 8)[0]:
        decider.update(row, elapsed=0.3)
        expected = expected @ np.array(CYCLE) * np.exp(row)
        expected /= expected.sum()
        assert decider.posterior() == pytest.approx(expected, abs=1e-9)


def test_uniform_matrix_equals_a_dwell():
    rows = generate_switching_stream(1, 3, 1, 50, 8)[0]
    matrix = [[0.98 if i == j else 0.01 for j in range(3)] for i in range(3)]
    expected = Decider(3, evidence=LogLikelihoods(), window=Markov(50)).run(rows)
    assert list_changes(create_decider(matrix).run(rows)) == list_changes(expected)


@parametrize_seed
def test_no_event_makes_a_forbidden_transition(seed):
    rows, labels = generate_switching_stream(seed, 3, 4, 30, 30)
    selections = collect_selections(create_decider(CYCLE), rows)
    selected = [x for x in selections if x is not None]
    assert all(CYCLE[a][b] for a, b in zip(selected, selected[1:]))
    assert get_accuracy(selections, labels) > 0.85


@parametrize("always_select, expected", (False, [1, None, 0]), (True, [1, 0]))
def test_overwhelming_evidence_leaves_an_absorbing_channel(always_select, expected):
    decider = create_decider([[0.9, 0.1], [0, 1]], always_select=always_select)
    events = decider.run([[0, 1e6]] * 5 + [[1e6, 0]] * 5)
    assert [event.selected for event in events] == expected


def test_rounded_rows_are_normalised():
    decider = create_decider([[0.33, 0.33, 0.33], [0.34, 0.33, 0.33], [0.33, 0.34, 0.33]])
    decider.update([0, 0, 0])
    assert sum(decider.posterior()) == pytest.approx(1)
