"""How a worksheet function or an analysis describes itself. Every host's stubs are generated from this."""

from collections.abc import Callable, Mapping
from enum import Enum
from typing import TYPE_CHECKING, Literal

from bayes_xl.immutable import immutable
from bayes_xl.reports.layout.sheets import Report
from bayes_xl.table.cells import Block, Cell, Origin, Range

if TYPE_CHECKING:
    from bayes_xl.table.roles import Roles

# What a host passes for one argument: a range (a typed value is 1 by 1), or None where it was omitted.
Given = Range | None


@immutable
class FormulaCell(Origin):
    """The cell that calls a function, with its formula if the host can tell it."""

    formula: str = ""
    shift: tuple[int, int] = (0, 0)  # down and across from the cell that a shared formula was written for


class Kind(Enum):
    VALUE = "value"  # a number, text or logical; scalar functions broadcast over a range of them
    RANGE = "range"  # cells, or a text such as a model
    FIT = "fit"  # a fit's handle or its whole spill; for some functions, a range of numbers instead
    CELLS = "cells"  # a reference whose formulas are followed; it arrives as `sheet.source.Cells`


@immutable
class Argument:
    name: str  # letters, digits and underscores
    help: str  # one sentence, under 255 characters
    kind: Kind = Kind.VALUE
    optional: bool = False


@immutable
class FunctionSpec:
    name: str
    group: str
    summary: str  # under 255 characters
    arguments: tuple[Argument, ...]
    run: Callable[..., Block | Cell]  # takes a `Given` for each argument, then any repeated ones
    example: str  # a formula for the reference, such as '=DBINOM(4, 10, 0.5)'
    repeating: tuple[Argument, ...] = ()  # a trailing group that may repeat, such as name, value
    table: bool = False  # spills a table, so a failure has room for its message beside the error
    slow: bool = False  # may fit or read a fit, so hosts run it where it can be watched and cancelled
    excel_name: str | None = None  # the built-in that it equals, such as "BINOM.DIST"
    uses_cell: bool = False  # `run` also takes `cell=`, the formula's own, or None if a host can't tell
    uses_book: bool = False  # `run` also takes `book=`, a `Source` or None. Such a function must be `slow`

    @property
    def reads_workbook(self) -> bool:
        return self.uses_book or any(argument.kind is Kind.CELLS for argument in self.arguments)


@immutable
class Field:
    """One input of an analysis.

    A table is a range, and a model is a range or a text. Cells are a reference whose formulas are followed,
    which arrives as `sheet.source.Cells`.
    """

    name: str  # "data", "model", "grid", "formula", "family", "options", ...
    label: str
    help: str
    kind: Literal["table", "model", "cells", "text"] = "text"
    optional: bool = False
    choices: tuple[str, ...] = ()


@immutable
class AnalysisSpec:
    name: str  # as in `bayes-xl run NAME`
    label: str  # on its button
    summary: str
    fields: tuple[Field, ...]
    run: Callable[[Mapping[str, Range]], Report]  # by field name; raises BayesError
    # Texts for other fields, suggested from the field "data" and any choice of its columns.
    propose: Callable[[Range, "Roles | None"], dict[str, str]] = lambda data, roles: {}
    question: str = ""  # as a user would ask it, if it is one of those that the task pane opens on
    explains: bool = False  # hosts ask which column to explain, and by which others

    @property
    def reads_workbook(self) -> bool:
        return any(field.kind == "cells" for field in self.fields)

    @property
    def takes_data(self) -> bool:
        return any(field.name == "data" for field in self.fields)
