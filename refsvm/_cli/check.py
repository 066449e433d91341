"""refsvm check"""

from dataclasses import replace
from typing import Any, NoReturn

import click

from refsvm._api.audit import Auditor
from refsvm._api.check import DEFAULT_TOL, RULES, checked_tol
from refsvm._cli.junit import junit_option, make_folder_for, reporting_errors, write_report
from refsvm._cli.model_argument import model_file_of
from refsvm._cli.options import Number, cost_options, data_options, dataset_of, stated_arguments
from refsvm._cli.output import EXIT_CODES, finish, json_option, on_data
from refsvm._cli.verb import Verb, force_option, require_writable
from refsvm._importers.conventions import JOINT
from refsvm._importers.formats.model_file import ModelFile, paired
from refsvm._importers.imported import Imported
from refsvm._io.dataset import Dataset
from refsvm._io.report import Report
from refsvm._io.writing import CERTIFICATE, JUNIT, PLOT, all_or_none
from refsvm._text import printable
from refsvm._trusted.formulations import ByPairs, Multiclass, Scored

NO_CERTIFICATE = (
    "No certificate was written: only a rule's pass or fail of a model has one, and not where "
    "the file's rounding leaves it unclear which row a support vector is."
)


@click.command(cls=Verb)
@click.argument("data")
@click.argument("model")
@cost_options
@click.option(
    "--multiclass", type=click.Choice([*JOINT]), help="The joint problem, if the file does not say."
)
@click.option("--tol", type=Number(), help="The tolerance to meet [2e-3].")
@click.option("--rule", type=click.Choice(RULES), default="auto", help="The verdict rule [auto].")
@click.option(
    "--compare/--no-compare",
    default=None,
    help="Solve the problem, and say how far off the model is [only after a fail].",
)
@click.option("--plot", metavar="FILE", help="Draw the model beside the optimum.")
@click.option("--certificate", metavar="FILE", help="Save the proof, with the data, to verify.")
@junit_option
@data_options
@force_option
@json_option
def check(data: str, model: str, as_json: bool, **options: Any) -> None:
    """Prove that MODEL solves the SVM problem on its training DATA, or that it does not.

    MODEL is a file of LIBSVM, LIBLINEAR, ONNX, OpenCV, SVMlight or refsvm. It gives the kernel
    and the kind of problem. Only OpenCV's gives C, nu and the weights: for the others, state
    them as they were in training. --loss takes the place of the file's.

    \b
    Examples:
      refsvm check train.svm train.model -C 1
      refsvm check prices.svm svr.model -C 10 --epsilon 0.5
      refsvm check train.svm weighted.model -C 1 --class-weight 1=5
      refsvm check readings.svm outliers.model --nu 0.05
    """
    _require_usable(data, model, options)
    with reporting_errors(options["junit"], "refsvm.check"):
        _check(data, model, options, as_json)


def _check(data: str, model: str, options: dict[str, Any], as_json: bool) -> NoReturn:
    tol = checked_tol(DEFAULT_TOL if options["tol"] is None else options["tol"])
    file = model_file_of(model, data, options["encoding"])
    is_numeric = not any(isinstance(label, str) for label in file.labels)
    file.expect(options)
    labels = {"numeric_labels": is_numeric and file.needs_labels, "needs_labels": file.needs_labels}
    classes = {"classes": file.labels, "has_two_classes": len(file.labels) == 2}
    rows = dataset_of(data, options, **labels, **classes, **file.data_hints())
    stated = stated_arguments(rows, options) | ({"C": None} if options["hard"] else {})
    imported = paired(file, rows, stated, tol)
    report = Auditor(tol, options["rule"], options["compare"]).report(imported)
    report = replace(report, _tol_is="--tol ")._with_lines(rows)
    problem, function = imported.problem, imported.model
    with all_or_none():
        if options["certificate"] is not None and report.certificate is not None:
            report.certificate.save(options["certificate"], force=True)
        elif options["certificate"] is not None:
            report = replace(report, notes=(*report.notes, NO_CERTIFICATE))
        if options["plot"] is not None and function is not None and not isinstance(problem, str):
            from refsvm._study.plots import plot_check

            plot_check(problem, function, report, options["plot"], rows.feature_names)
        if options["junit"] is not None:
            write_report(options["junit"], file.place, report)
    _finish(report, rows, file, imported, as_json)


def _require_usable(data: str, model: str, options: dict[str, Any]) -> None:
    if options["hard"] and options["C"] is not None:
        raise click.UsageError("-C does not go with --hard.")
    if [data, model, options["sample_weight"]].count("-") > 1:
        raise click.UsageError("Only one file can come from standard input.")
    make_folder_for(options["junit"])
    outputs = {PLOT: options["plot"], JUNIT: options["junit"], CERTIFICATE: options["certificate"]}
    require_writable(outputs, [data, model, options["sample_weight"]])


def _finish(
    report: Report, rows: Dataset, file: ModelFile, imported: Imported, as_json: bool
) -> NoReturn:
    problem, notes = imported.problem, imported.notes
    lines, facts = on_data(rows, problem)
    if isinstance(problem, Multiclass):
        way = "one-vs-one" if isinstance(problem, ByPairs) else "one-vs-rest"
        lines[-1] += f", {problem._name if isinstance(problem, Scored) else way}"
    lines.insert(1, f"{file.place}: {file.description}")
    lines += [printable(f"note: {note}") for note in notes]
    about = {"source": file.place, "format": file.format, "description": file.description}
    document = report.to_dict()
    document.update(data=facts, model=about | {"notes": list(notes)})
    for each in (document, *document["parts"]):
        for finding in each["findings"]:
            has_line = finding["row"] is not None and rows.format != "npz"
            finding["line"] = int(rows.lines[finding["row"]]) if has_line else None
    finish(EXIT_CODES[report.verdict], "\n".join([*lines, str(report)]), document, as_json)
