"""`predict` against long runs where errors can be counted, and against theory where they cannot."""

import math
import pickle

import pytest

import msprt_lite
from benchmarks.predictions import compare_prediction, generate_cases, observe_decider
from msprt_lite import Cumulative, Decider, Exponential, Gaussian, Markov
from msprt_lite.lab import Settings, predict, prediction, recommend, theory
from msprt_lite.lab.cli.main import main

SIGNAL = ["predict", "--channels=3", "--gap=2", "--noise=2", "--rate=100"]


def build_markov_decider(channels=3, **settings):
    evidence = Gaussian(2.0, 1.0, clip=None)
    return Decider(channels, evidence=evidence, window=Markov(500), confidence=0.85, **settings)


@pytest.mark.parametrize(
    ("name", "channels", "d_prime"),
    [
        ("Exponential", 2, 0.2),
        ("Markov", 8, 1.0),
        ("Rectangular", 4, 1.0),
        ("Markov", 2, 3.0),
        ("No settings", 3, 1.0),
    ],
)
def test_prediction_matches_a_long_run(name, channels, d_prime):
    settings = dict(generate_cases(channels, d_prime))[name]
    delay, false_rate, _ = compare_prediction(settings, channels, d_prime, 1_000_000)
    assert delay == pytest.approx(1, abs=0.15)
    if name != "No settings":  # Its false selections are too few to count.
        assert 1 / 1.5 < false_rate < 1.5


@pytest.mark.parametrize(
    ("d_prime", "length", "confidence", "release"),
    [(1.0, 10, 0.9, 0.5), (1.0, 30, 0.95, 0.95), (0.5, 120, 0.9, 0.0)],
)
def test_prediction_matches_theory_at_rare_rates(d_prime, length, confidence, release):
    evidence, window = Gaussian(d_prime, 1, clip=None), Exponential(length)
    decider = Decider(2, evidence=evidence, window=window, confidence=confidence, release=release)
    result = predict(decider, d_prime, 1)
    delay, false_rate = theory.exponential_window(d_prime, length, confidence, release)
    assert result.delay == pytest.approx(delay, rel=0.07)
    assert result.false_per_hour == pytest.approx(3600 * false_rate, rel=0.3)


def test_recommended_settings_are_just_under_target():
    thresholds = Settings(confidence=0.9)
    settings, result = recommend(4, 1.0, 1.0, false_per_hour=1, rate=1, settings=thresholds)
    assert settings.confidence == 0.9
    delay, false_rate, _ = observe_decider(settings, 4, 1.0, 500, 1_000_000)
    assert 0.4 < false_rate * 3600 < 1.1
    assert result.delay == pytest.approx(delay, rel=0.15)


def test_trivial_target_gives_minimal_delay():
    assert recommend(2, 20.0, 1.0, false_per_hour=1)[1].delay < 2


def test_prediction_ignores_names_scales_with_rate_and_keeps_decider():
    named = build_markov_decider(["a", "b", "c"])
    named.update([9.0, 0.0, 0.0])
    before = pickle.dumps(named)
    slow, fast = predict(build_markov_decider(), 2.0, 1.0), predict(named, 2.0, 1.0, rate=10)
    assert pickle.dumps(named) == before
    assert fast.delay == pytest.approx(slow.delay / 10)
    assert fast.false_per_hour == pytest.approx(slow.false_per_hour * 10)
    assert slow.delay < slow.delay_95
    assert 0 < slow.detours < 0.2


def test_expired_hold_adds_no_delay(monkeypatch):
    monkeypatch.setattr(prediction, "_TRIAL_RANGE", (300, 300))
    assert (
        predict(build_markov_decider(hold=100), 2, 1).delay_95
        <= predict(build_markov_decider(), 2, 1).delay_95 + 2
    )


def test_cumulative_window_is_refused(monkeypatch):
    monkeypatch.setattr(prediction, "MAX_DELAY", 500)
    with pytest.raises(ValueError, match="never forgets"):
        predict(Decider(3, evidence=Gaussian(1, 1), window=Cumulative()), 1, 1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: predict(build_markov_decider(), 0, 1), "gap"),
        (lambda: predict(build_markov_decider(), 1, math.nan), "noise"),
        (lambda: predict(build_markov_decider(65), 1, 1), "64 channels"),
        (lambda: predict(build_markov_decider(), 2, 1, stay=1e9), "stay"),
        (lambda: predict(build_markov_decider(), 2, 1, stay=2), "does not settle"),
        (lambda: predict(Decider(2, evidence=Gaussian(1, 1, floor=0.5)), 1, 1), "floor"),
        (lambda: predict(Decider(3, background=[0]), 1, 1), "background"),
        (lambda: recommend(3, 1, 1, false_per_hour=0), "false_per_hour"),
        (lambda: recommend(3, 1, 1, false_per_hour=1e-30), "at least"),
        (lambda: recommend(3, 1, 1, false_per_hour=1, settings=Settings(size=9)), "window"),
    ],
)
def test_invalid_input_error_names_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_command_prints_code_of_predicted_decider(capsys):
    assert main([*SIGNAL, "--false-per-hour=1"]) == 0
    code, delay, false_rate, _ = capsys.readouterr().out.splitlines()
    decider = eval(code, {name: getattr(msprt_lite, name) for name in msprt_lite.__all__})
    result = predict(decider, 2, 2, rate=100)
    assert f"{result.delay:.3g} s" in delay
    assert f"{result.false_per_hour:.3g} an hour" in false_rate
    assert result.false_per_hour <= 1


def test_command_prints_bound_for_unresolved_rate(capsys):
    assert main([*SIGNAL, "--gap=60", "--length=5"]) == 0
    assert "under 3.6e-07 an hour" in capsys.readouterr().out


def test_learn_option_omits_gap_and_noise(monkeypatch, capsys):
    monkeypatch.setattr(prediction, "_TRIAL_RANGE", (50, 50))
    assert main([*SIGNAL, "--learn", "--stay=5"]) == 0
    code, *_, note = capsys.readouterr().out.splitlines()
    assert code == "Decider(3)"
    assert "every 5 s" in note


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["predict", "--channels=3", "--rate=1"], "--gap and --noise"),
        ([*SIGNAL, "--learn", "--false-per-hour=1"], "leave out --learn"),
        ([*SIGNAL, "--offsets=1,2,3"], "leave out --offsets"),
        ([*SIGNAL, "--learn", "--evidence=probabilities"], "simulates levels"),
        ([*SIGNAL, "--edges=1,2"], "leave out --edges"),
        ([*SIGNAL, "--noise=1,2"], "one --noise"),
        ([*SIGNAL, "--channels=1"], "2 to 64 channels"),
        ([*SIGNAL, "--seed=-1"], "seed"),
    ],
)
def test_invalid_option_gives_one_line_error(arguments, cause, capsys):
    assert main(arguments) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
