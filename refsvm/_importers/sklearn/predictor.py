"""The function that a fitted estimator or pipeline computes, read without its training data."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from refsvm._errors import InputError, UndecidedError
from refsvm._importers.conventions import link_of
from refsvm._importers.functions import Functions, by_class, by_pair
from refsvm._importers.loaded import Export, PipelineModel, exported
from refsvm._importers.sklearn.kinds import KINDS, is_a, is_own, is_svm, reader_of
from refsvm._importers.sklearn.steps import transformed
from refsvm._importers.sklearn.support import FlawError
from refsvm._importers.sklearn.training import Estimator, classes_of, require_fitted
from refsvm._trusted import validation
from refsvm._trusted.arithmetic.arrays import Matrix
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.outputs import Logistic


def predictor_of(estimator: Estimator) -> Model | MulticlassModel | PipelineModel:
    """Raises UndecidedError for a wrapper that computes something else than its SVM's f."""
    steps: list[tuple[str, Callable[[Any], Any]]] = []
    while not (is_svm(estimator) or is_a(estimator, "OneVsRestClassifier", "OneVsOneClassifier")):
        transformers, estimator = _opened(estimator)
        steps += [(type(x).__name__, partial(transformed, x, name="X")) for x in transformers]
    require_fitted(estimator)
    if is_a(estimator, *KINDS) and callable(getattr(estimator, "kernel", None)):
        steps.append(("its kernel function", estimator._compute_kernel))
    functions, export = _svm(estimator) if is_svm(estimator) else _family(estimator)
    names = tuple(getattr(estimator, "feature_names_in_", ())) or None
    model = exported({key: replace(f, _names=names) for key, f in functions.items()}, export)

    def transform(X: Any) -> Matrix:
        for _, step in steps:
            X = step(X)
        return validation.matrix(X)

    return PipelineModel(model, transform, ", ".join(name for name, _ in steps)) if steps else model


def _opened(outer: Estimator) -> tuple[Sequence[Estimator], Estimator]:
    """The transformers that a wrapper applies to X, and the estimator that then gets the rows."""
    if is_a(outer, "Pipeline"):
        *steps, last = (step for _, step in outer.steps)
        # A resampler acts only during fit.
        acting = [x for x in steps if hasattr(x, "transform") and not hasattr(x, "fit_resample")]
        return acting, last
    if is_a(outer, "FrozenEstimator"):
        return [], outer.estimator
    if is_a(outer, "RFE", "BaseSearchCV"):
        require_fitted(outer)
        if is_a(outer, "RFE"):
            return [outer], outer.estimator_
        if outer.refit:
            return [], outer.best_estimator_
    raise _not_one_function(outer)


def _svm(estimator: Estimator) -> tuple[Functions, Export]:
    if is_own(estimator):
        link = link_of(estimator.solution_.problem)
        return estimator._model._singles, Export(labels=classes_of(estimator), link=link)
    reader = reader_of(estimator)
    try:
        return reader.functions(reader.kernel())[0], reader.export
    except FlawError as error:
        raise InputError(f"{reader.name}: {error}.") from None


def _family(outer: Estimator) -> tuple[Functions, Export]:
    """Each member is positive for its class, or for the second of its pair."""
    members, labels = outer.estimators_, classes_of(outer)
    is_pairwise = is_a(outer, "OneVsOneClassifier")
    are_plain = all(is_svm(x) and not callable(getattr(x, "kernel", None)) for x in members)
    has_tables = is_pairwise and outer.pairwise_indices_ is not None
    if not are_plain or has_tables or getattr(outer, "multilabel_", False):
        raise _not_one_function(outer)
    keyed, exports = zip(*map(_svm, members), strict=True)
    if not all(None in each for each in keyed):
        raise _not_one_function(outer)
    functions, is_logistic = [each[None] for each in keyed], exports[0].link == Logistic()
    export = Export(labels=labels, link=Logistic() if is_logistic and not is_pairwise else None)
    if is_pairwise or len(labels) == 2:
        return by_pair(functions, labels, positive=1), export
    return by_class(functions, labels), export


def _not_one_function(outer: Estimator) -> UndecidedError:
    return UndecidedError(
        f"What this {type(outer).__name__} returns is not the f of one SVM or linear model. Give "
        "the estimator inside it, with the rows that it takes."
    )
