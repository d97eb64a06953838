"""Translating all the formulas that some cells depend on, each once and after its precedents."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from bayes_xl import progress
from bayes_xl.errors import BayesError, CancelledError, ModelError
from bayes_xl.immutable import immutable
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.evaluation import Function, Surroundings
from bayes_xl.sheet.syntax import OMITTED, Node
from bayes_xl.sheet.translation import operations as op
from bayes_xl.sheet.translation.mixed import VARYING, Mixed, Traced, by_cases, terms_in, varies
from bayes_xl.sheet.translation.precedents import ANALYSES, Fill, Precedents, refusal
from bayes_xl.sheet.translation.rules.catalogue import rule_for
from bayes_xl.sheet.translation.terms import CannotFollowError, Term, current_cell
from bayes_xl.sheet.translation.tracing import Tracing, VariesError, each, fixed_first
from bayes_xl.sheet.translation.unknowns import Unknown, bound, read_family
from bayes_xl.sheet.translation.workbook import Workbook
from bayes_xl.sheet.values import CannotEvaluateError, common_shape, stretched
from bayes_xl.table.cells import Cell, Range

_REMEDY = (
    "Write it with other functions, or move the part that no uncertain cell reaches into a cell of its own."
)


@immutable
class Library:
    """What the translation needs of the worksheet functions, which lie in a layer above it."""

    function: Callable[[str], Function | None]  # any that a formula may call, for fixed arguments
    # The inputs that UNCERTAIN(fit, ...) stands for in a cell. None if its first argument is no fit.
    from_fit: Callable[[Sequence[Range | None], Area], list[list[Unknown]] | None]


@immutable
class Translation:
    """The cells that uncertain or replaced ones reach. Any other is data, which `book` holds."""

    book: Workbook
    values: dict[Area, Traced]
    unmoved: dict[Area, Cell]  # cells that refer to those, but whose formulas give a fixed value all the same
    fill_at: Mapping[Area, Fill]
    decided: set[Area]  # the cells and ranges that a replaced cell with a fixed value reaches

    def value(self, cell: Area) -> Traced:
        return self.values[cell] if cell in self.values else self.book.value(cell)

    def terms(self, cell: Area) -> list[Term]:
        return terms_in(self.value(cell))


def translate(
    book: Workbook, library: Library, roots: Sequence[Area], replaced: Mapping[Area, Unknown | Cell]
) -> Translation:
    """Translate what `roots` depend on. The cells in `replaced` become inputs, or take another value."""
    translator = _Translator(book, library, replaced)
    token = current_cell.set(roots[0])
    try:
        translator.settle(roots)
    finally:
        current_cell.reset(token)
        translator.restore()
    return Translation(
        book, translator.values, translator.unmoved, translator.precedents.fill_at, translator.decided
    )


class _NotYetError(BaseException):
    """A formula has read cells that are not translated yet, and must be tried again after them."""

    def __init__(self, area: Area) -> None:
        self.area = area


class _Fixed:
    """The surroundings of the ordinary evaluator, which must not meet a term."""

    def __init__(self, traced: "_Translator") -> None:
        self.book, self.cache, self.spill_of, self._traced = (
            traced.book,
            traced.cache,
            traced.spill_of,
            traced,
        )

    def function(self, name: str) -> Function | None:
        ours = self.book.source.plain_name(name)
        if ours == "UNCERTAIN":
            raise VariesError
        if ours in ANALYSES:
            raise CannotFollowError(f"has {ours} inside a formula that is itself uncertain")
        return self._traced.library.function(name)

    def require(self, area: Area, allow_unknown: bool = False) -> None:
        self._traced.require(area)
        if self._traced.varies(area):
            raise VariesError


class _Translator:
    """While it works, the book's grids hold terms in place of the values that the sheet shows."""

    def __init__(self, book: Workbook, library: Library, replaced: Mapping[Area, Unknown | Cell]) -> None:
        self.book, self.library, self._replaced = book, library, replaced
        self.precedents = Precedents(book, replaced)
        self.values: dict[Area, Traced] = {}
        self.unmoved: dict[Area, Cell] = {}
        self.decided: set[Area] = set()
        self.cache: dict[object, Any] = {}
        self.memo: dict[object, Any] = {}
        self.fixed: Surroundings = _Fixed(self)
        self.is_careful = False
        self._shown: dict[Area, Cell] = {}
        self._varying: dict[Area, bool] = {}  # for each node that is translated
        self._failures: dict[Area, BayesError] = {}  # which matter only if the cell is really read
        self._functions: dict[str, Any] = {}
        self._columns: dict[str, Any] = {}
        self._ordinals = count()

    def settle(self, roots: Sequence[Area]) -> None:
        stack, waiting = self._walked(roots, fetch=True), dict[Area, None]()
        while stack:
            node = stack[-1]
            try:
                if node not in self._varying:
                    self._translate(node)
            except _NotYetError as wanted:
                waiting[node] = None
                if wanted.area in waiting:
                    raise _circle([area for area in waiting if area.is_cell][::-1]) from None
                fetch = node in self.precedents.fill_at and self.precedents.fill_at[node].is_dynamic
                stack += self._walked([wanted.area], fetch) or [wanted.area]
            else:
                waiting.pop(stack.pop(), None)
                if len(stack) % 1024 == 0:
                    progress.report("Translating the formulas", 1 - len(stack) / len(self.precedents.of))
        for root in roots:
            if root in self._failures:
                raise self._failures[root]

    def _walked(self, roots: Sequence[Area], fetch: bool) -> list[Area]:
        order, read = self.precedents.walk(roots)
        self.book.fetch([*read, *roots] if fetch else read)
        return order[::-1]

    def restore(self) -> None:
        for cell, shown in self._shown.items():
            self.book.sheet(cell.sheet).columns[cell.left][cell.top] = shown

    def _translate(self, node: Area) -> None:
        below, fill = self.precedents.of[node], self.precedents.fill_at.get(node)
        states = [*map(self._varying.get, below)]
        failed = [self._failures[area] for area in below if area in self._failures] if self._failures else ()
        is_decided = bool(self.decided) and not self.decided.isdisjoint(below)
        if node in self._replaced:
            current_cell.set(node)
            value = self._replaced[node]
            is_decided = not isinstance(value, Unknown)
            if isinstance(value, Unknown):
                shown = self.book.value(node)
                value = op.INPUT(detail=replace(value, present=shown if isinstance(shown, float) else 0.0))  # type: ignore[assignment]
            self._put(node, value)
        elif fill is None:  # a range, a value, or a cell that another's array fills
            if None in states:
                raise _NotYetError(below[states.index(None)])
            if failed:
                self._failures[node] = failed[0]
        else:
            self.is_careful = fill.is_dynamic or None in states or bool(failed)
            if self.is_careful or fill.is_uncertain or is_decided or True in states:
                is_decided |= self.is_careful and bool(self.decided)
                self._trace(node, fill, is_decided)
        if is_decided:
            self.decided.add(node)
        is_cell = node[1] == node[3] and node[2] == node[4]
        self._varying[node] = type(self.values.get(node)) in VARYING if is_cell else True in states

    def _trace(self, cell: Area, fill: Fill, is_decided: bool) -> None:
        formula = self.book.formula(cell)
        assert formula
        current_cell.set(cell)
        self._ordinals = count()
        try:
            result = Tracing(self, formula.area, fill.written_at, not formula.is_array).result(fill.root)
        except (CannotEvaluateError, RecursionError) as error:
            problem = "is nested too deeply" if isinstance(error, RecursionError) else error
            self._failures[cell] = refusal(cell, f"{problem}. {_REMEDY}")
        except CancelledError:
            raise
        except BayesError as error:
            known = error in self._failures.values()
            self._failures[cell] = error if known else ModelError(f"In {cell.origin.address()}: {error}")
        else:
            if type(result) is Term and formula.area == cell:
                self._put(cell, result)
                return
            shape = formula.area.height, formula.area.width
            if is_decided and formula.is_array and common_shape([result]) != shape:
                remedy = "Let it fill the same cells for every value, with 0 in those that don't count."
                self._failures[cell] = refusal(cell, f"changes its size with the decision. {remedy}")
                return
            block = stretched(result, *shape)
            keep = self._put if is_decided or varies(result) else self.unmoved.__setitem__
            for row, column in formula.area.cells():
                value = block[row - cell.top][column - cell.left]
                keep(Area(cell.sheet, row, column, row, column), _without_blanks(value))

    def _put(self, cell: Area, value: Traced) -> None:
        cells = self.book.sheet(cell.sheet).columns[cell.left]
        self._shown.setdefault(cell, cells.get(cell.top))
        self.values[cell] = cells[cell.top] = value

    def require(self, area: Area, allow_unknown: bool = False) -> None:
        if self.is_careful:
            if area not in self._varying:
                raise _NotYetError(area)
            if area in self._failures:
                raise self._failures[area]

    def varies(self, area: Area) -> bool:
        if area not in self._varying:
            self.require(area)
            if ("varies", area) not in self.memo:
                grid = self.book.sheet(area.sheet)
                self.memo["varies", area] = varies(grid.block(grid.trimmed(area)))
            return self.memo["varies", area]
        return self._varying[area] or area in self._failures

    def columns(self, typed_sheet: str) -> dict[int, dict[int, Traced]] | None:
        if typed_sheet not in self._columns:
            name = self.book.sheet_name(typed_sheet)
            self._columns[typed_sheet] = None if name is None else self.book.sheet(name).columns
        return self._columns[typed_sheet]

    def spill_of(self, cell: Area) -> Area | None:
        formula = self.book.formula(cell)
        return formula.area if formula and formula.area.sized(1, 1) == cell else None

    def function(self, name: str) -> Any:
        if name not in self._functions:
            ours = self.book.source.plain_name(name)
            if ours == "UNCERTAIN":
                self._functions[name] = self._uncertain
            else:
                fixed = self.fixed.function(name)
                self._functions[name] = fixed_first(fixed, rule_for(name, ours, fixed))
        return self._functions[name]

    def _uncertain(self, tracing: Tracing, arguments: Sequence[Node]) -> Traced:
        given = [None if node is OMITTED else tracing.value(node) for node in arguments]
        if not given or tracing.holds_terms(given[0]):
            raise CannotFollowError("needs a fixed distribution or fit as the first argument of UNCERTAIN")
        ranges = [None if value is None else _as_range(tracing, value) for value in given]
        first = ranges[0].rows[0][0] if ranges[0] else None
        if (unknowns := self.library.from_fit(ranges, current_cell.get())) is not None:
            return [[self._input(unknown) for unknown in row] for row in unknowns]
        family = read_family(str(first))

        def drawn(*cells: Traced) -> Term:
            return self._input(Unknown(family), *map(tracing.as_number, bound(family, cells)))

        def as_numbers(cell: Traced) -> Traced:  # so that its cases don't each get an input of their own
            return by_cases(tracing.as_number, cell) if type(cell) is Mixed else cell

        data = [tracing.narrowed(value) for value in given[1:]]
        data = [[[*map(as_numbers, row)] for row in d] if type(d) is list else as_numbers(d) for d in data]
        return each(drawn, *data)

    def _input(self, unknown: Unknown, *arguments: Any) -> Term:
        return op.INPUT(*arguments, detail=replace(unknown, ordinal=next(self._ordinals)))


def _as_range(tracing: Tracing, value: Traced) -> Range:
    return Range(tracing.filled(value), value.origin if isinstance(value, Area) else None)


def _without_blanks(value: Traced) -> Traced:
    """A formula that gives a blank shows 0."""
    if type(value) is Mixed and any(case is None for case in value.cases):
        return by_cases(_without_blanks, value)
    return 0.0 if value is None else value


def _circle(cells: Sequence[Area]) -> BayesError:
    others = f", by way of {cells[1].origin.address()}" if len(cells) > 1 else ""
    remedy = "Break the circle, for instance by charging interest on the opening balance."
    return refusal(cells[0], f"depends on itself{others}. {remedy}")
