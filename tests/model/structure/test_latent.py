import numpy as np
import pytest

from bayes_xl import api
from bayes_xl.native import compile_density
from bayes_xl.table import Table
from benchmarks.structured_models import MODELS

RNG = np.random.default_rng(1)
DATA = {
    "g": np.arange(200) % 40,
    "h": np.arange(200) % 37,
    "x": RNG.normal(size=200),
    "y": RNG.poisson(3, 200),
}
GROUPS = "; u[g] ~ dnorm(a, tau); a ~ dnorm(0, 1); tau ~ dexp(1)"


def structure_of(text, data=DATA):
    model = api.plan("ulam", text, Table.from_python(data)).model
    space = model.space()
    return space, model.latent_structure(space)


@pytest.mark.parametrize(
    ("text", "hypers", "is_normal"),
    [
        ("y ~ dnorm(u[g] + b*x, s); b ~ dflat(); s ~ dexp(1)", "s tau", True),
        ("y ~ dnorm(u[g] + b*x, 1); b ~ dexp(1)", "b tau", True),
        ("y ~ dnorm(u[g]*b, 1); b ~ dnorm(1, 1)", "b tau", True),
        ("y ~ dnorm(u[g], exp(s)); s ~ dnorm(0, 1)", "s tau", True),
        ("y ~ dnorm(ifelse(x > 0, u[g], 2*b)/3, 1); b ~ dnorm(0, 1)", "tau", True),
        ("y ~ dnorm(u[g] + b*x, 1); b ~ dcauchy(0, 1)", "tau", False),
        ("y ~ dnorm(u[g], 1); b ~ dnorm(0, 1); b ~ custom(-(b - a)^4)", "tau", False),
        ("y ~ dstudent(nu, u[g], 1); nu ~ dgamma(2, 0.1)", "nu tau", False),
        ("y ~ dzipois(inv_logit(c), exp(u[g])); c ~ dnorm(0, 1)", "c tau", False),
    ],
)
def test_what_is_latent(text, hypers, is_normal):
    space, structure = structure_of(text + GROUPS)
    places = np.arange(space.size)
    assert sorted(structure.hyper) == sorted(
        at for name in hypers.split() for at in places[space.slices[name]]
    )
    assert structure.is_normal == is_normal


@pytest.mark.parametrize(
    "text",
    [
        "y ~ dnorm(u[g]*v[h], 1); v[h] ~ dnorm(0, 1)",
        "y ~ dnorm(u[g], exp(v[h])); v[h] ~ dnorm(0, 1)",
        "y ~ dnorm(u[g]*exp(-k*x), 1); k ~ dexp(1)",
    ],
)
def test_a_model_with_no_cheap_normal_part_has_no_structure(text):
    assert structure_of(text + GROUPS)[1] is None


@pytest.mark.parametrize(
    ("text", "is_self_concordant"),
    [
        ("y ~ dpois(exp(a + b*x + log(g + 1)))", True),
        ("y ~ dbinom(20, inv_logit(a + b*x))", True),
        ("y ~ dpois(exp(a + b*x) + 1)", False),
        ("y ~ dbinom(20, 0.9*inv_logit(a + b*x))", False),
        ("y ~ dbinom(20, pnorm(a + b*x))", False),
    ],
)
def test_only_canonical_links_have_the_bounds(text, is_self_concordant):
    _, structure = structure_of(text + "; a ~ dnorm(0, 1); b ~ dnorm(0, 1)")
    assert [f.is_self_concordant for f in structure.factors if f.is_likelihood] == [is_self_concordant]


@pytest.mark.parametrize("name", MODELS)
def test_the_factors_give_the_densitys_gradient(name):
    rng = np.random.default_rng(2)
    space, structure = structure_of(*MODELS[name][0](rng)[:2])
    point = rng.normal(0, 0.3, space.size)
    hyper, x = point[structure.hyper], np.append(point[structure.latent], 1)
    multipliers, gradient = structure.multipliers_at(hyper[None])[0], 0
    for factor in structure.factors:
        matrix = np.tensordot(
            multipliers[: factor.design.shape[1] // len(x)],
            factor.design.dense().T.reshape(factor.design.shape[0], -1, len(x)),
            (0, 1),
        )
        gradient += structure.slopes(factor, matrix @ x, hyper) @ matrix[:, :-1]
    assert np.allclose(gradient, compile_density(space.objective(jacobian=True))(point)[1][structure.latent])
