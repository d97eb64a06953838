from contextlib import nullcontext

import numpy as np
import pytest
from scipy import stats

import bayes_xl
from bayes_xl import api, progress
from bayes_xl.engines import elements
from bayes_xl.engines.large.draws import Draws
from bayes_xl.engines.large.targets import AllParameters
from bayes_xl.errors import CancelledError
from bayes_xl.table import Table
from benchmarks import calibration
from benchmarks.structured_models import COLLAPSED, HAMILTONIAN, INDEPENDENCE, MODELS
from tests.support import CASES, assert_sampled_agrees, load_case, monte_carlo_errors

ONE_OF_EACH = ["slopes", "plain_logistic", "counts"]


def fit_of(name, seed=1, **options):
    text, data, _ = MODELS[name][0](np.random.default_rng(seed))
    return api.fit("ulam", text, Table.from_python(data), **{"sampler": "structured"} | options)


def draws_of(fit):
    draws = elements.flatten(fit.model.parameters, fit.values)
    return draws[:, np.ptp(draws, axis=0) > 1e-9].reshape(fit.chains, fit.options.kept, -1)


@pytest.mark.parametrize("name", MODELS)
def test_agrees_with_nuts_within_monte_carlo_error(name):
    fit, nuts = fit_of(name), fit_of(name, sampler="nuts")
    assert (fit.sampling.method, nuts.sampling.method, fit.status) == (MODELS[name][1], "NUTS", "ok")
    ours, theirs = draws_of(fit), draws_of(nuts)
    limit = stats.norm.isf(1e-4 / ours.shape[2])
    for statistic, *errors in zip((np.mean, np.std), *map(monte_carlo_errors, (ours, theirs)), strict=True):
        gaps = statistic(ours, axis=(0, 1)) - statistic(theirs, axis=(0, 1))
        assert np.abs(gaps / np.hypot(*errors)).max() < limit


@pytest.mark.parametrize("name", [name for name in CASES if name != "tools_gp"])
def test_agrees_with_stan_on_the_reference_cases(name):
    case = load_case(name)
    result = bayes_xl.ulam(case.model, case.data, sampler="structured")
    assert_sampled_agrees(result, case.expected["ulam"])


@pytest.mark.parametrize("name", ["non_centred", "plain_logistic", "counts"])
def test_ranks_are_uniform_unless_a_bias_is_planted(name):
    _, errors, methods = calibration.replicate(MODELS[name][0], 30, sampler="structured", chains=2)
    assert methods.most_common(1)[0][0] == MODELS[name][1]
    assert calibration.p_values(errors).min() > calibration.FALSE_ALARM
    assert calibration.p_values(errors, bias=1.2).min() < calibration.FALSE_ALARM


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_the_number_of_cores_changes_nothing(name):
    one, three = (draws_of(fit_of(name, cores=cores, iter=700)) for cores in (1, 3))
    assert np.array_equal(one, three)


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_a_long_run_shows_progress_and_can_be_cancelled(name, monkeypatch):
    # Otherwise a quick machine can finish a stage before its first report.
    monkeypatch.setattr("bayes_xl.engines.threads._SECONDS_BETWEEN_REPORTS", 0.0005)

    def cancel_once_under_way(stage, fraction):
        if stage in ("Sampling", "Drawing the parameters") and 0 < fraction < 1:
            monitor.cancel()

    with progress.Monitor(cancel_once_under_way) as monitor, pytest.raises(CancelledError):
        fit_of(name, iter=100_000)


@pytest.mark.parametrize("name", ONE_OF_EACH)
@pytest.mark.parametrize(("chains", "length"), [(1, 2003), (3, 777), (9, 301)])
def test_every_draw_is_filled_in_whatever_the_chains_and_their_length(name, chains, length, monkeypatch):
    make = Draws.__init__

    def spoilt(self, *arguments):
        make(self, *arguments)
        self.cells[:] = np.nan

    monkeypatch.setattr(Draws, "__init__", spoilt)
    monkeypatch.setattr(Draws, "claiming_memory", lambda *_: nullcontext())
    fit = fit_of(name, chains=chains, iter=2 * length)
    assert fit.sampling.method == MODELS[name][1]
    assert all(len(each) == chains * length and np.isfinite(each).all() for each in fit.values.values())


def test_definitions_and_bounds_may_read_the_latent_parameters():
    text, data, _ = MODELS["slopes"][0](np.random.default_rng(1))
    text += "\nreal:extra ~ dunif(sigma, sigma + 1); gq> gap <- u - v*tau[2]; gq> two <- 2"
    fit = api.fit("ulam", text, Table.from_python(data), sampler="structured")
    values = fit.values
    assert fit.sampling.method == COLLAPSED and (values["two"] == 2).all()
    assert np.allclose(values["gap"], values["u"] - values["v"] * values["tau"][:, 1:])
    assert abs((values["extra"] - values["sigma"]).mean() - 0.5) < 4.5 * 0.29 / np.sqrt(400)


def test_polynomials_stand_in_for_the_gradient_with_one_grouping_only():
    def gradients(name, seed):
        findings = {each.name: each.value for each in fit_of(name, seed).sampling.findings}
        return findings.get("gradients a path")

    assert 0 in (gradients("counts", seed) for seed in range(6)) and gradients("crossed_normal", 1) >= 2


def test_the_bounds_change_no_draw_and_spare_most_evaluations(monkeypatch):
    squeezed = fit_of("plain_logistic")
    monkeypatch.setattr(AllParameters, "bounds", lambda *_: None)
    plain = fit_of("plain_logistic")
    assert np.array_equal(draws_of(squeezed), draws_of(plain))
    assert squeezed.sampling.evaluations < plain.sampling.evaluations / 2


def test_a_collapsed_posterior_is_the_closed_form():
    rng = np.random.default_rng(1)
    group = np.arange(300) % 100
    y = rng.normal(rng.normal(0, 2, 100)[group])
    result = bayes_xl.ulam(
        "y ~ dnorm(u[g], 1); u[g] ~ dnorm(0, 2)", {"y": y, "g": group}, sampler="structured"
    )
    precision = 3 + 1 / 4
    scores = (result.draws("u") - np.bincount(group, y) / precision) * np.sqrt(precision)
    assert stats.kstest(scores.ravel(), "norm").pvalue > 1e-4


@pytest.mark.parametrize(
    ("formula", "family", "method"),
    [
        ("y ~ x + (1 | g)", "gaussian", COLLAPSED),
        ("k ~ x + (1 | g)", "poisson", HAMILTONIAN),
        ("k ~ x", "poisson", INDEPENDENCE),
    ],
)
def test_a_large_regression_gets_its_method_on_defaults(formula, family, method):
    rng = np.random.default_rng(1)
    g, x = np.arange(20_000) % 1200, rng.normal(size=20_000)
    eta = 0.3 * x + rng.normal(0, 0.4, 1200)[g]
    data = {"g": g, "x": x, "y": rng.normal(eta), "k": rng.poisson(np.exp(eta))}
    result = bayes_xl.glm(formula, data, family)
    assert result.diagnose().loc["method", "value"] == method
    assert abs(result.precis().loc["x", "mean"] - 0.3) < 0.04


def test_a_small_grouping_beside_two_crossed_ones_may_be_written_non_centred():
    rng = np.random.default_rng(1)
    item, part = rng.integers(0, 600, 20_000), np.arange(600) % 12
    person = 12 * rng.integers(0, 100, 20_000) + np.where(rng.random(20_000) < 0.7, part[item], item % 11)
    y = rng.normal(rng.normal(0, 0.4, 1200)[person] + rng.normal(0, 0.5, 600)[item] + np.sin(part)[item] / 10)
    text = """y ~ dnorm(a + u[person]*su + v[item]*sv + w[part]*sw, 1)
        a ~ dnorm(0, 1); c(su, sv, sw) ~ dexp(1)
        u[person] ~ dnorm(0, 1); v[item] ~ dnorm(0, 1); w[part] ~ dnorm(0, 1)"""
    result = bayes_xl.ulam(text, {"y": y, "person": person, "item": item, "part": part[item]})
    assert result.diagnose().loc["method", "value"] == HAMILTONIAN and result.draws("sw").mean() < 0.2


def test_small_models_and_those_tuned_for_nuts_go_without():
    assert fit_of("counts", sampler="auto").sampling.method == "static Hamiltonian Monte Carlo"
    assert fit_of("counts", adapt_delta=0.9).sampling.method == "NUTS"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("y ~ dnorm(a + b + u[g], 1); c(a, b) ~ dflat(); u[g] ~ dnorm(0, s); s ~ dexp(1)", "don't identify"),
        ("k ~ dbern(inv_logit(b*y)); b ~ dflat()", "can't be trusted"),
        ("y ~ dnorm(a*a - 4, 1); a ~ dnorm(0, 3)", "more than one peak"),
        (
            "y ~ dnorm(b*u[g] + g, 1); b ~ dnorm(0, 1); u[g] ~ dnorm(0, 1)",
            "than one peak",
        ),
        (
            "y ~ dnorm(u[g] + ((p - 2)^2 - 1)*g, 1); p ~ dunif(0, 5); u[g] ~ dnorm(0, s); s ~ dexp(5)",
            "than one peak",
        ),
        ("y ~ dnorm(b*u[g] + g, 1); b ~ dunif(-30, 30); u[g] ~ dnorm(0, s); s ~ dlnorm(0, 0.1)", "one peak"),
    ],
)
def test_a_posterior_that_is_improper_or_has_two_peaks_is_left_to_nuts(text, words):
    y = np.random.default_rng(1).normal(size=200)
    data = Table.from_python({"y": y, "g": np.arange(200) % 20, "k": y > 0})
    fit = api.fit("ulam", text, data, sampler="structured")
    assert fit.sampling.method == "NUTS" and words in fit.status


def test_a_multilevel_curve_is_sampled_at_its_main_peak():
    rng = np.random.default_rng(3)
    group, month = rng.integers(0, 400, 6000), rng.integers(1, 25, 6000)
    bumps = 2 * np.exp(-((month - 4) ** 2) / 2) + np.exp(-((month - 14) ** 2) / 2)
    data = {"g": group, "month": month, "y": rng.normal(rng.normal(size=400)[group] + bumps)}
    text = """y ~ dnorm(u[g] + A*exp(-(month - p)^2/2), s); u[g] ~ dnorm(a, tau)
        c(a, A) ~ dnorm(0, 2); c(s, tau) ~ dexp(1); p ~ dunif(1, 24)"""
    fit = api.fit("ulam", text, Table.from_python(data))
    assert fit.sampling.method == COLLAPSED and abs(fit.values["p"].mean() - 4) < 0.2


def test_a_posterior_far_from_normal_falls_back_on_the_usual_samplers():
    fit = api.fit("ulam", "vector[40]:a ~ dgamma(0.5, 1)", Table.empty(), sampler="structured")
    assert fit.sampling.trajectories and fit.trusted


@pytest.mark.parametrize("period", [4.3, 7, 26])
def test_a_multilevel_model_finds_its_period_anywhere_in_the_prior(period):
    rng = np.random.default_rng(3)
    group, time = rng.integers(0, 100, 1000), rng.uniform(1, 60, 1000).round(1)
    y = rng.poisson(np.exp(rng.normal(1, 0.5, 100)[group] + np.sin(2 * np.pi * time / period + 1) / 2))
    text = """y ~ dpois(exp(u[g] + A*sin(t/p) + B*cos(t/p))); u[g] ~ dnorm(a, tau)
        c(a, A, B) ~ dnorm(0, 2); tau ~ dexp(1); p ~ dlnorm(2.5, 1)"""
    draws = bayes_xl.ulam(text, {"y": y, "g": group, "t": 2 * np.pi * time}).draws("p")
    assert abs(draws.mean() - period) < 4.5 * draws.std() < period / 10
