"""Find whether a line is curved in a parameter, as `sin(w*t)` is in w, and so may give it several peaks."""

from collections.abc import Collection

from bayes_xl import graph as g
from bayes_xl.graph import Expr, Op
from bayes_xl.model.lower.law import Law
from bayes_xl.model.structure.dependence import dependence, linear_positions

_LINKS = (Op.EXP, Op.EXPM1, Op.INV_LOGIT, Op.NORMAL_CDF, Op.NEGATIVE, Op.SQRT)
_PRODUCTS = (Op.MULTIPLY, Op.TIMES, Op.DIVIDE)


def is_curved(law: Law, variables: Collection[Expr]) -> bool:
    """Say whether an argument, inside its links, is other than linear in some variable taken alone.

    A covariance's factor doesn't count. Nor does the square or root of a bare variable, such as a scale.
    """
    arguments = law.arguments[:-1] if law.name == "multi_normal" else law.arguments
    uses = dependence(arguments, variables)
    outer, inner = list(arguments), []
    for expr in outer:  # grows as it goes
        if expr.op in _LINKS or (expr.op in _PRODUCTS and not _shares_a_variable(expr, uses)):
            outer += [argument for argument in expr.arguments if argument not in outer]
        else:
            inner.append(expr)
    return any(_bends(expr, uses) for expr in g.walk(inner))


def _shares_a_variable(product: Expr, uses: dict[Expr, frozenset[Expr]]) -> bool:
    return bool(uses[product.arguments[0]] & uses[product.arguments[1]])


def _bends(expr: Expr, uses: dict[Expr, frozenset[Expr]]) -> bool:
    if expr.op in (Op.SQUARE, Op.SQRT) and expr.arguments[0].op is Op.VARIABLE:
        return False
    if expr.op in _PRODUCTS and _shares_a_variable(expr, uses):
        return True
    linear = linear_positions(expr)
    return any(uses[argument] for at, argument in enumerate(expr.arguments) if at not in linear)
