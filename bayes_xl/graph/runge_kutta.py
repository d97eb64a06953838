"""One adaptive step of Dormand and Prince's method of order 5, with forward sensitivities, as expressions."""

from collections.abc import Sequence
from functools import cached_property, reduce

from bayes_xl.graph import elementwise as f
from bayes_xl.graph.expr import Expr, variable, walk
from bayes_xl.graph.gradient import gradient
from bayes_xl.graph.ops import Op
from bayes_xl.graph.pulses import watches
from bayes_xl.graph.rewrite import substitute
from bayes_xl.graph.scalars import depending_on

TOLERANCE = 1e-7  # of one step's error, relative to each state
MOST_STEPS = 20_000  # from one row to the next
_NEGLIGIBLE = 1e-100  # a state is followed down to this size, since a model may take its logarithm
_INSTANT = 1e-13  # the shortest step, relative to the time

# Each stage's weights of the slopes before it. The last stage is the step's result.
_STAGES = (
    (),
    (1 / 5,),
    (3 / 40, 9 / 40),
    (44 / 45, -56 / 15, 32 / 9),
    (19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729),
    (9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656),
    (35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84),
)
_ERROR = (71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40)


class System:
    """Scalar differential equations, with the equations of their derivatives by `causes`.

    The causes are the states' own values at the start of an interval, and then the parameters. The
    system's numbers are the states, and then their derivatives by each cause in turn. A derivative is
    the constant 0 where the cause can't reach the state.
    """

    def __init__(
        self, time: Expr, states: Sequence[Expr], slopes: Sequence[Expr], parameters: Sequence[Expr]
    ) -> None:
        self.time, self.states, self.parameters = time, states, parameters
        uses = {state: set(walk([slope])) for state, slope in zip(states, slopes, strict=True)}
        self.sensitivities: list[list[Expr]] = []
        for each in (*states, *parameters):
            moved = walk([each], lambda source: [state for state in states if source in uses[state]])
            self.sensitivities.append(
                [variable("sensitivity") if state in moved else f.ZERO for state in states]
            )
        self.numbers = [*states, *(each for column in self.sensitivities for each in column)]
        self.slopes = list(slopes)
        jacobian = [gradient(slope, [*states, *parameters]) for slope in slopes]
        for cause, column in enumerate(self.sensitivities):
            for row in jacobian:
                # A partial may be infinite where a state is 0, as that of its square root is.
                through = f.added(_product(each, partial) for each, partial in zip(column, row, strict=False))
                self.slopes.append(through if cause < len(states) else through + row[cause])

    def at(self, time: Expr, numbers: Sequence[Expr], exprs: Sequence[Expr]) -> list[Expr]:
        """Evaluate expressions, such as the slopes, at another time and other numbers."""
        pairs = zip([self.time, *self.numbers], [time, *numbers], strict=True)
        return substitute(exprs, {old: new for old, new in pairs if not old.fixed})

    @cached_property
    def switches(self) -> dict[Expr, Expr]:
        """The gaps that are 0 where time alone brings a jump or a corner to the slopes, with their rates."""
        found = {}
        for expr in depending_on([self.time], self.slopes[: len(self.states)]):
            is_comparison = expr.op in (Op.LESS, Op.LESS_EQUAL, Op.MAXIMUM, Op.MINIMUM)
            if not (is_comparison or expr.op in (Op.ABSOLUTE, Op.FLOOR)):
                continue
            gap = expr.arguments[0] - expr.arguments[1] if is_comparison else expr.arguments[0]
            (rate,) = gradient(gap, [self.time])
            if not rate.is_const(0) and gap not in depending_on(self.states, [gap]):
                found[gap - (expr + f.less(0, rate)) if expr.op is Op.FLOOR else gap] = rate
        return found


def _product(sensitivity: Expr, partial: Expr) -> Expr:
    unbounded = any(expr.op in (Op.DIVIDE, Op.POWER, Op.LOG) for expr in walk([partial]))
    return f.times(sensitivity, partial) if unbounded else sensitivity * partial


class Step:
    """An attempt to advance a system towards the time `end`. `updates` holds the next values."""

    def __init__(self, system: System, end: Expr) -> None:
        self.length, self.count = variable("step length"), variable("steps taken")
        # The error of steps that were too short to refuse, until the state outgrows it. Such steps
        # carry a state that starts from 0 past a jump in its slope, but must not carry it past a pole.
        self.doubts = [variable("doubt") for _ in system.states]
        time, size = system.time, len(system.states)
        instant = _INSTANT * end
        stop, stop_slopes = _next_stop(system, time + instant / 8, end)
        reaches = f.less_equal(stop - time, 1.05 * f.maximum(self.length, instant))
        length = f.where(reaches, stop - time, f.maximum(self.length, instant))

        slopes: list[list[Expr]] = []
        rates: list[list[Expr]] = []
        bending = [rate for rate in system.switches.values() if rate in depending_on([time], [rate])]
        stages: list[tuple[Expr, list[Expr]]] = []
        for weights in _STAGES:
            numbers = [
                each + length * _weighted(weights, slopes, at) for at, each in enumerate(system.numbers)
            ]
            # Just inside the step, so that a switch at either end of it is on one side throughout.
            inside = f.minimum(
                f.maximum(time + sum(weights) * length, time + instant / 8), stop - instant / 8
            )
            slopes.append(system.at(inside, numbers, system.slopes))
            stages.append((inside, numbers))
            rates.append(substitute(bending, {time: inside}))
        errors = [f.absolute(length * _weighted(_ERROR, slopes, at)) for at in range(len(numbers))]
        excess = reduce(
            f.maximum, [*_bends(rates), *_strides(system, stages)], _excess(system, numbers, errors)
        )
        is_forced = f.less_equal(length, 1.1 * instant)
        accepted = f.either(f.less_equal(excess, 1), is_forced)

        if any(not slope.is_const(0) for slope in stop_slopes):
            after = system.at(stop + instant / 8, numbers, system.slopes)
            for cause, moves in enumerate(stop_slopes, start=1 + size):
                for at in range(size):
                    numbers[cause * size + at] += f.times(reaches * moves, slopes[-1][at] - after[at])

        growth = f.minimum(0.85 / f.sqrt(f.sqrt(f.where(f.less(excess, 300), excess, 300))), 5)
        was_cut = f.both(accepted, f.less(length, self.length))
        self.updates = {
            old: f.where(accepted, new, old)
            for old, new in zip(system.numbers, numbers, strict=True)
            if not old.fixed
        }
        self.updates[time] = f.where(accepted, f.where(reaches, stop, time + length), time)
        self.updates[self.length] = f.where(was_cut, f.maximum(self.length, growth * length), growth * length)
        self.updates[self.count] = self.count + 1
        for doubt, state, error in zip(self.doubts, system.states, errors, strict=False):
            grown = doubt + f.where(is_forced, error, 0)
            self.updates[doubt] = f.where(f.less_equal(grown, _allowed(self.updates[state])), 0, grown)

        magnitude = f.added(f.absolute(self.updates[state]) for state in system.states)
        is_finite = f.less(magnitude, float("inf"))
        arrived = f.less_equal(end, self.updates[time])
        self.exhausted = f.both(f.less_equal(MOST_STEPS, self.updates[self.count]), f.negate(arrived))
        self.finished = f.either(f.either(arrived, self.exhausted), f.negate(is_finite))
        doubted = f.added(self.updates[doubt] for doubt in self.doubts)
        failed = f.both(self.finished, f.negate(arrived * is_finite * f.equal(doubted, 0)))
        for state in system.states:
            self.updates[state] = f.where(failed, float("nan"), self.updates[state])


def _weighted(weights: Sequence[float], slopes: Sequence[Sequence[Expr]], at: int) -> Expr:
    return f.added(weight * stage[at] for weight, stage in zip(weights, slopes, strict=True))


def _allowed(size: Expr) -> Expr:
    return TOLERANCE * f.absolute(size) + _NEGLIGIBLE


def _excess(system: System, numbers: Sequence[Expr], errors: Sequence[Expr]) -> Expr:
    """The largest ratio of a state's error to what is allowed.

    A derivative counts as the change in the state that a change of a tenth in its cause would make.
    """
    size = len(system.states)
    scales = [f.ONE, *(0.1 * f.absolute(cause) for cause in (*system.states, *system.parameters))]
    ratios = []
    for at, state in enumerate(system.states):
        error, extent = (
            f.added(
                f.times(scale, f.absolute(each)) for scale, each in zip(scales, part[at::size], strict=True)
            )
            for part in (errors, numbers)
        )
        ratios.append(error / _allowed(f.maximum(f.absolute(state), extent)))
    return reduce(f.maximum, ratios)


def _bends(rates: Sequence[Sequence[Expr]]) -> list[Expr]:
    """Give each gap's error over what is allowed, so that no step spans a whole wave of it."""
    return [
        f.absolute(_weighted(_ERROR, rates, at)) / _allowed(f.added(f.absolute(each[at]) for each in rates))
        for at in range(len(rates[0]))
    ]


def _strides(system: System, stages: Sequence[tuple[Expr, list[Expr]]]) -> list[Expr]:
    """Give each watched argument's move over what is allowed, to the power that a step's error grows by."""
    watched = watches(system.time, system.states, system.slopes[: len(system.states)])
    values = [system.at(*stage, [watch.value for watch in watched]) for stage in stages]
    rates = [system.at(*stages[end], [watch.rate for watch in watched]) for end in (0, -1)]
    pairs = zip(watched, zip(*values, strict=True), zip(*rates, strict=True), strict=True)
    return [f.square(f.square(watch.excess(own, ends))) for watch, own, ends in pairs]


def _next_stop(system: System, now: Expr, end: Expr) -> tuple[Expr, list[Expr]]:
    """Find the time that the step may not pass, and its derivative by each parameter.

    It follows each gap's tangent. That is exact along a straight stretch, as between repeated doses, and
    otherwise the steps close in on the switch by Newton's method, held back so as not to pass it.
    """
    stop, slopes = end, [f.ZERO for _ in system.parameters]
    for gap, rate in system.switches.items():
        (bend,) = gradient(rate, [system.time])
        wait = -gap / rate
        wait /= 1 if bend.is_const(0) else 1 + f.absolute(wait * bend / rate)
        switch = now + substitute([wait], {system.time: now})[0]
        is_next = f.both(f.less(now, switch), f.less(switch, stop))
        stop = f.where(is_next, switch, stop)
        pairs = zip(gradient(switch, system.parameters), slopes, strict=True)
        slopes = [f.where(is_next, own, other) for own, other in pairs]
    return stop, slopes
