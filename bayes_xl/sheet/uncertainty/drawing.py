"""Drawing a translated sheet's inputs, and computing its outputs from them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from bayes_xl import limits
from bayes_xl.distributions import values as distribution_values
from bayes_xl.engines import option_values, streams
from bayes_xl.engines.options import Options, entries_of
from bayes_xl.errors import DataError, OptionError, listing, suggest
from bayes_xl.immutable import immutable
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.translation import operations as op
from bayes_xl.sheet.translation.mixed import VARYING, Mixed, by_cases
from bayes_xl.sheet.translation.tape import Computed, Tape
from bayes_xl.sheet.translation.terms import Number, Term, current_cell
from bayes_xl.sheet.translation.translator import Translation
from bayes_xl.sheet.translation.unknowns import Unknown, quantile
from bayes_xl.table.cells import CellError, Range

DRAWS = 10_000
TEXT = "text"  # in place of an error's code, where an output is text


@immutable
class Settings:
    """The options of a simulation."""

    draws: int
    options: Options  # of which `seed`, `prob` and `time_limit` apply
    lower_is_better: bool = False

    @classmethod
    def read(cls, source: str | Range | None, *own: str) -> Self:
        """Read a simulation's options. `own` are further options that the function takes."""
        known = ("draws", "seed", "prob", "time_limit", *own)
        given: dict[str, Any] = {}
        for typed, value, place in entries_of(source):
            name = typed.strip().casefold().replace(" ", "_")
            if name not in known:
                remedy = suggest(name, known) or f" The options are {listing(known)}."
                raise OptionError(f'{place}{"there" if place else "There"} is no option "{typed}".{remedy}')
            if value is not None:
                given[name] = value
        draws = _option("draws", option_values.whole(100, limits.ITERATIONS), given.pop("draws", DRAWS))
        better = _option("better", option_values.choice("higher", "lower"), given.pop("better", "higher"))
        return cls(draws, Options.read(None, **given), better == "lower")


def _option(name: str, reader: option_values.Reader, value: Any) -> Any:
    try:
        return reader(value)
    except option_values.Unfit as wanted:
        shown = f"{value:.15g}" if isinstance(value, float) else f'"{value}"'
        raise OptionError(f"The option {name} is {shown}. Give {wanted}.") from None


def number_in(translation: Translation, cell: Area, role: str) -> Number:
    """A cell's number. A logical value is 1 or 0, and text in some draws counts as an error there."""
    value = translation.value(cell)
    token = current_cell.set(cell)
    try:
        if type(value) is Mixed and Term in map(type, value.cases):
            return by_cases(lambda case: op.AS_NUMBER(case) if type(case) is Term else CellError(TEXT), value)
    finally:
        current_cell.reset(token)
    if type(value) is Term or type(value) in (float, bool):
        return value if type(value) is Term else float(value)
    held = "is blank" if value is None else f"is {value}" if isinstance(value, CellError) else "holds text"
    remedy = ' For the chance of a text, use a cell such as =B20="Go".' * (type(value) in VARYING)
    raise DataError(f"The {role} {cell.origin.address()} {held}. Point at cells with numbers only.{remedy}")


def inputs_of(tape: Tape) -> list[Term]:
    return [term for term in tape.terms if term.operation is op.INPUT]


class Drawn:
    """One run of a tape. Each input has a random stream of its own, keyed by its cell and the seed."""

    def __init__(self, tape: Tape, settings: Settings, coupled: Sequence[Area] | set[Area] = ()) -> None:
        """The inputs in the cells `coupled` keep their ranks when their distributions' arguments change."""
        self._tape, self._settings = tape, settings
        inputs = inputs_of(tape)
        what, remedy = "The uncertain cells' draws would hold {} numbers", "Lower the option draws."
        limits.refuse_above(len(inputs) * settings.draws, limits.STORED_NUMBERS, what, remedy)
        self._by_rank = {
            term
            for term in inputs
            if Term in map(type, term.operands) or (term.detail.family and term.cell in coupled)
        }
        self.inputs = {term: self._drawn(term) for term in inputs}
        self.outputs: Computed = tape.run(settings.draws, self._block)

    def _drawn(self, term: Term) -> np.ndarray:
        """An input's draws or, if its arguments vary, the ranks that will be turned into them."""
        unknown: Unknown = term.detail
        count, seed = self._settings.draws, self._settings.options.seed
        if unknown.posterior:
            return unknown.posterior(count, seed)
        assert unknown.family and unknown.family.draw
        random = streams.generator(seed, "uncertain cell", str(term.cell[:3]), unknown.ordinal)
        if term in self._by_rank:
            return random.uniform(2.0**-53, 1, count)
        arguments = [
            distribution_values.snapped(value) if argument.domain.whole else np.float64(value)  # type: ignore[arg-type]
            for argument, value in zip(unknown.family.arguments, term.operands, strict=True)
        ]
        if not all(holds for holds, _ in distribution_values.rules(unknown.family, *arguments)):
            return np.full(count, np.nan)
        with np.errstate(all="ignore"):
            return np.asarray(unknown.family.draw(random, (count,), *arguments), float)

    def _block(self, term: Term, arguments: Sequence[Any], block: slice) -> np.ndarray:
        if term in self._by_rank:
            self.inputs[term][block] = quantile(term.detail.family, self.inputs[term][block], arguments)
        return self.inputs[term][block]

    def errors_of(self, at: int) -> tuple[int, str]:
        """How many draws make an output an error, and what the commonest is and where it arises."""
        numbers = self.outputs.faults[at]
        if not numbers.any():
            return 0, ""
        fault = self._tape.faults[Counter(numbers[numbers > 0].tolist()).most_common(1)[0][0]]
        assert fault
        cause = "text" if fault.code == TEXT else f"{fault.code} from {fault.cell.origin.address()}"
        return int(np.count_nonzero(numbers)), cause
