"""The mathematics of verifier.py, against answers that come from elsewhere."""

from decimal import Context, Decimal
from fractions import Fraction
from random import Random

import numpy as np
import pytest
import sympy

import refsvm
from refsvm import verifier
from tests.verifier import judges
from tests.verifier.judges import FAIL, PASS, UNDECIDED, ours


def test_a_decimal_is_read_as_the_nearest_float():
    random = Random(0)
    texts = [f"{random.uniform(-9, 9):.20f}e{random.randint(-330, 307)}" for _ in range(500)]
    ties = ["9007199254740993.0", "9007199254740995.0", f"{Decimal(5**1075):f}e-1075"]
    edges = ["-0.0", "1E+2", "0e99999999999999999999", "1e-99999999999999999999", "5e-324"]
    for text in [*texts, *ties, *edges, "1.7976931348623158e308", "2.2250738585072011e-308"]:
        assert verifier.nearest_float(text) == Fraction(float(text)), text


def test_irrational_numbers_lie_between_their_ends():
    verifier.DOWN.prec = verifier.UP.prec = 184  # An RBF certificate may have asked for more.
    random, context = Random(0), Context(prec=260)
    sizes = [Fraction(random.random() * 2 ** random.randint(-60, 11)) for _ in range(10)]
    for x in [Fraction(1, 3), Fraction(4), *sizes]:
        near = context.divide(x.numerator, x.denominator)
        root, decay = Fraction(context.sqrt(near)), Fraction(context.exp(near.copy_negate()))
        ours = verifier.sqrt(x), verifier.applied(Context.exp, -x)
        for found, truth in [
            (ours[0], root),
            (ours[1], decay),
            (verifier.log1p(x), Fraction(context.ln(context.add(1, near)))),
            (abs(x / -ours[0] * ours[1] - 1), x / root * decay + 1),
        ]:
            assert verifier.lower(found) <= truth <= verifier.upper(found)
            assert verifier.upper(found) - verifier.lower(found) < Fraction(1, 10**175)
    with pytest.raises(verifier.Undecided):
        assert verifier.sqrt(Fraction(2)) * verifier.sqrt(Fraction(2)) > 2


def test_semidefinite_matrices_are_told_from_those_a_hair_away():
    random, found = np.random.default_rng(0), []
    for _ in range(60):
        X = random.integers(-2, 3, (4, random.integers(1, 6))).astype(object)
        K = X @ X.T * 2 ** int(random.choice([0, 400]))
        K[2, 2] += int(random.integers(-1, 2))
        is_semidefinite = all(c >= 0 for c in sympy.Matrix(-K).charpoly().all_coeffs())
        try:
            verifier.require_semidefinite(K.tolist(), 400)
            found.append(True)
        except verifier.Undecided:
            found.append(False)
        assert found[-1] == is_semidefinite
    assert set(found) == {True, False}


def test_a_kernel_of_floats_with_repeated_rows_is_semidefinite_as_it_stands(tmp_path):
    x = np.r_[np.random.default_rng(0).normal(size=(40, 9)), np.zeros((2, 9))]
    K = np.exp(-(((x[:, None] - x) ** 2).sum(axis=2)))
    problem = refsvm.SoftMargin(K, np.arange(42) % 2, kernel=refsvm.Precomputed())
    document = judges.certificate_of(problem)
    assert not document.get("delta") and ours(document, tmp_path) == PASS
    document["problem"]["X"][41][41] = 1 - 2**-53
    assert ours(document, tmp_path) == UNDECIDED


def shifted(version, kind, K, y, alpha, delta, **problem):
    problem |= {"type": kind, "kernel": {"type": "precomputed"}, "X": K, "y": y}
    document = {"format_version": version, "kind": "optimum", "delta": delta}
    return document | {"problem": problem, "witness": {"alpha": alpha}}


@pytest.mark.parametrize(
    "kind, options",
    [
        (refsvm.HardMargin, {}),
        (refsvm.Hinge, {"lam": 0.01}),
        (refsvm.SoftMargin, {"C": 10**6}),
        (refsvm.SoftMargin, {"C": 0.1, "intercept": "penalized"}),
        (refsvm.SoftMargin, {"C": 3, "loss": "squared_hinge"}),
        (refsvm.Regression, {"C": 2}),
        (refsvm.Regression, {"C": 2, "loss": "squared_epsilon_insensitive", "intercept": "none"}),
    ],
)
def test_version_2_bounds_the_optimum_of_k_and_version_1_does_not(kind, options, tmp_path):
    X = np.array([[-2, 1], [-1, 0], [-1, -3], [1, 1], [2, -1], [3, 2]])
    problem = kind(X @ X.T, [-1, -1, -1, 1, 1, 1], kernel=refsvm.Precomputed(), **options)
    solution = refsvm.solve(problem, method="exact")
    truth, document = solution.objective.exact_lower, solution.certificate.to_dict()
    assert solution.objective.exact_upper == truth
    lower, upper = judges.proven_by(document | {"format_version": 2, "delta": 2**-40}, tmp_path)
    assert lower == truth <= upper < truth * (1 + Fraction(1, 10**9))
    assert judges.proven_by(document | {"format_version": 1, "delta": 2**-40}, tmp_path)[0] < truth


def test_version_2_holds_the_dual_maximum_of_a_kernel_that_is_not_semidefinite(tmp_path):
    """Under K the dual is 2 a + 2^-44 a^2, which is greatest at a = C. K + delta I is singular."""
    K = [[1, 1 + 2**-44], [1 + 2**-44, 1]]
    costs = {"C": 8, "loss": "hinge", "intercept": "free", "intercept_scaling": 1}
    document = shifted(2, "soft_margin", K, [-1, 1], [8, 8], 2**-44, **costs)
    maximum = 16 + Fraction(64, 2**44)
    assert ours(judges.claiming(document, maximum, maximum), tmp_path) == PASS
    assert ours(judges.claiming(document, 0, 16), tmp_path) == FAIL
    assert ours(judges.claiming(document | {"format_version": 1}, 16, 16), tmp_path) == PASS
    for delta in (0, 2**-45, -1, 1):
        assert ours(judges.claiming(document | {"delta": delta}, 0, 99), tmp_path) == UNDECIDED


def test_version_2_is_undecided_where_delta_could_outweigh_the_bound(tmp_path):
    K = [[1, 1], [1, 1]]
    costs = {"C": 2**42, "loss": "squared_hinge", "intercept": "free", "intercept_scaling": 1}
    for kind, problem in [("hard_margin", {}), ("soft_margin", costs)]:
        document = shifted(2, kind, K, [-1, 1], [1, 1], 2**-44, **problem)
        assert ours(judges.claiming(document, 0, 10**99), tmp_path) == UNDECIDED


@pytest.mark.parametrize("version, corner, expected", [(1, 1, FAIL), (2, 1, PASS), (2, 2, FAIL)])
def test_an_overlap_under_a_delta_holds_only_in_version_2(version, corner, expected, tmp_path):
    document = shifted(version, "hard_margin", [[1, 1], [1, corner]], [-1, 1], [1, 1], 2**-44)
    assert ours(document | {"kind": "not_separable"}, tmp_path) == expected
