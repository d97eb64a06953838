"""Every function that a formula may call: ours under any host's name, and Excel's."""

from collections.abc import Sequence
from functools import partial

from bayes_xl.functions import registry
from bayes_xl.functions.spec import FormulaCell, FunctionSpec, Given
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.evaluation import Evaluation, Function
from bayes_xl.sheet.functions.catalogue import BUILT_IN
from bayes_xl.sheet.source import Source
from bayes_xl.sheet.syntax import OMITTED, Node
from bayes_xl.sheet.values import Value, as_block, simplified
from bayes_xl.table.cells import Range

_OLD_SPELLINGS = {"BINOMDIST": "BINOM.DIST", "CRITBINOM": "BINOM.INV", "BETAINV": "BETA.INV"}
_OLD_SPELLINGS |= {"NORMDIST": "NORM.DIST", "NORMINV": "NORM.INV"}
_TABLES = ("data", "newdata")  # the arguments in which a merged label belongs to each of its rows


class Catalogue:
    """The functions that one workbook's formulas may call."""

    def __init__(self, book: Source) -> None:
        self._book = book
        self._as_excel = {spec.excel_name: spec for spec in registry.functions().values() if spec.excel_name}
        self._ours: dict[str, FunctionSpec | None] = {}
        self._found: dict[str, Function | None] = {}
        self._texts: dict[str, dict[tuple[int, int], str]] = {}  # of formulas, by sheet and cell

    def ours(self, name: str) -> FunctionSpec | None:
        """The function of ours that a formula calls by this name, under any host's prefix."""
        if name not in self._ours:
            self._ours[name] = registry.functions().get(self._book.plain_name(name) or "")
        return self._ours[name]

    def find(self, name: str) -> Function | None:
        """The function to evaluate for a name. We compute some of Excel's distributions with our own."""
        if name not in self._found:
            if spec := self.ours(name):
                self._found[name] = partial(self._call_ours, spec)
            elif spec := self._as_excel.get(_OLD_SPELLINGS.get(name, name)):
                self._found[name] = partial(_call_as_built_in, spec)
            else:
                self._found[name] = BUILT_IN.get(name)
        return self._found[name]

    def _call_ours(self, spec: FunctionSpec, evaluation: Evaluation, arguments: Sequence[Node]) -> Value:
        evaluation.calls_ours = True
        tables = [at for at, argument in enumerate(spec.arguments) if argument.name in _TABLES]
        given = [_given(evaluation, node, at in tables) for at, node in enumerate(arguments)]
        cell = self._formula_cell(evaluation) if spec.uses_cell else None
        return simplified(registry.call(spec.name, given, cell, self._book))

    def _formula_cell(self, evaluation: Evaluation) -> FormulaCell:
        sheet, row, column, *_ = evaluation.at
        if sheet not in self._texts:
            self._texts[sheet] = {(f.area.top, f.area.left): f.text for f in self._book.formulas(sheet)}
        return FormulaCell(sheet, row, column, self._texts[sheet].get((row, column), ""), evaluation.shift)


def _call_as_built_in(spec: FunctionSpec, evaluation: Evaluation, arguments: Sequence[Node]) -> Value:
    """An argument that is skipped between commas is a blank to Excel's own functions."""
    return simplified(
        registry.call(spec.name, [Range(as_block(evaluation.data(node))) for node in arguments])
    )


def _given(evaluation: Evaluation, node: Node, is_table: bool) -> Given:
    if node is OMITTED:
        return None
    value = evaluation.value(node)
    if not isinstance(value, Area):
        return Range(as_block(evaluation.read(value)))
    # A cell with no value comes as an error, which does no harm in a column that the model doesn't use.
    evaluation.around.require(value, allow_unknown=True)
    sheet = evaluation.book.sheet(value.sheet)
    return Range((sheet.unmerged if is_table else sheet.block)(sheet.trimmed(value)), value.origin)
