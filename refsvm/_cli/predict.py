"""refsvm predict"""

from typing import Any

import click
import numpy as np

from refsvm._api.predict import Predictions, predictions
from refsvm._cli.options import data_options, dataset_of, require_writable
from refsvm._cli.output import PASSED, finish, json_option, label_text, say
from refsvm._errors import InputError
from refsvm._importers.model_files import open_model
from refsvm._importers.own_model import OwnFile
from refsvm._io.dataset import Dataset, Layout
from refsvm._io.files import write_atomically
from refsvm._io.model_json import SavedModel, functions_of


@click.command()
@click.argument("data")
@click.argument("model")
@click.option("-o", "--output", metavar="FILE", help="Write the rows here, not to standard output.")
@data_options
@json_option
def predict(data: str, model: str, output: str | None, as_json: bool, **options: Any) -> None:
    """Apply MODEL, saved by `refsvm solve --model`, to the rows of DATA.

    It prints a label for each row. "unsettled" follows it where the model's certificate does not
    prove that every optimum gives that label. For regression it prints the value, and proven
    lower and upper bounds on every optimum's. DATA needs no labels.

    \b
    Example:
      refsvm solve train.csv -C 10 --model model.json
      refsvm predict new.csv model.json
    """
    require_writable([output], [data, model], as_json)
    saved = _saved_model(model)
    part = functions_of(saved.model)[0]
    is_table = part.kernel._is_table
    layout = saved.layout or Layout(part.n_features, precomputed=is_table)
    is_numeric = saved.model.classes is None or not isinstance(saved.model.classes[0], str)
    rows = dataset_of(data, options, layout=layout, precomputed=is_table, numeric_labels=is_numeric)
    found = predictions(saved, rows.X)
    is_regression = saved.model.classes is None
    text = "\n".join(_lines(found, is_regression))
    if output is not None:
        write_atomically(output, f"{text}\n".encode(errors="backslashreplace"))
    scores = _scores(rows, found, saved)
    if not as_json:
        say(f"{rows.describe()}\n{_summary(found, scores, saved)}", err=True)
    if as_json or output is None:
        finish(PASSED, text, _document(rows, found) | scores, as_json)


def _saved_model(path: str) -> SavedModel:
    file = open_model(path)
    if not isinstance(file, OwnFile):
        raise InputError(
            f"{file.place}: is another tool's model, which carries no proof. Judge it with "
            "`refsvm check`, or save a model with `refsvm solve --model FILE`."
        )
    return file.contents


def _lines(found: Predictions, is_regression: bool) -> list[str]:
    if is_regression:
        columns = np.c_[found.values, found.lower, found.upper]
        return ["\t".join(map(repr, row)) for row in columns.tolist()]
    marks = np.where(found.settled, "", "\tunsettled")
    return [
        label_text(label) + mark for label, mark in zip(found.values.tolist(), marks, strict=True)
    ]


def _scores(rows: Dataset, found: Predictions, saved: SavedModel) -> dict[str, Any]:
    if rows.y is None:
        return {}
    if saved.model.classes is not None:
        pairs = zip(rows.y.tolist(), found.values.tolist(), strict=True)
        return {"correct": sum(label_text(given) == label_text(ours) for given, ours in pairs)}
    if rows.y.dtype.kind != "f":
        return {}
    with np.errstate(all="ignore"):
        error = float(np.mean((rows.y - found.values) ** 2))
    return {"mean_squared_error": error} if np.isfinite(error) else {}


def _summary(found: Predictions, scores: dict[str, Any], saved: SavedModel) -> str:
    count, settled = len(found.values), int(found.settled.sum())
    what = "values" if saved.model.classes is None else "labels"
    verb = "bounds" if saved.model.classes is None else "settles"
    lines = [f"The proof {verb} {settled:,} of {count:,} {what}."]
    if saved.certificate is None:
        lines = ["The model was saved without a certificate, so nothing is proven."]
    if "correct" in scores:
        lines.append(f"{scores['correct']:,} of {count:,} agree with the file's labels.")
    if "mean_squared_error" in scores:
        lines.append(f"The mean squared error is {scores['mean_squared_error']:.6g}.")
    return " ".join(lines)


def _document(rows: Dataset, found: Predictions) -> dict[str, Any]:
    def listed(ends: Any) -> Any:
        plain = ends.astype(object)
        plain[~np.isfinite(ends)] = None
        return (plain[:, 0] if ends.shape[1] == 1 else plain).tolist()

    return {
        "data": rows.to_dict(),
        "predictions": found.values.tolist(),
        "settled": found.settled.tolist(),
        "decision": {"lower": listed(found.lower), "upper": listed(found.upper)},
    }
