"""Look inside scikit-learn's wrappers for the estimators that they fitted, and the data those saw.

Each function in `WRAPPERS` follows one wrapper's `fit`, and gives its inner fit or several by name.
"""

from collections.abc import Callable, Mapping
from itertools import combinations
from numbers import Integral
from typing import Any, TypeAlias

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import OutOfScopeError
from refsvm._importers.sklearn.kinds import holds_svm, is_a
from refsvm._importers.sklearn.steps import through, transformed, unknown_rows
from refsvm._importers.sklearn.training import (
    SAME_DATA,
    Estimator,
    Fit,
    classes_of,
    converted,
    count_of,
    labels_of,
    require_fitted,
    weights_of,
)
from refsvm._io.report import Member
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Indices, Labels
from refsvm._trusted.arithmetic.sparse import dense

Inner: TypeAlias = Fit | Mapping[Any, Fit]

_BY_POSITION = "each SVM's rows are found by position, so X must have the order that it had in fit"


def inner_fits(fit: Fit) -> Inner:
    """Raises OutOfScopeError where the wrapper is none that can be followed."""
    outer, name = fit.estimator, fit.name
    if not is_a(outer, *WRAPPERS):
        if holds_svm(outer):
            raise unknown_rows(f"refsvm cannot tell on which rows and weights {name} fits its SVMs")
        raise OutOfScopeError(f"The estimator that was fitted last is a {name}, and no SVM.")

    def entered(inner: Fit) -> Fit:
        if is_a(inner.estimator, "FrozenEstimator"):
            return inner.doubted(f"{name} holds a frozen estimator, which was fitted elsewhere")
        return inner.but(weight=None) if _declines_weights(inner.estimator) else inner

    require_fitted(outer)
    follow, addition = next(row for kind, row in WRAPPERS.items() if is_a(outer, kind))
    found = follow(outer, fit.noting(f"not judged, of {name}: {addition}") if addition else fit)
    return entered(found) if isinstance(found, Fit) else {k: entered(x) for k, x in found.items()}


def _pipeline(outer: Estimator, fit: Fit) -> Inner:
    for _, step in outer.steps[:-1]:
        if step is not None and not isinstance(step, str):
            fit = through(step, fit)
        if holds_svm(step):
            fit = fit.noting(f"not judged: the SVM inside the step {_name(step)}")
    return fit.but(estimator=outer.steps[-1][1])


def _search(outer: Estimator, fit: Fit) -> Inner:
    if outer.refit is False:
        raise unknown_rows(f"This {_name(outer)} kept no model, since refit is False")
    return fit.but(estimator=outer.best_estimator_)


def _selector(outer: Estimator, fit: Fit) -> Inner:
    fit = fit.but(estimator=outer.estimator_)
    return _prefitted(outer, fit) if outer.prefit else fit


def _elimination(outer: Estimator, fit: Fit) -> Inner:
    X = _validated(outer, fit.X)[:, np.flatnonzero(outer.support_)]
    return fit.but(estimator=outer.estimator_, X=X, is_derived=True)


def _target_transformer(outer: Estimator, fit: Fit) -> Inner:
    y = _validated(outer, fit.y, "y")
    seen = transformed(outer.transformer_, y.reshape(len(y), -1), "y")
    if not np.array_equal(seen, transformed(outer.transformer_, y.reshape(len(y), -1), "y")):
        fit = fit.doubted(f"{_name(outer.transformer_)} gives other targets each time")
    return fit.but(estimator=outer.regressor_, y=labels_of(seen))


def _threshold(outer: Estimator, fit: Fit) -> Inner:
    """Without `refit`, the estimator was fitted on the first split alone, or beforehand."""
    from sklearn.model_selection import StratifiedShuffleSplit

    fit, cv = fit.but(estimator=outer.estimator_), getattr(outer, "cv", None)
    if getattr(outer, "refit", True):
        return fit
    if isinstance(cv, str):
        return _prefitted(outer, fit)
    if isinstance(cv, float):
        cv = StratifiedShuffleSplit(1, test_size=cv, random_state=outer.random_state)
    return _folds(outer, cv, fit, 1)[0]


def _calibration(outer: Estimator, fit: Fit) -> Inner:
    inner = [each.estimator for each in outer.calibrated_classifiers_]
    if outer.method == "temperature" and isinstance(labels_of(fit.y)[0], str):
        fit = fit.but(y=_encoded(outer, fit))
    if fit.weight is not None and not (_takes_weights(inner[0]) or _declines_weights(inner[0])):
        fit = fit.doubted(f"{_name(outer)} hands no sample_weight to a {_name(inner[0])}")
    if isinstance(outer.cv, str):
        return _prefitted(outer, fit.but(estimator=inner[0]))
    if outer.ensemble is False or is_a(inner[0], "FrozenEstimator"):
        return fit.but(estimator=inner[0])
    folds = zip(_folds(outer, outer.cv, fit, len(inner)), inner, strict=True)
    return {Member(f"fold {k}"): fold.but(estimator=each) for k, (fold, each) in enumerate(folds)}


def _one_vs_rest(outer: Estimator, fit: Fit) -> Inner:
    """Of two classes, only the second has an estimator."""
    classes = classes_of(outer)
    if outer.multilabel_:
        targets = _columns(fit, len(classes))
    else:
        targets = (_encoded(outer, fit)[:, None] == np.arange(len(classes))).astype(int)
    members = enumerate(outer.estimators_, len(classes) - len(outer.estimators_))
    return {classes[k]: fit.but(estimator=each, y=targets[:, k] * 1) for k, each in members}


def _one_vs_one(outer: Estimator, fit: Fit) -> Inner:
    classes, group, fits = classes_of(outer), _encoded(outer, fit), {}
    fit = fit.but(X=_validated(outer, fit.X))
    for (i, j), each in zip(combinations(range(len(classes)), 2), outer.estimators_, strict=True):
        rows = np.flatnonzero((group == i) | (group == j))
        pair = fit.but(estimator=each, y=(group == j).astype(int)).on(rows)
        is_table = outer.pairwise_indices_ is not None
        fits[classes[i], classes[j]] = pair.but(X=pair.X[:, rows]) if is_table else pair
    return fits


def _output_codes(outer: Estimator, fit: Fit) -> Inner:
    bits = outer.code_book_[_encoded(outer, fit)].astype(int)
    members = enumerate(outer.estimators_)
    return {Member(f"bit {k}"): fit.but(estimator=each, y=bits[:, k]) for k, each in members}


def _outputs(outer: Estimator, fit: Fit) -> Inner:
    y, members = _columns(fit, len(outer.estimators_)), enumerate(outer.estimators_)
    return {Member(f"output {k}"): fit.but(estimator=each, y=y[:, k]) for k, each in members}


def _chain(outer: Estimator, fit: Fit) -> Inner:
    """Each estimator gets the targets of the earlier ones as further columns."""
    from scipy import sparse

    X, y, fits = _validated(outer, fit.X), _columns(fit, len(outer.estimators_)), {}
    for k, (column, each) in enumerate(zip(outer.order_, outer.estimators_, strict=True)):
        stack = sparse.hstack if sparse.issparse(X) else np.hstack
        seen = stack([X, y[:, outer.order_[:k]]]) if k else X
        link = fit.but(estimator=each, X=seen, y=y[:, column], is_derived=True)
        if k and outer.cv is not None:
            link = link.doubted(
                f"{_name(outer)} kept no record of the predictions that it passed on"
            )
        fits[Member(f"output {column}")] = link
    return fits


def _voting(outer: Estimator, fit: Fit) -> dict[object, Fit]:
    if isinstance(getattr(outer, "classes_", None), np.ndarray):
        fit = fit.but(y=_encoded(outer, fit))
    members = outer.named_estimators_.items()
    return {Member(name): fit.but(estimator=each) for name, each in members}


def _stacking(outer: Estimator, fit: Fit) -> Inner:
    fits, final = _voting(outer, fit), outer.final_estimator_
    if isinstance(outer.cv, str):
        prefitted = (each.but(y=fit.y) for each in fits.values())
        fits = {name: _prefitted(outer, each) for name, each in zip(fits, prefitted, strict=True)}
    last = next(iter(fits.values())).but(estimator=final, X=outer.transform(fit.X))
    reason = f"{_name(outer)} kept no record of the predictions that it fitted this on"
    return fits | {Member("final_estimator"): last.doubted(reason)}


def _bagging(outer: Estimator, fit: Fit) -> Inner:
    """An estimator that takes weights gets all rows, weighted by how often each was drawn."""
    X, samples, fits = _validated(outer, fit.X, dtype=None), outer.estimators_samples_, {}
    if len(samples) != len(outer.estimators_):
        raise unknown_rows(f"After a warm start, {_name(outer)} has no record of earlier draws")
    if X.shape != (shape := (outer._n_samples, outer.n_features_in_)):
        raise InputError(f"X has shape {X.shape}, not {shape}. {SAME_DATA}")
    fit = fit.noting(_BY_POSITION)
    y = _encoded(outer, fit) if hasattr(outer, "classes_") else fit.y
    # Newer versions spend the weights on drawing the rows, and keep them.
    weight = None if hasattr(outer, "_sample_weight") else weights_of(fit.weight, X.shape[0])
    members = zip(outer.estimators_, samples, outer.estimators_features_, strict=True)
    for k, (each, rows, columns) in enumerate(members):
        has_all = not outer.bootstrap_features and len(columns) == X.shape[1]
        bag = fit.but(estimator=each, X=X if has_all else X[:, columns], y=y, weight=None)
        if _takes_weights(each):
            counts = np.bincount(rows, minlength=X.shape[0])
            bag = bag.but(weight=counts if weight is None else counts * weight, is_drawn=True)
        fits[Member(f"estimator {k}")] = bag if bag.is_drawn else bag.on(rows)
    return fits


def _consensus(outer: Estimator, fit: Fit) -> Inner:
    return _masked(outer, fit.but(X=_validated(outer, fit.X)), outer.inlier_mask_)


def _self_training(outer: Estimator, fit: Fit) -> Inner:
    fit = fit.but(X=_validated(outer, fit.X), y=outer.transduction_)
    return _masked(outer, fit, outer.labeled_iter_ >= 0)


WRAPPERS: dict[str, tuple[Callable[[Estimator, Fit], Inner], str]] = {
    "Pipeline": (_pipeline, ""),
    "BaseSearchCV": (_search, ""),
    "FrozenEstimator": (lambda outer, fit: fit.but(estimator=outer.estimator), ""),
    "SelectFromModel": (_selector, "its choice of features"),
    "RFE": (_elimination, "its choice of features"),
    "TransformedTargetRegressor": (_target_transformer, "its inverse transform"),
    "BaseThresholdClassifier": (_threshold, "its threshold"),
    "CalibratedClassifierCV": (_calibration, "its probabilities"),
    "OneVsRestClassifier": (_one_vs_rest, "its choice among the classes"),
    "OneVsOneClassifier": (_one_vs_one, "its choice among the classes"),
    "OutputCodeClassifier": (_output_codes, "its choice among the classes"),
    "_MultiOutputEstimator": (_outputs, ""),
    "_BaseChain": (_chain, ""),
    "_BaseVoting": (_voting, "its vote"),
    "_BaseStacking": (_stacking, ""),
    "BaseBagging": (_bagging, "its vote"),
    "RANSACRegressor": (_consensus, "its choice of rows"),
    "SelfTrainingClassifier": (_self_training, "the labels that it added"),
}
"""Each class has a function that looks inside it, and words for what it adds to its SVMs."""


def _name(estimator: Estimator) -> str:
    return type(estimator).__name__


def _prefitted(outer: Estimator, fit: Fit) -> Fit:
    return fit.doubted(f"{_name(outer)} was given an estimator that had been fitted elsewhere")


def _declines_weights(estimator: Estimator) -> bool:
    """Whether it asked, by `set_fit_request`, that wrappers give it none."""
    request = getattr(getattr(estimator, "_metadata_request", None), "fit", None)
    return getattr(request, "requests", {}).get("sample_weight") is False


def _takes_weights(estimator: Estimator) -> bool:
    from sklearn import get_config
    from sklearn.utils.metadata_routing import get_routing_for_object
    from sklearn.utils.validation import has_fit_parameter

    if get_config()["enable_metadata_routing"]:
        return bool(get_routing_for_object(estimator).consumes("fit", ["sample_weight"]))
    return has_fit_parameter(estimator, "sample_weight") and not _declines_weights(estimator)


def _validated(
    outer: Estimator, values: Any, name: str = "X", dtype: str | None = "numeric"
) -> Any:
    """These wrappers hand on an array of one type, whatever they were given."""
    try:
        return converted(values, dtype)
    except (ValueError, TypeError) as error:
        raise InputError(f"{_name(outer)} does not take this {name}: {error}") from None


def _encoded(outer: Estimator, fit: Fit) -> Indices:
    """Each label's place among the wrapper's classes, which is what it hands on as y."""
    _, labels, group = validation.labels(labels_of(fit.y), count_of(fit.X))
    if labels.tolist() != classes_of(outer):
        raise InputError(f"The labels in y are not the classes_ of the {_name(outer)}. {SAME_DATA}")
    return group


def _columns(fit: Fit, count: int) -> Labels:
    y, shape = dense(fit.y), (count_of(fit.X), count)
    if y.shape != shape:
        raise InputError(f"y has shape {y.shape}, not {shape}. {SAME_DATA}")
    return y


def _masked(outer: Estimator, fit: Fit, mask: Labels) -> Fit:
    if not len(mask) == count_of(fit.X) == count_of(fit.y):
        raise InputError(f"The {_name(outer)} was fitted on {len(mask)} rows. {SAME_DATA}")
    return fit.but(estimator=outer.estimator_).on(np.flatnonzero(mask))


def _folds(outer: Estimator, cv: Any, fit: Fit, count: int) -> list[Fit]:
    """The training rows of each split, made again."""
    from sklearn.model_selection import check_cv

    validation.labels(labels_of(fit.y), count_of(fit.X))
    fit, cv = fit.noting(_BY_POSITION), check_cv(cv, labels_of(fit.y), classifier=True)
    is_random = getattr(cv, "shuffle", True) and hasattr(cv, "random_state")
    if is_random and not isinstance(cv.random_state, Integral):
        raise unknown_rows(f"{_name(outer)} shuffled the rows, with no integer as random_state")
    if not type(cv).__module__.startswith("sklearn."):
        fit = fit.doubted(f"{_name(cv)} may have split the rows in another way during fit")
    try:
        every = np.arange(count_of(fit.X))
        folds = [fit.on(every[train]) for train, _ in cv.split(fit.X, fit.y)]
    except (ValueError, TypeError, IndexError):
        folds = []
    if len(folds) != count:
        raise unknown_rows(f"The folds of {_name(outer)} cannot be made again from X and y alone")
    return folds
