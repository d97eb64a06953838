"""The calls that are declined, because the library's answer to them might not be Excel's.

Each rule keeps a function to its ordinary use. Excel's answers to odd arguments follow no pattern, so we
don't imitate them.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from bayes_xl import limits
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.conversion import require_known_order
from bayes_xl.sheet.evaluation import Evaluation
from bayes_xl.sheet.functions import formats, supported
from bayes_xl.sheet.values import Areas, CannotEvaluateError, ExcelError, Value, as_block, is_number
from bayes_xl.table.cells import Cell, CellError

# The library's tests for bad arguments differ from Excel's here, so only an answer is trusted.
ERRORS_IN_DOUBT = supported.TOOLPAK_FINANCE | {"CONVERT", "DB", "DDB", "IPMT", "IRR", "MIRR", "PPMT", "PROB"}
ERRORS_IN_DOUBT |= {"SYD", "TRUNC"}
_LAST_MOMENT = 1 - 0.5 / 86_400  # of a day; some of Excel's functions round a later one to the next day
_PREFIXED = re.compile(".+(ha|Torr)")


class Call:
    """The arguments of one call, by their places from 0."""

    def __init__(self, evaluation: Evaluation, values: Sequence[Value]) -> None:
        self.evaluation, self.values = evaluation, values

    def cells(self, *places: int) -> list[Cell]:
        """The cells of these arguments, or of all. A range's blanks come as one None."""
        found: list[Cell] = []
        for value in (self.values[at] for at in places or range(len(self.values)) if at < len(self.values)):
            if isinstance(value, Area):
                self.evaluation.around.require(value)
                filled = self.evaluation.book.sheet(value.sheet).filled(value)
                found += [cell for *_, cell in filled] + [None] * (len(filled) < value.height * value.width)
            else:
                found += [cell for row in as_block(self.evaluation.read(value)) for cell in row]
        return found

    def numbers(self, *places: int) -> list[float]:
        """Read the arguments' cells as numbers, without the ones that can't be."""
        found = []
        for cell in self.cells(*places):
            with suppress(ExcelError):
                found.append(self.evaluation.number(cell))
        return found

    def texts(self, *places: int) -> list[str]:
        return [cell for cell in self.cells(*places) if isinstance(cell, str)]


Rule = Callable[[Call], object]  # true if the call is to be declined
_RULES: defaultdict[str, list[tuple[str, Rule]]] = defaultdict(list)


def check(name: str, evaluation: Evaluation, values: Sequence[Value]) -> None:
    """Raise CannotEvaluateError if a rule declines this call."""
    for what, rule in _RULES.get(name, ()):
        if rule(Call(evaluation, values)):
            raise CannotEvaluateError(f"gives {name} {what}")


def is_sure_error(name: str, call: Call) -> bool:
    """Whether the call is one of the everyday ones to which Excel is documented to answer #NUM!."""
    if name == "IRR":  # cash flows that never change their sign
        flows = [cell for cell in call.cells(0) if isinstance(cell, float)]
        return min(flows, default=0) >= 0 or max(flows) <= 0
    if name in ("IPMT", "PPMT"):  # a row of a schedule before the loan's start or after its end
        return any(period < 1 or period >= term + 1 for period in call.numbers(1) for term in call.numbers(2))
    return False


def _decline(names: str | Iterable[str], what: str, rule: Rule) -> None:
    for name in names.split() if isinstance(names, str) else names:
        _RULES[name].append((what, rule))


def _has_fraction(*places: int) -> Rule:
    return lambda call: any(number % 1 for number in call.numbers(*places))


def _lies_outside(least: float, most: float, *places: int) -> Rule:
    return lambda call: not all(least <= number <= most for number in call.numbers(*places))


def _has_regional_text(place: int) -> Rule:
    """Reading such a text as a number declines it, with a message of its own."""

    def rule(call: Call) -> None:
        for text in call.texts(place):
            with suppress(ExcelError):
                call.evaluation.number(text.lstrip("<>="))

    return rule


def _has_computed_criterion(call: Call) -> bool:
    """Whether a criterion of DSUM is a formula under no header of the table, so it is run for each record."""
    if len(call.values) < 3:
        return False
    table, _, criteria = call.values[:3]
    if not (isinstance(table, Area) and isinstance(criteria, Area)):
        return False
    first_row = Call(call.evaluation, [table.sized(1, table.width)]).cells()
    headers = {str(cell).casefold() for cell in first_row if cell not in (None, "")}
    call.evaluation.around.require(criteria)
    sheet = call.evaluation.book.sheet(criteria.sheet)
    return any(
        str(sheet.value(criteria.top, column) or "").casefold() not in headers
        for row, column, _ in sheet.filled(criteria)
        if row > criteria.top and (row, column) in sheet.formula_at
    )


def _has_single_non_number(call: Call) -> bool:
    singles = (
        at
        for at, value in enumerate(call.values)
        if (value.is_cell if isinstance(value, Area) else not isinstance(value, list | Areas))
    )
    return not all(is_number(call.cells(at)[0]) for at in singles)


def _has_unsure_order(call: Call, keys: Sequence[int], orders: Sequence[int]) -> bool:
    cells = call.cells(*keys)
    require_known_order("".join(cell for cell in cells if isinstance(cell, str)))
    return CellError in map(type, cells) or (None in cells and -1 in call.numbers(*orders))


_TOOLPAK_NUMBERS = supported.TOOLPAK_MATHS | supported.TOOLPAK_FINANCE
_decline(supported.TOOLPAK, "TRUE or FALSE", lambda call: bool in map(type, call.cells()))
_decline(_TOOLPAK_NUMBERS, "a blank", lambda call: not {None, ""}.isdisjoint(call.cells()))
_decline(supported.NUMBER_SYSTEMS, "a number of places that it can't fill", _lies_outside(1, 10, 1))
_decline("BESSELI BESSELJ BESSELK BESSELY", "a very high order", _lies_outside(-1000, 1000, 1))
_decline(
    "CONVERT",
    "a prefix on a unit that may take none",
    lambda call: any(map(_PREFIXED.fullmatch, call.texts(1, 2))),
)
_decline("AND OR XOR", "a text that isn't in a cell", lambda call: str in map(type, call.values))
_decline("MODE MODE.MULT MODE.SNGL", "a single value that isn't a number", _has_single_non_number)
_decline(
    "SUMX2MY2 SUMX2PY2 SUMXMY2",
    "a range with no numbers",
    lambda call: not all(any(map(is_number, call.cells(at))) for at in (0, 1)),
)
_decline("SERIESSUM", "an x of 0", lambda call: 0 in call.numbers(0))
_decline("COMBIN COMBINA PERMUT", "a very large number to choose", _lies_outside(-math.inf, 10_000, 1))
_decline("FACTDOUBLE", "a very large number", _lies_outside(-math.inf, 10_000, 0))
_decline("HYPGEOM.DIST HYPGEOMDIST", "a very large sample", _lies_outside(-math.inf, 2000, 0, 1))

_decline("FV IPMT NPER PMT PPMT PV", "a rate of -100% or less", _lies_outside(-1 + 1e-9, math.inf, 0))
_decline("IRR", "a guess of -100% or less", _lies_outside(-1 + 1e-9, math.inf, 1))
_decline("XIRR", "a negative date", _lies_outside(0, math.inf, 1))
_decline("XNPV", "a rate or date of 0 or less", _lies_outside(1e-300, math.inf, 0, 2))
_decline("CUMIPMT CUMPRINC", "part of a period", _has_fraction(1, 3, 4))
_decline("DB", "part of a period", _has_fraction(2, 3, 4))
_decline("DB DDB", "a blank", lambda call: None in call.cells())
_decline("CUMIPMT CUMPRINC", "a very long term", _lies_outside(-math.inf, 10_000, 1, 4))
_decline("DB DDB", "a very long term", _lies_outside(-math.inf, 10_000, 2, 3))

_decline(
    supported.TOOLPAK_DATES | {"DATEDIF", "DAYS", "DAYS360", "ISOWEEKNUM", "WEEKDAY"},
    "a time within half a second of midnight",
    lambda call: any(number % 1 >= _LAST_MOMENT for number in call.numbers(0, 1)),
)
_decline("WORKDAY WORKDAY.INTL", "more days than its calendar has", _lies_outside(-3e6, 3e6, 1))

_decline("VALUE DATEVALUE TIMEVALUE TEXT", "", _has_regional_text(0))
_decline(supported.DATABASE, "", _has_regional_text(2))
_decline(supported.DATABASE, "a criterion that is a formula for each record", _has_computed_criterion)
_decline(supported.DATABASE, "TRUE or FALSE for a column", lambda call: bool in map(type, call.cells(1)))
_decline(
    "NUMBERVALUE",
    "no separators, so that it depends on regional settings",
    lambda call: len(call.values) < 2 and "," in "".join(call.texts(0)),
)
_decline(
    "TEXT",
    "a format that is regional or unusual",
    lambda call: not all(map(formats.is_ordinary, call.texts(1))),
)
_decline("ADDRESS", "the name of a workbook", lambda call: "[" in "".join(call.texts(4)))
_decline(
    "SEARCH", "a ~ that escapes no wildcard", lambda call: re.search(r"~(?![*?])", " ".join(call.texts(0)))
)
_decline("TEXTAFTER TEXTBEFORE", "part of an instance", _has_fraction(2))
_decline("TEXTAFTER TEXTBEFORE", "a mode other than 0 or 1", _lies_outside(0, 1, 3, 4))
_decline("TEXTAFTER TEXTBEFORE", "a blank for when nothing is found", lambda call: None in call.cells(5))
_decline(
    "TEXTAFTER TEXTBEFORE",
    "a delimiter or instance that is longer than its text",
    lambda call: (
        max([*map(len, call.texts(1)), *map(abs, call.numbers(2)), 0])
        > min(len(str(cell or "")) for cell in call.cells(0))
    ),
)
_decline("TEXTSPLIT", "an empty delimiter", lambda call: "" in call.cells(1, 2) or not any(call.cells(1, 2)))
_decline("HYPERLINK", "a blank", lambda call: None in call.cells())

_decline(
    "INDEX",
    "an area's number for an array",
    lambda call: isinstance(call.values[0], list) and call.values[3:],
)
_UNSURE_ORDER = "errors to sort, or blanks to sort downwards"
_decline("SORT", _UNSURE_ORDER, lambda call: _has_unsure_order(call, [0], [2]))
_decline("SORTBY", _UNSURE_ORDER, lambda call: _has_unsure_order(call, range(1, 255, 2), range(2, 255, 2)))
_decline("WRAPCOLS WRAPROWS", "a single value", lambda call: not isinstance(call.values[0], Area | list))
_decline("WRAPCOLS WRAPROWS", "too long a line", _lies_outside(-math.inf, limits.SHEET_ROWS, 1))
_decline(
    "EXPAND",
    "too large a size",
    lambda call: math.prod(max(size, 1) for size in call.numbers(1, 2)) > limits.SHEET_ROWS,
)
