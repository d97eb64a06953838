"""Each form of the language, against the same density written with SciPy."""

import numpy as np
import pytest
from scipy import special, stats

from bayes_xl.errors import BayesError
from bayes_xl.model import PseudoLikelihood
from bayes_xl.native import compile_density
from bayes_xl.table import Extra, Table
from tests.model.binding import densities, labels, model_of, one_draw
from tests.native.checks import assert_native_agrees

rng = np.random.default_rng(5)
N = 40
x, y, w = rng.normal(size=(3, N))
group, other = np.arange(N) % 4, np.arange(N) % 3
count, rating, flag = rng.poisson(3, N), np.arange(N) % 5 + 1, (np.arange(N) % 3 == 0) * 1
region = np.array(["West", "East", "north", "South"])[group]
by_name = np.array([3, 0, 1, 2])[group]
X = rng.normal(size=(N, 3))
D = np.abs(np.subtract.outer(*[np.array([0.0, 1.0, 2.5, 4.0])] * 2))
gaps = np.where(np.isin(np.arange(N), [3, 8]), np.nan, x)
DATA = {"x": x, "y": y, "w": w, "g": group + 1, "h": other * 3, "n": count, "r": rating, "d": flag}
DATA |= {"region": region, "u": np.array([0.5, -1, 2, 0])[group], "X": X, "D": D, "B": gaps, "t": np.exp(y)}
normal = stats.norm.logpdf


def covariance(rho, scales):
    return rho * np.outer(scales, scales)


def lkj2(rho, eta):
    return stats.beta.logpdf((rho[0, 1] + 1) / 2, eta, eta) - np.log(2)


def ordered(rating, phi, cuts):
    below = special.expit(np.r_[-np.inf, cuts, np.inf] - phi[:, None])
    return np.log(np.diff(below)[np.arange(len(phi)), rating - 1])


def filled(values):
    column = gaps.copy()
    column[[3, 8]] = values
    return column


# text: (log likelihood of each row, log prior)
MODELS = {
    "y ~ dnorm(2*mu, s); mu <- a + b*x; c(a, b) ~ dnorm(0, 2); s ~ dcauchy(0, 1)": lambda a, b, s: (
        normal(y, 2 * (a + b * x), s), normal([a, b], 0, 2).sum() + stats.cauchy.logpdf(s)),
    "y ~ dnorm(a[region] + b[h]*x, s[region]); a ~ dnorm(0, 1); b[h] ~ dflat(); s[region] ~ dexp(2)": lambda a, b, s: (
        normal(y, a[by_name] + b[other] * x, s[by_name]), normal(a).sum() + stats.expon.logpdf(s, scale=0.5).sum()),
    "y ~ dnorm(a + b*x, t); c(a, b) ~ dflat()": lambda a, b: (normal(y, a + b * x, np.exp(y)), 0),
    "y ~ dnorm(a, s); log(s) <- b*x; c(a, b) ~ dflat()": lambda a, b: (normal(y, a, np.exp(b * x)), 0),
    "t ~ dlnorm(a + X %*% b, s); a ~ dflat(); vector[3]:b ~ dlaplace(0, s); s ~ dunif(0, 9)": lambda a, b, s: (
        stats.lognorm.logpdf(np.exp(y), s, scale=np.exp(a + X @ b)), stats.laplace.logpdf(b, 0, s).sum() - np.log(9)),
    "y ~ dstudent(nu, b[1] + b[2]*standardize(x)^2, 1); b ~ dnorm(0, 1); nu ~ dgamma(2, .1)": lambda b, nu: (
        stats.t.logpdf(y, nu, b[0] + b[1] * stats.zscore(x, ddof=1) ** 2), normal(b).sum() + stats.gamma.logpdf(nu, 2, scale=10)),
    "y ~ dnorm(a[g], 1); a[g] ~ dnorm(m + k*u, tau); c(m, k) ~ dflat(); tau ~ dflat()": lambda a, m, k, tau: (
        normal(y, a[group]), normal(a, m + k * np.array([0.5, -1, 2, 0]), tau).sum()),
    "y ~ dnorm(a[g], 1); a[g] <- m + z[g]*u; z[g] ~ dnorm(0, 1); m ~ dflat()": lambda z, m: (
        normal(y, m + z[group] * DATA["u"]), normal(z).sum()),
    'd ~ dbern(p); probit(p) <- a + b*(region == "east"); c(a, b) ~ dflat()': lambda a, b: (
        stats.bernoulli.logpmf(flag, special.ndtr(a + b * (region == "East"))), 0),
    "d ~ dbinom(1, p); cloglog(p) <- a[interaction(g, d)] - 1; a ~ dflat()": lambda a: (
        stats.bernoulli.logpmf(flag, 1 - np.exp(-np.exp(a[group + 4 * flag] - 1))), 0),
    "n ~ dpois(t*exp(a[g])); a[g] ~ dflat()": lambda a: (stats.poisson.logpmf(count, np.exp(y + a[group])), 0),
    "n ~ dzipois(p, l); log(l) <- ifelse(x > 0, a*log(x), b); c(a, b) ~ dflat(); p ~ dbeta(2, 3)": lambda a, b, p: (
        np.log(p * (count == 0) + (1 - p) * stats.poisson.pmf(count, np.where(x > 0, np.abs(x) ** a, np.exp(b)))), stats.beta.logpdf(p, 2, 3)),
    "t ~ dgamma(k, rate); c(k, rate) ~ dflat()": lambda k, rate: (stats.gamma.logpdf(np.exp(y), k, scale=1 / rate), 0),
    "t | d == 1 ~ dweibull(k, s); t | d == 0 ~ custom(weibull_lccdf(!Y | k, s)); c(k, s) ~ dflat()": lambda k, s: (
        np.where(flag, stats.weibull_min.logpdf(np.exp(y), k, scale=s), stats.weibull_min.logsf(np.exp(y), k, scale=s)), 0),
    "y ~ custom(log_mix(p, normal_lpdf(!Y | m[1], 1), normal_lpdf(!Y | m[2], s))); ordered[2]:m ~ dnorm(0, 3); c(p, s) ~ dflat()": lambda m, p, s: (
        np.logaddexp(np.log(p) + normal(y, m[0]), np.log1p(-p) + normal(y, m[1], s)), normal(m, 0, 3).sum()),
    "r ~ dordlogit(b*sum(steps[1:g]), cuts); vector[4]:steps <<- append_row(0, delta); simplex[3]:delta ~ dirichlet(c(1, 2, 3)); b ~ dflat(); cuts ~ dnorm(0, 2)": lambda delta, b, cuts: (
        ordered(rating, b * np.r_[0, delta.cumsum()][group], cuts), stats.dirichlet.logpdf(delta, [1, 2, 3]) + normal(cuts, 0, 2).sum()),
    "region ~ dcategorical(softmax(0, a*x, b, a + b)); c(a, b) ~ dflat()": lambda a, b: (
        special.log_softmax(np.column_stack(np.broadcast_arrays(0, a * x, b, a + b)), axis=1)[np.arange(N), by_name], 0),
    "g ~ dcategorical(p); p ~ dirichlet(rep(2, 4))": lambda p: (np.log(p[group]), stats.dirichlet.logpdf(p, [2] * 4)),
    "y ~ dnorm(a[g] + b[g]*x, 1); c(a, b)[g] ~ multi_normal(c(m, 0), R, s); m ~ dflat(); s ~ dflat(); R ~ lkj_corr(3)": lambda a, b, m, s, R: (
        normal(y, a[group] + b[group] * x), stats.multivariate_normal.logpdf(np.c_[a, b], [m, 0], covariance(R, s)).sum() + lkj2(R, 3)),
    "y ~ dnorm(v[g, 1] + v[g, 2]*x, 1); vector[2]:v[g] ~ multi_normal(0, R, s); s ~ dflat(); R ~ dlkjcorr(1)": lambda v, s, R: (
        normal(y, v[group, 0] + v[group, 1] * x), stats.multivariate_normal.logpdf(v, [0, 0], covariance(R, s)).sum() + lkj2(R, 1)),
    "y ~ dnorm(v[g, 3], 1); matrix[g, 3]:v <- compose_noncentered(s, L, Z); matrix[3, g]:Z ~ dflat(); vector[3]:s ~ dflat(); cholesky_factor_corr[3]:L ~ lkj_corr_cholesky(1)": lambda Z, s, L: (
        normal(y, (np.diag(s) @ L @ Z).T[group, 2]), np.log(L[1, 1]) - np.log(np.pi**2 / 2)),
    "y ~ dnorm(k[g], 1); vector[4]:k ~ multi_normal(0, cov_GPL1(D, e, rho, .01)); c(e, rho) ~ dflat()": lambda k, e, rho: (
        normal(y, k[group]), stats.multivariate_normal.logpdf(k, cov=e * np.exp(-rho * D) + 0.01 * np.eye(4))),
    "y ~ dnorm(X %*% b + round(x) - median(x), 1); b ~ dnorm(0, 1)": lambda b: (normal(y, X @ b + x.round() - np.median(x)), normal(b).sum()),
    "y ~ dnorm(a[g, h], 1); a[g, h] ~ dnorm(m[g] + k[h], 2); m[g] ~ dflat(); k[h] ~ dflat()": lambda a, m, k: (
        normal(y, a[group, other]), normal(a, m[:, None] + k, 2).sum()),
    "y ~ dnorm(z, .5); vector[40]:z ~ dnorm(b*x, s); c(b, s) ~ dflat()": lambda z, b, s: (normal(y, z, 0.5), normal(z, b * x, s).sum()),
    "y ~ dnorm(b[1] + b[2]*x, 1); b[1] ~ dnorm(0, 5); b[2] ~ dexp(1)": lambda **b: (
        normal(y, b["b[1]"] + b["b[2]"] * x), normal(b["b[1]"], 0, 5) - b["b[2]"]),
    "ly ~ dnorm(a*x, 1); ly <- log(t); x <- x - mean(x); a ~ dunif(0, top); top ~ dexp(1)": lambda a, top: (
        normal(y, a * (x - x.mean())), -np.log(top) - top),
}  # fmt: skip


def random_values(model, seed=0):
    space = model.space()
    point = np.random.default_rng(seed).normal(0, 0.5, (1, space.size))
    return {name: values[0] for name, values in space.constrain(point).items()}


@pytest.mark.parametrize("text", MODELS)
def test_likelihood_prior_and_pointwise_match_scipy(text):
    model = model_of(text, DATA)
    values = random_values(model)
    by_row, log_prior = MODELS[text](**values)
    np.testing.assert_allclose(densities(model, **values), [by_row.sum(), log_prior], rtol=1e-10, atol=1e-12)
    np.testing.assert_allclose(model.scorer(one_draw(**values))(slice(5, 30))[0], by_row[5:30], rtol=1e-10)


def free_coordinates(model, values):
    """The elements that a density is over: not a simplex's last, and only a correlation's lower ones."""
    parts = []
    for quantity in model.parameters:
        array = values[quantity.name]
        if quantity.kind == "simplex":
            array = array[..., :-1]
        elif "corr" in quantity.kind:
            array = array[:, *np.tril_indices(quantity.shape[0], -1)]
        parts.append(array.reshape(len(array), -1))
    return np.hstack(parts)


LARGE = """y ~ dnorm(v[h, 1] + v[h, 7]*x, 1); vector[7]:v[h] ~ multi_normal(m, R, s); m ~ dnorm(0, 1)
    s ~ dexp(1); R ~ lkj_corr(2)"""
BOUNDED_ORDER = (
    "y ~ dnorm(m[g] + k[h], 1); ordered[4]:m ~ dunif(-2, 3); vector[h]:k ~ dstudent(4, m[1], s); s ~ dexp(1)"
)


BOUNDED_HIERARCHIES = [
    f"{likelihood}; v[g] ~ {prior}; m ~ dbeta(2, 2); s ~ dexp(1)"
    for likelihood, priors in {
        "d ~ dbern(v[g])": ["dbeta(m, s)", "dbeta2(m, 1e5*s)", "dnorm(m, s)", "dlogis(3*m, s)"],
        "n ~ dpois(v[g])": [
            *("dgamma(s, m)", "dgamma2(m, 1e-5*s)", "dlnorm(m, s)", "dweibull(s, m)"),
            *("dnorm(m - 3, s)", "dstudent(3, m, s)", "dhalfnorm(m, s)", "dhalfcauchy(0, m*s)"),
        ],
    }.items()
    for prior in priors
]


@pytest.mark.parametrize("text", BOUNDED_HIERARCHIES)
def test_a_bounded_prior_with_an_unknown_spread_is_a_hierarchy(text):
    assert model_of(text, DATA).hierarchies == ("v",)


@pytest.mark.parametrize("text", [*MODELS, LARGE, BOUNDED_ORDER, *BOUNDED_HIERARCHIES])
def test_the_sampled_density_is_the_natural_one_times_the_jacobian(text):
    model, generator = model_of(text, DATA), np.random.default_rng(1)
    shapes = {quantity.name: quantity.shape for quantity in model.parameters}
    pairs = {
        name: PseudoLikelihood(
            generator.exponential(2, shapes[name]), *generator.normal(size=(2, *shapes[name]))
        )
        for name in model.hierarchies
    }
    space = model.space(pairs)
    u = generator.normal(0, 0.5, space.size)
    pushes = np.eye(space.size) * 1e-6
    above, below = (free_coordinates(model, space.constrain(u + sign * pushes)) for sign in (1, -1))
    values = space.constrain(u[None])
    wanted = sum(densities(model, **values)) + np.linalg.slogdet((above - below) / 2e-6)[1]
    assert compile_density(space.objective(jacobian=True))(u)[0] == pytest.approx(wanted, abs=1e-6)
    np.testing.assert_allclose(space.unconstrain(values)[0], u, atol=1e-9)
    assert_native_agrees(space.objective(jacobian=True), u)
    assert np.isfinite(compile_density(space.objective(jacobian=True))(space.start())[0])


def test_blanks_are_imputed_in_row_order():
    model = model_of("y ~ dnorm(b*B, 1); B ~ dnorm(k*w, 2); c(b, k) ~ dflat()", DATA)
    assert labels(model) == ["B_impute[1]", "B_impute[2]", "b", "k"]
    column = filled([0.3, -0.7])
    wanted = normal(y, 0.5 * column).sum() + normal(column, 0.2 * w, 2).sum()
    assert sum(densities(model, B_impute=[0.3, -0.7], b=0.5, k=0.2)) == pytest.approx(wanted)
    assert "row 4" in model.notes[0]


def test_two_outcomes_in_one_multi_normal_with_blanks():
    model = model_of(
        "c(y, B) ~ multi_normal(c(a*w, 1), R, s); a ~ dflat(); s ~ dflat(); R ~ lkj_corr(1)", DATA
    )
    rho, s = np.array([[1, 0.4], [0.4, 1]]), np.array([1.5, 0.7])
    residuals = np.c_[y - 0.2 * w, filled([0.3, -0.7]) - 1]
    wanted = stats.multivariate_normal.logpdf(residuals, cov=covariance(rho, s)).sum()
    assert densities(model, B_impute=[0.3, -0.7], a=0.2, s=s, R=rho)[0] == pytest.approx(wanted)


def test_a_column_as_one_multi_normal():
    data = {"y": y[:4], "x": x[:4], "D": D}
    model = model_of(
        "y ~ multi_normal(mu, K); mu <- a*x; K <- cov_GPL2(D, e, 1, .1); c(a, e) ~ dflat()", data
    )
    wanted = stats.multivariate_normal.logpdf(y[:4], 0.3 * x[:4], 2 * np.exp(-(D**2)) + 0.1 * np.eye(4))
    assert densities(model, a=0.3, e=2)[0] == pytest.approx(wanted)


def test_text_labels_reach_a_matrix_through_its_headers():
    headers = ("West", "East", "north", "South")
    table = Table.from_python({"y": y, "region": region})
    table = Table(table.rows, table.columns, {"D": Extra("D", D, headers)})
    k, kernel = np.array([0.1, -0.4, 0.9, 0.3]), np.exp(-(D**2)) + 0.1 * np.eye(4)
    wanted = normal(y, k[group]).sum(), stats.multivariate_normal.logpdf(k, cov=kernel)
    text = "y ~ dnorm(k[region], 1); {} ~ multi_normal(0, cov_GPL2(D, 1, 1, .1))"
    assert densities(model_of(text.format("vector[4]:k"), table), k=k) == pytest.approx(wanted)
    assert densities(model_of(text.format("k[region]"), table), k=k[[1, 2, 3, 0]]) == pytest.approx(wanted)


def test_a_custom_line_may_take_logs_in_the_rows_of_its_condition():
    model = model_of("y | x > 0 ~ custom(normal_lpdf(!Y | a*log(x), 1)); a ~ dflat()", DATA)
    by_row = normal(y[x > 0], 0.7 * np.log(x[x > 0]))
    assert densities(model, a=0.7)[0] == pytest.approx(by_row.sum())
    np.testing.assert_allclose(model.scorer(one_draw(a=0.7))(slice(None))[0], by_row)


def test_numbers_as_data_and_a_probability_of_one():
    model = model_of("W ~ dbinom(N, p); p ~ dunif(0, 1)", {"W": 3, "N": 3})
    assert densities(model, p=1.0) == (0, 0)
    assert densities(model, p=0.4)[0] == pytest.approx(3 * np.log(0.4))
    assert densities(model, p=1.2)[1] == -np.inf


def test_an_argument_outside_its_domain_has_no_density():
    model = model_of("n ~ dbinom(1, a + b); c(a, b) ~ dnorm(0, 1)", {"n": [1, 1]})
    assert densities(model, a=0.9, b=0.9)[0] == -np.inf


def test_two_columns_share_the_labels_of_an_inferred_vector():
    data = {"y": [1.0, 2.0], "home": ["b", "c"], "away": ["a", "B"]}
    model = model_of("y ~ dnorm(s[home] - s[away], 1); s ~ dnorm(0, 1)", data)
    assert labels(model) == ["s[a]", "s[b]", "s[c]"]
    assert densities(model, s=[0, 1, 3])[0] == pytest.approx(2 * normal(0))


@pytest.mark.parametrize("mean", ["sqrt(a*x)*h", "(x/a)^h", "pow(x*a, 0.3)*h"])
def test_a_dose_of_zero_adds_nothing_to_the_gradient(mean):
    def slope(**data):
        model = model_of(f"y ~ dnorm({mean}, 1); c(a, h) ~ dexp(1)", data)
        return compile_density(model.space().objective(jacobian=True))(np.array([0.3, -0.5]))[1]

    np.testing.assert_allclose(slope(x=[0, 1, 4], y=[7, 1, 2]), slope(x=[1, 4], y=[1, 2]))


def test_merge_missing_imputes_as_a_joint_line_does():
    rest = "y ~ dnorm(b*{}, 1); c(a, b) ~ dflat(); s ~ dflat(); R ~ lkj_corr(1)"
    ours = model_of(f"c(w, B) ~ multi_normal(c(a, 1), R, s); {rest.format('B')}", DATA)
    pasted = f"""WB ~ multi_normal(c(a, 1), R, s); matrix[40,2]:WB <<- append_col(w, filled)
        vector[40]:filled <- merge_missing(B, B_impute); {rest.format("filled")}"""
    theirs, values = model_of(pasted, DATA), random_values(ours)
    assert labels(theirs) == labels(ours)
    assert densities(theirs, **values) == pytest.approx(densities(ours, **values))


@pytest.mark.parametrize("prior", ["dbeta2(0.3, k)", "dgamma(k, k)"])
@pytest.mark.parametrize("k", [1e12, 1e17, 1e60])
def test_a_hierarchy_keeps_its_digits_however_tight_it_is(prior, k):
    """Noise there would pass for a peak."""
    model = model_of(f"vector[2]:v ~ {prior}; log(k) <- lk; lk ~ dflat()", {})
    height, gradient = compile_density(model.space({"v": PseudoLikelihood()}).objective(jacobian=True))(
        np.array([1.0, -2.0, np.log(k)])
    )
    assert height == pytest.approx(normal([1, -2]).sum(), abs=1e-4)
    assert gradient == pytest.approx([-1, 2, 0], abs=1e-4)


@pytest.mark.parametrize(
    "line",
    [
        "dcategorical(softmax(0, a + X %*% b, X[, 1]))",
        "categorical_logit(c(0, a + X %*% b, X[, 1]))",
        "dcategorical(softmax(0, a + X %*% b, X[i, 1]))",
    ],
)
def test_a_vector_as_long_as_the_data_gives_each_row_one_score(line):
    model, b = model_of(f"k ~ {line}; c(a, b) ~ dflat()", {"k": other + 1, "X": X}), np.array([1, -2, 0.5])
    scores = special.log_softmax(np.column_stack([0 * x, 0.3 + X @ b, X[:, 0]]), axis=1)
    assert densities(model, a=0.3, b=b)[0] == pytest.approx(scores[np.arange(N), other].sum())


def test_softmax_of_a_matrix_is_by_row():
    model = model_of("k ~ dcategorical(softmax(b*X)); b ~ dflat()", {"k": other + 1, "X": X})
    wanted = special.log_softmax(2 * X, axis=1)[np.arange(N), other].sum()
    assert densities(model, b=2)[0] == pytest.approx(wanted)


def test_a_start_before_a_step_for_each_row_is_one_vector():
    text = "y ~ dnorm(w[t], 1); w <<- cumulative_sum(c(w0, z)); vector[N]:z ~ dflat(); w0 ~ dflat()"
    model = model_of(text, {"y": y, "t": np.arange(2, N + 2)})
    assert densities(model, z=x, w0=2)[0] == pytest.approx(normal(y, 2 + x.cumsum()).sum())


def test_a_lone_latent_score_lines_up_or_is_refused():
    text, data = "k ~ {}(0, z)); vector[N]:z ~ dflat()", {"k": flag + 1}
    wanted = stats.bernoulli.logpmf(flag, special.expit(x)).sum()
    assert densities(model_of(text.format("dcategorical(softmax"), data), z=x)[0] == pytest.approx(wanted)
    with pytest.raises(BayesError, match="41 categories"):
        model_of(text.format("categorical_logit(c"), data)


@pytest.mark.parametrize(
    ("text", "phi"),
    [
        ("n ~ dgampois(m, 2); {}", 2),
        ("n ~ dgampois(mu=m, scale=2); {}", 1.5),
        ("quap(alist(n ~ dgampois(m, (1 + 1)), {}), data=d)", 1.5),
        ("f <- alist(n ~ dgampois(mu=m, 2), {}); map(f, data=d)", 1.5),
        ("ulam(alist(n ~ dgampois(m, scale=2), {}), data=d)", 2),
    ],
)
def test_dgampois_has_a_scale_where_r_gives_it_one(text, phi):
    model = model_of(text.format("m ~ dflat()"), DATA)
    wanted = stats.nbinom.logpmf(count, phi, phi / (phi + 3)).sum()
    for each in (model, model_of("\n".join(model.program.lines), DATA)):
        assert densities(each, m=3)[0] == pytest.approx(wanted)


@pytest.mark.parametrize(
    ("linked", "plain"),
    [
        ("n ~ binomial_logit(20, a*x)", "n ~ dbinom(20, inv_logit(a*x))"),
        ("d ~ bernoulli_logit(a)", "d ~ dbern(inv_logit(a))"),
        ("n ~ poisson_log(a)", "n ~ dpois(exp(a))"),
        ("n ~ custom(poisson_log_lpmf(!Y | a))", "n ~ dpois(exp(a))"),
    ],
)
def test_a_family_on_the_scale_of_its_link(linked, plain):
    ours, theirs = (model_of(f"{line}; a ~ dnorm(0, 1)", DATA) for line in (linked, plain))
    assert densities(ours, a=-0.7) == pytest.approx(densities(theirs, a=-0.7))
