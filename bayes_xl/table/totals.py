"""Totals rows. A row's label and its arithmetic each give up to two points: three are sure, two a doubt."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import islice
from math import prod
from typing import Literal, NamedTuple

import numpy as np

from bayes_xl.errors import DataError, listing
from bayes_xl.table.arithmetic import Chance, Statistic, best_chance, points, row_chance, subtotals
from bayes_xl.table.column import Column, show
from bayes_xl.table.layout import is_word
from bayes_xl.table.numerals import Ambiguous, is_number

TotalsChoice = Literal["keep", "drop"]  # what to do with doubtful rows
AS_OPTION = "the option totals={}"  # how a refusal spells that choice, unless its caller has another way
_DOUBTFUL, _SURE = 2, 3
_FOOT = 6  # rows
_TOTAL = (
    r"(?:sub-?)?totals?|sum|summe|gesamt(?:ergebnis|summe)?|ergebnis|totaal|totale|totalt|somme|suma"
    r"|итого|合計|合计"
)
_PLAINLY_TOTAL = re.compile(rf"(?:\S+ ){{0,2}}(?:{_TOTAL})(?: [\d(].*)?:?")
_STATISTICS: dict[str, Statistic] = {
    rf"{_TOTAL}|overall|^all": np.sum,
    r"average|avg|mean|mittelwert|durchschnitt|moyenne|promedio": np.mean,
    r"median": np.median,
    r"se|sem|std\.? ?err(?:or)?|standard error": lambda x: x.std() / np.sqrt(max(x.size - 1, 1)),
    r"s\.?d|std?\.? ?dev|std|standard deviation": lambda x: x.std(ddof=x.size > 1),
    r"var|variance": lambda x: x.var(ddof=x.size > 1),
    r"count|^n(?=:?$)": np.size,
    r"min|minimum": np.min,
    r"max|maximum": np.max,
}
_NAMED = re.compile(rf"(?<![^ ])(?:{'|'.join(f'({words})' for words in _STATISTICS)})(?![^ .:])")


class _Label(NamedTuple):
    """A label that names a statistic."""

    column: Column
    rows: list[int]
    statistic: Statistic
    is_plain: bool  # as "Total" and "East total" are, if they occur once


class DoubtfulTotalsError(DataError):
    """A row may be a total or data, and only the user knows which."""


def without_totals(
    columns: list[Column], choice: TotalsChoice | None, how: str = AS_OPTION, are_scenarios: bool = False
) -> tuple[list[Column], list[str]]:
    """The columns without their totals rows, and a sentence that names those.

    Among scenarios, such as rows to predict, an average may be meant, so only a plain total counts.
    """
    with np.errstate(all="ignore"):
        found = _Search(columns, are_scenarios).run() if columns and len(columns[0]) > 2 else {}
    doubts = (f'"{at.shown(row)}" in {at.place(row)}' for row, (score, at) in found.items() if score < _SURE)
    if not (choice or are_scenarios) and (cells := listing(doubts, most=6)):
        raise DoubtfulTotalsError(
            f"Each row named here may be a totals row, not data: {cells}. Add {how.format('drop')} to leave "
            f"such rows out, or {how.format('keep')} to use them."
        )
    if not (rows := [row for row, (score, _) in found.items() if score >= _SURE or choice == "drop"]):
        return columns, []
    places = listing((found[row][1].place(row) for row in rows), most=4)
    note = f"The totals row at {places} was" if len(rows) == 1 else f"The totals rows at {places} were"
    kept = np.delete(np.arange(len(columns[0])), rows)
    while len(kept) and all(column.blank[kept[-1]] for column in columns):  # the gap above a total
        kept = kept[:-1]
    return [column.take(kept) for column in columns], [f"{note} left out."]


class _Search:
    def __init__(self, columns: list[Column], plain_only: bool) -> None:
        self.columns, self.rows, self.plain_only = columns, len(columns[0]), plain_only
        ends = [*range(min(self.rows, 5)), -1]  # a look at these spares reading every column of labels
        numeric = (c for c in columns if c.cells.distinct is None or any(is_number(c.shown(x)) for x in ends))
        self.numbers = list(map(_numbers, numeric))
        self.has_number = ~np.all([np.ones(self.rows, bool), *map(np.isnan, self.numbers)], axis=0)
        self.labels = [label for column in columns for label in _labels(column, self.has_number)]
        texts = [column for column in columns if any(map(is_word, column.cells.distinct or ()))]
        self.label_column = (texts or columns)[0]
        wordless = np.all([self.has_number, *(column.blank for column in texts)], axis=0)
        if texts and wordless.sum() > 1:  # a blank that recurs is judged as a recurring "Subtotal" is
            self.labels.append(_Label(self.label_column, np.flatnonzero(wordless).tolist(), np.sum, False))
        self.found: dict[int, tuple[int, Column]] = {}

    def run(self) -> dict[int, tuple[int, Column]]:
        """The points of each row that has two or more, in order, and the column to name it by."""
        self._score_labelled({row for label in self.labels for row in label.rows})
        while not self.plain_only and self._score_unlabelled():  # subtotals, then totals of those
            pass
        self._score_labelled(set(self.found))  # again, now that it is known which rows are data
        last, rows = max(self.found, default=0), self._data(self.found)
        if (rows < last).sum() > 1 and row_chance(
            self.numbers, last, rows[rows < last], np.sum, True
        ) is not None:
            # What follows the grand total, such as a budget, may be no data either.
            self.found |= {row: (_DOUBTFUL, self._first_cell(row)) for row in rows[rows > last].tolist()}
        return dict(sorted(self.found.items()))

    def _data(self, aside: Collection[int]) -> np.ndarray:
        is_data = self.has_number.copy()
        is_data[list(aside)] = False
        return np.flatnonzero(is_data)

    def _score_labelled(self, aside: set[int]) -> None:
        data, marks = self._data(aside), np.array(sorted(aside))
        is_lone = sum(label.is_plain for label in self.labels) == 1
        for column, rows, statistic, is_plain in self.labels:
            # A lone "Total" in the midst of a table is as likely a name, such as the oil company's.
            is_plain &= not (is_lone and 0 < rows[0] < self.rows - _FOOT)
            if rows[0] not in aside or (self.plain_only and not is_plain):
                continue
            recurs = len(rows) > 1
            each = (best_chance(self.numbers, row, data, marks, statistic, not recurs) for row in rows)
            chances = list(islice(each, 40))
            if recurs and 2 * sum(x is not None and x < 1 for x in chances) < len(chances):
                continue  # a category, such as total and partial knee replacements
            chances += each
            together = points(prod(x for x in chances if x is not None))
            for row, chance in zip(rows, chances, strict=True):
                is_apart = self._follows_gap(row) or (statistic is not np.sum and {row - 1, row + 1} & aside)
                label = 1 + bool(is_plain or (recurs if chance is None else is_apart))
                score = label + (0 if chance is None else together)
                if score > self.found.get(row, (_DOUBTFUL - 1,))[0]:
                    self.found[row] = score, self._first_cell(row) if column.blank[row] else column

    def _score_unlabelled(self) -> bool:
        """Score the rows that arithmetic alone points to, and say whether there were several."""
        if len(rows := self._data(self.found)) < 3:
            return False
        chances: dict[int, Chance] = dict.fromkeys(subtotals(self.numbers, rows), 0.0)
        for row, others in () if chances else ((int(rows[-1]), rows[:-1]), (int(rows[0]), rows[1:])):
            chances[row] = row_chance(self.numbers, row, others, None, self._is_unlabelled(row))
        scores = {row: self._is_unlabelled(row) + points(chance) for row, chance in chances.items()}
        totals = {row: (score, self._first_cell(row)) for row, score in scores.items() if score >= _DOUBTFUL}
        self.found |= totals
        return len(totals) > 1

    def _is_unlabelled(self, row: int) -> bool:
        """Whether the row has no word, and either lacks the label that others have or follows a gap."""
        has_word = any(is_word(column.cells[row]) for column in self.columns)
        return not has_word and bool(self.label_column.blank[row] or self._follows_gap(row))

    def _follows_gap(self, row: int) -> bool:
        is_skipped = self.columns[0].lines[row] > self.columns[0].lines[row - 1] + 1
        return row > 0 and bool(is_skipped or all(column.blank[row - 1] for column in self.columns))

    def _first_cell(self, row: int) -> Column:
        return min(self.columns, key=lambda column: (not is_word(column.cells[row]), column.blank[row]))


def _numbers(column: Column) -> np.ndarray:
    try:
        is_infinite = np.isinf(column.values)
        return np.where(is_infinite, np.nan, column.values) if is_infinite.any() else column.values
    except Ambiguous:
        return column.counts


def _labels(column: Column, has_number: np.ndarray) -> Iterator[_Label]:
    texts = (x.lower() if isinstance(x, str) and len(x) < 60 else "" for x in column.cells.distinct or ())
    named = {code: match for code, text in enumerate(texts) if (match := _NAMED.search(text))}
    rows = defaultdict(list)
    for row in np.flatnonzero(np.isin(column.cells.values, list(named)) & has_number) if named else ():
        rows[named[column.cells.values[row]]].append(int(row))
    for match, found in rows.items():
        is_plain = len(found) == 1 and bool(_PLAINLY_TOTAL.fullmatch(show(match.string)))
        yield _Label(column, found, list(_STATISTICS.values())[(match.lastindex or 1) - 1], is_plain)
