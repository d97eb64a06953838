"""Recursion down the rows: values that depend on their own values in an earlier row."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayes_xl.graph import elementwise as f
from bayes_xl.graph.arrays import spread, take
from bayes_xl.graph.axes import Axis, Length, shape_of, size_of
from bayes_xl.graph.expr import Expr, Operand, as_expr, data, variable
from bayes_xl.graph.recursion import Recursion, State
from bayes_xl.graph.rewrite import substitute
from bayes_xl.graph.scalars import CouplingError, RowStep, depending_on
from bayes_xl.immutable import immutable


@immutable
class Lag:
    """The equation `placeholder = lagged(value, rows, source, first)`, which may use placeholders."""

    placeholder: Expr  # a variable over the rows, and over every other axis of `value` and `first`
    value: Expr
    first: Expr
    source: Expr  # from `predecessors`


def predecessors(rows: Axis, distance: int = 1, groups: np.ndarray | None = None) -> Expr:
    """For each row, the row `distance` above it among those of its group, or -1 if there is none."""
    assert distance >= 1
    labels = np.zeros(rows.size, int) if groups is None else np.asarray(groups)
    order = np.argsort(labels, kind="stable")
    earlier, later = order[:-distance], order[distance:]
    source = np.full(rows.size, -1)
    source[later] = np.where(labels[earlier] == labels[later], earlier, -1)
    return data(source, (rows,))


def successors(source: Expr, rows: Axis) -> Expr:
    """For each row, the row that has it as its source, or -1 if there is none."""
    (followers,) = np.nonzero(source.value >= 0)
    result = np.full(rows.size, -1)
    result[source.value[followers]] = followers
    assert np.count_nonzero(result >= 0) == len(followers), "two rows have the same source"
    return data(result, (rows,))


def lagged(value: Operand, rows: Axis, source: Expr, first: Operand) -> Expr:
    """Take `value` from each row's source row, and `first` in the rows that have none."""
    missing = source.value < 0
    # Such a row reads any real source, so that no row is read that the result doesn't need.
    index = data(np.where(missing, source.value.max(initial=0), source.value), (rows,))
    return spread(f.where(data(missing, (rows,)), first, take(as_expr(value), {rows: index})), (rows,))


def scan(rows: Axis, lags: Sequence[Lag], backward: bool = False) -> list[Expr]:
    """Solve the lags' equations row by row, and give the expression that each placeholder stands for.

    A lag that doesn't reach itself costs only an index. With `backward`, sources lie below their rows.
    """
    solved = {lag.placeholder: lag.placeholder for lag in lags}
    for lag in lags:
        if not {rows, *lag.value.axes, *lag.first.axes} <= set(lag.placeholder.axes):
            raise CouplingError("its value in one row has another shape than in the row above")
    pending = list(lags)
    while pending:
        parts = [part for lag in pending for part in (lag.value, lag.first)]
        dependent = depending_on([lag.placeholder for lag in pending], parts)
        found = {
            lag.placeholder: spread(lagged(lag.value, rows, lag.source, lag.first), lag.placeholder.axes)
            for lag in pending
            if lag.value not in dependent and lag.first not in dependent
        } or _recurring(rows, pending, backward)
        solved |= found
        parts = substitute(parts, found)
        pairs = zip(pending, parts[::2], parts[1::2], strict=True)
        pending = [replace(lag, value=a, first=b) for lag, a, b in pairs if lag.placeholder not in found]
    return list(solved.values())


def _recurring(rows: Axis, lags: Sequence[Lag], backward: bool) -> dict[Expr, Expr]:
    """Solve lags that need one another, with one scan node."""
    placeholders = [lag.placeholder for lag in lags]
    dependent = depending_on(placeholders, [lag.first for lag in lags])
    late = {lag.placeholder: lag for lag in lags if lag.first in dependent}
    if not late:
        pairs = zip(lags, _updates(rows, lags, backward), strict=True)
        return {lag.placeholder: lagged(value, rows, lag.source, lag.first) for lag, value in pairs}
    # A first value that needs another lag of its own row is chosen inside the step.
    inner = {each: variable("lag", each.axes) for each in placeholders}
    opened = [
        f.where(f.less(lag.source, 0), lag.first, new) if lag.placeholder in late else new
        for lag, new in zip(lags, inner.values(), strict=True)
    ]
    for _ in lags:
        opened = substitute(opened, dict(zip(placeholders, opened, strict=True)))
    if len(depending_on(placeholders, opened)) > len(placeholders):
        raise CouplingError("its first value depends on itself")
    values = substitute([lag.value for lag in lags], dict(zip(placeholders, opened, strict=True)))
    plain = [
        Lag(inner[lag.placeholder], value, f.ZERO if lag.placeholder in late else lag.first, lag.source)
        for lag, value in zip(lags, values, strict=True)
    ]
    return dict(zip(placeholders, substitute(opened, _recurring(rows, plain, backward)), strict=True))


def _updates(rows: Axis, lags: Sequence[Lag], backward: bool) -> list[Expr]:
    """The `value` of each lag, as a part of one scan node."""
    step = RowStep(rows, [lag.placeholder for lag in lags], [lag.value for lag in lags])
    states = []
    for lag in lags:
        source, adjacent = step.input(lag.source), is_adjacent(lag.source, backward)
        for at in step.positions(lag.placeholder):
            before, update, first = (
                step.element(part, at) for part in (lag.placeholder, lag.value, lag.first)
            )
            states.append(State(before, update, source, first, adjacent))
    slots = Axis(len(states), Length.SHORT)
    recursion = Recursion(rows, slots, tuple(step.inputs.values()), tuple(states), backward)
    result = recursion.over(list(step.inputs), step.side_by_side)
    return unpacked(result, slots, [step.shape(lag.placeholder) for lag in lags])


def unpacked(packed: Expr, slots: Axis, shapes: Sequence[Sequence[Axis]]) -> list[Expr]:
    """Split the positions along `slots` into arrays with the given axes, one after another."""
    parts, start = [], 0
    for axes in shapes:
        index = start + np.arange(size_of(axes)).reshape(shape_of(axes))
        parts.append(spread(take(packed, {slots: data(index, axes)}), axes))
        start += index.size
    return parts


def is_adjacent(source: Expr, backward: bool = False) -> bool:
    """Whether every source is the row visited last. Machine code trusts sources, so they are checked here."""
    rows = source.value
    distances = ((rows - np.arange(len(rows))) * (1 if backward else -1))[rows >= 0]
    if rows.dtype.kind != "i" or np.any(distances < 1) or np.any(rows >= len(rows)):
        raise IndexError("a row's source is not one of the rows that come before it")
    return bool(np.all(distances == 1))


def cumulative_sum(terms: Expr, along: Axis, first: Operand = 0, source: Expr | None = None) -> Expr:
    """The running total along an axis, starting from `first`. `source` keeps a total for each group."""
    start = as_expr(first)
    before = variable("total", (*dict.fromkeys((*terms.axes, *start.axes, along)),))
    return _updates(along, [Lag(before, before + terms, start, source or predecessors(along))], False)[0]
