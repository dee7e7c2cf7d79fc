"""IntDecider's behaviour, on the Python that runs the tests."""

import copy
import pickle
from array import array
from itertools import product
from statistics import geometric_mean

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.boards import compute_loss_ratio
from msprt_lite import IntDecider
from msprt_lite.integer import _evaluate_product

READINGS = st.integers(-32768, 65535)


def collect_selections(decider, samples):
    selections = []
    for sample in samples:
        previous = decider.selected
        assert decider.update(sample) is (decider.selected != previous)
        selections.append(decider.selected)
    return selections


def generate_samples(true_indices, channel_count, gap, noise):
    levels = gap * np.eye(channel_count)[true_indices]
    return np.random.default_rng(1).normal(levels, noise).round().astype(int).tolist()


@pytest.mark.parametrize(("gap", "noise"), [(70, 100), (2, 1), (20000, 5000), (10, 100)])
def test_tracks_the_true_channel_with_few_false_selections(gap, noise):
    true_indices = np.repeat([0, 3, 1, 2] * 2, max(400, 200 * noise**2 // gap**2))
    selections = collect_selections(
        IntDecider(4, gap=gap, noise=noise), generate_samples(true_indices, 4, gap, noise)
    )
    assert np.mean(np.array(selections) == true_indices) > 0.85
    assert sum(a != b for a, b in zip(selections, selections[1:])) <= 12


def test_loss_is_close_to_the_float_decider():
    # A few false selections can double one stream's loss, so the bound is on the geometric mean.
    cases = product([3, 8], [0.7, 1.5, 4], [150, 1000])
    ratios = [compute_loss_ratio(*case, segment_count=80) for case in cases]
    assert geometric_mean(ratios) <= 1.2, ratios


def test_selects_nothing_while_channels_tie():
    assert set(collect_selections(IntDecider(3, gap=70, noise=100), [[9, 9, 0]] * 500)) == {None}


def test_delay_does_not_depend_on_the_previous_segment_length():
    delays = []
    for length in (50, 5000):
        samples = [[70, 0]] * length + [[0, 70]] * 100
        delays.append(
            collect_selections(IntDecider(2, gap=70, noise=100), samples).index(1) - length
        )
    assert delays[0] == delays[1]


@pytest.mark.parametrize("noise", [1, 100])
def test_selection_is_kept_while_the_leader_alternates(noise):
    samples = [[100, 0]] * 20 + [[50, 50]] + [[40, 60], [60, 40]] * 200
    assert set(collect_selections(IntDecider(2, gap=100, noise=noise), samples)[20:]) == {0}


def test_longer_dwell_increases_the_delay():
    samples = [[70, 0]] * 100 + [[0, 70]] * 100
    short, long = (IntDecider(2, gap=70, noise=100, dwell=dwell) for dwell in (100, 100_000))
    assert collect_selections(short, samples).index(1) < collect_selections(long, samples).index(1)


@pytest.mark.parametrize(("gap", "noise"), [(70, 100), (400, 100), (100, 1)])
@pytest.mark.parametrize("outlier", [[0, 65535], [-32768, 0], [0, 1500]])
@pytest.mark.parametrize("step", [0, 1, 2, 30])
def test_single_outlier_causes_no_selection(gap, noise, outlier, step):
    samples = [[gap, 0]] * step + [outlier] + [[gap, 0]] * 30
    selections = collect_selections(IntDecider(2, gap=gap, noise=noise), samples)
    assert 1 not in selections
    assert selections[-1] == 0


def test_second_consecutive_outlier_is_accepted():
    samples = [[70, 0]] * 30 + [[70, 30000]] * 2
    assert collect_selections(IntDecider(2, gap=70, noise=100), samples)[-2:] == [0, 1]


def test_selects_despite_a_fast_common_drift():
    samples = [[900 * step, 900 * step + 70] for step in range(60)]
    assert collect_selections(IntDecider(2, gap=70, noise=100), samples)[-1] == 1


@given(st.lists(st.lists(READINGS, min_size=3, max_size=3), max_size=40))
def test_recovers_from_any_readings(samples):
    samples += [[0, 0, 70]] * 25
    assert collect_selections(IntDecider(3, gap=70, noise=100), samples)[-1] == 2


@pytest.mark.parametrize("code", "bBhHiIlLqQ")
def test_every_sample_type_gives_the_same_selections(code):
    samples = np.clip(generate_samples(np.repeat([0, 1, 2], 50), 3, 20, 20), 0, 127).tolist()
    expected = collect_selections(IntDecider(3, gap=20, noise=20), samples)
    assert {0, 1, 2} <= set(expected)
    for convert in (tuple, lambda row: array(code, row), lambda row: np.array(row, code)):
        assert (
            collect_selections(IntDecider(3, gap=20, noise=20), map(convert, samples)) == expected
        )


def test_copy_continues_like_the_original():
    samples = generate_samples(np.repeat([0, 1], 100), 2, 70, 100)
    decider = IntDecider(["a", "b"], gap=70, noise=100)
    collect_selections(decider, samples[:105])
    copies = copy.deepcopy(decider), pickle.loads(pickle.dumps(decider))
    expected = collect_selections(decider, samples[105:])
    assert [collect_selections(other, samples[105:]) for other in copies] == [expected] * 2


@pytest.mark.parametrize(
    ("settings", "error", "cause"),
    [
        ({"channels": 1}, ValueError, "channels"),
        ({"channels": 10**9}, ValueError, "channels"),
        ({"channels": "abc"}, ValueError, "channels"),
        ({"channels": ["a", "a"]}, ValueError, "distinct"),
        ({"channels": ["a", None]}, ValueError, "names"),
        ({"gap": 0.7}, TypeError, "integers"),
        ({"gap": 0}, ValueError, "1 or more"),
        ({"noise": -1}, ValueError, "1 or more"),
        ({"dwell": 0}, ValueError, "1 or more"),
        ({"gap": 100_000}, ValueError, "range"),
        ({"dwell": 10}, ValueError, "ever to select"),
        ({"gap": 1, "noise": 30000}, ValueError, "overflow"),
    ],
)
def test_invalid_settings_are_rejected(settings, error, cause):
    with pytest.raises(error, match=cause):
        IntDecider(**{"channels": 3, "gap": 70, "noise": 100, **settings})


@given(st.integers(1, 10**12), st.lists(st.integers(-98303, 98303).filter(bool), max_size=9))
def test_products_in_small_integers_equal_long_integer_arithmetic(expected, operands):
    mantissa, shift = _evaluate_product(expected, *operands)
    for operand in operands:
        expected = expected * operand if operand > 0 else expected // -operand
    assert (mantissa, shift > 0) == (expected >> shift, expected >= 2**29)
