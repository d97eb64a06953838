"""Scalar functions over ranges, as Excel does it: each cell has its own result or its own error."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from bayes_xl import limits
from bayes_xl.distributions.values import Rule
from bayes_xl.errors import OptionError
from bayes_xl.functions.arguments.coerce import cell_number
from bayes_xl.immutable import immutable
from bayes_xl.table.cells import Block, Cell, CellError, Range, is_empty

_PLAIN = {float, int, bool}
_LOGICALS = {"TRUE": 1.0, "FALSE": 0.0}
_UNMATCHED = CellError("#N/A", "The ranges differ in size. Make them match, or use a single value.")


class OutOfRangeError(OptionError):
    """A number that its argument doesn't allow."""

    excel_code = "#NUM!"


@immutable
class Operand:
    """One argument: a number, or a matrix of them. The other two hold an error or None for each cell."""

    values: Any
    errors: np.ndarray | None = None  # those that the cells hold
    refusals: np.ndarray | None = None  # cells that are no numbers


def operand(given: Range, name: str, blank: float | None, logical: bool = False) -> Operand:
    """Read an argument's cells as numbers. `blank` is what a blank cell stands for, if anything."""
    shape = given.shape
    if shape == (1, 1) and type(only := given.rows[0][0]) in _PLAIN:
        return Operand(np.float64(only))  # type: ignore[arg-type]
    cells = list(chain.from_iterable(given.rows))
    if set(map(type, cells)) <= _PLAIN:
        return Operand(np.array(cells, dtype=float).reshape(shape))
    values, errors, refusals = np.zeros(len(cells)), np.full(len(cells), None), np.full(len(cells), None)
    for at, cell in enumerate(cells):
        value = cell if type(cell) is float else blank if cell is None else _read(cell, logical)
        if value is not None:
            values[at] = value
        elif isinstance(cell, CellError):
            errors[at] = cell
        else:
            refusals[at] = _refusal(cell, name, logical)
    return Operand(values.reshape(shape), errors.reshape(shape), refusals.reshape(shape))


def _read(cell: Cell, logical: bool) -> float | None:
    return _LOGICALS.get(cell.strip().upper()) if logical and isinstance(cell, str) else cell_number(cell)


def _refusal(cell: Cell, name: str, logical: bool) -> CellError:
    wanted, found = "TRUE or FALSE" if logical else "a number", "a blank" if is_empty(cell) else f'"{cell}"'
    return CellError("#VALUE!", f'The argument "{name}" must be {wanted}, not {found}.')


def apply(
    compute: Callable[..., Any], rules: Callable[..., list[Rule]], operands: Sequence[Operand]
) -> Block:
    """Compute a function of the operands cell by cell.

    `compute` sees only the cells that keep `rules`. Both take an array or a number for each operand. The
    leftmost error that a cell is given wins, then #VALUE! for what is no number, then #NUM! for a rule.
    """
    shape = _common_shape(operands)
    arrays = [_stretched(each.values, shape, 0.0) for each in operands]
    with np.errstate(all="ignore"):
        broken = [
            (~holds, CellError("#NUM!", message)) for holds, message in rules(*arrays) if not _all(holds)
        ]
    failures = [*_given_failures(operands, shape), *broken]
    if not failures:
        result = compute(*arrays)
        return [[float(result)]] if np.ndim(result) == 0 else np.broadcast_to(result, shape).tolist()
    cells, good = np.full(shape, None), np.full(shape, True)
    for where, error in reversed(failures):
        cells = np.where(where, np.asarray(error, dtype=object), cells)
        good &= ~where
    if good.any():
        kept = (x if np.ndim(x) == 0 else np.broadcast_to(x, shape)[good] for x in arrays)
        cells[good] = np.broadcast_to(compute(*kept), int(good.sum())).astype(object)
    return cells.tolist()


def choose(flag: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
    """Choose between two results by a logical argument, computing only what some cell wants."""
    if np.ndim(flag) == 0:
        return if_true() if flag else if_false()
    if flag.all() or not flag.any():
        return np.broadcast_arrays(choose(flag.flat[0], if_true, if_false), flag)[0]
    return np.where(flag, if_true(), if_false())


def _all(holds: Any) -> bool:
    return bool(holds.all() if holds.ndim else holds)  # a tenth of the time, for a single cell


def _common_shape(operands: Sequence[Operand]) -> tuple[int, int]:
    shapes = [each.values.shape or (1, 1) for each in operands]
    rows, columns = map(max, zip(*shapes, strict=True))
    limits.refuse_above(rows * columns, limits.SPILL_CELLS, "The result has {} cells", "Use smaller ranges.")
    return rows, columns


def _stretched(array: Any, shape: tuple[int, int], filler: Any) -> Any:
    """One row or column repeats. Any other range that falls short is filled out."""
    if array.ndim == 0:
        return array
    missing = [(0, 0 if size == 1 else full - size) for size, full in zip(array.shape, shape, strict=True)]
    return np.pad(array, missing, constant_values=filler) if missing != [(0, 0), (0, 0)] else array


def _given_failures(operands: Sequence[Operand], shape: tuple[int, int]) -> list[tuple[Any, Any]]:
    """Where cells fail before any rule, and with what, in order of precedence."""
    errors, refusals = [], []
    for each in operands:
        if each.errors is not None:
            errors.append(_stretched(each.errors, shape, _UNMATCHED))
            refusals.append(_stretched(each.refusals, shape, None))
        elif _stretched(each.values, shape, 0.0) is not each.values:
            errors.append(_stretched(np.full(each.values.shape, None), shape, _UNMATCHED))
    return [(where, cells) for cells in errors + refusals if (where := cells.astype(bool)).any()]
