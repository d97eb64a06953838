"""The expected outcome averaged over a fit's rows, with some of their columns changed."""

import copy
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Self

import numpy as np

from bayes_xl.engines.fit import Fit
from bayes_xl.engines.records import Record
from bayes_xl.immutable import immutable
from bayes_xl.model import Scenario, Values, evaluate_data
from bayes_xl.posterior import points
from bayes_xl.posterior.prediction import outcome_of
from bayes_xl.table import Column, Table

Changes = Mapping[str, Column | np.ndarray]  # by header, a value for each of the fit's rows
ByRows = Callable[[slice], np.ndarray]
Measure = tuple[Callable[[Scenario], ByRows], int]  # gives (draws, rows, that many numbers)
_Weighted = tuple[Table, np.ndarray]  # rows, and what each one's expected outcome is multiplied by

_MOST_ROWS = 3000  # distinct ones, that every draw is evaluated on
_HELD_SUMS = 64  # of blocks of rows, before they are added up
_ANCHORS = 16  # draws that are evaluated on all the rows


@immutable
class FormulaColumns(Record):
    """What a formula's columns are for, which the model's text alone doesn't say."""

    predictors: list[str]  # the headers that have effects: no groups, offsets or trials
    references: dict[str, str]  # by header, the level that the others are compared with
    trials: str = ""  # an expression of columns, if the outcome counts successes
    categories: tuple[str, ...] = ()  # the outcome's own labels, if the model numbers them


def reference_note(fit: Fit) -> str:
    """Name the level of each factor that a formula's coefficients are measured from."""
    roles = fit.attached(FormulaColumns)
    pairs = [f"{header} = {level}" for header, level in roles.references.items()] if roles else []
    return f"Reference: {', '.join(pairs)}" if pairs else ""


class Averages:
    """Averages the expected outcome, or each category's chance, over some of a fit's rows.

    On a long table every draw sees a sample of the rows. A few draws see them all, and their
    difference corrects the others, which leaves an error far below the posterior's sd.
    """

    def __init__(
        self,
        fit: Fit,
        rows: np.ndarray | None = None,
        draws: int | None = None,
        measure: Measure | None = None,
    ) -> None:
        """A `measure` takes the place of the expected outcome."""
        self._fit, outcome, model = fit, outcome_of(fit), fit.model
        roles = fit.attached(FormulaColumns)
        self.categories = (roles.categories if roles else ()) or outcome.categories or ()
        self._measure, self._width = measure or (self._expected, max(len(self.categories), 1))
        self._table = model.data.only([*(model.predictors or model.data.columns), *model.data.extras])
        if model.follows_rows:  # a lagged outcome must respond to the change, so it is simulated
            self._table = self._table.only(set(self._table.names) - set(outcome.columns))
        self._rows = np.arange(model.rows) if rows is None else rows
        self._trials = evaluate_data(roles.trials, model.data) if roles and roles.trials else None
        self._values = points.equal_draws(fit, draws)
        self._anchors = points.take(self._values, slice(0, None, points.count(self._values) // _ANCHORS + 1))

    def _expected(self, scenario: Scenario) -> ByRows:
        return scenario.probabilities if self.categories else lambda rows: scenario.means(rows)[..., :1]

    @cached_property
    def as_it_is(self) -> np.ndarray:
        """The average with no column changed."""
        return self.at({})

    def thinned(self) -> Self:
        """Make a copy with only a few of the draws."""
        other = copy.copy(self)
        other._values = self._anchors
        return other

    def at(self, changes: Changes) -> np.ndarray:
        """Average with these columns in place of the fit's, as (draws, categories), or (draws, 1)."""
        table = self._table
        for name, values in changes.items():
            table = table.with_column(name, values)
        return self._sum([(table, np.ones(table.rows))])

    def slope(self, name: str, steps: np.ndarray) -> np.ndarray:
        """Average the change for each unit, when each row's value of a column rises by its small step."""
        x = self._table.columns[name].numbers()
        exact = (x + steps) - x
        return self._sum([(self._table.with_column(name, x + steps), 1 / exact), (self._table, -1 / exact)])

    def _sum(self, parts: Sequence[_Weighted]) -> np.ndarray:
        first = parts[0][0]
        if self._fit.model.follows_rows or first.extras:  # the rows must stay as they are
            counts = np.bincount(self._rows, minlength=first.rows)
            return self._average(self._values, parts, np.arange(first.rows), counts)
        rows, counts = self._distinct(first)
        if len(rows) <= _MOST_ROWS or self._values is self._anchors:
            return self._average(self._values, parts, rows, counts)
        # Drawn from the rows themselves, so that any two changes are compared on the same sample.
        some = np.random.default_rng(0).choice(self._rows, _MOST_ROWS, replace=False)
        ones = np.ones(_MOST_ROWS)
        gap = self._average(self._anchors, parts, rows, counts) - self._average(
            self._anchors, parts, some, ones
        )
        return self._average(self._values, parts, some, ones) + gap.mean(axis=0)

    def _distinct(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """Find one row of each kind, and how many rows are of that kind."""
        kinds = np.zeros(len(self._rows), np.int64)
        for column in table.columns.values():
            _, codes = np.unique(column.cells.values[self._rows], return_inverse=True)
            kinds = np.unique(kinds * (codes.max() + 1) + codes, return_inverse=True)[1]
            if kinds.max() + 1 == len(kinds):  # every row differs already
                return self._rows, np.ones(len(kinds))
        _, firsts, counts = np.unique(kinds, return_index=True, return_counts=True)
        return self._rows[firsts], counts

    def _average(
        self, values: Values, parts: Sequence[_Weighted], rows: np.ndarray, counts: np.ndarray
    ) -> np.ndarray:
        total, width = np.zeros(()), points.count(values) * self._width
        points.prepare_for(len(rows) * width)
        for table, weights in parts:
            random = points.generator(self._fit, points.Stream.PREDICTION)  # the same for every change
            scenario = self._fit.model.scenario(values, random, table.take(rows))
            total = total + _weighted_sum(self._measure(scenario), counts * weights[rows], width)
        return total / (counts.sum() if self._trials is None else counts @ self._trials[rows])


def _weighted_sum(measure: ByRows, weights: np.ndarray, width: int) -> np.ndarray:
    """Add up a measure over the rows, as (draws, its numbers). Each row has `width` numbers in all."""

    def summed(first: int, block: slice) -> np.ndarray:
        rows = slice(first + block.start, first + block.stop)
        return np.einsum("drc,r->dc", measure(rows), weights[rows])

    total, step = np.zeros(()), _HELD_SUMS * points.block_rows(width)
    for first in range(0, len(weights), step):
        count = min(step, len(weights) - first)
        total = total + sum(
            points.each_block(partial(summed, first), count, width, "Averaging over the rows")
        )
    return total


def everywhere(column: Column, row: int) -> Column:
    """Give every row the value that one row has."""
    return column.take(np.full(len(column), row))


def rows_by_level(column: Column) -> dict[str, np.ndarray]:
    """List the rows that have each of a column's labels."""
    codes, names = column.labels()
    return {name: np.flatnonzero(codes == code) for code, name in enumerate(names)}
