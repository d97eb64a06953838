"""Functions that make one value of many, such as SUM, MAX and AND."""

import math
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from typing import NamedTuple

from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.operators import areas_of
from bayes_xl.sheet.syntax import OMITTED, Call, Constant, Node
from bayes_xl.sheet.translation import operations as op
from bayes_xl.sheet.translation.mixed import VARYING, Mixed, Traced, by_cases, either, is_error, unless_error
from bayes_xl.sheet.translation.terms import CannotFollowError, Number, Operation, Term, UncertainSizeError
from bayes_xl.sheet.translation.tracing import Tracing
from bayes_xl.sheet.values import VALUE, Areas, as_block, to_flag
from bayes_xl.table.cells import CellError

_NEUTRAL = {op.SUM: 0.0, op.PRODUCT: 1.0, op.MIN: math.inf, op.MAX: -math.inf, op.AND: 1.0, op.OR: 0.0}
_CHOOSING = ("IF", "IFS", "SWITCH", "CHOOSE")
RUNNING = "running"  # the detail of a total that grows by a cell in each row


class Tally(NamedTuple):
    """The fold of some cells, and how many of them counted."""

    total: Number
    counted: Number


def folded(operation: Operation, operands: Iterable[Number]) -> Number:
    """Join any number of operands, with the fixed ones made into one."""
    terms: list[Number] = []
    fixed: list[float] = []
    for operand in operands:
        (terms if type(operand) is Term else fixed).append(operand)  # type: ignore[arg-type]
    rest = neutral = _NEUTRAL[operation]
    if fixed:
        rest = sum(fixed) if operation is op.SUM else float(reduce(operation.compute, fixed, neutral))
    if rest != neutral or not terms or (len(terms) == 1 and operation.is_logical):
        terms.append(rest)
    return terms[0] if len(terms) == 1 else Term(operation, tuple(terms))


def tally_of(operation: Operation, cell: Traced) -> Tally:
    """One cell of a range. Text and blanks don't count, and logical values only in AND and OR."""
    if type(cell) is float or (type(cell) is Term and (operation.is_logical or not cell.is_logical)):
        return Tally(cell, 1.0)
    if type(cell) is Term:
        return Tally(unless_error(cell, _NEUTRAL[operation]), 0.0)
    if type(cell) in VARYING:
        total = by_cases(lambda case: tally_of(operation, case).total, cell)
        return Tally(total, by_cases(lambda case: tally_of(operation, case).counted, cell))
    if isinstance(cell, CellError):
        return Tally(op.ERROR(detail=cell.code), 1.0)
    counts = type(cell) is int or (type(cell) is bool and operation.is_logical)
    return Tally(float(cell), 1.0) if counts else Tally(_NEUTRAL[operation], 0.0)


def joined(operation: Operation, tallies: Sequence[Tally]) -> Tally:
    if len(tallies) == 1 and not operation.is_logical:
        return tallies[0]
    return Tally(folded(operation, [t.total for t in tallies]), folded(op.SUM, [t.counted for t in tallies]))


def _of_block(operation: Operation, data: Traced) -> Tally:
    return joined(operation, [tally_of(operation, cell) for row in as_block(data) for cell in row])


def _of_area(tracing: Tracing, operation: Operation, area: Area) -> Tally:
    """A range that is one row or column longer than a known one, as in a running total, builds on that."""
    known: dict[Area, Tally] = tracing.traced.memo.setdefault(operation, {})
    if area.is_cell:
        return _of_block(operation, tracing.read(area))
    if area not in known:
        tracing.around.require(area)
        for edge, step in (("bottom", 1), ("right", 1), ("top", -1), ("left", -1)):
            if _moved(area, edge, -step) in known or _moved(area, edge, step) in known:
                _grow(tracing, operation, area, edge, step)
                break
        else:
            known[area] = _of_block(operation, tracing.filled(area))
    return known[area]


def _moved(area: Area, edge: str, step: int) -> Area:
    return area._replace(**{edge: getattr(area, edge) + step})


def _grow(tracing: Tracing, operation: Operation, area: Area, edge: str, step: int) -> None:
    known, missing = tracing.traced.memo[operation], []
    while area.fits and area not in known:
        missing.append(area)
        area = _moved(area, edge, -step)
    ends = ("top", "bottom") if edge in ("top", "bottom") else ("left", "right")
    grid = tracing.book.sheet(area.sheet)
    for longer in reversed(missing):
        tally = _of_block(
            operation, grid.block(longer._replace(**dict.fromkeys(ends, getattr(longer, edge))))
        )
        if area in known:
            before, tally = (known[area].total, tally.total), joined(operation, [known[area], tally])
            if type(tally.total) is Term and not any(tally.total is part for part in before):
                tally.total.detail = RUNNING
        known[area := longer] = tally


def _argument(tracing: Tracing, node: Node) -> Traced:
    """Evaluate an argument. An uncertain choice among references is an array, so its texts don't count."""
    if node is OMITTED:
        return 0.0
    tracing.chose_reference = False
    value, name = tracing.value(node), node.name if type(node) is Call else ""
    is_reference = name in ("INDEX", "XLOOKUP") or (name in _CHOOSING and tracing.chose_reference)
    return [[value]] if is_reference and type(value) in VARYING else value


def _of_arguments(tracing: Tracing, operation: Operation, arguments: Sequence[Node]) -> Tally:
    def typed(case: Traced) -> Number:
        """A value that is given directly counts, whatever its kind."""
        if type(case) is Term:
            return op.AS_NUMBER(case) if case.is_logical and not operation.is_logical else case
        return float(to_flag(case)) if operation.is_logical else tracing.number(case)

    tallies = []
    for node in arguments:
        try:
            value = _argument(tracing, node)
        except UncertainSizeError:
            tallies.append(_of_branches(tracing, operation, node))
            continue
        if isinstance(value, Area | Areas):
            tallies += [_of_area(tracing, operation, area) for area in areas_of(value)]
        elif type(value) is list:
            tallies.append(_of_block(operation, value))
        else:
            tallies.append(tally_of(operation, by_cases(typed, value)))
    return joined(operation, tallies)


def _of_branches(tracing: Tracing, operation: Operation, node: Node) -> Tally:
    """SUM(IF(test, A1:A9, 0)) is IF(test, SUM(A1:A9), SUM(0)), in which the sizes don't matter."""
    if type(node) is not Call or node.name != "IF":
        raise UncertainSizeError
    test, *options = (*node.arguments, Constant(False))[:3]
    if type(holds := tracing.data(test)) is not Term:
        raise UncertainSizeError
    first, second = (_of_arguments(tracing, operation, [option]) for option in options)
    return Tally(op.IF(holds, first.total, second.total), op.IF(holds, first.counted, second.counted))


def finished(operation: Operation, tally: Tally) -> Traced:
    """The function's result, which is 0 or an error where nothing counted."""
    total, count = tally
    result = total != 0 if type(total) is float and operation.is_logical else total
    if operation is op.SUM:
        return result
    empty: Traced = VALUE if operation.is_logical else 0.0
    if type(count) is Term:
        return either(count, result, empty)
    return result if count else unless_error(total, empty) if type(total) is Term else empty


def _fold(operation: Operation, tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    return finished(operation, _of_arguments(tracing, operation, arguments))


def _average(tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    return tracing.operated("/", *_of_arguments(tracing, op.SUM, arguments))


def _count(tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    def counts(cell: Traced) -> Number:
        count = tally_of(op.SUM, cell).counted
        return either(is_error(cell), 0.0, count) if type(cell) in VARYING else count

    cells = cells_of(tracing, arguments)
    return folded(op.SUM, [counts(cell) for cell in cells if not isinstance(cell, CellError)])


def cells_of(tracing: Tracing, arguments: Sequence[Node]) -> list[Traced]:
    """All the cells of some arguments. A value that is given directly is made a number."""
    found: list[Traced] = []
    for node in arguments:
        value = _argument(tracing, node)
        if isinstance(value, Area | Areas | list):
            blocks = [value] if isinstance(value, list) else map(tracing.filled, areas_of(value))
            found += [cell for block in blocks for row in as_block(block) for cell in row]
        else:
            is_number = type(value) is float or (type(value) is Term and not value.is_logical)
            found.append(value if is_number else tracing.operated("*", value, 1.0))
    return found


def numbers_in(cells: Iterable[Traced]) -> list[Number]:
    """The cells that count in a sum. Their number must be the same in every draw."""
    tallies = [tally_of(op.SUM, cell) for cell in cells]
    if any(type(tally.counted) is Term for tally in tallies):
        raise CannotFollowError("reads cells that hold more numbers in some draws than in others")
    return [tally.total for tally in tallies if tally.counted]


def _count_filled(tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    def counts(cell: Traced) -> Number:
        if type(cell) is not Mixed:
            return float(cell is not None)
        return either(is_error(cell), 1.0, by_cases(counts, cell))

    return folded(op.SUM, map(counts, cells_of(tracing, arguments)))


RULES = {
    **{operation.name.upper(): partial(_fold, operation) for operation in _NEUTRAL},
    "AVERAGE": _average,
    "COUNT": _count,
    "COUNTA": _count_filled,
}
