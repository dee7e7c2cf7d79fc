"""A compiled copy of the default decider, with the searched constants as an argument.

It covers rows with at least one reading, `elapsed=1`, and no very noisy channel. Names follow the
source, which has the comments; -1 and NaN stand for None. tests/project/test_search.py compares it
with the real decider.
"""

import re
from math import exp, isnan, log, sqrt
from pathlib import Path

import numpy as np
from numba import njit

from msprt_lite import bank as b
from msprt_lite import conditioner as d
from msprt_lite import estimator as e
from msprt_lite import outliers, repeats
from msprt_lite import silence as m

SEARCHED_BLOCK = re.compile(r"# From benchmarks/search\.py\.\n(.*?)\n\n", re.DOTALL)
# The module of each searched constant.
MODULES = {
    name: module
    for module in (b, e, m)
    for block in SEARCHED_BLOCK.findall(Path(module.__file__).read_text())
    for name in re.findall(r"^\w+", block, re.MULTILINE)
}
LEVELS, STEPS, SWITCH = b.LEVEL_COUNT, b.SCALE_STEPS, b.SWITCH_STEPS
jit = njit(error_model="numpy", nogil=True)
inline = njit(error_model="numpy", inline="always")


def create_record_type(integers, floats):
    fields = [(name, np.int64) for name in integers.split()]
    return np.dtype(fields + [(name, np.float64) for name in floats.split()], align=True)


CONSTANTS = create_record_type("", " ".join(MODULES))
LEVEL = create_record_type(
    "selection reference count sum drift switches next_switches duration", "squares"
)
COLUMN = create_record_type(
    "total block wake_score outlier_count count",
    "reading last value row weight age interval mean",
)
STATE = create_record_type(
    # The bank, the conditioner, the estimator and silence, in this order.
    "clock first operating rival rival_reference has_difference difference bank_age is_present"
    " has_alarm drift_limit"
    " rejects has_last has_outliers needs_screening is_skipped repeat_count previous_repeat_count"
    " repeat_period off_scale_count skipped_count missing_count dip_count row_count"
    " has_changed gap_count weight age sample_count"
    " is_tracking silence_count complete_count recent_count top_index",
    "position dwell bank_gap bank_variance bank_weight"
    " scale low high lead_sum threshold depth min_spread older_signature signature"
    " gap variance lead_variance step_variance block_variance dip_rate sample_rate reception_rate"
    " leads squares steps last_lead gain confidence decay transition leader_factor may_select"
    " excess_rate",
)


def create_constants(**values):
    constants = np.zeros(1, CONSTANTS)
    for name, module in MODULES.items():
        constants[name] = values.get(name, getattr(module, name))
    return constants[0]


@inline
def clamp(value, low, high):
    return low if value < low else high if value > high else value


@inline
def find_extremes(columns):
    """The lowest, the second highest and the highest value."""
    low, second, high = np.inf, -np.inf, -np.inf
    for i in range(len(columns)):
        x = columns[i].value
        low, second, high = min(low, x), max(second, min(x, high)), max(high, x)
    return low, second, high


# bank.py


@jit
def forget_statistics(s, c, levels, columns):
    for k in range(LEVELS):
        v = levels[k]
        v.count = v.sum = v.drift = v.switches = v.next_switches = v.duration = 0
        v.squares = 0.0
    for i in range(len(columns)):
        columns[i].wake_score = 0
    s.position = s.bank_weight = 0.0
    s.dwell, s.bank_age, s.operating = c.PRIOR_DWELL, 0, 0


@jit
def scale_switches(v, factor):
    v.switches, v.next_switches = int(v.switches * factor), int(v.next_switches * factor)
    v.duration = int(v.duration * factor)


@jit
def limit_advantages(v, count):
    if v.count > count:
        factor = count / v.count
        v.count, v.sum, v.squares = count, int(v.sum * factor), np.floor(v.squares * factor)


@jit
def get_deviation(v, level):
    mean, prior = v.sum / v.count, b.ADVANTAGE_VARIANCE * (STEPS * STEPS << level)
    return sqrt(abs(v.squares / v.count - mean * mean) + prior / v.count)


@jit
def add_advantage(s, c, v, level, advantage):
    count = v.count
    if count >= b.ALARM_BLOCKS:
        z = (advantage - v.sum / count) / get_deviation(v, level)
        drift = v.drift * (1 - 1 / c.DRIFT_MEMORY) + STEPS * clamp(z, -3, 3)
        v.drift = int(drift)
        if drift * drift > s.drift_limit and s.is_present:
            s.has_alarm = 1
    v.count, v.sum = count + 1, v.sum + advantage
    v.squares += float(advantage) * advantage
    if count > c.BLOCK_MEMORY:
        limit_advantages(v, count // 2)


@jit
def add_lead(s, c, difference, unit):
    s.bank_weight += s.bank_weight < c.BLOCK_MEMORY
    s.bank_gap += (difference / unit - s.bank_gap) / s.bank_weight
    if s.has_difference:
        step = (difference - s.difference) / STEPS
        variance = step * step * (STEPS / 2) / unit
        s.bank_variance += (variance - s.bank_variance) / max(s.bank_weight - 1, 1)
    s.has_difference, s.difference = 1, difference


@jit
def update_level(s, c, levels, columns, offsets, level, mean):
    v, unit, best = levels[level], STEPS << level, 0
    top = columns[0].total + offsets[level, 0]
    for i in range(1, len(columns)):
        if columns[i].total + offsets[level, i] > top:
            best, top = i, columns[i].total + offsets[level, i]
    index = previous = v.selection
    if previous < 0:
        index = best
    else:
        add_advantage(s, c, v, level, columns[index].total - mean - v.reference)
        if top - columns[index].total - offsets[level, index] > c.SWITCH_THRESHOLD * unit:
            index = best
            v.switches += SWITCH
            if level > s.first:
                levels[level - 1].next_switches += SWITCH
            if v.switches > c.MAX_SWITCHES * SWITCH:
                scale_switches(v, 0.75)
    v.selection, v.reference = index, columns[index].total - mean
    low = top - int(c.SCORE_DEPTH * unit)
    for i in range(len(columns)):
        offsets[level, i] = max(offsets[level, i], low - columns[i].total)
    if level == s.operating:
        if s.rival >= 0:
            difference = columns[previous].total - columns[s.rival].total - s.rival_reference
            error, variance = difference / unit - s.bank_gap, s.bank_variance / (1 << level)
            if index == previous or min(error * error, s.bank_gap**2) < c.CHANGE_Z**2 * variance:
                add_lead(s, c, difference, unit)
        s.rival = int(index == 0)
        for i in range(len(columns)):
            if i != index and columns[i].total > columns[s.rival].total:
                s.rival = i
        s.rival_reference = columns[index].total - columns[s.rival].total


@jit
def detect_signal(s, c, levels, columns, block_sum):
    deviation, top = get_deviation(levels[0], 0), 0
    mean = block_sum / len(columns) + b.WAKE_ALLOWANCE * deviation
    limit = (b.WAKE_CLIP - b.WAKE_ALLOWANCE) * deviation
    for i in range(len(columns)):
        x = columns[i]
        x.wake_score = max(int(x.wake_score + min(x.block - mean, limit) + 0.5), 0)
        top = max(top, x.wake_score)
    if top > b.WAKE_THRESHOLD * deviation:
        forget_statistics(s, c, levels, columns)
        s.is_present = s.has_alarm = 1


@jit
def add_block(s, c, levels, columns, offsets):
    level, top, total, block_sum = s.first, -np.inf, 0, 0
    for i in range(len(columns)):
        top = max(top, columns[i].row)
    low = top - c.VALUE_DEPTH * s.scale * (1 << level)
    for i in range(len(columns)):
        x = columns[i]
        x.block = int((max(x.row, low) - top) * (STEPS / s.scale))
        x.total, x.row = x.total + x.block, 0.0
        total, block_sum = total + x.total, block_sum + x.block
    s.clock = (s.clock + (1 << level)) % b.CYCLE_LENGTH
    mean = total // len(columns)
    if not s.is_present and levels[0].count > 4 * b.ALARM_BLOCKS:
        detect_signal(s, c, levels, columns, block_sum)
    update_level(s, c, levels, columns, offsets, level, mean)
    while level < LEVELS and not s.clock >> level & 1:
        level += 1
    if level < LEVELS - 1:
        update_level(s, c, levels, columns, offsets, level + 1, mean)
        return
    for k in range(s.first, LEVELS):
        index = levels[k].selection
        if index >= 0:
            levels[k].reference -= columns[index].total - mean
            if k == s.operating and s.rival >= 0:
                s.rival_reference -= columns[index].total - columns[s.rival].total
        for i in range(len(columns)):
            offsets[k, i] += columns[i].total
    for i in range(len(columns)):
        columns[i].total = 0


@jit
def start_probe(s, levels, columns, offsets):
    if s.operating < s.first:
        s.rival, s.has_difference = -1, 0
    for level in range(s.first):
        levels[level].selection = -1
        for i in range(len(columns)):
            offsets[level, i] = -columns[i].total
    s.first = 0


@jit
def find_position(s, c, levels, rho):
    position, fraction, prior = 0.0, 1.0, c.PRIOR_SWITCHES * SWITCH
    rate = levels[0].switches / SWITCH / (levels[0].duration + 8)
    required = c.MIN_LOG_RATIO + c.SMOOTH_LOG_RATIO * rho * (c.MAX_SMOOTH_RATE - rate)
    required += c.VARIATION_LOG_RATIO * s.block_variance
    for level in range(LEVELS - 1):
        v = levels[level]
        benefit = log((v.switches + prior) / (v.next_switches + prior)) - required
        rate = (v.next_switches << level) / SWITCH / (v.duration + 8)
        benefit += c.HYSTERESIS * rho * (level + 2 < s.position) - c.DELAY_LOG_RATIO * rate
        following = levels[level + 1]
        if level >= b.CONTINUOUS_LEVEL and following.count > b.ALARM_BLOCKS:
            advantage = v.sum / v.count
            loss = advantage - following.sum / following.count / 2
            error = get_deviation(v, level) / sqrt(following.count)
            benefit -= c.LAG_LOG_RATIO * loss / (abs(advantage) + 3 * error)
        fraction *= clamp(0.5 + benefit / c.RATIO_WIDTH, 0.0, 1.0)
        position += fraction
        if fraction < 0.5:
            break
    return position


@jit
def update_presence(s, levels, columns):
    is_early = levels[min(s.operating, b.CONTINUOUS_LEVEL)].count < 3 * b.ALARM_BLOCKS
    if s.is_present and (is_early or levels[0].switches < b.NOISE_SWITCHES * SWITCH):
        return
    threshold = b.ABSENT_Z if s.is_present else b.PRESENT_Z
    s.is_present = 0
    for level in range(LEVELS):
        v = levels[level]
        if v.count > 2 and v.sum > threshold * sqrt(v.count) * get_deviation(v, level):
            s.is_present = 1
            for i in range(len(columns)):
                columns[i].wake_score = 0
            return


@jit
def update_bank(s, c, levels, columns, offsets, sample_count, rho):
    s.bank_age = min(s.bank_age + sample_count, b.CYCLE_LENGTH * b.WARM_UP)
    limit = (c.DRIFT_Z * STEPS) ** 2 * c.DRIFT_MEMORY / 2
    s.drift_limit = int(limit * min(1 + c.DRIFT_ALLOWANCE * s.block_variance, 20))
    for level in range(s.first, LEVELS):
        levels[level].duration += sample_count
        if levels[level].duration > c.SEGMENT_MEMORY * (s.dwell + 20):
            scale_switches(levels[level], 0.75)
    if s.has_alarm:
        for level in range(LEVELS):
            v = levels[level]
            scale_switches(
                v, min(c.ALARM_SWITCHES * SWITCH / (max(v.next_switches, v.switches // 2) + 1), 1)
            )
            limit_advantages(v, b.ALARM_BLOCKS)
            v.drift, v.squares = 0, 2 * v.squares
        s.bank_weight, s.bank_age = min(s.bank_weight, 3.0), 0
    s.position = find_position(s, c, levels, rho)
    level = min(int(s.position + 0.5), LEVELS - 2)
    v = levels[level]
    count = (v.switches + v.next_switches) / (2 * SWITCH) + 1
    s.dwell = clamp((v.duration + c.PRIOR_DWELL * 2**s.position) / count, 4.0, 1e6)
    update_presence(s, levels, columns)
    if abs(s.position - s.operating) > 0.7 and v.count > 1:
        s.operating, s.rival, s.has_difference = level, -1, 0
        s.bank_weight = min(s.bank_weight, 1 + s.bank_weight // 2)
    probe_length = max(b.CYCLE_LENGTH * b.WARM_UP // (s.bank_age + 1), b.MIN_PROBE_LENGTH)
    if not (s.is_present and s.clock >= probe_length):
        start_probe(s, levels, columns, offsets)
    elif not s.clock % (1 << b.CONTINUOUS_LEVEL):
        s.first = b.CONTINUOUS_LEVEL
    s.has_alarm = 0


# estimator.py


@jit
def restart_scale(s, levels, columns, offsets, scale):
    s.scale, s.has_changed = scale, 1
    s.weight = s.age = s.sample_count = s.row_count = s.off_scale_count = 0
    s.leads = s.squares = s.steps = s.last_lead = s.lead_sum = 0.0
    for i in range(len(columns)):
        columns[i].row = 0.0
    start_probe(s, levels, columns, offsets)


@jit
def is_lead_unusual(s, c, mean):
    return (mean - 1) ** 2 > c.LEAD_Z * c.LEAD_Z * (s.block_variance + 0.005)


@jit
def get_autocorrelation(s):
    variance = 2 * s.lead_variance
    rho = e.SHORT_BLOCK_FACTOR * (variance - s.step_variance) / (variance + 0.02)
    return clamp(rho, 0.0, 0.9) * s.age / (s.age + 16) * s.reception_rate**8


@jit
def update_estimates(s, c, levels, columns, offsets, mean, count):
    sample_count = s.sample_count
    if count == e.PROBE_INTERVAL:
        if is_lead_unusual(s, c, mean):
            s.has_alarm, s.weight = 1, min(s.weight, int(c.ALARM_LEAD_MEMORY))
        variance = min((mean - 1) ** 2, 9 * s.block_variance + 0.05)
        s.block_variance += (variance - s.block_variance) * count / (s.age + count)
    s.age = min(s.age + count, int(c.LEAD_MEMORY))
    s.weight = min(s.weight + count, int(c.LEAD_MEMORY))
    if mean:
        s.scale *= 1 + (min(mean, d.SCALE_RATIO) - 1) * count / s.weight
    fraction, reading_count = min(2 * count / s.weight, 1), sample_count * len(columns)
    s.sample_rate += (sample_count / (sample_count + s.skipped_count) - s.sample_rate) * fraction
    rate = max(1 - s.missing_count / reading_count, 0.001)
    s.reception_rate += (rate - s.reception_rate) * fraction
    s.dip_rate += (s.dip_count / reading_count - s.dip_rate) * count / s.age
    s.sample_count = s.skipped_count = s.missing_count = s.dip_count = 0
    update_bank(s, c, levels, columns, offsets, sample_count, get_autocorrelation(s))
    s.gap_count = 1 + int(s.bank_weight) * (1 << s.operating)
    s.gap, s.variance = max(s.bank_gap, 0.001), s.bank_variance + c.PRIOR_VARIANCE / s.gap_count
    if s.repeat_count and s.age < 3:
        s.is_present = 1
    s.has_changed = 1


@jit
def finish_block(s, c, levels, columns, offsets):
    add_block(s, c, levels, columns, offsets)
    s.sample_count += s.row_count
    mean, count = s.lead_sum / s.scale / s.row_count, s.sample_count
    s.row_count, s.lead_sum = 0, 0.0
    if s.first:
        if is_lead_unusual(s, c, mean) or s.has_alarm or not s.clock % e.REST_INTERVAL:
            update_estimates(s, c, levels, columns, offsets, mean, 1 << s.first)
        return
    lead = min(mean, d.SCALE_RATIO)
    s.leads, s.squares = s.leads + lead, s.squares + lead * lead
    s.steps += (lead - s.last_lead) ** 2 if count > 1 else 0.0
    s.last_lead = lead
    if (
        s.has_alarm
        or not s.clock % e.PROBE_INTERVAL
        or count > min(s.age // 6, e.PROBE_INTERVAL - 1)
    ):
        if count > 2 and not s.missing_count:
            fraction = count / (s.weight + count)
            variance = abs(s.squares - s.leads * s.leads / count) / (count - 1)
            s.lead_variance += (variance - s.lead_variance) * fraction
            s.step_variance += (s.steps / (count - 1) - s.step_variance) * fraction
        mean = s.leads / count
        s.leads = s.squares = s.steps = s.last_lead = 0.0
        update_estimates(s, c, levels, columns, offsets, mean, count)


@jit
def set_parameters(s, c, count):
    scale, rate, rho = s.scale, s.reception_rate, get_autocorrelation(s)
    s.has_changed, s.min_spread = 0, scale / d.SCALE_RATIO * s.rejects
    gap, variance = s.gap * scale / rate, s.variance / (2 * rate)
    noise = scale * sqrt(max(variance - (1 - rate) * (gap / scale) ** 2 / 4, variance / 3))
    s.threshold = max(4 * noise + gap / 2, 1.1 * scale) if s.rejects and s.age >= 4 else np.inf
    nats = clamp((gap / noise) ** 2 * rate, 1e-6, 8)
    odds = c.MIN_ODDS * (1 + s.dwell * nats / 2) ** c.ODDS_POWER
    barrier = log(s.dwell * (count - 1) * odds)
    low = c.LOW_THRESHOLD * 2**s.position - c.WHITE_ALLOWANCE * (1 - rho)
    low *= min(0.5 + rate, 1)
    if s.lead_variance < 0.001 and rate > 0.99:
        low *= 1 + e.VOTE_FACTOR * min(s.position, 1)
    high = c.HIGH_THRESHOLD * 2**s.position * (8 if s.position > LEVELS - 1.5 else 1)
    high *= 1 + min(c.UNCERTAINTY_FACTOR * s.variance / s.gap_count / s.gap**2, 4)
    is_noisy = s.gap_count <= 2 or s.variance * s.gap_count >= 1.001 * c.PRIOR_VARIANCE
    threshold = max(
        min(is_noisy * barrier * noise * noise / (gap * scale), high), low, c.MIN_THRESHOLD
    )
    s.depth = scale * max(c.VALUE_DEPTH, e.THRESHOLD_DEPTH * threshold)
    if s.dip_rate > e.MAX_DIP_RATE:
        threshold = max(threshold, e.DIP_THRESHOLD)
        s.depth = scale * threshold / 3
    s.gain, s.confidence, s.may_select = (
        barrier / (threshold * scale),
        odds / (1 + odds),
        s.is_present,
    )
    bonus = c.LEADER_BONUS * rate * s.sample_rate / max(threshold, 1)
    s.leader_factor = exp(min(s.gain * scale * bonus, 10))
    change = count / (count - 1) * s.sample_rate / s.dwell
    s.decay, s.transition = 1 - change, change / count


# conditioner.py


@jit
def count_repeats(s, c, levels, columns, offsets, is_repeat):
    period = old_period = s.repeat_period
    if is_repeat:
        s.repeat_count = s.repeat_count % repeats.MAX_REPEATS + 1
        return s.repeat_count % (period + period // 2) > 0
    length, total = s.repeat_count + 1, 0.0
    for i in range(len(columns)):
        total += columns[i].last
    signature = s.high + 0.618 * total
    if signature == s.signature or signature == s.older_signature:
        period -= 1
    elif abs(s.repeat_count - s.previous_repeat_count) <= 1 + length // 5:
        period *= repeats.PERIOD_GROWTH
    s.older_signature, s.signature = s.signature, signature
    s.repeat_period = max(min(period, length), 1)
    if s.repeat_period > 3 and old_period == 1:
        forget_statistics(s, c, levels, columns)
        s.has_alarm = 1
        restart_scale(s, levels, columns, offsets, s.scale)
    s.previous_repeat_count, s.repeat_count = s.repeat_count, 0
    return False


@jit
def reject_outliers(s, columns, threshold):
    moves = np.sort(np.array([x.reading - x.last for x in columns if not isnan(x.reading)]))
    move = clamp(0.0, moves[(len(moves) - 1) // 2], moves[len(moves) // 2]) * (len(moves) > 1)
    jump, s.has_outliers = move if abs(move) > threshold else 0.0, 0
    for i in range(len(columns)):
        x = columns[i]
        if isnan(x.reading):
            x.value += jump
        elif not s.low - threshold <= x.value - jump <= s.high + threshold:
            sign = 1 if x.value - jump > s.high else -1
            magnitude = min(
                max(sign * x.outlier_count, 0) + outliers.OUTLIER_STEP, 2 * outliers.ACCEPTED_COUNT
            )
            x.outlier_count = sign * magnitude
            if magnitude < outliers.ACCEPTED_COUNT:
                x.value = x.last + move
        else:
            is_near = x.value - jump > s.high - outliers.NEAR_LEADS * s.scale
            s.dip_count += is_near and -outliers.ACCEPTED_COUNT < x.outlier_count < 0
            x.outlier_count = max(x.outlier_count - 1, 0) * (s.dip_rate < outliers.PULSE_DIP_RATE)
        s.has_outliers |= x.outlier_count != 0


@jit
def screen_values(s, c, levels, columns, offsets):
    missing_count, lowest, is_repeat = 0, np.inf, True
    for i in range(len(columns)):
        missing_count += isnan(columns[i].reading)
        lowest = lowest if isnan(columns[i].reading) else min(lowest, columns[i].reading)
    for i in range(len(columns)):
        x = columns[i]
        if missing_count and not s.has_last:
            x.last = lowest
        x.value = x.last if isnan(x.reading) else x.reading
        is_repeat = is_repeat and x.value == x.last
    s.has_last |= missing_count > 0
    is_repeat = is_repeat and s.has_last > 0
    low, second, high = find_extremes(columns)
    threshold = s.threshold + (s.scale if missing_count else 0)
    is_unusual = high - s.high > threshold or s.low - low > threshold
    s.is_skipped = 0
    if s.is_tracking or s.needs_screening or is_unusual or high - low <= s.min_spread or is_repeat:
        is_repeating = s.repeat_count or s.repeat_period > 1 or is_repeat
        if low == high or (
            is_repeating and count_repeats(s, c, levels, columns, offsets, is_repeat)
        ):
            s.is_skipped = s.needs_screening = 1
            s.skipped_count += 1
            return
        s.missing_count += missing_count
        is_off_scale = s.rejects and (
            high - second > d.SCALE_RATIO * s.scale
            or d.SCALE_RATIO * (high - low + abs(high - s.high)) < s.scale
        )
        s.off_scale_count = s.off_scale_count + 1 if is_off_scale else 0
        if not s.scale or s.off_scale_count >= d.SCALE_SAMPLES:
            s.off_scale_count, s.is_skipped = 0, 1
            restart_scale(s, levels, columns, offsets, high - (second if high > second else low))
        if s.rejects and not s.is_skipped and (s.has_outliers or is_unusual):
            reject_outliers(s, columns, threshold)
            low, second, high = find_extremes(columns)
        s.needs_screening = s.is_skipped + s.has_outliers + s.off_scale_count + s.repeat_count
        s.needs_screening += s.repeat_period - 1
    for i in range(len(columns)):
        columns[i].last = columns[i].value
    s.has_last, s.low, s.high = 1, low, high
    s.lead_sum += 0.0 if s.is_skipped else high - second


# silence.py


@jit
def is_timed_out(s, columns, index):
    if not s.is_tracking:
        return False
    x = columns[index]
    interval = x.interval
    if not interval:
        for i in range(len(columns)):
            interval = max(interval, columns[i].interval)
    return x.age > m.TIMEOUT_INTERVALS * interval > 0 or not x.count


@jit
def observe_readings(s, columns):
    s.complete_count += 1
    for i in range(len(columns)):
        x = columns[i]
        x.age += 1
        x.block = 0  # Whether it has timed out.
        if isnan(x.reading):
            s.complete_count, x.block = 0, is_timed_out(s, columns, i)
            x.mean = np.nan if x.block else x.mean
            continue
        if x.age >= m.TIMEOUT_INTERVALS * x.interval > 0:
            x.mean = np.nan
        if x.count:
            rate = m.RISE_RATE if x.age > x.interval else m.FALL_RATE
            if x.age > m.TIMEOUT_INTERVALS * x.interval > 0 and x.count > m.COMPLETE_SAMPLES:
                x.age = m.TIMEOUT_INTERVALS * x.interval
            x.interval += (x.age - x.interval) * max(rate, 1 / x.count)
        x.age, x.count = 0.0, x.count + 1
    s.silence_count += 1
    low = np.inf
    for i in range(len(columns)):
        if s.silence_count > m.COUNT_MEMORY:
            columns[i].count = (columns[i].count + 1) // 2
        low = low if isnan(columns[i].mean) else min(low, columns[i].mean)
    s.silence_count //= 2 if s.silence_count > m.COUNT_MEMORY else 1
    s.recent_count *= low < np.inf
    if s.recent_count < m.STALE_INTERVALS * len(columns):
        s.recent_count += 1
        return
    for i in range(len(columns)):
        if columns[i].block:
            columns[i].reading = low - (s.scale if s.scale else 0.001 * abs(low) + 0.001)


@jit
def impute_missing(s, c, columns, scale):
    previous, has_missing = columns[s.top_index], False
    excess = (not isnan(previous.reading)) - previous.count / s.silence_count
    s.excess_rate += (excess - s.excess_rate) / (s.silence_count + 20)
    low, second, high = np.inf, -np.inf, -np.inf
    for i in range(len(columns)):
        x = columns[i]
        has_missing |= isnan(x.reading)
        if not x.age:
            if abs(x.value - x.mean) < 8 * scale:
                horizon = 2 + x.count * (c.MEAN_HORIZON / s.silence_count)
                x.mean += (x.value - x.mean) / min(x.count, c.MEAN_MEMORY, horizon)
            else:
                x.mean = x.value
        if not isnan(x.mean):
            s.top_index = i if x.mean > high else s.top_index
            low, second, high = min(low, x.mean), max(second, min(x.mean, high)), max(high, x.mean)
    s.is_tracking = has_missing or s.complete_count < m.COMPLETE_SAMPLES
    neutral = (high + max(second, low)) / 2
    neutral -= scale * clamp(c.SILENCE_PENALTY * (s.excess_rate - c.MIN_EXCESS_RATE), 0.0, 1.0)
    for i in range(len(columns)):
        x = columns[i]
        if isnan(x.reading):
            x.value = neutral
            if x.age > m.STALE_INTERVALS * x.interval:
                x.mean += (low - x.mean) * (c.STALE_DECAY / s.silence_count) * x.count


# decider.py


@jit
def start_tracking(s, columns, step):
    is_first = not s.silence_count
    if is_first:
        s.silence_count = m.COMPLETE_SAMPLES if step > 1 else step
    s.is_tracking, s.complete_count, s.recent_count, s.top_index = 1, 0, 0, 0
    for i in range(len(columns)):
        x = columns[i]
        x.age, x.interval, x.count = 0.0, step > 1, s.silence_count if is_first else x.count
        x.mean = x.last if s.has_last else np.nan


@jit
def prepare_values(s, c, levels, columns, offsets):
    scale = s.scale
    if s.is_tracking:
        observe_readings(s, columns)
    screen_values(s, c, levels, columns, offsets)
    if s.is_tracking:
        impute_missing(s, c, columns, scale)
    low, _, high = find_extremes(columns)
    for i in range(len(columns)):
        x = columns[i]
        if s.is_skipped:
            x.value = 0.0
        elif high - low > s.depth:
            x.value = max(x.value - high, -s.depth)
        x.row += x.value
    s.row_count += not s.is_skipped
    if s.row_count >= 1 << s.first:
        finish_block(s, c, levels, columns, offsets)


@jit
def run_decider(rows, rejects_outliers, c):
    """Return the selection after each row, and the fraction of rows that were in a probe."""
    count = rows.shape[1]
    s, levels, columns = np.zeros(1, STATE)[0], np.zeros(LEVELS, LEVEL), np.zeros(count, COLUMN)
    offsets, selections = np.zeros((LEVELS, count), np.int64), np.empty(len(rows), np.int8)
    s.rejects, s.needs_screening, s.rival, s.repeat_period = rejects_outliers, 1, -1, 1
    s.gap, s.variance, s.gap_count, s.block_variance, s.dwell = 0.5, 1.0, 1, 0.1, c.PRIOR_DWELL
    s.sample_rate = s.reception_rate = s.decay = s.leader_factor = 1.0
    s.threshold, s.signature, s.older_signature = np.inf, np.nan, np.nan
    for level in range(LEVELS):
        levels[level].selection = -1
    for i in range(count):
        columns[i].weight = 1 / count
    selected, leader, probe_count = -1, 0, 0
    for step in range(len(rows)):
        if s.has_changed:
            set_parameters(s, c, count)
        for i in range(count):
            columns[i].reading = rows[step, i]
            if isnan(rows[step, i]) and not s.is_tracking:
                start_tracking(s, columns, step)
        prepare_values(s, c, levels, columns, offsets)
        columns[leader].weight *= s.leader_factor
        total, reference = 0.0, find_extremes(columns)[2]
        for i in range(count):
            x = columns[i]
            x.weight = (s.decay * x.weight + s.transition) * exp(s.gain * (x.value - reference))
            total += x.weight
        leader = 0
        for i in range(count):
            columns[i].weight /= total
            leader = i if columns[i].weight > columns[leader].weight else leader
        x = columns[leader]
        is_stale = s.is_tracking and x.age > m.STALE_INTERVALS * x.interval > 0
        if (
            leader != selected
            and s.may_select
            and x.weight > s.confidence
            and not (is_stale or is_timed_out(s, columns, leader))
        ):
            selected = leader
        elif selected >= 0 and (not s.may_select or is_timed_out(s, columns, selected)):
            selected = -1
        selections[step] = selected
        probe_count += s.first == 0
    return selections, probe_count / len(rows)
