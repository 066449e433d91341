"""A fitted scikit-learn estimator and its training data, as an `Imported`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import OutOfScopeError
from refsvm._importers.functions import as_parts_of, scaled
from refsvm._importers.loaded import Imported, exported, notes_on_outputs
from refsvm._importers.matching import on_rows
from refsvm._importers.sklearn.kinds import KINDS, holds_svm, is_a, is_own, is_svm, reader_of
from refsvm._importers.sklearn.outputs import Outputs
from refsvm._importers.sklearn.support import FlawError
from refsvm._importers.sklearn.training import Fit
from refsvm._importers.sklearn.wrappers import inner_fits
from refsvm._io.report import Finding, part_name
from refsvm._runtime import job
from refsvm._trusted.arithmetic.sparse import has_repeated_indices
from refsvm._trusted.formulations import HardMargin, Multiclass, Problem, Single
from refsvm._trusted.formulations.nu import InfeasibleNuError
from refsvm._trusted.model import Model, MulticlassModel


def import_fitted(fit: Fit, tol: float, *, replay: bool) -> Imported:
    """Without `replay` no transformer is fitted again, and the rows behind one stay in doubt."""
    estimator = fit.estimator
    if not holds_svm(estimator) and not is_a(estimator, "CalibratedClassifierCV"):
        is_class = isinstance(estimator, type)
        given = f"the class {estimator.__name__}" if is_class else f"a {fit.name}"
        raise InputError(
            f"check_fitted takes a fitted {', '.join(KINDS)}, or a wrapper that holds one, not "
            f"{given}. For other models, use refsvm.check."
        )
    return _imported(fit.but(may_replay=replay), tol)


def _imported(fit: Fit, tol: float) -> Imported:
    job.checkpoint()
    try:
        if is_svm(fit.estimator):
            return _own_svm(fit, tol) if is_own(fit.estimator) else _svm(fit, tol)
        inner = inner_fits(fit)
        return _imported(inner, tol) if isinstance(inner, Fit) else _family(fit.name, inner, tol)
    except OutOfScopeError as error:
        obstacle = error.finding
    except InputError:
        if not fit.doubt:
            raise
        obstacle = Finding("training_rows", fit.doubt)
    return Imported(problem=fit.subject, obstacle=obstacle)


def _family(wrapper: str, fits: Mapping[object, Fit], tol: float) -> Imported:
    # Beside an SVM, a logistic regression is a helper, as at the top of a stack.
    is_alone = not any(holds_svm(fit.estimator, or_logistic=False) for fit in fits.values())
    members = {
        key: _imported(fit.but(notes=()), tol)
        for key, fit in fits.items()
        if holds_svm(fit.estimator, or_logistic=is_alone)
    }
    if not members:
        raise OutOfScopeError(f"None of the estimators that {wrapper} fitted is an SVM.")
    notes = next(iter(fits.values())).notes
    if others := [part_name(key) for key in fits if key not in members]:
        notes += (f"not judged, since no SVM was fitted there: {', '.join(others)}",)
    key, first = next(iter(members.items()))
    problem = f"{len(members)} problem(s), as for {part_name(key)}: {first.problem}"
    return Imported(problem=problem, members=members, notes=notes)


def _own_svm(fit: Fit, tol: float) -> Imported:
    problem, model = fit.estimator._problem_and_model(fit.X, fit.y, fit.weight)
    model, notes = on_rows(problem, model._singles, tol)
    notes = (*fit.notes, *notes)
    return Imported(problem=problem, model=model, rows=fit.rows, doubt=fit.doubt, notes=notes)


def _svm(fit: Fit, tol: float) -> Imported:
    reader = reader_of(fit.estimator)
    data = reader.training(fit)
    try:
        problem = reader.problem(data)
        functions, support = reader.functions(problem.kernel, data)
    except InfeasibleNuError as error:
        if fit.doubt:
            raise
        text = f"it returned a model, though with these weights there is no optimum. {error}"
        defect = Finding("infeasible_nu", text.removesuffix("."))
        return Imported(problem=fit.subject, defects=(defect,))
    except FlawError as error:
        defects = (error.finding,)
        return Imported(problem=problem, export=reader.export, doubt=fit.doubt, defects=defects)
    if has_repeated_indices(data.fit.X):
        problem = problem._with(_has_repeats=True)
    fit, keyed = fit.doubted(support.doubt), as_parts_of(problem, functions)
    model, matching = on_rows(problem, keyed, tol)
    notes = [*data.fit.notes, *(support.notes or matching)]
    if (scale := reader.scale(data)) != 1 and isinstance(model, Model):
        model = scaled(model, scale)
        notes.append(f"f is judged on LIBSVM's scale, which is {float(scale):g} times its own")
    if dropped := [part_name(key) for key in keyed if key not in problem._singles]:
        notes.append(f"not judged, for want of weight: {', '.join(dropped)}")
    whole = exported(functions, reader.export)
    outputs = Outputs(data, whole, _unit(problem, whole))
    notes += notes_on_outputs(whole, data.X)
    if outputs.probabilities is None and getattr(fit.estimator, "probability", False) is True:
        notes.append("not judged: its probabilities")
    soft = Imported(problem=problem, model=model, rows=fit.rows)
    imported = _hard_margins(problem, model, fit) if reader.is_hard else soft
    return replace(
        imported,
        export=reader.export,
        doubt=fit.doubt,
        defects=(*support.defects, *outputs.defects, *imported.defects),
        contradictions=outputs.contradictions,
        notes=tuple(notes),
    )


def _unit(problem: Problem, model: Model | MulticlassModel) -> float:
    """The size of f that an output's tolerance is relative to. Of one class, that can be rho."""
    if isinstance(problem, Multiclass):
        return 1.0
    return max(problem._terms.unit, 0 if problem._has_y else abs(float(model._functions[0].b)))


def _hard_margins(soft: Problem, model: Model | MulticlassModel, fit: Fit) -> Imported:
    """No one problem states a hard margin for each pair of classes, so each is a member."""
    members = {
        key: replace(_hard_margin(pair, model._singles[key], fit), doubt=fit.doubt)
        for key, pair in soft._singles.items()
    }
    first = next(iter(members.values()))
    problem = f"for each pair of {len(soft.classes)} classes: {first.problem}"
    return first if None in members else Imported(problem=problem, members=members)


def _hard_margin(pair: Single, model: Model, fit: Fit) -> Imported:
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
