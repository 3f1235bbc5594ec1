import numpy as np
import pandas as pd
import pytest
import xarray as xr

from lenslib import DiffusionLens, calibration


def normal_ranks(seed, count=300, shift=0.0, scale=1.0):
    """Ranks of standard normal truths among draws from another normal."""
    rng = np.random.default_rng(seed)
    sample = rng.normal(shift, scale, (calibration.N_DRAWS, count, 3))
    return pd.DataFrame(calibration.rank(sample, rng.normal(size=(count, 3))), columns=[*"abc"])


def test_the_band_has_its_stated_level():
    _, band = calibration.uniformity(normal_ranks(0), level=0.8)
    ranks = np.random.default_rng(1).integers(100, size=(1000, 3, 300, 1))
    curves = (ranks < np.arange(101)).mean(axis=2) - band.index.to_numpy()
    inside = (abs(curves) <= band.to_numpy() + 1e-9).all(axis=(1, 2)).mean()
    assert inside == pytest.approx(0.8, abs=4 * np.sqrt(0.8 * 0.2 / 1000))


@pytest.mark.parametrize(
    ("error", "expected"), [({}, []), ({"shift": 0.4}, [*"abc"]), ({"scale": 0.6}, [*"abc"])]
)
def test_only_wrong_posteriors_leave_the_band(error, expected):
    assert calibration.outside_band(normal_ranks(2, **error)) == expected


def test_coverage_counts_ninety_of_the_hundred_ranks_and_skips_absent_trials():
    every = np.arange(100.0)
    path = np.column_stack([every, np.full(100, np.nan)])
    ranks = xr.Dataset({"a": (("participant", "trial"), path), "beta": ("participant", every)})
    assert calibration.coverage(ranks)["coverage"].tolist() == pytest.approx([0.9, 0.9])
    assert calibration.one_each(ranks)["a"].tolist() == every.tolist()


@pytest.mark.slow
@pytest.mark.parametrize("model", [DiffusionLens(), DiffusionLens.as_published()])
def test_exact_sampler_is_calibrated_on_whole_runs(model):
    ranks = calibration.exact_ranks(300, 246, model, seed=1)
    assert calibration.outside_band(calibration.one_each(ranks), level=0.99) == []
