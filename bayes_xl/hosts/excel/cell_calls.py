"""A worksheet function's call from a cell, and what is remembered of its errors."""

from collections.abc import Sequence
from itertools import chain

from bayes_xl.functions import registry
from bayes_xl.functions.spec import FormulaCell, FunctionSpec, Given
from bayes_xl.hosts.excel import variants, waiting
from bayes_xl.hosts.excel.variants import Variant
from bayes_xl.hosts.live_workbook import LiveWorkbook
from bayes_xl.table.cells import Block, CellError

_lost: set[str] = set()
_latest: Block = []


def call(spec: FunctionSpec, caller: Variant, *packed: Variant) -> Variant:
    """Call a function for the cells `caller`: their sheet, row and column, or None.

    After those comes the formula's text if the function uses its cell, or else a fixed array's size.
    """
    arguments = [variants.given(argument) for argument in packed]
    cell = variants.origin(caller) if caller else None
    if cell and spec.uses_cell:
        cell = FormulaCell(cell.sheet, cell.row, cell.column, caller[3])
    array_size = caller[3:] if caller and spec.table else None
    book = LiveWorkbook(variants.given) if spec.reads_workbook else None

    def work() -> Variant:
        global _latest
        _latest = block = registry.call(spec.name, arguments, cell, book)
        if spec.slow and block[0][0] == CellError("#REF!"):
            _lost.update(_unknown_handles(arguments))
        return variants.result(block, array_size)

    # Excel is frozen while a cell calculates, so the default time limit applies although Esc can cancel.
    return waiting.start(spec.name, work, watched=False, book=book) if spec.slow else work()


def lost_handles() -> list[str]:
    """The handles that a cell asked for in vain since the last time."""
    handles = sorted(_lost)
    _lost.clear()
    return handles


def status(first_row: Variant) -> str:
    """The text beside a handle or an error. Where there is none, VBA calculates the cell for `last_error`."""
    global _latest
    from bayes_xl.functions import store

    _latest = []
    cells = variants.given(first_row)
    first, *rest = cells.rows[0] if cells else [None]
    if isinstance(first, CellError) or store.HANDLE.fullmatch(str(first)):
        return " ".join(cell for cell in rest if isinstance(cell, str) and cell)
    return ""


def last_error() -> str:
    if not _latest:
        return "Select a cell that has a Bayes formula."
    for cell in chain.from_iterable(_latest):
        if isinstance(cell, CellError):
            return f"{cell.code} {cell.message or 'comes from an argument. Mend that error first.'}"
    return "The Bayes function in this cell gives no error."


def _unknown_handles(arguments: Sequence[Given]) -> set[str]:
    from bayes_xl.functions import store

    first_rows = (argument.rows[0] for argument in arguments if argument)
    first_columns = ([row[0] for row in argument.rows] for argument in arguments if argument)
    texts = {cell for cells in chain(first_rows, first_columns) for cell in cells if isinstance(cell, str)}
    return {text for text in texts if store.HANDLE.fullmatch(text) and not store.knows(text)}
