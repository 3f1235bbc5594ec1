"""The flow posterior: a network, trained on simulations, that draws whole trajectories at once."""

from lenslib.flow.network import Flow
from lenslib.flow.sampling import draw, log_density
from lenslib.flow.weights import load, record

__all__ = ["Flow", "draw", "load", "log_density", "record"]
