"""What tests need from outside the checkout, and the rules for agreeing with a reference case."""

import json
import math
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bayes_xl.engines.convergence import ess_mean

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def absent(reason):
    """Skip, except in CI, where nothing may be missing."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared(*parts):
    path = SHARED.joinpath(*parts)
    if not path.exists():
        absent(f"needs ../shared/{'/'.join(parts)}")
    return path


def program(name):
    return shutil.which(name) or absent(f"needs the program {name}")


@dataclass
class Case:
    model: str
    frame: pd.DataFrame
    matrices: dict
    expected: dict

    @property
    def data(self):
        return {name: self.frame[name].to_numpy() for name in self.frame} | self.matrices


def load_case(name, group="cases"):
    folder = shared(group, name)
    expected = json.loads((folder / "expected.json").read_text())
    matrices = {m: np.loadtxt(folder / f"{m}.csv", delimiter=",") for m in expected["matrices"]}
    return Case((folder / "model.txt").read_text(), pd.read_csv(folder / "data.csv"), matrices, expected)


def monte_carlo_errors(draws):
    """The standard errors of the mean and the sd of each quantity in `draws`: (chains, draws, quantities)."""
    squares = np.square(draws - draws.mean(axis=(0, 1)))
    sd = np.sqrt(squares.mean(axis=(0, 1)))
    return sd / np.sqrt(ess_mean(draws)), squares.std(axis=(0, 1)) / np.sqrt(ess_mean(squares)) / (2 * sd)


def assert_sampled_agrees(result, reference):
    """Each mean and sd of a `Result` is within 4.5 combined Monte Carlo errors of the reference's.

    The reference gives no kurtosis, so it is taken from our draws. Where it counts its draws, they are NUTS's
    and unthinned. Their means may then be worth more than independent ones, but their squares about half.
    """
    table = result.precis(depth=3)
    for name, want in reference["parameters"].items():
        got, draws = table.loc[name], result.draws(name)
        mean_error, sd_error = (float(error[0]) for error in monte_carlo_errors(draws[..., None]))
        their_error = want["sd"] / math.sqrt(want["ess"])
        assert abs(got["mean"] - want["mean"]) < 4.5 * math.hypot(mean_error, their_error), name
        their_ess = min(want["ess"], reference.get("draws", math.inf) / 2)
        their_error = np.square(draws - draws.mean()).std() / math.sqrt(their_ess) / (2 * got["sd"])
        assert abs(got["sd"] - want["sd"]) < 4.5 * math.hypot(sd_error, their_error), name


def assert_quap_agrees(table, reference):
    for name, want in reference["parameters"].items():
        assert abs(table.loc[name, "mean"] - want["mean"]) < 0.01 * want["sd"], name
        assert table.loc[name, "sd"] == pytest.approx(want["sd"], rel=0.01), name


CASES = """admissions_betabinom cats_censored chimps contraception_slopes diamonds divorce divorce_error
earnings eight_schools eight_schools_centered fish frogs growth_slopes heights kidiq kilpisjarvi
milk_missing radon salamanders tools tools_gp trolley wells""".split()  # noqa: SIM905
QUAP_CASES = ["chimps", "divorce", "fish", "heights", "tools", "wells"]
