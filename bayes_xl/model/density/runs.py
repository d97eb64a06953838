"""Order a long table's rows by group, so that machine code reads a group's effect once for eight rows."""

from collections.abc import Sequence

import numpy as np

from bayes_xl import graph as g
from bayes_xl.graph import Axis, Expr

RUN = 8  # rows. It is the most lanes that a loop has
LEAST_ROWS = 4096  # in a shorter table, the code is kept independent of the data
_COST_OF_THE_REST = 2  # of the work for a row, counted in gathers


def in_runs(exprs: Sequence[Expr], rows: Axis, picked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Order the `picked` rows by the index that saves most, and repeat some to make each group whole runs.

    Returns positions in `picked`, and a weight for each: 0 for a repeat, and otherwise 1.
    """
    count, best = len(picked), None
    sources = g.sources(exprs, rows) if count >= LEAST_ROWS else []
    indices = [
        s.value[picked] for s in sources if s.fixed and s.axes == (rows,) and s.value.dtype.kind == "i"
    ]
    least_cost = count * (_COST_OF_THE_REST + len(indices))
    for index in indices:
        sizes = np.bincount(index)
        example = np.zeros(len(sizes), int)
        example[index] = np.arange(count)
        scattered = sum(not np.array_equal(other, other[example[index]]) for other in indices)
        if (cost := _rounded_up(sizes).sum() * (_COST_OF_THE_REST + scattered)) < least_cost:
            least_cost, best = cost, index
    if best is None:
        return np.arange(count), np.broadcast_to(1.0, count)
    sizes = np.bincount(best)
    rooms = _rounded_up(sizes)
    group = np.repeat(np.arange(len(sizes)), rooms)
    place = np.arange(len(group)) - (rooms.cumsum() - rooms)[group]  # within the group
    is_own = place < sizes[group]
    return np.argsort(best, kind="stable")[(sizes.cumsum() - sizes)[group] + place * is_own], 1.0 * is_own


def _rounded_up(sizes: np.ndarray) -> np.ndarray:
    return -(-sizes // RUN) * RUN
