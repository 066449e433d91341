"""verifier.py and `refsvm.verify` share no code, and must give the same answers."""

import json
from fractions import Fraction
from pathlib import Path
from random import Random

import pytest

import refsvm
from tests.verifier import judges
from tests.verifier.judges import BAD_INPUT, FAIL, PASS, ours, theirs

STORED = sorted((Path(__file__).parents[1] / "formats" / "stored").glob("certificate-*.json"))
STRANGERS = [..., None, True, "1/2", "-3", "1/0", "1.5", "x", [], [1], {}, -1, 0, 2.0, 2**70]


@pytest.mark.parametrize("seed", range(42))
def test_both_pass_a_genuine_certificate_and_agree_on_its_edits(seed, tmp_path):
    random, problem = Random(seed), judges.problem_of(seed)
    finest = {"rtol": 1e-14} if isinstance(problem.kernel, refsvm.RBF) else {"method": "exact"}
    genuine = judges.certificate_of(problem, **random.choice([{}, {}, {"rtol": 1e-30}, finest]))
    assert ours(genuine, tmp_path) == theirs(genuine) == PASS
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
def test_both_pass_a_stored_certificate_and_refuse_the_same_malformed_ones(path, tmp_path):
    assert ours(path.read_bytes(), tmp_path) == PASS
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
