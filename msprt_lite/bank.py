"""Shadow deciders at doubling thresholds. Their switch counts say how long a memory to use."""

from math import log, sqrt

from .validation import Stage, clamp

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

# Values are integers, which keeps snapshots short and allocates nothing on a board.
SCALE_STEPS = 64  # per mean lead
SWITCH_STEPS = 16  # per switch, so that counts can decay
LEVEL_COUNT = 8  # level k has blocks of 2**k samples
# To save time, the levels below this one run only in a probe at the start of each cycle.
CONTINUOUS_LEVEL, CYCLE_LENGTH, MIN_PROBE_LENGTH = 4, 1024, 64
WARM_UP = 400  # samples; after that the probes shorten in inverse proportion to the time
PRESENT_Z, ABSENT_Z = 4.0, 2.5  # standard errors at which a signal appears and disappears
ADVANTAGE_VARIANCE = 0.2  # squared mean leads: a prior with the weight of one block
NOISE_SWITCHES = 6  # of the first level, before a signal can be declared absent
ALARM_BLOCKS = 8  # the weight of the advantage's statistics after an alarm
# Page's test for a signal of 1.3 standard deviations: about one false alarm in 10**6 samples.
WAKE_ALLOWANCE, WAKE_CLIP, WAKE_THRESHOLD = 0.65, 2.25, 8.0  # standard deviations

# From benchmarks/search.py.
SWITCH_THRESHOLD = 0.22  # mean leads per sample of a block, by which a rival must lead
SCORE_DEPTH = 0.35  # the same unit: how far a score can trail
VALUE_DEPTH = 6.0  # mean leads: how far one value can trail
PRIOR_SWITCHES = 0.8  # switches added to both counts of a ratio
MIN_LOG_RATIO = 0.31  # the least reduction of switches that justifies the next level
MAX_SMOOTH_RATE = 0.085  # switches per sample of the first level
SMOOTH_LOG_RATIO = 2.6  # added, times the autocorrelation and the rate below that
VARIATION_LOG_RATIO = 0.45  # added, times the slow variance of the lead, which noise lacks
DELAY_LOG_RATIO = 0.12  # added, times the next level's switches per block of this one
LAG_LOG_RATIO = 3.0  # added, times the fraction of the advantage that the next level loses
RATIO_WIDTH = 0.38  # of the log ratio, over which the position moves by one level
HYSTERESIS = 0.17  # taken off well below the position, times the autocorrelation
SEGMENT_MEMORY = 21.0  # segments
MAX_SWITCHES = 87.0  # the memory of a level that chatters
ALARM_SWITCHES = 2.2  # the memory after an alarm
PRIOR_DWELL = 9.3  # blocks
BLOCK_MEMORY = 420.0  # blocks
CHANGE_Z = 0.6  # standard deviations that make a gap, and a change of it, clear
DRIFT_MEMORY = 190.0  # blocks
DRIFT_Z = 3.3  # standard errors
DRIFT_ALLOWANCE = 5.9  # raises that limit's square, times the slow variance of the lead
PRIOR_VARIANCE = 0.16  # squared mean leads, with the weight of one sample


class ShadowBank(Stage):
    """Each level is a CUSUM decider on block sums. None reads the real decider.

    A level's scores are `totals` plus its offsets, so a block costs nothing at the other levels.
    Its advantage is the value of its selection over the mean, in the block after selecting.
    """

    STATE_FIELDS = (
        "clock first_level operating_level position dwell is_present gap variance weight age"
        " difference rival_index rival_reference *totals *wake_scores **offsets selections"
        " references counts sums squares drifts switches next_switches durations drift_limit"
        " has_alarm is_short is_trial"
    )

    def __init__(self, column_count: int) -> None:
        self.totals = [0] * column_count
        self.is_present = self.has_alarm = self.is_short = False
        self.drift_limit = 0
        self.difference: int | None = None
        self.gap = self.variance = 0.0  # of the operating level's lead, per sample, in mean leads
        self.forget_statistics()
        self.reset_scores()

    def forget_statistics(self) -> None:
        self.counts, self.sums, self.drifts = [[0] * LEVEL_COUNT for _ in range(3)]
        self.switches, self.next_switches, self.durations = [[0] * LEVEL_COUNT for _ in range(3)]
        self.squares = [0.0] * LEVEL_COUNT
        self.wake_scores: list[int] = []
        self.position = self.weight = 0.0
        self.dwell = PRIOR_DWELL
        self.age = self.operating_level = 0  # the age counts samples since an alarm

    def reset_scores(self) -> None:
        """Start a stream that is unrelated to the last block."""
        # A trial ends at its decision, which biases every block but one of a single sample.
        self.is_trial = self.is_short and self.counts[0] > 0
        self.operating_level *= not self.is_trial
        self.is_short = True  # until the slowest level has had a block
        self.totals = [0] * len(self.totals)
        self.offsets = [self.totals] * LEVEL_COUNT
        self.selections: list[t.Any] = [None] * LEVEL_COUNT
        self.references = [0] * LEVEL_COUNT
        self.rival_index: int | None = None
        self.clock = self.first_level = self.rival_reference = 0

    def add_block(self, sums: "list[float]", scale: float) -> None:
        """Add the column sums of one block of the first level. At most two levels run."""
        level = self.first_level
        top = max(sums)
        factor = SCALE_STEPS / scale
        low = top - VALUE_DEPTH * scale * (1 << level)
        block = [int(((x if x > low else low) - top) * factor) for x in sums]
        self.totals = totals = [y + x for y, x in zip(self.totals, block)]
        self.clock = clock = (self.clock + (1 << level)) % CYCLE_LENGTH
        mean = sum(totals) // len(totals)
        if not self.is_present and self.counts[0] > 4 * ALARM_BLOCKS:
            self.detect_signal(block)
        self.update_level(level, mean)
        while level < LEVEL_COUNT and not clock >> level & 1:
            level += 1
        if level < LEVEL_COUNT - 1:
            self.update_level(level + 1, mean)
        else:
            self.rebase_totals(mean)

    def rebase_totals(self, mean: int) -> None:
        """Keep the integers small."""
        totals, self.is_trial, self.is_short = self.totals, False, False
        for level in range(self.first_level, LEVEL_COUNT):
            index, offsets = self.selections[level], self.offsets[level]
            if index is not None:
                self.references[level] -= totals[index] - mean
                if level == self.operating_level and self.rival_index is not None:
                    self.rival_reference -= totals[index] - totals[self.rival_index]
            top = totals[index or 0] + offsets[index or 0]
            self.offsets[level] = [y + offset - top for y, offset in zip(totals, offsets)]
        self.totals = [0] * len(totals)

    def update_level(self, level: int, mean: int) -> None:
        totals = self.totals
        offsets = self.offsets[level]
        scores = [y + offset for y, offset in zip(totals, offsets)]
        top = max(scores)
        unit = SCALE_STEPS << level
        index = previous = self.selections[level]
        if previous is not None:
            self.add_advantage(level, totals[index] - mean - self.references[level])
        if previous is None or top - scores[index] > SWITCH_THRESHOLD * unit:
            self.selections[level] = index = scores.index(top)
            if previous is not None:
                self.count_switch(level)
        self.references[level] = totals[index] - mean
        low = top - int(SCORE_DEPTH * unit)
        self.offsets[level] = [x if x + y > low else low - y for y, x in zip(totals, offsets)]
        if level == self.operating_level:
            # The pair was chosen before the block, so its lead is not a selection effect.
            if self.rival_index is not None:
                difference = totals[previous] - totals[self.rival_index] - self.rival_reference
                gap, variance = self.gap, self.variance / (1 << level)
                error = difference / unit - gap
                # A clear change of channel is not noise.
                if index == previous or min(error * error, gap * gap) < CHANGE_Z**2 * variance:
                    self.add_lead(difference, unit)
            scores = totals[:]
            scores[index] = min(totals) - 1
            self.rival_index = rival = scores.index(max(scores))
            self.rival_reference = totals[index] - totals[rival]

    def count_switch(self, level: int) -> None:
        self.switches[level] += SWITCH_STEPS
        if level > self.first_level:
            self.next_switches[level - 1] += SWITCH_STEPS
        if self.switches[level] > MAX_SWITCHES * SWITCH_STEPS:
            self.scale_switches(level, 0.75)

    def scale_switches(self, level: int, factor: float) -> None:
        self.switches[level] = int(self.switches[level] * factor)
        self.next_switches[level] = int(self.next_switches[level] * factor)
        self.durations[level] = int(self.durations[level] * factor)

    def add_lead(self, difference: int, unit: int) -> None:
        """Successive differences give a variance to which slow changes of the gap add nothing."""
        self.weight = weight = self.weight + 1 if self.weight < BLOCK_MEMORY else self.weight
        self.gap += (difference / unit - self.gap) / weight
        if self.difference is not None:
            step = (difference - self.difference) / SCALE_STEPS
            variance = step * step * (SCALE_STEPS / 2) / unit
            self.variance += (variance - self.variance) / max(weight - 1, 1)
        self.difference = difference

    def get_deviation(self, level: int) -> float:
        """The standard deviation of a level's advantage."""
        count = self.counts[level]
        mean = self.sums[level] / count
        prior = ADVANTAGE_VARIANCE * (SCALE_STEPS * SCALE_STEPS << level)
        return sqrt(abs(self.squares[level] / count - mean * mean) + prior / count)

    def add_advantage(self, level: int, advantage: int) -> None:
        count = self.counts[level]
        if count >= ALARM_BLOCKS:
            z = (advantage - self.sums[level] / count) / self.get_deviation(level)
            drift = self.drifts[level] * (1 - 1 / DRIFT_MEMORY) + SCALE_STEPS * clamp(z, -3, 3)
            self.drifts[level] = int(drift)
            if drift * drift > self.drift_limit and self.is_present:
                self.has_alarm = True
        self.counts[level] = count + 1
        self.sums[level] += advantage
        self.squares[level] += float(advantage) * advantage
        if count > BLOCK_MEMORY:
            self.limit_advantages(level, count // 2)

    def limit_advantages(self, level: int, count: int) -> None:
        if self.counts[level] > count:
            factor = count / self.counts[level]
            self.counts[level], self.sums[level] = count, int(self.sums[level] * factor)
            self.squares[level] = self.squares[level] * factor // 1

    def detect_signal(self, block: "list[int]") -> None:
        """After long noise, only a test that forgets at once finds a new signal in time."""
        deviation = self.get_deviation(0)
        mean = sum(block) / len(block) + WAKE_ALLOWANCE * deviation
        limit = (WAKE_CLIP - WAKE_ALLOWANCE) * deviation
        self.wake_scores = scores = [
            max(int(score + min(x - mean, limit) + 0.5), 0)
            for score, x in zip(self.wake_scores or [0] * len(block), block)
        ]
        if max(scores) > WAKE_THRESHOLD * deviation:
            self.forget_statistics()
            self.is_present = self.has_alarm = True

    def shorten_memory(self) -> None:
        """Keep every estimate, but with so little weight that a few segments can overturn it."""
        for level in range(LEVEL_COUNT):
            count = max(self.next_switches[level], self.switches[level] // 2)
            factor = min(ALARM_SWITCHES * SWITCH_STEPS / (count + 1), 1)
            self.scale_switches(level, factor)
            self.limit_advantages(level, ALARM_BLOCKS)
            self.squares[level] *= 2  # or a strong signal that has ended would stay significant
            self.drifts[level] = 0
        self.weight, self.age = min(self.weight, 3.0), 0

    def find_position(self, autocorrelation: float, variation: float) -> float:
        """Climb while doubling the threshold removes switches: those were false."""
        position, fraction = 0.0, 1.0
        prior = PRIOR_SWITCHES * SWITCH_STEPS
        # Smooth readings with few switches are signal; with many, they are correlated noise.
        rate = self.switches[0] / SWITCH_STEPS / (self.durations[0] + 8)
        required = MIN_LOG_RATIO + SMOOTH_LOG_RATIO * autocorrelation * (MAX_SMOOTH_RATE - rate)
        required += VARIATION_LOG_RATIO * variation
        hysteresis = HYSTERESIS * autocorrelation
        for level in range(LEVEL_COUNT - 1):
            remaining = self.next_switches[level]
            benefit = log((self.switches[level] + prior) / (remaining + prior)) - required
            rate = (remaining << level) / SWITCH_STEPS / (self.durations[level] + 8)
            benefit += hysteresis * (level + 2 < self.position) - DELAY_LOG_RATIO * rate
            if level >= CONTINUOUS_LEVEL and self.counts[level + 1] > ALARM_BLOCKS:
                # Blocks this long outlast correlated noise, so a lower advantage means lag.
                advantage = self.sums[level] / self.counts[level]
                loss = advantage - self.sums[level + 1] / self.counts[level + 1] / 2
                error = self.get_deviation(level) / sqrt(self.counts[level + 1])
                benefit -= LAG_LOG_RATIO * loss / (abs(advantage) + 3 * error)
            fraction *= clamp(0.5 + benefit / RATIO_WIDTH, 0.0, 1.0)
            position += fraction
            if fraction < 0.5:
                break
        return position

    def update_estimates(self, sample_count: int, autocorrelation: float, variation: float) -> None:
        """Set `position`, `dwell` and `is_present`, and choose the levels that run."""
        self.age = min(self.age + sample_count, CYCLE_LENGTH * WARM_UP)
        # Where the lead wanders, so does the advantage.
        limit = (DRIFT_Z * SCALE_STEPS) ** 2 * DRIFT_MEMORY / 2
        self.drift_limit = int(limit * min(1 + DRIFT_ALLOWANCE * variation, 20))
        durations, memory = self.durations, SEGMENT_MEMORY * (self.dwell + 20)
        for level in range(self.first_level, LEVEL_COUNT):
            durations[level] += sample_count
            if durations[level] > memory:
                self.scale_switches(level, 0.75)
        if self.has_alarm:
            self.shorten_memory()
        self.position = position = self.find_position(autocorrelation, variation)
        level = min(int(position + 0.5), LEVEL_COUNT - 2)
        count = (self.switches[level] + self.next_switches[level]) / (2 * SWITCH_STEPS) + 1
        self.dwell = clamp((durations[level] + PRIOR_DWELL * 2**position) / count, 4.0, 1e6)
        self.update_presence()
        if (
            abs(position - self.operating_level) > 0.7
            and self.counts[level] > 1
            and not self.is_trial
        ):
            self.operating_level, self.rival_index, self.difference = level, None, None
            self.weight = min(self.weight, 1 + self.weight // 2)
        probe_length = max(CYCLE_LENGTH * WARM_UP // (self.age + 1), MIN_PROBE_LENGTH)
        if self.is_present and self.clock >= probe_length:
            if not self.clock % (1 << CONTINUOUS_LEVEL):
                self.first_level = CONTINUOUS_LEVEL
        else:
            self.start_probe()
        self.has_alarm = False

    def start_probe(self) -> None:
        if self.operating_level < self.first_level:
            self.rival_index = self.difference = None
        for level in range(self.first_level):
            self.offsets[level], self.selections[level] = [-y for y in self.totals], None
        self.first_level = 0

    def update_presence(self) -> None:
        threshold = ABSENT_Z if self.is_present else PRESENT_Z
        is_early = self.counts[min(self.operating_level, CONTINUOUS_LEVEL)] < 3 * ALARM_BLOCKS
        # Noise would make the first level chatter.
        if self.is_present and (is_early or self.switches[0] < NOISE_SWITCHES * SWITCH_STEPS):
            return
        for level in range(LEVEL_COUNT):
            count = self.counts[level]
            if count > 2 and self.sums[level] > threshold * sqrt(count) * self.get_deviation(level):
                self.is_present, self.wake_scores = True, []
                return
        self.is_present = False
