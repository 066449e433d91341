"""Support vector machines that prove their answers."""

# The names are in `_public.py`. They load on first use, so that the command is ready for Ctrl-C
# before the slow imports start.

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from refsvm._public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        if name in ("equations", "lecture"):
            return import_module(f"refsvm.{name}")
        if not name.startswith("_") or name == "__all__":
            public = vars(import_module("refsvm._public"))
            if name in public:
                return public[name]
        raise AttributeError(f"module 'refsvm' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *__getattr__("__all__")]
