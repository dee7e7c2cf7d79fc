"""The paper's rewards and power law through `Decider`, and the command that redraws its figures."""

import math
from functools import partial
from itertools import chain, repeat

import numpy as np
import pytest

from msprt_lite import Cumulative, Decider, Gaussian, decision_time
from msprt_lite.lab.cli.main import main
from msprt_lite.lab.paper import accumulators, experiment, figures


def test_epoch_2_rewards_match_published_values():
    published = {
        "Rectangular, 700 ms": 156,
        "Rectangular, adaptive, k = 0.5": 102,
        "Rectangular, adaptive, k = 1": 146,
        "Exponential, n = 0.25": -102,
        "Exponential, n = 0.5": 27,
        "Exponential, n = 1": 110,
        "Exponential, n = 2": 128,
        "Exponential, n = 5": 89,
    }
    outcomes = experiment.measure_mechanisms([experiment.TABLE[name] for name in published], runs=3)
    rewards = {name: outcome.get_mean_reward() for name, outcome in zip(published, outcomes)}
    assert rewards == pytest.approx(published, abs=15)


def test_markov_at_confidence_one_half_doubles_published_reward():
    markov = experiment.TABLE["Markov, dwell 1000 ms, theta = ln 2"]
    assert experiment.measure_mechanisms([markov], runs=3)[0].get_mean_reward() >= 2 * 156


@pytest.mark.parametrize("channels", [2, 3, 4, 8, 16, 32])
def test_power_law_holds_for_any_channel_count(channels):
    d_prime, rng = 0.3, np.random.default_rng(channels)
    draw = partial(rng.normal, [d_prime] + [0] * (channels - 1), 1, (1000, channels))
    rows = chain.from_iterable(draw().tolist() for _ in repeat(None))
    evidence, confidence = Gaussian(d_prime, 1, clip=None), math.exp(-experiment.THETA)
    decider = Decider(channels, evidence=evidence, window=Cumulative(), confidence=confidence)
    observed = np.mean([decider.decide(rows).step for _ in range(600)])
    assert decision_time(d_prime, 1, channels) == pytest.approx(observed, rel=0.1)


def test_race_never_deselects_and_leaky_accumulators_do():
    evidence = np.repeat([[1.0, 0, 0], [0, 1.0, 0]], 10, axis=0)[None]
    assert accumulators.run_race(evidence, 2.5).tolist() == [[-1] * 2 + [0] * 18]
    assert (accumulators.run_race(evidence, 99) == -1).all()
    selected = accumulators.run_leaky_competing(evidence, 1.6, leak=0.5, inhibition=0.5)
    assert selected.tolist() == [[-1] * 2 + [0] * 8 + [-1] * 4 + [1] * 6]


def test_command_prints_table_and_draws_labelled_figures(monkeypatch, tmp_path, capsys):
    for module in experiment, figures:  # A few cells of the grid, for speed.
        for name, indices in ("GAPS", [-1]), ("NOISES", [0, -1]), ("LAW_GAPS", [0, -1]):
            monkeypatch.setattr(module, name, getattr(module, name)[indices])
    drawn, draw = [], figures.draw_figures
    monkeypatch.setattr(
        figures, "draw_figures", lambda results: drawn.extend(draw(results)) or drawn
    )
    assert main(["paper", "--runs", "6", "--jobs", "1", "--out", str(tmp_path / "new")]) == 0
    output = capsys.readouterr().out
    assert all(name in output for name in [*experiment.TABLE, *list(experiment.VARIANTS)[1:]])
    factor, exponent = output.split("Decision time: ")[1].split(" ms")[0].split(" x gap^")
    assert (float(factor), float(exponent)) == pytest.approx(experiment.LAW, rel=0.1)
    assert len(list(tmp_path.glob("new/figure[1-7].png"))) == 7
    assert all(axes.get_ylabel() for figure in drawn for axes in figure.axes)


@pytest.mark.parametrize("option", ["--runs=1", "--runs=9999999", "--jobs=0", "--seed=-1"])
def test_invalid_option_gives_one_line_error(option, tmp_path, capsys):
    assert main(["paper", option, "--out", str(tmp_path)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert option[2:6] in line
