"""The whole posterior of one participant, in coordinates that suit Hamiltonian Monte Carlo."""

from typing import NamedTuple, Protocol

import equinox as eqx
import jax.numpy as jnp
from jax.scipy.linalg import solve_triangular
from jaxtyping import Array, Float

from lenslib.drift import Parameters, Trials
from lenslib.exact.smoother import Noise, Smoother
from lenslib.priors import Prior
from lenslib.recurrence import Path
from lenslib.walks import Walk


class Target(Protocol):
    """What the sampler needs of a model."""

    @property
    def walks(self) -> dict[str, Walk]: ...

    @property
    def priors(self) -> dict[str, Prior]: ...

    def log_likelihood(self, parameters: Parameters, trials: Trials) -> Path: ...


class Draw(NamedTuple):
    static: Float[Array, " static"]
    """The static parameters on the real line."""
    values: Parameters
    """The same, on their own scales."""
    paths: dict[str, Path]


class Position(NamedTuple):
    """A draw, standardised."""

    static: Float[Array, " static"]
    walks: dict[str, Noise]


def constrain(model: Target, static: Array) -> tuple[Parameters, Array]:
    """The static parameters, and the log density of their prior on the real line."""
    values, log_prior = {}, jnp.zeros(())
    for (name, prior), free in zip(model.priors.items(), static, strict=True):
        values[name], log_slope = prior.constrain(free)
        log_prior += prior.log_prob(values[name]) + log_slope
    return values, log_prior


def stacked(model: Target, values: Parameters) -> Float[Array, "*batch static"]:
    return jnp.stack([values[name] for name in model.priors], axis=-1)


class Coordinates(eqx.Module):
    """A map between positions and draws."""

    static_mean: Float[Array, " static"]
    static_root: Float[Array, "static static"]
    """A lower-triangular square root of the static parameters' covariance."""
    value_mean: Float[Array, " static"]
    value_sd: Float[Array, " static"]
    smoothers: dict[str, Smoother]

    def _tilt(self, model: Target, values: Parameters) -> Array:
        standardised = (stacked(model, values) - self.value_mean) / self.value_sd
        return jnp.concatenate([jnp.ones(1), standardised])

    def log_density(
        self, model: Target, trials: Trials, position: Position
    ) -> tuple[Float[Array, ""], Draw]:
        """The log posterior density of a position, up to a constant, and its draw."""
        static = self.static_mean + (self.static_root * position.static[None]).sum(axis=1)
        values, total = constrain(model, static)
        tilt, paths, by_trial = self._tilt(model, values), {}, 0.0
        for name, smoother in self.smoothers.items():
            sd = values[smoother.walk.step_name]
            paths[name], first, steps = smoother.to_path(sd, tilt, position.walks[name])
            total, by_trial = total + first, by_trial + steps
        by_trial += model.log_likelihood(values | paths, trials)
        return total + by_trial.sum(), Draw(static, values, paths)

    def to_position(self, model: Target, draw: Draw) -> Position:
        values = draw.values
        tilt = self._tilt(model, values)
        noise = {
            name: smoother.to_noise(values[smoother.walk.step_name], tilt, draw.paths[name])
            for name, smoother in self.smoothers.items()
        }
        static = solve_triangular(self.static_root, draw.static - self.static_mean, lower=True)
        return Position(static, noise)
