"""Cells, ranges and reports as JSON, and the checks on what arrives."""

import dataclasses
import json
import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple, NoReturn, TypeVar

from bayes_xl import limits
from bayes_xl.functions.spec import FormulaCell, Given
from bayes_xl.table.cells import CellError, Origin, Range

_CELL_TYPES = frozenset({float, str, bool, type(None), CellError})
_JSON_NAMES = {dict: "an object", list: "a list", str: "a text", bool: "true or false"}
T = TypeVar("T")


class RefusedError(Exception):
    """A request that we won't serve, with its HTTP status."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class Call(NamedTuple):
    name: str
    arguments: list[Given]
    cell: Origin | None  # that holds the formula


def decode(body: bytes) -> dict[str, Any]:
    """Every number becomes a float, as it is in a spreadsheet."""
    try:
        message = json.loads(body, parse_int=float, parse_constant=_not_finite, object_hook=_error_cell)
    except (ValueError, RecursionError):
        raise RefusedError("The body is not valid JSON.") from None
    return expect(message, dict, "The body")


def encode(message: Any) -> bytes:
    return json.dumps(message, default=_plain, allow_nan=False, separators=(",", ":")).encode()


def expect(value: Any, kind: type[T], what: str) -> T:
    if type(value) is not kind:
        raise RefusedError(f"{what} must be {_JSON_NAMES[kind]}.")
    return value


def call(value: Any) -> Call:
    match value:
        case {"name": str(name), "arguments": list(arguments)}:
            if cell := _origin(value.get("cell")):
                formula = expect(value["cell"].get("formula", ""), str, '"formula"')
                cell = FormulaCell(cell.sheet, cell.row, cell.column, formula)
            return Call(name, [given(argument) for argument in arguments], cell)
    raise RefusedError('A call must have a "name" and a list of "arguments".')


def given(value: Any) -> Given:
    """An argument: null if omitted, one cell's value, a list of rows, or rows with their origin."""
    if value is None:
        return None
    if type(value) is list:
        return Range(_rows(value))
    if type(value) is dict:
        return Range(_rows(value.get("rows")), _origin(value.get("origin")))
    if type(value) is float and math.isinf(value):
        _not_finite()
    return Range([[value]])


def _rows(rows: Any) -> list[list[Any]]:
    if (
        type(rows) is not list
        or set(map(type, rows)) != {list}
        or len(set(map(len, rows))) > 1
        or not rows[0]
    ):
        raise RefusedError("A range must be a list of rows, all of one length and none empty.")
    cells = list(chain.from_iterable(rows))
    if not _CELL_TYPES.issuperset(map(type, cells)):
        raise RefusedError('A cell must be a number, a text, true, false, null or {"error": "#N/A"}.')
    if math.inf in cells or -math.inf in cells:  # 1e999 is valid JSON
        _not_finite()
    return rows


def _origin(origin: Any) -> Origin | None:
    match origin:
        case None:
            return None
        case {"sheet": str(sheet), "row": float(row), "column": float(column)} if (
            0 <= row < limits.SHEET_ROWS and 0 <= column < limits.SHEET_COLUMNS
        ):
            return Origin(sheet, int(row), int(column))
    raise RefusedError('An origin must have a "sheet", and a "row" and "column" on it, counted from 0.')


def _not_finite(text: str = "") -> NoReturn:
    raise RefusedError("A number must be finite.")


def _error_cell(fields: dict[str, Any]) -> Any:
    return CellError(expect(fields["error"], str, "An error")) if "error" in fields else fields


def _plain(value: Any) -> Any:
    if isinstance(value, CellError):
        return {"error": value.code, "message": value.message}
    if dataclasses.is_dataclass(value):
        return vars(value)
    if isinstance(value, Sequence):  # a report's rows, made when they are read
        return value[:]
    return value.item()  # one of NumPy's scalars
