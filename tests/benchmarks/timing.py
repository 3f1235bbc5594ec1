"""Clocks that lenslib and the peers share, so this imports neither."""

import statistics
import time

import jax
import jax.numpy as jnp

CHECKED_TRIALS = 2000
"""How many of the densities and gradients are compared with the reference."""


def median_seconds(call, clock=time.process_time, at_least=1.0):
    """The median time of `call()`, over three calls or `at_least` seconds, after one untimed."""
    call()
    times = []
    while len(times) < 3 or sum(times) < at_least:
        started = clock()
        call()
        times.append(clock() - started)
    return statistics.median(times)


def density_with_gradient(log_density, trials, sizes, dtype):
    """Time `log_density(time, upper, drift, separation, start)` with its four slopes on each trial.

    Returns the trials per CPU second at each size, and the first trials' values and slopes.
    """

    def first(count):
        time, upper, *rest = (jnp.asarray(x[:count], dtype) for x in trials)
        return upper, (time, *rest)

    def evaluate(upper, point):
        values, pull_back = jax.vjp(lambda time, *rest: log_density(time, upper, *rest), *point)
        return values, pull_back(jnp.ones_like(values))

    # A sampler calls the density inside a compiled loop. Called from Python, a short series would
    # time JAX's dispatch instead. `rate` is 0, but the compiler can't know, so it skips nothing.
    @jax.jit
    def climb(upper, point, rate, count):
        def step(_, state):
            values, slopes = evaluate(upper, state[1])
            return values, jax.tree.map(lambda x, slope: x + rate * slope, state[1], slopes)

        return jax.lax.fori_loop(0, count, step, (jnp.zeros_like(upper), point))

    def per_second(size):
        count = max(1, 250_000 // size)
        arguments = (*first(size), jnp.zeros((), dtype), count)
        return size * count / median_seconds(lambda: jax.block_until_ready(climb(*arguments)))

    values, slopes = jax.device_get(jax.jit(evaluate)(*first(CHECKED_TRIALS)))
    assert values.dtype == dtype
    return {"rates": [per_second(size) for size in sizes], "values": values, "slopes": slopes}
