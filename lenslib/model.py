"""The diffusion lens model: its prior, its simulator and its density, for one participant."""

import hashlib

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from lenslib import wiener
from lenslib.drift import DriftRule, Parameters, SignedByCues, SignedByOutcome, Trials
from lenslib.priors import Beta, Normal, Prior, half_normal
from lenslib.walks import Walk


class DiffusionLens(eqx.Module):
    """A drift diffusion model whose sensitivity `b_v`, separation `a` and base non-decision time
    `tau_0` wander from trial to trial (Scholten, Schumacher & Kelber, 2026).

    `b_tau` is the time that each cue after the first adds, and `beta` is the relative start. The
    methods take one set of parameters and one participant's trials; vmap them for more.
    """

    drift: DriftRule = SignedByCues()
    b_v: Walk = Walk(Normal(0.0, 2.5, 0.0, 6.0), half_normal(0.1), "sigma_v")
    a: Walk = Walk(Normal(2.5, 1.0, 0.0, 6.0), half_normal(0.1), "sigma_a")
    tau_0: Walk = Walk(Normal(0.3, 0.25, 0.0, 2.0), half_normal(0.05), "sigma_tau")
    b_tau: Prior = half_normal(0.2)
    beta: Prior = Beta(25.0, 25.0)

    @classmethod
    def as_published(cls) -> "DiffusionLens":
        """The model that the authors' code fits, whose drift is signed by the trial's outcome."""
        return cls(drift=SignedByOutcome())

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that describe a trial's stimulus."""
        return (*self.drift.columns, "n_cues")

    @property
    def walks(self) -> dict[str, Walk]:
        return {"b_v": self.b_v, "a": self.a, "tau_0": self.tau_0}

    @property
    def priors(self) -> dict[str, Prior]:
        """The priors of the static parameters."""
        steps = {walk.step_name: walk.step for walk in self.walks.values()}
        return {**self.drift.priors, "b_tau": self.b_tau, "beta": self.beta, **steps}

    def sample_prior(self, key: PRNGKeyArray, n_trials: int) -> Parameters:
        keys = iter(jax.random.split(key, len(self.priors) + len(self.walks)))
        static = {name: prior.sample(next(keys)) for name, prior in self.priors.items()}
        return static | {
            name: walk.sample(next(keys), static[walk.step_name], n_trials)
            for name, walk in self.walks.items()
        }

    def non_decision(self, parameters: Parameters, trials: Trials) -> Float[Array, " trial"]:
        return parameters["tau_0"] + parameters["b_tau"] * (trials["n_cues"] - 1)

    def simulate(
        self, key: PRNGKeyArray, parameters: Parameters, trials: Trials
    ) -> tuple[Float[Array, " trial"], Bool[Array, " trial"]]:
        """An RT and a response for each trial."""
        drift = self.drift(parameters, trials)
        time, upper = wiener.sample(key, drift, parameters["a"], parameters["beta"])
        return time + self.non_decision(parameters, trials), upper

    def log_likelihood(self, parameters: Parameters, trials: Trials) -> Float[Array, " trial"]:
        """The log density of each trial's RT and response; 0 where the RT is NaN."""
        missed = jnp.isnan(trials["rt"])
        # A missed trial may have no stimulus either, and a NaN would reach the gradient.
        trials = {name: jnp.where(jnp.isnan(column), 0, column) for name, column in trials.items()}
        time = trials["rt"] - self.non_decision(parameters, trials)
        drift = self.drift(parameters, trials)
        separation = jnp.where(missed, 1.0, parameters["a"])
        density = wiener.log_density(
            time, trials["response"], drift, separation, parameters["beta"]
        )
        return jnp.where(missed, 0.0, density)

    def log_prior(self, parameters: Parameters) -> Float[Array, ""]:
        static = [prior.log_prob(parameters[name]) for name, prior in self.priors.items()]
        paths = [
            walk.log_prob(parameters[name], parameters[walk.step_name]).sum()
            for name, walk in self.walks.items()
        ]
        return jnp.stack(static + paths).sum()

    def log_density(self, parameters: Parameters, trials: Trials) -> Float[Array, ""]:
        """The joint log density of the parameters and the trials."""
        return self.log_prior(parameters) + self.log_likelihood(parameters, trials).sum()

    def fingerprint(self) -> str:
        """A hash of what the density computes, which changes with a user's own drift rule too."""
        trials = {name: jnp.zeros(8) for name in ("rt", "response", *self.columns)}
        parameters = {name: jnp.zeros(()) for name in self.priors}
        parameters |= {name: jnp.zeros(8) for name in self.walks}
        # A new function each time, because JAX would reuse its trace of one that it has seen.
        program = jax.jit(lambda *args: self.log_density(*args)).lower(parameters, trials)
        return hashlib.sha256(f"{self.columns}{program.as_text()}".encode()).hexdigest()
