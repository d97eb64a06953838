"""The report of a regression: what it found in plain words, then the numbers and charts."""

import numpy as np

from bayes_xl import posterior
from bayes_xl.engines.fit import Fit
from bayes_xl.errors import listing
from bayes_xl.posterior.averages import reference_note
from bayes_xl.posterior.effects import Effect, average_effects, effects_table, has_levels, predictors_of
from bayes_xl.posterior.frame import percent
from bayes_xl.posterior.intervals import draw_quantiles, tails
from bayes_xl.posterior.prediction import outcome_of
from bayes_xl.regression.anova.contrasts import levels_of
from bayes_xl.regression.legend import Legend
from bayes_xl.regression.r_squared import r_squared
from bayes_xl.reports.analyses.effect_sentences import (
    effect_sentences,
    in_steps,
    is_chance,
    overall_sentences,
)
from bayes_xl.reports.analyses.fit_page import add_status, draws_sheet
from bayes_xl.reports.analyses.meta_analysis import add_meta_analysis
from bayes_xl.reports.analyses.record import add_record
from bayes_xl.reports.analyses.regression_sentences import group_sentences, slope_sentences
from bayes_xl.reports.charts import parameter_charts
from bayes_xl.reports.charts.check_charts import PredictiveCheck
from bayes_xl.reports.charts.effect_charts import interaction_chart
from bayes_xl.reports.charts.predict_charts import PredictionCharts
from bayes_xl.reports.charts.survival_charts import survival_charts
from bayes_xl.reports.layout.page import Page
from bayes_xl.reports.layout.plot import Plot, clipped
from bayes_xl.reports.layout.sheets import Report
from bayes_xl.table.cells import Range

_MOST_GROUP_CHARTS, _MOST_INTERACTIONS = 3, 4
_MOST_LEVELS = 25


def regression_report(fit: Fit, data: Range) -> Report:
    legend = Legend.required(fit)
    page = Page("Regression summary", "Regression", legend.formula)
    add_status(page, fit)
    can_be_read = fit.trusted and not fit.options.prior_only
    if can_be_read:
        _add_answer(page, fit, legend)
        add_r_squared(page, fit, legend)
    precis = posterior.precis(fit).block()
    page.section("Coefficients", precis, "precis")
    if note := reference_note(fit):
        page.note(f"{note}.")
    if can_be_read and (legend.scale or "(" in legend.formula):  # otherwise they repeat the effects
        for sentence in slope_sentences(fit, legend):
            page.note(sentence)
    add_record(page, fit, data, facts_of(legend))
    if not legend.errors:  # its forest plot shows all this
        page.charts(*_groups(fit, legend))
        add_predictions(page, fit)
    return Report(
        "Regression", [page.finish(), draws_sheet(fit, "Regression draws")], fit.status, precis, fit.trusted
    )


def facts_of(legend: Legend) -> dict[str, str]:
    facts = {"Formula": legend.formula, "Family": f"{legend.family}, {legend.link} link"}
    return facts | ({"Formula options": legend.choices} if legend.choices else {})


def add_predictions(page: Page, fit: Fit) -> None:
    """Add the fitted lines, unless censored points would belie them, and the check against the data."""
    if not Legend.required(fit).is_duration:
        lines = PredictionCharts(fit)
        if note := lines.note():
            page.note(note)
        page.charts(*lines.against())
    page.charts(PredictiveCheck(fit).chart("Model check"))


def add_r_squared(page: Page, fit: Fit, legend: Legend) -> None:
    """Add the share of variance explained. Categories, censored times and studies have none to speak of."""
    outcome = outcome_of(fit)
    if outcome.categories or legend.is_duration or legend.errors or not np.ptp(outcome.values):
        return
    draws, prob = r_squared(fit), fit.options.prob
    middle, low, high = np.quantile(draws, (0.5, *tails(prob)))
    sentence = f"The model accounts for about {middle:.0%} of the variation in {legend.outcome}."
    if legend.has_offset or legend.formula.startswith("cbind"):
        given = "the offset" if legend.has_offset else "the number of trials"
        sentence += f" That includes what {given} alone explains, so it says little about the predictors."
    page.heading("Fit")
    page.text(sentence)
    headers = ["measure", "median", *map(percent, tails(prob))]
    page.table([headers, ["Bayesian R-squared", middle, low, high]], "r_squared")


def forest_of(
    labels: list[str],
    draws: np.ndarray,
    prob: float,
    title: str,
    x_title: str,
    y_title: str,
    is_ranked: bool = False,
) -> Plot:
    """Draw the mean and interval of each column of `draws`. If `is_ranked`, the highest mean comes first."""
    means = draws.mean(axis=0)
    order = np.argsort(-means) if is_ranked else np.arange(len(means))
    low, high = draw_quantiles(draws.T, tails(prob))[:, order]
    title = f"{title}, with {percent(prob)} intervals"
    return parameter_charts.forest(
        [labels[at] for at in order], means[order], low, high, title, clipped(x_title), y_title
    )


def _add_answer(page: Page, fit: Fit, legend: Legend) -> None:
    """Add the average effects: in sentences, in charts, and in a table."""
    columns = [fit.model.data.columns[name] for name in predictors_of(fit)]
    left_out = [c.name for c in columns if has_levels(fit, c) and len(c.labels().names) > _MOST_LEVELS]
    found = [each for c in columns if c.name not in left_out for each in average_effects(fit, c.name)]
    page.heading("In plain words")
    sentences = effect_sentences(fit, legend, found)
    if legend.errors:
        add_meta_analysis(page, fit, legend, sentences)
    else:
        page.answer(
            *(sentences if columns else overall_sentences(fit, legend)), *group_sentences(fit, legend)
        )
    if legend.is_duration:
        page.charts(*survival_charts(fit))
        page.note("If many rows are still running, an average time reaches beyond the data: see SURVIVAL.")
    if not columns:
        return
    page.note(
        "Each effect is averaged over the rows, with their other predictors as they are. These are "
        "associations. They are causes only if the predictors were set by experiment."
    )
    if found:
        page.charts(_effects_chart(fit, legend, found))
        page.section(
            "Average effects", effects_table(found, "difference", fit.options.prob).block(), "effects"
        )
    if left_out:
        page.note(f"There are too many levels of {listing(left_out)} to list. EFFECTS gives them.")
    page.charts(
        *(interaction_chart(fit, pair, legend.outcome) for pair in legend.crossed[:_MOST_INTERACTIONS])
    )


def _effects_chart(fit: Fit, legend: Legend, found: list[Effect]) -> Plot:
    """Draw every effect on one scale. A number's is for one sd, whatever its units."""
    found = in_steps(fit, found, is_round=False)
    labels, count = [f"{e.predictor}: {e.comparison}" for e in found], min(len(e.draws) for e in found)
    draws = [effect.draws[:count] for effect in found]
    in_points = is_chance(legend, found[0])
    x_title = "Change in percentage points" if in_points else f"Change in {legend.outcome}"
    scaled = np.column_stack(draws) * (100 if in_points else 1)
    return forest_of(labels, scaled, fit.options.prob, "Average effects", x_title, "Comparison")


def _groups(fit: Fit, legend: Legend) -> list[Plot]:
    plots = []
    for vector in [name for vectors in legend.groups.values() for name in vectors][:_MOST_GROUP_CHARTS]:
        draws = levels_of(fit, vector)
        titles = clipped(vector, 20), "Departure from the average", "Group"
        plots.append(forest_of(list(draws.labels), draws.values, fit.options.prob, *titles, is_ranked=True))
    return plots
