"""Time PyMC with nutpie. `benchmarks.sampler` runs this in the peer's interpreter; it prints JSON lines.

usage: python -m benchmarks.peer SHARED_FOLDER CASE...
"""

import functools
import json
import sys
import tempfile
import warnings
from pathlib import Path

import pandas as pd
import pymc as pm

from benchmarks import own_models, tuned_models


def main(shared, *names):
    sys.path.insert(0, str(Path(shared, "peers")))
    sys.dont_write_bytecode = True
    import nutpie_peer

    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            if model := (own_models.MODELS | tuned_models.MODELS).get(name):
                build, folder = functools.partial(model.build, pm), Path(scratch, name)
                folder.mkdir()
                pd.DataFrame(model.data()).to_csv(folder / "data.csv", index=False)
            else:
                build, folder = nutpie_peer.MODELS[name], Path(shared, "cases", name)
            print(json.dumps(nutpie_peer.measure(build, folder)), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
