"""Named numbers, vectors and matrices that go with a table."""

from functools import partial

import numpy as np

from bayes_xl.errors import DataError
from bayes_xl.immutable import immutable
from bayes_xl.table.cells import Range, is_empty
from bayes_xl.table.column import Cells, Column, show
from bayes_xl.table.layout import is_word, trimmed


@immutable(eq=False)
class Extra:
    name: str
    values: np.ndarray  # of 0, 1 or 2 dimensions
    labels: tuple[str, ...] | None = None  # a matrix's headers


def complete_numbers(column: Column) -> np.ndarray:
    values = column.numbers()
    if column.blank.any():
        place = column.place(int(column.blank.argmax()))
        raise DataError(f'"{column.name}" has a blank in {place}. Put a number there.')
    return values


def extra_from_range(name: str, cells: Range) -> Extra:
    """A cell, a row, a column or a matrix. Headers above, and labels to the left, aren't values."""
    rows = trimmed(cells)
    used = [across for across in range(cells.shape[1]) if not all(is_empty(row[across]) for row in rows)]
    if not used:
        raise DataError(f'The value of "{name}", at {cells.place()}, is blank. Put a number there.')
    columns = list(range(used[0], used[-1] + 1))
    top = [rows[0][across] for across in columns]
    side = [row[columns[0]] for row in rows]
    has_corner = len(rows) > 2 and [*map(show, top[1:])] == [*map(show, side[1:])] and _is_corner(top[0])
    has_header = len(rows) > 1 and (has_corner or all(is_word(cell) for cell in top[1:] or top))
    if has_corner or (len(columns) > 1 and all(is_word(cell) for cell in side[has_header:])):
        columns, top = columns[1:], top[1:]
    lines = np.arange(has_header, len(rows))
    parts = [
        Column(
            name,
            Cells.of([row[across] for row in rows[has_header:]]),
            lines,
            partial(cells.place, across=across),
        )
        for across in columns
    ]
    values = np.column_stack([complete_numbers(part) for part in parts]).squeeze()
    if not (has_header and values.ndim == 2):
        return Extra(name, values)
    return Extra(name, values, tuple(map(show, top)))


def _is_corner(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and (is_empty(cell) or is_word(cell)))
