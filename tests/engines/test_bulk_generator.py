"""Each method's draws, turned into uniform numbers by SciPy's distribution function, must look uniform."""

import numpy as np
import pytest
from scipy import stats

from bayes_xl.engines.bulk_generator import BulkGenerator

SHAPE = (3, 33_335)  # three arguments side by side, and an odd count


def by_row(*values):
    return np.array(values, float)[:, None]


CASES = [
    ("random", (), stats.uniform),
    ("standard_normal", (), stats.norm),
    ("standard_exponential", (), stats.expon),
    ("standard_cauchy", (), stats.cauchy),
    ("laplace", (), stats.laplace),
    ("logistic", (), stats.logistic),
    ("lognormal", (by_row(-1, 0, 3), 0.5), lambda mu, sigma: stats.lognorm(sigma, scale=np.exp(mu))),
    ("weibull", (by_row(0.3, 1, 8),), stats.weibull_min),
    ("standard_t", (by_row(0.7, 4, 1e6),), stats.t),
    ("standard_gamma", (by_row(1, 2.5, 1e7),), stats.gamma),
    ("standard_gamma", (by_row(0.05, 0.9, 30),), stats.gamma),
    ("standard_gamma", (by_row(1, 5, 1e12),), stats.gamma),
    ("beta", (by_row(0.2, 3, 900), by_row(2, 0.7, 40)), stats.beta),
    ("beta", (by_row(0.05, 3, 9), 2.0), stats.beta),
    ("poisson", (by_row(0.02, 3, 59.9),), stats.poisson),
    ("poisson", (by_row(8, 60, 1e8),), stats.poisson),
    ("poisson", (by_row(1, 2, 75),), stats.poisson),
    ("binomial", (by_row(2, 119, 1e8), by_row(0.7, 0.5, 1e-7)), stats.binom),
    ("binomial", (by_row(120, 800, 1e8), by_row(0.5, 0.9, 0.2)), stats.binom),
]


@pytest.mark.parametrize(("method", "arguments", "family"), CASES)
def test_draws_follow_their_distribution(method, arguments, family):
    draws = getattr(BulkGenerator(np.random.PCG64(1)), method)(*arguments, size=SHAPE)
    law = family(*arguments)
    shares = law.cdf(draws)
    if hasattr(law, "pmf"):
        shares -= np.random.default_rng(2).random(SHAPE) * law.pmf(draws)
    assert (stats.kstest(shares, "uniform", axis=1).pvalue > 1e-4).all()
    scores = stats.norm.ppf(shares.ravel())
    assert abs(np.mean(scores**4) - 3) < 4.5 * np.sqrt(96 / scores.size)  # the tails
    for lag in (1, 2, (scores.size + 1) // 2):  # the last pairs the two halves of Box and Muller's method
        early, late = scores[:-lag], scores[lag:]
        for power in (1, 2):
            assert abs(np.corrcoef(early**power, late**power)[0, 1]) < 4.5 / np.sqrt(len(late))


def test_certain_counts():
    rng = BulkGenerator(np.random.PCG64(1))
    assert not rng.poisson(0.0, 500).any()
    assert (rng.binomial(by_row(0, 70, 70), by_row(0.5, 0, 1), (3, 500)) == by_row(0, 0, 70)).all()


@pytest.mark.parametrize("bad", [np.nan, -1.0])
def test_invalid_arguments_are_refused_as_numpy_refuses_them(bad):
    with pytest.raises(ValueError, match="lam"):
        BulkGenerator(np.random.PCG64(1)).poisson(np.array([1.0, bad]), 2)
