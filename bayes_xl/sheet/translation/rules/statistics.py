"""Sums of squares and products, spreads and medians, made of the folds."""

from collections.abc import Sequence
from functools import partial, reduce

import numpy as np

from bayes_xl.sheet.evaluation import taking
from bayes_xl.sheet.syntax import Node
from bayes_xl.sheet.translation import operations as op
from bayes_xl.sheet.translation.mixed import Mixed, Traced, either
from bayes_xl.sheet.translation.rules import called
from bayes_xl.sheet.translation.rules.folds import cells_of, folded, joined, numbers_in, tally_of
from bayes_xl.sheet.translation.terms import Number, Term
from bayes_xl.sheet.translation.tracing import Tracing
from bayes_xl.sheet.values import NA, VALUE, ExcelError
from bayes_xl.table.cells import CellError


def _sum_of_squares(tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    totals = (tally_of(op.SUM, cell).total for cell in cells_of(tracing, arguments))
    return folded(op.SUM, [_squared(total) for total in totals])


def _squared(number: Number) -> Number:
    return op.POWER(number, 2.0) if isinstance(number, Term) else number * number


def _spread(fewer: int | None, root: bool, tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    """The sum of squared deviations, over the count less `fewer` if that is given."""
    tallies = [tally_of(op.SUM, cell) for cell in cells_of(tracing, arguments)]
    tallies = [tally for tally in tallies if type(tally.counted) is Term or tally.counted]
    total, count = joined(op.SUM, tallies)
    if type(mean := tracing.operated("/", total, count)) is CellError:
        return mean
    squares = ((_squared(tracing.operated("-", number, mean)), counted) for number, counted in tallies)
    result = folded(op.SUM, [either(c, square, 0.0) if type(c) is Term else square for square, c in squares])
    if fewer is not None:
        result = tracing.operated("/", result, folded(op.MAX, [folded(op.SUM, [count, -float(fewer)]), 0.0]))
    return tracing.call("SQRT", result) if root else result


def _sum_product(tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    blocks = [tracing.block(node) for node in arguments]
    if len({(len(block), len(block[0])) for block in blocks}) != 1:
        return VALUE
    columns = [[tally_of(op.SUM, cell).total for row in block for cell in row] for block in blocks]
    times = partial(tracing.operated, "*")
    products = (reduce(times, factors) for factors in zip(*columns, strict=True))
    return folded(op.SUM, [tally_of(op.SUM, product).total for product in products])


def _sum_of_squared_differences(tracing: Tracing, first: Node, second: Node) -> Traced:
    sides = [[tally_of(op.SUM, cell) for cell in tracing.cells([node])] for node in (first, second)]
    if len(sides[0]) != len(sides[1]):
        raise ExcelError(NA)
    squares: list[Number] = []
    for left, right in zip(*sides, strict=True):
        counts, square = folded(op.PRODUCT, (left.counted, right.counted)), 0.0
        if type(counts) is Term or counts:
            square = _squared(tracing.operated("-", left.total, right.total))  # type: ignore[assignment]
        squares.append(either(counts, square, 0.0) if type(counts) is Term else square)
    return folded(op.SUM, squares)


def _matrix_product(tracing: Tracing, first: Node, second: Node) -> Traced:
    rows, columns = tracing.block(first), [*zip(*tracing.block(second), strict=True)]
    sides = [[*map(numbers_in, rows)], [*map(numbers_in, columns)]]
    if {len(columns[0]), *(len(line) for lines in sides for line in lines)} != {len(rows[0])}:
        return VALUE
    times = partial(tracing.operated, "*")
    return [[folded(op.SUM, map(times, row, column)) for column in sides[1]] for row in sides[0]]


def _median(tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    if Mixed in map(type, cells := cells_of(tracing, arguments)):
        return called.of_values(tracing, "MEDIAN", [[cells]])
    numbers = numbers_in(cells)
    if len(numbers) == 3:  # the usual way to keep a number between two limits, which a fit can follow too
        *pair, last = numbers
        return folded(op.MAX, [folded(op.MIN, pair), folded(op.MIN, [folded(op.MAX, pair), last])])
    fixed = [number for number in numbers if not isinstance(number, Term)]

    def of_draws(operands: Sequence[np.ndarray]) -> np.ndarray:
        return np.median(np.broadcast_arrays(*operands, *fixed), axis=0)

    return called.of_values(tracing, "MEDIAN", [[numbers]], of_draws)


RULES = {
    **{name: partial(_spread, 1, name[0] == "S") for name in ("STDEV", "STDEV.S", "VAR", "VAR.S")},
    **{name: partial(_spread, 0, name[0] == "S") for name in ("STDEVP", "STDEV.P", "VARP", "VAR.P")},
    "MEDIAN": _median,
    "DEVSQ": partial(_spread, None, False),
    "SUMSQ": _sum_of_squares,
    "SUMPRODUCT": _sum_product,
    "SUMXMY2": taking(2, 2, _sum_of_squared_differences),
    "MMULT": taking(2, 2, _matrix_product),
}
