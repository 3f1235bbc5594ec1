"""Calls as a user makes them. lenslib is imported inside each, so that its import is timed."""

import pickle
import sys
import time

CALL_ENDS = "The benchmark's call ends here."


def time_fits(pickled_table, method, seeds, published=False):
    """Fit once for each seed. The table comes pickled, because reading it imports pandas."""
    started, calls = time.perf_counter(), []
    import lenslib

    table = pickle.loads(pickled_table)
    model = lenslib.DiffusionLens.as_published() if published else lenslib.DiffusionLens()
    for seed in seeds:
        result = lenslib.fit(table, model=model, method=method, seed=seed)
        call = {"seconds": time.perf_counter() - started}
        if method == "exact":
            call["converged"] = int(result["convergence"]["converged"].sum())
        calls.append(call)
        print(CALL_ENDS, file=sys.stderr, flush=True)
        started = time.perf_counter()
    return calls


def compilations(log):
    """How many programs XLA compiled in each call, in all its processes and however small."""
    return [
        # JAX reports a program that it loads from disk as compiled too.
        call.count("Finished XLA compilation") - call.count("Persistent compilation cache hit")
        for call in log.split(CALL_ENDS)[:-1]
    ]


def time_resimulation(study, n_draws):
    import lenslib
    from lenslib import resimulation, summaries, trimming

    model = lenslib.DiffusionLens.as_published()
    result, table = lenslib.fit(study, model=model), trimming.trim(study)
    started = time.perf_counter()
    predictions = resimulation.predictions(result, model, table, n_draws=n_draws)
    summaries.by_validity(table, predictions.by_validity)
    return time.perf_counter() - started
