"""Simulating the Wiener process, and its log density with the gradient."""

import jax
import numpy as np

from lenslib import wiener
from tests.benchmarks import reference, timing
from tests.benchmarks.record import row


def _parameters(count):
    """Drift, separation and start, in the range of the study's posteriors."""
    low, high = np.array([[-2.0, 1.0, 0.4], [2.0, 2.5, 0.6]])[..., None]
    return np.random.default_rng(0).uniform(low, high, (3, count)).astype(np.float32)


def simulate(bench):
    """Trials with their own parameters, beside ssm-simulators."""
    parameters = _parameters(5000 if bench.smoke else 200_000)
    ours = bench.ours("wiener:time_sample", *parameters).value
    peer = bench.peer("euler:time_sample", *parameters).value
    bench.versions |= peer["versions"]
    truth = reference.mean_time(*parameters.astype(float))
    errors = [100 * (side["times"] - truth) / truth.mean() for side in (ours, peer)]
    return [
        row("Trials per CPU second", ours["rate"], peer["rate"], times_as_much=50),
        row("Error of the mean decision time, %", *(error.mean() for error in errors)),
        row("Its standard error, %", *(error.std() / len(error) ** 0.5 for error in errors)),
    ]


def time_sample(*parameters):
    key = jax.random.key(0)

    def call():
        return jax.device_get(wiener.sample(key, *parameters))

    return {"rate": len(parameters[0]) / timing.median_seconds(call), "times": call()[0]}


def density(bench):
    """The log density with its gradient, beside HSSM and hddm-wfpt."""
    sizes = [246] if bench.smoke else [246, 1_000_000]
    parameters = _parameters(max(*sizes, timing.CHECKED_TRIALS))
    trials = [*jax.device_get(wiener.sample(jax.random.key(0), *parameters)), *parameters]
    checked = [x[: timing.CHECKED_TRIALS].astype(float) for x in trials]
    truths = {"values": reference.log_density(*checked), "slopes": reference.slopes(*checked)}

    rows = []
    for dtype in "float32", "float64":
        precision = {"JAX_ENABLE_X64": str(int(dtype == "float64"))}
        ours = bench.ours("wiener:time_density", trials, sizes, dtype, **precision).value
        flags = f"floatX={dtype}"
        peer = bench.peer("series:time_hssm", trials, sizes, dtype, PYTENSOR_FLAGS=flags).value
        bench.versions |= peer["versions"]
        for size, *rates in zip(sizes, ours["rates"], peer["rates"], strict=True):
            rows.append(row(f"{dtype}, {size:,} trials: per CPU second", *rates, times_as_much=5))
        for name, truth in truths.items():
            errors = (reference.largest_error(side[name], truth) for side in (ours, peer))
            rows.append(row(f"{dtype}: largest error of the {name}", *errors))

    hddm = bench.peer("series:time_hddm", trials).value
    bench.versions |= hddm["versions"]
    error = reference.largest_error(hddm["values"], truths["values"])
    return [
        *rows,
        row("hddm-wfpt, float64, no gradient: per CPU second", None, hddm["rate"]),
        row("hddm-wfpt: largest error of the values", None, error),
    ]


def time_density(trials, sizes, dtype):
    return timing.density_with_gradient(wiener.log_density, trials, sizes, dtype)
