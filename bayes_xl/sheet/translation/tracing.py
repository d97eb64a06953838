"""Evaluating one formula whose cells may hold terms. What is fixed is left to the ordinary evaluator."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Protocol

from bayes_xl.sheet import operators
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.evaluation import Evaluation, Function, Surroundings, UnknownFunctionError
from bayes_xl.sheet.syntax import OMITTED, Call, Chain, Constant, Name, Node, Reference, parts_of
from bayes_xl.sheet.translation import operations as op
from bayes_xl.sheet.translation.mixed import (
    VARYING,
    Criterion,
    Traced,
    are_alike,
    by_cases,
    refuse_as_text,
    unless_error,
    varies,
)
from bayes_xl.sheet.translation.terms import Number, Term, refuse_as_fixed
from bayes_xl.sheet.translation.workbook import Workbook
from bayes_xl.sheet.values import Areas, ExcelError, Lambda, as_block, elementwise
from bayes_xl.table.cells import Block, Cell, CellError

Rule = Callable[["Tracing", Sequence[Node]], Traced]  # a function's translation


class VariesError(BaseException):
    """The ordinary evaluator has come to a term. This passes through its functions' error handling."""


class TracedCells(Surroundings, Protocol):
    """The workbook in which a formula is traced."""

    fixed: Surroundings  # the same for the ordinary evaluator, which raises `VariesError` at a term
    memo: dict[object, Any]  # for the rules' own use
    is_careful: bool  # a cell that is read may not be translated yet, so each must be required

    @property
    def book(self) -> Workbook: ...

    def varies(self, area: Area) -> bool: ...

    def columns(self, typed_sheet: str) -> dict[int, dict[int, Traced]] | None: ...


class Tracing(Evaluation):
    def __init__(self, cells: TracedCells, at: Area, written_at: Area, intersects: bool) -> None:
        super().__init__(cells, at, written_at, intersects)
        self.traced = cells
        self.one_value_of: Sequence[Node] = ()  # the arguments of the last call whose result must be a value
        self.chose_reference = False  # whether an uncertain choice has read a cell that may be no number
        self.picked_lines = 0  # rows or columns taken at an uncertain place, each of which may be one error

    def value(self, node: Node) -> Traced:
        if type(node) is not Chain or self.around is not self.traced:
            return super().value(node)
        if node.steps[0][0] in operators.ON_REFERENCES:
            left = self.value(node.first)
        else:
            left = self.data(node.first)
        for symbol, operand in node.steps:
            if symbol in operators.ON_REFERENCES:
                left = operators.join(symbol, left, self.value(operand))
            else:
                is_last = node.ends_formula and operand is node.steps[-1][1]
                left = self.operated(symbol, left, self.data(operand), is_last)
        return left

    def data(self, node: Node) -> Traced:
        if self.around is self.traced:
            if type(node) is Reference:
                if (value := self._peek(node)) is not _UNREAD:
                    return value
            elif type(node) is Constant:
                return self.narrowed(node.value) if type(node.value) is Area else node.value
            elif type(node) is Call:
                self.one_value_of = node.arguments
        return self.narrowed(self.value(node))

    def _peek(self, node: Reference) -> Traced:
        """The value of a reference to one cell, by the quickest way."""
        first, last = node.corners
        columns = self.traced.columns(node.sheet or self.at.sheet)
        if first is not last or columns is None or self.traced.is_careful:
            return _UNREAD
        row, column, row_moves, column_moves = first
        cells = columns.get(column + self.shift[1] * column_moves)
        return cells.get(row + self.shift[0] * row_moves) if cells else None

    def number(self, cell: Cell) -> float:
        if type(cell) in VARYING:
            refuse_as_fixed()
        return super().number(cell)

    def are_equal(self, first: Traced, second: Traced) -> bool:
        return are_alike(first, second)

    def as_number(self, cell: Traced) -> Number:
        """A term, or a fixed value read as arithmetic reads it."""
        return cell if type(cell) is Term else super().number(cell)

    def operated(self, symbol: str, left: Traced, right: Traced, is_last: bool = False) -> Traced:
        """Apply an infix operator. Only a formula's last one drops a rounding error."""
        kinds, arithmetic = (type(left), type(right)), op.LAST_ARITHMETIC if is_last else op.ARITHMETIC
        if kinds in _WITH_A_TERM and symbol in arithmetic:
            return Term(arithmetic[symbol], (left, right))
        if kinds[0] in (Area, Areas, Lambda):
            left = self.narrowed(left)
        if varies(left) or varies(right):
            return each(partial(self._on_cells, symbol, is_last), left, right)
        return operators.apply(symbol, left, right, self.number, is_last)

    def _on_cells(self, symbol: str, is_last: bool, left: Traced, right: Traced) -> Traced:
        if type(left) is not Term and type(right) is not Term:
            return operators.apply(symbol, left, right, self.number, is_last)
        if symbol in op.ARITHMETIC:
            return self.operated(symbol, self.as_number(left), self.as_number(right), is_last)
        for side in (left, right):
            if isinstance(side, CellError):
                raise ExcelError(side)
        if symbol == "&":
            if type(left) is str and left in op.COMPARISONS and not right.is_logical:
                return Criterion(left, right)
            refuse_as_text()
        first, second = example_of(left), example_of(right)
        if first is None or second is None or type(first) is type(second):
            return op.COMPARISONS[symbol](self.as_number(left), self.as_number(right))
        result = operators.apply(symbol, first, second, self.number)  # their kinds alone settle it
        for side in (right, left):
            result = unless_error(side, result) if type(side) is Term else result
        return result

    def call(self, name: str, *values: Traced) -> Traced:
        """Apply one of Excel's functions to values that have been evaluated, by its rule if any is a term."""
        return self._applied(self.traced, name, values)

    def call_fixed(self, name: str, *values: Traced) -> Traced:
        """Apply the ordinary evaluator's function to values that have been evaluated."""
        return self._applied(self.traced.fixed, name, values)

    def _applied(self, around: Surroundings, name: str, values: Sequence[Traced]) -> Traced:
        function = around.function(name)
        if function is None:
            raise UnknownFunctionError(name)
        before, self.around = self.around, around
        try:
            return function(self, [value if value is OMITTED else Constant(value) for value in values])
        except ExcelError as error:
            return error.value
        finally:
            self.around = before

    def filled(self, value: Traced) -> Block:
        """The cells of a range or array. Whole columns or rows end with their last value."""
        if not isinstance(value, Area):
            return as_block(self.read(value))
        self.around.require(value)
        grid = self.book.sheet(value.sheet)
        return grid.block(grid.trimmed(value))

    def holds_terms(self, value: Traced) -> bool:
        """Whether a value, an array or the cells of a reference depend on an uncertain cell."""
        if isinstance(value, Area | Areas):
            return any(map(self.traced.varies, operators.areas_of(value)))
        return varies(value) or type(value) is Lambda

    def mentions_terms(self, nodes: Sequence[Node]) -> bool:
        """Whether a term is in plain sight. One may also lie behind a name, or at the end of an OFFSET."""
        for node in nodes:
            if type(node) is Reference:
                value = self._peek(node)
                found = self._is_varying_range(node) if value is _UNREAD else type(value) in VARYING
            elif type(node) is Constant:
                found = self.holds_terms(node.value)
            else:
                name = node.name.casefold() if self.variables and isinstance(node, Name | Call) else ""
                found = name in self.variables and self.holds_terms(self.variables[name])
                found = found or self.mentions_terms(parts_of(node))
            if found:
                return True
        return False

    def _is_varying_range(self, node: Reference) -> bool:
        is_plain = self.traced.columns(node.sheet or self.at.sheet) is not None
        return is_plain and not self.traced.is_careful and self.holds_terms(self.value(node))


_UNREAD = object()
_WITH_A_TERM = frozenset(((Term, Term), (Term, float), (float, Term)))


def example_of(cell: Traced) -> Cell:
    """A fixed value of the same kind."""
    return (False if cell.is_logical else 0.0) if type(cell) is Term else cell


def each(function: Callable[..., Traced], *operands: Traced) -> Traced:
    """Apply a function of fixed values and terms to each element of any arrays, and to each of its cases."""
    if list in map(type, operands):
        return elementwise(partial(by_cases, function), *operands)
    return by_cases(function, *operands)


def fixed_first(fixed: Function | None, rule: Rule) -> Rule:
    """Make a function that the ordinary evaluator computes, unless it meets a term."""

    def function(tracing: Tracing, arguments: Sequence[Node]) -> Traced:
        if fixed and not tracing.mentions_terms(arguments):
            wanted, tracing.around = tracing.one_value_of, tracing.traced.fixed
            try:
                return fixed(tracing, arguments)
            except VariesError:
                tracing.one_value_of = wanted
            finally:
                tracing.around = tracing.traced
        return rule(tracing, arguments)

    return function
