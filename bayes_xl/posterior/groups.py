"""Telling a written model's groups from its predictors."""

from collections.abc import Iterable, Sequence

from bayes_xl.model import Model
from bayes_xl.model import terms as t
from bayes_xl.model.sites import ParameterSite


def group_columns(model: Model, roots: Sequence[t.Term]) -> set[str]:
    """Find the columns that these terms read only to pick effects that share an unknown scale.

    The scale may be in the effects' prior, in their definition, or beside them as in `z[g]*sigma`.
    """
    priors = {site.variable: site.inputs for site in model.resolved.of(ParameterSite)}
    positive = {each.name for each in model.parameters if each.kind == "real" and each.lower == 0}
    products = (e.operands for e in t.walk(roots) if isinstance(e, t.Elementwise) and e.function == "*")
    factors = {one: other for pair in products for one, other in (pair, pair[::-1]) if not other.per_row}

    def with_priors(term: t.Term) -> Iterable[t.Term]:
        return priors.get(term.variable, ()) if isinstance(term, t.ParameterRef) else term.operands

    def is_pooled(index: t.Index) -> bool:
        effects = index.operands[0]
        behind = t.walk([*with_priors(effects), *filter(None, [factors.get(index)])], with_priors)
        return any(isinstance(term, t.ParameterRef) and term.name in positive for term in behind)

    def outside_groups(term: t.Term) -> Iterable[t.Term]:
        return term.operands[:1] if isinstance(term, t.Index) and is_pooled(term) else term.operands

    otherwise = {term.name for term in t.walk(roots, outside_groups) if isinstance(term, t.ColumnRef)}
    return set(t.data_behind(roots)) - otherwise
