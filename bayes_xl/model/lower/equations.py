"""A system of differential equations, lowered: which rows share a trajectory, and its solution."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Protocol

import numpy as np

from bayes_xl import graph as g
from bayes_xl.errors import DataError, listing
from bayes_xl.graph import Expr
from bayes_xl.immutable import immutable
from bayes_xl.model import terms as t
from bayes_xl.model.lower import labels
from bayes_xl.model.mistakes import Mistake, at
from bayes_xl.table import Column


class Lowering(Protocol):
    """What this needs of the lowering that calls it."""

    rows: g.Axis
    solutions: dict[t.State, Solution]

    def expr(self, term: t.Term) -> Expr: ...
    def data(self, term: t.Term) -> Expr: ...
    def factor(self, term: t.Term) -> labels.Factor: ...
    def column(self, name: str) -> Column: ...
    def place_of(self, *terms: t.Term) -> Callable[[int], str]: ...
    def replacing(self, given: Mapping[t.Term, Expr], stale: Collection[t.Term]) -> Lowering: ...


@immutable
class Solution:
    """A system's trajectory, with the time and the series of each row."""

    trajectory: g.Trajectory
    times: np.ndarray
    series: np.ndarray
    is_forced: bool  # whether something that the slopes read changes from row to row of a series


def solved(lowering: Lowering, system: Sequence[t.State], fitted: Lowering | None = None) -> Solution:
    """Solve a system for the rows of `lowering`. For new rows, `fitted` has those of the fit."""
    rows, time, by = lowering.rows, system[0].operands[0], system[0].by
    times = np.asarray(g.spread(lowering.data(time), [rows]).value, float)
    if (times < 0).any():
        raise Mistake(
            f'the equations start at "{time.origin.text}" = 0, but it is {times.min():g} in '
            f"{lowering.place_of(time)(int(times.argmin()))}. Count the time from the start.",
            DataError,
        )
    clock, states = g.variable("time"), [g.variable("state", (rows,)) for _ in system]
    inside = _within_step(lowering, system, clock, states)
    slopes = [inside.expr(state.operands[1]) for state in system]
    initial = [lowering.expr(state.operands[2]) for state in system]
    inputs = [each for each in g.sources(slopes, rows) if each not in states]
    series = _series(lowering, system, initial)
    is_forced = any(_varies(each, rows, series) for each in inputs)
    if is_forced and not by:
        raise _two_readings(lowering, system, series)
    for state, first in zip(system, initial, strict=True):
        if any(_varies(each, rows, series) for each in g.sources([first], rows)):
            with at(state.operands[2].origin.place):
                raise Mistake("this differs between the rows of one series. Give each series one value.")

    start = np.zeros(rows.size)
    if fitted and by and (is_forced or fitted.solutions[system[0]].is_forced):
        start, initial = _carried_on(lowering, fitted, system, times, initial)
        slopes = g.substitute(slopes, {clock: clock + g.data(start, (rows,))})
    try:
        trajectory = g.solve_ode(rows, clock, states, slopes, initial, times - start, series)
    except g.CouplingError as error:
        raise Mistake(f"this equation can't be solved, because {error}.") from None
    return Solution(trajectory, times, series, is_forced)


def _within_step(lowering: Lowering, system: Sequence[t.State], clock: Expr, states: list[Expr]) -> Lowering:
    """Make a lowering in which the time and the states are the solver's own, between the rows."""
    time = system[0].operands[0]

    def below(term: t.Term) -> Sequence[t.Term]:
        is_open = term.per_row and not isinstance(term, t.State | t.Lag | t.Labels | t.ByRow | t.RangeSum)
        return term.operands if is_open and not t.is_same_data(term, time) else ()

    terms = t.walk((state.operands[1] for state in system), below)
    for term in terms:
        if not below(term) and term not in system and any(each in system for each in t.walk([term])):
            raise Mistake(
                f'a slope can\'t read a state at other times, as "{term.origin.text}" does. Remove that.'
            )
    given = {term: clock for term in terms if t.is_same_data(term, time)}
    given |= dict(zip(system, states, strict=True))
    closed = {
        term: lowering.expr(term)
        for term in terms
        if not below(term) and term not in given and _is_number(term)
    }
    return lowering.replacing(given | closed, set(filter(below, terms)))


def _is_number(term: t.Term) -> bool:
    return not isinstance(term, t.Labels | t.Text | t.ColumnRef)


def _series(lowering: Lowering, system: Sequence[t.State], initial: Sequence[Expr]) -> np.ndarray:
    """Number the trajectories: by `by=`, or else by the groups and the initial values that the rows have."""
    rows, by = lowering.rows, system[0].by
    if by:
        return np.asarray(g.spread(_codes(lowering, by), [rows]).value)
    terms = t.walk(
        (part for state in system for part in state.operands[1:3]),
        lambda term: term.operands if term.per_row and not isinstance(term, t.State) else (),
    )
    timed = t.reading(terms, lambda term: t.is_same_data(term, system[0].operands[0]))
    groups = [term for term in terms if isinstance(term, t.Labels) and term.per_row and term not in timed]
    keys = [lowering.factor(term).codes for term in groups]
    keys += g.sources(initial, rows)
    columns = [_by_row(key, rows) for key in keys if key.fixed]
    found = np.unique(np.hstack([np.zeros((rows.size, 1)), *columns]), axis=0, return_inverse=True)[1]
    return np.asarray(found).ravel()


def _codes(lowering: Lowering, by: t.Term) -> Expr:
    codes = lowering.factor(by).codes
    return codes if codes.fixed else lowering.data(by.operands[0])


def _by_row(data: Expr, rows: g.Axis) -> np.ndarray:
    spread = g.spread(data, [rows])
    return g.aligned(spread.value, spread.axes, (rows, *g.without(spread.axes, [rows]))).reshape(
        rows.size, -1
    )


def _varies(source: Expr, rows: g.Axis, series: np.ndarray) -> bool:
    """Whether a value may differ between the rows of one series."""
    one_row = np.zeros(series.max() + 1, int)
    one_row[series] = np.arange(rows.size)
    values = _by_row(source, rows) if source.fixed else np.arange(rows.size)
    return not np.array_equal(values, values[one_row[series]], equal_nan=True)


def _two_readings(lowering: Lowering, system: Sequence[t.State], series: np.ndarray) -> Mistake:
    time, call = system[0].operands[0], system[0].origin.text.removesuffix(")")
    read = t.walk(
        (state.operands[1] for state in system),
        lambda term: () if term in system or t.is_same_data(term, time) else term.operands,
    )
    columns = [term for term in read if isinstance(term, t.ColumnRef) and not t.is_same_data(term, time)]
    names = [
        term.name
        for term in columns
        if _varies(g.data(lowering.column(term.name).labels()[0], (lowering.rows,)), lowering.rows, series)
    ]
    what = listing(f'"{name}"' for name in dict.fromkeys(names)) or "a value"
    return Mistake(
        f"the slopes read {what}, which differs from row to row, and that has two readings. If the rows are "
        f"separate series, name the column that tells them apart: {call}, by={(names or ['group'])[0]}). "
        f"If it changes over time, write {call}, by=1) for one series, and each row's value holds up to "
        "that row's time."
    )


def _carried_on(
    lowering: Lowering,
    fitted: Lowering,
    system: Sequence[t.State],
    times: np.ndarray,
    initial: Sequence[Expr],
) -> tuple[np.ndarray, list[Expr]]:
    """Find the time and the states at which each new row's series ended in the fit."""
    before, by, rows = fitted.solutions[system[0]], system[0].by, lowering.rows
    assert by
    old, new = labels.shared_codes(fitted.factor(by), lowering.factor(by))
    old, new = g.spread(old, [fitted.rows]), g.spread(new, [rows])
    last, order = (
        np.full(max(old.value.max(), new.value.max()) + 1, -1),
        np.argsort(before.times, kind="stable"),
    )
    last[old.value[order]] = order
    source = last[new.value]
    start = np.where(source < 0, 0, before.times[source])
    if (early := times < start).any():
        row = int(early.argmax())
        raise Mistake(
            f"the slopes read values that change over time, so new rows carry on from the last fitted time, "
            f"{start[row]:g}. Give a later time in {lowering.place_of(system[0].operands[0])(row)}.",
            DataError,
        )
    index, is_fitted = g.data(np.maximum(source, 0), (rows,)), g.data(source >= 0, (rows,))
    pairs = zip(before.trajectory.states, initial, strict=True)
    return start, [g.where(is_fitted, g.take(state, {fitted.rows: index}), own) for state, own in pairs]
