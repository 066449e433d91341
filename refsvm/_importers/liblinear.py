"""A LIBLINEAR model file, as a model of its training data."""

from dataclasses import replace
from fractions import Fraction

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import Formulation, OwnClassWeighted
from refsvm._importers.pairing import SAME_DATA, Aligned, ModelFile, require_points
from refsvm._io.dataset import Dataset
from refsvm._io.liblinear_model import LiblinearModel
from refsvm._io.matrices import widened
from refsvm._io.model_text import opens_with
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.formulations import CrammerSinger, OneClass, Regression, SoftMargin
from refsvm._trusted.model import Model

FORMULATIONS: dict[str, Formulation] = {
    "L2R_L1LOSS_SVC_DUAL": Formulation(SoftMargin, OwnClassWeighted, {"loss": "hinge"}),
    "L2R_L2LOSS_SVC_DUAL": Formulation(SoftMargin, OwnClassWeighted, {"loss": "squared_hinge"}),
    "L2R_L2LOSS_SVC": Formulation(SoftMargin, OwnClassWeighted, {"loss": "squared_hinge"}),
    "L2R_L1LOSS_SVR_DUAL": Formulation(Regression, None, {"loss": "epsilon_insensitive"}),
    "L2R_L2LOSS_SVR_DUAL": Formulation(Regression, None, {"loss": "squared_epsilon_insensitive"}),
    "L2R_L2LOSS_SVR": Formulation(Regression, None, {"loss": "squared_epsilon_insensitive"}),
    "MCSVM_CS": Formulation(CrammerSinger),
    "L1R_L2LOSS_SVC": Formulation(
        SoftMargin, OwnClassWeighted, {"loss": "squared_hinge", "penalty": "l1"}
    ),
    "L1R_LR": Formulation(SoftMargin, OwnClassWeighted, {"loss": "logistic", "penalty": "l1"}),
    "L2R_LR": Formulation(SoftMargin, OwnClassWeighted, {"loss": "logistic"}),
    "L2R_LR_DUAL": Formulation(SoftMargin, OwnClassWeighted, {"loss": "logistic"}),
    "ONECLASS_SVM": Formulation(OneClass),
}
"""By solver_type."""

_PENALISED = (
    "the file does not record whether the bias was penalised; LIBLINEAR's default, that it was, "
    "is assumed. If it was trained with -R, pass --intercept free"
)


class LiblinearFile(ModelFile):
    format, tool, opening = "liblinear", "LIBLINEAR", '"solver_type"'
    tighter = "-e 1e-5"
    is_linear_solver, first_index = True, 1

    def __init__(self, stored: bytes, place: str) -> None:
        super().__init__(stored, place)
        self.contents = file = LiblinearModel(stored, place)
        features = counted(file.weights.shape[1], "feature")
        bias = "no bias" if file.bias is None else f"bias {file.bias:g}"
        self.description = f"LIBLINEAR {file.solver_type}, {features}, {bias}"
        self.formulation, self.labels = self._formulation(), file.labels or None
        if file.bias and self.formulation.kind is CrammerSinger:
            self.formulation = self.formulation.stating(intercept="penalized")
        elif file.bias and file.rho is None:
            self.assumed = {"intercept": ("penalized", _PENALISED)}

    @staticmethod
    def recognises(stored: bytes) -> bool:
        return opens_with(stored, rb"(?m)^[ \t]*solver_type[ \t]")

    def functions(self) -> dict[object, Model]:
        return self._functions(self.contents.weights)

    def aligned(self, data: Dataset) -> Aligned:
        """LIBLINEAR has no index 0, so the data's first column is its feature 1 in every format."""
        require_points(data)
        ours, theirs, notes = data.X.shape[1], self.contents.weights.shape[1], []
        if data.format == "svmlight" and data.first_index == 0:
            notes.append("LIBLINEAR has no index 0, so the data's index 0 is read as its feature 1")
        if ours != theirs:
            message = f"has {counted(theirs, 'feature')}, and {data.source} has {ours:,}"
            # Indices are written only for values other than 0, so either may lack the last ones.
            if data.format != "svmlight" and ours < theirs:
                raise InputError(f"{self.place}: {message}. {SAME_DATA}")
            notes.append(f"the model {message}; the missing ones are taken as 0")
        width = max(ours, theirs)
        weights = np.pad(self.contents.weights, [(0, 0), (0, width - theirs)])
        return Aligned(widened(data.X, width), self._functions(weights), tuple(notes))

    def _formulation(self) -> Formulation:
        file, row = self.contents, FORMULATIONS[self.contents.solver_type]
        if not row.takes("intercept"):
            return row
        bias = {"intercept_scaling": file.bias} if file.bias else {"intercept": "none"}
        return row.stating(**bias)

    def _functions(self, weights: Floats) -> dict[object, Model]:
        """With two classes, LIBLINEAR's f is positive for the first; refsvm's, for the larger."""
        file, labels = self.contents, self.contents.labels
        last = np.zeros(len(weights)) if file.bias_weights is None else file.bias_weights
        b = [Fraction(file.bias or 0) * Fraction(each) for each in last.tolist()]
        if file.rho is not None:
            return {None: Model.linear(weights[0], b[0] - Fraction(file.rho))}
        if not labels:
            return {None: replace(Model.linear(weights[0], b[0]), classes=None)}
        if len(weights) > 1 or len(labels) != 2:
            return {label: Model.linear(weights[k], b[k]) for k, label in enumerate(labels)}
        sign = 1 if labels[0] > labels[1] else -1
        model = Model.linear(sign * weights[0], sign * b[0])
        return {None: replace(model, classes=np.array(sorted(labels), float))}
