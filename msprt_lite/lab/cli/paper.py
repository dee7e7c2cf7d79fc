"""Rerun the paper's experiments: print its table beside ours, and redraw figures 1 to 7.

The paper is Nunes and Gurney, "Multi-alternative decision-making with non-stationary inputs", 2016.
"""

from __future__ import annotations

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, default="figures", metavar="DIRECTORY", help="default: %(default)s")
    add("--runs", type=int, default=24, metavar="N", help="in each cell (default: %(default)s)")
    add("--jobs", type=int, metavar="N", help="processes (default: one for each core)")
    add("--seed", type=int, default=0, metavar="N", help="default: %(default)s")


def run_command(options: argparse.Namespace) -> None:
    from ..paper import experiment, figures

    options.out.mkdir(parents=True, exist_ok=True)  # Fail now, not after the runs.
    results = experiment.run_experiments(options.runs, seed=options.seed, jobs=options.jobs)
    for number, figure in enumerate(figures.draw_figures(results), 1):
        figure.savefig(options.out / f"figure{number}.png")

    def print_row(title: str, *cells: object) -> None:
        print(f"| {title:36} |", *(f"{cell:>10} |" for cell in cells))

    def print_header(title: str, *names: str) -> None:
        print_row(title, *names)
        print_row("-" * 36, *["-" * 9 + ":"] * len(names))

    def format_reward(outcome: experiment.Outcome) -> str:
        return f"{outcome.get_mean_reward():.0f} +- {outcome.get_standard_error():.0f}"

    print_header("Epoch-2 reward", "Paper", "Ours")
    for name, outcome in results.table.items():
        print_row(name, experiment.TABLE[name].published or "", format_reward(outcome))
    print()
    print_header("Variants of the gain experiment", *(f"k = {gain}" for gain in experiment.GAINS))
    print_row("the paper's figures", *experiment.GAINS.values())
    for variant in dict.fromkeys(variant for variant, _ in results.gain_table):
        print_row(
            variant,
            *(format_reward(results.gain_table[variant, gain]) for gain in experiment.GAINS),
        )
    format_law = "{:.1f} x gap^{:.2f} ms".format
    fitted, published = format_law(*results.fit_power_law()), format_law(*experiment.LAW)
    print(f"\nDecision time: {fitted}; the paper has {published}.")
    print(f"Wrong decisions in those trials: {results.trials[:, 1].mean():.1%}.")
    print(f"Figures 1 to 7 are in {options.out}.")
