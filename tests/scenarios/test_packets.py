"""Samples that arrive one channel at a time, unevenly, or more than once."""

import copy
import random
from itertools import cycle

from streams import (
    SEEDS,
    collect_selections,
    count_selections,
    generate_segments,
    generate_switching_stream,
    get_accuracy,
    list_selected_channels,
    parametrize,
    parametrize_seed,
    parametrize_variant,
    scale_rows,
)

from msprt_lite import (
    Decider,
)

NAMES = list("abcdef")


def generate_packets(rng, labels, rates, gap=12, noise=5):
    """Return (time, sample) pairs in time order. `labels` has one name per second."""
    packets = []
    for name, rate in zip(NAMES, rates):
        time = rng.random() / rate
        while time < len(labels):
            packets.append(
                (time, {name: rng.gauss(-72 + gap * (labels[int(time)] == name), noise)})
            )
            time += rng.uniform(0.8, 1.2) / rate
    return sorted(packets, key=lambda packet: packet[0])


def generate_labels(channel_count, dwell, segment_count):
    return [NAMES[second // dwell % channel_count] for second in range(dwell * segment_count)]


def collect_selections_by_second(decider, packets, duration):
    """Return the selection at the end of each second."""
    selections, previous_time = [], 0
    for time, sample in packets:
        selections += [decider.selected] * (int(time) - len(selections))
        decider.update(sample, elapsed=time - previous_time)
        previous_time = time
    return selections + [decider.selected] * (duration - len(selections))


@parametrize("seed", *SEEDS[:2])
@parametrize("channel_count, dwell", (5, 60), (5, 300), (3, 100))
def test_single_packets_are_as_accurate_as_packets_binned_by_second(seed, channel_count, dwell):
    names, labels = NAMES[:channel_count], generate_labels(channel_count, dwell, 2400 // dwell)
    packets = generate_packets(random.Random(seed), labels, [1] * channel_count)
    bins = [{} for _ in labels]
    for time, sample in packets:
        bins[int(time)].update(sample)
    binned_accuracy = get_accuracy(collect_selections(Decider(names), bins), labels)
    selections = collect_selections_by_second(Decider(names), packets, len(labels))
    assert binned_accuracy > 0.9
    assert get_accuracy(selections, labels) >= binned_accuracy - 0.02


@parametrize_seed
def test_higher_packet_rate_is_not_evidence(seed):
    labels = generate_labels(3, 200, 4)
    packets = generate_packets(random.Random(seed), labels, [10, 1, 0.5])
    selections = collect_selections_by_second(Decider(NAMES[:3]), packets, len(labels))
    assert get_accuracy(selections, labels) > 0.9


@parametrize_seed
@parametrize("channel_count", 2, 4)
@parametrize("dwell, segment_count", (1200, 1), (300, 5))
def test_nearest_receiver_is_selected_at_a_third_of_the_packet_rate(
    seed, channel_count, dwell, segment_count
):
    labels = generate_labels(channel_count, dwell, segment_count)
    packets = generate_packets(
        random.Random(seed), labels, [1 / 3] + [1] * (channel_count - 1), noise=4
    )
    selections = collect_selections_by_second(Decider(NAMES[:channel_count]), packets, len(labels))
    assert selections[:dwell].count("a") > 0.9 * dwell
    assert get_accuracy(selections, labels) > 0.9
    assert count_selections(selections) <= segment_count + 3


@parametrize_seed
@parametrize("channel_count, poll_interval", (2, 1), (3, 5))
def test_tag_that_advertises_at_random_stays_selected_between_empty_polls(
    seed, channel_count, poll_interval
):
    rng, names = random.Random(seed), NAMES[:channel_count]
    labels, decider, selections = (
        generate_labels(channel_count, 3600 // poll_interval, 3),
        Decider(names),
        [],
    )
    for label in labels:
        sample = {name: rng.gauss(-72 + 12 * (name == label), 3) for name in names}
        is_received = rng.random() < poll_interval / 30
        decider.update(sample if is_received else {}, elapsed=poll_interval)
        selections.append(decider.selected)
    assert get_accuracy(selections, labels) > 0.9
    assert count_selections(selections) <= 3 + 2


@parametrize_seed
@parametrize("elapsed_cycle", [1], [0.67, 1.33], [0.01, 0.99])
def test_alternating_packets_of_two_receivers_are_compared(seed, elapsed_cycle):
    rng, decider, labels, selections = (
        random.Random(seed),
        Decider(NAMES[:2]),
        generate_labels(2, 80, 15),
        [],
    )
    for label, name, elapsed in zip(labels, cycle("ab"), cycle(elapsed_cycle)):
        decider.update({name: rng.gauss(-72 + 12 * (name == label), 2)}, elapsed)
        selections.append(decider.selected)
    assert get_accuracy(selections, labels) > 0.9
    assert count_selections(selections) == 15


@parametrize("call_count", 1, 60)
def test_first_packet_after_an_outage_does_not_decide(call_count):
    rng, decider, first_selections = random.Random(1), Decider(NAMES[:3]), []
    collect_selections_by_second(
        decider, generate_packets(rng, generate_labels(3, 100, 2), [1] * 3), 200
    )
    for _ in range(call_count):
        decider.update(None, 600 / call_count)
    for _ in range(30):
        packets = generate_packets(rng, ["a"] * 30, [1] * 3)
        selections = collect_selections_by_second(copy.deepcopy(decider), packets, 30)
        first_selections.append(next(filter(None, selections)))
    assert first_selections.count("a") >= 0.8 * 30  # The default confidence.


@parametrize_variant
@parametrize("repeat_count", 5, 20)
def test_repeated_samples_add_at_most_two_events(seed, channel_count, unit, repeat_count):
    rows = scale_rows(generate_segments(seed, channel_count, 2, [300])[0], unit)
    repeated_rows = [row for row in rows for _ in range(repeat_count)]
    events = list(Decider(channel_count).run(repeated_rows))
    assert 0 in list_selected_channels(events)
    assert len(events) <= len(list(Decider(channel_count).run(rows))) + 2


@parametrize_variant
@parametrize("burst_length", 10, 100)
def test_bursts_without_elapsed_time_are_as_accurate_as_even_steps(
    seed, channel_count, unit, burst_length
):
    rows, labels = generate_switching_stream(seed, channel_count, 2, 150, 20)
    decider, selections = Decider(channel_count), []
    for row, elapsed in zip(rows, cycle([0] * (burst_length - 1) + [burst_length * unit])):
        decider.update(row, elapsed)
        selections.append(decider.selected)
    even_accuracy = get_accuracy(collect_selections(Decider(channel_count), rows), labels)
    assert get_accuracy(selections, labels) >= even_accuracy - 0.02
