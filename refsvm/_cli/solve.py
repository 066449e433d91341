"""refsvm solve"""

import os
from typing import Any, TypeAlias

import click

from refsvm._api.saving import saved_solution
from refsvm._api.solve import DEFAULT_RTOL, METHODS
from refsvm._api.solve import solve as solved
from refsvm._cli.options import (
    Number,
    chosen_kind,
    data_options,
    problem_of,
    problem_options,
    training_rows,
)
from refsvm._cli.output import FAILED, PASSED, UNDECIDED, finish, json_option, on_data
from refsvm._cli.verb import Verb, force_option, require_writable
from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.dataset import Dataset
from refsvm._io.model_json import encode_model
from refsvm._io.report import part_classes, shift_notes
from refsvm._io.writing import CERTIFICATE, MODEL, PLOT, all_or_none, write_atomically
from refsvm._search.scored_solution import ScoredSolution
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._trusted.formulations import Problem
from refsvm._trusted.interval import ends_of

Ending: TypeAlias = tuple[str, list[str], dict[str, object]]
"""A solve ends with a status, lines of text, and the same results for JSON."""

_CODES = {"solved": PASSED, "not_separable": FAILED, "undecided": UNDECIDED}


@click.command(cls=Verb)
@click.argument("data")
@problem_options
@click.option(
    "--method",
    type=click.Choice(METHODS),
    default="auto",
    metavar="METHOD",
    help=f"One of {', '.join(METHODS)} [auto].",
)
@click.option("--rtol", type=Number(), default=DEFAULT_RTOL, help="Relative width to prove [1e-8].")
@click.option("--time-limit", type=Number(), metavar="SECONDS", help="Stop with the best bounds.")
@click.option("--certificate", metavar="FILE", help="Save the proof, with the data, to verify.")
@click.option("--model", metavar="FILE", help="Save the model and its bounds, to predict.")
@click.option("--explain", is_flag=True, help="Walk through the lecture's equations on this data.")
@click.option(
    "--plot", metavar="FILE", help="Draw the boundary, or the margins (.png, .svg, .pdf)."
)
@data_options
@force_option
@json_option
def solve(data: str, as_json: bool, **options: Any) -> None:
    """Solve the SVM on DATA, and prove where the optimum and the intercept lie.

    DATA is svmlight, CSV or .npz, or "-" for standard input. Unless flags say otherwise, C is 1,
    the kernel is linear, the loss is the hinge and the intercept is free.

    \b
    Examples:
      refsvm solve train.svm -C 10 --kernel rbf --gamma 1/13 --certificate proof.json
      refsvm solve iris.csv --label species --multiclass ovr --model model.json
      refsvm solve readings.csv --one-class --nu 0.05 --kernel rbf --gamma 0.5
    """
    kind = chosen_kind(options)
    outputs = {CERTIFICATE: options["certificate"], MODEL: options["model"], PLOT: options["plot"]}
    require_writable(outputs, [data, options["sample_weight"]])
    rows = training_rows(data, kind, options)
    problem, path = problem_of(kind, rows, options), options["certificate"]
    try:
        settings = {name: options[name] for name in ("method", "rtol", "time_limit")}
        solution = solved(problem, **settings)
    except NotSeparableError as error:
        status, lines, results = _not_separable(problem, error, path)
    except UndecidedError as error:
        status, lines, results = _undecided(problem, str(error), error.solution, path)
    except KeyboardInterrupt as interrupt:
        if (best := getattr(interrupt, "solution", None)) is None:
            raise
        message = f"Interrupted. The optimum is in {best.objective}."
        status, lines, results = _undecided(problem, message, best, path)
    else:
        status, lines, results = _solved(solution, rows, options)
    heading, facts = on_data(rows, problem)
    document = {"status": status, "problem": str(problem), "objective": None, "intercept": None}
    finish(
        _CODES[status], "\n".join(heading + lines), document | results | {"data": facts}, as_json
    )


def _solved(
    solution: Solution | MulticlassSolution, rows: Dataset, options: dict[str, Any]
) -> Ending:
    lines, results = [repr(solution)], _results(solution)
    if options["explain"]:
        from refsvm._study.walkthrough import walk_through

        results["explanation"] = explanation = walk_through(solution)
        lines += ["", explanation]
    with all_or_none():
        if options["model"] is not None:
            write_atomically(options["model"], encode_model(saved_solution(solution, rows.layout)))
        if options["certificate"] is not None:
            solution.certificate.save(options["certificate"], force=True)
        if options["plot"] is not None:
            from refsvm._study.plots import plot_solution

            plot_solution(solution, options["plot"], rows.feature_names)
    return "solved", lines, results


def _not_separable(problem: Problem, error: NotSeparableError, path: str | None) -> Ending:
    if path is not None and error.certificate is not None:
        error.certificate.save(path, force=True)
    lines = [f"NOT SEPARABLE  {problem}", f"  {error} (Rows count from 0.)"]
    return "not_separable", lines, {"message": str(error)}


def _undecided(
    problem: Problem, message: str, best: Solution | MulticlassSolution | None, path: str | None
) -> Ending:
    """The bounds so far are worth a certificate, but not in place of a finished run's."""
    lines = [f"UNDECIDED  {problem}", f"  {message}"]
    if best is not None and path is not None:
        if os.path.isfile(path):
            lines.append("  The certificate file exists, and is left as it was.")
        else:
            best.certificate.save(path)
    return "undecided", lines, ({} if best is None else _results(best)) | {"message": message}


def _results(solution: Solution | MulticlassSolution) -> dict[str, object]:
    results: dict[str, object] = {"objective": ends_of(solution.objective)}
    if isinstance(solution, ScoredSolution):
        pairs = zip(solution.problem.parts, solution.intercepts, strict=True)
        return results | {
            "parts": [{"classes": part_classes(key), "intercept": ends_of(b)} for key, b in pairs]
        }
    if isinstance(solution, MulticlassSolution):
        parts = solution.parts.items()
        return results | {
            "parts": [{"classes": part_classes(key)} | _results(part) for key, part in parts]
        }
    notes = list(shift_notes(solution._gram.delta))
    if not solution.problem._terms.intercept.has_price:
        return results | {"intercept": ends_of(solution.intercept), "notes": notes}
    notes += filter(None, [solution._triviality])
    for name in ("intercept", "margin"):
        try:
            results[name] = ends_of(getattr(solution, name))
        except UndecidedError as error:
            results[name], notes = None, [*dict.fromkeys([*notes, str(error)])]
    return results | {"notes": notes}
