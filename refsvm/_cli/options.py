"""The flags that several verbs share: how to read the files, and which problem to state on them.

A formulation or a kernel takes the flags that are named as its constructor's arguments. So a new
one needs only a row in `CHOICES`, and a flag for each argument that no other has.
"""

import codecs
import inspect
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeVar

import click
import numpy as np
from click import Choice, UsageError, option

from refsvm._errors import InputError
from refsvm._io.data import read_data
from refsvm._io.dataset import Dataset
from refsvm._io.row_files import read_weights
from refsvm._text import flag, label_text, quoted
from refsvm._trusted import formulations as kinds
from refsvm._trusted.arithmetic.arrays import Number
from refsvm._trusted.formulations import FORMULATIONS, INTERCEPTS, PENALTIES, Problem
from refsvm._trusted.kernels import KERNELS, Kernel

if TYPE_CHECKING:
    from refsvm._importers.formats import ModelFile

CHOICES: dict[tuple[str, ...], type[Problem]] = {
    ("--one-class",): kinds.OneClass,
    ("--nu", "--regression"): kinds.NuRegression,
    ("--nu", "--multiclass ovo"): kinds.NuOneVsOne,
    ("--nu",): kinds.NuSoftMargin,
    ("--hard",): kinds.HardMargin,
    ("--lam",): kinds.Hinge,
    ("--regression",): kinds.Regression,
    ("--epsilon",): kinds.Regression,
    ("--multiclass ovr",): kinds.OneVsRest,
    ("--multiclass ovo",): kinds.OneVsOne,
    ("--multiclass cs",): kinds.CrammerSinger,
    ("--multiclass multinomial",): kinds.Multinomial,
    (): kinds.SoftMargin,
}
"""The flags that choose each formulation. The first row whose flags are all given is taken."""

_ARGUMENTS = {name for kind in FORMULATIONS.values() for name in kind._arguments} - {"kernel"}
_LOSSES = {name: None for kind in FORMULATIONS.values() for name in kind._losses}
_WAYS = [row[0].split()[1] for row in CHOICES if row and " " in row[0]]
_KERNEL_ARGUMENTS = {name: {*inspect.signature(kind).parameters} for name, kind in KERNELS.items()}
_Command = TypeVar("_Command", bound=Callable[..., object])


def number(text: str) -> float | Fraction:
    """A float as Python reads it, or an exact fraction such as 1/13."""
    try:
        return Fraction(text) if "/" in str(text) else float(text)
    except (ValueError, ZeroDivisionError):
        message = f"{quoted(text)} is not a number or a fraction such as 1/13."
        raise click.BadParameter(message) from None


def _encoding(name: str) -> str:
    try:
        "0".encode(name or "utf-8")
    except (LookupError, ValueError):
        raise click.BadParameter(f"{quoted(name)} is not known. Try one like cp1251.") from None
    return name and codecs.lookup(name).name.removesuffix("-sig")


def one_of(
    name: str, choices: Iterable[str], remark: str = "", default: str | None = None
) -> Callable[[_Command], _Command]:
    """An option with so many choices that they are listed in its help."""
    text = f"One of {', '.join(choices)}{remark}."
    return option(
        flag(name), type=Choice(choices), metavar=name.upper(), default=default, help=text
    )


def _together(*options: Callable[[_Command], _Command]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for each in reversed(options):
            command = each(command)
        return command

    return decorate


data_options = _together(
    option("--label", metavar="COLUMN", help="CSV: the label column, by name or number."),
    option("--header/--no-header", default=None, help="CSV: whether columns are named."),
    option("--decimal", type=Choice([".", ","]), help="CSV: the decimal mark."),
    option("--ignore", metavar="COLUMN", multiple=True, help="CSV: leave a column out."),
    option("--keep", metavar="COLUMN", multiple=True, help="CSV: this column is a feature."),
    option("--first-index", type=click.IntRange(0, 1), metavar="N", help="svmlight: count from N."),
    option(
        "--encoding",
        type=_encoding,
        metavar="NAME",
        help="Of text files, if not UTF or Windows-1252.",
    ),
)

cost_options = _together(
    option("-C", "C", type=number, help="The cost of slack."),
    option("--hard", is_flag=True, help="Allow no slack: the hard margin."),
    option("--nu", type=number, help="The nu forms: a bound on the share of errors."),
    option("--epsilon", type=number, help="Regression: the half-width of the tube."),
    option("--penalty", type=Choice(PENALTIES), help="On w; l2 is |w|^2 / 2."),
    option("--l1-ratio", type=number, help="elasticnet: the share of |w|_1, from 0 to 1."),
    option("--intercept", type=Choice(INTERCEPTS), help="How b is treated."),
    option("--intercept-scaling", type=number, help="B in the penalty (b/B)^2 / 2."),
    option(
        "--class-weight",
        metavar="LABEL=WEIGHT",
        multiple=True,
        help='Multiply C for one class; repeat for more. Or "balanced".',
    ),
    option("--sample-weight", metavar="FILE", help="One weight on each line, for each row."),
    one_of("loss", _LOSSES),
)

problem_options = _together(
    cost_options,
    option("--lam", type=number, help="Solve (34): sum of hinge + LAM |w|^2."),
    one_of("kernel", KERNELS, " [linear]"),
    option("--gamma", type=number, help="rbf: exp(-GAMMA |x - z|^2). poly: the factor on x.z."),
    option("--sigma", type=number, help="rbf: the lecture's width; gamma = 1 / (2 SIGMA^2)."),
    option("--degree", type=int, help="poly: (gamma x.z + coef0)^DEGREE."),
    option("--coef0", type=number, help="poly: the constant."),
    option("--regression", is_flag=True, help="Fit numeric targets; --epsilon is then 0.1."),
    option("--one-class", is_flag=True, help="Find outliers, with no labels; --nu is then 0.5."),
    option(
        "--multiclass",
        type=Choice(_WAYS),
        metavar="WAY",
        help="ovr (one-vs-rest), ovo (one-vs-one), cs (Crammer-Singer) or multinomial.",
    ),
)


def dataset_of(source: str, flags: dict[str, Any], **hints: object) -> Dataset:
    """Read a data file as `data_options` say. The hints are further `Options`."""
    names = ("label", "header", "decimal", "ignore", "keep", "first_index", "encoding")
    return read_data(source, **{name: flags[name] for name in names}, **hints)


def model_file_of(model: str, data: str, encoding: str | None) -> "ModelFile":
    """Open the argument MODEL, or say that it has been swapped with DATA."""
    from refsvm._importers.formats import open_model

    try:
        return open_model(model, encoding)
    except InputError:
        with suppress(InputError):
            if os.path.isfile(data) and open_model(data):
                advice = "Give the DATA first, and then the MODEL."
                raise UsageError(f"The first file is a model. {advice}") from None
        raise


def stated_problem(source: str, flags: dict[str, Any]) -> tuple[Dataset, Problem]:
    """The training data, and the problem that `problem_options` state on it."""
    _require_kernel_flags(flags)
    kind = _chosen_kind(flags)
    has_classes = kind._has_y and not kind._has_targets
    data = dataset_of(
        source,
        flags,
        precomputed=flags["kernel"] == "precomputed",
        numeric_labels=kind._has_targets,
        needs_labels=kind._has_y,
        has_two_classes=has_classes and not flags["multiclass"],
    )
    kernel = kernel_of(data, flags)
    if kind._has_targets:
        data.require_targets()
    elif has_classes:
        _require_classes(data, flags)
    labels = {"y": data.y} if kind._has_y else {}
    return data, kind(**stated_arguments(data, flags) | {"X": data.X, "kernel": kernel} | labels)


def kernel_of(data: Dataset, flags: dict[str, Any]) -> Kernel:
    name = flags["kernel"] or ("precomputed" if data.precomputed else "linear")
    if data.precomputed and name != "precomputed":
        raise InputError(
            f"{data.source}: holds a precomputed kernel, so --kernel {name} cannot apply."
        )
    return KERNELS[name](**_given(flags, _KERNEL_ARGUMENTS[name]))


def stated_arguments(data: Dataset, flags: dict[str, Any]) -> dict[str, Any]:
    """The problem's arguments that flags, or the data's own weights, state."""
    stated = _given(flags, _ARGUMENTS)
    if ("l1_ratio" in stated) != (stated.get("penalty") == "elasticnet"):
        raise InputError("--penalty elasticnet needs --l1-ratio, and no other penalty takes one.")
    if "class_weight" in stated:
        stated["class_weight"] = _class_weight(flags["class_weight"], data)
    if "sample_weight" in stated:
        stated["sample_weight"] = read_weights(flags["sample_weight"], data)
    if data.weights is not None and not flags["hard"]:
        if "lam" in stated:
            raise InputError(f'{data.source}: weights its rows with "cost:", which --lam cannot.')
        given = stated.get("sample_weight", [1] * len(data.weights))
        stated["sample_weight"] = [a * b for a, b in zip(given, data.weights.tolist(), strict=True)]
    return stated


def _given(flags: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """The values of those of the named flags that the user gave, in the order of their names."""
    values = {name: flags.get(name) for name in sorted(names)}
    return {name: x for name, x in values.items() if x not in (None, ()) and x is not False}


def _chosen_kind(flags: dict[str, Any]) -> type[Problem]:
    """A flag that the formulation would ignore is an error, since the user meant another one."""
    stated = _given(flags, {*_ARGUMENTS, "hard", "multiclass", "one_class", "regression"})
    given = {
        name: flag(name) + (f" {x}" if name == "multiclass" else "") for name, x in stated.items()
    }
    choosers = next(row for row in CHOICES if set(row) <= set(given.values()))
    kind = CHOICES[choosers]
    for name, written in given.items():
        if name not in kind._arguments and written not in choosers:
            chosen = "regression" if kind is kinds.Regression else " ".join(choosers)
            raise UsageError(f"{written} does not go with {chosen or 'the soft margin'}.")
    if "intercept_scaling" in given and flags["intercept"] != "penalized":
        raise UsageError("--intercept-scaling needs --intercept penalized.")
    return kind


def _require_kernel_flags(flags: dict[str, Any]) -> None:
    kernel, given = (
        flags["kernel"] or "linear",
        _given(flags, set().union(*_KERNEL_ARGUMENTS.values())),
    )
    if foreign := [name for name in given if name not in _KERNEL_ARGUMENTS[kernel]]:
        raise UsageError(f"{flag(foreign[0])} does not go with --kernel {kernel}.")
    if kernel == "rbf" and len(given) != 1:
        raise UsageError("--kernel rbf needs exactly one of --gamma and --sigma.")
    if kernel == "poly" and not {"degree", "coef0"} <= given.keys():
        raise UsageError(
            "--kernel poly needs --degree and --coef0 (the lecture has coef0 = 1, LIBSVM 0)."
        )


def _require_classes(data: Dataset, flags: dict[str, Any]) -> None:
    """Weights of 0 may leave two of several classes, so with weights the problem counts them."""
    labels, first, counts = np.unique(np.asarray(data.y), return_index=True, return_counts=True)
    if len(labels) == 1:
        raise InputError(
            f"{data.source}: every row has the same label, so there is only one class."
        )
    if len(labels) > 2 and not _given(flags, ["multiclass", "sample_weight", "class_weight"]):
        rarest = counts.argmin()
        raise InputError(
            f"{data.source}: has {len(labels):,} different labels (the rarest, "
            f"{quoted(label_text(labels[rarest].item()))}, is first on line "
            f"{data.lines[first[rarest]]}). For more than two classes add --multiclass "
            f"{'ovr or ovo (or cs or multinomial)' if flags['nu'] is None else 'ovo'}; "
            "for numeric targets, --regression."
        )


def _class_weight(entries: tuple[str, ...], data: Dataset) -> str | dict[str | Number, Number]:
    """Labels are matched as numbers where the data's are, and 7 also names a class such as 007."""
    if entries == ("balanced",):
        return "balanced"
    weights: dict[str | Number, Number] = {}
    words = set(data.y.tolist() if data.y is not None and data.y.dtype.kind == "U" else ())
    spellings = {word.lstrip("0") or "0": word for word in words} | {word: word for word in words}
    for entry in entries:
        label, equals, weight = entry.rpartition("=")
        if not equals:
            raise InputError(
                f'--class-weight {quoted(entry)} is not LABEL=WEIGHT, or "balanced" alone.'
            )
        try:
            key, value = spellings.get(label, label) if words else number(label), number(weight)
        except click.BadParameter as error:
            raise InputError(f"--class-weight: {error.message}") from None
        if key in weights:
            raise InputError(
                f"--class-weight names the class {quoted(label)} twice. Give it one weight: "
                "svm-train and LIBLINEAR use the product of repeated ones."
            )
        weights[key] = value
    return weights
