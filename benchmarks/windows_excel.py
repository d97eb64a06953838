"""The Windows add-in under Wine, timed in the COM client, without VBA's own time."""

import tempfile
from contextlib import ExitStack

from bayes_xl.functions import registry
from bayes_xl.hosts.excel.addin import UDF_MODULE
from bayes_xl.hosts.excel.waiting import ASKING, STILL_WORKING
from tests.hosts.excel import wire
from tests.hosts.excel.wine import ComClient, Windows


def packed(cells):
    """A range as VBA sends it, with its place if it has one."""
    found, at = wire.packed(cells), cells and cells.origin
    return (
        wire.array([*found["items"], at.sheet, {"long": at.row + 1}, {"long": at.column + 1}])
        if at
        else found
    )


def nested(value):
    if isinstance(value, list):
        return wire.array(list(map(nested, value)))
    return {"long": value} if type(value) is int else value


class Excel:
    def __enter__(self):
        with ExitStack() as stack:
            windows = stack.enter_context(Windows(stack.enter_context(tempfile.TemporaryDirectory())))
            windows.bayes_xl("install").check_returncode()
            self._server = ComClient(windows)
            dll, command = (self._server.setting("bayes_xl", "Excel", name) for name in ("Dll64", "Command"))
            assert self._server.load(dll)
            self._activation = dll.rpartition("\\")[2], command, 1
            self.call("DNORM", [])  # Python starts
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def call(self, name, arguments, reply=None):
        """The result's first cell, such as a fit's handle. `arguments` are as the registry takes them.

        `reply` answers questions about the workbook.
        """
        assert name in registry.functions()
        found = self._finish(name, wire.array([None, *map(packed, arguments)]), reply)
        return found["items"][0] if isinstance(found, dict) and "items" in found else found

    def time(self, name, arguments, repeats=1, reply=None):
        self._server.seconds()
        for _ in range(repeats):
            self.call(name, arguments, reply)
        return self._server.seconds() / repeats

    def time_analysis(self, name, inputs, reply=None):
        """Up to the report's file, whose sheets Excel then copies."""
        fields = [field.name for field in registry.analyses()[name].fields if field.name != "data"]
        answers = wire.array([name, *(packed(inputs.get(field)) for field in ("data", *fields))])
        self._server.seconds()
        found = self._finish("analyse", wire.array([answers, wire.array(["Sheet1"])]), reply)
        assert ".xlsx" in found, found
        return self._server.seconds()

    def _finish(self, entry, arguments, reply):
        while True:
            assert self._server.activate(*self._activation) is None
            found = self._server.call_udf(UDF_MODULE, entry, arguments)
            if not (isinstance(found, str) and found.startswith((STILL_WORKING, ASKING))):
                return found
            if found.startswith(ASKING):
                entry, arguments = "answer", nested([reply(found[1:].split("\0"), packed)])
            else:
                entry, arguments = "wait", wire.array([None])
