"""The options of an A/B test."""

from collections.abc import Mapping
from contextlib import suppress

from bayes_xl.engines import option_values as values
from bayes_xl.engines.options import PROB, entries_of
from bayes_xl.errors import OptionError
from bayes_xl.immutable import immutable
from bayes_xl.language import write_text
from bayes_xl.regression.named_options import OF_EVERY_TEST, read_options
from bayes_xl.table.cells import Range
from bayes_xl.table.column import show
from bayes_xl.table.totals import TotalsChoice

_ROLES = ("arm", "events", "trials", "value")  # the options that name columns
_READERS = dict.fromkeys(_ROLES, show) | {"better": values.choice("higher", "lower")} | OF_EVERY_TEST


@immutable
class ABOptions:
    columns: dict[str, str]  # by role
    better: str | None = None  # "higher" or "lower"
    prob: float = PROB
    totals: TotalsChoice | None = None

    @classmethod
    def read(cls, source: str | Range | None) -> "ABOptions":
        chosen = read_options(source, _READERS, "An A/B test")
        return cls({role: chosen.pop(role) for role in _ROLES if role in chosen}, **chosen)


def written(options: Mapping[str, str]) -> str:
    """Options as a text that reads back as the same, with quotation marks only where they are needed."""
    return ", ".join(f"{name}={_quoted(value)}" for name, value in options.items())


def _quoted(value: str) -> str:
    with suppress(OptionError):
        if [show(read) for _, read, _ in entries_of(f"x={value}")] == [value]:
            return value
    return write_text(value) if "'" in value or "\\" in value else f"'{value}'"
