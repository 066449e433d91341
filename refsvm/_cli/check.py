"""refsvm check"""

from dataclasses import replace
from typing import Any, NoReturn

import click
from click import option

from refsvm._api.audit import Auditor
from refsvm._api.check import DEFAULT_TOL, RULES, checked_tol
from refsvm._cli.junit import Result, junit_option, reporting_errors, write_junit
from refsvm._cli.options import (
    cost_options,
    data_options,
    dataset_of,
    model_file_of,
    number,
    stated_arguments,
)
from refsvm._cli.output import EXIT_CODES, finish, json_option, on_data
from refsvm._cli.verb import Verb, force_option, require_writable
from refsvm._importers.conventions import JOINT
from refsvm._importers.formats.model_file import ModelFile
from refsvm._importers.formats.pairing import paired
from refsvm._importers.loaded import Imported
from refsvm._io.dataset import Dataset
from refsvm._io.report import Report
from refsvm._io.writing import CERTIFICATE, JUNIT, PLOT, all_or_none
from refsvm._text import printable
from refsvm._trusted.formulations import ByPairs, Multiclass, Scored

SUITE = "refsvm.check"
NO_CERTIFICATE = (
    "No certificate was written: only a rule's pass or fail of a model has one, and not where "
    "the file's rounding leaves it unclear which row a support vector is."
)


@click.command(cls=Verb)
@click.argument("data")
@click.argument("model")
@cost_options
@option(
    "--multiclass", type=click.Choice([*JOINT]), help="The joint problem, if the file does not say."
)
@option("--tol", type=number, default=DEFAULT_TOL, help="The tolerance to meet [2e-3].")
@option("--rule", type=click.Choice(RULES), default="auto", help="The verdict rule [auto].")
@option(
    "--compare/--no-compare",
    default=None,
    help="Solve the problem, and say how far off the model is [only after a fail].",
)
@option("--plot", metavar="FILE", help="Draw the model beside the optimum.")
@option("--certificate", metavar="FILE", help="Save the proof, with the data, to verify.")
@junit_option
@data_options
@force_option
@json_option
def check(data: str, model: str, as_json: bool, **flags: Any) -> None:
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
    inputs = [data, model, flags["sample_weight"]]
    if flags["hard"] and flags["C"] is not None:
        raise click.UsageError("-C does not go with --hard.")
    if inputs.count("-") > 1:
        raise click.UsageError("Only one file can come from standard input.")
    outputs = {JUNIT: flags["junit"], PLOT: flags["plot"], CERTIFICATE: flags["certificate"]}
    require_writable(outputs, inputs)
    with reporting_errors(flags["junit"], SUITE):
        tol, file = checked_tol(flags["tol"]), model_file_of(model, data, flags["encoding"])
        file.expect(flags)
        rows = _training_rows(data, file, flags)
        stated = stated_arguments(rows, flags) | ({"C": None} if flags["hard"] else {})
        imported = paired(file, rows, stated, tol)
        report = Auditor(tol, flags["rule"], flags["compare"]).report(imported)
        report = replace(report, _tol_is="--tol ")._with_lines(rows)
        if flags["certificate"] is not None and report.certificate is None:
            report = replace(report, notes=(*report.notes, NO_CERTIFICATE))
        _save(report, rows, file, imported, flags)
    _finish(report, rows, file, imported, as_json)


def _training_rows(data: str, file: ModelFile, flags: dict[str, Any]) -> Dataset:
    return dataset_of(
        data,
        flags,
        needs_labels=file.needs_labels,
        numeric_labels=file.needs_labels and not any(isinstance(x, str) for x in file.labels),
        classes=file.labels,
        has_two_classes=len(file.labels) == 2,
        **file.data_hints(),
    )


def _save(
    report: Report, rows: Dataset, file: ModelFile, imported: Imported, flags: dict[str, Any]
) -> None:
    problem, model = imported.problem, imported.model
    with all_or_none():
        if flags["certificate"] is not None and report.certificate is not None:
            report.certificate.save(flags["certificate"], force=True)
        if flags["plot"] is not None and model is not None and not isinstance(problem, str):
            from refsvm._study.plots import plot_check

            plot_check(problem, model, report, flags["plot"], rows.feature_names)
        if flags["junit"] is not None:
            code = report.findings[0].code if report.findings else ""
            result = Result(SUITE, file.place, report.verdict, code, str(report))
            write_junit(flags["junit"], SUITE, [result])


def _finish(
    report: Report, rows: Dataset, file: ModelFile, imported: Imported, as_json: bool
) -> NoReturn:
    problem, notes = imported.problem, list(imported.notes)
    lines, facts = on_data(rows, problem)
    if isinstance(problem, Multiclass):
        way = "one-vs-one" if isinstance(problem, ByPairs) else "one-vs-rest"
        lines[-1] += f", {problem._name if isinstance(problem, Scored) else way}"
    lines.insert(1, f"{file.place}: {file.description}")
    lines += [printable(f"note: {note}") for note in notes]
    about = {"source": file.place, "format": file.format, "description": file.description}
    document = report.to_dict()
    document.update(data=facts, model=about | {"notes": notes})
    for each in (document, *document["parts"]):
        for finding in each["findings"]:
            has_line = finding["row"] is not None and rows.format != "npz"
            finding["line"] = int(rows.lines[finding["row"]]) if has_line else None
    finish(EXIT_CODES[report.verdict], "\n".join([*lines, str(report)]), document, as_json)
