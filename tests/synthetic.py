"""Small made-up studies and results, for the tests of what comes after a fit."""

import numpy as np
import xarray as xr

from lenslib import task

PARAMETERS = {"b_v": 2.5, "a": 2.0, "tau_0": 0.2, "v_0": 0.1, "b_tau": 0.05, "beta": 0.55}


def toy_study(per_group, groups=task.GROUPS):
    """Responses that follow the cues four times in five, and some blank RTs."""
    table = task.random_design(per_group, groups=groups)
    generator = np.random.default_rng(0)
    follow, blank = generator.random((2, len(table))) < [[0.8], [0.05]]
    rt = 0.6 + generator.gamma(2, 0.4, len(table))
    return table.assign(
        rt=np.where(blank, np.nan, rt), response=((table.evidence > 0) == follow).astype(int)
    )


def result_of(table, spread=0.0, n_draws=25):
    """A result whose draws scatter around `PARAMETERS` by up to the share `spread`."""
    data = table.set_index(["participant", "trial"]).to_xarray()
    sizes = {"chain": 2, "draw": n_draws, **data.sizes}
    generator = np.random.default_rng(1)
    posterior = xr.Dataset(coords=data.coords)
    for name, value in PARAMETERS.items():
        dims = list(sizes)[: 4 if name in ("b_v", "a", "tau_0") else 3]
        noise = generator.uniform(-spread, spread, [sizes[dim] for dim in dims])
        posterior[name] = dims, (value * (1 + noise)).astype(np.float32)
    groups = {
        "posterior": posterior,
        "observed_data": data[["rt", "response"]],
        "constant_data": data[["evidence", "n_cues", "outcome"]],
        "convergence": xr.Dataset({"converged": data.participant.notnull()}),
    }
    return xr.DataTree.from_dict(groups)
