import pytest

from lenslib import published, task


@pytest.mark.parametrize(
    ("load", "keys", "cells"),
    [
        (published.table2, ["n_cues"], 3),
        (published.figure4, ["quantity", "trial"], 94),
        (published.figure5, ["quantity", "source", "validity"], 2 * 2 * 7),
        (published.figure6, ["quantity", "trial"], 3 * 51),
        (published.figure7, ["quantity"], 3),
    ],
)
def test_every_group_has_one_value_in_every_cell(load, keys, cells):
    values = load().set_index(task.GROUP_COLUMNS + keys)
    assert values.index.is_unique
    assert list(values) == ["mean", "sd"]
    assert (values > 0).all(axis=None)
    assert values.groupby(task.GROUP_COLUMNS).size().to_dict() == dict.fromkeys(task.GROUPS, cells)
