"""The joint density of decision time and boundary, from its two series (Navarro & Fuss, 2009)."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from lenslib.wiener.special import decay_of, sin_pi

# The value of time / separation² at which the series change over. With the terms kept below,
# both are then within 1e-10 of their sums.
_SWITCH = 0.35


@jax.jit
def log_density(
    time: ArrayLike, upper: ArrayLike, drift: ArrayLike, separation: ArrayLike, start: ArrayLike
) -> Float[Array, "..."]:
    """Log density of stopping at `time` on the upper boundary (if `upper`) or the lower one.

    It is -inf, with a zero gradient, where `time <= 0`. The tails have no floor.
    """
    dtype = jnp.result_type(time, drift, separation, start, float)
    time, drift, separation, start = (
        x.astype(dtype) for x in jnp.broadcast_arrays(time, drift, separation, start, upper)[:4]
    )
    upper = jnp.broadcast_to(jnp.asarray(upper, bool), time.shape)
    impossible = (time <= 0) | (time == jnp.inf)
    value = _log_density(jnp.where(impossible, 1.0, time), upper, drift, separation, start)
    return jnp.where(impossible, -jnp.inf, value)


@jax.custom_jvp
def _log_density(time: Array, upper: Array, drift: Array, separation: Array, start: Array) -> Array:
    return _value_and_slopes(time, upper, drift, separation, start)[0]


@_log_density.defjvp
def _log_density_jvp(primals: tuple, tangents: tuple) -> tuple[Array, Array]:
    # Reverse-mode differentiation of the series is several times slower than these slopes.
    value, slopes = _value_and_slopes(*primals)
    tangents = tangents[:1] + tangents[2:]
    return value, sum((s * t for s, t in zip(slopes, tangents, strict=True)), jnp.zeros_like(value))


def _value_and_slopes(
    time: Array, upper: Array, drift: Array, separation: Array, start: Array
) -> tuple[Array, tuple[Array, ...]]:
    """The log density, and its derivatives in time, drift, separation and start."""
    side = jnp.where(upper, 1.0, -1.0)
    distance, approach = jnp.where(upper, 1 - start, start), side * drift
    # Both series vanish as the start nears either boundary. They are written in the margin to
    # the nearer one, which floating point holds exactly, so that they don't cancel to noise.
    low_start = start <= 0.5
    margin, nearer = jnp.where(low_start, start, 1 - start), upper != low_start

    inverse = 1 / separation
    scaled = time * inverse**2
    early = scaled < _SWITCH
    rate = 1 / scaled
    series, by_scaled, by_margin = _series(scaled, rate, margin, nearer)

    # Without drift the log density is log(series / separation²) plus a leading term.
    shortfall = distance * separation - approach * time
    leading = jnp.where(
        early,
        1.5 * jnp.log(rate) - (shortfall * inverse) ** 2 * rate / 2,
        approach * (shortfall + approach * time / 2) - jnp.pi**2 * scaled / 2,
    )
    share = 1 / series
    by_scaled = by_scaled * share + jnp.where(
        early, rate * (distance**2 * rate / 2 - 1.5), -(jnp.pi**2) / 2
    )
    by_distance = approach * separation - jnp.where(early, distance * rate, 0.0)
    return leading + jnp.log(series * inverse**2), (
        by_scaled * inverse**2 - drift**2 / 2,
        side * shortfall,
        approach * distance - 2 * inverse * (1 + scaled * by_scaled),
        jnp.where(low_start, by_margin, -by_margin) * share - side * by_distance,
    )


def _series(time: Array, rate: Array, margin: Array, nearer: Array) -> tuple[Array, Array, Array]:
    """The series that suits this scaled time, and its derivatives in that time and the margin."""
    early = time < _SWITCH
    # One exponential serves whichever series is in use, and keeps the other one finite.
    decay = decay_of(jnp.where(early, 2 * (1 - margin) * rate, jnp.pi**2 * time / 2))
    gap = jnp.expm1(-2 * margin * rate)

    def slope(of_decay: Array, of_gap: Array, of_margin: float) -> tuple[Array, Array]:
        def series(decay: Array, gap: Array, margin: Array) -> Array:
            late = _harmonics(decay, margin, nearer)
            return jnp.where(early, _images(decay, gap, margin, nearer), late)

        tangents = (decay * of_decay, (1 + gap) * of_gap, jnp.full_like(margin, of_margin))
        return jax.jvp(series, (decay, gap, margin), tangents)

    in_time = jnp.where(early, 2 * (1 - margin) * rate**2, -(jnp.pi**2) / 2)
    value, by_time = slope(in_time, 2 * margin * rate**2, 0.0)
    _, by_margin = slope(jnp.where(early, 2 * rate, 0.0), -2 * rate, 1.0)
    return value, by_time, by_margin


def _images(decay: Array, gap: Array, margin: Array, nearer: Array) -> Array:
    """The small-time series over its leading term, with the images summed in pairs."""
    gap_2 = gap * (gap + 2)  # gap_j is (1 + gap)^j - 1
    gap_3, gap_4 = gap_2 * (1 + gap) + gap, gap_2 * (gap_2 + 2)

    def pair(centre: int, gap: Array) -> Array:
        return 2 * margin + (centre + margin) * gap

    weight = decay**2 * (1 + gap)
    even = margin + decay * pair(2, gap_2) + weight**2 * pair(4, gap_4)
    odd = -pair(1, gap) - weight * pair(3, gap_3)
    return jnp.where(nearer, even, odd) * (2 * jnp.pi) ** -0.5


def _harmonics(decay: Array, margin: Array, nearer: Array) -> Array:
    """Four terms of the large-time series over its leading exponential."""
    # sin(kx) / sin(x) is a polynomial in 2 cos(x).
    double = jnp.where(nearer, 2.0, -2.0) * sin_pi(0.5 - margin)
    fourth = 4 * double * (double**2 - 2)
    rest = 2 * double + decay**5 * (3 * (double**2 - 1) + decay**7 * fourth)
    return jnp.pi * sin_pi(margin) * (1 + decay**3 * rest)
