"""Turn noisy streams into stable decisions."""

__version__ = "0.2.0"

# Names load on first use, so a board pays memory only for the modules it needs.
# Type checkers read them from __init__.pyi.
_HOMES = {
    "Bands": "bands",
    "Centroids": "centroids",
    "Cumulative": "windows",
    "Decider": "decider",
    "Event": "decider",
    "Exponential": "windows",
    "Gaussian": "gaussian",
    "IntDecider": "integer",
    "Linear": "linear",
    "LogLikelihoods": "likelihoods",
    "Markov": "markov",
    "Probabilities": "probabilities",
    "Rectangular": "rectangular",
    "decision_time": "windows",
    "fit_centroids": "fitting",
}
__all__ = list(_HOMES)


def __getattr__(name):
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(__import__(_HOMES[name], globals(), None, (name,), 1), name)
