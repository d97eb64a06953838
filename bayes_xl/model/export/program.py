"""A resolved model as a whole Stan program."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from bayes_xl.immutable import immutable
from bayes_xl.model import sites as s
from bayes_xl.model import terms as t
from bayes_xl.model.density.likelihood import likelihood_of
from bayes_xl.model.density.parameters import Parameter, limited_by_data, parameter_of, variables_in
from bayes_xl.model.export.declarations import declaration
from bayes_xl.model.export.expressions import Writer, declared, refusal
from bayes_xl.model.export.references import Block, References
from bayes_xl.model.export.sampling import sampling
from bayes_xl.model.export.syntax import block, type_of, wrapped
from bayes_xl.model.export.vectorising import Stored
from bayes_xl.model.lower.lowering import Lowering
from bayes_xl.model.terms import Origin, Term


@immutable
class StanProgram:
    """A program whose posterior is the model's."""

    code: str
    data: dict[str, Any]  # numbers and nested lists, for CmdStan's JSON
    names: dict[str, str]  # Stan's name for each variable, by its names here joined with commas


def stan_program(model: s.ResolvedModel, lowering: Lowering) -> StanProgram:
    """Write a model in Stan, or refuse it by the name of the first thing that has no translation."""
    for site in model.of(s.DiscreteSite):
        raise refusal(f'the discrete parameter "{site.name}", from {site.line.family.text},', site.place)
    for state in lowering.solutions:
        raise refusal(f"the differential equation {state.origin.text}", state.origin.place)
    lines = [] if model.settings.prior_only else model.of(s.ObservationSite)
    likelihoods = [likelihood_of(lowering, site) for site in lines]
    parameters = [
        limited_by_data(parameter_of(lowering, site), likelihoods) for site in model.of(s.ParameterSite)
    ]
    return _Program(model, lowering).written(parameters)


def _in_order(parameters: Sequence[Parameter]) -> list[Any]:
    """The parameters in the order of their lines, except that each follows those that its prior reads."""
    owners = {each.variable: each for each in parameters}
    postorder: Any = t.walk
    return list(postorder(parameters, lambda each: map(owners.get, variables_in(each.law.arguments))))


def _serving(needs: set[Block]) -> Block:
    """The block to compute a term in, given the blocks that read it."""
    return next(iter(needs)) if len(needs) == 1 else Block.TRANSFORMED_PARAMETERS


def _enclosed(writer: Writer, lines: list[str]) -> list[str]:
    """The lines after their local variables, which a block of their own keeps out of Stan's output."""
    return block("", [*writer.before, *lines]) if writer.before else lines


class _Program:
    """Writes the model block first, and then whatever the lines written so far turn out to need."""

    def __init__(self, model: s.ResolvedModel, lowering: Lowering) -> None:
        self._model = model
        self._refer = References(lowering)
        self._blocks: dict[Block, list[str]] = defaultdict(list)
        self._recursions: dict[str, frozenset[str]] = {}  # for a definition, all that it recurs with
        self._imputed = {
            site.variable.imputes.name: site for site in model.of(s.ParameterSite) if site.variable.imputes
        }

    def written(self, parameters: Sequence[Parameter]) -> StanProgram:
        refer, blocks = self._refer, self._blocks
        for site in self._model.sites:
            if type(site) not in (
                s.DataSite,
                s.DefinitionSite,
                s.ParameterSite,
                s.ObservationSite,
                s.PenaltySite,
            ):
                raise refusal(f'"{site.name}"', getattr(site, "place", "In the model"))
        computed = self._reserve_names()
        for site in sorted(
            self._model.of(s.StochasticSite), key=lambda site: isinstance(site, s.ParameterSite)
        ):
            with self._writing(Block.MODEL) as writer:
                lines = self._statements(writer, site)
            blocks[Block.MODEL] += [*writer.before, *lines]
        with self._writing(Block.PARAMETERS):
            blocks[Block.PARAMETERS] = [declaration(refer, each) for each in _in_order(parameters)]
        for term in reversed(computed):
            if isinstance(term, t.DefinitionRef) and term.name in self._recursions:
                self._recur(self._recursions[term.name])
            elif needs := refer.needs.pop(refer.name(term), None):
                self._compute(term, needs)
        blocks[Block.FUNCTIONS] = [line for text in refer.functions.values() for line in text.splitlines()]
        blocks[Block.DATA] = refer.data.lines
        lines = [line for each in Block if blocks[each] for line in block(each.value, blocks[each])]
        code = "".join(f"{part}\n" for line in lines for part in wrapped(line))
        names = {",".join(each.site.names): refer.variable(each.site.variable).text for each in parameters}
        return StanProgram(code, refer.data.values, names)

    def _reserve_names(self) -> list[Any]:
        """Give the user's own names out first. Returns the named terms, each after those that it reads."""
        refer, roots = self._refer, list[Any]()
        for site in self._model.of(s.ParameterSite):
            refer.variable(site.variable)
            for name in site.names if len(site.names) > 1 else ():
                origin = Origin(name, site.place)
                roots.append(t.ParameterRef(origin, name, site.variable, dims=site.dims[:-1], fixed=False))
                refer.needs[refer.name(roots[-1])].add(Block.GENERATED_QUANTITIES)
        for each in self._model.of(s.DefinitionSite):
            if each.line.reported:
                origin, value = Origin(each.name, each.place), each.value
                roots.append(
                    t.DefinitionRef(
                        origin, each.name, operands=(value,), dims=value.dims, per_row=value.per_row
                    )
                )
                refer.needs[refer.name(roots[-1])].add(Block.GENERATED_QUANTITIES)
        for line in self._model.of(s.StochasticSite):
            roots += line.arguments.values()
            if isinstance(line, s.ObservationSite):
                roots += [self._outcome(line), *([line.condition] if line.condition else [])]
        terms = t.walk(roots, lambda term: () if isinstance(term, t.Labels) else term.operands)
        named = [
            each
            for each in terms
            if isinstance(each, t.ParameterRef | t.DefinitionRef | t.ColumnRef | t.ArrayRef)
        ]
        for lag in terms:
            if isinstance(lag, t.Lag) and not lag.fixed:
                self._recursions |= dict.fromkeys(lag.recursion, lag.recursion)
        return list({refer.name(each): each for each in named}.values())

    @contextmanager
    def _writing(self, where: Block) -> Iterator[Writer]:
        self._refer.block = where
        yield Writer(self._refer)

    def _outcome(self, site: s.ObservationSite) -> Term:
        """A line's left side. An imputed value takes the place of each blank, which gives it its prior."""
        if isinstance(site.value, t.ColumnRef) and site.value.name in self._imputed:
            if site.condition:
                raise refusal(f'"{site.name}", which has both blanks and a row condition,', site.place)
            return replace(site.value, imputed=self._imputed[site.value.name].variable, fixed=False)
        return site.value

    def _condition(self, site: s.ObservationSite) -> Term | None:
        """What picks the rows that a line scores."""
        covered = likelihood_of(self._refer.lowering, site).covered if site.skips_blanks else None
        if covered is None or covered.all() or site.name in self._imputed:
            return site.condition
        return t.Constant(Origin(f"{site.name} is scored", site.place), covered, per_row=True)

    def _statements(self, writer: Writer, site: s.StochasticSite) -> list[str]:
        if isinstance(site, s.PenaltySite):
            return sampling(writer, site, site.arguments["term"])
        if isinstance(site, s.ObservationSite):
            if not self._model.settings.prior_only:
                return sampling(writer, site, self._outcome(site), self._condition(site))
            if self._imputed:
                raise refusal("a prior with imputed blanks", site.place)
            return []
        assert isinstance(site, s.ParameterSite)
        if site.variable.imputes or site.family.name == "dflat":
            return []
        origin, code = Origin(site.name, site.place), self._refer.variable(site.variable)
        if site.series:
            return sampling(writer, site, Stored(origin, code, per_row=True, fixed=False))
        is_array = len(site.dims) == 2 and site.variable.kind in ("simplex", "ordered")
        return sampling(writer, site, Stored(origin, code, is_array, dims=site.dims, fixed=False))

    def _compute(self, term: Any, needs: set[Block]) -> None:
        """Put the lines that compute a named term at the start of the block that serves its readers."""
        where = Block.TRANSFORMED_DATA if term.fixed else _serving(needs)
        refer = self._refer
        name = refer.name(term)
        with self._writing(where) as writer:
            if isinstance(term, t.DefinitionRef):
                head, lines = writer.definition(name, term.operands[0])
            elif isinstance(term, t.ParameterRef):
                head, lines = f"{type_of(refer.data.sizes(term))} {name}", [f"{name} = {refer.part(term)};"]
            else:
                head, lines = f"{type_of([refer.data.rows])} {name}", self._filled(name, term)
        self._blocks[where][:0] = declared(head, _enclosed(writer, lines))

    def _recur(self, members: frozenset[str]) -> None:
        """Compute definitions that need one another in one loop over the rows, unless that is done."""
        refer = self._refer
        sites = {
            refer.definition(each.name): each
            for each in self._model.of(s.DefinitionSite)
            if each.name in members
        }
        if not (needs := {need for name in sites for need in refer.needs[name]}):
            return
        where, heads, lines = _serving(needs), [], list[str]()
        with self._writing(where) as writer, writer.each(next(iter(sites.values())).value, lines, 0) as turn:
            assert turn.row
            for name, site in sites.items():
                heads.append(f"{type_of(refer.data.sizes(site.value), refer.data.rows)} {name};")
                turn.lines.append(f"{name}[{turn.row}] = {writer.whole(site.value, turn.row)};")
        self._blocks[where][:0] = heads + _enclosed(writer, lines)
        for name in sites:
            refer.needs[name].clear()

    def _filled(self, name: str, term: t.ColumnRef) -> list[str]:
        refer, column = self._refer, self._refer.lowering.column(term.name)
        known = refer.names.of(("known", name), f"{name}_known")
        refer.data.array(
            known, np.where(column.blank, 0.0, column.numbers()), term, "with 0 in place of each blank"
        )
        blanks = refer.row_numbers(column.blank, f"{name}_blank", "the rows whose value is imputed")
        return [
            f"{name} = {known};",
            f"{name}[{blanks}] = {refer.variable(self._imputed[term.name].variable)};",
        ]
