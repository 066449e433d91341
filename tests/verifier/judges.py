"""Certificates of every kind, edits of them, and the exit codes that the two verifiers give."""

import copy
import json
from fractions import Fraction

import numpy as np
from scipy.sparse import csr_array

import refsvm
from refsvm import verifier
from tests.problems import awkward_problem

PASS, FAIL, BAD_INPUT, UNDECIDED = range(4)


def ours(document, folder):
    path = folder / "certificate.json"
    path.write_bytes(document if isinstance(document, bytes) else json.dumps(document).encode())
    return verifier.main([str(path)])


def theirs(document):
    try:
        report = refsvm.verify(
            document if isinstance(document, bytes) else json.dumps(document).encode()
        )
    except refsvm.InputError:
        return BAD_INPUT
    return {"pass": PASS, "fail": FAIL, "undecided": UNDECIDED}[report.verdict]


def problem_of(seed):
    """One in three has what `awkward_problem` lacks: classes, sparse rows or a rounded kernel."""
    if seed % 3:
        return awkward_problem(seed, mild=seed % 3 == 1)
    random = np.random.default_rng(seed)
    pick = lambda *options: options[random.integers(len(options))]  # noqa: E731
    X = random.normal(size=(9, 3)) * (random.random((9, 3)) < 0.8)
    y = np.resize(pick(["b", "a", "é"], [2, -1, 0.5], [7, 3]), 9)
    if seed % 2:
        X, kernel = X @ X.T, refsvm.Precomputed()
        kind = pick("family", "family", "regression", "hard")
    else:
        X, kind = csr_array(X), "family"
        kernel = pick(refsvm.Linear(), refsvm.RBF(sigma=3), refsvm.Polynomial(2, coef0=0.1))
    if kind == "hard":
        return refsvm.HardMargin(X, X[0] > np.median(X[0]), kernel=kernel)
    shared = {
        "C": pick(Fraction(1, 3), 50),
        "kernel": kernel,
        "sample_weight": pick(None, np.r_[0, random.random(8)]),
        "intercept": pick("free", "free", "none", "penalized"),
    }
    squared = pick("", "squared_")
    if kind == "regression":
        loss = f"{squared}epsilon_insensitive"
        return refsvm.Regression(X, random.normal(size=9), loss=loss, **shared)
    weights = pick(None, "balanced", {y[0].item(): 2.5})
    family = pick(refsvm.OneVsOne, refsvm.OneVsRest)
    return family(X, y, loss=f"{squared}hinge", class_weight=weights, **shared)


def certificate_of(problem, **options):
    try:
        return refsvm.solve(problem, **options).certificate.to_dict()
    except refsvm.NotSeparableError as error:
        return error.certificate.to_dict()
    except refsvm.UndecidedError as error:  # A delta sets a floor to the width.
        return error.solution.certificate.to_dict()


def places(value, path=()):
    """The path to every value within a document."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def at(document, path):
    for key in path:
        document = document[key]
    return document


def replaced(document, path, value):
    """A copy with another value at the path, or, for `...`, with none."""
    document = copy.deepcopy(document)
    if value is ...:
        del at(document, path[:-1])[path[-1]]
    else:
        at(document, path[:-1])[path[-1]] = value
    return document


def with_a_number_changed(document, random, within):
    numbers = [path for path in places(document) if path[0] == within]
    numbers = [path for path in numbers if isinstance(at(document, path), float)]
    if not numbers:
        return document
    path = random.choice(numbers)
    old = at(document, path)
    return replaced(document, path, random.choice([0.0, -old, old * 1.001, old + 1, old * 40]))


def claiming(document, lower, upper):
    return document | {"objective": {"lower": str(lower), "upper": str(upper)}}


def parts_of(document, folder):
    """The certificate as verifier.py reads it, and each part with what the file gives for it."""
    (folder / "parts.json").write_text(json.dumps(document))
    certificate = verifier.load(str(folder / "parts.json"))
    return certificate, verifier.admitted_parts(certificate)


def proven_by(document, folder):
    """The exact ends that verifier.py gets from the witness."""
    certificate, parts = parts_of(document, folder)
    is_about_k = certificate["format_version"] > 1
    found = [verifier.Optimum(part, given["optimum"], is_about_k) for part, given in parts]
    assert {type(end) for each in found for end in (each.lower, each.upper)} == {Fraction}
    scale = 2 * certificate["problem"].get("lam", Fraction(1, 2))
    return scale * sum(each.lower for each in found), scale * sum(each.upper for each in found)
