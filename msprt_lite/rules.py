"""A boundary with the user's rules. Imported only when one is used."""

from .boundary import Boundary
from .validation import INFINITY, MAX_MAGNITUDE, NAN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

MAX_DISABLED_NATS = 20.0  # above the best enabled column, so that exp() keeps the others
TOLERANCE = 0.9999  # of a duration: ten steps of 0.1 last 1 despite rounding
EMPTY_RANGE = INFINITY, INFINITY  # of stable leads: every sample needs update_selection
RULE_STATE_FIELDS = (
    "@selected_index @forced_index @applied_index @best_index *disabled has_readings"
    " hold_remaining refractory_remaining pending_time"
)
RUN_STATE_FIELDS = (
    " @runs.current_index *runs.sums *runs.durations *runs.favoured_durations runs.idle_time"
)


class RuleBoundary(Boundary):
    """The base class proposes a change, and the rules decide whether it may happen yet.

    A forced channel only overrides the result, so `selected_index` keeps following the evidence.
    """

    has_rules = True

    def __init__(self, names: "list[t.Any]") -> None:
        self.indexes = {names[i]: i for i in range(len(names)) if names[i] is not None}
        self.channel_count = len(self.indexes)  # also the index of "none of these"
        self.disabled = [False] * len(names)
        self.forced_index: int | None = None
        self.runs: t.Any = None
        self.reset_state()
        self.set_options(False, 0.0, 0.0, 0.0, 0.0, [0.0] * self.channel_count)

    def set_options(
        self,
        always_select: bool,
        margin: float,
        hold: float,
        refractory: float,
        release_delay: float,
        onset_delays: "list[float]",
    ) -> None:
        self.always_select, self.margin = always_select, margin
        self.hold, self.refractory, self.release_delay = hold, refractory, release_delay
        self.delays = (onset_delays + [release_delay])[: len(self.disabled)]  # by column
        if not max(self.delays):
            self.runs = None
        elif not self.runs:
            from .runs import RunTracker

            self.runs = RunTracker(len(self.delays))
        self.STATE_FIELDS = RULE_STATE_FIELDS + RUN_STATE_FIELDS if self.runs else RULE_STATE_FIELDS
        self.update_derived_state()

    def reset_state(self) -> None:
        """Disabled and forced channels stay so."""
        self.selected_index = None
        self.applied_index: int | None = None  # the forced channel at the last update
        self.best_index: int | None = None  # the column that the last sample favoured
        self.pending_time: float | None = None  # for which a change has been refused
        self.hold_remaining = self.refractory_remaining = 0.0
        self.has_readings, self.adjusts_values = False, True
        if self.runs:
            self.runs.reset_state()

    def update_derived_state(self, source_indexes: "t.SourceIndexes" = None) -> None:
        if source_indexes:
            self.disabled = [i is not None and x for i, x in zip(source_indexes, self.disabled)]
        indexes = range(len(self.disabled))
        self.enabled_indexes = [i for i in indexes if not self.disabled[i]]
        self.disabled_indexes = [i for i in indexes if self.disabled[i]]
        self.indexes_without_margin = [None, self.channel_count] + self.disabled_indexes
        if self.disabled_indexes or self.always_select:
            from .availability import PartialPosterior, find_leader, normalise_enabled

            self.create_posterior, self.normalise_enabled = PartialPosterior, normalise_enabled
            self.find_leader = find_leader
        is_selected = self.selected_index is not None
        self.has_readings = self.has_readings or (is_selected and self.always_select)
        self.hold_remaining = min(self.hold_remaining, self.hold) if is_selected else 0.0
        self.refractory_remaining = min(self.refractory_remaining, self.refractory)
        self.limits_values = bool(self.margin or self.disabled_indexes)
        self.adjusts_values = True

    def get_index(self, channel: object) -> int:
        try:
            return self.indexes[channel]
        except (KeyError, TypeError):
            raise ValueError("unknown or background channel %r" % (channel,))

    def set_enabled(self, channel: object, enabled: bool) -> bool:
        """Return whether that changed anything."""
        index = self.get_index(channel)
        if enabled not in (True, False):
            raise TypeError("enabled must be True or False, got %r" % (enabled,))
        if self.disabled[index] != enabled:
            return False
        self.disabled[index] = not enabled
        self.update_derived_state()
        return True

    def force_selection(self, channel: object) -> bool:
        """Return whether that changed anything."""
        previous = self.forced_index
        self.forced_index = None if channel is None else self.get_index(channel)
        return self.forced_index != previous

    def set_parameters(self, parameters: "t.Parameters", window: "t.WindowStage") -> None:
        super().set_parameters(parameters, window)
        self.is_steady = False  # whether only the lead among the enabled columns can cause a change
        gain = parameters.gain
        if self.runs:  # Without a signal, only an unbroken run counts.
            self.runs.set_parameters(gain, self.delays if self.signal_present else None)
        self.limit = min(parameters.evidence_limit / gain, MAX_MAGNITUDE)
        self.max_spread = self.limit  # of values that need no limit
        if self.disabled_indexes:
            self.max_spread = min(self.limit, MAX_DISABLED_NATS / gain)

    def advance_time(self, elapsed: float, window: "t.WindowStage") -> None:
        """Call before each step of the window."""
        if self.hold_remaining:
            remaining = self.hold_remaining - elapsed
            self.hold_remaining = remaining if remaining > self.hold * 1e-6 else 0.0
        if self.refractory_remaining:
            remaining = self.refractory_remaining - elapsed
            self.refractory_remaining = remaining if remaining > self.refractory * 1e-6 else 0.0
        if self.pending_time is not None:
            self.pending_time += elapsed
        if self.runs:
            self.runs.idle_time += elapsed
        if self.disabled_indexes and window.is_filter and self.enabled_indexes:
            self.normalise_enabled(window, self.enabled_indexes, self.disabled_indexes)

    def adjust_values(
        self, values: "list[float]", unfiltered: "list[float]", evidence: "t.Any", period: float
    ) -> "list[float]":
        """Return the window's values. `unfiltered` are those before the estimator."""
        selected: t.Any = self.selected_index
        disabled = self.disabled_indexes
        bonus = 0.0
        if self.limits_values:
            if self.margin and selected not in self.indexes_without_margin:
                bonus = self.margin
                if not evidence.is_identity:
                    bonus = evidence.get_margin_bonus(unfiltered[selected], selected, bonus)
                values = values[:]
                values[selected] += bonus
            minimum = maximum = values[0]
            for x in values:
                if x > maximum:
                    maximum = x
                elif x < minimum:
                    minimum = x
            if maximum - minimum > self.max_spread:
                values = self.limit_values(values)
        runs = self.runs
        must_select = selected is None and self.always_select
        if runs or must_select or self.refractory:
            # Not from `values`, which are all 0 for a sample that the estimator skips.
            self.has_readings = True
            if bonus or disabled:
                unfiltered = unfiltered[:]
                if bonus:
                    unfiltered[selected] += bonus
                for i in disabled:
                    unfiltered[i] = -INFINITY
            best: t.Any = None
            maximum = -INFINITY
            i = 0
            for x in unfiltered:
                if x >= maximum:
                    if x > maximum:
                        maximum, best = x, i
                    elif not must_select:
                        best = None
                i += 1
            self.best_index = best
            if runs:
                runs.observe_values(values, best, disabled, period)
        return values

    def limit_values(self, values: "list[float]") -> "list[float]":
        """Apply the evidence limit, relative to the best enabled column."""
        maximum = -INFINITY
        for i in self.enabled_indexes or self.disabled_indexes:
            if values[i] > maximum:
                maximum = values[i]
        low = -self.limit
        limited = []
        for x in values:
            x -= maximum
            limited.append(x if x > low else low)
        for i in self.disabled_indexes:
            if limited[i] > self.max_spread:
                limited[i] = self.max_spread
        return limited

    def update_selection(
        self, window: "t.Any", lead: float, silence: "t.Silence | None"
    ) -> "int | None":
        previous, reason, posterior = self.selected_index, self.reason, window
        if self.disabled_indexes and self.enabled_indexes:
            if self.is_steady and not silence:
                # A disabled leader brings every sample here, so avoid the full test if possible.
                leader_index, lead = self.find_leader(window, self.enabled_indexes)
                if leader_index == previous and lead > self.release_lead:
                    return previous
                low, high = Boundary.get_stable_range(self, leader_index)
                if low < lead < high:
                    return previous
            posterior, lead = self.create_posterior(window, self.enabled_indexes), NAN
        pending_time, self.pending_time = self.pending_time or 0.0, None
        if previous is not None and self.disabled[previous]:
            self.selected_index = self.find_replacement(posterior, silence)
            self.reason, self.hold_remaining = "disabled", 0.0
        elif self.enabled_indexes:
            proposed = super().update_selection(posterior, lead, silence)
            if proposed != previous:
                self.selected_index = previous
                if self.always_select and proposed is None and self.reason != "timeout":
                    self.reason = reason
                elif self.hold_remaining or not self.apply_proposal(
                    proposed, posterior.leader_index, pending_time, window
                ):
                    self.reason, self.pending_time = reason, pending_time
        if self.always_select and self.selected_index is None and self.has_readings:
            self.selected_index = self.find_best_eligible(window, silence)
            if previous is None:
                self.reason = "evidence" if self.selected_index is not None else self.reason
        selected, forced, applied = self.selected_index, self.forced_index, self.applied_index
        self.applied_index = forced = None if forced is None or self.disabled[forced] else forced
        if forced is not None:
            self.reason = "forced"
        elif applied is not None:
            self.reason, previous = "disabled" if self.disabled[applied] else "evidence", applied
        if selected != previous and selected is not None and selected != self.channel_count:
            self.hold_remaining, self.refractory_remaining = self.hold, self.refractory
        must_select = self.always_select and selected is None
        self.adjusts_values = bool(
            self.limits_values
            or self.runs
            or self.refractory
            or self.hold_remaining
            or self.pending_time is not None
            or must_select
        )
        self.is_steady = forced is None and self.pending_time is None and not must_select
        return selected if forced is None else forced

    def apply_proposal(
        self, proposed: "int | None", leader_index: int, pending_time: float, window: "t.Any"
    ) -> bool:
        """Make the change, or a step toward it, if the delays allow. Return whether they do."""
        previous, none_index = self.selected_index, self.channel_count
        is_timed_out = self.reason == "timeout"
        if proposed is not None and proposed != none_index:
            # A favourable sample shows that the event did not end inside the refractory period.
            is_refractory = self.refractory and (
                self.refractory_remaining or self.best_index != proposed
            )
            if is_refractory or (self.delays[proposed] and not self.has_lasted(proposed)):
                if not is_timed_out:
                    return False
                proposed = None
        elif previous is not None and previous != none_index and not is_timed_out:
            # A rival's run that is too short to select it does not deselect either.
            delay = max(self.release_delay, self.delays[leader_index] * (leader_index != previous))
            is_bridged = pending_time < TOLERANCE * delay or (
                delay and self.runs and self.best_index == previous
            )
            if is_bridged and not (leader_index == none_index and self.has_lasted(none_index)):
                return False
        if window.has_forbidden_transitions and previous is not None and proposed is not None:
            step = window.find_next_index(previous, proposed, self.disabled)
            proposed = proposed if step is None and self.always_select else step
        self.selected_index = proposed
        return True

    def has_lasted(self, index: int) -> bool:
        """Whether the readings still favour a column, and have done so for its delay."""
        duration: float = self.runs.durations[index]
        return self.best_index == index and duration >= TOLERANCE * self.delays[index]

    def find_replacement(self, posterior: "t.Any", silence: "t.Silence | None") -> "int | None":
        """The enabled leader, if it is likelier than the rest together."""
        leader: int = posterior.leader_index
        if self.disabled[leader] or not self.signal_present:
            return None
        is_stale = silence and silence.is_stale(leader)
        return leader if posterior.get_probability(leader) > 0.5 and not is_stale else None

    def find_best_eligible(self, window: "t.Any", silence: "t.Silence | None") -> "int | None":
        """The best enabled column that has not timed out, and if possible is not stale."""
        indexes = self.enabled_indexes
        if silence:
            indexes = [i for i in indexes if not silence.is_timed_out(i)]
            recent = [i for i in indexes if not silence.is_stale(i)]
            if recent and recent[0] != self.channel_count:
                indexes = recent
        if not indexes or indexes[0] == self.channel_count:
            return None
        posterior, best = self.create_posterior(window, indexes), self.best_index
        leader = posterior.leader_index
        # Before the estimator has a scale, the posterior is flat and only the sample can tell.
        if best is not None and best in indexes:
            is_tie = posterior.get_probability(best) >= posterior.get_probability(leader)
            return best if is_tie else leader
        return leader

    def get_stable_range(self, leader_index: int) -> "tuple[float, float]":
        selected = self.selected_index
        if (
            (self.disabled_indexes and selected != leader_index)
            or self.pending_time is not None
            or (selected is None and self.always_select)
        ):
            return EMPTY_RANGE
        return Boundary.get_stable_range(self, leader_index)
