"""A design matrix whose full columns stay the vectors that they are, beside a sparse matrix of the rest."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from bayes_xl.immutable import immutable

Array = np.ndarray

_BLOCK_NUMBERS = 200_000


class Entries(NamedTuple):
    """A matrix as a list of entries. Those in one place add up."""

    rows: Array
    columns: Array
    values: Array

    @classmethod
    def of(cls, matrix: sparse.csr_array | sparse.csc_array) -> Self:
        listed = matrix.tocoo()
        return cls(listed.row, listed.col, listed.data)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def matrix(self, size: int) -> sparse.csr_array:
        return sparse.csr_array((self.values, (self.rows, self.columns)), (size, size))


@immutable
class Design:
    """The sum of `full`, which has a vector for some columns, and of `scattered`."""

    full: dict[int, Array]
    scattered: sparse.csr_array | None
    shape: tuple[int, int]

    @classmethod
    def of(cls, terms: list[tuple[Array, Array]], shape: tuple[int, int]) -> Self:
        """Add up terms, which each have a column for all rows or for each, and a weight for each."""
        full: dict[int, Array] = {}
        for column, weights in ((int(columns), weights) for columns, weights in terms if not columns.ndim):
            full[column] = full[column] + weights if column in full else weights
        if not (others := [term for term in terms if term[0].ndim]):
            return cls(full, None, shape)
        columns, weights = (np.column_stack(vectors).ravel() for vectors in zip(*others, strict=True))
        starts = np.arange(shape[0] + 1, dtype=np.int32) * len(others)
        scattered = sparse.csr_array((weights.astype(float), columns.astype(np.int32), starts), shape)
        scattered.eliminate_zeros()
        return cls(full, scattered, shape)

    def __abs__(self) -> "Design":
        scattered = None if self.scattered is None else _with_values(self.scattered, abs(self.scattered.data))
        return Design({column: abs(vector) for column, vector in self.full.items()}, scattered, self.shape)

    def times(self, vector: Array) -> Array:
        product = np.zeros(self.shape[0]) if self.scattered is None else self.scattered @ vector
        for column in filter(vector.item, self.full):
            product += vector[column] * self.full[column]
        return product

    def transposed_times(self, vector: Array) -> Array:
        product = np.zeros(self.shape[1]) if self.scattered is None else vector @ self.scattered
        product[list(self.full)] += [vector @ each for each in self.full.values()]
        return product

    def dense(self, rows: slice = slice(None)) -> Array:
        """Write out some of the rows, transposed."""
        if self.scattered is None:
            block = np.zeros((self.shape[1], len(range(self.shape[0])[rows])))
        else:
            block = self.scattered[rows].T.toarray()
        for column, vector in self.full.items():
            block[column] += vector[rows]
        return block

    def matrix(self) -> sparse.csr_array:
        """Write it all as a sparse matrix."""
        full = sparse.csr_array(np.reshape(list(self.full.values()), (-1, self.shape[0])).T)
        full = sparse.csr_array((full.data, self._full_columns[full.indices], full.indptr), self.shape)
        return full if self.scattered is None else full + self.scattered

    def cross_product(self, weights: Array | None = None) -> Entries:
        """Multiply its transpose by itself, with a weight for each row."""
        full, scattered = self._full_columns, self.scattered
        within, between = np.zeros((len(full), len(full))), np.zeros((self.shape[1], len(full)))
        step = max(_BLOCK_NUMBERS // max(len(full), 1), self.shape[1])
        for rows in (slice(first, first + step) for first in range(0, self.shape[0] * bool(self.full), step)):
            block = np.array([vector[rows] for vector in self.full.values()], float).T
            weighted = block if weights is None else block * weights[rows, None]
            within += block.T @ weighted
            if scattered is not None:
                between += scattered[rows].T @ weighted
        first, second = np.nonzero(within)
        found = Entries(full[first], full[second], within[first, second])
        if scattered is None:
            return found
        first, second = np.nonzero(between)
        across = Entries(first, full[second], between[first, second])
        values = scattered.data * (1 if weights is None else np.repeat(weights, np.diff(scattered.indptr)))
        own = Entries.of(scattered.T.tocsr() @ _with_values(scattered, values))
        return Entries.joined([found, across, Entries(across.columns, across.rows, across.values), own])

    @property
    def _full_columns(self) -> Array:
        return np.fromiter(self.full, int)


def _with_values(matrix: sparse.csr_array, values: Array) -> sparse.csr_array:
    return sparse.csr_array((values, matrix.indices, matrix.indptr), matrix.shape)
