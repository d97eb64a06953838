"""Cells at the foot of a list whose formulas sum the list up, as =AVERAGE(A2:A20) in A21 does."""

from dataclasses import replace

import numpy as np

from bayes_xl.errors import BayesError, CancelledError, listing
from bayes_xl.functions.arguments import lists
from bayes_xl.regression.hypotheses.summaries import left_out, possible_foot
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.source import Source
from bayes_xl.table import Column
from bayes_xl.table.cells import Range


def without_summary_formulas(given: Range, name: str, book: Source | None) -> tuple[Column, list[str]]:
    """Read a list with blanks in place of such cells, and give a sentence that names them.

    Reading a sheet's formulas is slow, so the host is asked only where the numbers could be summaries.
    """
    column, origin, (_, width) = lists.column(given, name), given.origin, given.shape
    if book is None or origin is None or not len(foot := possible_foot(column)):
        return column, []
    from bayes_xl.sheet.translation.precedents import Precedents
    from bayes_xl.sheet.translation.workbook import Workbook

    def cell(at: int) -> Area:
        corner = Area(origin.sheet, origin.row, origin.column, origin.row, origin.column)
        return corner.moved(*divmod(int(at), width))

    numbers = np.flatnonzero(np.isfinite(column.values))
    above = cell(numbers[0]).span(cell(numbers[numbers < foot[0]][-1]))
    found: list[int] = []
    try:
        precedents = Precedents(Workbook(book), ())
        for at in foot.tolist():
            summed = [above, *map(cell, found)]  # a margin of error may read only the STDEV above it
            if any(area.overlap(each) == each for area in precedents.read_by(cell(at)) for each in summed):
                found.append(at)
    except CancelledError:
        raise
    except BayesError:  # as when the sheet hides its formulas, so the numbers alone must tell
        found = []
    if not found:
        return column, []
    rows = [list(row) for row in given.rows]
    for at in found:
        rows[at // width][at % width] = None
    return lists.column(replace(given, rows=rows), name), [
        left_out(listing(map(column.place, found), most=4))
    ]
