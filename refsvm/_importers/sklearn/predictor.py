"""The function that a fitted estimator or pipeline computes, read without its training data."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from refsvm._errors import InputError, UndecidedError
from refsvm._importers.conventions import link_of
from refsvm._importers.loaded import (
    Export,
    Functions,
    PipelineModel,
    by_class,
    by_pair,
    exported,
    negative_of,
)
from refsvm._importers.sklearn.attributes import attributes_of, platt_of
from refsvm._importers.sklearn.kinds import (
    LIBSVM,
    LOGISTIC,
    is_a,
    is_multinomial,
    is_own,
    is_svm,
    require_fitted,
)
from refsvm._importers.sklearn.problems import kernel_of
from refsvm._importers.sklearn.steps import transformed
from refsvm._importers.sklearn.training import labels_of
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Matrix
from refsvm._trusted.frames import Names
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.probabilities import Link, Logistic, Softmax

_FAMILIES = ("OneVsRestClassifier", "OneVsOneClassifier")


def predictor_of(estimator: Any) -> Model | MulticlassModel | PipelineModel:
    """Raises UndecidedError for a wrapper that computes something else than its SVM's f."""
    steps: list[tuple[str, Callable[[Any], Any]]] = []
    while not (is_svm(estimator) or is_a(estimator, *_FAMILIES)):
        transformers, estimator = _opened(estimator)
        steps += [(type(x).__name__, partial(transformed, x, name="X")) for x in transformers]
    require_fitted(estimator)
    if is_a(estimator, *LIBSVM) and callable(estimator.kernel):
        steps.append(("its kernel function", estimator._compute_kernel))
    model = _family(estimator) if is_a(estimator, *_FAMILIES) else _model(estimator)
    if not steps:
        return model

    def transform(X: Any) -> Matrix:
        for _, step in steps:
            X = step(X)
        return validation.matrix(X)

    return PipelineModel(model, transform, ", ".join(name for name, _ in steps))


def _opened(outer: Any) -> tuple[Sequence[Any], Any]:
    """The transformers that a wrapper applies to X, and the estimator that then gets the rows."""
    if is_a(outer, "Pipeline"):
        *steps, last = (step for _, step in outer.steps)
        # A resampler acts only during fit.
        return [
            x for x in steps if hasattr(x, "transform") and not hasattr(x, "fit_resample")
        ], last
    if is_a(outer, "FrozenEstimator"):
        return [], outer.estimator
    if is_a(outer, "RFE", "BaseSearchCV"):
        require_fitted(outer)
        if is_a(outer, "RFE"):
            return [outer], outer.estimator_
        if outer.refit:
            return [], outer.best_estimator_
    raise _not_one_function(outer)


def _model(estimator: Any) -> Model | MulticlassModel:
    if is_own(estimator):
        link = link_of(estimator.solution_.problem)
        return _with_export(estimator, estimator._model._singles, link)
    functions, support = attributes_of(estimator, kernel_of(estimator, None), None)
    if not functions:
        raise InputError(f"{type(estimator).__name__}: {support.defects[0].message}.")
    return _with_export(estimator, functions, _link(estimator, functions))


def _family(outer: Any) -> Model | MulticlassModel:
    """Each member is positive for its class, or for the second of its pair."""
    members, labels = outer.estimators_, labels_of(outer.classes_).tolist()
    is_pairwise = is_a(outer, "OneVsOneClassifier")
    are_plain = all(is_svm(x) and not callable(getattr(x, "kernel", None)) for x in members)
    has_tables = is_pairwise and outer.pairwise_indices_ is not None
    if not are_plain or has_tables or getattr(outer, "multilabel_", False):
        raise _not_one_function(outer)
    functions = [f for f in map(_model, members) if isinstance(f, Model)]
    if len(functions) != len(members):
        raise _not_one_function(outer)
    is_logistic = not is_pairwise and _link(members[0], {None: functions[0]}) == Logistic()
    if is_pairwise or len(labels) == 2:
        keyed = by_pair(list(map(negative_of, functions)), labels)
    else:
        keyed = by_class(functions, labels)
    return _with_export(outer, keyed, Logistic() if is_logistic else None)


def _with_export(
    estimator: Any, functions: Functions, link: Link | None
) -> Model | MulticlassModel:
    """ONNX returns an SVC's two scores as f and -f, or under raw_scores as -f and f."""
    labels = labels_of(estimator.classes_).tolist() if hasattr(estimator, "classes_") else ()
    signs = (1, -1) if is_a(estimator, *LIBSVM) else (-1,)
    names: Names = tuple(getattr(estimator, "feature_names_in_", ())) or None
    named = {key: replace(f, _names=names) for key, f in functions.items()}
    return exported(named, Export(labels=labels, link=link, first_signs=signs))


def _link(estimator: Any, functions: Functions) -> Link | None:
    if is_a(estimator, LOGISTIC):
        return Softmax() if is_multinomial(estimator) else Logistic()
    if getattr(estimator, "loss", None) in ("log_loss", "logistic"):
        return Logistic()
    return platt_of(estimator, len(functions))


def _not_one_function(outer: Any) -> UndecidedError:
    return UndecidedError(
        f"What this {type(outer).__name__} returns is not the f of one SVM or linear model. Give "
        "the estimator inside it, with the rows that it takes."
    )
