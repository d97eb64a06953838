"""Outcomes that are known only to exceed a value, such as the stay of a customer who is still active."""

from typing import NamedTuple

import numpy as np

from bayes_xl import graph as g
from bayes_xl.distributions import Distribution
from bayes_xl.distributions.values import log_tail
from bayes_xl.immutable import immutable
from bayes_xl.model import terms as t
from bayes_xl.model.lower.elementwise import log_probability
from bayes_xl.model.lower.guards import valid_arguments
from bayes_xl.model.lower.law import Law
from bayes_xl.model.lower.lowering import Lowering
from bayes_xl.model.predict.new_rows import NewRows
from bayes_xl.model.sites import ObservationSite, ResolvedModel
from bayes_xl.table import Column, Table

# The trapezoid rule for an average over a standard exponential, after Takahasi and Mori's substitution.
_GRID = np.arange(-2.25, 3.5, 0.45)
_NODES = np.exp(_GRID - np.exp(-_GRID))
_WEIGHTS = _NODES * (1 + np.exp(-_GRID)) * np.exp(-_NODES)


class Durations(NamedTuple):
    """How long each row is known to have lasted."""

    times: np.ndarray  # NaN where the data don't say
    is_running: np.ndarray  # it has a time, and hasn't ended

    @property
    def floors(self) -> np.ndarray:
        """What each row's outcome must exceed, or NaN."""
        return np.where(self.is_running, self.times, np.nan)


@immutable
class Censoring:
    """A line such as `time | ended == 0 ~ custom(weibull_lccdf(!Y | shape, scale))`."""

    model: ResolvedModel
    time: t.Term
    condition: t.Term  # holds in the censored rows

    @classmethod
    def of(cls, model: ResolvedModel, outcome: str) -> "Censoring | None":
        """Find the line that censors an outcome, if its one other line names the same family."""
        sites = [site for site in model.of(ObservationSite) if site.names == (outcome,)]
        named = [site for site in sites if isinstance(site.family, Distribution)]
        if len(sites) != 2 or len(named) != 1:
            return None
        (custom,) = (site for site in sites if site is not named[0])
        tails = [term for term in t.walk(custom.arguments.values()) if isinstance(term, t.LogProbability)]
        is_censoring = len(tails) == 1 and tails[0].kind == "lccdf" and tails[0].family is named[0].family
        if not (is_censoring and custom.condition and tails[0].operands[0].fixed):
            return None
        return cls(model, tails[0].operands[0], custom.condition)

    @property
    def headers(self) -> list[str]:
        """The columns that say how long a row has lasted, and whether it has ended."""
        return t.data_behind([self.time, self.condition])

    def durations(self, fitted: Lowering, table: Table | None = None) -> Durations:
        """Read the fit's rows, or new ones. A new row with a time is running unless it says otherwise."""
        if table is None:
            times = g.spread(fitted.expr(self.time), [fitted.rows]).value
            return Durations(times, fitted.rows_meeting(self.condition))
        times = self._where_given(self.time, fitted, table)
        return Durations(times, ~np.isnan(times) & (self._where_given(self.condition, fitted, table) != 0))

    def _where_given(self, term: t.Term, fitted: Lowering, table: Table) -> np.ndarray:
        found = np.full(table.rows, np.nan)
        columns = [table.find(name) for name in t.data_behind([term]) if name in fitted.table.columns]
        if all(isinstance(column, Column) for column in columns):
            blanks = [column.blank for column in columns if isinstance(column, Column)]
            if (given := ~np.logical_or.reduce([np.zeros(table.rows, bool), *blanks])).any():
                found[given] = NewRows(fitted, table.take(given), self.model).expr(term).value
        return found


def mean_above(family: Distribution, floors: np.ndarray, arrays: list[np.ndarray]) -> np.ndarray:
    """Compute the expected outcome, given that it exceeds its row's floor."""
    log_left = log_tail(family, floors, *arrays, upper_tail=True)
    parts = (w * _beyond(family, log_left - x, floors, arrays) for x, w in zip(_NODES, _WEIGHTS, strict=True))
    return sum(parts, np.zeros(())) / _WEIGHTS.sum()


def draw_above(
    family: Distribution, floors: np.ndarray, arrays: list[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """Draw outcomes, given that each exceeds its row's floor."""
    log_left = log_tail(family, floors, *arrays, upper_tail=True)
    return _beyond(family, log_left - rng.standard_exponential(log_left.shape), floors, arrays)


def _beyond(
    family: Distribution, log_left: np.ndarray, floors: np.ndarray, arrays: list[np.ndarray]
) -> np.ndarray:
    """Find the value with so much chance left above it. Where that underflows, it is next to the floor."""
    assert family.quantile
    return np.maximum(family.quantile(np.exp(np.maximum(log_left, -700)), *arrays, upper_tail=True), floors)


def chance_above(law: Law, times: g.Expr, floors: np.ndarray | None, rows: g.Axis) -> g.Expr:
    """Express the chance to exceed `times`, given that each row exceeds its floor, where that isn't NaN."""
    assert law.family
    log_chance = log_probability(law.family, "lccdf", times, *law.arguments)
    if floors is not None and (has_floor := ~np.isnan(floors)).any():
        so_far = log_probability(law.family, "lccdf", g.data(np.nan_to_num(floors), (rows,)), *law.arguments)
        log_chance -= g.where(g.data(has_floor, (rows,)), so_far, 0.0)
    return g.where(valid_arguments(law.family, law.arguments), g.exp(g.minimum(log_chance, 0.0)), np.nan)
