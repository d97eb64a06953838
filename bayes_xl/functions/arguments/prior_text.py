"""A prior as a text such as "dbeta(2, 2)", read and written."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from bayes_xl.distributions import FAMILIES, Distribution, find, values
from bayes_xl.errors import OptionError, suggest
from bayes_xl.immutable import immutable
from bayes_xl.language import parse_expression, syntax, write_number

_ARITHMETIC = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_FUNCTIONS = {"exp": np.exp, "log": np.log, "sqrt": np.sqrt}
# Other ways to write a beta or a gamma prior.
_SAME_AS: dict[str, Callable[..., tuple[str, Sequence[float]]]] = {
    "dbeta2": lambda prob, theta: ("dbeta", (prob * theta, (1 - prob) * theta)),
    "dunif": lambda low, high: ("dbeta" if (low, high) == (0, 1) else "dunif", (1.0, 1.0)),
    "dgamma2": lambda mean, scale: ("dgamma", (mean / scale, 1 / scale)),
    "dexp": lambda rate: ("dgamma", (1.0, rate)),
}


@immutable
class Prior:
    family: Distribution
    arguments: tuple[np.float64, ...]

    @property
    def usual_form(self) -> tuple[str, Sequence[float]]:
        """Return the family and its arguments, as dbeta or dgamma if it is one of those by another name."""
        name = self.family.name
        return _SAME_AS[name](*self.arguments) if name in _SAME_AS else (name, self.arguments)


def read_call(text: str) -> syntax.Call:
    """A line copied from a model, with its `p ~`, is the same prior."""
    node = parse_expression(text.rpartition("~")[2].strip().removesuffix(","))
    if isinstance(node, syntax.Name):
        return syntax.Call(node.name, (), text=node.text)
    if not isinstance(node, syntax.Call):
        raise OptionError(f'"{text}" is not a distribution. Write one such as "dbeta(2, 2)".')
    return node


def read_prior(call: syntax.Call) -> Prior:
    family = find(call.function.lower())
    if family is None:
        raise OptionError(f'There is no distribution "{call.function}".{suggest(call.function, FAMILIES)}')
    bound = family.bind([*map(constant, call.arguments)], [(name, constant(x)) for name, x in call.named])
    arguments = tuple(map(np.float64, bound))
    for holds, message in values.rules(family, *arguments):
        if not holds:
            raise OptionError(f"In {call.text}: {message}")
    return Prior(family, arguments)


def constant(node: syntax.Node) -> float:
    """A number, or arithmetic on numbers, as in "dbeta(1 + 7, 1/2)"."""
    operations = []
    while isinstance(node, syntax.Binary) and node.operator in _ARITHMETIC:  # a chain may be very long
        operations.append((_ARITHMETIC[node.operator], node.right))
        node = node.left
    with np.errstate(all="ignore"):
        value = _operand(node)
        for operation, right in reversed(operations):
            value = operation(value, constant(right))
    return float(value)


def _operand(node: syntax.Node) -> float:
    match node:
        case syntax.Number(value):
            return value
        case syntax.Unary("-", operand):
            return -constant(operand)
        case syntax.Call(function, (argument,), ()) if function in _FUNCTIONS:
            return _FUNCTIONS[function](constant(argument))
    raise OptionError(
        f'The prior has "{node.text}" where it needs a number. To use a cell, join it to the text, '
        'as in "dbeta(" & B1 & ", 2)".'
    )


def write_prior(name: str, arguments: Iterable[float], digits: int = 15) -> str:
    numbers = (write_number(float(f"{argument:.{digits}g}")) for argument in arguments)
    return f"{name}({', '.join(numbers)})"
