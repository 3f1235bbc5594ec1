"""Exact draws: the boundary from its probability, then the time by inverting its distribution.

Given the boundary, time / separation² depends only on `pull`, which is |drift| * separation, and
on `distance`, the share of the separation between the start and that boundary.
"""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Bool, Float, PRNGKeyArray

from lenslib.wiener.moments import upper_probability
from lenslib.wiener.special import decay_of, erfcx, mean_decay, sin_pi

# Earlier than the density's change-over, because an image costs far more here than a harmonic.
_SWITCH = 0.15
# By bytes a float: what it takes to bring the distribution function down to rounding error.
_IMAGES = {4: 2, 8: 4}
_HARMONICS = {4: 5, 8: 7}
_NEWTON_STEPS = {4: 4, 8: 6}


@jax.jit
def sample(
    key: PRNGKeyArray, drift: ArrayLike, separation: ArrayLike, start: ArrayLike
) -> tuple[Float[Array, "..."], Bool[Array, "..."]]:
    """Draw a decision time, and whether it ended on the upper boundary, for each parameter set."""
    dtype = jnp.result_type(drift, separation, start, float)
    drift, separation, start = (
        x.astype(dtype) for x in jnp.broadcast_arrays(drift, separation, start)
    )
    # Philox is three times as fast as JAX's default generator on a CPU.
    keys = jax.random.wrap_key_data(jax.random.bits(key, (2, 2), "uint32"), impl="philox4x32")
    choice, level = (jax.random.uniform(key, drift.shape, dtype) for key in keys)
    upper = choice < upper_probability(drift, separation, start)
    # Uniform draws lie on a grid that includes 0; the middle of each cell is never 0 or 1.
    level = level + jnp.finfo(dtype).eps / 2
    distance, remainder = jnp.where(upper, 1 - start, start), jnp.where(upper, start, 1 - start)
    return separation**2 * quantile(level, jnp.abs(drift * separation), distance, remainder), upper


def quantile(level: Array, pull: Array, distance: Array, remainder: Array) -> Array:
    """The scaled time by which a share `level` of the passages to one boundary have happened.

    `remainder` is 1 - distance, passed apart so that it keeps its precision when it is small.
    """
    # The probability of this boundary if the drift points at it.
    mass = remainder * mean_decay(2 * pull * remainder) / mean_decay(2 * pull)
    sine, cosine = sin_pi(jnp.minimum(distance, remainder)), sin_pi(0.5 - distance)
    early_half = level < 0.5
    target = mass * jnp.where(early_half, level, 1 - level)

    def newton_step(_: int, time: Array) -> Array:
        early = time < _SWITCH
        small = _images(time, pull, distance, remainder, mass)
        large = _harmonics(time, pull, distance, sine, cosine, mass)
        before, after, slope = (jnp.where(early, s, g) for s, g in zip(small, large, strict=True))
        tail = jnp.maximum(jnp.where(early_half, before, after), target * 1e-3)
        # The log of the early tail is nearly linear in 1 / time, and that of the late in time.
        factor = 1 + jnp.log(tail / target) * tail / jnp.maximum(slope, target * 1e-3)
        factor = jnp.clip(factor, 0.25, 16.0)
        return jnp.where(early_half, time / factor, time * factor)

    guess = _first_guess(level, pull, distance, sine, mass)
    return jax.lax.fori_loop(0, _NEWTON_STEPS[level.dtype.itemsize], newton_step, guess)


def _first_guess(level: Array, pull: Array, distance: Array, sine: Array, mass: Array) -> Array:
    """The earlier of a one-boundary quantile and the quantile of the exponential tail."""
    reach = pull * distance
    share = level * (1 - 0.5 / (1 + 2 * reach))
    # The normal quantile of that share, to within about 2%.
    depth = -jnp.log(jnp.minimum(4 * share * (1 - share), 1.0))
    score = jnp.where(share < 0.5, -1.0, 1.0) * jnp.sqrt(depth * (1.57 + depth / (3 * depth + 36)))
    root = jnp.sqrt(score**2 + 4 * reach)
    one_boundary = (2 * distance / (root - score)) ** 2
    # From a start close to the boundary, the late tail is a power law until the drift cuts it off.
    ratio = (reach / (1 - level)) ** 2
    power_law = 0.63 * (distance / (1 - level)) ** 2 / (1 + ratio / (2 + jnp.log(1 + ratio)))
    one_boundary = jnp.where(level < 0.5, one_boundary, jnp.maximum(one_boundary, power_law))
    rate = (pull**2 + jnp.pi**2) / 2
    exponential = (reach + jnp.log(jnp.pi * sine / (rate * mass * (1 - level)))) / rate
    return jnp.minimum(one_boundary, jnp.maximum(exponential, 1 / (pull + 10)))


def _images(
    time: Array, pull: Array, distance: Array, remainder: Array, mass: Array
) -> tuple[Array, Array, Array]:
    """Mass before and after a small `time`, and the density times `time`.

    Each image of the start contributes an inverse Gaussian distribution.
    """
    scale = jax.lax.rsqrt(2 * time)
    travelled = pull * time
    passed = rest = slope = jnp.zeros_like(time)
    left = mass
    for k in range(_IMAGES[time.dtype.itemsize]):
        extra = k - 1 + 2 * remainder if k % 2 else jnp.full_like(time, k)
        image, sign = distance + extra, (-1) ** k
        height = sign * jnp.exp(
            -((distance - travelled) ** 2 + extra * (image + distance)) * scale**2
        )
        behind = image < travelled
        near, far = erfcx(jnp.abs(image - travelled) * scale), erfcx((image + travelled) * scale)
        passed += jnp.where(behind, sign * jnp.exp(-pull * extra), 0.0)
        # mass - passed, in a form that keeps its precision far into the late tail.
        beyond = 0.0 if k % 2 else decay_of(pull * (k + 2 * remainder))
        left = jnp.where(behind, mass * decay_of(2 * pull) ** (k // 2 + 1) - beyond, left)
        rest += height * (far + jnp.where(behind, -near, near)) / 2
        slope += height * image
    return passed + rest, left - rest, slope * scale * jnp.pi**-0.5


def _harmonics(
    time: Array, pull: Array, distance: Array, sine: Array, cosine: Array, mass: Array
) -> tuple[Array, Array, Array]:
    """The same three at a large `time`, where each harmonic decays exponentially."""
    decay = decay_of(jnp.pi**2 * time / 2)
    after = slope = previous = jnp.zeros_like(time)
    for k in range(1, _HARMONICS[time.dtype.itemsize] + 1):
        term = k * sine * decay ** (k * k)
        after += term * 2 / (pull**2 + (k * jnp.pi) ** 2)
        slope += term
        previous, sine = sine, 2 * cosine * sine - previous
    height = jnp.pi * jnp.exp(pull * (distance - pull * time / 2))
    return mass - height * after, height * after, height * slope * time
