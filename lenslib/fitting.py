"""From a table of trials to everyone's posterior."""

import warnings
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import xarray as xr

from lenslib import cache, exact, results, trials, trimming, workers
from lenslib.model import DiffusionLens


class ConvergenceWarning(UserWarning):
    """The sampler gave up on some participants before their chains converged."""


def fit(
    table: pd.DataFrame,
    model: DiffusionLens = DiffusionLens(),
    method: Literal["exact"] = "exact",
    seed: int = 0,
    trim: bool = True,
) -> xr.DataTree:
    """Fit `model` to each participant in `table`, on all cores.

    `table` has one row a trial: `participant`, `trial`, `rt` (seconds; blank if missed), `response`
    (1 upper, 0 lower) and the model's `columns`. `trim` blanks outlying RTs by the paper's rule.

    The result has ArviZ's layout, with the groups `posterior`, `observed_data`, `constant_data`
    (where `trimmed` marks the blanked RTs) and `convergence`. A participant's fit depends on their
    own trials and the seed alone. It is kept in the cache folder as soon as it is done, so an
    interrupted call resumes and a repeated one is quick.
    """
    if method != "exact":
        raise ValueError(f"method must be 'exact', not {method!r}.")
    table = trials.checked(table, ["rt", "response", *model.columns])
    trimmed = trimming.outliers(table) & trim
    table["rt"] = table["rt"].mask(trimmed)
    everyone = trials.split(table)
    _refuse_empty(everyone)

    settings = (cache.code_hash(exact.__name__), model.fingerprint(), int(seed))
    files = [
        cache.entry(f"exact-{cache.digest(*settings, s.columns)}.npz") for s in everyone.values()
    ]
    jobs = {
        file: (file, model, series, seed)
        for file, series in zip(files, everyone.values(), strict=True)
    }
    workers.run(
        exact.fit_to_file, [job for file, job in jobs.items() if not file.exists()], "Sampling"
    )

    data = results.gather(everyone, [series.columns for series in everyone.values()])
    blanked = trials.split(table[["participant", "trial"]].assign(trimmed=trimmed)).values()
    data.update(results.gather(everyone, [{"trimmed": s.columns["trimmed"] == 1} for s in blanked]))
    convergence = results.gather(everyone, [_report(file) for file in files]).drop_vars("trial")
    result = xr.DataTree.from_dict(
        {
            "posterior": results.posterior(everyone, files, [*model.walks, *model.priors]),
            "observed_data": data[["rt", "response"]],
            "constant_data": data[[*model.columns, "trimmed"]],
            "convergence": convergence,
        }
    )
    result.attrs = {
        "format_version": results.FORMAT_VERSION,
        "lenslib_version": version("lenslib"),
        "model": repr(model),
        "method": method,
        "seed": int(seed),
        "trimmed_rts": int(trimmed.sum()),
    }
    if short := convergence["participant"].values[~convergence["converged"].values].tolist():
        warnings.warn(
            f"The chains of {_named(short)} did not converge, so their posteriors may be wrong. "
            "The result's `convergence` group has the diagnostics.",
            ConvergenceWarning,
            stacklevel=2,
        )
    return result


def _refuse_empty(everyone: results.Everyone) -> None:
    if empty := [name for name, s in everyone.items() if np.isnan(s.columns["rt"]).all()]:
        raise ValueError(
            f"No RT is left to fit for {_named(empty)}. Trimming blanks RTs below "
            f"{trimming.FASTEST} s and above {trimming.SLOWEST:g} s: are yours in seconds?"
        )


def _named(participants: Sequence[object]) -> str:
    return f"participant{'s' * (len(participants) > 1)} {', '.join(map(str, participants))}"


def _report(file: Path) -> dict[str, np.ndarray]:
    with np.load(file) as stored:
        return {name: stored[name] for name in exact.REPORTED}
