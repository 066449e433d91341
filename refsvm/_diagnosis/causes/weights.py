"""Other weights for the rows or the classes, or none at all for some rows."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial

import numpy as np

from refsvm._diagnosis.causes.costs import tidied
from refsvm._diagnosis.change import Change
from refsvm._diagnosis.fitting import is_usable
from refsvm._diagnosis.suspect import Suspect, floats
from refsvm._text import counted
from refsvm._trusted.arithmetic.arrays import Indices
from refsvm._trusted.arithmetic.rationals import nearest
from refsvm._trusted.formulations import Problem, Weighted

FEW = 10
"""One row in so many may have been lost. With more, the rest would prove too little."""


def other_weights(parts: Sequence[Suspect]) -> Iterator[Change]:
    """Weights that were dropped, or class weights that were balanced in another way."""
    problem = parts[0].whole
    by_row = getattr(problem, "sample_weight", None)
    by_class = getattr(problem, "class_weight", None)
    ignored = "ignoring the weights"
    if isinstance(problem, Weighted):
        labels, counts = np.unique(problem.y, return_counts=True)
        balanced = {
            label: Fraction(len(problem.y), len(labels) * count)
            for label, count in zip(labels.tolist(), counts.tolist(), strict=True)
        }
        apply = partial(_reweighted, problem._with(class_weight=balanced))
        if by_class is None:
            message = 'it was trained with class_weight="balanced"'
            yield Change("class_weights", "balancing the classes", message, apply)
        elif by_row is not None:
            message = 'class_weight="balanced" was computed from counts, without the sample weights'
            yield Change("balanced_ignores_weights", "balancing by counts", message, apply)
            if not any(by_row == 0):
                neither = problem._with(sample_weight=None, class_weight=balanced)
                message = 'the sample weights were ignored, also in class_weight="balanced"'
                yield Change("ignored_weights", ignored, message, partial(_reweighted, neither))
    given = ["sample_weight"] * (by_row is not None) + ["class_weight"] * (by_class is not None)
    for names in [[name] for name in given] + [given] * (len(given) == 2):
        message = f"the {' and the '.join(names).replace('_weight', ' weights')} were ignored"
        apply = partial(_reweighted, problem._with(**dict.fromkeys(names)))
        yield Change("ignored_weights", ignored, message, apply)


def fitted_class_weights(parts: Sequence[Suspect]) -> Iterator[Change]:
    """A C for each class, read from the largest alpha in it."""
    problem = parts[0].whole
    if not isinstance(problem, Weighted):
        return
    if not all(part.is_dual and part.terms.loss.has_cap for part in parts):
        return
    largest = np.max([abs(part.coef) for part in parts], axis=0) / nearest(problem.C)
    if problem.sample_weight is not None:
        weight = floats(problem.sample_weight)
        largest = np.where(weight > 0, largest / weight, 0)
    found = {label: tidied(largest[problem.y == label].max()) for label in problem.classes.tolist()}
    if len(set(found.values())) > 1 and all(map(is_usable, found.values())):
        listed = ", ".join(f"{_label(label)}={weight:.8g}" for label, weight in found.items())
        changed = problem._with(class_weight=dict.fromkeys(problem.y.tolist(), 0.0) | found)
        yield Change(
            "class_weights",
            "a weight for each class",
            f"it solves the problem with the class weights {listed}",
            partial(_reweighted, changed),
            is_fitted=True,
        )


def lost_rows(parts: Sequence[Suspect]) -> Iterator[Change]:
    lead, title = parts[0], "training without some rows"
    if not hasattr(lead.problem, "sample_weight"):
        return
    count = len(lead.f)
    named = {"the first row": np.array([0]), "the last row": np.array([count - 1])}
    if lead.features is not None:
        firsts = np.unique(lead.features, axis=0, return_index=True)[1]
        named["the repeats of a row"] = np.setdiff1d(np.arange(count), firsts)
    for words, rows in named.items():
        if len(rows):
            message, apply = f"it was trained without {words}", partial(_without, rows)
            yield Change("lost_rows", title, message, apply, amount=words)
    if lead.is_dual:
        is_idle = lead.coef[lead.terms.rows] == 0
        rows = np.unique(lead.terms.rows[is_idle & (lead.surplus < -lead.ease)])
        if 0 < len(rows) <= max(1, count // FEW):
            message = (
                f"it was trained without {counted(len(rows), 'row')} that should have an alpha"
            )
            yield Change("lost_rows", title, message, partial(_without, rows), is_fitted=True)


def _label(label: object) -> str:
    return f"{label:g}" if isinstance(label, float) else str(label)


def _reweighted(whole: Problem, part: Suspect) -> Suspect:
    """The whole problem is changed, since one-vs-rest folds class weights into each part's rows."""
    own = vars(whole._singles[part.key])
    return part.restated(
        **{name: own[name] for name in own.keys() & {"sample_weight", "class_weight"}}
    )


def _without(rows: Indices, part: Suspect) -> Suspect:
    weight = getattr(part.problem, "sample_weight", None)
    weight = np.ones(len(part.f)) if weight is None else floats(weight).copy()
    weight[rows] = 0
    smaller = part.restated(sample_weight=weight)
    if len(set(smaller.terms.sign)) < len(set(part.terms.sign)):
        raise ValueError("a whole class would be lost")
    return smaller
