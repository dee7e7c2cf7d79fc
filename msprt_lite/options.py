"""Validate and apply a decider's options. Imported only when one is given."""

from .validation import DEFAULT_CONFIDENCE, check_number, check_optional

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t

# In the order of Decider._options.
NAMES = "confidence release timeout always_select margin hold refractory release_delay onset_delay"


def set_options(decider: "t.Decider[t.Any]", values: "t.Sequence[t.Any]") -> None:
    """Apply the constructor's values. If one is invalid, nothing changes."""
    confidence, release, timeout, always_select = values[:4]
    if confidence is not None:
        confidence = check_number("confidence", confidence, 0.5, 1)
    release = check_number("release", release, 0, 1)
    if not release <= (confidence or release) < 1:
        raise ValueError("need release (%r) <= confidence (%r) < 1" % (release, confidence))
    timeout = check_optional("timeout", timeout)
    if always_select not in (True, False):
        raise TypeError("always_select must be True or False, got %r" % (always_select,))
    numbers = [check_number(name, x, 0) for name, x in zip(NAMES.split()[4:8], values[4:8])]
    onset_delay, channels = values[8], [name for name in decider._names if name is not None]
    if type(onset_delay) in (int, float):
        onset_delay = check_number("onset_delay", onset_delay, 0)
        onset_delays = [onset_delay] * len(channels)
    else:
        from .per_channel import check_shared_or_by_channel, order_by_channel

        onset_delay = check_shared_or_by_channel("onset_delay", onset_delay, 0)
        onset_delays = order_by_channel("onset_delay", onset_delay, channels, 0.0)
    if not decider._estimator.is_learning:
        check_reachable(decider, confidence, release)

    decider._options = [confidence, release, timeout, bool(always_select)] + numbers + [onset_delay]
    decider._timeout, boundary = timeout, decider._boundary
    if decider._silence:
        decider._silence.timeout = timeout
    boundary.given_confidence, boundary.release = confidence, release
    has_rules = always_select or any(numbers) or any(onset_delays)
    if has_rules or boundary.has_rules or decider._window.has_forbidden_transitions:
        decider._boundary = boundary = boundary if boundary.has_rules else create_rules(decider)
        boundary.set_options(bool(always_select), *(numbers + [onset_delays]))
    decider._set_parameters()


def change_options(decider: "t.Decider[t.Any]", changes: "t.Sequence[t.Any]") -> None:
    """Apply the values that are not None."""
    set_options(
        decider, [old if new is None else new for old, new in zip(decider._options, changes)]
    )


def check_reachable(
    decider: "t.Decider[t.Any]", confidence: "float | None", release: float
) -> None:
    parameters, evidence = decider._estimator.get_parameters(), decider._evidence
    if not evidence.is_identity:
        evidence.adjust_parameters(parameters, decider._window, confidence)
        decider._set_parameters()  # undoes that, in case the check fails
    required = confidence or max(DEFAULT_CONFIDENCE, release)
    decider._window.check_reachable(required, parameters.evidence_limit)


def create_rules(decider: "t.Decider[t.Any]") -> "t.Any":
    """Return a boundary that takes rules, in the state of the decider's plain one."""
    from .rules import RuleBoundary

    rules = RuleBoundary(decider._names)
    for name in "given_confidence", "release", "selected_index", "reason":
        setattr(rules, name, getattr(decider._boundary, name))
    rules.update_derived_state()
    return rules
