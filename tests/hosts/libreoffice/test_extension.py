"""The installed extension in real headless LibreOffice, against the real server."""

import contextlib
import math
import os
import subprocess
import venv
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from click.testing import CliRunner
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table
from python_calamine import CalamineWorkbook

from bayes_xl.functions import registry, store
from bayes_xl.hosts.cli import main
from bayes_xl.hosts.libreoffice import setup, type_library
from bayes_xl.hosts.server.client import UnreachableError
from bayes_xl.hosts.xlsx import calc
from bayes_xl.hosts.xlsx.file.names import Form, stored_name
from bayes_xl.resources import bundled
from bayes_xl.table.cells import CellError
from tests.hosts import call_sheets, calls, own_formulas
from tests.hosts.libreoffice.office import Office, Profile
from tests.hosts.server.running import LONG_DATA, LONG_MODEL, LONG_OPTIONS, until
from tests.support import absent, program

HEIGHTS = [["height"], *([round(x, 1)] for x in np.random.default_rng(1).normal(170, 8, 60).tolist())]
NORMAL = "y ~ dnorm(mu, 1); mu ~ dnorm(0, 10)"
BLANK, UNDECIDED = "blank", "either a blank or a 0"


@pytest.fixture(scope="module")
def installed(server):
    with Profile() as profile:
        profile.set_up(server, setup.install)
        with Office(profile) as running:
            yield running


@pytest.fixture
def office(installed):
    installed.open()
    return installed


def bayes_xl(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output


def numbers_of(path):
    book = CalamineWorkbook.from_path(path)
    return {
        (name, down, across): cell
        for name in book.sheet_names
        for down, row in enumerate(
            book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        )
        for across, cell in enumerate(row)
        if type(cell) in (int, float)
    }


def assert_same_numbers(path, reference, but=()):
    got, want = ({at: x for at, x in numbers_of(each).items() if at not in but} for each in (path, reference))
    assert want
    assert sorted(got.keys() ^ want.keys())[:10] == []
    wrong = {
        at: (got[at], want[at])
        for at in want
        if not math.isclose(got[at], want[at], rel_tol=1e-9, abs_tol=1e-13)
    }
    assert list(wrong.items())[:10] == []


def test_install_works_with_a_virtual_environment_active(server, monkeypatch):
    with Profile() as profile:
        venv.create(profile.folder / "env")
        monkeypatch.setenv("PATH", str(profile.folder / "env" / "bin"), prepend=":")
        profile.set_up(server, setup.install)
        assert profile.set_up(server, setup.check)[0].ok


def test_the_extension_can_be_added_for_all_users(server, tmp_path):
    if subprocess.run([program("unshare"), "--mount", "true"]).returncode:
        absent("needs root, to give LibreOffice's shared folder a private stand-in")
    with Profile() as profile:
        (path,) = profile.set_up(server, lambda: setup.build(tmp_path))
    shared = (Path(program("soffice")).resolve().parents[1] / "share/uno_packages/cache").resolve()
    script = 'mount -t tmpfs none "$1" && unopkg add --shared "$2" && unopkg list --shared'
    command = ["unshare", "--mount", "sh", "-c", script, "sh", shared, path]
    environment = {"PATH": os.defpath, "HOME": str(tmp_path)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert "is registered: yes" in done.stdout and "registered: no" not in done.stdout, done.stderr


def test_install_doctor_and_uninstall(server):
    with Profile() as profile:
        assert "not installed" in profile.set_up(server, setup.check)[0].what
        profile.set_up(server, setup.install)
        assert profile.set_up(server, setup.check)[0].ok
        path = server.home / "libreoffice/bayes_xl.oxt"
        with zipfile.ZipFile(path) as archive:
            assert not any(
                server.identity.token.encode() in archive.read(name) for name in archive.namelist()
            )
        path.write_bytes(b"as another version left it")
        assert "another version" in profile.set_up(server, setup.check)[0].what
        assert "Removed" in profile.set_up(server, setup.uninstall)[0]
        assert "not installed" in profile.set_up(server, setup.uninstall)[0]


def test_the_sdk_reads_our_type_library(tmp_path):
    home = Path(program("soffice")).resolve().parent
    reader = home.parent / "sdk/bin/unoidl-read"
    if not reader.exists():
        absent("needs libreoffice-dev")
    path = tmp_path / "functions.rdb"
    path.write_bytes(type_library.compile_interface(registry.functions().values()))
    source = subprocess.run(
        [reader, home / "types.rdb", home / "types/offapi.rdb", path],
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    assert source.count("sequence< sequence< any > >") == len(registry.functions())
    assert (
        "XPropertySet document, [in] any a0, [in] any a1, [in] any a2, [in] sequence< any > more);" in source
    )


def test_the_function_wizard_has_every_function(office):
    wizard = office.wizard()
    for spec in registry.functions().values():
        names = [argument.name for argument in spec.arguments]
        assert wizard[spec.name][: 1 + len(names)] == [spec.summary, *names]


def test_every_name_as_typed_is_ours_and_not_calcs_own(office, tmp_path):
    for row, name in enumerate(registry.functions(), 1):
        office.type(f"A{row}", f"={name}()")
    office.save(tmp_path / "typed.xlsx")
    stored = [cell.value for cell in openpyxl.load_workbook(tmp_path / "typed.xlsx").active["A"]]
    assert stored == [f"={stored_name(name, Form.LIBREOFFICE)}()" for name in registry.functions()]


def test_the_table_of_calls(office, tmp_path, subtests):
    source, target = tmp_path / "calls.xlsx", tmp_path / "calculated.xlsx"
    call_sheets.write_workbook(
        source, calls.CALLS, lambda name: stored_name(name, Form.LIBREOFFICE), spills=False
    )
    office.open(source)
    office.calculate()
    office.save(target)
    for call, got in call_sheets.read_results(target, calls.CALLS).items():
        with subtests.test(call.id):
            if call.has_error_input:
                assert isinstance(got[0][0], CellError)
            elif call.id == "QUAP-logical-outcome":  # TRUE arrives as 1, which gives another handle
                call.check(got)
            else:
                calls.assert_agrees(call, got)


@pytest.mark.parametrize("path", sorted(bundled("workbooks").glob("*.xlsx")), ids=lambda path: path.stem)
def test_a_workbook_gets_the_numbers_of_calc(office, tmp_path, path):
    ours, converted, theirs = (tmp_path / f"{name}.xlsx" for name in ("calc", "converted", "libreoffice"))
    calc.calculate(path, ours)  # some cells fail on purpose
    bayes_xl("convert", path, "--to", "libreoffice", "-o", converted)
    office.open(converted)
    office.calculate()
    office.save(theirs)
    # LibreOffice 7.4 can't read Excel's own BINOM.DIST.RANGE from a file.
    assert_same_numbers(theirs, ours, but={("Functions", 9, 1)} if path.stem == "chapter_2" else set())


def open_dialog(office, title):
    """Waits for what the dialog proposes, so that it doesn't arrive in the middle of what follows."""
    office.choose(title)
    until(lambda: not office.status().endswith("..."))


def finish_dialog(office):
    office.press("Run")
    until(lambda: (status := office.status()) is None or not status.endswith("..."))
    assert office.status() is None


def test_the_menu_has_every_analysis(office):
    for spec in registry.analyses().values():
        office.choose(f"{spec.label}...")
        assert [office.read(field.label) for field in spec.fields] == [""] * len(spec.fields)
        office.press("Cancel")
        until(lambda: not office.has_dialog())


def test_the_grid_from_the_menu_is_the_report_of_run(office, tmp_path):
    data, ours, theirs = (tmp_path / f"{name}.xlsx" for name in ("data", "run", "libreoffice"))
    office.fill(f"A1:A{len(HEIGHTS)}", HEIGHTS)
    office.save(data)
    office.select("A3")
    open_dialog(office, "Grid...")
    assert office.read("Grid")  # proposed from the data, as the model is
    office.write("Grid", grid := "mu=165:175:30, sigma=5:11:30")
    model = office.read("Model")
    finish_dialog(office)
    bayes_xl("run", "grid", data, "--model", model, "--grid", grid, "-o", ours)
    office.save(theirs)
    assert_same_numbers(theirs, ours)

    sheets, wanted = office.sheets(), openpyxl.load_workbook(ours)
    assert list(sheets) == wanted.sheetnames
    assert "Posterior" in office.legend(1)
    printed = openpyxl.load_workbook(theirs)["Grid summary"]
    assert printed.print_area == wanted["Grid summary"].print_area
    assert printed.sheet_properties.pageSetUpPr.fitToPage
    office.save(pdf := tmp_path / "report.pdf", "calc_pdf_Export")
    assert 2 <= pdf.read_bytes().count(b"/Type/Page/") <= 6  # with the data, but not the grid's 900 points
    assert sheets["Output"]["names"].keys() >= {"mu", "sigma", "LL", "Prod", "Prob", "Posterior"}
    for name, sheet in sheets.items():
        assert len(sheet["charts"]) == len(wanted[name]._charts)
        assert all(sheet["charts"])
        ranges = [*sheet["names"].values(), *(drawn for chart in sheet["charts"] for drawn in chart)]
        assert all(each.replace("'", "").startswith(f"${name}.") for each in ranges if "$" in each)


@pytest.mark.parametrize(
    "years", [own_formulas.YEARS, 1500]
)  # past the depth at which Calc's recursion gives up
def test_own_formulas_get_calcs_answers_and_follow_an_edit_that_moves_no_median(office, tmp_path, years):
    name = partial(stored_name, form=Form.LIBREOFFICE)
    office.open(own_formulas.write(tmp_path / "own.xlsx", name, years=years))
    office.calculate()
    own_formulas.assert_agrees(office.values, tmp_path, years=years)
    office.fill(own_formulas.PRICE_SD, [[9]])
    own_formulas.assert_agrees(office.values, tmp_path, sd=9, years=years)


def test_the_menu_simulates_the_selected_cell(office, tmp_path):
    office.open(own_formulas.write(tmp_path / "own.xlsx", partial(stored_name, form=Form.LIBREOFFICE)))
    office.calculate()
    office.select("B5")
    open_dialog(office, f"{registry.analyses()['simulate'].label}...")
    finish_dialog(office)
    assert any(sheet["charts"] for sheet in office.sheets().values())


def test_a_regression_asks_which_column_to_explain(office):
    rows = [["id", "sales", "price", "region"], *([i, i * i % 7, i % 5, "NS"[i % 2]] for i in range(12))]
    office.fill("A1:D13", rows)
    office.select("B3")
    open_dialog(office, "Regression...")
    assert office.read("Formula") == ""
    office.click_in_list("Column to explain", "sales")
    until(lambda: office.read("Formula") == "sales ~ price + region")
    office.click_in_list("Explain it by", "region")
    until(lambda: office.read("Formula") == "sales ~ price")
    finish_dialog(office)
    assert "Regression summary" in office.sheets()


def test_labels_stay_text_and_a_second_report_gets_new_sheets(office, tmp_path):
    labels = ["<script>alert(1)</script>", "=cmd|' /C calc'!A0", "+1+1"]
    office.fill("A1:B10", [["g", "y"], *([label, i / 7] for i, label in enumerate(labels * 3))])
    for _ in range(2):
        office.select("A1")
        open_dialog(office, "Predict...")
        office.write("Model", "y ~ dnorm(a[g], 1)\na[g] ~ dnorm(0, 5)")
        office.write("Engine", "quap")
        finish_dialog(office)
    office.save(tmp_path / "labels.xlsx")
    written = openpyxl.load_workbook(tmp_path / "labels.xlsx").worksheets[1:]
    assert [sheet.title.endswith(" (2)") for sheet in written] == sorted([False, True] * (len(written) // 2))
    cells = [cell for sheet in written for row in sheet for cell in row]
    assert all(any(label in str(cell.value) for cell in cells) for label in labels)
    assert not any(cell.data_type == "f" for cell in cells)


def test_the_dialog_names_a_bad_cell_and_checks_a_model(office):
    office.fill("B2:C5", [["y", "notes"], [1, ""], [2, ""], [3, ""]])
    office.type("B4", "=NA()")
    office.type("C3", "=1/0")
    office.select("B:C")
    open_dialog(office, "Quadratic (QUAP)...")
    office.write("Model", NORMAL)
    office.press("Run")
    until(lambda: "Sheet1!B4" in office.status())
    office.type("B4", "2")
    office.press("Check model")
    until(lambda: "mu" in office.status())
    office.write("Data", "nowhere")
    office.press("Run")
    until(lambda: 'no range "nowhere"' in office.status())
    assert list(office.sheets()) == ["Sheet1"]


def test_the_dialog_cancels_a_long_fit(office, server):
    office.fill(f"A1:B{len(LONG_DATA)}", LONG_DATA)
    open_dialog(office, "MCMC (ULAM)...")
    office.write("Model", LONG_MODEL)
    office.write("Options", LONG_OPTIONS)
    office.press("Run")
    until(lambda: office.status() not in ("", "Working..."))
    office.press("Cancel")
    until(lambda: server.jobs() == 0)
    assert office.status() == "Cancelled."


def test_a_formula_is_spilled_only_into_empty_cells(office):
    office.type("A1", "=GRIDBINOM(6;9;;5)")
    office.type("E6", "mine")
    office.select("A1")
    office.choose("Spill Formula")
    assert [office.values(cell) for cell in ("A1:B1", "E6")] == [[["p", ""]], [["mine"]]]
    office.type("E6", "")
    office.choose("Spill Formula")
    assert office.values("A1:A7") == [["p"], [0], [0.25], [0.5], [0.75], [1], [""]]


def test_an_average_under_a_list_is_told_by_its_formula(office):
    office.fill("A1:A6", [[3], [4], [2], [3], [5], [1]])
    office.type("A7", "=AVERAGE(A1:A6)")
    office.enter("C1:G2", "=BAYESTTEST(A1:A7)")
    assert "from 6 numbers" in office.values("G2")[0][0]


def test_a_blank_in_the_data_is_not_zero(office):
    office.fill("A1:B4", [["x", "y"], [1, 0], [2, 7], [3, 5]])
    office.type("B3", "")
    office.enter("D1:E3", f'=QUAP("{NORMAL}";A1:B4;"missing=drop")')
    assert office.values("E3") == [[pytest.approx(5 / 2.01)]]


@pytest.mark.parametrize(
    ("reference", "cell"), [("B1", "B1"), ("$'It''s (2)'.$C$3", "It's (2)!C3"), ("limit", "It's (2)!C3")]
)
def test_a_reference_to_one_blank_cell_is_not_zero(office, reference, cell):
    office.add_sheet("It's (2)")
    office.name("limit", "$'It''s (2)'.$C$3")
    office.type("A1", '=QUAP("b ~ dnorm(0, 1)")')
    office.type("A2", f'=PROBABILITY(A1;"(b > x)";"x";{reference})')
    office.type("A3", '=PROBABILITY(A1;"b < x";"x";0)')
    half = [pytest.approx(0.5, abs=0.04)]
    assert office.values("A2:A3") == [["#VALUE!"], half]
    office.type(cell, "0")
    assert office.values("A2:A3") == [half, half]
    office.type(cell, "")
    assert office.values("A2:A3") == [["#VALUE!"], half]


def test_a_blank_is_found_while_a_file_is_being_opened(office, tmp_path):
    book, name = openpyxl.Workbook(), stored_name("DBINOM", Form.LIBREOFFICE)
    book.active.append([f"={name}(D1,1,0.25)", f"={name}(0,2,0.5)"])
    book.save(tmp_path / "uncalculated.xlsx")
    office.open(tmp_path / "uncalculated.xlsx")
    assert office.values("A1:B1") == [["#VALUE!", pytest.approx(0.25)]]


def test_blanks_and_zeros_down_a_column(office):
    office.fill("A1:B300", [["" if row % 3 == 1 else 0, row] for row in range(1, 301)])
    formulas = {"C": "=DPOIS(A1;2)", "D": '=IF(A1="";"";DBINOM(A1;1;0.25))', "G": "=PBINOM(A1;B1;0.5)"}
    for column, formula in formulas.items():
        office.type(f"{column}1", formula)
        office.fill_down(f"{column}1:{column}300")
    office.calculate()
    assert office.values("G1:G300") == [
        ["#VALUE!" if row % 3 == 1 else pytest.approx(0.5**row)] for row in range(1, 301)
    ]
    assert office.values("D1:D3") == [[""], [pytest.approx(0.75)], [pytest.approx(0.75)]]
    assert office.values("C1:C2") == [["#VALUE!"], ["#VALUE!"]]  # nothing tells these two calls apart


def test_a_test_for_a_blank_after_the_call_does_not_make_it_zero(office):
    office.type("B1", '=DBINOM(A1;1;0.25)+IF(A1="";1;2)')
    assert office.values("B1") == [["#VALUE!"]]


@pytest.mark.parametrize("first", ["calculate", "lock_view"])
def test_a_macro_that_blanks_a_cell_is_not_answered_from_before(office, first):
    office.fill("A1:B150", [[0, row] for row in range(1, 151)])
    office.type("C1", "=PBINOM(A1;B1;0.5)")
    office.fill_down("C1:C150")
    steps = [[first], ["calculate"], ["type", "A1", ""], ["values", "C1:C2"]]
    assert office.in_one_turn(*steps) == [["#VALUE!"], [0.25]]


def test_a_macro_that_locks_the_view_has_its_new_formula_read(office):
    first, second = ["type", "B1", "=DBINOM(0;1;0.25)"], ["type", "B2", "=DBINOM(A1;2;0.25)"]
    steps = [["lock_view"], first, ["values", "B1"], second, ["values", "B1:B2"]]
    assert office.in_one_turn(*steps) == [[pytest.approx(0.75)], ["#VALUE!"]]


PICKS = {
    "INDEX(A1:A4;2)": BLANK,
    "INDEX(A1:A4;3)": 0,
    "INDEX(A1:B4;D1;1)": BLANK,
    "INDEX(A2:C2;1)": BLANK,
    "INDEX(A1:A2;D2)": BLANK,
    "INDEX(A3:A4;D2-1)": 0,
    'INDEX(C:C;MATCH("c";B:B;0))': 0,
    "IF(D1>1;A2;A1)": BLANK,
    "IF(D1<1;A1;A3)": 0,
    "IF(A2<5;A2;1)": BLANK,
    "IF(ISBLANK(A2);0;A2)": 0,
    "IF(A2>0;A2;0)": 0,
    "IF(A2;A2;0)": 0,
    "INDEX(C1:C4;D2+1)": 0,
    "INDEX(C:C;D2+7)": UNDECIDED,
    "INDEX(C1:C99;COUNT(C:C)+1)": UNDECIDED,
    "OFFSET(C1;D2+7;0)": UNDECIDED,
    "OFFSET(A1;1;0;1;1)": BLANK,
    'INDIRECT("C"&D2+7)': UNDECIDED,
    'INDIRECT("$Sheet1.A"&D2)': UNDECIDED,
    'IF(INDIRECT("$Sheet1.A"&D2)="";"";INDIRECT("$Sheet1.A"&D2))': BLANK,
    'IF(INDIRECT("$Sheet1.C"&D2+1)="";"";INDIRECT("$Sheet1.C"&D2+1))': 0,
    "below": UNDECIDED,
    "below_plus_nothing": 0,
    "FALSE": 0,
    "INDEX(D:D;D2+7)": UNDECIDED,
    "INDEX(B:B;D2+7)": BLANK,
    "OFFSET(A3;0;D2-2)": UNDECIDED,
    "INDEX(A3:C3;D2+1)": 0,
    "CHOOSE(D2;A1;IFERROR(A2;1))": BLANK,
    "+(A2)": BLANK,
    "A2:A2": BLANK,
    "A2+0": 0,
    "OFFSET(A1;1;0)": BLANK,
    "OFFSET(A1;D1;0)": 0,
    'INDIRECT("A2")': BLANK,
    'INDIRECT("A3")': 0,
    'VLOOKUP("b";B1:E4;4;0)': BLANK,
    'VLOOKUP("c";B:C;2;0)': 0,
    "HLOOKUP(1;A1:A4;2;0)": BLANK,
    "second": BLANK,
    "INDEX(A1:A4;D2)": UNDECIDED,
    "INDEX(A1:A4;D2+1)": UNDECIDED,
    'INDIRECT("A"&D2)': UNDECIDED,
    'IF(INDEX(A1:A4;D2)="";"";INDEX(A1:A4;D2))': BLANK,
    'IF(INDEX(A1:A4;D2+1)="";"";INDEX(A1:A4;D2+1))': 0,
}


def test_a_blank_that_another_function_picks_is_not_zero(office, subtests):
    office.fill("A1:D4", [[1, "a", 1, 2], ["", "b", 1, ""], [0, "c", 0, ""], [4, "d", 1, ""]])
    office.type("D2", "=1+1")
    office.type("C3", "0%")
    office.name("below", "$Sheet1.$A2")
    office.name("below_plus_nothing", "$Sheet1.$A2+0")
    office.name("second", "INDEX($Sheet1.$A$1:$A$4;2)")
    for pick, wanted in PICKS.items():
        with subtests.test(pick):
            office.enter("G1:H3", f'=QUAP("{NORMAL}";;;"y";{pick})')
            (corner, status), _, (_, mean) = office.values("G1:H3")
            if wanted == 0:
                assert mean == pytest.approx(0, abs=1e-6)
            else:
                assert corner == "#VALUE!"
                assert ("may be blank" in status) == (wanted == UNDECIDED), status


def test_a_pick_from_filled_cells_refuses_no_other_formulas_zero(office):
    office.fill("A1:A3", [[1], [2], [3]])
    office.type("C1", "=DBINOM(INDEX(A1:A3;ROW());3;0.5)")
    office.type("C2", "=DBINOM(0;3;0.5)")
    assert office.values("C1:C2") == [[pytest.approx(3 / 8)], [pytest.approx(1 / 8)]]


def test_a_blank_in_another_file_is_not_zero(office, tmp_path):
    office.fill("A1:A3", [[1], [""], [0]])
    office.save(tmp_path / "other.xlsx")
    office.open()
    other = f"'{(tmp_path / 'other.xlsx').as_uri()}'#$Sheet1.A"
    office.type("A1", f"=DBINOM(INDEX({other}1:A3;1);3;0.5)")
    office.type("A2", f"=DBINOM(INDEX({other}1:A3;2);4;0.5)")
    assert office.values("A1:A2") == [[pytest.approx(3 / 8)], ["#VALUE!"]]


def test_a_blank_in_a_table_is_not_zero(office, tmp_path):
    book = openpyxl.Workbook()
    dbinom, dpois, quap = (stored_name(name, Form.LIBREOFFICE) for name in ("DBINOM", "DPOIS", "QUAP"))
    formulas = [f"={dbinom}(Log[[#This Row],[wins (a; b)]],1,0.25)", f"={dpois}(Log[[#This Row],[y]],1)"]
    book.active.append(["wins (a; b)", "y", "first", "second"])
    for row in ([1, 0], [None, 0], [1, "two"]):
        book.active.append(row + formulas)
    book.active.add_table(Table(displayName="Log", ref="A1:D4"))
    book.active["F1"] = f"={dbinom}(INDEX(Log[wins (a; b)],2),2,0.5)"
    book.active["F2"] = ArrayFormula("F2:G2", f'={quap}("{NORMAL}",Log[[#All],[y]])')
    book.save(tmp_path / "table.xlsx")
    office.open(tmp_path / "table.xlsx")
    office.calculate()
    none = pytest.approx(math.exp(-1))
    assert office.values("C2:D3") == [[pytest.approx(0.25), none], ["#VALUE!", none]]
    assert office.values("F1") == [["#VALUE!"]]
    assert "Sheet!B4" in office.values("G2")[0][0]


def test_a_computed_array_is_not_taken_for_cells_with_formulas(office):
    office.fill("A1:B3", [["y", "y"], [1, 1], [2, "two"]])
    office.type("A3", "=1+1")
    office.enter("E1:F1", f'=QUAP("{NORMAL}";A1:A3)')
    office.enter("E2:F2", f'=QUAP("{NORMAL}";TRANSPOSE(TRANSPOSE(B1:B3)))')
    assert "row 3, column 1" in office.values("F2")[0][0]


def test_a_range_is_not_compared_with_those_of_a_whole_column_of_formulas(office):
    office.fill("A1:A41", [[row] for row in range(41)])
    office.type("C1", "=HPDI(A1:A2)")
    office.fill_down("C1:C40")
    office.fill("E1:E2", [[1], ["two"]])
    office.enter("G1:H1", "=HPDI(E1:E2)")
    assert "row 2, column 1" in office.values("H1")[0][0]


def test_a_message_names_the_cell_of_the_formula_that_failed(office):
    """The tables have one shape, and only their cells tell the calls apart."""
    office.add_sheet("It's (2)")
    office.fill("B2:B5", [["y"], [1], ["two"], [3]])
    office.fill("It's (2)!C5:C8", [["y"], ["two"], [1], [3]])
    office.name("other", "$'It''s (2)'.$C$5:$C$8")
    for row, data in enumerate(["B2:B5", "other", "IF(B2:B5=3;4;B2:B5)"], 1):
        office.enter(f"E{row}:F{row}", f'=QUAP("{NORMAL}";{data})')
    office.calculate()
    (first,), (second,), (computed,) = office.values("F1:F3")
    assert "Sheet1!B4" in first
    assert "'It''s (2)'!C6" in second
    assert "row 3, column 1" in computed
    office.type("It's (2)!C8", "=1+2")
    office.enter("E3:F3", "=0")
    office.calculate()
    assert "'It''s (2)'!C6" in office.values("F2")[0][0]


def test_spilling_gets_a_range_past_its_errors(office):
    office.fill("A1:C4", [["y", "g", "notes"], [1, "a", ""], ["", "a", ""], [4, "a", ""]])
    office.type("C2", "=1/0")
    office.type("E1", '=QUAP("y ~ dnorm(m[g], 1); m[g] ~ dnorm(0, 10)";A1:C4;"missing=drop")')
    assert office.values("E1") == [["Err:504"]]
    office.select("E1")
    office.choose("Spill Formula")
    assert office.values("E3:F3") == [["m[a]", pytest.approx(5 / 2.01)]]
    office.type("B4", "=NA()")  # not a group of that name
    corner, status = office.values("E1:F1")[0]
    assert corner.startswith("#")
    assert "Sheet1!B4" in status


def test_the_dialog_reads_a_sheet_that_is_not_in_front(office):
    office.add_sheet("Other")
    office.fill("A1:A3", [["y"], [1], [2]])
    open_dialog(office, "Quadratic (QUAP)...")
    office.select("Other!A1")
    office.write("Model", NORMAL)
    finish_dialog(office)


def test_spilling_keeps_an_inline_array_and_leaves_a_protected_sheet_alone(office):
    office.type("A1", "=DBINOM(1;1;0.5)*{2;4}")
    office.select("A1")
    office.choose("Spill Formula")
    assert office.values("A1:B2") in ([[1, 2], ["", ""]], [[1, ""], [2, ""]])
    office.protect()
    office.choose("Spill Formula")
    assert office.is_protected()


def test_an_untrusted_fit_is_an_error_and_its_handle_can_be_diagnosed(office):
    office.enter("A1:B1", '=ULAM("a ~ dcauchy(0, 1)";;"iter=24")')
    ((corner, reason),) = office.values("A1:B1")
    assert corner == "#NUM!"
    office.enter("A3:B4", f'=DIAGNOSE("{store.HANDLE.search(reason)[0]}")')
    office.type("E3", "=DIAGNOSE(A1:B1)")
    office.select("E3")
    office.choose("Spill Formula")
    assert office.values("A4:B4") == office.values("E4:F4") == [["trusted", 0]]


def test_the_sheet_recovers_after_a_kill_in_mid_fit(office, server):
    """The extension starts a server of its own, and sends the call again. That fit is endless too."""

    def is_fitting():
        with contextlib.suppress(UnreachableError):
            return server.jobs()

    office.fill(f"A1:B{len(LONG_DATA)}", LONG_DATA)
    office.fill("C1", [[f"{LONG_OPTIONS}, time_limit=1000"]])
    until(lambda: server.jobs() == 0)
    office.type("D1", "=DBINOM(1;1;0.5)")  # or an idle connection might use up the one retry
    with ThreadPoolExecutor() as typing:
        entered = typing.submit(office.type, "D1", f'=ULAM("{LONG_MODEL}";A1:B{len(LONG_DATA)};C1)')
        until(is_fitting)
        server.kill()
        until(is_fitting)
        server.client().stop()
        entered.result()
    office.fill("C1", [["chains=2"]])
    office.type("D2", '=PROBABILITY(D1;"s > 0")')
    (handle,), (probability,) = office.values("D1:D2")
    assert handle.startswith("ulam:")
    assert probability == 1
