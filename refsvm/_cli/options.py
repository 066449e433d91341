"""The flags that several verbs share: how to read the data, and which problem to state on it.

Which flags go with a formulation or a kernel is read from its constructor. So a new one needs only
a row in `CHOICES`, and a flag for each argument that no other has.
"""

import codecs
import inspect
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeVar

import click
import numpy as np

from refsvm._errors import InputError
from refsvm._importers.conventions import Formulation
from refsvm._io.data import read_data
from refsvm._io.dataset import Dataset
from refsvm._io.row_files import read_weights
from refsvm._text import flag, label_text, quoted
from refsvm._trusted import formulations as kinds
from refsvm._trusted.formulations import (
    FORMULATIONS,
    INTERCEPTS,
    LOSSES,
    PENALTIES,
    REGRESSION_LOSSES,
    Problem,
)
from refsvm._trusted.kernels import KERNELS, Kernel, Precomputed

ARGUMENTS = sorted(
    {name for kind in FORMULATIONS.values() for name in inspect.signature(kind).parameters}
    - {"X", "y", "kernel"}
)
"""The arguments of the formulations. Each has a flag of the same name."""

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

_LOSSES = [*LOSSES, *REGRESSION_LOSSES]
_WAYS = [row[0].removeprefix("multiclass=") for row in CHOICES if row and "=" in row[0]]
_KERNEL_ARGUMENTS = {name: inspect.signature(kind).parameters for name, kind in KERNELS.items()}
_Command = TypeVar("_Command", bound=Callable[..., Any])


class Number(click.ParamType):
    """A float as Python reads it, or an exact fraction such as 1/13."""

    name = "number"

    def convert(
        self,
        value: str | float | Fraction,
        param: click.Parameter | None,
        ctx: click.Context | None,
    ) -> float | Fraction:
        if not isinstance(value, str):
            return value
        try:
            return Fraction(value) if "/" in value else float(value)
        except (ValueError, ZeroDivisionError):
            self.fail(f"{quoted(value)} is not a number or a fraction such as 1/13.", param, ctx)


def _known_encoding(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    try:
        "0".encode(name or "utf-8")
    except (LookupError, ValueError):
        raise click.BadParameter(
            f"{quoted(name or '')} is not known. Try one like cp1251."
        ) from None
    return name and codecs.lookup(name).name.removesuffix("-sig")


def together(*options: Callable[[Any], Any]) -> Callable[[_Command], _Command]:
    def decorate(command: _Command) -> _Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


data_options = together(
    click.option("--label", metavar="COLUMN", help="CSV: the label column, by name or number."),
    click.option("--header/--no-header", default=None, help="CSV: whether columns are named."),
    click.option("--decimal", type=click.Choice([".", ","]), help="CSV: the decimal mark."),
    click.option("--ignore", metavar="COLUMN", multiple=True, help="CSV: leave a column out."),
    click.option("--keep", metavar="COLUMN", multiple=True, help="CSV: this column is a feature."),
    click.option(
        "--first-index", type=click.IntRange(0, 1), metavar="N", help="svmlight: count from N."
    ),
    click.option(
        "--encoding",
        callback=_known_encoding,
        metavar="NAME",
        help="Of text files, if not UTF or Windows-1252.",
    ),
)

cost_options = together(
    click.option("-C", "C", type=Number(), help="The cost of slack."),
    click.option("--hard", is_flag=True, help="Allow no slack: the hard margin."),
    click.option("--nu", type=Number(), help="The nu forms: a bound on the share of errors."),
    click.option("--epsilon", type=Number(), help="Regression: the half-width of the tube."),
    click.option("--penalty", type=click.Choice(PENALTIES), help="On w; l2 is |w|^2 / 2."),
    click.option("--l1-ratio", type=Number(), help="elasticnet: the share of |w|_1, from 0 to 1."),
    click.option("--intercept", type=click.Choice(INTERCEPTS), help="How b is treated."),
    click.option("--intercept-scaling", type=Number(), help="B in the penalty (b/B)^2 / 2."),
    click.option(
        "--class-weight",
        metavar="LABEL=WEIGHT",
        multiple=True,
        help='Multiply C for one class; repeat for more. Or "balanced".',
    ),
    click.option("--sample-weight", metavar="FILE", help="One weight on each line, for each row."),
    click.option(
        "--loss", type=click.Choice(_LOSSES), metavar="LOSS", help=f"One of {', '.join(_LOSSES)}."
    ),
)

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


def dataset_of(source: str, options: dict[str, Any], **more: Any) -> Dataset:
    """Read a data file as `data_options` say."""
    names = ("label", "header", "decimal", "ignore", "keep", "first_index", "encoding")
    return read_data(source, **{name: options[name] for name in names}, **more)


def stated_arguments(data: Dataset, options: dict[str, Any]) -> dict[str, Any]:
    """The problem's arguments that flags were given for."""
    stated = {name: options[name] for name in ARGUMENTS if options.get(name) not in (None, ())}
    if ("l1_ratio" in stated) != (stated.get("penalty") == "elasticnet"):
        raise InputError("--penalty elasticnet needs --l1-ratio, and no other penalty takes one.")
    if options["class_weight"]:
        stated["class_weight"] = _class_weight(options["class_weight"], data)
    if options["sample_weight"] is not None:
        how = {name: options[name] for name in ("decimal", "encoding")}
        stated["sample_weight"] = read_weights(options["sample_weight"], data, **how)
    if data.weights is not None and not options["hard"]:
        if options.get("lam") is not None:
            raise InputError(f'{data.source}: weights its rows with "cost:", which --lam cannot.')
        given = stated.get("sample_weight", [1] * len(data.weights))
        stated["sample_weight"] = [a * b for a, b in zip(given, data.weights.tolist(), strict=True)]
    return stated


def _class_weight(entries: tuple[str, ...], data: Dataset) -> str | dict[object, float | Fraction]:
    if entries == ("balanced",):
        return "balanced"
    weights: dict[object, float | Fraction] = {}
    labels = set(() if data.y is None else data.y.tolist())
    is_numeric = not any(isinstance(label, str) for label in labels)
    unpadded = {str(label).lstrip("0") or "0": label for label in labels}
    for entry in entries:
        label, equals, weight = entry.rpartition("=")
        if not equals:
            raise InputError(
                f'--class-weight {quoted(entry)} is not LABEL=WEIGHT, or "balanced" alone.'
            )
        label = label if is_numeric or label in labels else unpadded.get(label, label)
        key = _number(label, "--class-weight") if is_numeric else label
        if key in weights:
            raise InputError(
                f"--class-weight names the class {quoted(label)} twice. Give it one weight: "
                "svm-train and LIBLINEAR use the product of repeated ones."
            )
        weights[key] = _number(weight, "--class-weight")
    return weights


def _number(text: str, place: str) -> float | Fraction:
    try:
        return Number().convert(text, None, None)
    except click.BadParameter as error:
        raise InputError(f"{place}: {error.message}") from None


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
        data.require_targets()
    elif kind._has_y:
        _require_classes(data, options)
    arguments = stated_arguments(data, options)
    return Formulation(kind).problem(data.X, data.y, 0, kernel=kernel, **arguments)


def _given(options: dict[str, Any]) -> set[str]:
    """The name of each flag that was given, and for one with a word as its value, name=value."""
    flags = {name: x for name, x in options.items() if x is not None and x is not False and x != ()}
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
