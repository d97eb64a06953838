"""Calling pyOpenVBA's worksheet functions, which its authors check against values measured in Excel.

Our evaluator works out the arguments, and the library sees only values and the cells that they refer to.
Importing it takes a third of a second, so other modules import this one when they first need it.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, cast

from pyopenvba.formula._calc import functions, nodes, registry  # noqa: F401 (`functions` fills it)
from pyopenvba.formula._calc import values as theirs
from pyopenvba.formula._calc.cells import CellError as TheirError
from pyopenvba.formula._calc.evaluator import Context
from pyopenvba.formula._calc.functions.common import Criterion, criterion

from bayes_xl.errors import BayesError
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.evaluation import Evaluation
from bayes_xl.sheet.functions import declined
from bayes_xl.sheet.functions.supported import DATABASE, SKIPPED_IS_DEFAULT, TOOLPAK
from bayes_xl.sheet.operators import areas_of
from bayes_xl.sheet.syntax import OMITTED, Constant, Node
from bayes_xl.sheet.values import (
    CALC,
    NUM,
    Areas,
    CannotEvaluateError,
    ExcelError,
    Lambda,
    Value,
    as_block,
    common_shape,
    finite,
    refuse_large,
    simplified,
)
from bayes_xl.table.cells import Cell, CellError

Argument = Value | Constant  # the only constant is OMITTED, for an argument skipped between commas
_Kind = registry.Kind
_DAYS_TO_1904 = 1462


def call(name: str, evaluation: Evaluation, arguments: Sequence[Node]) -> Value:
    """Evaluate each argument as the function takes it, and apply the function."""
    return apply(name, evaluation, evaluated(name, evaluation, arguments))


def evaluated(name: str, evaluation: Evaluation, arguments: Sequence[Node]) -> list[Argument]:
    """The arguments of a call. Those that take one value are read, and the others stay references."""
    entry = registry.FUNCTIONS[name]
    if not entry.minimum <= len(arguments) <= entry.maximum:
        raise CannotEvaluateError(f"gives {name} the wrong number of arguments")
    values: list[Argument] = []
    for place, node in enumerate(arguments):
        kind = entry.kind(place)
        if node is OMITTED:
            if name in TOOLPAK and place < entry.minimum:
                raise CannotEvaluateError(f"skips an argument that {name} needs")
            values.append(OMITTED)
        elif kind is _Kind.VALUE:
            value = evaluation.value(node)
            if name in TOOLPAK and isinstance(value, Area) and not value.is_cell:
                raise CannotEvaluateError(f"gives {name} a range for a single value")
            values.append(evaluation.narrowed(value))
        elif kind is _Kind.ARRAY and not (evaluation.intersects and place in entry.legacy_cell):
            values.append(evaluation.array(node))
        else:
            values.append(evaluation.value(node))
    return values


def apply(name: str, evaluation: Evaluation, values: Sequence[Argument]) -> Value:
    """Apply a function to values: once for each element, where an array stands for a single value."""
    ranges = [value for value in values if isinstance(value, Area) and not value.is_cell]
    if not ranges or any(isinstance(value, list | Areas) for value in values):
        return _invoke(name, evaluation, values)
    # As when every row is compared with its column's median.
    key = (
        name,
        evaluation.intersects,
        evaluation.reach,
        *((type(value), None if value is OMITTED else value) for value in values),
    )
    cache = evaluation.around.cache
    if key not in cache:
        context = _Context(evaluation)
        result = _invoke(name, evaluation, values, context)
        if isinstance(result, list):
            return result
        cache[key] = result, context.read
    result, read = cache[key]
    for area, as_array in read:
        evaluation.around.require(area)
        if as_array:
            evaluation.shortened(area)
    return result


def criterion_of(evaluation: Evaluation, cell: Cell) -> "Test":
    """Parse a criterion of COUNTIF and its kin, such as ">5" or "North*"."""
    context = _Context(evaluation)
    return Test(criterion(context, _their_cell(cell)), context)


class Test:
    """A parsed criterion: its `operator`, the `value` to compare with, and whether that has wildcards."""

    def __init__(self, parsed: Criterion, context: Context) -> None:
        self.operator, self.value, self.is_pattern = parsed.op, _our_cell(parsed.value), parsed.pattern
        self._parsed, self._context = parsed, context

    def holds(self, cell: Cell) -> bool:
        return self._parsed.matches(_their_cell(cell), self._context)


def _invoke(
    name: str, evaluation: Evaluation, values: Sequence[Argument], context: "_Context | None" = None
) -> Value:
    entry = registry.FUNCTIONS[name]
    declined.check(name, evaluation, [None if isinstance(value, Constant) else value for value in values])
    if lifted := [v for at, v in enumerate(values) if isinstance(v, list) and entry.kind(at) is _Kind.VALUE]:
        common_shape(lifted)  # refuses one that is too large
    context = context or _Context(evaluation)
    if name in DATABASE and isinstance(table := values[0], Area) and values[1] is not OMITTED:
        # The library would read a whole column's every row. Two blank records are as many as DGET can tell.
        evaluation.around.require(table)
        filled = evaluation.book.sheet(table.sheet).trimmed(table).height
        values = [table.sized(min(filled + 2, table.height), table.width), *values[1:]]
    if context.epoch_1904 and name in ("TEXT", "FIXED"):
        context.epoch_1904, values = False, _in_1900_system(evaluation, name, values)
    as_blanks = [nodes.Missing() if isinstance(v, Constant) else nodes.Given(_theirs(v)) for v in values]
    as_defaults = _with_defaults(entry, as_blanks)
    result = _run(entry, context, as_defaults)
    if (
        as_defaults != as_blanks
        and name not in SKIPPED_IS_DEFAULT
        and _run(entry, context, as_blanks) != result
    ):
        raise CannotEvaluateError(
            f"skips an argument of {name}, which Excel may take for 0 or for its default"
        )
    if name in declined.ERRORS_IN_DOUBT:
        given = declined.Call(evaluation, [0.0 if isinstance(v, Constant) else v for v in values])
        if result == NUM and declined.is_sure_error(name, given):
            return result
        passed_on = {cell for cell in given.cells() if isinstance(cell, CellError)}
        for cell in (cell for row in as_block(evaluation.read(result)) for cell in row):
            if isinstance(cell, CellError) and passed_on != {cell}:
                raise CannotEvaluateError(f"gives {name} arguments for which Excel may show an error")
    return result


def _run(entry: registry.Function, context: Context, arguments: list[Any]) -> Value:
    try:
        return _ours(registry.call(entry, context, tuple(arguments)))
    except (CannotEvaluateError, BayesError):
        raise
    except Exception as error:  # its own refusal, or arguments that it didn't foresee
        raise CannotEvaluateError(f"uses {entry.name} in a way that only Excel can calculate") from error


def _with_defaults(entry: registry.Function, arguments: list[Any]) -> list[Any]:
    """The arguments, with the function's own default for each optional one that is skipped."""
    defaults = dict(enumerate(entry.implementation.__defaults__ or (), entry.minimum))
    return [
        nodes.Given(defaults[place])
        if isinstance(argument, nodes.Missing) and place in defaults
        else argument
        for place, argument in enumerate(arguments)
    ]


def _in_1900_system(evaluation: Evaluation, name: str, values: Sequence[Argument]) -> Sequence[Argument]:
    """The library formats only dates that count from 1900, so others are moved."""
    number, code = values[0], values[-1]
    if name == "FIXED" or (isinstance(code, str) and not re.search("[ymdhs]", code, re.IGNORECASE)):
        return values
    if (
        isinstance(number, float)
        and number >= 0
        and isinstance(code, str)
        and not re.search(r'["\[\\]', code)
    ):
        return [number + _DAYS_TO_1904, code]
    raise CannotEvaluateError("formats a date of the 1904 system in a way that only Excel can")


class _Context(Context):
    """The library's view of one formula and, as its own `book`, of the workbook's cells."""

    epoch_1904 = False  # in place of a property that asks `book`

    def __init__(self, evaluation: Evaluation) -> None:
        at, cache = evaluation.at, evaluation.around.cache
        now = cache.get(datetime) or cache.setdefault(datetime, datetime.now())
        super().__init__(cast(Any, self), at.sheet, at.top + 1, at.left + 1, array=True, now=now)
        self.legacy, self.epoch_1904 = evaluation.intersects, evaluation.book.dates_from_1904
        self.read: dict[tuple[Area, bool], None] = {}  # in order, and whether as an array
        self._evaluation = evaluation

    def coerce_number(self, value: theirs.Scalar) -> float | TheirError:
        """Text is read by our rule, which declines what depends on regional settings."""
        if not isinstance(value, str):
            return super().coerce_number(value)
        try:
            return self._evaluation.number(value)
        except ExcelError:
            return theirs.VALUE

    def grid(self, reference: theirs.Reference) -> Any:
        if reference.area is None:
            return theirs.VALUE
        self.read[area := _our_area(reference.area), True] = None
        return _theirs(self._evaluation.read(area))

    def cell(self, sheet: str, row: int, column: int) -> theirs.Scalar:
        return self.grid(theirs.Reference.of(theirs.Area(sheet, row, column, row, column)))

    def cells(self, area: theirs.Area) -> Iterator[tuple[int, int, theirs.Scalar]]:
        self.read[ours := _our_area(area), False] = None
        self._evaluation.around.require(ours)
        for row, column, cell in self._evaluation.book.sheet(ours.sheet).filled(ours):
            yield row + 1, column + 1, cell if type(cell) is float else _their_cell(cell)

    def used(self, sheet: str) -> tuple[int, int]:
        used = self._evaluation.book.sheet(sheet).used()
        return (used.bottom + 1, used.right + 1) if used else (0, 0)

    def formula_text(self, sheet: str, row: int, column: int) -> None:
        """DSUM and its kin ask this of each criterion. One whose formula would matter has been declined."""


def _theirs(value: Value) -> Any:
    if isinstance(value, Area | Areas):
        edges = ((area.sheet, *(edge + 1 for edge in area[1:])) for area in areas_of(value))
        return theirs.Reference(tuple(theirs.Area(*each) for each in edges))
    if isinstance(value, list):
        return theirs.Array([[c if type(c) is float else _their_cell(c) for c in row] for row in value])
    return _their_cell(CALC if isinstance(value, Lambda) else value)


def _their_cell(cell: Cell) -> theirs.Scalar:
    if isinstance(cell, CellError):
        error = TheirError(cell.code)
        vars(error)["original"] = cell  # so that it keeps its message if it is passed on
        return error
    return theirs.EMPTY if cell is None else cell if isinstance(cell, str | bool) else float(cell)


def _ours(value: Any) -> Value:
    if isinstance(value, theirs.Reference):
        areas = tuple(map(_our_area, value.areas))
        return Areas(areas) if areas[1:] else areas[0]
    if not isinstance(value, theirs.Array):
        return _our_cell(value)
    refuse_large(value.height, value.width)
    return simplified([list(map(_our_cell, row)) for row in value.rows]) if value.width else CALC


def _our_cell(value: theirs.Scalar) -> Cell:
    if isinstance(value, TheirError):
        return vars(value).get("original") or CellError(value.code)
    if isinstance(value, theirs.Empty):
        return None
    return value if isinstance(value, str | bool) else finite(float(value))


def _our_area(area: theirs.Area) -> Area:
    return Area(area.sheet, area.top - 1, area.left - 1, area.bottom - 1, area.right - 1)
