"""The process that the add-in starts: `python -m bayes_xl.hosts.excel CLSID`."""

import atexit
import os
import sys
from types import ModuleType

from bayes_xl.hosts.warm_up import collect_rarely

# xlwings loads these if it can, for conversions that we don't use. The first cell would wait for them.
_UNUSED_LIBRARIES = ("pandas", "polars", "matplotlib", "plotly", "PIL")


def serve(clsid: str) -> None:
    # Excel's folder may be that of a stranger's workbook: load nothing from it, and don't lock it.
    os.chdir(sys.prefix)
    collect_rarely()
    _com_server().serve(clsid)


def _com_server() -> ModuleType:
    """xlwings' server, without what else its import does."""
    from win32com.client import gencache

    # It would generate wrappers for all of Excel, which the user's other pywin32 scripts would then get.
    gencache.EnsureModule = lambda *_, **__: None
    # None makes an import fail. The commercial part would look for a licence in the user's home folder.
    sys.modules.update(dict.fromkeys(("xlwings.pro", *_UNUSED_LIBRARIES)))  # type: ignore[arg-type]
    from xlwings import _xlwindows, com_server

    for name in _UNUSED_LIBRARIES:
        del sys.modules[name]
    # As Python ends, it would kill every Excel that shows no workbook, such as one still closing.
    atexit.unregister(_xlwindows.cleanup)
    return com_server


serve(sys.argv[1])
