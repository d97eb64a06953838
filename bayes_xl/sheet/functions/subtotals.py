"""SUBTOTAL and AGGREGATE, which leave out some of the cells that they are given."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.evaluation import Evaluation, Function
from bayes_xl.sheet.functions.references import area_of
from bayes_xl.sheet.syntax import Node, function_name
from bayes_xl.sheet.tokens import tokens
from bayes_xl.sheet.values import VALUE, CannotEvaluateError, Data, ExcelError, Value, as_block
from bayes_xl.table.cells import Cell, CellError

_OF_SUBTOTAL = "AVERAGE COUNT COUNTA MAX MIN PRODUCT STDEV STDEVP SUM VAR VARP".split()  # noqa: SIM905
_OF_RANKS = ("LARGE", "SMALL", "PERCENTILE.INC", "QUARTILE.INC", "PERCENTILE.EXC", "QUARTILE.EXC")
_OF_AGGREGATE = (*_OF_SUBTOTAL, "MEDIAN", "MODE.SNGL", *_OF_RANKS)
_SKIPS_HIDDEN, _SKIPS_ERRORS, _KEEPS_NESTED = 1, 2, 4  # the bits of AGGREGATE's options


class Subtotal(NamedTuple):
    """What the arguments of SUBTOTAL or AGGREGATE ask for."""

    name: str  # of the function to apply
    sources: Sequence[Value]  # ranges, or one computed array
    ranks: Sequence[Data]  # its second argument, if it has one
    skips_hidden: bool
    skips_errors: bool
    nested: Sequence[str]  # a cell whose formula calls one of these is left out

    def is_nested(self, formula: str) -> bool:
        return not _functions_in(formula).isdisjoint(self.nested)


def _read_subtotal(evaluation: Evaluation, arguments: Sequence[Node]) -> Subtotal:
    skips_hidden, code = divmod(evaluation.whole(arguments[0]) if len(arguments) > 1 else 0, 100)
    if skips_hidden not in (0, 1) or not 1 <= code <= len(_OF_SUBTOTAL):
        raise ExcelError(VALUE)
    areas = [area_of(evaluation.value(node)) for node in arguments[1:]]
    return Subtotal(_OF_SUBTOTAL[code - 1], areas, (), bool(skips_hidden), False, ["SUBTOTAL"])


def _read_aggregate(evaluation: Evaluation, arguments: Sequence[Node]) -> Subtotal:
    code, options = map(evaluation.whole, arguments[:2]) if len(arguments) > 2 else (0, 0)
    if not (1 <= code <= len(_OF_AGGREGATE) and 0 <= options <= 7):
        raise ExcelError(VALUE)
    name, ranks = _OF_AGGREGATE[code - 1], []
    sources: list[Value]
    if name not in _OF_RANKS:
        sources = [area_of(evaluation.array(node)) for node in arguments[2:]]
    elif len(arguments) == 4:  # only these take a computed array
        ranks, sources = [evaluation.data(arguments[3])], [evaluation.array(arguments[2])]
    else:
        raise ExcelError(VALUE)
    nested = [] if options & _KEEPS_NESTED else ["SUBTOTAL", "AGGREGATE"]
    return Subtotal(
        name, sources, ranks, bool(options & _SKIPS_HIDDEN), bool(options & _SKIPS_ERRORS), nested
    )


def _evaluated(name: str, evaluation: Evaluation, arguments: Sequence[Node]) -> Value:
    from bayes_xl.sheet.functions import library

    asked = READERS[name](evaluation, arguments)
    cells = [cell for source in asked.sources for cell in _counted(evaluation, source, asked)]
    if asked.skips_errors:
        cells = [cell for cell in cells if not isinstance(cell, CellError)]
    return library.apply(asked.name, evaluation, [[[cell] for cell in cells or [None]], *asked.ranks])


def _counted(evaluation: Evaluation, source: Value, asked: Subtotal) -> list[Cell]:
    """The cells of an array, or of a range without its hidden rows and nested subtotals."""
    if not isinstance(source, Area):
        return [cell for row in as_block(evaluation.read(source)) for cell in row]
    evaluation.around.require(source)
    sheet, cells = evaluation.book.sheet(source.sheet), []
    if not asked.skips_hidden and any(source.top <= row <= source.bottom for row in sheet.hidden_rows):
        raise CannotEvaluateError("totals rows that may be either hidden or filtered out")
    for row, column, cell in sheet.filled(source):
        stored = sheet.formula_at.get((row, column))
        if row not in sheet.hidden_rows and not (stored and asked.is_nested(stored.text)):
            cells.append(cell)
    return cells


@lru_cache(maxsize=4096)
def _functions_in(formula: str) -> frozenset[str]:
    return frozenset(function_name(token) for token in tokens(formula) if token.kind == "Func Open")


READERS = {"SUBTOTAL": _read_subtotal, "AGGREGATE": _read_aggregate}
FUNCTIONS: dict[str, Function] = {name: partial(_evaluated, name) for name in READERS}
