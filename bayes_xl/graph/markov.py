"""A hidden Markov chain down the rows: the forward algorithm, and draws of the chain's path."""

from functools import reduce

import numpy as np

from bayes_xl.graph import elementwise as f
from bayes_xl.graph.arrays import positions, renamed, spread, take, total, triangle
from bayes_xl.graph.axes import Axis, shape_of
from bayes_xl.graph.evaluation import evaluate
from bayes_xl.graph.expr import Expr, variable, walk
from bayes_xl.graph.ops import Op
from bayes_xl.graph.rewrite import substitute
from bayes_xl.graph.scans import Lag, predecessors, scan, successors
from bayes_xl.immutable import immutable


@immutable
class HiddenChain:
    """What the forward algorithm finds at each row."""

    log_likelihood: Expr  # of the row, given those before it. Its sum is the whole log likelihood
    log_predicted: Expr  # the probability of each state, given the rows before
    log_filtered: Expr  # the same, given this row too
    _rows: Axis
    _states: Axis
    _to: Axis
    _transition: Expr
    _source: Expr

    def path(self, uniform: Expr) -> Expr:
        """Draw the states of all rows jointly, counted from 0, from a uniform number for each row."""
        rows, states, to = self._rows, self._states, self._to
        onward = variable(
            "log probability of the next row's state", (*{*self.log_filtered.axes, *uniform.axes},)
        )
        weights = _scaled(self.log_filtered + onward, states)[0]
        running = total(weights * triangle(to, states, 1), [states])
        state = total(f.less_equal(running, uniform * take(running, {to: to.size - 1})), [to])
        into = total(f.where(f.equal(state, positions(to)), f.log(self._transition), 0), [to])
        lag = Lag(onward, into, f.ZERO, successors(self._source, rows))
        return substitute([state], {onward: scan(rows, [lag], backward=True)[0]})[0]


def hidden_chain(
    rows: Axis,
    states: Axis,
    to: Axis,
    log_emission: Expr,
    transition: Expr,
    initial: Expr,
    source: Expr | None = None,
) -> HiddenChain:
    """Run the forward algorithm.

    `transition` is the probability of a move from each of `states` into each of `to`, its twin. If it
    varies by row, it is the move into that row. `initial`, over `states`, is for the rows with no `source`.
    """
    source = source or predecessors(rows)
    starts = f.less(source, 0)
    axes = {rows, states, *log_emission.axes, *transition.axes, *initial.axes} - {to}
    before = variable("filtered", (*axes,))
    if _has_zeros(transition, initial):
        # A state that no other can reach may fall below the smallest number and still matter later.
        moved = _log_total(before + f.log(transition), states)
        log_predicted = f.where(starts, f.log(initial), renamed(moved, {to: states}))
        log_likelihood = _log_total(log_predicted + log_emission, states)
        filtered = log_predicted + log_emission - log_likelihood
    else:
        predicted = f.where(starts, initial, renamed(total(before * transition, [states]), {to: states}))
        emission, shift = _scaled(log_emission, states)
        likelihood = total(predicted * emission, [states])
        log_predicted, log_likelihood = f.log(predicted), f.log(likelihood) + shift
        filtered = predicted * emission / likelihood
    (solved,) = scan(rows, [Lag(before, filtered, f.ZERO, source)])
    log_likelihood, log_predicted = substitute([log_likelihood, log_predicted], {before: solved})
    log_filtered = spread(log_predicted + log_emission - log_likelihood, before.axes)
    return HiddenChain(log_likelihood, log_predicted, log_filtered, rows, states, to, transition, source)


def _along(expr: Expr, axis: Axis) -> list[Expr]:
    return [take(expr, {axis: at}) for at in range(axis.size)]


def _log_total(logs: Expr, axis: Axis) -> Expr:
    return reduce(f.log_add_exp, _along(logs, axis))


def _scaled(logs: Expr, axis: Axis) -> tuple[Expr, Expr]:
    """exp(logs) over its largest element along `axis`, and the log of that element."""
    shift = f.detached(reduce(f.maximum, _along(logs, axis)))
    return f.exp(logs - shift), shift


def _has_zeros(*probabilities: Expr) -> bool:
    """Whether a probability may be 0 by the model's design, which shows at any values of its variables."""
    rng = np.random.default_rng(0)
    variables = [expr for expr in walk(probabilities) if expr.op is Op.VARIABLE]
    probe = {each: rng.uniform(0.1, 0.2, (1, *shape_of(each.detail[1]))) for each in variables}
    return not all(np.all(values > 0) for values in evaluate(probabilities, probe))
