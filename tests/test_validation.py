import numpy as np
import pandas as pd
import pytest
import xarray as xr

import lenslib
from lenslib import calibration, stress, validation


def test_agreement_pools_trials_and_scales_by_the_exact_sd():
    def summary(path, static):
        return xr.Dataset(
            {"a": (("participant", "trial"), [path]), "beta": ("participant", [static])}
        )

    comparison = xr.DataTree.from_dict(
        {
            "flow/mean": summary([1.2, 0.6, np.nan], 0.9),
            "exact/mean": summary([1.0, 1.0, np.nan], 0.5),
            "flow/sd": summary([1.0, 3.0, np.nan], 0.2),
            "exact/sd": summary([2.0, 2.0, np.nan], 0.1),
        }
    )
    table = validation.agreement(comparison)
    assert table["median gap"].to_dict() == pytest.approx({"a": 0.15, "beta": 4.0, "all": 0.2})
    assert table["SD ratio"].to_dict() == pytest.approx({"a": 1.0, "beta": 2.0, "all": 1.5})


def test_the_flow_agrees_with_the_sampler_and_keeps_the_links_between_trials():
    learner = {"v_0": 0.0, "b_tau": 0.15, "beta": 0.5, "b_v": 3.0, "a": 2.0, "tau_0": 0.4}
    table, _ = lenslib.simulate(calibration.paper_design(4, 60), parameters=xr.Dataset(learner))
    comparison = validation.compare(table, trim=False)
    people = validation.by_participant(comparison)
    # The check's chains are worth about 50 draws, so it knows an error to about 1 / sqrt(50).
    np.testing.assert_allclose(people["gap"], people["error"], atol=0.2)
    assert people["error"].median() < 0.4
    changes = validation.changes(comparison)
    assert changes["flow"].between(0.7, 1.3).all()
    assert (changes.loc["one step", "independent"] > 2).all()
    assert (changes.loc["mean of the run", "independent"] < 0.3).all()


def test_shipped_weights_cover_the_truth():
    recovery = validation.recover(stress.DESIGNS["short"](300), seed=5)
    found = calibration.coverage(validation.part(recovery, "rank"))
    assert (abs(found["coverage"] - 0.9) < 3.5 * found["error"]).all(), found
    # The prior would be calibrated too.
    assert validation.contraction(recovery)["a"] > 0.7


def test_corruptions_change_only_rts_and_responses():
    table = pd.DataFrame({"trial": np.arange(1, 201), "rt": 1.0, "response": 1})
    changed = [not corrupt(table).equals(table) for corrupt in stress.CORRUPTIONS.values()]
    assert changed == [False] + [True] * (len(changed) - 1)
    assert all(
        corrupt(table)["trial"].equals(table["trial"]) for corrupt in stress.CORRUPTIONS.values()
    )
