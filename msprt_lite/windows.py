"""Windows that sum the evidence, with exponential decay or none; and the power law."""

from math import exp, log

from .validation import (
    MAX_MAGNITUDE,
    NAN,
    Setting,
    Stage,
    check_number,
    check_optional,
    clamp,
    get_decay_factor,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

MIN_LENGTH = 2.0  # the law underestimates for strong signals, and one sample is no window
MAX_LENGTH = 10000.0  # limits the memory that the law can ask for
# Totals this many nats from 0 keep four decimals in single precision, and ten in double.
MAX_TOTAL_NATS = 1e3 if 1 + 1e-9 == 1 else 1e5
UNREACHABLE = "limited evidence can never reach confidence=%r in this window: use a %s of %d"


def decision_time(gap: float, noise: float, channels: int = 3) -> float:
    """Mean samples that the test needs to reach a posterior of 0.95, from 2 to 10,000.

    >>> round(decision_time(gap=0.5, noise=1))
    17
    """
    minimum = 1 / MAX_MAGNITUDE
    d_prime = check_number("gap", gap, minimum) / check_number("noise", noise, minimum)
    return evaluate_power_law(d_prime, check_number("channels", channels, 2))


def evaluate_power_law(d_prime: float, channel_count: float) -> float:
    length = 4.3 * exp(-1.98 * log(clamp(d_prime, 0.001, 100)))
    # The paper fitted two rivals. Simulation shows time growing with the log of their number.
    return clamp(length * (1 + 0.47 * log((channel_count - 1 or 1) / 2)), MIN_LENGTH, MAX_LENGTH)


class Exponential(Setting):
    """Forget scale / length of the totals per unit of time.

    Left out, `length` follows the power law and counts samples.
    """

    _NAME, _ROLE = "Exponential", "window"
    _DEFAULTS = (("length", None), ("scale", 1))

    def __init__(self, length: "float | None" = None, *, scale: float = 1.0) -> None:
        self.length = check_optional("length", length)
        self.scale = check_number("scale", scale, 1 / MAX_MAGNITUDE)
        self._is_adaptive = length is None

    def _create_stage(self, prior: "list[float]", gain: float) -> "ExponentialSum":
        return ExponentialSum(prior, gain, self.length, self.scale)


class Cumulative(Setting):
    """Never forget: the classic MSPRT."""

    _NAME, _ROLE = "Cumulative", "window"
    _is_adaptive = False

    def _create_stage(self, prior: "list[float]", gain: float) -> "ExponentialSum":
        return ExponentialSum(prior, gain, 1.0, 0.0)


def subtract_maximum(totals: "list[float]") -> "list[float]":
    """Only differences count, and near 0 they keep their precision."""
    maximum = max(totals)
    return [max(y - maximum, -MAX_MAGNITUDE) for y in totals]


class Sum(Stage):
    """Totals are log-likelihoods over the gain, so that no reading has to be multiplied.

    The lead is the largest total minus the second. See MarkovFilter for the methods.
    """

    STATE_FIELDS = "gain *totals"
    uses_learned_confidence = is_filter = has_forbidden_transitions = False

    def __init__(self, prior: "list[float]", gain: float) -> None:
        self.prior, self.zeros = prior, [0.0] * len(prior)
        self.negligible_lead, self.neglected_odds = 0.0, MAX_MAGNITUDE
        self.set_gain(gain)
        self.reset_state()

    def set_gain(self, gain: float) -> None:
        self.gain, self.max_total = gain, min(MAX_TOTAL_NATS / gain, MAX_MAGNITUDE)
        self.min_total = -self.max_total

    def reset_state(self) -> None:
        self.totals = subtract_maximum([log(weight) / self.gain for weight in self.prior])
        self.leader_index = self.totals.index(max(self.totals))

    def update_derived_state(self, source_indexes: "t.SourceIndexes" = None) -> None:
        self.set_gain(self.gain)
        self.leader_index = self.totals.index(max(self.totals))

    def update_leader(self) -> float:
        """Finish an addition that may have changed the leader, or moved the totals far from 0."""
        previous, totals = self.leader_index, self.totals
        self.leader_index = leader = totals.index(max(totals))
        if abs(totals[leader]) >= self.max_total:
            self.totals = totals = subtract_maximum(totals)
        # A short window's leader chatters, so a narrow change is reported as an unknown lead.
        return -1.0 if self.gain * (totals[leader] - totals[previous]) > 1 else NAN

    def get_probability(self, index: int) -> float:
        totals = self.totals
        gain = self.gain
        maximum = totals[self.leader_index]  # so that exp() never sees a positive number
        total = 0.0
        for y in totals:
            total += exp(gain * (y - maximum))
        return exp(gain * (totals[index] - maximum)) / total

    def get_posterior(self, power: float = 1.0) -> "list[float]":
        gain, maximum = power * self.gain, self.totals[self.leader_index]
        weights = [exp(gain * (y - maximum)) for y in self.totals]
        total = 0.0
        for weight in weights:  # not sum(), which rounds differently on newer Pythons
            total += weight
        return [weight / total for weight in weights]

    def get_lead_bounds(self, probability: float) -> "tuple[float, float]":
        # The rest weigh at least as much as the second alone, and at most N - 1 times that.
        log_odds = log(probability / (1 - probability))
        log_rivals = log(len(self.zeros) - 1 or 1)
        # All channels this far behind take a seventh of the remaining probability at most.
        self.negligible_lead = max(log_odds + log_rivals + 2, 1) / self.gain
        self.neglected_odds = exp(-log_odds - 2) + 1e-6
        return (log_odds - 0.001) / self.gain, (log_odds + log_rivals + 0.001) / self.gain

    def is_leader_above(self, probability: float) -> bool:
        totals = self.totals
        gain = self.gain
        maximum = totals[self.leader_index]
        cutoff = maximum - self.negligible_lead
        odds = 0.0
        for y in totals:
            if y > cutoff:
                odds += exp(gain * (y - maximum))
        return (odds + self.neglected_odds) * probability < 1.0

    def get_min_length(self, confidence: float, evidence_limit: float) -> float:
        """The samples that reach `confidence` at `evidence_limit` nats each."""
        return log(confidence / (1 - confidence) * (len(self.zeros) - 1 or 1)) / evidence_limit


class ExponentialSum(Sum):
    """y <- (1 - lambda) y + x"""

    def __init__(
        self, prior: "list[float]", gain: float, length: "float | None", scale: float
    ) -> None:
        super().__init__(prior, gain)
        self.is_adaptive, self.scale = length is None, scale
        self.length, self.decay_factor = length or MIN_LENGTH, 1.0

    def set_parameters(self, parameters: "t.Parameters") -> None:
        if parameters.gain != self.gain:
            # Past evidence keeps its weight, or one wrong estimate of the scale would persist.
            factor = self.gain / parameters.gain
            self.totals = [max(y * factor, -MAX_MAGNITUDE) for y in subtract_maximum(self.totals)]
            self.set_gain(parameters.gain)
        if self.is_adaptive:
            self.length = evaluate_power_law(parameters.d_prime, len(self.zeros))
            self.decay_factor = get_decay_factor(self.scale / self.length, 1)

    def set_interval(self, elapsed: float, period: float, has_readings: bool = True) -> None:
        if not self.is_adaptive:
            self.decay_factor = get_decay_factor(self.scale / self.length, elapsed)

    def add_values(self, values: "list[float]") -> float:
        decay = self.decay_factor
        totals = self.totals
        leader = self.leader_index
        second = -3e38
        i = 0
        for x in values:
            totals[i] = y = decay * totals[i] + x
            if y > second and i != leader:
                second = y
            i += 1
        y = totals[leader]
        if y > second and y < self.max_total and y > self.min_total:
            return y - second
        return self.update_leader()

    def advance_time(self) -> None:
        if not self.is_adaptive:
            self.add_values(self.zeros)

    def check_reachable(self, confidence: float, evidence_limit: float) -> None:
        min_length = self.scale * self.get_min_length(confidence, evidence_limit)
        if min_length > self.length >= 1:
            raise ValueError(UNREACHABLE % (confidence, "length", min_length + 1))

    def get_learned(self, period: float) -> "dict[str, float]":
        return {"length": self.length * (period if self.is_adaptive else 1)} if self.scale else {}
