"""Optional packages."""

import importlib
from types import ModuleType

from refsvm._errors import InputError


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional package, or name the extra that brings it."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise InputError(
            f"{purpose} needs {module.partition('.')[0]}, which comes with refsvm's [{extra}] "
            f'extra. In a checkout of refsvm, run: pip install ".[{extra}]"'
        ) from None
