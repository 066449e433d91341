"""`tune` against brute force, which solves each fold by itself at each of many values of C."""

import shlex
from fractions import Fraction

import numpy as np
import pytest
from scipy.sparse import csr_array

import refsvm
from refsvm._runtime.job import TimeIsUpError
from refsvm._search import choice, fold_fits
from refsvm._search.folds import folds_of
from refsvm._trusted.arithmetic.float_tier import FloatTier
from refsvm._trusted.bounds.blend import Blends
from refsvm._trusted.bounds.witness import Witness
from refsvm._trusted.kernels import Gram
from tests.problems import overlapping

RBF = refsvm.RBF(gamma=0.5)
X, y = overlapping(rows=24)
THREE = np.arange(24) % 3
BLOBS = X + 1.5 * np.c_[THREE == 1, THREE == 2]


def generated(seed, losses=("hinge", "hinge", "squared_hinge")):
    """Points on a small grid have twins and ties, and balanced classes a wide interval of b."""
    random = np.random.default_rng(seed)
    pick = lambda *options: options[random.integers(len(options))]  # noqa: E731
    points, labels = overlapping(seed, rows=pick(12, 15, 18))
    points = pick(points, points, points.round(), points + 1000)
    kernel = pick(refsvm.Linear(), RBF, refsvm.Polynomial(2, coef0=1), refsvm.Precomputed())
    if kernel != refsvm.Linear() and points.min() > 100:
        points = points - 1000
    if kernel == refsvm.Precomputed():
        points = np.exp(-((points[:, None] - points) ** 2).sum(axis=2)) + np.eye(len(points)) / 8
    return refsvm.SoftMargin(
        pick(np.array, np.array, csr_array)(points),
        labels,
        kernel=kernel,
        loss=pick(*losses),
        intercept=pick("free", "free", "none", "penalized"),
        intercept_scaling=2,
        sample_weight=pick(None, np.r_[0, random.choice([0.5, 1, 3.3], len(labels) - 1)]),
        class_weight=pick(None, None, "balanced"),
    )


def on_fold(problem, is_trained, **changes):
    weight = is_trained * (1 if problem.sample_weight is None else problem.sample_weight)
    return refsvm.solve(problem._restated(sample_weight=weight, **changes))


def brute_force(problem, folds, **changes):
    """The errors of one optimum for each fold."""
    total = 0
    for fold in folds_of(problem, folds):
        model = on_fold(problem, fold.is_trained(len(problem.y)), **changes).model
        got, wanted = model.predict(problem.X[fold.test]), problem.y[fold.test]
        total += ((got - wanted) ** 2 if problem._has_targets else got != wanted).sum()
    return total


def slow(value):
    return pytest.param(value, marks=pytest.mark.slow)


@pytest.mark.parametrize("seed", range(15))
def test_a_blend_holds_f_at_every_c_between_whatever_its_witnesses(seed):
    problem, random = (
        generated(seed, ("hinge", "squared_hinge", "logistic")),
        np.random.default_rng(seed),
    )
    terms, is_trained = problem._terms, np.arange(len(problem.y)) % 4 != 3
    blends = Blends(terms, FloatTier(), problem.kernel._admit(problem.X))
    trained = is_trained[None, terms.live]
    low = 10 ** random.uniform(-2, 1)
    high, knots = low * random.choice([1.01, 1.3, 5]), []
    for C in low, high:
        solution = on_fold(problem, is_trained, C=C)
        alpha = np.array(solution.alpha[terms.live], float)
        alpha += random.choice([0, 0, 0.01]) * C * random.normal(size=len(alpha))
        w = solution.w if seed % 2 else None
        knots += blends.knots(trained, C, [Witness(alpha, w, float(solution.model.b))])
    (f,) = blends.between(trained, low, high, [knots])
    for C in np.linspace(low, high, 4):
        lower, upper = on_fold(problem, is_trained, C=C).decision_bounds(problem.X[terms.live])
        assert np.all((f.lo <= lower + 1e-4) & (upper - 1e-4 <= f.hi))


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "logistic"])
def test_the_radius_of_a_blend_holds_and_is_not_far_too_large(loss):
    """With one feature and no b, f at x = 1 is w, so the bounds show the radius itself."""
    shares, every = [], np.ones((1, 5), bool)
    for seed in range(8):
        random = np.random.default_rng(seed)
        points = np.c_[[1, *random.normal(1, 1, 4)]]
        problem = refsvm.SoftMargin(points, [1, 1, 1, 1, 0], loss=loss, intercept="none")
        blends, low = Blends(problem._terms, FloatTier(), Gram()), 10 ** random.uniform(-1.5, 0.5)
        costs = low * np.array([1, 1.5, 2])
        first, middle, last = (on_fold(problem, every[0], C=C) for C in costs)
        knots = [blends.knots(every, s.problem.C, [s._witness])[0] for s in (first, last)]
        (f,) = blends.between(every, costs[0], costs[2], [knots])
        radius = f.hi[0] - max(first.w[0], last.w[0])
        shares.append(abs(middle.w[0] - (first.w[0] + last.w[0]) / 2) / max(radius, 1e-6))
    assert 0.1 < max(shares) <= 1


def test_a_blend_follows_f_where_it_leaves_the_range_of_both_ends():
    problem, every = refsvm.SoftMargin(X, y), np.ones((1, len(y)), bool)
    blends = Blends(problem._terms, FloatTier(), Gram())
    first, inner, last = (on_fold(problem, every[0], C=C) for C in (0.001, 0.1, 0.3))
    knots = [blends.knots(every, each.problem.C, [each._witness])[0] for each in (first, last)]
    (f,) = blends.between(every, 0.001, 0.3, [knots])
    ends = [each.model.decision_function(X) for each in (first, last)]
    middle = inner.model.decision_function(X)
    assert np.any((middle < np.min(ends, 0) - 0.01) | (middle > np.max(ends, 0) + 0.01))
    assert np.all((f.lo <= middle) & (middle <= f.hi))


@pytest.mark.parametrize("seed", [0, *map(slow, range(1, 8))])
def test_brute_force_stays_within_every_band(seed):
    problem, folds = generated(seed), "loo" if seed % 4 == 3 else 3
    tuning = refsvm.tune(problem, C=(0.1, 10), folds=folds)
    assert not tuning.is_grid and not tuning.shortfall
    assert tuning.stretch[0] <= tuning.C <= tuning.stretch[1]
    assert brute_force(problem, folds, C=tuning.C) <= tuning.errors
    for C in 10 ** np.random.default_rng(seed).uniform(-1, 1, 2 if folds == "loo" else 8):
        band = next(band for band in tuning.bands if band.low <= C <= band.high)
        assert tuning.least_errors <= band.least <= brute_force(problem, folds, C=C) <= band.most


@pytest.mark.slow
def test_no_c_has_fewer_than_11_errors_on_breast_cancer():
    from sklearn import datasets, model_selection, preprocessing

    points, labels = datasets.load_breast_cancer(return_X_y=True)
    problem = refsvm.SoftMargin(
        preprocessing.scale(points), labels, kernel=refsvm.RBF(gamma=1 / 30)
    )
    tuning = refsvm.tune(problem, folds=model_selection.StratifiedKFold().split(points, labels))
    assert (tuning.errors, tuning.least_errors) == (11, 11)


def test_a_tie_is_a_gap_between_the_two_counts():
    """Up to C = 1/4 the optimal b run from 2 C - 1 to 1 - 2 C, and can put 0.25 on either side."""
    problem = refsvm.SoftMargin([[-1], [1], [0.25]], [0, 1, 1])
    tuning = refsvm.tune(problem, C=(0.01, 0.25), folds=[([0, 1], [2])])
    assert (tuning.least_errors, tuning.errors) == (0, 1) and len(tuning.bands) < 200
    assert "less than 1 wrong is possible only from C = 0.01 to 0.25" in repr(tuning)
    tuning = refsvm.tune(problem, C=(0.01, 10), folds=[([0, 1], [2])])
    assert tuning.errors == 0 and 0.4 < tuning.stretch[0] < 0.42 and tuning.stretch[1] == 10
    assert tuning.solution.problem.C == tuning.C == 2


def test_fractions_are_tuned_as_they_are():
    problem = refsvm.SoftMargin(np.c_[[0, 1, 2, 3, 7, 8]] * Fraction(1, 3), [0, 0, 0, 0, 1, 1])
    assert refsvm.tune(problem, C=(1, 10), folds=2).errors == 0


GRIDS = {
    "one-vs-one": refsvm.OneVsOne(BLOBS, THREE, kernel=RBF),
    "one-vs-rest": refsvm.OneVsRest(BLOBS, THREE, loss="squared_hinge"),
    "Crammer-Singer": refsvm.CrammerSinger(BLOBS, THREE),
    "multinomial": refsvm.Multinomial(BLOBS, THREE),
    "L1": refsvm.SoftMargin(X, y, penalty="l1", loss="squared_hinge"),
    "shifted": refsvm.SoftMargin(X @ X.T, y, kernel=refsvm.Precomputed(), loss="squared_hinge"),
    "regression": refsvm.Regression(X, X[:, 0] + y, loss="squared_epsilon_insensitive"),
    "nu-regression": refsvm.NuRegression(X, X[:, 0] + y, kernel=RBF),
}


@pytest.mark.parametrize("name", GRIDS)
def test_other_problems_get_proven_errors_on_a_grid(name):
    tuning = refsvm.tune(GRIDS[name], C=(1, 3), folds=2)
    assert tuning.is_grid and "on a grid of 2 values" in repr(tuning)
    for band in tuning.bands:
        assert band.least - 1e-9 <= brute_force(GRIDS[name], 2, C=band.low) <= band.most + 1e-9
        assert band.most - band.least <= (2 if name == "one-vs-one" else band.most / 10)


@pytest.mark.slow
def test_features_too_large_for_floats_get_a_grid():
    problem = refsvm.SoftMargin(X[:12] * 1000, y[:12], kernel=refsvm.Polynomial(2, coef0=1))
    tuning = refsvm.tune(problem, C=(100, 300), folds=2)
    assert tuning.is_grid and tuning.errors == brute_force(problem, 2, C=tuning.C)


def test_nu_is_searched_where_it_is_feasible():
    problem = refsvm.NuSoftMargin(X, THREE == 0, kernel=RBF)
    tuning = refsvm.tune(problem, nu=[0.4, 0.5, 0.9], folds=2)
    assert [band.low for band in tuning.bands] == [0.4, 0.5] and tuning.C is None
    assert tuning.errors == brute_force(problem, 2, nu=tuning.nu)
    with pytest.raises(refsvm.InputError, match="infeasible"):
        refsvm.tune(problem, nu=[0.8, 0.9], folds=2)


def test_the_best_of_several_kernels_wins():
    ring = (X**2).sum(axis=1) > np.median((X**2).sum(axis=1))
    problem, kernels = refsvm.SoftMargin(X, ring), [refsvm.Linear(), RBF]
    tuning = refsvm.tune(problem, C=[10], folds=3, kernels=kernels)
    assert tuning.kernel == tuning.solution.model.kernel == RBF
    assert tuning.errors == brute_force(problem, 3, C=10, kernel=RBF)


@pytest.mark.parametrize("name", ["hinge", slow("logistic"), slow("one-vs-rest")])
def test_leave_one_out_is_exact_and_solves_only_for_open_rows(name, monkeypatch):
    problem = GRIDS.get(name) or refsvm.SoftMargin(X + y[:, None] / 2, y, loss=name)
    wanted, solved, learn = brute_force(problem, "loo"), set(), choice.Choice._learn
    monkeypatch.setattr(choice.Choice, "_learn", lambda *a: (solved.update(a[2]), learn(*a)))
    tuning = refsvm.tune(problem, C=1, folds="loo")
    assert tuning.errors == tuning.least_errors == wanted
    assert name != "hinge" or len(solved) <= len(y) / 2


def test_folds_are_stratified_and_repeatable():
    problem = refsvm.OneVsOne(X, np.sort(THREE))
    first, again = ([fold.test.tolist() for fold in folds_of(problem, 4)] for _ in range(2))
    assert first == again and sorted(np.ravel(first)) == list(range(24))
    assert all(np.bincount(problem.y[test]).tolist() == [2, 2, 2] for test in first)


@pytest.mark.parametrize("stop", [KeyboardInterrupt, TimeIsUpError])
@pytest.mark.parametrize("after", [0, 12])
def test_a_stopped_search_keeps_its_best_c_and_its_bounds(stop, after, monkeypatch):
    problem, calls, bounds = refsvm.SoftMargin(X, y), iter(range(after)), fold_fits.PathFits.bounds

    def limited(*arguments):
        if next(calls, None) is None:
            raise stop
        return bounds(*arguments)

    monkeypatch.setattr(fold_fits.PathFits, "bounds", limited)
    if stop is KeyboardInterrupt:
        with pytest.raises(KeyboardInterrupt) as raised:
            refsvm.tune(problem, folds=2)
        tuning = raised.value.tuning
    else:
        tuning = refsvm.tune(problem, folds=2)
    assert tuning.is_stopped and repr(tuning).startswith("STOPPED")
    assert tuning.least_errors <= brute_force(problem, 2, C=tuning.C) <= tuning.errors
    assert (tuning.errors < len(y)) == bool(after)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"folds": 13}, "has 12 rows, too few for 13 folds"),
        ({"folds": 1}, "a count from 2 up"),
        ({"folds": "all"}, "a count from 2 up"),
        ({"folds": []}, "holds out no row"),
        ({"folds": [([0, 1], [24])]}, r"folds\[0\] must be a pair"),
        ({"folds": [([0, 1], [1])]}, "row 1 twice"),
        ({"folds": [([0, 2], [1])]}, "no row of the class"),
        ({"C": (10, 1)}, "from 10 down to 1"),
        ({"C": (0, 1)}, "greater than zero"),
        ({"C": []}, "at least one value"),
        ({"nu": 0.5}, "not nu"),
        ({"kernels": [0.1]}, "must be a list"),
        ({"kernels": [refsvm.Precomputed()]}, "cannot mix"),
        ({"problem": refsvm.HardMargin(X, y)}, "has no C"),
        ({"problem": refsvm.OneClass(X)}, "no labels"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(refsvm.InputError, match=message):
        refsvm.tune(**{"problem": refsvm.SoftMargin(X, y)} | arguments)


@pytest.mark.slow
def test_the_command_saves_the_winner_and_a_plot(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("data.csv", np.c_[X, y], delimiter=",", header="a,b,label", comments="")
    words = shlex.split("tune data.csv --folds 2 --kernel rbf --gamma 0.5 --gamma 2 --json")
    ran = cli(*words, "--range", "1", "2", "--model", "model.json", "--plot", "errors.svg")
    kernels = [RBF, refsvm.RBF(gamma=2)]
    tuning = refsvm.tune(refsvm.SoftMargin(X, y), C=(1, 2), folds=2, kernels=kernels)
    assert (ran.code, ran.json["C"], ran.json["errors"]) == (0, tuning.C, tuning.errors)
    assert refsvm.check(tuning.problem, refsvm.load_model("model.json")).verdict == "pass"
    assert "chosen" in (tmp_path / "errors.svg").read_text()
    assert [band["low"] for band in cli(*words, "-C", "3", "-C", "1").json["bands"]] == [1, 3] * 2
    assert cli(*words, "-C", "3", "--range", "1", "2").code == 2
    assert cli(*words, "--time-limit", "1e-9").code == 3


def test_crammer_singer_keeps_the_score_of_a_class_of_no_weight_in_every_fold():
    rows = [[0, 1], [1, 1], [5, 0], [6, 1], [2, 7], [3, 8], [4, 4]]
    problem = refsvm.CrammerSinger(rows, [0, 0, 1, 1, 2, 2, 3], class_weight={3: 0})
    pairs = [(np.delete(np.arange(7), row), [row]) for row in range(6)]
    wrong = 0
    for train, (row,) in pairs:
        weight = np.isin(np.arange(7), train) * 1.0
        fold = refsvm.CrammerSinger(rows, problem.y, sample_weight=weight, class_weight={3: 0})
        wrong += refsvm.solve(fold).model.predict([rows[row]])[0] != problem.y[row]
    for folds in (pairs, "loo"):
        tuning = refsvm.tune(problem, C=1, folds=folds)
        assert tuning.least_errors == wrong == tuning.errors
