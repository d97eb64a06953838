"""Finding the formulas that a cell depends on, from their text alone."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from bayes_xl import limits, progress
from bayes_xl.errors import ModelError
from bayes_xl.sheet import syntax
from bayes_xl.sheet.areas import Area, Corners
from bayes_xl.sheet.source import CellFormula
from bayes_xl.sheet.syntax import Call, Chain, Name, Node, Reference, TableReference, parts_of
from bayes_xl.sheet.table_references import table_area
from bayes_xl.sheet.templates import template
from bayes_xl.sheet.translation.workbook import Workbook
from bayes_xl.sheet.values import CannotEvaluateError

ANALYSES = frozenset(("SIMULATE", "FITSHEET", "CHOICES"))  # their results are the same in every draw
_RANDOM = frozenset(("RAND", "RANDBETWEEN", "RANDARRAY"))
_OF_PLACES = frozenset(("ROW", "COLUMN", "ROWS", "COLUMNS"))
_STRETCHING = {"SUMIF": 0, "AVERAGEIF": 0, "LOOKUP": 1}  # the argument whose size their last one takes
_SMALL = 32  # cells of a range that is not split further


@dataclass(eq=False, slots=True)
class Fill:
    """What is known of a formula that stands in one cell, or is filled into many."""

    root: Node
    written_at: Area
    references: list[tuple[str, Corners]] = field(default_factory=list)
    tables: list[TableReference] = field(default_factory=list)
    reads_spills: bool = False  # as A1# does, which names only the first of the cells that it reads
    is_uncertain: bool = False  # it calls UNCERTAIN
    is_dynamic: bool = False  # it reads cells that only its evaluation can tell, as OFFSET does


def refusal(cell: Area, problem: str) -> ModelError:
    return ModelError(f"The formula in {cell.origin.address()} {problem}")


class Precedents:
    """A graph whose nodes are the cells that hold formulas, and ranges.

    A range's precedents are its two halves, which other ranges share, so that a column of running totals
    costs n log n and not n squared.
    """

    def __init__(self, book: Workbook, inputs: Collection[Area]) -> None:
        """`inputs` are cells whose own contents are ignored."""
        self.book = book
        self.of: dict[Area, list[Area]] = {}
        self.fill_at: dict[Area, Fill] = {}
        self._inputs = inputs
        self._fills: dict[object, Fill] = {}

    def walk(self, roots: Sequence[Area]) -> tuple[list[Area], set[Area]]:
        """List the new nodes under `roots`, each after its precedents, and the areas that they read."""
        order: list[Area] = []
        read: set[Area] = set()
        parents: list[Area] = []
        pending: list[Iterator[Area]] = [iter(roots)]
        while pending:
            for node in pending[-1]:
                if node not in self.of:
                    self.of[node] = self._below(node, read)
                    parents.append(node)
                    pending.append(iter(self.of[node]))
                    if len(self.of) % 4096 == 0:
                        self._check_size()
                    break
            else:
                pending.pop()
                if parents:
                    order.append(parents.pop())
        self._check_size()
        return order, read

    def read_by(self, cell: Area) -> list[Area]:
        """List the areas that one cell's formula refers to, also by way of names and tables."""
        return self._below(cell, set())

    def _check_size(self) -> None:
        progress.report("Reading the formulas")
        what = "The outputs depend on {} formulas or more"
        remedy = "Replace those that no uncertain cell reaches by their values."
        limits.refuse_above(len(self.fill_at), limits.FOLLOWED_FORMULAS, what, remedy)

    def _below(self, node: Area, read: set[Area]) -> list[Area]:
        sheet, top, left, bottom, right = node
        if top != bottom or left != right:
            return self._halves(node)
        formula = self.book.formulas(sheet).at.get((top, left))
        if formula is None or node in self._inputs:
            return []
        read.add(formula.area)
        if formula.area.top != top or formula.area.left != left:
            return [formula.area.sized(1, 1)]
        fill = self.fill_at[node] = self._fill(formula, node)
        down, across = top - fill.written_at.top, left - fill.written_at.left
        areas = [corners.area(name, down, across) for name, corners in fill.references]
        if fill.reads_spills:
            areas += [found.area for area in areas if area.is_cell and (found := self.book.formula(area))]
        for table in fill.tables:
            if isinstance(area := table_area(self.book, table, formula.area), Area):
                areas.append(area)
        read.update(areas)
        return areas

    def _halves(self, area: Area) -> list[Area]:
        formulas = self.book.formulas(area.sheet)
        if area.height * area.width <= _SMALL:
            cells = ((Area(area.sheet, *cell, *cell), cell) for cell in area.cells())
            return [node for node, cell in cells if cell in formulas.at or node in self._inputs]
        if not formulas.any_in(area):
            return [cell for cell in self._inputs if area.overlap(cell)]
        if area.height >= area.width:
            middle = _roundest(area.top, area.bottom)
            return [area._replace(bottom=middle - 1), area._replace(top=middle)]
        middle = _roundest(area.left, area.right)
        return [area._replace(right=middle - 1), area._replace(left=middle)]

    def _fill(self, formula: CellFormula, cell: Area) -> Fill:
        key = cell.sheet, template(formula.text, formula.written_at)
        if key not in self._fills:
            try:
                fill = Fill(syntax.parse(formula.text).root, formula.written_at)
                self._survey(fill, cell)
            except (CannotEvaluateError, RecursionError) as error:
                problem = "is nested too deeply" if isinstance(error, RecursionError) else error
                remedy = "If nothing uncertain reaches it, replace it by its value."
                raise refusal(cell, f"{problem}, so its precedents can't be followed. {remedy}") from None
            self._fills[key] = fill
        return self._fills[key]

    def _survey(self, fill: Fill, cell: Area) -> None:
        """Note what the formula reads, also by way of defined names."""
        pending: list[tuple[Node, str]] = [(fill.root, "")]  # each with the name whose formula holds it
        names: set[tuple[str | None, str]] = set()
        while pending:
            node, within = pending.pop()
            if type(node) is Reference:
                if within and any(end.row_moves or end.column_moves for end in node.corners):
                    remedy = "Give the name a reference with $ signs, or refer to the cell itself."
                    raise refusal(cell, f'uses the name "{within}", whose reference is relative. {remedy}')
                fill.references += [(sheet, node.corners) for sheet in self._sheets(node.sheet, cell)]
                continue
            if type(node) is TableReference:
                fill.tables.append(node)
            elif type(node) is Chain:
                fill.is_dynamic |= any(symbol == ":" for symbol, _ in node.steps)
            elif type(node) is Call and not self._survey_call(fill, node, cell, within):
                continue
            if isinstance(node, Name | Call):
                typed = node.sheet if isinstance(node, Name) else None
                scope = cell.sheet if typed is None else self.book.sheet_name(typed)
                if (scope, node.name) not in names:
                    names.add((scope, node.name))
                    if (definition := self.book.defined_name(node.name, scope)) is not None:
                        pending.append((syntax.parse(definition).root, node.name))
                    elif node.name.casefold() in self.book.tables:
                        fill.tables.append(TableReference(node.name, ""))
            pending += [(part, within) for part in reversed(parts_of(node))]

    def _survey_call(self, fill: Fill, call: Call, cell: Area, within: str) -> bool:
        """Note what kind of function it is, and say whether its arguments' values matter."""
        ours = self.book.source.plain_name(call.name)
        if call.name in _RANDOM:
            remedy = 'Write UNCERTAIN("dunif", 0, 1) for RAND(), or any other distribution that you mean.'
            raise refusal(cell, f"uses {call.name}(), which changes at every calculation. {remedy}")
        if call.name in ("TABLE", "MULTIPLE.OPERATIONS"):
            raise CannotEvaluateError("is a what-if data table")
        if ours == "UNCERTAIN" and within:  # each use of the name would be drawn anew
            remedy = "Put UNCERTAIN in a cell, and let the name refer to that."
            raise refusal(cell, f'uses the name "{within}", which has UNCERTAIN in its formula. {remedy}')
        fill.is_uncertain |= ours == "UNCERTAIN"
        fill.is_dynamic |= call.name in ("OFFSET", "INDIRECT") or self._is_stretched(call)
        if call.name in ("#", "ANCHORARRAY"):
            fill.reads_spills = True
            fill.is_dynamic |= any(type(part) not in (Reference, Name) for part in call.arguments)
        is_of_place = call.name in _OF_PLACES and all(type(part) is Reference for part in call.arguments)
        return ours not in ANALYSES and not is_of_place

    @staticmethod
    def _is_stretched(call: Call) -> bool:
        """Whether this may be SUMIF(A1:A9, "x", B1), which sums B1:B9."""
        if call.name not in _STRETCHING or len(call.arguments) != 3:
            return False
        ranges = call.arguments[_STRETCHING[call.name]], call.arguments[2]
        if all(type(each) is TableReference for each in ranges):
            return False
        areas = [each.corners.area("") for each in ranges if type(each) is Reference]
        return len(areas) < 2 or len({(area.height, area.width) for area in areas}) > 1

    def _sheets(self, typed: str | None, cell: Area) -> Sequence[str]:
        """The sheets of this workbook that a reference lies on. Other files are never opened."""
        if typed is None:
            return [cell.sheet]
        ends = [self.book.sheet_name(name) for name in typed.split(":", 1)]
        if None in ends:
            return []
        places = [self.book.sheet_names.index(name) for name in ends]
        return self.book.sheet_names[min(places) : max(places) + 1]


def _roundest(first: int, last: int) -> int:
    """The number after `first` and up to `last` that is divisible by the highest power of 2."""
    zeros = (first ^ last).bit_length() - 1
    return last >> zeros << zeros
