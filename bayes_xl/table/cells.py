"""Cells and ranges as every host hands them over."""

from collections.abc import Sequence
from dataclasses import field

from bayes_xl.immutable import immutable


@immutable
class CellError:
    """An Excel error value such as #N/A. Hosts that can show a reason show `message`."""

    code: str
    message: str = field(default="", compare=False)

    def __str__(self) -> str:
        return self.code


# None is a blank cell. Dates are Excel serial numbers.
Cell = float | int | str | bool | CellError | None
Block = list[list[Cell]]


def column_letters(column: int) -> str:
    """'A' for column 0."""
    letters = ""
    while column >= 0:
        column, remainder = divmod(column, 26)
        letters = chr(ord("A") + remainder) + letters
        column -= 1
    return letters


@immutable
class Origin:
    """A range's top-left cell, counted from 0."""

    sheet: str = ""
    row: int = 0
    column: int = 0

    def address(self, down: int = 0, across: int = 0) -> str:
        cell = f"{column_letters(self.column + across)}{self.row + down + 1}"
        if not self.sheet:
            return cell
        quoted = "'" + self.sheet.replace("'", "''") + "'"
        return f"{self.sheet if self.sheet.isidentifier() else quoted}!{cell}"


@immutable
class Range:
    """A rectangle of cells, row by row. `origin` is None for a typed value or a computed array."""

    rows: Sequence[Sequence[Cell]]
    origin: Origin | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.rows[0]) if self.rows else 0

    def place(self, down: int = 0, across: int = 0) -> str:
        """Where a cell is, for a message."""
        if self.origin:
            return f"cell {self.origin.address(down, across)}"
        return f"row {down + 1}, column {across + 1}"


def is_empty(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())
