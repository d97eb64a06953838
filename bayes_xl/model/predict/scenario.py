"""A fit's parameters applied to rows of data: the fit's own, or new ones."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from bayes_xl import graph as g
from bayes_xl import progress
from bayes_xl.distributions import Distribution
from bayes_xl.errors import BayesError, DataError, counted
from bayes_xl.graph import Expr
from bayes_xl.model.density.parameters import variables_in
from bayes_xl.model.density.pointwise import Pointwise, distinct_in_order
from bayes_xl.model.lower.law import Law
from bayes_xl.model.predict.censoring import chance_above, draw_above, mean_above
from bayes_xl.model.predict.draws import Draws
from bayes_xl.model.predict.new_rows import NewRows
from bayes_xl.model.predict.predictive import Compute, needed
from bayes_xl.model.sites import DefinitionSite

Rows = slice | np.ndarray
_Above = Callable[[Distribution, np.ndarray, list[np.ndarray]], np.ndarray]  # (family, floors, arguments)
_REPLICATED_NUMBERS = 10_000_000  # in all, to average an expected outcome over simulated columns
_REPLICATES = 16, 256  # the fewest and the most


class Scenario:
    """Predictions for some rows. Each method takes some of the rows, and gives a line for each draw.

    A method's first call prepares what later ones share. After it, threads may call it at once.
    """

    def __init__(
        self, draws: Draws, outcomes: Sequence[Pointwise], definitions: Sequence[DefinitionSite]
    ) -> None:
        self._draws, self._lowering, self._definition_sites = draws, draws.lowering, definitions
        self.outcomes = [each.outcome for each in outcomes]
        # Lowered now, so that the notes are complete and a missing column is reported at once.
        self._predictives = [draws.predictive(each.lines) for each in outcomes]
        draws.supply(expr for each in self._predictives for expr in each.inputs)
        self._axis = self._predictives[0].axis if outcomes else draws.lowering.rows
        self._expected: dict[int, np.ndarray] = {}
        self._floors: dict[int, np.ndarray] = {}
        self._slicers: dict[int, g.Slicer] = {}
        self.rows = self._axis.size
        self._every_row = np.arange(self.rows)
        self.notes = draws.notes
        if isinstance(draws.lowering, NewRows) and draws.lowering.sources:
            self.notes.insert(0, "The new rows carry on from the last fitted row.")
        if self.uncovered:
            rows = counted(self.uncovered, "row")
            self.notes.append(f"No named distribution covers {rows}, which can't be predicted.")

    @property
    def uncovered(self) -> int:
        """How many rows meet no condition of an outcome's distributions."""
        return max((each.uncovered for each in self._predictives), default=0)

    def know_above(self, at: int, floors: np.ndarray) -> None:
        """Predict an outcome given that each row's exceeds its floor, where that isn't NaN."""
        self._floors[at] = floors

    def _above_floors(self, at: int, rows: Rows, found: np.ndarray, compute: _Above) -> np.ndarray:
        """Replace what was found for the rows that have a floor."""
        if at not in self._floors or not (has_floor := ~np.isnan(self._floors[at][rows])).any():
            return found
        picked, found = self._every_row[rows][has_floor], np.array(found)

        def above(law: Law, shape: tuple[int, int], arrays: list[np.ndarray]) -> np.ndarray:
            assert law.family
            return compute(law.family, self._floors[at][picked], arrays)

        found[:, has_floor] = self._computed(at, picked, above)
        return found

    @cached_property
    def _definitions(self) -> dict[str, Expr]:
        """The definitions that depend on parameters and give a number for each row, or else one for all."""
        lowering = self._lowering
        by_row: dict[str, Expr] = {}
        single: dict[str, Expr] = {}
        failure: BayesError | None = None
        for site in self._definition_sites:
            if site.value.fixed or [dim.is_rows for dim in site.dims] not in ([], [True]):
                continue
            try:
                tensor = lowering.tensor(site.value)
            except DataError as error:  # the new data need only what the outcome needs
                failure = error
                continue
            if not self._lacks_column(tensor.expr):
                expr = g.renamed(tensor.expr, dict.fromkeys(tensor.axes, lowering.rows))
                (by_row if lowering.rows in expr.axes else single)[site.name] = expr
        if failure and not by_row:
            raise failure
        return by_row or single

    def _lacks_column(self, expr: Expr) -> bool:
        """Whether an expression reads a missing column that the outcome didn't need, as a residual does."""
        missing = self._lowering.simulated.values() if isinstance(self._lowering, NewRows) else ()
        return any(v in missing and v not in self._draws.known for v in variables_in([expr]))

    @property
    def definitions(self) -> list[str]:
        """The names of what `link` evaluates."""
        return list(self._definitions)

    @cached_property
    def _link(self) -> g.Slicer:
        exprs = list(self._definitions.values())
        self._draws.supply(exprs)
        return g.slicer(exprs, [()] * len(exprs), self._draws.known, self._axis)

    def link(self, rows: Rows) -> dict[str, np.ndarray]:
        """Evaluate each definition, after its inverse link."""
        return dict(zip(self._definitions, self._link(self._every_row[rows]), strict=True))

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """Find each row's group of rows with the same distribution, and one row of each group."""
        exprs = [expr for each in self._predictives for expr in each.inputs]
        exprs += [
            g.data(np.nan_to_num(floors, nan=-np.inf), (self._axis,)) for floors in self._floors.values()
        ]
        return distinct_in_order(exprs, self._axis)

    def survival(self, times: np.ndarray, floors: np.ndarray | None = None) -> Callable[[Rows], np.ndarray]:
        """Prepare to give the first outcome's chance to exceed each time, as (draws, rows, times).

        It is the chance given that the outcome exceeds its row's floor, where that isn't NaN.
        """
        along = g.Axis(len(times), g.Length.SHORT)
        predictive = self._predictives[0].derived(
            lambda law: chance_above(law, g.data(times, (along,)), floors, self._axis), (along,)
        )
        evaluate = predictive.slicer(self._draws.known)

        def chances(rows: Rows) -> np.ndarray:
            shape = self._draws.count, len(picked := self._every_row[rows])
            return predictive.computed(evaluate(picked), shape, lambda law, shape, arrays: arrays[0])

        return chances

    def _computed(self, at: int, rows: Rows, compute: Compute, slicer: g.Slicer | None = None) -> np.ndarray:
        picked, predictive = self._every_row[rows], self._predictives[at]
        if not slicer and at not in self._slicers:
            self._slicers[at] = _remembering(predictive.slicer(self._draws.known))
        inputs = (slicer or self._slicers[at])(picked)
        return np.atleast_3d(predictive.computed(inputs, (self._draws.count, len(picked)), compute))

    def _mean_of(self, at: int, rows: Rows) -> np.ndarray:
        """Compute an outcome's expected value in each draw, averaged over any columns that are simulated.

        Along a recursion it is instead the expected value given the simulated rows above.
        """

        def mean(law: Law, shape: tuple[int, int], arrays: list[np.ndarray]) -> np.ndarray:
            return needed(law.mean, law)(*arrays)

        if not self._draws.simulated or self._lowering.sources:
            return self._computed(at, rows, mean)
        if at not in self._expected:
            count = int(np.clip(_REPLICATED_NUMBERS // (self._draws.count * self.rows), *_REPLICATES))
            total = np.zeros(())
            for replicate in self._draws.replicates(count):
                progress.check()
                replicate.supply(self._predictives[at].inputs)
                total = total + self._computed(
                    at, slice(None), mean, self._predictives[at].slicer(replicate.known)
                )
            self._expected[at] = total / count
        return self._expected[at][:, rows]

    def means(self, rows: Rows) -> np.ndarray:
        """Compute the expected outcomes, with a last dimension for the columns of all the outcomes."""
        return _side_by_side(
            [
                self._above_floors(at, rows, self._mean_of(at, rows), mean_above)
                for at in range(len(self.outcomes))
            ]
        )

    def simulations(self, rows: Rows, rng: np.random.Generator | None = None) -> np.ndarray:
        """Draw the outcomes, laid out as `means` is. Each thread needs a generator of its own."""

        def draw(law: Law, shape: tuple[int, int], arrays: list[np.ndarray]) -> np.ndarray:
            return needed(law.draw, law)(rng or self._draws.rng, shape, *arrays)

        drawn = [self._draws.simulated.get(each.site.names) for each in self._predictives]
        plain = [self._computed(at, rows, draw) if d is None else d[:, rows] for at, d in enumerate(drawn)]
        above = partial(draw_above, rng=rng or self._draws.rng)
        return _side_by_side([self._above_floors(at, rows, found, above) for at, found in enumerate(plain)])

    def mean(self, rows: Rows) -> np.ndarray:
        return self.means(rows)[..., 0]

    def simulate(self, rows: Rows) -> np.ndarray:
        return self.simulations(rows)[..., 0]

    def probabilities(self, rows: Rows, at: int = 0) -> np.ndarray:
        """Compute the chances of one outcome's categories, which are the last dimension."""
        return self._computed(at, rows, lambda law, shape, arrays: needed(law.probabilities, law)(*arrays))


def _remembering(slicer: g.Slicer) -> g.Slicer:
    """Keep each thread's latest block, since its means, draws and chances are asked for in turn."""
    latest = threading.local()

    def evaluate(rows: np.ndarray) -> list[np.ndarray]:
        if not np.array_equal(getattr(latest, "rows", None), rows):  # type: ignore[arg-type]
            latest.rows, latest.values = rows, slicer(rows)
        return list(latest.values)

    return evaluate


def _side_by_side(arrays: list[np.ndarray]) -> np.ndarray:
    if not arrays:
        raise DataError("This model has no outcome with independent rows to predict.")
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays, axis=-1)
