"""The data that a model uses, and what becomes of their blanks."""

from dataclasses import replace

import numpy as np

from bayes_xl import distributions, limits
from bayes_xl.errors import DataError, counted
from bayes_xl.immutable import immutable
from bayes_xl.language.syntax import Sampling, Statement, names_in
from bayes_xl.model.mistakes import at, blank_error, cells_of, unplaced
from bayes_xl.model.resolve.roles import Roles, expressions_of, is_joint
from bayes_xl.table import Table


@immutable
class UsedData:
    """The rows and columns that a model reads."""

    table: Table
    imputed: dict[str, Sampling]  # by column, the line that describes it
    notes: list[str]
    rows_were_dropped: bool


def used_data(roles: Roles, drop_missing: bool) -> UsedData:
    """Keep the columns that are used, and drop, impute or refuse each of their blanks."""
    lines: dict[str, list[Sampling]] = {}
    for line in roles.likelihoods:
        for name in roles.data_names(line.target.names):
            lines.setdefault(name, []).append(line)
    read = roles.data_names(roles.used)
    table = roles.table.only([*lines, *read])
    limits.refuse_above(table.rows, limits.ROWS, "The data have {} rows", "Fit a random sample of them.")
    notes = list(table.notes)
    imputable = {name for name, own in lines.items() if len(own) == 1 and _can_impute(own[0])}
    if drop_missing and not roles.follows_rows:
        # Leaving out a row whose outcome is blank gives the same posterior as imputing it.
        lines_of_rows: list[Statement] = [*roles.likelihoods, *roles.definitions.values()]
        predictors = roles.data_names(
            names_in(node for line in lines_of_rows for node in expressions_of(line))
        )
        spared = imputable & set(predictors)
        if gaps := [c for name, c in table.columns.items() if name not in spared and c.blank.any()]:
            kept = ~np.logical_or.reduce([column.blank for column in gaps])
            count, first = (
                counted(int((~kept).sum()), "row"),
                cells_of(gaps[0], np.flatnonzero(gaps[0].blank)),
            )
            notes.append(f"Left out {count} with blanks, such as {first}.")
            table = table.take(kept)
    elif drop_missing or roles.discrete:
        # The rows stay, and a blank outcome that no line reads goes unscored.
        unscored = {name for name in lines.keys() - read if not any(map(is_joint, lines[name]))}
        imputable -= unscored
        for name, column in table.columns.items():
            if name in unscored and len(rows := np.flatnonzero(column.blank)):
                notes.append(f'Left out {counted(len(rows), "blank")} of "{name}": {cells_of(column, rows)}.')
    if table.columns and not table.rows:
        raise DataError(
            "The data have no complete rows. Include the rows below the headers, and fill them in."
        )

    imputed = {}
    for name, column in table.columns.items():
        rows = np.flatnonzero(column.blank)
        if len(rows) and name in imputable:
            if len(rows) == table.rows:
                raise blank_error(
                    column, rows, "That is every row. Fill it in, or use the option prior_only."
                )
            imputed[name] = lines[name][0]
            notes.append(f'Imputed {counted(len(rows), "blank")} of "{name}": {cells_of(column, rows)}.')
        elif len(rows) and name in read:
            can_impute = name not in lines and not column.is_text
            more = f' To impute it, add a prior such as "{name} ~ dnorm(nu, tau)".' if can_impute else ""
            if any(line.condition for line in roles.likelihoods):
                more += " Where a row's condition keeps it from being read, any number will do."
            remedy = ", or use the option missing=drop to leave out such rows."
            if roles.follows_rows:
                remedy = ". Its row can't be left out, as lag() and dmarkov need every row."
            raise blank_error(column, rows, f"Fill it in{remedy}{more}")
    return UsedData(replace(table, notes=()), imputed, notes, table.rows < roles.table.rows)


def _can_impute(line: Sampling) -> bool:
    if line.condition or is_joint(line):
        return not line.condition
    with at(line.place), unplaced():
        family = distributions.find(line.family.function)
    return family is not None and not family.support.whole
