"""verifier.py and `refsvm.verify` share no code, and must give the same answers."""

import json
import re
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest

import refsvm
from tests.verifier import judges
from tests.verifier.judges import BAD_INPUT, FAIL, PASS, ours, theirs

STORED = sorted((Path(__file__).parents[1] / "formats" / "stored").glob("certificate-*.json"))
STRANGERS = [..., None, True, "1/2", "-3", "1/0", "1.5", "x", [], [1], {}, -1, 0, 2.0, 2**70]


@pytest.mark.parametrize("seed", range(36))
def test_both_pass_a_genuine_certificate_and_agree_on_its_edits(seed, tmp_path):
    random, problem = Random(seed), judges.problem_of(seed)
    finest = {"rtol": 1e-14} if isinstance(problem.kernel, refsvm.RBF) else {"method": "exact"}
    genuine = judges.certificate_of(problem, **random.choice([{}, {}, {"rtol": 1e-30}, finest]))
    assert ours(genuine, tmp_path) == theirs(genuine) == PASS
    if genuine.get("delta"):
        released = genuine | {"format_version": 1}
        assert ours(released, tmp_path) == theirs(released)
    for within in ("witness", "problem"):
        edited = judges.with_a_number_changed(genuine, random, within)
        assert ours(edited, tmp_path) == theirs(edited)


@pytest.mark.parametrize("seed", range(100, 130))
def test_both_draw_the_line_at_the_same_place_for_a_bad_witness(seed, tmp_path):
    """So the repair, the dual, the choice of b and the primal are the same in both."""
    random, document = Random(seed), judges.certificate_of(judges.problem_of(seed))
    document = judges.with_a_number_changed(document, random, "witness")
    if document["kind"] != "optimum":
        assert ours(document, tmp_path) == theirs(document)
        return
    try:
        lower, upper = judges.proven_by(document, tmp_path)
    except refsvm.verifier.Unsupported:
        assert theirs(judges.claiming(document, 0, 10**99)) == FAIL
        return
    hair = upper / 2**120 or Fraction(1, 2**120)
    for below, above, expected in [(-1, 1, PASS), (1, 1, FAIL), (-1, -1, FAIL)]:
        edited = judges.claiming(document, lower + below * hair, upper + above * hair)
        assert ours(edited, tmp_path) == theirs(edited) == expected


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_a_stored_certificate_passes(path, tmp_path):
    assert ours(path.read_bytes(), tmp_path) == PASS


@pytest.mark.parametrize(
    "path",
    [pytest.param(path, marks=[pytest.mark.slow] * ("v3" in path.stem)) for path in STORED],
    ids=lambda path: path.stem,
)
def test_both_refuse_the_same_malformed_certificates(path, tmp_path):
    document, random, codes = json.loads(path.read_text()), Random(path.name), set()
    for place in judges.places(document):
        if all(key == 0 or isinstance(key, str) for key in place):
            for stranger in random.sample(STRANGERS, 2):
                edited = judges.replaced(document, place, stranger)
                codes.add(code := ours(edited, tmp_path))
                assert code == theirs(edited), (place, stranger)
            if isinstance(judges.at(document, place), dict):
                edited = judges.replaced(document, (*place, "note"), None)
                assert ours(edited, tmp_path) == theirs(edited) == BAD_INPUT
    assert BAD_INPUT in codes and len(codes) > 1


@pytest.mark.parametrize(
    "X, y",
    [
        ([[0.1, 0], [-5e-324, 2**53 + 1]], ["é", "1/2"]),
        ([["1/3", 1 / 3], [-(10**400), f"-1/{10**400}"]], [True, 0.1]),
        (
            {"columns": 2**31, "indptr": [0, 1, 3], "indices": [7, 0, 9], "data": [0, -1.5, 3]},
            [2**63, -1.0],
        ),
    ],
)
def test_both_report_the_same_digest(X, y, tmp_path, capsys):
    problem = {"type": "hard_margin", "kernel": {"type": "linear"}, "X": X, "y": y}
    document = {"format_version": 1, "kind": "not_separable", "witness": {"alpha": [1, 1]}}
    assert ours(document | {"problem": problem}, tmp_path) == FAIL
    (digest,) = re.findall(r"\b[0-9a-f]{64}\b", capsys.readouterr().out)
    assert digest in str(refsvm.verify(document | {"problem": problem}))
