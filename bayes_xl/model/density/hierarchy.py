"""Parameters whose prior has an unknown scale, each as a location plus that scale times a standard variate.

A bounded one is that on the scale of its log or logit.
"""

from collections.abc import Callable

from bayes_xl import graph as g
from bayes_xl.distributions.family import Standardised
from bayes_xl.distributions.real import NORMAL
from bayes_xl.distributions.special import magnitude
from bayes_xl.graph import Expr
from bayes_xl.immutable import immutable
from bayes_xl.model.density.parameters import Parameter
from bayes_xl.model.density.transforms import bounded, unbounded


@immutable
class Hierarchy:
    """A parameter with each element's location and scale; for a multi_normal, given those before it."""

    parameter: Parameter
    location: Expr
    scale: Expr
    standard_density: Callable[[Expr], Expr]
    # For a series whose likelihood is normal in it: each row's precision, and that times its centre.
    information: tuple[Expr, Expr] | None = None

    @property
    def element(self) -> Expr:
        """The parameter on the scale of `location`."""
        return unbounded(self.parameter.variable, *self.parameter.ends())


def hierarchy_of(parameter: Parameter) -> Hierarchy | None:
    """Find a parameter's location and scale, if the scale is unknown or it is a series of its own."""
    series = parameter.site.series
    is_simple = not series or (len(series) == 1 and not parameter.imputes)
    found = _standardised(parameter) if parameter.kind == "real" and is_simple else None
    return None if found is None or (found.scale.fixed and not series) else Hierarchy(parameter, *found)


def _standardised(parameter: Parameter) -> Standardised | None:
    law, family = parameter.law, parameter.law.family
    is_whole = parameter.ends() == parameter.ends(cut=False)
    if family and family.standardised and is_whole:
        return family.standardised(*law.arguments)
    if family and (positions := (family.uncut or family).location_scale):
        return _cut_short(parameter, *(law.arguments[position] for position in positions))
    if law.name == "multi_normal" and is_whole:
        (mean, factor), (rows, columns), (along,) = law.arguments, law.own_axes[1], law.event
        scale = g.renamed(g.diagonal(factor, rows, columns), {rows: along})
        surprise = scale * g.solve(factor, rows, columns, parameter.variable - mean, along)
        return Standardised(parameter.variable - surprise, scale, _standard_normal)
    return None


def _cut_short(parameter: Parameter, centre: Expr, width: Expr) -> Standardised | None:
    """Standardise a truncated prior by the mode and curvature of the log distance from each end."""
    if width.fixed:
        return None
    ends, location, scale = parameter.ends(), g.ZERO, g.ZERO
    for end, sign in zip(ends, (1, -1), strict=True):
        if end:
            ratio = sign * (centre - end) / (2 * width)
            larger = magnitude(ratio) + g.sqrt(g.square(ratio) + 1)
            distance = g.where(g.less(ratio, 0), 1 / larger, larger)  # in widths
            location += sign * g.log(distance * width)
            scale += 1 / g.sqrt(g.square(distance) + 1)

    def log_density(z: Expr) -> Expr:
        value, log_slope = bounded(location + scale * z, *ends)
        return parameter.law.log_density(value) + log_slope + g.log(scale)

    return Standardised(location, scale, log_density)


def _standard_normal(z: Expr) -> Expr:
    return NORMAL.log_density(z, g.ZERO, g.ONE)
