"""The order and the pattern of a sparse Cholesky factor, worked out once for all of a fit's matrices."""

import math
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bayes_xl.engines.large.minimum_degree import eliminate_all
from bayes_xl.immutable import immutable
from bayes_xl.native.sparse import Pattern

Array = np.ndarray

_LONGEST_STAGE = 64  # columns. Their entries stay in the nearest cache
_MOST_ONE_BY_ONE = 10_000  # rows, whose links are then held as a square of bits
_LEAST_SHARE = 0.2  # of the rows that are left, for eliminating them together to be worth a round


@immutable
class Elimination:
    """How to factorise the symmetric matrices that have one pattern."""

    order: Array  # the matrix's rows, in the order in which they are eliminated
    pattern: Pattern
    numbers: sparse.csr_array  # the transposed factor, holding each entry's own number

    def entries(self, rows: Array, columns: Array) -> Array:
        """Find the factor's entries at these rows and columns, which count in the order of elimination."""
        return _look_up(self.numbers, columns, rows)


class _Columns(NamedTuple):
    """Some columns of the factor, in the matrix's own numbering."""

    pivots: Array
    lengths: Array  # with the diagonal
    rows: Array  # end to end


def eliminate(links: sparse.csr_array, most_updates: float) -> Elimination | None:
    """Plan the factor of matrices that are 0 where `links` is, unless it needs over `most_updates` products.

    The row with the fewest links goes next (minimum degree). That takes nested groups from the inside out.
    """
    links = (links + sparse.eye_array(links.shape[0])).astype(bool).tocsr()
    left, found = np.arange(links.shape[0]), []
    while len(left):
        degrees = np.diff(links.indptr).astype(np.int64)
        keys = degrees * len(left) + np.random.default_rng(0).permutation(len(left))
        later = np.add.reduceat(keys[links.indices] > np.repeat(keys, degrees), links.indptr[:-1], dtype=int)
        if _updates(later) > most_updates:  # even if nothing more were filled in
            return None
        # Rows with fewer links than any of their neighbours are not linked, so they can go together.
        leaves = np.flatnonzero((later == degrees - 1) & (degrees <= 2 * degrees.mean()))
        if len(leaves) < _LEAST_SHARE * len(left) and len(left) <= _MOST_ONE_BY_ONE:
            break
        own, rest = links[leaves], np.delete(np.arange(len(left)), leaves)
        found.append(_Columns(left[leaves], np.diff(own.indptr), left[own.indices]))
        most_updates -= _updates(later[leaves])
        joined = own[:, rest]
        links, left = (links[rest][:, rest] + joined.T @ joined).tocsr(), left[rest]
    if not (core := _one_by_one(links, most_updates)):
        return None
    found.append(_Columns(left[core.pivots], core.lengths, left[core.rows]))
    return _with_updates(_Columns(*map(np.concatenate, zip(*found, strict=True))))


def _updates(below: Array) -> float:
    """Count the products that eliminating columns takes, from their entries below the diagonal."""
    return float(below @ (below + 1.0) / 2)


def _one_by_one(links: sparse.csr_array, most_updates: float) -> _Columns | None:
    size = links.shape[0]
    room = size + int(min(math.sqrt(2 * size * max(most_updates, 0)) if size else 0, size * size / 2))
    found = _Columns(*(np.empty(length, np.int64) for length in (size, size, room)))
    graph = (array.astype(np.int64) for array in (links.indptr, links.indices))
    bits, degrees = np.zeros((size, size // 64 + 1), np.uint64), np.empty(size, np.int64)
    filled = eliminate_all(*graph, float(most_updates), bits, degrees, tuple(found))
    return found._replace(rows=found.rows[:filled]) if filled >= 0 else None


def _with_updates(found: _Columns) -> Elimination:
    size, lengths = len(found.pivots), found.lengths
    starts = np.concatenate([[0], lengths.cumsum()])
    numbers = sparse.csr_array((found.rows, np.argsort(found.pivots)[found.rows], starts), (size, size))
    numbers.sort_indices()
    columns = np.repeat(np.arange(size), lengths)
    order = np.argsort(numbers.indices != columns, kind="stable")  # the diagonal comes first
    numbers.data = np.argsort(order, kind="stable")
    rows, columns, ends = numbers.indices[order], columns[order], size + starts - np.arange(size + 1)
    below = np.arange(size, len(rows))
    counts = ends[columns[below] + 1] - below  # an entry is multiplied by itself and by those under it
    before = np.concatenate([[0], counts.cumsum()])
    firsts, seconds = np.repeat(below, counts), np.arange(before[-1]) - np.repeat(before[:-1] - below, counts)
    targets = _look_up(numbers, rows[firsts], rows[seconds])
    stages = _stages(np.where(lengths > 1, rows.take(ends[:-1], mode="clip"), size))
    arrays = (rows, columns, firsts, seconds, targets, stages, ends[stages], before[ends[stages] - size])
    return Elimination(found.pivots, Pattern(*(array.astype(np.int32) for array in arrays)), numbers)


def _stages(parents: Array) -> Array:
    """Cut the columns into runs that are independent, given the first column that each one updates."""
    starts, limit = [], 0
    for column, parent in enumerate(parents.tolist()):
        if column == limit:
            starts.append(column)
            limit = column + _LONGEST_STAGE
        limit = min(limit, parent)
    return np.array([*starts, len(parents)])


def _look_up(matrix: sparse.csr_array, rows: Array, columns: Array) -> Array:
    return np.asarray(matrix[rows, columns]) if len(rows) else np.empty(0, int)
