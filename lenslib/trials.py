"""The trial table: its checks, and each participant's unbroken series of trials."""

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

MAX_TRIALS = 20_000
"""The longest series, counting gaps, that one participant may have."""

# What each column may hold, beyond being finite, and how to say so.
_RULES = {
    "trial": (lambda x: x % 1 == 0, "a whole number"),
    "rt": (lambda x: x > 0, "a positive time in seconds, or blank for a missed trial"),
    "response": (lambda x: x.isin([0, 1]), "1 (upper boundary) or 0 (lower)"),
    "outcome": (lambda x: x.isin([0, 1]), "1 or 0"),
    "n_cues": (lambda x: (x >= 1) & (x % 1 == 0), "a whole number from 1 up"),
}


class Series(NamedTuple):
    """One participant's trials from first to last. A gap in the numbers is a row of NaN."""

    trial: Int[np.ndarray, " trial"]
    columns: dict[str, Float[np.ndarray, " trial"]]


def checked(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """`participant`, `trial` and `columns` as numbers, or a ValueError that names what is wrong.

    Where `rt` is among the columns and blank, the trial's other values may be blank too.
    """
    needed = ["participant", "trial", *columns]
    if missing := [name for name in needed if name not in table]:
        raise ValueError(f"The table has no column {', '.join(missing)}; it needs {needed}.")
    if table.empty:
        raise ValueError("The table has no trials.")
    if table["participant"].isna().to_numpy().any():
        raise ValueError("Some trials have a blank participant.")

    table = table.reset_index(drop=True)
    clean = table.loc[:, ["participant"]].copy()
    missed = table["rt"].isna() if "rt" in columns else False
    for name in needed[1:]:
        values = pd.Series(pd.to_numeric(table[name], errors="coerce")).astype(float)
        rule, wanted = _RULES.get(name, (np.isfinite, "a number"))
        excused = table[name].isna() & missed & (name != "trial")
        if (wrong := ~(np.isfinite(values) & rule(values) | excused)).any():
            row = table.iloc[int(np.argmax(wrong))]
            raise ValueError(
                f"{name} must be {wanted}, but is {row[name]} for participant "
                f"{row['participant']} on trial {row['trial']} (rows affected: {wrong.sum()})."
            )
        clean[name] = values
    if (repeated := clean.duplicated(["participant", "trial"])).any():
        row = table.loc[repeated.idxmax()]
        raise ValueError(
            f"Participant {row['participant']} has trial {row['trial']} more than once. "
            "If the numbers restart in each block, number the trials through the whole run."
        )
    return clean.astype({"trial": int})


def split(table: pd.DataFrame) -> dict[Hashable, Series]:
    """Each participant's series from a checked table, in the order of their first rows."""
    names = [name for name in table if name not in ("participant", "trial")]
    values, numbers = table[names].to_numpy(float), table["trial"].to_numpy()
    codes, participants = pd.factorize(table["participant"])
    rows_by_code = table.groupby(codes).indices
    series = {}
    for code, participant in enumerate(participants):
        rows = rows_by_code[code]
        first, last = numbers[rows].min(), numbers[rows].max()
        if last - first >= MAX_TRIALS:
            raise ValueError(
                f"Participant {participant}'s trials run from {first} to {last}, and the limit is "
                f"{MAX_TRIALS:,} trials. Gaps in the numbers count as missed trials."
            )
        filled = np.full((len(names), last - first + 1), np.nan)
        filled[:, numbers[rows] - first] = values[rows].T
        series[participant] = Series(
            np.arange(first, last + 1), dict(zip(names, filled, strict=True))
        )
    return series


def padded_length(n_trials: int) -> int:
    """The next of 64, 96, 128, 192, 256, 384, ...: series of similar length share a compilation."""
    power = max(64, 1 << (n_trials - 1).bit_length())
    return power * 3 // 4 if 64 < n_trials <= power * 3 // 4 else power


def pad(series: Series) -> dict[str, Float[np.ndarray, " padded"]]:
    """The columns followed by missed trials, which change nothing about the trials before them."""
    extra = padded_length(len(series.trial)) - len(series.trial)
    return {
        name: np.pad(column, (0, extra), constant_values=np.nan)
        for name, column in series.columns.items()
    }
