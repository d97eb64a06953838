"""Posteriors in closed form. The prior's family says what kind of data it meets."""

import re
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from bayes_xl.distributions import FAMILIES, values
from bayes_xl.distributions.arrays import special
from bayes_xl.errors import DataError, OptionError, listing
from bayes_xl.functions.arguments import coerce, lists
from bayes_xl.functions.arguments.prior_text import constant, read_call, read_prior, write_prior
from bayes_xl.functions.spec import Argument, FunctionSpec, Given, Kind
from bayes_xl.functions.worksheet.updating import GROUP
from bayes_xl.immutable import immutable
from bayes_xl.language import syntax
from bayes_xl.posterior import PROB
from bayes_xl.posterior.frame import percent
from bayes_xl.posterior.intervals import tails
from bayes_xl.table.cells import Block, Cell, Range
from bayes_xl.table.column import label_key, show

_COUNT = FAMILIES["dpois"].support
_NORMAL_INVERSE_GAMMA = ("normal_inv_gamma", "normal_inverse_gamma", "dnig", "nig")
_TALLY = re.compile(r"counts?|number|freq(?:uency)?|tally|votes|responses", re.IGNORECASE)  # of one category
_OTHER_NAMES = {("trials", "n"): "trials", ("trials", "size"): "trials", ("sigma", "sd"): "sigma"}


@immutable
class _Marginal:
    name: str
    mean: float
    sd: float
    quantile: Callable[[np.ndarray], np.ndarray]


_Update = tuple[Sequence[float], list[_Marginal]]  # the posterior's arguments, and its parameters


def _quantiles(name: str, *arguments: float) -> Callable[[np.ndarray], np.ndarray]:
    return lambda p: values.quantile(FAMILIES[name], p, *arguments)


def _share(name: str, a: float, b: float) -> _Marginal:
    mean = a / (a + b)
    return _Marginal(name, mean, np.sqrt(mean * (b / (a + b)) / (a + b + 1)), _quantiles("dbeta", a, b))


def _observations(data: Range, name: str = "data") -> tuple[Range, np.ndarray]:
    _, cells = lists.headed(data, lists.is_heading)
    numbers = lists.column(cells, name).numbers()
    if not numbers.size:
        raise DataError(f'The argument "{name}" holds no numbers.')
    lists.refuse_unless(~np.isnan(numbers), cells, name, "a number")
    return cells, numbers


def _counts(data: Range, name: str = "data") -> tuple[Range, np.ndarray]:
    cells, counts = _observations(data, name)
    lists.refuse_unless(_COUNT.contains(counts), cells, name, _COUNT.wording)
    return cells, counts


def _for_each(given: Range, name: str, observations: int) -> np.ndarray:
    """One number for all observations, or one for each."""
    cells, numbers = _observations(given, name)
    if name == "trials":
        lists.refuse_unless(_COUNT.contains(numbers), cells, name, _COUNT.wording)
    else:
        lists.refuse_unless(numbers > 0, cells, name, "above 0")
    if len(numbers) not in (1, observations):
        raise DataError(
            f'"{name}" has {len(numbers):,} numbers, "data" has {observations:,}. Give 1, or one each.'
        )
    return np.broadcast_to(numbers, observations)


def _beta_binomial(prior: Sequence[float], data: Range, trials: Given) -> _Update:
    headings = [heading.casefold() for heading in lists.headed(data)[0]]
    if trials is None and sorted(headings) == ["successes", "trials"]:
        data, trials = (lists.part(data, columns=slice(at, at + 1)) for at in np.argsort(headings).tolist())
    cells, successes = _counts(data)
    if trials is None:
        sizes, wanted = np.ones_like(successes), "0 or 1, unless the number of trials follows the data"
    else:
        sizes, wanted = _for_each(trials, "trials", len(successes)), "no more than its number of trials"
    lists.refuse_unless(successes <= sizes, cells, "data", wanted)
    a, b = prior[0] + successes.sum(), prior[1] + (sizes - successes).sum()
    return (a, b), [_share("p", a, b)]


def _gamma_poisson(prior: Sequence[float], data: Range, exposure: Given) -> _Update:
    _, counts = _counts(data)
    total = len(counts) if exposure is None else _for_each(exposure, "exposure", len(counts)).sum()
    shape, rate = prior[0] + counts.sum(), prior[1] + total
    marginal = _Marginal("lambda", shape / rate, np.sqrt(shape) / rate, _quantiles("dgamma", shape, rate))
    return (shape, rate), [marginal]


def _normal_normal(prior: Sequence[float], data: Range, sigma: Given) -> _Update:
    if sigma is None:
        raise OptionError(
            "A normal prior needs the known sd of an observation after the data. If that is unknown, "
            'use the prior "normal_inv_gamma(mean, n, shape, scale)".'
        )
    _, y = _observations(data)
    precisions = _for_each(sigma, "sigma", len(y)) ** -2.0
    precision = prior[1] ** -2.0 + precisions.sum()
    mean, sd = prior[0] + precisions @ (y - prior[0]) / precision, precision**-0.5
    return (mean, sd), [_Marginal("mu", mean, sd, _quantiles("dnorm", mean, sd))]


def _normal_inverse_gamma(prior: Sequence[float], data: Range, _: Given) -> _Update:
    if len(prior) != 4 or not (np.isfinite(prior).all() and min(prior[1:]) > 0):
        raise OptionError("Write normal_inv_gamma(mean, n, shape, scale), with the last three above 0.")
    centre, weight, shape, scale = prior
    y = _observations(data)[1]
    gap, n = y.mean() - centre, len(y)
    scale += 0.5 * n * (y.var() + gap**2 * weight / (weight + n))
    centre, weight, shape = centre + gap * n / (weight + n), weight + n, shape + n / 2
    variance = scale / (shape - 1) if shape > 1 else np.inf  # the mean of sigma^2
    sigma = np.sqrt(scale) / special().poch(shape - 0.5, 0.5)
    student = _quantiles("dstudent", 2 * shape, centre, np.sqrt(scale / (shape * weight)))
    precision = _quantiles("dgamma", shape, scale)
    return (centre, weight, shape, scale), [
        _Marginal("mu", centre, np.sqrt(variance / weight), student),
        _Marginal("sigma", sigma, np.sqrt(variance - sigma**2), lambda p: precision(1 - p) ** -0.5),
    ]


def _category_counts(data: Range) -> tuple[list[str], np.ndarray]:
    """Read each category's name and count.

    From counts, with or without names to their left; a column for each category; or a column of labels. The
    names are empty if the cells give none.
    """
    cells = lists.trimmed(data)
    if min(cells.shape) == 1 and all(lists.is_word(cell) for row in cells.rows for cell in row):
        codes, labels = lists.labels(cells, "data")
        return list(labels), np.bincount(codes[codes >= 0], minlength=len(labels))
    names, cells = lists.headed(data)
    if cells.shape[1] == 2 and (lists.is_word(cells.rows[0][0]) or _TALLY.fullmatch("".join(names[1:]))):
        names, cells = [show(row[0]) for row in cells.rows], lists.part(cells, columns=slice(1, None))
    counts = lists.table(cells, "data")
    lists.refuse_unless(_COUNT.contains(counts), cells, "data", _COUNT.wording)
    totals = counts.ravel() if cells.shape[1] == 1 else counts.sum(axis=0)
    return (names if len(names) == len(totals) else []), totals


def _numbered(count: int) -> list[str]:
    return [str(at + 1) for at in range(count)]


def _earlier_categories(prior: Range) -> list[str]:
    return [str(row[0])[2:-1] for row in prior.rows[1:] if str(row[0]).startswith("p[")]


def _in_order_of(known: Sequence[str], names: list[str], counts: np.ndarray) -> tuple[list[str], np.ndarray]:
    """The counts by an earlier result's categories, where both have names."""
    if not (known and names):
        return names, counts
    by_key = dict.fromkeys(map(label_key, known), 0.0)
    if known == _numbered(len(known)) and not by_key.keys() & map(label_key, names):
        return names, counts
    for name, count in zip(names, counts.tolist(), strict=True):
        if label_key(name) not in by_key:
            raise DataError(
                f'"data" has the category "{name}", but the prior has {listing(known)}. Use those.'
            )
        by_key[label_key(name)] += count
    return list(map(show, known)), np.array(list(by_key.values()))


def _dirichlet_multinomial(
    prior: Sequence[float], data: Range, _: Given, known: Sequence[str] = ()
) -> _Update:
    names, counts = _in_order_of(known, *_category_counts(data))
    names = names or _numbered(len(counts))
    if not (len(prior) and np.isfinite(prior).all() and min(prior) > 0):
        raise OptionError('A Dirichlet prior takes numbers above 0, as in "dirichlet(1, 1, 1)".')
    if len(counts) < 2 or len(prior) not in (1, len(counts)):
        raise DataError(
            f'The prior has {len(prior):,} categories and "data" has {len(counts):,}. '
            "Give a count for each of two or more categories."
        )
    alpha = np.asarray(prior) + counts
    total = alpha.sum()
    return alpha.tolist(), [_share(f"p[{name}]", a, total - a) for name, a in zip(names, alpha, strict=True)]


# By prior: its update, and the name of the argument that may follow the data.
_PAIRS: dict[str, tuple[Callable[[Sequence[float], Range, Given], _Update], str]] = {
    "dbeta": (_beta_binomial, "trials"),
    "dgamma": (_gamma_poisson, "exposure"),
    "dnorm": (_normal_normal, "sigma"),
    "normal_inv_gamma": (_normal_inverse_gamma, ""),
    "dirichlet": (_dirichlet_multinomial, ""),
}


def _prior(given: Range) -> tuple[str, Sequence[float]]:
    if given.shape[0] > 1 and given.rows[0][-1] == "posterior":  # an earlier result
        given = Range([[given.rows[1][-1]]])
    call = read_call(re.sub(r"(?i)normal[- ]inv(erse)?[- ]gamma", "nig", coerce.text(given, "prior")))
    name = call.function.lower()
    if name in (*_NORMAL_INVERSE_GAMMA, "dirichlet", "ddirichlet"):
        nodes = call.arguments
        if call.named:
            raise OptionError(f"Give the numbers of {call.function}(...) in order, without names.")
        if len(nodes) == 1 and isinstance(nodes[0], syntax.Call) and nodes[0].function == "c":
            nodes = nodes[0].arguments
        return "normal_inv_gamma" if name in _NORMAL_INVERSE_GAMMA else "dirichlet", [*map(constant, nodes)]
    name, arguments = read_prior(call).usual_form
    if name not in _PAIRS:
        raise OptionError(
            f"{call.text} is not a conjugate prior. Use {listing(_PAIRS)}; or fit it with QUAP."
        )
    return name, arguments


def _settings(trailing: Sequence[Given], companion: str) -> dict[str, Range]:
    """The companion may come first without its name."""
    first = trailing[0] if trailing else None
    if trailing and not (first and first.shape == (1, 1) and lists.is_word(first.rows[0][0])):
        trailing = trailing[1:] if first is None else [Range([[companion or "?"]]), *trailing]
    named = {name.casefold(): value for name, value in coerce.pairs(trailing).items()}
    settings = {_OTHER_NAMES.get((companion, name), name): value for name, value in named.items()}
    if not settings.keys() <= {companion, "prob", "totals"}:
        takes = f'"{companion}", ' * bool(companion) + '"prob" and "totals"'
        raise OptionError(f"After the data, this prior takes only {takes}, each followed by its value.")
    return settings


def conjugate(prior: Range, data: Range, *trailing: Given) -> Block:
    name, arguments = _prior(prior)
    update, companion = _PAIRS[name]
    if name == "dirichlet":
        update = partial(_dirichlet_multinomial, known=_earlier_categories(prior))
    settings = _settings(trailing, companion)
    prob = coerce.probability(settings.get("prob"), "prob", PROB)
    ends = np.array(tails(prob))
    (data, *beside), notes = lists.without_totals(
        [data, *([settings[companion]] if companion in settings else [])],
        lists.totals_choice(settings.get("totals")),
        'the arguments "totals", "{}"',
    )
    with np.errstate(all="ignore"):
        arguments, marginals = update(arguments, data, beside[0] if beside else None)
        rows: list[list[Cell]] = [
            [each.name, float(each.mean), float(each.sd), *each.quantile(ends).tolist()] for each in marginals
        ]
    rows[0].append(write_prior(name, arguments))
    rows += [[note] for note in notes]
    return [["parameter", "mean", "sd", *map(percent, ends), "posterior"], *rows]


FUNCTIONS = (
    FunctionSpec(
        "CONJUGATE",
        GROUP,
        "The exact posterior for a beta, gamma, normal, normal-inverse-gamma or Dirichlet prior: "
        "its summary, and its text for use as the next prior.",
        (
            Argument(
                "prior",
                'A text such as "dbeta(2, 2)", "dgamma(2, 1)", "dnorm(0, 10)", '
                '"normal_inv_gamma(0, 1, 2, 2)" or "dirichlet(1, 1, 1)"; or an earlier CONJUGATE.',
                Kind.RANGE,
            ),
            Argument(
                "data",
                "Successes for a beta prior, counts for a gamma, measurements for a normal, "
                "a count for each category for a Dirichlet.",
                Kind.RANGE,
            ),
        ),
        conjugate,
        '=CONJUGATE("dbeta(2, 2)", 7, 10)',
        repeating=(
            Argument(
                "more",
                "The trials for a beta prior, the exposure for a gamma, the known sd for a normal. "
                'Then "prob" and the mass of the interval, if not 0.89; and "totals" with "keep" or "drop" '
                "for rows that may be totals.",
                Kind.RANGE,
                optional=True,
            ),
        ),
        table=True,
    ),
)
