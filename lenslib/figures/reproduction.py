"""The paper's Figures 4 to 7, with the published values drawn over ours.

Each function takes a summary from `lenslib.summaries` and its counterpart in `lenslib.published`.
"""

from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from lenslib.figures import style
from lenslib.task import CONDITIONS, GROUP_COLUMNS, GROUPS

SAMPLES = list(dict.fromkeys((group.experiment, group.scenario) for group in GROUPS))
_SOURCE_COLOURS = {"observed": style.INK, "resimulated": style.PURPLE}


def curves(ours: pd.DataFrame, published: pd.DataFrame | None, quantities: Sequence[str]) -> Figure:
    """Figures 4 and 6: a row for each quantity over trials, and a column for each sample."""
    figure, grid = style.subplots(
        len(quantities), 3, height=0.9 + 1.9 * len(quantities), sharex=True, sharey="row"
    )
    for axes, wanted, colour in _panels(grid, quantities):
        own = _select(ours, wanted)
        axes.plot(own["trial"], own["mean"], color=colour)
        band = own["mean"] - own["sd"], own["mean"] + own["sd"]
        axes.fill_between(own["trial"], *band, color=colour, alpha=style.BAND_ALPHA, linewidth=0)
        if published is not None:
            # Every third point: more would hide the line that they are there to check.
            theirs = _select(published, wanted).iloc[::3]
            axes.plot(theirs["trial"], theirs["mean"], color=colour, **style.PUBLISHED)
    figure.supxlabel("Trial", fontsize="medium")
    _legend(figure, style.CONDITION_COLOURS, published is not None)
    return figure


def by_validity(ours: pd.DataFrame, published: pd.DataFrame, quantity: str) -> Figure:
    """Half of Figure 5: a row for each sample, and a column for each condition."""
    figure, grid = style.subplots(3, 2, height=6.4, sharex=True, sharey=True)
    for axes, group in zip(grid.flat, GROUPS, strict=True):
        for shift, (source, colour) in zip((-0.14, 0.14), _SOURCE_COLOURS.items(), strict=True):
            wanted = group._asdict() | {"quantity": quantity, "source": source}
            own, theirs = _select(ours, wanted), _select(published, wanted)
            places = [place + shift for place in range(len(own))]
            axes.errorbar(places, own["mean"], own["sd"], fmt="_", color=colour, ms=11, lw=1)
            axes.plot(places, theirs["mean"], color=colour, **style.PUBLISHED)
            axes.set_xticks(range(len(own)), [f"{x:.3f}" for x in own["validity"]], rotation=90)
        axes.set_title(f"{style.sample_title(*group[:2])}, {group.condition}")
    figure.supxlabel("Validity (absolute evidence)", fontsize="medium")
    figure.supylabel(style.LABELS[quantity], fontsize="medium")
    _legend(figure, dict(zip(("observed", "re-simulated"), _SOURCE_COLOURS.values(), strict=True)))
    return figure


def static_parameters(ours: pd.DataFrame, published: pd.DataFrame) -> Figure:
    """Figure 7: a row for each parameter, and a column for each sample."""
    figure, grid = style.subplots(3, 3, height=5.8, sharex=True, sharey="row")
    for axes, wanted, colour in _panels(grid, ["v_0", "b_tau", "beta"]):
        own, theirs = _select(ours, wanted), _select(published, wanted)
        place = CONDITIONS.index(wanted["condition"])
        axes.errorbar([place - 0.12], own["mean"], own["sd"], fmt="o", color=colour)
        open_marker = style.PUBLISHED | {"markersize": 6, "linewidth": 0.9}
        axes.errorbar([place + 0.12], theirs["mean"], theirs["sd"], color=colour, **open_marker)
        axes.set(xlim=(-0.6, 1.6), xticks=[])
    _legend(figure, style.CONDITION_COLOURS)
    return figure


def _panels(grid: Sequence[Sequence[Axes]], quantities: Sequence[str]) -> Iterator[tuple]:
    """Label a grid of quantities by samples, and yield (axes, selection, colour) by condition."""
    for axes, sample in zip(grid[0], SAMPLES, strict=True):
        axes.set_title(style.sample_title(*sample))
    for row, quantity in zip(grid, quantities, strict=True):
        row[0].set_ylabel(style.LABELS[quantity])
        for axes, sample in zip(row, SAMPLES, strict=True):
            for condition, colour in style.CONDITION_COLOURS.items():
                group = dict(zip(GROUP_COLUMNS, (*sample, condition), strict=True))
                yield axes, group | {"quantity": quantity}, colour


def _select(summary: pd.DataFrame, wanted: dict) -> pd.DataFrame:
    return summary.loc[summary[list(wanted)].eq(list(wanted.values())).all(axis=1)]


def _legend(figure: Figure, colours: dict[str, str], published: bool = True) -> None:
    handles = [Line2D([], [], color=colour, label=name) for name, colour in colours.items()]
    if published:
        handles.append(Line2D([], [], color=style.INK, label="published", **style.PUBLISHED))
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
