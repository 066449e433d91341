"""LIBLINEAR's model files, as plain values."""

import numpy as np

from refsvm._errors import InputError
from refsvm._io.model_text import split_model
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import Floats

_CLASSIFIERS = (
    *("L2R_L2LOSS_SVC_DUAL", "L2R_L2LOSS_SVC", "L2R_L1LOSS_SVC_DUAL", "MCSVM_CS"),
    *("L1R_L2LOSS_SVC", "L2R_LR", "L1R_LR", "L2R_LR_DUAL"),
)
_SOLVERS = (
    *_CLASSIFIERS,
    *("L2R_L2LOSS_SVR", "L2R_L2LOSS_SVR_DUAL", "L2R_L1LOSS_SVR_DUAL", "ONECLASS_SVM"),
)
_KEYWORDS = ("solver_type", "nr_class", "label", "nr_feature", "bias", "rho")


class LiblinearModel:
    """A model of any kind that LIBLINEAR saves, checked for consistency only.

    f_k(x) = weights[k] @ x + bias * bias_weights[k] scores `labels[k]`, which are in the file's
    order. Two classes have one function, positive for `labels[0]`, except with MCSVM_CS.
    """

    def __init__(self, data: bytes, place: str) -> None:
        text = split_model(data, place, _KEYWORDS, "w")
        self.solver_type = text.choice("solver_type", _SOLVERS)
        self.labels, count = text.classes(self.solver_type in _CLASSIFIERS)
        (features,), bias = text.integers("nr_feature", 1, least=0), text.number("bias")
        text.require_body(features + (bias >= 0), "weight line")
        width = 1 if count == 2 and self.solver_type != "MCSVM_CS" else count
        values: list[float] = []
        for number, line in text.body:
            if len(words := line.split()) != width:
                raise InputError(
                    f"{place}, line {number}: has {counted(len(words), 'weight')}, "
                    f"and this model needs {width:,} on each line."
                )
            values += text.line_numbers(number, words)
        table = np.array(values, dtype=np.float64).reshape(len(text.body), width)
        self.weights = np.ascontiguousarray(table[:features].T)
        self.bias = bias if bias >= 0 else None
        self.bias_weights: Floats | None = table[features] if bias >= 0 else None
        self.rho = text.number("rho") if self.solver_type == "ONECLASS_SVM" else None
