"""ssm-simulators' kernel, without the checks and copies of its `simulator` function."""

from importlib.metadata import distribution

import cssm
import numpy as np

from tests.benchmarks import timing


def time_sample(drift, separation, start):
    zeros, ones = np.zeros_like(drift), np.ones_like(drift)
    times = []

    def call():
        # Unlike `simulator`, the kernel takes the whole separation.
        trials = cssm.ddm(
            *(drift, separation, start),
            t=zeros,
            deadline=999 * ones,
            s=ones,
            delta_t=0.001,
            n_samples=1,
            n_trials=len(drift),
            random_state=0,
            return_option="minimal",
        )
        times[:] = [trials["rts"].ravel()]

    rate = len(drift) / timing.median_seconds(call)
    package = distribution("ssm-simulators")
    build = "wheel" if "manylinux" in package.read_text("WHEEL") else "built from source"
    versions = {"ssm-simulators": f"{package.version} ({build})"}
    return {"rate": rate, "times": times[0], "versions": versions}
