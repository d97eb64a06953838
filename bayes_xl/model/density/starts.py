"""A first guess for each parameter, from the centre of its prior."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bayes_xl import graph as g
from bayes_xl.errors import OptionError, counted, listing, suggest
from bayes_xl.graph import Expr
from bayes_xl.model.density.parameters import Parameter, by_name, by_variable
from bayes_xl.model.sites import Values


def evaluated_ends(
    parameter: Parameter, values: Mapping[Expr, np.ndarray], with_data: bool
) -> list[np.ndarray]:
    lower, upper = parameter.ends(with_data)
    exprs = [lower or g.const(-np.inf), upper or g.const(np.inf)]
    return g.evaluate_over(exprs, [parameter.axes] * 2, values)


def starting_values(parents_first: Sequence[Parameter], given: Mapping[str, Any]) -> Values:
    names = [name for parameter in parents_first for name in parameter.names]
    for name in given.keys() - set(names):
        raise OptionError(
            f'The option start names "{name}", which is no parameter.{suggest(name, names)} '
            f"The parameters are {listing(names)}."
        )
    values: Values = {}
    known: dict[Expr, np.ndarray] = {}
    for parameter in (each for each in parents_first if each.site.series):
        known[parameter.variable] = np.ones((1, *g.shape_of(parameter.axes)))
    for parameter in parents_first:
        with np.errstate(all="ignore"):
            centre = _centre(parameter, known)
        if parameter.site.series:  # it stays where its first row is expected
            centre = np.full_like(centre, centre[0, 0])
        own = by_name(parameter.names, centre)
        values |= {name: _given(name, given[name], own[name]) if name in given else own[name] for name in own}
        known |= by_variable([parameter], values)
    return values


def surprises(parameters: Sequence[Parameter], values: Mapping[Expr, np.ndarray]) -> dict[str, float]:
    """Find how far each known prior's log density at one point lies below that at its centre.

    For a vector it is the furthest element, less what chance gives among so many.
    """
    found = {}
    for parameter in parameters:
        law, variable = parameter.law, parameter.variable
        if law.family and parameter.kind == "real" and all(each.fixed for each in law.arguments):
            both = np.concatenate([_centre(parameter, {}), values[variable]])
            (logs,) = g.evaluate_over(
                [law.log_density(variable)], [parameter.axes], {**values, variable: both}
            )
            found[parameter.name] = float(np.max(logs[0] - logs[-1]) - np.log(logs[0].size))
    return found


def _given(name: str, given: Any, like: np.ndarray) -> np.ndarray:
    numbers = np.asarray(given, dtype=float)
    if numbers.size != like.size:
        raise OptionError(
            f'The start of "{name}" has {counted(numbers.size, "value")}, but "{name}" has '
            f"{counted(like.size, 'element')}. Give one for each, as in c(0, 1) or rep(0, {like.size})."
        )
    return numbers.reshape(like.shape)


def _centre(parameter: Parameter, known: Mapping[Expr, np.ndarray]) -> np.ndarray:
    law, kind, shape = parameter.law, parameter.kind, (1, *g.shape_of(parameter.axes))
    if kind == "simplex":
        return np.full(shape, 1 / shape[-1])
    if kind not in ("real", "ordered"):
        return np.eye(shape[-1])[None]
    arguments = law.evaluated(parameter.independent_axes, known)
    centre, width = np.full(shape, np.nan), np.ones(shape)
    if law.family and law.family.location_scale:
        centre, width = (arguments[position] for position in law.family.location_scale)
    elif guess := (law.family and law.family.typical) or law.mean:
        centre = np.broadcast_to(guess(*arguments), shape)
        if law.family and law.family.quantile and not np.isfinite(centre).all():  # as for a half-Cauchy
            centre = law.family.quantile(0.5, *arguments)
    if parameter.imputes:
        centre = np.full(shape, np.nanmedian(parameter.imputes.numbers()))
    lower, upper = evaluated_ends(parameter, known, with_data=True)
    step = np.minimum(
        np.maximum(width, 1e-3 * np.abs(np.where(np.isfinite(lower), lower, upper))), (upper - lower) / 2
    )
    inside = np.where(
        np.isfinite(lower) & ~(centre >= upper), lower + step, np.where(np.isfinite(upper), upper - step, 0.0)
    )
    centre = np.where((centre > lower) & (centre < upper), centre, inside)
    if kind == "ordered":
        room = np.minimum(np.minimum(width, 2.0), np.minimum(centre - lower, upper - centre) / 2).min()
        return np.asarray(np.sort(centre) + room * np.linspace(-1, 1, shape[-1]))
    return centre
