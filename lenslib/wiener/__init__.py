"""The first passage of a Wiener process with unit noise between 0 and `separation`.

The process starts at `start * separation`, with `start` in (0, 1). Times are decision times in
seconds, and every function broadcasts its arguments.
"""

from lenslib.wiener.density import log_density
from lenslib.wiener.distribution import Wiener
from lenslib.wiener.moments import mean_time, upper_probability
from lenslib.wiener.sampling import sample

__all__ = ["Wiener", "log_density", "mean_time", "sample", "upper_probability"]
