"""The table of rules, by the functions' names."""

from collections.abc import Sequence
from functools import partial
from typing import cast

from bayes_xl.distributions import FAMILIES
from bayes_xl.sheet.evaluation import Function
from bayes_xl.sheet.syntax import Node
from bayes_xl.sheet.translation.rules import (
    called,
    criteria,
    definitions,
    finance,
    folds,
    logic,
    lookups,
    numeric,
    selections,
    statistics,
)
from bayes_xl.sheet.translation.terms import CannotFollowError
from bayes_xl.sheet.translation.tracing import Rule, Tracing

RULES: dict[str, Rule] = {
    name: cast(Rule, rule)
    for module in (numeric, logic, folds, statistics, criteria, selections, lookups, finance, definitions)
    for name, rule in module.RULES.items()
}
# These only name or arrange values, so the ordinary evaluator can do it with terms too.
_ARRANGING = """+ # @ ANCHORARRAY SINGLE LET LAMBDA MAP BYROW BYCOL REDUCE SCAN MAKEARRAY OFFSET INDIRECT
    ROW COLUMN ROWS COLUMNS VSTACK HSTACK CHOOSEROWS CHOOSECOLS""".split()  # noqa: SIM905
# A function that is computed draw by draw is given neither a cell's formula nor its errors.
_INSPECTING = ("FORMULATEXT", "TYPE", "ERROR.TYPE")


def rule_for(name: str, ours: str | None, fixed: Function | None) -> Rule:
    """The rule for a function. `ours` is its name without a host's prefix, and `fixed` evaluates it."""
    plain = ours or name
    if rule := RULES.get(name) or RULES.get(plain.replace("_", ".")):
        return rule
    if fixed is None or name in _INSPECTING:
        return partial(_refuse, name)
    if name in _ARRANGING:
        return fixed
    if plain[0] in "DPQ" and f"d{plain[1:].lower()}" in FAMILIES:
        return partial(numeric.of_distribution, name, plain)
    return partial(called.by_evaluator, name)


def _refuse(name: str, tracing: Tracing, arguments: Sequence[Node]) -> None:
    raise CannotFollowError(f"uses {name}, which bayes-xl can't follow")
