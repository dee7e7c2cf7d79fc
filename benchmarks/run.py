"""Measure the figures in the docs. Needs what ./check installs."""

import argparse
import sys
import time
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path[:1] = [str(ROOT), str(ROOT / "tests/support")]

from benchmarks.tables import publish_tables  # noqa: E402

# Each part is a module with `PAGE`, its page in docs/, and `generate_tables(options)`.
PARTS = "speed", "logs", "quality", "soak", "boards", "predictions", "paper", "tuning", "dataframes"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", metavar="part", help=f"{', '.join(PARTS)} (default: all)"
    )
    parser.add_argument(
        "--recordings",
        type=Path,
        metavar="DIRECTORY",
        help="for quality: each subdirectory has calibration.csv and test.csv",
    )
    parser.add_argument(
        "--reference", type=Path, metavar="DIRECTORY", help="for logs: a checkout to compare with"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="put the tables in docs/")
    mode.add_argument("--quick", action="store_true", help="rough figures from shorter runs")
    options = parser.parse_args()
    for name in set(options.parts) - set(PARTS):
        parser.error(f"no part is called {name!r}; choose from {', '.join(PARTS)}")
    if options.recordings and not any(options.recordings.glob("*/test.csv")):
        parser.error(f"no directory in {options.recordings} has a test.csv")
    for name in options.parts or PARTS:
        part, start_time = import_module(f"benchmarks.{name}"), time.monotonic()
        publish_tables(part.generate_tables(options), part.PAGE, options.write)
        print(f"{name} took {time.monotonic() - start_time:.0f} s\n", file=sys.stderr)


if __name__ == "__main__":
    main()
