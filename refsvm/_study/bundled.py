"""Where the proofs and the derivation pages are: inside an installed wheel, or in a checkout."""

from pathlib import Path
from typing import Literal

from refsvm._errors import RefsvmError

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled_folder(name: Literal["proofs", "derivations"]) -> Path:
    """The folder of that name that belongs to this copy of refsvm."""
    for folder in (_PACKAGE / "_bundled" / name, _PACKAGE.parent / name):
        if folder.is_dir():
            return folder
    raise RefsvmError(f"the {name} folder is missing from {_PACKAGE}. Reinstall refsvm.")
