"""The conditional flow over one participant's static parameters and whole trajectories."""

from typing import NamedTuple

import distrax
import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from lenslib.drift import Parameters, Trials
from lenslib.flow import encoder, static
from lenslib.flow.chain import Chain, Sites
from lenslib.flow.encoder import N_STATIC, WALKS, Dense, Estimate, Proposal, Round
from lenslib.model import DiffusionLens
from lenslib.recurrence import Path

MODEL = DiffusionLens()
"""The model whose posterior the flow learns."""

# Each walk is drawn given the static parameters and the walks before it here.
_ORDER = ("a", "tau_0", "b_v")


class Posterior(NamedTuple):
    """The flow, conditioned on one participant's trials."""

    estimate: Estimate
    shape: Float[Array, " shape"]
    proposal: Proposal
    b_tau: Float[Array, ""]
    hidden: Float[Array, "trial width"]
    readouts: dict[str, list[Array]]
    """How each site's log precision and slope depend on what has been drawn before its walk."""
    seen: Bool[Array, " trial"]
    extra_cues: Path

    def _bijector(self) -> distrax.Bijector:
        estimate = jax.lax.stop_gradient(self.estimate)
        move, shape = jnp.split(self.shape, [N_STATIC])
        mean = estimate.static_mean + jnp.exp(estimate.static_log_sd) * move
        return static.bijector(mean, estimate.static_log_sd, shape)

    def _chain(self, name: str, standard: Array, drawn: Parameters) -> Chain:
        estimate, index = jax.lax.stop_gradient(self.estimate), WALKS.index(name)
        statics = (standard - estimate.static_mean) * jnp.exp(-estimate.static_log_sd)
        own, *by_walk = self.readouts[name]
        weights = jnp.tensordot(jnp.append(_soft_clip(statics), 1.0), own, 1)
        log_factor, slope = (self.hidden @ row for row in weights)
        for earlier, readout in zip(_ORDER, by_walk, strict=False):
            row = WALKS.index(earlier)
            surprise = _soft_clip((drawn[earlier] - estimate.mean[row]) / estimate.sd[row])
            by_factor, by_slope = (self.hidden @ row for row in readout)
            log_factor, slope = log_factor + surprise * by_factor, slope + surprise * by_slope

        sites = jax.tree.map(lambda x: x[index], self.proposal.sites(self.seen))
        # The precision changes around the estimate, which leaves the slope there as it was.
        pivot = estimate.mean[index]
        slope = (
            sites.shift - sites.precision * pivot + self.seen * slope / self.proposal.scale[index]
        )
        if name == "tau_0":  # The likelihood sees only the whole non-decision time.
            pivot -= (drawn["b_tau"] - self.b_tau) * self.extra_cues
        precision = sites.precision * jnp.exp(_soft_clip(log_factor))
        walk, sites = MODEL.walks[name], Sites(precision, precision * pivot + slope)
        return Chain.given(walk.initial.loc, walk.initial.scale, drawn[walk.step_name], sites)

    def sample(self, key: PRNGKeyArray) -> Parameters:
        """One joint draw, which lies in the prior's support."""
        static_key, *keys = jax.random.split(key, 1 + len(_ORDER))
        standard = jnp.asarray(self._bijector().forward(jax.random.normal(static_key, (N_STATIC,))))
        drawn = static.restore(MODEL, standard)
        for name, own in zip(_ORDER, keys, strict=True):
            noise = jax.random.normal(own, self.seen.shape)
            drawn[name] = self._chain(name, standard, drawn).forward(MODEL.walks[name], noise)
        return drawn

    def log_prob(self, parameters: Parameters, within: Array | bool = True) -> Float[Array, ""]:
        """The log density of the parameters, up to the last trial that is `within` the run."""
        standard = static.standardise(MODEL, parameters)
        noise, log_det = self._bijector().inverse_and_log_det(standard)
        total = jax.scipy.stats.norm.logpdf(noise).sum() + log_det
        total += static.log_slope(MODEL, parameters, standard)
        for name in _ORDER:
            chain = self._chain(name, standard, parameters)
            total += jnp.where(within, chain.log_prob(MODEL.walks[name], parameters[name]), 0).sum()
        return total

    def log_gain(self, parameters: Parameters, within: Bool[Array, " trial"]) -> Float[Array, ""]:
        """`log_prob` minus the log prior density. Of the exact posterior, this would be the log
        likelihood plus a constant."""
        log_prior = sum(prior.log_prob(parameters[name]) for name, prior in MODEL.priors.items())
        for name, walk in MODEL.walks.items():
            steps = walk.log_prob(parameters[name], parameters[walk.step_name])
            log_prior += jnp.where(within, steps, 0).sum()
        return self.log_prob(parameters, within) - log_prior


def _soft_clip(x: Array) -> Array:
    return x * jax.lax.rsqrt(1 + (x / 6) ** 2)


class Flow(eqx.Module):
    rounds: Round
    """The rounds' weights, stacked."""
    shape: Dense
    read_run: Dense
    read_trial: Dense
    readouts: dict[str, list[Array]]
    width: int = eqx.field(static=True)
    n_rounds: int = eqx.field(static=True)

    def __init__(self, key: PRNGKeyArray, *, width: int = 40, n_rounds: int = 5):
        keys = jax.random.split(key, 4)
        self.rounds = jax.vmap(lambda key: Round(key, width))(jax.random.split(keys[0], n_rounds))
        self.shape = Dense(keys[1], 2 * width, N_STATIC + static.n_shape_parameters(N_STATIC), 0.01)
        self.read_run = Dense(keys[2], 2 * width, width, 0.5)
        self.read_trial = Dense(keys[3], width, width)
        self.readouts = {
            name: [jnp.zeros((N_STATIC + 1, 2, width))] + [jnp.zeros((2, width))] * n_earlier
            for n_earlier, name in enumerate(_ORDER)
        }
        self.width, self.n_rounds = width, n_rounds

    def __call__(self, trials: Trials) -> tuple[Posterior, Estimate]:
        """The posterior given `trials`, and the estimate after each round."""
        seen = ~jnp.isnan(trials["rt"])
        trials = {name: jnp.where(seen, column, 1.0) for name, column in trials.items()}

        def refine(state: encoder.State, own: Round) -> tuple[encoder.State, Estimate]:
            state = own(MODEL, trials, seen, state)
            return state, state.estimate

        first = encoder.first_state(MODEL, trials, seen, self.width)
        state, estimates = jax.lax.scan(refine, first, self.rounds)
        hidden = self.read_trial(state.by_trial) + self.read_run(state.overall)[None]
        posterior = Posterior(
            state.estimate,
            0.5 * self.shape(state.overall),
            state.proposal,
            state.b_tau,
            0.3 * encoder.activation(hidden),
            self.readouts,
            seen,
            trials["n_cues"] - 1,
        )
        return posterior, estimates
