"""The shared table of calls: it covers the registry, its stated answers hold, and its comparison bites."""

import copy

import pytest

from bayes_xl.functions import registry
from bayes_xl.table.cells import CellError
from tests.hosts import calls


def test_the_table_covers_the_registry():
    # Those that follow a workbook's formulas are tested in each host's own workbooks.
    specs = registry.functions().values()
    by_values = {spec.name for spec in specs if spec.uses_book or not spec.reads_workbook}
    assert {call.name for call in calls.CALLS} == by_values
    assert len({call.id for call in calls.CALLS}) == len(calls.CALLS)


@pytest.mark.parametrize("call", calls.CALLS, ids=lambda call: call.id)
def test_the_registry_gives_the_stated_answer(call):
    call.check(calls.expected(call))


@pytest.mark.parametrize("same_machine", [True, False])
@pytest.mark.parametrize("call", [calls.QUAP, calls.ULAM], ids=lambda call: call.id)
def test_the_comparison_notices_a_changed_cell(call, same_machine):
    right = calls.expected(call)
    calls.assert_agrees(call, right, same_machine=same_machine)
    for row, column, wrong in [
        (0, 0, CellError("#NUM!")),
        (2, 0, "other"),
        (2, 1, right[2][1] + right[2][2]),
    ]:
        got = copy.deepcopy(right)
        got[row][column] = wrong
        with pytest.raises(AssertionError):
            calls.assert_agrees(call, got, same_machine=same_machine)
