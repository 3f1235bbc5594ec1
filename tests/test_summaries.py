import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from synthetic import result_of, toy_study

from lenslib import datasets, published, summaries, task, trimming


@pytest.fixture(scope="module")
def real():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LENSLIB_MIRROR", "offline://")
        try:
            return trimming.trim(datasets.load_study())
        except datasets.DataUnavailableError:
            pytest.skip("the study's data are not on this machine")


def test_observed_values_of_figures_4_and_5_are_the_published_ones(real):
    observed = published.figure5().query("source == 'observed'")
    for ours, theirs in [
        (summaries.moving_averages(real), published.figure4()),
        (summaries.by_validity(real), observed),
    ]:
        both = summaries.beside(ours, theirs)
        # The published values were read to four decimals.
        np.testing.assert_allclose(both["mean"], both.published_mean, atol=1e-4, rtol=0)
        np.testing.assert_allclose(both.sd, both.published_sd, atol=1e-4, rtol=0)


def test_table_2_averages_participants_and_skips_errors_and_blanks():
    table = pd.DataFrame(
        {
            "participant": [0, 0, 0, 0, 1],
            "rt": [1.0, 2.0, 9.0, np.nan, 3.5],
            "response": [1, 0, 1, 1, 0],
            "outcome": [1, 0, 0, 1, 0],
        }
    ).assign(n_cues=2, **task.GROUPS[0]._asdict())
    assert summaries.correct_rt(table)[["mean", "sd"]].values.tolist() == [[2.5, 1.0]]


@settings(max_examples=5, derandomize=True, deadline=None)
@given(st.integers(20, 246), st.integers(0, 99))
def test_moving_averages_match_a_direct_window_in_any_row_order(trial, seed):
    table = toy_study(per_group=3, groups=task.GROUPS[:1])
    window = table[table.trial.between(trial - 19, trial)]
    each = window.groupby("participant").rt.mean()
    ours = summaries.moving_averages(table.sample(frac=1, random_state=seed))
    row = ours[(ours.quantity == "rt") & (ours.trial == trial)]
    assert row[["mean", "sd"]].values[0] == pytest.approx([each.mean(), each.std(ddof=0)])


def test_patterns_b_and_d_share_a_label_and_other_evidence_keeps_its_size():
    patterns = task.patterns()
    labels = pd.Series(summaries.validity(patterns), patterns.index)
    assert labels["B"] == labels["D"] == 0.227
    assert set(labels) == set(published.figure5().validity)
    assert summaries.validity(pd.DataFrame({"evidence": [-0.25]})) == [0.25]


def test_group_curves_are_means_of_each_participants_median():
    table = toy_study(per_group=2)
    result = result_of(table, spread=0.3)
    medians = summaries.posterior_medians(result)
    direct = result.posterior.to_dataset().median(["chain", "draw"]).sel(participant=[2, 3])
    where = "experiment == 1 and condition == 'incongruent'"
    curve = summaries.trajectories(medians, table).query(where + " and quantity == 'a'")
    np.testing.assert_allclose(curve["mean"], direct.a.mean("participant"), rtol=1e-6)
    np.testing.assert_allclose(curve.sd, direct.a.std("participant"), atol=1e-6)
    static = summaries.static_parameters(medians, table).query(where + " and quantity == 'beta'")
    assert static["mean"].item() == pytest.approx(direct.beta.mean().item())


def test_gaps_do_not_cancel_and_a_missing_value_is_an_error():
    theirs = published.figure6()
    ours = theirs.assign(mean=theirs["mean"] + np.resize([0.1, -0.1], len(theirs)))
    np.testing.assert_allclose(summaries.mean_gaps(ours, theirs), np.full((6, 3), 0.1))
    with pytest.raises(ValueError, match="no value for"):
        summaries.beside(ours.iloc[1:], theirs)


def test_misfit_is_the_root_mean_square():
    figure = published.figure5()
    shift = np.where(figure.source == "observed", 0, np.where(figure.experiment == 1, 0.3, 0))
    np.testing.assert_allclose(summaries.misfit(figure.assign(mean=shift)), 0.3 / np.sqrt(3))


def test_exchanging_rows_swaps_experiment_1_with_gambling():
    labelled = published.figure7()
    moved = summaries.rows_exchanged(labelled)
    assert (moved.scenario == "gambling").equals(labelled.experiment == 1)
    pd.testing.assert_frame_equal(summaries.rows_exchanged(moved), labelled)
