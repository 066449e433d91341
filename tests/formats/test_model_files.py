import shutil
import subprocess

import numpy as np
import pytest

from refsvm._errors import InputError
from refsvm._importers.formats import FORMATS
from refsvm._importers.formats.liblinear import LiblinearFile
from refsvm._importers.formats.libsvm import LibsvmFile

LIBSVM = b"""svm_type c_svc
kernel_type rbf
gamma 0.142857
nr_class 3
total_sv 3
rho 0.5 -1e-05 0
label 7 2 5
nr_sv 1 1 1
SV
1 2 0:0.12345678 2:1
-3 4 1:1
-5 -0.6666666666666666
"""
LIBLINEAR = b"""solver_type L2R_L1LOSS_SVC_DUAL
nr_class 2
label 1 -1
nr_feature 2
bias 10
w
0.5
-2
0.125
"""
SAMPLES = [(LibsvmFile, LIBSVM), (LiblinearFile, LIBLINEAR)]


def test_a_libsvm_model_gives_each_pair_its_coefficients_positive_for_the_larger_label():
    file = LibsvmFile(LIBSVM, "m")
    assert (file.labels, file.first_index) == ((7, 2, 5), 0)
    assert (file.export.rounding.digits, file.export.rounding.header_digits) == ([8], 6)
    a, b, c = [0.12345678, 0, 1], [0, 1, 0], [0, 0, 0]
    assert {k: (f.centres.tolist(), f.coef.tolist(), f.b) for k, f in file.functions().items()} == {
        (2, 7): ([a, b], [1, -3], -0.5),
        (5, 7): ([a, c], [2, -5], 1e-5),
        (2, 5): ([b, c], [-4, 2 / 3], 0),
    }


def test_a_liblinear_models_intercept_is_its_bias_times_the_last_weight():
    (f,) = LiblinearFile(LIBLINEAR, "m").functions().values()
    assert (f.coef.tolist(), f.b) == ([0.5, -2], 1.25)


def test_a_regression_may_have_no_support_vectors():
    text = b"svm_type epsilon_svr\nkernel_type linear\nnr_class 2\ntotal_sv 0\nrho -3\nSV\n"
    (f,) = LibsvmFile(text, "m").functions().values()
    assert (f.coef.size, f.b) == (0, 3)


@pytest.mark.parametrize("encoding", ["ascii", "utf-8-sig", "utf-16"])
def test_the_format_is_told_from_the_bytes(encoding):
    texts = [LIBSVM.decode(), LIBLINEAR.decode(), '\n {"format_version": 1}']
    texts.append("1 1:0.5\n")
    found = [[k.format for k in FORMATS if k.recognises(text.encode(encoding))] for text in texts]
    assert found == [["libsvm"], ["liblinear"], ["json"], []]


@pytest.mark.parametrize(("parse", "text"), SAMPLES, ids=["libsvm", "liblinear"])
def test_a_file_cut_at_any_byte_is_refused(parse, text):
    for length in range(len(text)):
        with pytest.raises(InputError, match=r"m, line \d+"):
            parse(text[:length], "m")


def test_the_final_line_break_is_not_needed_where_the_line_is_evidently_whole():
    assert LiblinearFile(LIBLINEAR[:-1] + b" ", "m").functions()[None].b == 1.25
    assert LibsvmFile(LIBSVM[:-1] + b" 2:7 ", "m").functions()[5, 7].centres[1, 2] == 7
    with pytest.raises(InputError, match="line 12: the file ends inside a line"):
        LibsvmFile(LIBSVM[:-1] + b" 1:7 ", "m")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"rbf", b"laplace", "line 2: .* not a known kernel_type"),
        (b"gamma 0.142857\n", b"", 'line 8: .* without "gamma"'),
        (b"gamma", b"cost", "line 3: .* not a keyword"),
        (b"nr_class 3", b"nr_class 2000000000", 'line 7: "label" has 3 values'),
        (b"total_sv 3", b"total_sv 4", "line 8: .* adds up to 3"),
        (b"rho 0.5", b"rho nan", 'line 6: "nan" is not a number'),
        (b"label 7", b"label 2", "line 7: a label appears twice"),
        (b"-3 4", b"-3", "line 11: .* 2 coefficients"),
        (b"4 1:1", b"4 2000000000:1", "line 11, column 6: the feature index"),
        (b"4 1:1", b"4 2:1 1:1", "line 11, column 10: feature 1 follows feature 2"),
        (b"666\n", b"666\n1 1\n", "line 13: the file goes on"),
        (b"rbf", b"precomputed", 'line 10: .* "0:N"'),
        (b"nr_feature 2", b"nr_feature 2000000000", "line 9: the file ends after 3"),
        (b"bias 10", b"bias -1", "line 9: the file goes on"),
        (b"\n-2\n", b"\n-2 1\n", "line 8: has 2 weights"),
    ],
)
def test_an_inconsistent_file_is_refused_with_its_line(old, new, message):
    parse, text = next(sample for sample in SAMPLES if old in sample[1])
    with pytest.raises(InputError, match=message):
        parse(text.replace(old, new), "m")


def predicted(cli, data, model):
    ran = cli("predict", data, model)
    assert ran.code == 0, ran.err
    return np.array(ran.out.split(), float)


def train_and_predict(tool, flags, n_classes, folder):
    """The predictions of the library's own programs, which leave "data" and "model" there."""
    if not shutil.which(f"{tool}-train"):
        pytest.skip(f"{tool}-train is not installed")
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=40)
    X = rng.normal(size=(40, 3)) + y[:, None]
    first = 1
    if "-t 4" in flags:
        X, first = np.column_stack([np.arange(1, 41), X @ X.T]), 0
    rows = (" ".join(f"{j}:{value:.17g}" for j, value in enumerate(row, first)) for row in X)
    (folder / "data").write_text("".join(f"{a} {b}\n" for a, b in zip(y, rows, strict=True)))
    for command in (f"{tool}-train {flags} data model", f"{tool}-predict data model out"):
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return np.loadtxt(folder / "out")


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "flags",
    ["-t 0", "-t 1 -r 1", "-b 1", "-t 3", "-t 4", "-s 1 -n 0.1", "-s 3 -b 1", "-s 3 -t 4", "-s 4"],
)
def test_a_parsed_model_predicts_as_libsvm_does(cli, tmp_path, flags, n_classes):
    expected = train_and_predict("svm", flags, n_classes, tmp_path)
    if n_classes > 2 and "-s 3" not in flags and "-s 4" not in flags:
        # LIBSVM settles a tied vote by its own order of the classes, so any tied class serves.
        files = [tmp_path / name for name in ("data", "model", "out")]
        assert cli("predict", *files[:2], "--against", files[2], "--tol", "1e-9").code == 0
        return
    ours = predicted(cli, tmp_path / "data", tmp_path / "model")
    np.testing.assert_allclose(ours, expected, rtol=1e-5, atol=1e-9)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("flags", ["-s 0", "-s 1", "-s 3 -B 2", "-s 4 -B 1", "-s 5", "-s 13 -B 1"])
def test_a_parsed_model_predicts_as_liblinear_does(cli, tmp_path, flags, n_classes):
    expected = train_and_predict("liblinear", flags, n_classes, tmp_path)
    ours = predicted(cli, tmp_path / "data", tmp_path / "model")
    np.testing.assert_allclose(ours, expected, rtol=1e-5)  # They are written with 6 digits.


def test_public_models_are_described_by_their_own_names(public_data):
    nu = (public_data / "models/label_negative_nu_svc.model").read_bytes()
    crammer_singer = (public_data / "models/heart_scale.liblinear_mcsvm.model").read_bytes()
    assert "nu_svc" in LibsvmFile(nu, "m").description
    assert "MCSVM_CS" in LiblinearFile(crammer_singer, "m").description
