"""Simulated participants, on random designs that span the flow's limits."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, PRNGKeyArray

from lenslib.drift import Parameters, Trials
from lenslib.flow.network import MODEL

MIN_TRIALS, MAX_TRIALS = 50, 1000
MAX_EVIDENCE = 0.5
MAX_CUES = 5
MAX_MISSING = 0.3


class Example(NamedTuple):
    parameters: Parameters
    trials: Trials
    within: Bool[Array, " trial"]
    """False for the padding after the run."""


def random_example(key: PRNGKeyArray, shortest: int, longest: int) -> Example:
    """A run of `shortest` to `longest` trials, padded to `longest`."""
    design_key, trial_key, prior_key, response_key = jax.random.split(key, 4)
    length, strength, power, lean, most, fewest, missing, early = jax.random.uniform(
        design_key, (8,)
    )
    size, side, cues, miss = jax.random.uniform(trial_key, (4, longest))
    trial = jnp.arange(longest)
    # The maxima below give the ends of each range a share of their own.
    n_trials = jnp.minimum(shortest + 1.5 * length * (longest - shortest), longest)

    size = jnp.clip(1.2 * size ** (2 * power**2) - 0.1, 0.0, 1.0)
    sign = jnp.where(side < 0.5 + 4 * (lean - 0.5) ** 3, 1.0, -1.0)
    most = jnp.array([1, 2, 3, 3, 3, 4, MAX_CUES, MAX_CUES])[(8 * most).astype(int)]
    fewest = 1 + jnp.floor(most * fewest**6)
    trials = {
        "evidence": sign * size * jnp.minimum(0.1 + 0.8 * strength, MAX_EVIDENCE),
        "n_cues": fewest + jnp.floor(cues * (most - fewest + 1)),
    }
    parameters = MODEL.sample_prior(prior_key, longest)
    rt, response = MODEL.simulate(response_key, parameters, trials)
    # Real studies lose their first trials most often.
    chance = 1.1 * MAX_MISSING * missing**2 + early * jnp.exp(-trial / (1 + 10 * early**2))
    within = trial < n_trials
    rt = jnp.where(within & (miss > chance), rt, jnp.nan)
    return Example(parameters, trials | {"rt": rt, "response": response.astype(rt.dtype)}, within)
