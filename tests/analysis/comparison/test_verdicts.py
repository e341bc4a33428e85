import numpy as np
import pytest

from qprof_jupyter.analysis.comparison.verdicts import drift, log_ratios, paired, verdicts

OPS, PAIRS = 100, 8
ALL = np.ones(OPS, bool)


def judged(seed, factors):
    """Sessions that differ by 10 % as a whole, and by 4 % op by op."""
    rng = np.random.default_rng(seed)
    a, b = (50 * np.exp(rng.normal(0, 0.1, (PAIRS, 1)) + rng.normal(0, 0.04, (PAIRS, OPS))) for _ in "ab")
    ratios = log_ratios(a, b * factors)
    return verdicts(paired(ratios - drift(ratios), ALL), ALL, 0.05)


def test_noise_alone_is_almost_never_called_a_change():
    assert np.mean([np.isin(judged(seed, 1), ["faster", "slower"]).mean() for seed in range(100)]) < 0.01


def test_one_op_that_is_a_fifth_slower_is_found_despite_drift():
    factors = np.where(np.arange(OPS) == 7, 1.2, 1)
    assert np.mean([judged(seed, factors)[7] == "slower" for seed in range(100)]) >= 0.95


@pytest.mark.parametrize(("factor", "verdict"), [(0.5, "faster"), (2, "slower")])
def test_a_change_of_every_op_is_not_taken_for_drift(factor, verdict):
    assert set(judged(0, factor)) == {verdict}
