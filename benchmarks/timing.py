"""The timed code. The same source runs on CPython and MicroPython; speed.py makes the tables.

A generator of cases takes a stream, and yields a label, a function that creates the function to
time, and a function that returns the arguments for a row index.
"""

import gc
import json
import math
import random
import sys
import time
from array import array

import msprt_lite as m

ROW_COUNT, BLOCK_LENGTH, DWELL = 1000, 50, 250
GAP, NOISE, LENGTH = 1.0, 1.0, 30
IS_MICROPYTHON = sys.implementation.name == "micropython"
GIVEN = m.Gaussian(GAP, NOISE)
PAPER = {"evidence": m.Gaussian(GAP, NOISE, clip=None), "confidence": 0.8, "release": 0.8}
DEFAULT, FIXED = "`Decider(n)`", "Given, `Exponential(30)`"
SETTINGS = {
    DEFAULT: {},
    "`Probabilities()`": {"evidence": m.Probabilities()},
    FIXED: {"evidence": GIVEN, "window": m.Exponential(LENGTH)},
    "Given, `Rectangular(30)`": {"evidence": GIVEN, "window": m.Rectangular(LENGTH)},
    "The paper's rule, `Exponential(30)`": dict(PAPER, window=m.Exponential(LENGTH)),
    "The paper's rule, `Rectangular(30)`": dict(PAPER, window=m.Rectangular(LENGTH)),
}
REFERENCE = "reference"  # The label of the case that the others are divided by.


class PlainLoop:
    """The paper's exponential window and threshold, with no checks on the input."""

    def __init__(self, channel_count):
        self.totals, self.selected = [0.0] * channel_count, None
        self.decay_factor, self.gain, self.theta = 1 - 1 / LENGTH, GAP / NOISE**2, -math.log(0.8)

    def update(self, sample, elapsed):
        decay_factor, gain = self.decay_factor, self.gain
        self.totals = totals = [decay_factor * y + gain * x for y, x in zip(self.totals, sample)]
        maximum = max(totals)
        surprisal = math.log(sum([math.exp(y - maximum) for y in totals]))
        self.selected = totals.index(maximum) if surprisal < self.theta else None


def create_filterpy_update(channel_count):
    """filterpy's discrete Bayes filter. Its `predict` convolves, so the mixing is done here."""
    import numpy as np
    from filterpy import discrete_bayes

    posterior, gain = np.full(channel_count, 1 / channel_count), GAP / NOISE**2

    def update(sample, elapsed):
        nonlocal posterior
        prior = posterior * (1 - 1 / DWELL) + 1 / DWELL / channel_count
        posterior = discrete_bayes.update(np.exp(gain * np.array(sample)), prior)
        return posterior.argmax()

    return update


class Stream:
    """A file of doubles from speed.py: the readings, row by row, and then the labels."""

    def __init__(self, path, channel_count):
        self.channel_count = channel_count
        self._values = array("d", bytes(8 * ROW_COUNT * (channel_count + 1)))
        with open(path, "rb") as file:
            file.readinto(self._values)
        self.labels = self._values[-ROW_COUNT:]

    def get_row(self, index):
        return list(self._values[index * self.channel_count : (index + 1) * self.channel_count])

    def get_call(self, index):
        return self.get_row(index), 1

    def create_case(self, label, settings, convert=None, prepare=None):
        """`convert(row, index)` returns the sample. `prepare(decider)` runs before the first."""
        if isinstance(settings.get("evidence"), m.Probabilities):
            convert = convert_to_scores

        def create_update():
            decider = m.Decider(self.channel_count, **settings)
            if prepare:
                prepare(decider)
            return decider.update

        def get_call(index):
            return convert(self.get_row(index), index), 1

        return label, create_update, get_call if convert else self.get_call


def convert_to_scores(row, index):
    return [math.exp(x) / 100 for x in row]


def generate_decider_cases(stream):
    count = stream.channel_count
    for label in SETTINGS:
        yield stream.create_case(label, SETTINGS[label])
    yield (
        "`IntDecider`",
        lambda: m.IntDecider(count, gap=100, noise=100).update,
        lambda index: ([round(100 * x) for x in stream.get_row(index)],),
    )
    yield "Plain loop", lambda: PlainLoop(count).update, stream.get_call
    if not IS_MICROPYTHON:
        yield "filterpy", lambda: create_filterpy_update(count), stream.get_call


def generate_model_cases(stream):
    """There are as many features as channels."""
    count = stream.channel_count
    means = [[GAP * (i == j) for j in range(count)] for i in range(count)]
    switch_probability = 1 / DWELL / (count - 1)
    transitions = [[1 - 1 / DWELL if x else switch_probability for x in row] for row in means]
    for label, settings in (
        ("`Centroids`", {"evidence": m.Centroids(dict(enumerate(means)), NOISE)}),
        ("`Linear`", {"evidence": m.Linear(means, [0] * count)}),
        ("`Markov(transitions=)`", {"window": m.Markov(transitions=transitions)}),
    ):
        yield stream.create_case(label, settings)


def generate_evidence_cases(stream, window_name):
    yield stream.create_case(REFERENCE, {})
    for evidence in m.Gaussian(), GIVEN, m.Probabilities(), m.LogLikelihoods():
        settings = {"evidence": evidence, "window": getattr(m, window_name)()}
        yield stream.create_case("`" + repr(evidence) + "`", settings)


def generate_option_cases(stream, name):
    settings, count = SETTINGS[name], stream.channel_count
    yield stream.create_case(REFERENCE, settings)
    for option, value in (
        ("always_select", True),
        ("margin", GAP / 4),
        ("hold", 20),
        ("onset_delay", 20),
        ("release_delay", 20),
        ("refractory", 100),
        ("background", [0, 1]),
    ):
        yield stream.create_case("`" + option + "`", dict(settings, **{option: value}))
    first = int(stream.labels[0])
    yield stream.create_case("`set_enabled`", settings, None, lambda d: d.set_enabled(first, False))
    yield stream.create_case("`force_selection`", settings, None, lambda d: d.force_selection(0))
    gap, noise = (GAP, NOISE) if settings else (None, None)
    for label, floor in ("`floor`", GAP / 2), ("`floor` for each channel", [GAP / 2] * count):
        evidence = m.Gaussian(gap, noise, floor=floor)
        yield stream.create_case(label, dict(settings, evidence=evidence))

    def convert_to_value(row, index):
        """Return the centre of the label's band, which is 4 noises wide, plus noise."""
        band = int(stream.labels[index])
        return 4 * band + 2 + row[band - 1]

    bands = m.Bands([4 * band for band in range(1, count)], noise=noise)
    yield stream.create_case("`Bands`", dict(settings, evidence=bands), convert_to_value)


def generate_sample_cases(stream, name):
    settings, count = SETTINGS[name], stream.channel_count
    for label, convert in (
        (REFERENCE, None),
        ("Tuple", lambda row, _: tuple(row)),
        ("`array`", lambda row, _: array("d", row)),
        ("Dict", lambda row, _: dict(enumerate(row))),
        ("List, 20% missing", lambda row, _: [x if random.random() > 0.2 else None for x in row]),
        ("List, one channel always missing", lambda row, _: row[:-1] + [None]),  # noqa: RUF005
        ("Dict of one key", lambda row, index: {index % count: row[index % count]}),
    ):
        yield stream.create_case(label, settings, convert)
    label, create_update, _ = stream.create_case("List, uneven `elapsed`", settings)
    yield label, create_update, lambda index: (stream.get_row(index), 0.5 + random.random())
    if not IS_MICROPYTHON:
        import numpy as np

        yield stream.create_case("NumPy row", settings, lambda row, _: np.array(row))


def generate_length_cases(stream, length):
    def fill_window(decider):
        for index in range(length):
            decider.update(stream.get_row(index % ROW_COUNT))

    for window in m.Exponential(length), m.Markov(length), m.Rectangular(length):
        settings = {"evidence": GIVEN, "window": window}
        yield stream.create_case("`" + type(window).__name__ + "`", settings, None, fill_window)


def generate_peak_cases(stream):
    for label in SETTINGS:
        if "paper" not in label:
            yield stream.create_case(label, SETTINGS[label])


def generate_call_cases(stream, name):
    def create_decider():
        return m.Decider(stream.channel_count, **SETTINGS[name])

    decider = create_decider()
    for index in range(ROW_COUNT):
        decider.update(stream.get_row(index))
    snapshot = decider.snapshot()
    yield "Construction", lambda: create_decider, lambda _: ()
    yield "`snapshot`", lambda: decider.snapshot, lambda _: ()
    yield "`restore`", lambda: decider.restore, lambda _: (snapshot,)


def time_calls(function, calls):
    """Return the microseconds that the calls take."""
    start = time.ticks_us() if IS_MICROPYTHON else time.perf_counter()
    for arguments in calls:
        function(*arguments)
    if IS_MICROPYTHON:
        return time.ticks_diff(time.ticks_us(), start)
    return 1e6 * (time.perf_counter() - start)


def measure_cases(
    cases, round_count, row_count=ROW_COUNT, batch_size=BLOCK_LENGTH, warm_up_passes=6
):
    """Print, for each case, the microseconds per call of each batch, from its fastest round.

    Every round repeats the same work on a new decider, so the minimum removes only disturbances.
    """
    cases = list(cases)
    minima = [[1e9] * (row_count // batch_size) for _ in cases]
    for _ in range(round_count):
        random.seed(0)
        functions = None  # Frees the last round's windows before the new ones are filled.
        functions = [create_function() for _, create_function, _ in cases]
        for start in range(-warm_up_passes * row_count, row_count, BLOCK_LENGTH):
            # The cases alternate, so that all meet the same disturbances.
            for function, (_, _, get_call), times in zip(functions, cases, minima):
                gc.collect() if IS_MICROPYTHON else gc.disable()
                # Only one block is on the heap: MicroPython allocates slowly from a fragmented one.
                calls = [get_call((start + offset) % row_count) for offset in range(BLOCK_LENGTH)]
                for offset in range(0, BLOCK_LENGTH, batch_size):
                    duration = time_calls(function, calls[offset : offset + batch_size])
                    if start >= 0:
                        index = (start + offset) // batch_size
                        times[index] = min(times[index], duration / batch_size)
    print(json.dumps([(case[0], times) for case, times in zip(cases, minima)]))
