"""Figures that describe the trials before any model is fitted."""

import pandas as pd
from matplotlib.figure import Figure

from lenslib.figures import style
from lenslib.trimming import FASTEST, SLOWEST


def rt_histogram(kept: pd.Series, blanked: pd.Series) -> Figure:
    """Counts of kept and blanked RTs, indexed by the same intervals, on logarithmic axes."""
    bins = pd.IntervalIndex(kept.index)
    edges = [*bins.left, bins.right[-1]]
    figure, axes = style.subplots()
    axes.stairs(kept, edges, fill=True, color=style.PALE, label="kept")
    axes.stairs(blanked, edges, color=style.PURPLE, linewidth=1.8, label="blanked")
    for limit in FASTEST, SLOWEST:
        axes.axvline(limit, color=style.GREY, linestyle=":", linewidth=1)
    axes.set(
        xscale="log", yscale="log", xlabel=style.LABELS["rt"], ylabel="Trials", ylim=(0.7, None)
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_major_formatter("{x:,g}")
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def blanked_by_trial(share: pd.Series) -> Figure:
    """The share of participants whose RT is blanked, indexed by trial."""
    figure, axes = style.subplots(height=2.8)
    axes.plot(share.index, share, color=style.PURPLE)
    axes.set(xlabel="Trial", ylabel="RTs blanked", ylim=(0, None))
    axes.yaxis.set_major_formatter("{x:.0%}")
    return figure


def schedule(blocks: pd.DataFrame, overall: float) -> Figure:
    """How often the outcome opposes the cues, from `descriptives.by_block`."""
    figure, axes = style.subplots(height=3)
    axes.axhline(overall, color=style.GREY, linestyle="--", linewidth=1, label="an even schedule")
    axes.errorbar(blocks["middle"], blocks["mean"], 2 * blocks["se"], marker="o", color=style.GREEN)
    axes.set_xticks(blocks["middle"], blocks.index)
    axes.set(xlabel="Trials", ylabel="Outcome opposes cues", ylim=(0, 0.25))
    axes.yaxis.set_major_formatter("{x:.0%}")
    axes.legend(loc="lower right")
    return figure
