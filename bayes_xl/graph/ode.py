"""Ordinary differential equations, solved from row to row by a scan that repeats its step."""

from collections.abc import Sequence

import numpy as np

from bayes_xl.graph import elementwise as f
from bayes_xl.graph.arrays import spread, take
from bayes_xl.graph.axes import Axis, Length, size_of
from bayes_xl.graph.expr import Expr, const, data, variable
from bayes_xl.graph.recursion import Recursion, State
from bayes_xl.graph.rewrite import substitute
from bayes_xl.graph.runge_kutta import Step, System
from bayes_xl.graph.scalars import CouplingError, RowStep
from bayes_xl.graph.scans import Lag, predecessors, scan, unpacked
from bayes_xl.immutable import immutable


@immutable
class Trajectory:
    """The solution at each row. It is NaN from the time where it can't be found to the solver's tolerance."""

    states: list[Expr]
    stiff: Expr  # 1 at the row where the solver ran out of steps. Any other NaN is a solution that ends


def solve_ode(
    rows: Axis,
    time: Expr,
    states: Sequence[Expr],
    slopes: Sequence[Expr],
    initial: Sequence[Expr],
    times: np.ndarray,
    groups: np.ndarray | None = None,
) -> Trajectory:
    """Solve d state / d time = slope from time 0, separately for each group of rows.

    `time` is a scalar variable, and each state is a variable over the rows and any axes of its own. The
    rows may come in any order. Whatever else in a slope varies by row holds from the group's previous time
    up to that row's. The gradient misses a jump in a slope only if the states decide when it comes.
    """
    if not np.all(times >= 0):
        raise ValueError("a time is below 0")
    for state, slope, start in zip(states, slopes, initial, strict=True):
        if not {rows, *slope.axes, *start.axes} <= set(state.axes):
            raise CouplingError("its slope or initial value has another shape than it has itself")
    labels = np.zeros(rows.size, int) if groups is None else groups
    order = np.lexsort((times, labels))
    intervals = _Intervals(rows, times[order], predecessors(rows, 1, labels[order]), order)

    step = RowStep(rows, states, slopes, shared=[time])
    elements = [
        (step.element(state, at), step.element(slope, at), take(start, dict(at)))
        for state, slope, start in zip(states, slopes, initial, strict=True)
        for at in step.positions(state)
    ]
    scalars, scalar_slopes, starts = zip(*elements, strict=True)
    given = {each: intervals.sorted(argument) for argument, each in step.inputs.items()}
    system = System(step.element(time, {}), scalars, scalar_slopes, [e for e in given if not given[e].fixed])
    starts = tuple(map(intervals.sorted, starts))
    numbers, stiff = _integrated(system, given, starts, intervals, step.side_by_side)
    solved = iter(_differentiable(system, given, starts, intervals, numbers))

    results = []
    for state in states:
        axes = step.shape(state)
        place = data(np.arange(size_of(axes)).reshape([axis.size for axis in axes]), axes)
        parts = [f.where(f.equal(place, at), next(solved), 0) for at in range(size_of(axes))]
        results.append(spread(intervals.unsorted(f.added(parts)), state.axes))
    return Trajectory(results, intervals.unsorted(stiff))


@immutable
class _Intervals:
    """The rows in order of group and time, each with the interval of time that ends at it."""

    rows: Axis
    ends: np.ndarray
    source: Expr
    order: np.ndarray

    def sorted(self, expr: Expr) -> Expr:
        return take(expr, {self.rows: data(self.order, (self.rows,))})

    def unsorted(self, expr: Expr) -> Expr:
        return take(expr, {self.rows: data(np.argsort(self.order), (self.rows,))})


def _integrated(
    system: System,
    given: dict[Expr, Expr],
    starts: Sequence[Expr],
    intervals: _Intervals,
    beside: Sequence[Axis],
) -> tuple[list[Expr], Expr]:
    """The system's numbers at the end of each interval, with no gradient, and where it ran out of steps."""
    rows, arguments = intervals.rows, dict(given)

    def entered(argument: Expr) -> Expr:
        arguments[each := variable("input")] = argument
        return each

    ends = data(intervals.ends, (rows,))
    step = Step(system, entered(ends))
    previous, none = entered(intervals.source), entered(data(np.full(rows.size, -1), (rows,)))
    carried = {state: entered(start) for state, start in zip(system.states, starts, strict=True)}
    carried[system.time] = f.ZERO
    carried[step.length] = entered(data(np.max(intervals.ends, initial=0) / (1 + rows.size)))
    # The derivatives start afresh in each interval, so that a parameter may differ between intervals.
    ones = [column[at] for at, column in enumerate(system.sensitivities[: len(starts)])]
    stiff = variable("stiff")
    updates = step.updates | {stiff: step.exhausted}
    states = [
        State(
            each, update, previous if each in carried else none, carried.get(each, const(each in ones)), True
        )
        for each, update in updates.items()
    ]
    slots = Axis(len(states), Length.SHORT)
    recursion = Recursion(rows, slots, tuple(arguments), tuple(states), until=step.finished)
    packed = recursion.over([each if each.fixed else f.detached(each) for each in arguments.values()], beside)
    parts = dict(zip(updates, unpacked(packed, slots, [()] * len(states)), strict=True))
    return [parts.get(number, f.ZERO) for number in system.numbers], parts[stiff]


def _differentiable(
    system: System,
    given: dict[Expr, Expr],
    starts: Sequence[Expr],
    intervals: _Intervals,
    numbers: list[Expr],
) -> list[Expr]:
    """The states, each plus a linear recursion whose value is 0 and whose gradient is the state's."""
    rows, size = intervals.rows, len(starts)

    def change(expr: Expr) -> Expr:
        return f.ZERO if expr.fixed else expr - f.detached(expr)

    before = [variable("change", (*{rows, *numbers[0].axes},)) for _ in starts]
    causes = [*before, *(change(given[each]) for each in system.parameters)]
    changes = [
        f.added(
            f.times(cause, slope) for cause, slope in zip(causes, numbers[size + at :: size], strict=True)
        )
        for at in range(size)
    ]
    lags = [
        Lag(each, value, change(start), intervals.source)
        for each, value, start in zip(before, changes, starts, strict=True)
    ]
    changes = substitute(changes, dict(zip(before, scan(rows, lags), strict=True)))
    return [number + each for number, each in zip(numbers, changes, strict=False)]
