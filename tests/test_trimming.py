import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lenslib.trimming import REASONS, outliers, reasons, trim


def one_participant(rt):
    return pd.DataFrame({"participant": "p", "rt": rt})


def fences_by_depth(values):
    """Tukey's own definition, by depths counted in from either end."""
    values = sorted(values)
    depth = (math.floor((len(values) + 1) / 2) + 1) / 2
    near, far = math.floor(depth), math.ceil(depth)
    lower, upper = (values[near - 1] + values[far - 1]) / 2, (values[-near] + values[-far]) / 2
    return lower - 1.5 * (upper - lower), upper + 1.5 * (upper - lower)


def kept_by_brute_force(rts):
    kept = {row: np.log(rt) for row, rt in enumerate(rts) if 0.2 <= rt <= 10}
    kept = {row: x for row, x in kept.items() if x >= fences_by_depth(kept.values())[0]}
    return [row for row, x in kept.items() if x <= fences_by_depth(kept.values())[1]]


def test_each_step_of_the_rule():
    table = one_participant([0.1, 11.0, 0.25, 9.0, np.nan, 0.0, *np.linspace(1, 1.5, 20)])
    assert reasons(table)[:4].tolist() == REASONS
    assert np.flatnonzero(outliers(table)).tolist() == [0, 1, 2, 3, 5]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.floats(0.8, 1.6) | st.floats(0, 12) | st.just(math.nan), max_size=30))
def test_agrees_with_brute_force(rts):
    assert trim(one_participant(rts)).rt.dropna().index.tolist() == kept_by_brute_force(rts)


@pytest.mark.parametrize("rt", [[], [np.nan], [1.0], [0.2, 10.0], [1.0] * 5, [None, 1.0]])
def test_short_or_blank_runs_lose_nothing(rt):
    found = outliers(one_participant(rt))
    assert found.dtype == bool
    assert found.tolist() == [False] * len(rt)


@pytest.mark.parametrize("dtype", ["float64", "Float64"])
def test_participants_are_judged_apart_whatever_the_index_and_order(dtype):
    quick, slow = np.linspace(0.4, 0.5, 9), np.linspace(4, 5, 9)
    table = pd.DataFrame(
        {"participant": ["a"] * 10 + ["b"] * 10, "rt": [*quick, 4.5, *slow, 0.45]},
        index=pd.Index([7] * 20, name="participant"),
    ).astype({"rt": dtype})
    table = table.assign(odd=([False] * 9 + [True]) * 2).sample(frac=1, random_state=0)
    before = table.copy()
    assert outliers(table).equals(table.odd)
    assert trim(table).rt.isna().equals(table.odd)
    assert table.equals(before)
