"""ULAM against PyMC with nutpie: time to a first answer, and effective draws a second.

usage: python -m benchmarks.sampler --peer-python PATH [--peer-cache DIR] [--peer-results FILE] [CASE...]

Both sides run 4 chains and keep 1,000 draws of each. Our time is the whole `bayes_xl.ulam` call with its
diagnostics. ESS is ArviZ's smallest bulk ESS over the parameters, from the median of three seeds.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from arviz_stats.base import array_stats

import bayes_xl
from bayes_xl import api, native
from bayes_xl.engines import elements
from bayes_xl.engines.standards import USABLE_ESS
from bayes_xl.table import Table
from benchmarks import own_models, tuned_models
from tests.support import ROOT, SHARED, load_case

PEER_CASES = "heights chimps frogs salamanders wells radon diamonds contraception_slopes trolley".split()  # noqa: SIM905
GROUPS = {
    "reference cases": PEER_CASES,
    "models tuned to": tuned_models.MODELS,
    "models not tuned to": own_models.MODELS,
}
SOONER, FASTER, LEAST_FASTER = 20, 10, 2


def model_and_data(name):
    if model := (own_models.MODELS | tuned_models.MODELS).get(name):
        return model.text, model.data()
    case = load_case(name)
    return case.model, case.data


def timed(text, data, seed):
    start = time.perf_counter()
    bayes_xl.ulam(text, data, seed=seed)
    return time.perf_counter() - start


def least_ess_and_gradients(text, data, seed):
    """Of the same draws as the timed call's."""
    fit = api.fit("ulam", text, Table.from_python(data), seed=seed)
    draws = elements.flatten(fit.model.parameters, fit.values)
    draws = draws[:, np.ptp(draws, axis=0) > 1e-12].reshape(fit.chains, fit.options.kept, -1)
    return array_stats.ess(draws, chain_axis=0, draw_axis=1).min(), fit.sampling.evaluations


def measure(name):
    text, data = model_and_data(name)
    compiled = native.compilations()
    first_s = timed(text, data, seed=1)
    if native.compilations() == compiled:
        raise RuntimeError(f"{name} found its machine code in a cache, so it wasn't timed as a new model")
    runs = [(timed(text, data, seed), *least_ess_and_gradients(text, data, seed)) for seed in (1, 2, 3)]
    seconds, ess, gradients = sorted(runs, key=lambda run: run[1] / run[0])[1]
    return {"first_s": first_s, "ess_per_s": ess / seconds, "gradients_per_ess": gradients / ess}


def peer_figures(python, cache, saved, names):
    if python:
        command = [python, "-m", "benchmarks.peer", str(SHARED), *names]
        # PyTensor keeps compiled code on disk, and with that of an earlier run no model would be new.
        with tempfile.TemporaryDirectory() as empty:
            environment = os.environ | {"PYTENSOR_FLAGS": f"base_compiledir={cache or empty}"}
            text = subprocess.check_output(command, cwd=ROOT, env=environment, encoding="utf-8")
        if saved:
            saved.write_text(text, encoding="utf-8")
    else:
        text = saved.read_text(encoding="utf-8")
    return {row["case"]: row for row in map(json.loads, text.splitlines())}


def compare(title, names, peer):
    print(f"\n{title:22} first s  peer s  sooner    ESS/s   peer ESS/s  faster  gradients/ESS")
    sooner, faster = [], []
    for name in names:
        ours, theirs = measure(name), peer[name]
        if theirs["min_ess"] < USABLE_ESS:
            print(f"{name:22} {ours['first_s']:7.3f} left out: the peer's ESS is {theirs['min_ess']:.0f}")
            continue
        their_first_s = theirs["compile_s"] + theirs["sample_s"]
        sooner.append(their_first_s / ours["first_s"])
        faster.append(ours["ess_per_s"] / theirs["ess_per_s"])
        print(
            f"{name:22} {ours['first_s']:7.3f} {their_first_s:7.1f} {sooner[-1]:6.0f}x",
            f"{ours['ess_per_s']:8,.0f} {theirs['ess_per_s']:12,.0f} {faster[-1]:6.1f}x",
            f"{ours['gradients_per_ess']:14.1f}",
        )
    if not sooner:
        return
    print(f"a new model: {geometric_mean(sooner):.0f}x sooner (geometric mean; target {SOONER}x)")
    print(f"ESS a second: {geometric_mean(faster):.1f}x (geometric mean; target {FASTER}x)", end=", ")
    print(f"least {min(faster):.1f}x (target {LEAST_FASTER}x)")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", default=[name for group in GROUPS.values() for name in group])
    parser.add_argument("--peer-python", help="a Python 3.12 with pymc and nutpie")
    parser.add_argument("--peer-cache", help="keep the peer's compiled code here, for a second run to find")
    parser.add_argument("--peer-results", type=Path, help="written with --peer-python, and read without it")
    arguments = parser.parse_args()
    if not (arguments.peer_python or arguments.peer_results):
        parser.error("give --peer-python, or --peer-results from an earlier run")
    peer = peer_figures(arguments.peer_python, arguments.peer_cache, arguments.peer_results, arguments.cases)
    bayes_xl.ulam("x ~ dlogis(0, 1)")  # imports, and numba's code, which no model changes
    for title, group in GROUPS.items():
        if names := [name for name in arguments.cases if name in group]:
            compare(title, names, peer)


if __name__ == "__main__":
    main()
