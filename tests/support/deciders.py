"""Deciders whose posterior is easy to predict, and ways to measure evidence."""

import json
import math
from pathlib import Path

from streams import parametrize

import msprt_lite
from msprt_lite import Cumulative, Decider, Exponential, LogLikelihoods, Markov, Rectangular
from msprt_lite.snapshot import get_stages

SNAPSHOT_DIRECTORY = Path(__file__).with_name("snapshots")
FIRST, SECOND = [9, 0], [0, 9]  # samples that clearly favour one of two channels

parametrize_forgetting_window = parametrize(
    "window", Markov(), Markov(100), Exponential(), Exponential(9), Rectangular(9)
)


def create_memoryless_decider(channels=2, floor=None, **options):
    """A decider whose posterior is that of the last sample alone."""
    return Decider(channels, evidence=LogLikelihoods(floor=floor), window=Rectangular(1), **options)


def create_summing_decider(channels=2, floor=None, **options):
    return create_cumulative_decider(LogLikelihoods(floor=floor), channels, **options)


def create_cumulative_decider(evidence, channels=2, **options):
    return Decider(channels, evidence=evidence, window=Cumulative(), **options)


def get_log_odds(decider, index=0, other_index=1):
    posterior = decider.posterior()
    return math.log(posterior[index] / posterior[other_index])


def measure_evidence(decider, sample, index=0, other_index=1):
    """The nats that a sample adds for one channel over another, in a cumulative window."""
    previous = get_log_odds(decider, index, other_index)
    decider.update(sample)
    return get_log_odds(decider, index, other_index) - previous


def compute_softmax(log_likelihoods):
    weights = [math.exp(x - max(log_likelihoods)) for x in log_likelihoods]
    return [weight / sum(weights) for weight in weights]


def save_as_json(decider):
    """The snapshot after a round trip through JSON."""
    return json.loads(json.dumps(decider.snapshot(), allow_nan=False))


def read_snapshot_cases(file_name):
    return [json.loads(line) for line in (SNAPSHOT_DIRECTORY / file_name).read_text().splitlines()]


def create_from_source(channels, arguments):
    """`arguments` is the source text of the keyword arguments."""
    names = {name: getattr(msprt_lite, name) for name in msprt_lite.__all__}
    return eval(f"Decider({channels}, {arguments})", names)


def list_state_fields(decider):
    return {name: stage.STATE_FIELDS for name, stage in get_stages(decider) if stage}


def get_public_state(decider):
    return decider.selected, decider.leader(), decider.posterior(), decider.learned()
