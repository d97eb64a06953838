"""What a formula's parts evaluate to, and how Excel turns one kind of value into another."""

import math
import sys
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from bayes_xl import limits
from bayes_xl.immutable import immutable
from bayes_xl.sheet.areas import Area
from bayes_xl.table.cells import Block, Cell, CellError

VALUE, REF, NUM, DIV, NA, NAME, NULL, CALC = map(
    CellError, ("#VALUE!", "#REF!", "#NUM!", "#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#CALC!")
)
# As ERROR.TYPE numbers them.
ERROR_TYPES = {"#NULL!": 1, "#DIV/0!": 2, "#VALUE!": 3, "#REF!": 4, "#NAME?": 5, "#NUM!": 6, "#N/A": 7}
ERROR_TYPES |= {"#GETTING_DATA": 8, "#SPILL!": 9, "#CONNECT!": 10, "#BLOCKED!": 11, "#UNKNOWN!": 12}
ERROR_TYPES |= {"#FIELD!": 13, "#CALC!": 14}
_SMALLEST = sys.float_info.min


@cache
def intended(code: str) -> CellError:
    """An error that a formula asks for, as NA() does to leave a gap in a chart. It is told by identity."""
    return CellError(code)


@immutable
class Areas:
    """A reference to several areas: (A1:A3, C1:C3), or the same cells on several sheets."""

    parts: tuple[Area, ...]


@immutable
class Lambda:
    call: Callable[[Sequence["Value"]], "Value"]


Data = Cell | Block
Value = Data | Area | Areas | Lambda


class CannotEvaluateError(Exception):
    """Excel has an answer, but we don't. The text completes "it ..."."""


class UnknownFunctionError(CannotEvaluateError):
    """A formula calls a function that we don't have."""

    def __init__(self, name: str) -> None:
        super().__init__(f"uses {name}, which bayes-xl doesn't know")
        self.name = name


class ExcelError(Exception):
    """Ends a function with an error value."""

    def __init__(self, value: CellError) -> None:
        self.value = value


def as_block(data: Data) -> Block:
    return data if isinstance(data, list) else [[data]]


def simplified(block: Block) -> Data:
    return block[0][0] if len(block) == 1 == len(block[0]) else block


def refuse_large(height: int, width: int) -> None:
    limits.refuse_above(height * width, limits.SPILL_CELLS, "An array has {} cells", "Use smaller ranges.")


def stretched(data: Data, height: int, width: int) -> Block:
    """A single row or column repeats, and anything else is cut or padded with #N/A."""
    block = as_block(data)
    if len(block[0]) != width:
        block = [row * width if len(row) == 1 else (row + [NA] * width)[:width] for row in block]
    if len(block) == 1:
        return block * height
    return block[:height] + [[NA] * width] * (height - len(block))


def common_shape(operands: Sequence[Data]) -> tuple[int, int]:
    blocks = [as_block(operand) for operand in operands]
    shape = max(map(len, blocks), default=1), max((len(block[0]) for block in blocks), default=1)
    refuse_large(*shape)
    return shape


def elementwise(function: Callable[..., Cell], *operands: Data) -> Data:
    def guarded(*cells: Any) -> Cell:
        try:
            return function(*cells)
        except ExcelError as error:
            return error.value

    if list not in map(type, operands):
        return guarded(*operands)
    shape = common_shape(operands)
    blocks = [stretched(operand, *shape) for operand in operands]
    return [list(map(guarded, *rows)) for rows in zip(*blocks, strict=True)]


def is_number(cell: Cell) -> bool:
    return type(cell) in (float, int)


def finite(number: float) -> Cell:
    """A result as Excel holds it: #NUM! if it overflowed, and 0 if it is below the smallest normal number."""
    return (number if abs(number) >= _SMALLEST else 0.0) if math.isfinite(number) else NUM


def joined(separator: str, texts: Sequence[str]) -> Cell:
    length = sum(map(len, texts)) + len(separator) * (len(texts) - 1)
    return separator.join(texts) if length <= limits.CELL_CHARACTERS else VALUE


def to_flag(cell: Cell) -> bool:
    if isinstance(cell, CellError):
        raise ExcelError(cell)
    if isinstance(cell, str):
        if cell.upper() not in ("TRUE", "FALSE"):
            raise ExcelError(VALUE)
        return cell.upper() == "TRUE"
    return bool(cell)
