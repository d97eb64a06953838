"""Kernels give what their Python gives, and later processes run them without numba."""

import math
import os
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest
from scipy import special

from bayes_xl.engines import jit
from bayes_xl.engines.jit import inner, kernel


class Line(NamedTuple):
    slope: float
    offsets: np.ndarray


@inner
def _height(line, x, at):
    return line.slope * x + line.offsets[at]


def weighted_sum(line, table, flags, rng):
    total = 0.0
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            total += _height(line, table[i, j], j) * (flags[0] + flags[1]) + rng.standard_normal()
    return total


@pytest.mark.parametrize("layout", [np.array, np.transpose, lambda table: table[::-1, ::2]])
def test_a_kernel_reads_every_kind_of_argument(layout):
    given = Line(-0.25, np.arange(4, dtype=np.int32)), layout(np.arange(12.0).reshape(3, 4)), (True, -3)
    ours, theirs = np.random.default_rng(1), np.random.default_rng(1)
    assert kernel(weighted_sum)(*given, ours) == pytest.approx(weighted_sum(*given, theirs))
    assert ours.random() == theirs.random()


def test_the_functions_that_vectorise():
    @kernel
    def fill(x, out):
        for i in range(len(x)):
            out[0, i], out[1, i], out[2, i] = jit.exp(x[i]), jit.log(x[i]), jit.log1p(x[i])
            out[3, i], out[4, i], out[5, i] = jit.lgamma(x[i]), jit.larger(x[i], 1), jit.smaller(x[i], 1)
            out[6, i] = jit.expm1(x[i])

    x, out = np.geomspace(1e-9, 700, 99), np.empty((7, 99))
    assert fill(x, out) is None
    expected = [np.exp(x), np.log(x), np.log1p(x), special.gammaln(x), np.maximum(x, 1), np.minimum(x, 1)]
    np.testing.assert_allclose(out, [*expected, np.expm1(x)], rtol=1e-14)


def test_a_failing_kernel_raises():
    @kernel
    def count(step):
        return len(range(0, 10, step))

    assert count(3) == 4
    with pytest.raises(RuntimeError):
        count(0)


def run_script(folder, body):
    """Run a kernel that calls a function with this body in another file. Say whether numba was needed."""
    imports = "import math, sys\nfrom bayes_xl.engines.jit import inner, kernel\n"
    (folder / "other.py").write_text(f"{imports}@inner\ndef f(x): return {body}", "utf-8")
    script = "import other\n@kernel\ndef g(x): return other.f(x)\nprint(g(0.5), 'numba' in sys.modules)"
    (folder / "script.py").write_text(imports + script, "utf-8")
    environment = os.environ | {"XDG_CACHE_HOME": str(folder / "home")}
    value, compiled = subprocess.check_output([sys.executable, folder / "script.py"], env=environment).split()
    return float(value), compiled == b"True"


def test_a_file_serves_until_it_is_damaged_or_outdated(tmp_path):
    assert run_script(tmp_path, "math.exp(x)") == (math.exp(0.5), True)
    assert run_script(tmp_path, "math.exp(x)") == (math.exp(0.5), False)
    (file,) = tmp_path.rglob("*.kernel")
    file.write_bytes(file.read_bytes()[:-100])
    assert run_script(tmp_path, "math.exp(x)") == (math.exp(0.5), True)
    for _ in range(2):  # this function is in numba's own library
        assert run_script(tmp_path, "math.gamma(x)") == (pytest.approx(math.gamma(0.5)), True)


def test_a_file_is_outdated_by_a_constant_that_its_kernel_imports(tmp_path):
    for text in ("2", "30"):
        (tmp_path / "constants.py").write_text(f"FACTOR = {text}", "utf-8")
        assert run_script(tmp_path, "FACTOR * x\nfrom constants import FACTOR") == (int(text) / 2, True)


@pytest.mark.parametrize("is_home_writable", [True, False])
def test_kernels_work_where_their_folder_is_not_writable(tmp_path, is_home_writable):
    """A file in a folder's place stops root too."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").mkdir() if is_home_writable else (tmp_path / "home").touch()
    assert run_script(tmp_path, "2 * x") == (1, True)
    if sys.platform == "linux":
        assert any(tmp_path.rglob("*.kernel")) == is_home_writable


def test_a_second_process_samples_without_numba():
    script = "import sys, bayes_xl; bayes_xl.ulam('x ~ dlogis(0, 1)'); print('numba' in sys.modules)"
    answers = [subprocess.check_output([sys.executable, "-c", script]).strip() for _ in range(2)]
    assert answers[1] == b"False"
