"""The default window."""

from .markov_filter import MarkovFilter
from .validation import Setting, check_optional

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t


class Markov(Setting):
    """Expect a change every `dwell` units of time on average. Left out, it is learned.

    `transitions` replaces it with a matrix: the probability, per sample, of going from the row's
    channel to the column's.
    """

    _NAME, _ROLE = "Markov", "window"
    _DEFAULTS = (("dwell", None), ("transitions", None))

    def __init__(
        self, dwell: "float | None" = None, *, transitions: "t.Matrix | None" = None
    ) -> None:
        self.dwell, self.transitions = check_optional("dwell", dwell), None
        self._is_adaptive = dwell is None and transitions is None
        if transitions is not None:
            from .transitions import check_transitions

            self.transitions = check_transitions(transitions, dwell)

    def _create_stage(self, prior: "list[float]", gain: float) -> MarkovFilter:
        if self.transitions:
            from .transitions import TransitionFilter

            return TransitionFilter(prior, self.transitions)
        return MarkovFilter(prior, self.dwell)
