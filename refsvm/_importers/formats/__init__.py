"""The formats of model file, one in each module. They are told apart by their contents."""

from pathlib import Path

from refsvm._errors import InputError
from refsvm._importers.formats.liblinear import LiblinearFile
from refsvm._importers.formats.libsvm import LibsvmFile
from refsvm._importers.formats.model_file import ModelFile
from refsvm._importers.formats.onnx import OnnxFile
from refsvm._importers.formats.opencv import OpencvFile
from refsvm._importers.formats.own import OwnFile
from refsvm._importers.formats.svmlight import SvmlightFile
from refsvm._io.files import decode_lines, place_of, read_bytes

FORMATS: tuple[type[ModelFile], ...] = (
    OnnxFile,
    OwnFile,
    LibsvmFile,
    LiblinearFile,
    SvmlightFile,
    OpencvFile,
)
"""The formats are tried in this order, which puts those that take no encoding first."""


def open_model(source: str | Path, encoding: str | None = None) -> ModelFile:
    stored, place = read_bytes(source), place_of(source)
    for kind in FORMATS:
        contents = stored
        if encoding and kind.takes_encoding:
            contents = "\n".join(decode_lines(stored, place, encoding)[0]).encode(errors="replace")
        if kind.recognises(contents):
            return kind(contents, place)
    if not stored.strip():
        raise InputError(f"{place}: is empty, so it holds no model.")
    openings = ", ".join(f"{kind.tool}'s with {kind.opening}" for kind in FORMATS)
    raise InputError(
        f"{place}, line 1: is not the start of a model file. Those start: {openings}. "
        "Pickles are never loaded."
    )
