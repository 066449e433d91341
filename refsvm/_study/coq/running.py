"""Compiling Coq files in a temporary folder, and checking the theorems again with coqchk."""

import re
import shutil
import subprocess
import tempfile
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple, Self

from refsvm._errors import InputError, RefsvmError
from refsvm._study.coq.definitions import generated_files
from refsvm._study.course import bundled_folder

SECONDS = 600
"""A safety net. Nothing within the limits on size comes near it."""

INSTALL = "On Debian or Ubuntu, run: sudo apt-get install coq libcoq-flocq libcoq-interval."

_REQUIRE = re.compile(r"^Require ([\w\s]+)\.", re.MULTILINE)
_MISSING = re.compile(r"Cannot find a physical path .* prefix (Flocq|Interval)\b")
_THEOREM = re.compile(r"^Theorem (\w+)", re.MULTILINE)
_STRICT = "type-in-type", "unsafe (co)fixpoints", "positivity is assumed"


class CoqError(RefsvmError):
    """Coq rejected a file, or did not finish."""


def sources() -> dict[str, str]:
    """The text of each module. The generated ones that are stored are for readers, and not used."""
    stored = sorted((bundled_folder("proofs") / "coq").glob("*.v"))
    files = {path.name: path.read_text(encoding="utf-8") for path in stored} | generated_files()
    return {name.removesuffix(".v"): text for name, text in files.items()}


class Coq:
    """A folder in which each module is compiled at most once. Use it in a `with` block."""

    def __init__(self) -> None:
        if not (shutil.which("coqc") and shutil.which("coqchk")):
            raise InputError(
                f"This needs Coq, and coqc and coqchk are not both on the PATH. {INSTALL} "
                "Nothing else in refsvm needs them."
            )
        self.sources = sources()
        self._folder = tempfile.TemporaryDirectory(prefix="refsvm-coq-")
        self._threads = ThreadPoolExecutor(2 * len(self.sources))
        self._compiled: dict[str, Future[str]] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._threads.shutdown(cancel_futures=True)
        self._folder.cleanup()

    @property
    def version(self) -> str:
        return self.run("coqc", "--print-version").split()[0]

    def compile(self, *modules: str) -> list[str]:
        """Compile these and all that they need, side by side. Returns what each one prints."""
        return [each.result() for each in [self._started(module) for module in modules]]

    def add(self, text: str) -> str:
        """Make one more module, and return its name."""
        name = f"Added{len(self.sources)}"
        self.sources[name] = text
        return name

    def run(self, *command: str) -> str:
        try:
            ran = subprocess.run(
                command,
                cwd=self._folder.name,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise CoqError(f"{command[0]} did not finish within {SECONDS} seconds.") from None
        if ran.returncode:
            words = " ".join(ran.stdout.split())[:600] or f"exit code {ran.returncode}"
            if missing := _MISSING.search(words):
                raise InputError(
                    f"This needs Coq's library {missing[1]}, which is missing. {INSTALL}"
                )
            raise CoqError(f"{command[0]} stopped: {words}")
        return ran.stdout

    def _started(self, module: str) -> Future[str]:
        if module not in self._compiled:
            named = " ".join(_REQUIRE.findall(self.sources[module])).split()
            needed = [self._started(name) for name in named if name in self.sources]
            self._compiled[module] = self._threads.submit(self._compile, module, needed)
        return self._compiled[module]

    def _compile(self, module: str, needed: list[Future[str]]) -> str:
        for each in needed:
            each.result()
        Path(self._folder.name, f"{module}.v").write_text(self.sources[module], encoding="utf-8")
        return self.run("coqc", "-q", "-noglob", f"{module}.v")


class Checked(NamedTuple):
    version: str
    theorems: list[str]
    axioms: list[str]
    """What the theorems rest on. An axiom about machine integers keeps its module's name."""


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
    short = (name if "63." in name else name.rpartition(".")[2] for name in names)
    return Checked(coq.version, theorems, sorted(short))


def require_no_shortcut(coq: Coq, modules: list[str]) -> None:
    """coqchk checks our modules, and lists what it took on trust. None of that may be ours."""
    summary = coq.run("coqchk", "-silent", "-o", *(w for m in modules for w in ("-norec", m)))
    sections = dict(re.findall(r"^\* (.*?):(.*?)(?=^\* |\Z)", summary, re.MULTILINE | re.DOTALL))
    assumed = [name for name in sections.pop("Axioms").split() if name.split(".")[0] in modules]
    for words in _STRICT:
        (listed,) = (names for heading, names in sections.items() if words in heading)
        assumed += listed.split()
    if assumed := [name for name in assumed if name != "<none>"]:
        raise CoqError(f"coqchk finds these taken on trust: {', '.join(assumed)}.")
