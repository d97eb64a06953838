"""The user's choice of a column to explain, and of the columns that may explain it."""

from bayes_xl.errors import DataError, listing, suggest
from bayes_xl.immutable import immutable
from bayes_xl.table.column import Column
from bayes_xl.table.table import Table


@immutable
class Roles:
    outcome: str
    predictors: tuple[str, ...]

    def columns(self, table: Table) -> tuple[Column, list[Column]]:
        """Find the outcome and the predictors in a table. The outcome is never one of its own predictors."""
        outcome, *predictors = (_column(table, name) for name in (self.outcome, *self.predictors))
        return outcome, [column for column in dict.fromkeys(predictors) if column is not outcome]


def _column(table: Table, name: str) -> Column:
    if isinstance(found := table.find(name), Column):
        return found
    remedy = suggest(name, table.columns) or f" Choose from the headers {listing(table.columns)}."
    raise DataError(f'There is no column "{name}".{remedy}')
