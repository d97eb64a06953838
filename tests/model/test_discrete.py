"""Discrete parameters, mixtures and hidden chains, against the enumeration of every combination."""

import itertools

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, gammaln, logsumexp

import bayes_xl
from bayes_xl.errors import BayesError, LimitError
from bayes_xl.model.export import stan_program
from bayes_xl.posterior.evidence import evidence
from bayes_xl.table import Table
from tests.model.binding import densities, model_of, one_draw
from tests.native.checks import assert_native_agrees

N, DRAWS = 6, 20_000
y = np.array([-1.2, 0.3, 2.1, 1.7, -0.4, 2.6])
x = np.array([0.5, -1.0, 0.2, 1.4, -0.3, 0.9])
count = np.array([0, 0, 1, 0, 3, 2])
group = np.array([0, 1, 0, 2, 1, 0])
t = np.arange(1, N + 1)
DATA = {"y": y, "x": x, "count": count, "g": np.array(list("abc"))[group], "t": t}
A, P = 0.8, 0.3
PRIORS = "; a ~ dnorm(0, 1); p ~ dbeta(2, 2)"
normal, bern = stats.norm.logpdf, stats.bernoulli.logpmf
MOVES = np.array([[1 - P, P], [0.4, 0.6]])


def chain(s, moves=MOVES, above=t - 2):
    """The log probability of a path, where each row follows the row `above`."""
    moves = np.broadcast_to(moves, (N, *moves.shape[-2:]))
    steps = [moves[i, s[above[i]] - 1, s[i] - 1] if above[i] >= 0 else 1 / len(moves[0]) for i in range(N)]
    return np.log(steps).sum()


def rows(values, size=N):
    return [np.array(each) for each in itertools.product(values, repeat=size)]


# Each case: its text, the values of each discrete parameter, and from those the log prior and each row's term.
CASES = {
    "mixture": (
        "y ~ dnorm(c(0, a)[z], c(1, 2)[z]); vector[N]:z ~ dcategorical(c(p, 1 - p))",
        {"z": rows((1, 2))},
        lambda z: (bern(2 - z, P).sum(), normal(y, A * (z - 1), z)),
    ),
    "shares by row": (
        "y ~ dnorm(a*z, 1); vector[N]:z ~ dcategorical(softmax(c(0, p*x, 1)))",
        {"z": rows((1, 2, 3))},
        lambda z: (
            (np.choose(z - 1, [0, P * x, 1]) - np.log(1 + np.exp(P * x) + np.e)).sum(),
            normal(y, A * z),
        ),
    ),
    "zero inflation": (
        "count ~ dpois(z*exp(a)); vector[N]:z ~ dbern(inv_logit(p + x))",
        {"z": rows((0, 1))},
        lambda z: (bern(z, expit(P + x)).sum(), stats.poisson.logpmf(count, z * np.exp(A))),
    ),
    "occupancy": (
        "count ~ dbinom(3, z[g]*inv_logit(a)); z[g] ~ dbern(p)",
        {"z": rows((0, 1), 3)},
        lambda z: (bern(z, P).sum(), stats.binom.logpmf(count, 3, z[group] * expit(A))),
    ),
    "unknown counts": (
        "count ~ dbinom(m[g], inv_logit(a)); m[g] ~ dbinom(9, p)",
        {"m": rows(range(10), 3)},
        lambda m: (stats.binom.logpmf(m, 9, P).sum(), stats.binom.logpmf(count, m[group], expit(A))),
    ),
    "change point": (
        "y ~ dnorm(ifelse(t < k, -p, a), 1); k ~ dcategorical(rep(0.1, 10))",
        {"k": range(1, 11)},
        lambda k: (np.log(0.1), normal(y, np.where(t < k, -P, A))),
    ),
    "two change points and a kink": (
        "y ~ dnorm(a*(t >= k) + x*max(t - j, 0), 1); c(j, k) ~ dbinom(9, p)",
        {"j": range(10), "k": range(10)},
        lambda j, k: (stats.binom.logpmf([j, k], 9, P).sum(), normal(y, A * (t >= k) + x * (t - j).clip(0))),
    ),
    "nested": (
        "y ~ dnorm(a*z + w[g], 1); vector[N]:z ~ dbern(0.2 + 0.5*w[g]); w[g] ~ dbern(p/k); k ~ dcategorical(c(0.3, 0.7))",
        {"z": rows((0, 1)), "w": rows((0, 1), 3), "k": (1, 2)},
        lambda z, w, k: (
            bern(z, 0.2 + 0.5 * w[group]).sum() + bern(w, P / k).sum() + bern(k - 1, 0.7),
            normal(y, A * z + w[group]),
        ),
    ),
    "read together": (
        "y ~ dnorm(a*z[1]*x + z[2] + sum(z), 1); vector[3]:z ~ dbern(p)",
        {"z": rows((0, 1), 3)},
        lambda z: (bern(z, P).sum(), normal(y, A * z[0] * x + z[1] + z.sum())),
    ),
    "crossed": (
        "y ~ dnorm(a*z[g] + w[(t > 3) + 1], 1); z[g] ~ dbern(p); vector[2]:w ~ dbern(0.5)",
        {"z": rows((0, 1), 3), "w": rows((0, 1), 2)},
        lambda z, w: (bern(z, P).sum() + 2 * np.log(0.5), normal(y, A * z[group] + w[1 * (t > 3)])),
    ),
    "conditions": (
        "y | x > 0 ~ dnorm(a*z[g], 1); y | x < 0 ~ dnorm(z[g], 2); z[g] ~ dbern(p)",
        {"z": rows((0, 1), 3)},
        lambda z: (bern(z, P).sum(), np.where(x > 0, normal(y, A * z[group]), normal(y, z[group], 2))),
    ),
    "vectors": (
        "c(y, x) ~ multi_normal(c(a*z, 0), diag_matrix(c(1, 4))); vector[N]:z ~ dbern(p)",
        {"z": rows((0, 1))},
        lambda z: (bern(z, P).sum(), normal(y, A * z) + normal(x, 0, 2)),
    ),
    "chain": (
        "y ~ dnorm(c(0, a)[s], 1); vector[N]:s ~ dmarkov(c(1 - p, p), c(0.4, 0.6))",
        {"s": rows((1, 2))},
        lambda s: (chain(s), normal(y, A * (s - 1))),
    ),
    "chain that only goes on": (
        "y ~ dnorm(a*s, 1); vector[N]:s ~ dmarkov(c(1 - p, p, 0), c(0, 0.5, 0.5), c(0, 0, 1))",
        {"s": rows((1, 2, 3))},
        lambda s: (chain(s, np.array([[1 - P, P, 0], [0, 0.5, 0.5], [0, 0, 1]])), normal(y, A * s)),
    ),
    "chain for each group": (
        "y ~ dnorm(a*s + w[g], 1); vector[N]:s ~ dmarkov(c(1 - p, p), c(0.4, 0.6), by=g); w[g] ~ dbern(0.5)",
        {"s": rows((1, 2)), "w": rows((0, 1), 3)},
        lambda s, w: (chain(s, above=[-1, -1, 0, -1, 1, 2]) + 3 * np.log(0.5), normal(y, A * s + w[group])),
    ),
    "chain with moves by row": (
        "y ~ dnorm(a*s*k, 1); q <- inv_logit(p*x); vector[N]:s ~ dmarkov(c(1 - q, q), c(0.4, 0.6)); k ~ dbern(0.5)",
        {"s": rows((1, 2)), "k": (0, 1)},
        lambda s, k: (
            chain(s, np.array([[[1 - q, q], [0.4, 0.6]] for q in expit(P * x)])) + np.log(0.5),
            normal(y, A * s * k),
        ),
    ),
    "chain written with lag": (
        "y ~ dnorm(a*s, 1); vector[N]:s ~ dbern(ifelse(lag(s, 1), 0.9, p))",
        {"s": rows((0, 1))},
        lambda s: (bern(s, np.where(np.r_[1, s[:-1]], 0.9, P)).sum(), normal(y, A * s)),
    ),
    "chain read from the row above": (
        "y ~ dnorm(a*s - lag(s, 0), 1); vector[N]:s ~ dmarkov(c(1 - p, p), c(0.4, 0.6))",
        {"s": rows((1, 2))},
        lambda s: (chain(s), normal(y, A * s - np.r_[0, s[:-1]])),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_sum_its_slope_the_draws_and_the_scores_equal_enumeration(case):
    text, choices, terms = CASES[case]
    combinations = list(itertools.product(*choices.values()))
    with np.errstate(divide="ignore"):
        priors, by_row = map(np.array, zip(*(terms(*each) for each in combinations), strict=True))
    joint = priors + by_row.sum(axis=1)
    model = model_of(text + PRIORS, DATA)
    assert densities(model, a=A, p=P)[0] == pytest.approx(logsumexp(joint), rel=1e-10)
    assert_native_agrees(model.space().objective(jacobian=True), np.array([0.3, -0.4]))

    left_out = [logsumexp(priors + np.delete(by_row, row, axis=1).sum(axis=1)) for row in range(N)]
    np.testing.assert_allclose(
        model.scorer(one_draw(a=A, p=P))(slice(None))[0], logsumexp(joint) - left_out, atol=1e-9
    )

    values = model.complete({"a": np.full(DRAWS, A), "p": np.full(DRAWS, P)})
    drawn = np.hstack([model.evaluate(name, values)[1] for name in choices])
    exact = np.array([np.hstack(each) for each in combinations])
    drawn, exact = ((each[:, :, None] * each[:, None]).reshape(len(each), -1) for each in (drawn, exact))
    weights = np.exp(joint - logsumexp(joint))
    error = np.sqrt(weights @ (exact - weights @ exact) ** 2 / DRAWS)
    assert (np.abs(drawn.mean(axis=0) - weights @ exact) <= 4.5 * error + 1e-9).all()


def test_a_prior_may_depend_on_a_discrete_parameter():
    text = "y ~ dnorm(b[g], 1); b[g] ~ dnorm(0, ifelse(z, 2, 0.1)); z[g] ~ dbern(0.25)"
    b = np.array([0.1, -1.0, 0.3])
    slab, spike = 0.25 * stats.norm.pdf(b, 0, 2), 0.75 * stats.norm.pdf(b, 0, 0.1)
    np.testing.assert_allclose(
        densities(model_of(text, DATA), b=b), [normal(y, b[group]).sum(), np.log(slab + spike).sum()]
    )
    same = model_of("y ~ dnorm(b[g], 1); b[g] ~ mixture(0.25, dnorm(0, 2), dnorm(0, 0.1))", DATA)
    np.testing.assert_allclose(densities(same, b=b), densities(model_of(text, DATA), b=b))


@pytest.mark.parametrize(
    "family",
    [
        "mixture(p, dpois(exp(a)), binomial(3, 0.5))",
        "mixture(c(p/2, 1 - p, p/2), dpois(exp(a)), dbinom(3, 0.5), dpois(exp(a)))",
        "mixture(p, poisson_lpmf(count | exp(a)), binomial_lpmf(count | 3, 0.5))",
    ],
)
def test_mixture(family):
    model = model_of(f"count ~ {family}{PRIORS}", DATA)
    chances = P * stats.poisson.pmf(count, np.exp(A)) + (1 - P) * stats.binom.pmf(count, 3, 0.5)
    assert densities(model, a=A, p=P)[0] == pytest.approx(np.log(chances).sum())
    if "lpmf" not in family:
        values = {"a": np.full(DRAWS, A), "p": np.full(DRAWS, P)}
        scenario, mean = model.scenario(values, np.random.default_rng(0)), P * np.exp(A) + 1.5 * (1 - P)
        simulated = scenario.simulate(slice(None))
        np.testing.assert_allclose(scenario.mean(slice(None)), mean)
        assert abs(simulated.mean() - mean) < 4.5 * simulated.std() / np.sqrt(simulated.size)
        assert model.outcome.discrete


COUNTS = np.array([5, 3, 6, 4, 5, 2, 3, 1, 2, 0, 1, 2])
CHANGE = "n ~ dpois(ifelse(t < k, a, b)); k ~ dcategorical(rep(1/12, 12)); c(a, b) ~ dgamma(2, 1)"


@pytest.mark.parametrize(("engine", "tolerance"), [("grid", 1e-3), ("ulam", 0.02), ("quap", 0.1)])
def test_each_engine_finds_the_exact_posterior_of_a_change_point(engine, tolerance):
    def marginal(part):
        return gammaln(2 + part.sum()) - (2 + part.sum()) * np.log(1 + len(part))

    exact = np.exp([marginal(COUNTS[:k]) + marginal(COUNTS[k:]) for k in range(12)])
    total, exact = exact.sum(), exact / exact.sum()
    fit = getattr(bayes_xl, engine)(CHANGE, {"n": COUNTS, "t": range(1, 13)})
    np.testing.assert_allclose([fit.probability(f"k == {k}") for k in (6, 8)], exact[[5, 7]], atol=tolerance)
    assert fit.precis().loc["k", "mean"] == pytest.approx(exact @ np.arange(1, 13), abs=6 * tolerance)
    assert np.isfinite(fit.waic()["WAIC"])
    if engine != "quap":
        assert evidence(fit.fit).log == pytest.approx(
            np.log(total / 12) - gammaln(COUNTS + 1).sum(), abs=2 * tolerance
        )


def test_a_given_grid_weighs_each_value_exactly():
    fit = bayes_xl.grid("y ~ dnorm(a*k, 1); k ~ dbern(0.3); a ~ dunif(0, 2)", {"y": y}, grid="a=0:2:3")
    joint = np.array([[np.exp(normal(y, a * k).sum() + bern(k, 0.3)) for k in (0, 1)] for a in (0, 1, 2)])
    assert fit.probability("k == 1") == pytest.approx(joint[:, 1].sum() / joint.sum())
    assert fit.precis().loc["k", "mean"] == pytest.approx(joint[:, 1].sum() / joint.sum())


@pytest.mark.parametrize("engine", ["grid", "quap", "ulam"])
def test_a_model_of_discrete_parameters_alone(engine):
    text = "positive ~ dbern(ifelse(sick, 0.99, 0.05)); sick ~ dbern(0.01)"
    fit = getattr(bayes_xl, engine)(text, {"positive": [1]})
    assert fit.probability("sick == 1") == pytest.approx(1 / 6, abs=1 / 4000)
    assert fit.predict()["mean"].item() == pytest.approx(0.05 + 0.94 / 6, abs=1 / 4000)
    assert list(fit.precis().index) == ["sick"] and len(fit.diagnose())
    assert fit.vcov().to_numpy().item() == pytest.approx(5 / 36, abs=1e-3)
    assert evidence(fit.fit).log == pytest.approx(np.log(0.0594))


def test_new_rows_carry_a_chain_on_from_the_last_fitted_state():
    text, choices, terms = CASES["chain"]
    joint = np.array([prior + by_row.sum() for prior, by_row in map(terms, choices["s"])])
    second = np.exp(joint - logsumexp(joint)) @ [s[-1] == 2 for s in choices["s"]]
    values = {"a": np.full(DRAWS, A), "p": np.full(DRAWS, P)}
    new = Table.from_python({"t": [7, 8, 9]})
    means = model_of(text + PRIORS, DATA).scenario(values, np.random.default_rng(0), new).mean(slice(None))
    wanted = [([1 - second, second] @ np.linalg.matrix_power(MOVES, ahead))[1] for ahead in (1, 2, 3)]
    np.testing.assert_allclose(means.mean(axis=0) / A, wanted, atol=4.5 * 0.5 / np.sqrt(DRAWS))


def test_a_fitted_group_keeps_its_value_and_a_new_one_is_drawn():
    model, values = (
        model_of(CASES["occupancy"][0] + PRIORS, DATA),
        {"a": np.zeros(DRAWS), "p": np.full(DRAWS, P)},
    )
    new = Table.from_python({"g": ["a", "new"]})
    means = model.scenario(values, np.random.default_rng(0), new).mean(slice(None)).mean(axis=0)
    np.testing.assert_allclose(means / 1.5, [1, P], atol=4.5 * 0.5 / np.sqrt(DRAWS))


def test_new_rows_are_classified_by_the_other_outcomes_that_they_have():
    text = "y ~ dnorm(z, 1); x ~ dnorm(a*z, 1); g ~ dcategorical(softmax(c(0, z, 0))); vector[N]:z ~ dbern(p)"
    new = Table.from_python({"x": [2, None], "g": ["a", "b"]})
    values = {"a": np.full(DRAWS, A), "p": np.full(DRAWS, P)}
    means = model_of(text + PRIORS, DATA).scenario(values, np.random.default_rng(0), new).mean(slice(None))
    odds = np.log(P / (1 - P) * 3 / (2 + np.e)) + np.array([normal(2, A) - normal(2), 1])
    np.testing.assert_allclose(means.mean(axis=0), expit(odds), atol=4.5 * 0.5 / np.sqrt(DRAWS))


def test_a_saved_definition_agrees_with_the_draws_of_each_row_which_the_table_leaves_out():
    fit = bayes_xl.ulam(CASES["zero inflation"][0] + PRIORS + "; gq> active <- sum(z)", DATA)
    assert list(fit.precis().index) == ["a", "p", "active"]
    np.testing.assert_array_equal(fit.draws("z").sum(axis=-1), fit.draws("active"))


def test_a_blank_outcome_leaves_its_state_in_the_chain():
    text, choices, terms = CASES["chain"]
    model = model_of(text + PRIORS, DATA | {"y": np.where(t == 3, np.nan, y)})
    joint = [prior + np.delete(by_row, 2).sum() for prior, by_row in map(terms, choices["s"])]
    assert densities(model, a=A, p=P)[0] == pytest.approx(logsumexp(joint))
    assert 'Left out 1 blank of "y"' in model.notes[0]


def test_an_observed_chain_counts_its_moves():
    s = np.array([1, 1, 2, 2, 1, 2])
    model = model_of("s ~ dmarkov(c(1 - p, p), c(0.4, 0.6)); p ~ dbeta(1, 1)", {"s": s})
    assert densities(model, p=P)[0] == pytest.approx(chain(s))


@pytest.mark.parametrize(
    ("prior", "switches"),
    [
        ("mu ~ dnorm(0, 2)", True),
        ("vector[2]:mu ~ dnorm(0, 2)", True),
        ("ordered[2]:mu ~ dnorm(0, 2)", False),
        ("vector[2]:mu ~ dnorm(c(-1, 1), 2)", False),
    ],
)
def test_labels_that_can_switch_get_the_ordered_form(prior, switches):
    text = f"y ~ dnorm(mu[z], 1); vector[N]:z ~ dcategorical(w); simplex[2]:w ~ dirichlet(2); {prior}"
    assert any("ordered[2]:mu ~ dnorm(0, 2)" in note for note in model_of(text, DATA).notes) == switches


@pytest.mark.parametrize(
    "text",
    [
        "y ~ dnorm(a*sum(z), 1); vector[N]:z ~ dbern(p)",
        "y ~ dnorm(a*z + lag(z, 0), 1); vector[N]:z ~ dbern(p)",
        "y ~ dnorm(z[g] + w[h], a); z[g] ~ dbern(p); w[h] ~ dbern(p)",
        "y ~ dnorm(a*max(t, i)*max(t, j)*max(t, k), 1); c(i, j, k) ~ dbinom(300, p)",
    ],
)
def test_an_exponential_sum_is_refused_with_a_remedy(text):
    t = np.arange(1600)
    with pytest.raises(LimitError, match=r"use dmarkov|make one continuous"):
        model_of(text + PRIORS, {"y": np.sin(t), "t": t, "g": t % 40, "h": t // 40})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("y ~ dnorm(cuont, 1); cuont ~ dbern(0.5)", 'Did you mean "count"'),
        ("y | buy == 1 ~ dnorm(0, 1); buy ~ dbern(0.5)", '"buy" is not in the data'),
        ("y ~ dnorm(k, 1); k ~ dpois(3)", "dbern, dbinom or dcategorical"),
        ("y ~ dnorm(m[z], 1); vector[N]:z ~ dbern(0.5); vector[2]:m ~ dnorm(0, 1)", 'asks for "0"'),
        ("y ~ dnorm(s, 1); s ~ dmarkov(c(0.5, 0.5), c(0.5, 0.5))", r"vector\[N\]:s ~ dmarkov"),
        ("y ~ dnorm(s, 1); vector[N]:s ~ dmarkov(c(0.5, 0.5))", "from each of 2 to"),
        ("y ~ dnorm(s, 1); vector[N]:s ~ dmarkov(c(0.5, 0.6), c(0.5, 0.5))", "add up to 1"),
        ("y ~ dnorm(s, 1); vector[N]:s ~ dmarkov(c(0.5, 0.5, 0), c(0.5, 0.5, 0))", "2 elements"),
        ("y ~ dnorm(s, 1); vector[N]:s ~ dmarkov(0.2, 0.7)", "vector"),
        ("y ~ dnorm(k, 1); k ~ dcategorical(w); w ~ dirichlet(1)", r"simplex\[3\]:w"),
        ("y ~ dnorm(b, 1); b ~ dunif(0, k + 1); k ~ dbern(0.5)", "bounds"),
        ("y ~ mixture(0.5, dnorm(a, 1), dpois(2)); a ~ dnorm(0, 1)", "counts with continuous"),
        ("y ~ mixture(0.5, dexp(a), dexp(2)); a ~ dexp(1)", "no component"),
        ("y ~ mixture(0.5, dnorm(a, 1)); a ~ dnorm(0, 1)", "two distributions"),
    ],
)
def test_mistakes(text, message):
    with pytest.raises(BayesError, match=message):
        model_of(text, DATA)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        (CASES["mixture"][0], 'discrete parameter "z"'),
        (CASES["chain"][0], "dmarkov"),
        ("y ~ mixture(p, dnorm(a, 1), dnorm(0, 1))", "mixture"),
    ],
)
def test_the_export_to_stan_refuses_by_name(text, named):
    model = model_of(text + PRIORS, DATA)
    with pytest.raises(BayesError, match=f"{named}.* can't be exported"):
        stan_program(model.resolved, model.lowering)
