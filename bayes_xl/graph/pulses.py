"""Limits on a step of a differential equation, so that no narrow smooth pulse falls between its stages.

A step's error estimate is blind to a pulse that every stage misses. The arguments of the functions that
shape the pulse are not: in exp(-((t - 3)/0.001)^2), the exponent changes fast long before the pulse comes.
"""

from collections.abc import Sequence
from enum import Enum, auto
from functools import reduce
from typing import NamedTuple

from bayes_xl.graph import elementwise as f
from bayes_xl.graph.expr import Expr
from bayes_xl.graph.gradient import gradient
from bayes_xl.graph.ops import Op
from bayes_xl.graph.scalars import depending_on

_SHARE = 0.25  # at which a step near 700, the largest exponent, still sees a pulse's flank
_LEAST = 1e-300


class _Shape(Enum):
    """Where a function changes quickly, and so how far its argument may move in a step."""

    NEAR_ZERO = auto()  # within about 1 of 0, as exp does: by a share of its distance from there
    PERIODIC = auto()  # everywhere: by 1
    SCALE_FREE = auto()  # where the argument turns near 0, as 1/x does: by its own size, in such a step


_NEAR_ZERO = (Op.EXP, Op.EXPM1, Op.INV_LOGIT, Op.SOFTPLUS, Op.ARCTAN, Op.NORMAL_CDF, Op.LOG_NORMAL_CDF)


class Watch(NamedTuple):
    """An argument of a nonlinear function in the slopes, with its rate of change where that matters."""

    shape: _Shape
    value: Expr
    rate: Expr

    def excess(self, values: Sequence[Expr], rates: Sequence[Expr]) -> Expr:
        """How far the argument moves over a step's stages, as a multiple of what is allowed."""
        moved = reduce(f.maximum, values) - reduce(f.minimum, values)
        if self.shape is not _Shape.PERIODIC:
            size = reduce(f.minimum, map(f.absolute, values))
            moved /= _SHARE * (1 + size) if self.shape is _Shape.NEAR_ZERO else size
        counts = f.less(moved, float("inf"))  # an argument may have no value in a branch that isn't taken
        if self.shape is _Shape.SCALE_FREE:
            counts = f.both(counts, f.less(rates[0] * rates[-1], 0))
        return f.where(counts, moved, 0)


def watches(time: Expr, states: Sequence[Expr], slopes: Sequence[Expr]) -> list[Watch]:
    """Find the arguments that can make a pulse in the slopes."""
    moving = depending_on([time, *states], slopes)
    found: dict[Watch, None] = {}
    for expr in moving:
        for shape, value in _arguments(expr):
            if value in depending_on([time, *states], [value]):
                rate = f.ZERO
                if shape is _Shape.SCALE_FREE:
                    partials = gradient(value, [time, *states])
                    rate = f.added(a * b for a, b in zip(partials, [f.ONE, *slopes], strict=True))
                    if rate not in depending_on([time, *states], [rate]):
                        continue  # it never turns
                found[Watch(shape, value, rate)] = None
    return list(found)


def _arguments(expr: Expr) -> list[tuple[_Shape, Expr]]:
    """Give what to watch of one operation. Sums and products make no pulse, and switches are stopped at."""
    given = expr.arguments
    match expr.op:
        case op if op in _NEAR_ZERO:
            return [(_Shape.NEAR_ZERO, given[0])]
        case Op.LOG_ADD_EXP:
            return [(_Shape.NEAR_ZERO, given[0] - given[1])]
        case Op.GAMMA_P | Op.GAMMA_Q:
            return [(_Shape.NEAR_ZERO, (given[1] - given[0]) / f.sqrt(given[0]))]
        case Op.SIN | Op.COS | Op.TAN:
            return [(_Shape.PERIODIC, given[0])]
        case Op.DIVIDE | Op.LOG:
            return [(_Shape.SCALE_FREE, given[-1])]
        case Op.LOG1P:
            return [(_Shape.SCALE_FREE, 1 + given[0])]
        case Op.POWER:
            exponent = given[1] * f.log(f.absolute(given[0]) + _LEAST)
            return [
                (_Shape.NEAR_ZERO, exponent),
                (_Shape.SCALE_FREE, f.where(f.less(given[1], 0), given[0], 1)),
            ]
    return []
