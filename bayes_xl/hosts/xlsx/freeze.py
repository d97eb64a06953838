"""Replacing a workbook's Bayes formulas with their values, for a reader who has no add-in."""

from collections.abc import Iterator

from bayes_xl.errors import DataError, listing
from bayes_xl.functions import registry
from bayes_xl.hosts.xlsx.calc import recalculate
from bayes_xl.hosts.xlsx.file import links
from bayes_xl.hosts.xlsx.file.memo import write_memo
from bayes_xl.hosts.xlsx.file.names import plain_name
from bayes_xl.hosts.xlsx.file.package import Package
from bayes_xl.hosts.xlsx.file.rewriting import rewrite_formulas
from bayes_xl.hosts.xlsx.file.sheet_edit import drop_formulas
from bayes_xl.hosts.xlsx.file.spill_references import with_spill_ranges
from bayes_xl.hosts.xlsx.file.workbook import Workbook
from bayes_xl.immutable import immutable
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.grid import StoredFormula
from bayes_xl.sheet.spelling import as_stored
from bayes_xl.sheet.tokens import tokens
from bayes_xl.table.cells import Cell, CellError


@immutable
class Frozen:
    """What freezing did, and what the reader should know."""

    formulas: int
    errors: list[str]  # the cells that were frozen while they showed an error
    failures: dict[str, str]  # by address: why `calc` couldn't bring a frozen value up to date
    still_calling: list[str]  # the formulas of names, formats and validations that still need the add-in


def freeze(package: Package) -> Frozen:
    """Keep the values that the file shows. If any is missing or an error, calculate the workbook first."""
    book, failures = Workbook(package), {}
    if not book.was_calculated or not all(_has_value(book, formula) for formula in _Calls(book).cells()):
        failures = recalculate(package).failures
        book = Workbook(package)
    calls = _Calls(book)
    frozen = list(calls.cells())
    values = {each.cell.origin.address(): _value(book, each) for each in frozen}
    errors = [address for address, value in values.items() if isinstance(value, CellError)]
    failures = {
        at: why for at, why in failures.items() if at in values and not isinstance(values[at], CellError)
    }
    if unknown := [address for address in failures if not book.is_result(values[address])]:
        raise DataError(f"{listing(unknown)} can't be calculated here. Save the workbook in Excel first.")
    anchors = {formula.cell for formula in frozen}
    by_sheet: dict[str, list[Area]] = {}
    for formula in frozen:
        by_sheet.setdefault(formula.cell.sheet, []).append(formula.extent)
    for sheet, extents in by_sheet.items():
        drop_formulas(book, sheet, extents)
    left: list[str] = []

    def repointed(text: str, sheet: str, is_shared: bool) -> str:
        left.extend([text] * calls.is_in(text, sheet))
        return with_spill_ranges(book, as_stored(text), sheet, is_shared, anchors) if anchors else text

    rewrite_formulas(book, repointed)
    write_memo(package, "")
    if not left:
        links.unlink_addin(package)
    return Frozen(len(frozen), errors, failures, list(dict.fromkeys(left)))


class _Calls:
    """Finds the formulas that call our functions, themselves or through defined names."""

    def __init__(self, book: Workbook) -> None:
        self._book, self._foreign_links = book, links.foreign_links(book.package)
        self._known: dict[tuple[str, str], bool] = {}

    def cells(self) -> Iterator[StoredFormula]:
        for sheet in filter(self._book.may_have_formulas, self._book.parts):
            yield from (each for each in self._book.sheet(sheet).formulas if self.is_in(each.text, sheet))

    def is_in(self, text: str, sheet: str) -> bool:
        if (text, sheet) not in self._known:
            self._known[text, sheet] = False  # for a name that uses itself
            words = (token.text for token in tokens(text) if token.kind in ("Func Open", "Operand Range"))
            self._known[text, sheet] = any(self._leads_to_ours(word, sheet) for word in words)
        return self._known[text, sheet]

    def _leads_to_ours(self, word: str, sheet: str) -> bool:
        scope, _, name = word.removesuffix("(").rpartition("!")
        definition = self._book.defined_name(name, self._book.sheet_name(scope.strip("'")) or sheet)
        is_call = word.endswith("(")
        if definition is not None and (not is_call or "LAMBDA(" in definition.upper()):
            return self.is_in(definition, sheet)
        return is_call and plain_name(word[:-1], self._foreign_links) in registry.functions()


def _value(book: Workbook, formula: StoredFormula) -> Cell:
    return book.sheet(formula.cell.sheet).value(formula.cell.top, formula.cell.left)


def _has_value(book: Workbook, formula: StoredFormula) -> bool:
    return not isinstance(_value(book, formula), CellError | None)
