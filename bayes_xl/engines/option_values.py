"""An option's value, whether typed in text, held in a cell or passed from Python, checked and made plain."""

import math
import re
from collections.abc import Callable, Mapping
from numbers import Real
from typing import Any

import numpy as np

from bayes_xl import limits
from bayes_xl.errors import OptionError
from bayes_xl.language import syntax
from bayes_xl.table.column import show
from bayes_xl.table.numerals import plain_number

Reader = Callable[[Any], Any]
_FLAGS = {
    "true": True,
    "t": True,
    "yes": True,
    "1": True,
    "false": False,
    "f": False,
    "no": False,
    "0": False,
}


class Unfit(Exception):
    """A value of the wrong kind. The message says what was wanted, as in "TRUE or FALSE"."""


def checked(name: str, value: Any, reader: Reader) -> Any:
    """Read an option's value, or refuse it and say what is wanted."""
    try:
        return reader(value)
    except Unfit as wanted:
        raise OptionError(f'The option {name} is "{show(value)}". Give {wanted}.') from None


def plain(node: syntax.Node) -> Any:
    """Turn R's literals into Python's. Anything else, such as `mean(height)`, stays as its text."""
    match node:
        case syntax.Number(value) | syntax.Text(value) | syntax.Name(value):
            return value
        case syntax.Unary("-", syntax.Number(value)):
            return -value
        case syntax.Call("list" | "alist" | "c", (), named):
            return {name: plain(value) for name, value in named}
        case syntax.Call("c", arguments, ()):
            items = [plain(argument) for argument in arguments]
            if all(isinstance(item, Real | list) for item in items):
                return np.hstack(items).tolist()
        case syntax.Call("rep", (item, syntax.Number(times)), ()) if 0 < times <= limits.PARAMETERS:
            if isinstance(value := plain(item), Real):
                return [value] * int(times)
    return node.text


def _number(value: Any) -> float:
    """Read `value` as a number. It is NaN if it is none."""
    if isinstance(value, str):
        return plain_number(value)
    return float(value) if isinstance(value, Real) and not isinstance(value, bool) else math.nan


def whole(least: int, most: int) -> Reader:
    def read(value: Any) -> int:
        number = _number(value)
        if not (least <= number <= most and number.is_integer()):
            raise Unfit(f"a whole number from {least:,} to {most:,}")
        return int(number)

    return read


def fraction(example: float) -> Reader:
    def read(value: Any) -> float:
        if not 0 < (number := _number(value)) < 1:
            raise Unfit(f"a number between 0 and 1, such as {example}")
        return number

    return read


def between(least: float, most: float, wanted: str) -> Reader:
    def read(value: Any) -> float:
        if not (least <= (number := _number(value)) <= most and math.isfinite(number)):
            raise Unfit(wanted)
        return number

    return read


def seconds(value: Any) -> float:
    if not 0 < (number := _number(value)) < math.inf:
        raise Unfit("a number of seconds above 0")
    return number


def flag(value: Any) -> bool:
    text = f"{value:g}" if isinstance(value, float) else str(value)
    if (answer := _FLAGS.get(text.strip().casefold())) is None:
        raise Unfit("TRUE or FALSE")
    return answer


def choice(*words: str) -> Reader:
    def read(value: Any) -> str:
        if (word := str(value).strip().casefold()) not in words:
            raise Unfit(" or ".join(words))
        return word

    return read


def start(value: Any) -> dict[str, Any]:
    """Read numbers by parameter, or the text of an expression of the data."""
    wanted = "a list of numbers by parameter, such as list(a=0, b=c(1, 2))"
    if not isinstance(value, Mapping):
        raise Unfit(wanted)
    try:
        return {
            str(name): given if isinstance(given, str) else np.asarray_chkfinite(given, float).tolist()
            for name, given in value.items()
        }
    except (TypeError, ValueError):
        raise Unfit(wanted) from None


def step(value: Any) -> float | dict[str, float]:
    """Read one size for every parameter, or a size for each."""
    sizes = {str(name): _number(size) for name, size in value.items()} if isinstance(value, Mapping) else None
    if not all(0 < size < math.inf for size in (sizes.values() if sizes else [_number(value)])):
        raise Unfit("a number above 0, or one for each parameter, such as list(a=0.5, b=0.1)")
    return sizes or _number(value)


def constraints(value: Any) -> dict[str, tuple[float, float]]:
    if not isinstance(value, Mapping):
        raise Unfit('a list of bounds by parameter, such as list(sigma="lower=0")')
    return {str(name): _bounds(str(name), given) for name, given in value.items()}


def _bounds(name: str, given: Any) -> tuple[float, float]:
    ends = given
    if isinstance(given, str):
        parts = [re.fullmatch(r"\s*(lower|upper)\s*=(.+)", part) for part in given.strip(" <>").split(",")]
        ends = {part[1]: part[2] for part in parts if part} if all(parts) else None
    if isinstance(ends, Mapping) and ends.keys() <= {"lower", "upper"}:
        ends = (ends.get("lower"), ends.get("upper"))
    if isinstance(ends, list | tuple) and len(ends) == 2:
        lower = -math.inf if ends[0] is None else _number(ends[0])
        upper = math.inf if ends[1] is None else _number(ends[1])
        if lower < upper:
            return lower, upper
    raise OptionError(
        f'The constraint on "{name}" is {given!r}, which gives no range of numbers. '
        'Write it like "lower=0" or "lower=0, upper=1".'
    )
