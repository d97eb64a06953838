"""A/B tests of an amount for each visitor, and the planning of tests."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import power_proportions_2indep

from bayes_xl.functions import registry
from bayes_xl.table.cells import CellError, Origin, Range
from benchmarks.ab_amounts import LAWS, calibration

RNG = np.random.default_rng(3)
SPENT = {
    name: (RNG.random(n) < rate) * RNG.lognormal(3, 1, n).round(2)
    for name, n, rate in (("control", 3000, 0.05), ("A", 2500, 0.06), ("B", 400, 0.04))
}
ROWS = [["page", "revenue"], *([name, float(x)] for name, each in SPENT.items() for x in each)]


def call(name, *arguments):
    given = (Range(each, Origin()) if isinstance(each, list) else Range([[each]]) for each in arguments)
    return registry.call(name, list(given))


def columns(spill):
    assert not isinstance(spill[0][0], CellError), spill
    return {
        column[0]: list(column[1:]) for column in zip(*(row for row in spill if row[1] != ""), strict=True)
    }


@pytest.mark.parametrize(("better", "sign"), [("higher", 1), ("lower", -1)])
def test_the_table_agrees_with_a_plain_bayesian_bootstrap_of_the_visitors(better, sign):
    got = columns(call("ABTEST", ROWS, None, f"value=revenue, better={better}"))
    rng, count = np.random.default_rng(5), 30_000
    amounts = [each[each > 0] for each in SPENT.values()]
    relative = np.concatenate([each / stats.gmean(each) for each in amounts])

    def drawn(visitors, above):
        weights = rng.dirichlet([1] * (len(above) + 1) + [1 + visitors - len(above)], count)
        unseen = stats.gmean(above) * (relative @ relative) / relative.sum() * rng.lognormal(0, 1.5, count)
        return weights[:, :-2] @ above + weights[:, -2] * unseen

    draws = np.array([drawn(len(each), above) for each, above in zip(SPENT.values(), amounts, strict=True)])
    error = 4.5 * np.sqrt(2 / count)  # of both sides' draws
    assert (got["arm"], got["successes"]) == (list(SPENT), list(map(len, amounts)))
    assert (got["mean"] > draws.T).mean(axis=0) == pytest.approx(0.5, abs=error / 2)
    for header, share in (("5.5%", 0.055), ("94.5%", 0.945)):
        assert (got[header] > draws.T).mean(axis=0) == pytest.approx(share, abs=error / 4)
        lifts = (draws[1:] / draws[0] - 1).T
        assert (lifts < got[f"lift {header}"][1:]).mean(axis=0) == pytest.approx(share, abs=error / 4)
    scores = sign * draws
    losses = scores.max(axis=0) - scores
    assert got["P(best)"] == pytest.approx((losses == 0).mean(axis=1), abs=error / 2)
    assert got["expected loss"] == pytest.approx(losses.mean(axis=1), abs=error * losses.std(axis=1).max())


def test_a_large_test_agrees_with_welchs_though_the_amounts_are_not_lognormal():
    rng = np.random.default_rng(2)
    a, b = ((rng.random(30_000) < 0.2) * rng.gamma(0.5, scale, 30_000) for scale in (20, 21))
    wide = [["A", "B"], *np.column_stack([a, b]).tolist()]
    got = columns(call("ABTEST", wide, None, "arm=columns, value=cells"))
    assert got["mean"] == pytest.approx([a.mean(), b.mean()], rel=0.002)
    welch = stats.ttest_ind(b, a, equal_var=False, alternative="less").pvalue
    assert got["P(above control)"][1] == pytest.approx(welch, abs=0.01)


def test_at_one_price_it_is_nearly_the_test_of_rates_in_the_same_columns():
    rows = [
        ["arm", "paid"],
        *([arm, 9.5 * (k < n)] for arm, n in (("A", 200), ("B", 230)) for k in range(4000)),
    ]
    amounts = columns(call("ABTEST", rows, None, "value=paid"))
    rates = columns(call("ABTEST", [["arm", "orders", "visitors"], ["A", 200, 4000], ["B", 230, 4000]]))
    assert [header.replace("mean", "rate") for header in amounts] == list(rates)
    assert amounts["94.5%"] == pytest.approx(9.5 * np.array(rates["94.5%"]), rel=0.025)
    assert amounts["P(highest)"] == pytest.approx(rates["P(highest)"], abs=0.03)


@pytest.mark.parametrize(
    ("law", "visitors"), [("lognormal, sd 1", (9000, 1000)), ("prices 10, 30, 300", (700, 700))]
)
def test_few_skewed_amounts_are_not_overconfident(law, visitors):
    runs = 200
    mean, lift, *falsely_sure = calibration(LAWS[law], visitors, runs)[:4]
    assert min(mean, lift) > 0.89 - 3 * np.sqrt(0.89 * 0.11 / runs)
    assert max(falsely_sure) < 0.05 + 3 * np.sqrt(0.05 * 0.95 / runs)


def test_an_arm_without_amounts_is_compared():
    rows = [["arm", "paid"], *[["A", 0]] * 500, *[["B", 0]] * 490, *(["B", k + 5] for k in range(10))]
    assert 0.9 < columns(call("ABTEST", rows, None, "value=paid"))["P(highest)"][1] < 1


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([*ROWS[:3], ["A", None], *ROWS[3:]], "blank in cell B4. Put 0"),
        ([*ROWS[:3], ["A", -5], *ROWS[3:]], "can't be negative"),
        ([["page", "revenue"], ["A", 900], ["B", 950]], "a single row"),
        ([["arm", "visitors", "revenue"], *[["A", 90, 7.5], ["B", 80, 9.5]] * 3], "several visitors"),
        ([["arm", "user id", "revenue"], *[["A", 1, 7.5], ["B", 2, 9.5]] * 3], "has repeats"),
        ([["page", "device", "revenue"], *[["A", "pc", 7.5], ["B", "phone", 0]] * 3], "arm=device"),
        ([["page", "revenue"], *[["A", 0], ["B", 0]] * 3], "0 in every row"),
    ],
)
def test_what_is_not_an_amount_for_each_visitor_is_refused(rows, message):
    error = call("ABTEST", rows, None, "value=revenue")[0][0]
    assert message in error.message


def test_the_report_speaks_of_the_amount():
    inputs = {"data": Range(ROWS), "options": Range([["value=revenue, better=higher"]])}
    (sheet,) = registry.run_analysis("abtest", inputs).sheets
    assert "with the highest mean revenue" in sheet.answer[0] and "rate" not in " ".join(sheet.answer)
    assert sheet.names["amounts"].rows == 4 and len(sheet.charts) == 3


@pytest.mark.parametrize(
    ("rate", "lift", "chance", "clear"),
    [(0.04, 0.1, 0.8, 0.95), (0.3, -0.2, 0.9, 0.975), (0.01, 1, 0.8, 0.95)],
)
def test_a_plan_has_the_power_that_statsmodels_and_simulation_find(rate, lift, chance, clear):
    plan = columns(call("ABPLAN", rate, lift, f"chance={chance}, clear={clear}, arms=3, daily=500"))
    (n,), side = plan["visitors per arm"], "larger" if lift > 0 else "smaller"
    enough, fewer = (
        power_proportions_2indep(rate * lift, rate, size, alpha=1 - clear, alternative=side).power
        for size in (n, n - 1)
    )
    assert fewer < chance <= enough
    assert (plan["visitors in all"], plan["days"]) == ([3 * n], [np.ceil(3 * n / 500)])
    rng, runs, n = np.random.default_rng(1), 4000, int(n)
    a, b = (rng.binomial(n, p, runs) for p in (rate, rate * (1 + lift)))
    # With flat priors, the chance that one rate is higher is hypergeometric (Liebermeister, 1877).
    above = stats.hypergeom.cdf(b, 2 * n + 2, a + b + 1, n + 1)
    assert np.mean((above if lift > 0 else 1 - above) >= clear) == pytest.approx(chance, abs=0.03)


def test_a_plan_for_amounts_has_its_power_in_simulation():
    (n,) = columns(call("ABPLAN", 0.05, 0.2, "cv=1"))["visitors per arm"]
    rng = np.random.default_rng(1)
    totals = rng.gamma(rng.binomial(int(n), [0.05, 0.06], (2, 20_000, 2)) + 0.0)
    real, alike = totals[0] @ [-1, 1], totals[0, :, 0] - totals[1, :, 0]
    assert np.mean(real > np.quantile(alike, 0.95) * np.sqrt(1.1)) == pytest.approx(0.8, abs=0.02)


def test_a_plan_takes_several_lifts_and_refuses_impossible_ones():
    assert columns(call("ABPLAN", "4%", [["10%"], [0.2]]))["new rate"] == pytest.approx([0.044, 0.048])
    for arguments, message in [((4, 0.1), "between 0 and 1"), ((0.2, 10), "10%"), ((0.2, 0), "10%")]:
        assert message in call("ABPLAN", *arguments)[0][0].message


def test_one_amount_that_decides_the_lead_is_named():
    rows = [
        ["arm", "revenue"],
        *([arm, price * (at % 7)] for arm, price in (("A", 11), ("B", 10)) for at in range(200)),
    ]
    assert "alone decides" not in str(call("ABTEST", rows, None, "value=revenue"))
    rows[-1][1] = 5000
    assert "B401 alone decides" in str(call("ABTEST", rows, None, "value=revenue"))
