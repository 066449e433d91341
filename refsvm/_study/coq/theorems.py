"""Building every theorem, and checking the result again with Coq's separate kernel, coqchk."""

import re
from typing import NamedTuple

from refsvm._study.coq.running import Coq, CoqError

_THEOREM = re.compile(r"^Theorem (\w+)", re.MULTILINE)
_STRICT = "type-in-type", "unsafe (co)fixpoints", "positivity is assumed"


class Checked(NamedTuple):
    version: str
    theorems: list[str]
    axioms: list[str]
    """Those that the theorems rest on. All are the standard library's."""


def theorem_names(sources: dict[str, str]) -> list[str]:
    return _THEOREM.findall(sources["Theorems"])


def check_theorems(coq: Coq) -> Checked:
    """Raises CoqError if a proof fails, anything is admitted, or a check is switched off."""
    modules, theorems = list(coq.sources), theorem_names(coq.sources)
    together = " ".join(f"let _ := @{name} in" for name in theorems)
    audit = f"Require Import Theorems.\nDefinition all := {together} I.\nPrint Assumptions all.\n"
    *_, assumptions = coq.compile(*modules, coq.add(audit))
    require_no_shortcut(coq, modules)
    names = re.findall(r"^([\w.]+)\s+:", assumptions, re.MULTILINE)
    return Checked(coq.version, theorems, sorted(name.rpartition(".")[2] for name in names))


def require_no_shortcut(coq: Coq, modules: list[str]) -> None:
    """coqchk checks our modules, and lists what it took on trust. That must all be Coq's own."""
    summary = coq.run("coqchk", "-silent", "-o", *(w for m in modules for w in ("-norec", m)))
    sections = dict(re.findall(r"^\* (.*?):(.*?)(?=^\* |\Z)", summary, re.MULTILINE | re.DOTALL))
    assumed = [name for name in sections.pop("Axioms").split() if not name.startswith("Coq.")]
    for words in _STRICT:
        (listed,) = (names for heading, names in sections.items() if words in heading)
        assumed += listed.split()
    if assumed := [name for name in assumed if name != "<none>"]:
        raise CoqError(f"coqchk finds these taken on trust: {', '.join(assumed)}.")
