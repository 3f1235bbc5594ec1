"""The paper's networks (its Appendix A) from BayesFlow 2's layers, with untrained weights.

Two bidirectional LSTMs summarize each trial, and a third the whole series. One flow gives the six
static parameters, and another each trial's three, given the static ones and that trial's summary.
"""

import time
from importlib.metadata import version

import bayesflow
import jax
import jax.numpy as jnp
import keras
import numpy as np

N_STATIC, N_WALKS = 6, 3
CHUNK = 25
"""Draws in one call, so that the activations stay small."""


class InterleavedFlow(keras.Layer):
    """Affine and spline couplings in turn, which BayesFlow 2 has no setting for."""

    def __init__(self, depth, size, n_conditions):
        super().__init__()
        self.steps = []
        for transform in ["affine", "spline"] * (depth // 2):
            flow = bayesflow.networks.CouplingFlow(
                depth=1, transform=transform, subnet_kwargs={"dropout": None}
            )
            flow.build((1, size), (1, n_conditions))
            self.steps.extend(flow.invertible_layers)
        self.built = True

    def call(self, x, conditions, inverse=False):
        log_det = 0.0
        for step in self.steps[::-1] if inverse else self.steps:
            x, change = step(x, conditions=conditions, inverse=inverse)
            log_det += change
        return x, log_det

    def surprise(self, x, conditions):
        noise, log_det = self(x, conditions)
        return jnp.mean(jnp.square(noise).sum(axis=-1) / 2 - log_det)


class Posterior(keras.Model):
    def __init__(self):
        super().__init__()
        self.lstms = [
            keras.layers.Bidirectional(keras.layers.LSTM(units, return_sequences=units > 128))
            for units in (512, 256, 128)
        ]
        self.static_flow = InterleavedFlow(6, N_STATIC, 2 * 128)
        self.trial_flow = InterleavedFlow(8, N_WALKS, 2 * 256 + N_STATIC)

    def build(self, trials_shape):
        shape = trials_shape
        for lstm in self.lstms:
            lstm.build(shape)
            shape = lstm.compute_output_shape(shape)

    def summarize(self, trials):
        each = self.lstms[1](self.lstms[0](trials))
        return each, self.lstms[2](each)

    def call(self, batch):
        """The training loss."""
        trials, static, paths = batch
        each, whole = self.summarize(trials)
        by_trial = self.trial_flow.surprise(paths.reshape(-1, N_WALKS), _conditions(each, static))
        loss = self.static_flow.surprise(static, whole) + by_trial
        self.add_loss(loss)
        return loss

    def draw(self, key, each, whole):
        static_key, path_key = jax.random.split(key)
        noise = jax.random.normal(static_key, (CHUNK, N_STATIC))
        static, _ = self.static_flow(noise, whole.repeat(CHUNK, axis=0), inverse=True)
        conditions = _conditions(each.repeat(CHUNK, axis=0), static)
        noise = jax.random.normal(path_key, (len(conditions), N_WALKS))
        return static, self.trial_flow(noise, conditions, inverse=True)[0]


def _conditions(each, static):
    both = jnp.concatenate([each, static[:, None].repeat(each.shape[1], axis=1)], axis=-1)
    return both.reshape(-1, both.shape[-1])


def _batch(trials, size):
    """The values change nothing about the time, so nothing is simulated."""
    rng = np.random.default_rng(0)
    shapes = (size, N_STATIC), (size, len(trials), N_WALKS)
    return (np.stack([trials] * size), *(rng.standard_normal(s, np.float32) for s in shapes))


def _built(trials):
    posterior = Posterior()
    posterior.build((None, *trials.shape))
    versions = {"BayesFlow": version("bayesflow"), "Keras": version("keras")}
    facts = {"versions": versions | {"the peers' JAX": version("jax")}}
    return posterior, facts | {"weights": posterior.count_params()}


def time_draws(trials, count):
    posterior, facts = _built(trials)
    variables = posterior.variables
    weights = [variable.value for variable in variables]

    def compiled(method):
        # As arguments, the weights can't be folded away: many are zero before training.
        @jax.jit
        def call(weights, *arguments):
            with keras.StatelessScope(list(zip(variables, weights, strict=True))):
                return method(*arguments)

        return lambda *arguments: call(weights, *arguments)

    summarize, draw = compiled(posterior.summarize), compiled(posterior.draw)
    keys = list(jax.random.split(jax.random.key(0), count // CHUNK))

    def call(keys):
        summaries = summarize(trials[None])
        return [jax.device_get(draw(key, *summaries)) for key in keys]

    call(keys[:1])
    started = time.perf_counter()
    draws = call(keys)
    seconds = time.perf_counter() - started
    assert all(np.isfinite(paths).all() for _, paths in draws)
    return facts | {"seconds": seconds}


def time_training(trials, batch_size, steps):
    posterior, facts = _built(trials)
    posterior.compile(keras.optimizers.Adam(5e-4), jit_compile=True)
    batch = _batch(trials, batch_size)
    posterior.train_on_batch(batch)
    started = time.perf_counter()
    losses = [posterior.train_on_batch(batch) for _ in range(steps)]
    seconds = time.perf_counter() - started
    assert np.isfinite(losses).all()
    return facts | {"rate": batch_size * steps / seconds}
