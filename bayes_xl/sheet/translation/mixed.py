"""Values whose kind differs from draw to draw, as that of IF(B1 > 0, B1, "none") does."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, NoReturn

from bayes_xl.immutable import immutable
from bayes_xl.sheet.translation.operations import ERROR, IF, IS_ERROR, LIST, PICK
from bayes_xl.sheet.translation.terms import CannotFollowError, Number, Term, refuse_as_fixed
from bayes_xl.sheet.values import ExcelError
from bayes_xl.table.cells import CellError

Traced = Any  # what a cell holds during translation: a fixed value, a Term, a Mixed or a Criterion
_MOST_CASES = 2_000


@immutable(eq=False)
class Mixed:
    """In each draw, one of several cases: a number, a logical value, a blank, or one of some texts."""

    selector: Term  # the case's position, from 1
    cases: tuple[Traced, ...]

    def __bool__(self) -> NoReturn:
        refuse_as_fixed()


@immutable(eq=False)
class Criterion:
    """A text such as ">" & B1, where B1 is uncertain. Only SUMIF and its relatives can read it."""

    symbol: str
    number: Term

    def __bool__(self) -> NoReturn:
        refuse_as_fixed()


VARYING = frozenset((Term, Mixed, Criterion))


def varies(data: Any) -> bool:
    """Whether a value, or any element of an array, depends on an uncertain cell."""
    if type(data) is list:
        return any(not VARYING.isdisjoint(map(type, row)) for row in data)
    return type(data) in VARYING


def are_alike(first: Traced, second: Traced) -> bool:
    """Whether two values, or lists of them, are the same in every draw because they are made alike."""
    pending, seen = [(first, second)], set()
    while pending:
        left, right = pending.pop()
        if left is right or (id(left), id(right)) in seen:
            continue
        seen.add((id(left), id(right)))
        (own, parts), (other, other_parts) = _taken_apart(left), _taken_apart(right)
        if own != other or len(parts) != len(other_parts):
            return False
        pending += zip(parts, other_parts, strict=True)
    return True


def _taken_apart(value: Traced) -> tuple[Any, Sequence[Traced]]:
    if type(value) is Term:
        return (value.operation, value.detail, value.is_logical), value.operands
    if type(value) is Mixed:
        return Mixed, (value.selector, *value.cases)
    if type(value) is Criterion:
        return (Criterion, value.symbol), (value.number,)
    return (list, value) if type(value) is list else (value, ())


def refuse_as_text() -> NoReturn:
    raise CannotFollowError("makes text of an uncertain number")


class Alternatives:
    """Values of any kind among which each draw takes one. They are sorted by kind once, for many uses."""

    def __init__(self, values: Sequence[Traced]) -> None:
        cases = (case for value in values for case in (value.cases if type(value) is Mixed else (value,)))
        self._kinds = list(dict.fromkeys(_kind(case) for case in cases if type(case) is not CellError))
        if len(self._kinds) > _MOST_CASES:
            raise CannotFollowError(f"can be any of more than {_MOST_CASES:,} texts")
        self._is_plain = self._kinds in ([], [float], [bool])
        position = {kind: at for at, kind in enumerate(self._kinds, 1)}
        self._columns: dict[Hashable, list[Number]] = {}
        if self._is_plain:
            self._columns[float] = [_numbered(value, _as_number) for value in values]
        else:
            self._columns[None] = [_numbered(value, lambda c: float(position[_kind(c)])) for value in values]
            for kind in {float, bool} & set(position):
                self._columns[kind] = [_of_kind(value, kind) for value in values]
        self._lists: dict[Hashable, Term] = {}

    def by_condition(self, condition: Term) -> Traced:
        """The first of two values where `condition` holds, and the second elsewhere."""
        return self._chosen(lambda key: IF(condition, *self._columns[key]))

    def by_position(self, position: Term) -> Traced:
        """The value at `position`, which counts from 1 and lies among them."""
        if not self._lists:
            self._lists = {key: LIST(*column) for key, column in self._columns.items()}
        return self._chosen(lambda key: PICK(position, self._lists[key]))

    def _chosen(self, choose: Callable[[Hashable], Term]) -> Traced:
        def case(key: Hashable, kind: Hashable) -> Term:
            term = choose(key)
            term.is_logical = kind is bool
            return term

        if self._is_plain:
            return case(float, bool if bool in self._kinds else float)
        cases = (case(kind, kind) if kind in (float, bool) else kind for kind in self._kinds)
        return Mixed(choose(None), tuple(cases))


def _kind(case: Traced) -> Hashable:
    """Classify a case as `float`, `bool`, None for a blank, or a text itself."""
    if type(case) is Term:
        return bool if case.is_logical else float
    if type(case) is Criterion:
        refuse_as_text()
    return case if case is None or type(case) is str else bool if type(case) is bool else float


def _as_number(case: Traced) -> Number:
    return case if type(case) is Term else float(case)


def _numbered(value: Traced, number: Callable[[Traced], Number]) -> Number:
    if type(value) is CellError:
        return ERROR(detail=value.code)
    return PICK(value.selector, LIST(*map(number, value.cases))) if type(value) is Mixed else number(value)


def _of_kind(value: Traced, kind: Hashable) -> Number:
    """The value where it is of this kind. What it is elsewhere doesn't matter."""
    cases = value.cases if type(value) is Mixed else () if type(value) is CellError else (value,)
    return next((_as_number(case) for case in cases if _kind(case) is kind), 0.0)


def either(condition: Term, if_true: Traced, if_false: Traced) -> Traced:
    if _is_number(if_true) and _is_number(if_false):  # by far the commonest case
        return IF(condition, if_true, if_false)
    return Alternatives((if_true, if_false)).by_condition(condition)


def _is_number(value: Traced) -> bool:
    return type(value) is float or (type(value) is Term and not value.is_logical)


def by_cases(function: Callable[..., Traced], *values: Traced) -> Traced:
    """Apply a function of fixed values and terms to each case of any `Mixed` among `values`."""
    for at, value in enumerate(values):
        if type(value) is Mixed:
            results = [by_cases(function, *values[:at], case, *values[at + 1 :]) for case in value.cases]
            return Alternatives(results).by_position(value.selector)
        if type(value) is Criterion:
            refuse_as_text()
    try:
        return function(*values)
    except ExcelError as error:
        return error.value


def unless_error(term: Term, value: Traced) -> Traced:
    """A value that doesn't depend on `term`, except that it passes on its errors."""
    return either(term, value, value)


def is_error(value: Term | Mixed | Criterion, code: str | None = None) -> Term:
    """Whether a draw's value is any error, or the one with this code."""
    if isinstance(value, Mixed):
        cases = (case if type(case) is Term else 0.0 for case in value.cases)
        value = PICK(value.selector, LIST(*cases))
    return IS_ERROR(value.number if isinstance(value, Criterion) else value, detail=code)


def terms_in(value: Traced) -> list[Term]:
    if type(value) is Mixed:
        return [value.selector, *(case for case in value.cases if type(case) is Term)]
    return [value] if type(value) is Term else [value.number] if type(value) is Criterion else []
