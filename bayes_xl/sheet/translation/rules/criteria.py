"""SUMIF and its relatives. The ordinary evaluator judges each fixed cell by each fixed criterion."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.syntax import OMITTED, Node
from bayes_xl.sheet.translation import operations as op
from bayes_xl.sheet.translation.mixed import VARYING, Criterion, Traced, by_cases, either, is_error
from bayes_xl.sheet.translation.rules.folds import Tally, finished, folded, joined, tally_of
from bayes_xl.sheet.translation.terms import CannotFollowError, Number, Operation, Term
from bayes_xl.sheet.translation.tracing import Tracing, example_of
from bayes_xl.sheet.values import VALUE, elementwise
from bayes_xl.table.cells import Cell


def parsed(tracing: Tracing, criterion: Cell) -> Any:
    from bayes_xl.sheet.functions import library  # which is slow to load

    key = "criterion", type(criterion), criterion
    if key not in tracing.traced.memo:
        tracing.traced.memo[key] = library.criterion_of(tracing, criterion)
    return tracing.traced.memo[key]


def _parts(tracing: Tracing, criterion: Traced) -> tuple[str, Number | None]:
    """A criterion's comparison and its number, if it has one."""
    if type(criterion) is Term:
        return "=", criterion
    test = parsed(tracing, criterion)
    return test.operator, test.value if type(test.value) is float else None


def _meets(tracing: Tracing, cell: Traced, criterion: Traced, symbol: str | None = None) -> Traced:
    """Whether a case of a cell meets a case of a criterion, which `symbol` may stand before."""
    if type(cell) is not Term and type(criterion) is not Term:
        return parsed(tracing, criterion).holds(cell)
    for term, other in ((cell, criterion), (criterion, cell)):
        if type(term) is Term and term.is_logical:
            pairs = (((flag, other) if term is cell else (other, flag)) for flag in (True, False))
            return either(term, *(_meets(tracing, first, second, symbol) for first, second in pairs))
    symbol, number = (symbol, criterion) if symbol else _parts(tracing, criterion)
    if type(cell) is str and symbol == "=":  # a number that is stored as text equals that number
        cell = _parts(tracing, f"={cell}")[1]
    if number is None or type(example_of(cell)) is not float:
        return symbol == "<>"
    return op.COMPARISONS[symbol](cell, number)


def test_of(tracing: Tracing, cell: Traced, criterion: Traced) -> Number:
    """1 where the cell meets the criterion. An error in either meets nothing but "not equal"."""
    if type(cell) not in VARYING and type(criterion) not in VARYING:
        return float(parsed(tracing, criterion).holds(cell))
    symbol = None
    if type(criterion) is Criterion:
        symbol, criterion = criterion.symbol, criterion.number
    result = by_cases(partial(_meets, tracing, symbol=symbol), cell, criterion)
    if type(result) is not Term:
        return float(result)
    is_unequal = symbol == "<>" or (type(criterion) is str and criterion.startswith("<>"))
    test = op.MEETS(result, float(is_unequal))
    return either(is_error(criterion), 0.0, test) if symbol == "<>" else test


def _tests(tracing: Tracing, area: Area, criterion: Traced) -> dict[int, Number]:
    """The cells' tests by their positions, without those that are fixed and fail."""
    key = "tests", area, type(criterion), criterion
    if key not in tracing.traced.memo:
        tests = enumerate(test_of(tracing, cell, criterion) for cell in _cells(tracing, area))
        tracing.traced.memo[key] = {at: test for at, test in tests if type(test) is Term or test}
    return tracing.traced.memo[key]


def _cells(tracing: Tracing, area: Area) -> list[Traced]:
    if ("cells", area) not in tracing.traced.memo:
        tracing.traced.memo["cells", area] = [cell for row in tracing.filled(area) for cell in row]
    return tracing.traced.memo["cells", area]


def fixed_range(tracing: Tracing, node: Node) -> Area:
    if not isinstance(area := tracing.value(node), Area):
        raise CannotFollowError("gives SUMIF, DSUM or a relative something other than a fixed range")
    return area


def _conditional(name: str, tracing: Tracing, summed: Area | None, pairs: Sequence[Node]) -> Traced:
    areas = [fixed_range(tracing, node) for node in pairs[::2]] + ([summed] if summed else [])
    if len(pairs) % 2 or len({(area.height, area.width) for area in areas}) != 1:
        return VALUE
    for area in areas:
        tracing.around.require(area)
    used = [
        tracing.book.sheet(area.sheet).trimmed(area) for area in areas
    ]  # whole columns end with the longest
    ready = [
        area.sized(max(each.height for each in used), max(each.width for each in used)) for area in areas
    ]
    operation = {"MAX": op.MAX, "MIN": op.MIN}.get(name, op.SUM)

    def on_criteria(*criteria: Traced) -> Traced:
        if not summed and ready != areas and not any(test_of(tracing, None, each) == 0 for each in criteria):
            raise CannotFollowError("counts the blank cells of a whole column or row")
        tests = [_tests(tracing, area, criterion) for area, criterion in zip(ready, criteria, strict=False)]
        passing = [at for at in min(tests, key=len) if all(at in test for test in tests)]
        cells = _cells(tracing, ready[-1]) if summed else None
        tallies = [
            _where(operation, folded(op.PRODUCT, [test[at] for test in tests]), cells[at] if cells else 1.0)
            for at in passing
        ]
        tally = joined(operation, tallies)
        if type(tally.total) is Term and tally.total.is_logical:
            tally = Tally(op.AS_NUMBER(tally.total), tally.counted)
        return tracing.operated("/", *tally) if name == "AVERAGE" else finished(operation, tally)

    return elementwise(on_criteria, *map(tracing.data, pairs[1::2]))


def _where(operation: Operation, test: Number, cell: Traced) -> Tally:
    tally, nothing = tally_of(operation, cell), tally_of(operation, None)
    if type(test) is not Term:
        return tally
    return Tally(either(test, tally.total, nothing.total), either(test, tally.counted, 0.0))


def _with_one_criterion(name: str, tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    summed = tested = fixed_range(tracing, arguments[0])
    if len(arguments) > 2 and arguments[2] is not OMITTED:
        summed = fixed_range(tracing, arguments[2]).sized(tested.height, tested.width)
    return _conditional(name, tracing, summed, arguments[:2])


def _with_criteria(name: str, tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    return _conditional(name, tracing, fixed_range(tracing, arguments[0]), arguments[1:])


RULES = {
    **{f"{name}IF": partial(_with_one_criterion, name) for name in ("SUM", "AVERAGE")},
    **{f"{name}IFS": partial(_with_criteria, name) for name in ("SUM", "AVERAGE", "MAX", "MIN")},
    **dict.fromkeys(
        ("COUNTIF", "COUNTIFS"), lambda tracing, nodes: _conditional("SUM", tracing, None, nodes)
    ),
}
