"""A calculated sheet with formulas, which answers the questions that an add-in does."""

from typing import NamedTuple

import numpy as np
from xlsxwriter.utility import xl_cell_to_rowcol

from bayes_xl.hosts.live_workbook import LiveWorkbook
from bayes_xl.table.cells import Origin, Range

NAME = "Model"


class FormulaSheet:
    """A line in D, with uncertain coefficients in A1:A2, through x and y in B:C. E1 is a profit, given A3."""

    def __init__(self, x, y):
        line = 1 + 0.5 * x
        self.values = [[None, *cells, None] for cells in np.column_stack([x, y, line]).tolist()]
        self.values[0][0], self.values[1][0], self.values[2][0] = 1.0, 0.5, 1.0
        self.values[0][4] = float(line.sum() - 1)
        self.formulas = {(row, 3): f"=$A$1+$A$2*B{row + 1}" for row in range(len(x))}
        self.formulas[0, 0], self.formulas[1, 0] = '=UNCERTAIN("dnorm",1,0.5)', '=UNCERTAIN("dnorm",0.5,0.2)'
        self.formulas[0, 4] = f"=SUM(D1:D{len(x)})*A3-A3^2"

    def write(self, workbook):
        if workbook.get_worksheet_by_name(NAME) is None:
            sheet = workbook.add_worksheet(NAME)
            for row, cells in enumerate(self.values):
                sheet.write_row(row, 0, cells)
            for (row, column), formula in self.formulas.items():
                sheet.write_formula(row, column, formula, value=self.values[row][column])

    def reply(self, question, pack=lambda cells: cells.rows):
        """Answer as docs/server.md describes. `pack` gives a range the host's form."""
        if question[0] == "outline":
            return [[NAME], [], []]
        if question[0] == "formulas":
            return [[row, column, 1, 1, text, False] for (row, column), text in self.formulas.items()]
        return [pack(Reference(self, address).cells) for address in question[2::2]]


class Reference(NamedTuple):
    sheet: FormulaSheet
    address: str

    @property
    def cells(self):
        corners = self.address.split(":")
        (top, left), (bottom, right) = map(xl_cell_to_rowcol, (corners[0], corners[-1]))
        return Range(
            [row[left : right + 1] for row in self.sheet.values[top : bottom + 1]], Origin(NAME, top, left)
        )


class OpenSheet(LiveWorkbook):
    """The sheet as a workbook in this process."""

    def __init__(self, sheet):
        super().__init__(Range)
        self._ask = lambda *question: sheet.reply(question)


def sheet_among(arguments):
    return next((each.sheet for each in arguments if isinstance(each, Reference)), None)
