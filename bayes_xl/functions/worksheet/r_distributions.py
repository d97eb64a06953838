"""R's d, p, q and r functions, generated for each family in the table of distributions."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from bayes_xl import limits
from bayes_xl.distributions import FAMILIES, Distribution, values
from bayes_xl.distributions.special import LOG_HALF
from bayes_xl.distributions.values import Rule
from bayes_xl.functions.arguments import coerce
from bayes_xl.functions.arguments.elementwise import Operand, OutOfRangeError, apply, choose, operand
from bayes_xl.functions.spec import Argument, FunctionSpec, Given
from bayes_xl.table.cells import Block, Origin, is_empty

_GROUP = "R's distributions"
_LEAST_LOG_P = -708.0  # below this a probability is no longer a full floating-point number
_MOST_TRIALS = 2.0**53

_LOG = Argument("log", "TRUE for the logarithm of the density.", optional=True)
_LOWER_TAIL = Argument("lower_tail", "FALSE for the probability above the value.", optional=True)
_LOG_P = Argument("log_p", "TRUE if the probability is a logarithm.", optional=True)
_FLAGS = {_LOG: 0.0, _LOWER_TAIL: 1.0, _LOG_P: 0.0}
_SEED = Argument(
    "seed", "A whole number that fixes the draws. Left out, each cell has its own.", optional=True
)

# Values for the examples in the reference, by argument name.
_SAMPLE = {"size": 10, "prob": 0.3, "p_zero": 0.2, "min": 0, "max": 5, "mean": 0, "location": 0, "shape2": 7}


def _density(family: Distribution, x: Any, *given: Any) -> Any:
    *arguments, log = given
    return choose(
        log, lambda: values.log_density(family, x, *arguments), lambda: values.density(family, x, *arguments)
    )


def _probability(family: Distribution, q: Any, *given: Any) -> Any:
    *arguments, lower_tail, log_p = given

    def side(upper_tail: bool) -> Any:
        return choose(
            log_p,
            lambda: values.log_tail(family, q, *arguments, upper_tail=upper_tail),
            lambda: values.tail(family, q, *arguments, upper_tail=upper_tail),
        )

    return choose(lower_tail, lambda: side(False), lambda: side(True))


def _quantile(family: Distribution, p: Any, *given: Any) -> Any:
    *arguments, lower_tail, log_p = given
    upper = lower_tail == 0
    if np.any(log_p):
        # A logarithm next to 0 holds digits that only the other tail can keep.
        flipped = (log_p != 0) & (p > LOG_HALF)
        p, upper = np.where(flipped, -np.expm1(p), np.where(log_p, np.exp(p), p)), upper ^ flipped
    return choose(
        upper,
        lambda: values.quantile(family, p, *arguments, upper_tail=True),
        lambda: values.quantile(family, p, *arguments),
    )


def _probability_rules(p: Any, log_p: Any) -> list[Rule]:
    return [
        ((log_p != 0) | ((p >= 0) & (p <= 1)), 'The argument "p" must be from 0 to 1.'),
        ((log_p == 0) | ((p >= _LEAST_LOG_P) & (p <= 0)), 'As a logarithm, "p" must be from -708 to 0.'),
    ]


def _scalar_run(
    family: Distribution, arguments: tuple[Argument, ...], compute: Callable[..., Any], *given: Given
) -> Block:
    count = len(family.arguments)
    defaults = [None, *(each.default for each in family.arguments), *map(_FLAGS.get, arguments[count + 1 :])]
    operands = [
        Operand(np.float64(default))
        if cells is None or (default is not None and cells.shape == (1, 1) and is_empty(cells.rows[0][0]))
        else operand(cells, argument.name, blank=None, logical=at > count)
        for at, (argument, default, cells) in enumerate(zip(arguments, defaults, given, strict=True))
    ]

    def rules(first: Any, *rest: Any) -> list[Rule]:
        own = _probability_rules(first, rest[-1]) if compute is _quantile else []
        # R has more arguments before the flags, such as a gamma's scale. That must not pass for TRUE.
        own += [
            ((flag == 0) | (flag == 1), f'The argument "{argument.name}" must be TRUE or FALSE.')
            for argument, flag in zip(arguments[count + 1 :], rest[count:], strict=True)
        ]
        return own + values.rules(family, *_rounded(family, rest[:count]))

    def result(first: Any, *rest: Any) -> Any:
        return compute(family, first, *_rounded(family, rest[:count]), *rest[count:])

    return apply(result, rules, operands)


def _rounded(family: Distribution, given: Sequence[Any]) -> list[Any]:
    pairs = zip(family.arguments, given, strict=True)
    return [values.snapped(value) if argument.domain.whole else value for argument, value in pairs]


def _draws(family: Distribution, n: Given, *given: Given, cell: Origin | None) -> Block:
    count = coerce.whole(n, "n", least=1)
    limits.refuse_above(count, limits.SHEET_ROWS, "You ask for {} draws", "Ask for fewer.")
    arguments = _rounded(
        family,
        [
            _recycled(cells, argument.name, argument.default, count)
            for argument, cells in zip(family.arguments, given, strict=False)
        ],
    )
    for holds, message in values.rules(family, *arguments):
        if not holds.all():
            raise OutOfRangeError(message)
    if family.support.whole and family.upper_argument is not None:
        most = np.max(arguments[family.upper_argument])
        limits.refuse_above(most, int(_MOST_TRIALS), "There are {} trials", "Use a normal distribution.")
    assert family.draw
    rng = _generator(_seed(f"R{family.name[1:].upper()}", [n, *given], cell), family, arguments)
    with np.errstate(all="ignore"):
        return family.draw(rng, (count,), *arguments).reshape(count, 1).tolist()


def _recycled(given: Given, name: str, default: float | None, count: int) -> Any:
    """Read one number, or one for each draw. As in R, a shorter range repeats."""
    if given is None or given.shape == (1, 1):
        return np.float64(coerce.number(given, name, default))
    numbers = coerce.numbers(given, name)
    if count % len(numbers):
        raise OutOfRangeError(
            f'"{name}" has {len(numbers):,} numbers for {count:,} draws. Make n a multiple of that.'
        )
    return np.resize(numbers, count)


def _seed(name: str, arguments: Sequence[Given], cell: Origin | None) -> int:
    """Read the last argument, or make a seed of the call's place, so that equal calls draw independently."""
    *others, given = arguments
    if given is not None and not (given.shape == (1, 1) and is_empty(given.rows[0][0])):
        return coerce.whole(given, "seed")
    from bayes_xl.functions.arguments.seeds import own_seed  # which loads the parser of formulas

    return own_seed(name, others, cell)


def _generator(seed: int, family: Distribution, arguments: Sequence[Any]) -> np.random.Generator:
    """Start the stream of a seed, a family and its arguments. Calls that differ in any are independent."""
    digest = hashlib.sha256(family.name.encode("ascii"))
    for argument in arguments:
        digest.update(np.asarray(argument, dtype="<f8").tobytes())
    return np.random.default_rng([seed, int.from_bytes(digest.digest())])


def _specs(family: Distribution) -> list[FunctionSpec]:
    own = tuple(
        Argument(each.name, each.help)
        if each.default is None
        else Argument(each.name, f"{each.help} {each.default:g} if left out.", optional=True)
        for each in family.arguments
    )
    sample = ", ".join(str(_SAMPLE.get(each.name, 2)) for each in family.arguments)
    stem, title = family.name[1:].upper(), family.title
    x = 1 if family.support.whole else 3 if family.support.upper > 1 else 0.3

    def scalar(letter: str, summary: str, compute: Any, first: Argument, *flags: Argument) -> FunctionSpec:
        arguments = (first, *own, *flags)
        example = f"={letter}{stem}({0.9 if compute is _quantile else x}, {sample})"
        run = partial(_scalar_run, family, arguments, compute)
        return FunctionSpec(letter + stem, _GROUP, summary, arguments, run, example)

    height = "probability of a count" if family.support.whole else "density"
    tails = _LOWER_TAIL, _LOG_P
    return [
        scalar("D", f"The {title} {height}.", _density, Argument("x", "The value."), _LOG),
        scalar(
            "P", f"The {title} probability of q or less.", _probability, Argument("q", "The value."), *tails
        ),
        scalar("Q", f"The {title} quantile.", _quantile, Argument("p", "The probability."), *tails),
        FunctionSpec(
            f"R{stem}",
            _GROUP,
            f"A column of {title} random draws, which stay the same until an argument or its cell changes.",
            (Argument("n", "The number of draws."), *own, _SEED),
            partial(_draws, family),
            f"=R{stem}(100, {sample}, 1)",
            uses_cell=True,
        ),
    ]


FUNCTIONS = tuple(spec for family in FAMILIES.values() if family.proper for spec in _specs(family))
