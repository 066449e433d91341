"""Named columns, and the rows of a problem, may come in any order."""

import numpy as np
import pytest

import refsvm

pd = pytest.importorskip("pandas")
X = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 3)) * [1, 2, 3], columns=list("abc"))
y = np.arange(12) % 3
SHUFFLED = X[["c", "a", "b"]]


@pytest.mark.parametrize("problem", [refsvm.Regression(X, y), refsvm.OneVsOne(X, y)], ids=str)
def test_a_model_solved_on_a_frame_matches_columns_by_name(problem, tmp_path):
    solution = refsvm.solve(problem)
    refsvm.save_model(solution.model, tmp_path / "model")
    expected = solution.model.predict(X.to_numpy())
    for model in (solution.model, refsvm.load_model(tmp_path / "model")):
        assert np.array_equal(model.predict(SHUFFLED.assign(name="text")), expected)
        with pytest.raises(refsvm.InputError, match='0 columns named "b"'):
            model.predict(X.rename(columns={"b": "d"}))
    assert np.array_equal(solution.decision_bounds(SHUFFLED), solution.decision_bounds(X))


def test_check_matches_columns_and_rows():
    model = refsvm.solve(refsvm.SoftMargin(X, y > 0)).model
    report = refsvm.check(refsvm.SoftMargin(SHUFFLED[::-1], y[::-1] > 0), model)
    assert report and "another order" in report.notes[0]


def test_the_command_line_matches_the_names_and_finds_the_label(cli, tmp_path):
    refsvm.save_model(refsvm.solve(refsvm.SoftMargin(X, y % 2)), tmp_path / "model")
    SHUFFLED.assign(kind=y % 2).to_csv(tmp_path / "data")
    assert cli("check", tmp_path / "data", tmp_path / "model", "-C", 1).code == 0
