"""FITSHEET: the model that a Solver sheet stands for."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bayes_xl.engines import elements
from bayes_xl.engines.records import ModelText, Record, ShownElements
from bayes_xl.errors import DataError, ModelError, OptionError
from bayes_xl.immutable import immutable
from bayes_xl.model import Model
from bayes_xl.posterior.default_priors import DefaultPrior, DefaultPriors
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.source import Cells
from bayes_xl.sheet.translation import guard
from bayes_xl.sheet.translation import operations as op
from bayes_xl.sheet.translation.labels import address, find_labels
from bayes_xl.sheet.translation.precedents import refusal
from bayes_xl.sheet.translation.tape import Tape
from bayes_xl.sheet.translation.terms import Number, Term
from bayes_xl.sheet.translation.text.names import Names
from bayes_xl.sheet.translation.text.writer import Writer
from bayes_xl.sheet.translation.translator import Library, translate
from bayes_xl.sheet.translation.unknowns import Unknown
from bayes_xl.sheet.translation.workbook import Workbook
from bayes_xl.sheet.uncertainty import observations
from bayes_xl.sheet.uncertainty.drawing import inputs_of
from bayes_xl.sheet.uncertainty.naming import cells_in, element_names, name_cells
from bayes_xl.sheet.uncertainty.observations import Likelihood
from bayes_xl.sheet.uncertainty.simulation import cells_of_inputs
from bayes_xl.table import Table
from bayes_xl.table.cells import CellError


@immutable
class FittedCells(Record):
    """The cells whose values a fit has estimated."""

    places: dict[str, tuple[str, int, int]]  # by the model's parameter: a sheet, a row and a column


@immutable
class Parameter:
    """A changing cell, or another uncertain cell that the fitted ones depend on."""

    term: Term
    cell: Area
    label: str
    name: str  # in the model


class SheetModel:
    """A sheet's formulas as a model's `text` and `table`, checked against the values that the sheet shows."""

    def __init__(
        self, changing: Cells, observed: Cells, fitted: Cells, likelihood: Likelihood, library: Library
    ) -> None:
        self.likelihood, self._home = likelihood, changing.area.sheet
        book, pairs = Workbook(changing.book), observations.pair_up(observed, fitted, likelihood)
        typed = {cell: Unknown() for cell in cells_in(changing.area) if _is_typed(book, changing, cell)}
        self.translation = translate(book, library, [fitted.area, observed.area, changing.area], typed)
        self.series = [observations.read_series(self.translation, *pair, likelihood) for pair in pairs]
        self.fitted: list[Number] = [entry for each in self.series for entry in each.line.entries.values()]
        changed = self._changed(changing.area, set(inputs_of(Tape(self.fitted))))
        self.tape = Tape([*self.fitted, *changed.values()])
        self.present = guard.check(self.translation, self.tape)
        self._refuse_unfit()
        self.notes = observations.blanks_note(self.translation, self.series)

        places = cells_of_inputs(self.translation, inputs_of(self.tape))
        cells = changed | {places[term]: term for term in sorted(places, key=places.__getitem__)}
        labels, names = name_cells(book, list(cells), likelihood.parameters), Names()
        self.parameters = [
            Parameter(term, cell, label, names.new(label))
            for (cell, term), label in zip(cells.items(), labels, strict=True)
        ]
        self._changing = len(changed)
        self.text, self.table = self._written(names)

    def _changed(self, area: Area, used: set[Term]) -> dict[Area, Term]:
        changed = {}
        for cell in cells_in(area):
            term, is_blank = self.translation.value(cell), self.translation.book.value(cell) is None
            if (
                type(term) is not Term
                or term.operation is not op.INPUT
                or term.cell not in (cell, *self._anchor(cell))
            ):
                raise refusal(
                    cell, "is in a changing cell. Type a starting number there, or an UNCERTAIN prior."
                )
            if term in used or term.detail.family:
                changed[cell] = term
            elif not is_blank:
                raise ModelError(
                    f"No fitted cell depends on the changing cell {cell.origin.address()}, so the data say "
                    'nothing about it. Leave it out of "changing".'
                )
        if not used:
            raise ModelError(f"No fitted cell depends on the changing cells {area.a1}. Check both ranges.")
        return changed

    def _anchor(self, cell: Area) -> list[Area]:
        formula = self.translation.book.formula(cell)
        return [formula.area.sized(1, 1)] if formula else []

    def _refuse_unfit(self) -> None:
        """Refuse what only a simulation can follow, and a start at which the sheet has no numbers."""
        shown = {value for value in self.translation.values.values() if type(value) is Term}
        for term in self.tape.terms:
            if term.operation is op.INPUT:
                _refuse_unfit_input(term, term in shown)
            elif not term.operation.fits:
                name = term.detail.name if term.operation is op.CALL else term.operation.name
                problem = f"gives a changing cell's value to {name}, which a fit can't follow."
                raise refusal(term.cell, f"{problem} Write it with other functions.")
        cells = (cell for each in self.series for cell in each.cells(each.fitted))
        for cell, entry in zip(cells, self.fitted, strict=True):
            if isinstance(entry, Term) and isinstance(self.present[entry], CellError):
                raise DataError(
                    f"The fitted cell {cell.origin.address()} has no number. Give the changing cells "
                    "starting values at which every fitted cell has one."
                )

    def _written(self, names: Names) -> tuple[str, Table]:
        firsts = {each.observed.first: not each.observed.across for each in self.series}
        headers = find_labels(self.translation.book, firsts)
        named = {parameter.term: parameter.name for parameter in self.parameters}
        lines = [each.line for each in self.series]
        writer = Writer(self.translation, self.tape.terms, [*self.fitted, *named], named, names, lines)
        text = writer.definitions()
        for each in self.series:
            each.label = headers.get(each.observed.first) or address(each.observed.first, self._home)
            text += observations.write_series(each, self.likelihood, writer, names, len(self.series) == 1)
        return "\n".join([*text, *writer.legend]), Table.from_python(writer.columns, totals="keep")

    def by_model_names(self, given: Any) -> Any:
        """An option such as `start` with the model's name for each cell's label or address."""
        if not isinstance(given, Mapping):
            return given
        names = {address(each.cell, self._home).casefold(): each.name for each in self.parameters}
        names |= {each.label.casefold(): each.name for each in self.parameters}
        return {names.get(key.casefold(), key): value for key, value in given.items()}

    def starts(self) -> dict[str, float]:
        """A changing cell with a plain number starts there, and sigma then at the residuals' size."""
        starts = {p.name: self.present[p.term] for p in self.parameters if p.term.detail.family is None}
        for each in self.series if starts and self.likelihood.family in ("gaussian", "student") else ():
            residuals = each.values - self.at_present(list(each.line.entries.values()))
            if 0 < (size := float(np.sqrt(np.square(residuals).mean()))) < np.inf:
                starts[each.own["sigma"]] = size
        return starts

    def at_present(self, numbers: Sequence[Number]) -> np.ndarray:
        return np.array([self.present[each] if isinstance(each, Term) else each for each in numbers], float)

    def records(self, model: Model) -> tuple[Record, ...]:
        """The names and order of the fit's rows, and the cells that they stand for."""
        by_name = {parameter.name: parameter for parameter in self.parameters}
        own = elements.labels(model.reported)
        labels = [by_name[name].label if name in by_name else name for name in own]
        cells = [by_name[name].cell if name in by_name else None for name in own]
        ordered = [parameter.label for parameter in self.parameters]
        ordered[self._changing : self._changing] = [name for name in own if name not in by_name]
        defaults = (
            DefaultPrior(written, name, self.likelihood.family, observations.PRIORS[name])
            for each in self.series
            for name, written in each.own.items()
            if name != "sigma"  # which is flat
        )
        return (
            element_names(labels, cells, self._home),
            ShownElements(tuple(ordered)),
            DefaultPriors(tuple(defaults)),
            ModelText(tuple(self.text.splitlines())),
            FittedCells({name: (p.cell.sheet, p.cell.top, p.cell.left) for name, p in by_name.items()}),
        )


def _is_typed(book: Workbook, changing: Cells, cell: Area) -> bool:
    """Whether a changing cell holds a plain number, or is blank, which Solver takes for 0."""
    value = changing.rows[cell.top - changing.area.top][cell.left - changing.area.left]
    if book.formula(cell) is None and isinstance(value, str | bool | CellError):
        raise OptionError(f'The changing cell {cell.origin.address()} holds "{value}". Put a number there.')
    return book.formula(cell) is None


def _refuse_unfit_input(term: Term, is_shown: bool) -> None:
    unknown: Unknown = term.detail
    if unknown.posterior:
        remedy = 'Use a distribution instead, as in UNCERTAIN("dnorm", mean, sd).'
        raise refusal(term.cell, f"takes draws from another fit, which can't serve as a prior. {remedy}")
    if not is_shown:
        raise refusal(
            term.cell, "has UNCERTAIN inside it, and the fit would estimate that. Give it its own cell."
        )
    if unknown.family and unknown.family.support.whole:
        remedy = "Use a continuous distribution, or a fixed number."
        raise refusal(
            term.cell, f"is an uncertain whole number, which leaves the fit no slope to follow. {remedy}"
        )
