"""The cause that a run should name for each planted trainer whose fault has a code."""

import re

import numpy as np

from tests.conformance.right import EVERYTHING, LINEAR, only_w
from tests.conformance.wrong import MISTAKES, solved

_PATTERNS = {
    "c_scaled": "^c_|lambda_for_c|hard_margin_is_c|weights_normalised",
    "class_weights": "balanced_unasked",
    "negated_b": "rho_for_b|b_negated",
    "b_over_all_support_vectors": "b_over_all|b_mean_if",
    "nan_b": "b_nan",
    "wrong_b": "^b_|svr_b",
    "swapped_labels": "first_label",
    "unsigned_alpha": "unsigned",
    "row_order": "grouped_by_class|rows_numbered",
    "gamma_for_sigma": "as_sigma|gamma_halved",
    "wrong_gamma": "gamma",
    "wrong_kernel": "coef0|degree",
    "standardized": "standardised|centred",
    "lost_feature": "column",
    "lost_rows": "row_ignored|duplicates_merged|rows_dropped|256_rows",
    "ignored_weights": "weights_ignored",
    "wrong_epsilon": "^epsilon",
    "early_stop": "^stops",
    "squared_loss": "squared_hinge",
    "penalized_intercept": "penalised_intercept",
    "wrong_decision": "^decision",
}
"""The first that matches a trainer's name."""


def _cause(name):
    found = (code for code, text in _PATTERNS.items() if re.search(text, name))
    return next(found, None)


def trained_on(**changes):
    """Each change maps a request to one of its fields. The model is left in those terms."""

    def train(request):
        answer = solved(request | {key: change(request) for key, change in changes.items()})
        return {"coef": answer["coef"], "b": answer["b"]}

    return train


def exported(change, train=only_w(solved)):  # noqa: B008
    def changed(request):
        answer = train(request)
        return answer | change(answer) | {"decision": None}

    return changed


def _shifted(answer):
    return {"w": np.r_[0, answer["w"][:-1]]}


_REGRESSION = {"tasks": ["regression"]}
_HALVED = trained_on(X=lambda r: r["X"] / 2)
SLIPS_OF_PORTS = {
    "features_halved": (_HALVED, EVERYTHING, "scaled_features"),
    "features_plus_one": (trained_on(X=lambda r: r["X"] + 1), EVERYTHING, "scaled_features"),
    "targets_tripled": (trained_on(y=lambda r: 3 * r["y"]), _REGRESSION, "scaled_targets"),
    "w_negated": (exported(lambda a: {"w": -a["w"]}), LINEAR, "negated_w"),
    "w_shifted": (exported(_shifted), LINEAR, "off_by_one"),
    "w_shifted_and_rho": (exported(lambda a: _shifted(a) | {"b": -a["b"]}), LINEAR, "negated_b"),
    "halved_and_rho": (exported(lambda a: {"b": -a["b"]}, _HALVED), EVERYTHING, "negated_b"),
}

CAUSES = {
    name: (*MISTAKES[name], cause)
    for name in MISTAKES
    if (cause := _cause(name.removeprefix("w_only_")))
}
"""Each trainer, the keys of its greeting, and its cause. Of a pair, that which is named first."""
