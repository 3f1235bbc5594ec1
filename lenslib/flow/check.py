"""Whether to believe the flow about one participant, judged by the model's exact density.

The log weight of a draw is the exact log density minus the flow's. Were the flow right, it would be
the same for every draw. Importance sampling with these weights fails in hundreds of dimensions, but
their trend is informative: if they rise with some quantity, the flow has put that quantity too low.
To first order, the covariance of the two is the error of the flow's mean.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import special, stats

from lenslib.flow import examples
from lenslib.flow.sampling import Draws
from lenslib.trials import Series

MAX_SHIFT = 0.5
MAX_SPREAD = 0.5
MAX_IMPOSSIBLE = 0.5
_STRETCH = 20  # trials


class Check(NamedTuple):
    shift: float
    """The estimated error of the means in posterior SDs: a root mean square over quantities."""
    spread: float
    """The robust SD of the log weights, over the square root of the number of trials."""
    impossible: float
    """The share of draws whose non-decision time exceeds an RT."""

    @property
    def passed(self) -> bool:
        return (
            self.shift <= MAX_SHIFT
            and self.spread <= MAX_SPREAD
            and self.impossible <= MAX_IMPOSSIBLE
        )


def beyond_limits(series: Series) -> str:
    """Which limit of the flow's training these trials exceed, or nothing."""
    seen = ~np.isnan(series.columns["rt"])
    if not examples.MIN_TRIALS <= len(seen) <= examples.MAX_TRIALS:
        return f"not {examples.MIN_TRIALS} to {examples.MAX_TRIALS:,} trials"
    if (~seen).sum() > examples.MAX_MISSING * len(seen):
        return f"over {examples.MAX_MISSING:.0%} of RTs missing"
    if np.abs(series.columns["evidence"][seen]).max() > examples.MAX_EVIDENCE + 1e-6:
        return f"evidence beyond {examples.MAX_EVIDENCE} in size"
    if series.columns["n_cues"][seen].max() > examples.MAX_CUES:
        return f"over {examples.MAX_CUES} cues"
    return ""


def check(draws: Draws, log_weights: Float[np.ndarray, " draw"]) -> Check:
    possible = np.isfinite(log_weights)
    if possible.sum() < 10:
        return Check(np.inf, np.inf, float(1 - possible.mean()))
    weights = log_weights[possible] - np.median(log_weights[possible])
    spread = float(stats.iqr(weights, scale="normal"))  # pyright: ignore[reportArgumentType]
    # A draw that brushes an RT has a huge negative weight, which would decide the trend alone.
    weights = weights.clip(-3 * spread, 3 * spread)
    quantities = np.column_stack([_summaries(values[possible]) for values in draws.values()])
    scores = special.ndtri((stats.rankdata(quantities, axis=0) - 0.5) / len(weights))
    shift = np.sqrt(np.mean(np.square(weights @ scores / len(weights))))
    return Check(float(shift), spread / draws["a"].shape[1] ** 0.5, float(1 - possible.mean()))


def _summaries(values: Float[np.ndarray, "draw *trial"]) -> np.ndarray:
    """A static parameter itself, or a trajectory's mean over each stretch of trials."""
    if values.ndim == 1:
        return values
    stretches = np.array_split(values, max(1, values.shape[1] // _STRETCH), axis=1)
    return np.column_stack([stretch.mean(axis=1) for stretch in stretches])
