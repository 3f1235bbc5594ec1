"""From trials to Gaussian sites, by a few rounds of learned refinement.

Each round evaluates the true likelihood's slopes at the current estimate. A small network, the same
for every trial, turns them into sites; a Kalman smoother pools the sites along the run; a second
network moves the static parameters. So the networks learn only corrections to a Newton step, which
is why they can be small, and why they serve any number of trials.
"""

from typing import NamedTuple, cast

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from lenslib.drift import Trials
from lenslib.flow import newton, static
from lenslib.flow.chain import Chain, Moments, Sites
from lenslib.model import DiffusionLens
from lenslib.priors import Normal
from lenslib.recurrence import Path

WALKS = ("b_v", "a", "tau_0")
N_STATIC = 6
_N_TRIAL_FEATURES = 32
_N_RUN_FEATURES = 44
_WINDOW = 25


class Estimate(NamedTuple):
    """Posterior means and SDs. The static parameters are on their standardised scale."""

    mean: Float[Array, "walk trial"]
    sd: Float[Array, "walk trial"]
    static_mean: Float[Array, " static"]
    static_log_sd: Float[Array, " static"]


class State(NamedTuple):
    estimate: Estimate
    change: Float[Array, "walk trial"]
    """How many SDs the last round moved each mean."""
    by_trial: Float[Array, "trial width"]
    overall: Float[Array, " width"]
    proposal: "Proposal"
    b_tau: Float[Array, ""]
    """The value for which the proposal was made."""


class Proposal(NamedTuple):
    """Sites on each trial's natural scale, around the point where the likelihood was expanded."""

    point: Float[Array, "walk trial"]
    scale: Float[Array, "walk trial"]
    log_precision: Float[Array, "walk trial"]
    slope: Float[Array, "walk trial"]

    def sites(self, seen: Bool[Array, " trial"]) -> Sites:
        weight = jnp.where(jnp.broadcast_to(seen, self.scale.shape), 1 / self.scale, 0.0)
        precision = weight**2 * jnp.exp(jnp.clip(self.log_precision, -12.0, 9.0))
        return Sites(precision, precision * self.point + weight * self.slope)


class Dense(eqx.Module):
    """A linear layer whose outputs start at `gain` times the size of its inputs."""

    linear: eqx.nn.Linear

    def __init__(self, key: PRNGKeyArray, n_in: int, n_out: int, gain: float = 1.0):
        self.linear = jax.tree.map(lambda x: 3**0.5 * gain * x, eqx.nn.Linear(n_in, n_out, key=key))

    def __call__(self, x: Float[Array, "*trial n_in"]) -> Float[Array, "*trial n_out"]:
        return self.linear(x) if x.ndim == 1 else jax.vmap(self.linear)(x)


@jax.checkpoint  # Recomputing it is quicker than storing its intermediate values.
def activation(x: Array) -> Array:
    return x * jnp.clip(x / 3 + 0.5, 0.0, 1.0)


def squash(x: Array) -> Array:
    """Linear near 0, and growing as a square root."""
    return x * jax.lax.rsqrt(1 + jnp.abs(x))


class Round(eqx.Module):
    read_trial: Dense
    recall: Dense
    read_run: Dense
    mix: Dense
    propose: Dense
    pool: Dense
    think: Dense
    move: Dense

    def __init__(self, key: PRNGKeyArray, width: int):
        keys, wide = jax.random.split(key, 8), 2 * width
        self.read_trial = Dense(keys[0], _N_TRIAL_FEATURES, width)
        self.recall = Dense(keys[7], width, width, 0.7)
        self.read_run = Dense(keys[1], wide + 2 * N_STATIC, width, 0.5)
        self.mix = Dense(keys[2], width, width)
        self.propose = Dense(keys[3], width, 3 * len(WALKS), 0.02)
        self.pool = Dense(keys[4], wide + width + _N_RUN_FEATURES, wide)
        self.think = Dense(keys[5], wide, wide)
        self.move = Dense(keys[6], wide + _N_RUN_FEATURES, 3 * N_STATIC, 0.02)

    def __call__(self, model: DiffusionLens, trials: Trials, seen: Array, state: State) -> State:
        # Estimates are inputs to the next round, not paths for its gradient, which keeps the
        # likelihood's second derivatives out of training.
        old = jax.lax.stop_gradient(state.estimate)
        values = static.restore(model, old.static_mean)
        point, scale, slopes, features = _expand(model, trials, values, old)
        statics = jnp.concatenate([old.static_mean, old.static_log_sd])

        inputs = self.read_trial(jnp.concatenate([features, state.change]).T)
        context = self.read_run(jnp.concatenate([state.overall, statics]))
        hidden = activation(
            self.mix(activation(inputs + self.recall(state.by_trial) + context[None]))
        )
        by_trial = 0.5 * state.by_trial + hidden
        log_precision, slope, trust = jnp.split(self.propose(by_trial).T, 3)
        slope += (0.7 + trust) * squash(scale * jnp.stack([slopes[name] for name in WALKS]))
        proposal = Proposal(point, scale, 2 * log_precision, slope)

        sites = proposal.sites(seen)
        walks = [model.walks[name] for name in WALKS]
        priors = jnp.array([[w.initial.loc, w.initial.scale, values[w.step_name]] for w in walks])
        moments = jax.vmap(
            lambda prior, own: Chain.given(prior[0], prior[1], prior[2], own).moments()
        )(priors, sites)
        mean, sd = moments.mean, jnp.sqrt(moments.variance)

        count = seen.sum() + 1.0
        time = trials["rt"] - model.non_decision(values | {"tau_0": point[-1]}, trials)
        guesses = newton.biases(model, values, slopes, jnp.maximum(time, 1e-4), point[1], seen)
        aim, aim_log_sd, giving_way, run = jax.lax.stop_gradient(
            _aim(model, trials, values, guesses, sites, moments)
        )
        distance = squash(jnp.clip((aim - old.static_mean) * jnp.exp(-aim_log_sd), -50.0, 50.0))
        run = jnp.concatenate([run, distance, aim, aim_log_sd, statics, jnp.log(count / 200)[None]])
        pooled = (seen / count) @ by_trial
        hidden = activation(self.pool(jnp.concatenate([state.overall, 2 * pooled, run])))
        overall = 0.5 * state.overall + activation(self.think(hidden))
        step, reach, log_factor = jnp.split(self.move(jnp.concatenate([overall, run])) / 3, 3)
        step = (0.8 + jnp.tanh(reach)) * (aim - old.static_mean) + jnp.exp(aim_log_sd) * step
        static_mean = jnp.clip(old.static_mean + step, -6.0, 6.0)
        static_log_sd = jnp.clip(aim_log_sd + log_factor, -7.0, 0.7)

        b_tau = static.restore(model, jax.lax.stop_gradient(static_mean))["b_tau"]
        mean = mean.at[-1].add(-giving_way * (b_tau - values["b_tau"]))
        change = jax.lax.stop_gradient(squash(jnp.clip((mean - old.mean) / old.sd, -50.0, 50.0)))
        estimate = Estimate(mean, sd, static_mean, static_log_sd)
        return State(estimate, change, by_trial, overall, proposal, values["b_tau"])


def _expand(
    model: DiffusionLens, trials: Trials, values: dict[str, Array], estimate: Estimate
) -> tuple[Array, Array, dict[str, Array], Array]:
    """A possible point near the estimate, the scale on which one trial informs each walk, the
    likelihood's slopes there, and all that the network is told about each trial."""
    (b_v, a, tau_0), (sd_b, sd_a, sd_tau) = estimate.mean, estimate.sd
    b_v, a = jnp.clip(b_v, 0.0, 6.0), jnp.clip(a, sd_a / 2 + 0.01, 6.0)
    gap = trials["rt"] - model.non_decision(values | {"tau_0": tau_0}, trials)
    floor = sd_tau / 2 + a**2 / 100
    time = jnp.maximum((gap + jnp.hypot(gap, 2 * floor)) / 2, floor / 2)
    point = {"b_v": b_v, "a": a, "tau_0": tau_0 + gap - time}
    point |= {name: jnp.broadcast_to(values[name], a.shape) for name in ("v_0", "beta")}

    log_likelihood, pull_back = jax.vjp(lambda x: model.log_likelihood(values | x, trials), point)
    (slopes,) = pull_back(jnp.ones_like(a))
    scale = jnp.stack(
        [3 / jnp.sqrt(time + 0.05), a / 1.7 + 0.02, 1.5 * time * jnp.sqrt(time) / a + 1e-3]
    )
    scores = jnp.stack(
        [*(scale * jnp.stack([slopes[name] for name in WALKS])), slopes["v_0"], slopes["beta"] / 3]
    )
    side, drift = 2 * trials["response"] - 1, model.drift(point, trials)
    features = [
        *squash(scores),
        *squash(estimate.sd / scale * 3),
        *(jnp.log(estimate.sd) / 2 + 1),
        *(jnp.tanh(x / (2 * sd)) for x, sd in zip(estimate.mean, estimate.sd, strict=True)),
        jnp.tanh((6 - b_v) / (2 * sd_b)),
        jnp.tanh((6 - a) / (2 * sd_a)),
        jnp.tanh((2 - tau_0) / (2 * sd_tau)),
        jnp.tanh(gap / (3 * sd_tau)),
        jnp.log(time / sd_tau) / 2,
        jnp.log(5 * time / a**2),
        jnp.log(a),
        b_v / 2 - 1,
        squash(side * drift * a),
        squash(drift**2 * time),
        squash(log_likelihood + 2 * jnp.log(a)),
        3 * side * trials["evidence"],
        3 * trials["evidence"],
        side * (values["beta"] - 0.5) * 10,
        trials["n_cues"] - 2,
    ]
    features = jnp.clip(jnp.stack(features), -8.0, 8.0)
    return jnp.stack([point[name] for name in WALKS]), scale, slopes, features


def _aim(
    model: DiffusionLens,
    trials: Trials,
    values: dict[str, Array],
    guesses: dict[str, newton.Guess],
    sites: Sites,
    moments: Moments,
) -> tuple[Array, Array, Array, Float[Array, " feature"]]:
    """Newton's means and log SDs for the static parameters, how far `tau_0` gives way to `b_tau`,
    and the sums that those came from."""
    guesses, sums = dict(guesses), []
    for index, name in enumerate(WALKS):
        walk, own = model.walks[name], Moments(*(x[index] for x in moments))
        guesses[walk.step_name], both = newton.step_sd(values[walk.step_name], walk.step.scale, own)
        sums += [
            jnp.log(both + 1e-2) / 2,
            squash((both[0] - both[1]) / jnp.sqrt(1 + both[1]))[None],
        ]
    last = Sites(sites.precision[-1], sites.shift[-1])
    prior_sd = cast(Normal, model.b_tau).scale
    guesses["b_tau"], giving_way = newton.time_per_cue(
        values["b_tau"], prior_sd, trials["n_cues"] - 1, last, moments.mean[-1]
    )
    sums += [jnp.log(sites.precision.sum(axis=1) + 1) / 4 - 1, giving_way[None] - 1]
    return *newton.standardised(model, guesses), giving_way, jnp.concatenate(sums).clip(-6.0, 6.0)


def first_state(model: DiffusionLens, trials: Trials, seen: Array, width: int) -> State:
    """A rough start, from the fastest and the mean RT around each trial."""

    def nearby(values: Path, empty: float, combine) -> Path:
        return jax.lax.reduce_window(
            jnp.where(seen, values, empty), empty, combine, (_WINDOW,), (1,), "SAME"
        )

    static_mean = jnp.zeros(N_STATIC)
    b_tau = static.restore(model, static_mean)["b_tau"]
    fastest = jnp.minimum(nearby(trials["rt"], jnp.inf, jax.lax.min), 2.5)
    count = nearby(jnp.ones_like(fastest), 0.0, jax.lax.add) + 1e-3
    typical = nearby(trials["rt"], 0.0, jax.lax.add) / count
    a = jnp.clip(2.2 * jnp.sqrt(jnp.maximum(typical - 0.85 * fastest, 0.0)), 0.3, 5.0)
    tau_0 = jnp.maximum(fastest - 0.05 * a**2 - b_tau / 2, 0.05)
    mean = jnp.stack([jnp.full_like(a, 2.0), a, tau_0])
    sd = jnp.stack([jnp.ones_like(a), a / 5, 0.05 + a / 30])
    estimate = Estimate(mean, sd, static_mean, jnp.full(N_STATIC, -0.5))
    unused = Proposal(mean, sd, sd, sd)
    return State(
        estimate, 0 * mean, jnp.zeros((len(a), width)), jnp.zeros(2 * width), unused, b_tau
    )
