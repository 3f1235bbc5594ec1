"""The Wiener first-passage time as a Distrax distribution."""

import distrax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, PRNGKeyArray

from lenslib.wiener.density import log_density
from lenslib.wiener.sampling import sample


class Wiener(distrax.Distribution):
    """Signed decision times: positive on the upper boundary, negative on the lower one."""

    def __init__(self, drift: ArrayLike, separation: ArrayLike, start: ArrayLike):
        self.drift, self.separation, self.start = jnp.broadcast_arrays(drift, separation, start)

    @property
    def event_shape(self) -> tuple[int, ...]:
        return ()

    @property
    def batch_shape(self) -> tuple[int, ...]:
        return self.drift.shape

    def _sample_n(self, key: PRNGKeyArray, n: int) -> Array:
        drift = jnp.broadcast_to(self.drift, (n, *self.batch_shape))
        time, upper = sample(key, drift, self.separation[None], self.start[None])
        return jnp.where(upper, time, -time)

    def log_prob(self, value: ArrayLike) -> Array:
        upper = jnp.greater(value, 0)
        return log_density(jnp.abs(value), upper, self.drift, self.separation, self.start)

    def __getitem__(self, index) -> "Wiener":
        return Wiener(self.drift[index], self.separation[index], self.start[index])
