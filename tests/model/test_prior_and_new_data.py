import numpy as np
import pytest
from scipy import special, stats

from bayes_xl.errors import BayesError
from bayes_xl.table import Table
from tests.model.binding import model_of, one_draw

DATA = {
    "y": [1.0, 2, 4, 3],
    "x": [1.0, 2, 3, 6],
    "g": ["a", "b", "a", "b"],
    "u": [0, 1, 0, 1],
    "r": [1, 2, 4, 4],
}
DRAWS = 20_000
EVERY_ROW = slice(None)


@pytest.mark.parametrize(
    ("text", "constraints", "mass"),
    [
        ("y ~ dnorm(0, s); s ~ dcauchy(0, 2)", {}, 0.5),
        ("y ~ dnorm(m, 1); m ~ dnorm(0, 1)", {"m": (7, 8)}, stats.norm.sf(7) - stats.norm.sf(8)),
        ("y ~ dnorm(m, 1); m ~ dflat()", {"m": (1, 4)}, 3),
        ("r ~ dordlogit(0, cuts); cuts ~ dnorm(0, 1)", {}, 1 / 6),
        ("y ~ dunif(0, top); top ~ dexp(1)", {}, 1),
    ],
)
def test_the_mass_left_by_bounds_and_order(text, constraints, mass):
    assert model_of(text, DATA, constraints=constraints).log_prior_mass() == pytest.approx(
        np.log(mass), abs=1e-9
    )


def test_a_cut_that_depends_on_a_parent_weights_the_parent():
    model = model_of("y ~ dnorm(0, s); s ~ dnorm(m, 1); m ~ dnorm(1, 1)", DATA)
    assert model.log_prior_mass() == pytest.approx(special.log_ndtr(1 / np.sqrt(2)), abs=0.005)
    wanted = 1 + stats.norm.pdf(1 / np.sqrt(2)) / special.ndtr(1 / np.sqrt(2)) / np.sqrt(2)
    assert model.sample_prior(DRAWS, np.random.default_rng(0))["m"].mean() == pytest.approx(wanted, abs=0.035)


def test_lkj_and_dirichlet_draws_have_their_marginals():
    model = model_of("corr_matrix[4]:R ~ lkj_corr(2); simplex[3]:p ~ dirichlet(c(.1, 2, 3))")
    draws = model.sample_prior(DRAWS, np.random.default_rng(0))
    for row, column in [(1, 0), (3, 2)]:
        assert stats.kstest((draws["R"][:, row, column] + 1) / 2, stats.beta(3, 3).cdf).pvalue > 1e-4
    assert stats.kstest(draws["p"][:, 0], stats.beta(0.1, 5).cdf).pvalue > 1e-4


def test_an_improper_prior_has_no_draws():
    model = model_of("y ~ dnorm(m, 1); m ~ dflat()", DATA)
    assert model.improper == ("m",)
    with pytest.raises(BayesError, match=r"Line 2.*improper"):
        model.log_prior_mass()


def scenario(text, new, **values):
    draws = {name: np.repeat(array, DRAWS, axis=0) for name, array in one_draw(**values).items()}
    return model_of(text, DATA).scenario(draws, np.random.default_rng(0), Table.from_python(new))


def test_new_data_reuse_the_constants_of_the_fit():
    text = "y ~ dnorm(mu, 1); mu <- b*z + max(x) + as.integer(factor(g)); z <- standardize(x); b ~ dflat()"
    means = scenario(text, {"x": [3.0, 10], "g": ["B", "b"]}, b=2).link(EVERY_ROW)["mu"][0]
    np.testing.assert_allclose(means, 2 * np.array([0, 7]) / np.std(DATA["x"], ddof=1) + 6 + 2)


def test_an_unseen_group_comes_from_its_population_once_for_all_its_rows():
    text = "y ~ dnorm(a[g], 1); a[g] ~ dnorm(k*u, tau); c(k, tau) ~ dflat()"
    new = scenario(text, {"g": ["new", "b", "NEW"], "u": [3, 1, 3]}, a=[5, 7], k=2, tau=0.5)
    means = new.mean(EVERY_ROW)
    assert (means[:, 1] == 7).all()
    assert (means[:, 0] == means[:, 2]).all()
    assert stats.kstest(means[:, 0], stats.norm(6, 0.5).cdf).pvalue > 1e-4
    assert "new" in new.notes[0]


def test_an_unseen_group_of_non_centred_slopes():
    text = """y ~ dnorm(v[g, 1] + v[g, 2]*x, 1); matrix[g, 2]:v <- compose_noncentered(s, L, Z)
        matrix[2, g]:Z ~ dnorm(0, 1); vector[2]:s ~ dexp(1); cholesky_factor_corr[2]:L ~ lkj_corr_cholesky(2)"""
    new = scenario(text, {"g": ["c"], "x": [1]}, Z=np.ones((2, 2)), s=[1, 2], L=[[1, 0], [0.6, 0.8]])
    assert stats.kstest(new.mean(EVERY_ROW)[:, 0], stats.norm(0, np.sqrt(5 + 2.4)).cdf).pvalue > 1e-4


def test_a_value_for_each_row_is_drawn_afresh_for_new_rows():
    text = "y ~ dnorm(z, 3); vector[4]:z ~ dnorm(b*x, 4); b ~ dflat()"
    draws = scenario(text, {"x": [1, 2, 3, 10]}, z=[9, 9, 9, 9], b=2).simulate(slice(3, 4))[:, 0]
    assert stats.kstest(draws, stats.norm(20, 5).cdf).pvalue > 1e-4


def test_ordered_probabilities_keep_a_category_that_nobody_chose():
    new = scenario("r ~ dordlogit(b*x, cuts); b ~ dflat(); cuts ~ dflat()", {"x": [1]}, b=1, cuts=[0, 1, 3])
    wanted = np.diff(special.expit([-np.inf, -1, 0, 2, np.inf]))
    np.testing.assert_allclose(new.probabilities(EVERY_ROW)[0, 0], wanted)
    counts = np.bincount(new.simulate(EVERY_ROW)[:, 0].astype(int))[1:]
    assert stats.chisquare(counts, wanted * DRAWS).pvalue > 1e-4


def test_a_missing_column_is_named():
    with pytest.raises(BayesError, match='no column "x"'):
        scenario("y ~ dnorm(b*x, 1); b ~ dflat()", {"X1": [1]}, b=1)


def test_expressions_of_a_fit():
    model = model_of("y ~ dnorm(a[g] + e, 1); a[g] ~ dflat(); e ~ dflat()", DATA)
    values = one_draw(a=[1, 4], e=-2)
    assert model.evaluate("a[b] - a['A']", values)[1] == [[3]]
    assert model.evaluate("e<-1", values)[1] == [[1]]
    assert model.evaluate("mean(a) > limit", values, Table.empty().with_extra("limit", 3))[1] == [[0]]


def test_an_interaction_of_numbers_finds_its_group_in_new_data():
    model = model_of(
        "y ~ dnorm(a[interaction(g, h)], 1); a ~ dflat()", {"y": [1, 2], "g": [1, 1], "h": [1, 10]}
    )
    new = model.scenario(
        one_draw(a=[5, 7]), np.random.default_rng(0), Table.from_python({"g": [1], "h": [10]})
    )
    assert new.mean(EVERY_ROW) == [[7]]


@pytest.mark.parametrize(
    "lines",
    [
        "mu <- b*x; x <- x - mean(x)",
        "mu <- b*x; x <- standardize(x)",
        "mu <- b*g; g <- as.integer(as.factor(g))",
        "mu <- b*(x - x[1])",
        "mu <- m - mean(m); m <- b*x",
        "mu <- m - mean(m[u == 1]); m <- b*x",
        "mu <- sum(b*exp(-c(1, 2)*x))",
        "mu <- sum(b*exp(-c(1, 2, 3)*x))",
    ],
)
@pytest.mark.parametrize("rows", [[3], [3, 1], [3, 1, 2], [3, 2, 1, 0]])
def test_a_row_has_the_same_prediction_whatever_rows_come_with_it(lines, rows):
    text = f"y ~ dnorm(mu, 1); b ~ dflat(); {lines}"
    own = model_of(text, DATA).scenario(one_draw(b=2), np.random.default_rng(0)).mean(EVERY_ROW)[0]
    new = {name: [column[row] for row in rows] for name, column in DATA.items()}
    np.testing.assert_allclose(scenario(text, new, b=2).mean(EVERY_ROW)[0], own[rows])


def test_a_new_group_does_not_move_the_mean_of_the_groups():
    text = "y ~ dnorm(a[g] - mean(a), 1); a[g] ~ dnorm(0, 9)"
    assert (scenario(text, {"g": ["b", "new"]}, a=[1, 4]).mean(EVERY_ROW)[:, 0] == 1.5).all()


def test_the_mean_of_an_imputed_column_is_that_of_the_fit():
    model = model_of("y ~ dnorm(x - mean(x), 1); x ~ dnorm(0, 1)", DATA | {"x": [1, None, 3, 6]})
    new = model.scenario(one_draw(x_impute=[10]), np.random.default_rng(0), Table.from_python({"x": [7]}))
    assert new.mean(EVERY_ROW) == [[2]]


def test_a_matrix_alone_is_new_data():
    model = model_of("y ~ dnorm(X %*% b, 1); b ~ dflat()", {"y": DATA["y"], "X": np.ones((4, 2))})
    new = Table.from_python({"X": np.array([[1, 2], [3, 4]])})
    found = model.scenario(one_draw(b=[1, 10]), np.random.default_rng(0), new).mean(EVERY_ROW)
    assert found.tolist() == [[21, 43]]


def test_new_rows_use_a_predictor_that_is_measured_with_error():
    text = "y ~ dnorm(2*z, 1); x ~ {}(z, 3); vector[N]:z ~ dnorm(1, 4)"
    means = scenario(text.format("dnorm"), {"x": [0, 26]}, z=[9, 9, 9, 9]).mean(EVERY_ROW)[:, 1]
    assert stats.kstest(means / 2, stats.norm(1 + 25 * 16 / 25, 12 / 5).cdf).pvalue > 1e-4
    with pytest.raises(BayesError, match='Leave "x" out'):
        scenario(text.format("dcauchy"), {"x": [0, 26]}, z=[9, 9, 9, 9])


def test_summaries_of_some_rows_and_conditions_as_in_excel():
    model, values = model_of("y ~ dnorm(mu, 1); mu <- b*x + u; b ~ dflat()", DATA), one_draw(b=2)
    assert model.evaluate("mean(mu[u == 1]) - sum(x[!u])", values)[1] == [[9 - 4]]
    assert model.evaluate("c(AND(b > 1, b, b < 2), OR(b < 1, b), NOT(b < 1))", values)[1].tolist() == [
        [0, 1, 1]
    ]
    with pytest.raises(BayesError, match="only a summary"):
        model.evaluate("x[u >= 0]", values)


@pytest.mark.parametrize("codes", [[10, 15, 20, 20], [11, 12, 13, 13]])
def test_codes_that_are_no_rating_scale_add_no_categories(codes):
    for text in ("r ~ dordlogit(0, p); p ~ dnorm(0, 1)", "r ~ dcategorical(p); p ~ dirichlet(2)"):
        assert model_of(text, {"r": codes}).outcome.categories == tuple(map(str, codes[:3]))


def test_a_prior_that_lands_on_a_column_is_reported():
    (note,) = model_of("y ~ dnorm(a + u*x, 1); c(a, u) ~ dnorm(0, 1)", DATA).notes
    assert note.startswith('"u" is in the data')


def test_a_condition_skips_the_row_that_has_no_lag():
    data = DATA | {"t": [1, 2, 3, 4]}
    model = model_of("y | t > 1 ~ dnorm(b*y[t - 1], 1); b ~ dflat()", data)
    np.testing.assert_allclose(
        model.scorer(one_draw(b=2))(slice(None))[0], stats.norm.logpdf([2, 4, 3], [2, 4, 8])
    )
    with pytest.raises(BayesError, match="row 1"):
        model_of("y | t < 3 ~ dnorm(b*y[t - 1], 1); b ~ dflat()", data)


def test_a_blank_outcome_is_dropped_though_a_prior_reads_its_mean():
    assert (
        model_of("y ~ dnorm(a, 1); a ~ dnorm(mean(y), 1)", {"y": [1, None, 3]}, drop_missing=True).rows == 2
    )


def test_a_vector_as_long_as_the_data_is_redrawn_only_if_it_is_one_a_row():
    text = "y ~ dnorm({}, 1); vector[4]:b ~ dnorm(0, 1); vector[N]:e ~ dnorm(0, 1e-9)"
    given = {"new": {"x": [1, 2, 3]}, "b": np.arange(1, 5), "e": np.ones(4)}
    with pytest.raises(BayesError, match='"b" is as long as the data'):
        scenario(text.format("cumulative_sum(b) + e"), **given)
    means = scenario(text.format("e + b[1] + b[2]*x"), **given).mean(EVERY_ROW)
    np.testing.assert_allclose(means[0], [3, 5, 7], atol=1e-6)


@pytest.mark.parametrize("line", ["simplex[3]:v ~ dirichlet(b - 1)", "corr_matrix[2]:v ~ lkj_corr(b - 1)"])
def test_a_parent_out_of_range_gives_no_draw_of_a_vector(line):
    draws = model_of(f"{line}; b ~ dnorm(0, 2)").sample_prior(50, np.random.default_rng(0))
    assert (np.isnan(draws["v"]).reshape(50, -1).any(axis=1) == (draws["b"] <= 1)).all()
