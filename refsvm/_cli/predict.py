"""refsvm predict"""

import sys
from contextlib import nullcontext, suppress
from typing import Any, NoReturn

import click
import numpy as np
from click import option

from refsvm._api.check import DEFAULT_TOL
from refsvm._api.check_predictions import check_predictions
from refsvm._api.saving import Predictions, predictions
from refsvm._cli.options import data_options, dataset_of, model_file_of, number
from refsvm._cli.output import PASSED, finish, finish_with, json_option, say
from refsvm._cli.verb import Verb, force_option, require_writable
from refsvm._errors import InputError
from refsvm._importers.formats.model_file import ModelFile
from refsvm._importers.formats.own import OwnFile
from refsvm._importers.labels import Label, renaming, shown, spelled
from refsvm._importers.loaded import PipelineModel, export_of, require_own_answers
from refsvm._importers.returned import are_shares
from refsvm._io.certificate import load_certificate
from refsvm._io.dataset import Dataset, Layout
from refsvm._io.files import place_of
from refsvm._io.matrices import compacted
from refsvm._io.model_json import SavedModel, widened_model
from refsvm._io.row_files import read_outputs
from refsvm._io.writing import Kind, write_atomically
from refsvm._text import label_cell
from refsvm._trusted.arithmetic.arrays import FloatMatrix, Floats, Labels
from refsvm._trusted.model import Model, MulticlassModel

HOLDINGS = {"labels": "labels", "decision": "decision values", "probabilities": "probabilities"}
"""What a file for --against may hold, with the words for it."""


@click.command(cls=Verb)
@click.argument("data")
@click.argument("model")
@option("-o", "--output", metavar="FILE", help="Write the rows here, not to standard output.")
@option("--values", is_flag=True, help="Print the decision values f, not labels.")
@option("--regression/--no-regression", default=None, help="SVMlight: the model's task.")
@option("--certificate", metavar="FILE", help="Prove the bounds again, from this proof.")
@option("--against", metavar="FILE", help="Judge another runtime's outputs for DATA.")
@option("--holds", type=click.Choice(HOLDINGS), help="What that file has, if it is not plain.")
@option("--tol", type=number, help="How far its values may be from f [2e-3].")
@data_options
@force_option
@json_option
def predict(data: str, model: str, output: str | None, as_json: bool, **flags: Any) -> None:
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
    _require_usable(data, model, output, flags)
    file = model_file_of(model, data, flags["encoding"])
    saved = file.saved()
    require_writable({_kind_of_output(saved.model): output}, [data, model, flags["certificate"]])
    rows = _new_rows(data, file, saved, flags)
    with suppress(InputError) if flags["values"] else nullcontext():  # Either task has this f.
        file.settle_task(rows, flags["regression"])
    saved, is_own = file.saved(), isinstance(file, OwnFile)
    if flags["regression"] not in (None, saved.model.classes is None):
        raise InputError(f"{file.place}: states its own task, which is the other one.")
    if flags["against"] is not None:
        _judge(rows, file, saved.model, flags, as_json)
    if flags["certificate"] is not None:
        if not is_own:
            raise click.UsageError("--certificate goes with a model from `refsvm solve`.")
        saved = _with_certificate(saved, flags["certificate"])
    X = file.features(rows)
    if not flags["values"]:
        require_own_answers(saved.model, X)
    found = predictions(saved, X)
    text = "\n".join(_table(found.decision) if flags["values"] else _lines(found, saved, is_own))
    scores = {} if rows.y is None else _scores(rows.y, found.values, _classes(saved.model))
    if output is not None:
        write_atomically(output, f"{text}\n".encode())
    if as_json:
        values = {"values": found.decision.tolist()} if flags["values"] else {}
        finish(PASSED, text, _document(rows, found) | scores | values, as_json)
    say(f"{rows.describe()}\n{_summary(found, scores, saved, is_own)}", err=True)
    if output is None and sys.stdout.isatty():
        say(text)
    elif output is None:
        click.echo(text.encode())  # As bytes, so that the locale of a pipe changes no label.


def _require_usable(data: str, model: str, output: str | None, flags: dict[str, Any]) -> None:
    if flags["against"] is None:
        if flags["tol"] is not None or flags["holds"] is not None:
            raise click.UsageError("--tol and --holds need --against FILE.")
    elif output is not None or flags["values"] or flags["certificate"] is not None:
        raise click.UsageError("-o, --values and --certificate do not go with --against.")
    if [data, model, flags["against"], flags["certificate"]].count("-") > 1:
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


def _new_rows(data: str, file: ModelFile, saved: SavedModel, flags: dict[str, Any]) -> Dataset:
    classes, width = _classes(saved.model), saved.model._functions[0].n_features
    hints = {
        "layout": saved.layout or Layout(width, precomputed=file.is_precomputed),
        "numeric_labels": not any(isinstance(label, str) for label in classes),
        "classes": classes,
        **{name: hint for name, hint in file.data_hints().items() if hint is not None},
    }
    return dataset_of(data, flags, **hints)


def _with_certificate(saved: SavedModel, path: str) -> SavedModel:
    certificate = load_certificate(path)
    try:
        return saved.with_certificate(certificate)
    except InputError as error:
        raise InputError(f"{place_of(path)}: {error}") from None


def _judge(
    rows: Dataset,
    file: ModelFile,
    model: Model | MulticlassModel,
    flags: dict[str, Any],
    as_json: bool,
) -> NoReturn:
    """Prove that the file for --against holds the model's outputs, or that it does not."""
    X = compacted(file.features(rows), model._functions[0].n_features)
    model, source, holds = widened_model(model, X.shape[1]), flags["against"], flags["holds"]
    names = {form(x): spelled(x) for x in _classes(model) for form in (spelled, label_cell)}
    labels, values = read_outputs(source, rows, names, holds)
    outputs: dict[str, list[str] | Floats] = {} if labels is None else {"labels": labels}
    if values is not None:
        if holds in (None, "labels"):
            holds = "probabilities" if _are_probabilities(values, model, X) else "decision"
        outputs[holds] = values
    loaded = file.loaded()
    applied = (loaded, rows) if isinstance(loaded, PipelineModel) else (model, X)
    tol = DEFAULT_TOL if flags["tol"] is None else flags["tol"]
    report = check_predictions(*applied, tol=tol, **outputs)._with_lines(rows)
    reading = f"{place_of(source)}: read as {' and '.join(HOLDINGS[each] for each in outputs)}"
    heading = f"{rows.describe()}\n{file.place}: {file.description}\n{reading}"
    against = {"source": place_of(source), "holds": list(outputs)}
    finish_with(report, as_json, heading, data=rows.to_dict(), against=against)


def _are_probabilities(values: Floats, model: Model | MulticlassModel, X: FloatMatrix) -> bool:
    """One column from 0 to 1 could be f, unless f leaves that range on these rows."""
    if export_of(model).link is None or not (abs(values - 0.5) <= 0.5).all():
        return are_shares(values)
    return values.shape[1] > 1 or bool(abs(model.decision_function(X) - 0.5).max() > 0.6)


def _lines(found: Predictions, saved: SavedModel, is_own: bool) -> list[str]:
    """Another tool's model makes no claim to be optimal, so nothing is marked."""
    if saved.model.classes is None:
        return _table(np.c_[found.values, found.lower, found.upper] if is_own else found.decision)
    marks = np.where(found.settled | (not is_own), "", "\tunsettled")
    return [label_cell(x) + mark for x, mark in zip(found.values.tolist(), marks, strict=True)]


def _table(columns: Floats) -> list[str]:
    return ["\t".join(map(repr, row)) for row in columns.tolist()]


def _scores(y: Labels, predicted: Labels, classes: list[Label]) -> dict[str, object]:
    """How well the predictions fit the file's labels, unless none of those is a model's class."""
    if not classes:
        with np.errstate(all="ignore"):
            error = float(np.mean((y - predicted) ** 2)) if y.dtype.kind == "f" else np.nan
        return {"mean_squared_error": error} if np.isfinite(error) else {}
    names, note = renaming(y, classes, lambda: predicted)
    if foreign := sorted({*y.tolist()} - {*names}):
        note = f"the file's labels {shown(foreign)} are not the model's classes, {shown(classes)}"
    pairs = zip(y.tolist(), predicted.tolist(), strict=True)
    correct = {"correct": sum(names.get(given) == ours for given, ours in pairs)} if names else {}
    return correct | ({"note": note} if note else {})


def _summary(found: Predictions, scores: dict[str, object], saved: SavedModel, is_own: bool) -> str:
    count = len(found.values)
    verb, what = ("bounds", "values") if saved.model.classes is None else ("settles", "labels")
    lines = [f"The proof {verb} {found.settled.sum():,} of {count:,} {what}."]
    if not is_own:
        lines = ["Another tool's model carries no proof; `refsvm check` judges it."]
    elif saved.certificate is None and saved.origin and any(saved.origin.bounds):
        lines.append("Its bounds are the model file's; --certificate proves them again.")
    elif saved.certificate is None:
        lines = ["The model has no bounds, so nothing is proven without --certificate."]
    if "correct" in scores:
        lines.append(f"{scores['correct']:,} of {count:,} agree with the file's labels.")
    if "note" in scores:
        lines.append(f"Note: {scores['note']}.")
    if "mean_squared_error" in scores:
        lines.append(f"The mean squared error is {scores['mean_squared_error']:.6g}.")
    return " ".join(lines)


def _document(rows: Dataset, found: Predictions) -> dict[str, object]:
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
