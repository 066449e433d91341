"""Each mistake is made on purpose, and must be the first cause named."""

import numpy as np
import pytest

import refsvm
from refsvm import RBF, Model, MulticlassModel, Polynomial, Regression, SoftMargin

N = 40
RNG = np.random.default_rng(5)
X = RNG.normal(size=(N, 3)) * [1, 3, 0.5] + [2, -1, 1]
TARGET = X @ [1, 0.3, -1] + RNG.normal(size=N) + 2
Y = np.where(TARGET > 3, 1, -1)
THREE = np.digitize(TARGET, np.quantile(TARGET, [0.2, 0.6]))
WEIGHT = np.where(Y > 0, 0.2, 3) * RNG.uniform(0.5, 2, N)
STANDARD = (X - X.mean(axis=0)) / X.std(axis=0)


def handed_over(problem, source, form="dual", scale=1, b=lambda b: b):
    """The optimum of `source`, as a model for `problem`."""
    if hasattr(problem, "parts"):
        parts = {
            key: handed_over(part, source.parts[key], form, scale, b)
            for key, part in problem.parts.items()
        }
        return MulticlassModel.from_parts(problem, parts)
    solution = refsvm.solve(source)
    if form == "w":
        return Model.linear(scale * solution.w, b(solution.model.b))
    return Model.from_dual(problem, scale * solution._coef, b(solution.model.b))


def diagnosis(problem, model):
    report = refsvm.check(problem, model)
    assert report.verdict == "fail"
    return report.diagnosis


def proven(problem, model):
    return [each.code for each in diagnosis(problem, model) if each.tested]


KINDS = {
    "binary": (SoftMargin, Y, "squared_hinge"),
    "regression": (Regression, TARGET, "squared_epsilon_insensitive"),
    "ovr": (refsvm.OneVsRest, THREE, "squared_hinge"),
    "ovo": (refsvm.OneVsOne, THREE, "squared_hinge"),
}
MISTAKES = [
    (["c_scaled"], {}, {"C": 0.0123}),
    (["squared_loss"], {}, {"loss": "squared"}),
    (["unsquared_loss"], {"loss": "squared"}, {}),
    (["penalized_intercept"], {}, {"intercept": "penalized", "intercept_scaling": 0.2}),
    (["no_intercept"], {}, {"intercept": "none"}),
    (["free_intercept"], {"intercept": "none"}, {}),
    (["ignored_weights"], {"sample_weight": WEIGHT}, {}),
    (["squared_loss", "penalized_intercept"], {}, {"loss": "squared", "intercept": "penalized"}),
    (["squared_loss", "c_scaled"], {}, {"loss": "squared", "C": 0.003}),
    (["standardized"], {}, {"X": STANDARD}),
]


@pytest.mark.parametrize(
    ("kind", "form"),
    [("binary", "dual"), ("binary", "w"), ("regression", "dual"), ("ovr", "w"), ("ovo", "dual")],
)
@pytest.mark.parametrize(("codes", "asked", "solved"), MISTAKES, ids=[m[0][-1] for m in MISTAKES])
def test_another_problem_is_named(kind, form, codes, asked, solved):
    build, y, squared = KINDS[kind]

    def problem(changes):
        loss = {"loss": squared} if "loss" in changes else {}
        return build(**{"X": X, "y": y, "C": 0.5} | changes | loss)

    assert proven(problem(asked), handed_over(problem(asked), problem(solved), form)) == codes


@pytest.mark.parametrize(
    ("C", "name"),
    [(3 / N, "C/n"), (6, "2C"), (1.5, "C/2"), (3 * N, "nC"), (1 / 6, "1/(2C)"), (0.7, "C = 0.7,")],
)
def test_c_is_named_for_its_slip(C, name):
    problem = SoftMargin(X, Y, C=3, kernel=RBF(gamma=0.05))
    model = handed_over(problem, SoftMargin(X, Y, C=C, kernel=problem.kernel))
    (cause,) = diagnosis(problem, model)
    assert f"for {name}" in cause.message


def test_each_pair_may_divide_c_by_its_own_rows():
    problem = refsvm.OneVsOne(X, THREE, C=2)
    parts = {
        key: handed_over(part, part._with(C=2 / np.isin(THREE, key).sum()))
        for key, part in problem.parts.items()
    }
    (cause,) = diagnosis(problem, MulticlassModel.from_parts(problem, parts))
    assert "for C/n," in cause.message


def test_lambda_taken_for_c_and_a_soft_margin_for_a_hard_one():
    hinge = refsvm.Hinge(X, Y, lam=0.1)
    assert "lambda" in diagnosis(hinge, handed_over(hinge, SoftMargin(X, Y, C=0.1)))[0].message
    hard = refsvm.HardMargin(X, Y, kernel=RBF(gamma=1))
    model = handed_over(hard, SoftMargin(X, Y, C=0.4, kernel=hard.kernel))
    assert "C = 0.4: the margin is soft" in diagnosis(hard, model)[0].message


@pytest.mark.parametrize("form", ["dual", "w"])
@pytest.mark.parametrize("kind", ["binary", "ovr"])
@pytest.mark.parametrize(
    ("code", "slip"),
    [
        ("negated_b", {"b": lambda b: -b}),
        ("wrong_b", {"b": lambda b: b + 0.7}),
        ("wrong_b", {"b": lambda b: 0}),
        ("swapped_labels", {"scale": -1, "b": lambda b: -b}),
    ],
)
def test_a_right_solution_handed_over_wrongly(kind, form, code, slip):
    build, y, _ = KINDS[kind]
    problem = build(X, y)
    assert proven(problem, handed_over(problem, problem, form, **slip)) == [code]


def test_one_swapped_part_among_right_ones():
    problem = refsvm.OneVsOne(X, THREE)
    parts = dict(refsvm.solve(problem).model.parts)
    parts[0, 2] = handed_over(problem.parts[0, 2], problem.parts[0, 2], scale=-1, b=lambda b: -b)
    assert proven(problem, MulticlassModel.from_parts(problem, parts)) == ["swapped_labels"]


def test_alpha_without_its_sign():
    problem = SoftMargin(X, Y)
    solution = refsvm.solve(problem)
    model = Model.from_dual(problem, solution.alpha, solution.model.b)
    assert proven(problem, model) == ["unsigned_alpha"]


@pytest.mark.parametrize("form", ["dual", "w"])
def test_b_averaged_over_bounded_support_vectors(form):
    problem = SoftMargin([[0], [1], [-1], [4], [5], [-2]], [-1, -1, -1, 1, 1, 1])
    model = handed_over(problem, problem, form, b=lambda b: -0.375)
    assert proven(problem, model) == ["b_over_all_support_vectors"]


@pytest.mark.parametrize("kind", ["binary", "regression", "ovo"])
@pytest.mark.parametrize(
    ("code", "asked", "used"),
    [
        ("gamma_for_sigma", RBF(sigma=2), RBF(gamma=2)),
        ("gamma_for_sigma", RBF(gamma=2), RBF(sigma=2)),
        ("wrong_gamma", RBF(gamma=2), RBF(gamma=0.0371)),
        ("wrong_gamma", RBF(gamma=2), RBF(gamma=1 / 3 / X.var())),
        ("wrong_gamma", Polynomial(2, coef0=1), Polynomial(2, coef0=1, gamma=0.13)),
        ("wrong_kernel", Polynomial(2, coef0=1), Polynomial(2, coef0=0)),
        ("wrong_kernel", RBF(gamma=2), refsvm.Linear()),
    ],
)
def test_another_kernel(kind, code, asked, used):
    build, y, _ = KINDS[kind]
    problem = build(X, y, C=5, kernel=asked)
    assert proven(problem, handed_over(problem, build(X, y, C=5, kernel=used))) == [code]


def test_weights_on_standardised_features_converted_back():
    solution = refsvm.solve(SoftMargin(STANDARD, Y, C=0.05))
    w = solution.w / X.std(axis=0)
    model = Model.linear(w, solution.model.b - w @ X.mean(axis=0))
    assert proven(SoftMargin(X, Y, C=0.05), model) == ["standardized"]


@pytest.mark.parametrize("form", ["dual", "w"])
def test_another_epsilon(form):
    problem = Regression(X, TARGET, epsilon=0.1)
    model = handed_over(problem, Regression(X, TARGET, epsilon=1.3), form)
    (cause,) = diagnosis(problem, model)
    assert cause.code == "wrong_epsilon" and "1.3" in cause.message


@pytest.mark.parametrize("form", ["dual", "w"])
def test_balanced_without_the_weights(form):
    problem = SoftMargin(X, Y, sample_weight=WEIGHT, class_weight="balanced")
    by_counts = {label: N / 2 / np.sum(label == Y) for label in (-1, 1)}
    source = SoftMargin(X, Y, sample_weight=WEIGHT, class_weight=by_counts)
    assert proven(problem, handed_over(problem, source, form)) == ["balanced_ignores_weights"]


def test_gamma_scale_without_the_weights():
    rows, y, weight = np.array([[0.0], [1], [3], [4], [50]]), [-1, -1, 1, 1, 1], [1, 1, 1, 1, 0]
    problem = SoftMargin(rows, y, sample_weight=weight, kernel=RBF(gamma=0.4))
    source = SoftMargin(rows, y, sample_weight=weight, kernel=RBF(gamma=1 / rows.var()))
    assert proven(problem, handed_over(problem, source))[0] == "gamma_ignores_weights"


def test_a_kernel_rounded_to_float32():
    """The answers are those that LIBSVM gives."""
    problem = SoftMargin([[10000], [10001], [10003], [10004]], [-1, -1, 1, 1])
    dual = Model.from_dual(problem, [0, -0.25, 0.25, 0], -5001)
    assert diagnosis(problem, dual)[0].code == "float32_kernel"
    guess = diagnosis(problem, Model.linear([0.4], -4000))[0]
    assert (guess.code, guess.tested) == ("float32_kernel", False)


def test_distances_that_cancelled():
    problem = SoftMargin([[1.7e9], [1.7e9 + 1]], [-1, 1], C=10, kernel=RBF(gamma=1))
    assert proven(problem, Model.from_dual(problem, [-10, 10], 0)) == ["rbf_cancellation"]


@pytest.mark.parametrize(("options", "tested"), [({"tol": 0.05}, True), ({"max_iter": 8}, False)])
@pytest.mark.filterwarnings("ignore:Solver terminated early")
def test_an_early_stop(options, tested):
    fit = pytest.importorskip("sklearn.svm").SVC(C=5, gamma=0.2, **options).fit(X, Y)
    problem, coef = SoftMargin(X, Y, C=5, kernel=RBF(gamma=0.2)), np.zeros(N)
    coef[fit.support_] = fit.dual_coef_[0]
    (cause,) = diagnosis(problem, Model.from_dual(problem, coef, fit.intercept_))
    assert (cause.code, cause.tested) == ("early_stop", tested)


@pytest.mark.parametrize("seed", range(2))
def test_noise_gets_no_explanation(seed):
    rng, problem = np.random.default_rng(seed), SoftMargin(X, Y)
    assert diagnosis(problem, Model.from_dual(problem, rng.normal(size=N), 1)) == ()
    assert diagnosis(problem, Model.linear(rng.normal(size=3), 1)) == ()


def test_another_problem_solved_roughly_is_a_guess():
    fit = pytest.importorskip("sklearn.svm").SVC(C=10, gamma=0.2, tol=0.02).fit(X, Y)
    problem, coef = SoftMargin(X, Y, C=5, kernel=RBF(gamma=0.2)), np.zeros(N)
    coef[fit.support_] = fit.dual_coef_[0]
    (cause,) = diagnosis(problem, Model.from_dual(problem, coef, fit.intercept_))
    assert not cause.tested and "for 2C" in cause.message and "only at tol=" in cause.message


def test_a_rough_w_is_an_early_stop_though_one_weight_suits_some_other_c():
    problem, x = Regression(X[:, :1], TARGET, C=0.5), X[:, 0].mean()
    solution = refsvm.solve(problem)
    model = Model.linear(
        0.85 * solution.w, float(solution.model.b) + 0.15 * (solution.w[0] * x + 1)
    )
    assert [cause.code for cause in diagnosis(problem, model)] == ["early_stop"]
