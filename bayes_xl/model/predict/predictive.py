"""The distribution of one outcome in each row, from all the lines that describe it."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, Self

import numpy as np

from bayes_xl import graph as g
from bayes_xl.errors import ModelError
from bayes_xl.graph import Axes, Axis, Expr
from bayes_xl.model import terms as t
from bayes_xl.model.density.likelihood import Likelihood
from bayes_xl.model.lower.law import Law, law_of
from bayes_xl.model.lower.lowering import Lowering
from bayes_xl.model.lower.vector_families import CUSTOM

Compute = Callable[[Law, tuple[int, int], list[np.ndarray]], np.ndarray]  # (law, (draws, rows), arguments)


class _Part(NamedTuple):
    law: Law
    applies: Expr  # to each row


class Predictive:
    """An outcome's laws, each with the rows that it covers. A censored row is predicted as if it weren't."""

    def __init__(
        self, lowering: Lowering, lines: Sequence[Likelihood], axis: Axis, modelled: Sequence[str]
    ) -> None:
        """`modelled` has the headers of all the outcomes of the model."""
        self.axis, self.site, self.sites = axis, lines[0].site, [each.site for each in lines]
        named = [each for each in lines if each.site.family is not CUSTOM]
        customs = [each for each in lines if each.site.family is CUSTOM]
        tested = t.data_behind(each.site.condition for each in named if each.site.condition)
        is_hurdle = any(name in modelled and name not in self.site.names for name in tested)
        # The outcome where no line applies, such as the revenue of 0 from those who didn't buy.
        self.otherwise = _value_of_uncovered(named) if is_hurdle else np.nan
        is_split = (
            len(named) > 1 or not np.isnan(self.otherwise) or any(_sets_apart(lowering, e) for e in customs)
        )
        if any(_overlap(one, other) for one in customs for other in named):
            named = []  # the custom line changes the distribution, as in truncation
        self.parts = [
            _Part(
                law_of(lowering, site),
                lowering.expr(site.condition) if is_split and site.condition else g.ONE,
            )
            for site in (each.site for each in named)
        ]

    @property
    def inputs(self) -> list[Expr]:
        """Each law's arguments, followed by its condition."""
        return [expr for law, applies in self.parts for expr in (*law.arguments, applies)]

    @property
    def _layouts(self) -> list[Axes]:
        return [axes for law, _ in self.parts for axes in (*law.own_axes, ())]

    def slicer(self, known: Mapping[Expr, np.ndarray]) -> g.Slicer:
        """Prepare to evaluate `inputs` for many blocks of rows."""
        return g.slicer(self.inputs, self._layouts, known, self.axis)

    def derived(self, build: Callable[[Law], Expr], layout: Axes) -> Self:
        """Copy it, with each law's arguments replaced by one expression over the rows and `layout`."""
        other = copy.copy(self)
        other.parts = [
            _Part(replace(law, arguments=(build(law),), own_axes=(layout,)), applies)
            for law, applies in self.parts
        ]
        return other

    def evaluated(
        self, inputs: Sequence[Expr], known: Mapping[Expr, np.ndarray], rows: np.ndarray
    ) -> list[np.ndarray]:
        """Evaluate, in some rows, expressions that stand for its own `inputs`."""
        return g.evaluate_at(inputs, self._layouts, known, self.axis, rows)

    @property
    def uncovered(self) -> int:
        """How many rows are known to have no distribution."""
        tests = [part.applies for part in self.parts]
        if not tests or not np.isnan(self.otherwise) or not all(test.fixed for test in tests):
            return 0
        return int((~np.any([g.spread(test, [self.axis]).value for test in tests], axis=0)).sum())

    def computed(self, inputs: Sequence[np.ndarray], shape: tuple[int, int], compute: Compute) -> np.ndarray:
        """Apply `compute` to each law, given the values of `inputs`. Keep each result where it applies."""
        if not self.parts:
            raise ModelError(
                "A custom likelihood has no distribution to predict from. LINK gives the definitions: "
                'write one such as "mu <- a + b*x".'
            )
        result, given = np.array(self.otherwise), iter(inputs)
        for law, applies in self.parts:
            *found, mask = islice(given, len(law.arguments) + 1)
            arrays = [np.broadcast_to(array, shape + array.shape[2:]) for array in found]
            with np.errstate(all="ignore"):
                values = compute(law, shape, arrays)
            if applies is g.ONE:
                return values
            result = np.where(mask.reshape(*mask.shape, *[1] * (values.ndim - 2)) != 0, values, result)
        return result


def needed(function: Callable[..., np.ndarray] | None, law: Law) -> Callable[..., np.ndarray]:
    """Return one of a law's functions, or say that the law lacks it."""
    if function is None:
        raise ModelError(f"{law.name} can't give this prediction. Use LINK instead.")
    return function


def _value_of_uncovered(lines: Sequence[Likelihood]) -> float:
    """Find the one value that the fit has in all the rows that no line covers, or else NaN."""
    if not lines[0].y.fixed or lines[0].site.categories or lines[0].site.dims:
        return np.nan
    values = np.unique(lines[0].y.value[~np.logical_or.reduce([np.asarray(each.covered) for each in lines])])
    return float(values[0]) if len(values) == 1 else np.nan


def _overlap(one: Likelihood, other: Likelihood) -> bool:
    return one.covered is None or other.covered is None or bool((one.covered & other.covered).any())


def _sets_apart(lowering: Lowering, custom: Likelihood) -> bool:
    """Whether a custom line's rows follow another distribution, and these data say which rows they are."""
    behind = t.walk(custom.site.arguments.values())
    kinds = {each.kind for each in behind if isinstance(each, t.LogProbability)}
    kinds |= {"lcdf" for each in behind if isinstance(each, t.Elementwise) and each.function == "Phi"}
    is_censoring = kinds and kinds <= {"lcdf", "lccdf"}
    condition = custom.site.condition
    return not is_censoring and all(map(lowering.table.find, t.data_behind([condition] if condition else [])))
