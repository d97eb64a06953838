"""The add-in reads the formulas that the server asks for. The stand-in shows the values that calc gave."""

import openpyxl
import pytest
from playwright.sync_api import expect

from bayes_xl.table.cells import column_letters
from tests.hosts import own_formulas
from tests.hosts.office.acting import click, enter, fill, photograph

FIT = [{"address": f"'My data'!{cells}"} for cells in ("E1:E2", "B2:B9", "C2:C9")]


@pytest.fixture
def opened(page, tmp_path):
    shown = own_formulas.calculated(tmp_path)
    typed = openpyxl.load_workbook(own_formulas.write(tmp_path / "typed.xlsx", lambda name: f"BAYES.{name}"))
    texts = {}
    for name, sheet in (("Model", "Model"), ("'My data'", "My data")):
        page.evaluate("(name) => void host.addSheet(name)", sheet)
        fill(page, f"{name}!A1", [list(row) for row in shown[sheet].iter_rows(max_col=5, values_only=True)])
        for cell in (cell for row in typed[sheet].iter_rows(max_col=5) for cell in row):
            if isinstance(cell.value, str) and cell.value.startswith("="):
                texts[f"{name}!{column_letters(cell.column - 1)}{cell.row}"] = cell.value
    texts["'My data'!C2"] = typed["My data"]["C2"].value.text
    page.evaluate(
        """(texts) => {
            Object.assign(host, {texts, names: {Rate: "Model!B4"}, tables: {Points: "'My data'!A1:B10"}});
            host.formulas["'My data'!C2"] = {result: host.read("'My data'!C2:C9")};
        }""",
        texts,
    )
    return page


def test_the_answers_are_calcs(opened, tmp_path):
    enter(opened, "Model!F1", "SIMULATE", {"address": "Model!B5"})
    enter(opened, "Model!F7", "PROBABILITY", {"address": "Model!F1"}, "B5 < 0")
    enter(opened, "Model!F9", "FITSHEET", *FIT, "gaussian", "engine=quap")
    own_formulas.assert_agrees(lambda at: opened.evaluate(f"host.read('Model!{at}')"), tmp_path)


def test_hidden_formulas_are_not_taken_for_constants(opened):
    opened.evaluate("host.sheets.find((sheet) => sheet.name === 'Model').hidesFormulas = true")
    assert "hides its formulas" in enter(opened, "Model!F1", "SIMULATE", {"address": "Model!B5"})[0][1]


def test_the_pane_simulates_the_selected_cell_and_marks_the_result_after_any_edit(opened):
    click(opened, "run_simulate", "Model!B5")
    opened.get_by_role("button", name="Run", exact=True).click()
    expect(opened.locator(".answer").first).to_contain_text("profit")
    photograph(opened, "simulation")
    opened.evaluate(f"host.edit('Model!{own_formulas.PRICE_SD}', [[9]])")
    expect(opened.locator(".stale")).to_have_count(1)


def test_equal_unseeded_calls_in_one_formula_are_refused(opened):
    opened.evaluate("host.texts['Model!H1'] = '=BAYES.RNORM(1)-BAYES.RNORM(1)'")
    assert "would repeat its draws" in enter(opened, "Model!H1", "RNORM", 1)[0][0].message
    assert abs(enter(opened, "Model!H2", "RNORM", 1)[0][0]) < 9


def test_an_average_under_a_list_is_told_by_its_formula(opened):
    fill(opened, "Model!H1", [[3], [4], [2], [3], [5], [1], [3]])
    opened.evaluate("host.texts['Model!H7'] = '=AVERAGE(H1:H6)'")
    assert "from 6 numbers" in enter(opened, "Model!J1", "BAYESTTEST", {"address": "Model!H1:H7"})[1][4]
