"""Classify a noisy light sensor from dusk to dawn, with a long time spent exactly on an edge.

Run from the repository's root: python3 -m examples.light
"""

import random

from msprt_lite import Bands, Decider

EDGES = [500, 2500]


def read_adc(rng):
    levels = [*range(3500, 2500, -2), *[2500] * 2000, *range(2500, 100, -2), *range(100, 3500, 2)]
    return [round(rng.gauss(level, 80)) for level in levels]


def main(seed=1):
    readings = read_adc(random.Random(seed))
    light = Decider(["dark", "dim", "bright"], evidence=Bands(EDGES))
    print("decider:", *[event.selected for event in light.run(readings)])

    bands = [sum(reading > edge for edge in EDGES) for reading in readings]
    print("raw changes:", sum(previous != band for previous, band in zip(bands, bands[1:])))


if __name__ == "__main__":
    main()
