"""The families of categories, vectors and matrices, and `custom`: each one's names, arguments and law."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from bayes_xl import graph as g
from bayes_xl.distributions import multivariate
from bayes_xl.distributions.family import POSITIVE, PROBABILITY
from bayes_xl.graph import Axes, Axis, Expr
from bayes_xl.model.lower import matrices
from bayes_xl.model.lower.guards import barrier, check_domain
from bayes_xl.model.lower.labels import numbers_of
from bayes_xl.model.lower.law import Law
from bayes_xl.model.lower.lowering import Lowering
from bayes_xl.model.lower.tensor import axes_of
from bayes_xl.model.mistakes import Mistake
from bayes_xl.model.sites import DiscreteSite, ObservationSite, StochasticSite, VectorArgument, VectorFamily

_SUM_TOLERANCE = 1e-8


def own_vector(lowering: Lowering, site: StochasticSite, name: str) -> tuple[Expr, Axis]:
    """Lower a vector argument along an axis of its own, apart from any of the left side's."""
    expr, (dim,) = lowering.tensor(site.arguments[name])
    return g.renamed(expr, {dim.axes[0]: dim.axes[2]}), dim.axes[2]


def _positive(lowering: Lowering, site: StochasticSite, name: str) -> Expr:
    expr = lowering.expr(site.arguments[name])
    check_domain(expr, POSITIVE, f'"{name}" of {site.family.name}', lowering.row_place)
    return expr


def _law_of_categories(
    site: ObservationSite | DiscreteSite,
    arguments: dict[Expr, Axes],
    log_density: Callable[[Expr], Expr],
    probabilities: Callable[..., np.ndarray],
) -> Law:
    numbers = numbers_of(site.categories or ())

    def draw(rng: np.random.Generator, shape: Any, *arrays: np.ndarray) -> np.ndarray:
        return numbers[multivariate.draw_category(rng, probabilities(*arrays))]

    def quantile(p: np.ndarray, *arrays: np.ndarray) -> np.ndarray:
        return np.asarray(numbers[multivariate.category_at(p, probabilities(*arrays))])

    def mean(*arrays: np.ndarray) -> np.ndarray:
        return np.asarray(np.einsum("...c,c->...", probabilities(*arrays), numbers))

    name, own_axes = site.family.name, tuple(arguments.values())
    return Law(name, tuple(arguments), own_axes, log_density, (), draw, mean, None, probabilities, quantile)


def _ordered_logistic(lowering: Lowering, site: ObservationSite) -> Law:
    phi, (cutpoints, along) = lowering.expr(site.arguments["phi"]), own_vector(lowering, site, "cutpoints")
    log_density = partial(multivariate.ordered_log_density, phi=phi, cutpoints=cutpoints, along=along)
    arguments = {phi: (), g.spread(cutpoints, [along]): (along,)}
    return _law_of_categories(site, arguments, log_density, multivariate.ordered_probabilities)


def are_shares(shares: Expr, along: Axis, lowering: Lowering) -> Expr:
    """Test that probabilities add up to 1 along an axis. Known ones that don't are refused."""
    check_domain(shares, PROBABILITY, "each probability", lowering.row_place)
    adds_up = g.less(g.absolute(g.total(shares, [along]) - 1), _SUM_TOLERANCE)
    if adds_up.fixed and not adds_up.value.all():
        raise Mistake("the probabilities must add up to 1. Correct them, or use softmax().")
    return adds_up


def _categorical(lowering: Lowering, site: ObservationSite | DiscreteSite) -> Law:
    shares, along = own_vector(lowering, site, "prob")
    adds_up = are_shares(shares, along, lowering)

    def log_density(y: Expr) -> Expr:
        """An observation comes as its position from 0, and a parameter as its value."""
        if isinstance(site, ObservationSite):
            return multivariate.categorical_log_density(y, shares, along) + barrier(adds_up)
        chosen = g.total(g.where(g.equal(g.positions(along) + 1, y), shares, 0), [along])
        return g.log(chosen) + barrier(adds_up * g.equal(g.total(g.less(shares, 0), [along]), 0))

    return _law_of_categories(site, {shares: (along,)}, log_density, lambda shares: shares)


def _dirichlet(lowering: Lowering, site: StochasticSite) -> Law:
    along = axes_of(lowering.dims(site.dims))[-1]
    alpha = g.spread(_positive(lowering, site, "alpha"), [along])
    log_density = partial(multivariate.dirichlet_log_density, alpha=alpha, along=along)

    def mean(alpha: np.ndarray) -> np.ndarray:
        return np.asarray(alpha / alpha.sum(axis=-1, keepdims=True))

    return Law("dirichlet", (alpha,), ((along,),), log_density, (along,), multivariate.dirichlet_draw, mean)


def _multi_normal(lowering: Lowering, site: StochasticSite) -> Law:
    given, along = site.arguments, axes_of(lowering.dims(site.dims))[-1]
    term = given.get("L") or given.get("Rho") or given["Sigma"]
    matrix, what = lowering.tensor(term), f'"{term.origin.text}" in {site.line.family.function}'
    factor = matrix.expr if "L" in given else matrices.cholesky(matrix.dims, matrix, what)
    if "sigma" in given:
        factor = _positive(lowering, site, "sigma") * factor
    rows, columns = along.twin(), along.twin()  # apart from any of the left side's
    factor = g.renamed(factor, dict(zip(matrix.axes, (rows, columns), strict=True)))
    mean = lowering.expr(given["mu"])

    def log_density(y: Expr) -> Expr:
        return multivariate.multi_normal_log_density(y, mean, factor, rows, columns, along)

    own_axes, draw = ((along,), (rows, columns)), multivariate.multi_normal_draw
    return Law("multi_normal", (mean, factor), own_axes, log_density, (along,), draw, lambda mean, _: mean)


def _lkj(lowering: Lowering, site: StochasticSite) -> Law:
    eta, (rows, columns) = _positive(lowering, site, "eta"), axes_of(lowering.dims(site.dims))
    is_factor = site.family is LKJ_CHOLESKY

    def log_density(y: Expr) -> Expr:
        factor = y if is_factor else g.cholesky(y, rows, columns)
        jacobian = multivariate.correlation_log_jacobian(factor, rows, columns) if is_factor else 0
        return multivariate.lkj_log_density(factor, eta, rows, columns) + jacobian

    def draw(rng: np.random.Generator, shape: Any, eta: np.ndarray) -> np.ndarray:
        factor = multivariate.lkj_factor_draw(rng, shape, eta, rows.size)
        return factor if is_factor else factor @ factor.swapaxes(-1, -2)

    return Law(site.family.name, (eta,), ((),), log_density, (rows, columns), draw)


def _custom(lowering: Lowering, site: StochasticSite) -> Law:
    term = lowering.expr(site.arguments["term"])
    return Law("custom", (), (), lambda y: term)


def _by_name(names: str, *signatures: tuple[VectorArgument, ...]) -> dict[str, Any]:
    return dict.fromkeys(names.split(), signatures)


_MU, _ETA = VectorArgument("mu", "each"), VectorArgument("eta", "number", positive=True)
_COVARIANCE, _RHO, _FACTOR = (VectorArgument(name, "square") for name in ("Sigma", "Rho", "L"))
_SCALES = VectorArgument("sigma", "scales", positive=True)

ORDERED_LOGISTIC = VectorFamily(
    "dordlogit",
    _by_name(
        "dordlogit ordered_logistic", (VectorArgument("phi", "each"), VectorArgument("cutpoints", "vector"))
    ),
    _ordered_logistic,
    categorical=True,
)
CATEGORICAL = VectorFamily(
    "dcategorical",
    _by_name("dcategorical categorical categorical_logit dmarkov", (VectorArgument("prob", "vector"),)),
    _categorical,
    categorical=True,
)
DIRICHLET = VectorFamily(
    "dirichlet",
    _by_name("dirichlet ddirichlet", (VectorArgument("alpha", "each", positive=True),)),
    _dirichlet,
    event_rank=1,
    kind="simplex",
)
MULTI_NORMAL = VectorFamily(
    "multi_normal",
    _by_name("multi_normal dmvnorm", (_MU, _COVARIANCE), (_MU, _RHO, _SCALES))
    | _by_name("dmvnorm2", (_MU, _COVARIANCE), (_MU, _SCALES, _RHO))
    | _by_name("multi_normal_cholesky", (_MU, _FACTOR)),
    _multi_normal,
    event_rank=1,
)
LKJ = VectorFamily("lkj_corr", _by_name("lkj_corr dlkjcorr lkjcorr", (_ETA,)), _lkj, 2, "corr_matrix")
LKJ_CHOLESKY = VectorFamily(
    "lkj_corr_cholesky", _by_name("lkj_corr_cholesky", (_ETA,)), _lkj, 2, "cholesky_factor_corr"
)
CUSTOM = VectorFamily("custom", _by_name("custom", (VectorArgument("term", "each"),)), _custom)

VECTOR_FAMILIES = {
    name: family
    for family in (ORDERED_LOGISTIC, CATEGORICAL, DIRICHLET, MULTI_NORMAL, LKJ, LKJ_CHOLESKY, CUSTOM)
    for name in family.signatures
}
