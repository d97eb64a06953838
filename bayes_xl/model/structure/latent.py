"""Split a model's parameters into latent ones, which enter each line through a predictor, and the rest.

Coefficients and group effects are latent. Scales, correlations and shapes are the hyperparameters. Given
these, the latent parameters' posterior is normal or nearly so, and its precision matrix is sparse.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bayes_xl import graph as g
from bayes_xl.distributions.real import NORMAL
from bayes_xl.graph import Axes, Expr, Op
from bayes_xl.immutable import immutable
from bayes_xl.model.density.likelihood import Likelihood
from bayes_xl.model.density.parameters import Parameter
from bayes_xl.model.density.space import Space, split
from bayes_xl.model.lower.law import Law
from bayes_xl.model.structure import affine
from bayes_xl.model.structure.dependence import dependence, elements_in, not_affine_in
from bayes_xl.model.structure.design import Design

Array = np.ndarray

_MOST_HYPERPARAMETERS = 30


@immutable
class Factor:
    """One line's part of the posterior density: a product of functions of single elements of a predictor."""

    design: Design  # gives the predictor
    predictor: Expr  # a variable that stands for it
    slope: Expr  # of the log density, from that variable and any hyperparameters
    is_standardised: bool  # the predictor is a residual divided by its scale
    is_normal: bool  # and that residual is normal
    is_likelihood: bool
    is_self_concordant: bool  # it is a binomial with a logit link, or a Poisson with a log link


@immutable
class LatentStructure:
    """A model's latent parameters and hyperparameters, as places in the vector of its centred `Space`."""

    latent: Array
    hyper: Array
    owners: Array  # for each latent place, the number of its parameter
    prior_means: dict[int, Design]  # of each latent parameter, by its number
    factors: tuple[Factor, ...]
    is_normal: bool  # given the hyperparameters, the latent parameters are exactly normal
    multipliers: tuple[Expr, ...]  # the scalars that the designs' parts are multiplied by. The first is 1
    hyper_variables: tuple[Expr, ...]

    def departures(self, owner: int) -> sparse.csr_array:
        """Map the latent parameters, with a constant after them, to one's departures from its prior mean.

        Only the part of that mean counts that is a known matrix times the latent parameters.
        """
        size, own = len(self.latent), np.flatnonzero(self.owners == owner)
        picks = sparse.eye_array(size, format="csr")[own]
        departures = picks.T @ (picks - self.prior_means[owner].matrix()[:, :size])
        departures.resize(size + 1, size + 1)
        return sparse.csr_array(departures)

    def multipliers_at(self, hypers: Array) -> Array:
        """Evaluate the multipliers at each row of hyperparameters."""
        arrays = g.evaluate(self.multipliers, self._by_variable(hypers))
        return np.column_stack([np.broadcast_to(array, len(hypers)) for array in arrays])

    def predictor_at(self, factor: Factor, point: Array) -> Array:
        """Evaluate a factor's predictor at a point of the space."""
        products = np.outer(
            self.multipliers_at(point[None, self.hyper])[0], np.append(point[self.latent], 1.0)
        )
        return factor.design.times(products.ravel()[: factor.design.shape[1]])

    def slopes(self, factor: Factor, predictor: Array, hyper: Array) -> Array:
        """Evaluate the slope of a factor's log density at each element of its predictor."""
        axes = factor.predictor.axes
        given = self._by_variable(hyper[None]) | {factor.predictor: predictor.reshape(1, *g.shape_of(axes))}
        return g.evaluate_over([factor.slope], [axes], given)[0].ravel()

    def read_directly(self, factor: Factor) -> Array:
        """List the hyperparameters that a factor reads besides its predictor, such as cutpoints."""
        read = dependence([factor.slope], self.hyper_variables)[factor.slope]
        return np.flatnonzero([v in read for v in self.hyper_variables for _ in range(g.size_of(v.axes))])

    def _by_variable(self, hypers: Array) -> dict[Expr, Array]:
        return split(hypers, self.hyper_variables) if self.hyper_variables else {}


class _Line(NamedTuple):
    """A prior or a likelihood, in terms of the free variables."""

    log_density: Expr  # of each element. With a residual, it is of the variable `stand_in`
    axes: Axes
    arguments: Sequence[Expr]  # where to look for a predictor
    stand_in: Expr | None = None  # with it, the only argument is the standardised residual
    is_normal: bool = False
    is_likelihood: bool = False
    family: str = ""


def latent_structure(
    space: Space, parameters: Sequence[Parameter], likelihoods: Sequence[Likelihood], penalty: Expr
) -> LatentStructure | None:
    """Find the structure, or None if too many parameters would be left as hyperparameters."""
    lines = [_prior_line(space, parameter) for parameter in parameters]
    lines += [_likelihood_line(space, likelihood) for likelihood in likelihoods]
    by_variable = list(zip(parameters, space.variables, strict=True))
    latent = [free for parameter, free in by_variable if space.of_free([parameter.variable])[0] is free]
    while culprits := next(filter(None, (_culprits(line, latent) for line in lines)), None):
        latent = [variable for variable in latent if variable not in culprits]
    hypers = tuple(variable for variable in space.variables if variable not in latent)
    if not latent or elements_in(hypers) > _MOST_HYPERPARAMETERS:
        return None

    places = split(np.arange(elements_in(latent))[None], latent)
    columns = {variable: g.data(array[0], variable.detail[1]) for variable, array in places.items()}
    multipliers = {g.ONE: 0}
    try:
        factors = tuple(filter(None, (_factor(line, columns, multipliers) for line in lines)))
        means = {
            at: _prior_means(space, p, columns) for at, (p, free) in enumerate(by_variable) if free in columns
        }
    except affine.TooDenseError:
        return None
    sizes = [g.size_of(variable.axes) for variable in space.variables]
    is_latent = np.repeat([variable in latent for variable in space.variables], sizes)
    is_penalised = any(dependence(space.of_free([penalty]), latent).values())
    return LatentStructure(
        latent=np.flatnonzero(is_latent),
        hyper=np.flatnonzero(~is_latent),
        owners=np.repeat(np.arange(len(sizes)), sizes)[is_latent],
        prior_means=means,
        factors=factors,
        is_normal=all(factor.is_normal for factor in factors) and not is_penalised,
        multipliers=tuple(multipliers),
        hyper_variables=hypers,
    )


def _is_standardised(law: Law) -> bool:
    return law.name in ("multi_normal", "dlnorm") or bool(law.family and law.family.location_scale)


def _prior_means(space: Space, parameter: Parameter, columns: dict[Expr, Expr]) -> Design:
    (mean,) = space.of_free([parameter.law.arguments[-2] if _is_standardised(parameter.law) else g.ZERO])
    return affine.design_of(mean, parameter.variable.detail[1], columns, {g.ONE: 0})


def _prior_line(space: Space, parameter: Parameter) -> _Line:
    law, value = parameter.law, parameter.variable
    if _is_standardised(law):
        return _standardised(space, law, parameter.axes, value, *law.arguments)
    density, *arguments = space.of_free([law.log_density(value), value, *law.arguments])
    return _Line(density, parameter.independent_axes, arguments)


def _likelihood_line(space: Space, likelihood: Likelihood) -> _Line:
    law, axes = likelihood.law, likelihood.over
    exprs = [likelihood.log_density, likelihood.y, *law.arguments]
    if len(axes) == 1:
        rows, exprs = likelihood.counted(exprs)
        axes = (rows,)
    if _is_standardised(law):
        line = _standardised(space, law, g.ordered((*axes, *law.event)), *exprs[1:])
    else:
        density, _, *arguments = space.of_free(exprs)
        line = _Line(density, axes, arguments)
    return line._replace(is_likelihood=True, family=law.name)


def _standardised(space: Space, law: Law, axes: Axes, *exprs: Expr) -> _Line:
    """Describe a line of a location-scale family by its residual. `exprs` are its value and its arguments."""
    value, *shapes, location, scale = space.of_free(exprs)
    if law.family:
        residual = ((g.log(value) if law.name == "dlnorm" else value) - location) / scale
    else:
        (rows, columns), (along,) = law.own_axes[1], law.event
        residual = g.solve(scale, rows, columns, value - location, along)
    family = law.family if law.family and law.family.location_scale else NORMAL
    stand_in = g.variable("residual", g.ordered(axes))
    density = family.log_density(stand_in, *shapes, g.ZERO, g.ONE)
    return _Line(density, axes, [residual], stand_in, is_normal=family is NORMAL)


def _predictor(line: _Line, latent: Sequence[Expr]) -> tuple[Expr, Expr, Expr]:
    """Find a line's predictor. Returns it, a variable to stand for it, and the log density of that variable.

    It is in the argument with the most latent elements, inside any link function.
    """
    if line.stand_in:
        return line.arguments[0], line.stand_in, line.log_density
    uses = dependence(line.arguments, latent)
    found = max(line.arguments, key=lambda argument: elements_in(uses[argument]), default=g.ZERO)
    while not found.op.across_axes and (found.op is Op.NEGATIVE or not_affine_in(found, latent)):
        inner = [argument for argument in found.arguments if uses[argument]]
        if not inner:
            break
        found = max(inner, key=lambda argument: elements_in(uses[argument]))
    stand_in = g.variable("predictor", g.ordered(line.axes))
    if not uses.get(found) or not set(found.axes) <= set(line.axes):
        return g.ZERO, stand_in, line.log_density
    return found, stand_in, g.substitute([line.log_density], {found: stand_in})[0]


def _culprits(line: _Line, latent: Sequence[Expr]) -> frozenset[Expr]:
    """Find variables that can't be latent, as the line reads them other than through an affine predictor."""
    predictor, _, density = _predictor(line, latent)
    return not_affine_in(predictor, latent) or dependence([density], latent)[density]


def _factor(line: _Line, columns: dict[Expr, Expr], multipliers: dict[Expr, int]) -> Factor | None:
    predictor, stand_in, density = _predictor(line, list(columns))
    if not dependence([predictor], columns)[predictor]:
        return None
    (slope,) = g.gradient(g.total(density, line.axes), [stand_in])
    if slope.fixed and not slope.value.any():  # a flat prior
        return None
    design = affine.design_of(predictor, stand_in.axes, columns, multipliers)
    is_canonical = _has_canonical_link(line.family, density, stand_in)
    return Factor(
        design, stand_in, slope, bool(line.stand_in), line.is_normal, line.is_likelihood, is_canonical
    )


def _has_canonical_link(family: str, density: Expr, predictor: Expr) -> bool:
    """Say whether a log density is linear in its predictor but for the family's own cumulant function."""
    logistic = [g.softplus(predictor), g.softplus(-predictor)]
    cumulants = {"dpois": [g.exp(predictor)], "dbinom": logistic, "dbern": logistic}
    apart = {each: g.variable("cumulant", each.axes) for each in cumulants.get(family, [])}
    return bool(apart) and not not_affine_in(g.substitute([density], apart)[0], [predictor, *apart.values()])
