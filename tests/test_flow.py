import json

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st
from jax.flatten_util import ravel_pytree
from scipy import integrate, stats

import lenslib
from lenslib import calibration, cli, flow, trials, validation
from lenslib.flow import check, examples, static, training, weights
from lenslib.flow.chain import Chain, Sites
from lenslib.flow.network import MODEL

LEARNER = {"v_0": 0.1, "b_tau": 0.15, "beta": 0.5, "b_v": 3.0, "a": 2.0, "tau_0": 0.4}


@pytest.fixture(scope="module")
def table():
    return lenslib.simulate(calibration.paper_design(1, 60), parameters=xr.Dataset(LEARNER))[0]


def series_of(table):
    return next(iter(trials.split(trials.checked(table, validation.COLUMNS)).values()))


def test_chain_matches_the_dense_gaussian():
    rng, walk, sd = np.random.default_rng(0), MODEL.a, 0.1
    precision, observed = rng.uniform(0, 8, 10), rng.normal(3, 0.2, 10)
    steps, first = np.diff(np.eye(10), axis=0) / sd, np.eye(10)[0]
    covariance = np.linalg.inv(steps.T @ steps + np.diag(precision + first))
    mean = covariance @ (precision * observed + 2.5 * first)

    @jax.jit
    def ours(noise):
        chain = Chain.given(
            2.5, 1.0, jnp.array(sd), Sites(jnp.array(precision), jnp.array(precision * observed))
        )
        path = chain.forward(walk, noise)
        return chain.moments(), path, chain.log_prob(walk, path).sum()

    moments, path, log_prob = ours(rng.normal(size=10))
    np.testing.assert_allclose(moments.mean, mean, rtol=1e-5)
    np.testing.assert_allclose(moments.variance, np.diag(covariance), rtol=1e-4)
    np.testing.assert_allclose(
        moments.step_variance[1:], np.diag(steps @ covariance @ steps.T), 1e-4
    )
    assert log_prob == pytest.approx(stats.multivariate_normal(mean, covariance).logpdf(path), 1e-4)


def test_chain_stays_a_density_at_a_bound():
    walk, grid = MODEL.b_v, jnp.linspace(0, 2, 400)
    chain = Chain.given(
        0.1, 0.3, jnp.array(0.2), Sites(jnp.array([1.0, 5.0]), jnp.array([0.0, -2.0]))
    )
    pairs = jnp.stack(jnp.meshgrid(grid, grid), axis=-1).reshape(-1, 2)
    density = np.exp(jax.jit(jax.vmap(lambda x: chain.log_prob(walk, x).sum()))(pairs))
    last = integrate.trapezoid(density.reshape(400, 400), grid)
    mass = integrate.cumulative_trapezoid(last, grid, initial=0)
    assert mass[-1] == pytest.approx(1, abs=1e-3)
    noise = np.random.default_rng(0).normal(size=(4000, 2))
    draws = jax.jit(jax.vmap(lambda z: chain.forward(walk, z)))(noise)
    assert stats.kstest(np.interp(draws[:, 1], grid, mass), "uniform").pvalue > 1e-3


@jax.jit
def _round_trip(standard):
    values = static.restore(MODEL, standard)
    slopes = jax.jacfwd(lambda u: ravel_pytree(static.restore(MODEL, u))[0])(standard)
    log_det = jnp.linalg.slogdet(slopes)[1] + static.log_slope(MODEL, values, standard)
    return static.standardise(MODEL, values), log_det


@given(st.lists(st.floats(-5, 7).filter(lambda x: abs(x) > 1e-3), min_size=6, max_size=6))
def test_standardising_inverts_and_has_the_stated_slope(standard):
    back, log_det = _round_trip(np.float32(standard))
    np.testing.assert_allclose(back, standard, atol=1e-4)
    assert abs(log_det) < 1e-3


def test_draws_lie_in_the_support_whatever_the_trials(table):
    absurd = table.assign(rt=np.where(table["trial"] % 2, 0.001, 300.0), response=1)
    for own in (table, absurd):
        draws = flow.draw(flow.load(), series_of(own), count=250)
        assert draws["a"].shape == (250, 60)
        assert np.isfinite(jax.jit(jax.vmap(MODEL.log_prior))(draws)).all()


def test_log_density_is_that_of_the_draws(table):
    """The mean score of a density is zero over its own draws, and over no others."""
    trained, series = flow.load(), series_of(table)
    draws = flow.draw(trained, series, count=4000)
    for name in ("v_0", "b_tau", "beta", "sigma_a", "a"):
        # Stein's identity for a change of scale, which holds at a bound at 0 too.
        up, down = (
            flow.log_density(trained, series, draws | {name: draws[name] * np.float32(1 + h)})
            for h in (1e-3, -1e-3)
        )
        scores = (up - down) / 2e-3 + draws[name][0].size
        assert stats.ttest_1samp(scores, 0).pvalue > 1e-3, name


def displaced(name, by=0.0, times=1.0):
    def change(draws):
        mean, sd = draws[name].mean(axis=0), draws[name].std(axis=0)
        return draws | {name: np.abs(mean + by * sd + times * (draws[name] - mean))}

    return change


@pytest.mark.parametrize(
    ("change", "passes"),
    [
        (dict, True),
        (displaced("b_v", by=1.0), False),
        (displaced("beta", by=2.0), False),
        (displaced("a", times=0.4), False),
        (displaced("tau_0", by=20.0), False),
    ],
)
def test_check_catches_displaced_draws(table, change, passes):
    series = series_of(table)
    found = check.check(series, change(flow.draw(flow.load(), series)))
    assert found.passed == passes, found


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda t: t, ""),
        (lambda t: t.query("trial < 50"), "trials"),
        (lambda t: t.assign(trial=t["trial"] * 20), "trials"),
        (lambda t: t.assign(rt=t["rt"].mask(t["trial"] <= 18)), ""),
        (lambda t: t.assign(rt=t["rt"].mask(t["trial"] <= 19)), "missing"),
        (lambda t: t.assign(evidence=t["evidence"] * 2), "evidence"),
        (lambda t: t.assign(n_cues=6), "cues"),
    ],
)
def test_limits(table, change, reason):
    found = check.beyond_limits(series_of(change(table)))
    assert reason in found
    assert bool(found) == bool(reason)


def test_training_designs_reach_the_limits():
    keys = jax.random.split(jax.random.key(0), 500)
    _, columns, within = jax.jit(jax.vmap(lambda key: examples.random_example(key, 50, 80)))(keys)
    missing = (np.isnan(columns["rt"]) & within).sum(axis=1) / within.sum(axis=1)
    assert (within.sum(axis=1).min(), within.sum(axis=1).max()) in [(50, 80), (51, 80)]
    assert np.unique(columns["n_cues"]).tolist() == [1, 2, 3, 4, 5]
    assert abs(columns["evidence"]).max() == examples.MAX_EVIDENCE
    assert missing.min() == 0
    assert missing.max() > examples.MAX_MISSING


def test_fit_serves_by_flow_or_hands_over(table):
    studies = {
        "plain": table,
        "short": table.query("trial <= 30"),
        "delayed": table.assign(rt=table["rt"] + 3),
    }
    together = pd.concat(own.assign(participant=name) for name, own in studies.items())
    result = lenslib.fit(together, method="flow", trim=False)
    report = result["convergence"].to_dataset().to_dataframe()
    assert report["method"].tolist() == ["flow", "exact", "exact"]
    assert report["handed_over"].tolist() == ["", "not 50 to 1,000 trials", "failed the check"]

    exact = lenslib.fit(together, trim=False)
    for group in exact.children:
        layouts = [{k: x.dims for k, x in fit[group].variables.items()} for fit in (result, exact)]
        assert layouts[0] == layouts[1]
    ours, theirs = (fit["posterior"].to_dataset() for fit in (result, exact))
    xr.testing.assert_equal(
        ours.drop_sel(participant="plain"), theirs.drop_sel(participant="plain")
    )
    pooled = ["chain", "draw"]
    gaps = abs(ours.mean(pooled) - theirs.mean(pooled)) / theirs.std(pooled)
    assert gaps.sel(participant="plain").to_dataarray().median() < 0.5


def test_another_model_is_refused(table):
    with pytest.raises(ValueError, match="default model"):
        lenslib.fit(table, lenslib.DiffusionLens.as_published(), method="flow")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 0}, "format version 0"),
        ({"model": {"drift": "Other"}}, "another model"),
        ({"network": {"width": 8, "n_rounds": 5}}, "do not fit"),
    ],
)
def test_unsuitable_weights_are_refused(tmp_path, change, message):
    with np.load(weights.SHIPPED) as stored:
        np.savez(tmp_path / "w.npz", **{**stored, "record": json.dumps(flow.record() | change)})
    with pytest.raises(ValueError, match=message):
        flow.load(tmp_path / "w.npz")


@pytest.mark.parametrize("content", [b"", b"text", weights.SHIPPED.read_bytes()[:5000]], ids=len)
def test_other_files_are_refused(tmp_path, content):
    (tmp_path / "w.npz").write_bytes(content)
    with pytest.raises(ValueError, match="not a file of weights"):
        flow.load(tmp_path / "w.npz")


def test_training_learns_and_resumes_after_a_kill(tmp_path, monkeypatch):
    path, plan = tmp_path / "w.npz", {"minutes": 0.08, "width": 8, "n_rounds": 1, "longest": 64}
    save = weights.save

    def save_then_die(file, record, **groups):
        save(file, record, **groups)
        if len(record["history"]) == 1:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "_CHECKPOINT_SECONDS", 0)
        patch.setattr(weights, "save", save_then_die)
        training.train(path, **plan)
    begun = flow.record(tmp_path / "w.npz.checkpoint")
    with pytest.raises(ValueError, match="was begun with"):
        training.train(path, **plan, seed=1)

    record = training.train(path, **plan)
    assert record["history"][0] == begun["history"][0]
    assert record["history"][-1]["loss"] < record["history"][0]["loss"]
    assert list(tmp_path.iterdir()) == [path]
    assert flow.load(path).width == 8


def test_the_command_overwrites_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "")
    (tmp_path / "w.npz").write_text("precious")
    outcome = CliRunner().invoke(cli.main, ["train", "--out", str(tmp_path / "w.npz")])
    assert outcome.exit_code == 1
    assert "exists already" in outcome.output
    assert (tmp_path / "w.npz").read_text() == "precious"
