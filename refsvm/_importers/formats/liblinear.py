"""LIBLINEAR's model files."""

from fractions import Fraction

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import JOINT, LINEAR_CLASSIFIER, SVM_TYPES
from refsvm._importers.formats.model_file import Aligned, ModelFile
from refsvm._importers.formats.text import ModelText, finite_numbers, split_model
from refsvm._importers.functions import ONE_CLASS, Functions, by_class, by_pair
from refsvm._importers.loaded import Export
from refsvm._io.dataset import Dataset
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.model import Model

_REGRESSION = SVM_TYPES["epsilon_svr"]
_SOLVERS = {
    "L2R_LR": LINEAR_CLASSIFIER.stating(loss="logistic"),
    "L2R_L2LOSS_SVC_DUAL": LINEAR_CLASSIFIER.stating(loss="squared_hinge"),
    "L2R_L2LOSS_SVC": LINEAR_CLASSIFIER.stating(loss="squared_hinge"),
    "L2R_L1LOSS_SVC_DUAL": LINEAR_CLASSIFIER.stating(loss="hinge"),
    "MCSVM_CS": JOINT["cs"],
    "L1R_L2LOSS_SVC": LINEAR_CLASSIFIER.stating(loss="squared_hinge", penalty="l1"),
    "L1R_LR": LINEAR_CLASSIFIER.stating(loss="logistic", penalty="l1"),
    "L2R_LR_DUAL": LINEAR_CLASSIFIER.stating(loss="logistic"),
    "L2R_L2LOSS_SVR": _REGRESSION.stating(loss="squared_epsilon_insensitive"),
    "L2R_L2LOSS_SVR_DUAL": _REGRESSION.stating(loss="squared_epsilon_insensitive"),
    "L2R_L1LOSS_SVR_DUAL": _REGRESSION.stating(loss="epsilon_insensitive"),
    "ONECLASS_SVM": SVM_TYPES["one_class"],
}
"""The problem of each solver_type."""

_KEYWORDS = ("solver_type", "nr_class", "label", "nr_feature", "bias", "rho")
_PENALISED = (
    "the file does not record whether the bias was penalised; LIBLINEAR's default, that it was, "
    "is assumed. If it was trained with -R, pass --intercept free"
)


class LiblinearFile(ModelFile):
    format, tool, opening = "liblinear", "LIBLINEAR", '"solver_type"'
    signature = rb"(?m)^[ \t]*solver_type[ \t]"
    first_index, trainer = 1, "LIBLINEAR"

    def read(self, stored: bytes) -> None:
        text = split_model(stored, self.place, _KEYWORDS, "w")
        solver = text["solver_type"].choice(_SOLVERS)
        formulation = _SOLVERS[solver]
        is_joint, is_one_class = solver == "MCSVM_CS", solver == "ONECLASS_SVM"
        labels, count = text.classes(has_labels=formulation.takes("class_weight"))
        features, bias = text["nr_feature"].integer(), text["bias"].number()
        # A bias that is not negative is one more feature, whose weights are the last line.
        text.require_body(features + (bias >= 0), "weight line")
        table = _table(text, 1 if count == 2 and not is_joint else count)
        last = table[features] if bias >= 0 else np.zeros(table.shape[1])
        rho = Fraction(text["rho"].number() if is_one_class else 0)
        self._weights = np.ascontiguousarray(table[:features].T)
        self._intercepts = [Fraction(bias) * Fraction(each) - rho for each in last.tolist()]
        if is_one_class:
            self.formulation = formulation
        elif bias <= 0:
            self.formulation = formulation.stating(intercept="none")
        else:
            self.formulation = formulation.stating(intercept="penalized", intercept_scaling=bias)
            self.assumed = {} if is_joint else {"intercept": _PENALISED}
        self.export = Export(
            labels=labels,
            link=formulation.link,
            has_any_width=True,
            is_linear_solver=True,
            tighter="-e 1e-5",
        )
        has = "no bias" if bias < 0 else f"bias {bias:g}"
        self.description = f"LIBLINEAR {solver}, {counted(features, 'feature')}, {has}"

    def functions(self) -> Functions:
        """A lone function of two classes is positive for the first in the file."""
        functions = list(map(Model.linear, self._weights, self._intercepts))
        if len(functions) == len(self.labels):
            return by_class(functions, self.labels)
        return by_pair(functions, [*map(float, self.labels)] if self.needs_labels else ONE_CLASS)

    def aligned(self, data: Dataset) -> Aligned:
        """LIBLINEAR has no index 0, so the data's first column is its feature 1 in every format."""
        ours, theirs, notes = data.X.shape[1], self._weights.shape[1], []
        if data.has_indices and data.first_index == 0:
            notes.append("LIBLINEAR has no index 0, so the data's index 0 is read as its feature 1")
        if ours != theirs:
            message = f"has {counted(theirs, 'feature')}, and {data.source} has {ours:,}"
            notes.append(f"the model {message}; the missing ones are taken as 0")
        return self.widened_to(self.with_columns(data, theirs, may_be_wider=True), *notes)


def _table(text: ModelText, width: int) -> Floats:
    """The weights, with a row for each feature and a column for each function."""
    values = []
    for number, line in text.body:
        if len(words := line.split()) != width:
            raise InputError(
                f"{text.place}, line {number}: has {counted(len(words), 'weight')}, "
                f"and this model needs {width:,} on each line."
            )
        values.append(finite_numbers(words, f"{text.place}, line {number}:"))
    return np.array(values, dtype=np.float64).reshape(len(text.body), width)
