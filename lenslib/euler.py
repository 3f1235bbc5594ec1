"""The Wiener process in Euler steps, as the paper's code simulates it.

Nothing in the model uses this. It is here to draw paths, and to measure what the steps change.
"""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, PRNGKeyArray
from scipy.special import roots_legendre
from scipy.stats import norm


def _increments(key: PRNGKeyArray, shape: tuple[int, ...], drift: ArrayLike, step: float) -> Array:
    return drift * step + step**0.5 * jax.random.normal(key, shape)


@jax.jit
def sample(
    key: PRNGKeyArray,
    drift: ArrayLike,
    separation: ArrayLike,
    start: ArrayLike,
    step: float = 0.001,
) -> tuple[Float[Array, "..."], Bool[Array, "..."]]:
    """Like `wiener.sample`, but the boundaries are checked only every `step` seconds."""
    drift, separation, start = jnp.broadcast_arrays(drift, separation, start)

    def inside(position: Array) -> Array:
        return (position > 0) & (position < separation)

    def advance(state: tuple[Array, Array, Array]) -> tuple[Array, Array, Array]:
        key, position, steps = state
        key, noise_key = jax.random.split(key)
        moving = inside(position)
        moved = position + _increments(noise_key, position.shape, drift, step)
        return key, jnp.where(moving, moved, position), steps + moving

    initial = key, start * separation, jnp.zeros(start.shape, int)
    _, position, steps = jax.lax.while_loop(lambda state: inside(state[1]).any(), advance, initial)
    return steps * step, position >= separation


def paths(
    key: PRNGKeyArray,
    drift: float,
    separation: float,
    start: float,
    *,
    count: int,
    duration: float,
    step: float = 0.001,
) -> tuple[Float[Array, " time"], Float[Array, "count time"]]:
    """Times up to `duration`, and each path's position then: NaN once it has met a boundary."""
    n_steps = round(duration / step)
    travelled = _increments(key, (count, n_steps), drift, step).cumsum(axis=1)
    position = start * separation + jnp.pad(travelled, ((0, 0), (1, 0)))
    outside = (position <= 0) | (position >= separation)
    ended_earlier = outside.cumsum(axis=1) > outside
    shown = jnp.where(ended_earlier, jnp.nan, position.clip(0, separation))
    return jnp.arange(n_steps + 1) * step, shown


def mean_time(drift: float, separation: float, start: float, step: float = 0.001) -> float:
    """The mean of `sample`'s decision times, without Monte Carlo error.

    The time to go from x is one step plus the time to go from wherever that step lands inside the
    boundaries: m(x) = step + ∫ N(y | x + drift * step, step) m(y) dy. Quadrature makes this a
    linear system, whose size grows as `separation / sqrt(step)`.
    """
    spread = step**0.5
    nodes, weights = roots_legendre(32 + int(4 * separation / spread))
    nodes, weights = (nodes + 1) * separation / 2, weights * separation / 2

    def landing(origin: np.ndarray | float) -> np.ndarray:
        return norm.pdf(nodes, origin + drift * step, spread) * weights

    steps_to_go = np.linalg.solve(np.eye(nodes.size) - landing(nodes[:, None]), np.ones(nodes.size))
    return float(step * (1 + landing(start * separation) @ steps_to_go))
