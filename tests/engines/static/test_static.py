"""Static HMC on densities whose answers are known, and the rules by which ULAM chooses it."""

import numpy as np
import pytest
from scipy import stats

import bayes_xl
from bayes_xl import api
from bayes_xl.engines import metric
from bayes_xl.engines.nuts.transition import ACCEPTANCE, DIVERGENT, LEAPFROGS, STATISTICS
from bayes_xl.engines.static import sampler, tails, transition
from bayes_xl.engines.static.skew import Skew
from bayes_xl.table import Table
from tests.engines.nuts.test_nuts import assert_mean, cut_normal, identity, log_gamma, standard_normal

NO_SKEW = Skew(np.empty(0, int), *np.empty((3, 0)))
COUNTS = "y ~ dpois(rate[g]); rate[g] ~ dgamma(2, 1)", {"y": [0, 1, 3, 9, 30, 41], "g": [1, 1, 2, 2, 3, 3]}


def skew_of(place, slant):
    return Skew(np.array([place]), np.array([-0.4]), np.array([2.5]), np.array([slant]))


def sample(function, shape, draws, steps, skew=NO_SKEW, largest_error=np.inf, stop=0):
    size, rng = len(shape.spreads), np.random.default_rng(1)
    positions, statistics = np.zeros((draws, size)), np.zeros((draws, STATISTICS))
    target = (function.address, np.array([size]), shape.arrays, skew)
    settings = (steps, rng.uniform(1.9, 2.5, draws), largest_error, np.array([stop]))
    transition.run(
        *target, rng, np.full(size, 0.1), *settings, transition.workspace(size), positions, statistics
    )
    return positions, statistics


@pytest.mark.parametrize("steps", [2, 5])
def test_a_standard_normal_costs_no_energy_in_any_dimension(steps):
    assert sample(standard_normal, identity(500), 50, steps)[1][:, ACCEPTANCE].min() > 1 - 1e-9


@pytest.mark.parametrize(
    "shape",
    [
        metric.Dense(np.array([[1, 0.5, 0], [0, 0.3, 0.2], [0.4, 0, 1.2]])),
        metric.LowRank(np.array([1, 0.3, 1.5]), np.array([[0.6, 0, 0.8]]), np.array([0.4])),
    ],
)
def test_any_metric_and_skew_leave_the_target_unchanged(shape):
    x, _ = sample(standard_normal, shape, 100_000, 3, skew_of(1, 0.5))
    assert_mean(np.hstack([x, x**2 - 1, x**4 - 3, x * np.roll(x, 1, axis=1)]), 0)


@pytest.mark.parametrize("skew", [NO_SKEW, skew_of(0, -0.7)])
def test_a_skewed_target_has_the_right_quantiles(skew):
    x, _ = sample(log_gamma, identity(1), 200_000, 3, skew)
    shares = np.array([0.001, 0.01, 0.2, 0.5, 0.9, 0.99])
    assert_mean((x < stats.loggamma(0.7).ppf(shares)).astype(float), shares)


def test_the_edge_of_the_support_ends_a_run_as_the_stop_flag_does():
    for statistics in (
        sample(cut_normal, identity(1), 500, 3)[1],
        sample(log_gamma, identity(1), 9, 3, stop=1)[1],
    ):
        assert statistics[:, DIVERGENT].sum() == 1 and not statistics[-1, LEAPFROGS]


def test_only_a_skewed_coordinate_off_any_ridge_is_straightened():
    rng = np.random.default_rng(1)
    alone, ridged = np.log(rng.gamma(1, size=(2, 2000)))
    normal, gap = rng.normal(size=(2, 2000))
    points = np.c_[normal, alone, ridged, ridged + gap / 10]
    gradients = np.c_[-normal, 1 - np.exp(alone), 1 - np.exp(ridged) + 10 * gap, -10 * gap]
    skew = Skew.fit(points, gradients)
    straight = skew.straightened(points)
    assert skew.places.tolist() == [1] and abs(stats.skew(straight[:, 1])) < 0.3
    # Stein's identity holds only for the gradient of the straightened draws' own density.
    assert_mean((straight * skew.gradients_at(straight, gradients))[:, 1:2], -1)


def test_a_fit_agrees_with_the_closed_form_on_any_number_of_cores():
    fit, alone = (
        api.fit("ulam", COUNTS[0], Table.from_python(COUNTS[1]), iter=20_000, cores=n) for n in (3, 1)
    )
    assert (fit.sampling.method, fit.status) == (sampler.METHOD, "ok")
    np.testing.assert_array_equal(fit.values["rate"], alone.values["rate"])
    for share in (0.005, 0.055, 0.5, 0.945, 0.995):
        assert_mean(
            (fit.values["rate"] < stats.gamma([3, 14, 73], scale=1 / 3).ppf(share)).astype(float), share
        )


@pytest.mark.parametrize("option", ["sampler=nuts", "adapt_delta=0.9", "max_treedepth=8", "warmup=200"])
def test_an_option_of_nuts_keeps_it_and_diagnose_has_the_same_rows(option):
    usual, tuned = (bayes_xl.ulam(*COUNTS, options).diagnose() for options in ("", option))
    assert (usual.loc["method", "value"], tuned.loc["method", "value"]) == (sampler.METHOD, "NUTS")
    assert list(usual.index) == list(tuned.index)


def test_after_a_divergence_nuts_draws_as_if_nothing_else_had_been_tried(monkeypatch):
    monkeypatch.setattr(sampler, "_LARGEST_ERROR", 1e-4)
    tried, asked = (
        api.fit("ulam", COUNTS[0], Table.from_python(COUNTS[1]), sampler=s) for s in ("auto", "nuts")
    )
    assert tried.sampling.method == "NUTS" and tried.sampling.evaluations > asked.sampling.evaluations
    np.testing.assert_array_equal(tried.values["rate"], asked.values["rate"])


@pytest.mark.parametrize("seed", range(1, 6))
def test_a_funnel_is_left_to_nuts(seed):
    text = "v ~ dnorm(0, 3); x ~ custom(-v/2 - x^2/(2*exp(v))); x ~ dflat()"
    assert api.fit("ulam", text, Table.empty(), seed=seed).sampling.method == "NUTS"


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("a ~ dcauchy(0, 1)", {}),
        ("a ~ dstudent(3, 0, 1); b ~ dnorm(0, 1); c ~ dexp(1)", {}),
        # The coefficients follow a t(3), though they are normal for any one scale, and they lie on a ridge.
        (
            "y ~ dnorm(a + b*x, exp(s)); c(a, b, s) ~ dnorm(0, 1000)",
            {"y": [1, 3, 2, 5, 4], "x": [11, 12, 13, 14, 15]},
        ),
    ],
)
def test_a_heavy_tail_is_nearly_always_left_to_nuts(text, data):
    table = Table.from_python(data) if data else Table.empty()
    fits = (api.fit("ulam", text, table, seed=seed) for seed in range(40))
    assert sum(fit.sampling.method == "NUTS" for fit in fits) >= (30 if data else 39)


@pytest.mark.parametrize("size", [1, 5, 300])
def test_one_heavy_tail_is_found_among_normal_ones(size):
    rng = np.random.default_rng(1)
    points = rng.normal(size=(320, size))
    gradients = rng.normal(-points, 0.5)
    assert not tails.are_heavy(points, gradients)
    points[:, 0] = t = rng.standard_t(3, 320)
    gradients[:, 0] = -4 * t / (3 + t**2)
    assert tails.are_heavy(points, gradients)
