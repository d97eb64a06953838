"""The pass from terms to graph expressions for new rows of data, beside those of a fit."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from bayes_xl import graph as g
from bayes_xl.errors import DataError, listing, suggest
from bayes_xl.graph import Expr
from bayes_xl.model import terms as t
from bayes_xl.model.lower import equations, labels
from bayes_xl.model.lower.labels import Factor
from bayes_xl.model.lower.lowering import Lowering
from bayes_xl.model.lower.tensor import Tensor, axes_of, first_values
from bayes_xl.model.lower.vector_families import CUSTOM
from bayes_xl.model.mistakes import Mistake, at
from bayes_xl.model.sites import ObservationSite, ResolvedModel
from bayes_xl.model.terms import Dimension, Dims, Term, Variable
from bayes_xl.table import Column, Extra, Table, label_key
from bayes_xl.table.extras import complete_numbers


class NewRows(Lowering):
    """Lowers for new data. Their groups extend the fit's, and what summarises the fit keeps its value.

    An outcome that the new data lack becomes a variable, which `Draws` simulates.
    """

    def __init__(self, fitted: Lowering, table: Table, model: ResolvedModel) -> None:
        if not table.columns:  # as for X %*% b, a matrix alone gives the rows
            lengths = [len(each.values) for each in table.extras.values() if each.values.ndim == 2]
            table = replace(table, rows=max(lengths, default=0))
        if not table.rows:
            raise DataError("The new data have no rows. Include a header row and the rows below it.")
        super().__init__(table, table.rows)
        self.fitted, self.discrete = fitted, dict(fitted.discrete)
        self.simulated: dict[str, Expr] = {}
        self.lagged: dict[Expr, Term] = {}  # variables, with the terms whose values they are to hold
        self.carried: dict[Expr, Expr] = {}  # variables that stand for the ends of the fit's series
        # By type too, as a definition may have the name of the column that it reads.
        self._missing = {
            (type(part), part.name): site
            for site in model.of(ObservationSite)
            if site.per_row
            and site.family is not CUSTOM
            and (not any(map(self.gives, site.parts)) or self._has_blanks(site))
            for part in site.parts
        }
        self._dims: dict[Dimension, Dimension] = {}

    def gives(self, term: Term) -> bool:
        """Whether the new data have all the columns that a term reads."""
        return all(
            self.table.find(name) for name in t.data_behind([term]) if name in self.fitted.table.columns
        )

    def dims(self, dims: Dims) -> Dims:
        for dim in dims:
            if dim not in self._dims:
                self._dims[dim] = (
                    replace(dim, size=self.rows.size, axes=()) if dim.is_rows else self._extended(dim)
                )
        return tuple(self._dims[dim] for dim in dims)

    def _extended(self, dim: Dimension) -> Dimension:
        """Add the labels that the fit never saw after its own."""
        found: list[str] = []
        for index in filter(self.gives, dim.index):
            with at(index.origin.place):
                found += labels.group_names(index, self.factor(index))
        known = set(dim.labels or ())  # most are spelled as in the fit, and need no sorting
        others = labels.in_order([name for name in found if name not in known])
        new = [name for name in others if label_key(name) not in dim.position_of]
        return replace(dim, size=dim.size + len(new), labels=(*dim.names, *new), axes=()) if new else dim

    def variable(self, variable: Variable) -> Expr:
        is_same = self.dims(variable.dims) == variable.dims
        return self.fitted.variable(variable) if is_same else super().variable(variable)

    def simulated_variable(self, name: str) -> Expr:
        return self.simulated.setdefault(name, g.variable(name, (self.rows,)))

    def given(self, site: ObservationSite) -> np.ndarray:
        """Read what the new data have of an outcome that is simulated, with NaN for the rest."""
        return self.column(site.name).numbers() if self._has_blanks(site) else np.full(self.rows.size, np.nan)

    def _has_blanks(self, site: ObservationSite) -> bool:
        """Whether the new data have an outcome's column of numbers, but leave some of it to be simulated."""
        is_plain = len(site.parts) == 1 and isinstance(site.parts[0], t.ColumnRef)
        column = self.table.find(site.name) if is_plain else None
        return isinstance(column, Column) and not column.is_text and bool(column.blank.any())

    def _is_simulated(self, term: Term) -> bool:
        return isinstance(term, t.Ref) and (type(term), term.name) in self._missing

    def _lowered_first(self, term: Term) -> Iterable[Term]:
        return () if self._is_simulated(term) else super()._lowered_first(term)

    def _lower(self, term: Term) -> Expr:
        if isinstance(term, t.Ref) and self._is_simulated(term):
            return self.simulated_variable(term.name)
        if isinstance(term, t.ArrayRef) and not term.dims and isinstance(self.table.find(term.name), Column):
            return self._column(t.ColumnRef(term.origin, term.name))  # the fit had one number for all rows
        if _summarises_fit(term) and self.dims(term.dims) == term.dims:
            return self.fitted.expr(term)
        if isinstance(term, t.Conform) and _ties_to_fitted_rows(term):
            names = [each.name for each in t.walk([term]) if isinstance(each, t.ParameterRef) and each.dims]
            raise DataError(
                f'"{(names or [term.origin.text])[0]}" is as long as the data but is not used row by row, so '
                "its values for new rows are unclear. Size it by its index column, declare it as vector[N] "
                "for an element in each row, or predict the fit's own rows."
            )
        if isinstance(term, t.ArrayCall) and term.function == "cumulative_sum":
            self._check_label_order(term.dims[0])
            if term.dims[0].is_rows:  # it carries on from the fit's total
                fitted, self.sources[term] = self.fitted.tensor(term), np.arange(self.rows.size) - 1
                total = g.take(fitted.expr, {fitted.axes[0]: term.shape[0] - 1})
                return self._carried(total) + super()._lower(term)
        return super()._lower(term)

    def _carried(self, end: Expr) -> Expr:
        """Put a variable in place of the end of a fitted series, so that the series is run only once."""
        if end.fixed:
            return end
        self.carried[variable := g.variable("carried", end.axes)] = end
        return variable

    def _lagged(self, term: t.Lag) -> Expr:
        """Where a lag takes something that is still to be drawn, it reads a variable that will hold it."""
        behind = t.walk(term.operands[:1])
        if not any(self._is_simulated(e) or (isinstance(e, t.ParameterRef) and e.has_rows) for e in behind):
            return super()._lagged(term)
        held, (source, first) = g.variable("lagged", (self.rows,)), self._lag_start(term)
        self.lagged[held], self.sources[term] = term.operands[0], source.value
        return g.lagged(held, self.rows, source, first)

    def _lag_start(self, term: t.Lag) -> tuple[Expr, Expr]:
        """The new rows follow the fitted ones, so a lag that reaches above them reads the fit's."""
        before = self.fitted.rows.size
        groups = np.zeros(before + self.rows.size, int)
        for by in term.operands[2:]:
            if not (own := self.factor(by)).codes.fixed:
                self.data(by.operands[0])
            groups = np.concatenate(
                [codes.value for codes in labels.shared_codes(self.fitted.factor(by), own)]
            )
        source = g.predecessors(g.Axis(len(groups)), term.distance, groups).value[before:]
        is_fitted = (source >= 0) & (source < before)
        rows = g.data(np.where(is_fitted, source, before - 1), (self.rows,))
        last = self._carried(g.take(self.fitted.expr(term.operands[0]), {self.fitted.rows: rows}))
        if (source < 0).any():
            first = first_values(self.tensor(term.operands[1]), groups, self.rows)
            last = g.where(g.data(is_fitted, (self.rows,)), last, first)
        return g.data(np.maximum(source - before, -1), (self.rows,)), last

    def _solved(self, system: Sequence[t.State]) -> equations.Solution:
        return equations.solved(self, system, self.fitted)

    def _check_label_order(self, fitted: Dimension) -> None:
        (dim,) = self.dims((fitted,))
        if dim.labels and dim is not fitted and labels.in_order(dim.labels) != dim.labels:
            raise Mistake(
                f'cumulative_sum() follows the order of "{dim.source}", so new labels must come after '
                f'"{fitted.names[-1]}". Leave out the others.',
                DataError,
            )

    def data(self, term: Term) -> Expr:
        if term.fixed and not self.expr(term).fixed:
            names = [name for name in t.data_behind([term]) if not self.table.find(name)]
            raise Mistake(
                f'"{term.origin.text}" can\'t be simulated here. Add {listing(names)} to the new data.',
                DataError,
            )
        return super().data(term)

    def column(self, name: str) -> Column:
        if isinstance(found := self.table.find(name), Column):
            return found
        if found:  # one number for all the new rows
            return self.table.with_column("", np.broadcast_to(found.values, self.rows.size)).columns[""]
        remedy = (
            " They have no header: put the name above the values."
            if self.table.headerless
            else f"{suggest(name, self.table.names)} Their headers are {listing(self.table.names)}. "
            "Add that column."
        )
        raise Mistake(f'the new data have no column "{name}".{remedy}', DataError)

    def _column(self, term: t.ColumnRef) -> Expr:
        given = self.table.find(term.name)
        if isinstance(given, Extra) and given.values.size > 1:
            raise Mistake(f'"{term.name}" was a column in the fit. Give it as one here too.', DataError)
        return super()._column(term)

    def _array(self, term: t.ArrayRef) -> Extra:
        given, dims = self.table.find(term.name), self.dims(term.dims)
        given = Extra(term.name, complete_numbers(given)) if isinstance(given, Column) else given
        array = given or self.fitted.table.extras[term.name]
        if array.values.shape != g.shape_of(axes_of(dims)) or (term.has_rows and array is not given):
            whose = "belongs to the rows of the fit" if term.has_rows else "has another size in the fit"
            raise Mistake(
                f'"{term.name}" {whose}. Give the new data their own: {t.describe(dims)}.', DataError
            )
        return array

    def _factor(self, term: Term) -> Factor:
        if isinstance(term, t.Ref) and self._is_simulated(term):
            site = self._missing[type(term), term.name]
            return labels.of_unknown(self.expr(term), site.categories or self.fitted.factor(term).names)
        if isinstance(term, t.Labels) and len(term.operands) > 1:
            for part in term.operands:
                if not self.factor(part).codes.fixed:
                    self.data(part.operands[0])
        return super()._factor(term)

    def _label_codes(self, term: Term) -> Expr:
        return labels.shared_codes(self.fitted.factor(term), self.factor(term))[1]

    def _indexed(self, term: t.Index) -> Expr:
        """Positions among the rows are the fit's, unless the new data give all that is indexed."""
        target = term.operands[0]
        if not any(slot and dim.is_rows for slot, dim in zip(term.slots, target.dims, strict=True)):
            return super()._indexed(term)
        behind = [each for each in t.walk([target]) if each.has_rows]
        is_given = all(self.table.find(e.name) for e in behind if isinstance(e, t.ColumnRef | t.ArrayRef))
        is_new = is_given and not any(isinstance(each, t.ParameterRef) for each in behind)
        return self._elements(term, (self if is_new else self.fitted).tensor(target))

    def _shifted(self, term: t.Index, column: Tensor) -> Expr | None:
        """Refuse `y[t - 1]` past the last row, which is a forecast that only `lag` can make."""
        match term.operands:
            case (_, t.Labels(operands=(t.Elementwise(function="-", dims=()) as slot,))):
                if column.dims[0].is_rows and self.data(slot).value.max() > column.dims[0].size:
                    name = term.operands[0].origin.text
                    raise Mistake(
                        f'for the new rows, "{term.origin.text}" lies past the last row of "{name}". '
                        f"To forecast, fit the model with lag({name}, 0) in its place.",
                        DataError,
                    )
        return super()._shifted(term, column)

    def _by_element(self, term: t.ByElement) -> Expr:
        """A group that has no new row keeps what the fit's rows say of it."""
        expr = super()._by_element(term)
        if not (groupings := self._groupings(term.dims)):
            return expr
        has_rows = g.ONE
        for dim, axis, codes in groupings:
            has_rows *= g.data(np.bincount(codes, minlength=dim.size) > 0, (axis,))
        pairs = zip(axes_of(term.dims), axes_of(self.dims(term.dims)), strict=True)
        moves = {old: g.data(np.arange(new.size).clip(max=old.size - 1), (new,)) for old, new in pairs}
        return g.where(has_rows, expr, g.take(self.fitted.expr(term), moves))


def _summarises_fit(term: Term) -> bool:
    """Whether a term has no rows, but reduces the rows or the groups, as mean(x), x[1] and mean(a) do."""
    if term.has_rows or (isinstance(term, t.ByElement) and any(dim.is_grouping for dim in term.dims)):
        return False
    return isinstance(term, t.Summary) or any(operand.has_rows for operand in term.operands)


def _ties_to_fitted_rows(term: t.Conform) -> bool:
    pairs = zip(term.operands[0].dims, term.along, strict=True)
    return any(dim.is_rows != term.dims[place].is_rows for dim, place in pairs)
