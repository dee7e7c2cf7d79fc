import subprocess
import sys

import numpy as np
import pytest

from msprt_lite.lab import Score, simulate
from msprt_lite.lab.simulation.streams import KINDS, Shape, generate_stream

SHAPE = Shape(channel_count=3, d_prime=2, dwell=60, segment_count=80)


def get_run_lengths(values):
    return np.diff(np.flatnonzero(np.r_[True, values[1:] != values[:-1], True]))


def test_simulate_is_seeded_and_has_the_stated_levels():
    recording = simulate(2, 4000, gap=3, noise=0.5, dwell=100)
    assert recording == simulate(2, 4000, gap=3, noise=0.5, dwell=100)
    leads = [row[int(i)] - row[1 - int(i)] for row, i in zip(recording.samples, recording.labels)]
    assert sum(leads) / 4000 == pytest.approx(3, abs=0.05)
    assert Score().add(recording.labels, recording.labels).segment_count == pytest.approx(40, abs=6)


def test_simulate_does_not_import_numpy():
    script = "import sys, msprt_lite.lab as lab; lab.simulate(); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_simulate_refuses_a_string_of_channels():
    with pytest.raises(TypeError, match="channels must be a list of names"):
        simulate("left")


@pytest.mark.parametrize("kind_name", KINDS)
def test_stream_is_seeded_and_the_labelled_channel_reads_highest(kind_name):
    labels, readings = generate_stream(kind_name, SHAPE, seed=1)
    np.testing.assert_array_equal(readings, generate_stream(kind_name, SHAPE, seed=1).readings)
    assert len(get_run_lengths(labels)) == SHAPE.segment_count
    for label in range(SHAPE.channel_count):
        assert np.nanmean(readings[labels == label], axis=0).argmax() == label


def test_kinds_have_their_stated_property():
    def generate_kind(kind_name):
        return generate_stream(kind_name, SHAPE, seed=1)

    assert get_run_lengths(generate_kind("Rare events").labels)[1::2].max() <= 16
    assert get_run_lengths(generate_kind("Changes of tempo").labels).max() > 30 * SHAPE.dwell
    assert np.ptp(generate_kind("Distant constant channel").readings[:, 3]) == 0
    assert set(generate_kind("Sparse pulses").readings.flat) == {0, 1}
    assert np.median(get_run_lengths(generate_kind("Repeated samples").readings[:, 0])) >= 4
    assert generate_kind("Changes of scale").readings.max() > 30
    reception_rates = np.isfinite(generate_kind("Unequal reception rates").readings).mean(axis=0)
    assert reception_rates.max() > 4 * reception_rates.min()
