"""A program bound to its data: the resolved model, and the passes over it that engines and reports use."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from bayes_xl import graph as g
from bayes_xl import limits
from bayes_xl.errors import ModelError, OptionError, listing, suggest
from bayes_xl.graph import Expr
from bayes_xl.language import Program, write_name
from bayes_xl.model.density import blank_outcomes
from bayes_xl.model.density.collapse import summed
from bayes_xl.model.density.discrete import DiscreteParameters
from bayes_xl.model.density.elimination import Summand
from bayes_xl.model.density.hierarchy import Hierarchy, hierarchy_of
from bayes_xl.model.density.likelihood import likelihood_of
from bayes_xl.model.density.linearity import is_plain_regression
from bayes_xl.model.density.objective import Objective
from bayes_xl.model.density.parameters import (
    by_name,
    limited_by_data,
    parameter_of,
    parents_first,
    variables_in,
)
from bayes_xl.model.density.pointwise import (
    Pointwise,
    ScoredOutcome,
    Scorer,
    by_outcome,
    coverage_notes,
    is_by_row,
    leave_one_out_notes,
    observations,
)
from bayes_xl.model.density.series import with_information
from bayes_xl.model.density.space import NonCentring, Space, split
from bayes_xl.model.density.starts import surprises
from bayes_xl.model.lower.lowering import Lowering
from bayes_xl.model.lower.tensor import Tensor, axes_of
from bayes_xl.model.mistakes import Mistake, at
from bayes_xl.model.predict import prior
from bayes_xl.model.predict.draws import Draws
from bayes_xl.model.predict.new_rows import NewRows
from bayes_xl.model.predict.scenario import Scenario
from bayes_xl.model.resolve.program import question, resolve
from bayes_xl.model.sites import (
    DefinitionSite,
    ObservationSite,
    ParameterSite,
    PenaltySite,
    Quantity,
    Settings,
    Values,
    steps_down_rows,
)
from bayes_xl.model.structure.curves import curved_in
from bayes_xl.model.terms import Dimension, Term, data_behind, element_names
from bayes_xl.table import Table, label_key

if TYPE_CHECKING:
    from bayes_xl.model.structure.latent import LatentStructure


class Model:
    """A model ready to fit. Every fault in the text or the data is raised on construction."""

    def __init__(self, program: Program, table: Table, settings: Settings) -> None:
        self.program, self.settings = program, settings
        self.resolved, self._scope = resolved, scope = resolve(program, table, settings)
        self.lowering = lowering = scope.lowering
        self.data = resolved.table  # binding it again gives the same model
        self.rows = self.data.rows if self.data.columns else 0
        self._likelihoods = [likelihood_of(lowering, site) for site in resolved.of(ObservationSite)]
        self._penalties = resolved.of(PenaltySite)
        terms = [lowering.tensor(site.arguments["term"]) for site in self._penalties]
        penalties = [Summand(term.expr, g.ordered((*term.axes, *term.expr.axes))) for term in terms]
        fitted = [] if settings.prior_only else self._likelihoods
        every = [limited_by_data(parameter_of(lowering, site), fitted) for site in resolved.of(ParameterSite)]
        self._parents_first = parents_first(every)
        self.discrete = discrete = DiscreteParameters(every, fitted, penalties)
        self._parameters = [discrete.continuous(each) for each in every if each.kind != "discrete"]
        self._fitted = [
            each for each in fitted if not discrete.parameters or not discrete.read_by([each.log_density])
        ]
        self._penalty = g.added(summed(e.expr, e.over) for e in penalties if not discrete.read_by([e.expr]))
        self._outcomes = by_outcome(self._likelihoods)
        self.notes = [
            *resolved.notes,
            *(n for lines in self._outcomes for n in coverage_notes(lowering, lines)),
        ]
        self._definitions = sorted(resolved.of(DefinitionSite), key=lambda site: site.place.line)
        self._saved = {s.name: _whole(lowering, s.value, s) for s in self._definitions if s.line.reported}

        self.parameters = tuple(quantity for each in self._parameters for quantity in each.quantities)
        self._kept = discrete.kept([each.expr for each in self._saved.values()])
        drawn = tuple(quantity for each in self._kept for quantity in each.quantities)
        self.reported = self.parameters + drawn + tuple(Quantity(n, t.dims) for n, t in self._saved.items())
        custom = {site.name for site in self._penalties}
        self.improper = tuple(p.name for p in self._parameters if not p.is_proper or p.name in custom)
        if settings.prior_only:
            prior.refuse_loose_cutpoints(resolved, self.parameters)

    @cached_property
    def _continuous_likelihood(self) -> Expr:
        """The log likelihood of the lines that read no discrete parameter."""
        return g.added(each.total() for each in self._fitted)

    @cached_property
    def _hierarchies(self) -> dict[str, Hierarchy]:
        mixed = {each.name for each in self.discrete.children}
        found = [
            hierarchy for p in self._parameters if p.name not in mixed and (hierarchy := hierarchy_of(p))
        ]
        found = with_information(found, self._parameters, self._fitted)
        return {name: hierarchy for hierarchy in found for name in hierarchy.parameter.names}

    @property
    def hierarchies(self) -> tuple[str, ...]:
        """The parameters that can be non-centred. Those that share a multi_normal go together."""
        return tuple(self._hierarchies)

    @property
    def is_plain_regression(self) -> bool:
        is_plain = not (self._penalties or self.discrete.parameters)
        return is_plain and all(map(is_plain_regression, self._likelihoods))

    @cached_property
    def curved(self) -> tuple[str, ...]:
        """The parameters that a line reads through a curve, such as a sine, and not just a link."""
        names = {parameter.variable: parameter.name for parameter in self._parameters}
        laws = [each.law for each in self._parameters] + [each.law for each in self._likelihoods]
        found = frozenset().union(*(curved_in(law, names) for law in laws))
        return tuple(name for variable, name in names.items() if variable in found or self._penalties)

    def surprises(self, point: Values) -> dict[str, float]:
        """Find how far below its centre's each known prior's log density lies, at one point."""
        return surprises(self._parameters, self._variables(point))

    def prior_scales(self, name: str, values: Values) -> np.ndarray:
        """Evaluate the prior's scale for each element of a hierarchy."""
        found = self._hierarchies[name]
        (scales,) = g.evaluate_over([found.scale], [found.parameter.axes], self._variables(values))
        return by_name(found.parameter.names, scales)[name]

    def space(self, non_centring: NonCentring | None = None) -> Space:
        """Make the unconstrained space that the engines work in."""
        rest = self._continuous_likelihood + self._penalty + self.discrete.log_density
        for_mode = blank_outcomes.cancelling_term(self.resolved, self._parameters)
        return Space(self._parameters, rest, for_mode, self._hierarchies, non_centring or {})

    def prior_space(self) -> Space:
        """Make the space of `space()` with a density that leaves the likelihood out."""
        return Space(self._parameters, self._penalty + self.discrete.log_prior, g.ZERO, {}, {})

    def latent_structure(self, space: Space) -> "LatentStructure | None":
        """Find which parameters are nearly normal given the others. `space` must be centred."""
        from bayes_xl.model.structure.latent import latent_structure  # it loads SciPy

        if self.discrete.parameters:
            return None
        return latent_structure(space, self._parameters, self._likelihoods, self._penalty)

    def check_has_mode(self) -> None:
        """Refuse blank outcomes whose pull on the mode can't be cancelled."""
        blank_outcomes.refuse_uncancelled(self.resolved, self._parameters)

    def natural(self) -> tuple[Objective, Objective]:
        """Make the log likelihood, and the log prior as written, of the parameters on their own scale."""
        log_prior = g.added(p.log_prior + p.outside_barrier() for p in self._parameters) + self._penalty
        log_prior += self.discrete.log_prior
        # A multi_normal's names lie end to end here, as in `parameters`.
        apart = {p.variable: g.variable(p.name, p.axes[::-1]) for p in self._parameters if len(p.names) > 1}
        values = g.substitute([self._continuous_likelihood + self.discrete.log_likelihood, log_prior], apart)
        flat = tuple(apart.get(parameter.variable, parameter.variable) for parameter in self._parameters)
        return Objective(values[0], flat), Objective(values[1], flat)

    def unflatten(self, points: np.ndarray) -> Values:
        """Split rows that hold the elements of `parameters` end to end."""
        variables = [g.variable(q.name, [g.Axis(size) for size in q.shape]) for q in self.parameters]
        return {variable.detail[0]: array for variable, array in split(points, variables).items()}

    def _variables(self, values: Values) -> dict[Expr, np.ndarray]:
        return self.discrete.known(values)

    def _arrays(self, tensors: Mapping[str, Tensor], values: Values) -> Values:
        draws = len(values[self.reported[0].name])
        size = draws * sum(g.size_of(tensor.axes) for tensor in tensors.values())
        limits.refuse_above(
            size, limits.STORED_NUMBERS, "The result would hold {} numbers", "Report fewer values."
        )
        exprs, layouts = [each.expr for each in tensors.values()], [each.axes for each in tensors.values()]
        values = self.discrete.drawn(values, self.discrete.read_by(exprs))
        arrays = g.evaluate_over(exprs, layouts, self.discrete.known(values, variables_in(exprs)))
        return {
            name: np.require(
                array if len(array) == draws else array.repeat(draws, 0), requirements=["C", "W"]
            )
            for name, array in zip(tensors, arrays, strict=True)
        }

    def complete(self, values: Values) -> Values:
        """Add the rest of what is reported to values of the parameters: discrete ones, and definitions."""
        values = self.discrete.drawn(values, self._kept)
        return {**values, **self._arrays(self._saved, values)}

    def weighed(self, values: Values, weights: np.ndarray) -> tuple[Values, np.ndarray]:
        """Complete weighted points, splitting each among the values of any discrete parameters."""
        values, weights = self.discrete.weighed({q.name: values[q.name] for q in self.parameters}, weights)
        return self.complete(values), weights

    def evaluate(
        self, text: str, values: Values, extras: Table | None = None
    ) -> tuple[tuple[str, ...], np.ndarray]:
        """Evaluate any expression of the model's names, giving its elements' names and a column for each."""
        text = text.strip()
        for quantity in self.reported:  # by name first, since a label need not be valid syntax
            if text.startswith(quantity.name) and text in quantity.labels and quantity.name in values:
                columns = values[quantity.name].reshape(len(values[quantity.name]), -1)
                return (text,), columns[:, [quantity.labels.index(text)]]
        scope = self._scope.for_question(extras or Table.empty())
        term = question(scope, text)
        with at(f'In "{text[:80]}"'):
            if term.fixed and term.per_row:
                names = [write_name(quantity.name) for quantity in self.reported]
                raise Mistake(f"that has data and no parameter. The parameters are {listing(names)}.")
        tensor = _whole(scope.lowering, term)
        array = self._arrays({text: tensor}, values)[text]
        return element_names(text, tensor.dims), array.reshape(len(array), -1)

    @cached_property
    def _pointwise(self) -> Pointwise | None:
        is_scored = self._outcomes and is_by_row(self._outcomes[0])
        return Pointwise(self.lowering, self._outcomes[0]) if is_scored else None

    @property
    def outcome(self) -> ScoredOutcome | None:
        """The outcome of the first likelihood, or None if there is none or it has no independent rows."""
        return self._pointwise.outcome if self._pointwise else None

    @property
    def follows_rows(self) -> bool:
        """Whether a row depends on those above it, so that new rows form a sequence after the fitted ones."""
        return bool(steps_down_rows(self.resolved))

    @property
    def scoring_notes(self) -> tuple[str, ...]:
        """What WAIC and LOO can't say about this model, because its rows aren't exchangeable."""
        return leave_one_out_notes(self.resolved, self._pointwise) if self._pointwise else ()

    @property
    def predictors(self) -> list[str]:
        """The headers that the likelihoods read."""
        return data_behind(term for site in self.resolved.of(ObservationSite) for term in site.inputs)

    def observed(self) -> dict[str, np.ndarray]:
        """Collect, by name, the numbers that the likelihoods describe."""
        return {n: v for lines in self._outcomes for n, v in observations(self.lowering, lines).items()}

    def scorer(self, values: Values) -> Scorer:
        """Prepare to evaluate the log likelihood of the outcome's rows, a block at a time."""
        if self._pointwise is None:
            raise ModelError("This model has no outcome with independent rows to score.")
        if self.discrete.read_by([self._pointwise.log_density]):
            scores = self.discrete.scores(self._pointwise, values)
            return lambda rows: scores[:, rows]
        return self._pointwise.scorer(self._variables(values))

    def distinct_outcomes(self) -> tuple[np.ndarray, np.ndarray]:
        """Find each scored row's group of equal likelihoods, and one row of each group."""
        assert self._pointwise
        if self.discrete.read_by([self._pointwise.log_density]):  # a row's score depends on the others
            return (every := np.arange(len(self._pointwise.outcome.rows))), every
        return self._pointwise.distinct()

    def scenario(
        self,
        values: Values,
        rng: np.random.Generator,
        newdata: Table | None = None,
        outcomes: Sequence[str] = (),
    ) -> Scenario:
        """Prepare to predict the named `outcomes` ("all" for every one), or else the first."""
        chosen = self._chosen(outcomes) if outcomes else [self._pointwise] if self._pointwise else []
        lowering = self.lowering if newdata is None else NewRows(self.lowering, newdata, self.resolved)
        ordered = sorted(self._outcomes, key=lambda lines: not chosen or lines is not chosen[0].lines)
        values = self.discrete.drawn(values, self.discrete.parameters)
        draws = Draws(lowering, self._parents_first, ordered, values, rng)
        draws.notes += newdata.notes if newdata else ()
        return Scenario(draws, chosen, [site for site in self._definitions if not site.hides_column])

    def _chosen(self, wanted: Sequence[str]) -> list[Pointwise]:
        by_row = [lines for lines in self._outcomes if is_by_row(lines) and lines[0].site.per_row]
        known = {name: at for at, lines in enumerate(by_row) for name in lines[0].site.names}
        chosen: list[int] = []
        for name in wanted:
            found = [at for own, at in known.items() if label_key(own) == label_key(name)]
            if not found and not (label_key(name) == "all" and known):
                raise OptionError(
                    f'The model has no outcome "{name}" with a value for each row.{suggest(name, known)} '
                    f'Give "all", or one of {listing(known) or "its likelihoods"}.'
                )
            chosen += [known[name]] if name in known else found or known.values()
        return [Pointwise(self.lowering, by_row[at]) for at in dict.fromkeys(chosen)]

    def sample_prior(self, count: int, rng: np.random.Generator, discrete: bool = True) -> Values:
        """Draw the parameters from their priors. Without `discrete`, skip those that no other one needs."""
        prior.refuse_penalties(self.resolved)
        drawn = self._parents_first if discrete or self.discrete.children else parents_first(self._parameters)
        draws = prior.sample_prior(drawn, count, rng)
        return {n: part for p in drawn for n, part in by_name(p.names, draws[p.variable]).items()}

    def log_prior_mass(self) -> float:
        """Find what to subtract from the log prior so that it adds up to 1, where bounds or order cut it."""
        prior.refuse_penalties(self.resolved)
        prior.refuse_loose_cutpoints(self.resolved, self.parameters)
        return prior.log_prior_mass(self._parents_first)


def _whole(lowering: Lowering, term: Term, site: DefinitionSite | None = None) -> Tensor:
    """Lower a term to report it, with the rows, if it has them, as its first dimension."""
    expr, dims = lowering.expr(term), site.dims if site else term.dims
    if not term.per_row:
        return Tensor(expr, dims)
    with at(site.place if site else term.origin.place):
        if len(dims) > 1:
            raise Mistake("a matrix for each row can't be reported. Pick its elements.")
    whole = (Dimension(lowering.rows.size), *dims)
    return Tensor(
        g.renamed(expr, dict(zip((lowering.rows, *axes_of(dims)), axes_of(whole), strict=True))), whole
    )


def bind(program: Program, table: Table, settings: Settings | None = None) -> Model:
    return Model(program, table, settings or Settings())
