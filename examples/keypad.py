"""Read five keys on one ADC pin. On its way, the voltage passes through the other keys' bands.

Run from the repository's root: python3 -m examples.keypad
"""

import random

from msprt_lite import Bands, Decider

LEVELS = {"right": 0, "up": 580, "down": 1320, "left": 2020, "select": 2960, "idle": 4095}
EDGES = [290, 950, 1670, 2490, 3530]  # halfway between the levels
PRESSED = ["up", "up", "right", "select", "down", "left", "right"]


def read_adc(rng):
    """Stand in for a resistor ladder with a capacitor."""
    level = LEVELS["idle"]
    for key in PRESSED:
        for name in ["idle"] * 50 + [key] * 15:
            level += 0.6 * (LEVELS[name] - level)
            yield round(rng.gauss(level, 30))


def main(seed=1):
    keypad = Decider(list(LEVELS), evidence=Bands(EDGES), background=["idle"])
    events = keypad.run(read_adc(random.Random(seed)))
    print("pressed:", *PRESSED)
    print("decider:", *[event.selected for event in events if event.selected])


if __name__ == "__main__":
    main()
