"""Simulated studies that put the flow to the test: other designs, and trials gone wrong."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import xarray as xr

from lenslib import calibration, validation
from lenslib.cache import memoize
from lenslib.simulation import simulate


def _design(
    count: int, n_trials: int, evidence: list[float], most_cues: int, missing: float
) -> pd.DataFrame:
    rng, size = np.random.default_rng(n_trials), count * n_trials
    return pd.DataFrame(
        {
            "participant": np.repeat(np.arange(count), n_trials),
            "trial": np.tile(np.arange(1, n_trials + 1), count),
            "evidence": rng.choice(evidence, size) * rng.choice([-1, 1], size),
            "n_cues": rng.integers(1, most_cues + 1, size),
            "missed": rng.random(size) < missing,
        }
    )


DESIGNS: dict[str, Callable[[int], pd.DataFrame]] = {
    "paper": calibration.paper_design,
    "short": lambda count: _design(count, 50, [0.1, 0.2, 0.3], most_cues=5, missing=0.3),
    "long": lambda count: _design(count, 1000, [0.25, 0.5], most_cues=1, missing=0.0),
}


@memoize
def recovery(design: str, count: int, *, trim: bool = False) -> xr.DataTree:
    """`validation.recover` for one of `DESIGNS`, with the same simulations trimmed or not."""
    return validation.recover(DESIGNS[design](count), trim=trim, seed=list(DESIGNS).index(design))


def _replace(table: pd.DataFrame, share: float, low: float, high: float) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    chosen = rng.random(len(table)) < share
    return table.assign(rt=table["rt"].mask(chosen, rng.uniform(low, high, len(table))))


CORRUPTIONS: dict[str, Callable[[pd.DataFrame], pd.DataFrame]] = {
    "none": lambda table: table,
    "fast guesses": lambda table: _replace(table, 0.1, 0.05, 0.2),
    "long pauses": lambda table: _replace(table, 0.05, 20.0, 60.0),
    "sudden slowing": lambda table: table.assign(rt=table["rt"] + 1.5 * (table["trial"] > 32)),
    "3 s added": lambda table: table.assign(rt=table["rt"] + 3),
    "keys swapped": lambda table: table.assign(response=1 - table["response"]),
}


def corrupted(count: int) -> pd.DataFrame:
    """`validation.by_participant` for `count` simulated runs of 64 trials under each corruption."""
    learner = {"v_0": 0.0, "b_tau": 0.15, "beta": 0.5, "b_v": 3.0, "a": 2.0, "tau_0": 0.4}
    clean, _ = simulate(calibration.paper_design(count, 64), parameters=xr.Dataset(learner))
    tables = [
        corrupt(clean).assign(participant=clean["participant"] + index * count)
        for index, corrupt in enumerate(CORRUPTIONS.values())
    ]
    comparison = validation.against_exact(pd.concat(tables, ignore_index=True), trim=False)
    return validation.by_participant(comparison).assign(
        corruption=np.repeat(list(CORRUPTIONS), count)
    )
