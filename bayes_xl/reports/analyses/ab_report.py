"""The report of an A/B test."""

import numpy as np

from bayes_xl.immutable import immutable
from bayes_xl.posterior import Frame
from bayes_xl.posterior.frame import percent
from bayes_xl.regression.ab.comparison import CLEAR, ABTest
from bayes_xl.reports.charts import parameter_charts
from bayes_xl.reports.layout import palette
from bayes_xl.reports.layout.numbers import format_for
from bayes_xl.reports.layout.page import Page
from bayes_xl.reports.layout.plot import Curve, Plot, axis_over, clipped
from bayes_xl.reports.layout.sheets import Report
from bayes_xl.reports.layout.wording import amount, chance, span
from bayes_xl.version import __version__

_CURVE_POINTS = 151


@immutable
class _Measure:
    """How to word what is compared."""

    noun: str = "rate"
    axis: str = "Rate (%)"
    scale: float = 100
    unit: str = "%"
    gap_unit: str = " percentage points"


def ab_report(test: ABTest) -> Report:
    table, status, value = test.table(), " ".join(test.arms.notes) or "ok", clipped(test.arms.value, 24)
    measure = _Measure(f"mean {value}", f"Mean {value}", 1, "", "") if value else _Measure()
    page = Page("AB test", "A/B test")
    page.status(status)
    page.heading("In plain words")
    page.answer(*_sentences(table, test, measure))
    page.heading("Arms")
    page.table(table.block(), "arms", _formats(table, bool(value)))
    page.note(
        f"Lift is the median of an arm's {measure.noun} over that of {test.arms.names[0]}, less 1. The "
        f"{table.headers[-1]} is how far an arm's {measure.noun} lies from the "
        f"{'best' if test.better else 'highest'} one, on average. {test.arms.reading}"
    )
    if value:
        _add_parts(page, test)
    page.heading("Record")
    method = "A beta for each rate, times a Bayesian bootstrap of its amounts" if value else "Exact betas"
    page.facts(
        {
            "Prior": "dbeta({:g}, {:g}) for each rate".format(*test.prior),
            "Method": f"{method}, compared by numerical integration",
            "Version": f"bayes_xl {__version__}",
        }
    )
    page.charts(_densities(test, table, measure), *_forests(table, test.prob, measure))
    return Report("A/B test", [page.finish()], status, table.block())


def _formats(table: Frame, of_amounts: bool) -> dict[str, str]:
    """Show the estimates and the gap with the digits that the narrowest interval supports."""
    width = float(np.min(table.columns[5] - table.columns[4]))
    if of_amounts:
        own = format_for(table.columns[5].tolist(), width, digits=3)
    else:
        own = f"0.{'0' * int(np.clip(-np.log10(100 * width) + 2, 1, 6))}%"
    estimates = [*table.headers[3:6], table.headers[-1]]
    return dict.fromkeys(table.headers[3:], "0.0%") | dict.fromkeys(estimates, own)


def _add_parts(page: Page, test: ABTest) -> None:
    """Show whether an arm gains by more amounts or by larger ones, and how much one amount weighs."""
    arms = test.arms
    rows = [
        [name, each.sum(), len(each) / trials, *([each.mean(), each.max()] if len(each) else ["", ""])]
        for name, each, trials in zip(arms.names, arms.amounts, arms.trials, strict=True)
    ]
    page.heading(f"The amounts of {clipped(arms.value)}")
    page.table([["arm", "total", "above 0", "their mean", "largest"], *rows], "amounts", {"above 0": "0.00%"})


def _sentences(table: Frame, test: ABTest, measure: _Measure) -> list[str]:
    """Say what the table shows. Unless `better` is known, the words hold whether more is wanted or not."""
    names, _, _, *estimates, lifts, lift_lows, lift_highs, _, chances, gaps = table.columns
    leader, interval, noun = int(np.argmax(chances)), f"{percent(test.prob)} interval", measure.noun
    rival = leader or 1 + int(np.argmax(chances[1:]))
    mean, low, high, gap = (measure.scale * column[leader] for column in (*estimates, gaps))
    lift, lift_low, lift_high = (100 * column[rival] for column in (lifts, lift_lows, lift_highs))
    points = f"{'under 0.0001' if gap < 1e-4 else amount(gap, gap)}{measure.gap_unit}"
    if test.better:
        claim = f"be best, with the {'lowest' if test.better == 'lower' else 'highest'} {noun}"
        stake = (
            f"Choosing {names[leader]} now gives up {points} of {noun} on average, allowing for the chance "
            "that another arm is better."
        )
    else:
        claim = f"have the highest {noun}"
        stake = (
            f"Allowing for the chance that another arm's {noun} is higher, that of {names[leader]} lies "
            f"{points} below the highest, on average."
        )
    is_clear = chances[leader] >= CLEAR
    return [
        f"{names[leader]} is the likeliest to {claim}: the chance is {chance(chances[leader])}. "
        f"Its {noun} is about {amount(mean, high - low)}{measure.unit} "
        f"({interval}: {span(low, high, measure.unit)}).",
        f"The {noun} of {names[rival]} is about {amount(abs(lift), lift_high - lift_low)}% "
        f"{'higher' if lift > 0 else 'lower'} than that of {names[0]} "
        f"({interval}: {span(lift_low, lift_high, '%')}).",
        stake,
        "The evidence is strong." if is_clear else "If a gap of that size matters, keep testing.",
    ]


def _densities(test: ABTest, table: Frame, measure: _Measure) -> Plot:
    """Chart each arm's posterior: of the leading arms, if there are more than there are colours."""
    arms = sorted(np.argsort(-table.columns[-2])[: len(palette.SERIES)])
    curves = []
    for arm, color in zip(arms, palette.SERIES, strict=False):
        posterior = test.posteriors[arm]
        low, high = posterior.quantile(np.array([0.0005, 0.9995]))
        edges = np.linspace(low, high, _CURVE_POINTS + 1)
        x = measure.scale * (edges[1:] + edges[:-1]) / 2
        density = np.diff(posterior.cdf(edges)) / (measure.scale * np.diff(edges))
        curves.append(Curve(clipped(test.arms.names[arm], 24), x, density, color, line_width=2.25))
    axes = axis_over(measure.axis, *(c.x for c in curves)), axis_over("Density", 0, *(c.y for c in curves))
    return Plot(f"What each arm's {measure.noun} could be", *axes, tuple(curves), legend=True)


def _forests(table: Frame, prob: float, measure: _Measure) -> list[Plot]:
    names, interval = table["arm"], f"with {percent(prob)} intervals"
    mean, low, high = (measure.scale * column for column in table.columns[3:6])
    lift, lift_low, lift_high = (100 * np.array(column[1:]) for column in table.columns[6:9])
    own, over = f"Each arm's {measure.noun}, {interval}", f"Lift over {clipped(names[0], 16)}, {interval}"
    return [
        parameter_charts.forest(names, mean, low, high, own, measure.axis, "Arm"),
        parameter_charts.forest(names[1:], lift, lift_low, lift_high, over, "Lift (%)", "Arm"),
    ]
