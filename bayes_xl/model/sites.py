"""The resolved model: an immutable list of typed sites. All else in `model` makes it or passes over it."""

import math
from collections.abc import Callable, Mapping
from dataclasses import field
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bayes_xl.distributions import Distribution
from bayes_xl.immutable import immutable
from bayes_xl.language.syntax import Definition, Place, Sampling
from bayes_xl.model.terms import ArrayCall, Dims, Lag, ParameterRef, Ref, Term, Variable, element_names, walk
from bayes_xl.table import Table

Range = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)
Values = dict[str, np.ndarray]  # by name, shaped (points, *the quantity's shape)


@immutable
class Settings:
    """The options that change what a model means."""

    constraints: Mapping[str, Range] = field(default_factory=dict)
    drop_missing: bool = False
    prior_only: bool = False


class VectorArgument(NamedTuple):
    """An argument of a `VectorFamily`."""

    name: str
    # each: one for each element of the left side; vector: of any length; scales: one for each element of
    # the event; square: a matrix over the event; number: a single one; shares: as each, or a vector
    shape: str
    positive: bool = False


@immutable(eq=False)
class VectorFamily:
    """A family of categories, vectors or matrices, or `custom`. lower/vector_families.py declares each."""

    name: str
    signatures: Mapping[str, tuple[tuple[VectorArgument, ...], ...]]  # by each name that a model may use
    law: Callable[..., Any]  # (lowering, site) -> Law
    event_rank: int = 0  # how many of the left side's last dimensions one draw covers
    kind: str | None = None  # of the parameters that it is a prior for
    categorical: bool = False


@immutable(eq=False, kw_only=True)
class Site:
    """A named value of the model."""

    names: tuple[str, ...]  # several only on the left of a multi_normal
    dims: Dims
    per_row: bool = False

    @property
    def name(self) -> str:
        return self.names[0]


@immutable(eq=False, kw_only=True)
class DataSite(Site):
    """A column (`per_row`) or an array of the resolved model's table."""


@immutable(eq=False, kw_only=True)
class DefinitionSite(Site):
    """A `<-` line. Its value includes the inverse of any link. `b[2] <- ...` makes one named "b[2]"."""

    line: Definition
    value: Term
    hides_column: bool = False  # a gq> line named after a column, which the other lines still read

    @property
    def place(self) -> Place:
        return self.line.place


@immutable(eq=False, kw_only=True)
class StochasticSite(Site):
    """A `~` line. `custom` has one argument, "term", which is the log density of each element."""

    line: Sampling
    family: Distribution | VectorFamily
    arguments: Mapping[str, Term]  # by the family's own names, in its order; shaped as it declares

    @property
    def inputs(self) -> list[Term]:
        """All that the line is conditional on."""
        return list(self.arguments.values())

    @property
    def place(self) -> Place:
        return self.line.place


@immutable(eq=False, kw_only=True)
class ParameterSite(StochasticSite):
    """A variable with its prior. One that imputes has its column's arguments, which are for every row."""

    variable: Variable
    bounds: Range = UNBOUNDED  # from its use and the option `constraints`; they cut the prior
    # For a latent series, whose prior reaches itself through lag: the names of all the parameters on the
    # way. Its arguments are then for each row.
    series: frozenset[str] = frozenset()

    def is_own(self, term: Term) -> bool:
        """Whether a term names this parameter, or another of its series."""
        return isinstance(term, ParameterRef) and (term.name in self.names or term.name in self.series)


@immutable(eq=False, kw_only=True)
class DiscreteSite(ParameterSite):
    """A parameter with finitely many values. It is summed out of the density, and drawn afterwards."""

    @property
    def categories(self) -> tuple[str, ...]:
        return tuple(map(str, self.variable.values))

    @property
    def is_by_row(self) -> bool:
        return [dim.is_rows for dim in self.dims] == [True]


@immutable(eq=False, kw_only=True)
class ObservationSite(StochasticSite):
    """A likelihood line. Several with different conditions may describe one outcome."""

    value: Term  # for categories, each one's position from 0
    parts: tuple[Ref, ...]  # for each name, its column, array or definition
    condition: Term | None = None
    categories: tuple[str, ...] | None = None
    skips_blanks: bool = False  # a row whose outcome is blank stays in the data, and isn't scored
    has_data: bool = True  # only prior_only allows an outcome without

    @property
    def inputs(self) -> list[Term]:
        return [*super().inputs, *([self.condition] if self.condition else [])]


@immutable(eq=False, kw_only=True)
class PenaltySite(StochasticSite):
    """A `custom` line about a parameter. Its term is summed over all of its own rows and elements."""


S = TypeVar("S", bound=Site)


@immutable
class ResolvedModel:
    """A program and its table as sites: data, parameters, definitions, observations, penalties.

    Each definition follows those that it reads. The others are in the order of their lines.
    """

    sites: tuple[Site, ...]
    table: Table  # the rows and columns that are used
    settings: Settings
    notes: tuple[str, ...]

    def of(self, kind: type[S]) -> list[S]:
        """The sites of one kind."""
        return [site for site in self.sites if isinstance(site, kind)]


def steps_down_rows(model: ResolvedModel) -> list[Term]:
    """List the lags and the running totals over the rows that the `~` lines read."""
    terms = walk(term for site in model.of(StochasticSite) for term in site.inputs)
    totals = (each for each in terms if isinstance(each, ArrayCall) and each.function == "cumulative_sum")
    return [each for each in terms if isinstance(each, Lag)] + [
        each for each in totals if each.dims[0].is_rows
    ]


@immutable
class Quantity:
    """What a fit reports: a parameter, or a definition marked transpars>, save> or gq>."""

    name: str
    dims: Dims
    lower: float = -math.inf  # constant bounds only
    upper: float = math.inf
    kind: str = "real"  # as a `Variable`'s

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(dim.size for dim in self.dims)

    @property
    def depth(self) -> int:
        """The depth of precis that first shows it."""
        if self.kind == "discrete" and any(dim.is_rows for dim in self.dims):
            return 3
        return max(len(self.dims), self.name.endswith("]")) + 1

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return element_names(self.name, self.dims)
