"""Exported programs pass Stan's own compiler. `benchmarks.stan_export` runs them in CmdStan."""

import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import bayes_xl
from bayes_xl.errors import ModelError
from bayes_xl.immutable import immutable
from bayes_xl.language import parse
from bayes_xl.model import Model, Settings
from bayes_xl.model.export import stan_program
from bayes_xl.model.export.functions import FAMILIES
from bayes_xl.model.terms import Term
from bayes_xl.table import Table
from tests.model.export.constructs import DATA, MODELS
from tests.support import CASES, ROOT, load_case, program


def model_of(text, data=DATA, **settings):
    return Model(parse(text), Table.from_python(data), Settings(**settings))


def exported(text, data=DATA, **settings):
    model = model_of(text, data, **settings)
    return stan_program(model.resolved, model.lowering)


@pytest.fixture
def assert_valid(tmp_path):
    stanc = shutil.which("stanc", path=ROOT / ".cache/stan/bin/cmdstan/bin") or program("stanc")

    def check(stan):
        (tmp_path / "model.stan").write_text(stan.code, encoding="ascii")
        done = subprocess.run([stanc, "--info", tmp_path / "model.stan"], capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), stan.code
        declared = {
            name: (each["type"], each["dimensions"])
            for name, each in json.loads(done.stdout)["inputs"].items()
        }
        arrays = {name: np.array(values) for name, values in json.loads(json.dumps(stan.data)).items()}
        assert declared == {
            name: ("int" if a.dtype.kind == "i" else "real", a.ndim) for name, a in arrays.items()
        }

    return check


@pytest.mark.parametrize("name", CASES)
def test_each_reference_case(name, assert_valid):
    case = load_case(name)
    assert_valid(exported(case.model, case.data))


@pytest.mark.parametrize("name", MODELS)
def test_each_construct(name, assert_valid):
    assert_valid(exported(MODELS[name]))


def test_every_scalar_family_has_a_spelling():
    assert set(FAMILIES) == set(bayes_xl.distributions.FAMILIES) - {"dflat"}


def test_the_program_in_the_manual():
    data = {"height": [150, 160, 171], "weight": [40, 50, 61], "sex": ["m", "f", "m"]}
    page = (ROOT / "docs" / "stan.md").read_text(encoding="utf-8")
    model, code = (page.split(f"```{kind}\n")[1].split("```")[0] for kind in ("model", "stan"))
    fit = bayes_xl.ulam(model, data, iter=4000)
    assert fit.stan_code() == code
    assert fit.stan_data() == {"N": 3, "N_sex": 2, **data, "sex": [2, 1, 2]}


def test_a_sum_of_many_terms(assert_valid):
    assert_valid(exported(f"y ~ dnorm({' + '.join(f'b*x^{k}' for k in range(900))}, 1); b ~ dnorm(0, 1)"))


def test_a_label_stays_in_its_comment():
    code = exported("y ~ dnorm(a[g], 1); a[g] ~ dnorm(0, 1)").code
    assert "target" in code and not any("target" in line.partition("//")[0] for line in code.splitlines())


def test_the_options_that_change_a_model_reach_its_program():
    text = "y ~ dnorm(a, 1); a ~ dnorm(0, 1)"
    assert "real<lower=-1, upper=2.5> a;" in exported(text, constraints={"a": (-1, 2.5)}).code
    assert "y ~" not in exported(text, prior_only=True).code
    dropped = exported("y ~ dnorm(a*gappy, 1); a ~ dnorm(0, 1)", drop_missing=True)
    assert dropped.data["y"] == DATA["y"][np.isfinite(DATA["gappy"])].tolist()


def test_what_has_no_translation_is_refused_by_name():
    with pytest.raises(ModelError, match=r'Line 2.*"p", an ordered vector with bounds'):
        exported("y ~ dnorm(sum(p), 1)\nordered[2]:p ~ dbeta(2, 2)")


def test_a_new_kind_of_term_is_refused():
    @immutable(eq=False)
    class Novel(Term):
        pass

    model = model_of("y ~ dnorm(2*a, 1); a ~ dnorm(0, 1)")
    *others, line = model.resolved.sites
    mean = line.arguments["mean"]
    novel = Novel(mean.origin, operands=mean.operands)
    model.lowering._exprs[novel] = model.lowering.expr(mean)
    sites = (*others, replace(line, arguments={**line.arguments, "mean": novel}))
    with pytest.raises(ModelError, match=r'"2\*a" can\'t be exported'):
        stan_program(replace(model.resolved, sites=sites), model.lowering)
