"""The one registry of worksheet functions and analyses, and the one way to call them."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from importlib import import_module

from bayes_xl import limits
from bayes_xl.errors import OptionError, for_user, suggest
from bayes_xl.functions.spec import AnalysisSpec, FunctionSpec, Given, Kind
from bayes_xl.reports.layout.sheets import Report
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.source import Cells, Source
from bayes_xl.table.cells import Block, Cell, CellError, Origin, Range

# The modules of `worksheet` and `analyses`, in the order of the reference and the ribbon.
_FUNCTION_MODULES: tuple[str, ...] = (
    "excel_distributions",
    "r_distributions",
    "updating",
    "conjugate",
    "priors",
    "experiments",
    "fitting",
    "regression",
    "hypotheses",
    "forecast",
    "sheets",
    "reading",
    "workflow",
    "coding",
)
_ANALYSIS_MODULES: tuple[str, ...] = ("models", "regression", "forecast", "hypotheses", "sheets")


@cache
def functions() -> dict[str, FunctionSpec]:
    modules = (import_module(f"bayes_xl.functions.worksheet.{name}") for name in _FUNCTION_MODULES)
    return {spec.name: spec for module in modules for spec in module.FUNCTIONS}


@cache
def analyses() -> dict[str, AnalysisSpec]:
    modules = (import_module(f"bayes_xl.functions.analyses.{name}") for name in _ANALYSIS_MODULES)
    return {spec.name: spec for module in modules for spec in module.ANALYSES}


def call(
    name: str, arguments: Sequence[Given], cell: Origin | None = None, book: Source | None = None
) -> Block:
    """Call a worksheet function from `cell` of `book`, and give its result as a rectangle of cells.

    Failures, cancellation too, come back as error cells.
    """
    spec = functions().get(name.upper())
    if spec is None:
        return [[CellError("#NAME?", f"There is no function {name}.{suggest(name, functions())}")]]
    try:
        given = _completed(spec, arguments)
        for at, argument in enumerate(spec.arguments):
            if argument.kind is Kind.CELLS and (value := given[at]) is not None:
                given[at] = _reference(value, book, f'The argument "{argument.name}"')
        context: dict[str, object] = {"cell": cell} if spec.uses_cell else {}
        result = spec.run(*given, **context, **({"book": book} if spec.uses_book else {}))
        return _rectangle(result if isinstance(result, list) else [[result]])
    except Exception as error:
        shown = for_user(error)
        failure = CellError(shown.excel_code, str(shown))
    return [[failure, failure.message]] if spec.table else [[failure]]


def run_analysis(name: str, inputs: Mapping[str, Range], book: Source | None = None) -> Report:
    """Run an analysis. It raises `BayesError` for anything that the user can mend."""
    spec = analyses().get(name)
    if spec is None:
        raise OptionError(f'There is no analysis "{name}".{suggest(name, analyses())}')
    given = dict(inputs)
    for field in spec.fields:
        if not field.optional and field.name not in inputs:
            raise OptionError(f"{spec.label} needs its {field.label.lower()}. {field.help}")
        if field.kind == "cells" and field.name in inputs:
            given[field.name] = _reference(inputs[field.name], book, f'"{field.label}"')
    return spec.run(given)


def _reference(given: Range, book: Source | None, what: str) -> Cells:
    if given.origin is None or book is None:
        raise OptionError(
            f"{what} must refer to cells of this workbook, such as B20, since their formulas are followed. "
            "Put any calculation into a cell, and refer to that. Several cells must form one block."
        )
    sheet, row, column = given.origin.sheet, given.origin.row, given.origin.column
    area = Area(sheet, row, column, row, column).sized(*given.shape)
    return Cells(given.rows, given.origin, area=area, book=book)


def _completed(spec: FunctionSpec, arguments: Sequence[Given]) -> list[Given]:
    given = list(arguments)
    while given and given[-1] is None:
        given.pop()
    if len(given) > len(spec.arguments) and not spec.repeating:
        raise OptionError(f"{spec.name} takes at most {len(spec.arguments)} arguments, not {len(given)}.")
    given += [None] * (len(spec.arguments) - len(given))
    for position, (argument, value) in enumerate(zip(spec.arguments, given, strict=False)):
        is_empty_slot = spec.excel_name and position < len(arguments)  # Excel's own functions read it as 0
        if value is None and not argument.optional and not is_empty_slot:
            raise OptionError(f'{spec.name} needs its argument "{argument.name}". {argument.help}')
    return given


def _rectangle(rows: Block) -> Block:
    width = max(map(len, rows))
    remedy = "Ask for fewer rows or columns."
    limits.refuse_above(len(rows), limits.SHEET_ROWS, "The result has {} rows", remedy)
    limits.refuse_above(width, limits.SHEET_COLUMNS, "The result has {} columns", remedy)
    limits.refuse_above(len(rows) * width, limits.SPILL_CELLS, "The result has {} cells", remedy)
    if width == 1:
        return [row if type(row[0]) is float and math.isfinite(row[0]) else [_shown(row[0])] for row in rows]
    return [[*map(_shown, row), *[""] * (width - len(row))] for row in rows]


def _shown(cell: Cell) -> Cell:
    """Make a cell fit to spill.

    No spreadsheet holds NaN or infinity, and a blank in a spill would show as 0.
    """
    if isinstance(cell, float):
        return (
            float(cell) if math.isfinite(cell) else CellError("#NUM!", "The result is not a finite number.")
        )
    return "" if cell is None else cell
