"""The right side of a `~`, lowered: its log density as an expression, and its draws on arrays."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from bayes_xl import graph as g
from bayes_xl.distributions import Distribution, Domain
from bayes_xl.distributions.family import OPEN_UNIT, unrepeated
from bayes_xl.graph import Axes, Expr
from bayes_xl.immutable import immutable
from bayes_xl.model.lower.guards import barrier, valid_arguments
from bayes_xl.model.lower.lowering import Lowering
from bayes_xl.model.mistakes import at
from bayes_xl.model.sites import StochasticSite


@immutable
class Law:
    """A family with its arguments.

    The functions on arrays take each argument shaped (draws, *the left side's other axes, *its own).
    """

    name: str
    arguments: tuple[Expr, ...]
    own_axes: tuple[Axes, ...]  # for each argument
    log_density: Callable[[Expr], Expr]
    event: Axes = ()  # the axes of the left side that one draw covers
    draw: Callable[..., np.ndarray] | None = None  # (generator, shape without the event, *arguments)
    mean: Callable[..., np.ndarray] | None = None
    family: Distribution | None = None  # if it is a scalar one
    probabilities: Callable[..., np.ndarray] | None = None  # of each category
    quantile: Callable[..., np.ndarray] | None = None  # (probability, *arguments)
    of_counts: bool = False  # whether it is a mixture of families of whole numbers

    @property
    def is_discrete(self) -> bool:
        return bool(self.of_counts or self.probabilities or (self.family and self.family.support.whole))

    def evaluated(self, over: Axes, values: Mapping[Expr, np.ndarray]) -> list[np.ndarray]:
        """Evaluate its arguments over the left side's axes `over`."""
        return g.evaluate_over(self.arguments, [(*over, *own) for own in self.own_axes], values)


def law_of(lowering: Lowering, site: StochasticSite) -> Law:
    """Lower a site's family and arguments."""
    with at(site.place):
        if isinstance(site.family, Distribution):
            return scalar_law(site.family, [lowering.expr(term) for term in site.arguments.values()])
        law: Law = site.family.law(lowering, site)
        return law


def scalar_law(family: Distribution, arguments: Sequence[Expr]) -> Law:
    def log_density(y: Expr) -> Expr:
        return family.log_density(y, *arguments) + barrier(valid_arguments(family, arguments))

    def draw(rng: np.random.Generator, shape: Any, *arrays: np.ndarray) -> np.ndarray:
        """Draw, with NaN where the arguments are impossible, as a quadratic approximation can make them."""
        assert family.draw
        pairs = [
            (each, _unsaturated(each.domain, x)) for each, x in zip(family.arguments, arrays, strict=True)
        ]
        with np.errstate(all="ignore"):
            if all(argument.domain.contains_all(array) for argument, array in pairs):
                # The arguments have each row's draws together, so the random numbers get that order too.
                turned = (unrepeated(np.broadcast_to(array, shape)).T for _, array in pairs)
                return np.asarray(family.draw(rng, tuple(shape)[::-1], *turned), dtype=float).T
            valid = np.logical_and.reduce([argument.domain.contains(array) for argument, array in pairs])
            safe = [np.where(valid, array, 1.0 if each.domain.whole else 0.5) for each, array in pairs]
            return np.where(valid, family.draw(rng, shape, *safe), np.nan)

    def mean(*arrays: np.ndarray) -> np.ndarray:
        assert family.mean
        return np.broadcast_to(
            family.mean(*map(unrepeated, arrays)), np.broadcast_shapes(*map(np.shape, arrays))
        )

    own_axes, drawing = ((),) * len(arguments), draw if family.proper else None
    return Law(
        family.name,
        tuple(arguments),
        own_axes,
        log_density,
        (),
        drawing,
        mean if family.mean else None,
        family,
        None,
        family.quantile,
    )


def _unsaturated(domain: Domain, array: np.ndarray) -> np.ndarray:
    """Move a probability off 0 and 1, to which a link rounds, where it is the mean of a beta."""
    if domain is not OPEN_UNIT:
        return array
    return np.where((array >= 0) & (array <= 1), array.clip(1e-300, 1 - 2**-53), array)
