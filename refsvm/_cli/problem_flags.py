"""The flags of `refsvm solve` that state a problem.

Which flags go with a formulation or a kernel is read from its constructor. So a new one needs only
a row in `CHOICES`, and a flag for each argument that no other has.
"""

import inspect
from typing import Any

import click
import numpy as np

from refsvm._cli.options import (
    ARGUMENTS,
    Number,
    cost_options,
    dataset_of,
    stated_arguments,
    together,
)
from refsvm._errors import InputError
from refsvm._importers.conventions import Formulation
from refsvm._io.dataset import Dataset
from refsvm._text import flag, label_text, quoted
from refsvm._trusted import formulations as kinds
from refsvm._trusted.formulations import LOSSES, REGRESSION_LOSSES, Problem
from refsvm._trusted.kernels import KERNELS, Kernel, Precomputed

CHOICES: dict[tuple[str, ...], type[Problem]] = {
    ("one_class",): kinds.OneClass,
    ("nu", "regression"): kinds.NuRegression,
    ("nu", "multiclass=ovo"): kinds.NuOneVsOne,
    ("nu",): kinds.NuSoftMargin,
    ("hard",): kinds.HardMargin,
    ("lam",): kinds.Hinge,
    ("regression",): kinds.Regression,
    ("epsilon",): kinds.Regression,
    ("multiclass=ovr",): kinds.OneVsRest,
    ("multiclass=ovo",): kinds.OneVsOne,
    ("multiclass=cs",): kinds.CrammerSinger,
    ("multiclass=multinomial",): kinds.Multinomial,
    (): kinds.SoftMargin,
}
"""The flags that choose each formulation. The first row whose flags are all given is taken."""

_WAYS = [row[0].removeprefix("multiclass=") for row in CHOICES if row and "=" in row[0]]
_KERNEL_ARGUMENTS = {name: inspect.signature(kind).parameters for name, kind in KERNELS.items()}

problem_options = together(
    cost_options,
    click.option("--lam", type=Number(), help="Solve (34): sum of hinge + LAM |w|^2."),
    click.option(
        "--kernel",
        type=click.Choice(list(KERNELS)),
        metavar="KERNEL",
        help=f"One of {', '.join(KERNELS)} [linear].",
    ),
    click.option(
        "--gamma", type=Number(), help="rbf: exp(-GAMMA |x - z|^2). poly: the factor on x.z."
    ),
    click.option(
        "--sigma", type=Number(), help="rbf: the lecture's width; gamma = 1 / (2 SIGMA^2)."
    ),
    click.option("--degree", type=int, help="poly: (gamma x.z + coef0)^DEGREE."),
    click.option("--coef0", type=Number(), help="poly: the constant."),
    click.option(
        "--loss",
        type=click.Choice([*LOSSES, *REGRESSION_LOSSES]),
        metavar="LOSS",
        help=f"One of {', '.join([*LOSSES, *REGRESSION_LOSSES])}.",
    ),
    click.option("--regression", is_flag=True, help="Fit numeric targets; --epsilon is then 0.1."),
    click.option(
        "--one-class", is_flag=True, help="Find outliers, with no labels; --nu is then 0.5."
    ),
    click.option(
        "--multiclass",
        type=click.Choice(_WAYS),
        metavar="WAY",
        help="ovr (one-vs-rest), ovo (one-vs-one), cs (Crammer-Singer) or multinomial.",
    ),
)


def chosen_kind(options: dict[str, Any]) -> type[Problem]:
    """The formulation that the flags choose.

    A flag that it would ignore is an error, since the user then meant another problem.
    """
    given = _given(options)
    _require_kernel_flags(options["kernel"] or "linear", given)
    choosers, kind = next(row for row in CHOICES.items() if given.issuperset(row[0]))
    usable = {*inspect.signature(kind).parameters, *(name.split("=")[0] for name in choosers)}
    known = {*ARGUMENTS, *(name.split("=")[0] for row in CHOICES for name in row)}
    if foreign := sorted(given & known - usable):
        cause = " ".join(flag(name).replace("=", " ") for name in choosers)
        cause = "regression" if kind is kinds.Regression else cause or "the soft margin"
        name = f"{foreign[0]} {options['multiclass']}" if foreign[0] == "multiclass" else foreign[0]
        raise click.UsageError(f"{flag(name)} does not go with {cause}.")
    if "intercept_scaling" in given and options["intercept"] != "penalized":
        raise click.UsageError("--intercept-scaling needs --intercept penalized.")
    return kind


def training_rows(source: str, kind: type[Problem], options: dict[str, Any]) -> Dataset:
    return dataset_of(
        source,
        options,
        precomputed=options["kernel"] == "precomputed",
        numeric_labels=kind._has_targets,
        needs_labels=kind._has_y,
        has_two_classes=kind._has_y and not (kind._has_targets or options["multiclass"]),
    )


def problem_of(kind: type[Problem], data: Dataset, options: dict[str, Any]) -> Problem:
    kernel = kernel_of(data, options)
    if kind._has_targets:
        _require_numbers(data)
    elif kind._has_y:
        _require_classes(data, options)
    arguments = stated_arguments(data, options)
    return Formulation(kind).problem(data.X, data.y, 0, kernel=kernel, **arguments)


def _given(options: dict[str, Any]) -> set[str]:
    """The name of each flag that was given, and for one with a word as its value, name=value."""
    flags = {
        "C" if name == "cost" else name: value
        for name, value in options.items()
        if value is not None and value is not False and value != ()
    }
    return {*flags, *(f"{name}={value}" for name, value in flags.items() if isinstance(value, str))}


def _require_kernel_flags(kernel: str, given: set[str]) -> None:
    every = {name for arguments in _KERNEL_ARGUMENTS.values() for name in arguments}
    if foreign := sorted(given & every - {*_KERNEL_ARGUMENTS[kernel]}):
        raise click.UsageError(f"{flag(foreign[0])} does not go with --kernel {kernel}.")
    if kernel == "rbf" and ("gamma" in given) == ("sigma" in given):
        raise click.UsageError("--kernel rbf needs exactly one of --gamma and --sigma.")
    if kernel == "poly" and not {"degree", "coef0"} <= given:
        raise click.UsageError(
            "--kernel poly needs --degree and --coef0 (the lecture has coef0 = 1, LIBSVM 0)."
        )


def kernel_of(data: Dataset, options: dict[str, Any]) -> Kernel:
    name = options["kernel"]
    if data.precomputed:
        if name not in (None, "precomputed"):
            raise InputError(
                f"{data.source}: holds a precomputed kernel, so --kernel {name} cannot apply."
            )
        return Precomputed()
    name = name or "linear"
    stated = [each for each in _KERNEL_ARGUMENTS[name] if options[each] is not None]
    return KERNELS[name](**{each: options[each] for each in stated})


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
            f"{'ovr or ovo (or cs or multinomial)' if options['nu'] is None else 'ovo'}; "
            "for numeric targets, --regression."
        )
