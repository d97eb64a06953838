import tracemalloc

import arviz_stats
import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import special, stats

import bayes_xl
from bayes_xl import BayesError, DataError
from bayes_xl.posterior import psis
from tests.posterior.models import FLAT, KNOWN_SD, LINE, RATE, conjugate_regression, line_data

DATA = line_data()
DESIGN = np.column_stack([np.ones(40), DATA["x"]])


@pytest.fixture(scope="module")
def line():
    return bayes_xl.ulam(LINE, DATA)


def pointwise(result):
    a, b, sigma = (result.draws(name).reshape(-1, 1) for name in ("a", "b", "sigma"))
    return stats.norm.logpdf(DATA["y"], a + b * DATA["x"], sigma)


def test_to_arviz_holds_draws_likelihood_and_sampler_statistics(line):
    tree = line.to_arviz()
    assert np.array_equal(tree.posterior["b"], line.draws("b"))
    assert tree.log_likelihood["y"].to_numpy().reshape(4000, 40) == pytest.approx(pointwise(line))
    assert tree.sample_stats["diverging"].shape == (4, 1000)
    assert np.array_equal(tree.observed_data["y"], DATA["y"])


def test_to_arviz_labels_groups():
    result = bayes_xl.quap("y ~ dnorm(a[g], 1); a[g] ~ dnorm(0, 1)", {"g": ["West", "East"], "y": [-8, 8]})
    assert float(result.to_arviz().posterior["a"].sel(a_dim_0="East").mean()) == pytest.approx(4, abs=0.05)


def test_waic_follows_its_definition(line):
    log_likelihood = pointwise(line)
    lppd, penalty = special.logsumexp(log_likelihood, axis=0, b=1 / 4000), log_likelihood.var(axis=0)
    by_row = -2 * (lppd - penalty)
    wanted = [by_row.sum(), lppd.sum(), penalty.sum(), np.sqrt(40 * by_row.var())]
    assert line.waic().to_dict() == pytest.approx(dict(zip(["WAIC", "lppd", "penalty", "std_err"], wanted)))  # noqa: B905


def test_loo_matches_arviz(line):
    theirs, ours = arviz_stats.loo(line.to_arviz(), pointwise=True), line.loo()
    assert [ours.elpd, ours.penalty, ours.std_err / 2] == pytest.approx([theirs.elpd, theirs.p, theirs.se])
    assert line.pareto_k() == pytest.approx(theirs.pareto_k.to_numpy())
    assert ours.status == "ok"


@pytest.mark.parametrize(("draws", "efficiency"), [(4000, 1.0), (1000, 0.3), (100, 1.0)])
def test_psis_matches_arviz_on_heavy_tails(draws, efficiency):
    random = np.random.default_rng(draws)
    log_likelihood = -np.geomspace(0.01, 3, 12)[:, None] * random.normal(size=(12, draws)) ** 2
    log_weights, k = array_stats.psislw(log_likelihood, r_eff=efficiency)
    elpd = special.logsumexp(log_weights + log_likelihood, axis=1)
    lppd = special.logsumexp(log_likelihood, axis=1) - np.log(draws)
    assert psis.leave_one_out(log_likelihood, efficiency) == pytest.approx(np.array([lppd, elpd, k]))


def test_psis_survives_a_constant_and_a_hopeless_row():
    lppd, elpd, k = psis.leave_one_out(np.array([np.full(1000, -2.0), -100.0 * np.arange(1000)]), 1)
    assert (elpd[0], k[0]) == (-2, 0)
    assert lppd == pytest.approx([-2, -np.log(1000)])
    assert k[1] > 1
    assert np.isfinite(elpd[1])


@pytest.mark.parametrize("grid", [None, "a=-1:3:81, b=-1:2:81"])
def test_a_grid_s_scores_match_closed_forms(grid):
    exact = 0
    for row in range(40):
        mean, covariance, _ = conjugate_regression(np.delete(DESIGN, row, 0), np.delete(DATA["y"], row), 5)
        spread = np.sqrt(1 + DESIGN[row] @ covariance @ DESIGN[row])
        exact += stats.norm.logpdf(DATA["y"][row], DESIGN[row] @ mean, spread)
    result = bayes_xl.grid(KNOWN_SD, DATA, grid)
    assert result.loo().elpd == pytest.approx(exact, abs=1e-4 if grid else 0.1)
    mean, covariance, _ = conjugate_regression(DESIGN, DATA["y"], 5)
    penalty = np.trace(DESIGN @ covariance @ DESIGN.T)
    wanted = -2 * stats.norm.logpdf(DATA["y"], DESIGN @ mean).sum() + 2 * penalty
    assert result.dic()[["DIC", "penalty"]].tolist() == pytest.approx([wanted, penalty], abs=0.01)


def test_loo_names_the_row_at_fault():
    data = {"x": np.append(DATA["x"], 40), "y": np.append(DATA["y"], -10)}
    status = bayes_xl.ulam(LINE, data).loo().status
    assert "Pareto k" in status
    assert "row 41" in status


def test_a_scale_scores_the_same_inline_or_defined():
    priors = "a ~ dnorm(0, 5)"
    inline = bayes_xl.grid(f"y ~ dnorm(a, 1 + 0.1*x); {priors}", DATA).waic()
    defined = bayes_xl.grid(f"y ~ dnorm(a, s); s <- 1 + 0.1*x; {priors}", DATA).waic()
    assert inline.tolist() == pytest.approx(defined.tolist())


def test_scores_are_streamed(monkeypatch):
    monkeypatch.setattr("os.cpu_count", lambda: 1)  # each thread holds blocks of its own
    result = bayes_xl.quap(LINE, line_data(3000))
    tracemalloc.start()
    result.waic(), result.loo(), result.predict()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3000 * result.draws("a").size * 8 / 3


@pytest.mark.parametrize("criterion", ["WAIC", "LOO"])
def test_compare_puts_the_best_first(line, criterion):
    flat = bayes_xl.ulam(FLAT, DATA)
    table = bayes_xl.compare(flat, slope=line, criterion=criterion)
    assert list(table.index) == ["slope", "fit 1"]
    assert list(table)[:6] == [criterion, "SE", f"d{criterion}", "dSE", f"p{criterion}", "weight"]
    theirs = arviz_stats.compare({"slope": line.to_arviz(), "flat": flat.to_arviz()})
    assert table.dSE.tolist() == pytest.approx(2 * theirs.dse.to_numpy(), rel=0.02)
    assert table.weight.tolist() == pytest.approx(special.softmax(-table[criterion] / 2))


def test_compare_needs_the_same_outcome(line):
    total = bayes_xl.quap(RATE, {"k": [7], "n": [10]})
    trials = bayes_xl.quap(RATE, {"k": [1] * 7 + [0] * 3, "n": [1] * 10})
    for compare in (bayes_xl.compare, bayes_xl.bayes_factor):
        with pytest.raises(DataError, match="1 in fit 1 and 10 in fit 2"):
            compare(total, trials)
    with pytest.raises(DataError, match="different outcome values"):
        bayes_xl.compare(line, bayes_xl.quap(LINE, DATA | {"y": DATA["y"][::-1]}))


def test_a_prior_is_not_scored():
    with pytest.raises(BayesError, match="prior_only"):
        bayes_xl.ulam(LINE, DATA, prior_only=True).waic()


def test_loo_on_a_grid_is_refused_where_one_row_alone_rules_out_a_point():
    model, p = "y ~ dbern(p); p ~ dbeta({0}, {0})", np.linspace(0, 1, 5)
    with pytest.raises(BayesError, match='row 3 of "y"'):
        bayes_xl.grid(model.format(1), {"y": [0, 0, 1, 0]}, "p=0:1:5").loo()
    for shape, y in ((1, np.array([0, 1, 1, 0])), (2, np.array([0, 0, 1, 0]))):
        terms, prior = stats.bernoulli.pmf(y[:, None], p), stats.beta.pdf(p, shape, shape)
        held_out = [np.average(terms[i], weights=prior * np.delete(terms, i, 0).prod(0)) for i in range(4)]
        found = bayes_xl.grid(model.format(shape), {"y": y}, "p=0:1:5").loo()
        assert found.elpd == pytest.approx(np.log(held_out).sum())
