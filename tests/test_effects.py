import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from synthetic import result_of, toy_study

from lenslib import behaviour, effects, task
from lenslib.effects import Estimate


def posterior(values):
    coords = {"participant": np.arange(values.shape[1])}
    return xr.DataArray(values, coords, ("sample", "participant"))


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(4, 60), st.integers(0, 99))
def test_without_posterior_doubt_the_interval_is_students(count, seed):
    values = pd.Series(np.random.default_rng(seed).normal(3, 2, count))
    found, exact = effects.mean(values), stats.t(count - 1, values.mean(), values.sem())
    # Four Monte Carlo errors of the 2.5% point of 40,000 draws.
    tolerance = 4 * np.sqrt(0.025 * 0.975 / 40_000)
    assert exact.cdf([found.low, found.high]) == pytest.approx([0.025, 0.975], abs=tolerance)
    assert found.mean == pytest.approx(values.mean())


def test_posterior_doubt_alone_gives_the_posterior_interval():
    shared = stats.norm.ppf((np.arange(1000) + 0.5) / 1000)
    found = effects.mean(posterior(np.tile(shared[:, None], 5)))
    assert (found.low, found.high) == pytest.approx((-1.96, 1.96), abs=0.02)


def test_intervals_cover_the_population_mean_with_both_kinds_of_doubt():
    generator, covered = np.random.default_rng(0), 0
    for _ in range(200):
        measured = generator.normal(1, 1, 12) + generator.normal(0, 0.5, 12)
        found = effects.mean(posterior(generator.normal(measured, 0.5, (100, 12))))
        covered += found.low < 1 < found.high
    assert covered >= stats.binom.ppf(0.001, 200, 0.95)


def test_congruence_matches_welchs_interval_in_large_groups():
    table = task.random_design(1).drop_duplicates("participant").iloc[np.arange(600) % 6]
    table = table.assign(participant=np.arange(600))
    congruent = (table.condition == "congruent").to_numpy()
    values = pd.Series(np.random.default_rng(0).normal(congruent, 1 + congruent))
    exact = stats.ttest_ind(values[congruent], values[~congruent], equal_var=False)
    found = effects.congruence(values.iloc[::-1], table)
    assert (found.low, found.high) == pytest.approx(exact.confidence_interval(), abs=0.008)


def test_one_participant_has_no_interval():
    with pytest.raises(ValueError, match="at least two participants"):
        effects.mean(pd.Series([1.0, np.nan]))


def test_block_means_keep_each_draw_whole():
    result = result_of(toy_study(1), spread=0.3)
    blocks, b_v = effects.block_means(result), result.posterior.b_v.sel(participant=4)
    direct = b_v.sel(trial=slice(206, 246)).mean("trial") - b_v.sel(trial=slice(1, 41)).mean(
        "trial"
    )
    found = effects.change(blocks.b_v).sel(participant=4)
    np.testing.assert_allclose(found, direct.values.ravel(), atol=1e-5)


def test_an_estimate_prints_its_interval_and_chooses_words_by_it():
    assert f"{Estimate(-0.5, -1, -0.001)}" == "−0.50 [−1.00, 0.00]"
    estimates = Estimate(1, 0.1, 2), Estimate(-1, -2, -0.1), Estimate(1, -0.1, 2)
    assert [estimate.word("up", "down", "?") for estimate in estimates] == ["up", "down", "?"]


def test_the_four_effects_recover_what_was_built_in():
    table = toy_study(2)
    rt = 2 + 0.3 * table.n_cues - table.evidence.abs()
    found = behaviour.four_effects(table.assign(rt=rt.where(table.rt.notna())))
    assert found.rt["cues"].mean == pytest.approx(0.3)
    assert found.rt["validity"].mean == pytest.approx(-0.1)
    rt = 2 - table.trial / 205 + 0.4 * (table.condition == "incongruent")
    found = behaviour.four_effects(table.assign(rt=rt))
    assert found.rt["practice"].mean == pytest.approx(-1)
    assert found.rt["congruence"].mean == pytest.approx(-0.4)


def test_following_by_outcome_tells_a_follower_from_a_clairvoyant():
    table = toy_study(1)
    follower = behaviour.followed_by_outcome(table.assign(response=table.evidence > 0))
    assert follower.mean().to_dict() == {"with": 1, "against": 1}
    clairvoyant = behaviour.followed_by_outcome(table.assign(response=table.outcome))
    assert clairvoyant.mean().to_dict() == {"with": 1, "against": 0}
