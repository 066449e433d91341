"""The argument MODEL, which follows DATA in `check` and `predict`."""

from pathlib import Path

import click

from refsvm._errors import InputError
from refsvm._importers.formats import open_model
from refsvm._importers.formats.model_file import ModelFile


def model_file_of(model: str, data: str, encoding: str | None) -> ModelFile:
    """Open it, or say that the two files have been swapped."""
    try:
        return open_model(model, encoding)
    except InputError as error:
        if not Path(data).is_file():
            raise
        try:
            open_model(data)
        except InputError:
            raise error from None
    raise click.UsageError("The first file is a model. Give the DATA first, and then the MODEL.")
