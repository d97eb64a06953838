"""`lag`, running totals and latent series, against plain loops and a Kalman filter."""

import json
import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.interpolate import BSpline

import bayes_xl
from bayes_xl.errors import BayesError
from bayes_xl.model import PseudoLikelihood
from bayes_xl.native import compile_density
from bayes_xl.table import Table
from bayes_xl.table.cells import Origin, Range
from tests.model.binding import densities, model_of, one_draw
from tests.native.checks import assert_native_agrees
from tests.support import assert_sampled_agrees, monte_carlo_errors, shared

rng = np.random.default_rng(15)
N = 24
x, y = rng.normal(size=(2, N))
g = rng.choice(["a", "b", "c"], N)
DATA = {"x": x, "y": y, "g": g}
EVERY_ROW = slice(None)
DRAWS = 20_000


def loop(step, first, k=1, groups=None, rows=N):
    """v[t] = step(t, v[t - k] of the same group), with `first` for the rows that have none."""
    values, seen = [], {}
    for t in range(rows):
        earlier = seen.setdefault(None if groups is None else groups[t], [])
        start = np.broadcast_to(first, k)[min(len(earlier), k - 1)]
        values.append(step(t, earlier[-k] if len(earlier) >= k else start))
        earlier.append(values[-1])
    return np.array(values)


def holt_winters(a):
    level, season, means = 1.0, [0.5, -1, 0.5], []
    for t in range(N):
        means.append(level + season[t])
        season.append(season[t] + 0.2 * (y[t] - means[-1]))
        level += a * (y[t] - means[-1])
    return np.array(means)


MEANS = {
    "mu <- a*lag(y, 7)": lambda a: a * np.r_[7, y[:-1]],
    "mu <- lag(x, a*x, 3)": lambda a: np.r_[a * x[:3], x[:-3]],
    "mu <- x + a*lag(mu, 2)": lambda a: loop(lambda t, v: x[t] + a * v, 2),
    "mu <- a*u; u <- x + 0.5*lag(u, 0)": lambda a: a * loop(lambda t, v: x[t] + 0.5 * v, 0),
    "mu <- x + a*lag(mu, c(1, 2), 2, by=g)": lambda a: loop(lambda t, v: x[t] + a * v, [1, 2], 2, g),
    "log(mu) <- x - a*lag(mu, 1)": lambda a: loop(lambda t, v: np.exp(x[t] - a * v), 1),
    "mu <- x + a*lag(lag(mu, 0), 0)": lambda a: loop(lambda t, v: x[t] + a * v, 0, 2),
    "mu <- cumulative_sum(a*x)": lambda a: a * x.cumsum(),
    "mu <- lag(l, 1) + s0; s0 <- lag(s, c(.5, -1, .5), 3); e <- y - mu; l <- lag(l, 1) + a*e; s <- s0 + .2*e": holt_winters,
}  # fmt: skip


@pytest.mark.parametrize("lines", MEANS)
def test_a_recursion_equals_its_loop_and_new_rows_carry_it_on(lines):
    text, means = f"y ~ dnorm(mu, 1); a ~ dflat(); {lines}", MEANS[lines](0.6)
    model = model_of(text, DATA)
    assert densities(model, a=0.6)[0] == pytest.approx(stats.norm.logpdf(y, means).sum())
    np.testing.assert_allclose(model.scorer(one_draw(a=0.6))(slice(None))[0], stats.norm.logpdf(y, means))
    assert_native_agrees(model.space().objective(jacobian=True), np.array([0.6]))
    for cut in (2, 17):
        head, tail = (
            {name: column[part] for name, column in DATA.items()} for part in (slice(cut), slice(cut, None))
        )
        scenario = model_of(text, head).scenario(one_draw(a=0.6), rng, Table.from_python(tail))
        np.testing.assert_allclose(scenario.mean(EVERY_ROW)[0], means[cut:])


LAGGED = {"{}": lambda v, r: v, "y - {}": lambda v, r: r["y"] - v, "b*{}": lambda v, r: r["b"] * v, "sin({})": lambda v, r: np.sin(v)}  # fmt: skip
FORMS = {
    "x + a*{}": lambda v, r: r["x"] + r["a"] * v,
    "tanh({} + b)": lambda v, r: np.tanh(v + r["b"]),
    "{}/(2 + b^2)": lambda v, r: v / (2 + r["b"] ** 2),
    "ifelse(x > 0, a*{}, b)": lambda v, r: r["a"] * v if r["x"] > 0 else r["b"],
}


@pytest.mark.parametrize("seed", range(25))
def test_generated_recursions_match_a_loop_and_finite_differences(seed):
    choose = random.Random(seed)
    names, lines, steps = ["u", "v", "w"][: choose.randint(1, 3)], [], []
    for at, name in enumerate(names):
        source, k, by = choose.choice(names), choose.randint(1, 3), choose.random() < 0.3
        inner, first, form, other = map(choose.choice, ([*LAGGED], "abx", [*FORMS], ["a", *names[:at]]))
        lag = f"lag({inner.format(source)}, {first}, {k}{', by=g' * by})"
        lines.append(f"{name} <- {form.format(lag)} + b*{other}")
        steps.append((name, source, k, by, inner, first, form, other))
    model = model_of(f"y ~ dnorm({names[-1]}, 1); c(a, b) ~ dflat(); {'; '.join(lines)}", DATA)

    def height(a, b):
        rows = []
        for t in range(N):
            row = {"a": a, "b": b, "x": x[t], "y": y[t]}
            for name, source, k, by, inner, first, form, other in steps:
                above = [each for at, each in enumerate(rows) if not by or g[at] == g[t]]
                lagged = LAGGED[inner](above[-k][source], above[-k]) if len(above) >= k else row[first]
                row[name] = FORMS[form](lagged, row) + b * row[other]
            rows.append(row)
        return stats.norm.logpdf(y, [row[names[-1]] for row in rows]).sum()

    point = np.array([0.4, -0.3])
    value, gradient = compile_density(model.space().objective(jacobian=True))(point)
    slopes = [(height(*point + step) - height(*point - step)) / 2e-6 for step in np.eye(2) * 1e-6]
    np.testing.assert_allclose([value, *gradient], [height(*point), *slopes], rtol=1e-6, atol=1e-6)


SERIES = [
    "y ~ dnorm(m + b*x, s); vector[N]:m ~ dnorm(lag(m, b), tau)",
    "y ~ dstudent(4, m, s); vector[24]:m ~ dnorm(mu, tau); mu <- x + b*lag(m, 0, by=g)",
    "y ~ dnorm(b, s*m); vector[N]:m ~ dlnorm(log(lag(m, 1)), tau)",
    "y ~ dnorm(m, s); vector[N]:m ~ dstudent(3, b*sin(lag(m, 0)) + lag(m, 0, 2), tau*exp(lag(m, 0)/9))",
    "y ~ dnorm(m, s); vector[N]:m ~ dnorm(lag(m + d, b), tau); vector[N]:d ~ dnorm(lag(d, 0), 0.1)",
    "y ~ dnorm(m + d, s); vector[N]:m ~ dnorm(lag(d, b), tau); vector[N]:d ~ dnorm(lag(m, 0)/2, 1)",
    "y ~ dnorm(m, s); vector[N]:m ~ dnorm(e, tau); e <- lag(b*m + e/2, 0)",
]
SCALES = "; b ~ dnorm(0, 1); c(s, tau) ~ dexp(1)"


@pytest.mark.parametrize("text", SERIES)
def test_a_series_is_reparameterised_with_its_jacobian_and_has_prior_draws(text):
    model, generator = model_of(text + SCALES, DATA), np.random.default_rng(1)
    space = model.space(
        {
            name: PseudoLikelihood(generator.exponential(2, N), generator.normal(size=N))
            for name in model.hierarchies
        }
    )
    u, pushes = generator.normal(0, 0.5, space.size), np.eye(space.size) * 1e-6
    above, below = (np.column_stack(list(space.constrain(u + sign * pushes).values())) for sign in (1, -1))
    values = space.constrain(u[None])
    wanted = sum(densities(model, **values)) + np.linalg.slogdet((above - below) / 2e-6)[1]
    assert compile_density(space.objective(jacobian=True))(u)[0] == pytest.approx(wanted, abs=1e-5)
    np.testing.assert_allclose(space.unconstrain(values)[0], u, atol=1e-8)
    assert_native_agrees(space.objective(jacobian=True), u)
    assert np.isfinite(model.sample_prior(9, generator)["m"][:, :3]).all()


def test_the_prior_of_a_random_walk_spreads_with_the_root_of_time():
    model = model_of("y ~ dnorm(m, 1); vector[N]:m ~ dnorm(lag(m, 5), 2)", DATA)
    last = model.sample_prior(DRAWS, np.random.default_rng(0))["m"][:, -1]
    assert stats.kstest(last, stats.norm(5, 2 * np.sqrt(N)).cdf).pvalue > 1e-4


def kalman(y, m0, tau, s):
    """The log likelihood of a local level, and the mean and variance of its last state. NaN is a blank."""
    total, mean, variance = 0.0, m0, 0.0
    for value in y:
        variance = variance + tau**2
        if not np.isnan(value):
            total = total + stats.norm.logpdf(value, mean, np.sqrt(variance + s**2))
            gain = variance / (variance + s**2)
            mean, variance = mean + gain * (value - mean), (1 - gain) * variance
    return total, mean, variance


@pytest.mark.parametrize("options", [{}, {"missing": "drop"}])
def test_a_local_level_agrees_with_a_kalman_filter(options):
    generator = np.random.default_rng(2)
    series = generator.normal(0, 0.4, 120).cumsum() + generator.normal(size=120)
    series[[30, 31, 119]] = np.nan
    text = "y ~ dnorm(m, s); vector[N]:m ~ dnorm(lag(m, 0), tau); c(s, tau) ~ dexp(1)"
    fit = bayes_xl.ulam(text, {"y": series}, **options)
    tau, s = np.meshgrid(np.linspace(0.02, 1.5, 150), np.linspace(0.4, 1.8, 150))
    height, mean, variance = kalman(series, 0, tau, s)
    weights = np.exp(height - tau - s - height.max())
    draws = pd.DataFrame({name: fit.draws(name).ravel() for name in ("tau", "s", "m[120]")})
    draws["ahead"] = fit.sim({"t": [1, 2, 3]}, n=len(draws))["y[3]"]
    exact = {
        "tau": (tau, 0),
        "s": (s, 0),
        "m[120]": (mean, variance),
        "ahead": (mean, variance + 3 * tau**2 + s**2),
    }
    for name, (centre, spread) in exact.items():
        first, second = (np.average(moment, weights=weights) for moment in (centre, centre**2 + spread))
        errors = np.array(monte_carlo_errors(draws[name].to_numpy().reshape(4, -1, 1)))[:, 0]
        assert draws[name].mean() == pytest.approx(first, abs=4.5 * errors[0])
        assert draws[name].std() == pytest.approx(np.sqrt(second - first**2), abs=4.5 * errors[1])


@pytest.mark.parametrize("new", [{"t": [1, 2, 3]}, {"t": [1, 2, 3], "y": [None] * 3}])
def test_a_lagged_outcome_that_new_rows_lack_is_simulated(new):
    model = model_of("y ~ dnorm(nu, 1); nu <- a*lag(y, 0) + 0.3*lag(y - nu, 0); a ~ dflat()", DATA)
    nu = loop(lambda t, v: 0.6 * y[t - 1] + 0.3 * (y[t - 1] - v) if t else 0, 0, rows=N + 1)[-1]
    drawn = model.scenario({"a": np.full(DRAWS, 0.6)}, rng, Table.from_python(new)).simulate(EVERY_ROW)
    wanted = stats.norm(0.36 * nu, np.sqrt(1 + 0.9**2 + 0.54**2))
    assert stats.kstest(drawn[:, 2], wanted.cdf).pvalue > 1e-4
    assert np.corrcoef(drawn[:, :2].T)[0, 1] == pytest.approx(0.9 / np.sqrt(1.81), abs=0.02)


def test_a_walk_made_of_steps_carries_on_from_its_last_value():
    model = model_of("y ~ dnorm(cumulative_sum(z), 1e-9); vector[N]:z ~ dnorm(0, 1)", DATA)
    scenario = model.scenario({"z": np.ones((DRAWS, N))}, rng, Table.from_python({"t": [1, 2, 3, 4]}))
    assert stats.kstest(scenario.simulate(EVERY_ROW)[:, 3], stats.norm(N, 2).cdf).pvalue > 1e-4


def test_a_forecast_never_holds_every_draw_of_every_fitted_row():
    rows, draws = 2000, 4000
    model = model_of("y ~ dnorm(m, 1); m <- a*lag(y - m, 0); a ~ dflat()", {"y": np.resize(y, rows)})
    tracemalloc.start()
    model.scenario({"a": np.linspace(0, 0.5, draws)}, rng, Table.from_python({"t": [1, 2]})).mean(EVERY_ROW)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * rows * draws


def test_a_lag_in_a_condition_makes_the_rows_a_sequence():
    model = model_of("y | lag(y, 0) > 0 ~ dnorm(a, 1); y | lag(y, 0) <= 0 ~ dnorm(0, 1); a ~ dflat()", DATA)
    assert model.follows_rows and model.scoring_notes[0].startswith('Later rows read "y"')


def test_a_position_past_the_last_row_is_sent_to_lag():
    fit = bayes_xl.quap("y | t > 1 ~ dnorm(a*y[t - 1], 1); a ~ dflat()", {"y": y, "t": np.arange(N) + 1})
    assert fit.predict({"t": [N + 1]})["mean"][0] == pytest.approx(fit.draws("a").mean() * y[-1], abs=0.02)
    with pytest.raises(BayesError, match=r"past the last row.*lag\(y, 0\)"):
        fit.predict({"t": [N + 1, N + 2]})


def test_blanks_in_an_autoregression_do_not_shrink_the_scale_in_quap():
    noise = np.random.default_rng(2).normal(size=200)
    series = loop(lambda t, v: 0.6 * v + noise[t], 0, rows=200)
    seen = np.arange(200) % 3 != 1
    steps = np.tril(0.6 ** np.subtract.outer(np.arange(200.0), np.arange(200)))[seen]
    wanted = np.sqrt(series[seen] @ np.linalg.solve(steps @ steps.T, series[seen]) / seen.sum())
    data = {"y": np.where(seen, series, np.nan)}
    fit = bayes_xl.quap("y ~ dnorm(0.6*lag(y, 0), s); s ~ dunif(0, 9)", data)
    assert fit.precis().loc["s", "mean"] == pytest.approx(wanted, rel=1e-4)
    with pytest.raises(BayesError, match="Use ULAM"):
        bayes_xl.quap("y ~ dexp(b/lag(y, 1)); b ~ dexp(1)", {"y": np.exp(data["y"])})


def test_a_blank_inside_a_recursion_is_imputed_even_with_missing_drop():
    text, series = "y ~ dnorm(a*lag(y, 0), 1); a ~ dflat()", np.where(np.arange(N) == 4, np.nan, y)
    model = model_of(text, {"y": series}, drop_missing=True)
    wanted = stats.norm.logpdf(y, 0.6 * np.r_[0, y[:-1]]).sum()
    assert sum(densities(model, a=0.6, y_impute=[y[4]])) == pytest.approx(wanted)
    model = model_of("y ~ dnorm(a*lag(y, y[1]), 1); a ~ dnorm(2, 1e-9)", {"y": [1, 3, None, None, 2]})
    blanks = model.sample_prior(DRAWS, rng)["y_impute"]
    assert stats.kstest(blanks[:, 1], stats.norm(12, np.sqrt(5)).cdf).pvalue > 1e-4


CELLS = [["y", "x", "gap", "g"], [1, 2, 1, "a"], [2, 1, None, "a"], [4, 3, 2, "b"], [3, 5, 1, "b"]]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("mu <- a*lag(gap, 0)", ["Data!C3", "can't be left out"]),
        ("mu <- a*cumulative_sum(gap)", ["Line 3", "left out"]),
        ("mu <- a*lag(x)", ["Line 3", "lag(y, 0)"]),
        ("mu <- a + mu", ["Line 3", "lag()"]),
        ("mu <- a*lag(x, c(1, 2))", ["1 row", "vector of 2"]),
        ("mu <- a*lag(x, 0, 0)", ["1 or more"]),
        ("mu <- a*x; x <- x + lag(x, 0)", ["Line 4", "another name"]),
        ("mu <- x + a*lag(mu - mean(mu), 0)", ["Line 3", "row by row"]),
        ("mu ~ dnorm(lag(mu, a), 1)", ["Line 3", "vector[N]:mu"]),
        ("vector[N]:mu ~ dnorm(lag(mean(mu), a), 1)", ["row by row", "mean(mu)"]),
        ("vector[N]:mu ~ dunif(lag(mu, a), 9)", ["bounds", "cumulative_sum"]),
        ("vector[N]:mu ~ dnorm(mu + lag(mu, a), 1)", ["itself"]),
    ],
)
def test_the_message_names_the_line_and_the_remedy(lines, words):
    with pytest.raises(BayesError) as caught:
        model_of(f"y ~ dnorm(mu, 1); a ~ dflat(); {lines}", Range(CELLS, Origin("Data")), drop_missing=True)
    assert [word for word in words if word not in str(caught.value)] == []


def test_a_running_total_never_loses_its_first_row():
    with pytest.raises(BayesError, match="needs every row"):
        model_of(
            "y ~ dnorm(a*cumsum(x), 1); a ~ dflat()", DATA | {"y": np.r_[np.nan, y[1:]]}, drop_missing=True
        )


def test_an_empty_row_may_part_groups_but_not_a_series():
    cells, text = (
        Range([*CELLS[:3], [None] * 4, *CELLS[3:]], Origin("Data")),
        "y ~ dnorm(a*lag(x, 0{}), 1); a ~ dflat()",
    )
    assert model_of(text.format(", by=g"), cells).rows == 4
    with pytest.raises(BayesError, match="above cell Data!A5 is empty"):
        model_of(text.format(""), cells)


@pytest.mark.parametrize("name", ["arma", "garch"])
def test_the_reference_posteriors(name):
    folder = shared(f"dynamic/{name}")
    fit = bayes_xl.ulam((folder / "model.txt").read_text(), pd.read_csv(folder / "data.csv"))
    assert_sampled_agrees(fit, json.loads((folder / "expected.json").read_text())["ulam"])


def test_a_spline_keeps_its_knots_for_new_rows():
    model, w = model_of("y ~ dnorm(bs(x, 5) %*% w, 1); w ~ dflat()", DATA), np.arange(1.0, 6) ** 2
    curve = BSpline(np.r_[[x.min()] * 4, np.quantile(x, [1 / 3, 2 / 3]), [x.max()] * 4], np.r_[0, w], 3)
    assert densities(model, w=w)[0] == pytest.approx(stats.norm.logpdf(y, curve(x)).sum())
    scenario = model.scenario(one_draw(w=w), rng, Table.from_python({"x": [0.1, 9]}))
    np.testing.assert_allclose(scenario.mean(EVERY_ROW)[0], curve([0.1, 9]))
    whole = model_of(
        "y ~ dnorm(bs(x, knots=c(0, 0.5), degree=2, intercept=TRUE) %*% w, 1); w ~ dflat()", DATA
    )
    assert densities(whole, w=np.ones(5))[0] == pytest.approx(stats.norm.logpdf(y, 1).sum())


def test_neals_funnel_runs_as_pasted():
    fit = bayes_xl.ulam(
        "ulam(alist(v ~ normal(0, 3), x ~ normal(0, exp(v))), data=list(N=1), chains=4)", None
    )
    assert stats.kstest(fit.draws("x/exp(v)").ravel()[::4], "norm").pvalue > 1e-4
    assert stats.kstest(fit.draws("v/3").ravel()[::4], "norm").pvalue > 1e-4
