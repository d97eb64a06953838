"""Exact savings in a sum over rows: terms that need no loop leave it, and equal rows are merged."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayes_xl import graph as g
from bayes_xl.graph import Axes, Axis, Expr
from bayes_xl.immutable import immutable
from bayes_xl.model.density.runs import LEAST_ROWS, in_runs

_BLOCK_ROWS = 32_768
_MOST_STEPS = 200  # a shared subexpression is expanded once for each use, which must not run away


@immutable
class _Term:
    """A product shared * weight * body, where `shared` is the same in all rows and `weight` is data."""

    shared: Expr
    weight: Expr
    body: Expr


def _terms(expr: Expr, axes: Axes) -> list[_Term]:
    def is_shared(part: Expr) -> bool:
        return not any(axis in axes for axis in part.axes)

    def times(term: _Term, factor: Expr, body: Expr) -> _Term:
        if factor.fixed:
            return _Term(term.shared, term.weight * factor, body)
        return _Term(term.shared * factor, term.weight, body)

    done, stack, steps = [], [_Term(g.ONE, g.ONE, expr)], 0
    while stack:
        term, steps = stack.pop(), steps + 1
        body, parts = term.body, term.body.arguments
        if body.fixed or is_shared(body):
            done.append(times(term, body, g.ONE))
        elif steps > _MOST_STEPS:
            done.append(term)
        elif body.op == "negative":
            stack.append(_Term(term.shared, -term.weight, parts[0]))
        elif body.op in ("add", "subtract") and not term.weight.axes:
            sign = term.weight if body.op == "add" else -term.weight
            stack += [_Term(term.shared, sign, parts[1]), replace(term, body=parts[0])]
        elif body.op in ("multiply", "times") and (
            parts[0].fixed or (body.op == "multiply" and is_shared(parts[0]))
        ):
            stack.append(times(term, *parts))
        elif body.op == "multiply" and (parts[1].fixed or is_shared(parts[1])):
            stack.append(times(term, *parts[::-1]))
        elif body.op == "times" and is_shared(parts[0]) and parts[1].fixed and not term.weight.axes:
            done.append(
                _Term(
                    term.shared * g.times(parts[0], g.total(parts[1], axes)), term.weight / _size(axes), g.ONE
                )
            )
        else:
            done.append(term)
    return done


def _size(axes: Axes) -> Expr:
    return g.data(float(g.size_of(axes)))


def _sum_of(terms: Sequence[_Term], axes: Axes) -> Expr:
    by_shared: dict[Expr, list[Expr]] = defaultdict(list)
    for term in terms:
        by_shared[term.shared].append(
            g.times(term.weight, term.body) if term.weight.axes else term.weight * term.body
        )
    return g.added(shared * g.total(g.added(parts), axes) for shared, parts in by_shared.items())


def _without_loop(terms: Sequence[_Term], axes: Axes) -> Expr:
    weights: dict[Expr, Expr] = defaultdict(lambda: g.ZERO)
    for term in terms:
        weights[term.shared] += g.total(term.weight, axes)
    return g.added(g.times(weight, shared) for shared, weight in weights.items())


def summed(expr: Expr, axes: Axes) -> Expr:
    """Sum over `axes`, computing once whatever is the same in every position."""
    if not axes:
        return expr
    terms = _terms(expr, axes)
    looped = [term for term in terms if term.body is not g.ONE]
    return _without_loop([term for term in terms if term.body is g.ONE], axes) + _sum_of(looped, axes)


def merged_sum(expr: Expr, rows: Axis) -> Expr:
    """Sum over the rows, computing each term once for all the rows that differ only in its data factor.

    So the successes and failures of a binomial add up within each pattern of predictors.
    """
    terms = _terms(expr, (rows,))
    looped = [term for term in terms if term.body is not g.ONE]
    outside = _without_loop([term for term in terms if term.body is g.ONE], (rows,))
    if not looped:
        return outside
    bodies = [term.body for term in looped]
    group, firsts = distinct_rows(g.sources(bodies, rows), rows)
    order, counts = in_runs(bodies, rows, firsts)
    if (
        len(firsts) == len(order) == rows.size >= LEAST_ROWS and (order[1:] > order[:-1]).all()
    ):  # spare a copy
        return outside + _sum_of([replace(t, weight=g.spread(t.weight, [rows])) for t in looped], (rows,))
    patterns = Axis(len(order))
    merged = []
    for term, body in zip(looped, g.select(bodies, rows, g.data(firsts[order], (patterns,))), strict=True):
        weights = np.bincount(group, g.spread(term.weight, [rows]).value, len(firsts))[order] * counts
        merged.append(_Term(term.shared, g.data(weights, (patterns,)), body))
    return outside + _sum_of(merged, (patterns,))


def distinct_rows(sources: Sequence[Expr], rows: Axis) -> tuple[np.ndarray, np.ndarray]:
    """Find each row's group of equal rows, and one row of each group.

    Rows are sorted by a hash, which is far quicker than by their values. Neighbours are then compared in
    full, so a collision can only cost a merge.
    """
    if not all(source.fixed for source in sources) or not rows.size:
        return np.arange(rows.size), np.arange(rows.size)
    columns = [
        np.ascontiguousarray(column, dtype=float).view(np.uint64)
        for source in sources
        for column in g.aligned(source.value, source.axes, (*g.without(source.axes, [rows]), rows)).reshape(
            -1, rows.size
        )
    ]
    keys, bits = np.zeros(rows.size, np.uint64), rows.size.bit_length()
    for first in range(0, rows.size, _BLOCK_ROWS):
        hashes = keys[first : first + _BLOCK_ROWS]
        for column in columns:
            hashes ^= column[first : first + _BLOCK_ROWS]
            hashes ^= hashes >> np.uint64(32)
            hashes *= np.uint64(0x9E3779B97F4A7C15)
        hashes[:] = hashes >> bits << bits | np.arange(first, first + len(hashes), dtype=np.uint64)
    keys.sort()  # with each row's number in the last bits, as this is far quicker than `argsort`
    starts, places = np.ones(rows.size, bool), (1 << bits) - 1
    for first in range(1, rows.size, _BLOCK_ROWS):
        block = keys[first - 1 : first + _BLOCK_ROWS] >> bits
        starts[first : first + _BLOCK_ROWS] = block[1:] != block[:-1]
    keys &= places
    order, ties = keys.view(np.int64), np.flatnonzero(~starts)
    later, earlier = order[ties], order[ties - 1]
    for column in columns:
        starts[ties[column[later] != column[earlier]]] = True
    if starts.all():
        order.sort()
        return order, order
    group = np.empty(rows.size, np.int64)
    group[order] = starts.cumsum() - 1
    return group, order[starts]
