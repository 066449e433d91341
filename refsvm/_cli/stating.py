"""From the flags of `refsvm solve` to a problem."""

from typing import Any

import click
import numpy as np

from refsvm._cli.options import stated_arguments
from refsvm._cli.output import label_text
from refsvm._errors import InputError
from refsvm._io.dataset import Dataset
from refsvm._text import quoted
from refsvm._trusted.formulations import HardMargin, Hinge, Regression, SoftMargin
from refsvm._trusted.formulations.multiclass import OneVsOne, OneVsRest, Problem
from refsvm._trusted.kernels import RBF, Kernel, Linear, Polynomial, Precomputed

_KERNEL_FLAGS = {"poly": ("degree", "coef0", "gamma"), "rbf": ("gamma", "sigma")}
_SOFT_FLAGS = (
    *("cost", "loss", "intercept", "intercept_scaling", "class_weight", "sample_weight"),
    *("multiclass", "regression", "epsilon"),
)


def require_compatible(options: dict[str, Any]) -> None:
    """A flag that would be ignored is an error, since the user meant another problem."""
    given = {
        name
        for name, value in options.items()
        if value is not None and value is not False and value != ()
    }
    kernel = options["kernel"] or "linear"
    ruled_out = {
        f"--kernel {kernel}": {"degree", "coef0", "gamma", "sigma"}
        - {*_KERNEL_FLAGS.get(kernel, ())},
        "--hard": {"lam", *_SOFT_FLAGS} if "hard" in given else set(),
        "--lam": set(_SOFT_FLAGS) if "lam" in given else set(),
        "regression": {"multiclass", "class_weight"} if _is_regression(options) else set(),
    }
    for cause, names in ruled_out.items():
        for name in sorted(names & given):
            flag = "-C" if name == "cost" else "--" + name.replace("_", "-")
            raise click.UsageError(f"{flag} does not go with {cause}.")
    if "intercept_scaling" in given and options["intercept"] != "penalized":
        raise click.UsageError("--intercept-scaling needs --intercept penalized.")
    if kernel == "rbf" and ("gamma" in given) == ("sigma" in given):
        raise click.UsageError("--kernel rbf needs exactly one of --gamma and --sigma.")
    if kernel == "poly" and not {"degree", "coef0"} <= given:
        raise click.UsageError(
            "--kernel poly needs --degree and --coef0 (the lecture has coef0 = 1, LIBSVM 0)."
        )


def problem_of(data: Dataset, options: dict[str, Any]) -> Problem:
    assert data.y is not None
    arguments: dict[str, Any] = {"kernel": _kernel(data, options)}
    kind: Any = {"ovr": OneVsRest, "ovo": OneVsOne}.get(options["multiclass"], SoftMargin)
    if _is_regression(options):
        _require_numbers(data)
        kind = Regression
    else:
        _require_classes(data, options)
    if options["hard"]:
        return HardMargin(data.X, data.y, **arguments)
    if options["lam"] is not None:
        return Hinge(data.X, data.y, lam=options["lam"], **arguments)
    return kind(data.X, data.y, **arguments, **stated_arguments(data, options))


def _is_regression(options: dict[str, Any]) -> bool:
    return bool(options["regression"]) or options["epsilon"] is not None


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
            f"{data.lines[first[rarest]]}). For more than two classes add --multiclass ovr or ovo; "
            "for numeric targets, --regression."
        )
