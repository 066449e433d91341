"""LIBLINEAR's model files, as plain values."""

from dataclasses import dataclass

import numpy as np

from refsvm._errors import InputError
from refsvm._io.model_text import ModelText, split_model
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


@dataclass(frozen=True, eq=False)
class LiblinearModel:
    """f_k(x) = weights[k] @ x + bias * bias_weights[k], checked for consistency only.

    Two classes have one function, positive for `labels[0]`, except with MCSVM_CS.
    Otherwise function k scores `labels[k]`.
    """

    solver_type: str
    labels: tuple[int, ...]
    """In the file's order. Empty for regression and one-class models."""
    weights: Floats
    """A row for each function. The first column is feature index 1."""
    bias: float | None
    """The value of the constant feature. None, like `bias_weights`, if there is none."""
    bias_weights: Floats | None
    rho: float | None
    """Only in one-class models."""


def parse_liblinear_model(data: bytes, place: str) -> LiblinearModel:
    """Parse a model of any kind that LIBLINEAR saves. `place` names the file in messages."""
    text = split_model(data, place, _KEYWORDS, "w")
    solver_type = text.choice("solver_type", _SOLVERS)
    (n_classes,) = text.integers("nr_class", 1, least=1)
    if solver_type not in _CLASSIFIERS and n_classes != 2:
        raise text.error("nr_class", f'"nr_class" must be 2 for {solver_type}.')
    labels = text.labels(n_classes) if solver_type in _CLASSIFIERS else ()
    (n_features,) = text.integers("nr_feature", 1, least=0)
    bias = text.number("bias")
    has_bias = bias >= 0
    text.require_body(n_features + has_bias, "weight line")
    table = _weights(text, 1 if n_classes == 2 and solver_type != "MCSVM_CS" else n_classes)
    return LiblinearModel(
        solver_type=solver_type,
        labels=labels,
        weights=np.ascontiguousarray(table[:n_features].T),
        bias=bias if has_bias else None,
        bias_weights=table[n_features] if has_bias else None,
        rho=text.number("rho") if solver_type == "ONECLASS_SVM" else None,
    )


def _weights(text: ModelText, width: int) -> Floats:
    values: list[float] = []
    for number, line in text.body:
        words = line.split()
        if len(words) != width:
            raise InputError(
                f"{text.place}, line {number}: has {counted(len(words), 'weight')}, "
                f"and this model needs {width:,} on each line."
            )
        values += text.line_numbers(number, words)
    return np.array(values, dtype=np.float64).reshape(len(text.body), width)
