"""Special functions as plain arithmetic, which XLA vectorises on a CPU. Its own sine it does not,
and one scalar call slows every operation that is fused with it."""

import math
from collections.abc import Sequence
from functools import cache

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from scipy import special


def decay_of(rate: Array) -> Array:
    """exp(-rate) for rate >= 0, for when its powers are wanted."""
    # XLA rewrites a product of bare exponentials as yet another exponential.
    return jnp.minimum(jnp.exp(-rate), 2.0)


def mean_decay(rate: Array) -> Array:
    """(1 - exp(-rate)) / rate, the mean of exp(-rate * x) over (0, 1), for rate >= 0."""
    tiny = rate < 1e-4
    safe = jnp.where(tiny, 1.0, rate)
    return jnp.where(tiny, 1 - rate / 2 + rate**2 / 6, -jnp.expm1(-safe) / safe)


def sin_pi(x: Array) -> Array:
    """sin(pi x) for |x| <= 1/2, to rounding error."""
    odd = range(11 if x.dtype.itemsize == 4 else 21, 0, -2)
    return x * horner([(-1) ** (k // 2) * math.pi**k / math.factorial(k) for k in odd], x**2)


def erfcx(x: Array) -> Array:
    """exp(x²) erfc(x) for x >= 0, to rounding error."""
    shrink = 1 / (x + 3)
    return shrink * horner(_erfcx_coefficients(9 if x.dtype.itemsize == 4 else 22), 1 - 6 * shrink)


@cache
def _erfcx_coefficients(degree: int) -> list[float]:
    chebyshev = np.polynomial.chebyshev
    nodes = chebyshev.chebpts1(degree + 1)
    x = 3 * (1 + nodes) / (1 - nodes)
    series = chebyshev.chebfit(nodes, (x + 3) * special.erfcx(x), degree)
    return chebyshev.cheb2poly(series)[::-1].tolist()


def horner(coefficients: Sequence[float | Array], x: Array) -> Array:
    """A polynomial in x, from its highest power down."""
    total = coefficients[0] * x + coefficients[1]
    for coefficient in coefficients[2:]:
        total = total * x + coefficient
    return total
