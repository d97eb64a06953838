"""What a report is asked to fit."""

from collections.abc import Mapping
from dataclasses import field

from bayes_xl import api
from bayes_xl.engines.fit import Fit
from bayes_xl.engines.options import totals_in
from bayes_xl.errors import OptionError
from bayes_xl.immutable import immutable
from bayes_xl.table import Table
from bayes_xl.table.cells import Range


@immutable
class Request:
    engine: api.Engine
    data: Range
    model: Range | str | None
    options: Range | None = None
    grid: Range | str | None = None
    extras: Mapping[str, Range] = field(default_factory=dict)  # numbers, vectors and matrices, by name

    def plan(self) -> api.Plan:
        if self.model is None:
            raise OptionError("The model is blank. Give one, such as y ~ dnorm(mu, sigma) with its priors.")
        table = Table.from_range(self.data, totals=totals_in(self.options)).with_extras(self.extras)
        return api.plan(self.engine, self.model, table, self.options, grid=self.grid)

    def fit(self) -> Fit:
        return api.run(self.plan())
