"""The problems. Each picks its parts, and states itself as `Terms`."""

from typing import TypeAlias

from refsvm._trusted.formulations.arguments import PENALTIES
from refsvm._trusted.formulations.intercepts import INTERCEPTS
from refsvm._trusted.formulations.margins import LOSSES, HardMargin, Hinge, SoftMargin, Weighted
from refsvm._trusted.formulations.multiclass import ByPairs, Multiclass, OneVsOne, OneVsRest
from refsvm._trusted.formulations.nu import NuOneVsOne, NuRegression, NuSoftMargin, OneClass
from refsvm._trusted.formulations.problem import Single
from refsvm._trusted.formulations.regression import REGRESSION_LOSSES, Regression
from refsvm._trusted.formulations.scored import CrammerSinger, Multinomial, Scored

__all__ = [
    "FORMULATIONS",
    "INTERCEPTS",
    "LOSSES",
    "PENALTIES",
    "REGRESSION_LOSSES",
    "ByPairs",
    "CrammerSinger",
    "HardMargin",
    "Hinge",
    "Multiclass",
    "Multinomial",
    "NuOneVsOne",
    "NuRegression",
    "NuSoftMargin",
    "OneClass",
    "OneVsOne",
    "OneVsRest",
    "Problem",
    "Regression",
    "Scored",
    "Single",
    "SoftMargin",
    "Solvable",
    "Weighted",
]

Problem: TypeAlias = Single | Multiclass
Solvable: TypeAlias = Single | Scored
"""A problem that is solved in one piece, and states itself as `Terms`."""

FORMULATIONS: dict[str, type[Problem]] = {
    kind._tag: kind
    for kind in (
        HardMargin,
        SoftMargin,
        Hinge,
        Regression,
        OneVsRest,
        OneVsOne,
        NuSoftMargin,
        NuOneVsOne,
        NuRegression,
        OneClass,
        CrammerSinger,
        Multinomial,
    )
}
