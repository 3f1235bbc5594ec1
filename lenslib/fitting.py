"""From a table of trials to everyone's posterior."""

import warnings
from collections.abc import Callable, Hashable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from lenslib import cache, exact, flow, results, trials, trimming, workers
from lenslib.flow import serving
from lenslib.flow.check import beyond_limits
from lenslib.flow.network import MODEL
from lenslib.flow.weights import SHIPPED
from lenslib.model import DiffusionLens

_NO_REPORT = {"method": "flow", "handed_over": ""} | dict.fromkeys(
    (*exact.REPORTED, *serving.REPORTED), np.nan
)


class ConvergenceWarning(UserWarning):
    """The sampler gave up on some participants before their chains converged."""


def fit(
    table: pd.DataFrame,
    model: DiffusionLens = DiffusionLens(),
    method: Literal["exact", "flow"] = "exact",
    seed: int = 0,
    trim: bool = True,
    *,
    weights: Path | str = SHIPPED,
) -> xr.DataTree:
    """Fit `model` to each participant in `table`, on all cores.

    `table` has one row a trial: `participant`, `trial`, `rt` (seconds; blank if missed), `response`
    (1 upper, 0 lower) and the model's `columns`. `trim` blanks outlying RTs by the paper's rule.

    `method="flow"` draws from the network in `weights`, for the default model. Anyone beyond its
    limits, or whose draws fail a check against the exact density, is handed over to the sampler.

    The result has ArviZ's layout, with the groups `posterior`, `observed_data`, `constant_data`
    (where `trimmed` marks the blanked RTs) and `convergence`. A participant's fit depends on their
    own trials and the seed alone. It is kept in the cache folder as soon as it is done, so an
    interrupted call resumes and a repeated one is quick.
    """
    if method not in ("exact", "flow"):
        raise ValueError(f"method must be 'exact' or 'flow', not {method!r}.")
    table = trials.checked(table, ["rt", "response", *model.columns])
    trimmed = trimming.outliers(table) & trim
    table["rt"] = table["rt"].mask(trimmed)
    everyone = trials.split(table)
    _refuse_empty(everyone)

    files, reports = {}, {participant: dict(_NO_REPORT) for participant in everyone}
    if method == "flow":
        files = _fit_by_flow(everyone, model, int(seed), Path(weights), reports)
    rest = {
        participant: series for participant, series in everyone.items() if participant not in files
    }
    settings = (cache.code_hash(exact.__name__), model.fingerprint(), int(seed))
    for participant, file in _stored("exact", exact.fit_to_file, model, rest, settings).items():
        files[participant] = file
        reports[participant] |= _report(file, exact.REPORTED) | {"method": "exact"}

    data = results.gather(everyone, [series.columns for series in everyone.values()])
    blanked = trials.split(table[["participant", "trial"]].assign(trimmed=trimmed)).values()
    data.update(results.gather(everyone, [{"trimmed": s.columns["trimmed"] == 1} for s in blanked]))
    convergence = results.gather(everyone, list(reports.values())).drop_vars("trial")
    result = xr.DataTree.from_dict(
        {
            "posterior": results.posterior(
                everyone, [files[name] for name in everyone], [*model.walks, *model.priors]
            ),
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


def _fit_by_flow(
    everyone: results.Everyone, model: DiffusionLens, seed: int, weights: Path, reports: dict
) -> dict[Hashable, Path]:
    """The files of those whom the flow can serve. Adds to everyone's report."""
    if model.fingerprint() != MODEL.fingerprint():
        raise ValueError("The flow is trained for the default model alone; use method='exact'.")
    flow.load(weights)  # Unsuitable weights are refused here, before any work.
    for participant, series in everyone.items():
        reports[participant]["handed_over"] = beyond_limits(series)
    within = {name: series for name, series in everyone.items() if not reports[name]["handed_over"]}
    settings = (cache.code_hash(serving.__name__), cache.digest(weights.read_bytes()), seed)
    files = _stored("flow", serving.fit_to_file, weights.resolve(), within, settings)
    for participant, file in files.items():
        report = _report(file, ("converged", "seconds", *serving.REPORTED))
        reports[participant] |= report | {
            "handed_over": "" if report["converged"] else "failed the check"
        }
    return {name: file for name, file in files.items() if reports[name]["converged"]}


def _stored(
    method: str, fit_to_file: Callable, source: object, everyone: results.Everyone, settings: tuple
) -> dict[Hashable, Path]:
    """Each participant's file in the cache, made if it isn't there. `settings` ends in the seed."""
    files = {
        participant: cache.entry(f"{method}-{cache.digest(*settings, series.columns)}.npz")
        for participant, series in everyone.items()
    }
    missing = {file: everyone[name] for name, file in files.items() if not file.exists()}
    jobs = [(file, source, series, settings[-1]) for file, series in missing.items()]
    workers.run(fit_to_file, jobs, f"Fitting ({method})")
    return files


def _refuse_empty(everyone: results.Everyone) -> None:
    if empty := [name for name, s in everyone.items() if np.isnan(s.columns["rt"]).all()]:
        raise ValueError(
            f"No RT is left to fit for {_named(empty)}. Trimming blanks RTs below "
            f"{trimming.FASTEST} s and above {trimming.SLOWEST:g} s: are yours in seconds?"
        )


def _named(participants: Sequence[object]) -> str:
    return f"participant{'s' * (len(participants) > 1)} {', '.join(map(str, participants))}"


def _report(file: Path, names: Sequence[str]) -> dict[str, Any]:
    with np.load(file) as stored:
        return {name: stored[name].item() for name in names}
