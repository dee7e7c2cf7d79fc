"""The tables of `msprt-lite paper`, for docs/theory.md."""

from msprt_lite.lab.paper import experiment

from .tables import format_table

PAGE = "theory.md"
RUN_COUNT, QUICK_RUN_COUNT = 24, 6


def generate_tables(options):
    results = experiment.run_experiments(QUICK_RUN_COUNT if options.quick else RUN_COUNT)
    rows = [
        [
            name.replace("theta", "θ"),
            experiment.TABLE[name].published or "",
            f"{outcome.get_mean_reward():.0f} ± {outcome.get_standard_error():.0f}",
        ]
        for name, outcome in results.table.items()
    ]
    yield format_table(["Epoch-2 reward", "Paper", "Ours, ± standard error"], *rows)
    variants = {}
    for (variant, _), outcome in results.gain_table.items():
        variants.setdefault(variant, [variant.capitalize()]).append(
            f"{outcome.get_mean_reward():.0f}"
        )
    yield format_table(
        ["Variant", *(f"k = {gain}" for gain in experiment.GAINS)], *variants.values()
    )
