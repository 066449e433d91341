"""Finding the claims in the proofs folder, and running them."""

import inspect
import runpy
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import cache
from types import CodeType

from refsvm import equations as lecture
from refsvm._study.bundled import bundled_folder
from refsvm._study.claims import Claim, Reason, Status
from refsvm._study.errata import ERRATA, Erratum
from refsvm._study.proof import Proof, StepFailed

_CHECKED = {Reason.ALGEBRA, Reason.Z3, Reason.SUMMED, Reason.COMPUTED}


@dataclass(frozen=True, kw_only=True)
class Argument(Claim):
    """A claim whose proof has not run yet. Its `status` is the best that it may earn."""

    write: Callable[[Proof], None]

    def run(self) -> Claim:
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
        functions = tuple(dict.fromkeys(_functions_named(self.write, self.write.__code__)))
        steps = tuple(proof.steps)
        return replace(self, status=status, steps=steps, functions=functions, failure=failure)

    def _earned(self, reasons: set[Reason]) -> Status:
        if not reasons & _CHECKED:
            raise StepFailed("the proof checks nothing")
        if Reason.CITED in reasons:
            return Status.CITED
        if Reason.COMPUTED in reasons and self.status is Status.PROVED:
            return Status.FIXED_SIZE
        return self.status


def claim(
    *equations: int, topic: str | None = None, status: Status = Status.PROVED, coq: str = ""
) -> Callable[[Callable[[Proof], None]], Argument]:
    """Mark a function of a proof script as a claim: its name is the id, its docstring the words.

    A cited or computed step lowers the status, whatever is asked for here. `coq` names the
    theorems of proofs/coq/Theorems.v that prove the same statement.
    """

    def mark(write: Callable[[Proof], None]) -> Argument:
        name, statement = write.__name__.replace("_", "-"), " ".join((write.__doc__ or "").split())
        theorems = tuple(coq.split())
        return Argument(name, statement, equations, topic, status, theorems=theorems, write=write)

    return mark


@cache
def arguments() -> tuple[Argument, ...]:
    """Every claim of the proofs folder, in the lecture's order, and then the errata."""
    scripts = sorted(bundled_folder("proofs").glob("[!_.]*.py"))
    values = (value for script in scripts for value in runpy.run_path(str(script)).values())
    return (*(value for value in values if isinstance(value, Argument)), *map(_refutation, ERRATA))


def prove_all(numbers: Collection[int] = ()) -> tuple[Claim, ...]:
    """Run the claims about these equations, or all of them."""
    chosen = (a for a in arguments() if not numbers or set(numbers) & set(a.equations))
    return tuple(argument.run() for argument in chosen)


def _refutation(erratum: Erratum) -> Argument:
    def write(proof: Proof) -> None:
        for finding in erratum.run():
            proof.computed(finding.text, finding.holds)

    about = erratum.equations, erratum.topic, Status.FIXED_SIZE
    return Argument(f"erratum-{erratum.number}", erratum.summary, *about, write=write)


def _functions_named(write: Callable, code: CodeType) -> Iterator[Callable[..., object]]:
    """The equation functions that a proof names, itself or through its script's helpers."""
    for name in code.co_names:
        helper = write.__globals__.get(name)
        if name in lecture.__all__ and inspect.isfunction(getattr(lecture, name)):
            yield getattr(lecture, name)
        elif inspect.isfunction(helper) and helper.__globals__ is write.__globals__:
            yield from _functions_named(helper, helper.__code__)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _functions_named(write, inner)
