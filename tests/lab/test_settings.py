import numpy as np
import pytest

import msprt_lite
from msprt_lite.lab import Settings, simulate

CHANNELS = ["it's", 'a "b"\\', "silence\n"]
IDENTITY = ((1, 0, 0), (0, 1, 0), (0, 0, 1))


def evaluate_code(code):
    return eval(code, {name: getattr(msprt_lite, name) for name in msprt_lite.__all__})


@pytest.mark.parametrize(
    "settings",
    [
        Settings(always_select=True, margin=0.5, onset_delay={"it's": 3}, release_delay=2),
        Settings(floor={"it's": 1, CHANNELS[1]: 2}, background=(CHANNELS[2],), refractory=9),
        Settings(means=IDENTITY, noise=(1, 1, 2), max_distance=4),
        Settings(weights=IDENTITY, biases=(0, 0.1, 0), missing=-1),
        Settings(transitions=np.full((3, 3), 0.01) + 0.97 * np.eye(3), gap=np.float64(3)),
    ],
)
def test_code_builds_the_same_decider(settings):
    samples = simulate(3, 300, gap=3, dwell=30).samples
    events = list(settings.decider(CHANNELS).run(samples))
    assert len(events) > 3
    code = settings.code(np.array(CHANNELS))
    assert list(evaluate_code(code).run(samples)) == events
    assert all(f"{name}=" in code for name in settings.get_explicit_values())


def test_fields_imply_their_evidence():
    assert "evidence=Bands(" in Settings(edges=(5,), noise=1).code(2)
    assert "evidence=Probabilities(" in Settings(floor=0, zero=-128).code(2)


@pytest.mark.parametrize(
    ("settings", "channels", "message"),
    [
        (Settings(evidence="probabilities", gap=1), 2, "gap is not a setting of Probabilities"),
        (Settings(window="hann"), 2, "window must be one of"),
        (Settings(weights=IDENTITY), 3, "Linear needs the setting biases"),
        (Settings(means=IDENTITY, noise=1), 2, "means needs 2 rows"),
        (Settings(), "left", "channels must be a list of names"),
    ],
)
def test_bad_settings_are_refused_with_the_cause(settings, channels, message):
    with pytest.raises((TypeError, ValueError), match=message):
        settings.code(channels)
