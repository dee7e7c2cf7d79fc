"""A model of your own: which of three detectors is near the source, from Poisson counts?

First in a stream where the source moves, then trial by trial, stopping as soon as it is sure.
Run from the repository's root: python3 -m examples.counts
"""

import math
import random

from msprt_lite import Cumulative, Decider, LogLikelihoods

DETECTORS, TRIALS = 3, 1000
BACKGROUND, NEAR = 2.0, 3.5  # mean counts in a sample


def draw_poisson(mean, rng):
    count = 0
    while (mean := mean - rng.expovariate(1.0)) > 0:
        count += 1
    return count


def draw_sample(source, rng):
    """For each detector, the log-likelihood ratio of "the source is here" to background."""
    counts = [draw_poisson(NEAR if i == source else BACKGROUND, rng) for i in range(DETECTORS)]
    return [count * math.log(NEAR / BACKGROUND) - (NEAR - BACKGROUND) for count in counts]


def track_source(rng):
    print("The source starts at detector 0, and moves to 2 at sample 300 and to 1 at 600.")
    decider = Decider(DETECTORS, evidence=LogLikelihoods())
    for event in decider.run(draw_sample(source, rng) for source in (0, 2, 1) for _ in range(300)):
        print(f"sample {event.step}: detector {event.selected}")


def run_trials(confidence, rng):
    # Within a trial the source does not move, so nothing should be forgotten.
    decider = Decider(
        DETECTORS, evidence=LogLikelihoods(), window=Cumulative(), confidence=confidence
    )
    right = samples = 0
    for _ in range(TRIALS):
        source = rng.randrange(DETECTORS)
        event = decider.decide(draw_sample(source, rng) for _ in range(200))
        right += event is not None and event.selected == source  # None: the samples ran out
        samples += event.step if event else 200
    print(f"confidence {confidence}: {right / TRIALS:.1%} right in {samples / TRIALS:.1f} samples")


def main(seed=1):
    rng = random.Random(seed)
    track_source(rng)
    for confidence in 0.8, 0.95, 0.99:
        run_trials(confidence, rng)


if __name__ == "__main__":
    main()
