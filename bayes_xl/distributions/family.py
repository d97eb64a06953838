"""What a family of distributions declares. Everything else about it is derived from this."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from bayes_xl.errors import ModelError, suggest
from bayes_xl.graph import Expr
from bayes_xl.immutable import immutable

T = TypeVar("T")


def unrepeated(argument: Any) -> np.ndarray:
    """Undo an array's broadcasting, so that nothing is computed from it twice."""
    array = np.asarray(argument)
    return np.asarray(array[tuple(slice(None if stride else 1) for stride in array.strides)])


@immutable
class Domain:
    """An interval of numbers."""

    wording: str  # completes "must be ..."
    lower: float = -math.inf
    upper: float = math.inf
    closed: bool = False  # whether its finite ends belong to it
    whole: bool = False

    def contains(self, x: np.ndarray) -> np.ndarray:
        if self.closed:
            inside = np.isfinite(x) & (x >= self.lower) & (x <= self.upper)
        else:
            inside = (x > self.lower) & (x < self.upper)
        return inside & (x == np.floor(x)) if self.whole else inside

    def contains_all(self, x: np.ndarray) -> bool:
        """Say whether all of `x` is inside, without looking twice at numbers that are broadcast."""
        own = unrepeated(x)
        return bool(
            self.contains(own if self.whole or not own.size else np.array([own.min(), own.max()])).all()
        )


REAL = Domain("a finite number")
POSITIVE = Domain("above 0", lower=0)
NON_NEGATIVE = Domain("0 or more", lower=0, closed=True)
OPEN_UNIT = Domain("strictly between 0 and 1", lower=0, upper=1)
PROBABILITY = Domain("from 0 to 1", lower=0, upper=1, closed=True)
COUNT = Domain("a whole number, 0 or more", lower=0, closed=True, whole=True)
BINARY = Domain("0 or 1", lower=0, upper=1, closed=True, whole=True)


@immutable
class Argument:
    name: str  # as in R
    domain: Domain
    help: str = ""
    aliases: tuple[str, ...] = ()
    default: float | None = None


class Standardised(NamedTuple):
    """The value, or its log or logit if the support is bounded, as location + scale * standard."""

    location: Expr
    scale: Expr
    log_density: Callable[[Expr], Expr]  # of the standard variate


@immutable
class Distribution:
    """A scalar family. Its functions may assume valid arguments and a value inside the support."""

    name: str  # "dnorm"
    title: str  # "normal"
    arguments: tuple[Argument, ...]
    support: Domain
    log_density: Callable[..., Expr]  # (y, *arguments), normalised
    aliases: tuple[str, ...] = ()  # Stan's names too, for `name_lpdf`
    # Positions of arguments that bound the support, ends included: dunif's min and max, dbinom's size.
    lower_argument: int | None = None
    upper_argument: int | None = None
    mode_argument: int | None = None  # the position of one that must lie between those two
    location_scale: tuple[int, int] | None = None  # positions, where y = location + scale * standard
    has_mass_at_zero: bool = False  # though it has a density elsewhere
    uncut: "Distribution | None" = None  # the family of which this is the part above 0
    standardised: Callable[..., Standardised] | None = None  # (*arguments); lets a hierarchy be non-centred
    log_cdf: Callable[..., Expr] | None = None  # (y, *arguments)
    log_ccdf: Callable[..., Expr] | None = None
    # On arrays, broadcasting. An improper family has none of them.
    quantile: Callable[..., Any] | None = None  # (p, *arguments, upper_tail=False)
    draw: Callable[..., Any] | None = None  # (generator, shape, *arguments)
    mean: Callable[..., Any] | None = None  # (*arguments); NaN where there is none
    typical: Callable[..., Any] | None = None  # (*arguments); a first guess, where the mean can be vast

    @property
    def proper(self) -> bool:
        return self.draw is not None

    @property
    def signature(self) -> str:
        return f"{self.name}({', '.join(argument.name for argument in self.arguments)})"

    def bind(
        self, positional: Sequence[T], named: Mapping[str, T] | Iterable[tuple[str, T]] = ()
    ) -> list[T | float]:
        """A call's arguments in the family's order. As in R, unnamed ones fill what the names leave."""
        bound: dict[int, T] = {}
        for name, value in named.items() if isinstance(named, Mapping) else named:
            position = self._position(name)
            if position in bound:
                raise ModelError(
                    f'{self.signature} is given "{self.arguments[position].name}" twice. Drop one.'
                )
            bound[position] = value
        free = [position for position in range(len(self.arguments)) if position not in bound]
        if len(positional) > len(free):
            wanted = "1 argument" if len(self.arguments) == 1 else f"{len(self.arguments)} arguments"
            raise ModelError(f"{self.signature} takes {wanted}, not {len(positional) + len(bound)}.")
        bound.update(zip(free, positional, strict=False))
        return [bound[at] if at in bound else self._default(item) for at, item in enumerate(self.arguments)]

    def bounds(self, arguments: Sequence[Any]) -> tuple[Any, Any]:
        """The ends of the support, given arrays of the arguments."""
        lower = self.support.lower if self.lower_argument is None else arguments[self.lower_argument]
        upper = self.support.upper if self.upper_argument is None else arguments[self.upper_argument]
        return lower, upper

    def reparameterised(
        self,
        name: str,
        title: str,
        arguments: tuple[Argument, ...],
        convert: Callable[..., tuple[Any, ...]],
        aliases: tuple[str, ...] = (),
    ) -> "Distribution":
        """The same family by other arguments, which `convert` turns into this one's with plain arithmetic."""

        def adapted(function: Any, leading: int) -> Callable[..., Any]:
            return lambda *given, **options: function(*given[:leading], *convert(*given[leading:]), **options)

        return replace(
            self,
            name=name,
            title=title,
            arguments=arguments,
            aliases=aliases,
            log_density=adapted(self.log_density, 1),
            standardised=adapted(self.standardised, 0),
            log_cdf=adapted(self.log_cdf, 1),
            log_ccdf=adapted(self.log_ccdf, 1),
            quantile=adapted(self.quantile, 1),
            draw=adapted(self.draw, 2),
            mean=adapted(self.mean, 0),
        )

    def _position(self, name: str) -> int:
        for position, argument in enumerate(self.arguments):
            if name == argument.name or name in argument.aliases:
                return position
        names = [argument.name for argument in self.arguments]
        remedy = " Write rate = 1/scale." if name == "scale" and "rate" in names else suggest(name, names)
        raise ModelError(f'{self.signature} has no argument "{name}".{remedy}')

    def _default(self, argument: Argument) -> float:
        if argument.default is None:
            raise ModelError(f'{self.signature} needs its argument "{argument.name}". {argument.help}')
        return argument.default
