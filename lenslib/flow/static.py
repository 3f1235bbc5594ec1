"""The flow's first part: a distribution over the six static parameters."""

from functools import partial

import distrax
import jax.numpy as jnp
from jax.scipy import special
from jax.scipy.stats import norm
from jaxtyping import Array, Float

from lenslib.drift import Parameters
from lenslib.model import DiffusionLens
from lenslib.priors import Beta, Prior

_BINS = 4
_SPLINE = 3 * _BINS + 1


def n_shape_parameters(n_static: int) -> int:
    return n_static * (n_static + _SPLINE)


def _standardiser(prior: Prior) -> tuple:
    """Maps to and from a scale on which the prior is about standard normal."""
    if isinstance(prior, Beta):
        scale = (1 / prior.alpha + 1 / prior.beta) ** 0.5
        return lambda x: special.logit(x) / scale, lambda u: special.expit(u * scale)
    if prior.low == 0:
        return partial(_from_half_normal, prior.scale), partial(_to_half_normal, prior.scale)
    return lambda x: (x - prior.loc) / prior.scale, lambda u: prior.loc + prior.scale * u


def _from_half_normal(scale: float, value: Array) -> Array:
    # Each half goes through its own tail, where the probabilities keep their precision.
    x = value / (scale * 2**0.5)
    tail = special.ndtri(jnp.maximum(jnp.minimum(special.erf(x), special.erfc(x)), 1e-30))
    return jnp.where(special.erf(x) < 0.5, tail, -tail)


def _to_half_normal(scale: float, standard: Array) -> Array:
    low = 2**0.5 * special.erfinv(special.ndtr(jnp.clip(standard, -8.0, 0.0)))
    high = -special.ndtri(special.ndtr(-jnp.clip(standard, 0.0, 11.0)) / 2)
    return scale * jnp.where(standard < 0, low, high)


def standardise(model: DiffusionLens, values: Parameters) -> Float[Array, " static"]:
    return jnp.stack(
        [_standardiser(prior)[0](values[name]) for name, prior in model.priors.items()]
    )


def restore(model: DiffusionLens, standard: Float[Array, " static"]) -> Parameters:
    pairs = zip(model.priors.items(), standard, strict=True)
    return {name: _standardiser(prior)[1](value) for (name, prior), value in pairs}


def log_slope(model: DiffusionLens, values: Parameters, standard: Array) -> Array:
    """The log Jacobian determinant of `standardise`."""
    total = jnp.zeros(())
    for (name, prior), u in zip(model.priors.items(), standard, strict=True):
        x = values[name]
        if isinstance(prior, Beta):
            total -= jnp.log(x * (1 - x) * (1 / prior.alpha + 1 / prior.beta) ** 0.5)
        else:
            total += prior.log_prob(x) - norm.logpdf(u)
    return total


def bijector(mean: Array, log_sd: Array, shape: Array) -> distrax.Bijector:
    """From standard normal noise to the standardised parameters: a spline bends each coordinate,
    and a triangular map then correlates, scales and places them."""
    n_static = len(mean)
    mixing, knots = jnp.split(shape.reshape(n_static, -1), [n_static], axis=1)
    # Slopes are the softplus of their parameters, and this offset makes 0 the identity.
    knots = knots.at[:, 2 * _BINS :].add(jnp.log(jnp.e - 1))
    spline = distrax.RationalQuadraticSpline(knots, -4.0, 4.0, boundary_slopes="identity")
    matrix = jnp.tril(mixing, -1) + jnp.diag(jnp.exp(jnp.diag(mixing)))
    affine = distrax.TriangularLinear(jnp.exp(log_sd)[:, None] * matrix)
    return distrax.Chain([distrax.Block(distrax.Shift(mean), 1), affine, distrax.Block(spline, 1)])
