"""Numbers that depend on uncertain cells, as a graph of operations."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, NoReturn

from bayes_xl.immutable import immutable
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.values import CannotEvaluateError

ATOM = 9  # the precedence of a name or a call, which never needs brackets

current_cell: ContextVar[Area] = ContextVar("current_cell")  # whose formula is being translated


class CannotFollowError(CannotEvaluateError):
    """A formula does something with an uncertain value that has no translation. The text completes "it"."""


class UncertainSizeError(CannotFollowError):
    """An uncertain choice lies between arrays of different sizes, or an array and one value."""

    def __init__(self) -> None:
        super().__init__(
            "makes an uncertain choice between ranges that differ in size, or a range and one value"
        )


@immutable(eq=False)
class Operation:
    """One step of a translation: its meaning on arrays of draws, and its spelling in the model language."""

    name: str  # as a message calls it
    compute: Callable[..., Any]  # gives NaN or infinity where Excel gives an error
    text: str = ""  # with {0}, {1}, ... for its operands; `text.spelling` writes those that have none
    precedence: int = ATOM
    binds: tuple[int, ...] = ()  # the least precedence of each operand that needs no brackets
    is_logical: bool = False
    is_step: bool = False  # its value jumps, so it has no slope to follow
    is_quiet: bool = False  # it may give NaN without raising the processor's floating-point flags
    fits: bool = True  # the model language can take its gradient
    accuracy: float = 1e-9  # to which spreadsheet programs agree on it

    def __call__(self, *operands: Number, detail: Any = None) -> Term:
        return Term(self, operands, detail)


class Term:
    """A number or a logical value that differs from draw to draw, and may be an error in some."""

    __slots__ = ("cell", "detail", "is_logical", "operands", "operation")

    def __init__(self, operation: Operation, operands: tuple[Number, ...], detail: Any = None) -> None:
        self.operation = operation
        self.operands = operands
        self.detail = detail
        self.is_logical = operation.is_logical
        self.cell = current_cell.get()

    def __bool__(self) -> NoReturn:
        refuse_as_fixed()


Number = Term | float


def refuse_as_fixed() -> NoReturn:
    raise CannotFollowError("has an uncertain value where only a fixed one can be followed")


def operands_first(roots: Iterable[Number]) -> list[Term]:
    """List the terms that `roots` need, each once and after its operands. Depth is no obstacle."""
    order: list[Term] = []
    seen: set[Term] = set()
    parents: list[Term] = []
    pending = [iter(roots)]
    while pending:
        for term in pending[-1]:
            if type(term) is Term and term not in seen:
                seen.add(term)
                parents.append(term)
                pending.append(iter(term.operands))
                break
        else:
            pending.pop()
            if parents:
                order.append(parents.pop())
    return order
