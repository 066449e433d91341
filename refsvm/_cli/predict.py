"""refsvm predict"""

import sys
from contextlib import nullcontext, suppress
from typing import Any, NoReturn

import click
import numpy as np

from refsvm._api.check import DEFAULT_TOL
from refsvm._api.check_predictions import check_predictions
from refsvm._api.predict import Predictions, predictions
from refsvm._cli.model_argument import model_file_of
from refsvm._cli.options import Number, data_options, dataset_of
from refsvm._cli.output import PASSED, finish, finish_with, json_option, say
from refsvm._cli.verb import Verb, force_option, require_writable
from refsvm._errors import InputError
from refsvm._importers.formats.model_file import ModelFile
from refsvm._importers.formats.own import OwnFile
from refsvm._importers.labels import Label, renaming, shown, spelled
from refsvm._importers.loaded import PipelineModel, export_of, require_own_answers
from refsvm._importers.returned import are_shares
from refsvm._io.certificate import parse_certificate
from refsvm._io.dataset import Dataset, Layout
from refsvm._io.files import place_of, read_bytes
from refsvm._io.matrices import compacted
from refsvm._io.model_json import SavedModel, widened_model
from refsvm._io.row_files import KINDS, read_outputs
from refsvm._io.writing import Kind, write_atomically
from refsvm._text import label_cell
from refsvm._trusted.arithmetic.arrays import Floats, Labels
from refsvm._trusted.model import Model, MulticlassModel


@click.command(cls=Verb)
@click.argument("data")
@click.argument("model")
@click.option("-o", "--output", metavar="FILE", help="Write the rows here, not to standard output.")
@click.option("--values", is_flag=True, help="Print the decision values f, not labels.")
@click.option("--regression/--no-regression", default=None, help="SVMlight: the model's task.")
@click.option("--certificate", metavar="FILE", help="Prove the bounds again, from this proof.")
@click.option("--against", metavar="FILE", help="Judge another runtime's outputs for DATA.")
@click.option("--holds", type=click.Choice(KINDS), help="What that file has, if it is not plain.")
@click.option("--tol", type=Number(), help="How far its values may be from f [2e-3].")
@data_options
@force_option
@json_option
def predict(data: str, model: str, output: str | None, as_json: bool, **options: Any) -> None:
    """Apply MODEL to the rows of DATA, or prove that another runtime's outputs are MODEL's.

    MODEL is a file of refsvm, LIBSVM, LIBLINEAR, ONNX, OpenCV or SVMlight. DATA needs no labels.

    It prints a label for each row. For a model from `refsvm solve --model`, "unsettled" follows
    it where its bounds do not prove that every optimum gives that label; and a value of a
    regression is followed by proven lower and upper bounds on every optimum's.

    \b
    Examples:
      refsvm solve train.csv -C 10 --model model.json
      refsvm predict new.csv model.json
      refsvm predict new.csv model.onnx --against device.txt --tol 1e-4
    """
    _require_usable(data, model, output, options)
    file = model_file_of(model, data, options["encoding"])
    require_writable(
        {_kind_of_output(file.saved().model): output}, [data, model, options["certificate"]]
    )
    rows = _rows(data, file, options)
    with suppress(InputError) if options["values"] else nullcontext():  # Either task has this f.
        file.settle_task(rows, options["regression"])
    saved, is_own = file.saved(), isinstance(file, OwnFile)
    if options["regression"] not in (None, saved.model.classes is None):
        raise InputError(f"{file.place}: states its own task, which is the other one.")
    if options["against"] is not None:
        _judge(rows, file, saved.model, options, as_json)
    if options["certificate"] is not None:
        saved = _with_certificate(file, options["certificate"])
    X = file.features(rows)
    if not options["values"]:
        require_own_answers(saved.model, X)
    found = predictions(saved, X)
    is_regression = saved.model.classes is None
    text = "\n".join(
        _table(found.decision) if options["values"] else _lines(found, is_regression, is_own)
    )
    if output is not None:
        write_atomically(output, f"{text}\n".encode())
    scores = _scores(rows, found, saved)
    if not as_json:
        say(f"{rows.describe()}\n{_summary(found, scores, saved, is_own)}", err=True)
    if output is None and not as_json and not sys.stdout.isatty():
        click.echo(text.encode())  # As bytes, so that the locale of a pipe changes no label.
    elif as_json or output is None:
        values = {"values": found.decision.tolist()} if options["values"] else {}
        finish(PASSED, text, _document(rows, found) | scores | values, as_json)


def _require_usable(data: str, model: str, output: str | None, options: dict[str, Any]) -> None:
    if options["against"] is None:
        if options["tol"] is not None or options["holds"] is not None:
            raise click.UsageError("--tol and --holds need --against FILE.")
    elif output is not None or options["values"] or options["certificate"] is not None:
        raise click.UsageError("-o, --values and --certificate do not go with --against.")
    if [data, model, options["against"], options["certificate"]].count("-") > 1:
        raise click.UsageError("Only one file can come from standard input.")


def _classes(model: Model | MulticlassModel) -> list[Label]:
    return [] if model.classes is None else model.classes.tolist()


def _kind_of_output(model: Model | MulticlassModel) -> Kind:
    """A line that `predict` writes is one of the model's labels, or its floats between tabs."""
    labels = set(map(label_cell, _classes(model)))

    def is_line(line: str) -> bool:
        if line.removesuffix("\tunsettled") in labels:
            return True
        with suppress(ValueError):
            values = [float(cell) for cell in line.split("\t")]
            has_bounds = model.classes is None and len(values) == 3 and values[1] <= values[2]
            is_wide_enough = has_bounds or len(values) == len(model._functions)
            return is_wide_enough and "\t".join(map(repr, values)) == line
        return False

    return Kind(
        "a list of this model's predictions",
        lambda contents: all(map(is_line, contents.decode(errors="replace").splitlines())),
    )


def _with_certificate(file: ModelFile, path: str) -> SavedModel:
    if not isinstance(file, OwnFile):
        raise click.UsageError("--certificate goes with a model from `refsvm solve`.")
    certificate = parse_certificate(read_bytes(path), place_of(path))
    try:
        return file.saved().with_certificate(certificate)
    except InputError as error:
        raise InputError(f"{place_of(path)}: {error}") from None


def _rows(data: str, file: ModelFile, options: dict[str, Any]) -> Dataset:
    saved = file.saved()
    classes = _classes(saved.model)
    width = saved.model._functions[0].n_features
    hints = {
        "layout": saved.layout or Layout(width, precomputed=file.is_precomputed),
        "numeric_labels": not any(isinstance(label, str) for label in classes),
        "classes": classes,
        **{name: hint for name, hint in file.data_hints().items() if hint is not None},
    }
    return dataset_of(data, options, **hints)


def _judge(
    rows: Dataset,
    file: ModelFile,
    model: Model | MulticlassModel,
    options: dict[str, Any],
    as_json: bool,
) -> NoReturn:
    X = compacted(file.features(rows), model._functions[0].n_features)
    model = widened_model(model, X.shape[1])

    def are_probabilities(values: Floats) -> bool:
        """One column from 0 to 1 could be f, unless f leaves that range on these rows."""
        if export_of(model).link is None or not (abs(values - 0.5) <= 0.5).all():
            return are_shares(values)
        return values.shape[1] > 1 or bool(abs(model.decision_function(X) - 0.5).max() > 0.6)

    classes = _classes(model)
    outputs = read_outputs(
        options["against"],
        rows,
        {form: spelled(each) for each in classes for form in (spelled(each), label_cell(each))},
        are_probabilities=are_probabilities,
        **{name: options[name] for name in ("holds", "decimal", "encoding")},
    )
    loaded = file.loaded()
    applied = (loaded, rows) if isinstance(loaded, PipelineModel) else (model, X)
    tol = DEFAULT_TOL if options["tol"] is None else options["tol"]
    report = check_predictions(*applied, tol=tol, **outputs.arrays)._with_lines(rows)
    heading = f"{rows.describe()}\n{file.place}: {file.description}\n{outputs.describe()}"
    against = {"source": outputs.place, "holds": list(outputs.arrays)}
    finish_with(report, as_json, heading, data=rows.to_dict(), against=against)


def _lines(found: Predictions, is_regression: bool, is_own: bool) -> list[str]:
    """Another tool's model makes no claim to be optimal, so nothing is marked."""
    if is_regression:
        return _table(np.c_[found.values, found.lower, found.upper] if is_own else found.decision)
    marks = np.where(found.settled | (not is_own), "", "\tunsettled")
    return [
        label_cell(label) + mark for label, mark in zip(found.values.tolist(), marks, strict=True)
    ]


def _table(columns: Floats) -> list[str]:
    return ["\t".join(map(repr, row)) for row in columns.tolist()]


def _scores(rows: Dataset, found: Predictions, saved: SavedModel) -> dict[str, Any]:
    if rows.y is None:
        return {}
    if saved.model.classes is not None:
        return _agreement(rows.y, found.values, saved.model.classes.tolist())
    if rows.y.dtype.kind != "f":
        return {}
    with np.errstate(all="ignore"):
        error = float(np.mean((rows.y - found.values) ** 2))
    return {"mean_squared_error": error} if np.isfinite(error) else {}


def _agreement(y: Labels, predicted: Labels, classes: list[Label]) -> dict[str, Any]:
    """Nothing is counted where none of the file's labels is a class of the model."""
    names, note = renaming(y, classes, lambda: predicted)
    if foreign := sorted({*y.tolist()} - {*names}):
        note = f"the file's labels {shown(foreign)} are not the model's classes, {shown(classes)}"
    pairs = zip(y.tolist(), predicted.tolist(), strict=True)
    correct = {"correct": sum(names.get(given) == ours for given, ours in pairs)} if names else {}
    return correct | ({"note": note} if note else {})


def _summary(found: Predictions, scores: dict[str, Any], saved: SavedModel, is_own: bool) -> str:
    count, settled = len(found.values), int(found.settled.sum())
    what = "values" if saved.model.classes is None else "labels"
    verb = "bounds" if saved.model.classes is None else "settles"
    lines = [f"The proof {verb} {settled:,} of {count:,} {what}."]
    if saved.certificate is None and not (saved.origin and any(saved.origin.bounds)):
        lines = ["The model has no bounds, so nothing is proven without --certificate."]
    elif saved.certificate is None:
        lines.append("Its bounds are the model file's; --certificate proves them again.")
    if not is_own:
        lines = ["Another tool's model carries no proof; `refsvm check` judges it."]
    if "correct" in scores:
        lines.append(f"{scores['correct']:,} of {count:,} agree with the file's labels.")
    if "note" in scores:
        lines.append(f"Note: {scores['note']}.")
    if "mean_squared_error" in scores:
        lines.append(f"The mean squared error is {scores['mean_squared_error']:.6g}.")
    return " ".join(lines)


def _document(rows: Dataset, found: Predictions) -> dict[str, Any]:
    def listed(ends: Floats) -> list[object]:
        plain = ends.astype(object)
        plain[~np.isfinite(ends)] = None
        return (plain[:, 0] if ends.shape[1] == 1 else plain).tolist()

    return {
        "data": rows.to_dict(),
        "predictions": found.values.tolist(),
        "settled": found.settled.tolist(),
        "decision": {"lower": listed(found.lower), "upper": listed(found.upper)},
    }
