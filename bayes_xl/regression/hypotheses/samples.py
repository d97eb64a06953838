"""The one or two samples of a test, from columns that may hold blanks, totals or labels."""

import numpy as np

from bayes_xl.errors import DataError, counted, listing
from bayes_xl.immutable import immutable
from bayes_xl.regression.hypotheses.summaries import without_summaries
from bayes_xl.table import Column, totals
from bayes_xl.table.totals import TotalsChoice


@immutable
class Samples:
    names: list[str]
    values: list[np.ndarray]
    notes: tuple[str, ...]  # what was left out


def read_samples(
    columns: list[Column], paired: bool, choice: TotalsChoice | None, groups: bool | None = None
) -> Samples:
    """Read a sample from each column, or split one column by the two labels of the other."""
    labels = _labels_among(columns, groups) if len(columns) == 2 and not paired else None
    if labels is None and not paired:
        parts = [_complete([column], choice, "blank") for column in columns]
        values = [kept.numbers() for (kept,), _ in parts]
        return Samples(
            [column.name for column in columns], values, tuple(n for _, notes in parts for n in notes)
        )
    if len(columns) != 2 or len(columns[0]) != len(columns[1]):
        found = " and ".join(counted(len(column), "cell") for column in columns)
        raise DataError(f"This needs two lists of one length that are in step, but has {found}.")
    kept, notes = _complete(columns, choice, "incomplete row")
    if labels is None:
        return Samples([column.name for column in kept], [column.numbers() for column in kept], notes)
    numbers, named = kept[::-1] if labels is columns[0] else kept
    codes, names = named.labels()
    if len(names) != 2:
        raise DataError(
            f'A t-test compares two groups, but "{named.name}" has {listing(names)}. Use BAYESANOVA.'
        )
    return Samples(list(names), [numbers.numbers()[codes == code] for code in (0, 1)], notes)


def _labels_among(columns: list[Column], groups: bool | None) -> Column | None:
    """Find the list that names each number's group. Two numbers, such as 0 and 1, may or may not be names."""
    for column in columns[::-1]:
        if column.words.sum() > np.count_nonzero(~column.blank) / 2:
            return column
    kinds = [len(np.unique(column.cells.values[~column.blank])) for column in columns]
    if groups:
        return columns[int(kinds[1] <= kinds[0])]
    if groups is None and min(kinds) == 2 < max(kinds) and len(columns[0]) == len(columns[1]) > 4:
        raise DataError(
            f'"{columns[kinds.index(2)].name}" has just two values, so it may name groups or be a sample. '
            "Add the option groups=TRUE if it names groups, or else groups=FALSE."
        )
    return None


def _complete(
    columns: list[Column], choice: TotalsChoice | None, gap: str
) -> tuple[list[Column], tuple[str, ...]]:
    """Leave out totals and rows with a blank, and say so. Blank rows at the end are no data."""
    end = np.flatnonzero(~np.all([column.blank for column in columns], axis=0)).max(initial=-1) + 1
    columns, notes = totals.without_totals([column.take(np.arange(end)) for column in columns], choice)
    columns, summaries = without_summaries(columns, choice)
    notes += summaries
    blank = np.any([column.blank for column in columns], axis=0)
    if blank.any():
        row = int(blank.argmax())
        first = next(column for column in columns if column.blank[row]).place(row)
        count = int(blank.sum())
        notes.append(f"{counted(count, gap)} {'were' if count > 1 else 'was'} left out, from {first}.")
    return [column.take(np.flatnonzero(~blank)) for column in columns], tuple(notes)
