"""Forms of OpenCV's, SVMlight's and LIBSVM's files that their own sources define."""

import base64
import json
import re

import numpy as np
import pytest

import refsvm
from tests.deployed.conftest import FILES, X

OPENCV_2 = """%YAML:1.0
my_svm: !!opencv-ml-svm
   svm_type: C_SVC
   kernel: { type:RBF, gamma:5.0000000000000000e-01 }
   C: 2.
   term_criteria: { epsilon:1.1920928955078125e-07, iterations:1000 }
   var_all: 1
   var_count: 1
   class_count: 2
   class_labels: !!opencv-matrix
      data: [ 0, 1 ]
   class_weights: !!opencv-matrix
      data: [ 2., 6. ]
   sv_total: 4
   support_vectors: [ [ 0. ], [ 2. ], [ 1. ], [ 3. ] ]
   decision_functions:
      -
         sv_count: 4
         rho: 5.6003043241798889e-01
         alpha: [ 2., 2., -2.6886156529787302e+00, -1.3113843470212696e+00 ]
         index: [ 0, 1, 2, 3 ]
"""
"""The numbers are those that OpenCV 2.4.9 saved for C = 2 and the class weights 1 and 3."""
ALTERNATING = "0 1:0\n1 1:1\n0 1:2\n1 1:3\n"


@pytest.fixture
def check(cli, tmp_path):
    def run(data, model, *flags):
        (tmp_path / "d").write_text(data)
        (tmp_path / "m").write_text(model)
        return cli("check", tmp_path / "d", tmp_path / "m", *flags, "--no-compare")

    return run


@pytest.fixture
def f_of(tmp_path):
    def run(text):
        (tmp_path / "m").write_text(text)
        return refsvm.load_model(tmp_path / "m").decision_function(X).tolist()

    return run


def svmlight(documents, threshold, *vectors):
    header = [0, 3, 1, 1, 1, "empty", 1, documents, len(vectors) + 1, threshold]
    lines = [*header, *(f"{coef} 1:{x}" for coef, x in vectors)]
    return "SVM-light Version V6.02\n" + "".join(f"{line} #\n" for line in lines)


def test_opencv_2_saves_its_class_weights_times_c(check):
    assert check(ALTERNATING, OPENCV_2).code == 0
    assert check(ALTERNATING, OPENCV_2.replace("   var_all: 1\n", "")).code == 1


def test_two_classes_without_an_index_take_the_vectors_in_order(check):
    assert check(ALTERNATING, OPENCV_2.replace("index:", "unused:")).code == 0
    assert check(ALTERNATING, OPENCV_2.replace("[ 0, 1, 2, 3 ]", "[ 2, 1, 0, 3 ]")).code == 1


def test_a_regression_ignores_its_index_as_opencv_does(f_of):
    text = (FILES / "svr.yml").read_text()
    order = list(range(int(re.search(r"sv_count: (\d+)", text)[1])))[::-1]
    assert f_of(f"{text}         index: {order}\n") == f_of(text)


@pytest.mark.parametrize(
    "name, wrapper",
    [("svc.xml", r"</?opencv_ml_svm>"), ("svc.json", r'"opencv_ml_svm": \{|\}\s*\Z')],
)
def test_a_model_needs_no_wrapping_node(f_of, name, wrapper):
    text = (FILES / name).read_text()
    assert f_of(re.sub(wrapper, "", text)) == f_of(text)


def test_opencvs_json_is_recognised_with_its_keys_in_any_order(f_of):
    text = (FILES / "svc.json").read_text()
    for document in (json.loads(text), json.loads(text)["opencv_ml_svm"]):
        assert f_of(json.dumps(document, sort_keys=True, indent=1)) == f_of(text)


@pytest.mark.parametrize(
    "name, array, form",
    [
        ("svc.xml", r"<alpha>([^<]*)</alpha>", '<alpha type_id="binary">\n{}\n</alpha>'),
        ("svc.json", r'"alpha": \[([^]]*)\]', '"alpha": "$base64${}"'),
        ("svr.yml", r"alpha: \[([^]]*)\]", "alpha: !!binary |\n            {}"),
    ],
)
def test_base64_is_read(f_of, name, array, form):
    text = (FILES / name).read_text()
    found = re.search(array, text)
    numbers = np.array(found[1].replace(",", " ").split(), "<f8")
    encoded = base64.b64encode(b"d".ljust(24) + numbers.tobytes()).decode()
    assert f_of(text.replace(found[0], form.format(encoded))) == f_of(text)
    with pytest.raises(refsvm.InputError, match='base64 of "alpha" is damaged'):
        f_of(text.replace(found[0], form.format(encoded[:-5])))


def test_a_ranking_model_is_undecided(check):
    model = svmlight(4, 0, (1, 1), (-1, 0))
    for labels in ((2, 1, 4, 3), (1, -1, 1, -1)):
        rows = zip(labels, (1, 1, 2, 2), (1, 0, 6, 5), strict=True)
        ran = check("".join(f"{y} qid:{q} 1:{x}\n" for y, q, x in rows), model, "-C", 10)
        assert ran.code == 3 and "ranking" in ran.out


def test_svmlight_classifies_by_the_sign_of_a_label(check):
    model, data = svmlight(4, 2, (0.5, 3), (-0.5, 1)), "-2 1:0\n-1 1:1\n1 1:3\n3 1:4\n"
    assert [check(data, model, "-C", C).code for C in (1, 0.1)] == [0, 1]


def test_svmlights_default_c_is_computed_from_the_data(check):
    bound, free = 1 / 169, 0.001827744904667982
    model = svmlight(4, 1, (-bound, 10), (bound, 12), (-free, 0), (free, 30))
    data = "-1 1:0\n-1 1:10\n1 1:12\n1 1:30\n"
    hint = re.search(r"gives -C ([\d.]+)\)", check(data, model).err)[1]
    assert float(hint) == pytest.approx(bound) and check(data, model, "-C", hint).code == 0


def test_a_regression_under_j_is_undecided(check):
    """Under -j 2, the row above the tube costs twice as much as each of the two below."""
    model = svmlight(6, -1, (0.02, 1), (-0.01, 0), (-0.01, 2))
    for flags in ((), ("--class-weight", "1=2")):
        ran = check("0 1:0\n5 1:1\n0.5 1:2\n", model, "-C", 0.01, "--epsilon", 0.1, *flags)
        assert ran.code == 3 and "-j" in ran.out


def test_svm_multiclass_is_undecided_by_name(check):
    ran = check("1 1:0\n2 1:1\n", "SVM-multiclass Version V2.20\n2 # number of classes\n", "-C", 1)
    assert ran.code == 3 and "SVM-multiclass" in ran.out


def test_libsvm_has_no_class_weights_under_nu(check):
    header = "svm_type nu_svc\nkernel_type linear\nnr_class 2\ntotal_sv 2\nrho 2\n"
    model, data = f"{header}label 1 0\nnr_sv 1 1\nSV\n.5 1:3 \n-.5 1:1 \n", "0 1:1\n1 1:3\n"
    assert check(data, model, "--nu", 0.5).code == 0
    assert "ignores -w" in check(data, model, "--nu", 0.5, "--class-weight", "1=3").err


def test_svmlights_regression_on_two_targets_does_not_fail_as_a_classifier(check):
    model, data = svmlight(4, 0.5, (0.5, 1), (-0.5, 0)), "-1 1:0\n1 1:1\n"
    assert "Missing option --epsilon" in check(data, model, "-C", 0.5).err
    assert check(data, model, "-C", 0.5, "--epsilon", 0).code == 0
