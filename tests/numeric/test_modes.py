"""In a floating-point mode that is not the standard one, a result is true or is refused."""

import json
from fractions import Fraction

import numpy as np
import pytest
from scipy.sparse import csr_array, lil_array

import refsvm
from refsvm._io.files import read_bytes
from refsvm._trusted.arithmetic import mode
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.arithmetic.bounds import FloatBounds, OutOfReachError
from refsvm._trusted.arithmetic.extended_tier import ExtendedTier
from refsvm._trusted.arithmetic.float_tier import FloatTier
from tests.numeric.conftest import FLUSHING, ROUNDING
from tests.scale.forcing import noisy

SUBNORMAL = 1e-320
LEAST_NORMAL = Fraction(1, 2**1022)


@pytest.mark.parametrize("name", FLUSHING | ROUNDING)
def test_floats_refuse_though_their_tier_was_made_before(in_mode, name):
    X, c = np.ones((2, 2)), FloatBounds.of(np.ones(2))
    uses = [FloatTier, lambda: c + c, lambda: c * 3, c.sum, c.sqrt, c.running_sum]
    for tier in FloatTier(), ExtendedTier():
        uses += [
            lambda tier=tier: tier.rows_times(X, None, c),
            lambda tier=tier: tier.times_rows(c, X, None),
            lambda tier=tier: tier.squared_lengths(X, None),
            lambda tier=tier: tier.rbf_times(X, X, c, 1.0),
        ]
    for use in uses:
        with in_mode(name), pytest.raises(OutOfReachError, match="floating-point mode"):
            use()


@pytest.mark.parametrize("name", FLUSHING | ROUNDING)
def test_rounding_goes_the_stated_way_and_prints_so(in_mode, name):
    sizes = [0, Fraction(1, 10**400), Fraction(2, 10**316), Fraction(1, 3), 10**23, 2**53 + 1]
    sizes += [LEAST_NORMAL * (1 + step * Fraction(1, 2**60)) for step in (-(2**10), -1, 0, 1)]
    for value in [sign * size for size in sizes for sign in (1, -1)]:
        with in_mode(name):
            interval = refsvm.Interval(value, value)
            ends, text = (interval.lower, interval.upper), str(interval)
        assert ends[0] <= value <= ends[1]
        assert text == f"[{ends[0]!r}, {ends[1]!r}]"


@pytest.mark.parametrize("name", FLUSHING)
def test_a_subnormal_is_found_wherever_it_is(in_mode, name):
    def holders(double, single):
        row = np.array([[1.0, double]])
        return [
            *(double, single, row, -row, row.astype(">f8"), row.astype(object), row.tolist()),
            *(np.array([single]), [1.0, single], csr_array(row), lil_array(row), {double: 1}),
            refsvm.Model.linear(row[0]),
        ]

    tiny = holders(SUBNORMAL, np.float32(1e-42))
    fine = holders(float(LEAST_NORMAL), np.finfo(np.float32).tiny) + holders(-0.0, np.float32(0))
    with in_mode(name):
        mode.require_readable(*fine, None, "text", Fraction(1, 10**320), np.arange(3))
        for holder in tiny:
            with pytest.raises(refsvm.UndecidedError, match="subnormal"):
                mode.require_readable(holder)


@pytest.mark.parametrize("name", FLUSHING)
def test_a_subnormal_is_converted_exactly_or_not_at_all(in_mode, name):
    sparse, truth = csr_array([[SUBNORMAL]]), exact.rational(SUBNORMAL)
    for convert in (lambda: exact.rational(SUBNORMAL), lambda: exact.rationals(sparse).item()):
        try:
            with in_mode(name):
                assert convert() == truth
        except refsvm.UndecidedError as error:
            assert "floating-point mode" in str(error)


X = np.array([[0.1, 0.3], [1.7, 0.2], [0.4, 1.9], [2.3, 2.1], [1.1, 0.7], [0.9, 1.3]])
Y = np.array([-1, 1, -1, 1, -1, 1])
SPARSE = csr_array([[0.0], [SUBNORMAL]])

SUBNORMAL_PROBLEMS = [
    lambda: refsvm.HardMargin([[0.0], [SUBNORMAL]], [0, 1]),
    lambda: refsvm.HardMargin(SPARSE, [0, 1]),
    lambda: refsvm.SoftMargin(X, Y, sample_weight=[1, 1, 1, 1, SUBNORMAL, 1]),
    lambda: refsvm.SoftMargin(X, Y, C=SUBNORMAL),
    lambda: refsvm.SoftMargin(X, Y, kernel=refsvm.RBF(gamma=SUBNORMAL)),
    lambda: refsvm.SoftMargin(X[:2], [0.0, SUBNORMAL]),
    lambda: refsvm.Regression(X[:2], [0.0, SUBNORMAL], epsilon=0),
]


def assert_undecided(call):
    try:
        report = call()
    except refsvm.UndecidedError as error:
        message = str(error)
    else:
        assert report.verdict == refsvm.Verdict.UNDECIDED
        message = str(report)
    assert "floating-point mode" in " ".join(message.split())
    assert "Mercer" not in message


@pytest.mark.parametrize("name", FLUSHING | ROUNDING)
@pytest.mark.parametrize("kernel", [refsvm.Linear(), refsvm.RBF(gamma=0.5)], ids=str)
def test_a_small_problem_is_still_solved_and_judged(in_mode, name, kernel):
    truth = refsvm.solve(refsvm.SoftMargin(X, Y, kernel=kernel), rtol=1e-40)
    earlier = refsvm.solve(truth.problem)
    wrong = refsvm.Model.from_dual(truth.problem, truth.alpha * Y / 2, 0)
    with in_mode(name):
        problem = refsvm.SoftMargin(X, Y, kernel=kernel)
        solution = refsvm.solve(problem)
        verdicts = [refsvm.check(problem, each).verdict for each in (earlier.model, wrong)]
        verdicts += [refsvm.verify(each.certificate).verdict for each in (solution, earlier)]
        found = [(each.objective, each.decision_bounds(X)) for each in (solution, earlier)]
        assert (earlier.w is None) == (solution.w is None)
    assert verdicts == ["pass", "fail", "pass", "pass"]
    least, most = truth.decision_bounds(X)
    for objective, (lower, upper) in found:
        assert objective.exact_lower <= truth.objective.exact_upper
        assert truth.objective.exact_lower <= objective.exact_upper
        assert np.all(lower <= most) and np.all(least <= upper)


@pytest.mark.parametrize("name", FLUSHING)
def test_an_optimum_among_the_subnormals_is_enclosed(in_mode, name):
    with in_mode(name):
        solution = refsvm.solve(refsvm.HardMargin([[0.0], [1e158]], [0, 1]))
        lower, upper = solution.objective.lower, solution.objective.upper
        assert refsvm.verify(solution.certificate)
    assert lower <= 2 / Fraction(1e158) ** 2 <= upper


@pytest.mark.parametrize("name", FLUSHING)
@pytest.mark.parametrize("build", SUBNORMAL_PROBLEMS)
def test_subnormal_data_is_undecided_whenever_the_problem_was_built(in_mode, name, build):
    problem = build()
    model = refsvm.Model.from_dual(problem, np.zeros(len(problem.y)), 0)
    with in_mode(name):
        assert_undecided(build)
        assert_undecided(lambda: refsvm.solve(problem))
        assert_undecided(lambda: refsvm.check(problem, model))


@pytest.mark.parametrize("name", FLUSHING)
def test_a_subnormal_in_a_model_or_a_certificate_is_undecided(in_mode, name):
    model, problem = refsvm.Model.linear([1.0, 0.0], SUBNORMAL), refsvm.SoftMargin(X, Y)
    with pytest.raises(refsvm.NotSeparableError) as caught:
        refsvm.solve(refsvm.HardMargin([[0.0], [0.0]], [0, 1]))
    forged = caught.value.certificate.to_dict()
    forged["problem"]["X"][1][0] = SUBNORMAL
    text, other = json.dumps(forged), SUBNORMAL_PROBLEMS[0]()
    assert refsvm.verify(text).verdict == "fail"
    with in_mode(name):
        assert_undecided(lambda: refsvm.check(problem, model))
        assert_undecided(lambda: model.predict(X))
        assert_undecided(lambda: refsvm.verify(text))
        assert_undecided(lambda: refsvm.verify(forged))
        assert_undecided(lambda: refsvm.verify(caught.value.certificate, problem=other))


@pytest.mark.parametrize("name", FLUSHING | ROUNDING)
def test_decimals_are_read_rightly_or_not_at_all(in_mode, name, tmp_path):
    certificate = refsvm.solve(refsvm.SoftMargin(X, Y), method="exact").certificate.to_json()
    (tmp_path / "tiny.txt").write_text("-1 1:0\n1 1:1e-320\n")
    with in_mode(name):
        assert_undecided(lambda: read_bytes(tmp_path / "tiny.txt"))
        if name in FLUSHING:
            assert refsvm.verify(certificate)
        else:
            assert_undecided(lambda: refsvm.verify(certificate))


@pytest.mark.parametrize("name", ["FTZ+DAZ", "up"])
def test_what_only_floats_could_prove_is_blamed_on_the_mode(in_mode, name):
    table = refsvm.SoftMargin(np.eye(60) + 1, np.arange(60) % 2, kernel=refsvm.Precomputed())
    solution = refsvm.solve(table)
    large = refsvm.SoftMargin(*noisy(2000, 2)[:2], kernel=refsvm.RBF(gamma=1))
    model = refsvm.Model.from_dual(large, large.y, 0)
    with in_mode(name):
        assert_undecided(lambda: refsvm.solve(table))
        assert_undecided(lambda: refsvm.check(table, solution.model))
        assert_undecided(lambda: refsvm.verify(solution.certificate))
        assert_undecided(lambda: refsvm.check(large, model))
