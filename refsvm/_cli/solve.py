"""refsvm solve"""

import os
from typing import Any

import click
from click import option

from refsvm._api.saving import saved_solution
from refsvm._api.solve import DEFAULT_RTOL, METHODS
from refsvm._api.solve import solve as solved
from refsvm._cli.options import data_options, number, one_of, problem_options, stated_problem
from refsvm._cli.output import FAILED, PASSED, UNDECIDED, finish, json_option, on_data
from refsvm._cli.verb import Verb, force_option, require_writable
from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.dataset import Dataset
from refsvm._io.report import part_classes, shift_notes
from refsvm._io.writing import CERTIFICATE, MODEL, PLOT, all_or_none
from refsvm._search.nu_solution import NuSolution
from refsvm._search.scored_solution import ScoredSolution
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._trusted.interval import ends_of

_CODES = {"solved": PASSED, "not_separable": FAILED, "undecided": UNDECIDED}


@click.command(cls=Verb)
@click.argument("data")
@problem_options
@one_of("method", METHODS, " [auto]", default="auto")
@option("--rtol", type=number, default=DEFAULT_RTOL, help="Relative width to prove [1e-8].")
@option("--time-limit", type=number, metavar="SECONDS", help="Stop with the best bounds.")
@option("--certificate", metavar="FILE", help="Save the proof, with the data, to verify.")
@option("--model", metavar="FILE", help="Save the model and its bounds, to predict.")
@option("--explain", is_flag=True, help="Walk through the lecture's equations on this data.")
@option("--plot", metavar="FILE", help="Draw the boundary, or the margins (.png, .svg, .pdf).")
@data_options
@force_option
@json_option
def solve(data: str, as_json: bool, **flags: Any) -> None:
    """Solve the SVM on DATA, and prove where the optimum and the intercept lie.

    DATA is svmlight, CSV or .npz, or "-" for standard input. Unless flags say otherwise, C is 1,
    the kernel is linear, the loss is the hinge and the intercept is free.

    \b
    Examples:
      refsvm solve train.svm -C 10 --kernel rbf --gamma 1/13 --certificate proof.json
      refsvm solve iris.csv --label species --multiclass ovr --model model.json
      refsvm solve readings.csv --one-class --nu 0.05 --kernel rbf --gamma 0.5
    """
    path = flags["certificate"]
    outputs = {CERTIFICATE: path, MODEL: flags["model"], PLOT: flags["plot"]}
    require_writable(outputs, [data, flags["sample_weight"]])
    rows, problem = stated_problem(data, flags)
    lines, facts = on_data(rows, problem)
    results: dict[str, object]
    try:
        solution = solved(problem, **{key: flags[key] for key in ("method", "rtol", "time_limit")})
    except NotSeparableError as error:
        status, results = "not_separable", {"message": str(error)}
        lines += [f"NOT SEPARABLE  {problem}", f"  {error} (Rows count from 0.)"]
        if path is not None and error.certificate is not None:
            error.certificate.save(path, force=True)
    except (UndecidedError, KeyboardInterrupt) as stop:
        best, message = getattr(stop, "solution", None), str(stop)
        if isinstance(stop, KeyboardInterrupt):
            if best is None:
                raise
            message = f"Interrupted. The optimum is in {best.objective}."
        status, results = "undecided", (_results(best) if best else {}) | {"message": message}
        lines += [f"UNDECIDED  {problem}", f"  {message}"]
        # The bounds so far are worth a certificate, but not in place of a finished run's.
        if best and path and os.path.isfile(path):
            lines.append("  The certificate file exists, and is left as it was.")
        elif best and path:
            best.certificate.save(path)
    else:
        status, results = "solved", _results(solution)
        lines.append(repr(solution))
        if flags["explain"]:
            from refsvm._study.walkthrough import walk_through

            results["explanation"] = explanation = walk_through(solution)
            lines += ["", explanation]
        _save(solution, rows, flags)
    document = {"status": status, "problem": str(problem), "objective": None, "intercept": None}
    finish(_CODES[status], "\n".join(lines), document | results | {"data": facts}, as_json)


def _save(solution: Solution | MulticlassSolution, rows: Dataset, flags: dict[str, Any]) -> None:
    with all_or_none():
        if flags["model"] is not None:
            saved_solution(solution, rows.layout).write(flags["model"])
        if flags["certificate"] is not None:
            solution.certificate.save(flags["certificate"], force=True)
        if flags["plot"] is not None:
            from refsvm._study.plots import plot_solution

            plot_solution(solution, flags["plot"], rows.feature_names)


def _results(solution: Solution | MulticlassSolution) -> dict[str, object]:
    """What is proven, for JSON. A number that cannot be bounded is null, and a note says why."""
    results: dict[str, object] = {"objective": ends_of(solution.objective)}
    if isinstance(solution, MulticlassSolution):
        parts = [_results(part) for part in solution.parts.values()]
        if isinstance(solution, ScoredSolution):
            parts = [{"intercept": ends_of(b)} for b in solution.intercepts]
        pairs = zip(solution.problem.parts, parts, strict=True)
        return results | {"parts": [{"classes": part_classes(key)} | part for key, part in pairs]}
    names, notes = ["intercept"], list(shift_notes(solution._gram.delta))
    if isinstance(solution, NuSolution):
        names.append("margin")
        notes += filter(None, [solution._triviality])
    for name in names:
        try:
            results[name] = ends_of(getattr(solution, name))
        except UndecidedError as error:
            results[name] = None
            notes.append(str(error))
    return results | {"notes": list(dict.fromkeys(notes))}
