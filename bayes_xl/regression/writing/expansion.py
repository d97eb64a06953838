"""A formula and its data, as a model in the model language."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Literal

from bayes_xl.engines.fit import Fit
from bayes_xl.errors import ModelError, OptionError
from bayes_xl.immutable import immutable
from bayes_xl.language import parse_formula, write_name
from bayes_xl.language.formula import Formula, Term
from bayes_xl.posterior.averages import FormulaColumns
from bayes_xl.posterior.default_priors import DefaultPrior, DefaultPriors
from bayes_xl.regression import legend
from bayes_xl.regression.anova.batches import Batch, read_batches
from bayes_xl.regression.autocorrelation import autocorrelation, read_serial_errors
from bayes_xl.regression.choices import Choices
from bayes_xl.regression.design.additions import is_duration, read_duration, repeated, with_errors
from bayes_xl.regression.design.matrix import Design
from bayes_xl.regression.design.outcome import read_outcome
from bayes_xl.regression.design.splines import Spline, read_spline
from bayes_xl.regression.design.variables import complete_rows
from bayes_xl.regression.dispersion import overdispersion
from bayes_xl.regression.families import read_family
from bayes_xl.regression.legend import Legend
from bayes_xl.regression.pilot.problem import Target
from bayes_xl.regression.pilot.targets import category_target, main_target, zero_target
from bayes_xl.regression.writing.linear import LinearPredictor
from bayes_xl.regression.writing.priors import StatedPriors
from bayes_xl.regression.writing.script import Prior, Script, reworded
from bayes_xl.table import Table

_ZERO = "zero_"  # starts the names of the coefficients of the chance of a zero


@immutable
class Expansion:
    """The model that a formula stands for, and what is needed to report its fit."""

    text: str
    engine: Literal["quap", "ulam"]
    table: Table  # the complete rows
    notes: tuple[str, ...]
    shown: tuple[str, ...]  # the reported names that a summary lists
    legend: Legend
    defaults: DefaultPriors
    columns: FormulaColumns
    reword: Callable[[str], str]  # for an engine's notes
    review: Callable[[Fit], list[str]]


def expand(
    formula: str, table: Table, family: str | None, choices: Choices, anova: bool = False
) -> Expansion:
    """Write the model that a formula stands for, with priors sized by a pilot fit."""
    if not isinstance(formula, str) or not formula.strip():
        raise ModelError('The formula must be a text such as "y ~ x + (1 | g)".')
    return _Expander(formula, table, family or choices.family, choices, anova).run()


class _Expander:
    def __init__(self, text: str, table: Table, family: str | None, choices: Choices, anova: bool) -> None:
        self.text, self.choices, self.given = " ".join(text.split()), choices, StatedPriors(choices)
        self.formula = formula = parse_formula(text, list(table.columns))
        self.family = read_family(
            family or ("weibull" if is_duration(formula.outcome) else None), choices.link
        )
        if formula.zero and not self.family.zeros:
            raise ModelError(
                "A group term goes in brackets, as in (1 | g). A bare bar starts the predictors of a zero, "
                "in the zero-inflated and hurdle families."
            )
        if anova and (self.family.zeros or self.family.name == "categorical"):
            raise ModelError(f"An ANOVA has no {self.family.name} family. Use BAYESGLM, and then EFFECTS.")
        self.script = Script(table.names)
        self.table, self.notes = complete_rows(formula, table)
        if formula.weights:
            self.table, notes = repeated(formula, self.table, table, choices.are_counts)
            self.notes += notes
        if is_duration(formula.outcome):
            self.outcome = read_duration(formula.outcome, self.family, self.table)
        else:
            self.outcome = read_outcome(formula.outcome, self.family, self.table, choices.levels)
        if formula.errors:
            self.outcome, self.family = with_errors(self.outcome, formula.errors, self.family, self.table)
        self._whole = table
        self._serial = formula.serial and read_serial_errors(
            formula.serial, self.table, self.family, self.outcome
        )
        self.design = Design(self.table, choices, int(self.outcome.sizes.sum()))
        batches, notes = read_batches(formula, self.design) if anova else ({}, [])
        self.notes += [*notes, *self.outcome.notes]
        self._splines: dict[object, Spline] = {}
        self.parts = self._categories() if self.outcome.categories else self._mean_and_zero(batches)
        self.notes += [note for part in self.parts for note in part.notes]

    def _part(
        self, formula: Formula, target: Target, prefix: str = "", batches: Mapping[Term, Batch] = {}
    ) -> LinearPredictor:
        for smooth in (each for each in formula.smooths if each not in self._splines):
            self._splines[smooth] = read_spline(smooth, self.table, self.script)
        splines = [self._splines[smooth] for smooth in formula.smooths]
        return LinearPredictor(
            formula, target, self.design, self.script, self.given, splines, batches, prefix
        )

    def _mean_and_zero(self, batches: Mapping[Term, Batch]) -> list[LinearPredictor]:
        """Unless the formula says otherwise, a hurdle has the mean's predictors, and inflation has none."""
        formula, family = self.formula, self.family
        main = self._part(formula, main_target(family, self.outcome), batches=batches)
        if not family.zeros:
            return [main]
        usual = (
            replace(formula, offsets=())
            if family.zeros == "hurdle"
            else Formula(formula.outcome, ((),), (), ())
        )
        target = zero_target(family, self.outcome, main.problem, main.estimates)
        return [main, self._part(formula.zero or usual, target, _ZERO)]

    def _categories(self) -> list[LinearPredictor]:
        factor = self.outcome.categories
        assert factor
        if self.formula.offsets:
            raise ModelError("The categorical family takes no offset. Make that column a predictor.")
        reference = self.design.reference(factor, 0)
        self.design.references[factor.header] = factor.levels[reference]
        parts = []
        for level, label in enumerate(factor.levels):
            if level != reference:
                parts.append(
                    self._part(self.formula, category_target(self.outcome, level, reference), f"{label}_")
                )
                self.design.check_size(sum(len(part.fixed) for part in parts))
        return parts

    def run(self) -> Expansion:
        self._check_choices()
        engine, script = self._engine(), self.script
        head, noise = self._likelihood([part.write() for part in self.parts])
        self.given.refuse_unused()
        headers = list(dict.fromkeys(header for part in self.parts for header in part.headers))
        described = self._legend(headers)
        defaults = tuple(
            DefaultPrior(name, str(prior.default_for), described.scale or "identity", prior.text)
            for name, prior in script.defaults.items()
        )
        trials = self.outcome.trials.text if self.outcome.trials else ""
        return Expansion(
            "\n".join([*head, *script.definitions, *script.priors, *script.reports]),
            engine,
            self.table,
            tuple(dict.fromkeys(self.notes)),
            (
                *(name for part in self.parts for name in part.coefficients),
                *noise,
                *(name for part in self.parts for name in part.spreads),
                *(name for part in self.parts for names in part.departures.values() for name in names),
            ),
            described,
            DefaultPriors(defaults),
            FormulaColumns(headers, self.design.references, trials, self.outcome.levels),
            partial(reworded, script.aliases),
            self._review,
        )

    def _review(self, fit: Fit) -> list[str]:
        """Note where the residuals show that the intervals are too narrow."""
        outcome, family = self.outcome, self.family.name
        is_plain = not (self._serial or self.formula.weights)
        serial = autocorrelation(outcome, family, self._whole, self.table, fit) if is_plain else []
        return [*overdispersion(outcome, family, fit), *serial]

    def _legend(self, headers: list[str]) -> Legend:
        """Describe the fit. Coefficients can be read alone only if one linear predictor has them all."""
        main, *others = self.parts
        is_whole = not (self.outcome.categories or any(part.slopes or part.is_pooled for part in others))
        names = main.names if is_whole else {}
        slopes = [predictor for part in self.parts for predictor in part.slopes]
        smooth = [spline.variable for spline in self._splines.values()]
        curved = [header for part in self.parts for header in legend.curved_columns(part.slopes)]
        return Legend(
            self.text,
            self.choices.text,
            self.family.name,
            self.family.link,
            self.outcome.label,
            legend.describe_slopes(names, [*main.offsets, *smooth]),
            [batch.label for batch in main.batches.values() if not batch.covariate],
            legend.describe_factors(names, main.aliased)
            | legend.describe_batches(main.batches.values(), main.pooled.parameters),
            main.departures if is_whole else {},
            {factor.header: list(factor.levels) for factor in self.design.factors},
            legend.crossed_columns(slopes, headers),
            [header for header in headers if header in curved or any(header in x.sources for x in smooth)],
            self.outcome.errors.text if self.outcome.errors else "",
        )

    @property
    def _separation(self) -> list[str]:
        return [note for part in self.parts for note in part.estimates.separation]

    def _check_choices(self) -> None:
        self.design.check_references(*filter(None, [self.outcome.categories]))
        if self._separation and self.choices.preset == "flat" and not self.choices.priors:
            raise OptionError(f"{self._separation[0]} A flat prior gives no answer: remove prior=flat.")
        if not all(part.fixed or part.blocks for part in self.parts):
            raise ModelError('The formula leaves nothing to estimate. Add a term, or write "y ~ 1".')

    def _engine(self) -> Literal["quap", "ulam"]:
        is_pooled = any(part.is_pooled for part in self.parts)
        if is_pooled and self.choices.engine == "quap":
            raise OptionError(
                "engine=quap can't fit group terms, s() or pooled effects, whose posterior has no useful "
                "mode. Remove that option."
            )
        if self._separation and self.choices.preset == "bayesglm" and not (is_pooled or self.choices.engine):
            self.notes.append("With Cauchy priors it may have no mean, so these are modes, as in bayesglm.")
            return "quap"
        return "quap" if self.choices.engine == "quap" else "ulam"

    def _likelihood(self, sums: list[str]) -> tuple[list[str], list[str]]:
        """Write the first lines, and give the names of the family's own parameters too."""
        family, outcome, script = self.family, self.outcome, self.script
        noise = {name: self._noise(name) for name in family.spread}
        name = outcome.text
        if not outcome.is_column:
            name = write_name(script.name(outcome.label))
            script.definitions.insert(0, f"{name} <- {outcome.text}")
        fields, definitions = self._linked(sums)
        fields |= noise | {"cuts": self.parts[0].cutpoints}
        if self._serial:
            miss = f"{f'log({name})' if family.name == 'lognormal' else name} - {fields['mean']}"
            noise["ar"], carried, share = self._serial.write(script, self.given.find("ar"), miss)
            fields |= {"mean": f"{fields['mean']} + {carried}", "sigma": f"{fields['sigma']}*{share}"}
        fields["trials"] = outcome.trials.text if outcome.trials else "1"
        fields["errors"] = outcome.errors.text if outcome.errors else ""
        lines = [f"{name} ~ {family.likelihood.format(**fields)}"]
        if outcome.ended and not outcome.ended.values.all():
            lines = [
                f"{name} | {outcome.ended.text} == 1 ~ {family.likelihood.format(**fields)}",
                f"{name} | {outcome.ended.text} == 0 ~ custom({family.survivor.format(**fields)})",
            ]
        return [*lines, *definitions], list(noise.values())

    def _linked(self, sums: list[str]) -> tuple[dict[str, str], list[str]]:
        """Define each linear predictor through its link. Gives the likelihood's fields, then the lines."""
        family, script = self.family, self.script
        if factor := self.outcome.categories:
            names = {p.prefix: write_name(script.name(f"eta_{p.prefix[:-1]}")) for p in self.parts}
            lines = [f"{name} <- {total}" for name, total in zip(names.values(), sums, strict=True)]
            return {"mean": ", ".join(names.get(f"{level}_", "0") for level in factor.levels)}, lines
        fields = {"mean": script.name(family.mean)}
        is_bare = family.link == "identity" or self.outcome.levels
        left = fields["mean"] if is_bare else f"{family.link}({fields['mean']})"
        lines = [f"{left} <- {sums[0]}"]
        if family.zeros:
            fields["zero"] = script.name("p_zero")
            lines.append(f"logit({fields['zero']}) <- {sums[1]}")
        return fields, lines

    def _noise(self, name: str) -> str:
        main, script = self.parts[0], self.script
        if name != "nu":
            return script.parameter(name, main.priors.spread(name, bool(main.batches)))
        if prior := self.given.find(name):
            return script.parameter(name, prior)
        excess = script.parameter("nu_above_1", Prior("dgamma(2, 0.1)", name))  # so that there is a mean
        nu = script.aliases[excess] = script.name(name)
        script.definitions.append(f"transpars> {nu} <- 1 + {excess}")
        return nu
