"""The draws of every variable that a prediction reads: the fit's own, and those that new rows add."""

import copy
import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Self

import numpy as np

from bayes_xl import graph as g
from bayes_xl import limits
from bayes_xl.errors import DataError, listing
from bayes_xl.graph import Expr
from bayes_xl.model import terms as t
from bayes_xl.model.density.discrete import draw_from
from bayes_xl.model.density.elimination import Elimination, Summand
from bayes_xl.model.density.likelihood import Likelihood
from bayes_xl.model.density.parameters import Parameter, by_variable, parameter_of, stacked, variables_in
from bayes_xl.model.lower.law import Law
from bayes_xl.model.lower.lowering import Lowering
from bayes_xl.model.predict.classes import evidence_on
from bayes_xl.model.predict.measurement import draw_given_measurements, measurements
from bayes_xl.model.predict.new_rows import NewRows
from bayes_xl.model.predict.predictive import Predictive, needed
from bayes_xl.model.predict.prior import draw_given_parents, draw_groups, series_step
from bayes_xl.model.predict.sequence import Known, Step, computing, draw_in_sequence, once_for_repeats
from bayes_xl.model.sites import ObservationSite, ParameterSite, Values
from bayes_xl.table import label_key


class Draws:
    """Supplies each variable's draws when they are first needed, parents first."""

    def __init__(
        self,
        lowering: Lowering,
        parameters: Sequence[Parameter],
        outcomes: Sequence[Sequence[Likelihood]],
        values: Values,
        rng: np.random.Generator,
    ) -> None:
        """The first of `outcomes` is the one to predict, so it says nothing about the new rows."""
        self.lowering, self.rng = lowering, rng
        self.count = len(values[parameters[0].name])
        self.known = by_variable(parameters, values)
        self.simulated: dict[tuple[str, ...], np.ndarray] = {}  # by the names of an outcome
        self.notes: list[str] = []
        self._sites = {parameter.site.variable: parameter.site for parameter in parameters}
        self._outcomes, self._values = outcomes, values
        self._unknowns: dict[Expr, Parameter | Predictive | Step] = {}
        self._uniform: Callable[[str], np.ndarray] | None = None

    def predictive(self, lines: Sequence[Likelihood]) -> Predictive:
        """Lower an outcome's lines."""
        site, is_new = lines[0].site, isinstance(self.lowering, NewRows)
        if is_new and not site.per_row and any(term.dims for term in site.arguments.values()):
            raise DataError(f'"{site.name}" is no column, so it has no new rows. Leave out the new data.')
        axis = self.lowering.rows if site.per_row or is_new else (*lines[0].over, g.Axis(1))[0]
        modelled = t.data_behind(part for each in self._outcomes for part in each[0].site.parts)
        return Predictive(self.lowering, lines, axis, modelled)

    def supply(self, exprs: Iterable[Expr]) -> None:
        """Give each variable in `exprs` its draws."""
        for variable in variables_in(exprs):
            self._carry()
            if variable in self.known:
                continue
            circle = [each for each in self._ancestors(variable) if variable in self._ancestors(each)]
            unknown = self._unknown(variable)
            for parent in (each for member in circle or [variable] for each in self._parents(member)):
                self.supply([] if parent in circle else [parent])
            if circle:
                draw_in_sequence(self._steps(circle), self.lowering.rounds(), self.known, self.count)
            elif isinstance(unknown, Parameter):
                self.known[variable] = self._extended(unknown)
            else:
                step = self._simulation(unknown) if isinstance(unknown, Predictive) else unknown
                drawn = step.draw(step.inputs, np.arange(self.lowering.rows.size), self.known)
                self.known |= dict(zip(step.variables, np.moveaxis(drawn, -1, 0), strict=True))

    def _carry(self) -> None:
        """Compute the ends of the fitted series that have been lowered so far, in one run down the rows."""
        carried = self.lowering.carried if isinstance(self.lowering, NewRows) else {}
        if ends := {variable: end for variable, end in carried.items() if variable not in self.known}:
            read = {variable: self.known[variable] for variable in variables_in(ends.values())}
            self.known |= dict(zip(ends, once_for_repeats([*ends.values()], read, self.count), strict=True))

    def _unknown(self, variable: Expr) -> Parameter | Predictive | Step:
        """Find the distribution of a variable that new rows add, or for a lag, how to compute it."""
        lowering, name = self.lowering, variable.detail[0]
        if variable not in self._unknowns:
            assert isinstance(lowering, NewRows)
            if variable in lowering.lagged:
                self._unknowns[variable] = computing(variable, lowering.expr(lowering.lagged[variable]))
            elif lowering.simulated.get(name) is variable:
                lines = next(each for each in self._outcomes if name in each[0].site.names)
                self._unknowns[variable] = self.predictive(lines)
            else:
                key = next(key for key, own in lowering.variables.items() if own is variable)
                self._unknowns[variable] = self._extensible(self._sites[key])
            self._carry()
        return self._unknowns[variable]

    def _parents(self, variable: Expr) -> list[Expr]:
        unknown = self._unknown(variable)
        inputs = unknown.law.arguments if isinstance(unknown, Parameter) else unknown.inputs
        return [each for each in variables_in(inputs) if each not in self.known]

    def _ancestors(self, variable: Expr) -> list[Expr]:
        return g.walk(self._parents(variable), self._parents)

    def _steps(self, circle: Sequence[Expr]) -> list[Step]:
        """Order variables that need one another, which they may do only from one row to a later one."""
        every = [self._unknown(variable) for variable in circle]
        drawn = {each.site.names: each for each in every if not isinstance(each, Step)}
        reads = {names: t.same_row_names(_inputs(each)) for names, each in drawn.items()}
        parents = {names: [other for other in reads if reads[names] & set(other)] for names in reads}
        try:
            ordered = [drawn[names] for names in TopologicalSorter(parents).static_order()]
        except CycleError as error:
            name = error.args[1][0][0]
            raise DataError(
                f'"{name}" depends on itself, so it can\'t be simulated. Add it to the new data.'
            ) from None
        steps = [
            series_step(e, self.count, self.rng) if isinstance(e, Parameter) else self._simulation(e)
            for e in ordered
        ]
        return steps + [each for each in every if isinstance(each, Step)]

    def _simulation(self, predictive: Predictive) -> Step:
        """Prepare to draw an outcome that the new data lack, wholly or in some rows."""
        lowering, site = self.lowering, predictive.site
        assert isinstance(lowering, NewRows)
        shape, quoted = (
            (self.count, lowering.rows.size, len(site.names)),
            listing(f'"{n}"' for n in site.names),
        )
        many = f"Simulating {quoted} takes {{}} numbers"
        limits.refuse_above(int(np.prod(shape)), limits.STORED_NUMBERS, many, "Give fewer rows.")
        result = self.simulated[site.names] = np.empty(shape)
        given = lowering.given(site)
        self.notes.append(f"Where the new data lack {quoted}, line {site.place.line} simulates it.")

        def from_law(law: Law, shape: tuple[int, int], arrays: list[np.ndarray]) -> np.ndarray:
            if self._uniform and law.quantile:
                return law.quantile(self._uniform(site.name), *arrays)
            return needed(law.draw, law)(self.rng, shape, *arrays)

        def draw(inputs: Sequence[Expr], rows: np.ndarray, known: Known) -> np.ndarray:
            arrays = predictive.evaluated(inputs, known, rows)
            drawn = np.atleast_3d(predictive.computed(arrays, (self.count, len(rows)), from_law))
            result[:, rows] = drawn
            return np.where(np.isnan(given[rows, None]), drawn, given[rows, None])

        return Step([lowering.simulated_variable(name) for name in site.names], predictive.inputs, draw)

    def replicates(self, count: int) -> Iterable[Self]:
        """Yield copies that simulate the missing outcomes afresh, together a Latin hypercube of them."""
        assert isinstance(self.lowering, NewRows)
        strata = {name: self.rng.permutation(count) for name in self.lowering.simulated}
        shape, columns = (self.count, self.lowering.rows.size), set(self.lowering.simulated.values())
        for at in range(count):
            other = copy.copy(self)
            other.known = {
                variable: draws for variable, draws in self.known.items() if variable not in columns
            }
            other.simulated, other.notes = {}, []
            other._uniform = lambda name, at=at: (strata[name][at] + self.rng.random(shape)) / count
            yield other

    def _new_labels(self, site: ParameterSite) -> list[str]:
        pairs = zip(site.dims, self.lowering.dims(site.dims), strict=True)
        return [label for old, new in pairs for label in (new.labels or ())[old.size :]]

    def _extensible(self, site: ParameterSite) -> Parameter:
        """Lower a parameter that has new groups or rows, provided that its prior can draw them."""
        event = site.dims[len(site.dims) - getattr(site.family, "event_rank", 0) :]
        parameter = parameter_of(self.lowering, site) if self.lowering.dims(event) == event else None
        if parameter is None or parameter.kind not in ("real", "discrete") or not parameter.is_proper:
            raise DataError(
                f'"{site.name}" has no element for {listing(self._new_labels(site)) or "new rows"}, and its '
                "prior gives no way to draw one. Use only the groups of the fit."
            )
        return parameter

    def _extended(self, parameter: Parameter) -> np.ndarray:
        """Draw the groups or rows that the fit never saw from their prior, given each draw of the rest."""
        site, others = parameter.site, [each.site for lines in self._outcomes[1:] for each in lines]
        draws, _ = draw_given_parents(parameter, self.known, self.count, self.rng)
        if not any(dim.is_rows for dim in site.dims):
            for axis, (old, dim) in enumerate(zip(site.dims, self.lowering.dims(site.dims), strict=True)):
                if streams := {at: self._stream(site, dim.names[at]) for at in range(old.size, dim.size)}:
                    groups = draw_groups(parameter, self.known, self.count, axis, streams)
                    draws.swapaxes(0, axis + 1)[old.size :] = groups.swapaxes(0, axis + 1)
            draws[(slice(None), *(slice(dim.size) for dim in site.dims))] = stacked(site.names, self._values)
        elif parameter.kind == "discrete":
            if evidence := evidence_on(self.lowering, parameter, others):
                return self._classified(parameter, evidence)
        elif found := measurements(self.lowering, parameter, others):
            self.supply(part for each in found for part in (each.values, each.error))
            names = listing(f'"{each.name}"' for each in found)
            self.notes.append(f'For the new rows, "{site.name}" is inferred from {names}.')
            return draw_given_measurements(self.lowering.rows, parameter, found, self.known, draws)
        source = "the population of groups" if variables_in(parameter.law.arguments) else "its prior"
        new = listing(self._new_labels(site), 5) or "the new rows"
        self.notes.append(f'For {new}, "{site.name}" is drawn from {source}.')
        return draws

    def _stream(self, site: ParameterSite, label: str) -> np.random.Generator:
        """Start a new group's stream. The fit's draws seed it, so all predictions see one group alike."""
        digest = hashlib.sha256(f"{site.name}[{label_key(label)}]".encode(errors="replace"))
        digest.update(self._values[site.names[0]][:8].reshape(min(self.count, 8), -1)[:, :8].tobytes())
        return np.random.default_rng(int.from_bytes(digest.digest()))

    def _classified(self, parameter: Parameter, evidence: Mapping[ObservationSite, Summand]) -> np.ndarray:
        """Draw a discrete parameter in the new rows, given the outcomes that they have."""
        name, names = parameter.name, listing(dict.fromkeys(f'"{site.name}"' for site in evidence))
        for variable in variables_in(each.expr for each in evidence.values()):
            if variable is not parameter.variable and variable not in self.known:
                raise DataError(
                    f'For new rows, "{name}" can\'t be inferred from {names} together with '
                    f'"{variable.detail[0]}". Leave {names} out of the new data to draw it from its prior.'
                )
        prior = Summand(parameter.law.log_density(parameter.variable), parameter.axes)
        self.notes.append(f'For the new rows, "{name}" is inferred from {names}.')
        conditional = Elimination([*evidence.values(), prior], [parameter], {}).last
        return draw_from(conditional, self.known, self.count, self.rng)


def _inputs(unknown: Parameter | Predictive) -> list[t.Term]:
    sites = [unknown.site] if isinstance(unknown, Parameter) else unknown.sites
    return [term for site in sites for term in site.inputs]
