"""`refsvm check --certificate`, on the files of LIBSVM and LIBLINEAR."""

import json

import pytest

from refsvm import verifier
from tests.saved.conftest import sample


@pytest.mark.parametrize(
    "trainer, options", [("svm", "-t 0"), ("svm", "-t 2"), ("liblinear", "-s 3 -B 1 -e 1e-4")]
)
@pytest.mark.parametrize("C, verdict", [(1, "pass"), (4, "fail")])
def test_a_verdict_is_proven_again_and_a_false_one_is_not(
    trainer, options, C, verdict, request, cli, write, tmp_path
):
    data, proof = write("train", *sample(0, n=24)), tmp_path / "proof.json"
    model = request.getfixturevalue(f"{trainer}_train")(data, options)
    ran = cli("check", data, model, "-C", C, "--certificate", proof, "--no-compare", "--json")
    document = json.loads(proof.read_text())
    assert ran.json["verdict"] == document["verdict"] == verdict
    assert cli("verify", proof, "--data", data).code == verifier.main([str(proof)]) == 0
    (function,) = document["model"]
    other = {"pass": "fail", "fail": "pass"}[verdict]
    for change in [{"verdict": other}, {"model": [function | {"b": function["b"] + 0.1}]}]:
        proof.write_text(json.dumps(document | change))
        assert cli("verify", proof).code == verifier.main([str(proof)]) == 1


def test_a_certificate_replaces_no_other_kind_of_file(cli, write, svm_train):
    data, notes = write("train", *sample(0)), write("notes.txt", "mine")
    ran = cli("check", data, svm_train(data), "-C", 1, "--certificate", notes)
    assert ran.code == 2 and notes.read_text() == "mine"


def test_where_there_is_no_verdict_it_says_that_none_was_written(cli, write, svm_train, tmp_path):
    data, proof = write("train", *sample(0)), tmp_path / "proof.json"
    ran = cli("check", data, svm_train(data, "-t 1 -r -1"), "-C", 1, "--certificate", proof)
    assert ran.code == 3 and "No certificate was written" in ran.out and not proof.exists()
