"""refsvm tune"""

from itertools import product
from typing import Any

import click

from refsvm._api.saving import saved_solution
from refsvm._api.tune import Tuning
from refsvm._api.tune import tune as tuned
from refsvm._cli.options import (
    Number,
    chosen_kind,
    data_options,
    kernel_of,
    problem_of,
    problem_options,
    training_rows,
)
from refsvm._cli.output import PASSED, UNDECIDED, finish, json_option
from refsvm._cli.verb import Verb, force_option, require_writable
from refsvm._io.model_json import encode_model
from refsvm._io.report import json_number
from refsvm._io.writing import MODEL, PLOT, all_or_none, write_atomically

REPEATABLE = ("C", "nu", "gamma", "sigma", "degree", "coef0")


@click.command(cls=Verb)
@click.argument("data")
@problem_options
@click.option(
    "--range", type=Number(), nargs=2, metavar="LOW HIGH", help="Of C [0.01 1000], or else of nu."
)
@click.option("--folds", default="5", metavar="N", help='How many, or "loo" for one a row [5].')
@click.option("--time-limit", type=Number(), metavar="SECONDS", help="Stop with the best so far.")
@click.option("--model", metavar="FILE", help="Save the winner, trained on all rows, to predict.")
@click.option("--plot", metavar="FILE", help="Draw the errors against C (.png, .svg, .pdf).")
@data_options
@force_option
@json_option
def tune(data: str, as_json: bool, **options: Any) -> None:
    """Choose C by cross-validation on DATA, and prove how few errors any other C could give.

    The problem is stated as for solve. With two classes and the L2 penalty, every C in the range is
    covered; other problems get a grid. Give -C or --nu, once or more, to try just those values.
    Repeat --gamma, or another of the kernel's flags, to try several kernels.

    \b
    Examples:
      refsvm tune train.svm --kernel rbf --gamma 0.01 --gamma 0.1 --model model.json
      refsvm tune train.svm -C 1 --folds loo
      refsvm tune iris.csv --label species --multiclass ovo --range 0.1 100 --plot errors.png
    """
    lists = {name: list(options[name] or ()) for name in REPEATABLE}
    options |= {name: min(values, default=None) for name, values in lists.items()}
    kind = chosen_kind(options)
    outputs = {MODEL: options["model"], PLOT: options["plot"]}
    require_writable(outputs, [data, options["sample_weight"]])
    rows = training_rows(data, kind, options)
    problem = problem_of(kind, rows, options)
    names = REPEATABLE[2:]
    settings = product(*(lists[name] or [None] for name in names))
    kernels = [kernel_of(rows, options | dict(zip(names, each, strict=True))) for each in settings]
    folds = int(options["folds"]) if options["folds"].isdecimal() else options["folds"]
    if isinstance(folds, str) and folds != "loo":
        raise click.UsageError('--folds takes a count, or "loo".')
    try:
        searched = _searched(lists, options["range"], hasattr(problem, "C"))
        tuning = tuned(
            problem, folds=folds, kernels=kernels, time_limit=options["time_limit"], **searched
        )
    except KeyboardInterrupt as interrupt:
        if not hasattr(interrupt, "tuning"):
            raise
        tuning = interrupt.tuning
    lines = [rows.describe(), repr(tuning)]
    with all_or_none():
        if options["model"] is not None and tuning.is_stopped:
            lines.append("  no model is saved from a search that did not finish")
        elif options["model"] is not None:
            saved = saved_solution(tuning.solution, rows.layout)
            write_atomically(options["model"], encode_model(saved))
        if options["plot"] is not None:
            from refsvm._study.plots import plot_tuning

            plot_tuning(tuning, options["plot"])
    code, document = UNDECIDED if tuning.is_stopped else PASSED, _document(tuning)
    finish(code, "\n".join(lines), document | {"data": rows.to_dict()}, as_json)


for _option in tune.params:
    _option.multiple |= _option.name in REPEATABLE


def _searched(
    lists: dict[str, list[float]], ends: tuple[float, float] | None, has_C: bool
) -> dict[str, Any]:
    """nu-regression has both C and nu. There nu is searched only if it is given more than once."""
    name = "C" if has_C and len(lists["nu"]) < 2 else "nu"
    if name == "nu" and len(lists["C"]) > 1:
        raise click.UsageError("Repeat either -C or --nu, and not both.")
    # One --nu is needed beside --range, since that flag chooses the formulation.
    if ends and len(lists[name]) > (name == "nu"):
        raise click.UsageError(f"Give either --range or values of {name}, and not both.")
    return {name: ends or lists[name] or None}


def _document(tuning: Tuning) -> dict[str, Any]:
    names = "C", "nu", "parameter", "errors", "least_errors", "stretch", "is_grid", "held_out"
    return {
        "status": "stopped" if tuning.is_stopped else "tuned",
        "problem": str(tuning.problem),
        "kernel": str(tuning.kernel),
        **{name: json_number(getattr(tuning, name)) for name in names},
        "message": tuning.shortfall or None,
        "bands": [
            band._asdict() | {"kernel": str(band.kernel), "most": json_number(band.most)}
            for band in tuning.bands
        ],
    }
