"""Options that several verbs share, and what they mean."""

import codecs
import inspect
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeVar

import click

from refsvm._errors import InputError
from refsvm._io.data import read_data
from refsvm._io.dataset import Dataset
from refsvm._io.row_files import read_weights
from refsvm._text import quoted
from refsvm._trusted.formulations import FORMULATIONS, INTERCEPTS, PENALTIES

ARGUMENTS = sorted(
    {name for kind in FORMULATIONS.values() for name in inspect.signature(kind).parameters}
    - {"X", "y", "kernel"}
)
"""The arguments of the formulations. Each has a flag of the same name."""

_Command = TypeVar("_Command", bound=Callable[..., Any])


class Number(click.ParamType):
    """A float as Python reads it, or an exact fraction such as 1/13."""

    name = "number"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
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
    click.option("-C", "cost", type=Number(), help="The cost of slack."),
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
)


def dataset_of(source: str, options: dict[str, Any], **more: Any) -> Dataset:
    """Read a data file as `data_options` say."""
    names = ("label", "header", "decimal", "ignore", "keep", "first_index", "encoding")
    return read_data(source, **{name: options[name] for name in names}, **more)


def stated_arguments(data: Dataset, options: dict[str, Any]) -> dict[str, Any]:
    """The problem's arguments that flags were given for."""
    flags = options | {"C": options["cost"]}
    stated = {name: flags[name] for name in ARGUMENTS if flags.get(name) not in (None, ())}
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
