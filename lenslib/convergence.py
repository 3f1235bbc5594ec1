"""What it takes for a participant's chains to count as converged."""

from typing import NamedTuple

import jax
import numpy as np
from blackjax import diagnostics
from jaxtyping import Array, Bool, Float
from scipy.special import ndtri

MAX_STATIC_RHAT = 1.01
MIN_STATIC_ESS = 400
MAX_TRAJECTORY_RHAT = 1.05
MAX_DIVERGENT_SHARE = 0.005


class Convergence(NamedTuple):
    """The worst value of each diagnostic: rank-normalised split R-hat and bulk effective sample
    size (Vehtari et al., 2021), and the share of transitions that diverged."""

    static_rhat: float
    static_ess: float
    trajectory_rhat: float
    divergent_share: float

    @property
    def converged(self) -> bool:
        return (
            self.static_rhat <= MAX_STATIC_RHAT
            and self.static_ess >= MIN_STATIC_ESS
            and self.trajectory_rhat <= MAX_TRAJECTORY_RHAT
            and self.divergent_share < MAX_DIVERGENT_SHARE
        )


def diagnose(
    static: Float[np.ndarray, "chain draw static"],
    paths: list[Float[np.ndarray, "chain draw trial"]],
    divergent: Bool[np.ndarray, "chain draw"],
) -> Convergence:
    worst = float(np.max([rhat(path).max() for path in paths], initial=0.0))
    ess = float(_smallest_ess(static))
    return Convergence(float(rhat(static).max()), ess, worst, float(divergent.mean()))


@jax.jit
def _smallest_ess(draws: Float[np.ndarray, "chain draw static"]) -> Array:
    return diagnostics.ess_bulk(draws).min()


def rhat(draws: Float[np.ndarray, "chain draw quantity"]) -> Float[np.ndarray, " quantity"]:
    """The larger of the bulk and the tail R-hat.

    BlackJAX has this too, but on a CPU its sorting of whole trajectories takes longer than
    sampling them. Ties, which come from rejected proposals, get consecutive ranks here.
    """
    n_chains, length = 2 * len(draws), draws.shape[1] // 2
    halves = np.concatenate([draws[:, :length], draws[:, -length:]])
    pooled = np.ascontiguousarray(halves.reshape(n_chains * length, -1).T)
    count = pooled.shape[1]
    scores = ndtri((np.arange(1, count + 1) - 3 / 8) / (count + 1 / 4))
    total = np.square(scores).sum()

    def of_order(order: np.ndarray) -> np.ndarray:
        means = np.stack([np.bincount(row // length, scores, n_chains) for row in order]) / length
        within = (total - length * np.square(means).sum(axis=1)) / (n_chains * (length - 1))
        return np.sqrt((length - 1) / length + means.var(axis=1, ddof=1) / within)

    order = np.argsort(pooled, axis=1)
    median = np.take_along_axis(pooled, order[:, count // 2 - 1 : count // 2 + 1], 1).mean(axis=1)
    tails = np.argsort(np.abs(pooled - median[:, None]), axis=1)
    return np.maximum(of_order(order), of_order(tails))
