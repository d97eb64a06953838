"""A model's parameters as one unconstrained vector."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from bayes_xl import graph as g
from bayes_xl.errors import OptionError
from bayes_xl.graph import Expr
from bayes_xl.model.density.hierarchy import Hierarchy
from bayes_xl.model.density.non_centring import LikelihoodSlopes, NonCentred, PseudoLikelihood
from bayes_xl.model.density.objective import Objective
from bayes_xl.model.density.parameters import (
    Parameter,
    by_name,
    by_variable,
    parents_first,
    stacked,
    variables_in,
)
from bayes_xl.model.density.series import NonCentredSeries
from bayes_xl.model.density.starts import starting_values
from bayes_xl.model.density.transforms import Transform, transform_of
from bayes_xl.model.sites import Values

NonCentring = Mapping[str, PseudoLikelihood]


def split(points: np.ndarray, variables: Sequence[Expr]) -> dict[Expr, np.ndarray]:
    """Split rows of flat vectors into the variables' values."""
    ends = np.cumsum([g.size_of(variable.axes) for variable in variables])
    blocks = np.split(np.asarray(points, dtype=float), ends[:-1], axis=1)
    return {
        v: block.reshape(len(block), *g.shape_of(v.detail[1]))
        for v, block in zip(variables, blocks, strict=True)
    }


class Space:
    """The unconstrained space of a model's parameters, with the maps to and from it and its log density.

    `rest` is the log density apart from the priors. `for_mode` is added where the Jacobian is not.
    """

    def __init__(
        self,
        parameters: Sequence[Parameter],
        rest: Expr,
        for_mode: Expr,
        hierarchies: Mapping[str, Hierarchy],
        pseudo: NonCentring,
    ) -> None:
        self._parameters = parameters
        self._rest, self._for_mode = rest, for_mode
        self._non_centred: dict[Parameter, NonCentred | NonCentredSeries] = {}
        self._transforms: dict[Parameter, Transform] = {}
        self._natural: dict[Expr, Expr] = {}  # each natural-scale variable from the free ones
        self._ordered = parents_first(parameters)
        for parameter in self._ordered:
            if parameter.name in pseudo:
                form = NonCentredSeries if parameter.site.series else NonCentred
                self._non_centred[parameter] = form(hierarchies[parameter.name])
                transform = self._non_centred[parameter].transform()
            else:
                transform = transform_of(parameter)
            self._transforms[parameter] = transform
        by_natural = {parameter.variable: transform for parameter, transform in self._transforms.items()}

        def read_by(variable: Expr) -> list[Expr]:
            return [each for each in variables_in([by_natural[variable].value]) if each in by_natural]

        for variable in g.walk(by_natural, read_by):
            transform = by_natural[variable]
            (self._natural[variable],) = g.substitute([transform.value], self._natural)
            self._natural |= transform.shortcuts
        self.variables = tuple(self._transforms[parameter].free for parameter in parameters)
        self._with_jacobian = g.variable("jacobian")
        self._objectives: list[Objective] = []  # made on demand, and shared with copies
        self._set(pseudo)
        self.size = 0
        self.slices: dict[str, slice] = {}  # names that share a multi_normal interleave
        for parameter, free in zip(parameters, self.variables, strict=True):
            start, names = self.size, parameter.names
            self.size += g.size_of(free.axes)
            self.slices |= {name: slice(start + at, self.size, len(names)) for at, name in enumerate(names)}

    @cached_property
    def untransformed(self) -> frozenset[str]:
        """The names of the parameters that are their own coordinates."""
        pairs = zip(self._parameters, self.variables, strict=True)
        return frozenset(n for p, free in pairs if self._natural[p.variable] is free for n in p.names)

    def of_free(self, exprs: Sequence[Expr]) -> list[Expr]:
        """Rewrite expressions of the parameters as expressions of the unconstrained `variables`."""
        return g.substitute(exprs, self._natural)

    def _set(self, pseudo: NonCentring) -> None:
        self._held: dict[Expr, np.ndarray] = {}
        for parameter, form in self._non_centred.items():
            for at, variable in enumerate(form.pseudo):
                self._held[variable] = np.empty(g.shape_of(parameter.axes))
                for name, part in by_name(parameter.names, self._held[variable]).items():
                    part[...] = pseudo[name][at]

    def with_non_centring(self, pseudo: NonCentring) -> Self:
        """Copy this space with other pseudo-likelihoods, which needs no new graph or code."""
        other = copy.copy(self)
        other._set(pseudo)
        return other

    def objective(self, jacobian: bool) -> Objective:
        """Make the log posterior with all its constants. The Jacobian of non-centring is always in it."""
        if not self._objectives:
            transforms = [self._transforms[parameter] for parameter in self._parameters]
            priors = g.added(
                t.log_prior or p.log_prior for p, t in zip(self._parameters, transforms, strict=True)
            )
            volume = g.times(self._with_jacobian, g.added(transform.log_jacobian for transform in transforms))
            volume += g.times(1 - self._with_jacobian, self._for_mode)
            (value,) = g.substitute([self._rest + priors + volume], self._natural)
            self._objectives.append(Objective(value, self.variables))
        return replace(
            self._objectives[0], held=self._held | {self._with_jacobian: np.array(float(jacobian))}
        )

    def _evaluate(
        self, exprs: list[Expr], layouts: Sequence[Expr], values: dict[Expr, np.ndarray]
    ) -> list[np.ndarray]:
        held = {variable: array[None] for variable, array in self._held.items()}
        return g.evaluate_over(exprs, [variable.detail[1] for variable in layouts], values | held)

    def constrain(self, points: np.ndarray, known: Values | None = None) -> Values:
        """Map points to the parameters' own scale, leaving out untransformed ones that are `known`."""
        known = known or {}
        wanted = [parameter for parameter in self._parameters if parameter.name not in known]
        variables = [parameter.variable for parameter in wanted]
        exprs = [self._natural[variable] for variable in variables]
        given = split(points, [self._transforms[parameter].free for parameter in wanted]) if wanted else {}
        for parameter in self._parameters if known else ():
            if parameter.name in known and (free := self._transforms[parameter].free) in variables_in(exprs):
                given[free] = stacked(parameter.names, known)
        pairs = zip(wanted, self._evaluate(exprs, variables, given), strict=True)
        return {name: np.array(part) for p, array in pairs for name, part in by_name(p.names, array).items()}

    def unconstrain(self, values: Values) -> np.ndarray:
        inverses = [self._transforms[parameter].inverse for parameter in self._parameters]
        given = by_variable(self._parameters, values)
        arrays = self._evaluate(inverses, self.variables, given)
        return np.concatenate([array.reshape(len(array), -1) for array in arrays], axis=1)

    def free_steps(self, name: str, values: Values, moves: np.ndarray) -> np.ndarray:
        """Find the steps in this space that move only a hierarchy's elements, each by its `moves` strides."""
        parameter, form, given = self._probed(name, values, moves)
        steps = np.zeros_like(moves)
        (step,) = self._evaluate([form.free_step], [form.move], given)
        for each, part in by_name(parameter.names, step).items():
            steps[:, self.slices[each]] = part.reshape(len(part), -1)
        return steps

    def likelihood_slopes(self, name: str, values: Values, *probes: np.ndarray) -> LikelihoodSlopes:
        """Find a hierarchy's likelihood slopes from the moves, the gradients, and their loss over a move."""
        parameter, form, given = self._probed(name, values, *probes)
        arrays = self._evaluate(
            list(form.likelihood_slopes), [form.move] * len(form.likelihood_slopes), given
        )
        return LikelihoodSlopes(*(by_name(parameter.names, array)[name] for array in arrays))

    def _probed(
        self, name: str, values: Values, *probes: np.ndarray
    ) -> tuple[Parameter, NonCentred | NonCentredSeries, dict[Expr, np.ndarray]]:
        parameter, form = next(each for each in self._non_centred.items() if name in each[0].names)
        given = by_variable(self._parameters, values)
        for variable, probe in zip((form.move, form.gradient, form.gradient_lost), probes, strict=False):
            given[variable] = split(probe, self.variables)[self._transforms[parameter].free]
        return parameter, form, given

    def start(self, given: Mapping[str, Any] | None = None) -> np.ndarray:
        """Choose a point near the centre of the priors, with the option `start` where it is given."""
        point = self.unconstrain(starting_values(self._ordered, given or {}))[0]
        for name in given or {}:
            if not np.isfinite(point[self.slices.get(name, slice(0))]).all():
                raise OptionError(f'The start of "{name}" is not strictly inside its range. Choose another.')
        return np.nan_to_num(point, nan=0.0, posinf=0.0, neginf=0.0)
