"""SVMlight's model files. They do not say whether they are for classes, regression or ranking."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import SVM_TYPES, OutOfScopeError
from refsvm._importers.formats.model_file import Aligned, IndexedFile, stored_kernel
from refsvm._importers.formats.text import Field, ModelText
from refsvm._importers.functions import Expansion
from refsvm._importers.loaded import Export, PipelineModel
from refsvm._importers.rounding import FLOAT32
from refsvm._io.dataset import Dataset, ambiguous
from refsvm._io.files import decode_lines
from refsvm._io.svmlight import parse_pairs
from refsvm._text import counted, quoted
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Labels, Matrix
from refsvm._trusted.arithmetic.rationals import approximate, nearest
from refsvm._trusted.arithmetic.sparse import row_squares
from refsvm._trusted.kernels import RBF
from refsvm._trusted.model import Model, MulticlassModel

_KERNEL_TYPES = {"0": "linear", "1": "polynomial", "2": "rbf", "3": "sigmoid", "4": "custom"}
_HEADER = (
    *("version", "kernel type", "-d", "-g", "-s", "-r", "-u", "highest feature index"),
    *("number of training documents", "number of support vectors plus 1", "threshold b"),
)
"""The header has a line for each of these, in this order."""
_IGNORED = re.compile(r"#.*|(?<=\s)qid:\S+")
"""A comment, and the query of a ranking model's vector, say nothing about f."""

_TRANSDUCTIVE = (
    "To SVMlight the label 0 marks a row for transduction, which is out of scope. "
    "If this is a regression model, pass --epsilon."
)
_RANKING = (
    "The threshold is exactly 0, as in a model for ranking (svm_learn -z p), which is out of scope."
)
_LOPSIDED = (
    "SVMlight's -j gives the two sides of a regression's tube different costs, which is out of "
    "scope."
)
_UNBIASED = "the threshold is exactly 0 and the coefficients do not sum to 0, so -b 0 is assumed"


class SvmlightFile(IndexedFile):
    format, tool, opening = "svmlight", "SVMlight", '"SVM-light"'
    signature = rb"(?m)^[ \t]*SVM-(light|multiclass) Version"
    has_whole_labels = False
    first_index, formulation = 1, SVM_TYPES["c_svc"]
    classes: tuple[int, ...] = (1, -1)

    def read(self, stored: bytes) -> None:
        text = _split(stored, self.place)
        name = _KERNEL_TYPES[text["kernel type"].choice(_KERNEL_TYPES)]
        degree = text["-d"].integer(least=-math.inf)
        gamma, coef0 = text["-g" if name == "rbf" else "-s"].number(), text["-r"].number()
        threshold = text["threshold b"].number()
        self._documents = text["number of training documents"].integer()
        coef, self.vectors = _support_vectors(text)
        self._coef, self.expansions = coef, [Expansion(np.arange(len(coef)), coef, -threshold)]
        digits = max(text.digits_of("-g", "-s", "-r", "threshold b"), 8)
        rounding = replace(FLOAT32, header_digits=digits, keeps_order=False)
        self.export = Export(rounding=rounding, has_any_width=True, tighter="-e 1e-5")
        is_balanced = abs(coef.sum()) <= 1e-6 * abs(coef).sum()
        # SVMrank writes the same format, with w as its one support vector.
        self._may_rank = threshold == 0 and (is_balanced or coef.tolist() == [1])
        if threshold == 0 and not is_balanced:
            self.formulation = self.formulation.stating(intercept="none")
            self.assumed = {"intercept": _UNBIASED}
        self.description = f"SVMlight, {name} kernel, {counted(len(coef), 'support vector')}"
        self.kernel = stored_kernel(self.place, name, gamma=gamma, degree=degree, coef0=coef0)

    def settle(self, data: Dataset, given: Mapping[str, object]) -> None:
        """Regression counts each row as two documents, and the other modes count it as one."""
        if data.y is None:
            return
        labels, rows = set(data.y.tolist()), len(data.y)
        is_doubled, is_counted = self._documents == 2 * rows, self._documents == rows
        if self._may_rank and not is_doubled:
            self.doubt = _RANKING
            if len(labels) > 2 and (is_counted or "epsilon" not in given):
                raise OutOfScopeError(_RANKING)
        if "epsilon" in given or (
            is_doubled and (len(labels) > 2 or self._shows_regression() is not False)
        ):
            self._settle_regression(given)
        elif len(labels) > 2 and 0 in labels and (is_counted or labels == {-1, 0, 1}):
            raise OutOfScopeError(_TRANSDUCTIVE)
        elif len(labels) > 2 and not is_counted:
            self._settle_regression(given)

    def settle_task(self, data: Dataset, is_regression: bool | None) -> None:
        """The user's flag settles the task, or else the labels if they show it, or else f."""
        labels = set() if data.y is None else set(data.y.tolist()) - {0}
        if is_regression is None and (len(labels) > 2 or labels == {-1, 1}):
            is_regression = len(labels) > 2
        if is_regression is None and (is_regression := self._shows_regression()) is None:
            doubt = "does not show whether it predicts classes or values, and nor do the labels"
            raise ambiguous(self.place, doubt, "--regression", "--no-regression")
        if is_regression:
            self._read_as_regression()

    def loaded(self) -> Model | MulticlassModel | PipelineModel:
        if not self.refusal and self.classes and self._shows_regression():
            self._read_as_regression()
        return super().loaded()

    def classes_as_trained(self, y: Labels) -> tuple[Labels, str]:
        is_signed = y.dtype.kind != "U" and len(np.unique(y)) > 2
        return np.sign(y) if is_signed else y, "takes only the sign of a class label"

    def default_of(self, name: str, X: Matrix) -> str:
        """The default C is 1 / r^2, where r is the mean distance of phi(x) from phi(0)."""
        if name == "epsilon":
            return "svm_learn's default is -w 0.1"
        squares, kernel = row_squares(approximate(X)), self.kernel
        rise = abs(kernel._value(squares, nearest) - kernel._value(0 * squares, nearest))
        with np.errstate(all="ignore"):
            cost = np.sqrt(rise * (2 if isinstance(kernel, RBF) else 1)).mean() ** -2.0
        return f"without -c, svm_learn takes it from the data, which here gives -C {cost:.7g}"

    def aligned(self, data: Dataset) -> Aligned:
        aligned, rows = super().aligned(data), data.X.shape[0]
        if self._documents in (0, rows, rows * (1 if self.classes else 2)):
            return aligned
        trained = counted(self._documents, "training document")
        note = f"the model counts {trained}, and {data.source} has {rows:,} rows"
        return aligned._replace(notes=[*aligned.notes, note])

    def _shows_regression(self) -> bool | None:
        """Whether the model is a regression, or None if both tasks fit.

        A classifier has y f(x) <= 1 at its support vectors, and most likely 1 at those with the
        smallest coefficients. A regression counts an even number of documents.
        """
        chosen = np.argsort(abs(self._coef))[:300]
        if self._documents % 2 or not len(chosen):
            return False if self._documents % 2 else None
        (function,) = self.functions().values()
        signs = np.sign(self._coef[chosen])
        margins = signs * function.decision_function(self.vectors[chosen])
        if margins.max() < 1.01 and np.sum(margins > 0.99) > 1:
            return False
        return True if margins.max() > 1.5 else None

    def _read_as_regression(self) -> None:
        self.formulation = SVM_TYPES["epsilon_svr"].stating(**self.formulation.arguments)
        self.classes, self.description = (), f"{self.description}, read as regression"

    def _settle_regression(self, given: Mapping[str, object]) -> None:
        self._read_as_regression()
        if "class_weight" in given:
            raise OutOfScopeError(_LOPSIDED)
        if "sample_weight" not in given and _has_two_bounds(self._coef):
            self.doubt = (
                f"The coefficients stop at one bound above 0 and another below. {_LOPSIDED}"
            )


def _has_two_bounds(coef: Floats) -> bool:
    """Whether several coefficients stop at some size, and one of the other sign is larger."""
    shorter = min(coef.max(initial=0), coef.min(initial=0), key=abs)
    is_exceeded = abs(coef).max(initial=0) > 1.001 * abs(shorter)
    return bool(is_exceeded and np.isclose(coef, shorter, 1e-9, 0).sum() > 1)


def _support_vectors(text: ModelText) -> tuple[Floats, FloatMatrix]:
    """The coefficient that starts each line, and the vector that follows it."""
    count = text["number of support vectors plus 1"].integer(least=1)
    coef, lines = text.support_vectors(count - 1, 1)
    pairs = parse_pairs(lines, text.place)
    width = text["highest feature index"].integer()
    if (is_outside := (pairs.indices < 1) | (pairs.indices > width)).any():
        entry = int(is_outside.argmax())
        raise InputError(
            f"{text.place}, line {lines[pairs.row_of(entry)].number}: has feature "
            f"{pairs.indices[entry]}, and this model's are numbered from 1 to {width:,}."
        )
    return coef[:, 0], pairs.matrix(1, 1)


def _split(data: bytes, place: str) -> ModelText:
    lines, _ = decode_lines(data, place)
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    while filled and filled[0][1].lstrip().startswith("#"):
        del filled[0]
    if filled and filled[0][1].lstrip().startswith("SVM-multiclass"):
        raise OutOfScopeError(f"{place}: is a model of SVM-multiclass, which is out of scope.")
    if not filled or not filled[0][1].lstrip().startswith("SVM-light"):
        number, line = filled[0] if filled else (1, "")
        raise InputError(f'{place}, line {number}: {quoted(line)} is not "SVM-light Version".')
    if len(filled) < len(_HEADER):
        raise InputError(
            f'{place}, line {filled[-1][0]}: the file ends before "{_HEADER[len(filled)]}". '
            "It was cut short."
        )
    # Spaces take the place of what is ignored, so that messages still name the right columns.
    bare = [(number, _IGNORED.sub(lambda x: " " * len(x[0]), line)) for number, line in filled]
    header = {
        key: Field(place, n, key, x.split()) for key, (n, x) in zip(_HEADER, bare, strict=False)
    }
    body = [(number, line) for number, line in bare[len(_HEADER) :] if line.strip()]
    # Each line ends in "#", which shows that the last is whole.
    unfinished = "" if "#" in lines[-1] else lines[-1].strip()
    return ModelText(place, header, header["threshold b"].line, body, unfinished)
