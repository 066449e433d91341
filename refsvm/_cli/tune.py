"""refsvm tune"""

import re
from itertools import product
from typing import Any

import click
from click import option

from refsvm._api.saving import saved_solution
from refsvm._api.tune import Tuning
from refsvm._api.tune import tune as tuned
from refsvm._cli.options import data_options, kernel_of, number, problem_options, stated_problem
from refsvm._cli.output import PASSED, UNDECIDED, finish, json_option
from refsvm._cli.verb import Verb, force_option, require_writable
from refsvm._io.report import json_number
from refsvm._io.writing import MODEL, PLOT, all_or_none

OF_KERNELS = ("gamma", "sigma", "degree", "coef0")
REPEATABLE = ("C", "nu", *OF_KERNELS)


@click.command(cls=Verb)
@click.argument("data")
@problem_options
@option(
    "--range", type=number, nargs=2, metavar="LOW HIGH", help="Of C [0.01 1000], or else of nu."
)
@option("--folds", default="5", metavar="N", help='How many, or "loo" for one a row [5].')
@option("--time-limit", type=number, metavar="SECONDS", help="Stop with the best so far.")
@option("--model", metavar="FILE", help="Save the winner, trained on all rows, to predict.")
@option("--plot", metavar="FILE", help="Draw the errors against C (.png, .svg, .pdf).")
@data_options
@force_option
@json_option
def tune(data: str, as_json: bool, **flags: Any) -> None:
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
    folds = int(flags["folds"]) if re.fullmatch(r"\d{1,18}", flags["folds"]) else flags["folds"]
    if isinstance(folds, str) and folds != "loo":
        raise click.UsageError('--folds takes a count, or "loo".')
    require_writable({MODEL: flags["model"], PLOT: flags["plot"]}, [data, flags["sample_weight"]])
    # The problem is stated with the least value of each repeated flag.
    lists = {name: list(flags[name] or ()) for name in REPEATABLE}
    flags |= {name: min(values, default=None) for name, values in lists.items()}
    rows, problem = stated_problem(data, flags)
    settings = product(*([(name, x) for x in lists[name]] for name in OF_KERNELS if lists[name]))
    kernels = [kernel_of(rows, flags | dict(each)) for each in settings]
    searched = _searched(lists, flags["range"], "C" in problem._arguments)
    try:
        tuning = tuned(
            problem, folds=folds, kernels=kernels, time_limit=flags["time_limit"], **searched
        )
    except KeyboardInterrupt as interrupt:
        if not hasattr(interrupt, "tuning"):
            raise
        tuning = interrupt.tuning
    lines = [rows.describe(), repr(tuning)]
    with all_or_none():
        if flags["model"] is not None and tuning.is_stopped:
            lines.append("  no model is saved from a search that did not finish")
        elif flags["model"] is not None:
            saved_solution(tuning.solution, rows.layout).write(flags["model"])
        if flags["plot"] is not None:
            from refsvm._study.plots import plot_tuning

            plot_tuning(tuning, flags["plot"])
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
