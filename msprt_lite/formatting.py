"""The text of settings and events, and of errors about them. Imported only when needed."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from . import hints as t


def format_setting(setting: "t.Setting") -> str:
    arguments = [
        "%s=%r" % (name, getattr(setting, name))
        for name, default in setting._DEFAULTS
        if getattr(setting, name) != default
    ]
    return "%s(%s)" % (setting._NAME, ", ".join(arguments))


def format_wrong_setting(role: str, value: object) -> str:
    evidence = "Gaussian, Probabilities, LogLikelihoods, Bands, Centroids or Linear"
    classes = evidence if role == "evidence" else "Markov, Exponential, Rectangular or Cumulative"
    return "%s must be an instance of %s, got %r" % (role, classes, value)


def format_event(event: "t.Event[t.Any]") -> str:
    reason = "" if event.reason == "evidence" else ", reason=%r" % event.reason
    fields = event.selected, event.deselected, event.step, event.posterior, reason
    return "Event(selected=%r, deselected=%r, step=%d, posterior=%.4g%s)" % fields
