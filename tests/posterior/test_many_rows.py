"""The readers on enough rows for machine code and threads, against SciPy on the same draws."""

import os

import numpy as np
import pytest
from scipy import signal, special, stats

import bayes_xl
from bayes_xl import posterior

ROWS = 600
RNG = np.random.default_rng(0)
X = RNG.normal(size=ROWS)
COUNTS = RNG.poisson(RNG.gamma(3, np.exp(X + 2) / 3))


@pytest.fixture(scope="module")
def counts():
    text = "y ~ dgampois(mu, phi); log(mu) <- a + b*x; a ~ dnorm(0, 5); b ~ dnorm(0, 5); phi ~ dexp(0.1)"
    result = bayes_xl.ulam(text, {"x": X, "y": COUNTS})
    a, b, phi = (result.fit.values[name][:, None] for name in ("a", "b", "phi"))
    return result.fit, stats.nbinom(phi, phi / (phi + np.exp(a + b * X)))


def test_predictions_of_counts(counts):
    fit, law = counts
    found = posterior.predict(fit)
    assert found["mean"] == pytest.approx(law.mean().mean(axis=0))
    assert found["mean 94.5%"] == pytest.approx(np.quantile(law.mean(), 0.945, axis=0))
    error = 4.5 * np.sqrt(0.055 * 0.945 / 4000)
    for header, share in (("y 5.5%", 0.055), ("y 94.5%", 0.945)):
        assert (law.cdf(found[header]).mean(axis=0) > share - error).all()
        assert (law.cdf(found[header] - 1).mean(axis=0) < share + error).all()


def test_criteria_of_counts(counts):
    fit, law = counts
    by_row = law.logpmf(COUNTS)
    lppd = special.logsumexp(by_row, axis=0).sum() - ROWS * np.log(4000)
    waic = posterior.waic(fit)
    assert waic["lppd"] + waic["penalty"] == pytest.approx([lppd, by_row.var(axis=0).sum()])
    assert posterior.loo(fit)["LOO"] == pytest.approx(waic["WAIC"], abs=0.1)


@pytest.mark.parametrize("reader", ["predict", "simulate", "link", "loo"])
def test_the_number_of_cores_changes_nothing(counts, reader, monkeypatch):
    found = []
    for cores in (1, 3):
        monkeypatch.setattr(os, "cpu_count", lambda cores=cores: cores)
        found.append(getattr(posterior, reader)(counts[0]).columns)
    np.testing.assert_equal(*found)


def test_the_fitted_rows_of_a_recursion():
    text = "y ~ dnorm(mu, 1); mu <- b*x + r*lag(mu, 0); b ~ dnorm(0, 1); r ~ dunif(-1, 1)"
    fit = bayes_xl.ulam(text, {"x": X, "y": RNG.normal(signal.lfilter([1], [1, -0.6], X))}).fit
    paths = [signal.lfilter([b], [1, -r], X) for b, r in zip(fit.values["b"], fit.values["r"], strict=True)]
    assert posterior.predict(fit)["mean"] == pytest.approx(np.mean(paths, axis=0))
