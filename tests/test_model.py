import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from lenslib import DiffusionLens, simulate, wiener
from lenslib.drift import DriftRule
from lenslib.priors import Beta, Normal, half_normal
from lenslib.walks import Walk

PRIORS = [
    (Normal(0.2, 1.5), stats.norm(0.2, 1.5)),
    (half_normal(0.2), stats.halfnorm(scale=0.2)),
    (Normal(0.0, 1.0, high=0.5), stats.truncnorm(-np.inf, 0.5)),
    (Normal(0.3, 0.25, 0.0, 2.0), stats.truncnorm(-1.2, 6.8, 0.3, 0.25)),
    (Beta(25.0, 20.0), stats.beta(25, 20)),
]
TRIALS = {
    "rt": jnp.array([0.9, 1.4, jnp.nan]),
    "response": jnp.array([1.0, 0.0, jnp.nan]),
    "evidence": jnp.array([0.4, -0.3, jnp.nan]),
    "outcome": jnp.array([0.0, 0.0, jnp.nan]),
    "n_cues": jnp.array([1.0, 3.0, jnp.nan]),
}
STATIC = {
    "v_0": 0.1,
    "b_tau": 0.15,
    "beta": 0.55,
    "sigma_v": 0.1,
    "sigma_a": 0.1,
    "sigma_tau": 0.05,
}
PATHS = {"b_v": [2.0, 2.1, 2.2], "a": [2.0, 1.9, 1.8], "tau_0": [0.3, 0.35, 0.3]}
PARAMETERS = {name: jnp.array(value) for name, value in (STATIC | PATHS).items()}


@pytest.mark.parametrize(("prior", "reference"), PRIORS)
def test_priors_match_scipy(prior, reference):
    draws = jax.vmap(prior.sample)(jax.random.split(jax.random.key(0), 4000))
    assert stats.kstest(draws, reference.cdf).pvalue > 1e-3
    np.testing.assert_allclose(prior.log_prob(draws), reference.logpdf(draws), atol=1e-4)
    free = jnp.linspace(-40, 40, 4000)
    value, log_slope = prior.constrain(free)
    assert integrate.trapezoid(np.exp(prior.log_prob(value) + log_slope), free) == pytest.approx(
        1, abs=1e-3
    )


@given(st.floats(-20, 20))
def test_folding_equals_repeated_reflection(value):
    walk = Walk(Normal(1.0, 1.0, 0.5, 2.0), half_normal(0.05), "sd")
    folded = walk.fold(jnp.array(value))
    while not 0.5 <= value <= 2.0:
        value = 1.0 - value if value < 0.5 else 4.0 - value
    assert folded == pytest.approx(value, abs=1e-5)


@pytest.mark.parametrize("first", [0.02, 1.0, 1.95])
def test_steps_follow_their_density_at_the_bounds(first):
    walk = Walk(Normal(first, 1e-5, 0.0, 2.0), half_normal(0.05), "sd")
    keys, grid = jax.random.split(jax.random.key(0), 4000), np.linspace(0, 2, 4000)
    draws = jax.vmap(lambda key: walk.sample(key, 0.15, 2)[1])(keys)
    density = np.exp(jax.vmap(lambda x: walk.log_prob(jnp.array([first, x]), 0.15)[1])(grid))
    mass = integrate.cumulative_trapezoid(density, grid, initial=0)
    assert mass[-1] == pytest.approx(1, abs=1e-4)
    assert stats.kstest(np.interp(draws, grid, mass), "uniform").pvalue > 1e-3


def test_steps_too_wide_for_the_bounds_are_refused():
    with pytest.raises(ValueError, match="30 times"):
        Walk(Normal(0.0, 1.0, 0.0, 1.0), half_normal(0.5), "sd")


@pytest.mark.parametrize(
    ("model", "drifts", "v_0"),
    [
        (DiffusionLens(), [0.9, -0.53], stats.norm()),
        (DiffusionLens.as_published(), [-0.9, -0.73], stats.halfnorm()),
    ],
)
def test_log_density_matches_a_sum_by_hand(model, drifts, v_0):
    expected = wiener.log_density(
        np.array([0.6, 0.75]), np.array([1, 0]), np.array(drifts), np.array([2.0, 1.9]), 0.55
    ).sum()
    expected += v_0.logpdf(0.1) + stats.beta.logpdf(0.55, 25, 25)
    expected += stats.halfnorm.logpdf([0.15, 0.1, 0.1, 0.05], scale=[0.2, 0.1, 0.1, 0.05]).sum()
    walks = [(0, 2.5, 6, 0.1), (2.5, 1, 6, 0.1), (0.3, 0.25, 2, 0.05)]
    for path, (loc, scale, high, sd) in zip(PATHS.values(), walks, strict=True):
        expected += stats.truncnorm.logpdf(path[0], -loc / scale, (high - loc) / scale, loc, scale)
        expected += stats.norm.logpdf(np.diff(path), scale=sd).sum()
    value, gradient = jax.jit(jax.value_and_grad(model.log_density))(PARAMETERS, TRIALS)
    assert value == pytest.approx(float(expected), abs=1e-3)
    assert all(np.isfinite(slope).all() for slope in gradient.values())


def test_values_outside_the_bounds_are_impossible():
    outside = PARAMETERS | {"a": jnp.array([5.9, 6.01, 5.9])}
    assert DiffusionLens().log_prior(outside) == -np.inf


def test_simulated_trials_have_a_mean_score_of_zero():
    """The score has mean zero only if the simulator and the likelihood describe the same model."""
    model, stimuli = (
        DiffusionLens(),
        {name: jnp.nan_to_num(x, nan=1.0) for name, x in TRIALS.items()},
    )

    def score(key):
        rt, response = model.simulate(key, PARAMETERS, stimuli)
        trials = stimuli | {"rt": rt, "response": response}
        slopes = jax.grad(lambda values: model.log_likelihood(values, trials).sum())(PARAMETERS)
        return jnp.hstack([slopes[name] for name in ("v_0", "b_tau", "beta", *PATHS)])

    scores = jax.jit(jax.vmap(score))(jax.random.split(jax.random.key(0), 20_000))
    assert (stats.ttest_1samp(np.asarray(scores, float), 0).pvalue > 1e-4).all()


def test_simulate_follows_labels_not_row_order():
    design = pd.DataFrame({"participant": ["b", "a", "b", "a"], "trial": [7, 2, 3, 1]})
    design = design.assign(evidence=0.0, n_cues=[1, 1, 1, 3])
    tau_0 = xr.DataArray([0.5, 1.5], {"participant": ["a", "b"]})
    parameters = xr.Dataset(STATIC | {"b_v": 1.0, "a": 0.01, "tau_0": tau_0})
    table, truth = simulate(design, parameters=parameters)
    np.testing.assert_allclose(table["rt"], [1.5, 0.5, 1.5, 0.8], atol=1e-3)
    assert truth["tau_0"].sel(participant="b", trial=5) == 1.5


def test_fingerprint_sees_inside_a_drift_rule():
    def rule(power):
        class Rule(DriftRule):
            def __call__(self, parameters, trials):
                return parameters["b_v"] * trials["evidence"] ** power

        return DiffusionLens(drift=Rule())

    wider = eqx.tree_at(lambda model: model.b_tau, DiffusionLens(), half_normal(0.3))
    assert rule(1).fingerprint() == rule(1).fingerprint()
    assert len({m.fingerprint() for m in (rule(1), rule(3), DiffusionLens(), wider)}) == 4
