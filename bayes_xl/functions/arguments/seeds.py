"""The seed of a call such as RNORM(1) that gives none, made from what tells it from every other call.

No spreadsheet program tells a function which call of its formula is being calculated. So two calls of one
function in a formula must differ in a typed number or a reference, and are refused if they may not.
"""

import hashlib
import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations

from bayes_xl.errors import OptionError
from bayes_xl.functions.spec import FormulaCell, Given
from bayes_xl.sheet import syntax
from bayes_xl.sheet.syntax import OMITTED, Call, Constant, Name, Node, Reference, TableReference, parts_of
from bayes_xl.sheet.values import CannotEvaluateError
from bayes_xl.table.cells import Origin


def own_seed(name: str, arguments: Sequence[Given], cell: Origin | None) -> int:
    """Make a seed for a call of the function `name` from `cell`. `arguments` are those before the seed."""
    if cell is None:
        raise OptionError(
            'Give a whole number as the last argument, "seed", and another in each formula. This program '
            "doesn't tell a function its cell, so equal formulas would otherwise have equal draws."
        )
    text = cell.address()
    if isinstance(cell, FormulaCell) and _has_company(name, arguments, cell):
        text += "".join(f",{_as_received(each)}" for each in arguments)
    return int.from_bytes(hashlib.sha256(text.casefold().encode(errors="replace")).digest())


def _as_received(argument: Given) -> str:
    if argument is None:
        return ""
    if argument.origin:
        return f"{argument.origin.address()}{argument.shape}"
    return str([float(x) if isinstance(x, int) else x for row in argument.rows for x in row])


def _has_company(name: str, arguments: Sequence[Given], cell: FormulaCell) -> bool:
    """Whether the formula has several unseeded calls of the function. Refuse any that may be equal."""
    text = cell.formula.upper()
    if text.count(name) < 2 and "LAMBDA" not in text:
        return False
    try:
        found = list(_calls(name, syntax.parse(cell.formula).root, False))
    except CannotEvaluateError:
        raise _refusal(name, "this formula may call it twice") from None
    calls = []
    for call, is_repeated in found:
        *nodes, seed = [*call.arguments, *[OMITTED] * (len(arguments) + 1)][: len(arguments) + 1]
        if seed is OMITTED:
            if is_repeated:
                raise _refusal(name, "a LAMBDA may call it again and again")
            calls.append([_identity(node, given, cell) for node, given in zip(nodes, arguments, strict=True)])
    for one, other in combinations(calls, 2):
        if all(None in (a, b) or a == b for a, b in zip(one, other, strict=True)):
            raise _refusal(name, "this formula calls it twice with arguments that may be equal")
    return len(calls) > 1


def _refusal(name: str, problem: str) -> OptionError:
    return OptionError(
        f"{name} would repeat its draws, as {problem}. Give each call its own cell, or its own whole number "
        'as the last argument, "seed", such as 2*ROW() and 2*ROW()+1.'
    )


def _calls(name: str, root: Node, is_repeated: bool) -> Iterator[tuple[Call, bool]]:
    """Find the calls of a function under any host's prefix, each with whether it lies in a LAMBDA."""
    if type(root) is Call:
        if re.fullmatch(rf"(.*!|.*BAYES.*[._]|_XLUDF\.)?{name}", root.name):
            yield root, is_repeated
        is_repeated |= root.name == "LAMBDA"
    for part in parts_of(root):
        yield from _calls(name, part, is_repeated)


def _identity(node: Node, given: Given, cell: FormulaCell) -> Hashable:
    """What a typed value or a reference is known by. None for a calculation, which may give anything."""
    match node:
        case Constant(value):
            return repr(value)
        case Call("-", [Constant(float(value))]):
            return repr(0 - value)
        case Reference(sheet, corners):
            return corners.area((sheet or cell.sheet).casefold(), *cell.shift)
        case Call("#" | "ANCHORARRAY", [anchor]) if (place := _identity(anchor, given, cell)) is not None:
            return "#", place
        case Name() | TableReference() if given and given.origin:
            return repr(node).casefold()
    return None
