"""Unlabelled summaries under the lists of a t-test or a correlation."""

import numpy as np
import pytest

from tests.functions.calls import call, column
from tests.hosts.xlsx.calc.books import Calculated, write

X = [4.1, 5.3, 6.2, 4.8, 5.9, 7.4, 3.6, 5.5, 6.1, 4.4]
Y = [3.2, 5.1, 5.0, 4.9, 4.2, 6.6, 3.9, 4.1, 6.3, 3.8]
RATINGS = [3, 4, 2, 3, 5, 1, 3, 4, 2, 3]  # which average 3


@pytest.mark.parametrize(
    "foot",
    [
        ["=AVERAGE({0}2:{0}11)"],
        ["=SUM({0}$2:{0}$11)"],
        ["=ROUND(AVERAGE({0}2:{0}11),1)"],
        [None, "=COUNT({0}1:{0}12)", "=MEDIAN({0}2:{0}11)", "=MAX({0}2:{0}11)"],
        ["=AVERAGE({0}2:{0}11)", "=STDEV({0}2:{0}11)", "=CONFIDENCE(0.05,{0}13,10)"],
    ],
)
@pytest.mark.parametrize("x", [X, RATINGS])
def test_formulas_that_read_the_list_are_left_out(tmp_path, x, foot):
    cells = {f"{at}1": [at, *data, *(f and f.format(at) for f in foot)] for at, data in (("A", x), ("B", Y))}
    cells |= {"D1": '=BAYESTTEST(A:A,,"mu=4")', "D4": "=BAYESCORREL(A1:A20,B1:B20)"}
    book = Calculated(write(tmp_path / "lists.xlsx", cells))
    assert book["D2"] == pytest.approx(call("BAYESTTEST", column(*x), None, "mu=4")[1][0])
    assert book["D5"] == pytest.approx(call("BAYESCORREL", column(*x), column(*Y))[1][0])
    assert "summary in cell Main!A1" in book["D2:I2"][0][4]


def test_a_last_score_that_averages_its_own_row_is_data(tmp_path):
    cells = {"A1": [*RATINGS, 3], "B1": [f"=AVERAGE(A{row}:A{row})" for row in range(1, 12)]}
    book = Calculated(write(tmp_path / "scores.xlsx", cells | {"D1": "=BAYESTTEST(B1:B11)"}))
    assert "from 11 numbers" in book["H2"]


@pytest.mark.parametrize(
    "foot", [[np.mean(X)], [np.mean(X), np.std(X, ddof=1).round(3)], [10, np.sum(X), np.max(X)]]
)
def test_pasted_summaries_are_refused_until_the_user_chooses(foot):
    given = column(*X, *map(float, foot))
    assert "totals=drop" in call("BAYESTTEST", given, None, "mu=5")[0][1]
    dropped, kept = (call("BAYESTTEST", given, None, f"mu=5, totals={how}")[1] for how in ("drop", "keep"))
    assert dropped[0] == call("BAYESTTEST", column(*X), None, "mu=5")[1][0]
    assert "from 10 numbers" not in kept[-1]


def test_pairs_are_judged_together():
    x, y = column(*X, float(np.mean(X))), column(*Y, float(np.mean(Y)))
    assert "totals=drop" in str(call("BAYESCORREL", x, y))
    assert "11 pairs" in call("BAYESCORREL", x, column(*Y, 7.0))[1][-1]
