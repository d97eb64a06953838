"""One column of data, read as numbers or as labels only when a model asks."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from bayes_xl.errors import DataError
from bayes_xl.immutable import immutable
from bayes_xl.table import numerals
from bayes_xl.table.cells import Cell, CellError

_MISSING = frozenset({"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>"})
_INVISIBLE = re.compile("[\0\u200b\ufeff]")  # these come along with text from web pages and databases
NUMERAL = re.compile(r"[-+]?(?:[0-9]{1,15}(?:\.[0-9]*)?|\.[0-9]+)")
_DASH = re.compile(r"[-–—−‒.…?*_/ ]+")
_STRAYS = 0.1  # the share of a label's rows that may be in another case by mistake


class Labels(NamedTuple):
    codes: np.ndarray  # positions in `names`; -1 where blank
    names: tuple[str, ...]


def is_missing(cell: Cell) -> bool:
    return cell is None or (isinstance(cell, str) and cell.strip() in _MISSING)


def show(cell: Cell) -> str:
    """A cell as its owner sees it, without stray spaces."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) <= 2**53 else f"{cell:.15g}"
    if isinstance(cell, str) and cell.isascii() and cell.isidentifier():  # most names and labels
        return str(cell)
    text = "" if cell is None else _INVISIBLE.sub("", str(cell))
    return unicodedata.normalize("NFC", " ".join(text.split()))


def label_key(label: Cell) -> str:
    """What two labels must share to be the same label."""
    if type(label) is str and label.isascii() and label.isdigit() and label[0] != "0" and len(label) < 16:
        return label  # as are most codes of many groups
    text = show(label)
    return show(float(text)) if NUMERAL.fullmatch(text) else text.casefold()


def _is_ordinary_word(text: str) -> bool:
    """Whether the text is like East, east or EAST, rather than a code such as Aa, mM or AaBb."""
    is_long = sum(map(str.isalpha, text)) > 3 or numerals.is_value(text)
    return is_long and text in (text.lower(), text.upper(), text.title(), text.capitalize())


def _are_short_integers(values: np.ndarray) -> bool:
    return bool(((np.abs(values) < 1e15) & (values == np.round(values))).all())


def _distinct(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List the distinct values in order, and find each value among them. Small codes need no sorting."""
    if not (len(values) and _are_short_integers(values) and np.ptp(values) < 4 * len(values)):
        return np.unique(values, return_inverse=True)
    offsets = (values - (least := values.min())).astype(np.int64)
    is_used = np.bincount(offsets) > 0
    return np.flatnonzero(is_used) + least, (is_used.cumsum() - 1)[offsets]


@immutable(eq=False)
class Cells:
    """Plain numbers with NaN for blanks; or, with `distinct`, each row's position in that."""

    values: np.ndarray
    distinct: tuple[Cell, ...] | None = None

    @classmethod
    def of(cls, cells: list[Cell]) -> Self:
        if set(map(type, cells)) <= {float, int, type(None)}:
            return cls(np.array(cells, dtype=float))
        positions = {cell: position for position, cell in enumerate(dict.fromkeys(cells))}
        return cls(np.fromiter(map(positions.__getitem__, cells), np.int64, len(cells)), tuple(positions))

    def __getitem__(self, row: int) -> Cell:
        if self.distinct is not None:
            return self.distinct[self.values[row]]
        return None if np.isnan(self.values[row]) else float(self.values[row])

    def take(self, rows: np.ndarray) -> "Cells":
        if self.distinct is None:
            return Cells(self.values[rows])
        used, codes = _distinct(self.values[rows])
        return Cells(codes, tuple(self.distinct[position] for position in used.tolist()))

    def where(self, test: Callable[[Cell], bool]) -> np.ndarray:
        """The rows that pass `test`, which must be false of numbers."""
        if self.distinct is None:
            return np.isnan(self.values) if test(None) else np.zeros(len(self.values), bool)
        return np.fromiter(map(test, self.distinct), bool, len(self.distinct))[self.values]


@immutable(eq=False)
class Column:
    name: str
    cells: Cells
    lines: np.ndarray  # each row's position in what the user gave
    locate: Callable[[int], str] | None = None  # such a position's place

    @classmethod
    def of(cls, name: str, cells: Cells) -> Self:
        return cls(name, cells, np.arange(len(cells.values)))

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: np.ndarray) -> "Column":
        return replace(self, cells=self.cells.take(rows), lines=self.lines[rows])

    def place(self, row: int) -> str:
        line = int(self.lines[row])
        return self.locate(line) if self.locate else f'row {line + 1} of "{self.name}"'

    def shown(self, row: int) -> str:
        return show(self.cells[row])

    @cached_property
    def blank(self) -> np.ndarray:
        return self.cells.where(is_missing)

    @cached_property
    def words(self) -> np.ndarray:
        """The rows whose text is no number, date, yes or no."""
        if self.cells.distinct is None:
            return np.zeros(len(self), bool)
        try:
            return np.isnan(self.values) & ~self.blank & ~self._errors
        except numerals.Ambiguous:
            return self.cells.where(
                lambda cell: isinstance(cell, str) and not is_missing(cell) and not numerals.is_value(cell)
            )

    @property
    def is_text(self) -> bool:
        return bool(self.words.any())

    def numbers(self) -> np.ndarray:
        """The column as read-only numbers, NaN where blank. Words, errors and ambiguous text are refused."""
        self._refuse_errors()
        if self.is_text:
            raise self._refusal(int(self.words.argmax()), "which is not a number. Put a number there.")
        try:
            values = self.values
        except numerals.Ambiguous as doubt:
            row = int(self.cells.where({doubt.text}.__contains__).argmax())
            raise self._refusal(row, str(doubt)) from None
        if np.isinf(values).any():
            raise self._refusal(int(np.isinf(values).argmax()), "which is not finite. Put a number there.")
        (shared := values.view()).flags.writeable = False
        return shared

    def labels(self) -> Labels:
        """The column as groups: numbers in numeric order, then text in alphabetical order."""
        self._refuse_errors()
        return self._labels

    @cached_property
    def _labels(self) -> Labels:
        filled, codes = np.flatnonzero(~self.blank), np.full(len(self), -1, np.int64)
        distinct, kinds = _distinct(self.cells.values[filled])
        if self.cells.distinct is None and _are_short_integers(distinct):  # each is its own key, in order
            codes[filled] = kinds
            return Labels(codes, tuple(map(str, distinct.astype(np.int64).tolist())))
        firsts = np.full(len(distinct), len(self))
        np.minimum.at(firsts, kinds, filled)
        rows = firsts.tolist()
        keys = [label_key(self.cells[row]) for row in rows]
        self._refuse_merging(keys, rows, np.bincount(kinds).tolist())
        self._refuse_dashes(rows)
        first_row = dict(sorted(zip(keys, rows, strict=True), key=lambda pair: -pair[1]))
        try:
            values = np.nan_to_num(self.values, nan=np.inf)
        except numerals.Ambiguous:
            values = np.zeros(len(self))
        if self.is_text:  # "no" is then a word like any other
            values[self.cells.where(lambda cell: isinstance(cell, str) and cell.strip().isalpha())] = np.inf
        order = sorted(first_row, key=lambda key: (values[first_row[key]], unicodedata.normalize("NFD", key)))
        position = {key: code for code, key in enumerate(order)}
        codes[filled] = np.array([position[key] for key in keys], np.int64)[kinds]
        return Labels(
            codes, tuple(key if NUMERAL.fullmatch(key) else self.shown(first_row[key]) for key in order)
        )

    @cached_property
    def values(self) -> np.ndarray:
        """The column's numbers, with NaN wherever it has none. May raise `numerals.Ambiguous`."""
        distinct = self.cells.distinct
        if distinct is None:
            return self.cells.values
        texts = [cell for cell in distinct if isinstance(cell, str) and not is_missing(cell)]
        numbers = (cell for cell in distinct if isinstance(cell, int | float))
        read: dict[Cell, float] = dict(zip(texts, numerals.read_texts(texts, numbers), strict=True))
        values = [cell if isinstance(cell, int | float) else read.get(cell, np.nan) for cell in distinct]
        return np.array(values, dtype=float)[self.cells.values]

    @cached_property
    def counts(self) -> np.ndarray:
        """The column as counts, with NaN where it has no number. A count such as 12,040 has no decimals."""
        if self.cells.distinct is None:
            return self.cells.values
        cells = [
            numerals.grouped(cell) or cell if isinstance(cell, str) else cell for cell in self.cells.distinct
        ]
        try:
            return replace(self, cells=Cells(self.cells.values, tuple(cells))).values
        except numerals.Ambiguous:
            return np.full(len(self), np.nan)

    @cached_property
    def _errors(self) -> np.ndarray:
        return self.cells.where(lambda cell: isinstance(cell, CellError))

    def _refuse_merging(self, keys: list[str], rows: list[int], counts: list[int]) -> None:
        """Refuse spellings of one key that may be different labels: 1.1 and 1.10, or AA and Aa.

        Case doesn't count in an ordinary word. In a code, it is a slip only if the other spellings are rare.
        """
        if len(set(keys)) == len(keys):
            return
        spellings: dict[str, Counter[str]] = defaultdict(Counter)
        first: dict[str, int] = {}
        for key, row, count in zip(keys, rows, counts, strict=True):
            if isinstance(self.cells[row], str):
                spellings[key][self.shown(row)] += count
                first.setdefault(self.shown(row), row)
        for key, counted in spellings.items():
            (usual, most), *rare = counted.most_common()
            is_slip = not rare or rare[0][1] == 1 or most >= (1 - _STRAYS) * counted.total()
            if rare and (NUMERAL.fullmatch(key) or not (is_slip or all(map(_is_ordinary_word, counted)))):
                raise self._refusal(
                    first[rare[0][0]],
                    f'and "{usual}" in {self.place(first[usual])}. If they are one label, spell them alike. '
                    "If not, rename one, as with a letter before it.",
                )

    def _refuse_dashes(self, rows: list[int]) -> None:
        """Refuse numbers that only a dash or the like turns into labels: it may mean 0, or missing."""
        words = [row for row in rows if self.words[row]]
        only_dashes = words and all(_DASH.fullmatch(self.shown(row)) for row in words)
        if only_dashes and any(numerals.is_number(self.shown(row)) for row in rows):
            raise self._refusal(
                min(words), "among numbers. Put 0 in such cells, or clear them if the value is missing."
            )

    def _refuse_errors(self) -> None:
        if self._errors.any():
            row = int(self._errors.argmax())
            reason = getattr(self.cells[row], "message", "") or "Mend that error, or clear the cell."
            raise DataError(f'The column "{self.name}" has {self.shown(row)} in {self.place(row)}. {reason}')

    def _refusal(self, row: int, problem: str) -> DataError:
        return DataError(
            f'The column "{self.name}" has "{self.shown(row)[:60]}" in {self.place(row)}, {problem}'
        )
