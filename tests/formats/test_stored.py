"""Files that released versions wrote. They are never edited, and every later version opens them."""

import json
from pathlib import Path

import pytest

import refsvm
from refsvm._io import certificate, model_json

STORED = Path(__file__).parent / "stored"

DECISIONS = {
    "model-v1-columns.json": ([1, 2], [1, -1, -37 / 23]),
    "model-v1-crammer-singer.json": ([1, 2], [-0.775, -0.075, 0.85]),
    "model-v1-hard-poly.json": ([1, 2], [2.754685977979593]),
    "model-v1-logistic-l1.json": ([1, 2], [4.588676435112468]),
    "model-v1-nu-rbf.json": ([1, 2], [0.5312658298748616]),
    "model-v1-nu-regression-bare.json": ([1, 2], [0.11700872075714931]),
    "model-v1-one-class.json": ([1, 2], [-0.544089101219458]),
    "model-v2-columns.json": ([1, 2], [1, -1, -37 / 23]),
    "model-v2-nu-rbf.json": ([1, 2], [0.5312658298748616]),
    "model-v1-one-vs-one.json": ([1, 2], [22 / 13, 439 / 401, -1 / 3]),
    "model-v1-regression-precomputed.json": ([1, 0, 0, 0, 0, 0], [1]),
    "model-v1-sparse-centres.json": ([1, 2], [1.9202305521805052]),
    "model-v1-weights-only.json": ([1, 2], [-7 / 6]),
}


@pytest.mark.parametrize("path", sorted(STORED.glob("certificate-*")), ids=lambda path: path.name)
def test_a_stored_certificate_verifies_and_loses_nothing(path):
    assert refsvm.verify(path)
    opened = certificate.parse_certificate(path.read_bytes(), path.name)
    assert opened.to_dict() == json.loads(path.read_bytes())


@pytest.mark.parametrize("path", sorted(STORED.glob("model-*")), ids=lambda path: path.name)
def test_a_stored_model_decides_as_it_did_and_loses_nothing(path):
    point, expected = DECISIONS[path.name]
    assert refsvm.load_model(path).decision_function([point]).ravel() == pytest.approx(expected)
    opened = model_json.parse_model(path.read_bytes(), path.name)
    stored = json.loads(path.read_bytes())
    if proof := stored.pop("certificate", None):
        assert opened.certificate.to_dict() == proof
        assert refsvm.verify(opened.certificate)
    again = json.loads(model_json.encode_model(opened))
    assert again.items() >= (stored | {"format_version": model_json.FORMAT_VERSION}).items()


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_model_still_finds_its_columns_and_its_proof(cli, tmp_path, version):
    (tmp_path / "new.csv").write_text("width,weight\n2,1\n0,6\n")
    ran = cli("predict", tmp_path / "new.csv", STORED / f"model-v{version}-columns.json", "--json")
    assert (ran.json["predictions"], ran.json["settled"]) == (["apple", "plum"], [True, True])


@pytest.mark.parametrize(
    ("kind", "newest"),
    [("certificate", certificate.NEWEST_VERSION), ("model", model_json.FORMAT_VERSION)],
)
def test_every_format_version_has_a_sample(kind, newest):
    for version in range(1, newest + 1):
        assert list(STORED.glob(f"{kind}-v{version}-*"))
