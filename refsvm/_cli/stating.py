"""From the flags of `refsvm solve` to a problem."""

from typing import Any

import click
import numpy as np

from refsvm._cli.options import ARGUMENTS, stated_arguments
from refsvm._errors import InputError
from refsvm._importers.conventions import Formulation
from refsvm._io.dataset import Dataset
from refsvm._text import flag, label_text, quoted
from refsvm._trusted.formulations import (
    CrammerSinger,
    HardMargin,
    Hinge,
    NuOneVsOne,
    NuRegression,
    NuSoftMargin,
    OneClass,
    OneVsOne,
    OneVsRest,
    Problem,
    Regression,
    SoftMargin,
)
from refsvm._trusted.kernels import RBF, Kernel, Linear, Polynomial, Precomputed

_KERNEL_FLAGS = {"poly": ("degree", "coef0", "gamma"), "rbf": ("gamma", "sigma")}
_KERNEL_ARGUMENTS = {"degree", "coef0", "gamma", "sigma"}

FORMULATIONS = {
    ("one_class",): Formulation(OneClass),
    ("nu", "regression"): Formulation(NuRegression),
    ("nu", "multiclass=ovo"): Formulation(NuOneVsOne),
    ("nu",): Formulation(NuSoftMargin),
    ("hard",): Formulation(HardMargin),
    ("lam",): Formulation(Hinge),
    ("regression",): Formulation(Regression),
    ("epsilon",): Formulation(Regression),
    ("multiclass=ovr",): Formulation(OneVsRest),
    ("multiclass=ovo",): Formulation(OneVsOne),
    ("multiclass=cs",): Formulation(CrammerSinger),
    (): Formulation(SoftMargin),
}
"""By the flags that choose it; the first row whose flags are all given is taken.

Of `options.ARGUMENTS`, a formulation goes with those that its constructor takes.
"""


def require_compatible(options: dict[str, Any]) -> None:
    """A flag that would be ignored is an error, since the user meant another problem."""
    given, kernel = _given(options), options["kernel"] or "linear"
    if foreign := sorted(given & _KERNEL_ARGUMENTS - {*_KERNEL_FLAGS.get(kernel, ())}):
        raise click.UsageError(f"{flag(foreign[0])} does not go with --kernel {kernel}.")
    choosers, formulation = _chosen(options)
    usable = {*filter(formulation.takes, ARGUMENTS), *(name.split("=")[0] for name in choosers)}
    known = {*ARGUMENTS, *(name.split("=")[0] for row in FORMULATIONS for name in row)}
    if foreign := sorted(given & known - usable):
        cause = " ".join(flag(name).replace("=", " ") for name in choosers)
        cause = "regression" if formulation.kind is Regression else cause or "the soft margin"
        name = f"{foreign[0]} {options['multiclass']}" if foreign[0] == "multiclass" else foreign[0]
        raise click.UsageError(f"{flag(name)} does not go with {cause}.")
    if "intercept_scaling" in given and options["intercept"] != "penalized":
        raise click.UsageError("--intercept-scaling needs --intercept penalized.")
    if kernel == "rbf" and ("gamma" in given) == ("sigma" in given):
        raise click.UsageError("--kernel rbf needs exactly one of --gamma and --sigma.")
    if kernel == "poly" and not {"degree", "coef0"} <= given:
        raise click.UsageError(
            "--kernel poly needs --degree and --coef0 (the lecture has coef0 = 1, LIBSVM 0)."
        )


def problem_of(data: Dataset, options: dict[str, Any]) -> Problem:
    formulation, kernel = _chosen(options)[1], _kernel(data, options)
    if has_classes(options):
        _require_classes(data, options)
    elif formulation.takes("y"):
        _require_numbers(data)
    return formulation.problem(data.X, data.y, 0, kernel=kernel, **stated_arguments(data, options))


def has_classes(options: dict[str, Any]) -> bool:
    formulation = _chosen(options)[1]
    return formulation.takes("class_weight") or formulation.kind in (HardMargin, Hinge)


def needs_labels(options: dict[str, Any]) -> bool:
    return _chosen(options)[1].takes("y")


def _given(options: dict[str, Any]) -> set[str]:
    """Each flag by its name, and as name=value too."""
    flags = {
        "C" if name == "cost" else name: value
        for name, value in options.items()
        if value is not None and value is not False and value != ()
    }
    return {*flags, *(f"{name}={value}" for name, value in flags.items() if isinstance(value, str))}


def _chosen(options: dict[str, Any]) -> tuple[tuple[str, ...], Formulation]:
    return next(row for row in FORMULATIONS.items() if _given(options).issuperset(row[0]))


def _kernel(data: Dataset, options: dict[str, Any]) -> Kernel:
    name, gamma = options["kernel"], options["gamma"]
    if data.precomputed:
        if name not in (None, "precomputed"):
            raise InputError(
                f"{data.source}: holds a precomputed kernel, so --kernel {name} cannot apply."
            )
        return Precomputed()
    if name == "rbf":
        return RBF(gamma=gamma, sigma=options["sigma"])
    if name == "poly":
        return Polynomial(
            options["degree"], coef0=options["coef0"], gamma=1 if gamma is None else gamma
        )
    return Linear()


def _require_numbers(data: Dataset) -> None:
    assert data.y is not None
    for label, line in zip(data.y.tolist(), data.lines, strict=True):
        try:
            float(label)
        except ValueError:
            raise InputError(
                f"{data.source}, line {line}: regression needs a number, not {quoted(label)}."
            ) from None


def _require_classes(data: Dataset, options: dict[str, Any]) -> None:
    labels, first, counts = np.unique(np.asarray(data.y), return_index=True, return_counts=True)
    if len(labels) == 1:
        raise InputError(
            f"{data.source}: every row has the same label, so there is only one class."
        )
    is_weighted = options["sample_weight"] is not None or options["class_weight"]
    if len(labels) > 2 and options["multiclass"] is None and not is_weighted:
        rarest = counts.argmin()
        raise InputError(
            f"{data.source}: has {len(labels):,} different labels (the rarest, "
            f"{quoted(label_text(labels[rarest].item()))}, is first on line "
            f"{data.lines[first[rarest]]}). For more than two classes add --multiclass "
            f"{'ovr or ovo (or cs)' if options['nu'] is None else 'ovo'}; "
            "for numeric targets, --regression."
        )
