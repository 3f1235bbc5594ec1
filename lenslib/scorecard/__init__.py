"""The scorecard: the paper's tables, figures and claims, ours beside them, and a verdict."""

import pandas as pd

from lenslib.analysis import Analysis
from lenslib.scorecard import claims, disagreements, exhibits
from lenslib.scorecard.rules import NOT_CHECKED, Row


def verdict(row: Row, edition: str) -> str:
    """Simulated data check nothing, and a preview can't be compared with the whole study."""
    checked = edition == "full" or (edition == "preview" and not row.needs_everyone)
    return row.verdict if checked else NOT_CHECKED


def score(fits: dict[str, Analysis], edition: str) -> pd.DataFrame:
    """`published`, `ours` and `verdict`, by section and item, from `analysis.both_forms`."""
    sections = {"exhibits": exhibits, "claims": claims, "disagreements": disagreements}
    return pd.DataFrame(
        [
            (section, row.item, row.published, row.ours, verdict(row, edition))
            for section, module in sections.items()
            for row in module.rows(fits)
        ],
        columns=["section", "item", "published", "ours", "verdict"],
    ).set_index(["section", "item"])
