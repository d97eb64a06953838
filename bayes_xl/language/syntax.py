"""The statements and expressions of a model, with their places in the source."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import field

from bayes_xl.errors import ModelError
from bayes_xl.immutable import immutable


@immutable
class Place:
    line: int  # counted from 1
    cell: str = ""  # such as "A2", when the model came from a range

    def __str__(self) -> str:
        return f"Line {self.line} (cell {self.cell})" if self.cell else f"Line {self.line}"

    def error(self, problem: str) -> ModelError:
        return ModelError(f"{self}: {problem}")


@immutable
class Node:
    text: str = field(kw_only=True, compare=False, default="")  # as typed, for messages


@immutable
class Number(Node):
    value: float  # TRUE, FALSE and Inf too


@immutable
class Text(Node):
    value: str


@immutable
class Name(Node):
    name: str  # without backticks or a `d$` in front


@immutable
class LeftSide(Node):
    """The left side of a line, written `!Y` inside `custom(...)`."""


@immutable
class Call(Node):
    """A function or family. Stan's `f(y | a, b)` has the arguments y, a, b."""

    function: str
    arguments: tuple[Node, ...]
    named: tuple[tuple[str, Node], ...] = ()


@immutable
class Index(Node):
    target: Node
    indices: tuple[Node | None, ...]  # None is an empty slot, as in `v[g, ]`


@immutable
class Unary(Node):
    operator: str  # - !
    operand: Node


@immutable
class Binary(Node):
    """Chains such as `a + b + c` lean left, and may be far longer than the recursion limit."""

    operator: str  # + - * / ^ %*% : == != < <= > >= & |
    left: Node
    right: Node


@immutable
class Declaration:
    kind: str  # real, vector, matrix, simplex, ordered, corr_matrix, cholesky_factor_corr
    sizes: tuple[Node, ...]


@immutable
class Target:
    """The left side: `a`, `a[g]`, `b[1]`, `c(a, b)[g]`, `vector[4]:a[g]`."""

    names: tuple[str, ...]
    indices: tuple[Node | None, ...] = ()
    declaration: Declaration | None = None


@immutable
class Sampling:
    """`target | condition ~ family(...)`: a likelihood or a prior."""

    place: Place
    text: str
    target: Target
    family: Call
    condition: Node | None = None


@immutable
class Definition:
    """`link(target) <- expression`, or `<<-`."""

    place: Place
    text: str
    target: Target
    expression: Node
    link: str | None = None  # logit, log, cloglog, probit; or deriv or initial, of a differential equation
    whole: bool = False  # <<-
    reported: bool = False  # transpars>, save>, gq>
    time: Call | None = None  # the left side `deriv(H, t, by=g)`, with its arguments after H


Statement = Sampling | Definition


@immutable
class Program:
    statements: tuple[Statement, ...]
    # The other named arguments of a pasted `ulam(alist(...), chains=4, start=list(...))`.
    options: tuple[tuple[str, Node], ...] = ()

    @property
    def lines(self) -> list[str]:
        """The model, a statement a line; parsing these gives the same statements."""
        return [statement.text for statement in self.statements]


def within(roots: Iterable[Node | None]) -> Iterator[Node]:
    """Yield every node of these expressions, from left to right."""
    stack = list(roots)[::-1]
    while stack:
        match node := stack.pop():
            case None:
                continue
            case Call():
                stack += [*node.arguments, *(value for _, value in node.named)][::-1]
            case Index():
                stack += [*node.indices[::-1], node.target]
            case Unary():
                stack.append(node.operand)
            case Binary():
                stack += [node.right, node.left]
        yield node


def names_in(roots: Iterable[Node | None]) -> list[str]:
    return list(dict.fromkeys(node.name for node in within(roots) if isinstance(node, Name)))
