"""The first cell of every chapter: how figures and numbers show, and the edition's labels."""

import io
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import HTML, display
from matplotlib.figure import Figure

from lenslib.edition import PER_GROUP, Edition, choose
from lenslib.figures import style

_NOTICES = {
    "preview": (
        "Preview",
        f"This page uses only the first {PER_GROUP} participants of each group. Its results are "
        "noisier than the full study's, and need not agree with the paper.",
    ),
    "simulated": (
        "Simulated data",
        "This build did not use the real data. The participants on this page are simulated, "
        f"{PER_GROUP} a group, from the paper's published group curves. Nothing here is a finding "
        "about people, or a check of the paper.",
    ),
}
_UNMARKED = "independent of the edition"


def start() -> None:
    """Set up a chapter that does not use the study."""
    _set_up_display(mark=None)


def start_with_study() -> Edition:
    """Set up a chapter and load its trials.

    Unless the edition is the full one, this shows a notice and marks every later figure.
    """
    edition = choose()
    if edition.name == "full":
        _set_up_display(mark=None)
    else:
        title, text = _NOTICES[edition.name]
        _set_up_display(mark=title.upper())
        display(
            HTML(
                '<div class="admonition warning edition-notice">'
                f'<p class="admonition-title"><b>{title}</b></p><p>{text}</p></div>'
            )
        )
    return edition


def unmarked(figure: Figure) -> Figure:
    """Exempt a figure that owes nothing to the study's trials from the edition's mark."""
    figure.set_label(_UNMARKED)
    return figure


def _svg(figure: Figure, mark: str | None) -> str:
    word = mark if mark and figure.get_label() != _UNMARKED else ""
    # Above the top edge it covers nothing, and the tight bounding box takes it in.
    text = figure.text(0.99, 1, word, ha="right", va="bottom", color=style.GREY, weight="bold")
    file = io.StringIO()
    figure.savefig(file, format="svg", dpi=200, bbox_inches="tight", metadata={"Date": None})
    text.remove()
    return file.getvalue()


def _print_plainly(value: Any, printer: Any, _cycle: bool) -> None:
    """Print `0.123`, not `np.float64(0.12345678)`: three significant digits, or a whole number."""
    if np.ndim(value) > 0:
        printer.text(repr(value))
        return
    item = np.asarray(value).item()
    if isinstance(item, bool | str):
        printer.text(repr(item))
    elif isinstance(item, float) and abs(item) < 99.95:
        printer.text(f"{item:#.3g}")
    else:
        printer.text(f"{item:,.0f}" if isinstance(item, int | float) else str(item))


def _set_up_display(mark: str | None) -> None:
    shell: Any = InteractiveShell.instance()
    # Otherwise pyplot's first figure would put its own formatter in the place of ours.
    shell.run_line_magic("matplotlib", "inline")
    formatters = shell.display_formatter.formatters
    formatters["image/png"].pop(Figure, None)
    formatters["image/svg+xml"].for_type(Figure, partial(_svg, mark=mark))
    for kind in int, float, np.ndarray, *np.sctypeDict.values():
        formatters["text/plain"].for_type(kind, _print_plainly)
    formatters["text/plain"].for_type_by_name("jaxlib._jax", "ArrayImpl", _print_plainly)
    pd.set_option("display.precision", 3, "display.max_rows", 100, "display.max_colwidth", None)
    style.use()
