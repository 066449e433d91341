"""Explanations of a failure."""

from refsvm._core.model import Model, MulticlassModel
from refsvm._core.multiclass import Problem
from refsvm._core.report import Diagnosis, Report


def diagnose(
    problem: Problem, model: Model | MulticlassModel, report: Report
) -> tuple[Diagnosis, ...]:
    """What would explain a failed report."""
    return ()
