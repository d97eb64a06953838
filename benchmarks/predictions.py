"""PREDICT, LINK, SIM, WAIC and LOO on 10,000 rows of synthetic data, against an earlier checkout.

usage: python -m benchmarks.predictions [--baseline PATH] [MODEL ...]

Each checkout fits the model in a process of its own, and each time is the least of three calls.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import timeit
from functools import partial
from statistics import geometric_mean

import numpy as np

import bayes_xl
from bayes_xl import posterior

ROWS = 10_000
READERS = {"PREDICT": "predict", "LINK": "link", "SIM": "simulate", "WAIC": "waic", "LOO": "loo"}
CURVE = """y ~ dlnorm(log(level), sigma); level <- top * dose / (half + dose)
top ~ dlnorm(0, 1); half ~ dlnorm(0, 1); sigma ~ dexp(1)"""
RECURSION = """y ~ dnorm(mu, sigma); mu <- b*x + r*lag(mu, 0)
b ~ dnorm(0, 1); r ~ dunif(-1, 1); sigma ~ dexp(1)"""


def models():
    """Give a function that fits each model."""
    rng = np.random.default_rng(0)
    x, z, w = rng.normal(size=(3, ROWS))
    g, h = np.arange(ROWS) % 100, rng.integers(20, size=ROWS)
    eta = 0.5 * x + 0.3 * rng.normal(size=100)[g]
    data = {"x": x, "z": z, "w": w, "g": g, "h": h, "dose": np.exp(x), "n": rng.integers(5, 60, ROWS)}
    chance, rate = 1 / (1 + np.exp(-eta)), np.exp(1 + eta)

    def glm(formula, family, y):
        return partial(bayes_xl.glm, formula, data | {"y": y}, family)

    return {
        "normal": glm("y ~ x", "gaussian", rng.normal(x)),
        "slopes": glm("y ~ x + z + (1 + x | g)", "gaussian", rng.normal(eta + x * rng.normal(size=100)[g])),
        "student": glm("y ~ x + z + w", "student", x + rng.standard_t(4, ROWS)),
        "logistic": glm("y ~ x + (1 | g)", "binomial", rng.binomial(1, chance)),
        "binomial": glm("cbind(y, n - y) ~ x + z", "binomial", rng.binomial(data["n"], chance)),
        "poisson": glm("y ~ x + (1 | g) + (1 | h)", "poisson", rng.poisson(rate * (1 + h / 20))),
        "negbin": glm("y ~ x + z", "negbin", rng.poisson(rng.gamma(3, 3 * rate))),
        "gamma": glm("y ~ x + z", "gamma", rng.gamma(3, rate)),
        "ordinal": glm("y ~ x + z", "ordinal", 1 + np.digitize(rng.logistic(x), [-1, 0, 1, 2])),
        "curve": partial(bayes_xl.ulam, CURVE, data | {"y": rng.lognormal(-np.log1p(np.exp(-x)), 0.2)}),
        "recursion": partial(bayes_xl.ulam, RECURSION, data | {"y": rng.normal(x + 0.5 * np.roll(x, 1))}),
    }


def seconds(model):
    fit = models()[model]().fit
    readers = [partial(getattr(posterior, name), fit) for name in READERS.values()]
    return [min(timeit.repeat(reader, number=1, repeat=3)) for reader in readers]


def main():
    from benchmarks.baseline import CHECKOUT, environment  # which an earlier checkout lacks

    parser = argparse.ArgumentParser()
    parser.add_argument("models", nargs="*", default=list(models()))
    parser.add_argument("--baseline")
    options = parser.parse_args()

    def measure(checkout, model):
        with tempfile.TemporaryDirectory() as home:
            command = [sys.executable, "-P", __file__, model]
            return json.loads(subprocess.check_output(command, env=environment(checkout, home)))

    print(f"{'milliseconds':12}" + "".join(f"{name:>14}" for name in READERS))
    ratios = []
    for model in options.models:
        times = measure(CHECKOUT, model)
        cells = [f"{1000 * each:.0f}" for each in times]
        if options.baseline and model != "recursion":  # version 0.1.0 has no lag
            ratios.append(np.divide(measure(options.baseline, model), times))
            cells = [f"{cell} ({ratio:.1f}x)" for cell, ratio in zip(cells, ratios[-1], strict=True)]
        print(f"{model:12}" + "".join(f"{cell:>14}" for cell in cells), flush=True)
    if ratios:
        print(f"{'mean':12}" + "".join(f"{geometric_mean(each):13.1f}x" for each in np.transpose(ratios)))


if __name__ == "__main__":
    main() if __spec__ else print(seconds(sys.argv[1]))
