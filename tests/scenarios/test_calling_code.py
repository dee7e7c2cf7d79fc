"""How programs pass samples and settings: types, buffers, mistakes and restarts."""

import random

import numpy as np
import pytest
from deciders import save_as_json
from streams import (
    assert_paired,
    collect_selections,
    create_steady_decider,
    generate_switching_stream,
    list_selected_channels,
    parametrize,
    parametrize_seed,
)

from msprt_lite import (
    Decider,
    Exponential,
    Gaussian,
    LogLikelihoods,
    Markov,
    Probabilities,
    Rectangular,
)


@parametrize("dtype, level", ("uint8", 200), ("int8", -100), ("float32", 0))
@parametrize("evidence", Gaussian(), Gaussian(20, 10, clip=None), Probabilities(zero=-200))
@parametrize("window", Markov(), Rectangular(20))
def test_numpy_rows_give_the_same_events_as_lists(dtype, level, evidence, window):
    rows, _ = generate_switching_stream(1, 3, 2, 100, 5)
    rows = (np.clip(np.array(rows) * 10, -25, 50) + level).astype(dtype)
    expected = list(Decider(3, evidence=evidence, window=window).run(rows.tolist()))
    assert len(expected) >= 5
    for form in (rows, map(list, rows), (dict(enumerate(row)) for row in rows)):
        assert list(Decider(3, evidence=evidence, window=window).run(form)) == expected


@parametrize(
    "evidence", Gaussian(), Gaussian(2, 1), Gaussian(2, 1, clip=None), Probabilities(zero=-9)
)
@parametrize("window", Markov(), Rectangular(20), Exponential(20))
def test_sample_is_neither_referenced_nor_modified(evidence, window):
    rows, _ = generate_switching_stream(1, 3, 2, 100, 5)
    rows[70][1], rows[90][0] = None, 500
    reused, fresh = (Decider(3, evidence=evidence, window=window) for _ in range(2))
    buffer = []
    for row in rows:
        buffer[:] = row
        assert reused.update(buffer) == fresh.update(row[:])
        assert buffer == row
    assert reused.posterior() == fresh.posterior()


@parametrize(
    "evidence", Gaussian(), Gaussian(15, 4, clip=None), LogLikelihoods(), Probabilities(zero=-99)
)
@parametrize(
    "sample, cause",
    ([1, 2], "3 readings, got 2"),
    ([1, 2, 3, 4], "3 readings, got 4"),
    ([None, 2], "3 readings, got 2"),
    ([], "3 readings, got 0"),
    ([1, "2", 3], "'2'"),
    ([None, [2], 3], r"\[2\]"),
    ([1, 2j, 3], "2j"),
    ({0: "loud"}, "loud"),
    ("123", "'123'"),
    ({1, 2, 3}, "list, tuple"),
    (7, "list, tuple"),
    (np.float64(7), "list, tuple"),
    (np.ones((3, 3)), "number or None"),
)
def test_invalid_sample_is_named_and_changes_no_state(evidence, sample, cause):
    decider, _ = create_steady_decider(1, evidence=evidence)
    before = decider.snapshot()
    with pytest.raises((TypeError, ValueError), match=cause):
        decider.update(sample)
    assert decider.snapshot() == before


@parametrize("sample", [0.5, -0.1, 0.6], [None, -0.1, 0.6], [0, -1e-12, 1])
@parametrize("floor", None, 0.5)
@parametrize("elapsed", 1, 2)
def test_score_below_zero_is_named_and_changes_no_state(sample, floor, elapsed):
    decider = Decider(3, evidence=Probabilities(floor=floor))
    collect_selections(decider, [[0.8, 0.1, 0.1]] * 20)
    before = decider.snapshot()
    with pytest.raises(ValueError, match="below zero"):
        decider.update(sample, elapsed)
    assert decider.snapshot() == before


def test_unknown_key_is_named():
    with pytest.raises(ValueError, match="garage"):
        Decider(["hall", "kitchen"]).update({"garage": -60})


def test_negative_elapsed_of_a_wrapped_counter_is_named():
    with pytest.raises(ValueError, match="elapsed is negative"):
        Decider(2).update([1, 2], elapsed=-(2**30))


def test_every_cell_of_the_papers_grid_constructs():
    for gap in np.linspace(0.15, 1.5, 10):
        length = 445.7 * gap**-1.98
        windows = [Rectangular(300), Rectangular(round(length)), Exponential(length, scale=5)]
        for noise in np.linspace(0.1, 0.55, 10):
            evidence = Gaussian(gap * 0.001, noise * 0.001**0.5)
            for window in [*windows, Rectangular(), Exponential()]:
                assert Decider(3, evidence=evidence, window=window, confidence=0.951).leader() == 0


@parametrize_seed
def test_events_pair_up_through_configure_and_restore(seed):
    rng, names = random.Random(seed), list("abcd")
    decider, current_names, events, snapshots = Decider(names), names, [], []
    for row in generate_switching_stream(seed, 4, 2, 60, 30)[0]:
        if rng.random() < 0.02:
            confidence = rng.uniform(0.5, 0.999)
            decider.configure(confidence=confidence, release=rng.choice((0, confidence)))
        if rng.random() < 0.02:
            snapshots.append(save_as_json(decider))
            current_names = rng.sample(names, 3)
            decider = Decider(current_names)
            decider.restore(snapshots[-1])
        if snapshots and rng.random() < 0.01:
            decider.restore(rng.choice(snapshots))
        events.append(decider.update({name: row[names.index(name)] for name in current_names}))
        assert decider.selected in [*current_names, None]
    assert_paired(filter(None, events))
    assert len(list_selected_channels(filter(None, events))) > 15
