from .bands import Bands as Bands
from .centroids import Centroids as Centroids
from .decider import Decider as Decider
from .decider import Event as Event
from .fitting import fit_centroids as fit_centroids
from .gaussian import Gaussian as Gaussian
from .integer import IntDecider as IntDecider
from .likelihoods import LogLikelihoods as LogLikelihoods
from .linear import Linear as Linear
from .markov import Markov as Markov
from .probabilities import Probabilities as Probabilities
from .rectangular import Rectangular as Rectangular
from .windows import Cumulative as Cumulative
from .windows import Exponential as Exponential
from .windows import decision_time as decision_time

__version__: str
