"""Whether a row's numbers sum up other rows, and how easily that could be a coincidence."""

import sys
from collections import defaultdict
from collections.abc import Callable
from math import prod
from typing import Any

import numpy as np

Statistic = Callable[[np.ndarray], Any]
Numbers = list[np.ndarray]  # a table's columns of numbers, with NaN where a cell has none
Chance = float | None  # of a coincidence; None where the numbers don't add up
COINCIDENCE = 0.01  # a match that chance gives less often than this is taken seriously
_AMID = 100  # how much less a match counts where ordinary values lie too, in a row with an ordinary label
_MISMATCH = 3  # how much less the matches count for each number beside them that doesn't match
_EXACT = 0.2  # even n small counts add up exactly to the next with a chance under this over n
_MOST_ROUNDING = 0.03  # the share of a sum that the rounding of its terms may explain
_SCALES = 10.0 ** np.arange(10)
_FIRST_BLOCK = 20_000  # rows in which the first unlabelled subtotal is looked for


def points(chance: Chance) -> int:
    """0 where the numbers don't add up, 1 where they may do so by chance, and 2 beyond that."""
    return 0 if chance is None else 1 + int(chance < COINCIDENCE)


def _step(values: np.ndarray) -> float:
    """The largest number of which all the values are multiples, such as 0.01 or 50."""
    heads = np.outer(_SCALES, values[:4])  # a look at a few values rules most scales out
    for scale in _SCALES[(np.abs(heads - heads.round()) < 1e-6).all(axis=1)]:
        scaled = values * scale
        if np.abs(scaled).max(initial=0) < 1e15 and (np.abs(scaled - scaled.round()) < 1e-6).all():
            return float(np.gcd.reduce(scaled.round().astype(np.int64)) / scale)
    least = np.abs(values[values != 0]).min()  # as with thirds
    return float(least) if np.abs(values / least - (values / least).round()).max() < 1e-6 else 0.0


def _chance(shown: float, terms: np.ndarray, statistic: Statistic, is_marked: bool) -> Chance:
    """How often chance would bring `shown` this close to the statistic. None if rounding can't explain it."""
    if not abs(shown - (exact := float(statistic(terms)))) <= 2 * _MOST_ROUNDING * abs(exact) + 0.5:
        return None  # whatever the steps are
    step, digit = _step(terms[:500]), _step(np.array([shown, 1.0]))
    of_terms = min(min(step, 1) * np.sqrt(terms.size), _MOST_ROUNDING * abs(exact)) * (statistic is np.sum)
    if not abs(shown - exact) <= (slack := of_terms + digit / 2 + 1e-9 * abs(exact)):
        return None
    width, largest = 2 * abs(shown - exact) + _step(np.array([shown, step])), np.abs(terms).max()
    if statistic is np.sum and abs(shown) > largest + slack:
        if abs(abs(shown) - 2 * largest) <= slack:  # two equal parts, or the end of a doubling series
            return 0.1 if is_marked or terms.size == 2 else 1.0
        return min(width / abs(shown) * (largest / shown) ** 2, 0.99)  # even under a Pareto tail
    if (terms == shown).any() or not np.ptp(terms):
        return 1.0
    return min(
        width
        / (3 * np.median(np.abs(terms[:: terms.size // 500 + 1] - shown)))
        * (1 if is_marked else _AMID),
        1.0,
    )


def _filled(column: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pick those of the ascending `rows` that have a number, and their numbers. A run needs no copy."""
    is_run = len(rows) and rows[-1] - rows[0] == len(rows) - 1
    values = column[rows[0] : rows[-1] + 1] if is_run else column[rows]
    is_gap = np.isnan(values)
    return (rows[~is_gap], values[~is_gap]) if is_gap.any() else (rows, values)


def row_chance(
    columns: Numbers, row: int, block: np.ndarray, named: Statistic | None, is_marked: bool
) -> Chance:
    """How often chance would make `row` sum up the rows of `block` so well. None if it doesn't.

    `named` is what its label says. A total may hold means beside its sums, and ratios that are neither.
    """
    blocks = ((x[row], _filled(x, block)[1]) for x in columns if not np.isnan(x[row]))
    pairs = [(shown, terms) for shown, terms in blocks if terms.size]
    statistic = named or np.sum
    own = [_chance(*pair, statistic, is_marked) for pair in pairs]
    or_means = [
        _chance(*pair, np.mean, is_marked) if chance is None and statistic is np.sum else chance
        for pair, chance in zip(pairs, own, strict=True)
    ]
    all_match = bool(pairs) and None not in or_means
    of_sums, chance = (prod(_MISMATCH if x is None else x for x in each) for each in (own, or_means))
    if not (named or (all_match and chance < COINCIDENCE)):  # an ordinary value is often near the mean
        chance = of_sums
    return chance if chance < 1 or (named and all_match) else None


def best_chance(
    columns: Numbers, row: int, data: np.ndarray, marks: np.ndarray, named: Statistic, deep: bool
) -> Chance:
    """The least `row_chance` of a labelled row, over the `data` rows between it and other such `marks`."""
    at, chances = int(np.searchsorted(marks, row)), []
    for others, end in ((marks[:at][::-1], -1), (marks[at + 1 :], sys.maxsize)):
        is_nested = deep and len(others) > 0 and abs(others[0] - row) == 1  # a year, by its last quarter
        reaches_end = is_nested or at in (0, len(marks) - 1)
        for bound in [*others[: 24 if is_nested else 1], *[end] * bool(reaches_end)]:
            block = data[slice(*np.searchsorted(data, sorted((row, bound))))]
            chances.append(row_chance(columns, row, block, named, True))
    return min((chance for chance in chances if chance is not None), default=None)


def subtotals(columns: Numbers, rows: np.ndarray) -> list[int]:
    """Find the `rows` that cut the columns into blocks and sum them, if that is far beyond chance."""
    agreeing = defaultdict(set)  # the columns' chances, as a set since a copy is no further evidence
    for column in columns:
        filled, numbers = _filled(column, rows)
        digit, own = min(_step(numbers[:500]), 1), defaultdict(list)
        for way in np.s_[:, ::-1, 1:, -2::-1]:  # a grand total may come first
            order, values = filled[way], numbers[way]
            if ends := _ends(values[:_FIRST_BLOCK], digit):
                for places, chance in _chain(values, digit), *(_even(values, end, digit) for end in ends):
                    if chance < 1:
                        own[tuple(sorted(order[places].tolist()))].append(chance)
        for found, chances in own.items():
            agreeing[found].add(min(chances))
    chance, found = min(((_of_any(each, len(columns)), at) for at, each in agreeing.items()), default=(1, ()))
    return list(found) if chance < COINCIDENCE else []


def _of_any(chances: set[float], tries: int) -> float:
    """The chance that some of so many columns give the most telling of these coincidences together."""
    return float(np.cumprod([x * (tries - at) / (at + 1) for at, x in enumerate(sorted(chances))]).min())


def _adds_up(sums: np.ndarray, shown: np.ndarray, terms: np.ndarray | int, digit: float) -> np.ndarray:
    """Whether the sums of so many terms, each rounded to `digit`, may be the numbers shown."""
    return np.asarray(np.abs(sums - shown) <= digit * np.sqrt(terms + 1) + 1e-9 * np.abs(shown))


def _ends(values: np.ndarray, digit: float) -> list[int]:
    """The first few places at which a value is about the sum of all before it."""
    sums = np.cumsum(values[:-1])
    widest = digit * len(values) ** 0.5 + 1e-9 * np.abs(values).max(initial=0)
    near = np.flatnonzero(np.abs(sums - values[1:]) <= widest) + 1
    return list(near[_adds_up(sums[near - 1], values[near], near, digit)][:20].tolist())


def _even(values: np.ndarray, size: int, digit: float) -> tuple[list[int], float]:
    """The places of sums that follow every `size` values to the end, as quarters do, and their chance."""
    blocks = values[: len(values) - len(values) % (size + 1)].reshape(-1, size + 1)
    terms, sums = blocks[:, :-1], blocks[:, -1]
    tries = (_adds_up(terms[:n].sum(axis=1), sums[:n], size, digit).all() for n in (10, 1000, len(sums)))
    if size < 2 or not all(tries):
        return [], 1.0
    is_telling = (np.count_nonzero(terms, axis=1) > 1) & (sums != 0)  # zeros add up by themselves
    chances = {}  # by block, as a design such as 1, 2, 3 repeats one coincidence
    for at in np.flatnonzero(is_telling)[:40]:
        if (chance := _chance(sums[at], terms[at], np.sum, True)) is None:
            return [], 1.0
        chances[terms[at].tobytes()] = min(chance, _EXACT / size if terms[at].sum() == sums[at] else 1)
    is_enough = len(chances) > 1 and is_telling.mean() > 0.5
    return (list(range(size, blocks.size, size + 1)), prod(chances.values())) if is_enough else ([], 1.0)


def _chain(values: np.ndarray, digit: float) -> tuple[list[int], float]:
    """The places of values that each sum the block before them, from the first on, and their chance."""
    places: list[int] = []
    chances: dict[float, float] = {}  # by sum
    start, reach, weak = 0, _FIRST_BLOCK, 0
    while weak < 3:
        ahead = np.ascontiguousarray(values[start : start + reach])
        near = (at for at in _ends(ahead, digit) if start or at > 1)
        tried = ((_chance(ahead[at], ahead[:at], np.sum, False), at) for at in near)
        if not (ends := [(min(chance * at, 1), at == 1, at) for chance, at in tried if chance is not None]):
            break
        chance, _, size = min(ends)
        is_amid = abs(ahead[size]) <= np.abs(ahead[:size]).max()  # differences of a series often add up
        chances[ahead[size]] = max(chance, COINCIDENCE * is_amid)
        places.append(start + size)
        start, reach, weak = start + size + 1, 20 * size + 200, (weak + 1) * (chance == 1)
    # Real subtotals are several, and run through the table, where coincidences soon stop.
    discount = (len(values) / max(start, 1)) ** 2 * (3 if places[1:] else 100)
    return places, min(prod(chances.values()) * discount, 1)
