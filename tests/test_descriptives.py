import numpy as np
import pandas as pd
import pytest

from lenslib import descriptives, task


def test_validities_and_the_ceiling_agree_with_counting_a_run():
    run = task.random_design(groups=[task.GROUPS[0]])
    counted = [run.outcome[run[cue] == 1].mean() for cue in task.CUES]
    np.testing.assert_allclose(descriptives.cue_validities(task.patterns()), counted)
    hits = (run.outcome == (run.evidence > 0)).mean()
    assert descriptives.best_accuracy(task.patterns()) == pytest.approx(hits)


def test_neutral_patterns_are_neither_opposed_nor_not():
    table = pd.DataFrame({"evidence": [0.3, 0.3, -0.3, -0.3, 0, 0], "outcome": [1, 0] * 3})
    np.testing.assert_array_equal(descriptives.opposed(table), [0, 1, 1, 0, np.nan, np.nan])


def test_blocks_weigh_participants_equally():
    table = pd.DataFrame({"participant": [*"aabbab"], "trial": [1, 41, 1, 41, 42, 42]})
    summary = descriptives.by_block(table, pd.Series([0, 2, 3, np.nan, 5, 9]))
    assert summary.index.tolist() == ["1–41", "42–42"]
    np.testing.assert_allclose(summary, [[21, 2, 1], [42, 7, 2]])
