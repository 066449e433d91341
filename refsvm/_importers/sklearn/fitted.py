"""A fitted scikit-learn estimator and its training data, as an `Imported`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import OutOfScopeError, as_parts_of, scaled
from refsvm._importers.imported import Imported
from refsvm._importers.loaded import slope_notes
from refsvm._importers.matching import on_rows
from refsvm._importers.sklearn import kinds
from refsvm._importers.sklearn.attributes import attributes_of
from refsvm._importers.sklearn.kinds import holds_svm, is_a, require_fitted
from refsvm._importers.sklearn.outputs import outputs_of
from refsvm._importers.sklearn.problems import is_hard, problem_of, scale_of
from refsvm._importers.sklearn.steps import ADVICE, unknown_rows
from refsvm._importers.sklearn.training import Fit, training_of
from refsvm._importers.sklearn.wrappers import WRAPPERS, declines_weights
from refsvm._io.report import Finding, part_name
from refsvm._runtime import job
from refsvm._trusted.arithmetic.sparse import has_repeated_indices
from refsvm._trusted.formulations import HardMargin, Multiclass, OneVsOne, Problem, SoftMargin
from refsvm._trusted.formulations.nu import InfeasibleNuError
from refsvm._trusted.model import Model, MulticlassModel


def import_fitted(fit: Fit, tol: float, *, replay: bool) -> Imported:
    """Without `replay` no transformer is fitted again, and the rows behind one stay in doubt."""
    if not holds_svm(fit.estimator) and not is_a(fit.estimator, "CalibratedClassifierCV"):
        estimator, names = fit.estimator, ", ".join(dict.fromkeys(k.name for k in kinds.KINDS))
        is_class = isinstance(estimator, type)
        given = f"the class {estimator.__name__}" if is_class else f"a {type(estimator).__name__}"
        raise InputError(
            f"check_fitted takes a fitted {names}, or a wrapper that holds one, not {given}. "
            "For other models, use refsvm.check."
        )
    return _imported(fit.but(may_replay=replay), tol)


def _imported(fit: Fit, tol: float) -> Imported:
    job.checkpoint()
    try:
        if kinds.is_svm(fit.estimator):
            return (_own_svm if kinds.is_own(fit.estimator) else _svm)(fit, tol)
        inner = _opened(fit)
        if isinstance(inner, Fit):
            return _imported(_entered(inner, fit), tol)
        return _family(fit, inner, tol)
    except OutOfScopeError as error:
        obstacle = Finding(error.code, str(error))
    except InputError:
        if not fit.doubt:
            raise
        obstacle = Finding("training_rows", _doubt(fit))
    return Imported(problem=fit.subject, obstacle=obstacle)


def _opened(fit: Fit) -> Fit | Mapping[Any, Fit]:
    outer, name = fit.estimator, type(fit.estimator).__name__
    if not is_a(outer, *WRAPPERS):
        if holds_svm(outer):
            raise unknown_rows(f"refsvm cannot tell on which rows and weights {name} fits its SVMs")
        raise OutOfScopeError(f"The estimator that was fitted last is a {name}, and no SVM.")
    require_fitted(outer)
    follow, addition = next(row for kind, row in WRAPPERS.items() if is_a(outer, kind))
    return follow(outer, fit.noting(f"not judged, of {name}: {addition}") if addition else fit)


def _entered(inner: Fit, outer: Fit) -> Fit:
    """The inner fit, doubted if it was frozen, and without weights if it declined them."""
    if is_a(inner.estimator, "FrozenEstimator"):
        name = type(outer.estimator).__name__
        return inner.doubted(f"{name} holds a frozen estimator, which was fitted elsewhere")
    return inner.but(weight=None) if declines_weights(inner.estimator) else inner


def _family(outer: Fit, fits: Mapping[Any, Fit], tol: float) -> Imported:
    # Beside an SVM, a logistic regression is a helper, as at the top of a stack.
    is_alone = not any(holds_svm(fit.estimator, or_logistic=False) for fit in fits.values())
    members = {
        key: _imported(_entered(fit, outer).but(notes=()), tol)
        for key, fit in fits.items()
        if holds_svm(fit.estimator, or_logistic=is_alone)
    }
    name, notes = type(outer.estimator).__name__, next(iter(fits.values())).notes
    if not members:
        raise OutOfScopeError(f"None of the estimators that {name} fitted is an SVM.")
    if others := [part_name(key) for key in fits if key not in members]:
        notes += (f"not judged, since no SVM was fitted there: {', '.join(others)}",)
    key, first = next(iter(members.items()))
    problem = f"{len(members)} problem(s), as for {part_name(key)}: {first.problem}"
    return Imported(problem=problem, members=members, notes=notes)


def _own_svm(fit: Fit, tol: float) -> Imported:
    problem, model = fit.estimator._problem_and_model(fit.X, fit.y, fit.weight)
    model, notes = on_rows(problem, model._singles, tol)
    return Imported(
        problem=problem, model=model, rows=fit.rows, doubt=_doubt(fit), notes=(*fit.notes, *notes)
    )


def _doubt(fit: Fit) -> str:
    return f"{fit.doubt}. {ADVICE}" if fit.doubt else ""


def _svm(fit: Fit, tol: float) -> Imported:
    estimator = fit.estimator
    require_fitted(estimator)
    formulation = kinds.formulation_of(estimator)
    data = training_of(fit, has_targets=formulation.takes("y"))
    try:
        problem = problem_of(estimator, formulation, data)
    except InfeasibleNuError as error:
        if fit.doubt:
            raise
        text = f"it returned a model, though with these weights there is no optimum. {error}"
        defect = Finding("infeasible_nu", text.removesuffix("."))
        return Imported(problem=fit.subject, defects=(defect,))
    if has_repeated_indices(data.fit.X):
        problem = problem._with(_has_repeats=True)
    functions, support = attributes_of(estimator, problem.kernel, data)
    fit = fit.doubted(support.doubt)
    imported = Imported(
        problem=problem,
        rows=fit.rows,
        doubt=_doubt(fit),
        defects=support.defects,
        is_linear_solver=not is_a(estimator, *kinds.LIBSVM),
        tighter=kinds.tighter(estimator),
        step_limit=estimator.max_iter if estimator.max_iter > 0 else None,
        stopped_at_limit=kinds.stopped_at_limit(estimator),
    )
    if not functions:
        return imported
    keyed = as_parts_of(problem, functions)
    model, matching = on_rows(problem, keyed, tol)
    if (scale := scale_of(estimator, data)) != 1 and isinstance(model, Model):
        model = scaled(model, scale)
        matching += (f"f is judged on LIBSVM's scale, which is {float(scale):g} times its own",)
    notes = [*data.fit.notes, *(support.notes or matching)]
    if dropped := [part_name(key) for key in keyed if key not in problem._singles]:
        notes.append(f"not judged, for want of weight: {', '.join(dropped)}")
    whole = functions.get(None) or MulticlassModel(
        classes=np.asarray(data.classes), parts=functions
    )
    unit = 1.0 if isinstance(problem, Multiclass) else problem._terms.unit
    if isinstance(whole, Model) and not problem._has_y:
        unit = max(unit, abs(float(whole.b)))
    outputs, silent = outputs_of(estimator, data, whole, unit)
    notes += slope_notes(whole, outputs.platt)
    if outputs.probabilities is None and getattr(estimator, "probability", False) is True:
        notes.append("not judged: its probabilities")
    imported = replace(
        imported, model=model, outputs=outputs, defects=(*support.defects, *silent), notes=(*notes,)
    )
    return _with_hard_margins(imported, problem, model, fit) if is_hard(estimator) else imported


def _with_hard_margins(
    imported: Imported, soft: Problem, model: Model | MulticlassModel, fit: Fit
) -> Imported:
    """No one problem states a hard margin for each pair of classes, so each is a member."""
    if isinstance(soft, SoftMargin) and isinstance(model, Model):
        one = _hard_margin(soft, model, fit)
        defects = (*imported.defects, *one.defects)
        return replace(
            imported, problem=one.problem, model=one.model, rows=one.rows, defects=defects
        )
    assert isinstance(soft, OneVsOne) and isinstance(model, MulticlassModel)
    members = {
        key: replace(_hard_margin(part, model.parts[key], fit), doubt=imported.doubt)
        for key, part in soft.parts.items()
    }
    problem = (
        f"for each pair of {len(soft.classes)} classes: {next(iter(members.values())).problem}"
    )
    return replace(imported, problem=problem, model=None, members=members)


def _hard_margin(pair: SoftMargin, model: Model, fit: Fit) -> Imported:
    """Under C = inf, all that counts of a weight is whether it is zero."""
    X, rows = pair.X, pair._terms.live
    X = X[np.ix_(rows, rows)] if pair.kernel._is_table else X[rows]
    problem = HardMargin(X, pair.y[rows], kernel=pair.kernel)
    if model.rows is not None:
        if (weightless := np.setdiff1d(model.rows, rows)).size:
            row = int(fit.numbers(weightless[0]))
            message = "has a coefficient, but no weight in this problem"
            return Imported(problem=problem, defects=(Finding("weightless_row", message, row=row),))
        coef = np.zeros(len(rows))
        coef[np.searchsorted(rows, model.rows)] = model.coef
        model = Model.from_dual(problem, coef, model.b)
    return Imported(problem=problem, model=model, rows=fit.numbers(rows))
