"""The Bayesian filter for a true channel that changes now and then."""

from math import exp

from .validation import MAX_MAGNITUDE, Stage, get_decay_factor

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

MIN_PROBABILITY = 1e-30  # no weight stays 0, so every channel can recover


class MarkovFilter(Stage):
    """p <- (decay p + (1 - decay) / N) exp(gain x), normalised a step late to save a pass.

    Every window has these methods. `add_values` returns a lead, which `get_lead_bounds` relates
    to the posterior.
    """

    STATE_FIELDS = "*weights"
    is_filter = True  # it has `weights`; the other windows have `totals`
    has_forbidden_transitions = False

    def __init__(self, prior: "list[float]", dwell: "float | None") -> None:
        self.prior, self.dwell = prior, dwell
        self.uses_learned_confidence = dwell is None  # no other window is sure to reach it
        self.interval = 1.0  # before each step, in the unit of the dwell
        self.reset_state()

    def reset_state(self) -> None:
        self.weights = self.prior[:]
        self.update_derived_state()

    def update_derived_state(self, source_indexes: "t.SourceIndexes" = None) -> None:
        if source_indexes:  # a dropped channel may have had all the weight
            self.weights = [max(weight, MIN_PROBABILITY) for weight in self.weights]
        self.total = 0.0
        for weight in self.weights:  # not sum(), which rounds differently on newer Pythons
            self.total += weight
        self.leader_index = self.weights.index(max(self.weights))

    def set_parameters(self, parameters: "t.Parameters") -> None:
        self.gain, self.dwell_samples = parameters.gain, parameters.dwell
        self.leader_factor = exp(min(parameters.leader_bonus, 10))
        self.is_limited = parameters.evidence_limit < 30
        self.update_transition()

    def set_interval(self, elapsed: float, period: float, has_readings: bool = True) -> None:
        """Expect `elapsed` before each step from now on. Samples are `period` apart on average."""
        if not self.dwell:
            # A learned dwell counts samples, so a burst without elapsed time forgets too.
            elapsed /= period or MAX_MAGNITUDE
            elapsed = 1.0 if has_readings and elapsed < 2 else min(elapsed, 1e9)
        if elapsed != self.interval:
            self.interval = elapsed
            self.update_transition()

    def update_transition(self) -> None:
        count, elapsed = len(self.prior), self.interval
        rate = count / (count - 1 or 1) / (self.dwell or self.dwell_samples)
        self.decay_factor = decay = get_decay_factor(rate, elapsed)
        # In single precision, 1 - decay rounds to 0 for a long dwell.
        change = rate * elapsed if decay > 0.99999 else 1 - decay
        self.transition_probability = change / count + MIN_PROBABILITY

    def add_values(self, values: "list[float]") -> float:
        """Return the previous leader's lead, or a negative number if it was overtaken."""
        weights = self.weights
        decay = self.decay_factor / self.total
        transition = self.transition_probability
        gain = self.gain
        reference = values[0] if self.is_limited else max(values)  # exp() must not overflow
        leader = self.leader_index
        weights[leader] *= self.leader_factor
        total = 0.0
        i = 0
        for x in values:
            weights[i] = p = (decay * weights[i] + transition) * exp(gain * (x - reference))
            total += p
            i += 1
        self.total = total
        p = weights[leader] / total
        if p <= 0.5:
            self.leader_index = weights.index(max(weights))
        return p if self.leader_index == leader else -1.0

    def advance_time(self) -> None:
        """The interval passed without a sample."""
        self.add_values([0.0] * len(self.prior))

    def get_posterior(self) -> "list[float]":
        total = self.total
        return [weight / total for weight in self.weights]

    def get_probability(self, index: int) -> float:
        return self.weights[index] / self.total

    def get_lead_bounds(self, probability: float) -> "tuple[float, float]":
        """The leads below and above which the leader is surely below and above `probability`."""
        return probability, probability

    def is_leader_above(self, probability: float) -> bool:
        """A cheap sufficient test for a lead between the last bounds."""
        return False

    def check_reachable(self, confidence: float, evidence_limit: float) -> None:
        """Raise ValueError if `evidence_limit` nats per sample can never reach `confidence`."""

    def get_learned(self, period: float) -> "dict[str, float]":
        return {"dwell": self.dwell or self.dwell_samples * period}
