"""Keyword spotting from a classifier's int8 scores: one event for each word, none for the rest.

Run from the repository's root: python3 -m examples.keywords
"""

import math
import random
from array import array

from msprt_lite import Decider, Probabilities

CLASSES = ["silence", "unknown", "yes", "no", "stop", "go"]
SPOKEN = ["go", "yes", "unknown", "yes", "stop", "no", "unknown", "go", "no", "stop"]
FLOORS = {"yes": 0, "no": 0, "stop": -30, "go": 40}  # 0 is a probability of one half
FRAME_S, PAUSE_FRAMES, WORD_FRAMES = 0.04, 100, 12


def classify_frame(label, rng):
    """Stand in for a quantised model: a softmax, where -128 is 0 and 127 is almost 1."""
    if rng.random() < 0.03:  # a click or a cough misleads it for one frame
        label = rng.choice(CLASSES)
    odds = [math.exp(rng.gauss(4.0 * (name == label), 0.8)) for name in CLASSES]
    return array("b", [round(255 * x / sum(odds)) - 128 for x in odds])


def main(seed=1):
    rng = random.Random(seed)
    labels = [x for word in SPOKEN for x in [word] * WORD_FRAMES + ["silence"] * PAUSE_FRAMES]
    frames = [classify_frame(label, rng) for label in labels]

    spotter = Decider(
        CLASSES,
        evidence=Probabilities(zero=-128, floor=FLOORS),
        background=["silence", "unknown"],
        onset_delay=0.1,
        refractory=1.0,
    )
    events = [spotter.update(scores, elapsed=FRAME_S) for scores in frames]

    maxima = [CLASSES[scores.index(max(scores))] for scores in frames]
    changes = [name for previous, name in zip([None, *maxima], maxima) if name != previous]
    print("spoken:", *[word for word in SPOKEN if word in FLOORS])
    print("decider:", *[event.selected for event in events if event and event.selected])
    print("raw maximum:", *[word for word in changes if word in FLOORS])


if __name__ == "__main__":
    main()
