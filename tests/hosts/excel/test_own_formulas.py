"""The add-in's VBA reads the formulas that Python asks for."""

import pytest

from bayes_xl.functions import registry
from bayes_xl.table.cells import CellError
from tests.hosts import own_formulas
from tests.hosts.excel.simulated import CANCEL


@pytest.fixture
def opened(excel, tmp_path):
    excel.open(own_formulas.write(tmp_path / "own.xlsx", column=own_formulas.PLAIN_COLUMN))
    excel.range("'My data'!C2:C9").vba_get("Calculate")
    excel.event("Host_WorkbookOpen", excel.book)
    excel.application.vba_get("Calculate")
    return excel


def test_the_answers_are_calcs_and_follow_an_edit_that_moves_no_median(opened, tmp_path):
    own_formulas.assert_agrees(opened.values, tmp_path)
    opened.put(own_formulas.PRICE_SD, [[9.0]])
    own_formulas.assert_agrees(opened.values, tmp_path, sd=9)


def test_a_spill_is_followed(excel):
    excel.enter("A1", '=UNCERTAIN("dunif",0,2)')
    excel.enter("B1", "=A1*{1;2;3}")
    excel.enter("C1", "=B3+SUM(B1#)")
    excel.enter("E1", "=SIMULATE(C1)")
    assert excel.value("F3") == pytest.approx(9, abs=4.5 * 9 * 0.58 / 100)


def test_a_calculation_in_place_of_a_reference_is_refused(opened):
    opened.enter("L1", "=SIMULATE(B5*2)")
    assert opened.value("L1") == CellError("#VALUE!") and "must refer to cells" in opened.value("M1")


def test_the_button_simulates_the_selected_cell(opened):
    opened.select("B5")
    spec = registry.analyses()["simulate"]
    opened.click(spec.label, None, *(None if field.kind == "text" else CANCEL for field in spec.fields[1:]))
    assert opened.messages == [] and opened.copied_charts


def test_equal_unseeded_calls_in_one_formula_are_refused(excel):
    excel.enter("A1", "=RNORM(1)-RNORM(1)")
    excel.enter("A2", "=RNORM(1)-RNORM(1,0,1)")
    assert excel.value("A1") == CellError("#VALUE!") and 0 < abs(excel.value("A2")) < 9


def test_an_average_under_a_list_is_told_by_its_formula(excel):
    excel.put("A1:A6", [[3.0], [4.0], [2.0], [3.0], [5.0], [1.0]])
    excel.enter("A7", "=AVERAGE(A1:A6)")
    excel.enter("C1", "=BAYESTTEST(A1:A7)")
    assert "from 6 numbers" in excel.value("G2")
