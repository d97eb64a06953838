"""The options that only a forecast has, taken out from among those of the sampler."""

from collections.abc import Mapping
from typing import Any, Self

from bayes_xl import limits
from bayes_xl.engines import option_values as values
from bayes_xl.engines.options import Options, entries_of
from bayes_xl.errors import OptionError, listing, suggest
from bayes_xl.immutable import immutable
from bayes_xl.language import write_text
from bayes_xl.table.cells import Range
from bayes_xl.table.column import show


def _period(value: Any) -> float:
    try:
        if 1 <= float(value) <= limits.ROWS:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise values.Unfit("the number of rows in a season, such as 12, or 1 for none")


def _headers(value: Any) -> tuple[str, ...]:
    """Read a list of headers, such as c(price, promotion), or "none"."""
    text = ",".join(map(show, value)) if isinstance(value, list | tuple) else show(value)
    text = text[2:-1] if text.startswith("c(") else text
    names = tuple(name for part in text.split(",") if (name := part.strip(" \"'`")))
    return () if text.casefold() == "none" else names


_READERS: dict[str, values.Reader] = {
    "period": _period,
    "date": show,
    "value": show,
    "by": show,
    "predictors": _headers,
    "from": lambda value: value,
    "repeats": values.choice("error", "sum", "mean"),
    "gaps": values.choice("missing", "zero"),
    "draws": values.whole(100, limits.ITERATIONS),
}
_ALIASES = {"from_": "from", "dates": "date", "values": "value", "season": "period", "frequency": "period"}
_OF_SAMPLER = ("prob", "seed", "totals", "time_limit", "chains", "iter", "warmup", "adapt_delta", "cores")


@immutable
class Choices:
    """How to read the data, and how much to draw. What is None is found from the data."""

    options: Options
    period: float | None = None
    date: str | None = None
    value: str | None = None
    by: str | None = None
    predictors: tuple[str, ...] | None = None
    start: Any = None  # the option `from`
    repeats: str = "error"
    gaps: str = "missing"
    draws: int = 2000
    text: str = ""  # these choices as they would be typed

    @classmethod
    def read(cls, source: str | Range | None, keywords: Mapping[str, Any]) -> Self:
        """Read an options text or range, and then Python's keywords."""
        own, rest = {}, {}
        for typed, value, place in [*entries_of(source), *((*pair, "") for pair in keywords.items())]:
            name = _ALIASES.get(key := typed.strip().casefold(), key)
            if name in _OF_SAMPLER:
                rest[name] = value
            elif name not in _READERS:
                known = [*_READERS, *_OF_SAMPLER]
                remedy = suggest(name, known) or f" Its options are {listing(known, most=len(known))}."
                raise OptionError(f'{place}{"a" if place else "A"} forecast has no option "{typed}".{remedy}')
            elif value is not None:
                own[name] = values.checked(name, value, _READERS[name])
        text = ", ".join(f"{name}={_typed(value)}" for name, value in own.items())
        return cls(Options.read(None, **rest), start=own.pop("from", None), text=text, **own)


def _typed(value: Any) -> str:
    if isinstance(value, tuple):
        return f"c({', '.join(map(write_text, value))})" if value else "none"
    return show(value) if isinstance(value, int | float) else write_text(show(value))
