"""Reading the options of an analysis that has a table of its own, rather than those of a fit."""

from collections.abc import Mapping
from typing import Any

from bayes_xl.engines import option_values as values
from bayes_xl.engines.options import PROB, entries_of
from bayes_xl.errors import OptionError, listing, suggest
from bayes_xl.table.cells import Range

OF_EVERY_TEST = {"prob": values.fraction(PROB), "totals": values.choice("keep", "drop")}


def read_options(
    source: str | Range | None, readers: Mapping[str, values.Reader], whose: str
) -> dict[str, Any]:
    """Check each option that was given a value with its reader. `whose` names the analysis in a refusal."""
    chosen = {}
    for typed, value, _ in entries_of(source):
        if (name := typed.strip().casefold()) not in readers:
            remedy = suggest(name, readers) or f" The options are {listing(readers)}."
            raise OptionError(f'{whose} has no option "{typed}".{remedy}')
        if value is not None:
            chosen[name] = values.checked(name, value, readers[name])
    return chosen
