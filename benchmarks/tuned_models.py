"""Five models on synthetic data that the sampler was tuned to, in the form of `own_models`."""

import numpy as np

from benchmarks.own_models import OwnModel


def _rents(rng):
    area, age = rng.lognormal(4.2, 0.4, 600), rng.uniform(0, 90, 600)
    return {"area": area, "age": age, "rent": 250 + 11 * area - 2 * age + 90 * rng.standard_t(3, 600)}


def _rents_in_pymc(pm, d):
    mu = pm.Normal("a", 0, 1000) + pm.Normal("b", 0, 50) * d["area"] + pm.Normal("c", 0, 50) * d["age"]
    nu, sigma = pm.Gamma("nu", 2, 0.1), pm.Exponential("sigma", 0.01)
    pm.StudentT("rent", nu=nu, mu=mu, sigma=sigma, observed=d["rent"])


def _visits(rng):
    shop, week = np.divmod(np.arange(30 * 26), 26)
    offer = rng.integers(0, 2, len(shop))
    rate = np.exp(1.5 + rng.normal(0, 0.6, 30)[shop] + rng.normal(0, 0.15, 26)[week] + 0.3 * offer)
    return {"shop": shop, "week": week, "offer": offer, "visits": rng.poisson(rate)}


def _visits_in_pymc(pm, d):
    s = pm.Normal("s", pm.Normal("a", 0, 2), pm.Exponential("tau_s", 1), shape=30)
    w = pm.Normal("w", 0, pm.Exponential("tau_w", 1), shape=26)
    rate = pm.math.exp(s[d["shop"]] + w[d["week"]] + pm.Normal("b", 0, 1) * d["offer"])
    pm.Poisson("visits", rate, observed=d["visits"])


def _yields(rng):
    heat, batch = rng.uniform(-2, 2, 300), rng.integers(0, 5, 300)
    mean = 1 / (1 + np.exp(-0.4 * batch + 0.5 - 0.6 * heat))
    return {"heat": heat, "batch": batch, "share": rng.beta(25 * mean, 25 * (1 - mean))}


def _yields_in_pymc(pm, d):
    mean = pm.math.invlogit(pm.Normal("a", 0, 1.5, shape=5)[d["batch"]] + pm.Normal("b", 0, 1) * d["heat"])
    theta = pm.Exponential("theta", 0.05)
    pm.Beta("share", mean * theta, (1 - mean) * theta, observed=d["share"])


def _renewals(rng):
    agent, discount = rng.integers(0, 50, 1500), rng.uniform(0, 0.3, 1500)
    odds = np.exp(-0.3 + rng.normal(0, 0.5, 50)[agent] + 3 * discount)
    return {"agent": agent, "discount": discount, "renewed": rng.binomial(1, odds / (1 + odds))}


def _renewals_in_pymc(pm, d):
    u = pm.Normal("u", 0, pm.Exponential("tau", 1), shape=50)
    logit = pm.Normal("a", 0, 1.5) + u[d["agent"]] + pm.Normal("b", 0, 5) * d["discount"]
    pm.Bernoulli("renewed", logit_p=logit, observed=d["renewed"])


def _wines(rng):
    wine, judge = np.divmod(np.arange(20 * 9), 9)
    quality, harshness, range_used = rng.normal(size=20), rng.normal(size=9), rng.exponential(0.5, 9)
    score = rng.normal((quality[wine] - harshness[judge]) * range_used[judge], 0.8)
    return {"wine": wine, "judge": judge, "score": score}


def _wines_in_pymc(pm, d):
    gap = pm.Normal("Q", 0, 1, shape=20)[d["wine"]] - pm.Normal("H", 0, 1, shape=9)[d["judge"]]
    mu = gap * pm.Exponential("D", 1, shape=9)[d["judge"]]
    pm.Normal("score", mu, pm.Exponential("sigma", 1), observed=d["score"])


MODELS = {
    "rents": OwnModel(
        """rent ~ dstudent(nu, a + b*area + c*age, sigma)
        a ~ dnorm(0, 1000); b ~ dnorm(0, 50); c ~ dnorm(0, 50); nu ~ dgamma(2, 0.1); sigma ~ dexp(0.01)""",
        _rents,
        _rents_in_pymc,
    ),
    "visits": OwnModel(
        """visits ~ dpois(rate); log(rate) <- s[shop] + w[week] + b*offer
        s[shop] ~ dnorm(a, tau_s); w[week] ~ dnorm(0, tau_w)
        a ~ dnorm(0, 2); b ~ dnorm(0, 1); c(tau_s, tau_w) ~ dexp(1)""",
        _visits,
        _visits_in_pymc,
    ),
    "yields": OwnModel(
        """share ~ dbeta2(p, theta); logit(p) <- a[batch] + b*heat
        a[batch] ~ dnorm(0, 1.5); b ~ dnorm(0, 1); theta ~ dexp(0.05)""",
        _yields,
        _yields_in_pymc,
    ),
    "renewals": OwnModel(
        """renewed ~ dbern(p); logit(p) <- a + u[agent] + b*discount
        u[agent] ~ dnorm(0, tau); a ~ dnorm(0, 1.5); b ~ dnorm(0, 5); tau ~ dexp(1)""",
        _renewals,
        _renewals_in_pymc,
    ),
    "wines": OwnModel(
        """score ~ dnorm((Q[wine] - H[judge])*D[judge], sigma)
        Q[wine] ~ dnorm(0, 1); H[judge] ~ dnorm(0, 1); D[judge] ~ dexp(1); sigma ~ dexp(1)""",
        _wines,
        _wines_in_pymc,
    ),
}
