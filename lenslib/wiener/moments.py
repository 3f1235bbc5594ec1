"""Closed forms for the choice probability and the mean decision time."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from lenslib.wiener.special import mean_decay


@jax.jit
def upper_probability(
    drift: ArrayLike, separation: ArrayLike, start: ArrayLike
) -> Float[Array, "..."]:
    """The probability of stopping on the upper boundary."""
    pull, start = 2 * jnp.multiply(drift, separation), jnp.asarray(start)
    strength = jnp.where(pull < 0, -pull, pull)
    against = jnp.exp(jnp.where(pull < 0, pull * (1 - start), 0.0))
    return against * start * mean_decay(strength * start) / mean_decay(strength)


@jax.jit
def mean_time(drift: ArrayLike, separation: ArrayLike, start: ArrayLike) -> Float[Array, "..."]:
    """The mean decision time, over both boundaries."""
    pull, start = jnp.multiply(drift, separation), jnp.asarray(start)
    # Wald's identity is 0 / 0 without drift, so weak drifts take its Taylor series.
    weak = jnp.abs(pull) < jnp.finfo(jnp.result_type(pull, float)).eps ** 0.25
    spread = start * (1 - start)
    taylor = spread * (1 + pull * (1 - 2 * start) / 3 - pull**2 * spread / 3)
    wald = (upper_probability(drift, separation, start) - start) / jnp.where(weak, 1.0, pull)
    return jnp.square(separation) * jnp.where(weak, taylor, wald)
