"""The grid analysis: every point on a sheet "Output", as chapter 5 of the book has it, and a summary."""

from dataclasses import replace

import numpy as np

from bayes_xl import api, limits, posterior
from bayes_xl.engines.fit import Fit
from bayes_xl.reports.analyses.fit_page import column_format, summary_page
from bayes_xl.reports.analyses.record import add_record
from bayes_xl.reports.analyses.request import Request
from bayes_xl.reports.charts.fit_charts import FitCharts
from bayes_xl.reports.layout.names import range_names
from bayes_xl.reports.layout.numbers import SCIENTIFIC, shown
from bayes_xl.reports.layout.page import columns_sheet
from bayes_xl.reports.layout.plot import Plot
from bayes_xl.reports.layout.sheets import Report, Sheet
from bayes_xl.reports.templates import grid_proposal

_TITLE = "Grid approximation"
_FORMATS = {"LL": "0.000", "Prod": "0.000", "Prob": "0.0000000", "Posterior": SCIENTIFIC}
_KEY = "LL is the log likelihood, Prod adds the log prior, Prob is exp(Prod - max Prod), and Posterior is {}."
_PRIOR_REACH = 5


def grid_report(request: Request) -> Report:
    plan = request.plan() if request.model else _proposed(request)
    fit = api.run(plan)
    page = summary_page(fit, _TITLE, "Grid summary")
    if not fit.grid:  # all of its parameters are discrete
        add_record(page, fit, request.data)
        return Report(_TITLE, [page.finish()], fit.status, posterior.precis(fit).block(), fit.trusted)
    output, held = _output(fit)
    share = "Prob" if fit.grid.is_regular else "Prob times the volume of the point's cell,"
    key = _KEY.format(f"{share} scaled to sum to 1")
    add_record(page, fit, request.data, {"Grid": plan.grid or _chosen_grid(fit), "Output": f"{held} {key}"})
    page.charts(*_charts(fit))
    return Report(_TITLE, [page.finish(), output], fit.status, posterior.precis(fit).block(), fit.trusted)


def _proposed(request: Request) -> api.Plan:
    proposal = grid_proposal(request.data)
    plan = replace(request, model=proposal["model"], grid=request.grid or proposal.get("grid")).plan()
    model = "; ".join(plan.model.program.lines)
    return replace(plan, notes=(f"No model was given, so this one with weak priors was used: {model}.",))


def _output(fit: Fit) -> tuple[Sheet, str]:
    """The sheet, and a sentence on what it holds."""
    table = posterior.grid_table(fit)
    values = np.transpose(table.columns)
    held = "The next sheet has a row for each point, in named columns."
    room = min(limits.SHEET_ROWS - 1, limits.SPILL_CELLS // values.shape[1])
    if len(values) > room:
        values = values[np.sort(np.argsort(-values[:, -1], kind="stable")[:room])]
        held = (
            f"The next sheet has room only for the {room:,} most probable points, which hold "
            f"{values[:, -1].sum():.4%} of the posterior. This summary uses them all."
        )
    parameters = table.headers[: -len(_FORMATS)]
    formats = [*map(column_format, values.T[: len(parameters)]), *_FORMATS.values()]
    names = [*range_names(parameters, taken=_FORMATS), *_FORMATS]
    return columns_sheet("Output", table.headers, values, formats, names), held


def _chosen_grid(fit: Fit) -> str:
    table = posterior.grid_table(fit)
    axes = zip(table.headers[: -len(_FORMATS)], table.columns, strict=False)
    spans = (f"{name} from {_span(x)}" for name, x in axes)
    return f"Chosen to cover the posterior: {', '.join(spans)}."


def _span(x: np.ndarray) -> str:
    return " to ".join(shown(float(end), column_format(x)) for end in (x.min(), x.max()))


def _charts(fit: Fit) -> list[Plot]:
    made = FitCharts(fit)
    featured = made.featured()
    each = [p for row in featured for p in (made.marginal(row), made.prior_and_posterior(row, _PRIOR_REACH))]
    distinct = {plot.title: plot for plot in each}  # without a proper prior, the two are the same
    return [*distinct.values(), *made.heat_maps(), *made.forests()]
