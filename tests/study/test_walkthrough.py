"""`refsvm solve --explain`."""

import re
from fractions import Fraction

import numpy as np
import pytest

from tools.book.samples import running_data

SEVEN = running_data("seven points")


def test_the_seven_points_get_the_values_of_the_derivations(cli, table):
    ran = cli("solve", table(*SEVEN), "-C", "1/2", "--explain")
    text = " ".join(ran.out.split())
    for line in (
        "(28) 0 ≤ α ≤ C = 1/2",
        "(11) w = Σ α y x = (3/10, 2/5)",
        "(21) Row 0 has 0 < α < C, so f = y = -1 there: b = -1 - (6/5) = -11/5",
        "2 -1 0 -3/2 3/2 0 α = 0: beyond the margin",
        "5 1 1/2 -6/5 -6/5 11/5 α = C: misclassified",
        "6 -1 1/2 -1/2 1/2 1/2 α = C: inside the margin",
        "(24) primal: 1/8 + 27/20 for the slack = 59/40",
    ):
        assert line in text
    assert cli("solve", table(*SEVEN), "-C", "1/2", "--explain", "--json").json["explanation"]


@pytest.mark.parametrize(
    "flags",
    [
        "--lam 1",
        "--loss squared_hinge",
        "--intercept none",
        "--intercept penalized",
        "--class-weight 1=3",
        "--kernel poly --degree 2 --coef0 1 --hard",
        "--kernel rbf --gamma 1",
        "--epsilon 1/4",
    ],
)
def test_the_two_objectives_that_it_adds_up_are_the_proven_one(flags, cli, table):
    result = cli("solve", table(*SEVEN), *flags.split(), "--explain", "--json").json
    scale = 2 if "--lam" in flags else 1  # (34) is (24) divided by C.
    values = re.findall(r"(?:primal|dual): .*?(\S+)$", result["explanation"], re.M)
    expected = pytest.approx(result["objective"]["lower"] / scale, rel=1e-5)
    assert [float(Fraction(value)) for value in values] == [expected] * 2


@pytest.mark.parametrize(
    ("X", "y", "said"),
    [
        ([[0], [1]], [-1, 1], "The optimal b are all of [-1, 0]."),
        ([[0], [0]], [-1, 1], "there is no boundary"),
        ([[0], [4]], ["no", "yes"], "y = -1 stands for the label no"),
    ],
)
def test_it_says_where_the_lecture_does_not_apply(X, y, said, cli, table):
    assert said in cli("solve", table(X, y), "--explain").out


def test_a_long_table_is_cut_short_and_claims_no_exactness(cli, table):
    y = np.resize([-1, 1], 300)
    X = np.random.default_rng(0).normal(size=(300, 12)) + y[:, None] / 4
    out = cli("solve", table(X, y), "--explain").out
    assert len(out.splitlines()) < 70
    assert "of 300 rows" in out and "Only the intervals below are proven" in out


def test_each_class_is_explained_and_its_label_stays_text(cli, table):
    labels = ["a\x1b[2J"] * 3 + ["b"] * 2 + ["c"] * 2
    out = cli("solve", table(SEVEN[0], labels), "--multiclass", "ovr", "--explain").out
    assert out.count("The two objectives") == 3
    assert "\x1b" not in out and r"a\x1b[2J" in out


@pytest.mark.parametrize(("form", "page"), [("cs", "crammer-singer"), ("multinomial",) * 2])
def test_scores_are_explained_by_their_own_loss_from_the_least_lead_up(form, page, cli, table):
    out = cli("solve", table(SEVEN[0], "aaabbcc"), "--multiclass", form, "--explain").out
    assert f"refsvm explain {page}" in out
    assert ("Below 1 it pays" in out) == (form == "cs")
    leads = [round(float(each), 5) for each in re.findall(r": lead (\S+),", out)]
    assert len(leads) > 2 and leads == sorted(leads)
