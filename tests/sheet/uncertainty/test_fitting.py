"""FITSHEET through `calc`: certified least squares, the language's own posterior, and its refusals."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayes_xl
from bayes_xl.engines.records import ModelText
from bayes_xl.functions import store
from bayes_xl.posterior.result import Result
from tests.hosts.xlsx.calc.books import Calculated, write
from tests.sheet.simulated import across, down, named
from tests.support import monte_carlo_errors, shared

NIST = "Bennett5 BoxBOD Chwirut2 ENSO Gauss1 Hahn1 Lanczos3 MGH09 Misra1a Nelson Rat42 Roszman1 Thurber"
X = np.linspace(0.5, 10, 20)
Y = (3 * (1 - np.exp(-0.4 * X)) + np.random.default_rng(1).normal(0, 0.1, 20)).round(3)
CURVE = {
    "A1": ["x", *X],
    "B1": ["y", *Y],
    "C2": down("=$F$1*(1-EXP(-$F$2*A{r}))", 2, 21),
    "E1": ["Top", "Rate"],
    "F1": [2, 1],
}


class Fitted:
    def __init__(self, folder, cells, arguments="F1:F2, B2:B21, C2:C21", rest="", prepare=None):
        self.book = Calculated(
            write(folder / "fitted.xlsx", cells | {"AA1": f"=FITSHEET({arguments}{rest})"}, prepare)
        )
        self.status = self.book["AB1"]
        self.fit = store.get(self.book["AA1"]) if store.knows(self.book["AA1"]) else None
        self.rows = {row[0]: row[1:] for row in self.book["AA3:AE20"] if row[0]}

    @property
    def result(self):
        assert self.fit, self.status
        return Result(self.fit)

    @property
    def text(self):
        return [
            line.partition("  #")[0] for line in self.result.fit.attached(ModelText).lines if line[0] != "#"
        ]


QUAP = ', , "engine=quap"'


def assert_one_posterior(fitted, names, other):
    for name, own in names.items():
        ours, theirs = fitted.result.draws(name), other.draws(own)
        errors = np.hypot(*(np.ravel(monte_carlo_errors(each[..., None])) for each in (ours, theirs)))
        assert abs(ours.mean() - theirs.mean()) < 4.5 * errors[0], name
        assert abs(ours.std() - theirs.std()) < 4.5 * errors[1], name


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize("name", NIST.split())
def test_nist_as_a_solver_sheet(tmp_path, name, start):
    folder = shared("nist", name)
    expected, data = json.loads((folder / "expected.json").read_text()), pd.read_csv(folder / "data.csv")
    formula = re.fullmatch(r"y ~ dnorm\((.*), s\)", (folder / "model.txt").read_text().splitlines()[0])[1]
    formula = re.sub(r"-\((x-b\d)\)\^2", r"-((\1)^2)", formula)  # Excel's minus binds more tightly than ^
    formula = re.sub(r"b(\d)", r"$H$\1", formula.replace("3.141592653589793", "PI()"))
    columns = dict(zip(data, "ABC", strict=False))
    formula = (
        re.sub(r"\bx\d?\b", lambda match: f"{columns[match[0]]}{{r}}", formula).upper().replace("{R}", "{r}")
    )
    last, count = len(data) + 1, len(expected["certified"])
    cells = {f"{letter}1": [header, *data[header]] for header, letter in columns.items()}
    cells |= {"E2": down(f"={formula}", 2, last), "G1": list(expected["certified"])}
    cells["H1"] = list(expected["starts"][start].values())
    y = columns["y"]
    fitted = Fitted(tmp_path, cells, f"H1:H{count}, {y}2:{y}{last}, E2:E{last}", QUAP)
    assert list(fitted.rows) == [*expected["certified"], "sigma"], fitted.status
    for label, certified in expected["certified"].items():
        sd = expected["certified_sd"][label]
        assert abs(fitted.rows[label][0] - certified) < 1e-3 * sd
        assert fitted.rows[label][0] == pytest.approx(certified, rel=1e-4)


def test_a_sheet_and_the_same_model_give_one_posterior(tmp_path):
    cells = CURVE | {
        "F1": [2, '=UNCERTAIN("dlnorm", -1, 0.5)'],
        "H1": '=PROBABILITY(AA1, "$F$1 > 3 & rate > 0")',
    }
    fitted = Fitted(tmp_path, cells)
    assert fitted.text == [
        "Top ~ dflat()",
        "Rate ~ dlnorm(-1, 0.5)",
        "C2 <- Top * (1 - exp(-Rate * x))",
        "y ~ dnorm(C2, sigma)",
        "sigma ~ dflat()",
    ]
    model = "y ~ dnorm(a*(1 - exp(-b*x)), s); c(a, s) ~ dflat(); b ~ dlnorm(-1, 0.5)"
    assert_one_posterior(
        fitted, {"Top": "a", "Rate": "b", "sigma": "s"}, bayes_xl.ulam(model, {"x": X, "y": Y})
    )
    assert fitted.book["H1"] == (fitted.result.draws("Top") > 3).mean()


def test_a_straight_line_has_the_posterior_of_theory(tmp_path):
    """With flat priors on all three, the slope is Student's t with n - 3 degrees of freedom."""
    draws = Fitted(tmp_path, CURVE | {"C2": down("=$F$1+$F$2*A{r}", 2, 21)}).result.draws("F2")
    line = stats.linregress(X, Y)
    errors = np.ravel(monte_carlo_errors(draws[..., None]))
    assert abs(draws.mean() - line.slope) < 4.5 * errors[0]
    assert abs(draws.std() - line.stderr * np.sqrt(18 / 15)) < 4.5 * errors[1]


def least_squares(residuals, start):
    from scipy.optimize import least_squares

    return least_squares(residuals, start, xtol=1e-14, ftol=1e-14, gtol=1e-14).x


def smoothed(top, rate):
    values = [0.5]
    for _ in range(19):
        values.append(values[-1] + rate * (top - values[-1]))
    return np.array(values)


def test_a_formula_that_uses_the_row_above_is_a_lag(tmp_path):
    cells = CURVE | {"C2": [0.5, *down("=C{p}+$F$2*($F$1-C{p})", 3, 21)], "F1": [2, 0.5]}
    fitted = Fitted(tmp_path, cells, rest=QUAP)
    assert "C3 <- ifelse(row == 1, 0.5, lag(C3, 0) + Rate * (Top - lag(C3, 0)))" in fitted.text
    best = least_squares(lambda at: smoothed(*at) - Y, [2, 0.5])
    assert [fitted.rows[name][0] for name in ("Top", "Rate")] == pytest.approx(best, rel=1e-5)


def test_a_recursion_across_that_is_observed_at_some_steps(tmp_path):
    steps = [2, 5, 9, 14, 20]
    cells = {"A30": 0.5, **across("={p}30+$F$2*($F$1-{p}30)", 30, 2, 20), "F1": [2, 0.5], "A2": steps}
    cells |= {"B2": [Y[step - 1] for step in steps], "C2": down("=INDEX($A$30:$T$30,A{r})", 2, 6)}
    fitted = Fitted(tmp_path, cells, "F1:F2, B2:B6, C2:C6", QUAP)
    best = least_squares(lambda at: (smoothed(*at) - Y)[np.array(steps) - 1], [2, 0.5])
    assert [fitted.rows[name][0] for name in ("F1", "F2")] == pytest.approx(best, rel=1e-5), fitted.status


def test_each_column_has_its_own_sigma_and_blanks_are_counted(tmp_path):
    second = [None, *(2 * Y[1:] + np.resize([0.9, -0.9], 19))]
    cells = CURVE | {
        "I1": ["y", *Y],
        "J1": ["z", *second],
        "K2": down("=C{r}", 2, 21),
        "L2": down("=2*C{r}", 2, 21),
    }
    fitted = Fitted(tmp_path, cells, "F1:F2, I2:J21, K2:L21", QUAP)
    assert fitted.status.startswith("Left out 1 blank observed cell, such as Main!J2. The posterior")
    assert list(fitted.rows) == ["Top", "Rate", "sigma_y", "sigma_z"]
    curve = fitted.rows["Top"][0] * (1 - np.exp(-fitted.rows["Rate"][0] * X))
    spreads = [np.sqrt(np.mean(np.square(each))) for each in (Y - curve, second[1:] - 2 * curve[1:])]
    assert [fitted.rows["sigma_y"][0], fitted.rows["sigma_z"][0]] == pytest.approx(spreads, rel=1e-4)


COUNTS = np.random.default_rng(2).negative_binomial(4, 0.4, 20)
SHARES = (Y / 4).round(3)


@pytest.mark.parametrize(
    ("family", "options", "values", "line", "own"),
    [
        ("student", "", Y, "dstudent(nu, m, sigma); sigma ~ dflat(); nu ~ dgamma(2, 0.1)", ["sigma", "nu"]),
        ("poisson", "", COUNTS, "dpois(m)", []),
        ("negative binomial", "", COUNTS, "dgampois(m, phi); phi ~ dlnorm(2, 3)", ["phi"]),
        ("gamma", "", Y, "dgamma(shape, shape/m); shape ~ dlnorm(2, 3)", ["shape"]),
        ("lognormal", "", Y, "dlnorm(log(m), sigma); sigma ~ dflat()", ["sigma"]),
        ("beta", "", SHARES, "dbeta2(m, phi); phi ~ dlnorm(2, 3)", ["phi"]),
        ("binomial", "", np.resize([1, 0, 0], 20), "dbern(m)", []),
        ("binomial", ", trials=40", COUNTS, "dbinom(40, m)", []),
        ("binomial", ", trials=second", COUNTS, "dbinom(n, m)", []),
    ],
)
def test_families(tmp_path, family, options, values, line, own):
    trials = np.arange(30, 50)
    cells = {"F1": 0.5, "A2": values.tolist(), "B2": trials.tolist(), "C2": down("=$F$1", 2, 21)}
    observed = "A2:B21" if "second" in options else "A2:A21"
    fitted = Fitted(tmp_path, cells, f"F1, {observed}, C2:C21", f', "{family}", "engine=quap{options}"')
    same = bayes_xl.quap(f"y ~ {line}; m ~ dflat()", {"y": values, "n": trials}, start={"m": 0.5}).precis()
    assert list(fitted.rows) == ["F1", *own], fitted.status
    assert [row[0] for row in fitted.rows.values()] == pytest.approx(
        same["mean"][["m", *own]].tolist(), rel=1e-4
    )


def test_a_step_gets_the_exact_posterior_or_is_refused(tmp_path):
    """A change point with a uniform prior, whose posterior is a sum over the gaps between the rows."""
    y = np.where(X > 4, 1, 0) + np.random.default_rng(3).normal(0, 0.7, 20)
    cells = CURVE | {
        "B1": ["y", *y],
        "F1": '=UNCERTAIN("dunif", 0.5, 10)',
        "C2": down("=IF(A{r}>$F$1,1,0)", 2, 21),
    }
    draws = Fitted(tmp_path, cells, "F1, B2:B21, C2:C21").result.draws("Top")
    middles = X[:-1] + 0.25
    weights = np.array([np.square(y - (middle < X)).sum() ** -9.5 for middle in middles])
    assert (
        abs(draws.mean() - np.average(middles, weights=weights))
        < 4.5 * monte_carlo_errors(draws[..., None])[0][0]
    )

    cells |= {"F1": '=UNCERTAIN("dnorm", 4.2, 1)'}
    assert "makes the fitted values jump" in Fitted(tmp_path, cells, "F1, B2:B21, C2:C21", QUAP).status


def test_rounded_formulas_get_the_exact_posterior(tmp_path):
    cells = CURVE | {"C2": down("=ROUND($F$1*(1-EXP(-$F$2*A{r})),1)", 2, 21)}
    fitted = Fitted(tmp_path, cells)
    assert fitted.status.startswith("Sampled with METROPOLIS, as the step in Main!C"), fitted.status
    top, rate = np.meshgrid(np.linspace(2.6, 3.4, 400), np.linspace(0.25, 0.6, 400))
    weights = (
        np.square(Y - (top[..., None] * (1 - np.exp(-rate[..., None] * X))).round(1)).sum(axis=-1) ** -9.5
    )
    for name, values in (("Top", top), ("Rate", rate)):
        draws, mean = fitted.result.draws(name), np.average(values, weights=weights)
        errors = np.ravel(monte_carlo_errors(draws[..., None]))
        assert abs(draws.mean() - mean) < 4.5 * errors[0]
        assert abs(draws.std() - np.sqrt(np.average((values - mean) ** 2, weights=weights))) < 4.5 * errors[1]
    assert "Main!C2 rounds" in Fitted(tmp_path, cells, rest=QUAP).status


def test_a_bend_is_no_step(tmp_path):
    cells = CURVE | {"C2": down("=IF($F$2*A{r}<$F$1,$F$2*A{r},$F$1)", 2, 21), "F1": [2.8, 0.8]}
    fitted = Fitted(tmp_path, cells, rest=QUAP)
    best = least_squares(lambda at: np.minimum(at[0], at[1] * X) - Y, [2.8, 0.8])
    assert [fitted.rows[name][0] for name in ("Top", "Rate")] == pytest.approx(best, rel=1e-4), fitted.status


def test_names_other_sheets_and_uncertain_cells_beyond_the_changing_ones(tmp_path):
    cells = CURVE | {"C2": down("=height*(1-EXP(-'My rates'!$B$1*A{r}))", 2, 21)}
    cells |= {"My rates!A1": "Decay", "My rates!B1": '=UNCERTAIN("dlnorm", -1, 1)'}
    cells["H1"] = ["=SIMULATE(C21, AA1)"]
    fitted = Fitted(tmp_path, cells, "F1, B2:B21, C2:C21", prepare=named(height="Main!$F$1"))
    assert list(fitted.rows) == ["height", "sigma", "Decay"], fitted.status
    top, rate = (fitted.result.draws(name).ravel() for name in ("F1", "'My rates'!B1"))
    simulated = Result(store.get(fitted.book["H1"])).draws("C21")
    assert np.allclose(np.unique(simulated), np.unique(top * (1 - np.exp(-10 * rate))), rtol=1e-12)


@pytest.mark.parametrize(
    ("change", "arguments", "words"),
    [
        ({"C5": "=MEDIAN(F1,F2,3,4)"}, "", "Main!C5 gives a changing cell's value to MEDIAN"),
        ({"F2": "=F1/2"}, "", "Main!F2 is in a changing cell"),
        ({"F2": "one"}, "", 'Main!F2 holds "one"'),
        ({"F3": 5}, "F1:F3, B2:B21, C2:C21", "No fitted cell depends on the changing cell Main!F3"),
        ({"C4": "=F1/(F2-1)"}, "", "The fitted cell Main!C4 has no number"),
        ({"B4": "n/a"}, "", 'The observed cell Main!B4 holds "n/a"'),
        ({}, "F1:F2, C2:C21, B2:B21", "swapped"),
        ({}, "F1:F2, B2:B20, C2:C21", "differ in shape"),
        ({}, "F1:F2, B1:B21, C1:C21", "Leave out any header"),
        ({}, 'F1:F2, B2:B21, C2:C21, "poisson"', "Main!B2 is 0.578, but in the poisson family"),
        ({}, 'F1:F2, B2:B21, C2:C21, "probit"', "takes no link"),
        ({}, 'F1:F2, B2:B21, C2:C21, "engine=quap"', "The options come after the family"),
        ({"F2": '=UNCERTAIN("dpois", 2)'}, "", "Main!F2 is an uncertain whole number"),
        ({"C2": '=F1+UNCERTAIN("dnorm", 0, 1)'}, "", "Main!C2 has UNCERTAIN inside it"),
    ],
)
def test_refusals_name_the_cell(tmp_path, change, arguments, words):
    cells = {**CURVE, **change}
    if "C2" in change and not isinstance(change["C2"], list):
        cells["C3"] = CURVE["C2"][1:]
    fitted = Fitted(tmp_path, cells, arguments or "F1:F2, B2:B21, C2:C21")
    assert words in fitted.status


@pytest.mark.parametrize("total", ['DSUM($H$1:$I$4,"part",$J$1:$J$2)', "AGGREGATE(9,6,$I$2:$I$3,$I$5)"])
def test_a_sum_of_chosen_cells_is_fitted_as_the_plain_sum_is(tmp_path, total):
    cells = CURVE | {"H1": ["kind", "in", "in", "out"], "J1": ["kind", "in"]}
    cells |= {"I1": ["part", "=F1/4", "=F1*3/4", "=F2", "=NA()"]}
    chosen = Fitted(tmp_path, cells | {"C2": down(f"={total}*(1-EXP(-$F$2*A{{r}}))", 2, 21)})
    for name, (mean, sd, *_) in list(Fitted(tmp_path, CURVE).rows.items())[:2]:
        assert chosen.rows[name][0] == pytest.approx(mean, abs=sd / 4), chosen.status
