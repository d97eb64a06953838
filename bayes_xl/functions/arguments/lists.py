"""Lists of numbers as people select them: down or across, with or without a heading, or as a whole column."""

from collections.abc import Callable, Sequence
from dataclasses import field, replace
from itertools import chain

import numpy as np

from bayes_xl.engines.options import Options
from bayes_xl.errors import DataError
from bayes_xl.functions.arguments import coerce
from bayes_xl.functions.spec import Given
from bayes_xl.immutable import immutable
from bayes_xl.table import Labels, label_key, layout, totals
from bayes_xl.table.cells import Cell, Range, is_empty
from bayes_xl.table.column import Cells, Column
from bayes_xl.table.totals import TotalsChoice


def is_word(cell: Cell) -> bool:
    """Whether the cell holds text that is no number."""
    return isinstance(cell, str) and bool(cell.strip()) and coerce.cell_number(cell) is None


is_heading = layout.is_word  # stricter: a date, a yes or an NA is no heading


@immutable
class _Part(Range):
    """Cells picked out of a range. `locate` gives a cell's place in that range."""

    locate: Callable[[int, int], str] = field(kw_only=True)

    def place(self, down: int = 0, across: int = 0) -> str:
        return self.locate(down, across)


def part(given: Range, rows: slice = slice(None), columns: slice = slice(None)) -> Range:
    """Some of a range, whose cells keep their addresses."""
    top, left, origin = rows.start or 0, columns.start or 0, given.origin
    kept = given.rows[rows]
    return _Part(
        kept if columns == slice(None) else [row[columns] for row in kept],
        origin and replace(origin, row=origin.row + top, column=origin.column + left),
        locate=lambda down, across: given.place(top + down, left + across),
    )


def turned(given: Range) -> Range:
    rows = list(zip(*given.rows, strict=True))
    return _Part(rows, given.origin, locate=lambda down, across: given.place(across, down))


def _without_rows(given: Range, rows: np.ndarray) -> Range:
    kept = np.delete(np.arange(len(given.rows)), rows).tolist()
    return _Part(
        [given.rows[down] for down in kept],
        given.origin,
        locate=lambda down, across: given.place(kept[down], across),
    )


def trimmed(given: Range) -> Range:
    """The range without the blank rows at its end."""
    return replace(given, rows=layout.trimmed(given))


def headed(given: Range, heading: Callable[[Cell], bool] = is_word) -> tuple[list[str], Range]:
    """The headings, if the range starts with any, and the cells after them."""
    given = trimmed(given)
    rows, columns = given.shape
    if rows == 1 and columns > 1 and heading(given.rows[0][0]) and given.rows[0].count(given.rows[0][0]) == 1:
        return [str(given.rows[0][0]).strip()], part(given, columns=slice(1, None))
    first = [cell for cell in given.rows[0] if not is_empty(cell)] if rows > 1 else []
    if first and all(map(heading, first)) and given.rows.count(given.rows[0]) == 1:
        return [str(cell or "").strip() for cell in given.rows[0]], part(given, slice(1, None))
    return [], given


def totals_choice(given: Given) -> TotalsChoice | None:
    """The argument that says whether to keep or drop doubtful totals rows."""
    return Options.read(totals=coerce.text(given, "totals", "").removeprefix("totals=") or None).totals


def without_totals(
    lists: Sequence[Range], choice: TotalsChoice | None, how: str
) -> tuple[list[Range], list[str]]:
    """Lists of one length without their totals, and a sentence that names those.

    They are judged together, so that they stay in step. `how` spells the choice, for a refusal.
    """
    parts, columns = [], []
    for given in map(trimmed, lists):
        rows, width = given.shape
        is_across = width > 2 and (rows == 1 or (rows == 2 and all(map(is_word, given.rows[0]))))
        down = turned(given) if is_across else given
        top = int(
            len(down.rows) > 1 and any(map(is_word, down.rows[0])) and not any(map(_is_number, down.rows[0]))
        )
        parts.append((down, top, is_across))
        columns += [
            column(part(down, slice(top, None), slice(at, at + 1)), "") for at in range(down.shape[1])
        ]
    columns = [each for each in columns if len(each) == len(columns[0])]
    kept, notes = totals.without_totals(columns, choice, how)
    if not notes:
        return list(lists), []
    left_out, results = np.setdiff1d(columns[0].lines, kept[0].lines), []
    for down, top, is_across in parts:
        rest = _without_rows(down, top + left_out) if len(down.rows) - top == len(columns[0]) else down
        results.append(turned(rest) if is_across else rest)
    return results, notes


def refuse_labelled_total(given: Range, name: str) -> None:
    """Refuse a plain total among hypotheses, whose rows must stay in step with other arguments."""
    columns = [column(part(given, columns=slice(at, at + 1)), name) for at in range(given.shape[1])]
    kept, notes = totals.without_totals(columns, None, are_scenarios=True)
    if notes:
        place = given.place(int(np.setdiff1d(columns[0].lines, kept[0].lines)[0]))
        raise DataError(f'In "{name}", {place} is in a totals row. Leave that out of the range.')


def _is_number(cell: Cell) -> bool:
    return coerce.cell_number(cell) is not None


def table(given: Range, name: str) -> np.ndarray:
    """A rectangle of numbers with no blank in it."""
    if not given.rows:
        raise DataError(f'The argument "{name}" holds no numbers.')
    numbers = coerce.matrix(given, name)
    refuse_unless(~np.isnan(numbers), given, name, "a number")
    return numbers


def line(given: Range, name: str) -> np.ndarray:
    """The numbers of one column or one row."""
    _refuse_wide(given, name)
    return coerce.numbers(given, name)


def _refuse_wide(given: Range, name: str) -> None:
    if min(given.shape) > 1:
        raise DataError(f'The argument "{name}" takes one column or one row, not {given.shape[1]:,} columns.')


def column(given: Range, name: str) -> Column:
    """One column or one row, to be read as a model reads its data."""
    _refuse_wide(given, name)
    cells = list(chain.from_iterable(given.rows))
    width = given.shape[1]
    return Column(name, Cells.of(cells), np.arange(len(cells)), lambda at: given.place(*divmod(at, width)))


def labels(given: Range, name: str) -> Labels:
    """The groups of one column or row, without the first cell if that is evidently a heading."""
    cells = column(trimmed(given), name)
    if len(cells) > 2 and cells.words[0]:
        rest = cells.take(np.arange(1, len(cells))).labels()
        sizes = np.bincount(rest.codes[rest.codes >= 0])
        at_top = given.origin is not None and given.origin.row == 0
        unique = label_key(cells.shown(0)) not in map(label_key, rest.names)
        others_recur = sizes[sizes > 1].sum() >= 0.75 * sizes.sum()
        if not any(map(is_word, rest.names)) or (at_top and unique and others_recur):
            return rest
    return cells.labels()


def refuse_unless(holds: np.ndarray, given: Range, name: str, wanted: str) -> None:
    """Names the first cell of `given` for which `holds` is false."""
    if holds.all():
        return
    down, across = divmod(int(holds.argmin()), given.shape[1])
    cell = given.rows[down][across]
    found = "blank" if is_empty(cell) else f"{cell:.15g}" if isinstance(cell, float) else cell
    where = f'In "{name}", {given.place(down, across)}' if holds.size > 1 else f'The argument "{name}"'
    raise DataError(f"{where} is {found}. It must be {wanted}.")
