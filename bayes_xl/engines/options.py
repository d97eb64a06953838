"""The options of a fit, gathered from pasted R, text, a range and Python keywords."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import field
from typing import Any, Self

from bayes_xl import language, limits
from bayes_xl.engines import option_values as values
from bayes_xl.errors import OptionError, listing, suggest
from bayes_xl.immutable import immutable
from bayes_xl.language.syntax import Program
from bayes_xl.model import Settings
from bayes_xl.table.cells import CellError, Range
from bayes_xl.table.totals import TotalsChoice

PROB = 0.89  # of every interval, by default
_READERS: dict[str, values.Reader] = {
    "seed": values.whole(0, 2**53),
    "chains": values.whole(1, limits.CHAINS),
    "iter": values.whole(2, limits.ITERATIONS),
    "warmup": values.whole(0, limits.ITERATIONS),
    "adapt_delta": values.fraction(0.95),
    "max_treedepth": values.whole(1, 20),
    "sampler": values.choice("auto", "nuts", "structured"),
    "step": values.step,
    "thin": values.whole(1, 10_000),
    "cores": values.whole(1, 4096),
    "start": values.start,
    "constraints": values.constraints,
    "prior_only": values.flag,
    "missing": values.choice("drop", "error"),
    "totals": values.choice("keep", "drop"),
    "show": values.choice("table", "precis", "steps"),
    "prob": values.fraction(PROB),
    "depth": values.whole(1, 3),
    "time_limit": values.seconds,
}
_LISTS = ("start", "constraints", "step")
_ALIASES = {"sample_prior": "prior_only", "init": "start", "iterations": "iter"}
# Arguments of R's `ulam`, `quap` and `optim` that change how R works or what it stores, but no posterior.
_WITHOUT_EFFECT = {
    *("data", "log_lik", "cmdstan", "threads", "grain", "messages", "refresh", "verbose", "debug", "file"),
    *("sample", "dofit", "hessian", "method", "maxit", "reltol", "coerce_int", "pars", "pars_omit"),
    *("declare_all_data", "cpp_fast", "cpp_options", "stanc_options", "rstanout", "force_compile"),
}

Entry = tuple[str, Any, str]  # name, value, and the place to put before a message


@immutable
class Options:
    seed: int = 1
    chains: int = 4
    iter: int = 2000
    warmup: int = 1000  # the most that is used, unless it is in `given`
    adapt_delta: float = 0.8
    max_treedepth: int = 10
    sampler: str = "auto"
    step: float | Mapping[str, float] | None = None  # the sd of Metropolis's jumps; None adapts it
    thin: int = 1  # a classic sampler's transitions for each draw; raised as needed, unless it is in `given`
    cores: int | None = field(default=None, compare=False)
    start: Mapping[str, Any] = field(default_factory=dict)
    constraints: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    prior_only: bool = False
    missing: str = "error"
    totals: TotalsChoice | None = None  # applied as the table is read: see `totals_in`
    show: str | None = None
    prob: float = PROB
    depth: int = 2
    time_limit: float | None = None
    given: frozenset[str] = frozenset()  # the names that the user set

    @classmethod
    def read(cls, program: Program | None = None, /, *sources: str | Range | None, **keywords: Any) -> Self:
        """Gather the options. Later sources override earlier ones, and keywords all. None is unset."""
        entries = [(name, values.plain(node), "") for name, node in (program.options if program else ())]
        for source in sources:
            entries += entries_of(source)
        entries += [(name, value, "") for name, value in keywords.items() if value is not None]
        chosen = dict(_checked(entries))
        return cls(**chosen | _run_length(chosen), given=frozenset(chosen))

    @property
    def kept(self) -> int:
        """Draws kept from each chain."""
        return self.iter - self.warmup

    @property
    def keeps_to_nuts(self) -> bool:
        """Whether the user asked for NUTS, by name or by an option that tunes it."""
        return self.sampler == "nuts" or bool(self.given & {"adapt_delta", "max_treedepth", "warmup"})

    @property
    def settings(self) -> Settings:
        return Settings(
            constraints=dict(self.constraints),
            drop_missing=self.missing == "drop",
            prior_only=self.prior_only,
        )

    def to_json(self) -> str:
        """Write the options as text that is the same however they were typed, and without `cores`."""
        return json.dumps({name: getattr(self, name) for name in self.given - {"cores"}}, sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls.read(None, **json.loads(text))


def entries_of(source: str | Range | None) -> list[Entry]:
    """The names and values in an options text or range, not yet checked."""
    return list(_from_range(source)) if isinstance(source, Range) else _from_text(source or "", "")


def totals_in(source: str | Range | None, keywords: Mapping[str, Any] | None = None) -> TotalsChoice | None:
    """The option `totals` alone, which is needed to read a table before the other options can be checked."""
    entries = [*entries_of(source), ("totals", (keywords or {}).get("totals"), "")]
    return dict(_checked([entry for entry in entries if entry[0].strip().casefold() == "totals"])).get(
        "totals"
    )


def _run_length(chosen: dict[str, Any]) -> dict[str, Any]:
    """Settle `iter` and `warmup`, which is half of it as in R. A warm-up alone keeps the usual draws."""
    total = chosen.get("iter", chosen.get("warmup", Options.warmup) + Options.iter - Options.warmup)
    warmup = chosen.get("warmup", total // 2)
    if warmup >= total:
        raise OptionError(
            f"warmup={warmup} leaves no draws, because iter={total} counts the warm-up too. "
            f"Try iter={2 * warmup}."
        )
    return {"iter": total, "warmup": warmup}


def _from_text(text: str, place: str) -> list[Entry]:
    pairs = language.parse_options(text) if text.strip() else ()
    return [(name, values.plain(node), place) for name, node in pairs]


def _from_range(cells: Range) -> Iterator[Entry]:
    """Read options from rows that hold a name and its value, or texts such as `chains=4`."""
    for down, row in enumerate(cells.rows):
        filled = [(across, cell) for across, cell in enumerate(row) if cell is not None and str(cell).strip()]
        for across, cell in filled:
            if isinstance(cell, CellError):
                raise OptionError(f"The options have {cell} in {cells.place(down, across)}. Mend that cell.")
        if not filled:
            continue
        across, name = filled[0][0], str(filled[0][1]).strip(" =:")
        place = f"In {cells.place(down, across)}: "
        if "=" in name or len(row) == 1:
            yield from (entry for _, cell in filled for entry in _from_text(str(cell), place))
        elif len(filled) > 2:
            raise OptionError(
                f"{place}options need two columns, a name and its value, but this row has more."
            )
        elif len(filled) == 1:
            if not _is_heading(name):
                yield name, None, place
        elif not _is_heading(name):
            value = filled[1][1]
            is_list = isinstance(value, str) and "=" in value.removeprefix("list(").partition("(")[0]
            if is_list and not str(value).lstrip().startswith("list("):
                value = f"list({value})"
            yield from _from_text(f"{name}={value}", place) if is_list else [(name, value, place)]


def _is_heading(name: str) -> bool:
    return name.casefold() in {"option", "options", "name", "setting", "settings"}


def _checked(entries: list[Entry]) -> Iterator[tuple[str, Any]]:
    for typed, value, place in entries:
        name = typed.strip().casefold().replace(" ", "_").replace(".", "_")
        name = _ALIASES.get(name, name)
        if name == "control" and isinstance(value, Mapping):
            yield from _checked([(inner, item, place) for inner, item in value.items()])
        elif name in _READERS:
            if value is not None:
                yield name, _read(name, value, place)
        elif name not in _WITHOUT_EFFECT:
            remedy = suggest(name, _READERS) or f" The options are {listing(_READERS, most=len(_READERS))}."
            raise OptionError(f'{place}{"there" if place else "There"} is no option "{typed}".{remedy}')


def _parsed_list(value: Any) -> Any:
    """Read a text such as "list(a=0, b=1)" or "a=0, b=1", which Python may pass in place of a dict."""
    if not (isinstance(value, str) and "=" in value):
        return value
    inside = value.strip()
    return _from_text(f"x={inside}" if inside.startswith(("list(", "c(")) else f"x=list({inside})", "")[0][1]


def _read(name: str, value: Any, place: str) -> Any:
    try:
        return _READERS[name](_parsed_list(value) if name in _LISTS else value)
    except values.Unfit as wanted:
        shown = f"{value:.15g}" if isinstance(value, float) else f'"{value}"'
        raise OptionError(
            f"{place}{'the' if place else 'The'} option {name} is {shown}. Give {wanted}."
        ) from None
