"""Stan's syntax: expressions that know when they need brackets, names, types, loops and comments."""

from __future__ import annotations

import math
import re
import textwrap
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from enum import IntEnum

from bayes_xl.immutable import immutable

_WIDTH = 100
_LONGEST_NAME = 40
_RESERVED = """for in while repeat until if then else true false target jacobian break continue return print
reject fatal_error profile void int real complex vector row_vector matrix array tuple complex_vector
complex_row_vector complex_matrix simplex unit_vector sum_to_zero_vector sum_to_zero_matrix ordered
positive_ordered cholesky_factor_corr cholesky_factor_cov corr_matrix cov_matrix row_stochastic_matrix
column_stochastic_matrix lower upper offset multiplier functions data transformed parameters model generated
quantities struct typedef export auto extern var static"""


class Binding(IntEnum):
    """How tightly an expression holds together. A quotient ranks below a product, to be bracketed in one."""

    CHOICE = 0
    LOGIC = 1
    COMPARISON = 2
    SUM = 3
    QUOTIENT = 4
    PRODUCT = 5
    SIGN = 6
    POWER = 7
    ATOM = 8


@immutable
class Code:
    """A Stan expression. Python's arithmetic on it works element by element, and never on integers alone."""

    text: str
    rank: int = 0  # 1 for a vector, 2 for a matrix
    is_int: bool = False
    binding: Binding = Binding.ATOM

    def __str__(self) -> str:
        return self.text

    def within(self, binding: int) -> str:
        """The text, in brackets unless it binds at least this tightly."""
        return self.text if self.binding >= binding else f"({self.text})"

    @property
    def real(self) -> Code:
        if not self.is_int:
            return self
        if self.rank:
            return call("to_vector", self)
        if self.text.isdigit():
            return Code(f"{self.text}.0")
        return Code(f"1.0 * {self.within(Binding.SIGN)}", binding=Binding.PRODUCT)

    @property
    def truth(self) -> Code:
        return self if self.is_int else compared("!=", self, number(0))

    @property
    def transposed(self) -> Code:
        return Code(f"{self.within(Binding.ATOM)}'", self.rank)

    def at(self, *indices: Code) -> Code:
        """Index it. An index of rank 1 keeps its dimension, and so does one that is left out."""
        rank = self.rank - len(indices) + sum(index.rank for index in indices)
        text = f"{self.within(Binding.ATOM)}[{', '.join(map(str, indices))}]"
        return Code(text, rank, self.is_int) if indices else self

    def _infix(self, symbol: str, other: Code, binding: Binding, right_binding: int) -> Code:
        text = f"{self.within(binding)} {symbol} {other.within(right_binding)}"
        return Code(text, max(self.rank, other.rank), self.is_int and other.is_int, binding)

    def __add__(self, other: Code) -> Code:
        return self._infix("+", other, Binding.SUM, Binding.QUOTIENT)

    def __sub__(self, other: Code) -> Code:
        return self._infix("-", other, Binding.SUM, Binding.QUOTIENT)

    def __mul__(self, other: Code) -> Code:
        left = self.real if other.is_int else self
        return left._infix(".*" if self.rank and other.rank else "*", other, Binding.PRODUCT, Binding.SIGN)

    def __truediv__(self, other: Code) -> Code:
        left = self.real if other.is_int else self
        return left._infix("./" if other.rank else "/", other, Binding.QUOTIENT, Binding.SIGN)

    def __matmul__(self, other: Code) -> Code:
        text = f"{self.within(Binding.SIGN)} * {other.within(Binding.SIGN)}"
        return Code(text, other.rank, binding=Binding.QUOTIENT)

    def __pow__(self, other: Code) -> Code:
        rank = max(self.rank, other.rank)
        text = f"{self.within(Binding.ATOM)}{' .^ ' if rank else '^'}{other.within(Binding.ATOM)}"
        return Code(text, rank, binding=Binding.POWER)

    def __neg__(self) -> Code:
        return Code(f"-{self.within(Binding.ATOM)}", self.rank, self.is_int, Binding.SIGN)


EVERY = Code(":", 1)  # as an index


def number(value: float) -> Code:
    if value < 0:
        return -number(-value)
    if not math.isfinite(value):
        return call("positive_infinity" if value > 0 else "not_a_number")
    is_int = value == int(value) and value < 2**31
    return Code(str(int(value)) if is_int else repr(float(value)), is_int=is_int)


def call(function: str, *arguments: Code, rank: int | None = None) -> Code:
    """A call whose result is real, and has the highest rank among its arguments unless `rank` is given."""
    rank = max((argument.rank for argument in arguments), default=0) if rank is None else rank
    return Code(f"{function}({', '.join(map(str, arguments))})", rank)


def compared(symbol: str, left: Code, right: Code) -> Code:
    text = f"{left.within(Binding.SUM)} {symbol} {right.within(Binding.SUM)}"
    return Code(text, is_int=True, binding=Binding.COMPARISON)


def connected(symbol: str, *parts: Code) -> Code:
    """Conditions joined by && or ||. The result is 0 or 1, even for one condition."""
    tests = [part.truth.within(Binding.COMPARISON) for part in (parts * 2 if len(parts) == 1 else parts)]
    return Code(f" {symbol} ".join(tests), is_int=True, binding=Binding.LOGIC)


def chosen(condition: Code, yes: Code, no: Code) -> Code:
    test, first, second = (part.within(Binding.LOGIC) for part in (condition.truth, yes, no))
    return Code(f"{test} ? {first} : {second}", is_int=yes.is_int and no.is_int, binding=Binding.CHOICE)


def type_of(sizes: Sequence[Code], rows: Code | None = None, constraint: str = "") -> str:
    """The type of a real number, vector or matrix, or of one for each of `rows`."""
    if rows and not sizes:
        return type_of([rows], None, constraint)
    own = ("real", "vector", "matrix")[len(sizes)] + constraint
    own += f"[{', '.join(map(str, sizes))}]" if sizes else ""
    return f"array[{rows}] {own}" if rows else own


def block(head: str, lines: Iterable[str]) -> list[str]:
    return [f"{head} {{".lstrip(), *(f"  {line}" for line in lines), "}"]


def loops(ranges: Sequence[tuple[Code, Code]], lines: list[str]) -> list[str]:
    """Nest `lines` in a loop for each pair of a counter and a size."""
    for counter, size in reversed(ranges):
        lines = block(f"for ({counter} in 1:{size})", lines)
    return lines


def comment(text: str) -> str:
    """A comment to end a line with. Whatever `text` holds, it stays a comment, in ASCII as Stan wants."""
    plain = " ".join(re.sub(r"[^ -~]|\\", " ", _unaccented(text)).split())
    return plain and f"  // {plain if len(plain) <= 70 else plain[:67] + '...'}"


def wrapped(line: str) -> list[str]:
    """Break a long line at its spaces, unless it has a comment."""
    if len(line) <= _WIDTH or "//" in line:
        return [line]
    indent = " " * (len(line) - len(line.lstrip()) + 4)
    return textwrap.wrap(
        line, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )


def _unaccented(text: str) -> str:
    return "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))


class Names:
    """Gives each thing a name of its own that Stan allows, as near to the user's as it can."""

    def __init__(self, functions: Iterable[str]) -> None:
        self._taken = {*_RESERVED.split(), *functions}
        self._names: dict[Hashable, str] = {}

    def of(self, key: Hashable, wish: str, ending: str = "") -> str:
        """The name for `key`. If `wish` is taken, `ending` and then a number are added to it."""
        if key not in self._names:
            stem = re.sub(r"[^A-Za-z0-9]+", "_", _unaccented(wish)).strip("_")[:_LONGEST_NAME].rstrip("_")
            if not stem[:1].isalpha() or stem.endswith(("_lupdf", "_lupmf")):
                stem = f"x_{stem}_".replace("__", "_")
            name, count = stem, 1
            while name in self._taken:
                name, count = f"{stem.rstrip('_')}_{ending}{count if count > 1 else ''}", count + 1
            self._taken.add(name)
            self._names[key] = name
        return self._names[key]
