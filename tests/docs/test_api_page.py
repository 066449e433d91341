import doctest
import importlib
import re

import pytest

import refsvm
from tests.docs.reading import ROOT
from tests.docs.running import LOOSELY

MODULES = "refsvm", "refsvm.estimators", "refsvm.lecture", "refsvm.testing"


def test_the_overview_of_the_api_has_every_public_name():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    names = {name for module in MODULES for name in importlib.import_module(module).__all__}
    assert names - set(re.findall(r"`(\w+)`", text)) == {"equations"}


@pytest.mark.parametrize("name", ["solve", "check", "check_fitted"])
def test_the_example_in_a_docstring_runs_alone(name):
    example = doctest.DocTestParser().get_doctest(getattr(refsvm, name).__doc__, {}, name, None, 0)
    failed, tried = doctest.DocTestRunner(verbose=False, optionflags=LOOSELY).run(example)
    assert tried and not failed
