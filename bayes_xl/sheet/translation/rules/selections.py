"""SUBTOTAL, AGGREGATE, DSUM and its kin, which apply another function to some cells of a range.

A cell that is left out becomes a blank, in the draws where it is.
"""

from collections.abc import Sequence
from functools import partial

from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.evaluation import taking
from bayes_xl.sheet.functions import subtotals
from bayes_xl.sheet.functions.supported import DATABASE
from bayes_xl.sheet.syntax import OMITTED, Node
from bayes_xl.sheet.translation import operations as op
from bayes_xl.sheet.translation.mixed import VARYING, Mixed, Traced, by_cases, either, is_error, varies
from bayes_xl.sheet.translation.rules.criteria import fixed_range, parsed, test_of
from bayes_xl.sheet.translation.rules.folds import folded
from bayes_xl.sheet.translation.terms import CannotFollowError, Number, Operation, Term
from bayes_xl.sheet.translation.tracing import Tracing
from bayes_xl.sheet.values import NUM, VALUE
from bayes_xl.table.cells import CellError
from bayes_xl.table.column import show


def _subtotal(name: str, tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    """Follow SUBTOTAL or AGGREGATE. Hidden rows aren't known, so the guard refuses a sheet with any."""
    asked, cells = subtotals.READERS[name](tracing, arguments), []
    for source in asked.sources:
        formulas = tracing.traced.book.formulas(source.sheet).at if isinstance(source, Area) else {}
        top, left = (source.top, source.left) if isinstance(source, Area) else (0, 0)
        for row, values in enumerate(tracing.filled(source), top):
            for column, value in enumerate(values, left):
                if not ((formula := formulas.get((row, column))) and asked.is_nested(formula.text)):
                    cells.append(_without_error(value) if asked.skips_errors else value)
    return tracing.call(asked.name, [cells or [None]], *asked.ranks)


def _without_error(cell: Traced) -> Traced:
    if type(cell) in VARYING:
        return either(is_error(cell), None, cell)
    return None if isinstance(cell, CellError) else cell


def _database(name: str, tracing: Tracing, table: Node, field: Node, criteria: Node) -> Traced:
    """Apply the function `name` to one field of the records that meet any row of the criteria."""
    headers, *records = tracing.filled(fixed_range(tracing, table))
    area = fixed_range(tracing, criteria)
    tested, *alternatives = tracing.filled(area)
    chosen = None if field is OMITTED else tracing.data(field)
    if varies([headers, tested, [chosen]]):
        raise CannotFollowError(f"gives D{name} an uncertain header or field")
    labels = [show(header).casefold() for header in headers]

    def column_of(label: Traced) -> int | None:
        return labels.index(text) if (text := show(label).casefold()) and text in labels else None

    at = int(chosen) - 1 if type(chosen) is float else column_of(chosen)
    is_count = chosen is None and name.startswith("COUNT")
    if not (records and area.height > 1 and (is_count or at in range(len(labels)))):
        return VALUE
    if len(alternatives) < area.height - 1:  # whole columns, whose blank rows every record meets
        alternatives = [[None] * len(tested)]
    conditions = [
        [(column_of(label), cell) for label, cell in zip(tested, row, strict=True) if cell not in (None, "")]
        for row in alternatives
    ]
    tests = [_meets_any(tracing, record, conditions) for record in records]
    cells = [1.0 if at is None else record[at] for record in records]
    kept = [_where(test, cell, None) for test, cell in zip(tests, cells, strict=True)]
    if name != "GET":
        return tracing.call(name, [kept])
    found: Traced = VALUE
    for test, cell in zip(tests, cells, strict=True):
        found = _where(test, cell, found)
    return _where(tracing.operated(">", folded(op.SUM, tests), 1.0), NUM, found)


def _meets_any(
    tracing: Tracing, record: Sequence[Traced], conditions: Sequence[Sequence[tuple[int | None, Traced]]]
) -> Number:
    """1 where the record meets all the conditions of some row, each a column and its criterion."""

    def meets(column: int | None, criterion: Traced) -> Number:
        if column is None:
            raise CannotFollowError("has a database criterion under a header that its table lacks")
        if type(criterion) is Mixed:
            return by_cases(partial(meets, column), criterion)
        if criterion in (None, ""):
            return 1.0
        is_text = type(criterion) is str and type(parsed(tracing, criterion).value) is str
        is_prefix = is_text and not criterion.startswith(("<", ">", "="))
        test = test_of(tracing, record[column], f"{criterion}*" if is_prefix else criterion)
        return op.AS_NUMBER(test) if type(test) is Term and test.is_logical else test

    rows = [_joined(op.PRODUCT, 0.0, [meets(*condition) for condition in row]) for row in conditions]
    return _joined(op.MAX, 1.0, rows)


def _joined(operation: Operation, decisive: float, tests: Sequence[Number]) -> Number:
    """Join tests, which need no term if one of them always has the value that decides."""
    is_decided = any(type(test) is float and test == decisive for test in tests)
    return decisive if is_decided else folded(operation, tests)


def _where(test: Traced, if_true: Traced, if_false: Traced) -> Traced:
    return either(test, if_true, if_false) if type(test) is Term else if_true if test else if_false


RULES = {
    **{name: partial(_subtotal, name) for name in subtotals.READERS},
    **{name: taking(3, 3, partial(_database, name[1:])) for name in DATABASE},
}
