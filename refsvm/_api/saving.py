"""The public `save_model` and `load_model`."""

from pathlib import Path

from refsvm._errors import InputError
from refsvm._io.files import place_of, read_bytes, write_atomically
from refsvm._io.model_json import SavedModel, encode_model, parse_model
from refsvm._search.solution import MulticlassSolution, Solution
from refsvm._trusted.model import Model, MulticlassModel


def save_model(
    source: Solution | MulticlassSolution | Model | MulticlassModel, path: str | Path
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
    write_atomically(path, encode_model(saved))


def load_model(path: str | Path) -> Model | MulticlassModel:
    """Read a model that `save_model` or `refsvm solve --model` wrote."""
    return parse_model(read_bytes(path), place_of(path)).model
