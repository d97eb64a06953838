"""Six models on synthetic data that the sampler was not tuned to, in our language and in PyMC's.

The peer's interpreter imports this file too, so it imports nothing of ours, and is handed `pm`.
A model that leads to a change in the sampler moves to `tuned_models`, and a new one takes its place.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class OwnModel(NamedTuple):
    text: str
    simulate: Callable
    build: Callable  # (pm, data)

    def data(self):
        return self.simulate(np.random.default_rng(2027))


def _adoption(rng):
    week = np.arange(1.0, 81)
    return {"week": week, "users": rng.normal(900 / (1 + np.exp(-0.12 * (week - 35))), 30)}


def _adoption_in_pymc(pm, d):
    top, rate = pm.LogNormal("top", 7, 1), pm.LogNormal("rate", -2, 1)
    mu = top * pm.math.invlogit(rate * (d["week"] - pm.Normal("middle", 40, 20)))
    pm.Normal("users", mu, pm.Exponential("sigma", 0.02), observed=d["users"])


def _ratings(rng):
    wait, price, member = rng.exponential(1, 500), rng.normal(size=500), rng.integers(0, 2, 500)
    liking = rng.logistic(-0.7 * wait - 0.3 * price + 0.5 * member)
    return {
        "wait": wait,
        "price": price,
        "member": member,
        "stars": 1 + np.digitize(liking, [-2.5, -1.2, 0, 1.3]),
    }


def _ratings_in_pymc(pm, d):
    eta = sum(pm.Normal(b, 0, 1) * d[x] for b, x in (("bW", "wait"), ("bP", "price"), ("bM", "member")))
    ordered = pm.distributions.transforms.ordered
    cuts = pm.Normal("cuts", 0, 2, shape=4, transform=ordered, initval=np.arange(4) - 1.5)
    pm.OrderedLogistic("stars", eta, cuts, observed=d["stars"] - 1, compute_p=False)


def _claims(rng):
    region, years, age = rng.integers(0, 12, 600), rng.uniform(0.5, 5, 600), rng.normal(size=600)
    mean = years * np.exp(-0.5 + rng.normal(0, 0.4, 12)[region] - 0.25 * age)
    return {"region": region, "years": years, "age": age, "claims": rng.poisson(rng.gamma(2, mean / 2))}


def _claims_in_pymc(pm, d):
    r = pm.Normal("r", pm.Normal("a", 0, 2), pm.Exponential("tau", 1), shape=12)
    mean = d["years"] * pm.math.exp(r[d["region"]] + pm.Normal("b", 0, 1) * d["age"])
    pm.NegativeBinomial("claims", mu=mean, alpha=pm.Exponential("phi", 0.5), observed=d["claims"])


def _salaries(rng):
    tenure, grade = rng.uniform(0, 25, 400), rng.integers(0, 4, 400)
    pay = rng.normal(38 + 9 * grade + 1.2 * tenure, np.exp(1.2 + 0.04 * tenure))
    return {"tenure": tenure, "grade": grade, "pay": pay}


def _salaries_in_pymc(pm, d):
    mu = pm.Normal("a", 50, 30, shape=4)[d["grade"]] + pm.Normal("b", 0, 5) * d["tenure"]
    sigma = pm.math.exp(pm.Normal("s0", 1, 2) + pm.Normal("s1", 0, 0.2) * d["tenure"])
    pm.Normal("pay", mu, sigma, observed=d["pay"])


def _clinics(rng):
    clinic, treated = np.divmod(np.arange(22 * 2), 2)
    patients = rng.integers(30, 200, len(clinic))
    odds = np.exp(rng.normal(-1, 0.6, 22)[clinic] + rng.normal(-0.4, 0.3, 22)[clinic] * treated)
    return {
        "clinic": clinic,
        "treated": treated,
        "patients": patients,
        "ill": rng.binomial(patients, odds / (1 + odds)),
    }


def _clinics_in_pymc(pm, d):
    a = pm.Normal("a", pm.Normal("a_bar", 0, 1.5), pm.Exponential("tau_a", 1), shape=22)
    b = pm.Normal("b", pm.Normal("b_bar", 0, 1), pm.Exponential("tau_b", 1), shape=22)
    pm.Binomial(
        "ill", d["patients"], logit_p=a[d["clinic"]] + b[d["clinic"]] * d["treated"], observed=d["ill"]
    )


def _survey(rng):
    person, question = np.divmod(np.arange(50 * 6), 6)
    usual, loading, attitude = rng.normal(0, 0.5, 6), rng.uniform(0.5, 1.3, 6), rng.normal(size=50)
    answer = rng.normal(usual[question] + loading[question] * attitude[person], 0.7)
    return {"person": person, "question": question, "answer": answer}


def _survey_in_pymc(pm, d):
    shift = pm.LogNormal("L", 0, 0.5, shape=6)[d["question"]] * pm.Normal("A", 0, 1, shape=50)[d["person"]]
    mu = pm.Normal("m", 0, 1, shape=6)[d["question"]] + shift
    pm.Normal("answer", mu, pm.Exponential("sigma", 1), observed=d["answer"])


MODELS = {
    "adoption": OwnModel(
        """users ~ dnorm(top*inv_logit(rate*(week - middle)), sigma)
        top ~ dlnorm(7, 1); rate ~ dlnorm(-2, 1); middle ~ dnorm(40, 20); sigma ~ dexp(0.02)""",
        _adoption,
        _adoption_in_pymc,
    ),
    "ratings": OwnModel(
        """stars ~ dordlogit(bW*wait + bP*price + bM*member, cuts)
        c(bW, bP, bM) ~ dnorm(0, 1); cuts ~ dnorm(0, 2)""",
        _ratings,
        _ratings_in_pymc,
    ),
    "claims": OwnModel(
        """claims ~ dgampois(years*exp(r[region] + b*age), phi)
        r[region] ~ dnorm(a, tau); a ~ dnorm(0, 2); b ~ dnorm(0, 1); tau ~ dexp(1); phi ~ dexp(0.5)""",
        _claims,
        _claims_in_pymc,
    ),
    "salaries": OwnModel(
        """pay ~ dnorm(a[grade] + b*tenure, sigma); log(sigma) <- s0 + s1*tenure
        a[grade] ~ dnorm(50, 30); b ~ dnorm(0, 5); s0 ~ dnorm(1, 2); s1 ~ dnorm(0, 0.2)""",
        _salaries,
        _salaries_in_pymc,
    ),
    "clinics": OwnModel(
        """ill ~ dbinom(patients, p); logit(p) <- a[clinic] + b[clinic]*treated
        a[clinic] ~ dnorm(a_bar, tau_a); b[clinic] ~ dnorm(b_bar, tau_b)
        a_bar ~ dnorm(0, 1.5); b_bar ~ dnorm(0, 1); c(tau_a, tau_b) ~ dexp(1)""",
        _clinics,
        _clinics_in_pymc,
    ),
    "survey": OwnModel(
        """answer ~ dnorm(m[question] + L[question]*A[person], sigma)
        m[question] ~ dnorm(0, 1); L[question] ~ dlnorm(0, 0.5); A[person] ~ dnorm(0, 1); sigma ~ dexp(1)""",
        _survey,
        _survey_in_pymc,
    ),
}
