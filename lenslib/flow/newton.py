"""A step for the static parameters that needs no training. The network corrects it."""

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from lenslib.drift import Parameters
from lenslib.flow import static
from lenslib.flow.chain import Moments, Sites
from lenslib.model import DiffusionLens
from lenslib.recurrence import Path

Guess = tuple[Array, Array]
"""A posterior mean and SD."""


def biases(
    model: DiffusionLens,
    values: Parameters,
    slopes: dict[str, Path],
    time: Path,
    a: Path,
    seen: Bool[Array, " trial"],
) -> dict[str, Guess]:
    """`v_0` and `beta` together, since either can explain a preference for one response."""
    beta, v_0 = values["beta"], values["v_0"]
    by_beta = jnp.pi**2 / jnp.sin(jnp.pi * beta) ** 2 + jnp.maximum(a**2 / time - 4, 0.0)
    sums = jnp.stack([slopes["v_0"], slopes["beta"], time, a, by_beta]) @ (1.0 * seen)
    priors = {name: model.priors[name].log_prob for name in ("v_0", "beta")}
    slope_v, slope_beta = (
        total + jax.grad(priors[k])(values[k]) for k, total in zip(priors, sums[:2], strict=True)
    )
    on_v, on_beta = (
        total - jax.grad(jax.grad(priors[k]))(values[k])
        for k, total in zip(priors, sums[2::2], strict=True)
    )
    shared = sums[3]
    determinant = jnp.maximum(on_v * on_beta - shared**2, 0.02 * on_v * on_beta)
    beta += jnp.clip((on_v * slope_beta - shared * slope_v) / determinant, -0.12, 0.12)
    return {
        "v_0": (
            v_0 + (on_beta * slope_v - shared * slope_beta) / determinant,
            jnp.sqrt(on_beta / determinant),
        ),
        "beta": (jnp.clip(beta, 0.2, 0.8), jnp.sqrt(on_v / determinant)),
    }


def time_per_cue(
    b_tau: Array, prior_sd: float, extra_cues: Path, sites: Sites, mean: Path
) -> tuple[Guess, Array]:
    """`b_tau`, from the sites and the smoothed mean of `tau_0`, and how far `tau_0` gives way."""
    typical = sites.precision @ extra_cues / (sites.precision.sum() + 1e-6)
    information = sites.precision @ (extra_cues - typical) ** 2 + prior_sd**-2
    slope = (sites.shift - sites.precision * mean) @ (extra_cues - typical) - b_tau / prior_sd**2
    free, sd = b_tau + slope / information, jax.lax.rsqrt(information)
    # Roughly the mean and SD once that normal distribution is cut off at 0.
    cut = jnp.maximum((free + jnp.hypot(free, 1.5 * sd)) / 2, sd / 10)
    return (cut, sd * jnp.tanh(cut / sd)), typical


def step_sd(current: Array, prior_sd: float, moments: Moments) -> tuple[Guess, Array]:
    """MacKay's update, which balances the size of the fitted steps against how many the data
    determine. Also returns those two sums."""
    fitted = (moments.step_mean[1:] ** 2).sum()
    freedom = jnp.maximum((1 - moments.step_variance[1:]).sum(), 0.0)
    factor = jnp.sqrt((fitted + 1) / (freedom + (current / prior_sd) ** 2 + 1e-3))
    new = current * jnp.minimum(factor, 10.0)
    return (new, new * jax.lax.rsqrt(freedom + 2)), jnp.stack([fitted, freedom])


def standardised(
    model: DiffusionLens, guesses: dict[str, Guess]
) -> tuple[Float[Array, " static"], Float[Array, " static"]]:
    """The means and log SDs on the flow's scale."""
    means, sds = ({name: guess[part] for name, guess in guesses.items()} for part in (0, 1))
    for name in means.keys() - {"v_0", "beta"}:
        means[name] = jnp.clip(means[name], 1e-5, 7 * model.priors[name].scale)  # pyright: ignore[reportAttributeAccessIssue]
    mean, sd = jax.jvp(lambda values: static.standardise(model, values), (means,), (sds,))
    return jnp.clip(mean, -6.0, 6.0), jnp.log(jnp.clip(sd, 1e-3, 1.5))
