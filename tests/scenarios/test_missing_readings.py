"""Missing readings, silent channels and outages."""

import copy
import math
import random

from streams import (
    SEEDS,
    STEADY_LEVELS,
    SWAPPED_LEVELS,
    collect_selections,
    create_steady_decider,
    drop_readings,
    generate_noisy_rows,
    generate_switching_stream,
    parametrize,
    parametrize_learned_window,
    parametrize_seed,
)

from msprt_lite import (
    Cumulative,
    Decider,
    Exponential,
    Gaussian,
    LogLikelihoods,
    Markov,
    Rectangular,
)


@parametrize_seed
@parametrize("evidence", Gaussian(), Gaussian(15, 4), Gaussian(15, 4, clip=None))
@parametrize("missing", math.inf, -math.inf, math.nan, None)
def test_one_missing_reading_gives_no_event_and_does_not_slow_the_next_change(
    seed, evidence, missing
):
    decider, rng = create_steady_decider(seed, evidence=evidence)
    rows = generate_noisy_rows(rng, STEADY_LEVELS, 50) + generate_noisy_rows(
        rng, SWAPPED_LEVELS, 10
    )
    (expected,) = copy.deepcopy(decider).run(rows)
    for first_row in [missing, *rows[0][1:]], [rows[0][0], missing, rows[0][2]]:
        (event,) = copy.deepcopy(decider).run([first_row, *rows[1:]])
        assert event.selected == 1
        assert abs(event.step - expected.step) <= 1


@parametrize("seed", *SEEDS[:2])
@parametrize("window", Markov(), Exponential(), Rectangular(), Exponential(200), Cumulative())
@parametrize("evidence", Gaussian(), Gaussian(15, 4), Gaussian(15, 4, clip=None), LogLikelihoods())
def test_silent_channel_is_released_and_not_selected_again(seed, window, evidence):
    decider, rng = create_steady_decider(seed, evidence=evidence, window=window)
    rows = drop_readings(rng, generate_noisy_rows(rng, STEADY_LEVELS, 1000), [0, 1, 1])
    selections = collect_selections(decider, rows)
    assert 0 not in selections[100:]
    assert 1 in selections[-100:] or isinstance(window, Cumulative)


@parametrize_seed
@parametrize("evidence", Gaussian(), Gaussian(15, 4))
def test_channel_without_any_reading_is_never_selected(seed, evidence):
    rng = random.Random(seed)
    rows = drop_readings(rng, generate_noisy_rows(rng, (-80, -80, -80), 1000), [0, 1, 1])
    assert 0 not in collect_selections(Decider(3, evidence=evidence), rows)


@parametrize_seed
@parametrize_learned_window
@parametrize("call_count, elapsed", (100, 1), (1, 100))
def test_outage_deselects_once_and_readings_select_again(seed, window, call_count, elapsed):
    decider, rng = create_steady_decider(seed, window=window)
    events = [decider.update(None, elapsed) for _ in range(call_count)]
    assert [(event.deselected, event.selected) for event in events if event] == [(0, None)]
    events = decider.run(generate_noisy_rows(rng, STEADY_LEVELS, 10))
    assert [event.selected for event in events] == [0]


@parametrize("seed", *SEEDS[:2])
@parametrize_learned_window
@parametrize("evidence", Gaussian(), Gaussian(15, 4))
@parametrize("first_index", 0, 99)
def test_readings_on_every_hundredth_call_do_not_time_out(seed, window, evidence, first_index):
    rows = [None] * 5000
    rows[first_index::100] = generate_noisy_rows(random.Random(seed), STEADY_LEVELS, 50)
    events = Decider(3, evidence=evidence, window=window).run(rows)
    assert [event.selected for event in events] == [0]


@parametrize_seed
@parametrize("reception_rate", 0.8, 0.6)
def test_dropouts_do_not_inflate_the_learned_noise(seed, reception_rate):
    decider, (rows, _) = Decider(3), generate_switching_stream(seed, 3, 2.5, 500, 5)
    collect_selections(decider, drop_readings(random.Random(seed), rows, [reception_rate] * 3))
    assert 0.7 < decider.learned()["noise"] < 1.4
