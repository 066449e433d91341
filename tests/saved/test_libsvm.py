"""`refsvm check` on files that svm-train writes."""

import re

import numpy as np
import pytest

from tests.saved.conftest import causes, sample, tube

pytestmark = pytest.mark.slow

KERNELS = ["-t 0", "-t 1", "-t 1 -d 2 -r 1 -g 0.5", "-t 2", "-t 2 -g 3 -b 1"]


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_a_model_passes_at_its_own_c_and_fails_at_another(cli, write, svm_train, task, kernel):
    data = write("data", *sample(1, task))
    model = svm_train(data, f"{kernel} -c 0.3 -s {3 * (task == 'regression')}")
    right = cli("check", data, model, "-C", 0.3, *tube(task), "--json")
    assert (right.code, right.json["rule"]) == (0, "kkt")
    wrong = cli("check", data, model, "-C", 3, *tube(task), "--json")
    assert (wrong.code, causes(wrong)) == (1, ["c_scaled"])


@pytest.mark.parametrize("labels", [(0, 1), (1, 0), (-1, 1), (1, -1), (4, -9)])
def test_the_larger_label_is_positive_whichever_comes_first(cli, write, svm_train, labels):
    data = write("data", [[0.0], [1.0], [3.0], [4.0]], np.repeat(labels, 2))
    ran = cli("check", data, svm_train(data, "-t 0"), "-C", 1, "--json")
    assert (ran.code, ran.json["data"]["positive_class"]) == (0, max(labels))


def test_labels_are_cut_to_whole_numbers(cli, write, svm_train):
    X, y = sample(2)
    data = write("data", X, np.where(y > 0, 1.2 + np.arange(len(y)) % 2 / 2, -0.5))
    ran = cli("check", data, svm_train(data), "-C", 1)
    assert ran.code == 0
    assert "cuts class labels to whole numbers" in ran.out
    assert "positive class 1, negative class 0" in ran.out


def test_indices_may_start_at_zero(cli, write, svm_train):
    X, y = sample(3)
    data = write("data", X, y, first=0)
    assert cli("check", data, svm_train(data), "-C", 1, "--json").json["rule"] == "kkt"
    assert cli("check", data, svm_train(data), "-C", 1).code == 0


def test_the_data_may_be_a_table_in_another_order(cli, write, svm_train):
    X, y = sample(4)
    model = svm_train(write("data", X, y))
    rows = [",".join(map(repr, row)) for row in np.c_[X, y][::-1].tolist()]
    ran = cli("check", write("data.csv", "\n".join(["a,b,c,label", *rows, ""])), model, "-C", 1)
    assert ran.code == 0
    assert 'label in column 4 "label"' in ran.out and "rule kkt" in ran.out


@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_a_precomputed_kernel_is_matched_by_serial(cli, write, svm_train, task):
    X, y = sample(5, task)
    order = np.random.default_rng(0).permutation(len(y))
    table = np.c_[np.arange(1, len(y) + 1), X @ X.T]
    data = write("data", table[order], y[order], first=0)
    model = svm_train(data, f"-t 4 -s {3 * (task == 'regression')}")
    assert cli("check", data, model, "-C", 1, *tube(task)).code == 0
    assert causes(cli("check", data, model, "-C", 2, *tube(task), "--json")) == ["c_scaled"]


@pytest.mark.parametrize("task", ["binary", "multiclass"])
def test_class_weights_must_be_stated_and_are_found_if_not(cli, write, svm_train, task):
    X, y = sample(6, task)
    data = write("data", X, y)
    model = svm_train(data, f"-t 0 -c 0.1 -w{y.max()} 3")
    assert cli("check", data, model, "-C", 0.1, "--class-weight", f"{y.max()}=3").code == 0
    ran = cli("check", data, model, "-C", 0.1, "--json")
    assert causes(ran) == ["class_weights"]
    assert f"{y.max()}=3" in ran.json["diagnosis"][0]["message"]


def test_epsilon_is_asked_for(cli, write, svm_train):
    data = write("data", *sample(7, "regression"))
    model = svm_train(data, "-s 3 -p 0.35")
    assert cli("check", data, model, "-C", 1, "--epsilon", 0.35).code == 0
    unstated = cli("check", data, model, "-C", 1)
    assert unstated.code == 2 and "Missing option --epsilon" in unstated.err
    assert "for epsilon = 0.35" in cli("check", data, model, "-C", 1, "--epsilon", 0.1).out


def test_a_model_without_support_vectors(cli, write, svm_train):
    data = write("data", [[0.0], [1.0], [2.0]], [0.0, 0.1, 0.2])
    assert cli("check", data, svm_train(data, "-s 3 -p 1"), "-C", 1, "--epsilon", 1).code == 0


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_rows_that_repeat_with_other_labels(cli, write, svm_train, task, seed):
    X, y = sample(seed, task, n=60, d=2)
    X = np.sign(X) / 3 + np.arange(60)[:, None] * 1e-12 * (seed % 2)
    data = write("data", X, y)
    model = svm_train(data, f"-t {seed % 3} -c 2 -s {3 * (task == 'regression')}")
    ran = cli("check", data, model, "-C", 2, *tube(task), "--json")
    assert (ran.code, ran.json["rule"]) == (0, "kkt")


def test_where_only_saving_breaks_a_model_the_report_says_so(cli, write, svm_train):
    X, y = sample(8, d=1)
    data = write("data", X + 3e5, y)
    ran = cli("check", data, svm_train(data, "-g 1 -c 10"), "-C", 10, "--json")
    assert (ran.code, causes(ran)) == (1, ["saved_rounding"])


def test_a_rho_of_six_digits_is_blamed_only_within_its_rounding(cli, write, svm_train):
    X, y = sample(9, "regression")
    data = write("data", X, y + 123456.25)
    text = svm_train(data, "-s 3 -t 0").read_text()
    rho = float(re.search(r"rho (\S+)", text)[1])
    for shift, cause in [(0, "saved_rounding"), (2, "wrong_b")]:
        old = write("old", re.sub(r"rho \S+", f"rho {rho + shift:g}", text))
        assert causes(cli("check", data, old, "-C", 1, *tube("regression"), "--json")) == [cause]


def test_a_file_with_six_digits_throughout(cli, write, svm_train):
    data = write("data", *sample(10))
    text = re.sub(r"\d+\.\d+(e-\d+)?", lambda m: f"{float(m[0]):g}", svm_train(data).read_text())
    ran = cli("check", data, write("old", text), "-C", 1, "--json")
    assert (ran.code, ran.json["rule"]) == (0, "kkt")


def test_support_vectors_that_are_not_rows_leave_the_function_to_be_judged(cli, write, svm_train):
    X, y = sample(11)
    model = svm_train(write("data", X, y))
    near = cli("check", write("near", X.round(5), y), model, "-C", 1)
    assert near.code == 0
    assert "are not training rows" in near.out
    far = write("far", 3 * X, y)
    assert cli("check", far, model, "-C", 1).code == 1


def test_the_sigmoid_kernel_is_undecided_by_name_and_needs_no_c(cli, write, svm_train):
    data = write("data", *sample(12))
    ran = cli("check", data, svm_train(data, "-t 3"))
    assert ran.code == 3 and "sigmoid" in ran.out


def test_one_class_is_bad_input(cli, write, svm_train):
    X, y = sample(13)
    lone = write("lone", X, np.ones(len(y)))
    model = svm_train(lone)
    assert "only one class" in cli("check", lone, model, "-C", 1).err
    ran = cli("check", write("data", X, y), model, "-C", 1)
    assert ran.code == 2 and "has no class -1" in ran.err


def test_sparse_data_with_large_indices(cli, write, svm_train):
    X, y = sample(14)
    lines = [
        f"{label} 1:{a!r} {k % 5 + 2}:{b!r} 200000:{c!r}\n"
        for k, (label, (a, b, c)) in enumerate(zip(y, X.tolist(), strict=True))
    ]
    data = write("data", "".join(lines))
    for kernel in ("-t 0", "-g 0.5"):
        model = svm_train(data, kernel)
        right = cli("check", data, model, "-C", 1, "--json")
        assert (right.code, right.json["rule"]) == (0, "kkt")
        assert causes(cli("check", data, model, "-C", 2, "--json")) == ["c_scaled"]


@pytest.mark.parametrize("kernel", ["-t 0", "-t 2"])
def test_a_model_of_scaled_data_is_named_against_the_raw_data(cli, write, svm_train, kernel):
    X, y = sample(1)
    scaled = np.round(2 * (X - X.min(axis=0)) / np.ptp(X, axis=0) - 1, 6)
    model = svm_train(write("scaled", scaled, y), kernel)
    ran = cli("check", write("raw", X, y), model, "-C", 1, "--json")
    assert causes(ran) == ["standardized"] and "[-1, 1]" in ran.json["diagnosis"][0]["message"]


@pytest.mark.parametrize("verb", [("check", "-C", 1), ("predict",)])
def test_files_in_the_wrong_order_are_named(cli, write, svm_train, verb):
    data = write("data", *sample(1))
    ran = cli(*verb, svm_train(data), data)
    assert ran.code == 2 and "DATA first" in ran.err


@pytest.mark.parametrize("kernel", ["-t 1", "-t 2"])
def test_the_gamma_of_zero_that_a_lone_index_0_gives(cli, write, svm_train, kernel):
    data = write("data", *sample(1, d=1), first=0)
    model = svm_train(data, kernel)
    assert "gamma 0\n" in model.read_text()
    assert cli("check", data, model, "-C", 1).code == 0
    weights = [f"{label}=9" for label in (-1, 1)]
    codes = {cli("check", data, model, "-C", 1, "--class-weight", each).code for each in weights}
    assert codes == {0, 1}  # f is constant, and favours the heavier class


@pytest.mark.parametrize("kernel", ["-t 0", "-g 0.5"])
@pytest.mark.parametrize("first", [0, 1])
def test_indices_that_start_elsewhere_are_realigned_with_a_note(
    cli, write, svm_train, first, kernel
):
    X, y = sample(3)
    model = svm_train(write("trained", X, y, first=first), kernel)
    data = write("data", X, y, first=1 - first)
    ran = cli("check", data, model, "-C", 1)
    assert ran.code == 0 and "feature indices are" in ran.out
    assert cli("check", data, model, "-C", 3, "--no-compare").code == 1


def test_rows_in_another_order_are_named(cli, write, svm_train):
    X, y = sample(4)
    model = svm_train(data := write("data", X, y))
    assert "another order" not in cli("check", data, model, "-C", 1).out
    ran = cli("check", write("reversed", X[::-1], y[::-1]), model, "-C", 1)
    assert ran.code == 0 and "another order" in ran.out


def test_a_count_of_foreign_vectors_names_its_pair(cli, write, svm_train):
    X, y = sample(4, "multiclass")
    model = svm_train(write("data", X, y))
    out = cli("check", write("far", X + 10, y), model, "-C", 1, "--no-compare").out
    assert re.search(r"for class -2 against 3, (\d+) of \1 support vectors are not", out)


def test_targets_that_are_cut_to_one_class_point_to_regression(cli, write, svm_train):
    data = write("data", [[1.0], [2.0], [3.0]], [0.1, 0.3, 0.6])
    ran = cli("check", data, svm_train(data), "-C", 1)
    assert ran.code == 2 and "whole numbers" in ran.err and "regression" in ran.err
