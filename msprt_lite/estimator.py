"""The stage that learns the gain, the dwell and the confidence from the readings alone."""

from math import log, sqrt

from .bank import LEVEL_COUNT, PRIOR_VARIANCE, VALUE_DEPTH, ShadowBank
from .conditioner import SCALE_RATIO, Conditioner
from .validation import DEFAULT_CONFIDENCE, INFINITY, MAX_MAGNITUDE, clamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

PROBE_INTERVAL, REST_INTERVAL = 16, 128  # samples between updates, in a probe and otherwise
SHORT_BLOCK_FACTOR = 1.2  # 16 samples show only part of their autocorrelation
MAX_D_PRIME = 7.5  # real errors outrun a Gaussian's tails
MIN_SEGMENT_NATS = 7.5  # a segment with less evidence could not be followed
MAX_DIP_RATE = 0.025  # low outliers per reading; beyond this, some must be passing as valid
DIP_THRESHOLD = 4.0  # mean leads: the least threshold then, of which a sample brings a third
THRESHOLD_DEPTH = 0.25  # of the threshold: how far a value can trail, if more than VALUE_DEPTH
VOTE_FACTOR = 0.4  # raises the low threshold where the lead is constant, as with hard votes
NOISY_SAMPLES = 256  # after the start or an alarm, in which a noisy channel is looked for
NOISY_REVERSALS = 12  # between far above and far below the rest, that mark a channel as noisy

# From benchmarks/search.py.
LEAD_MEMORY = 2300.0  # samples
ALARM_LEAD_MEMORY = 72.0  # samples
LEAD_Z = 4.9  # standard errors by which an update's mean lead raises an alarm
MIN_THRESHOLD = 0.41  # mean leads
LOW_THRESHOLD = 1.1  # mean leads per sample of the position's block
HIGH_THRESHOLD = 2.3  # the same unit
UNCERTAINTY_FACTOR = 6.6  # raises the high threshold, times the gap's squared relative error
WHITE_ALLOWANCE = 0.68  # mean leads off the low threshold, if the noise is uncorrelated
MIN_ODDS = 2.8  # to select at
ODDS_POWER = 0.27  # of a segment's nats, by which the odds grow
LEADER_BONUS = 0.28  # mean leads per sample for the leader, at a threshold of one


class Parameters:
    """What the estimator tells the other stages."""

    gain = 1.0  # nats per unit of the values
    d_prime = 1.0  # sizes a window that follows the power law
    evidence_limit = MAX_MAGNITUDE  # the most nats between two values from observe_values
    dwell = 300.0  # samples
    confidence = DEFAULT_CONFIDENCE
    signal_present = True
    leader_bonus = 0.0  # nats per sample


class Estimator(Conditioner):
    """Log-likelihoods are `gain` times the values, which stay in the units of the readings.

    A `clip` of 0 accepts every reading but limits its evidence; None does neither.
    """

    STATE_FIELDS = (
        "*last_values *outlier_counts low high needs_screening scale weight age gap variance"
        " gap_count lead_variance step_variance block_variance sample_rate reception_rate dip_rate"
        " sample_count skipped_count missing_count dip_count lead_sum lead_sums **rows row_count"
        " repeat_count previous_repeat_count repeat_period signatures off_scale_count"
        " noisy_channel extremes"
    )

    def __init__(self, column_count: int, evidence: "t.Evidence", learns_window: bool) -> None:
        super().__init__()
        self.column_count = column_count
        self.given_gap, self.given_noise = gap, noise = evidence.gap, evidence.noise
        self.is_calibrated = is_calibrated = evidence.is_calibrated
        self.learns_gain = learns_gain = not (is_calibrated or (gap and noise))
        self.clip, self.gain_factor = None if is_calibrated else evidence.clip, evidence.gain
        # A floor is half a gap away, and has no noise.
        self.pair_factor = 1 if evidence.floor is None else 2
        self.is_learning = learns_gain or learns_window
        self.is_identity = not (self.is_learning or self.clip)  # observe_values can be skipped
        self.has_changed = False  # whether get_parameters has news
        self.gap, self.variance, self.gap_count = 0.5, 1.0, 1  # in mean leads, and samples
        self.lead_variance = self.step_variance = 0.0
        self.sample_rate = self.reception_rate = 1.0  # fractions: not skipped, and not missing
        self.block_variance = 0.1  # of the mean lead of PROBE_INTERVAL samples
        self.weight = self.age = self.sample_count = 0
        self.lead_sums = [0.0] * 4  # in a probe: leads, their squares, squared steps, the last
        self.extremes = 0  # see detect_noisy_channel
        self.bank: t.Any = ShadowBank(column_count) if self.is_learning else None
        if not learns_gain:
            self.scale = gap or 1.0
        self.reset_state()

    def reset_state(self) -> None:
        super().reset_state()
        if self.block_length > 1:
            self.block_length, self.sample_count = 1, 0
        if self.is_learning:
            self.bank.reset_scores()

    def update_derived_state(self, source_indexes: "t.SourceIndexes" = None) -> None:
        if source_indexes:
            self.noisy_channel, self.extremes = [], 0
            if self.bank:
                self.bank.is_short = self.bank.is_trial  # this is no new trial
            self.reset_state()
        self.block_length = 1 << self.bank.first_level if self.bank else 1

    def merge_rows(self) -> None:
        if len(self.rows) > 1:
            self.rows = [[sum(column) for column in zip(*self.rows)]]

    def restart_scale(self, scale: float) -> None:
        self.scale, self.has_changed = scale, True
        self.weight = self.age = self.sample_count = self.row_count = self.off_scale_count = 0
        self.lead_sums, self.lead_sum, self.rows, self.block_length = [0.0] * 4, 0.0, [], 1
        self.bank.start_probe()

    def forget_signal(self) -> None:
        self.bank.forget_statistics()
        self.bank.has_alarm = True
        self.restart_scale(self.scale)

    def finish_block(self) -> None:
        bank = self.bank
        if self.row_count > 1:
            self.merge_rows()
        bank.add_block(self.rows[0], self.scale)
        self.sample_count += self.row_count
        mean = self.lead_sum / self.scale / self.row_count  # in mean leads
        self.rows, self.row_count, self.lead_sum = [], 0, 0.0
        if bank.first_level:
            if self.is_lead_unusual(mean) or bank.has_alarm or not bank.clock % REST_INTERVAL:
                self.update_estimates(mean, self.block_length)
            return
        sums, lead = self.lead_sums, mean if mean < SCALE_RATIO else SCALE_RATIO
        sums[0] += lead
        sums[1] += lead * lead
        sums[2] += (lead - sums[3]) ** 2 if self.sample_count > 1 else 0.0
        sums[3] = lead
        count = self.sample_count
        if (
            bank.has_alarm
            or not bank.clock % PROBE_INTERVAL
            or count > min(self.age // 6, PROBE_INTERVAL - 1)
        ):
            if count > 2 and not self.missing_count:  # a held reading would pass for correlation
                fraction = count / (self.weight + count)
                variance = abs(sums[1] - sums[0] * sums[0] / count) / (count - 1)
                self.lead_variance += (variance - self.lead_variance) * fraction
                self.step_variance += (sums[2] / (count - 1) - self.step_variance) * fraction
            self.lead_sums = [0.0] * 4
            self.update_estimates(sums[0] / count, count)
        if bank.age < NOISY_SAMPLES and self.learns_gain and self.clip and self.column_count > 2:
            self.detect_noisy_channel()

    def is_lead_unusual(self, mean: float) -> bool:
        return (mean - 1) ** 2 > LEAD_Z * LEAD_Z * (self.block_variance + 0.005)

    def detect_noisy_channel(self) -> None:
        """Count a column's reversals between far above and far below all the others."""
        ordered = sorted(self.last_values)
        spread = ordered[-1] - ordered[0]
        side = (ordered[-1] - ordered[-2] > 0.75 * spread) - (
            ordered[1] - ordered[0] > 0.75 * spread
        )
        if side:  # One integer holds the side, the reversals and the index.
            index = self.last_values.index(ordered[-(side > 0)])
            count, previous = divmod(abs(self.extremes), self.column_count)
            count = count + (side * self.extremes < 0) if index == previous and count else 1
            self.extremes = side * (count * self.column_count + index)
            if count > NOISY_REVERSALS:
                self.noisy_channel, self.extremes = [index, 0.0, spread], 0
                self.needs_screening = True
                self.scale = spread / 16
                self.forget_signal()

    def get_autocorrelation(self) -> float:
        """Of the lead. The constant hides variation that is too small to matter."""
        variance = 2 * self.lead_variance
        rho = SHORT_BLOCK_FACTOR * (variance - self.step_variance) / (variance + 0.02)
        # Few blocks are complete enough to measure it if readings are missing.
        return clamp(rho, 0.0, 0.9) * self.age / (self.age + 16) * self.reception_rate**8

    def update_estimates(self, mean: float, count: int) -> None:
        """The last `count` samples had a `mean` lead, in units of the scale."""
        bank, sample_count = self.bank, self.sample_count
        if count == PROBE_INTERVAL:
            if self.is_lead_unusual(mean):
                bank.has_alarm, self.weight = True, min(self.weight, int(ALARM_LEAD_MEMORY))
            variance = min((mean - 1) ** 2, 9 * self.block_variance + 0.05)
            self.block_variance += (variance - self.block_variance) * count / (self.age + count)
        self.age = min(self.age + count, int(LEAD_MEMORY))
        self.weight = min(self.weight + count, int(LEAD_MEMORY))
        if mean:  # a tie says nothing about the scale
            factor = 1 + (min(mean, SCALE_RATIO) - 1) * count / self.weight
            self.scale = clamp(self.scale * factor, 1 / MAX_MAGNITUDE)
        fraction = min(2 * count / self.weight, 1)
        rate = sample_count / (sample_count + self.skipped_count)
        self.sample_rate += (rate - self.sample_rate) * fraction
        reading_count = sample_count * self.column_count
        rate = max(1 - self.missing_count / reading_count, 0.001)
        self.reception_rate += (rate - self.reception_rate) * fraction
        self.dip_rate += (self.dip_count / reading_count - self.dip_rate) * count / self.age
        self.sample_count = self.skipped_count = self.missing_count = self.dip_count = 0
        bank.update_estimates(sample_count, self.get_autocorrelation(), self.block_variance)
        self.block_length = 1 << bank.first_level
        count = 1 + int(bank.weight) * (1 << bank.operating_level)
        self.gap, self.variance = max(bank.gap, 0.001), bank.variance + PRIOR_VARIANCE / count
        self.gap_count = count
        if self.repeat_count and self.age < 3:  # a stream that starts without noise
            bank.is_present = True
        self.has_changed = True

    def get_signal(self, is_corrected: bool) -> "tuple[float, float]":
        """The gap and the noise of one received reading.

        The corrections allow for short blocks, which Markov() leaves to the position's clamp.
        """
        gap, variance = self.gap, self.variance
        if is_corrected and self.bank:
            length, rho = 1 << self.bank.operating_level, self.get_autocorrelation()
            if self.bank.is_trial:  # the first level is often wrong, which hides part of the gap
                d_prime = gap * sqrt(2 / variance)
                gap *= sqrt(1 + 2 / (d_prime + 0.01) / (1 + d_prime * d_prime))
            # Correlation counts as more noise.
            variance *= 1 + ((1 + rho) / (1 - rho) ** 2 - 1) / length
        rate = self.reception_rate
        scale = self.scale * self.pair_factor
        gap = self.given_gap or gap * scale / rate
        noise = self.given_noise
        if not noise:
            variance /= 2 * self.pair_factor * rate
            # Missing readings make the lead vary without any noise.
            noise = scale * sqrt(max(variance - (1 - rate) * (gap / scale) ** 2 / 4, variance / 3))
        return gap, noise

    def get_parameters(self) -> Parameters:
        """Derive the parameters and the conditioner's limits from the stored state alone."""
        parameters = Parameters()
        self.has_changed = False
        scale, learns_gain = self.scale, self.learns_gain
        if self.is_learning:
            self.min_spread = scale / SCALE_RATIO if self.clip else 0.0
        if (learns_gain and not scale) or (self.is_calibrated and not self.is_learning):
            parameters.signal_present = not learns_gain
            return parameters
        rho = self.get_autocorrelation()
        if self.is_calibrated:
            gain = 1.0
            d_prime = sqrt(max(self.gap * scale, 1e-6))  # the leader gains d' squared nats a sample
        else:
            gap, noise = self.get_signal(not self.learns_threshold)
            threshold = (self.clip or 4) * noise + gap / 2
            if learns_gain:  # coarse readings move by a whole lead
                threshold = max(threshold, 1.1 * scale)
            is_guarded = self.clip and (self.age > 3 or not learns_gain)
            self.outlier_threshold = threshold if is_guarded else INFINITY
            self.depth = 2 * threshold
            if learns_gain and not self.learns_threshold:
                # Overconfident trials would end too soon to correct the estimate.
                limit = sqrt(self.gap_count) / 2 if self.bank.is_trial else MAX_D_PRIME
                noise = max(noise, gap / min(limit, MAX_D_PRIME))
            d_prime = gap / noise
            gain = d_prime / noise
        parameters.d_prime = d_prime * sqrt(self.reception_rate)  # per sample
        if self.is_learning:
            bank = self.bank
            nats = clamp(d_prime * d_prime * self.reception_rate, 1e-6, 8)  # per sample
            odds = MIN_ODDS * (1 + bank.dwell * nats / 2) ** ODDS_POWER
            parameters.confidence = odds / (1 + odds)
            parameters.dwell = bank.dwell / self.sample_rate
            if learns_gain:
                parameters.signal_present = bank.is_present
                barrier = log(bank.dwell * (self.column_count - 1) * odds)
                threshold = self.limit_threshold(barrier / (gain * scale), rho)
                self.depth = scale * max(VALUE_DEPTH, THRESHOLD_DEPTH * threshold)
                if self.learns_threshold:
                    if self.dip_rate > MAX_DIP_RATE:
                        threshold = max(threshold, DIP_THRESHOLD)
                        self.depth = scale * threshold / 3
                    gain = barrier / (threshold * scale)
                    bonus = (
                        LEADER_BONUS * self.reception_rate * self.sample_rate / max(threshold, 1)
                    )
                    parameters.leader_bonus = gain * scale * bonus
            else:
                parameters.dwell = max(parameters.dwell, MIN_SEGMENT_NATS / nats)
        if self.clip is None:
            self.depth = MAX_MAGNITUDE * MAX_MAGNITUDE
        parameters.gain = gain = gain * self.gain_factor
        parameters.evidence_limit = gain * self.depth
        return parameters

    def limit_threshold(self, threshold: float, autocorrelation: float) -> float:
        """Keep the Gaussian model's threshold, in mean leads, near the one that the bank found."""
        if self.gap_count > 2 and self.variance * self.gap_count < 1.001 * PRIOR_VARIANCE:
            threshold = 0.0  # no noise was seen, so even a tie can be broken at once
        position = self.bank.position
        low = LOW_THRESHOLD * 2**position - WHITE_ALLOWANCE * (1 - autocorrelation)
        low *= min(0.5 + self.reception_rate, 1)  # sparse packets bring evidence slowly
        if self.lead_variance < 0.001 and self.reception_rate > 0.99:
            low *= 1 + VOTE_FACTOR * min(position, 1)  # a wrong vote is as large as a right one
        high = (
            HIGH_THRESHOLD
            * 2**position
            * (1 + min(UNCERTAINTY_FACTOR * self.variance / self.gap_count / self.gap**2, 4))
        )
        high *= 8 if position > LEVEL_COUNT - 1.5 else 1
        return max(min(threshold, high), low, MIN_THRESHOLD)

    def get_learned(self) -> "dict[str, t.Any]":
        if self.is_calibrated:
            return {}
        values = {"gap": self.given_gap, "noise": self.given_noise}
        if self.learns_gain:
            values["correlation"] = self.get_autocorrelation()
            values["present"] = self.bank.is_present
            if self.scale:
                values["gap"], values["noise"] = self.get_signal(True)
        return values
