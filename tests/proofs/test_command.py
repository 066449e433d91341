"""`refsvm prove`."""

from dataclasses import replace

import pytest

from refsvm import equations as eq
from refsvm._errors import RefsvmError
from refsvm._study import course, prove


def test_json_lists_every_claim(cli, claims, monkeypatch):
    monkeypatch.setattr(prove, "prove_all", lambda numbers: tuple(claims.values()))
    ran = cli("prove", "--json")
    assert ran.code == 0
    listed = [(each["id"], tuple(each["equations"]), each["status"]) for each in ran.json["claims"]]
    assert listed == [(claim.id, claim.equations, claim.status) for claim in claims.values()]


def test_numbers_choose_the_claims_and_state_them(cli):
    ran = cli("prove", 16, 31)
    assert ran.code == 0
    assert "proved      boundary-is-a-plane" in ran.out
    assert "fixed_size  three-points-are-not-separable" in ran.out
    assert "The dot product of the features (31) is the kernel (32)." in ran.out
    assert "weak-duality" not in ran.out


def test_a_wrong_equation_breaks_its_claims_and_the_exit_code(cli, monkeypatch):
    monkeypatch.setattr(eq, "dual_discriminant", lambda alpha, b, y, gram: alpha @ gram + b)
    ran = cli("prove", 16, "--json")
    assert ran.code == 1
    holds, broken = ran.json["claims"]
    assert (holds["status"], broken["status"]) == ("proved", "broken")
    assert "term by term" in broken["failure"]
    assert "term by term" in " ".join(cli("prove", 16).out.split())


def test_a_broken_claim_sets_the_exit_code_though_it_gives_no_reason(cli, claims, monkeypatch):
    silent = replace(claims["boundary-is-a-plane"], status=prove.Status.BROKEN, failure="")
    monkeypatch.setattr(prove, "prove_all", lambda numbers: (silent,))
    assert cli("prove").code == 1


@pytest.mark.parametrize("word", ["0", "35", "kkt"])
def test_a_number_that_is_no_equation_is_a_usage_error(cli, word):
    ran = cli("prove", word)
    assert ran.code == 2
    assert word in ran.err


def test_an_installed_package_uses_its_own_proofs(tmp_path, monkeypatch):
    monkeypatch.setattr(course, "_PACKAGE", tmp_path / "refsvm")
    with pytest.raises(RefsvmError, match="Reinstall"):
        course.bundled_folder("proofs")
    for folder in (tmp_path / "proofs", tmp_path / "refsvm" / "_bundled" / "proofs"):
        folder.mkdir(parents=True)
        assert course.bundled_folder("proofs") == folder
