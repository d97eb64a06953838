"""Any other function that gives a number: the ordinary evaluator computes it for each distinct draw."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from bayes_xl import progress
from bayes_xl.immutable import immutable
from bayes_xl.sheet.areas import Area
from bayes_xl.sheet.syntax import OMITTED, Node
from bayes_xl.sheet.translation import operations as op
from bayes_xl.sheet.translation.mixed import (
    VARYING,
    Criterion,
    Mixed,
    Traced,
    by_cases,
    refuse_as_text,
    terms_in,
    varies,
)
from bayes_xl.sheet.translation.precedents import refusal
from bayes_xl.sheet.translation.terms import Term, current_cell
from bayes_xl.sheet.translation.tracing import Tracing
from bayes_xl.sheet.values import NUM, CannotEvaluateError, as_block, is_number, simplified
from bayes_xl.table.cells import CellError

# The function for all the operands' draws at once. It is infinite for #NUM!, and NaN where it can't tell.
Shortcut = Callable[[Sequence[np.ndarray]], np.ndarray]


@immutable(eq=False)
class Called:
    """The detail of a CALL term, whose operands are the terms among `arguments`."""

    name: str
    arguments: Sequence[Traced]  # values and arrays of them
    tracing: Tracing
    cell: Area
    shortcut: Shortcut | None = None

    @property
    def text(self) -> str:
        """The call as it shows in a model's text, with {} for each operand."""

        def shown(value: Traced) -> str:
            if type(value) is list:
                return f"c({', '.join(shown(cell) for row in value for cell in row)})"
            if type(value) is Mixed:
                return f"CHOOSE({shown([[value.selector, *value.cases]])[2:]}"
            return "{}" if type(value) is Term else f"{value:.15g}" if type(value) is float else "..."

        name = "".join(
            letter for letter in self.name.rpartition("!")[2] if letter.isalnum() or letter in "._"
        )
        return f"{name}({', '.join(map(shown, self.arguments))})"

    def compute(
        self, operands: Sequence[np.ndarray], wanted: np.ndarray
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """The function's value in the wanted draws, and by each error's code, the draws that give it."""
        with np.errstate(all="ignore"):
            result = self.shortcut(operands) if self.shortcut else np.full(len(wanted), np.nan)
        answers: dict[tuple[float, ...], Any] = {}
        errors, draws = defaultdict(list), np.flatnonzero(wanted & np.isnan(result))
        if np.isinf(result).any():
            errors[NUM.code] = np.flatnonzero(np.isinf(result)).tolist()
        rows = zip(*(operand[draws].tolist() for operand in operands), strict=True)
        for draw, row in zip(draws.tolist(), rows, strict=True):
            if row not in answers:
                progress.check()
                answers[row] = self._answer(row)
            if isinstance(answers[row], CellError):
                errors[answers[row].code].append(draw)
            else:
                result[draw] = answers[row]
        return np.where(np.isfinite(result), result, 1.0), errors

    def _answer(self, numbers: Sequence[float]) -> Any:
        remaining = iter(numbers)

        def filled(value: Traced) -> Traced:
            if type(value) is list:
                return [[*map(filled, row)] for row in value]
            if type(value) is Mixed:
                position, *cases = map(filled, (value.selector, *value.cases))
                return cases[int(position) - 1]
            if type(value) is not Term:
                return value
            return bool(next(remaining)) if value.is_logical else next(remaining)

        remedy = "Write it with other functions."
        try:
            answer: Any = self.tracing.call_fixed(self.name, *map(filled, self.arguments))
        except CannotEvaluateError as error:
            if self.shortcut:  # its arguments are valid, so the search has failed
                return NUM
            raise refusal(self.cell, f"{error}. {remedy}") from None
        answer = simplified(as_block(answer))
        if not (is_number(answer) or isinstance(answer, CellError)):
            problem = f"gives {self.name} an uncertain argument, which is followed only to a single number."
            raise refusal(self.cell, f"{problem} {remedy}")
        return answer


def of_values(
    tracing: Tracing, name: str, values: Sequence[Traced], shortcut: Shortcut | None = None
) -> Traced:
    def on_cases(*cases: Traced) -> Traced:
        cells: list[Any] = [
            cell for case in cases for row in as_block(case) for cell in row if type(cell) in VARYING
        ]
        if Criterion in map(type, cells):
            refuse_as_text()
        if not cells:
            return tracing.call_fixed(name, *cases)
        return op.CALL(
            *chain(*map(terms_in, cells)), detail=Called(name, cases, tracing, current_cell.get(), shortcut)
        )

    return by_cases(on_cases, *values)


def by_evaluator(name: str, tracing: Tracing, arguments: Sequence[Node]) -> Traced:
    def evaluated(node: Node) -> Traced:
        value = OMITTED if node is OMITTED else tracing.array(node)
        if not isinstance(value, Area):
            return value
        data = tracing.read(value)
        return data if type(data) is float or varies(data) else as_block(data)  # SUM(A1) skips a text

    return of_values(tracing, name, [*map(evaluated, arguments)])
