import numpy as np
import pytest
from scipy.special import comb

from lenslib import predictive
from lenslib.priors import Normal, half_normal
from lenslib.walks import Walk


def test_expected_values_match_the_unbiased_closed_forms():
    evidence = np.array([-0.4, 0.1, 0.3])
    found = predictive.expected(evidence, 3, b_v=2, a=1.5, tau_0=0.3, v_0=0, b_tau=0.1, beta=0.5)
    drift = 2 * evidence
    upper = 1 / (1 + np.exp(-1.5 * drift))
    accuracy = upper * (0.5 + evidence) + (1 - upper) * (0.5 - evidence)
    np.testing.assert_allclose(found.rt, 0.5 + 0.75 / drift * np.tanh(0.75 * drift), rtol=1e-5)
    np.testing.assert_allclose(found.accuracy, accuracy, rtol=1e-5)


def test_a_clipped_walk_from_its_bound_obeys_sparre_andersens_law():
    walk = Walk(Normal(0.0, 1e-9, 0.0, 6.0), half_normal(0.01), "sigma")
    steps = np.arange(1, 30)
    exact = np.sum(comb(2 * steps, steps) / 4.0**steps) / 30
    # A share's SD is at most 0.5, and there are 20,000 walks.
    assert predictive.clipped_share(walk, 30) == pytest.approx(exact, abs=4 * 0.5 / 20_000**0.5)
