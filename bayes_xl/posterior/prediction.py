"""What a fit says about each row, of its own data or of new data, in input order."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayes_xl import limits
from bayes_xl.engines.fit import Fit
from bayes_xl.engines.records import FactorLevels
from bayes_xl.errors import DataError, ModelError, OptionError, counted, listing
from bayes_xl.model.predict.censoring import Censoring, Durations
from bayes_xl.posterior import points
from bayes_xl.posterior.frame import Frame, percent, refuse_oversized
from bayes_xl.posterior.intervals import draw_quantiles, tails
from bayes_xl.posterior.selection import order_statistics
from bayes_xl.table import Column, Table, label_key

if TYPE_CHECKING:
    from bayes_xl.model import Scenario, ScoredOutcome

UNORDERED = "dcategorical"  # its categories have no mean, and no interval
DRAWS = 1000  # of LINK and SIM, as in R
_IMPOSSIBLE_SHARE = 0.01  # of a row's draws, above which it has no prediction
_FEWER = "Ask for fewer draws with the argument n, give fewer rows, or use PREDICT for a summary."


def link(fit: Fit, newdata: Table | None = None, n: int | None = None, *, for_sheet: bool = False) -> Frame:
    """Draw each definition after its inverse link: a column for each row of data, a row a draw."""
    scenario, count = scenario_of(fit, newdata, n or DRAWS)
    if not (names := scenario.definitions):  # the linear model stands inside the likelihood
        outcome_of(fit)

    def evaluate(rows: slice) -> Iterable[np.ndarray]:
        return scenario.link(rows).values() if names else [scenario.mean(rows)]

    return _by_draw(scenario, names or ["mean"], count, for_sheet, evaluate)


def simulate(
    fit: Fit,
    newdata: Table | None = None,
    n: int | None = None,
    *,
    for_sheet: bool = False,
    noise: np.random.Generator | None = None,
    outcome: str | None = None,
) -> Frame:
    """Simulate outcomes with their noise, laid out as `link` is. `noise` replaces the fit's own stream.

    `outcome` names the outcomes, separated by commas, or is "all". Left out, it is the first.
    """
    scenario, count = scenario_of(fit, newdata, n or DRAWS, _wanted(fit, outcome))
    names = [name for each in scenario.outcomes for name in each.columns]
    seed = int((noise or points.generator(fit, points.Stream.NOISE, newdata)).integers(2**63))

    def draw(rows: slice) -> Iterable[np.ndarray]:
        return np.moveaxis(scenario.simulations(rows, points.noise(seed, rows, count * scenario.rows)), -1, 0)

    return _by_draw(scenario, names, count, for_sheet, draw)


def predict(
    fit: Fit, newdata: Table | None = None, prob: float | None = None, outcome: str | None = None
) -> Frame:
    """Summarise each row: the expected outcome, its interval, the outcome's own, and categories' chances."""
    if newdata is None:
        return _predicted(fit, None, prob, outcome)
    complete, notes = complete_rows(fit, newdata)
    if complete.all():
        return _predicted(fit, newdata, prob, outcome)
    found = _predicted(fit, newdata.take(complete), prob, outcome)
    columns = np.full((len(found.columns), newdata.rows), np.nan)
    columns[:, complete] = found.columns
    return Frame(found.headers, list(columns), [*found.notes, *notes])


def complete_rows(fit: Fit, newdata: Table) -> tuple[np.ndarray, list[str]]:
    """Say which new rows to predict, and note the others, if the fit leaves out rows with blanks."""
    every = np.ones(newdata.rows, bool)
    if fit.model.follows_rows or not (fit.model.settings.drop_missing or fit.attached(FactorLevels)):
        return every, []
    censoring = _censoring(fit)
    found = (newdata.find(n) for n in fit.model.predictors if not (censoring and n in censoring.headers))
    gaps = [column for column in found if isinstance(column, Column) and column.blank.any()]
    if not gaps or not (complete := ~np.logical_or.reduce([column.blank for column in gaps])).any():
        return every, []  # with no complete row, the first blank is named as an error
    first = gaps[0].place(int(gaps[0].blank.argmax()))
    return complete, [
        f"No prediction for {counted(int((~complete).sum()), 'row')} with blanks, such as {first}."
    ]


def durations_of(fit: Fit, newdata: Table | None, outcome: str | None = None) -> Durations | None:
    """Read how long each row has lasted so far, if the outcome is censored. Left out, it is the first."""
    censoring = _censoring(fit, outcome)
    return censoring.durations(fit.model.lowering, newdata) if censoring else None


def _censoring(fit: Fit, outcome: str | None = None) -> Censoring | None:
    if fit.model.outcome is None or fit.model.follows_rows:
        return None
    return Censoring.of(fit.model.resolved, outcome or fit.model.outcome.name)


def _predicted(fit: Fit, newdata: Table | None, prob: float | None, wanted: str | None) -> Frame:
    ends = tails(prob or fit.options.prob)
    scenario, count = scenario_of(fit, newdata, None, _wanted(fit, wanted))
    columns = [(name, outcome.discrete) for outcome in scenario.outcomes for name in outcome.columns]
    categorical = {at: outcome for at, outcome in enumerate(scenario.outcomes) if outcome.categories}
    chances = [f"P({each.name}={name})" for each in categorical.values() for name in each.categories or ()]
    alike, distinct = scenario.distinct()
    seed = int(points.generator(fit, points.Stream.NOISE, newdata).integers(2**63))

    def summarised(block: slice) -> np.ndarray:
        rows, parts = distinct[block], []
        simulations = scenario.simulations(rows, points.noise(seed, block, count * len(distinct)))
        for (_, is_discrete), *pair in zip(columns, scenario.means(rows).T, simulations.T, strict=True):
            mean, simulated = map(np.ascontiguousarray, pair)
            spread = _attained(simulated, ends) if is_discrete else draw_quantiles(simulated, ends)
            with np.errstate(invalid="ignore"):  # some families have no mean
                own = np.vstack([mean.mean(axis=1), *draw_quantiles(mean, ends), *spread])
            if np.isnan(simulated.min()):
                own[:, np.isnan(simulated).mean(axis=1) > _IMPOSSIBLE_SHARE] = np.nan
            parts.append(own)
        return np.vstack([*parts, *(scenario.probabilities(rows, at).mean(axis=0).T for at in categorical)])

    found = points.by_blocks(summarised, len(distinct), count * max(len(chances), len(columns)), "Predicting")
    headers = []
    for name, _ in columns:
        mean = "mean" if len(columns) == 1 else f"mean {name}"
        headers += [mean, *(f"{what} {percent(end)}" for what in (mean, name) for end in ends)]
    headers += chances
    notes, found = list(scenario.notes), found[:, alike]
    if (empty := int(np.isnan(found).all(axis=0).sum()) - scenario.uncovered) > 0:
        notes.append(
            f"No prediction for {counted(empty, 'row')} where the model's values are impossible, as a "
            "probability above 1 is. A link would keep them in range."
            + " Or the differential equations explode, or are too stiff to solve, before that time."
            * bool(fit.model.lowering.solutions)
        )
    is_ordered = [each.family != UNORDERED for each in scenario.outcomes for _ in each.columns]
    kept = np.flatnonzero([*np.repeat(is_ordered, 5), *[True] * len(chances)])
    return Frame([headers[at] for at in kept], list(found[kept]), notes)


def outcome_of(fit: Fit) -> "ScoredOutcome":
    if fit.model.outcome is None:
        raise ModelError(
            "This needs a likelihood with an independent outcome in each row, such as "
            '"y ~ dnorm(mu, sigma)". Use DRAWS for the parameters.'
        )
    return fit.model.outcome


def _wanted(fit: Fit, outcome: str | None) -> list[str]:
    """Split the names of the outcomes that are asked for. None stands for the first, which must exist."""
    if outcome is None:
        outcome_of(fit)
        return []
    if not isinstance(outcome, str):
        raise OptionError('The outcome must be a text: its name, several with commas between them, or "all".')
    return [outcome] if fit.model.data.find(outcome) else [name.strip() for name in outcome.split(",")]


def scenario_of(
    fit: Fit, newdata: Table | None, n: int | None, outcomes: Sequence[str] = ()
) -> tuple["Scenario", int]:
    """Prepare to predict from `n` draws, and count them. A censored row is given its time so far."""
    if newdata is not None and (levels := fit.attached(FactorLevels)):
        _refuse_new_levels(levels.by_header, newdata)
    if newdata is not None and fit.model.follows_rows:
        _refuse_empty_rows(newdata)
    values = points.equal_draws(fit, n)
    points.prepare_for(fit.model.rows * points.count(values) if fit.model.follows_rows else 0)
    scenario = fit.model.scenario(
        values, points.generator(fit, points.Stream.PREDICTION, newdata), newdata, outcomes
    )
    for at, outcome in enumerate(scenario.outcomes):
        if (known := durations_of(fit, newdata, outcome.name)) and known.is_running.any():
            scenario.know_above(at, known.floors)
            rows = counted(int(known.is_running.sum()), "row")
            scenario.notes.append(
                f'For {rows} still running, "{outcome.name}" is the total, given the time so far.'
            )
    return scenario, points.count(values)


def _refuse_empty_rows(newdata: Table) -> None:
    """Refuse a gap among new rows that form a sequence, since it may or may not stand for a period."""
    for column in list(newdata.columns.values())[:1]:
        for row in np.flatnonzero(np.diff(column.lines) > 1):
            raise DataError(
                f"Each new row follows the one above, but the row above {column.place(int(row) + 1)} is "
                "empty. Fill it in, or delete it."
            )


def _refuse_new_levels(levels: dict[str, list[str]], newdata: Table) -> None:
    """Refuse an unknown level, which a formula's dummy codes would take for the reference level."""
    for header, known in levels.items():
        if isinstance(column := newdata.find(header), Column):
            (codes, names), keys = column.labels(), set(map(label_key, known))
            for code in (code for code, name in enumerate(names) if label_key(name) not in keys):
                raise DataError(
                    f'The new data have "{names[code]}" in {column.place(int((codes == code).argmax()))}, '
                    f'but the fit knows "{header}" only as {listing(known)}. Use one of those.'
                )


def _by_draw(
    scenario: "Scenario",
    names: list[str],
    draws: int,
    for_sheet: bool,
    compute: Callable[[slice], Iterable[np.ndarray]],
) -> Frame:
    """Make a column for each name and row. `compute` gives (draws, rows) for each name."""
    columns = len(names) * scenario.rows
    if for_sheet:
        refuse_oversized(draws, columns, _FEWER)
    limits.refuse_above(draws * columns, limits.STORED_NUMBERS, "The result has {} numbers", _FEWER)
    found = np.empty((len(names), scenario.rows, draws))

    def fill(rows: slice) -> None:
        for own, values in zip(found, compute(rows), strict=True):
            own[rows] = values.T

    points.each_block(fill, scenario.rows, draws, "Predicting")
    headers = [f"{name}[{row}]" for name in names for row in range(1, scenario.rows + 1)]
    return Frame(headers, found.reshape(columns, draws), scenario.notes)


def _attained(simulated: np.ndarray, probs: tuple[float, float]) -> np.ndarray:
    """Find quantiles that are counts themselves."""
    return order_statistics(simulated, np.ceil(np.array(probs) * simulated.shape[1]).astype(int) - 1).T
