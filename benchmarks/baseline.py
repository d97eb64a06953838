"""Run Python on this checkout or on an earlier one, to time the two side by side.

Unpack an earlier one with `mkdir OLD && git archive COMMIT | tar -x -C OLD`.
"""

import os
import tempfile
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[1]


def environment(checkout, home):
    """Make Python import `checkout`, and keep its bytecode as an installation does, but outside it."""
    bytecode = os.path.join(tempfile.gettempdir(), "bayes_xl_bytecode")
    own = {"PYTHONPATH": str(checkout), "BAYES_XL_HOME": str(home), "PYTHONPYCACHEPREFIX": bytecode}
    return os.environ | own | {"PYTHONDONTWRITEBYTECODE": ""}
