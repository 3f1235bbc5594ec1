"""The Wiener density in HSSM, compiled through JAX as its samplers do, and in hddm-wfpt."""

from importlib.metadata import version

import numpy as np

from tests.benchmarks import timing

# HSSM sums 20 terms of each series by default. These are the fewest that bring its error to the
# order that lenslib promises: 1e-4 in float32, and 1e-9 in float64.
TERMS = {"float32": 7, "float64": 10}


def hssm_log_density(dtype, terms):
    import pytensor.tensor as pt
    from hssm.likelihoods.analytical import logp_ddm
    from pymc.sampling.jax import get_jaxified_graph

    inputs = time, upper, drift, separation, start = [pt.vector(dtype=dtype) for _ in range(5)]
    data = pt.stack([time, 2 * upper - 1], axis=1)
    # HSSM's `a` is half the separation.
    graph = logp_ddm(data, drift, separation / 2, start, 0, k_terms=terms)
    function = get_jaxified_graph(inputs, [graph])
    return lambda *arguments: function(*arguments)[0]


def time_hssm(trials, sizes, dtype):
    log_density = hssm_log_density(dtype, TERMS[dtype])
    versions = {"HSSM": version("hssm"), "the peers' JAX": version("jax")}
    return timing.density_with_gradient(log_density, trials, sizes, dtype) | {"versions": versions}


def time_hddm(trials):
    from hddm_wfpt import wfpt

    time, upper, drift, separation, start = (x.astype(float) for x in trials)
    signed, none = time * (2 * upper - 1), np.zeros_like(time)

    def call():
        # The error bound is the one that HSSM passes.
        return wfpt.wiener_logp_array(signed, drift, none, separation, start, *[none] * 3, 1e-8)

    return {
        "rate": len(time) / timing.median_seconds(call),
        "values": call()[: timing.CHECKED_TRIALS],
        "versions": {"hddm-wfpt": version("hddm-wfpt")},
    }
