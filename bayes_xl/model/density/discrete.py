"""A model's discrete parameters: the density without them, their draws, and each row's score."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from bayes_xl import graph as g
from bayes_xl import limits, progress
from bayes_xl.graph import Expr
from bayes_xl.model.density.chains import chain_of
from bayes_xl.model.density.elimination import Conditional, Elimination, Summand
from bayes_xl.model.density.likelihood import Likelihood
from bayes_xl.model.density.parameters import Parameter, by_variable
from bayes_xl.model.density.pointwise import Pointwise
from bayes_xl.model.sites import Values

_BLOCK_NUMBERS = 2**20
_EXACT_NUMBERS = 10_000_000  # of a grid's points times the values of a parameter, to weigh each pair
_WEIGHED_DRAWS = 20_000  # that a grid's weights are spread over, where that would be too many
_UNLIKELY = -300.0  # a log likelihood ratio that counts as impossible, yet can be divided out again


class DiscreteParameters:
    """Sums the discrete parameters out of the terms that read them, and draws them given the others."""

    def __init__(
        self,
        parameters: Sequence[Parameter],
        likelihoods: Sequence[Likelihood],
        penalties: Sequence[Summand],
    ) -> None:
        """`parameters` are all of the model's. Of the other two, it takes those that read discrete ones."""
        self.parameters = [each for each in parameters if each.kind == "discrete"]
        self._continuous = [each for each in parameters if each.kind != "discrete"]
        self.children = [each for each in self._continuous if self.read_by(each.law.arguments)]
        self._likelihoods = [e for e in likelihoods if self.parameters and self.read_by([e.log_density])]
        self._penalties = [each for each in penalties if self.read_by([each.expr])]
        self._priors = [
            *(Summand(p.law.log_density(p.variable), p.independent_axes, p) for p in self.parameters),
            *(Summand(p.law.log_density(p.variable), p.independent_axes) for p in self.children),
            *self._penalties,
        ]
        self._chains = {p: chain for p in self.parameters if p.site.series and (chain := chain_of(p))}
        self._summands = [*map(_summand, self._likelihoods), *self._priors]
        self._eliminations: dict[tuple[Parameter, ...], Elimination] = {}
        # The log of the sum, over their values, of all the terms that read them.
        self.log_density = self._without(self.parameters).total if self.parameters else g.ZERO

    def read_by(self, exprs: Iterable[Expr]) -> list[Parameter]:
        """List the discrete parameters that these expressions read."""
        nodes = set(g.walk(exprs)) if self.parameters else ()
        return [each for each in self.parameters if each.variable in nodes]

    @cached_property
    def log_prior(self) -> Expr:
        """The part of `log_density` that is the prior of continuous parameters."""
        is_empty = not (self.children or self._penalties)
        return g.ZERO if is_empty else Elimination(self._priors, self.parameters, self._chains).total

    @property
    def log_likelihood(self) -> Expr:
        """The rest of `log_density`."""
        if self.log_prior is g.ZERO:
            return self.log_density
        return g.where(g.less(-np.inf, self.log_prior), self.log_density - self.log_prior, 0)

    def kept(self, saved: Sequence[Expr]) -> list[Parameter]:
        """List the parameters whose draws a fit keeps. One for each row is drawn when it is asked for."""
        by_row = [each for each in self.parameters if any(dim.is_rows for dim in each.site.dims)]
        others = [each for each in self.parameters if each not in by_row]
        is_saved = any(each in by_row for each in self.read_by(saved))
        return self.parameters if is_saved or not (others or self._continuous) else others

    def continuous(self, parameter: Parameter) -> Parameter:
        """Take the density out of a prior that `log_density` covers. The rest of it still gives a start."""
        if parameter not in self.children:
            return parameter
        if self.read_by(filter(None, parameter.ends())):
            raise parameter.site.place.error(
                f'the bounds of "{parameter.name}" can\'t depend on a discrete parameter. Give it fixed '
                "bounds, and scale or shift it in a definition."
            )
        last = {each.variable: g.const(each.site.variable.values[-1]) for each in self.parameters}
        arguments = tuple(g.substitute(parameter.law.arguments, last))
        return replace(
            parameter, law=replace(parameter.law, arguments=arguments, log_density=lambda _: g.ZERO)
        )

    def _without(self, unknown: Sequence[Parameter]) -> Elimination:
        if (key := tuple(unknown)) not in self._eliminations:
            self._eliminations[key] = Elimination(self._summands, unknown, self._chains)
        return self._eliminations[key]

    def _next(self, values: Values) -> Conditional:
        """Find the distribution of one more of the parameters that `values` lack."""
        return self._without([each for each in self.parameters if each.name not in values]).last

    def known(self, values: Values, read: Sequence[Expr] | None = None) -> dict[Expr, np.ndarray]:
        """Put the values of the parameters that have them under their variables: all, or those in `read`."""
        given = [p for p in (*self._continuous, *self.parameters) if p.name in values]
        return by_variable([p for p in given if read is None or p.variable in read], values)

    def drawn(
        self,
        values: Values,
        wanted: Sequence[Parameter],
        count: int | None = None,
        rng: np.random.Generator | None = None,
    ) -> Values:
        """Add draws of the wanted parameters that `values` lack, from their exact joint distribution.

        The values themselves seed the draws, so that every question about a fit sees the same ones.
        """
        found = dict(values)
        while missing := [each for each in wanted if each.name not in found]:
            count = count or len(next(iter(values.values())))
            rng = rng or np.random.default_rng(list(self._digest(values)))
            size, remedy = count * g.size_of(missing[0].axes), "Use fewer draws or fewer rows."
            what = f'The draws of "{missing[0].name}" would hold {{}} numbers'
            limits.refuse_above(size, limits.STORED_NUMBERS, what, remedy)
            conditional = self._next(found)
            found[conditional.parameter.name] = draw_from(conditional, self.known(found), count, rng)
        return {**values, **{each.name: found[each.name] for each in wanted}}

    def _digest(self, values: Values) -> bytes:
        digest = hashlib.blake2b(digest_size=16)
        for array in self.known(values).values():
            digest.update(np.ascontiguousarray(array, dtype=float).data)
        return digest.digest()

    def weighed(self, values: Values, weights: np.ndarray) -> tuple[Values, np.ndarray]:
        """Split weighted points of the continuous parameters among the values of the discrete ones.

        The split is exact while that is small enough. Beyond it, heavy points repeat, for `drawn` to fill.
        """
        while any(each.name not in values for each in self.parameters):
            conditional = self._next(values)
            if conditional.elements or len(weights) * conditional.along.size > _EXACT_NUMBERS:
                copies = np.ceil(weights * _WEIGHED_DRAWS).astype(int)
                points = np.repeat(np.arange(len(weights)), copies)
                return {n: array[points] for n, array in values.items()}, weights[points] / copies[points]
            pairs = weights[:, None] * _chances(conditional, self.known(values))
            points, choices = np.nonzero(pairs > 1e-10 / pairs.size)
            values = {name: array[points] for name, array in values.items()}
            values[conditional.parameter.name] = conditional.choices[choices]
            weights = pairs[points, choices] / pairs[points, choices].sum()
        return values, weights

    def scores(self, pointwise: Pointwise, values: Values) -> np.ndarray:
        """Compute each scored row's log likelihood given the other rows, with these parameters summed out."""
        values = {name: values[name] for each in self._continuous for name in each.names} or values
        # 1 / p(row | others) is the posterior mean of 1 / p(row | discrete), and a posterior mean is the
        # slope of the log sum in the weight of an added term. `usual` keeps the exponents in range.
        rows, density = pointwise.axis, pointwise.log_density
        is_scored = g.data(np.isin(np.arange(rows.size), pointwise.outcome.rows), (rows,))
        usual, weight = g.variable("usual", (rows,)), g.variable("weight", (rows,))
        ratio = g.where(g.less(_UNLIKELY, density - usual), density - usual, _UNLIKELY)
        own = Summand(g.where(is_scored, ratio + weight * g.exp(-ratio), 0), (rows,))
        others = [
            _summand(each) for each in self._likelihoods if each.site.names != pointwise.lines[0].site.names
        ]
        total = Elimination([own, *others, *self._priors], self.parameters, self._chains).total
        known = self.known(self.drawn(values, self.parameters))
        known |= {usual: g.evaluate([g.spread(density, [rows])], known)[0], weight: np.zeros((1, rows.size))}
        (scores,) = g.evaluate([usual - g.log(*g.gradient(total, [weight]))], known)
        return scores[:, pointwise.outcome.rows]


def _summand(likelihood: Likelihood) -> Summand:
    if len(likelihood.over) != 1:
        return Summand(likelihood.log_density, likelihood.over)
    rows, (density,) = likelihood.counted([likelihood.log_density])
    return Summand(density, (rows,))


def _chances(conditional: Conditional, known: Mapping[Expr, np.ndarray]) -> np.ndarray:
    """Evaluate the probability of each choice, as (points, any elements, choices)."""
    layout = (*filter(None, [conditional.elements]), conditional.along)
    (logs,) = g.evaluate_over([conditional.log_weights], [layout], known)
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def draw_from(
    conditional: Conditional, known: Mapping[Expr, np.ndarray], count: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw a parameter once for each of `count` points."""
    elements = tuple(filter(None, [conditional.elements]))
    picked = np.empty((count, *g.shape_of(elements)), np.int32)
    # One number for each draw is spread evenly over its range, which takes out much of the noise.
    evenly = (rng.permutation(count) + rng.random(count)) / count
    chance = g.variable("uniform", elements)
    path = conditional.chain.path(chance) if conditional.chain else None
    step = max(_BLOCK_NUMBERS // (g.size_of(elements) * conditional.along.size), 1)
    for first in range(0, count, step):
        progress.check()
        block = slice(first, first + step)
        given = {variable: array if len(array) == 1 else array[block] for variable, array in known.items()}
        uniform = rng.random(picked[block].shape) if elements else evenly[block]
        if path:
            picked[block] = np.nan_to_num(g.evaluate([path], given | {chance: uniform})[0])
        else:
            running = _chances(conditional, given).cumsum(axis=-1)
            picked[block] = (running <= uniform[..., None] * running[..., -1:]).sum(axis=-1)
    values = conditional.choices[picked.clip(max=conditional.along.size - 1)]
    return np.asarray(values).reshape(count, *g.shape_of(conditional.parameter.axes))
