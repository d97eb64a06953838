"""Group terms such as `(1 + x | g)`, as lines of a model.

A group's coefficient is drawn around the overall one, where there is one, rather than around 0. The
sampler can then choose between the centred and non-centred forms, and neither has a ridge. Many
groups are drawn around 0: their samplers need no such help, and a fit then holds their draws only once.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np

from bayes_xl.errors import DataError, ModelError
from bayes_xl.immutable import immutable
from bayes_xl.language import write_name
from bayes_xl.language.formula import Varying
from bayes_xl.regression.design.matrix import Design, Predictor
from bayes_xl.regression.design.variables import cell_codes, read_factor
from bayes_xl.regression.families import Family
from bayes_xl.regression.pilot.problem import GroupTerm
from bayes_xl.regression.writing.priors import Priors
from bayes_xl.regression.writing.script import Script, shifted, weighted

_MOST_CORRELATED = 12
_MANY_GROUPS = 1000
_FAR = 2  # sds from 0, past which a slope's predictor is centred


@immutable(eq=False)
class Block:
    """Coefficients that vary together by one group."""

    label: str
    index: str  # in the model language
    codes: np.ndarray  # each row's group
    predictors: list[Predictor]

    def centre(self, predictor: Predictor) -> float:
        """Centring only changes the parameters of a block that has its intercept and correlations."""
        can_centre = predictor.parts and not self.predictors[0].parts
        return predictor.centre if can_centre and abs(predictor.centre) > _FAR * predictor.sd else 0.0

    def suffix(self, predictor: Predictor) -> str:
        return f"{self.label}_{predictor.label}" if predictor.parts else self.label

    @property
    def has_many_groups(self) -> bool:
        return int(self.codes.max()) >= _MANY_GROUPS

    @property
    def group_terms(self) -> list[GroupTerm]:
        """The block as the pilot fit takes it."""
        return [
            GroupTerm(f"sd_{self.suffix(p)}", self.codes, p.values - self.centre(p)) for p in self.predictors
        ]


def read_blocks(terms: Sequence[Varying], design: Design, family: Family, prefix: str = "") -> list[Block]:
    """Read a formula's group terms. Their parameters' names get the `prefix` before the group's."""
    blocks = []
    for term in terms:
        factors = [read_factor(node, design.table) for node in term.group]
        label = ":".join(factor.header for factor in factors)
        texts = ", ".join(factor.text for factor in factors)
        codes = cell_codes(factors)
        _check_groups(label, int(codes.max()) + 1, design, family)
        predictors = [p for p in design.predictors(term.terms) if p.sd or not p.parts]
        if term.correlated and len(predictors) > _MOST_CORRELATED:
            raise ModelError(f'{len(predictors)} correlated terms vary by "{label}". Use fewer, or write ||.')
        sets = [predictors] if term.correlated else [[predictor] for predictor in predictors]
        index = texts if len(factors) == 1 else f"interaction({texts})"
        blocks += [Block(prefix + label, index, codes, members) for members in sets if members]
    seen = set()
    for group, name in ((block.label, member.label) for block in blocks for member in block.predictors):
        if (group, name) in seen:
            raise ModelError(
                f'{name} varies by "{group}" twice. A term such as (x | g) includes the '
                "intercept: write (0 + x | g) to leave it out."
            )
        seen.add((group, name))
    return blocks


def _check_groups(label: str, groups: int, design: Design, family: Family) -> None:
    if groups == 1:
        raise DataError(f'"{label}" has only one level in the rows used. Remove its group term.')
    if groups == design.table.rows and "sigma" in family.spread:
        raise DataError(
            f'"{label}" has a different label in every row, like an ID column, so its groups can\'t be told '
            "from noise. Remove its group term."
        )


def write_block(
    block: Block, locations: Mapping[str, str], script: Script, priors: Priors
) -> tuple[list[str], list[str]]:
    """Write a block. Gives the names of its sds and correlations, then those of the departures."""
    members = block.predictors
    centres = [block.centre(predictor) for predictor in members]
    means = [locations.get(predictor.label, "0") for predictor in members]
    is_direct = [mean == "0" and not (any(centres) and at == 0) for at, mean in enumerate(means)]
    prefixes = [
        "r" if direct else "b" if p.parts else "a" for p, direct in zip(members, is_direct, strict=True)
    ]
    names = [script.name(f"{prefix}_{block.suffix(p)}") for prefix, p in zip(prefixes, members, strict=True)]
    vectors = list(map(write_name, names))
    for vector, predictor, centre in zip(vectors, members, centres, strict=True):
        script.addends.append(
            f"{vector}[{block.index}]" + f"*{shifted(predictor.text, centre)}" * bool(predictor.parts)
        )
    spreads = _write_priors(block, vectors, means, centres, script, priors)
    departures = list(map(_departure, vectors, means))
    slopes = ((-centre, f"({text})") for centre, text in zip(centres[1:], departures[1:], strict=True))
    departures[0] = weighted(slopes, departures[0])
    shown = [
        name if direct else script.report(f"r_{block.suffix(predictor)}", departure)
        for name, direct, predictor, departure in zip(names, is_direct, members, departures, strict=True)
    ]
    script.aliases.update(zip(names, shown, strict=True))
    return spreads, shown


def _departure(vector: str, mean: str) -> str:
    if mean == "0":
        return vector
    return f"{vector} - ({mean})" if " " in mean or "-" in mean else f"{vector} - {mean}"


def _write_priors(
    block: Block, vectors: list[str], means: list[str], centres: list[float], script: Script, priors: Priors
) -> list[str]:
    position = len(script.priors)
    wanted = [f"sd_{block.suffix(predictor)}" for predictor in block.predictors]
    sds = [
        script.parameter(name + "_centred" * (any(centres) and at == 0), priors.group_sd(name, predictor))
        for at, (name, predictor) in enumerate(zip(wanted, block.predictors, strict=True))
    ]
    scales = list(map(write_name, sds))
    if len(vectors) == 1:
        script.priors.insert(position, f"{vectors[0]}[{block.index}] ~ dnorm({means[0]}, {scales[0]})")
        return sds
    matrix = script.parameter(f"Rho_{block.label}", priors.chosen("lkj_corr(1)", f"Rho_{block.label}"))
    script.aliases[matrix], rho = f"cor_{block.label}", write_name(matrix)
    script.priors.insert(
        position,
        f"c({', '.join(vectors)})[{block.index}] ~ "
        f"multi_normal(c({', '.join(means)}), {rho}, c({', '.join(scales)}))",
    )
    pairs = list(combinations(range(len(vectors)), 2))
    correlations = {(i, j): f"{rho}[{i + 1},{j + 1}]" for i, j in pairs}
    if any(centres):
        intercept_sd, with_intercept = _at_zero(scales, rho, centres)
        centred, sds[0] = sds[0], script.report(wanted[0], intercept_sd)
        script.aliases[centred] = sds[0]
        correlations |= {(0, j): f"({text})/{intercept_sd}" for j, text in enumerate(with_intercept) if j}
    labels = [predictor.label if predictor.parts else "Intercept" for predictor in block.predictors]
    return sds + [
        script.report(f"cor_{block.label}_{labels[i]}_{labels[j]}", correlations[i, j]) for i, j in pairs
    ]


def _at_zero(scales: list[str], rho: str, centres: list[float]) -> tuple[str, list[str]]:
    """The sd of the intercepts where the predictors are 0, and its product with each correlation."""
    weights = [1.0, *(-centre for centre in centres[1:])]
    products = [
        weighted(
            (w, scale + f"*{rho}[{i + 1},{j + 1}]" * (i != j))
            for i, (w, scale) in enumerate(zip(weights, scales, strict=True))
        )
        for j in range(len(scales))
    ]
    variance = weighted(
        (w, f"{scale}*({text})") for w, scale, text in zip(weights, scales, products, strict=True)
    )
    return f"sqrt({variance})", products
