"""Debounce a push button that is polled at 1 kHz.

Run from the repository's root: python3 -m examples.button
"""

import random

from msprt_lite import Bands, Decider

PERIOD_S, BOUNCE_SAMPLES, PRESS_COUNT = 0.001, 5, 10


def read_pin(rng):
    """Stand in for a pin: each press and release starts with contact bounce."""
    yield from [False] * 100
    for is_pressed in (True, False) * PRESS_COUNT:
        yield from [rng.random() < 0.5 for _ in range(BOUNCE_SAMPLES)]
        yield from [is_pressed] * rng.randint(50, 200)


def main(seed=1):
    levels = list(read_pin(random.Random(seed)))
    button = Decider(["released", "pressed"], evidence=Bands([0.5]), onset_delay=0.005)
    events = [button.update(level, elapsed=PERIOD_S) for level in levels]

    print("presses:", PRESS_COUNT)
    print("decider:", sum(event.selected == "pressed" for event in events if event))
    print("rising edges:", sum(now > previous for previous, now in zip(levels, levels[1:])))


if __name__ == "__main__":
    main()
