"""A proof is about the very numbers that were given, and those cannot change afterwards."""

import copy
import pickle
from fractions import Fraction

import numpy as np
import pytest
from scipy.sparse import coo_array, csr_array

import refsvm
from refsvm import InputError, OneVsOne, SoftMargin, solve, verify
from tests.problems import overlapping

X, Y = overlapping(rows=12)
BIG = 2**53


@pytest.mark.parametrize(
    "made", [lambda p: p, copy.deepcopy, lambda p: pickle.loads(pickle.dumps(p))]
)
def test_a_problem_cannot_be_edited(made):
    weights, rows = {-1: 2}, csr_array(X * (X > 0))
    problem = made(SoftMargin(rows, Y, class_weight=weights, sample_weight=np.ones(12)))
    before = solve(problem).certificate.to_json()
    weights[-1], rows.data[:] = 5, 7
    with pytest.raises(TypeError):
        problem.class_weight[1] = 9
    for array in (problem.X.data, problem.X.indices, problem.y, problem.sample_weight):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 1
    problem.X.data = problem.X.data * 2
    problem.X.resize((12, 5))
    assert solve(problem).certificate.to_json() == before


@pytest.mark.parametrize(
    "y", [[1, 2**63, 2**63 + 1], [0.5, BIG, BIG + 1], [-1, 10**30, 10**30 + 1]]
)
def test_distinct_labels_stay_distinct(y):
    solution = solve(OneVsOne([[0], [1], [2]], y))
    assert solution.model.predict([[0], [1], [2]]).tolist() == y
    assert verify(solution.certificate.to_json(), problem=solution.problem)


def test_a_label_that_numpy_would_shorten_is_refused():
    with pytest.raises(InputError, match="NUL"):
        SoftMargin([[0], [1], [2]], ["a", "a\0", "b"])


@pytest.mark.parametrize("second", [BIG + 1, f"{2 * BIG + 1}/2"])
def test_a_sparse_matrix_in_a_certificate_is_not_rounded(second):
    X = {"columns": 1, "indptr": [0, 1, 2], "indices": [0, 0], "data": [BIG, second]}
    problem = {"type": "hard_margin", "kernel": {"type": "linear"}, "y": [-1, 1], "X": X}
    stored = {"format_version": 1, "kind": "not_separable", "witness": {"alpha": [1, 1]}}
    assert verify(stored | {"problem": problem}).verdict == "fail"


@pytest.mark.parametrize("kind", [np.int64, np.uint64])
def test_sparse_integers_are_kept_or_refused(kind):
    entries = np.array([BIG, BIG + 1], kind), ([0, 1], [0, 0])
    assert SoftMargin(coo_array(entries), [0, 1]).X[1, 0] == BIG + 1
    with pytest.raises(InputError, match="would round"):
        SoftMargin(coo_array(entries, shape=(2, 10**9)), [0, 1])


@pytest.mark.parametrize("key", ['"objective":', '"C":', '"alpha":'])
def test_a_repeated_key_is_refused_at_any_depth(key):
    text = solve(SoftMargin(X, Y)).certificate.to_json()
    with pytest.raises(InputError, match=f"{key[:-1]} is repeated"):
        verify(text.replace(key, f"{key}null,{key}"))


def test_the_total_length_of_fractions_is_limited():
    stored = solve(SoftMargin(X, Y)).certificate.to_dict()
    stored["witness"]["alpha"] = [f"1/{'9' * 20_000}{k}7" for k in range(12)]
    with pytest.raises(InputError, match="common denominator has over 100,000 digits"):
        verify(stored)
    stored["problem"]["X"] = [["9" * 99_000] * 3] * 12
    with pytest.raises(InputError, match="over 3,000,000 digits"):
        verify(stored)


def test_a_certificate_is_tied_to_its_problem_however_that_is_spelled():
    certificate = solve(SoftMargin(X, Y, C=2)).certificate
    same = SoftMargin(csr_array(X), Y * 1.0, sample_weight=np.full(12, 2), intercept_scaling=3)
    report = verify(certificate, problem=same)
    assert report and "data: 12 x 2, sha256 " in repr(report)
    assert report.notes[0] == verify(solve(same).certificate).notes[0]


NUDGED = X.astype(object)
NUDGED[7, 1] = Fraction(X[7, 1]) + Fraction(1, 10**30)
OTHERS = {
    "row 7 has another value in column 1": SoftMargin(NUDGED, Y, C=2),
    "row 0 has y = 1": SoftMargin(X, -Y, C=2),
    "the data is 11 x 2": SoftMargin(X[:11], Y[:11], C=2),
    "digits not shown": SoftMargin(X, Y, C=np.nextafter(2, 3)),
    "weight": SoftMargin(X, Y, C=2, class_weight={1: 3}),
    "RBF": SoftMargin(X, Y, C=2, kernel=refsvm.RBF(gamma=1)),
    "hinge^2": SoftMargin(X, Y, C=2, loss="squared_hinge"),
    "no intercept": SoftMargin(X, Y, C=2, intercept="none"),
    "0.25 * |w|^2": refsvm.Hinge(X, Y, lam=0.25),
    "pair": OneVsOne(X, Y, C=2),
}


@pytest.mark.parametrize("words", OTHERS)
def test_a_certificate_fails_for_any_other_problem(words):
    report = verify(solve(SoftMargin(X, Y, C=2)).certificate, problem=OTHERS[words])
    (finding,) = report.findings
    assert (report.verdict, finding.code) == ("fail", "other_problem") and words in finding.message


def test_the_command_ties_a_certificate_to_a_data_file(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    solve(SoftMargin([[0.1, 0], [2, 0]], ["1", "2"])).certificate.save("proof.json")
    files = {"a.csv": "x,z,label\n0.1,0,1\n2,0,2\n", "b.svm": "1 1:0.1\n2 1:2\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        assert cli("verify", "proof.json", "--data", name).code == 0
        (tmp_path / name).write_text(text.replace("0.1", "0.11"))
        ran = cli("verify", "proof.json", "--data", name)
        assert ran.code == 1 and "row 0 (line " in ran.out


def test_data_that_may_count_from_0_is_not_failed(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    solve(SoftMargin([[0, 0.5], [0, 2]], [1, 2])).certificate.save("proof.json")
    (tmp_path / "rows").write_text("1 1:0.5\n2 1:2\n")
    words = ["verify", "proof.json", "--data", "rows"]
    assert "--first-index 0" in cli(*words).err
    assert [cli(*words, "--first-index", first).code for first in (0, 1)] == [0, 1]
