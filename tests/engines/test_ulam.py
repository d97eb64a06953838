import _thread
import signal
import threading

import numpy as np
import pytest
from scipy import special, stats

import bayes_xl
from bayes_xl import api, model, progress
from bayes_xl.engines import convergence
from bayes_xl.engines.nuts import transition
from bayes_xl.engines.nuts.centring import Coordinates
from bayes_xl.engines.nuts.verdict import Verdict
from bayes_xl.errors import CancelledError, LimitError, UntrustedFitError
from bayes_xl.table import Table

LINE = "y ~ dnorm(a + b*x, sigma); c(a, b, sigma) ~ dflat()"
X = np.linspace(-1, 1, 20)
NOISY = X + np.sin(40 * X)
GROUPS = "y ~ dnorm(a[g], se); a[g] ~ dnorm(mu, tau); mu ~ dnorm({centre}, {unit}*5); tau ~ dexp(0.2/{unit})"


def fit_of(text, data=None, **options):
    return api.fit("ulam", text, Table.from_python(data), **options)


def assert_follows(draws, cdf):
    """The share of draws below each of the true quantiles is right to within Monte Carlo error."""
    shares = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
    below = (cdf(draws)[:, :, None] < shares).astype(float)
    error = np.sqrt(shares * (1 - shares) / convergence.ess_mean(below))
    assert (np.abs(below.mean(axis=(0, 1)) - shares) < 4.5 * error).all()


CONJUGATE = [
    ("w ~ dbinom(3, t); t ~ dunif(0, 1)", {"w": [3]}, stats.beta(4, 1)),
    ("w ~ dbinom(9, t); t ~ dbeta(0.5, 0.5)", {"w": [0]}, stats.beta(0.5, 9.5)),
    ("y ~ dpois(t); t ~ dgamma(2, 1)", {"y": [0, 3, 1]}, stats.gamma(6, scale=1 / 4)),
    ("y ~ dexp(t); t ~ dgamma(1, 1)", {"y": [2e9, 1e9]}, stats.gamma(3, scale=1 / 3e9)),
]


@pytest.mark.parametrize(
    ("text", "data", "truth"),
    [
        *CONJUGATE,
        ("y ~ dnorm(t, 3); t ~ dnorm(0, 4)", {"y": [5]}, stats.norm(3.2, 2.4)),
        ("y ~ dnorm(t, 1); t ~ dnorm(0, 1)", {"y": [1e6]}, stats.norm(5e5, 0.5**0.5)),
        ("y ~ dnorm(t + u, 1); c(t, u) ~ dnorm(0, 1e4)", {"y": X}, stats.norm(0, 1e4 / 2**0.5)),
        ("y ~ dunif(0, t); t ~ dpareto(1, 2)", {"y": [1, 7, 3]}, stats.pareto(5, scale=7)),
        ("t ~ dlaplace(2, 3)", None, stats.laplace(2, 3)),
        ("t ~ dcauchy(2, 3)", None, stats.cauchy(2, 3)),
    ],
)
def test_closed_forms(text, data, truth):
    assert_follows(bayes_xl.ulam(text, data).draws("t"), truth.cdf)


@pytest.mark.parametrize(("text", "data", "truth"), CONJUGATE[2:])
def test_the_closed_forms_notice_a_missing_jacobian(monkeypatch, text, data, truth):
    objective = model.Space.objective
    monkeypatch.setattr(model.Space, "objective", lambda space, jacobian: objective(space, jacobian=False))
    draws = bayes_xl.ulam(text, data).draws("t")
    with pytest.raises(AssertionError):
        assert_follows(draws, truth.cdf)


@pytest.mark.parametrize(
    ("x_offset", "x_unit", "y_offset", "y_unit"),
    [(0, 1, 0, 1e9), (0, 1e9, 0, 1e-9), (0, 1e-9, 1e9, 1), (45_000, 10, 200, 1), (1.7e9, 1e3, 0, 1)],
)
def test_a_regression_in_any_units(x_offset, x_unit, y_offset, y_unit):
    fit = bayes_xl.ulam(LINE, {"x": x_offset + x_unit * X, "y": y_offset + y_unit * NOISY})
    line, freedom = stats.linregress(X, NOISY), len(X) - 3
    slope = stats.t(freedom, line.slope, line.stderr * np.sqrt((freedom + 1) / freedom))
    squares = np.var(NOISY - line.slope * X) * len(X)
    assert_follows(fit.draws("b") * x_unit / y_unit, slope.cdf)
    assert_follows(squares / (fit.draws("sigma") / y_unit) ** 2, stats.chi2(freedom).cdf)
    assert fit.status == "ok"


def scale_cdf(y, se):
    """For GROUPS in its own units, with the groups and their mean integrated out."""
    taus = np.geomspace(1e-6, 80, 16_001)
    variances = se**2 + taus[:, None] ** 2
    precision = (1 / variances).sum(axis=1) + 1 / 25
    misfit = (y**2 / variances).sum(axis=1) - (y / variances).sum(axis=1) ** 2 / precision
    log_likelihood = -(np.log(variances).sum(axis=1) + np.log(precision) + misfit) / 2
    weights = special.softmax(log_likelihood - 0.2 * taus + np.log(taus))
    return lambda tau: np.interp(tau, taus, np.cumsum(weights) - weights / 2)


@pytest.mark.parametrize(("centre", "unit"), [(0, 1), (1e9, 1e3), (0, 1e-9)])
@pytest.mark.parametrize("errors", [(10, 20), (0.01, 0.02), (0.5, 50)], ids=["scarce", "plentiful", "mixed"])
def test_a_centred_hierarchy_is_right_however_much_data_it_has(errors, centre, unit):
    se = np.geomspace(*errors, 10)
    y = np.random.default_rng(1).normal(3, np.hypot(2, se))
    data = {"y": centre + unit * y, "se": unit * se, "g": range(10)}
    fit = bayes_xl.ulam(GROUPS.format(centre=centre, unit=unit), data)
    assert_follows(fit.draws("tau") / unit, scale_cdf(y, se))
    assert fit.precis()["ess_bulk"].min() > 1000
    if errors != (0.5, 50):
        assert ("non-centred a " in fit.status) == (errors == (10, 20))


def test_a_second_intercept_leaves_no_funnel():
    """The data pin down a[g] + b, so what they say of a[g] moves with b."""
    se = np.full(20, 0.2)
    y = np.random.default_rng(1).normal(3, se)
    text = (
        "y ~ dnorm(a[g] + b, se); a[g] ~ dnorm(mu, tau); mu ~ dnorm(0, 3); b ~ dnorm(0, 4); tau ~ dexp(0.2)"
    )
    fit = fit_of(text, {"y": y, "se": se, "g": range(20)})
    assert_follows(fit.values["tau"].reshape(4, -1), scale_cdf(y, se))
    assert fit.sampling.evaluations < 300_000


@pytest.mark.parametrize("size", [3, 8])
def test_a_pseudo_likelihood_is_the_elements_own_likelihood_however_they_correlate(size):
    rng = np.random.default_rng(1)
    y, se = rng.uniform(-0.5, 0.5, (5, size)), rng.uniform(2, 4, (5, size))
    text = f"""y ~ dnorm(v[g, k], se); vector[{size}]:v[g] ~ multi_normal(0, R, s)
        R ~ lkj_corr(1); s ~ dexp(1)"""
    g, k = np.indices(y.shape).reshape(2, -1)
    data = Table.from_python({"y": y.ravel(), "se": se.ravel(), "g": g, "k": k + 1})
    coordinates = Coordinates.non_centred(api.plan("ulam", text, data).model)
    for _ in range(2):  # from the non-centred form, and then from a partly centred one
        points = rng.normal(0, 0.5, (48, coordinates.space.size))
        coordinates = coordinates.refitted(points, np.ones(coordinates.space.size))
        np.testing.assert_allclose(coordinates.pseudo["v"].precision, se**-2, rtol=1e-5)
        np.testing.assert_allclose(coordinates.pseudo["v"].centre, y, atol=1e-5)


def test_a_proper_prior_is_drawn_however_wide_it_is():
    text = "y ~ dbinom(4, p[g]); p[g] ~ dbeta2(m, k); m ~ dbeta(2, 3); k ~ dlnorm(3, 4)"
    fit = bayes_xl.ulam(text, {"y": [1] * 200, "g": range(200)}, prior_only=True)
    assert_follows(fit.draws("k"), stats.lognorm(4, scale=np.exp(3)).cdf)
    assert_follows(fit.draws("m"), stats.beta(2, 3).cdf)
    assert fit.status == "ok" and fit.precis()["ess_bulk"].min() > 2000
    assert "independently" in fit.diagnose().loc["draws", "meaning"]
    assert "sample_stats" not in fit.to_arviz()


def test_a_custom_prior_alone_is_sampled():
    fit = bayes_xl.ulam("y ~ dnorm(m, 1); m ~ custom(-abs(m))", {"y": [9.0, 8.0]}, prior_only=True)
    assert_follows(fit.draws("m"), stats.laplace.cdf)


def test_hundreds_of_groups():
    rng = np.random.default_rng(1)
    se = rng.uniform(0.5, 8, 500)
    y = rng.normal(3, np.hypot(2, se))
    fit = bayes_xl.ulam(GROUPS.format(centre=0, unit=1), {"y": y, "se": se, "g": range(500)})
    assert_follows(fit.draws("tau"), scale_cdf(y, se))


def test_a_ridge_among_hundreds_of_parameters_costs_nothing():
    """The intercept trades off against the mean of the groups."""
    y = np.random.default_rng(1).normal(0, 10, 600)
    fit = fit_of("y ~ dnorm(m + a[g], 0.1); a[g] ~ dnorm(0, 10); m ~ dflat()", {"y": y, "g": range(600)})
    assert_follows(fit.values["m"].reshape(4, -1), stats.norm(y.mean(), np.hypot(10, 0.1) / 600**0.5).cdf)
    assert fit.sampling.evaluations < 100_000


def _rate_marginal(y, k):
    """Of Poisson counts, whose rate has a normal prior around 4 that is cut at 0 and not renormalised."""
    z, weights = np.polynomial.hermite_e.hermegauss(60)
    rates = 4 + z[:, None, None] / np.sqrt(k)
    return np.log(np.tensordot(weights, stats.poisson.pmf(y, np.abs(rates)) * (rates > 0), 1))


BOUNDED_GROUPS = {
    "y ~ dbinom(20, p[g]); p[g] ~ dbeta2(0.2, k)": lambda y, k: stats.betabinom.logpmf(
        y, 20, 0.2 * k, 0.8 * k
    ),
    "y ~ dpois(p[g]); p[g] ~ dgamma(k, k/4)": lambda y, k: stats.nbinom.logpmf(y, k, k / (k + 4)),
    "y ~ dpois(p[g]); p[g] ~ dnorm(4, 1/sqrt(k))": _rate_marginal,
}


def assert_spread_is_right(fit, y, marginal):
    log_k = np.linspace(-5, 20, 500)
    weights = special.softmax(
        marginal(y[:, None], np.exp(log_k)).sum(axis=0) + stats.norm.logpdf(log_k, 3, 3)
    )
    assert_follows(fit.draws("k"), lambda k: np.interp(np.log(k), log_k, np.cumsum(weights) - weights / 2))


@pytest.mark.parametrize("concentration", [15, 1e6], ids=["groups differ", "groups are alike"])
@pytest.mark.parametrize("text", BOUNDED_GROUPS)
def test_a_hierarchy_of_bounded_elements_is_right(text, concentration):
    rng = np.random.default_rng(1)
    y = rng.binomial(20, rng.beta(0.2 * concentration, 0.8 * concentration, 40))
    fit = bayes_xl.ulam(f"{text}; k ~ dlnorm(3, 3)", {"y": y, "g": range(40)})
    assert_spread_is_right(fit, y, BOUNDED_GROUPS[text])
    assert fit.precis()["ess_bulk"].min() > 1000


@pytest.mark.parametrize("prior", ["k ~ dlnorm(3, 3)", "log(k) <- lk; lk ~ dnorm(3, 3)"])
def test_a_funnel_that_cannot_be_non_centred_is_not_entered_at_its_neck(prior):
    """The joint density is highest where the rates close up, but that spike holds no mass."""
    rng = np.random.default_rng(1)
    y = rng.binomial(20, rng.beta(2, 2, 70))
    text = f"y ~ dbinom(20, p[g]); p[g] ~ custom(beta_lpdf(p | k/2, k/2)); {prior}"
    fit = bayes_xl.ulam(text, {"y": y, "g": range(70)}, constraints={"p": (0, 1)})
    assert_spread_is_right(fit, y, lambda y, k: stats.betabinom.logpmf(y, 20, k / 2, k / 2))


def test_stuck_chains_give_a_reason_and_no_crash():
    data = {"y": np.random.default_rng(1).binomial(4, 0.3, 40), "g": range(40)}
    text = """y ~ dbinom(4, p[g]); p[g] ~ custom(beta_lpdf(p | m*k, (1 - m)*k))
        m ~ dbeta(2, 2); log(k) <- lk; lk ~ dnorm(140, 1)"""
    with pytest.raises(UntrustedFitError):
        bayes_xl.ulam(text, data, constraints={"p": (0, 1)}, max_treedepth=3)


def test_the_main_peak_among_many_is_found():
    x = np.arange(40) / 4
    data = {"x": x, "y": np.sin(3 * x) + np.random.default_rng(1).normal(0, 0.2, 40)}
    fit = bayes_xl.ulam("y ~ dnorm(sin(w*x), s); w ~ dunif(0, 10); s ~ dexp(1)", data)
    assert fit.draws("w").mean() == pytest.approx(3, abs=0.04)


BANANA = "y ~ dnorm(b - a^2, 0.1); a ~ dnorm(0, 1); b ~ dflat()"


def test_a_curved_posterior_is_mended_and_the_status_says_how():
    fit = bayes_xl.ulam(BANANA, {"y": [0]})
    assert_follows(fit.draws("a"), stats.norm.cdf)
    assert "The sampler adapted further" in fit.status
    assert "smaller steps" in fit.status


@pytest.mark.parametrize(("share", "adapt_delta"), [(0.003, 0.998), (0.05, 0.99)])
def test_only_a_few_divergences_are_worth_the_smallest_steps(monkeypatch, share, adapt_delta):
    judge = Verdict.__init__

    def with_divergences(verdict, *arguments):
        judge(verdict, *arguments)
        verdict.divergences = int(share * verdict.total * verdict.thin)
        verdict.run.column(transition.DIVERGENT)[0, : verdict.divergences] = 1

    monkeypatch.setattr(Verdict, "__init__", with_divergences)
    monkeypatch.setattr("bayes_xl.engines.nuts.mending.FREE_OPERATIONS", 0)  # as if each step were dear
    fit = fit_of("vector[10]:a ~ dnorm(0, 1)", {"y": [0]}, sampler="nuts")
    assert not fit.trusted and fit.sampling.trajectories.adapt_delta == adapt_delta


def test_what_the_user_set_is_not_mended():
    fit = fit_of(BANANA, {"y": [0]}, adapt_delta=0.4)
    assert fit.sampling.trajectories.adapt_delta == 0.4
    assert not fit.trusted
    assert "diverged" in fit.status
    assert "Raise adapt_delta" in fit.status


RATES = """y ~ custom(log_mix(w, poisson_lpmf(!Y | a), poisson_lpmf(!Y | b)))
    c(a, b) ~ dexp(0.02); w ~ dbeta(2, 2)"""
MIXTURE = """y ~ custom(log_mix(0.5, normal_lpdf(!Y | a, 1), normal_lpdf(!Y | b, 1)))
    c(a, b) ~ dnorm(0, 100)"""


@pytest.mark.parametrize(
    ("text", "data", "reason"),
    [
        ("y ~ dnorm(a^2, 1); a ~ dnorm(0, 10)", {"y": [24, 25, 26]}, "about a .*more than one peak"),
        ("y ~ dnorm(a^2, 1e6); a ~ dnorm(0, 1e5)", {"y": [1e9]}, "about a .*more than one peak"),
        (RATES, {"y": [2, 3, 4, 14, 15, 16, 17] * 9}, "more than one peak"),
        (MIXTURE, {"y": np.r_[50 + X, 60 + X]}, "more than one peak"),
        ("y ~ dnorm(a + b, 1); c(a, b) ~ dflat()", {"y": X}, "Give a and b a proper prior"),
        (LINE, {"y": NOISY, "x": 0 * X}, "identify b. Give b a proper prior"),
        (LINE, {"y": [1], "x": [1]}, "proper prior"),
        ("y ~ dbern(p); logit(p) <- b*x; b ~ dflat()", {"y": X > 0, "x": X}, "Give b a proper prior"),
        ("y ~ dnorm(m, s); m ~ dnorm(0, 9); s ~ dexp(1)", {"y": [4, 4, 4]}, "fits the data exactly"),
    ],
)
def test_an_unidentified_model_is_not_trusted(text, data, reason):
    with pytest.raises(UntrustedFitError, match=reason):
        bayes_xl.ulam(text, data)


MIRRORED = "y ~ dnorm(b*u[g] + g, 1); b ~ dnorm(0, 1); u[g] ~ dnorm(0, s); s ~ dlnorm(0, 0.1)"
GROUPED = {"y": np.random.default_rng(0).normal(size=200), "g": np.arange(200) % 20}


@pytest.mark.parametrize(
    "text",
    [
        MIRRORED,
        MIRRORED.replace("b ~ dnorm(0, 1)", "b ~ dunif(-30, 31)"),
        MIRRORED + "; z ~ dnorm(d*u[g] + g, 1); d ~ dnorm(0.1, 1)",
    ],
    ids=["product", "bounded", "two products"],
)
def test_a_product_of_signed_parameters_cannot_hide_its_mirror_image(text):
    with pytest.raises(UntrustedFitError, match="more than one peak"):
        bayes_xl.ulam(text, GROUPED | {"z": GROUPED["y"][::-1]})


def test_a_prior_that_rules_out_the_mirror_image_leaves_one_peak():
    fit = bayes_xl.ulam(MIRRORED.replace("b ~ dnorm(0, 1)", "b ~ dnorm(3, 1)"), GROUPED)
    assert "peak" not in fit.status and fit.draws("b").min() > 0


def test_one_chain_cannot_hide_a_second_peak():
    with pytest.raises(UntrustedFitError, match="missed other values of a"):
        bayes_xl.ulam("y ~ dnorm(a^2, 1); a ~ dnorm(0, 10)", {"y": [24, 25, 26]}, chains=1)


@pytest.mark.parametrize("engine", [bayes_xl.quap, bayes_xl.ulam])
@pytest.mark.parametrize("signs", [(1, -1), (-1, 1)])
def test_start_chooses_among_peaks(engine, signs):
    text, data = "y ~ dnorm(a[g]^2, 0.5); a[g] ~ dnorm(0, 10)", {"y": [25, 25], "g": [1, 2]}
    fit = engine(text, data, start={"a": np.multiply(signs, 3)})
    np.testing.assert_allclose(fit.precis()["mean"], np.multiply(signs, 5), atol=0.02)
    assert "more than one peak" in fit.status


def test_a_negligible_peak_near_the_prior_is_left_out():
    y = np.random.default_rng(1).normal(1000, 1, 200)
    fit = bayes_xl.ulam("y ~ dnorm(mu, sigma); mu ~ dnorm(0, 30); sigma ~ dcauchy(0, 10)", {"y": y})
    assert fit.draws("mu").mean() == pytest.approx(y.mean(), abs=0.02)


@pytest.mark.parametrize(
    ("options", "shape", "warmup"),
    [
        ({"chains": 1, "iter": 300}, (1, 150), None),
        ({"chains": 3, "iter": 900, "warmup": 700}, (3, 200), 700),
        ({"iter": 500, "warmup": 0}, (4, 500), 0),
        ({"iter": 100, "warmup": 7}, (4, 93), 7),
    ],
)
def test_the_run_length_is_as_asked(options, shape, warmup):
    fit = fit_of(LINE, {"x": X, "y": NOISY}, **options)
    assert fit.trusted
    assert fit.sampling.trajectories.divergent.shape == shape
    assert warmup is None or fit.sampling.warmup == warmup


@pytest.mark.parametrize("iterations", [2, 10, 30])
def test_too_few_draws_are_not_trusted(iterations):
    with pytest.raises(UntrustedFitError, match=r"too few to check\. Raise iter"):
        bayes_xl.ulam(LINE, {"x": X, "y": NOISY}, iter=iterations)


def test_too_many_draws_are_refused():
    with pytest.raises(LimitError, match="Lower iter"):
        bayes_xl.ulam("vector[500]:a ~ dnorm(0, 1)", iter=1_000_000)


def test_the_seed_alone_decides_the_draws():
    text, data = (
        GROUPS.format(centre=0, unit=1),
        {"y": np.arange(60) % 9, "se": np.full(60, 2), "g": range(60)},
    )
    one, three, other = (
        fit_of(text, data, **each).values["a"] for each in ({"cores": 1}, {"cores": 3}, {"seed": 2})
    )
    np.testing.assert_array_equal(one, three)
    assert not np.isin(other, one).any()


@pytest.mark.parametrize("error", [CancelledError, KeyboardInterrupt])
def test_a_long_fit_shows_progress_and_can_be_stopped(error, request):
    """Left alone, NUTS would run for many minutes."""
    # A process that a shell starts in the background ignores Ctrl-C.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    x = np.random.default_rng(1).standard_normal(20_000)

    def on_report(stage, fraction):
        if stage == "Sampling" and 0 < fraction < 1:
            monitor.cancel() if error is CancelledError else _thread.interrupt_main()

    with pytest.raises(error), progress.Monitor(on_report) as monitor:
        bayes_xl.ulam(
            "y ~ dbern(p); logit(p) <- b*x; b ~ dnorm(0, 1)",
            {"x": x, "y": x > np.roll(x, 1)},
            iter=1_000_000,
            sampler="nuts",
        )
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("bayes_xl_sampler")]


@pytest.mark.parametrize(
    ("text", "y"),
    [
        ("y ~ dnorm(m^2, 0.5); m ~ dnorm(1, 2)", [9, 9.2, 8.8]),
        ("y ~ dstudent(2, m, 0.3); m ~ dnorm(8, 5)", [-10, -10, -9.8, 10, 10.1]),
    ],
)
def test_a_peak_far_from_the_priors_centre_is_not_missed(text, y):
    fit = fit_of(text, {"y": y})
    assert not fit.trusted and "more than one peak" in fit.status
    assert "more than one peak" in bayes_xl.quap(text, {"y": y}).status


def test_a_mixture_finds_its_dominant_peak_as_the_grid_does():
    rng = np.random.default_rng(1)
    y = np.r_[
        rng.normal(0, 1, 40), rng.normal(rng.uniform(4, 8), 1, 15), rng.normal(-rng.uniform(4, 8), 1, 15)
    ]
    text = "y ~ custom(log_mix(p, normal_lpdf(y | m[1], 1), normal_lpdf(y | m[2], 1)))"
    text += "; ordered[2]:m ~ dnorm(0, 5); p ~ dbeta(2, 2)"
    got, wanted = (engine(text, {"y": y}).precis() for engine in (bayes_xl.ulam, bayes_xl.grid))
    assert (abs(got["mean"] - wanted["mean"]) < 4.5 * got["sd"] / np.sqrt(got["ess_bulk"])).all()


@pytest.mark.parametrize("seed", [0, 3])
def test_an_item_response_model_does_not_start_in_a_spike(seed):
    rng, (person, item) = np.random.default_rng(seed), np.divmod(np.arange(1500), 15)
    skill, difficulty, sharpness = rng.normal(size=100), rng.normal(size=15), rng.lognormal(0, 0.3, 15)
    y = rng.binomial(1, special.expit(sharpness[item] * (skill[person] - difficulty[item])))
    text = """y ~ dbern(p); logit(p) <- a[item]*(th[s] - b[item]); th[s] ~ dnorm(0, 1)
        b[item] ~ dnorm(mb, sb); a[item] ~ dlnorm(0, sa); mb ~ dnorm(0, 1); c(sa, sb) ~ dexp(1)"""
    found = bayes_xl.ulam(text, {"y": y, "s": person, "item": item}).precis()
    assert abs(found.loc["sb", "mean"] - difficulty.std()) < 4 * found.loc["sb", "sd"] < 2


def test_an_outcome_that_predicts_itself_is_no_crash():
    data = {"y": np.random.default_rng(0).normal(size=24), "d": np.tile([0, 1], 12)}
    text = "c(y, d) ~ multi_normal(c(a, b*d), Rho, s); c(a, b) ~ dnorm(0, 1); s ~ dexp(1); Rho ~ lkj_corr(2)"
    assert not fit_of(text, data, iter=100).trusted
