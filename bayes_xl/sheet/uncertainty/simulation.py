"""SIMULATE: a sheet's outputs over many draws of its uncertain cells, as a fit."""

import hashlib
from collections.abc import Mapping

import numpy as np

from bayes_xl import language, limits
from bayes_xl.engines.fit import Fit
from bayes_xl.engines.records import Finding, ModelText, Record, Sampling
from bayes_xl.errors import FitError, ModelError, listing
from bayes_xl.immutable import immutable
from bayes_xl.model import bind
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.source import Cells
from bayes_xl.sheet.translation import guard
from bayes_xl.sheet.translation import operations as op
from bayes_xl.sheet.translation.tape import Tape
from bayes_xl.sheet.translation.terms import Number, Term
from bayes_xl.sheet.translation.text.names import Names
from bayes_xl.sheet.translation.text.writer import Writer
from bayes_xl.sheet.translation.translator import Library, Translation, translate
from bayes_xl.sheet.translation.unknowns import Unknown
from bayes_xl.sheet.translation.workbook import Workbook
from bayes_xl.sheet.uncertainty.drawing import Drawn, Settings, inputs_of, number_in
from bayes_xl.sheet.uncertainty.naming import cells_in, element_names, name_cells
from bayes_xl.table import Table

VECTOR = "cell"  # the one parameter of a simulation's fit, whose elements are its outputs and inputs
_MOST_NOTES = 3
_UNUSED_FIT = "None of the fit's changing cells reaches an output, so its posterior plays no part."


@immutable
class Simulation(Record):
    """What a fit's elements are, if it is a simulation: first the outputs, then the other uncertain cells."""

    outputs: int
    inputs: tuple[int, ...]  # the elements that are uncertain cells, among which there may be outputs
    present: np.ndarray  # each element's value in the sheet
    digest: str  # of the draws, so that the handle covers them


def simulate(outputs: Cells, library: Library, fitted: Mapping[Area, Unknown], settings: Settings) -> Fit:
    """Simulate the cells of `outputs`.

    `fitted` are cells that take a posterior in place of their own contents.
    """
    book, cells = Workbook(outputs.book), cells_in(outputs.area)
    translation = translate(book, library, [outputs.area], fitted)
    cells = [cell for cell in cells if translation.value(cell) is not None] or cells[:1]
    roots = [number_in(translation, cell, "output") for cell in cells]
    tape = Tape(roots)
    present = guard.check(translation, tape)
    inputs = require_inputs(tape, outputs.area)
    own = {root: at for at, root in reversed(list(enumerate(roots))) if type(root) is Term}
    places = cells_of_inputs(translation, inputs)
    others = sorted(
        (term for term in inputs if own.get(term, -1) < 0 or cells[own[term]] != places[term]),
        key=lambda term: (book.sheet_names.index(places[term].sheet), places[term], term.detail.ordinal),
    )
    size = (len(cells) + len(others)) * settings.draws
    remedy = "Lower the option draws, or give fewer outputs."
    limits.refuse_above(size, limits.STORED_NUMBERS, "The result would hold {} numbers", remedy)
    limits.refuse_above(len(cells) + len(others), limits.PARAMETERS, "The result would have {} rows", remedy)

    drawn = Drawn(tape, settings)
    notes = [_UNUSED_FIT] if fitted and fitted.keys().isdisjoint(places.values()) else []
    values = np.vstack([drawn.outputs.values, *(drawn.inputs[term] for term in others)])
    all_cells = [*cells, *(places[term] for term in others)]
    labels = name_cells(book, all_cells)
    elements: list[Number] = [*roots, *others]
    position = {
        term: at
        for at, term in enumerate(elements)
        if type(term) is Term and places.get(term) == all_cells[at]
    }
    shown = (present[each] if isinstance(each, Term) else each for each in elements)
    record = Simulation(
        len(cells),
        tuple(sorted(position.values())),
        np.array([value if isinstance(value, float) else np.nan for value in shown]),
        hashlib.sha256(values.data).hexdigest(),
    )
    counts = (
        Finding(
            "formulas", len(translation.values), "Cells that an uncertain cell reaches, each translated."
        ),
        Finding("uncertain cells", len(inputs), "Those that reach an output."),
    )
    return Fit(
        "simulate",
        bind(language.parse(f"vector[{len(values)}]:{VECTOR} ~ dflat()"), Table.empty()),
        settings.options,
        {VECTOR: values.T},
        notes=notes + error_notes(drawn, labels[: len(cells)], settings.draws),
        sampling=Sampling("independent draws", is_independent=True, findings=counts),
        attachments=(
            record,
            element_names(labels, all_cells, outputs.area.sheet),
            ModelText(tuple(write_simulation(translation, tape, elements, labels, len(cells))[0])),
        ),
    )


def require_inputs(tape: Tape, outputs: Area) -> list[Term]:
    if inputs := inputs_of(tape):
        return inputs
    raise ModelError(
        f"No uncertain cell reaches {outputs.origin.address()}. Replace a guess that it depends on by a "
        'formula such as =UNCERTAIN("dpert", 40, 45, 60), or give the handle of a FITSHEET.'
    )


def cells_of_inputs(translation: Translation, inputs: list[Term]) -> dict[Term, Area]:
    """The cell that shows each input, or else the one in whose formula it stands."""
    places = {term: term.cell for term in inputs}
    for cell, value in reversed(translation.values.items()):
        if type(value) is Term and value.operation is op.INPUT and value in places:
            formula = translation.book.formula(cell)
            places[value] = cell if formula and formula.area.sized(1, 1) == value.cell else places[value]
    return places


def error_notes(drawn: Drawn, labels: list[str], draws: int) -> list[str]:
    """Say how many draws make each output an error. An output that has no other draws is refused."""
    notes, failing = [], []
    for at, label in enumerate(labels):
        count, cause = drawn.errors_of(at)
        if count > draws - 2:
            which = "every draw" if count == draws else "all draws but one"
            raise FitError(f'"{label}" is an error in {which}: {cause}. Mend that formula.')
        if count:
            failing.append(label)
            notes.append(
                f'"{label}" has no number in {count:,} of {draws:,} draws ({cause}), '
                "which its figures leave out."
            )
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"Some draws are left out for {listing(failing[_MOST_NOTES:], most=5)} too."]
    return notes


def write_simulation(
    translation: Translation, tape: Tape, elements: list[Number], labels: list[str], outputs: int
) -> tuple[list[str], dict[str, np.ndarray], list[str]]:
    """The lines of the model that a simulation draws from, its data, and its name for each element."""
    names = Names()
    written = [*map(names.new, labels)]
    named = {
        term: name for term, name in zip(elements[::-1], written[::-1], strict=True) if isinstance(term, Term)
    }
    writer = Writer(translation, tape.terms, elements, named, names)
    lines = writer.definitions(reported=set(written[:outputs]))
    for name, element in zip(written[:outputs], elements, strict=False):
        if (text := writer.reference(element).text) != name:
            lines.append(f"gq> {name} <- {text}")
    return [*lines, *writer.legend], writer.columns, written
