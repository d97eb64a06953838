"""CHOICES: an output under each of several values of a decision, all on the same draws."""

from collections.abc import Mapping, Sequence

import numpy as np

from bayes_xl import limits
from bayes_xl.errors import FitError, ModelError, OptionError
from bayes_xl.immutable import immutable
from bayes_xl.posterior import Frame
from bayes_xl.posterior.frame import percent
from bayes_xl.posterior.intervals import draw_quantiles, tails
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.source import Cells
from bayes_xl.sheet.translation import guard
from bayes_xl.sheet.translation.tape import Tape
from bayes_xl.sheet.translation.translator import Library, translate
from bayes_xl.sheet.translation.unknowns import Unknown
from bayes_xl.sheet.translation.workbook import Workbook
from bayes_xl.sheet.uncertainty.drawing import Drawn, Settings, number_in
from bayes_xl.sheet.uncertainty.naming import name_cells
from bayes_xl.table.cells import Cell


@immutable
class Comparison:
    """The output in each draw under each value of a decision."""

    output: str
    decision: str
    values: Sequence[Cell]
    draws: np.ndarray  # (values, draws), without the draws in which any value gives an error
    lower_is_better: bool
    prob: float
    notes: Sequence[str]

    @property
    def gains(self) -> np.ndarray:
        return -self.draws if self.lower_is_better else self.draws

    @property
    def best(self) -> int:
        return int(self.gains.mean(axis=1).argmax())

    @property
    def value_of_information(self) -> float:
        """What the mean would gain if the best value could be chosen in each draw."""
        return float((self.gains.max(axis=0) - self.gains[self.best]).mean())

    def table(self) -> Frame:
        """Values that tie in a draw share it equally."""
        is_best = self.gains == self.gains.max(axis=0)
        chance = "P(lowest)" if self.lower_is_better else "P(highest)"
        return Frame(
            [self.decision, "mean", *map(percent, tails(self.prob)), chance],
            [
                list(self.values),
                self.draws.mean(axis=1),
                *draw_quantiles(self.draws, tails(self.prob)),
                (is_best / is_best.sum(axis=0)).mean(axis=1),
            ],
            self.notes,
        )


def compare(
    output: Cells,
    decision: Cells,
    values: Sequence[Cell],
    library: Library,
    fitted: Mapping[Area, Unknown],
    settings: Settings,
) -> Comparison:
    for name, cells in (("output", output), ("decision", decision)):
        if not cells.area.is_cell:
            raise OptionError(f'The argument "{name}" must be one cell, not {cells.area.a1}.')
    what, remedy = "The choices' draws would hold {} numbers", "Try fewer values, or lower the option draws."
    limits.refuse_above(len(values) * settings.draws, limits.STORED_NUMBERS, what, remedy)
    book, root, cell = Workbook(output.book), output.area, decision.area
    rows, causes = [], []
    for at, value in enumerate([decision.rows[0][0], *values]):
        translation = translate(book, library, [root], {**fitted, cell: value})
        if cell not in translation.values:
            raise ModelError(
                f"The output {root.origin.address()} doesn't depend on the decision {cell.origin.address()}. "
                "Point at the cell that the formulas read."
            )
        if at == 0:  # the value that the sheet was calculated with
            guard.check(translation, Tape(translation.terms(root)))
            continue
        drawn = Drawn(Tape([number_in(translation, root, "output")]), settings, translation.decided)
        rows.append(drawn.outputs.values[0])
        count, cause = drawn.errors_of(0)
        causes += [(count, f"{cause}, with {value:g}" if type(value) is float else f"{cause}, with {value}")]
    draws = np.array(rows)
    failed, notes = np.isnan(draws).any(axis=0), []
    if (~failed).sum() < 2:
        raise FitError(
            f"No draw gives a number for every value: {max(causes)[1]}. Mend that, or drop the value."
        )
    if failed.any():
        notes.append(
            f"In {failed.sum():,} of {len(failed):,} draws some value gives no number ({max(causes)[1]}). "
            "They are left out for every value."
        )
    output_name, decision_name = name_cells(book, [root, cell])
    return Comparison(
        output_name,
        decision_name,
        values,
        draws[:, ~failed],
        settings.lower_is_better,
        settings.options.prob,
        notes,
    )
