"""The public `save_model` and `load_model`."""

from pathlib import Path

from refsvm._errors import InputError
from refsvm._importers.loaded import ScaledModel
from refsvm._importers.model_files import open_model
from refsvm._io.model_json import SavedModel, encode_model
from refsvm._io.writing import MODEL, require_replaceable, write_atomically
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._trusted.model import Model, MulticlassModel


def save_model(
    source: Solution | MulticlassSolution | Model | MulticlassModel,
    path: str | Path,
    *,
    force: bool = False,
) -> None:
    """Write a model as JSON, for `load_model`, `refsvm check` and `refsvm predict`.

    A solution is saved with its certificate, which holds the training data and lets
    `refsvm predict` say which labels are proven. Its `model` alone is saved without.
    """
    if isinstance(source, Solution | MulticlassSolution):
        saved = SavedModel(source.model, None, source.certificate)
    elif isinstance(source, Model | MulticlassModel):
        saved = SavedModel(source)
    else:
        raise InputError(f"Expected a solution or a model, not a {type(source).__name__}.")
    if not force:
        require_replaceable(path, MODEL, "force=True")
    write_atomically(path, encode_model(saved))


def load_model(path: str | Path) -> Model | MulticlassModel | ScaledModel:
    """Read a model file of refsvm, LIBSVM, LIBLINEAR, ONNX, OpenCV or SVMlight.

    The result has `decision_function` and `predict`, and f is positive for the larger label
    whatever the tool's own convention. An ONNX model behind a scaler takes unscaled rows; it has
    the SVM as `model`, and the scaler as `transform`. A kernel or an ONNX operator that refsvm
    does not have raises `UndecidedError`. Nothing in a file is executed.
    """
    file = open_model(path)
    model = file.saved().model
    return model if file.scaler is None else ScaledModel(model, file.scaler)
