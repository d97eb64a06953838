"""What the evaluator needs to know of a workbook, whichever file or program it came from."""

from collections.abc import Collection, Mapping
from typing import Protocol

from bayes_xl.immutable import immutable
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.grid import Grid


@immutable
class SheetTable:
    """A table, as made by Excel's Insert > Table."""

    name: str
    area: Area  # with its header and totals
    columns: tuple[str, ...]
    header_rows: int
    totals_rows: int


class Book(Protocol):
    """A workbook's sheets, defined names and tables. A class that inherits it gains the two look-ups."""

    dates_from_1904: bool

    @property
    def sheet_names(self) -> Collection[str]:
        """The worksheets' names, in the order of their tabs."""

    @property
    def names(self) -> Mapping[tuple[str | None, str], str]:
        """Each defined name's formula as written for A1, by its sheet if it is local, and its folded name."""

    @property
    def tables(self) -> Mapping[str, SheetTable]:
        """The tables, by their folded names."""

    def sheet(self, name: str) -> Grid:
        """The cells of one of `sheet_names`."""

    def sheet_name(self, typed: str) -> str | None:
        """The sheet that a formula means by `typed`, in whatever case, if there is one."""
        if typed in self.sheet_names:
            return typed
        return next((name for name in self.sheet_names if name.casefold() == typed.casefold()), None)

    def defined_name(self, name: str, sheet: str | None) -> str | None:
        """The formula that a name stands for, as seen from a sheet."""
        return self.names.get((sheet, name.casefold()), self.names.get((None, name.casefold())))
