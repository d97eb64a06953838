"""Families of categories, vectors and matrices: log densities over named axes, and draws on arrays."""

import math
from typing import Any

import numpy as np

from bayes_xl import graph as g
from bayes_xl.distributions.real import NORMAL
from bayes_xl.distributions.special import LOG_PI
from bayes_xl.graph import Axis, Expr


def ordered_log_density(category: Expr, phi: Expr, cutpoints: Expr, along: Axis) -> Expr:
    """The log probability of an ordered category, counted from 0, as a product that can't cancel."""
    codes, axes, last = category.value, category.axes, along.size - 1
    above = {along: g.data(np.minimum(codes, last), axes)}
    upper = g.take(cutpoints, above)
    lower = g.take(cutpoints, {along: g.data(np.maximum(codes - 1, 0), axes)})
    has_upper, has_lower = g.data(codes <= last, axes), g.data(codes > 0, axes)
    ends = -has_upper * g.softplus(phi - upper) - has_lower * g.softplus(lower - phi)
    # The gaps depend on no row, so they are computed once for each cutpoint.
    gaps = g.previous(cutpoints, along) - cutpoints
    log_gaps = g.log1m_exp(g.where(g.less(0, g.positions(along)), gaps, -1.0))
    disorder = g.total(g.where(g.less(log_gaps, 1), 0.0, -math.inf), [along])  # disorder gives NaN
    return disorder + ends + g.times(has_upper * has_lower, g.take(log_gaps, above))


def ordered_probabilities(phi: np.ndarray, cutpoints: np.ndarray) -> np.ndarray:
    """Compute each category's probability, along a last dimension that varies slowest in memory."""
    shape = np.broadcast_shapes(phi.shape, cutpoints.shape[:-1])
    found = np.ones((*shape, cutpoints.shape[-1] + 1), order="F")
    below = np.subtract(phi[..., None], cutpoints, out=found[..., :-1])
    with np.errstate(over="ignore"):
        np.exp(below, out=below)
    np.reciprocal(np.add(below, 1, out=below), out=below)
    for category in range(cutpoints.shape[-1], 0, -1):
        found[..., category] -= found[..., category - 1]
    return found


def categorical_log_density(category: Expr, probabilities: Expr, along: Axis) -> Expr:
    return g.log(g.take(probabilities, {along: category}))


def draw_category(rng: np.random.Generator, probabilities: np.ndarray) -> np.ndarray:
    """Draw a category, counted from 0, for each vector of probabilities."""
    return category_at(rng.random(probabilities.shape[-2::-1]).T, probabilities)


def category_at(p: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Find the category, counted from 0, in which the running total of the probabilities passes `p`."""
    found = np.zeros(np.broadcast_shapes(p.shape, probabilities.shape[:-1]), int, order="F")
    for category in range(probabilities.shape[-1] - 1):
        p = p - probabilities[..., category]
        found += p >= 0
    return found


def dirichlet_log_density(y: Expr, alpha: Expr, along: Axis) -> Expr:
    terms = g.times(alpha - 1, g.log(y)) - g.lgamma(alpha)
    return g.total(terms, [along]) + g.lgamma(g.total(alpha, [along]))


def dirichlet_draw(rng: np.random.Generator, shape: Any, alpha: np.ndarray) -> np.ndarray:
    alpha = np.where(alpha > 0, alpha, np.nan)  # a parent's draw may be out of range
    # Gamma(a) is Gamma(a + 1) U^(1/a). In logs, a tiny alpha doesn't underflow to 0/0.
    logs = np.log(rng.standard_gamma(alpha + 1)) - rng.standard_exponential(alpha.shape) / alpha
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def multi_normal_log_density(
    y: Expr, mean: Expr, factor: Expr, rows: Axis, columns: Axis, along: Axis
) -> Expr:
    """The log density of a multivariate normal, given its covariance's Cholesky factor."""
    standard = g.solve(factor, rows, columns, y - mean, along)
    log_determinant = g.total(g.log(g.diagonal(factor, rows, columns)), [rows])
    return g.total(NORMAL.log_density(standard, g.ZERO, g.ONE), [along]) - log_determinant


def multi_normal_draw(
    rng: np.random.Generator, shape: Any, mean: np.ndarray, factor: np.ndarray
) -> np.ndarray:
    return np.asarray(mean + np.einsum("...ij,...j->...i", factor, rng.standard_normal(mean.shape)))


def correlation_log_jacobian(factor: Expr, rows: Axis, columns: Axis) -> Expr:
    """The log Jacobian of the map from a Cholesky factor's lower elements to its correlations."""
    powers = g.data(rows.size - 1.0 - np.arange(rows.size), (rows,))
    return g.total(powers * g.log(g.diagonal(factor, rows, columns)), [rows])


def lkj_log_density(factor: Expr, eta: Expr, rows: Axis, columns: Axis) -> Expr:
    """The LKJ log density of the matrix with this factor (Lewandowski, Kurowicka and Joe, 2009)."""
    k = g.positions(rows)
    terms = (
        0.5 * k * LOG_PI + g.lgamma(eta + 0.5 * (rows.size - 1 - k)) - g.lgamma(eta + 0.5 * (rows.size - 1))
    )
    log_determinant = 2 * g.total(g.log(g.diagonal(factor, rows, columns)), [rows])
    return (eta - 1) * log_determinant - g.total(terms, [rows])


def lkj_factor_draw(rng: np.random.Generator, shape: Any, eta: np.ndarray, size: int) -> np.ndarray:
    """Draw LKJ factors by the onion method: each row is a uniform direction times a beta length."""
    factor = np.zeros((*shape, size, size))
    factor[..., 0, 0] = 1.0
    eta = np.where(eta > 0, eta, np.nan)  # a parent's draw may be out of range
    for row in range(1, size):
        share = rng.beta(row / 2, eta + (size - 1 - row) / 2, shape)
        direction = rng.standard_normal((*shape, row))
        direction /= np.linalg.norm(direction, axis=-1, keepdims=True)
        factor[..., row, :row] = np.sqrt(share)[..., None] * direction
        factor[..., row, row] = np.sqrt(np.maximum(1 - share, math.ulp(1.0)))
    return factor
