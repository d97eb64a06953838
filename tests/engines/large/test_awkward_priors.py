"""Multilevel models whose priors give a long tail or a second peak, against quadrature."""

import numpy as np
import pytest
from scipy import stats

import bayes_xl

ROWS_A_GROUP = 8
CENTRED = "y ~ dnorm(mu, 1); mu <- u[g]; u[g] ~ dnorm(a, tau); a ~ dnorm(0, 1)"
NON_CENTRED = "y ~ dnorm(mu, 1); mu <- a + z[g]*tau; z[g] ~ dnorm(0, 1); a ~ dnorm(0, 1)"


def grouped(groups, mean):
    rng, g = np.random.default_rng(1), np.repeat(np.arange(groups), ROWS_A_GROUP)
    return {"g": g + 1, "y": mean + rng.normal(size=groups)[g] + rng.normal(size=len(g))}


def log_likelihood(y, tau):
    """Of CENTRED, with a and u integrated out."""
    rows = y.reshape(-1, ROWS_A_GROUP)
    means, count = rows.mean(axis=1), len(rows)
    between = tau**2 + 1 / ROWS_A_GROUP
    groups = -(count - 1) / 2 * np.log(between) - count * means.var() / (2 * between)
    within = -np.square(rows - means[:, None]).sum() / 2
    return within + groups + stats.norm.logpdf(means.mean(), 0, np.sqrt(between / count + 1))


def assert_agrees(result, name, grid, log_masses):
    masses = np.exp(log_masses - log_masses.max())
    masses /= masses.sum()
    mean, draws, size = masses @ grid, result.draws(name), result.estimate(name, "ess_bulk")
    assert abs(draws.mean() - mean) < 4.5 * np.sqrt(masses @ (grid - mean) ** 2 / size)
    above = (draws > np.interp(0.9, masses.cumsum(), grid)).mean()
    assert abs(above - 0.1) < 4.5 * np.sqrt(0.09 / min(size, 400))


@pytest.mark.parametrize(
    ("model", "groups", "mean"), [(CENTRED, 60, 22), (CENTRED, 300, 60), (NON_CENTRED, 300, 45)]
)
def test_the_main_peak_is_sampled_when_a_prior_is_far_from_the_data(model, groups, mean):
    data, taus = grouped(groups, mean), np.geomspace(0.1, 200, 20_000)
    result = bayes_xl.ulam(f"{model}; tau ~ dexp(1)", data)
    assert_agrees(result, "tau", taus, log_likelihood(data["y"], taus) - taus + np.log(taus))


@pytest.mark.parametrize(("groups", "mean", "sampler"), [(60, 19.5, "auto"), (60, 22, "nuts")])
def test_draws_that_miss_such_a_peak_are_not_trusted(groups, mean, sampler):
    with pytest.raises(bayes_xl.UntrustedFitError, match=r"far from the prior of a, .* Widen"):
        bayes_xl.ulam(f"{CENTRED}; tau ~ dexp(1)", grouped(groups, mean), sampler=sampler)


def test_a_slope_keeps_the_tail_beyond_its_priors_kink():
    data, slopes = grouped(300, 0), np.linspace(-0.1, 0.15, 2001)
    x = np.random.default_rng(2).normal(size=len(data["y"]))
    best = slopes[np.argmax([log_likelihood(data["y"] - b * x, 1) for b in slopes])]
    data |= {"x": x, "y": data["y"] + (0.045 - best) * x}  # the prior then just holds the peak at 0
    model = CENTRED.replace("<- u[g]", "<- u[g] + b*x") + "; tau ~ dunif(0.999, 1.001); b ~ dlaplace(0, 0.01)"
    result = bayes_xl.ulam(model, data)
    assert result.fit.sampling.method == "split Hamiltonian Monte Carlo"
    heights = np.array([log_likelihood(data["y"] - b * x, 1) for b in slopes])
    assert_agrees(result, "b", slopes, heights - np.abs(slopes) / 0.01)


def test_a_variance_may_have_a_prior_whose_median_is_vast():
    data, variances = grouped(12, 0), np.geomspace(0.01, 1000, 20_000)
    result = bayes_xl.ulam(CENTRED.replace("tau", "sqrt(v)") + "; v ~ dinvgamma(0.001, 0.001)", data)
    prior = stats.invgamma.logpdf(variances, 0.001, scale=0.001) + np.log(variances)
    assert_agrees(result, "v", variances, log_likelihood(data["y"], np.sqrt(variances)) + prior)
