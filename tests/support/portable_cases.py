"""Streams and a replay loop that run unchanged on every runtime.

Readings are multiples of a power of two, so even 30-bit floats hold them exactly.
"""

import json

SEGMENT_LENGTH, CALL_COUNT = 70, 560
SNAPSHOT_STEP = 290  # among packets and uneven intervals
LEVELS = -60, -66, -90  # Unequal rivals: the weakest one's probability underflows.


def generate_noise(state):
    """Yield integers with a standard deviation of 64, using no long integers."""
    while True:
        total = 0
        for _ in range(3):
            state = (state * 1021 + 24631) % 1048573
            total += state % 129 - 64
        yield total


def generate_sample(kind, true_index, noise):
    levels = [LEVELS[(i - true_index) % 3] + next(noise) / 32 for i in range(3)]
    if kind == "probabilities":
        return [max(x + 72, 0) / 32 for x in levels]
    if kind == "likelihoods":
        return [(x + 60) / 4 for x in levels]
    return [levels[0]] if kind == "scalar" else levels


def generate_calls(kind):
    """Return (sample, elapsed) pairs: complete samples, and each kind of irregularity in turn."""
    noise, calls = generate_noise(1), []
    for step in range(CALL_COUNT):
        sample, elapsed = generate_sample(kind, step // SEGMENT_LENGTH % 3, noise), 1
        phase, index, choice = step // 40, next(noise) % len(sample), next(noise) % 4
        if phase == 4:
            sample[index] = (None, float("nan"), 8192.0, sample[index])[choice]
        elif phase == 7:
            elapsed = (0, 0.25, 1, 2.5)[choice]
            if kind not in ("scalar", "features"):
                sample = {index: sample[index]}
        elif phase == 10:
            sample = (
                None if step % 40 < 15 else [None if i == 2 else x for i, x in enumerate(sample)]
            )
        calls.append((sample, elapsed))
    return calls


def apply_controls(decider, step):
    if step in (100, 125, 270, 330):
        decider.set_enabled(1, step in (125, 330))
    elif step in (220, 240):
        decider.force_selection(2 if step == 220 else None)
    elif step == 450:
        decider.configure(confidence=0.9, onset_delay=4)


def replay_case(decider, calls, has_controls, snapshot=None):
    """Return the results as JSON. With a snapshot, continue from SNAPSHOT_STEP."""
    events = []
    if snapshot:
        decider.restore(json.loads(snapshot))
    for step in range(SNAPSHOT_STEP if snapshot else 0, len(calls)):
        if step == SNAPSHOT_STEP:
            snapshot = json.dumps(decider.snapshot())
        if has_controls:
            apply_controls(decider, step)
        event = decider.update(*calls[step])
        if event:
            events.append([event.step, event.selected, event.reason])
    result = {"events": events, "posterior": decider.posterior(), "snapshot": snapshot}
    return json.dumps(dict(result, gap=decider.learned().get("gap")))
