"""refsvm solve"""

import os
from typing import Any, NoReturn

import click

from refsvm._api.saving import saved_solution
from refsvm._api.solve import DEFAULT_RTOL, METHODS
from refsvm._api.solve import solve as solved
from refsvm._cli.options import Number, data_options
from refsvm._cli.output import FAILED, PASSED, UNDECIDED, finish, json_option
from refsvm._cli.problem_flags import chosen_kind, problem_of, problem_options, training_rows
from refsvm._cli.verb import Verb, force_option, require_writable
from refsvm._errors import NotSeparableError, UndecidedError
from refsvm._io.dataset import Dataset
from refsvm._io.model_json import encode_model
from refsvm._io.report import part_classes, shift_notes
from refsvm._io.writing import CERTIFICATE, MODEL, PLOT, all_or_none, write_atomically
from refsvm._search.scored_solution import ScoredSolution
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._search.trivial import triviality
from refsvm._text import label_text
from refsvm._trusted.formulations import Multiclass, Problem
from refsvm._trusted.interval import ends_of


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
    if options["plot"] is not None:
        from refsvm._study.plots import check_plot_path

        check_plot_path(options["plot"])
    rows = training_rows(data, kind, options)
    run = _Run(rows, problem_of(kind, rows, options), options, as_json)
    try:
        settings = {name: options[name] for name in ("method", "rtol", "time_limit")}
        solution = solved(run.problem, **settings)
    except NotSeparableError as error:
        run.not_separable(error)
    except UndecidedError as error:
        run.undecided(str(error), error.solution)
    except KeyboardInterrupt as interrupt:
        best = getattr(interrupt, "solution", None)
        if best is None:
            raise
        run.undecided(f"Interrupted. The optimum is in {best.objective}.", best)
    run.solved(solution)


class _Run:
    """The three ways in which a solve ends. `require_writable` has cleared each output's path."""

    def __init__(
        self, rows: Dataset, problem: Problem, options: dict[str, Any], as_json: bool
    ) -> None:
        self.rows, self.problem, self.options, self.as_json = rows, problem, options, as_json

    def solved(self, solution: Solution | MulticlassSolution) -> NoReturn:
        lines, results = [repr(solution)], _results(solution)
        if self.options["explain"]:
            from refsvm._study.walkthrough import walk_through

            results["explanation"] = walk_through(solution)
            lines += ["", results["explanation"]]
        with all_or_none():
            self._save(solution)
        self._finish(PASSED, "solved", lines, results)

    def _save(self, solution: Solution | MulticlassSolution) -> None:
        if self.options["model"] is not None:
            saved = saved_solution(solution, self.rows.layout)
            write_atomically(self.options["model"], encode_model(saved))
        if self.options["certificate"] is not None:
            solution.certificate.save(self.options["certificate"], force=True)
        if self.options["plot"] is not None:
            from refsvm._study.plots import plot_solution

            plot_solution(solution, self.options["plot"], self.rows.feature_names)

    def not_separable(self, error: NotSeparableError) -> NoReturn:
        if self.options["certificate"] is not None and error.certificate is not None:
            error.certificate.save(self.options["certificate"], force=True)
        lines = [f"NOT SEPARABLE  {self.problem}", f"  {error} (Rows count from 0.)"]
        self._finish(FAILED, "not_separable", lines, {"message": str(error)})

    def undecided(self, message: str, best: Solution | MulticlassSolution | None) -> NoReturn:
        """The bounds so far are worth keeping, but not in place of a finished run's."""
        lines, path = [f"UNDECIDED  {self.problem}", f"  {message}"], self.options["certificate"]
        if best is not None and path is not None:
            if os.path.isfile(path):
                lines.append("  The certificate file exists, and is left as it was.")
            else:
                best.certificate.save(path)
        results = {} if best is None else _results(best)
        self._finish(UNDECIDED, "undecided", lines, results | {"message": message})

    def _finish(
        self, code: int, status: str, lines: list[str], results: dict[str, Any]
    ) -> NoReturn:
        heading, facts = self.rows.describe(), self.rows.to_dict()
        if self.problem._has_y and not self.problem._has_targets:
            classes = self.problem.classes.tolist()
            facts["classes"] = classes
            if isinstance(self.problem, Multiclass):
                heading += f"\n{len(classes)} classes"
            else:
                facts["positive_class"] = classes[1]
                heading += "\npositive class {1}, negative class {0}".format(
                    *map(label_text, classes)
                )
        document = {
            "status": status,
            "problem": str(self.problem),
            "objective": None,
            "intercept": None,
        }
        finish(
            code, "\n".join([heading, *lines]), document | results | {"data": facts}, self.as_json
        )


def _results(solution: Solution | MulticlassSolution) -> dict[str, Any]:
    results: dict[str, Any] = {"objective": ends_of(solution.objective)}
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
    notes = list(shift_notes(solution._enclosure.problem.gram.delta))
    if not solution.problem._terms.intercept.has_price:
        return results | {"intercept": ends_of(solution.intercept), "notes": notes}
    notes += filter(None, [triviality(solution._enclosure)])
    for name in ("intercept", "margin"):
        try:
            results[name] = ends_of(getattr(solution, name))
        except UndecidedError as error:
            results[name], notes = None, [*dict.fromkeys([*notes, str(error)])]
    return results | {"notes": notes}
