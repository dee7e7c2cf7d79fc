"""Decider and Event: the public object that calls the stages in order."""

from math import exp

from .boundary import Boundary
from .estimator import Estimator
from .intake import Intake
from .validation import INFINITY, MAX_CHANNELS, NAN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t
    from .hints import Generic, Name
else:
    # Boards have no `typing`. This base only lets `Decider[str]` stand in CPython's annotations.
    Name, Generic = 0, [type("Generic", (), {"__class_getitem__": classmethod(lambda c, _: c)})]

DEFAULT_OPTIONS = None, 0, None, False, 0, 0, 0, 0, 0  # see options.py
COUNTDOWN_LENGTH = 250  # samples; CPython allocates no integers this small


class Event(Generic[Name]):
    """A change of selection at call number `step`. Either channel may be None."""

    def __init__(
        self,
        selected: "Name | None",
        deselected: "Name | None",
        step: int,
        posterior: float,
        reason: str = "evidence",
    ) -> None:
        self.selected = selected
        self.deselected = deselected
        self.step = step
        self.posterior = posterior
        self.reason = reason

    def _get_fields(self) -> "tuple[object, ...]":
        return self.selected, self.deselected, self.step, self.posterior, self.reason

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Event) and self._get_fields() == other._get_fields()

    def __hash__(self) -> int:
        return self.step

    def __repr__(self) -> str:
        from .formatting import format_event

        return format_event(self)


class Decider(Generic[Name]):
    """Select one of `channels` (a count, or names) from a stream of samples.

    >>> decider = Decider(["left", "right"])
    >>> [event.selected for event in decider.run([[9, 1]] * 20 + [[1, 9]] * 20)]
    ['left', 'right']
    """

    # The step is `_countdown_end` minus `_countdown`, which cannot overflow in the fast path.
    STATE_FIELDS = "_countdown _countdown_end"

    def __init__(
        self,
        channels: "int | t.Sequence[Name]",
        *,
        evidence: "t.EvidenceSetting | None" = None,
        window: "t.WindowSetting | None" = None,
        confidence: "float | None" = None,
        release: float = 0,
        prior: "t.PerChannel | None" = None,
        hold: float = 0,
        timeout: "float | None" = None,
        always_select: bool = False,
        margin: float = 0,
        onset_delay: "float | t.PerChannel" = 0,
        release_delay: float = 0,
        refractory: float = 0,
        background: "t.Collection[t.Any]" = (),
    ) -> None:
        names: list[t.Any]
        if type(channels) is int and 0 < channels <= MAX_CHANNELS:
            names = list(range(channels))
        else:
            from .channels import list_channels

            names = list_channels(channels)
        if evidence is None:
            from .gaussian import Gaussian

            evidence = Gaussian()
        if window is None:
            from .markov import Markov

            window = Markov()
        for role, setting in ("evidence", evidence), ("window", window):
            if getattr(setting, "_ROLE", None) != role or isinstance(setting, type):
                from .formatting import format_wrong_setting

                raise TypeError(format_wrong_setting(role, setting))
        self.channels: list[Name] = names
        self._settings = evidence, window
        self._evidence: t.Any
        if type(background) is tuple and not background:
            self._evidence = stage = evidence._create_stage(names, [])
            # The columns of the window, and how many of them can lack a reading.
            self._names, self._tracked_count = names + [None] * stage.has_none_column, len(names)
        else:
            from .background import create_pooled_evidence

            self._evidence, self._names, self._tracked_count = create_pooled_evidence(
                evidence, names, background
            )
        stage, is_adaptive = self._evidence, window._is_adaptive
        weights = [1.0] * len(self._names)
        if len(weights) < 2:
            if not always_select:
                raise ValueError("one channel needs a floor or always_select")
            stage.is_calibrated, is_adaptive = True, False
        if prior is not None:
            from .per_channel import get_prior_weights

            weights = get_prior_weights(prior, self._names)
        self.input_count = count = stage.feature_count or len(names)
        if stage.feature_count:  # features have indexes, and the channels' names if as many
            names = list(range(count)) + names * (count == len(names))
        self._intake = Intake(names, count, stage.keeps_negative_infinity)
        self._silence: t.Silence | None = None  # created at the first missing reading
        self._timeout: float | None = None
        estimator = Estimator(len(weights), stage, is_adaptive and stage.learns_window)
        self._estimator = estimator
        self._window = window._create_stage(weights, estimator.get_parameters().gain)
        estimator.learns_threshold = estimator.learns_gain and self._window.uses_learned_confidence
        self._boundary: t.Any = Boundary()
        self.reset()
        self._options: t.Sequence[t.Any] = DEFAULT_OPTIONS
        options = confidence, release, timeout, always_select, margin, hold, refractory
        options += release_delay, onset_delay  # type: ignore[assignment]
        if not is_adaptive or any(a is not b for a, b in zip(options, DEFAULT_OPTIONS)):
            from .options import set_options

            set_options(self, options)

    def configure(
        self,
        *,
        confidence: "float | None" = None,
        release: "float | None" = None,
        hold: "float | None" = None,
        timeout: "float | None" = None,
        margin: "float | None" = None,
        onset_delay: "float | t.PerChannel | None" = None,
        release_delay: "float | None" = None,
        refractory: "float | None" = None,
    ) -> None:
        """Change the options that are given. The evidence is kept."""
        from .options import change_options

        change_options(
            self,
            (
                confidence,
                release,
                timeout,
                None,
                margin,
                hold,
                refractory,
                release_delay,
                onset_delay,
            ),
        )

    def set_enabled(self, channel: Name, enabled: bool) -> None:
        """A disabled channel is never selected, but its readings still count."""
        rules = self._get_rules()
        self._set_rules(rules, rules.set_enabled(channel, enabled))

    def force_selection(self, channel: "Name | None") -> None:
        """Select `channel` from the next update on. None returns control to the evidence."""
        rules = self._get_rules()
        self._set_rules(rules, rules.force_selection(channel))

    def _get_rules(self) -> "t.Any":
        if self._boundary.has_rules:
            return self._boundary
        from .options import create_rules

        return create_rules(self)

    def _set_rules(self, rules: "t.Any", has_changed: bool) -> None:
        if has_changed or rules is not self._boundary:
            self._boundary = rules
            self._set_parameters()

    def reset(self) -> None:
        """Forget the evidence, the selection and the step count, but not what was learned."""
        for stage in self._intake, self._silence, self._evidence, self._estimator, self._boundary:
            if stage:
                stage.reset_state()
        self._window.reset_state()
        # MicroPython finds a stored method faster than it looks one up.
        self._is_complete, self._add_values = self._intake.is_complete, self._window.add_values
        self.selected: Name | None = None
        # The `elapsed` at which a complete sample needs no bookkeeping. No argument equals NaN.
        self._regular_elapsed: object = NAN
        self._countdown = self._countdown_end = 0
        self._set_parameters()

    def update(self, sample: "t.Sample", elapsed: "float | t.Duration" = 1) -> "Event[Name] | None":
        """Take one reading for each channel, or None. Return an event if the selection changed."""
        # Few names and no `try`: MicroPython then keeps this frame off the heap.
        values = sample if type(sample) is list else self._intake.list_readings(sample)
        if elapsed != self._regular_elapsed or not self._is_complete(values):
            values = self._read_irregular(values, elapsed)
            if not values:
                return self._update_selection(NAN)
        elif self._prepare_values:
            if self._estimator.has_changed:
                self._set_parameters()
            values = self._prepare_values(values)
        lead = self._add_values(values)
        self._countdown -= 1
        if self._countdown <= 0:
            self._extend_countdown(COUNTDOWN_LENGTH)
            self._countdown += COUNTDOWN_LENGTH
        if lead > self._low_lead:
            if lead < self._high_lead:
                return None
        elif (
            lead > 0.0
            and self._low_lead == self._boundary.release_lead
            and self._window.is_leader_above(self._boundary.release)
        ):
            return None  # the lead is inconclusive, but the posterior is not
        return self._update_selection(lead if lead >= 0.0 else NAN)

    def _read_irregular(self, readings: "t.Readings", elapsed: object) -> "list[float]":
        """Return the window's values for odd or missing readings, or uneven timing; or []."""
        intake, window, silence = self._intake, self._window, self._silence
        evidence, estimator = self._evidence, self._estimator
        time = intake.read_elapsed(elapsed)
        if (silence and silence.ages) or not intake.is_complete(readings):
            readings = intake.read_sample(readings)
        if estimator.has_changed:
            self._set_parameters()
        has_readings = readings.count(None) < len(readings)
        values = readings if has_readings else []
        if values and not evidence.is_identity:
            values = evidence.transform_incomplete(readings)
        # The call is valid, so from here on state may change.
        self._regular_elapsed = NAN
        if not (silence and silence.ages) and (not values or None in values):
            from .silence import Silence

            self._silence = silence = silence or Silence(self._tracked_count, self._timeout)
            period = None if intake.idle_time is None else intake.period
            silence.start_tracking(period, [] if evidence.is_calibrated else estimator.last_values)
        intake.advance_time(time, has_readings)
        window.set_interval(time, intake.period, has_readings)
        if not (silence and silence.ages):
            if time == intake.period:
                self._regular_elapsed = elapsed
            return self._observe_values(values)
        if not values:
            silence.advance_time(time)
            if self._boundary.has_rules:
                self._boundary.advance_time(time, window)
            window.advance_time()
            self._extend_countdown(1)
            return values
        neutral = None
        if not evidence.is_identity:
            neutral = evidence.get_neutral_value([x for x in values if x is not None])
        scale = estimator.given_gap or estimator.scale
        values = readings = silence.observe_readings(values, time, scale)
        selected = self._boundary.selected_index
        if selected is not None and silence.is_timed_out(selected):
            self._low_lead = INFINITY
        if not estimator.is_identity:
            values = estimator.screen_values(readings)
        return self._observe_values(silence.impute_missing(readings, values, neutral, scale), True)

    def _transform_readings(self, readings: "list[float]") -> "list[float]":
        values = self._evidence.transform_readings(readings)
        if self._boundary.has_rules or self._evidence.is_calibrated or self._estimator.is_identity:
            return self._observe_values(values)
        return self._estimator.observe_values(values)

    def _observe_values(self, values: "list[float]", is_screened: bool = False) -> "list[float]":
        """Pass the evidence's values through the estimator and the user's rules."""
        evidence = self._evidence
        boundary = self._boundary
        unfiltered = values
        if not self._estimator.is_identity:
            values = self._estimator.observe_values(values, is_screened)
        if evidence.is_calibrated:
            values = unfiltered
            if evidence.leader_bonus:
                values[self._window.leader_index] += evidence.leader_bonus
        if boundary.adjusts_values:
            boundary.advance_time(self._intake.elapsed, self._window)
            values = boundary.adjust_values(values, unfiltered, evidence, self._intake.period)
        return values

    def _extend_countdown(self, step_count: int) -> None:
        try:
            self._countdown_end += step_count
        except OverflowError:  # without long integers, the steps restart from 0 near 2**30
            self._countdown_end = self._countdown + step_count

    def _set_parameters(self) -> None:
        estimator, evidence = self._estimator, self._evidence
        window, boundary = self._window, self._boundary
        parameters = estimator.get_parameters()
        estimator.limits_values = evidence.limits_values = not boundary.limits_values
        confidence = boundary.given_confidence
        if not evidence.is_identity:
            evidence.adjust_parameters(parameters, window, confidence)
        if confidence:  # A filter's odds saturate near dwell x exp(evidence_limit).
            dwell = 4 / (1 - confidence) * exp(-min(parameters.evidence_limit / 2, 50))
            parameters.dwell = max(parameters.dwell, dwell)
        window.set_parameters(parameters)
        boundary.set_parameters(parameters, window)
        # The shortest path that the settings allow.
        self._prepare_values: t.Any = self._transform_readings
        if evidence.is_identity and boundary.has_rules:
            self._prepare_values = self._observe_values
        elif evidence.is_identity:
            self._prepare_values = None if estimator.is_identity else estimator.observe_values
        self._low_lead = self._high_lead = INFINITY  # until the boundary has run

    def _update_selection(self, lead: float) -> "Event[Name] | None":
        boundary = self._boundary
        window = self._window
        names = self._names
        index = boundary.update_selection(window, lead, self._silence)
        self._low_lead, self._high_lead = boundary.get_stable_range(window.leader_index)
        previous = self.selected
        self.selected = selected = None if index is None else names[index]
        if selected == previous:
            return None
        if selected is None:  # a restore may have dropped the previous channel
            index = names.index(previous) if previous in names else None
        posterior = 0.0 if index is None else window.get_probability(index)
        step = self._countdown_end - self._countdown
        return Event(selected, previous, step, posterior, boundary.reason)

    def leader(self) -> "Name | None":
        """The likeliest channel, however unsure. None means "none of these"."""
        return self._names[self._window.leader_index]  # type: ignore[no-any-return]

    def posterior(self) -> "list[float]":
        """Each channel's probability, followed by that of "none of these" if there is one."""
        posterior = self._window.get_posterior()
        return (
            posterior if self._evidence.is_identity else self._evidence.expand_posterior(posterior)
        )

    def learned(self) -> "dict[str, t.Any]":
        """The values in use, by the names of the settings that take them."""
        if self._estimator.has_changed:
            self._set_parameters()
        values = self._estimator.get_learned()
        if not self._evidence.is_identity:
            values.update(self._evidence.get_learned())
        values.update(self._window.get_learned(self._intake.period or 1.0))
        values["confidence"] = self._boundary.confidence
        return values

    def run(self, samples: "t.Iterable[t.Sample]") -> "t.Iterator[Event[Name]]":
        """Yield the events of a stream, lazily."""
        for sample in samples:
            event = self.update(sample)
            if event:
                yield event

    def decide(self, samples: "t.Iterable[t.Sample]") -> "Event[Name] | None":
        """Reset, and return the first decision; None if the samples run out."""
        self.reset()
        for sample in samples:
            event = self.update(sample)
            if event or self._boundary.selected_index is not None:
                step = self._countdown_end - self._countdown
                return event or Event(None, None, step, self.posterior()[-1])
        return None

    def snapshot(self) -> "dict[str, t.Any]":
        """The running state, ready for JSON."""
        from .snapshot import save_decider

        return save_decider(self)

    def restore(self, data: "dict[str, t.Any]") -> None:
        """Continue from a snapshot. Channels match by name."""
        from .snapshot import restore_decider

        restore_decider(self, data)
