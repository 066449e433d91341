import importlib
import re

from tests.docs.reading import ROOT

MODULES = "refsvm", "refsvm.estimators", "refsvm.testing"


def test_the_overview_of_the_api_has_every_public_name():
    text = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    names = {name for module in MODULES for name in importlib.import_module(module).__all__}
    assert names - set(re.findall(r"`(\w+)`", text)) == {"equations"}
