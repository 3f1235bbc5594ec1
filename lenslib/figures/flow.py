"""Figures about the flow's training and its errors."""

from collections.abc import Mapping

import pandas as pd
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from lenslib.figures import style
from lenslib.figures.posterior import METHOD_COLOURS, WALKS, grid


def losses(curves: Mapping[str, pd.Series]) -> Figure:
    """Each curve is a loss, indexed by the number of simulated participants so far."""
    figure, axes = style.subplots(height=3.0)
    for label, curve in curves.items():
        axes.plot(curve, label=label)
    axes.set(xlabel="Simulated participants seen", ylabel="Loss (nats a participant)")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.locator_params(axis="x", nbins=5)
    axes.legend()
    return figure


def against(x: xr.Dataset, y: xr.Dataset, x_label: str, y_label: str) -> Figure:
    """One point a participant for each parameter, with the line of equality."""
    figure, panels = grid(height=6.4)
    for name, axes in panels.items():
        axes.scatter(x[name], y[name], 7, style.GREEN, alpha=0.5, linewidths=0, rasterized=True)
        axes.axline((x[name].mean().item(),) * 2, slope=1, color=style.INK, linewidth=0.8)
        axes.locator_params(nbins=3)
    figure.supxlabel(x_label, fontsize=11)
    figure.supylabel(y_label, fontsize=11)
    return figure


def group_curves(curves: Mapping[str, pd.DataFrame]) -> Figure:
    """Figure 6 by each method, from `summaries.trajectories`."""
    figure, panels = style.subplots(3, 3, height=6.0, sharex=True, sharey="row")
    for method, table in curves.items():
        for column, (sample, own) in enumerate(
            table.groupby(["experiment", "scenario"], sort=False)
        ):
            panels[0, column].set_title(style.sample_title(*sample))  # pyright: ignore
            for (name, condition), curve in own.groupby(["quantity", "condition"]):  # pyright: ignore
                look = {"color": style.CONDITION_COLOURS[condition], "label": condition}
                if method == "flow":
                    look = {
                        "color": style.INK,
                        "linewidth": 0.9,
                        "linestyle": "--",
                        "label": method,
                    }
                panels[WALKS.index(name), column].plot(curve["trial"], curve["mean"], **look)
    for axes, name in zip(panels[:, 0], WALKS, strict=True):
        axes.set_ylabel(style.LABELS[name], fontsize=10)
    panels[-1, 1].set_xlabel("Trial")
    handles, labels = panels[0, 0].get_legend_handles_labels()
    figure.legend(handles[:3], labels[:3], loc="outside upper center", ncols=3)
    return figure


def checks(cases: Mapping[str, pd.DataFrame]) -> Figure:
    """Each fit's true error, in rows by the kind of data, and whether the flow's fit was served."""
    figure, axes = style.subplots(height=0.42 * len(cases) + 1.2)
    for served, offset, marker, colour in [
        (True, -0.14, "o", METHOD_COLOURS["flow"]),
        (False, 0.14, "X", style.PURPLE),
    ]:
        for row, own in enumerate(cases.values()):
            errors = own.loc[own["served"] == served, "error"]
            label = None if row else "served by the flow" if served else "handed over"
            axes.scatter(
                errors,
                [row + offset] * len(errors),
                22,
                colour,
                marker=marker,
                alpha=0.6,
                linewidths=0,
                label=label,
            )
    axes.set_yticks(range(len(cases)), list(cases))
    axes.set(xscale="log", xlabel="Error of the flow's means (exact SDs)")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.invert_yaxis()
    figure.legend(loc="outside upper center", ncols=2)
    return figure
