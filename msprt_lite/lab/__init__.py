"""The PC side: read recordings, replay and score them, tune settings, predict behaviour."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .evaluation.baselines import MovingAverage as MovingAverage
    from .evaluation.baselines import RawWinner as RawWinner
    from .evaluation.baselines import best_moving_average as best_moving_average
    from .evaluation.plot import plot_replay as plot_replay
    from .evaluation.replay import Replay as Replay
    from .evaluation.scoring import Costs as Costs
    from .evaluation.scoring import Score as Score
    from .evaluation.selection import select_rows as select_rows
    from .prediction import Prediction as Prediction
    from .prediction import predict as predict
    from .prediction import recommend as recommend
    from .recordings.reader import Reader as Reader
    from .recordings.reader import Recording as Recording
    from .recordings.reader import read_csv as read_csv
    from .recordings.tables import read_table as read_table
    from .settings import Settings as Settings
    from .simulation import simulate as simulate
    from .tuning.tuner import Tuning as Tuning
    from .tuning.tuner import tune as tune
else:
    # Names load on first use, so whatever needs only the standard library works without NumPy.
    _MODULES = {
        "Reader": "recordings.reader",
        "Recording": "recordings.reader",
        "read_csv": "recordings.reader",
        "read_table": "recordings.tables",
        "select_rows": "evaluation.selection",
        "plot_replay": "evaluation.plot",
        "Costs": "evaluation.scoring",
        "Score": "evaluation.scoring",
        "MovingAverage": "evaluation.baselines",
        "RawWinner": "evaluation.baselines",
        "best_moving_average": "evaluation.baselines",
        "Replay": "evaluation.replay",
        "simulate": "simulation",
        "Tuning": "tuning.tuner",
        "tune": "tuning.tuner",
        "Settings": "settings",
        "Prediction": "prediction",
        "predict": "prediction",
        "recommend": "prediction",
    }
    __all__ = list(_MODULES)

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("." + _MODULES[name], __name__), name)
