"""Maps from unconstrained variables onto each kind of parameter, with their Jacobians and inverses."""

import math
from dataclasses import field

import numpy as np

from bayes_xl import graph as g
from bayes_xl.distributions.multivariate import correlation_log_jacobian
from bayes_xl.graph import Axis, Expr
from bayes_xl.immutable import immutable
from bayes_xl.model.density.collapse import summed
from bayes_xl.model.density.parameters import Parameter


@immutable
class Transform:
    """The map from a free variable to a parameter. It may read other parameters, on their own scale."""

    free: Expr  # the unconstrained variable
    value: Expr  # the parameter, from `free`
    inverse: Expr  # `free`, from the parameter
    log_jacobian: Expr = g.ZERO
    shortcuts: dict[Expr, Expr] = field(default_factory=dict)  # functions of the parameter, from `free`
    log_prior: Expr | None = None  # with the Jacobian, where that is better written from `free`


def transform_of(parameter: Parameter) -> Transform:
    kind = parameter.kind
    if kind == "simplex":
        return _simplex(parameter)
    return _elementwise(parameter) if kind in ("real", "ordered") else _correlation(parameter)


def bounded(u: Expr, lower: Expr | None, upper: Expr | None) -> tuple[Expr, Expr]:
    """Map any number to one between the ends, and give the log of that map's slope."""
    if lower and upper:
        width = upper - lower
        return lower + width * g.inv_logit(u), g.log(width) - g.softplus(u) - g.softplus(-u)
    if lower:
        return lower + g.exp(u), u
    return (upper - g.exp(-u), -u) if upper else (u, g.ZERO)


def unbounded(x: Expr, lower: Expr | None, upper: Expr | None) -> Expr:
    """Invert `bounded`."""
    if not (lower or upper):
        return x
    return (g.log(x - lower) if lower else g.ZERO) - (g.log(upper - x) if upper else g.ZERO)


def _elementwise(parameter: Parameter) -> Transform:
    axes, ends = parameter.axes, parameter.ends()
    free = g.variable(parameter.name, axes)
    is_ordered = parameter.kind == "ordered"
    u, log_jacobian = _increasing(free, axes[-1]) if is_ordered else (free, g.ZERO)
    value, log_slope = bounded(u, *ends)
    inverse = unbounded(parameter.variable, *ends)
    if is_ordered:
        inverse = g.where(
            g.less(0, g.positions(axes[-1])), g.log(inverse - g.previous(inverse, axes[-1])), inverse
        )
    return Transform(free, value, inverse, summed(log_jacobian + log_slope, axes))


def _increasing(free: Expr, along: Axis) -> tuple[Expr, Expr]:
    """Make an increasing vector: the first element, then running totals of exponentials."""
    later, other = g.less(0, g.positions(along)), along.twin()
    steps = g.renamed(g.where(later, g.exp(free), free), {along: other})
    return g.total(steps * g.triangle(along, other, 1), [other]), later * free


def _simplex(parameter: Parameter) -> Transform:
    """Map to a simplex as the softmax of a vector that sums to 0, in an orthonormal (Helmert) basis."""
    *groups, along = parameter.axes
    size = along.size
    contrasts = Axis(size - 1, along.length)
    k = g.positions(contrasts) + 1
    basis = (g.triangle(contrasts, along, 1) - k * g.equal(g.positions(along), k)) / g.sqrt(k * (k + 1))
    free = g.variable(parameter.name, (*groups, contrasts))
    scores = g.total(basis * free, [contrasts])
    logs = scores - g.log(g.total(g.exp(scores), [along]))
    log_jacobian = summed(logs + g.data(0.5 * math.log(size) / size), parameter.axes)
    return Transform(free, g.exp(logs), g.total(basis * g.log(parameter.variable), [along]), log_jacobian)


def _correlation(parameter: Parameter) -> Transform:
    """Map to a correlation matrix or its factor, from the inverse tanh of each partial correlation."""
    rows, columns = parameter.axes
    below = np.tril_indices(rows.size, -1)
    pairs, other = Axis(len(below[0]), rows.length), columns.twin()
    free = g.variable(parameter.name, (pairs,))
    slots = np.zeros((rows.size, rows.size), np.int64)
    slots[below] = np.arange(pairs.size)
    strict = g.triangle(rows, columns, 0)

    def laid(values: Expr) -> Expr:
        return strict * g.take(values, {pairs: g.data(slots, (rows, columns))}) if pairs.size else strict

    def earlier_in_row(values: Expr) -> Expr:
        return g.total(g.renamed(values, {columns: other}) * g.triangle(columns, other, 0), [other])

    log_unexplained = math.log(4) - g.softplus(2 * free) - g.softplus(-2 * free)  # log(1 - tanh^2)
    log_room = 0.5 * earlier_in_row(laid(log_unexplained))
    factor = (laid(2 * g.inv_logit(2 * free) - 1) + g.identity(rows, columns)) * g.exp(log_room)
    log_jacobian = g.total(log_unexplained, [pairs]) + g.total(strict * log_room, [rows, columns])

    is_factor = parameter.kind == "cholesky_factor_corr"
    given = parameter.variable if is_factor else g.cholesky(parameter.variable, rows, columns)
    partial = given / g.sqrt(1 - earlier_in_row(g.square(given)))
    partial = g.take(partial, {rows: g.data(below[0], (pairs,)), columns: g.data(below[1], (pairs,))})
    inverse = 0.5 * (g.log1p(partial) - g.log1m(partial))
    if is_factor:
        return Transform(free, factor, inverse, log_jacobian)
    products = g.renamed(factor, {columns: other}) * g.renamed(factor, {rows: columns, columns: other})
    matrix = g.where(g.identity(rows, columns), 1.0, g.total(products, [other]))
    log_jacobian += correlation_log_jacobian(factor, rows, columns)
    return Transform(free, matrix, inverse, log_jacobian, {given: factor})
