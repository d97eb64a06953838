"""The observed cells of a fitted sheet, and the lines of the model that describe them."""

from dataclasses import dataclass, field

import numpy as np

from bayes_xl.errors import DataError, OptionError, counted
from bayes_xl.immutable import immutable
from bayes_xl.language.writing import write_number
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.source import Cells
from bayes_xl.sheet.translation.text.lines import Line, Run
from bayes_xl.sheet.translation.text.names import Names
from bayes_xl.sheet.translation.text.writer import Writer
from bayes_xl.sheet.translation.translator import Translation
from bayes_xl.sheet.uncertainty.drawing import number_in
from bayes_xl.table.cells import Cell, CellError, is_empty
from bayes_xl.table.numerals import plain_number

SECOND_COLUMN = "second"  # the option trials, where they stand beside the successes
# A flat prior would leave no posterior for those that the data may not bound.
PRIORS = {"sigma": "dflat()", "nu": "dgamma(2, 0.1)", "phi": "dlnorm(2, 3)", "shape": "dlnorm(2, 3)"}
PRIORS["cuts"] = "dnorm(0, 5)"


@immutable
class Likelihood:
    """How observations scatter about their fitted values."""

    family: str
    template: str  # with {mean}, {trials} and each of its own parameters
    trials: float | str | None = None

    @property
    def parameters(self) -> list[str]:
        return [name for name in PRIORS if f"{{{name}}}" in self.template]


@dataclass
class Series:
    """One column of observations, or the one row, without its blanks."""

    observed: Run
    fitted: Run
    steps: list[int]  # from the first cell to each that holds a number
    values: np.ndarray
    trials: np.ndarray | None
    line: Line
    label: str = ""
    outcome: str = ""  # its column in the model
    centre: str = ""  # the model's name for the fitted values
    distribution: str = ""  # the right side of its likelihood
    own: dict[str, str] = field(default_factory=dict)  # the model's names for the family's parameters

    @property
    def rows(self) -> list[int]:
        return [self.line.row(self.fitted.start + step) for step in self.steps]

    def cells(self, run: Run) -> list[Area]:
        return [run.cell(run.start + step) for step in self.steps]


def pair_up(observed: Cells, fitted: Cells, likelihood: Likelihood) -> list[tuple[Run, Run]]:
    """Each series of observed cells with its fitted ones."""
    seen, made = observed.area, fitted.area
    if likelihood.trials == SECOND_COLUMN:
        if seen.width != 2:
            raise OptionError('With trials=second, "observed" needs two columns: successes, then trials.')
        seen = seen.sized(seen.height, 1)
    shapes = [(area.height, area.width) for area in (seen, made)]
    if shapes[0] != shapes[1] and not (1 in shapes[0] and shapes[0] == shapes[1][::-1]):
        raise OptionError(
            f"The observed cells {seen.a1} and the fitted cells {made.a1} differ in shape. "
            "Give one fitted cell for each observed one."
        )
    if seen.width > seen.height > 1:
        raise OptionError(
            f"Each column of {seen.a1} would get a spread of its own from only {seen.height} cells. "
            "If each row is a series, turn both ranges into columns with TRANSPOSE."
        )
    runs = [
        [Run(area.sized(1, 1), area.width, across=True)]
        if area.height == 1
        else [Run(area.sized(1, 1).moved(0, column), area.height) for column in range(area.width)]
        for area in (seen, made)
    ]
    return list(zip(*runs, strict=True))


def read_series(translation: Translation, observed: Run, fitted: Run, likelihood: Likelihood) -> Series:
    cells = [observed.cell(observed.start + step) for step in range(observed.length)]
    steps = [step for step, cell in enumerate(cells) if not is_empty(translation.value(cell))]
    if not steps:
        raise DataError(
            f"The observed cells from {observed.first.origin.address()} are blank. Leave them out."
        )
    values, trials = np.array([_number(translation, cells[step]) for step in steps]), None
    if likelihood.trials == SECOND_COLUMN:
        trials = np.array([_number(translation, cells[step].moved(0, 1)) for step in steps])
    elif "{trials}" in likelihood.template:
        trials = np.full(len(steps), likelihood.trials or 1.0)
    _check_range(likelihood.family, values, trials, [cells[step] for step in steps])
    positions = [fitted.start + step for step in steps]
    entries = {at: number_in(translation, fitted.cell(at), "fitted cell") for at in positions}
    return Series(observed, fitted, steps, values, trials, Line(fitted, entries, part=1, has_rows=True))


def _number(translation: Translation, cell: Area) -> float:
    value: Cell = translation.value(cell)
    place = f"The observed cell {cell.origin.address()}"
    if cell in translation.values:
        raise DataError(
            f'{place} depends on a changing or uncertain cell. Are "observed" and "fitted" swapped?'
        )
    number = plain_number(value) if isinstance(value, str) else value
    if number is None or isinstance(number, CellError) or not np.isfinite(number):
        held = "is blank" if value is None else f'holds "{value}"'
        raise DataError(f"{place} {held}. Put a number there, or leave the cell empty. Leave out any header.")
    return float(number)


def _check_range(family: str, values: np.ndarray, trials: np.ndarray | None, cells: list[Area]) -> None:
    counts = (values >= 0) & (values % 1 == 0)
    holds, wanted = {
        "binomial": (
            counts & (values <= (0 if trials is None else trials)),
            "a whole number from 0 to the trials, which are 1 unless an option says trials=20 or "
            "trials=second",
        ),
        **dict.fromkeys(("poisson", "negative binomial", "ordinal"), (counts, "a whole number, 0 or more")),
        **dict.fromkeys(("gamma", "lognormal"), (values > 0, "above 0")),
        "beta": ((values > 0) & (values < 1), "strictly between 0 and 1"),
    }.get(family, (np.isfinite(values), ""))
    if not holds.all():
        at = int(holds.argmin())
        raise DataError(
            f"The observed cell {cells[at].origin.address()} is {values[at]:g}, but in the {family} family "
            f"it must be {wanted}. Mend it, or choose another family."
        )


def blanks_note(translation: Translation, series: list[Series]) -> list[str]:
    """Count the observed cells that are blank although their fitted cells are not."""
    blanks = [
        each.observed.cell(each.observed.start + step)
        for each in series
        for step in sorted(set(range(each.observed.length)) - set(each.steps))
        if translation.value(each.fitted.cell(each.fitted.start + step)) is not None
    ]
    if not blanks:
        return []
    return [f"Left out {counted(len(blanks), 'blank observed cell')}, such as {blanks[0].origin.address()}."]


def write_series(
    series: Series, likelihood: Likelihood, writer: Writer, names: Names, is_alone: bool
) -> list[str]:
    """The lines that define a series' centre, its likelihood, and the priors of the family's parameters."""
    lines, rows, cells = [], series.rows, series.cells(series.observed)
    series.centre = writer.expression(series.line).text
    if not series.centre.isidentifier():
        name = names.new("fitted")
        lines, series.centre = [f"{name} <- {series.centre}"], name
    where = writer.address(cells[0].span(cells[-1]))
    series.outcome = writer.column(
        series.label, dict(zip(rows, series.values, strict=True)), where=where, is_own=True
    )
    series.own = {
        name: names.new(name if is_alone else f"{name} {series.label}") for name in likelihood.parameters
    }
    trials = ""
    if series.trials is not None:
        by_row = dict(zip(rows, series.trials, strict=True))
        trials = writer.column("trials", by_row) if np.ptp(series.trials) else write_number(series.trials[0])
    mean = f"log({series.centre})" if likelihood.family == "lognormal" else series.centre  # its median
    condition = f" | {writer.condition(rows, range(writer.rows))}" if len(rows) < writer.rows else ""
    series.distribution = likelihood.template.format(mean=mean, trials=trials, **series.own)
    priors = [f"{written} ~ {PRIORS[name]}" for name, written in series.own.items()]
    return [f"{series.outcome}{condition} ~ {series.distribution}", *lines, *priors]
