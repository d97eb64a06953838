"""The one path from a model and data to a fit, and the Python functions that wrap it."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bayes_xl import language, posterior, progress
from bayes_xl.engines.equations import with_solver_checked
from bayes_xl.engines.fit import Engine, Fit
from bayes_xl.engines.grid.axes import read_axes
from bayes_xl.engines.options import Options, totals_in
from bayes_xl.engines.records import FactorLevels, Record, ShownElements
from bayes_xl.errors import ModelError, OptionError
from bayes_xl.immutable import immutable
from bayes_xl.language.syntax import Program
from bayes_xl.model import Model, bind
from bayes_xl.posterior.fitted_rows import gaps_between
from bayes_xl.posterior.result import Data, Result
from bayes_xl.table import Table
from bayes_xl.table.cells import Range

if TYPE_CHECKING:
    import pandas as pd

    from bayes_xl.forecasting.python import Forecast


@immutable
class Plan:
    """Checked inputs, which settle the fit. Making one is quick."""

    engine: Engine
    model: Model
    options: Options
    grid: str | None = None
    notes: tuple[str, ...] = ()  # go first in the status
    attachments: tuple[Record, ...] = ()  # a front end's records, which the fit keeps and its handle covers
    reword: Callable[[str], str] = str  # puts an engine's note in the user's own names
    review: Callable[[Fit], list[str]] = lambda fit: []  # notes on the finished fit
    compute: Callable[[], Fit] | None = None  # makes the draws that `model` only holds, in an engine's place

    @property
    def input_notes(self) -> list[str]:
        """The part of the status that is about the inputs, and may name their cells."""
        return list(dict.fromkeys([*self.notes, *self.model.notes]))


def plan(
    engine: Engine,
    model: str | Range | Program,
    data: Table,
    /,
    *option_sources: str | Range | None,
    grid: str | Range | None = None,
    **option_keywords: Any,
) -> Plan:
    if not isinstance(model, str | Range | Program):
        raise ModelError(f'The model must be a text such as "y ~ dnorm(mu, 1); ...", not {model!r:.60}.')
    if grid is not None and (engine != "grid" or not isinstance(grid, str | Range)):
        raise OptionError('Only the grid engine takes a grid, as a text such as "mu=0:10:101".')
    program = model if isinstance(model, Program) else language.parse(model)
    program, data = language.with_pasted_data(program, data)
    options = Options.read(program, *option_sources, **option_keywords)
    _refuse_idle_options(engine, options)
    bound = bind(program, data, options.settings)
    axes = ", ".join(map(str, read_axes(grid, bound))) if grid else None
    return Plan(engine, bound, options, axes, attachments=gaps_between(data, bound.data))


def _refuse_idle_options(engine: Engine, options: Options) -> None:
    """Refuse the classic samplers' options where they would do nothing."""
    if options.step is not None and engine != "metropolis":
        raise OptionError("Only METROPOLIS takes the option step. Leave it out, or use that function.")
    if engine not in ("metropolis", "gibbs") and (options.show == "steps" or "thin" in options.given):
        name = "show=steps" if options.show == "steps" else "thin"
        raise OptionError(
            f"Only METROPOLIS and GIBBS take the option {name}. Leave it out, or use one of them."
        )


def plan_formula(
    formula: str,
    data: Table,
    family: str | None,
    options: str | Range | None,
    keywords: Mapping[str, Any],
    anova: bool = False,
) -> Plan:
    """The plan of the model that a regression formula stands for."""
    from bayes_xl.regression.choices import Choices
    from bayes_xl.regression.writing.expansion import expand

    choices = Choices.read(options, keywords)
    written = expand(formula, data, family, choices, anova)
    bare = plan(written.engine, written.text, written.table, **choices.rest)
    labels = {quantity.name: quantity.labels for quantity in bare.model.reported}
    shown = ShownElements(tuple(label for name in written.shown for label in labels[name]))
    gaps = gaps_between(data, written.table)
    records = (
        shown,
        FactorLevels(written.legend.levels),
        written.legend,
        written.defaults,
        written.columns,
        *gaps,
    )
    return replace(
        bare, notes=written.notes, attachments=records, reword=written.reword, review=written.review
    )


def plan_forecast(
    data: Table, horizon: int | None, options: str | Range | None, keywords: Mapping[str, Any]
) -> Plan:
    """Plan the forecast of the series in a table."""
    from bayes_xl.forecasting import result
    from bayes_xl.forecasting.choices import Choices
    from bayes_xl.forecasting.series import read_problem

    choices = Choices.read(options, keywords)
    problem, notes = read_problem(data, horizon, choices)
    holder, sampling = result.holder_of(problem), choices.options
    return Plan(
        "forecast",
        holder,
        sampling,
        notes=tuple(notes),
        attachments=(problem,),
        compute=lambda: result.as_fit(problem, holder, result.outlooks_of(problem, sampling), sampling),
    )


def run(plan: Plan) -> Fit:
    """Run the plan's engine. A fit that can't be trusted is returned with its reasons, not raised."""
    result = with_solver_checked(plan.model, plan.options, lambda: _run_in_time(plan))
    result.notes = list(
        dict.fromkeys([*plan.input_notes, *map(plan.reword, result.notes), *plan.review(result)])
    )
    result.attachments += plan.attachments
    return result


def fit(engine: Engine, model: str | Range | Program, data: Table, /, *sources: Any, **keywords: Any) -> Fit:
    """Plan a fit and run it."""
    return run(plan(engine, model, data, *sources, **keywords))


def _run_in_time(plan: Plan) -> Fit:
    seconds = plan.options.time_limit
    with (
        progress.Monitor(seconds=seconds, remedy="Raise the option time_limit.") if seconds else nullcontext()
    ):
        return _run_engine(plan)


def _run_engine(plan: Plan) -> Fit:
    if plan.compute:
        return plan.compute()
    # Each engine loads only the libraries that it needs.
    if not plan.model.parameters:
        from bayes_xl.engines.prior_draws import drawn_discrete

        return drawn_discrete(plan.engine, plan.model, plan.options)
    if plan.engine == "grid":
        from bayes_xl.engines.grid.fit import fit_grid

        return fit_grid(plan.model, plan.options, plan.grid)
    if plan.engine == "quap":
        from bayes_xl.engines.quap import fit_quap

        return fit_quap(plan.model, plan.options)
    if plan.engine == "metropolis" or plan.engine == "gibbs":
        from bayes_xl.engines.classic.fit import fit_classic

        return fit_classic(plan.engine, plan.model, plan.options)
    from bayes_xl.engines.ulam import fit_ulam

    return fit_ulam(plan.model, plan.options)


def _table(data: Data, options: str | None, keywords: Mapping[str, Any]) -> Table:
    return Table.from_python(data, totals=totals_in(options, keywords))


def ulam(model: str, data: Data = None, options: str | None = None, **keywords: Any) -> Result:
    """Sample the posterior. Options such as `chains=4, iter=2000, seed=1` are keywords."""
    return Result.of(fit("ulam", model, _table(data, options, keywords), options, **keywords))


def metropolis(model: str, data: Data = None, options: str | None = None, **keywords: Any) -> Result:
    """Sample with random-walk Metropolis. `step=0.5` fixes its jumps, and `show="steps"` keeps its walk."""
    return Result.of(fit("metropolis", model, _table(data, options, keywords), options, **keywords))


def gibbs(model: str, data: Data = None, options: str | None = None, **keywords: Any) -> Result:
    """Sample one parameter at a time, each from its full conditional. `show="steps"` keeps the walk."""
    return Result.of(fit("gibbs", model, _table(data, options, keywords), options, **keywords))


def quap(model: str, data: Data = None, options: str | None = None, **keywords: Any) -> Result:
    """The normal approximation at the posterior's mode."""
    return Result.of(fit("quap", model, _table(data, options, keywords), options, **keywords))


def grid(
    model: str, data: Data = None, grid: str | None = None, options: str | None = None, **keywords: Any
) -> Result:
    """The posterior on a grid such as `"mu=0:10:101, sigma=1:3:51"`, or on one chosen to cover it."""
    return Result.of(fit("grid", model, _table(data, options, keywords), options, grid=grid, **keywords))


def glm(
    formula: str, data: Data, family: str | None = None, options: str | None = None, **keywords: Any
) -> Result:
    """Regression from a formula such as `"y ~ x + (1 | g)"`, with priors scaled to the data."""
    return Result.of(run(plan_formula(formula, _table(data, options, keywords), family, options, keywords)))


def anova(formula: str, data: Data, options: str | None = None, **keywords: Any) -> Result:
    """Partially pooled effects of the factors in a formula such as `"y ~ f * g"`."""
    return Result.of(
        run(plan_formula(formula, _table(data, options, keywords), None, options, keywords, anova=True))
    )


def forecast(data: Any, horizon: int, options: str | None = None, **keywords: Any) -> "Forecast":
    """Forecast `horizon` periods from a DataFrame, a Series or a sequence. Write `from_` for `from`."""
    from bayes_xl.forecasting.python import Forecast, checked_horizon, series_table

    table = series_table(data, totals_in(options, keywords))
    return Forecast.of(run(plan_forecast(table, checked_horizon(horizon), options, keywords)))


def contrasts(fit: Result, parameter: str, rope: float | tuple[float, float] | None = None) -> "pd.DataFrame":
    """Pairwise differences. `rope` is the range of those too small to matter; r stands for -r to r."""
    from bayes_xl.regression.anova import contrasts as pairs

    ends = None if rope is None else pairs.checked_rope(np.ravel(rope).tolist())
    return pairs.contrasts(fit.fit, parameter, ends).to_pandas(indexed=True)


def compare(*fits: Result, criterion: str = "WAIC", **named: Result) -> "pd.DataFrame":
    """Fits of one outcome by WAIC or LOO, best first. Keywords name them."""
    results = {f"fit {number}": result for number, result in enumerate(fits, 1)} | named
    table = posterior.compare({name: result.fit for name, result in results.items()}, criterion)
    return table.to_pandas(indexed=True)


def bayes_factor(first: Result, second: Result) -> "pd.Series":
    """How much better the first model predicted the data than the second."""
    return posterior.bayes_factor(first.fit, second.fit).to_series()
