"""Fit the estimator's constants by CMA-ES, from their values in the source.

python -m benchmarks.search [--recordings DIRECTORY] [--generations N] [--write]
"""

import argparse
import re
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cma
import numpy as np

from .search_cases import compute_loss, generate_cases
from .search_model import MODULES, create_constants, run_decider

GROUP_WEIGHTS = {"common": 1.4, "uncommon": 0.5, "scenarios": 1.0, "history": 1.0, "recorded": 3.0}
SUITE_COUNT = 6  # The generations take turns on these, so that no one draw is fitted.
FAULT_LOG_RATIO = 0.35  # A case costs more beyond this: the worst case matters too.
MIN_LOG_RATIO, MAX_LOG_RATIO = -0.3, 1.8  # No single case may dominate.
PROBE_COST = 0.08  # Of the fraction of rows in a probe, which take longer.
# The initial step, as a fraction of the value, by a part of the name.
STEP_SIZES = {"THRESHOLD": 0.1, "_Z": 0.1, "DEPTH": 0.15, "MIN_LOG": 0.12, "ALLOWANCE": 0.15}


def evaluate_cases(cases, values):
    """Return each case's loss over its reference, and its fraction of rows in a probe."""
    constants, results = create_constants(**values), []
    for case in cases:
        selections, probe_fraction = run_decider(case.rows, case.is_levels, constants)
        loss = compute_loss(case.labels, selections[-len(case.labels) :])
        results.append((loss / case.reference_loss, probe_fraction))
    return np.array(results).T


def compute_objective(cases, values):
    ratios, probe_fractions = evaluate_cases(cases, values)
    costs = np.clip(np.log(ratios), MIN_LOG_RATIO, MAX_LOG_RATIO)
    excess = np.maximum(costs - FAULT_LOG_RATIO, 0)
    costs += 0.3 * excess + 0.7 * excess**2 + PROBE_COST * probe_fractions
    groups = np.array([case.group for case in cases])
    names = sorted(set(groups))
    means = [costs[groups == name].mean() for name in names]
    return np.average(means, weights=[GROUP_WEIGHTS[name] for name in names])


def format_summary(cases, values):
    (ratios, probe_fractions), groups = evaluate_cases(cases, values), [x.group for x in cases]
    parts = []
    for name in dict.fromkeys(groups):
        group = ratios[np.array(groups) == name]
        parts.append(f"{name} {np.exp(np.log(group).mean()):.3f} ({group.max():.1f})")
    return ", ".join([*parts, f"in a probe {probe_fractions.mean():.2f}"])


def search_constants(suites, generation_count, start):
    steps = [next((x for key, x in STEP_SIZES.items() if key in name), 0.25) for name in start]

    def decode_point(point):
        return dict(zip(start, np.exp(point * steps) * list(start.values())))

    options = {"popsize": 14, "CMA_diagonal": True, "seed": 1, "verbose": -9}
    strategy = cma.CMAEvolutionStrategy(np.zeros(len(start)), 0.5, options)
    with ThreadPoolExecutor(2) as pool:
        for generation in range(generation_count):
            points, cases = strategy.ask(), suites[generation % len(suites)]
            candidates = map(decode_point, points)
            strategy.tell(points, list(pool.map(partial(compute_objective, cases), candidates)))
    return {name: float(f"{value:.2g}") for name, value in decode_point(strategy.mean).items()}


def write_constants(values):
    for name, value in values.items():
        path = Path(MODULES[name].__file__)
        path.write_text(re.sub(rf"(?m)^{name} = \S+", f"{name} = {value}", path.read_text()))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "--recordings", type=Path, metavar="DIRECTORY", help="subdirectories have calibration.csv"
    )
    parser.add_argument("--generations", type=int, default=90, metavar="N")
    parser.add_argument("--write", action="store_true", help="put the values in the source")
    options = parser.parse_args()
    held_out, *suites = [generate_cases(i, options.recordings) for i in range(SUITE_COUNT + 1)]
    start = {name: getattr(module, name) for name, module in MODULES.items()}
    print("Before, on other seeds:", format_summary(held_out, start), flush=True)
    values = search_constants(suites, options.generations, start)
    print("After:", format_summary(held_out, values), values, sep="\n")
    if options.write:
        write_constants(values)


if __name__ == "__main__":
    main()
