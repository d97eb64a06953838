"""Which links between latent parameters their sparse factor holds."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from bayes_xl.engines.large.elimination import Elimination, eliminate
from bayes_xl.graph import Expr
from bayes_xl.immutable import immutable
from bayes_xl.model.structure.design import Entries
from bayes_xl.model.structure.latent import Factor, LatentStructure

Array = np.ndarray

_MOST_SET_APART = 4


@immutable
class Layout:
    """A model's structure, with a plan to factorise its precision matrix or one that stands in for it.

    Two large crossed groupings would fill the factor in. The larger is then set apart: its departures from
    their prior means count as if they had been measured by rows of their own. The sampler's steps make up
    for the links that this leaves out.
    """

    structure: LatentStructure
    elimination: Elimination
    parts: list[sparse.csr_array]  # maps of the latent parameters that add up to them, and are not linked

    @classmethod
    def of(cls, structure: LatentStructure, most_updates: float, at_worst: float) -> Self | None:
        """Plan a factor that needs at most `most_updates` products, or else `at_worst` with all set apart."""
        size = len(structure.latent) + 1  # with the constant
        patterns = [abs(factor.design).cross_product() for factor in structure.factors]
        parts = [sparse.eye_array(size, format="csr")]
        owners, sizes = np.unique(structure.owners, return_counts=True)
        groupings = owners[np.argsort(-sizes, kind="stable")][
            : min((sizes > 1).sum(), _MOST_SET_APART)
        ].tolist()
        while True:
            pairs = zip(structure.factors, patterns, strict=True)
            rows, columns, values = Entries.joined([_apart(*pair, list(map(abs, parts))) for pair in pairs])
            links = Entries(rows % size, columns % size, values).matrix(size)[:-1, :-1]
            if elimination := eliminate(links, most_updates if groupings else at_worst):
                return cls(structure, elimination, parts)
            if not groupings:
                return None
            rest = parts.pop()
            apart = rest @ structure.departures(groupings.pop(0))
            parts += [apart, rest - apart]

    @property
    def is_complete(self) -> bool:
        return len(self.parts) == 1

    def cross_product(self, factor: Factor, weights: Array | None) -> Entries:
        """Compute a factor's share of the precision matrix, with the links that are held."""
        if weights is not None:
            return _apart(factor, factor.design.cross_product(weights), self.parts)
        if factor.predictor not in self._unweighted:
            self._unweighted[factor.predictor] = _apart(factor, factor.design.cross_product(), self.parts)
        return self._unweighted[factor.predictor]

    @cached_property
    def _unweighted(self) -> dict[Expr, Entries]:
        return {}


def _apart(factor: Factor, product: Entries, parts: list[sparse.csr_array]) -> Entries:
    """Turn a likelihood's cross product into the sum of those of its parts."""
    if len(parts) == 1 or not factor.is_likelihood:
        return product
    whole = product.matrix(width := factor.design.shape[1])
    maps = (sparse.block_diag([part] * (width // part.shape[0]), "csr") for part in parts)
    return Entries.joined([Entries.of(each.T @ whole @ each) for each in maps])
