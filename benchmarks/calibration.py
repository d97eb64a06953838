"""Simulation-based calibration of the samplers (Talts et al. 2018).

usage: python -m benchmarks.calibration [--replicates N] [--bias SD] [--engine NAME] [--nuts] [MODEL...]

Parameters are drawn from the prior and data from the likelihood, both by NumPy alone. If the sampler is
right, each true value's rank among its posterior draws is uniform. `--bias` shifts every draw by that many
posterior standard deviations, to show that the check can fail. The exit status is 1 on a failure.
"""

import argparse
import sys
from collections import Counter

import numpy as np
from scipy import stats
from scipy.special import expit

from bayes_xl import api
from bayes_xl.engines import elements
from bayes_xl.table import Table
from benchmarks import structured_models

FALSE_ALARM = 0.001  # for each model, over all of its parameters
THINNING = 8


def linear(rng):
    x = np.linspace(8, 12, 12)
    truth = {"a": rng.normal(0, 10), "b": rng.normal(1, 2), "sigma": rng.exponential(1)}
    text = "y ~ dnorm(a + b*x, sigma); a ~ dnorm(0, 10); b ~ dnorm(1, 2); sigma ~ dexp(1)"
    return text, {"x": x, "y": rng.normal(truth["a"] + truth["b"] * x, truth["sigma"])}, truth


def logistic(rng):
    x = np.linspace(-1, 3, 30)
    truth = {"a": rng.normal(0, 1.5), "b": rng.normal(0, 1)}
    text = "y ~ dbern(p); logit(p) <- a + b*x; a ~ dnorm(0, 1.5); b ~ dnorm(0, 1)"
    return text, {"x": x, "y": rng.binomial(1, expit(truth["a"] + truth["b"] * x))}, truth


def hierarchical(rng):
    """Written centred, with groups from one row to eight, so its funnel has to be mended."""
    group = np.repeat(np.arange(6), [1, 1, 2, 3, 5, 8])
    truth = {"mu": rng.normal(0, 2), "tau": rng.exponential(1), "sigma": rng.lognormal(0, 0.3)}
    truth["a"] = rng.normal(truth["mu"], truth["tau"], 6)
    text = """y ~ dnorm(a[group], sigma); a[group] ~ dnorm(mu, tau)
        mu ~ dnorm(0, 2); tau ~ dexp(1); sigma ~ dlnorm(0, 0.3)"""
    return text, {"group": group, "y": rng.normal(truth["a"][group], truth["sigma"])}, truth


def ordered(rng):
    """The data set the number of categories. Choosing by the data alone leaves each posterior as it is."""
    x = np.linspace(-2, 2, 40)
    text = "y ~ dordlogit(b*x, cutpoints); b ~ dnorm(0, 1); cutpoints ~ dnorm(0, 1.5)"
    while True:
        truth = {"b": rng.normal(0, 1), "cutpoints": np.sort(rng.normal(0, 1.5, 3))}
        y = 1 + np.searchsorted(truth["cutpoints"], rng.logistic(truth["b"] * x))
        if len(set(y)) == 4:
            return text, {"x": x, "y": y}, truth


def product(rng):
    """Judges score wines. Each judge's range is skewed, and the data may say little about it."""
    wine, judge = np.divmod(np.arange(8 * 4), 4)
    truth = {"Q": rng.normal(0, 1, 8), "H": rng.normal(0, 1, 4), "D": rng.exponential(1, 4)}
    text = """y ~ dnorm((Q[wine] - H[judge])*D[judge], 1.5)
        Q[wine] ~ dnorm(0, 1); H[judge] ~ dnorm(0, 1); D[judge] ~ dexp(1)"""
    mean = (truth["Q"][wine] - truth["H"][judge]) * truth["D"][judge]
    return text, {"wine": wine, "judge": judge, "y": rng.normal(mean, 1.5)}, truth


MODELS = {model.__name__: model for model in (linear, logistic, hierarchical, ordered, product)}


def replicate(model, count, seed=1, engine="ulam", **options):
    """Fit `count` simulated data sets.

    Returns the elements' names, their draws minus their true values as (replicates, draws, elements), and
    how often each method was used.
    """
    errors, methods = [], Counter()
    for number, rng in enumerate(np.random.default_rng(seed).spawn(count)):
        text, data, truth = model(rng)
        fit = api.fit(engine, text, Table.from_python(data, totals="keep"), seed=number, iter=1000, **options)
        methods[fit.sampling.method] += 1
        true = np.hstack([np.ravel(truth[quantity.name]) for quantity in fit.model.parameters])
        errors.append(elements.flatten(fit.model.parameters, fit.values)[::THINNING] - true)
    errors = np.array(errors)
    varies = np.ptp(errors[0], axis=0) > 1e-12  # unlike the diagonal of a correlation matrix
    return np.array(elements.labels(fit.model.parameters))[varies], errors[:, :, varies], methods


def p_values(errors, bias=0.0):
    """For each element, the least of three tests of its ranks: uniformity, mean and spread (Bonferroni)."""
    count, draws, size = errors.shape
    below = (errors + bias * errors.std(axis=1, keepdims=True) < 0).sum(axis=1)
    ranks = (below + np.random.default_rng(0).random(below.shape)) / (draws + 1)
    scores = stats.norm.ppf(ranks)
    uniform = stats.kstest(ranks, "uniform", axis=0).pvalue
    mean = 2 * stats.norm.sf(np.abs(scores.mean(axis=0)) * np.sqrt(count))
    too_narrow = stats.chi2.sf(np.square(scores).sum(axis=0), count)
    spread = 2 * np.minimum(too_narrow, 1 - too_narrow)
    return np.minimum(1, 3 * size * np.min([uniform, mean, spread], axis=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", default=[*MODELS, *structured_models.MODELS])
    parser.add_argument("--replicates", type=int, default=1000)
    parser.add_argument("--bias", type=float, default=0.0)
    parser.add_argument("--engine", choices=("ulam", "metropolis", "gibbs"), default="ulam")
    parser.add_argument("--nuts", action="store_true", help="keep the small models from static HMC")
    arguments = parser.parse_args()
    failed = False
    for name in arguments.models:
        model = MODELS.get(name) or structured_models.MODELS[name][0]
        sampler = "structured" if name not in MODELS else "nuts" if arguments.nuts else "auto"
        labels, errors, methods = replicate(
            model, arguments.replicates, engine=arguments.engine, sampler=sampler
        )
        p = p_values(errors, arguments.bias)
        failed |= p.min() < FALSE_ALARM
        verdict = "FAILS" if p.min() < FALSE_ALARM else "passes"
        print(f"{name:16} {verdict}: least adjusted p is {p.min():.3g}, for {labels[p.argmin()]}", end="; ")
        print(", ".join(f"{count} by {method}" for method, count in methods.items()), flush=True)
    sys.exit(int(failed))


if __name__ == "__main__":
    main()
