"""Convert a snapshot of format 1, as written by 0.1.0, to format 2. Imported only for those.

Format 1 holds integers in the list "counts", and floats as base 64 of doubles in "reals".
Attributes are named as in `dict(attribute=value)`: the board build renames keywords, not strings.
"""

# ruff: noqa: C408

from binascii import a2b_base64
from math import log, sqrt
from struct import unpack_from

from .bank import (
    ALARM_BLOCKS,
    BLOCK_MEMORY,
    DRIFT_MEMORY,
    DRIFT_Z,
    LEVEL_COUNT,
    PRIOR_DWELL,
    PRIOR_VARIANCE,
    SCALE_STEPS,
    SCORE_DEPTH,
    SEGMENT_MEMORY,
    SWITCH_STEPS,
)
from .estimator import HIGH_THRESHOLD, LEAD_MEMORY, LOW_THRESHOLD, SHORT_BLOCK_FACTOR, Estimator
from .silence import Silence
from .validation import MAX_MAGNITUDE, clamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

# The fields of format 1 in order. Prefixes: none for a float, # for an integer, #? for a flag,
# and * for a list.
DECIDER_KEYS = "#left #block #due #held #?learning holding period waited"
STAYS_KEYS = "#time #stay #age #champion #last #former changes caution"
EVIDENCE_KEYS = "*held *#doubts #?watching share gap noise gain d_prime"
DUEL_KEYS = (
    "#a #b #echoes #seen #?present #?started trust first last total squares steps echo excess"
    " margin.mean margin.weight margin.drift jitter.mean jitter.weight jitter.drift"
)
SILENCE_KEYS = "#samples #leader_heard #rest_heard #spell top second *ages *usual"
SUM_KEYS = "*totals"
WINDOW_KEYS = {"Markov": "*odds", "Rectangular": "*totals *start *fresh #covered #rest #rows"}


def get_checksum(data: "dict[str, t.Any]") -> int:
    checksum = 0
    for leaves in data["channels"], data["counts"], [data["kind"], data["selected"], data["reals"]]:
        for leaf in leaves + [None]:
            for byte in bytes(("'%s," if type(leaf) is str else "%s,") % (leaf,), "utf-8"):
                checksum = (checksum * 31 + byte) % 16777213
    return checksum


def parse_format_1(data: "dict[str, t.Any]") -> "dict[str, t.Any]":
    """Return a dict of fields for each part. "scores", "duel" and "silence" may be None."""
    if data["check"] != get_checksum(data):
        raise ValueError("wrong checksum")
    raw = a2b_base64(bytes(data["reals"], "utf-8"))
    counts = iter(data["counts"])
    reals = iter([unpack_from("<d", raw, 8 * i)[0] for i in range(len(raw) // 8)])

    def read_fields(fields: str) -> "dict[str, t.Any]":
        part: dict[str, t.Any] = {}
        for field in fields.split():
            numbers = counts if "#" in field else reals
            if "*" in field:
                part[field.lstrip("*#")] = [next(numbers) for _ in range(next(counts))]
            else:
                value = next(numbers)
                part[field.lstrip("#?")] = bool(value) if "?" in field else value
        return part

    kind, has_silence = data["kind"].split(), next(counts)
    parts: dict[str, t.Any] = {"kind": kind}
    parts["decider"] = read_fields(DECIDER_KEYS)
    parts["stays"] = read_fields(STAYS_KEYS)
    parts["evidence"] = read_fields(EVIDENCE_KEYS)
    parts["scores"] = read_fields("step") if kind[0] == "Probabilities" else None
    parts["duel"] = None if "fixed" in kind else read_fields(DUEL_KEYS)
    parts["silence"] = read_fields(SILENCE_KEYS) if has_silence else None
    parts["window"] = window = read_fields(WINDOW_KEYS.get(kind[-1], SUM_KEYS))
    if "rows" in window:
        width = len(window["totals"])
        window["rows"] = [[next(reals) for _ in range(width)] for _ in range(window["rows"])]
    return parts


class Signal:
    """What 0.1.0 had learned, by its own formulas."""

    def __init__(self, parts: "dict[str, t.Any]", given_noise: "float | None") -> None:
        evidence, stays, duel = parts["evidence"], parts["stays"], parts["duel"]
        columns = parts["window"].get("odds") or parts["window"]["totals"]
        self.column_count, self.leader_index = len(columns), columns.index(max(columns))
        stay = clamp(stays["stay"], 0, 10 * stays["time"])
        self.switch_count = stays["changes"]
        self.dwell = max((stays["time"] + stay) / (self.switch_count + 1), 3)
        self.dwell = clamp(7.5 / evidence["d_prime"] / evidence["d_prime"], self.dwell)
        self.gap, self.noise = evidence["gap"], evidence["noise"]
        self.correlation, self.reception_rate, self.is_present = 0.0, 1.0, True
        self.sample_count = int(min(duel["seen"] if duel else stays["stay"], LEAD_MEMORY))
        if duel and duel["started"]:
            rho, rate = duel["echo"], evidence["share"]
            rho = clamp(rho - 0.5 / (duel["echoes"] * rho), 0.0, 0.84) if rho > 0 else 0.0
            variance = duel["jitter.mean"] * (1 + rho) / (1 - rho) ** 2
            variance *= clamp(duel["excess"] - 0.1, 1, 3)
            variance = max(variance - (1 - rate) / rate * self.gap * self.gap / 4, variance / 3)
            self.gap, self.noise = self.gap / rate, given_noise or sqrt(variance / rate)
            self.correlation, self.reception_rate, self.is_present = rho, rate, duel["present"]
        self.noise = max(self.noise, 1 / MAX_MAGNITUDE)


def estimate_mean_lead(gap: float, noise: float, rival_count: int) -> float:
    """Approximate the mean of a sample's top value minus its second, under Gaussian noise."""
    best_rival = max(sqrt(2 * log(rival_count)) - 0.6, 0)  # in noises
    spacing = 0.9 / log(rival_count + 1) ** 0.6  # in noises: the lead without a signal
    excess = max(gap / noise - best_rival, 0)
    return noise * (excess**3 + spacing**3) ** (1 / 3) if excess < 10 else noise * excess


def migrate_estimator(signal: Signal, pair_factor: int) -> "tuple[t.Any, t.Any]":
    """Return the sections of the estimator and the bank, in which the same signal is learned."""
    rho, rate, count = signal.correlation, signal.reception_rate, signal.column_count
    deviation = signal.noise * sqrt((1 - rho) / (1 + rho))  # of one reading
    # With a floor, that is the only rival nearby.
    rival_count = count - 1 if pair_factor == 1 else 1
    scale = estimate_mean_lead(signal.gap / pair_factor, deviation / sqrt(pair_factor), rival_count)
    scale = clamp(scale, 1 / MAX_MAGNITUDE)
    gap, noise = signal.gap / pair_factor / scale, signal.noise / pair_factor / scale
    # The level whose threshold is nearest to that of the Gaussian model, at odds of 10.
    threshold = log(10 * signal.dwell * (count - 1)) * noise * noise / max(gap, 0.001)
    ratio = max(threshold / sqrt(LOW_THRESHOLD * HIGH_THRESHOLD), 1)
    level = min(int(log(ratio) / log(2) + 0.5), LEVEL_COUNT - 2)

    # Invert Estimator.get_signal and get_autocorrelation.
    variance = min(noise * noise + (1 - rate) * gap * gap / 4, 3 * noise * noise)
    variance *= 2 * pair_factor * rate / (1 + ((1 + rho) / (1 - rho) ** 2 - 1) / (1 << level))
    age = max(signal.sample_count, 1)
    lead_variance = min(2 * (deviation / scale) ** 2, 0.65)
    covariance = rho * (age + 16) / age * (2 * lead_variance + 0.02) / SHORT_BLOCK_FACTOR / rate**8
    weight = clamp(age / (1 << level), 1.0, BLOCK_MEMORY)
    gap_count = 1 + (int(weight) << level)
    estimator = dict(
        scale=scale,
        weight=age,
        age=age,
        gap=gap * rate,
        variance=variance,
        gap_count=gap_count,
        lead_variance=lead_variance,
        step_variance=2 * lead_variance - covariance,
        reception_rate=rate,
    )
    bank = migrate_switches(signal, level)
    bank.update(migrate_advantages(signal, level, gap * rate, variance / 2))
    bank.update(
        gap=gap * rate, variance=max(variance - PRIOR_VARIANCE / gap_count, 0.0), weight=weight
    )
    return estimator, bank


def migrate_switches(signal: Signal, level: int) -> "dict[str, t.Any]":
    """Return counts that give this `level` and the stored dwell: the lower levels chatter."""
    dwell, prior = min(signal.dwell, 1e6), PRIOR_DWELL * (1 << level)
    switch_count = min(max(signal.switch_count, prior / dwell - 1), SEGMENT_MEMORY - 1)
    steps = int(switch_count * SWITCH_STEPS)
    duration = max(int(dwell * (steps / SWITCH_STEPS + 1) - prior), 0)
    false_steps = 2 * steps + 4 * SWITCH_STEPS
    levels, columns = range(LEVEL_COUNT), range(signal.column_count)
    return dict(
        operating_level=level,
        position=float(level),
        dwell=signal.dwell,
        switches=[steps + false_steps * (k < level) for k in levels],
        next_switches=[steps] * LEVEL_COUNT,
        durations=[duration] * LEVEL_COUNT,
        selections=[signal.leader_index] * LEVEL_COUNT,
        offsets=[
            [-int(SCORE_DEPTH * (SCALE_STEPS << k)) * (i != signal.leader_index) for i in columns]
            for k in levels
        ],
    )


def migrate_advantages(
    signal: Signal, level: int, gap: float, variance: float
) -> "dict[str, t.Any]":
    """A few blocks at the operating level keep a weak signal present until there are real ones."""
    counts, sums, squares = [0] * LEVEL_COUNT, [0] * LEVEL_COUNT, [0.0] * LEVEL_COUNT
    if signal.is_present:
        factor = (1 - 1 / signal.column_count) * (SCALE_STEPS << level)
        mean = gap * factor
        counts[level], sums[level] = ALARM_BLOCKS, int(ALARM_BLOCKS * mean)
        squares[level] = ALARM_BLOCKS * (mean * mean + variance * factor * SCALE_STEPS) // 1
    return dict(
        is_present=signal.is_present,
        counts=counts,
        sums=sums,
        squares=squares,
        drift_limit=int((DRIFT_Z * SCALE_STEPS) ** 2 * DRIFT_MEMORY / 2),
    )


def migrate_silence(silence: "dict[str, t.Any]", means: "t.Any", leader_index: int) -> "t.Any":
    """Format 1 counted the readings of the leader, and those of all other channels together."""
    intervals = silence["usual"]  # negative before the first reading
    count = len(intervals)
    counts = [silence["rest_heard"] // max(count - 1, 1)] * count
    if leader_index < count:
        counts[leader_index] = silence["leader_heard"]
    return dict(
        sample_count=max(silence["samples"], 1),
        recent_count=min(silence["spell"], 2 * count),
        top_index=leader_index if leader_index < count else 0,
        counts=[max(n, 1) if x > 0 else int(x == 0) for n, x in zip(counts, intervals)],
        ages=silence["ages"],
        intervals=[max(x, 0.0) for x in intervals],
        means=[means[i] if means and intervals[i] >= 0 else None for i in range(count)],
    )


def migrate_window(parts: "dict[str, t.Any]") -> "dict[str, t.Any]":
    window, gain = parts["window"], parts["evidence"]["gain"]
    if "odds" in window:
        return dict(weights=window["odds"])
    if "rows" not in window:
        return dict(gain=gain, totals=window["totals"])
    return dict(
        gain=1.0 if parts["duel"] else gain,  # a sliding sum keeps its initial gain
        totals=window["totals"],
        prior_totals=window["start"],
        new_totals=window["fresh"],
        new_row_count=window["covered"],
        fast_count=window["rest"],
        rows=window["rows"],
        oldest_index=0,
    )


def list_values(stage: "t.Any", changes: "dict[str, t.Any]") -> "list[t.Any]":
    """A section's values in order: those of `stage`, unless `changes` has them."""
    names = [field.lstrip("*@") for field in stage.STATE_FIELDS.split()]
    return [changes[name] if name in changes else getattr(stage, name) for name in names]


def migrate_boundary(state: "dict[str, t.Any]", column_count: int, has_rules: bool) -> "t.Any":
    selected_index = None if state["held"] < 0 else state["held"]
    if not has_rules:
        return [selected_index]
    from .rules import RuleBoundary

    rules = RuleBoundary(list(range(column_count)))
    return list_values(rules, dict(selected_index=selected_index, hold_remaining=state["holding"]))


def migrate_format_1(
    data: "dict[str, t.Any]", decider: "t.Decider[t.Any]", kind: str
) -> "dict[str, t.Any]":
    """Return data for `decider`, without a checksum and with a list of values for each section.

    Data of another `kind` gets no sections. The decider does not change.
    """
    parts, evidence = parse_format_1(data), decider._evidence
    result = {key: data[key] for key in ("channels", "selected")}
    result["kind"] = data["kind"].replace("LogLikelihoods fixed", "LogLikelihoods")
    if result["kind"] != kind:
        return result
    state, duel = parts["decider"], parts["duel"]
    signal = Signal(parts, decider._estimator.given_noise)
    estimator = Estimator(signal.column_count, evidence, decider._estimator.is_learning)
    step, idle_time = state["due"] - state["left"], None if state["waited"] < 0 else state["waited"]
    result["decider"] = list_values(decider, dict(_countdown=0, _countdown_end=step))
    result["intake"] = list_values(
        decider._intake, dict(period=state["period"], idle_time=idle_time)
    )
    result["window"] = list_values(decider._window, migrate_window(parts))
    result["boundary"] = migrate_boundary(state, signal.column_count, decider._boundary.has_rules)
    last_values = [] if estimator.is_identity else parts["evidence"]["held"]
    if parts["scores"] and evidence.is_calibrated:  # with a floor, values are now nats, not scores
        result["evidence"] = [(2 * signal.noise / evidence.gap_in_scores) ** 2]  # the variance
        signal.gap, signal.noise, signal.sample_count, last_values = 4.0, 2.0, 0, []
    elif parts["scores"]:
        result["evidence"] = [parts["scores"]["step"]]  # the resolution
    changes: dict[str, t.Any] = {}
    bank_changes: dict[str, t.Any] = {}
    if estimator.is_learning and (not duel or duel["started"]):
        changes, bank_changes = migrate_estimator(signal, estimator.pair_factor)
    if last_values:
        changes.update(last_values=last_values, low=min(last_values), high=max(last_values))
    result["estimator"] = list_values(estimator, changes)
    if estimator.bank:
        result["bank"] = list_values(estimator.bank, bank_changes)
    if parts["silence"] and parts["silence"]["ages"]:
        changes = migrate_silence(parts["silence"], last_values, signal.leader_index)
        result["silence"] = list_values(Silence(0, None), changes)
    return result
