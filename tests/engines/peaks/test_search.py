"""Each kind of start finds peaks that the others miss, and a search that fails says only what it knows."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import bayes_xl
from bayes_xl.engines.peaks import newton, search, starts, twins
from bayes_xl.errors import FitError, UntrustedFitError
from tests.engines.peaks.test_curves import simulated


def test_a_twin_among_many_parameters_is_found_from_a_suggested_start(monkeypatch):
    text = "y ~ dnorm(a^2 + b[g], 0.5); a ~ dnorm(0, 10); b[g] ~ dnorm(0, 0.1)"
    data = {"y": np.full(60, 25.0), "g": range(60)}
    monkeypatch.setattr(twins, "starts", lambda *_: [])
    assert "more than one peak in a" in bayes_xl.quap(text, data).status
    monkeypatch.setattr(starts, "suggested_by", lambda *_: iter(()))
    assert bayes_xl.quap(text, data).status == "ok"


def test_doubt_about_a_curve_with_flat_priors_asks_for_a_start():
    text, data = "y ~ dnorm(a^2, 0.5); a ~ dflat()", {"y": [24, 25, 26]}
    assert "give rough values in start" in bayes_xl.quap(text, data).status
    assert bayes_xl.quap(text, data, start={"a": 3}).status == "ok"


def test_a_distant_peak_is_found_from_a_random_start(monkeypatch):
    text, data = "y ~ dstudent(2, m, 0.3); m ~ dnorm(8, 5)", {"y": [-10, -10, -9.8, 10, 10.1]}
    monkeypatch.setattr(twins, "starts", lambda *_: [])
    assert "more than one peak" in bayes_xl.quap(text, data).status
    monkeypatch.setattr(search.Search, "_scattered", lambda _: np.empty((0, 1)))
    assert "more than one peak" not in bayes_xl.quap(text, data).status


def test_a_search_that_did_not_converge_says_just_that(monkeypatch):
    summit = newton.summit
    monkeypatch.setattr(search, "residuals_of", lambda *_: None)
    monkeypatch.setattr(search.Search, "_explore", lambda *_, **__: None)
    monkeypatch.setattr(newton, "summit", lambda target, peak, most_steps: summit(target, peak, 2))
    monkeypatch.setattr("bayes_xl.engines.peaks.climb._ROUNDS", 1)
    model, data, _ = simulated("thermistor", seed=1)
    with pytest.raises(FitError, match=r"^The search for the mode didn't converge"):
        bayes_xl.quap(model, data, start={"b1": 0.02, "b2": 4000, "b3": 250})


@pytest.mark.parametrize("seed", range(3))
def test_the_main_peak_of_an_oscillation_is_found(seed):
    rng, years = np.random.default_rng(seed), np.arange(21)
    (a, c), (b, d) = rng.uniform(0.4, 1.3, 2), rng.uniform(0.02, 0.07, 2)
    slopes = lambda t, y: [(a - b * y[1]) * y[0], (d * y[0] - c) * y[1]]  # noqa: E731
    counts = solve_ivp(slopes, (0, 20), [35, 6], t_eval=years, rtol=1e-9).y * rng.lognormal(0, 0.1, (2, 21))
    text = """prey ~ dlnorm(log(H), s); hunters ~ dlnorm(log(L), s); s ~ dlnorm(-1, 1)
        deriv(H, t) <- (a - b*L)*H; deriv(L, t) <- (d*H - c)*L; initial(H) <- H0; initial(L) <- L0
        c(a, c) ~ dhalfnorm(1, 0.5); c(b, d) ~ dhalfnorm(0.05, 0.05); c(H0, L0) ~ dlnorm(2.3, 1)"""
    fit = bayes_xl.quap(text, {"t": years, "prey": counts[0], "hunters": counts[1]})
    assert fit.precis().loc["s", "mean"] < 0.15  # at any other peak, the misfit passes for noise


def grouped(rows, groups):
    """Predictors, group effects with an sd of 1, and noise that the predictors don't explain at all."""
    rng = np.random.default_rng(0)
    x, noise, effects = rng.uniform(0.5, 1.5, rows), rng.normal(size=rows), rng.normal(size=groups)
    noise -= np.polyval(np.polyfit(x, noise, 1), x)
    group = np.arange(rows) % groups
    return x, group, ((effects - effects.mean()) / effects.std())[group], noise


@pytest.mark.parametrize("bounds", ["-12, 8", "-8, 12"])
def test_the_twin_of_a_product_is_found_where_a_bound_cuts_it_off(bounds):
    """The b of one peak is about 8.7 +- 0.8, so the other keeps a fifth of its mass within 8."""
    _, g, effects, noise = grouped(600, 60)
    text = f"""y ~ dnorm(a + b*u[g], s); u[g] ~ dnorm(0, t); t ~ dlnorm(0, 0.02)
        b ~ dunif({bounds}); a ~ dnorm(0, 10); s ~ dexp(1)"""
    with pytest.raises(UntrustedFitError, match="more than one peak"):
        bayes_xl.ulam(text, {"g": g, "y": 8.7 * effects + noise}, iter=400)


@pytest.mark.parametrize("centre", [0, 20])
def test_mass_that_piles_up_at_a_bound_is_a_peak_only_if_it_matters(centre):
    x, g, effects, noise = grouped(600, 60)
    text = f"""y ~ dnorm(u[g] + (b - {centre})^2*x, s); b ~ dunif({centre - 9}, {centre + 8})
        u[g] ~ dnorm(a, t); a ~ dnorm(0, 10); c(s, t) ~ dexp(1)"""
    near, far = (bayes_xl.quap(text, {"x": x, "g": g, "y": b**2 * x + effects + noise}) for b in (8.003, 8.5))
    assert "more than one peak in b" in near.status and far.status == "ok"
