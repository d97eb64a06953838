"""Where the table is in a range: under any title, between empty rows and columns, above any footnote."""

from collections.abc import Sequence
from dataclasses import field, replace
from functools import partial
from itertools import islice

import numpy as np

from bayes_xl import limits
from bayes_xl.errors import DataError
from bayes_xl.immutable import immutable
from bayes_xl.table import numerals
from bayes_xl.table.cells import Cell, Range, is_empty
from bayes_xl.table.column import Cells, Column, is_missing, show

_TOP = 60  # rows in which the header is looked for
HEADERLESS = "y"


@immutable
class Layout:
    columns: list[Column]  # one with no header has the name ""
    notes: list[str]
    headerless: bool = False
    top: int = 0  # the line under the header
    titles: dict[str, str] = field(default_factory=dict)  # texts above the header, and why each is no column


def is_word(cell: Cell) -> bool:
    return isinstance(cell, str) and not is_missing(cell) and not numerals.is_value(cell)


def headings(rows: Sequence[Sequence[Cell]], down: int) -> list[bool]:
    """Which of a row's cells could be headers: words, and a "yes" or "no" over a number."""
    below = rows[min(down + 1, len(rows) - 1)]
    return [
        is_word(cell) or (str(cell).strip().casefold() in ("yes", "no") and type(under) in (int, float))
        for cell, under in zip(rows[down], below, strict=True)
    ]


def trimmed(cells: Range) -> Sequence[Sequence[Cell]]:
    """The rows up to the last that holds anything. A whole-column reference has a million more."""
    rows, end = cells.rows, len(cells.rows)
    while end and all(map(is_empty, rows[end - 1])):
        last, end = rows[end - 1], end - 1
        while end >= 1024 and rows[end - 1024 : end].count(last) == 1024:
            end -= 1024
    return rows[:end]


def lay_out(cells: Range, header: tuple[int, bool] | None = None) -> Layout:
    """The columns of the table in a range.

    A caller that knows better gives the table's first row, and whether that is a header. Any columns without
    a header are then numbered.
    """
    rows = trimmed(cells)
    if not rows:
        return Layout([], [])
    limits.refuse_above(
        len(rows) - 1, limits.ROWS, "The data have {} rows", "Fit a sample, or counts of like rows."
    )
    top, has_header = header or (top := header_row(rows), any(headings(rows, top)))
    start = top + has_header
    body, lines = rows[start:], np.arange(start, len(rows))
    columns: list[Column] = []
    for across, title in enumerate(rows[top]):
        name = show(title) if has_header else ""
        column = Column(
            name, Cells.of([row[across] for row in body]), lines, partial(cells.place, across=across)
        )
        if name or not column.blank.all():
            columns.append(
                replace(column, name=f"column {len(columns) + 1}") if header and not name else column
            )
    if not (has_header or header):
        if len(columns) != 1:
            raise DataError(
                f"The data have no header row: they start with values, in {cells.place(top)}. "
                "Include the row of column names in the range, or add one."
            )
        return Layout([replace(columns[0], name=HEADERLESS)], [], True, start)
    layout = _without_filler(columns) if len(lines) else Layout(columns, [])
    return replace(layout, top=start, titles=_titles(cells, top))


def _titles(cells: Range, header: int) -> dict[str, str]:
    """A header over a row of units, or over a slip, looks like a title. A model that names it is told so."""
    return {
        show(title): (
            f'"{show(title)}" was taken for a title, as the text "{show(cells.rows[header][across])}" '
            f"is under it, in {cells.place(header, across)}. Put a number there, or remove that row."
        )
        for row in cells.rows[:header]
        for across, title in enumerate(row)
        if is_word(title)
    }


def header_row(rows: Sequence[Sequence[Cell]]) -> int:
    """The first row that holds anything, unless that and any others are titles above a better header."""
    filled_rows = (down for down, row in enumerate(rows) if not all(map(is_empty, row)))
    top = list(islice(filled_rows, _TOP)) or [0]
    filled = {down: [cell for cell in rows[down] if not is_empty(cell)] for down in top}
    usual = np.median([len(filled[down]) for down in top[len(top) // 2 :]])
    header = top[0]
    for position, down in enumerate(top[:-1]):
        below = [rows[later] for later in top[position + 1 :]]
        words = [across for across, is_heading in enumerate(headings(rows, down)) if is_heading]
        over_numbers = any(_mostly_values([row[across] for row in below]) for across in words)
        recurs = any(row[across] == rows[down][across] for across in words for row in below)
        if not over_numbers and len(words) < len(filled[down]) > usual / 2:
            is_set_apart = not position and top[1] > down + 1
            if not (is_set_apart or show(filled[down][0]).endswith(":")):
                break  # the data have begun
        elif words and (over_numbers or not recurs):
            gaps = (down - above > position - index for index, above in enumerate(top[:position]))
            titles = zip(top[:position], gaps, strict=True)
            if all(_is_title(rows[above], rows[down], gap, over_numbers) for above, gap in titles):
                header = down
    return header


def _mostly_values(cells: list[Cell]) -> bool:
    filled = [cell for cell in cells if not is_missing(cell)]
    return 2 * sum(map(is_word, filled)) < len(filled)


def _is_title(row: Sequence[Cell], header: Sequence[Cell], gap_below: bool, over_numbers: bool) -> bool:
    used, named = (
        [across for across, cell in enumerate(cells) if not is_empty(cell)] for cells in (row, header)
    )
    is_plain = over_numbers and all(is_word(header[across]) for across in named)
    is_short = len(used) < len(named) if is_plain else 2 * len(used) <= len(named)
    if is_short and used != named[1:]:  # R leaves the first header empty
        return True
    first = show(row[used[0]])
    is_caption = first.endswith(":") or first.startswith("#") or len(used) == 1
    return over_numbers and (gap_below or is_caption)


def _without_filler(columns: list[Column]) -> Layout:
    """Leaves out empty rows, repeats of the header, and notes under the table."""
    counts = np.sum([~column.cells.where(is_empty) for column in columns], axis=0)
    if len(columns) == 1:  # here a gap is a missing value
        keep = np.arange(len(counts)) >= counts.argmax()
        return Layout([columns[0].take(np.flatnonzero(keep))], [])
    keep = (counts > 0) & ~_repeated_headers(columns)
    notes = []
    if footnotes := _footnotes(columns, counts):
        row, column = footnotes
        keep[row:] = False
        notes.append(f"The text under the table, from {column.place(row)} on, was left out.")
    if not keep.all():
        columns = [column.take(np.flatnonzero(keep)) for column in columns]
    return Layout(columns, notes)


def _repeated_headers(columns: list[Column]) -> np.ndarray:
    repeats = np.ones(len(columns[0]), bool)
    for column in columns:
        if column.name and repeats.any():
            repeats &= column.cells.where({column.name}.__contains__)
    return repeats


def _footnotes(columns: list[Column], counts: np.ndarray) -> tuple[int, Column] | None:
    """Where lone texts begin that an empty row sets apart from the table's end."""
    found = None
    for row in range(len(counts) - 1, max(len(counts) - _TOP, 0), -1):
        if not counts[row]:
            continue
        column = next(column for column in columns if not is_empty(column.cells[row]))
        if counts[row] > 1 or not is_word(column.cells[row]):
            break
        if not counts[row - 1]:
            found = row, column
    return found
