"""Centroids evidence and fit_centroids."""

import math
import random

import numpy as np
import pytest
from deciders import compute_softmax, create_cumulative_decider
from streams import collect_selections, generate_noisy_rows, parametrize, parametrize_seed

from msprt_lite import Centroids, Decider, fit_centroids

MEANS = {"a": [0, 10], "b": [2, 10]}


def test_evidence_is_the_gaussian_log_likelihood():
    decider = create_cumulative_decider(Centroids(MEANS, [2, 4], max_distance=2), ["b", "a"])
    decider.update([0.5, 12])
    distances = [0.75**2 + 0.25, 0.25**2 + 0.25, 4]
    assert decider.posterior() == pytest.approx(compute_softmax([-d / 2 for d in distances]))


def test_missing_feature_is_left_out_of_every_distance():
    decider = create_cumulative_decider(Centroids(MEANS, 1, max_distance=2), ["a", "b"])
    decider.update([0, None])
    assert decider.posterior() == pytest.approx(compute_softmax([0, -2, -1]))


@parametrize("dwell", 4, 5000)
def test_one_outlier_gives_no_event_and_two_samples_switch(dwell):
    decider = Decider(["a", "b"], evidence=Centroids(MEANS, 0.1, max_distance=5))
    collect_selections(decider, ([MEANS["b"]] * dwell + [MEANS["a"]] * dwell) * (1 + 400 // dwell))
    assert not list(decider.run([[1e30, -1e30]] + [MEANS["a"]] * 3))
    assert collect_selections(decider, [MEANS["b"]] * 2) == ["a", "b"]


def test_timeout_applies_when_no_feature_arrives():
    decider = Decider(["a", "b"], evidence=Centroids(MEANS, 0.1), timeout=3)
    assert collect_selections(decider, [[2, None]] * 9 + [None] * 3)[-4:] == ["b"] * 3 + [None]


@parametrize_seed
@parametrize("example_count", 5, 50)
def test_fit_recognises_its_classes_and_rejects_another(seed, example_count):
    rng, levels = random.Random(seed), {"a": (0, 0, 0), "b": (12, 0, 0), None: (0, 15, 15)}
    examples = {name: generate_noisy_rows(rng, levels[name], example_count, 1) for name in "ab"}
    decider = Decider(["a", "b"], evidence=fit_centroids(examples))
    for name in "a", None, "b", "a":
        assert set(
            collect_selections(decider, generate_noisy_rows(rng, levels[name], 200, 1))[4:]
        ) == {name}


def test_fit_gives_the_means_and_the_pooled_noise():
    evidence = fit_centroids({"a": np.array([[1, 0], [3, 4]]), "b": [[8, 0], (10, 4), [9, None]]})
    assert evidence.means == {"a": [2, 2], "b": [9, 2]}
    assert evidence.noise == pytest.approx([math.sqrt(4 / 3), math.sqrt(8)])


@parametrize("constant", 0, 0.1, 1023)
def test_fit_accepts_constant_features(constant):
    evidence = fit_centroids({"a": [[constant, 0]] * 3, "b": [[constant, 1]] * 3})
    decider = Decider(["a", "b"], evidence=evidence)
    rows = [[constant + 0.01, x] for x in (0.05, 0.95, 7) for _ in range(5)]
    assert [event.selected for event in decider.run(rows)] == ["a", "b", None]


def test_fit_accepts_bare_numbers():
    assert fit_centroids({"a": [1, 3], "b": [7, 9]}).means == {"a": [2], "b": [8]}


@parametrize(
    "examples, cause",
    ([[1], [2]], "examples must be a dict"),
    ({}, "examples must be a dict"),
    ({"a": [[1], [2]], "b": [[1]]}, "'b' needs at least 2 examples, got 1"),
    ({"a": [[1], [2, 3]]}, "'a' must have 1 features, got 2"),
    ({"a": [[1], [2]], "b": [[1, 2]] * 2}, "'b' must have 1 features, got 2"),
    ({"a": [[1, None], [2, math.nan]]}, "'a' have no reading of feature 1"),
    ({"a": [["x"], [2]]}, "'x'"),
)
def test_invalid_examples_are_named(examples, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        fit_centroids(examples)
