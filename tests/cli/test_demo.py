import sys

import pytest
from sklearn.svm import SVC

OPTIMA = {"standardised": 26.52545516, "raw": 48.875725715}


def test_the_demo_judges_both_fits_against_the_known_optima(cli):
    ran = cli("demo", "--json")
    fits = {fit["features"]: fit for fit in ran.json["fits"]}
    assert ran.code == 0
    assert fits["standardised"]["verdict"] == "pass"
    for name, optimum in OPTIMA.items():
        assert list(fits[name]["optimum"].values()) == pytest.approx([optimum] * 2, rel=2e-8)
    # The raw fit is wrong today, but a later scikit-learn may get it right.
    excess = fits["raw"]["objective"]["lower"] / OPTIMA["raw"] - 1
    assert fits["raw"]["verdict"] == "fail" or excess < 0.01


def test_the_text_tells_what_was_measured(cli, monkeypatch):
    fit = SVC.fit
    monkeypatch.setattr(SVC, "fit", lambda self, X, y: fit(self.set_params(tol=1.5), X, y))
    ran = cli("demo")
    text = " ".join(ran.out.split())
    assert ran.code == 0
    assert "The standardised fit is proven wrong" in text
    assert "where 48.8757257" in text
    assert "PASS the model" not in text


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    ran = cli("demo")
    assert (ran.code, ran.out) == (2, "")
    assert "[sklearn]" in ran.err
