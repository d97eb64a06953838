"""The summary of a fit and the sheet of its draws, and the QUAP and ULAM reports made of them."""

import numpy as np

from bayes_xl import posterior
from bayes_xl.engines.fit import Fit
from bayes_xl.posterior import points
from bayes_xl.posterior.power_scaling import prior_sensitivity
from bayes_xl.reports.analyses.fit_sentences import estimate_sentences
from bayes_xl.reports.analyses.record import add_record
from bayes_xl.reports.analyses.request import Request
from bayes_xl.reports.charts.fit_charts import FitCharts
from bayes_xl.reports.layout.names import range_names
from bayes_xl.reports.layout.numbers import format_for
from bayes_xl.reports.layout.page import Page, columns_sheet, table_sheet
from bayes_xl.reports.layout.sheets import Report, Sheet

_MOST_DRAWN_CELLS = 1_000_000
_MOST_DRAWS, _INDEPENDENT_DRAWS = 40_000, 4_000
_TITLES = {"quap": "Quadratic approximation"}


def fit_report(request: Request) -> Report:
    fit = request.fit()
    title, prefix = (
        "The priors alone" if fit.options.prior_only else _TITLES.get(fit.engine, "MCMC posterior"),
        fit.engine.upper(),
    )
    page = summary_page(fit, title, f"{prefix} summary")
    draws = draws_sheet(fit, f"{prefix} draws")
    add_record(page, fit, request.data, {"Draws": _draws_note(fit, draws)})
    page.charts(*FitCharts(fit).overview())
    sheets, table = [page.finish(), draws], posterior.precis(fit).block()
    if fit.options.show == "steps":
        table = posterior.steps(fit).block()
        sheets.append(table_sheet(f"{prefix} steps", table))
    return Report(title, sheets, fit.status, table, fit.trusted)


def summary_page(fit: Fit, title: str, name: str) -> Page:
    """Start a page with the status, the answer and the precis. The record and charts follow."""
    page = Page(name, title)
    add_status(page, fit)
    if fit.trusted:
        page.heading("In plain words")
        page.answer(*estimate_sentences(fit, fit.options.prior_only))
    page.section("Prior" if fit.options.prior_only else "Posterior", posterior.precis(fit).block(), "precis")
    return page


def add_status(page: Page, fit: Fit) -> None:
    """Add the fit's status, and a warning if the user's priors conflict with the data."""
    page.status(fit.status, fit.trusted)
    if (found := prior_sensitivity(fit)) and found.in_conflict:
        page.status(found.sentence)


def draws_sheet(fit: Fit, name: str) -> Sheet:
    """A named column for each parameter of the precis, as many as make a workbook of modest size."""
    most = _MOST_DRAWS if fit.sampling else _INDEPENDENT_DRAWS
    draws = points.equal_draws(fit, most if points.count(fit.values) > most else None)
    positions, names = points.shown(fit)[: _MOST_DRAWN_CELLS // points.count(draws)], points.labels(fit)
    values, labels = points.elements(fit, draws, positions), tuple(names[at] for at in positions)
    return columns_sheet(name, labels, values, list(map(column_format, values.T)), range_names(labels))


def column_format(values: np.ndarray) -> str:
    """Three digits of the values' spread."""
    some = values[np.isfinite(values)] if not np.isfinite(values).all() else values
    if not some.size:
        return "0"
    return format_for([float(some.min()), float(some.max())], float(some.std()), digits=3)


def _draws_note(fit: Fit, sheet: Sheet) -> str:
    rows, columns = len(sheet.cells[-1].values), len(sheet.column_widths)
    total = len(posterior.precis(fit))
    which = "each parameter" if columns == total else f"the first {columns:,} of {total:,} parameters"
    return f"The next sheet has {rows:,} of {which}, in named columns."
