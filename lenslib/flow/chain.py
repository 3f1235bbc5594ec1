"""A walk's distribution when each trial's likelihood is replaced by a Gaussian site.

Such a walk is a Markov chain whose steps are normal, and here they are reflected at the bounds as
the model's own are. Its density and its draws take time in proportion to the number of trials.
"""

from typing import NamedTuple

import distrax
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from lenslib.recurrence import Path, before_each
from lenslib.walks import Walk


class Sites(NamedTuple):
    """Each trial contributes shift * x - precision * x² / 2 to the log density."""

    precision: Path
    shift: Path


class Moments(NamedTuple):
    """Of the values, and of the steps over their prior SD. Reflection is left out."""

    mean: Path
    variance: Path
    step_mean: Path
    step_variance: Path


class Chain(NamedTuple):
    """The first value counts as a step from `origin`, with the SD of its prior."""

    origin: Float[Array, ""]
    sd: Path
    # All that the sites from each trial on say about that trial's value.
    information: Path
    weighted: Path

    @classmethod
    def given(cls, origin: ArrayLike, first_sd: ArrayLike, step_sd: Array, sites: Sites) -> "Chain":
        def absorb(later: Array, precision: Array, variance: Array) -> Array:
            return precision + later / (1 + variance * later)

        precision, shift = sites.precision[::-1], sites.shift[::-1]
        variance = jnp.broadcast_to(step_sd**2, shift.shape)
        later = before_each(absorb, jnp.zeros(()), (precision, variance))
        kept = 1 / (1 + variance * later)
        weighted = _linear(before_each(_linear, jnp.zeros(()), (kept, shift)), kept, shift)
        sd = jnp.where(jnp.arange(len(shift)) == 0, first_sd, step_sd)
        return cls(jnp.asarray(origin), sd, (precision + kept * later)[::-1], weighted[::-1])

    def _update(self) -> tuple[Path, Path, Path]:
        """The factor, offset and spread in x[t] = factor * x[t - 1] + offset + spread * noise."""
        factor = 1 / (1 + self.sd**2 * self.information)
        return factor, factor * self.sd**2 * self.weighted, self.sd * jnp.sqrt(factor)

    def _step(self, before: Path) -> distrax.Normal:
        factor = self._update()[0]
        mean = factor * self.sd * (self.weighted - self.information * before)
        return distrax.Normal(mean, jnp.sqrt(factor))

    def moments(self) -> Moments:
        factor, offset, spread = self._update()
        mean = before_each(_linear, self.origin, (factor, offset))
        variance = before_each(_linear, jnp.zeros(()), (factor**2, spread**2))
        return Moments(
            factor * mean + offset,
            factor**2 * variance + spread**2,
            jnp.asarray(self._step(mean).loc),
            factor + (factor * self.sd * self.information) ** 2 * variance,
        )

    def forward(self, walk: Walk, noise: Path) -> Path:
        """The values that this standard normal noise gives."""

        def advance(before: Array, update: tuple[Array, Array]) -> tuple[Array, Array]:
            value = walk.fold(update[0] * before + update[1])
            return value, value

        factor, offset, spread = self._update()
        return jax.lax.scan(advance, self.origin, (factor, offset + spread * noise))[1]

    def log_prob(self, walk: Walk, path: Path) -> Path:
        """The log density of each value given the one before it."""
        before = jnp.concatenate([self.origin[None], path[:-1]])
        step = self._step(before)
        arrivals = [step.log_prob((image - before) / self.sd) for image in walk.images(path)]
        return jax.nn.logsumexp(jnp.stack(arrivals), axis=0) - jnp.log(self.sd)


def _linear(x: Array, factor: Array, offset: Array) -> Array:
    return factor * x + offset
