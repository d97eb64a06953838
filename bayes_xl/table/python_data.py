"""Columns and extras from Python's containers, without importing pandas."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import date, time, timedelta
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from bayes_xl import limits
from bayes_xl.errors import DataError
from bayes_xl.table import numerals
from bayes_xl.table.cells import Cell, CellError
from bayes_xl.table.column import Cells, Column, show
from bayes_xl.table.extras import Extra, complete_numbers

_LONG = 200_000  # rows


def split(data: Any) -> tuple[list[Column], list[Extra]]:
    """The longest vectors are the columns."""
    if not (isinstance(data, Mapping) or (hasattr(data, "columns") and hasattr(data, "items"))):
        raise DataError(
            f'The data must be a DataFrame or a mapping such as {{"y": [1, 2]}}, not a {type(data).__name__}.'
        )
    given = [(show(str(name)), value, _array(str(name), value)) for name, value in data.items()]
    rows = max((len(array) for _, _, array in given if array.ndim == 1), default=0)
    limits.refuse_above(rows, limits.ROWS, "The data have {} rows", "Fit a sample, or counts of like rows.")
    lines = np.arange(rows)
    vectors = [(name, array) for name, _, array in given if array.shape == (rows,)]
    with ThreadPoolExecutor() as pool:  # most of a long column's time goes on getting fresh memory
        cells = (pool.map if rows > _LONG else map)(_cells, [array for _, array in vectors])
        columns = [Column(name, own, lines) for (name, _), own in zip(vectors, cells, strict=True)]
    return columns, [extra_from_python(name, value) for name, value, array in given if array.shape != (rows,)]


def column_from_python(name: str, value: Any) -> Column:
    return Column.of(name, _cells(_array(name, value)))


def extra_from_python(name: str, value: Any) -> Extra:
    array = _array(name, value)
    if array.ndim > 2:
        raise DataError(f'"{name}" has {array.ndim} dimensions. Give a number, a vector or a matrix.')
    column = Column(name, _cells(array.ravel()), np.arange(array.size), lambda at: f"element {at + 1}")
    headers = list(getattr(value, "columns", ()))
    labels = tuple(map(show, headers)) if headers and all(isinstance(text, str) for text in headers) else None
    return Extra(name, complete_numbers(column).reshape(array.shape), labels)


def _array(name: str, value: Any) -> np.ndarray:
    if isinstance(value, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(value), np.array(None), value.data.astype(object))
    try:
        array = np.asarray(value)
    except ValueError:
        raise DataError(f'The rows of "{name}" differ in length. Give a vector or a full matrix.') from None
    return np.asarray(value, dtype=object) if array.dtype.kind == "U" else array  # NumPy makes text of it all


def _cells(array: np.ndarray) -> Cells:
    kind = array.dtype.kind
    if kind == "f" or (kind in "iu" and np.abs(array).max(initial=0) <= 2**53):
        return Cells(array.astype(float))
    if kind in "Mm":
        start = np.datetime64("1899-12-30") if kind == "M" else np.timedelta64(0, "D")
        return Cells((array.astype(f"{kind}8[us]") - start) / np.timedelta64(1, "D"))
    items = array.tolist()
    return Cells.of(items if set(map(type, items)) <= {str, bool} else [_cell(item) for item in items])


def _cell(item: Any) -> Cell:
    if item is None or isinstance(item, str | bool | CellError):
        return item
    if isinstance(item, np.bool_):
        return bool(item)
    if isinstance(item, Integral) and abs(int(item)) > 2**53:  # an identifier: keep its digits
        return str(item)
    if isinstance(item, Real | Decimal):
        return None if math.isnan(item) else float(item)
    if str(item) == "NaT":
        return None
    return numerals.serial(item) if isinstance(item, date | time | timedelta) else str(item)
