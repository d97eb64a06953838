"""Terms as the columns of R's model matrix, each with its text in the model language."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, reduce
from itertools import product

import numpy as np

from bayes_xl import limits
from bayes_xl.errors import DataError, OptionError, listing
from bayes_xl.immutable import immutable
from bayes_xl.language import write_name
from bayes_xl.language.formula import Term
from bayes_xl.language.syntax import Binary, Call, Node, Unary
from bayes_xl.regression.choices import Choices
from bayes_xl.regression.design.polynomials import base_of, is_polynomial, read_polynomial
from bayes_xl.regression.design.variables import (
    Factor,
    Numeric,
    read_numeric,
    read_variable,
    rounded_to,
    spread_of,
)
from bayes_xl.table import Table, label_key
from bayes_xl.table.column import show

INTERCEPT = "(Intercept)"


@immutable(eq=False)
class Code:
    """One column that stands for a factor: its value at each level."""

    factor: Factor
    label: str
    text: str
    by_level: np.ndarray

    @property
    def values(self) -> np.ndarray:
        return self.by_level[self.factor.codes]

    @property
    def sources(self) -> frozenset[str]:
        return frozenset([self.factor.header])


@immutable(eq=False)
class Predictor:
    """The product of its parts. The intercept has none."""

    parts: tuple[Numeric | Code, ...]
    rows: int

    @property
    def label(self) -> str:
        return ":".join(part.label for part in self.parts) or INTERCEPT

    @cached_property
    def term(self) -> str:
        return ":".join(part.factor.label if isinstance(part, Code) else part.label for part in self.parts)

    @property
    def text(self) -> str:
        return "*".join(part.text for part in self.parts)

    @cached_property
    def sources(self) -> frozenset[str]:
        return frozenset().union(*(part.sources for part in self.parts))

    @cached_property
    def values(self) -> np.ndarray:
        return (
            reduce(np.multiply, (part.values for part in self.parts))
            if self.parts
            else np.broadcast_to(1.0, self.rows)
        )

    @cached_property
    def sd(self) -> float:
        return spread_of(self.values)

    @cached_property
    def centre(self) -> float:
        """The mean, with no more digits than matter."""
        return rounded_to(float(self.values.mean()), self.sd)


class Design:
    def __init__(self, table: Table, choices: Choices, observations: int) -> None:
        self.table = table
        self.observations = observations  # more than the rows, if those hold counts of trials
        self._choices = choices
        self.variables: dict[Node, Numeric | Factor] = {}
        self.references: dict[str, str] = {}  # by header, the level that has no dummy code

    def variable(self, node: Node) -> Numeric | Factor:
        """A polynomial stands here as the column that it is made from."""
        if node not in self.variables:
            if is_polynomial(node):
                self.variables[node] = read_numeric(base_of(node), self.table)
            else:
                self.variables[node] = read_variable(node, self.table)
        return self.variables[node]

    @property
    def factors(self) -> list[Factor]:
        return [variable for variable in self.variables.values() if isinstance(variable, Factor)]

    def predictors(self, terms: Sequence[Term], given: Sequence[Term] = ()) -> list[Predictor]:
        """Make the columns of the terms.

        As in R, a factor keeps all its levels unless its term without it is in the model already.
        """
        found: list[Predictor] = []
        earlier = [set(term) for term in given]
        for term in terms:
            choices = [self._columns(node, self._is_covered(set(term) - {node}, earlier)) for node in term]
            self.check_size(len(found) + math.prod(map(len, choices)))
            found += [Predictor(parts[::-1], self.table.rows) for parts in product(*choices[::-1])]
            earlier.append(set(term))
        return found

    def check_size(self, coefficients: int) -> None:
        remedy = "Use fewer terms, or put a factor with many levels in a group term such as (1 | g)."
        limits.refuse_above(
            coefficients, limits.COEFFICIENTS, "The formula has {} coefficients or more", remedy
        )
        cells = coefficients * self.table.rows
        limits.refuse_above(cells, limits.ARRAY_ELEMENTS, "Rows times coefficients make {} numbers", remedy)

    def check_references(self, *outcome: Factor) -> None:
        """Refuse a reference that is no level of a predictor, or of an outcome with categories."""
        for name, level in self._choices.reference.items():
            factors = [f for f in (*self.factors, *outcome) if name.casefold() in ("", f.header.casefold())]
            if not factors:
                raise OptionError(
                    f'The option reference names "{name or show(level)}", but the formula has no such '
                    "factor. If a column's numbers are labels, write factor(x)."
                )
            levels = [known for factor in factors for known in factor.levels]
            if label_key(level) not in map(label_key, levels):
                raise OptionError(
                    f'The reference "{show(level)}" is not a level. The levels are {listing(levels)}.'
                )

    def _is_covered(self, margin: set[Node], earlier: list[set[Node]]) -> bool:
        if margin:
            return any(margin <= term for term in earlier)
        return any(all(_is_test(n) or isinstance(self.variable(n), Factor) for n in term) for term in earlier)

    def _columns(self, node: Node, is_covered: bool) -> Sequence[Numeric | Code]:
        if is_polynomial(node):
            return read_polynomial(node, self.table)
        variable = self.variable(node)
        if isinstance(variable, Factor):
            return self._codes(variable, every_level=not is_covered)
        if not _is_test(node):
            return [variable]
        true = replace(variable, label=f"{variable.label}TRUE")
        false = Numeric(f"{variable.label}FALSE", f"(1 - {true.text})", 1 - true.values, true.sources)
        return [true] if is_covered else [false, true]

    def _codes(self, factor: Factor, every_level: bool) -> list[Code]:
        check_levels(factor, self.observations)
        count = len(factor.levels)
        self.check_size(count - 1)
        is_effect = self._choices.coding == "effect" and not every_level
        base = None if every_level else self.reference(factor, count - 1 if is_effect else 0)
        if base is not None and not is_effect:
            self.references[factor.header] = factor.levels[base]
        codes = []
        for level, name in enumerate(factor.levels):
            if level == base:
                continue
            by_level, text = (np.arange(count) == level).astype(float), factor.test(level)
            if is_effect and base is not None:
                by_level[base], text = -1, f"({text} - {factor.test(base)})"
            codes.append(Code(factor, factor.label + name, text, by_level))
        return codes

    def reference(self, factor: Factor, usual: int) -> int:
        """Find the level that the options choose as the reference, or else give the `usual` one."""
        keys = [label_key(level) for level in factor.levels]
        for name, level in self._choices.reference.items():
            if name.casefold() in ("", factor.header.casefold()) and label_key(level) in keys:
                return keys.index(label_key(level))
        return usual


def _is_test(node: Node) -> bool:
    """R takes `I(x > 0)` for a factor, and codes and names it so."""
    match node:
        case Call("I", (Unary("!"),)):
            return True
        case Call("I", (Binary(operator),)):
            return operator in ("==", "!=", "<", "<=", ">", ">=", "&", "|")
    return False


def check_levels(factor: Factor, observations: int) -> None:
    name, levels, rows = write_name(factor.header), len(factor.levels), len(factor.codes)
    if levels == 1:
        raise DataError(
            f'The factor "{factor.header}" has only one level, "{factor.levels[0]}", in the rows used, '
            "so there is nothing to compare. Remove it from the formula."
        )
    if levels > 0.9 * observations and levels > 12:
        raise DataError(
            f'"{factor.header}" has {levels:,} different labels in {rows:,} rows, like an ID column, '
            f'so it can explain nothing. Remove it from the formula: after a dot, write "- {name}". '
            "If they are numbers, leave out their unit."
        )
