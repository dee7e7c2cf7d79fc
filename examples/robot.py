"""A robot selects its behaviour in a closed 1 kHz loop, from noisy readings of its needs.

Working on a need lowers it, so the needs are always close and the raw maximum chatters.
Run from the repository's root: python3 -m examples.robot
"""

import random

from msprt_lite import Decider

PERIOD_S, STEP_COUNT = 0.001, 20_000
START_UP_S = 0.05  # a behaviour does no work for this long after it starts
TANK_EMPTY_STEPS = range(5_000, 8_000)
BUMPER_STEPS = range(12_000, 12_200)


def create_arbiter():
    arbiter = Decider(["sweep", "mop", "charge", "stop"], always_select=True, hold=0.5)

    def select_behaviour(needs, has_water, is_bumper_pressed):
        arbiter.set_enabled("mop", has_water)
        arbiter.force_selection("stop" if is_bumper_pressed else None)
        arbiter.update(needs, elapsed=PERIOD_S)  # so `hold` is in seconds
        return arbiter.selected

    return select_behaviour


def select_maximum(needs, has_water, is_bumper_pressed):
    available = [name for name in needs if has_water or name != "mop"]
    return "stop" if is_bumper_pressed else max(available, key=needs.get)


def simulate_robot(select_behaviour, seed=1, noise=0.2):
    """Return the switches, the fraction of time at work, and the steps that broke a rule."""
    rng = random.Random(seed)
    needs = {"sweep": 1.0, "mop": 0.8, "charge": 0.6}
    running, running_s, switch_count, work_count, violation_count = None, 0.0, 0, 0, 0
    for step in range(STEP_COUNT):
        has_water, is_pressed = step not in TANK_EMPTY_STEPS, step in BUMPER_STEPS
        readings = {name: rng.gauss(need, noise) for name, need in needs.items()}
        behaviour = select_behaviour({**readings, "stop": 0.0}, has_water, is_pressed)
        violation_count += behaviour is None or (behaviour == "mop" and not has_water)
        violation_count += is_pressed and behaviour != "stop"

        if behaviour != running:
            running, running_s, switch_count = behaviour, 0.0, switch_count + 1
        running_s += PERIOD_S
        for name in needs:
            needs[name] += 0.1 * PERIOD_S
        if running in needs and running_s > START_UP_S:
            needs[running] -= 0.3 * PERIOD_S
            work_count += 1
    return switch_count, work_count / STEP_COUNT, violation_count


def main():
    for name, select_behaviour in ("raw maximum", select_maximum), ("decider", create_arbiter()):
        switch_count, work_fraction, violation_count = simulate_robot(select_behaviour)
        print(f"{name}: {switch_count} switches, {work_fraction:.0%} at work,", end=" ")
        print(f"{violation_count} violations")


if __name__ == "__main__":
    main()
