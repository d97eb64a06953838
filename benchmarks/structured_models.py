"""Models for the samplers of large tables, small enough to fit many times.

A generator gives a model's text, its data and true values from its prior.
`MODELS` has the method that should fit it.
"""

import numpy as np
from scipy.special import expit

COLLAPSED = "collapsed Metropolis-Hastings"
INDEPENDENCE = "independence Metropolis-Hastings"
HAMILTONIAN = "split Hamiltonian Monte Carlo"


def _labels(rng, groups, rows):
    """Each row's group. Every group has a row."""
    return rng.permutation(np.concatenate([np.arange(groups), rng.integers(0, groups, rows - groups)]))


def slopes(rng):
    """Correlated intercepts and slopes for schools, within districts whose sd may be near 0."""
    school, x = _labels(rng, 60, 600), rng.normal(size=600)
    truth = {"a": rng.normal(0, 2), "b": rng.normal(0, 1), "tau": rng.lognormal(-0.5, 0.3, 2)}
    truth |= {"sd_d": rng.exponential(0.3), "sigma": rng.lognormal(0, 0.3)}
    r = 2 * rng.beta(2, 2) - 1
    truth["Rho"], truth["d"] = np.array([[1, r], [r, 1]]), rng.normal(0, truth["sd_d"], 12)
    covariance = truth["Rho"] * np.outer(truth["tau"], truth["tau"])
    truth["u"], truth["v"] = rng.multivariate_normal([truth["a"], truth["b"]], covariance, 60).T
    mean = truth["u"][school] + truth["v"][school] * x + truth["d"][school // 5]
    text = """y ~ dnorm(u[school] + v[school]*x + d[district], sigma)
        c(u, v)[school] ~ multi_normal(c(a, b), Rho, tau); d[district] ~ dnorm(0, sd_d)
        a ~ dnorm(0, 2); b ~ dnorm(0, 1); Rho ~ lkj_corr(2); tau ~ dlnorm(-0.5, 0.3)
        sd_d ~ dexp(1/0.3); sigma ~ dlnorm(0, 0.3)"""
    return (
        text,
        {"school": school, "district": school // 5, "x": x, "y": rng.normal(mean, truth["sigma"])},
        truth,
    )


def flat_slopes(rng):
    """Slopes that may hardly vary, which leaves their correlation free."""
    school, x = _labels(rng, 80, 800), rng.normal(size=800)
    r, tau = rng.uniform(-1, 1), np.array([rng.lognormal(0, 0.3), rng.exponential(0.1)])
    truth = {"tau_u": tau[0], "tau_v": tau[1], "Rho": np.array([[1, r], [r, 1]])}
    truth["u"], truth["v"] = rng.multivariate_normal([0, 0], truth["Rho"] * np.outer(tau, tau), 80).T
    text = """y ~ dnorm(u[school] + v[school]*x, 1)
        c(u, v)[school] ~ multi_normal(c(0, 0), Rho, c(tau_u, tau_v))
        Rho ~ lkj_corr(1); tau_u ~ dlnorm(0, 0.3); tau_v ~ dexp(10)"""
    return (
        text,
        {"school": school, "x": x, "y": rng.normal(truth["u"][school] + truth["v"][school] * x)},
        truth,
    )


def non_centred(rng):
    """A log-normal outcome with a scale for each site, and a hierarchy that is written non-centred."""
    group, site = _labels(rng, 50, 400), _labels(rng, 3, 400)
    truth = {"a": rng.normal(0, 1), "z": rng.normal(0, 1, 50), "tau": abs(rng.normal(0, 1))}
    truth["sigma"] = rng.lognormal(0, 0.3, 3)
    y = rng.lognormal(truth["a"] + truth["z"][group] * truth["tau"], truth["sigma"][site])
    text = """y ~ dlnorm(a + z[group]*tau, sigma[site]); z[group] ~ dnorm(0, 1)
        a ~ dnorm(0, 1); tau ~ dhalfnorm(0, 1); sigma[site] ~ dlnorm(0, 0.3)"""
    return text, {"group": group, "site": site, "y": y}, truth


def student_priors(rng):
    """A normal hierarchy whose coefficients have priors that are not normal."""
    group, x = _labels(rng, 40, 300), rng.normal(size=300)
    truth = {"a": 2 * rng.standard_t(3), "b": rng.laplace(), "tau": rng.lognormal(0, 0.3)}
    truth |= {"u": rng.normal(truth["a"], truth["tau"], 40), "sigma": rng.uniform(0.5, 2)}
    y = rng.normal(truth["u"][group] + truth["b"] * x, truth["sigma"])
    text = """y ~ dnorm(u[group] + b*x, sigma); u[group] ~ dnorm(a, tau)
        a ~ dstudent(3, 0, 2); b ~ dlaplace(0, 1); tau ~ dlnorm(0, 0.3); sigma ~ dunif(0.5, 2)"""
    return text, {"group": group, "x": x, "y": y}, truth


def _crossed(rng, people, items, rows):
    data = {
        "person": _labels(rng, people, rows),
        "item": _labels(rng, items, rows),
        "x": rng.normal(size=rows),
    }
    truth = {"a": rng.normal(0, 0.7), "b": rng.normal(0, 0.5)}
    truth |= {"sd_u": rng.lognormal(-0.3, 0.3), "sd_v": rng.exponential(0.4)}
    truth |= {"u": rng.normal(truth["a"], truth["sd_u"], people), "v": rng.normal(0, truth["sd_v"], items)}
    text = """; eta <- u[person] + v[item] + b*x; u[person] ~ dnorm(a, sd_u); v[item] ~ dnorm(0, sd_v)
        a ~ dnorm(0, 0.7); b ~ dnorm(0, 0.5); sd_u ~ dlnorm(-0.3, 0.3); sd_v ~ dexp(2.5)"""
    return text, data, truth, truth["u"][data["person"]] + truth["v"][data["item"]] + truth["b"] * data["x"]


def crossed_normal(rng):
    """Two groupings that would fill the factor in."""
    text, data, truth, eta = _crossed(rng, 250, 200, 3000)
    return "y ~ dnorm(eta, 1)" + text, data | {"y": rng.normal(eta)}, truth


def crossed_logistic(rng):
    text, data, truth, eta = _crossed(rng, 150, 40, 2000)
    return "y ~ dbern(inv_logit(eta))" + text, data | {"y": rng.binomial(1, expit(eta))}, truth


def counts(rng):
    """Poisson counts with an exposure, in groups whose effects follow a Student's t."""
    group, x, days = _labels(rng, 150, 900), rng.normal(size=900), rng.uniform(1, 3, 900)
    truth = {"a": rng.normal(0, 0.5), "b": rng.normal(0, 0.3), "tau": rng.lognormal(-1, 0.3)}
    truth["u"] = truth["tau"] * rng.standard_t(8, 150)
    y = rng.poisson(days * np.exp(truth["a"] + truth["u"][group] + truth["b"] * x))
    text = """y ~ dpois(days*rate); log(rate) <- a + u[group] + b*x; u[group] ~ dstudent(8, 0, tau)
        a ~ dnorm(0, 0.5); b ~ dnorm(0, 0.3); tau ~ dlnorm(-1, 0.3)"""
    return text, {"group": group, "x": x, "days": days, "y": y}, truth


def few_answers(rng):
    """Two yes-or-no answers from each person on average, which Laplace's approximation fits badly."""
    person = _labels(rng, 300, 600)
    truth = {"a": rng.normal(0, 0.5), "tau": rng.lognormal(0.8, 0.25)}
    truth["u"] = rng.normal(0, truth["tau"], 300)
    text = """y ~ dbern(inv_logit(a + u[person])); u[person] ~ dnorm(0, tau)
        a ~ dnorm(0, 0.5); tau ~ dlnorm(0.8, 0.25)"""
    return text, {"person": person, "y": rng.binomial(1, expit(truth["a"] + truth["u"][person]))}, truth


def ratings(rng):
    """An ordered outcome. Choosing by the data alone, as here, leaves each posterior as it is."""
    group = _labels(rng, 400, 1600)
    text = (
        "y ~ dordlogit(u[group], cuts); u[group] ~ dnorm(0, tau); tau ~ dlnorm(0, 0.2); cuts ~ dnorm(0, 1.5)"
    )
    while True:
        truth = {"tau": rng.lognormal(0, 0.2), "cuts": np.sort(rng.normal(0, 1.5, 3))}
        truth["u"] = rng.normal(0, truth["tau"], 400)
        y = 1 + np.searchsorted(truth["cuts"], rng.logistic(truth["u"][group]))
        if len(set(y)) == 4:
            return text, {"group": group, "y": y}, truth


def plain_logistic(rng):
    """So few rows that the bounds leave many close calls."""
    x, w = rng.normal(size=(2, 300))
    truth = {"a": rng.normal(0, 1), "b": rng.logistic(0, 0.4), "c": rng.normal(0, 0.5)}
    y = rng.binomial(1, expit(truth["a"] + truth["b"] * x + truth["c"] * w))
    text = "y ~ dbern(p); logit(p) <- a + b*x + c*w; a ~ dnorm(0, 1); b ~ dlogis(0, 0.4); c ~ dnorm(0, 0.5)"
    return text, {"x": x, "w": w, "y": y}, truth


def overdispersed(rng):
    x = rng.normal(size=300)
    truth = {"a": rng.normal(1, 0.5), "b": rng.normal(0, 0.5), "phi": rng.lognormal(1, 0.5)}
    y = rng.poisson(rng.gamma(truth["phi"], np.exp(truth["a"] + truth["b"] * x) / truth["phi"]))
    text = """y ~ neg_binomial_2(mu, phi); log(mu) <- a + b*x
        a ~ dnorm(1, 0.5); b ~ dnorm(0, 0.5); phi ~ dlnorm(1, 0.5)"""
    return text, {"x": x, "y": y}, truth


MODELS = {
    model.__name__: (model, method)
    for method, models in {
        COLLAPSED: (slopes, flat_slopes, non_centred),
        INDEPENDENCE: (student_priors, plain_logistic, overdispersed),
        HAMILTONIAN: (crossed_normal, crossed_logistic, counts, few_answers, ratings),
    }.items()
    for model in models
}
