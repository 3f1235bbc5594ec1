"""Whole calls of `fit`: the study, its re-simulation, and tables of other shapes."""

import pickle
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from lenslib import cache
from lenslib.datasets import load_study
from lenslib.edition import published_parameters
from lenslib.simulation import simulate
from lenslib.task import N_TRIALS, random_design
from tests.benchmarks.calls import compilations
from tests.benchmarks.record import row

MAX_GIGABYTES = 4


def _study(bench):
    study = load_study()
    return study.query("participant == 0 and trial <= 60") if bench.smoke else study


def _fit(bench, table, method, seeds=(0,), published=False, **environment):
    arguments = pickle.dumps(table), method, seeds, published
    return bench.ours("calls:time_fits", *arguments, JAX_LOG_COMPILES="1", **environment)


def _memory(outcome):
    return row("Peak memory, GB", outcome.gigabytes, at_most=MAX_GIGABYTES)


def study(bench, published):
    table = _study(bench)
    cache.folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache.folder()) as empty:
        outcome = _fit(bench, table, "exact", published=published, LENSLIB_CACHE=empty)
        # The book and the later jobs need the same fits.
        for file in [path for path in Path(empty).rglob("*") if path.is_file()]:
            kept = cache.folder() / file.relative_to(empty)
            kept.parent.mkdir(parents=True, exist_ok=True)
            file.replace(kept)
    (call,), everyone = outcome.value, table["participant"].nunique()
    return [
        row("Minutes", call["seconds"] / 60, at_most=10),
        row("Converged", call["converged"], at_least=everyone),
        _memory(outcome),
    ]


def _cached_study(bench):
    """The study, and the setting under which its as-published fit is in the cache."""
    table, setting = _study(bench), {"LENSLIB_CACHE": str(cache.folder())}
    _fit(bench, table, "exact", published=True, **setting)
    return table, setting


def resimulation(bench):
    """500 re-simulations of the study, with their summaries."""
    table, setting = _cached_study(bench)
    outcome = bench.ours("calls:time_resimulation", table, 500, **setting)
    return [row("Seconds", outcome.value, at_most=20), _memory(outcome)]


def _simulated(lengths):
    """A participant of each length, with a published group's curves stretched over the trials."""
    per_group = -(-len(lengths) // 6)
    design, curves = random_design(per_group), published_parameters(per_group)
    tables = []
    for participant, length in enumerate(lengths):
        run = design.loc[design["participant"] == participant]
        trial = np.arange(1, length + 1)
        stimuli = run.iloc[(trial - 1) % N_TRIALS].assign(trial=trial)
        own = curves.sel(participant=participant, drop=True)
        own = own.isel(trial=(trial - 1) * N_TRIALS // length).assign_coords(trial=trial)
        tables.append(simulate(stimuli, parameters=own, seed=participant)[0])
    return pd.concat(tables, ignore_index=True)


def _first_call(outcome, table):
    call, everyone = outcome.value[0], table["participant"].nunique()
    rows = [row("Seconds", call["seconds"]), row("Compilations", compilations(outcome.log)[0])]
    if "converged" in call:
        rows.append(row("Converged", call["converged"], at_least=everyone))
    return [*rows, _memory(outcome)]


def short(bench, method):
    table = _simulated([60])
    # With another seed, because the same one would be answered from the cache.
    outcome = _fit(bench, table, method, seeds=(0, 1))
    return [
        *_first_call(outcome, table),
        row("Second call: seconds", outcome.value[1]["seconds"]),
        row("Second call: compilations", compilations(outcome.log)[1], at_most=0),
    ]


def long(bench, method):
    table = _simulated([300 if bench.smoke else 3200])
    return _first_call(_fit(bench, table, method), table)


def lengths(bench, method):
    table = _simulated(range(29, 31 if bench.smoke else 129))
    return _first_call(_fit(bench, table, method), table)


def _copies(table, count, slower):
    """`count` copies under new ids, each with RTs longer by the share `slower` than the last."""
    ids = table["participant"].max() + 1
    return pd.concat(
        table.assign(participant=table["participant"] + k * ids, rt=table["rt"] * (1 + slower) ** k)
        for k in range(count)
    )


def flow_study(bench, count):
    # No two copies are alike, so none is answered from the cache.
    table = _copies(_study(bench), count, slower=0.001)
    return _first_call(_fit(bench, table, "flow"), table)


def tenfold_cached(bench):
    """Ten copies of the study from cached exact fits: all of `fit` but the sampling."""
    table, setting = _cached_study(bench)
    once, tenfold = (
        _fit(bench, _copies(table, count, slower=0), "exact", published=True, **setting)
        for count in (1, 10)
    )
    return [
        row("Seconds for the study", once.value[0]["seconds"]),
        row("Seconds for ten copies", tenfold.value[0]["seconds"]),
        _memory(tenfold),
    ]
