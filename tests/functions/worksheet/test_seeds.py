"""Several unseeded calls of RNORM in one formula, through calc."""

import numpy as np
import pytest

from tests.hosts.xlsx.calc.books import Calculated, write

CELLS = {"A1": [0, 0]}


@pytest.mark.parametrize(
    "formula",
    [
        "RNORM(900,A1,1)-RNORM(900,A2,1)",
        "RNORM(900,A1,1)-RNORM(900,0,1)",
        "RNORM(900)-RNORM(900,0,1)",
        "RNORM(900)-TAKE(RNORM(901),900)",
        "RNORM(900,-1)-RNORM(900,1)",
        "RNORM(900,0,1,2*ROW())-RNORM(900,0,1,2*ROW()+1)",
        "RNORM(900,0,1)-RNORM(900,0,1,1)",
    ],
)
def test_calls_that_differ_are_independent_though_their_values_are_equal(tmp_path, formula):
    book = Calculated(write(tmp_path / "draws.xlsx", CELLS | {"C1": f"=VAR({formula})"}))
    assert book["C1"] == pytest.approx(2, abs=4.5 * 2 * np.sqrt(2 / 900))


@pytest.mark.parametrize(
    "formula",
    [
        "RNORM(1)-RNORM(1)",
        "RNORM(1,$A$1,1)-rnorm(1,Main!A1,1)",
        "RNORM(1,A1*2)-RNORM(1,A2*2)",
        "LET(a,0,b,0,RNORM(1,a)-RNORM(1,b))",
        "VAR(MAP(A1:A2,LAMBDA(m,RNORM(1,m))))",
    ],
)
def test_calls_that_may_be_equal_are_refused(tmp_path, formula):
    assert Calculated(write(tmp_path / "draws.xlsx", CELLS | {"C1": f"={formula}"}))["C1"] == "#VALUE!"
