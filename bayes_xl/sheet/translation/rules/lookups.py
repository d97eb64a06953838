"""INDEX, MATCH and XMATCH, on which the other lookups are defined.

In fixed cells, a lookup's answer changes only where the key passes one of their numbers. So the ordinary
evaluator is asked at each of those and in each gap, and a draw only finds its band.
"""

import math
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from bayes_xl.immutable import immutable
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.evaluation import taking
from bayes_xl.sheet.functions.references import grid_of, part_of, shape_of
from bayes_xl.sheet.syntax import OMITTED, Node
from bayes_xl.sheet.translation import operations as op
from bayes_xl.sheet.translation.mixed import Alternatives, Traced, by_cases, either, unless_error, varies
from bayes_xl.sheet.translation.rules import called
from bayes_xl.sheet.translation.terms import Number, Term, refuse_as_fixed
from bayes_xl.sheet.translation.tracing import Tracing, each, example_of
from bayes_xl.sheet.values import NA, REF, VALUE, as_block, simplified
from bayes_xl.table.cells import Cell, CellError


@immutable(eq=False)
class Bands:
    """The keys at which a lookup's answer changes, and its answer before, between and after them."""

    edges: tuple[tuple[float, bool], ...]  # each number, and whether the new band starts only above it
    positions: tuple[Cell, ...]

    def of(self, keys: np.ndarray) -> np.ndarray:
        starts = [math.nextafter(edge, math.inf) if is_above else edge for edge, is_above in self.edges]
        return np.searchsorted(starts, keys, side="right") + 1.0


def _remembered(tracing: Tracing, key: Hashable | None, make: Callable[[], Any]) -> Any:
    if key is None:
        return make()
    if key not in tracing.traced.memo:
        tracing.traced.memo[key] = make()
    return tracing.traced.memo[key]


def picked(
    tracing: Tracing, position: Number, options: Sequence[Traced], beyond: Cell, key: Hashable = None
) -> Traced:
    """The option at a position from 1. `key` names the options, so that they are prepared only once."""
    if not isinstance(position, Term):
        return options[int(position) - 1] if 1 <= position < len(options) + 1 else beyond
    if isinstance(bands := position.detail, Bands):  # it comes straight from a MATCH

        def by_band() -> Alternatives:
            places = bands.positions
            return Alternatives(
                [picked(tracing, p, options, beyond) if type(p) is float else p for p in places]
            )

        return _remembered(tracing, key and (key, bands), by_band).by_position(position.operands[0])
    alternatives = _remembered(tracing, key, lambda: Alternatives([VALUE, *options, beyond]))
    return alternatives.by_position(op.ADD(position, 1.0))  # a position past either end takes that end


def _part(grid: Any, row: float, column: float) -> Traced:
    """INDEX with fixed positions, which gives a reference for a reference."""
    height, width = shape_of(grid)
    if row <= -1 or column <= -1:
        return VALUE
    return REF if row >= height + 1 or column >= width + 1 else part_of(grid, int(row), int(column))


def _index(tracing: Tracing, source: Node, row: Node, column: Node) -> Traced:
    grid = grid_of(tracing, tracing.array(source))
    height, width = shape_of(grid)
    places = [0.0 if node is OMITTED else tracing.data(node) for node in (row, column)]
    if column is OMITTED and height == 1:
        places.reverse()
    if not any(type(place) is list or varies(place) for place in places):
        return _part(grid, *map(tracing.number, places))

    def on_cells(down: Traced, across: Traced) -> Traced:
        down, across = tracing.as_number(down), tracing.as_number(across)
        left = _part(grid, *(0.0 if type(place) is Term else place for place in (down, across)))
        if type(down) is not Term and type(across) is not Term:
            return as_block(tracing.read(left))[0][0]
        along_rows = type(down) is not Term
        key = ("lines", left, along_rows) if isinstance(left, Area) else None
        lines = _remembered(
            tracing,
            key,
            lambda: tracing.filled(left) if along_rows else [*zip(*tracing.filled(left), strict=True)],
        )
        # A whole column is read to its last value, and is blank from there.
        beyond = None if isinstance(left, Area) and len(lines[0]) < (width if along_rows else height) else REF
        position = across if along_rows else down
        picks = [picked(tracing, position, line, beyond, key and (key, at)) for at, line in enumerate(lines)]
        if isinstance(left, CellError):
            return unless_error(position, left)
        if type(down) is Term and type(across) is Term:
            return picked(tracing, across, picks, REF)
        tracing.picked_lines += len(picks) > 1
        return simplified([[pick] for pick in picks] if along_rows else [picks])

    return each(on_cells, *places)


def _rearranged(name: str, tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    """Let the ordinary evaluator move tokens about in place of the first argument's cells."""
    block = tracing.block(arguments[0])
    others = [OMITTED if node is OMITTED else tracing.read(tracing.array(node)) for node in arguments[1:]]
    if any(map(varies, others)):
        refuse_as_fixed()
    tokens = [[f"\0{down} {across}" for across in range(len(block[0]))] for down in range(len(block))]
    cells = {
        token: cell for pair in zip(tokens, block, strict=True) for token, cell in zip(*pair, strict=True)
    }
    moved = as_block(tracing.call_fixed(name, tokens, *others))
    return simplified([[cells.get(token, token) for token in row] for row in moved])  # type: ignore[arg-type]


def _match(name: str, tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    keys, cells = tracing.data(arguments[0]), tracing.array(arguments[1])
    modes = tuple(OMITTED if node is OMITTED else tracing.whole(node) * 1.0 for node in arguments[2:])

    def in_fixed_cells(key: Traced) -> Traced:
        if type(key) is not Term:
            return tracing.call_fixed(name, key, cells, *modes)
        if key.is_logical:
            return either(key, in_fixed_cells(True), in_fixed_cells(False))
        known = (name, cells, str(modes)) if isinstance(cells, Area) else None
        bands, positions = _remembered(tracing, known, partial(_bands, tracing, name, cells, modes))
        position = positions.by_position(op.BAND(key, detail=bands))
        position.detail = bands
        return position

    if not tracing.holds_terms(cells):
        return each(in_fixed_cells, keys)
    block = tracing.filled(cells)
    line: list[Traced] = [cell for row in block for cell in row]
    if min(len(block), len(block[0])) > 1:
        return NA
    usual = (1.0,) if name == "MATCH" else (0.0, 1.0)
    mode = tuple(u if m is OMITTED else m for u, m in zip(usual, (*modes, OMITTED, OMITTED), strict=False))
    if mode in ((0.0,), (0.0, 1.0)):
        return each(partial(_first_equal, tracing, line, name), keys)
    if mode == (1.0,) and all(type(example_of(cell)) is float for cell in (*line, keys)):
        return unless_error_of(keys, _bisected(tracing, line, keys, 0, len(line) - 1, NA))
    return each(lambda key: called.of_values(tracing, name, [key, block, *modes]), keys)


def _bands(tracing: Tracing, name: str, cells: Traced, modes: tuple[Any, ...]) -> tuple[Bands, Alternatives]:
    numbers = sorted({cell for row in tracing.filled(cells) for cell in row if type(cell) is float})
    ends = (
        [numbers[0] - 2 * abs(numbers[0]) - 1, *numbers, numbers[-1] + 2 * abs(numbers[-1]) + 1]
        if numbers
        else []
    )
    probes = [probe for low, high in pairwise(ends) for probe in (low, low / 2 + high / 2)][1:] or [0.0]
    answers = [row[0] for row in as_block(tracing.call_fixed(name, [[p] for p in probes], cells, *modes))]
    changes = [at for at in range(1, len(probes)) if answers[at] != answers[at - 1]]
    edges = tuple((numbers[(at - 1) // 2], at % 2 == 0) for at in changes)
    positions = tuple(answers[at] for at in (0, *changes))
    return Bands(edges, positions), Alternatives(positions)


def unless_error_of(key: Traced, value: Traced) -> Traced:
    return unless_error(key, value) if type(key) is Term else key if isinstance(key, CellError) else value


def _exactly(tracing: Tracing, symbol: str, left: Traced, right: Traced) -> Traced:
    """Unlike the operators, lookups compare numbers to the last bit."""
    if type(example_of(left)) is not float:
        return tracing.operated(symbol, left, right)
    return tracing.operated(symbol, tracing.operated("-", left, right), 0.0)


def _first_equal(tracing: Tracing, line: Sequence[Traced], name: str, key: Traced) -> Traced:
    def equals(case: Traced) -> Traced:
        if type(case) is not Term and type(key) is not Term:
            return tracing.call_fixed(name, key, [[case]], 0.0) == 1
        return type(example_of(case)) is type(example_of(key)) and _exactly(tracing, "=", case, key)

    found: Traced = NA
    for position in range(len(line), 0, -1):
        test = by_cases(equals, line[position - 1])
        if type(test) is Term:
            found = either(op.MEETS(test, 0.0), float(position), found)
        elif test is True:
            found = float(position)
    return unless_error_of(key, found)


def _bisected(
    tracing: Tracing, line: Sequence[Number], key: Number, low: int, high: int, found: Cell
) -> Traced:
    """Excel's search for the last number up to the key, which gives its answer even in unsorted cells."""
    if low > high:
        return found
    middle = (low + high) // 2
    above = _bisected(tracing, line, key, middle + 1, high, middle + 1.0)
    below = _bisected(tracing, line, key, low, middle - 1, found)
    last_repeat: Traced = high + 1.0  # the search stops at the key itself
    for at in range(high, middle, -1):
        last_repeat = _if(_exactly(tracing, "=", line[at], key), last_repeat, float(at))
    elsewhere = _if(_exactly(tracing, "<", line[middle], key), above, below)
    return _if(_exactly(tracing, "=", line[middle], key), last_repeat, elsewhere)


def _if(test: Traced, if_true: Traced, if_false: Traced) -> Traced:
    return either(test, if_true, if_false) if type(test) is Term else if_true if test else if_false


RULES = {
    "INDEX": taking(2, 3, _index),
    **{name: partial(_rearranged, name) for name in ("TAKE", "DROP", "FILTER", "TRANSPOSE")},
    "MATCH": partial(_match, "MATCH"),
    "XMATCH": partial(_match, "XMATCH"),
}
