"""Typed expression trees: the right sides of a model's lines, with every name and shape settled.

A term is a number, a vector or a matrix (`dims`), either once or for each row of data (`per_row`). Operands
always have the shape that their operation needs, because each change of shape is a term of its own.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, field
from functools import cached_property
from typing import Any, NamedTuple

from bayes_xl import graph as g
from bayes_xl import table
from bayes_xl.distributions import Distribution
from bayes_xl.errors import counted
from bayes_xl.immutable import immutable
from bayes_xl.language.syntax import Place

_SHORT = 8  # elements, up to which a loop is not worth vectorising


@immutable(eq=False)
class Dimension:
    """One dimension of a vector or matrix: the positions 1..n, the labels of a column, or the data's rows."""

    size: int
    labels: tuple[str, ...] | None = None
    index: tuple[Labels, ...] = ()  # where the labels come from
    headers: tuple[str, ...] | None = None  # what a data matrix of this size calls the positions
    holds_data: bool = False  # whether a vector or matrix in the data has this size
    is_rows: bool = False  # one element for each row, however many rows new data have
    # One graph axis for each place in a matrix, so that a square one has two, and a third for products.
    axes: g.Axes = field(default=(), repr=False)

    def __post_init__(self) -> None:
        if not self.axes:
            length = g.Length.SHORT if self.labels is None and self.size <= _SHORT else g.Length.GROUPS
            object.__setattr__(self, "axes", tuple(g.Axis(self.size, length) for _ in range(3)))

    @cached_property
    def position_of(self) -> dict[str, int]:
        return {table.label_key(label): at for at, label in enumerate(self.labels or self.headers or ())}

    @property
    def names(self) -> Sequence[str]:
        return self.labels or [str(at + 1) for at in range(self.size)]

    @property
    def source(self) -> str:
        """The index column, as typed."""
        return self.index[0].origin.text if self.index else ""

    @property
    def is_grouping(self) -> bool:
        """Whether each row of data belongs to exactly one element."""
        return len(self.index) == 1 and self.index[0].per_row and not self.index[0].dims


Dims = tuple[Dimension, ...]


def describe(dims: Dims) -> str:
    """Put a shape into words, for a message."""
    if len(dims) == 2:
        return f"a {dims[0].size} by {dims[1].size} matrix"
    return f"a vector of {counted(dims[0].size, 'element')}" if dims else "a single number"


def element_names(name: str, dims: Dims) -> tuple[str, ...]:
    """Name each element, last index fastest: a[East], Rho[1,2]."""
    if not dims:
        return (name,)
    return tuple(f"{name}[{','.join(parts)}]" for parts in itertools.product(*(dim.names for dim in dims)))


@immutable(eq=False)
class Variable:
    """A block of unknowns. `c(a, b)[g] ~ multi_normal(...)` makes one with two names along its last dim."""

    names: tuple[str, ...]
    dims: Dims
    kind: str = "real"  # or ordered, simplex, corr_matrix, cholesky_factor_corr, discrete
    imputes: table.Column | None = None  # the column whose blanks it holds, in row order
    values: tuple[int, ...] = ()  # that each element of a discrete one can take


class Origin(NamedTuple):
    """Where in the model's text a term comes from."""

    text: str
    place: Place | str
    guarded: bool = False  # `ifelse` or a row condition may skip the rows where it isn't finite
    one_per_row: bool = False  # its use allows only a single number for each row


@immutable(eq=False)
class Term:
    """A node of a typed expression. Terms are compared by identity, and may be nested very deeply."""

    origin: Origin
    _: KW_ONLY
    operands: tuple[Term, ...] = field(default=(), repr=False)
    dims: Dims = ()
    per_row: bool = False
    fixed: bool = True  # whether it depends on data alone
    declared: bool = False  # `*` between two matrices is the matrix product if one of them is declared

    def __post_init__(self) -> None:
        if not all(operand.fixed for operand in self.operands):
            object.__setattr__(self, "fixed", False)

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(dim.size for dim in self.dims)

    @property
    def has_rows(self) -> bool:
        """Whether its size follows the number of rows."""
        return self.per_row or any(dim.is_rows for dim in self.dims)

    @property
    def described(self) -> str:
        return describe(self.dims) + (" for each row" if self.per_row and self.dims else "")


@immutable(eq=False)
class Constant(Term):
    """A number, or an array with the rows, if it has them, before `dims`."""

    value: Any
    compiled: bool = False  # into the machine code; others are passed as data, so editing compiles nothing


@immutable(eq=False)
class Text(Term):
    """A label in quotes."""

    value: str


@immutable(eq=False)
class Ref(Term):
    """The name of a site."""

    name: str


@immutable(eq=False)
class ColumnRef(Ref):
    """A column of the table, by its header."""

    imputed: Variable | None = None  # fills its blanks
    keeps_blanks: bool = False  # as NaN: it is an outcome, whose blank rows are not scored


@immutable(eq=False)
class ArrayRef(Ref):
    """A named number, vector or matrix of the data."""


@immutable(eq=False)
class ParameterRef(Ref):
    """One of a variable's names."""

    variable: Variable


@immutable(eq=False)
class DefinitionRef(Ref):
    """The name of a definition, whose value is the one operand."""


@immutable(eq=False)
class Elementwise(Term):
    """An operator or a function of single numbers. Each operand has `dims`, or none."""

    function: str  # an operator such as "+", "negative", "!", or a first name in resolve/functions.py
    compute: Callable[..., g.Expr]  # of the operands' expressions


@immutable(eq=False)
class ArrayCall(Term):
    """A function of whole vectors and matrices, such as `%*%`, `c` or `softmax`."""

    function: str
    compute: Callable[..., g.Expr]  # of the result's dims and the operands' tensors


@immutable(eq=False)
class LogProbability(Term):
    """Stan's `normal_lpdf(y | mu, sigma)` and its kin, element by element. The operands start with y."""

    family: Distribution
    kind: str  # lpdf, lpmf, lcdf or lccdf


@immutable(eq=False)
class Labels(Term):
    """The operand read as labels, or the combinations of several operands that occur."""

    explicit: bool = False  # written as factor(x), which allows fractions


@immutable(eq=False)
class SameLabel(Term):
    """1 where two operands, both `Labels`, agree."""


@immutable(eq=False)
class LabelCode(Term):
    """The position, from 1, of each of the operand's labels among those of the fit."""


@immutable(eq=False)
class Index(Term):
    """Elements of the first operand. The other operands are the slots that aren't empty."""

    slots: tuple[Labels | None, ...]  # one for each dimension of the first operand


@immutable(eq=False)
class Summary(Term):
    """A sum, mean, sd, var, min, max, median or length over the operand's elements, or else its rows.

    A second operand is a condition that picks the rows.
    """

    function: str


@immutable(eq=False)
class RangeSum(Term):
    """`sum(v[a:b])` with ends that differ by row. The operands are v, a and b."""


@immutable(eq=False)
class Lag(Term):
    """The first operand `distance` rows above. A third operand, `Labels`, keeps to the row's own group.

    The second stands in where there is no such row: a number, or a vector with one for each such row.
    """

    distance: int
    # The definitions that need one another through it, if any. Only then do the operands form a circle.
    recursion: frozenset[str] = frozenset()


@immutable(eq=False)
class State(Term):
    """The solution of a differential equation. The operands are the time, its slope and its initial value.

    A slope may read any state of the `system`, so the operands form a circle.
    """

    system: tuple[State, ...] = field(default=(), repr=False)  # empty until the slopes are resolved
    by: Term | None = None  # labels each series of rows, if the model does. It is then the last operand


@immutable(eq=False)
class Conform(Term):
    """The operand over other dimensions of the same sizes, matched by label where both have labels."""

    along: tuple[int, ...]  # the place in `dims` of each of its dimensions; it repeats along any other


@immutable(eq=False)
class ByRow(Term):
    """The operand with its first dimension, which `is_rows`, turned into a value for each row."""


@immutable(eq=False)
class ByElement(Term):
    """The operand's value for each row turned into one for each element of `dims`.

    Either a dimension is a grouping, within whose groups the rows must agree, or it is as long as the data.
    """


def walk(roots: Iterable[Term], below: Callable[[Term], Iterable[Term]] | None = None) -> list[Term]:
    """List each term once, after its operands or after those that `below` gives, without recursion."""
    postorder: Callable[..., list[Any]] = g.walk
    return postorder(roots, below or (lambda term: term.operands))


def reading(roots: Iterable[Term], is_sought: Callable[[Term], bool]) -> list[Term]:
    """List the terms within `roots` that are sought, or read one that is."""
    terms = walk(roots)
    readers: dict[Term, list[Term]] = {term: [] for term in terms}
    for term in terms:
        for operand in term.operands:
            readers[operand].append(term)
    return walk(filter(is_sought, terms), readers.__getitem__)


def same_row_names(roots: Iterable[Term]) -> set[str]:
    """Collect the names that these terms read in their own row, as opposed to earlier rows or summaries."""
    terms = walk(roots, lambda term: term.operands[isinstance(term, Lag) :] if term.has_rows else ())
    return {term.name for term in terms if isinstance(term, Ref)}


def is_same_data(one: Term, other: Term) -> bool:
    """Whether two terms name the same column or definition."""
    return (
        isinstance(one, Ref) and isinstance(other, Ref) and (type(one), one.name) == (type(other), other.name)
    )


def data_behind(roots: Iterable[Term]) -> list[str]:
    """The headers of the columns and arrays that these terms read, also through definitions."""
    return list(dict.fromkeys(term.name for term in walk(roots) if isinstance(term, ColumnRef | ArrayRef)))
