"""Each formula of a workbook, with how Excel would fit its result into cells."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from bayes_xl.functions.catalogue import Catalogue
from bayes_xl.hosts.xlsx.calc.fingerprints import Fingerprint, Fingerprints
from bayes_xl.hosts.xlsx.file.sheet import Sheet
from bayes_xl.hosts.xlsx.file.workbook import Workbook
from bayes_xl.immutable import immutable
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.functions.supported import SPILLING
from bayes_xl.sheet.grid import StoredFormula
from bayes_xl.sheet.syntax import Formula, parse
from bayes_xl.sheet.templates import template
from bayes_xl.sheet.tokens import tokens
from bayes_xl.sheet.values import CannotEvaluateError
from bayes_xl.table.cells import Block, CellError


class Shape(Enum):
    ONE_CELL = auto()  # as before dynamic arrays: a range gives its cell in the formula's row or column
    AS_TYPED = auto()  # written by a library and never calculated: it spills if it needs to
    EITHER = auto()  # the same, but any Excel could have written it: =A:A*2 means its own row
    SPILL = auto()
    FIXED = auto()  # Ctrl+Shift+Enter


@immutable
class Problem:
    cell: Area
    message: str
    fails: bool  # otherwise a warning: the cell has nothing to do with our functions, or has Excel's value


@dataclass(slots=True, eq=False)
class Task:
    stored: StoredFormula
    formula: Formula | str  # or why it can't be read
    written_at: Area  # the cell that `formula` was parsed for
    shape: Shape
    is_ours: bool  # calls one of our functions
    cached: Block  # what the file had in the stored extent
    has_value: bool  # whether some program calculated that
    extent: Area  # the cells that it fills or, until it is done, is expected to
    fingerprint: Fingerprint | None = None  # of the stored extent, as `calc` last left it
    # Cells of the stored extent, down and across, that hold constants or, until it is done, may.
    strays: Collection[tuple[int, int]] = ()
    done: bool = False
    result: Block | None = None  # None leaves the file's cells as they are
    needs_arrays: bool = False
    draws: int = 0  # how many calls of RAND and its kin it made
    problem: Problem | None = None

    def calls_any(self, names: frozenset[str]) -> bool:
        return not isinstance(self.formula, str) and not names.isdisjoint(self.formula.calls)

    @property
    def spills(self) -> bool:
        return self.shape is Shape.SPILL or (
            self.shape in (Shape.AS_TYPED, Shape.EITHER) and self.needs_arrays
        )


def tasks_of(
    book: Workbook, sheet: Sheet, catalogue: Catalogue, fingerprints: Fingerprints
) -> Iterator[Task]:
    parsed: dict[object, tuple[Formula | str, Area, bool]] = {}
    for stored in sheet.formulas:
        # A formula that was filled down is parsed once.
        key = stored.written_at if stored.kind == "shared" else template(stored.text, stored.cell)
        if key not in parsed:
            formula = _parsed(stored)
            calls = () if isinstance(formula, str) else formula.calls
            is_ours = any(map(catalogue.ours, calls))
            parsed[key] = formula, stored.written_at, is_ours
        formula, written_at, is_ours = parsed[key]
        cached = sheet.block(stored.extent)
        has_value = book.is_result(cached[0][0])
        shape = _shape(book, sheet, catalogue, stored, formula, cached)
        fingerprint = (
            fingerprints.of(stored, cached) if stored.kind == "array" or shape is Shape.AS_TYPED else None
        )
        if fingerprint and stored.kind != "array":  # a script typed a formula over the array's own
            stored.extent = stored.cell.sized(*fingerprint.size)
            cached = sheet.block(stored.extent)
        strays = set(fingerprint.altered(cached)) if fingerprint else ()
        if fingerprint and stored.kind == "array":  # only a spill can make way for a constant
            shape = Shape.SPILL if fingerprint.spills or stored.has_metadata or strays else Shape.FIXED
        yield Task(
            stored, formula, written_at, shape, is_ours, cached, has_value, stored.extent, fingerprint, strays
        )


def _parsed(stored: StoredFormula) -> Formula | str:
    if stored.kind == "dataTable":
        return "is a what-if data table"
    try:
        return parse(stored.text)
    except CannotEvaluateError as error:
        has_semicolons = (";", "Invalid") in tokens(stored.text)
        return (
            f"{error}, as a file has commas between arguments in any language"
            if has_semicolons
            else str(error)
        )
    except RecursionError:
        return "is nested too deeply"


def _shape(
    book: Workbook,
    sheet: Sheet,
    catalogue: Catalogue,
    stored: StoredFormula,
    formula: Formula | str,
    cached: Block,
) -> Shape:
    if stored.kind in ("shared", "dataTable"):
        return Shape.ONE_CELL if stored.kind == "shared" else Shape.FIXED
    calls = frozenset() if isinstance(formula, str) else formula.calls
    is_modern = not calls.isdisjoint(SPILLING) or any(map(catalogue.ours, calls))
    first = cached[0][0]
    if stored.kind == "array":
        # openpyxl drops a spill's metadata and its first value, and keeps the others.
        has_others = stored.extent.is_cell or any(cell is not None for row in cached for cell in row)
        return (
            Shape.SPILL
            if stored.has_metadata or (is_modern and first is None and has_others)
            else Shape.FIXED
        )
    if is_modern:
        was_calculated = book.was_calculated and first is not None and not isinstance(first, CellError)
        return Shape.ONE_CELL if was_calculated else Shape.AS_TYPED
    if book.began_in_excel or (book.was_calculated and first is not None) or _is_repeated(sheet, stored):
        return Shape.ONE_CELL
    return Shape.EITHER


def _is_repeated(sheet: Sheet, stored: StoredFormula) -> bool:
    """=Price*Units in every row means that row's cells, even once a library has dropped the values."""
    row, column = stored.cell.top, stored.cell.left
    beside = ((row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1))
    return any(other and other.text == stored.text for other in map(sheet.formula_at.get, beside))
