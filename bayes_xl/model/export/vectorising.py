"""Which terms Stan can say as whole vectors and matrices, and which need a loop."""

from collections.abc import Iterable

import numpy as np

from bayes_xl.immutable import immutable
from bayes_xl.model import terms as t
from bayes_xl.model.export import functions as f
from bayes_xl.model.export.references import References
from bayes_xl.model.export.syntax import Code
from bayes_xl.model.lower.tensor import matching
from bayes_xl.model.terms import Term


@immutable(eq=False)
class Stored(Term):
    """A term that has a Stan variable already."""

    code: Code
    is_array: bool = False  # of vectors, where the term is a matrix


class Vectorising:
    """Answers for each term once."""

    def __init__(self, references: References) -> None:
        self.refer = references
        self._vectorised: dict[tuple[Term, bool], bool] = {}

    def is_vectorised(self, term: Term, over_rows: bool) -> bool:
        """Whether Stan can say all of a term's elements, and perhaps all its rows, in one expression."""

        def parts(each: Term) -> Iterable[Term]:
            is_open = isinstance(each, t.Elementwise) and (each, over_rows) not in self._vectorised
            return each.operands if is_open else ()

        for each in t.walk([term], parts):
            self._vectorised[each, over_rows] = self._says_whole(each, over_rows)
        return self._vectorised[term, over_rows]

    def _says_whole(self, term: Term, over_rows: bool) -> bool:
        all_rows = over_rows and term.per_row
        if not (all_rows or term.dims):
            return True
        if all_rows and term.dims:
            return False
        if self.refer.is_named(term):
            return not self.refer.is_array(term)
        match term:
            case Stored():
                return not term.is_array
            case t.Elementwise():
                operands = (self._vectorised[operand, over_rows] for operand in term.operands)
                return term.function in f.VECTORISED and all(operands)
            case t.Index(operands=(source, *labels)):
                return not (all_rows and (source.per_row or sum(each.per_row for each in labels) > 1))
            case t.Conform(operands=(only,)):
                return _is_plain(term) and not (all_rows and not only.dims and not only.per_row)
            case t.ByRow():
                return True
            case t.ByElement(operands=(only,)):
                return not only.dims and len(term.dims) == 1 and not term.dims[0].is_grouping
        return isinstance(term, t.ArrayCall) and not all_rows


def reordering(source: t.Dimension, target: t.Dimension) -> np.ndarray | None:
    """The position in `source` of each element of `target`, unless the two are in the same order."""
    order = matching(source, target, target.axes[0]).value
    return None if np.array_equal(order, np.arange(target.size)) else order


def _is_plain(term: t.Conform) -> bool:
    """Whether it only repeats a single number, or keeps every element in its place."""
    (only,) = term.operands
    in_order = all(
        reordering(dim, term.dims[at]) is None for dim, at in zip(only.dims, term.along, strict=True)
    )
    return not only.dims or (term.along == tuple(range(len(term.dims))) and in_order)
