"""Synthetic inputs of a given size for every worksheet function and analysis."""

from dataclasses import dataclass

import numpy as np

from bayes_xl.functions import registry
from bayes_xl.functions.spec import FunctionSpec
from benchmarks.formula_sheet import FormulaSheet, Reference

LINE = "y ~ dnorm(mu, sigma); mu <- a + b*x; a ~ dnorm(0, 5); b ~ dnorm(0, 5); sigma ~ dexp(1)"
LEVEL = "y ~ dnorm(mu, sigma); mu ~ dnorm(0, 5); sigma ~ dexp(1)"
GROUPS = "y ~ dnorm(a[g], sigma); a[g] ~ dnorm(0, 5); sigma ~ dexp(1)"


@dataclass(frozen=True)
class Handle:
    """Stands for the handle of a fit that is made beforehand, outside the time."""

    name: str
    arguments: list


def table(**columns: np.ndarray) -> list[list]:
    return [list(columns), *map(list, zip(*(column.tolist() for column in columns.values()), strict=True))]


def column(values: np.ndarray) -> list[list]:
    return values[:, None].tolist()


class Inputs:
    """An argument is a typed value, a list of rows, a `Handle`, a `Reference` or None."""

    def __init__(self, rows: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        self.rows = rows
        self.x = rng.normal(size=rows).round(4)
        self.y = (1 + 0.5 * self.x + rng.normal(size=rows)).round(4)
        self.groups = np.array(list("ABCDE"))[np.arange(rows) % 5]
        self.won = (self.y > 1).astype(float)
        self.chances = rng.uniform(0.01, 0.99, rows).round(4)
        self.data = table(x=self.x, y=self.y, g=self.groups)
        self.trials = table(variant=self.groups, won=self.won)
        self.counts = table(
            g=np.array(list("AB")), yes=rng.poisson(rows / 3, 2) * 1.0, no=rng.poisson(rows / 4, 2) * 1.0
        )
        days = np.arange(rows)
        self.series = table(
            day=36_000.0 + days, sales=100 + self.x.cumsum() / 10 + 5 * np.sin(days % 7) + self.y
        )
        sheet = FormulaSheet(self.x, self.y)
        addresses = {"changing": "A1:A2", "observed": f"C1:C{rows}", "fitted": f"D1:D{rows}"}
        self.to_fit = {field: Reference(sheet, address) for field, address in addresses.items()}
        self.profit, self.decision = Reference(sheet, "E1"), Reference(sheet, "A3")

    @staticmethod
    def names() -> list[str]:
        return [*registry.functions(), *registry.analyses()]

    def of(self, name: str) -> list | dict:
        """A function's arguments, or an analysis's inputs by field."""
        if name in registry.analyses():
            return self._analysis(name)
        own = self._fitting() | self._of_a_sheet() | self._without_a_model()
        return own.get(name) or self._distribution(registry.functions()[name])

    def _analysis(self, name: str) -> dict:
        if name in ("simulate", "fitsheet"):
            return {"outputs": self.profit} if name == "simulate" else self.to_fit
        own = {
            **{name: {"x": "x", "y": "y"} for name in ("ttest", "correlation")},
            "crosstab": {"data": self.counts},
            "forecast": {"data": self.series, "horizon": "14"},
            "grid": {"model": LEVEL},
            "compare": {"model": LINE, "model2": LEVEL},
            "glm": {"formula": "y ~ x + g"},
            "anova": {"formula": "y ~ g"},
            "abtest": {"data": self.trials},
        }
        return {"data": self.data} | own.get(name, {"model": LINE})

    def _fitting(self) -> dict[str, list]:
        line, level = (Handle("ULAM", [model, self.data]) for model in (LINE, LEVEL))
        stays = table(t=np.exp(self.y), left=1.0 * (self.chances > 0.3), x=self.x)
        return {
            **{name: [line] for name in ("PRECIS", "VCOV", "DIAGNOSE", "MODELTEXT", "DRAWS", "PREDICT")},
            **{name: [line] for name in ("WAIC", "LOO", "DIC", "STANCODE")},
            **{name: [line, None, 20.0] for name in ("LINK", "SIM")},
            **{name: [line, 0.9, "b"] for name in ("PINTERVAL", "HPDI")},
            **{name: [line, level] for name in ("COMPAREFITS", "BAYESFACTOR")},
            **{name: [LINE, self.data] for name in ("QUAP", "ULAM", "METROPOLIS", "GIBBS")},
            "GRIDPOSTERIOR": [LEVEL, self.data],
            "BAYESGLM": ["y ~ x + g", self.data],
            "BAYESANOVA": ["y ~ g", self.data],
            "DENS": [line, "b"],
            "PROBABILITY": [line, "b > 0.5"],
            "CONTRASTS": [Handle("ULAM", [GROUPS, self.data]), "a"],
            "ESTIMATE": [line, "b"],
            "EFFECTS": [
                Handle("BAYESGLM", ["won ~ x + g", table(won=self.won, x=self.chances, g=self.groups)])
            ],
            "SURVIVAL": [Handle("BAYESGLM", ["Surv(t, left) ~ x", stays]), column(np.arange(1.0, 13))],
            "BAYESFORECAST": [self.series, 14.0],
        }

    def _of_a_sheet(self) -> dict[str, list]:
        return {
            "UNCERTAIN": ["dpert", 40.0, 50.0, 60.0],
            "SIMULATE": [self.profit],
            "SENSITIVITY": [Handle("SIMULATE", [self.profit])],
            "CHOICES": [self.profit, self.decision, column(np.arange(1.0, 6))],
            "FITSHEET": list(self.to_fit.values()),
        }

    def _without_a_model(self) -> dict[str, list]:
        return {
            "BAYESRULE": [column(self.chances / self.chances.sum()), column(self.chances)],
            "GRIDBINOM": [7.0, 10.0, None, float(self.rows)],
            "CONJUGATE": ["dbeta(1, 1)", column(self.won)],
            "PRIORFROM": ["beta", 0.02, 0.08],
            "BETAFROMMODE": [0.25, 12.0],
            "ABTEST": [self.trials],
            **{name: [column(self.x), column(self.y)] for name in ("BAYESTTEST", "BAYESCORREL")},
            "BAYESCROSSTAB": [self.counts],
            "ABPLAN": [0.04, 0.1],
            "ZSCORE": [column(self.x)],
            "DUMMYCODE": [column(self.groups)],
            "EFFECTCODE": [column(self.groups)],
        }

    def _distribution(self, spec: FunctionSpec) -> list:
        """Its example, over a column, or for as many draws."""
        typed = spec.example.partition("(")[2][:-1].split(", ")
        first, *others = (text == "TRUE" if text.isalpha() else float(text) for text in typed)
        if spec.name.startswith("R"):
            return [float(self.rows), *others]
        return [column(self.chances if 0 < first < 1 else np.full(self.rows, first)), *others]


class Pupils:
    """A large multilevel regression, with two or three rows for each of so many pupils, and its readers."""

    def __init__(self, pupils: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        pupil = np.arange(pupils).repeat(rng.integers(2, 4, pupils))
        school = rng.integers(pupils // 125, size=pupils)[pupil]
        teacher, year = 16 * school + rng.integers(16, size=len(pupil)), rng.integers(4, size=len(pupil))
        y = rng.normal(500 + 40 * year, 20)
        for group, sd in ((pupil, 30), (teacher, 15), (school, 10)):
            y += rng.normal(0, sd, group.max() + 1)[group]
        self.data = table(
            y=y.round(), year=1.0 * year, pupil=1.0 * pupil, teacher=1.0 * teacher, school=1.0 * school
        )

    @staticmethod
    def names() -> list[str]:
        return ["BAYESGLM", "PRECIS", "ESTIMATE", "PREDICT", "EFFECTS", "WAIC", "LOO", "DIAGNOSE", "glm"]

    def of(self, name: str) -> list | dict:
        formula = "y ~ year + (1 | pupil) + (1 | teacher) + (1 | school)"
        fit = Handle("BAYESGLM", [formula, self.data])
        own = {
            "BAYESGLM": fit.arguments,
            "ESTIMATE": [fit, "year"],
            "glm": {"data": self.data, "formula": formula},
        }
        return own.get(name, [fit])
