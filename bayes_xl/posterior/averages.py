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
_Weighted = tuple[Table, np.ndarray | float]  # rows, and what each one's expected outcome is multiplied by
_Case = Callable[[], Sequence[_Weighted]]  # parts to add up, made on demand as many would fill the memory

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
    difference corrects the others, which leaves an error far below the posterior's sd. The levels of a
    column share that many rows, and take more only while those few draws show that they need them.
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
        return self._sums([partial(self._changed, changes)])[0]

    def at_levels(self, column: Column, rows: Sequence[int]) -> list[np.ndarray]:
        """Average with the value of each of these rows in the whole column, to compare with the first."""

        def at_level(row: int) -> Sequence[_Weighted]:
            return self._changed({column.name: everywhere(column, row)})

        return self._sums([partial(at_level, row) for row in rows])

    def slope(self, name: str, steps: np.ndarray) -> np.ndarray:
        """Average the change for each unit, when each row's value of a column rises by its small step."""
        x = self._table.columns[name].numbers()
        exact = (x + steps) - x
        parts = [(self._table.with_column(name, x + steps), 1 / exact), (self._table, -1 / exact)]
        return self._sums([lambda: parts])[0]

    def _changed(self, changes: Changes) -> Sequence[_Weighted]:
        table = self._table
        for name, values in changes.items():
            table = table.with_column(name, values)
        return [(table, 1)]

    def _sums(self, cases: Sequence[_Case]) -> list[np.ndarray]:
        """Average the sum of each case's parts. The same rows must be alike in every case."""
        first = cases[0]()[0][0]
        if self._fit.model.follows_rows or first.extras:  # the rows must stay as they are
            rows, counts = np.arange(first.rows), np.bincount(self._rows, minlength=first.rows)
        else:
            rows, counts = self._distinct(first)
            if self._values is not self._anchors and (sampled := self._sampled(cases, rows, counts)):
                return sampled
        return [self._average(self._values, case(), rows, counts) for case in cases]

    def _sampled(
        self, cases: Sequence[_Case], rows: np.ndarray, counts: np.ndarray
    ) -> list[np.ndarray] | None:
        """Average over the smallest sample that will do, or give None if that is all the distinct rows."""
        sizes = _MOST_ROWS >> np.arange(len(cases).bit_length())[::-1]  # the cases share the rows at first
        if not len(sizes := sizes[sizes < len(rows)]):
            return None
        # Drawn from the rows themselves, so that any two changes are compared on the same sample.
        some = np.random.default_rng(0).choice(self._rows, sizes[-1], replace=False)
        both, shares = np.r_[rows, some], np.zeros((1 + len(sizes), len(rows) + len(some)))
        shares[0, : len(rows)], shares[1:, len(rows) :] = counts, np.arange(len(some)) < sizes[:, None]
        found = np.array([self._average(self._anchors, case(), both, shares) for case in cases])
        will_do = _are_close(found, points.count(self._values)) | (sizes == _MOST_ROWS)
        if not will_do.any():
            return None
        at = will_do.argmax()
        gaps = (found[:, 0] - found[:, 1 + at]).mean(axis=1)
        return [
            self._average(self._values, case(), some[: sizes[at]], np.ones(sizes[at])) + gap
            for case, gap in zip(cases, gaps, strict=True)
        ]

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
        """Average over some rows. Several lines of `counts` give an average each, along a first dimension."""
        total, width = np.zeros(()), points.count(values) * self._width
        points.prepare_for(len(rows) * width)
        for table, weights in parts:
            random = points.generator(self._fit, points.Stream.PREDICTION)  # the same for every change
            scenario = self._fit.model.scenario(values, random, table.take(rows))
            own = np.broadcast_to(weights, table.rows)[rows]
            total = total + _weighted_sum(self._measure(scenario), counts * own, width)
        trials = counts if self._trials is None else counts * self._trials[rows]
        return np.asarray(total / trials.sum(axis=-1)[..., None, None])


def _are_close(found: np.ndarray, draws: int) -> np.ndarray:
    """Tell which samples miss the first case, and each difference from it, by under Monte Carlo error.

    `found` is (cases, all the rows and then each sample, anchors, numbers).
    """
    compared = np.concatenate([found[:1], found[1:] - found[:1]])
    whole, samples = compared[:, :1], compared[:, 1:]
    allowed = 2 * whole.std(axis=2) / np.sqrt(draws)  # the standard error of an interval's end
    return np.asarray(((samples - whole).std(axis=2) <= allowed).all(axis=(0, 2)))


def _weighted_sum(measure: ByRows, weights: np.ndarray, width: int) -> np.ndarray:
    """Add up a measure over the rows, as (..., draws, its numbers). Each row has `width` numbers in all."""

    def summed(first: int, block: slice) -> np.ndarray:
        rows = slice(first + block.start, first + block.stop)
        return np.einsum("drc,...r->...dc", measure(rows), weights[..., rows])

    total, step = np.zeros(()), _HELD_SUMS * points.block_rows(width)
    for first in range(0, weights.shape[-1], step):
        count = min(step, weights.shape[-1] - first)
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
