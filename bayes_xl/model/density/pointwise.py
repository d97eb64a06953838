"""The pointwise likelihood of an outcome, from all the lines that describe it."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from bayes_xl import graph as g
from bayes_xl.errors import DataError, counted
from bayes_xl.graph import Expr
from bayes_xl.immutable import immutable
from bayes_xl.model.density.collapse import distinct_rows
from bayes_xl.model.density.likelihood import Likelihood
from bayes_xl.model.lower.labels import numbers_of
from bayes_xl.model.lower.lowering import Lowering
from bayes_xl.model.mistakes import cells_of
from bayes_xl.model.sites import ResolvedModel, steps_down_rows
from bayes_xl.model.terms import ColumnRef, ParameterRef, Ref, data_behind, walk

Scorer = Callable[[slice | np.ndarray], np.ndarray]  # from some of the scored rows to (draws, rows)


@immutable
class ScoredOutcome:
    """The observed values of a likelihood with an independent term for each row."""

    name: str
    values: np.ndarray  # of the rows that are scored; text categories count from 1
    rows: np.ndarray  # their positions in the data
    places: Callable[[int], str]  # of a position in `values`
    family: str
    categories: tuple[str, ...] | None
    discrete: bool
    columns: dict[str, np.ndarray]  # `name` and `values`, then the other columns of a multi_normal


def by_outcome(likelihoods: Sequence[Likelihood]) -> list[list[Likelihood]]:
    """Group the lines that describe the same outcome."""
    groups: dict[tuple[str, ...], list[Likelihood]] = {}
    for likelihood in likelihoods:
        groups.setdefault(likelihood.site.names, []).append(likelihood)
    return list(groups.values())


def coverage_notes(lowering: Lowering, lines: Sequence[Likelihood]) -> list[str]:
    """For the lines of one outcome, refuse a row that counts twice and report those that don't count."""
    ref, name = lines[0].site.parts[0], lines[0].site.name
    seen = np.zeros(lowering.rows.size, bool)
    for likelihood in (each for each in lines if each.law.name != "custom"):
        twice = seen & (True if likelihood.covered is None else likelihood.covered)
        if twice.any():
            raise DataError(
                f'{likelihood.site.place}: an earlier line already describes "{name}" at '
                f"{lowering.place_of(ref)(int(twice.argmax()))}. Remove a line, or give them conditions "
                "that don't overlap."
            )
        seen |= True if likelihood.covered is None else likelihood.covered
    if not all(each.site.condition for each in lines):
        return []
    left_out = np.flatnonzero(~_any_covers(lines))
    if len(left_out) == lowering.rows.size:
        raise DataError(
            f'{lines[0].site.place}: no row meets a condition of "{name}". Check the values it tests.'
        )
    where = f" ({cells_of(lowering.column(name), left_out)})" if isinstance(ref, ColumnRef) else ""
    note = f'No condition of "{name}" covers {counted(len(left_out), "row")}{where}.'
    return [note] if len(left_out) else []


def is_by_row(lines: Sequence[Likelihood]) -> bool:
    """Whether the lines of one outcome have an independent term for each row."""
    if (count := len(lines[0].site.names)) > 1:
        return all(each.site.per_row and each.law.event[0].size == count for each in lines)
    return all(len(each.over) <= 1 and not each.law.event for each in lines)


def observations(lowering: Lowering, lines: Sequence[Likelihood]) -> dict[str, np.ndarray]:
    """Collect the numbers that the lines of an outcome describe, without blanks and rows that none covers."""
    found = {}
    for name, values in _columns(lowering, _described_by(lines)).items():
        if lines[0].covered is not None:
            values = np.broadcast_to(values, lowering.rows.size)[_any_covers(lines)]
        found[name] = values[~np.isnan(values)]
    return found


def distinct_in_order(exprs: Sequence[Expr], rows: g.Axis) -> tuple[np.ndarray, np.ndarray]:
    """Find each row's group of rows in which `exprs` are equal, and one row of each, down the table."""
    alike, distinct = distinct_rows(g.sources(exprs, rows), rows)
    ordered = np.sort(distinct)
    return np.searchsorted(ordered, distinct)[alike], ordered


def _any_covers(lines: Sequence[Likelihood]) -> np.ndarray:
    return np.asarray(np.logical_or.reduce([np.asarray(each.covered) for each in lines]))


def _described_by(lines: Sequence[Likelihood]) -> Likelihood:
    return next((each for each in lines if each.law.name != "custom"), lines[0])


def _columns(lowering: Lowering, likelihood: Likelihood) -> dict[str, np.ndarray]:
    """Read each name's values, with NaN for blanks."""
    site = likelihood.site
    if site.categories:
        return {site.name: np.asarray(numbers_of(site.categories)[likelihood.y.value])}
    if len(site.names) == 1 and likelihood.y.fixed:
        return {site.name: likelihood.y.value}

    def given(ref: Ref) -> np.ndarray:
        if isinstance(ref, ColumnRef):
            return lowering.column(ref.name).numbers()
        return lowering.expr(ref).value if ref.fixed else np.array(np.nan)

    return {ref.name: given(ref) for ref in site.parts}


class Pointwise:
    """The log likelihood of each row of one outcome."""

    def __init__(self, lowering: Lowering, lines: Sequence[Likelihood]) -> None:
        self.lines, first = lines, _described_by(lines)
        site, law, self.axis = first.site, first.law, first.over[0] if first.over else g.Axis(1)
        self._masks = [np.ones(self.axis.size, bool) if e.covered is None else e.covered for e in lines]
        columns = np.array([np.broadcast_to(c, self.axis.size) for c in _columns(lowering, first).values()])
        # A row with an imputed outcome isn't scored.
        is_whole = ~np.isnan(columns).any(axis=0) | (not site.has_data)
        rows = np.flatnonzero(np.logical_or.reduce(self._masks) & is_whole)
        values = dict(zip(site.names, columns[:, rows], strict=True))
        locate = lowering.place_of(site.parts[0]) if site.per_row else lambda at: f"{site.name}[{at + 1}]"
        self.outcome = ScoredOutcome(
            site.name,
            values[site.name],
            rows,
            lambda at: locate(int(rows[at])),
            law.name,
            site.categories,
            law.is_discrete,
            values,
        )

    @cached_property
    def log_density(self) -> Expr:
        """The log density of each row, scored or not."""
        if len(self.lines) == 1:
            return self.lines[0].log_density
        pairs = zip(self._masks, self.lines, strict=True)
        return g.added(g.where(g.data(mask, (self.axis,)), each.log_density, 0) for mask, each in pairs)

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """Find each scored row's group of equal likelihoods, and one row of each group."""
        scored = g.Axis(len(self.outcome.rows))
        exprs = g.select([self.log_density], self.axis, g.data(self.outcome.rows, (scored,)))
        return distinct_in_order(exprs, scored)

    def scorer(self, values: Mapping[Expr, np.ndarray]) -> Scorer:
        """Prepare to evaluate the log density at these values."""
        evaluate = g.slicer([self.log_density], [()], values, self.axis)
        return lambda rows: evaluate(self.outcome.rows[rows])[0]


def leave_one_out_notes(model: ResolvedModel, pointwise: Pointwise) -> tuple[str, ...]:
    """Say why leaving out one row is no test of a forecast, where later rows still know about it."""
    carried = walk(step.operands[0] for step in steps_down_rows(model))
    site, remedy = (
        pointwise.lines[0].site,
        "To test forecasts, fit the earlier rows and PREDICT the later ones.",
    )
    if not set(data_behind(site.parts)).isdisjoint(data_behind(carried)):
        return (
            f'Later rows read "{site.name}", so leaving out one row means nothing here. This scores each row '
            f"given those above it, with parameters that have seen all the rows. {remedy}",
        )
    for term in carried:
        if isinstance(term, ParameterRef) and term.has_rows:
            return (
                f'The rows on both sides pin down "{term.name}", so leaving out one row means nothing for '
                f"forecasts. This scores how well a gap is filled. {remedy}",
            )
    return ()
