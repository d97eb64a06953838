"""Find the parameters in which a line is curved, as `sin(w*t)` is in w, and which may have several peaks."""

from collections.abc import Collection

from bayes_xl import graph as g
from bayes_xl.graph import Expr, Op
from bayes_xl.model.lower.law import Law
from bayes_xl.model.structure.dependence import dependence, linear_positions

_LINKS = (Op.EXP, Op.EXPM1, Op.INV_LOGIT, Op.NORMAL_CDF, Op.NEGATIVE, Op.SQRT)
_PRODUCTS = (Op.MULTIPLY, Op.TIMES, Op.DIVIDE)


def curved_in(law: Law, variables: Collection[Expr]) -> frozenset[Expr]:
    """Find the variables in which an argument, inside its links, is other than linear, each taken alone.

    A covariance's factor doesn't count. Nor does the square or root of a bare variable, such as a scale.
    """
    arguments = law.arguments[:-1] if law.name == "multi_normal" else law.arguments
    uses = dependence(arguments, variables)
    outer, inner = list(arguments), []
    for expr in outer:  # grows as it goes
        if expr.op in _LINKS or (expr.op in _PRODUCTS and not _shared(expr, uses)):
            outer += [argument for argument in expr.arguments if argument not in outer]
        else:
            inner.append(expr)
    return frozenset().union(*(_bent(expr, uses) for expr in g.walk(inner)))


def _shared(product: Expr, uses: dict[Expr, frozenset[Expr]]) -> frozenset[Expr]:
    return uses[product.arguments[0]] & uses[product.arguments[1]]


def _bent(expr: Expr, uses: dict[Expr, frozenset[Expr]]) -> frozenset[Expr]:
    if expr.op in (Op.SQUARE, Op.SQRT) and expr.arguments[0].op is Op.VARIABLE:
        return frozenset()
    linear = linear_positions(expr)
    found = _shared(expr, uses) if expr.op in _PRODUCTS else frozenset()
    return found.union(*(uses[argument] for at, argument in enumerate(expr.arguments) if at not in linear))
