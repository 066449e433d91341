"""Many parts in one pass prove nothing that each part alone refutes."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy.sparse import csr_array

import refsvm
from refsvm._search.together import passed_together, solved_together
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.exact_tier import ExactTier
from refsvm._trusted.bounds.enclosed import EnclosedProblem
from refsvm._trusted.bounds.optimum import enclose_optimum
from refsvm._trusted.bounds.parts import EnclosedParts, PartBounds, PartTerms
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.interval import interval_of
from refsvm._trusted.kernels import Gram

KERNELS = refsvm.Linear(), refsvm.RBF(gamma=0.3), refsvm.Polynomial(2, coef0=1)


def drawn(seed):
    """Uneven classes, so that parts are padded, with weights, offsets and each intercept."""
    rng = np.random.default_rng(seed)
    y = np.r_[0:4, rng.choice(4, 14, p=[0.5, 0.3, 0.1, 0.1])]
    X = rng.normal(size=(18, 2)) + y[:, None] + rng.choice([0, 10]) * (seed % 3 != 2)
    weight = np.r_[np.ones(4), rng.choice([0, 0.1, 1, 3], 14)]
    is_squared = seed % 4 == 3
    return (refsvm.OneVsRest if is_squared else refsvm.OneVsOne)(
        csr_array(X) if seed % 5 == 0 else X,
        y,
        C=[1, Fraction(1, 3)][seed % 2],
        kernel=KERNELS[seed % 3],
        sample_weight=weight,
        class_weight={1: 2.5},
        loss="squared_hinge" if is_squared else "hinge",
        intercept=["free", "free", "none", "penalized"][seed % 4],
    )


@pytest.mark.parametrize("seed", range(12))
def test_a_pass_holds_what_exact_arithmetic_proves_of_each_witness(seed):
    parts, rng = list(drawn(seed).parts.values()), np.random.default_rng(seed)
    terms = PartTerms.of([part._terms for part in parts])
    best = [refsvm.solve(part)._witness.alpha.astype(float) for part in parts]
    for noise in (0, 0.3):
        alphas = [alpha + noise * rng.normal(size=len(alpha)) for alpha in best]
        together = enclose_optimum(EnclosedParts(terms), Witness(terms.padded(alphas)))
        for line, (part, alpha) in enumerate(zip(parts, alphas, strict=True)):
            alone = enclose_optimum(
                EnclosedProblem(part._terms, ExactTier(), Gram()), Witness(alpha)
            )
            assert interval_of(alone.objective) in interval_of(together.objective[line, 0])


@pytest.mark.parametrize("seed", range(12))
def test_parts_that_pass_together_pass_alone_and_one_wrong_part_stops_them(seed):
    problem = drawn(seed)
    solutions = dict(solved_together(problem.parts, Fraction(1, 10**8)))
    assert len(solutions) > 1
    pairs = {key: (each.problem, each.model) for key, each in solutions.items()}
    reports = dict(passed_together(pairs, 2e-3))
    assert reports.keys() == pairs.keys()
    for key, report in reports.items():
        assert refsvm.check(*pairs[key], tol=report.achieved)
        assert refsvm.check(*pairs[key]).guarantee == report.guarantee
        assert refsvm.verify(solutions[key].certificate)
    key, (part, model) = next(reversed(pairs.items()))
    for wrong in (replace(model, coef=model.coef * 1.05), replace(model, b=model.b + 3)):
        assert refsvm.check(part, wrong, compare=False).verdict == "fail"
        assert not dict(passed_together(pairs | {key: (part, wrong)}, 2e-3))


def test_parts_on_other_rows_are_not_stacked():
    first, second = (refsvm.SoftMargin([[0], [x]], [0, 1])._terms for x in (1, 2))
    with pytest.raises(AssertionError):
        PartTerms.of([first, second])


def test_a_sum_along_a_line_counts_its_rounding():
    total = PartBounds(np.array([[1e16, 1, 1, 1, -1e16], [1, 2, 3, 4, 5]])).sum()
    assert 3 in interval_of(total[0, 0]) and 15 in interval_of(total[1, 0])
    with pytest.raises(OutOfReachError), np.errstate(all="ignore"):
        PartBounds(np.full((1, 2), 1e308)).sum()
