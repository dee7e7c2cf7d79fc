"""The last stage: from the posterior to a selection."""

from .validation import DEFAULT_CONFIDENCE, INFINITY, Stage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t


class Boundary(Stage):
    """The two thresholds. rules.py adds the user's options."""

    STATE_FIELDS = "@selected_index"
    has_rules = False
    adjusts_values = False  # whether advance_time and adjust_values must see each sample
    limits_values = False  # whether adjust_values applies the evidence limit
    given_confidence: "float | None" = None
    release = 0.0
    reason = "evidence"  # of the last change
    selected_index: "int | None" = None  # may be that of "none of these"

    def reset_state(self) -> None:
        self.selected_index = None

    def set_parameters(self, parameters: "t.Parameters", window: "t.WindowStage") -> None:
        """Convert the thresholds to leads, which are cheaper to test than the posterior."""
        release = self.release
        learned = parameters.confidence if window.uses_learned_confidence else DEFAULT_CONFIDENCE
        self.confidence = self.given_confidence or max(learned, release)
        self.signal_present = parameters.signal_present
        self.select_lead = window.get_lead_bounds(self.confidence)[0]
        self.release_lead = max(window.get_lead_bounds(release)[1], 0.0) if release else 0.0

    def update_selection(
        self, window: "t.Posterior", lead: float, silence: "t.Silence | None"
    ) -> "int | None":
        """Apply the thresholds, and return the column to report. A `lead` of NaN is unknown."""
        leader, selected = window.leader_index, self.selected_index
        is_timed_out = selected is not None and silence and silence.is_timed_out(selected)
        if (
            leader != selected
            and self.signal_present
            and not lead < self.select_lead
            and window.get_probability(leader) > self.confidence
            and not (silence and silence.is_stale(leader))
        ):
            self.selected_index = leader
        elif selected is not None and (
            is_timed_out
            or not self.signal_present
            or (self.release and window.get_probability(selected) <= self.release)
        ):
            self.selected_index = None
        else:
            return selected
        self.reason = (
            "timeout" if is_timed_out else "evidence" if self.signal_present else "no_signal"
        )
        return self.selected_index

    def get_stable_range(self, leader_index: int) -> "tuple[float, float]":
        """The leads between which update_selection would change nothing."""
        if self.selected_index == leader_index:
            return self.release_lead, INFINITY
        low = INFINITY if self.release and self.selected_index is not None else 0.0
        return low, self.select_lead if self.signal_present else INFINITY
