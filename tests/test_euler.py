import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import zeta

from lenslib import euler, wiener

# How far a Gaussian walk overshoots a distant boundary on average, in step SDs.
OVERSHOOT = -zeta(0.5) / np.sqrt(2 * np.pi)


def widened(separation, start, step):
    shift = OVERSHOOT * step**0.5
    return separation + 2 * shift, (start * separation + shift) / (separation + 2 * shift)


@pytest.mark.parametrize(("drift", "separation", "start"), [(1.0, 1.5, 0.5), (-0.5, 1.0, 0.7)])
def test_simulation_agrees_with_the_integral_equation(drift, separation, start):
    n, step = 10_000, 0.01
    draws = euler.sample(jax.random.key(0), np.full(n, drift), separation, start, step)
    time, upper = np.asarray(draws, float)
    error = 4 * time.std() / n**0.5
    assert time.mean() == pytest.approx(euler.mean_time(drift, separation, start, step), abs=error)
    assert time.mean() > wiener.mean_time(drift, separation, start) + error
    expected = float(wiener.upper_probability(drift, *widened(separation, start, step)))
    assert upper.mean() == pytest.approx(expected, abs=4 * upper.std() / n**0.5)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(drift=st.floats(-2, 2), separation=st.floats(1, 3), start=st.floats(0.3, 0.7))
def test_steps_act_as_wider_boundaries(drift, separation, start):
    step = 0.001
    corrected = float(wiener.mean_time(drift, *widened(separation, start, step)))
    # The correction is of order sqrt(step), and what it leaves is of order step.
    assert euler.mean_time(drift, separation, start, step) == pytest.approx(corrected, abs=step)


def test_paths_run_from_the_start_to_the_first_boundary():
    n, step = 2000, 0.01
    drawn = euler.paths(jax.random.key(0), 1.0, 1.0, 0.4, count=n, duration=5, step=step)
    time, position = (np.asarray(values, float) for values in drawn)
    last = np.isfinite(position).sum(axis=1) - 1
    np.testing.assert_allclose(position[:, 0], 0.4, rtol=1e-6)
    assert set(position[np.arange(n), last]) == {0, 1}
    assert np.isin(position, [0, 1]).sum() == n
    expected = euler.mean_time(1.0, 1.0, 0.4, step)
    assert time[last].mean() == pytest.approx(expected, abs=4 * time[last].std() / n**0.5)
