import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lenslib import published, task


def test_counts_are_those_of_table_1():
    columns = [*task.CUES, "positive", "negative", "total"]
    pd.testing.assert_frame_equal(task.patterns()[columns], published.table1()[columns])
    assert task.N_TRIALS == 246


def test_only_b_and_d_differ_from_the_printed_probabilities():
    gap = (task.patterns() - published.table1()).abs()
    assert gap.index[gap.p_positive > 0.001].tolist() == ["B", "D"]
    assert gap.p_pattern.max() < 0.0005


def test_evidence_is_signed_and_flips_with_the_condition():
    congruent, incongruent = map(task.patterns, task.CONDITIONS)
    np.testing.assert_allclose(congruent.evidence, congruent.p_positive - 0.5, atol=1e-15)
    assert congruent.evidence["A"] == pytest.approx(21 / 23 - 0.5)
    assert (incongruent.evidence == -congruent.evidence).all()


@settings(max_examples=5, deadline=None, derandomize=True)
@given(per_group=st.integers(1, 2), seed=st.integers(0, 2**32))
def test_every_random_run_delivers_the_evidence_that_it_promises(per_group, seed):
    design = task.random_design(per_group, seed=seed)
    cells = design.groupby(["participant", "pattern"])
    np.testing.assert_allclose(cells.outcome.mean() - 0.5, cells.evidence.first(), atol=1e-15)
    assert (cells.size().unstack() == published.table1().total).all(axis=None)
    assert (design.n_cues == design[task.CUES].sum(axis=1)).all()
    assert design.trial.tolist() == list(range(1, 247)) * 6 * per_group
    sizes = design.groupby(task.GROUP_COLUMNS).participant.nunique()
    assert sizes.to_dict() == dict.fromkeys(task.GROUPS, per_group)


def test_the_seed_fixes_the_orders_and_each_run_has_its_own():
    design = task.random_design(seed=1)
    assert design.equals(task.random_design(seed=1))
    assert not design.equals(task.random_design(seed=2))
    assert design.groupby("participant").pattern.sum().is_unique


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="condition must be"):
        task.patterns("neutral")
    with pytest.raises(ValueError, match="per_group must be"):
        task.random_design(0)
