"""What training minimises, and the compiled steps that do it."""

from functools import partial

import jax
import jax.numpy as jnp
import optax
from jaxtyping import Array, ArrayLike, Float, UInt32

from lenslib.flow import static
from lenslib.flow.encoder import WALKS
from lenslib.flow.examples import Example, random_example
from lenslib.flow.network import MODEL, Flow

OPTIMISER = optax.chain(
    optax.clip_by_global_norm(1.0), optax.zero_nans(), optax.scale_by_adam(b2=0.99)
)


def _misfit(error: Array, log_sd: Array) -> Array:
    """A normal's negative log density within 4 SDs, and logarithmic beyond."""
    square = (error * jnp.exp(-log_sd)) ** 2 / 2
    return log_sd + jnp.minimum(square, 8.0) + 8 * jnp.log(jnp.maximum(square, 8.0) / 8)


def losses(flow: Flow, example: Example) -> tuple[Float[Array, ""], Float[Array, ""]]:
    """log prior - log flow at the true parameters, and the misfit of each round's estimate.

    The first has the mean -(information in the trials) when the flow is the exact posterior.
    """
    parameters, trials, within = example
    posterior, estimates = flow(trials)
    paths = jnp.stack([parameters[name] for name in WALKS])[None]
    by_trial = _misfit(paths - estimates.mean, jnp.log(estimates.sd)) @ (within / within.sum())
    standard = static.standardise(MODEL, parameters)[None]
    by_static = _misfit(standard - estimates.static_mean, estimates.static_log_sd)
    by_round = 4 * by_trial.sum(axis=1) + by_static.sum(axis=1)
    weights = 0.6 ** jnp.arange(len(by_round))[::-1]
    return -posterior.log_gain(parameters, within), by_round @ weights / weights.sum()


@partial(jax.jit, static_argnames=("batch_size", "lengths"))
def learn(
    flow: Flow,
    state: optax.OptState,
    seed: UInt32[ArrayLike, "2"],
    rates: Float[ArrayLike, " step"],
    *,
    batch_size: int,
    lengths: tuple[int, int],
) -> tuple[Flow, optax.OptState, Float[Array, ""]]:
    """One step at each learning rate, each on a fresh simulated batch. Also returns the loss."""

    def objective(flow: Flow, batch: Example) -> tuple[Array, Array]:
        joint, rounds = jax.vmap(lambda example: losses(flow, example))(batch)
        # A run that the flow gets badly wrong would otherwise swamp the rest of its batch.
        tempered = jnp.minimum(joint, 0.0) + 10 * jnp.log1p(jnp.maximum(joint, 0.0) / 10)
        return (tempered + rounds).mean(), tempered

    def step(carry: tuple[Flow, optax.OptState], own: tuple[Array, Array]):
        (flow, state), (keys, rate) = carry, own
        batch = jax.vmap(lambda key: random_example(key, *lengths))(keys)
        gradient, loss = jax.grad(objective, has_aux=True)(flow, batch)
        updates, state = OPTIMISER.update(gradient, state)
        return (jax.tree.map(lambda x, update: x - rate * update, flow, updates), state), loss

    rates = jnp.asarray(rates)
    key = jax.random.wrap_key_data(jnp.asarray(seed), impl="philox4x32")
    keys = jax.random.split(key, (len(rates), batch_size))
    (flow, state), loss = jax.lax.scan(step, (flow, state), (keys, rates))
    return flow, state, loss.mean(where=jnp.isfinite(loss))
