from pathlib import Path

import jax
import jax.numpy as jnp
import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from lenslib import wiener

# Computed at 120 digits from both series.
TABLE = pd.read_csv(Path(__file__).with_name("wiener_log_density.csv"))
TOLERANCES = [(np.float32, 1e-4), (np.float64, 1e-9)]
CASES = [  # drift, separation, start
    (1.0, 1.5, 0.5),
    (0.0, 2.0, 0.3),
    (1e-7, 1.0, 0.6),
    (-8.0, 5.0, 0.5),
    (10.0, 4.0, 0.02),
    (0.5, 1e-3, 0.4),
    (-0.3, 2.0, 0.999),
    (2.0, 1.0, 1e-3),
]


def slow_log_density(time, upper, drift, separation, start):
    """The sum over images, with enough digits for all its cancellation."""
    t, v, a, w = map(mpmath.mpf, (time, drift, separation, start))
    v, w = (-v, 1 - w) if upper else (v, w)
    u = t / a**2
    total = sum((w + 2 * k) * mpmath.exp(-((w + 2 * k) ** 2) / (2 * u)) for k in range(-40, 41))
    return mpmath.log(total / mpmath.sqrt(2 * mpmath.pi * u**3) / a**2) - v * a * w - v**2 * t / 2


@pytest.mark.parametrize(("dtype", "tolerance"), TOLERANCES)
def test_density_matches_the_table(float64, dtype, tolerance):
    *arguments, expected = TABLE.to_numpy().T
    value = wiener.log_density(*np.array(arguments, dtype))
    assert value.dtype == dtype
    np.testing.assert_array_less(abs(value - expected), tolerance * np.maximum(1, abs(expected)))


@pytest.mark.parametrize(("dtype", "tolerance"), TOLERANCES)
@given(
    log_scaled=st.floats(-9, 2),
    upper=st.booleans(),
    drift=st.floats(-8, 8, allow_subnormal=False),
    separation=st.floats(0.05, 6),
    logit=st.floats(-12, 12),
)
def test_density_and_gradient_match_high_precision(
    dtype, tolerance, log_scaled, upper, drift, separation, logit
):
    point = np.array(
        [np.exp(log_scaled) * separation**2, drift, separation, stats.logistic.cdf(logit)], dtype
    )
    with jax.enable_x64(True):
        value, gradient = map(np.asarray, _value_and_gradient(point, upper))

    def slow(time, *rest):
        return slow_log_density(time, upper, *rest)

    with mpmath.workdps(60):
        exact = [mpmath.mpf(x) for x in point.tolist()]
        expected = float(slow(*exact))
        slopes = [float(mpmath.diff(slow, exact, order)) for order in np.eye(4, dtype=int).tolist()]
    assert value == pytest.approx(expected, rel=tolerance, abs=tolerance)
    # A slope is a difference of terms of size 1 / argument.
    assert gradient * point == pytest.approx(slopes * point, rel=50 * tolerance, abs=50 * tolerance)


@jax.jit
@jax.value_and_grad
def _value_and_gradient(point, upper):
    return wiener.log_density(point[0], upper, *point[1:])


@pytest.mark.parametrize("time", [0.0, -1.0, np.inf])
def test_impossible_times_have_no_density_and_no_gradient(time):
    value, gradient = _value_and_gradient(np.float32([time, 1, 2, 0.5]), True)
    assert value == -np.inf
    assert (gradient == 0).all()


@pytest.mark.parametrize("time", [1e-9, 1e6])
def test_far_tails_are_finite_and_unfloored(time):
    value, gradient = _value_and_gradient(np.float32([time, 1, 2, 0.5]), True)
    assert -np.inf < value < -1e5
    assert np.isfinite(gradient).all()


def integrals(case, upper):
    """Times, and the mass and first moment of the density up to each."""
    log_time = np.linspace(-24, 3, 40_001) + 2 * np.log(case[1])
    time = np.exp(log_time)
    with jax.enable_x64(True):
        height = np.exp(wiener.log_density(time, upper, *case)) * time
    return time, *integrate.cumulative_simpson([height, height * time], x=log_time, initial=0)


@pytest.mark.parametrize("case", CASES)
def test_closed_forms_match_the_integrated_density(float64, case):
    (_, lower, lower_moment), (_, upper, upper_moment) = (integrals(case, side) for side in (0, 1))
    assert lower[-1] + upper[-1] == pytest.approx(1, abs=1e-8)
    assert wiener.upper_probability(*case) == pytest.approx(upper[-1], rel=1e-7)
    assert wiener.mean_time(*case) == pytest.approx(lower_moment[-1] + upper_moment[-1], rel=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("case", CASES)
def test_draws_follow_the_density(float64, case, dtype):
    count = 200_000
    time, upper = map(
        np.asarray, wiener.sample(jax.random.key(1), *np.tile(dtype(case), (count, 1)).T)
    )
    assert time.dtype == dtype
    assert np.isfinite(time).all()
    assert (time > 0).all()
    assert stats.binomtest(upper.sum(), count, float(wiener.upper_probability(*case))).pvalue > 1e-4
    assert abs(time.mean() - wiener.mean_time(*case)) < 4 * time.std() / count**0.5
    for side in np.unique(upper):
        grid, mass, _ = integrals(case, side)
        levels = np.interp(time[upper == side], grid, mass / mass[-1])
        assert stats.kstest(levels, "uniform").pvalue > 1e-4


@given(
    pull=st.floats(0, 100),
    logit=st.floats(-7, 7),
    level=st.floats(1e-6, 1 - 1e-6),
)
def test_quantiles_invert_the_integrated_density(pull, logit, level):
    start = np.float32(stats.logistic.cdf(logit))
    time = _quantile(*np.float32([level, pull, start, 1 - start]))
    grid, mass, _ = integrals((-pull, 1.0, float(start)), False)
    assert np.interp(time, grid, mass) == pytest.approx(level * mass[-1], abs=1e-5)


_quantile = jax.jit(wiener.sampling.quantile)


def test_sampling_works_under_vmap_and_broadcasts():
    keys = jax.random.split(jax.random.key(0), 3)
    drift, separation = jnp.array([[-1.0], [2.0]]), jnp.array([1.0, 2.0, 3.0, 4.0])
    time, upper = jax.vmap(lambda key: wiener.sample(key, drift, separation, 0.5))(keys)
    assert time.shape == upper.shape == (3, 2, 4)
    np.testing.assert_allclose(time[1], wiener.sample(keys[1], drift, separation, 0.5)[0], 1e-5)


def test_distribution_signs_its_times():
    process = wiener.Wiener(jnp.array([-3.0, 3.0]), 2.0, 0.5)
    draws, log_prob = process.sample_and_log_prob(seed=0, sample_shape=500)
    assert (np.sign(np.median(draws, axis=0)) == [-1, 1]).all()
    expected = wiener.log_density(abs(draws), draws > 0, process.drift, 2.0, 0.5)
    np.testing.assert_allclose(log_prob, expected, atol=1e-5)
