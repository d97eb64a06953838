"""The workbook that a function may read beyond its arguments: formulas, values, names and tables.

Every host answers the same three questions, and none changes anything. In a running spreadsheet program
each question is a round trip, so ask for many areas at once.
"""

from collections.abc import Sequence
from dataclasses import field
from typing import NamedTuple, Protocol

from bayes_xl.immutable import immutable
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.book import SheetTable
from bayes_xl.table.cells import Block, Range


class DefinedName(NamedTuple):
    name: str  # as the user spelt it
    sheet: str | None  # the sheet that it is local to, if any
    formula: str  # without "=", and as if written in A1


class Outline(NamedTuple):
    """A workbook's sheets, defined names and tables."""

    sheets: tuple[str, ...]
    names: tuple[DefinedName, ...]
    tables: tuple[SheetTable, ...]


class CellFormula(NamedTuple):
    """One formula in Excel's English spelling. Our functions may carry any host's prefix."""

    area: Area  # the cells that it fills; it stands in the first
    text: str  # without "="
    written_at: Area  # the cell that `text` was written for, which differs in a file's shared formula
    is_array: bool  # otherwise a range where one value is wanted gives its cell in the same row or column


class Source(Protocol):
    def outline(self) -> Outline: ...

    def formulas(self, sheet: str) -> list[CellFormula]:
        """List all the formulas of a sheet. This calculates nothing, so it is always safe."""

    def values(self, areas: Sequence[Area]) -> list[Block]:
        """Read the values that these cells show. Whole columns and rows end where the sheet's contents do.

        Ask only for precedents of the function's arguments, and for cells that no formula fills.
        To the host, reading any other cell may be a circular reference.
        """

    def plain_name(self, called: str) -> str | None:
        """Strip this workbook's prefix for our functions from a name. None if it is another add-in's."""


@immutable
class Cells(Range):
    """An argument that is a reference, with the workbook in which its formulas can be followed."""

    area: Area = field(kw_only=True)
    book: Source = field(kw_only=True)
