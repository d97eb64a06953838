"""The points that stand for a posterior, whichever engine found them."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from importlib import import_module
from typing import TypeVar

import numpy as np

from bayes_xl import limits, progress
from bayes_xl.engines import streams
from bayes_xl.engines.bulk_generator import BulkGenerator
from bayes_xl.engines.elements import labels as labels_of
from bayes_xl.engines.fit import Fit
from bayes_xl.engines.grid.thinning import systematic, thin
from bayes_xl.engines.records import ElementNames, ShownElements
from bayes_xl.engines.threads import Workers
from bayes_xl.errors import OptionError
from bayes_xl.graph.slices import Compiled
from bayes_xl.immutable import immutable
from bayes_xl.model import Values
from bayes_xl.posterior import aliases
from bayes_xl.posterior.shown_names import with_names_quoted
from bayes_xl.table import Table

T = TypeVar("T")

GRID_DRAWS = 4000  # as many as ULAM keeps
_BLOCK_NUMBERS = 2**19
_KEPT_BYTES = 31 * 2**20
_MOST_THREADS = 8  # each holds several blocks in memory


class Stream(IntEnum):
    """Each use of random numbers has its own stream of the fit's seed."""

    DRAWS = 101
    PREDICTION = 102
    EVIDENCE = 103
    NOISE = 104


@immutable
class Sample:
    """Some quantities over a posterior, or the columns of a range of numbers."""

    labels: tuple[str, ...]
    values: np.ndarray  # (points, quantities)
    weights: np.ndarray | None = None  # sum to 1; None for draws
    on_grid: bool = False  # the points are the only values allowed, as on a grid that the user gave
    notes: tuple[str, ...] = ()  # on rows of a range that were left out
    has_gaps: bool = False  # NaN marks a draw in which a simulated cell is an error, and is left out

    def column(self, at: int) -> "Sample":
        """One of the quantities, without any gaps."""
        values = self.values[:, at : at + 1]
        kept = values[~np.isnan(values[:, 0])] if self.has_gaps else values
        return Sample(self.labels[at : at + 1], kept, self.weights, self.on_grid)


def generator(fit: Fit, stream: Stream, *more: streams.Key) -> np.random.Generator:
    """Start a stream of random numbers of this fit's own. `more` has whatever else they are for."""
    return streams.for_fit(fit.model, fit.options, stream.name, fit.engine, *more)


def count(values: Values) -> int:
    return len(next(iter(values.values())))


def labels(fit: Fit) -> list[str]:
    """Every reported element's name, in the order of the engines' records."""
    names = fit.attached(ElementNames)
    return list(names.labels) if names else labels_of(fit.model.reported)


def shown(fit: Fit, depth: int | None = None) -> list[int]:
    """Positions in `labels` of the elements that a summary shows."""
    if depth is None and (chosen := fit.attached(ShownElements)):
        position = {label: index for index, label in enumerate(labels(fit))}
        return [position[label] for label in chosen.labels]
    depths = [quantity.depth for quantity in fit.model.reported for _ in quantity.labels]
    deepest = max(depth or fit.options.depth, min(depths, default=1))  # never an empty table
    return [index for index, own in enumerate(depths) if own <= deepest]


def named(fit: Fit, expression: str | None, depth: int | None = None) -> list[int] | None:
    """Positions in `labels` if the expression is left out or is just a reported name, else None."""
    if not expression:
        return shown(fit, depth)
    name, names = expression.strip(), fit.attached(ElementNames)
    if names and (position := aliases.position_of(names, name)) is not None:
        return [position]
    owners = [quantity.name for quantity in fit.model.reported for _ in quantity.labels]
    pairs = zip(labels(fit), owners, strict=True)
    return [index for index, pair in enumerate(pairs) if name in pair] or None


def elements(fit: Fit, values: Values, positions: Sequence[int]) -> np.ndarray:
    """Pick elements by their positions in `labels`, as (points, positions) with contiguous columns."""
    found, wanted, first = np.empty((len(positions), count(values))), np.asarray(positions, int), 0
    for quantity in fit.model.reported:
        size = math.prod(quantity.shape)
        if len(own := np.flatnonzero((first <= wanted) & (wanted < first + size))):
            rows, picked = values[quantity.name].reshape(-1, size).T, wanted[own] - first
            if len(own) == len(wanted) and rows[0].flags.c_contiguous and (np.diff(picked) == 1).all():
                (found := rows[picked[0] : picked[-1] + 1]).flags.writeable = False  # it needs no copy
                break
            found[own] = rows[picked]
        first += size
    return found.T


def weighted(fit: Fit) -> tuple[Values, np.ndarray | None]:
    """The points to read probabilities from. An automatic grid has some spread through its cells, since
    whole cells would put steps in every quantile."""
    if fit.grid and (spread := fit.grid.chosen):
        return fit.model.weighed(fit.model.unflatten(spread.points), spread.weights)
    return cells(fit)


def cells(fit: Fit, most: int | None = None) -> tuple[Values, np.ndarray | None]:
    """The points to average over: the draws, or a grid's cells that have any weight, thinned to `most`."""
    if fit.weights is not None and fit.model.discrete.parameters and not most:
        return fit.model.weighed(fit.values, fit.weights)
    if fit.weights is None or (fit.weights.all() and len(fit.weights) <= (most or np.inf)):
        return fit.values, fit.weights
    kept = np.flatnonzero(fit.weights)
    weights = fit.weights[kept]
    if most and len(kept) > most:
        chosen, weights = thin(weights, most)
        kept = kept[chosen]
    return take(fit.values, kept), weights


def take(values: Values, which: np.ndarray | slice) -> Values:
    """Pick some of the points. Where each element's draws lie together, they still do."""

    def picked(array: np.ndarray) -> np.ndarray:
        if isinstance(which, slice) or array.strides[0] > array.itemsize:
            return array[which]
        return np.moveaxis(np.moveaxis(array, 0, -1).take(np.arange(len(array))[which], axis=-1), -1, 0)

    return {name: picked(array) for name, array in values.items()}


def equal_draws(fit: Fit, n: int | None = None) -> Values:
    """Exactly `n` draws of equal weight, the same at every call. Left out, all that the engine made."""
    if fit.weights is None and n in (None, count(fit.values)):
        return fit.values
    n = n or GRID_DRAWS
    size = n * max(len(labels(fit)), 1)
    limits.refuse_above(size, limits.STORED_NUMBERS, "That many draws hold {} numbers", "Ask for fewer.")
    random = generator(fit, Stream.DRAWS)
    values, weights = weighted(fit)
    if weights is None:
        return take(values, np.resize(random.permutation(count(fit.values)), n))
    return take(values, random.permutation(systematic(weights, n, random.random())))


def sample(
    fit: Fit, expression: str | None = None, extras: Table | None = None, depth: int | None = None
) -> Sample:
    """An expression over the posterior, or the reported parameters if it is left out."""
    values, weights = weighted(fit)
    on_grid = bool(fit.grid and fit.grid.given)
    found, numbers = _evaluate(fit, values, expression, extras, depth)
    has_gaps = fit.engine == "simulate" and bool(np.isnan(numbers).any())
    whole = Sample(found, numbers, weights, on_grid, has_gaps=has_gaps)
    return whole.column(0) if has_gaps and len(found) == 1 else whole


def draws(fit: Fit, expression: str | None = None, n: int | None = None) -> Sample:
    return Sample(*_evaluate(fit, equal_draws(fit, n), expression, None, None))


def _evaluate(
    fit: Fit, values: Values, expression: str | None, extras: Table | None, depth: int | None
) -> tuple[tuple[str, ...], np.ndarray]:
    if (positions := named(fit, expression, depth)) is not None:
        names = labels(fit)
        return tuple(names[index] for index in positions), elements(fit, values, positions)
    found, numbers, gaps = _computed(fit, values, expression or "", extras)
    if np.isnan(numbers[~gaps]).any():
        raise OptionError(
            f'"{expression}" has no value over part of the posterior, as with the log or root of a negative '
            "number. Change the expression, or guard it with ifelse."
        )
    return found, np.where(gaps[:, None], np.nan, numbers) if gaps.any() else numbers


def _computed(
    fit: Fit, values: Values, expression: str, extras: Table | None
) -> tuple[tuple[str, ...], np.ndarray, np.ndarray]:
    """An expression's labels and values, and the draws in which a cell that it mentions is an error."""
    if (names := fit.attached(ElementNames)) is None:
        text = with_names_quoted(fit.model, expression)
        found, numbers = fit.model.evaluate(text, values, extras)
        found = tuple(label.replace(text.strip(), expression.strip()) for label in found)
        return found, numbers, np.zeros(len(numbers), bool)
    kept = set(extras.names if extras else ())
    text, used = aliases.in_model_names(names, expression, labels_of(fit.model.reported), kept)
    if fit.engine == "simulate":  # whose model would advise adding a prior
        aliases.refuse_unknown(names, text, {*kept, *(quantity.name for quantity in fit.model.reported)})
    found, numbers = fit.model.evaluate(text, values, extras)
    gaps = np.isnan(elements(fit, values, used)).any(axis=1) if used else np.zeros(len(numbers), bool)
    return tuple(label.replace(text.strip(), expression.strip()) for label in found), numbers, gaps


def prepare_for(numbers: int) -> None:
    """Load machine code, which a fit from the store has not done, if so many numbers would repay it."""
    if numbers >= Compiled.LEAST_NUMBERS:
        import_module("bayes_xl.native")


def block_rows(points: int) -> int:
    """Count the rows in a block, for which an array of points by rows stays in the processor's cache."""
    return max(_BLOCK_NUMBERS // points, 1)


def row_blocks(rows: int, points: int, stage: str) -> Iterator[slice]:
    """Yield the rows a block at a time, and report the progress."""
    step = block_rows(points)
    prepare_for(rows * points)
    for start in range(0, rows, step):
        progress.report(stage, start / rows)
        yield slice(start, min(start + step, rows))


def by_blocks(work: Callable[[slice], np.ndarray], rows: int, points: int, stage: str) -> np.ndarray:
    """Put the results of `each_block` side by side."""
    return np.hstack(each_block(work, rows, points, stage))


def each_block(work: Callable[[slice], T], rows: int, points: int, stage: str) -> list[T]:
    """Do `work` on each of `row_blocks`: first on one, which prepares what they share, then on every core."""
    blocks = list(row_blocks(rows, points, stage))
    # Once a large array has been freed, glibc keeps smaller ones' memory. Fresh pages would double the time.
    np.empty(_KEPT_BYTES, np.uint8)
    done = {block.start: work(block) for block in blocks[:1]}
    if len(blocks) > 1:
        with Workers(min(os.cpu_count() or 1, _MOST_THREADS)) as workers:
            workers.run(lambda block: done.update({block.start: work(block)}), blocks[1:], stage)
    return [done[block.start] for block in blocks]


def noise(seed: int, block: slice, numbers: int) -> np.random.Generator:
    """Start a block's own stream of random numbers. All the blocks together draw so many `numbers`."""
    kind = BulkGenerator if numbers >= Compiled.LEAST_NUMBERS else np.random.Generator
    return kind(np.random.PCG64([seed, block.start]))
