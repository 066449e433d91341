"""Claims: how one is written, how the proofs folder is searched for them, and what each earns."""

import inspect
import runpy
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache
from types import CodeType
from typing import Self

from refsvm import equations as eq
from refsvm._study.course import bundled_folder
from refsvm._study.proof import Proof, Reason, Step, StepFailed

_TOOLS = {
    "SymPy": {Reason.ALGEBRA, Reason.Z3, Reason.SUMMED},
    "Z3": {Reason.Z3, Reason.SUMMED},
    "exact arithmetic": {Reason.COMPUTED},
}


class Status(StrEnum):
    """How far the machine has checked a claim."""

    PROVED = "proved"  # It holds for every number of points and of features.
    FIXED_SIZE = "fixed_size"  # It holds on one data set, or at a stated size.
    CITED = "cited"  # It rests on a theorem that is named but not checked.
    DEFINITION = "definition"  # There is nothing to prove, and exact values pin it.
    BROKEN = "broken"


@dataclass(frozen=True)
class Claim:
    """A statement about the lecture, and the function that writes its proof.

    It counts as broken until `run` has filled in its `status` and `steps`. A claim that is broken
    then has the steps that held, and `failure` says what did not.
    """

    id: str
    statement: str
    equations: tuple[int, ...]
    topic: str | None
    """The unnumbered topic that it belongs to, as a key of `refsvm.equations.FUNCTIONS`."""
    write: Callable[[Proof], None]
    best_status: Status
    theorems: tuple[str, ...] = ()
    """The theorems of proofs/coq/Theorems.v that prove the statement again, citing nothing."""
    status: Status = Status.BROKEN
    steps: tuple[Step, ...] = ()
    failure: str | None = None

    def run(self) -> Self:
        """Check every step. Any error breaks this claim and leaves the others to run."""
        proof = Proof()
        try:
            self.write(proof)
            proof.finish()
            status, failure = self._earned({step.reason for step in proof.steps}), None
        except StepFailed as error:
            status, failure = Status.BROKEN, str(error)
        except Exception as error:
            status, failure = Status.BROKEN, f"{type(error).__name__}: {error}"
        return replace(self, status=status, steps=tuple(proof.steps), failure=failure)

    def _earned(self, reasons: set[Reason]) -> Status:
        if not any(reasons & checks for checks in _TOOLS.values()):
            raise StepFailed("the proof checks nothing")
        if Reason.CITED in reasons:
            return Status.CITED
        if Reason.COMPUTED in reasons and self.best_status is Status.PROVED:
            return Status.FIXED_SIZE
        return self.best_status

    @property
    def tools(self) -> list[str]:
        """What checked the steps."""
        reasons = {step.reason for step in self.steps}
        return [tool for tool, checks in _TOOLS.items() if reasons & checks]

    @property
    def citations(self) -> list[str]:
        return [step.description for step in self.steps if step.reason is Reason.CITED]

    @property
    def functions(self) -> set[Callable]:
        """The equation functions that the proof names, itself or through its script's helpers."""
        return set(_functions_named(self.write.__code__, self.write.__globals__))


def claim(
    *equations: int, topic: str | None = None, status: Status = Status.PROVED, coq: str = ""
) -> Callable[[Callable[[Proof], None]], Claim]:
    """Mark a function of a proof script as a claim: its name is the id, its docstring the words.

    A cited or computed step lowers the status, whatever is asked for here. `coq` names the
    theorems of proofs/coq/Theorems.v that prove the same statement.
    """

    def mark(write: Callable[[Proof], None]) -> Claim:
        name, statement = write.__name__.replace("_", "-"), " ".join((write.__doc__ or "").split())
        return Claim(name, statement, equations, topic, write, status, tuple(coq.split()))

    return mark


@cache
def arguments() -> tuple[Claim, ...]:
    """Every claim of the proofs folder with its argument not yet run, in the order of the files."""
    scripts = sorted(bundled_folder("proofs").glob("[!_.]*.py"))
    values = (value for script in scripts for value in runpy.run_path(str(script)).values())
    return tuple(value for value in values if isinstance(value, Claim))


def prove_all(numbers: Collection[int] = ()) -> tuple[Claim, ...]:
    """Run the claims about these equations, or all of them."""
    wanted = set(numbers)
    return tuple(each.run() for each in arguments() if not wanted or wanted & set(each.equations))


def _functions_named(code: CodeType, script: dict[str, object]) -> Iterator[Callable]:
    for name in code.co_names:
        helper = script.get(name)
        if name in eq.__all__ and inspect.isfunction(getattr(eq, name)):
            yield getattr(eq, name)
        elif inspect.isfunction(helper) and helper.__globals__ is script:
            yield from _functions_named(helper.__code__, script)
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _functions_named(inner, script)
