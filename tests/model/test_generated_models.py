"""Well-typed random models, each against the same model computed with NumPy and SciPy.

Three rows make every vector of three as long as the data. Such a model means the same, or is refused.
"""

import os
import random
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import special, stats

from bayes_xl.errors import BayesError
from bayes_xl.model import PseudoLikelihood
from bayes_xl.native import compile_density
from bayes_xl.table import Table
from tests.model.binding import model_of
from tests.native.checks import by_numpy

MODELS_A_SEED = int(os.environ.get("BAYES_XL_FUZZ", 20))
PRIORS = {
    "a": ["a ~ dnorm(0, 1)", "a ~ dstudent(3, 0, 2)", "a ~ dunif(-2, 3)"],
    "s": ["s ~ dexp(1)", "s ~ dlnorm(0, 1)"],
    "u": ["u[g] ~ dnorm(a, s)", "u[g] ~ dgamma(2, s)", "u[g] ~ dnorm(0, 1)"],
    "v": ["vector[3]:v ~ dnorm(0, s)", "simplex[3]:v ~ dirichlet(2)", "ordered[3]:v ~ dnorm(0, 1)", "vector[3]:v ~ multi_normal(a, R, 2*s)"],
    "M": ["matrix[g,3]:M ~ dnorm(0, s)", "vector[3]:M[g] ~ multi_normal(0, R, 1)"],
    "R": ["corr_matrix[3]:R ~ lkj_corr(2)"],
}  # fmt: skip
# By type: a template whose fields name the types of its operands, and the same on arrays. `e` has the rows
# at hand and the parameters, and each operand is a function of such an `e`. `e.fit` has the fit's rows.
FORMS = {
    "number": {
        "a": lambda e: e.a, "s": lambda e: e.s, "0.5": lambda e: 0.5, "u[p]": lambda e: e.u[0], "R[1, 3]": lambda e: e.R[0, 2],
        "({number}*{number})": lambda e, a, b: a(e) * b(e),
        "mean({row})": lambda e, r: r(e.fit).mean(),
        "sum({vector})": lambda e, v: v(e).sum(),
        "max({vector})": lambda e, v: v(e).max(),
        "({vector})[2]": lambda e, v: v(e)[1],
        "({row})[1]": lambda e, r: r(e.fit)[0],
        "log_sum_exp({vector})": lambda e, v: special.logsumexp(v(e)),
        "dot_product({vector}, {vector})": lambda e, v, w: v(e) @ w(e),
    },
    "vector": {
        "v": lambda e: e.v, "c(1, 2, 4)": lambda e: np.array([1, 2, 4]), "M[q, ]": lambda e: e.M[1],
        "c({number}, 0, {number})": lambda e, a, b: np.array([a(e), 0, b(e)]),
        "({vector}*{number})": lambda e, v, a: v(e) * a(e),
        "({vector} - {vector})": lambda e, v, w: v(e) - w(e),
        "softmax({vector})": lambda e, v: special.softmax(v(e)),
        "cumulative_sum({vector})": lambda e, v: v(e).cumsum(),
        "(R %*% {vector})": lambda e, v: e.R @ v(e),
        "(t(cholesky_decompose(R)) * {vector})": lambda e, v: np.linalg.cholesky(e.R).T @ v(e),
    },
    "row": {
        "x": lambda e: e.x, "u[g]": lambda e: e.u[e.g], "M[g, 2]": lambda e: e.M[e.g, 1], '(g == "q")': lambda e: 1.0 * (e.g == 1),
        "standardize(x)": lambda e: (e.x - e.fit.x.mean()) / e.fit.x.std(ddof=1),
        "({row} + {number})": lambda e, r, a: r(e) + a(e),
        "({row}*{row})": lambda e, r, q: r(e) * q(e),
        "({row}/(1 + {number}^2))": lambda e, r, a: r(e) / (1 + a(e) ** 2),
        "tanh({row})": lambda e, r: np.tanh(r(e)),
        "ifelse(x > 0, {row}, {number})": lambda e, r, a: np.where(e.x > 0, r(e), a(e)),
        "({vector})[k]": lambda e, v: v(e)[e.k - 1],
        "sum(({vector})[1:k])": lambda e, v: v(e).cumsum()[e.k - 1],
        "sum({vector}*{row})": lambda e, v, r: v(e).sum() * r(e),
        "sum(({vector})[]*{row})": lambda e, v, r: v(e).sum() * r(e),
        "log_sum_exp({row}, {number})": lambda e, r, a: np.logaddexp(r(e), a(e)),
        "normal_lpdf(x | {row}, s)": lambda e, r: stats.norm.logpdf(e.x, r(e), e.s) ,
        "lag({row}, {number})": lambda e, r, a: np.r_[a(e) if e is e.fit else r(e.fit)[-1], r(e)[:-1]],
    },
}  # fmt: skip
LIKELIHOODS = {
    "y ~ dnorm(m, s); m <- {}": lambda e, m: stats.norm(m, e.s),
    "y ~ dstudent(4, {}, s)": lambda e, m: stats.t(4, m, e.s),
    "y ~ dlnorm(tanh({}), s)": lambda e, m: stats.lognorm(e.s, scale=np.exp(np.tanh(m))),
    "y ~ dpois(m); log(m) <- tanh({})": lambda e, m: stats.poisson(np.exp(np.tanh(m))),
    "y ~ dbinom(9, m); logit(m) <- tanh({})": lambda e, m: stats.binom(9, special.expit(np.tanh(m))),
}


def expression(rng, kind, depth=0):
    """Give the text of a random expression of this type, and the function that computes it."""
    is_leaf = rng.random() < 0.3 * depth
    template = rng.choice([each for each in FORMS[kind] if ("{" not in each) == is_leaf])
    function, operands, (text, *rest) = FORMS[kind][template], [], template.split("{")
    for piece in rest:
        inner, _, after = piece.partition("}")
        own, compute = expression(rng, inner, depth + 1)
        text += own + after
        operands.append(compute)
    return text, lambda e: function(e, *operands)


def rows_of(generator, count):
    groups = np.r_[0, 1, generator.integers(2, size=count - 2)]
    columns = {"x": generator.normal(size=count), "k": generator.integers(1, 4, count)}
    columns["y"] = generator.integers(1, 9, count)
    return columns | {"g": np.array(["p", "q"])[groups]}, SimpleNamespace(**columns, g=groups)


def random_model(rng):
    (body, compute), line = expression(rng, "row"), rng.choice([*LIKELIHOODS])
    lines, pending = [line.format(f"a*x + {body}")], dict(PRIORS)
    for each in lines:  # grows as it goes
        words = "".join(letter if letter.isalnum() else " " for letter in each).split()
        lines += [rng.choice(pending.pop(name)) for name in list(pending) if name in words]
    return "\n".join(lines), lambda e: LIKELIHOODS[line](e, e.a * e.x + compute(e))


def check(model, distribution, fitted, generator):
    space = model.space(dict.fromkeys(model.hierarchies, PseudoLikelihood(0.5, 0.1, 0.3)))
    point, objective = generator.normal(0, 0.4, space.size), space.objective(jacobian=True)
    steps = np.eye(space.size) * 1e-5
    slopes = (by_numpy(objective, point + steps) - by_numpy(objective, point - steps)) / 2e-5
    np.testing.assert_allclose(compile_density(objective)(point)[1], slopes, rtol=1e-4, atol=1e-5)

    values, (table, new) = space.constrain(point[None]), rows_of(generator, 3)
    for rows in (fitted, new):
        vars(rows).update({name: array[0] for name, array in values.items()}, fit=fitted)
    wanted = distribution(fitted)
    by_row = wanted.logpdf(fitted.y) if hasattr(wanted, "logpdf") else wanted.logpmf(fitted.y)
    np.testing.assert_allclose(model.scorer(values)(slice(None))[0], by_row, rtol=1e-8)
    for rows, given in ((fitted, None), (new, Table.from_python(table, totals="keep"))):
        means = model.scenario(values, generator, given).mean(slice(None))[0]
        np.testing.assert_allclose(means, distribution(rows).mean(), rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize(("seed", "rows"), [(0, 3), (1, 3), (2, 4), (3, 9), (4, 30)])
def test_generated_models(seed, rows):
    rng, generator, refused = random.Random(seed), np.random.default_rng(seed), 0
    for _ in range(MODELS_A_SEED):
        (text, distribution), (table, fitted) = random_model(rng), rows_of(generator, rows)
        try:
            check(model_of(text, Table.from_python(table, totals="keep")), distribution, fitted, generator)
        except Exception as error:
            error.add_note(text)
            if not (rows == 3 and isinstance(error, BayesError) and "two readings" in str(error)):
                raise
            refused += 1
    assert refused < MODELS_A_SEED / 2
