"""Rewrite 2-cases.jsonl. Once format 2 is released, a change of fields needs format 3 instead.

PYTHONPATH=. python tests/support/snapshots/write_format_2.py
"""

import json
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
from combinations import generate_irregular_calls
from deciders import create_from_source, list_state_fields

# Together these have every stage that has state.
ARGUMENTS = [
    "",
    "window=Rectangular(10), hold=7, timeout=9",
    "evidence=Gaussian(2, 1), window=Cumulative(), onset_delay=3",
    "evidence=Probabilities(), window=Exponential(), background=[2]",
    "evidence=Probabilities(floor=0.5), window=Markov(50)",
    "evidence=Bands([3, 9])",
    "evidence=Centroids([[2, 0, 0], [0, 2, 0], [0, 0, 2]], 1)",
    "evidence=Linear([[2, 0, 0], [0, 2, 0], [0, 0, 2]], [-2, -2, -2])",
]


def create_case(arguments):
    decider = create_from_source(3, arguments)
    for call in generate_irregular_calls(1, decider._settings[0], 145):  # ends among packets
        decider.update(*call)
    return {
        "arguments": arguments,
        "snapshot": decider.snapshot(),
        "fields": list_state_fields(decider),
        "posterior": decider.posterior(),
    }


if __name__ == "__main__":
    lines = [json.dumps(create_case(arguments)) + "\n" for arguments in ARGUMENTS]
    Path(__file__).with_name("2-cases.jsonl").write_text("".join(lines))
