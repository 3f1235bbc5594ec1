"""The `lenslib` command. Each command imports what it needs, so that `--help` is quick."""

import os
from pathlib import Path

import click


@click.group()
@click.version_option(package_name="lenslib")
def main() -> None:
    """The diffusion lens model of probabilistic cue learning."""


@main.command(context_settings={"show_default": True})
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    default="weights.npz",
    help="The file of weights to write.",
)
@click.option(
    "--minutes",
    type=click.FloatRange(0, min_open=True),
    default=60.0,
    help="How long to train, compilation aside.",
)
@click.option("--seed", type=click.IntRange(0), default=0)
@click.option(
    "--batch-size",
    type=click.IntRange(1),
    show_default="16 on a CPU, 512 on a GPU",
    help="Simulated participants a step.",
)
@click.option("--width", type=click.IntRange(1), default=40, help="Hidden units a trial.")
@click.option("--rounds", type=click.IntRange(1), default=5, help="Rounds of refinement.")
def train(
    out: Path, minutes: float, seed: int, batch_size: int | None, width: int, rounds: int
) -> None:
    """Train the flow posterior on simulations, on a GPU if JAX sees one.

    It needs no data. After an interruption, the same command resumes from its checkpoint.
    """
    from lenslib.workers import XLA_FLAGS

    os.environ.setdefault("XLA_FLAGS", XLA_FLAGS)  # JAX reads it when it first computes.
    from lenslib.flow import training

    try:
        record = training.train(
            out, minutes=minutes, seed=seed, batch_size=batch_size, width=width, n_rounds=rounds
        )
    except (OSError, ValueError) as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"Wrote {out}, trained on {record['data_sets']:,} simulated participants.")
