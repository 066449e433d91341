"""What every importer returns: a model, the problem that it should solve, and what came with it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from refsvm._importers.loaded import Export
from refsvm._io.report import Finding
from refsvm._trusted.arithmetic.arrays import Indices
from refsvm._trusted.formulations import Problem
from refsvm._trusted.model import Model, MulticlassModel


@dataclass(frozen=True, eq=False, kw_only=True)
class Imported:
    """A model with its problem, or several as `members`, or the reason why there is none."""

    problem: Problem | str
    """The problem is only described in words where no one formulation states it."""
    model: Model | MulticlassModel | None = None
    export: Export = field(default_factory=Export)
    rows: Indices | None = None
    """The user's number for each row of the problem, where these differ."""
    members: Mapping[object, Imported] = field(default_factory=dict)
    obstacle: Finding | None = None
    """Why refsvm cannot state the problem."""
    doubt: str = ""
    """Why these may not be the rows or targets that the library trained on."""
    rivals: Mapping[str, Callable[[], Imported]] = field(default_factory=dict)
    """The same model with each other problem that its file may be for, by the flags for that."""
    defects: tuple[Finding, ...] = ()
    """What could not be read as the library documents it, such as a NaN or an index too large."""
    contradictions: Callable[[float], Iterable[Finding]] | None = None
    """Given a tolerance, it finds where the library's own outputs are not the model's."""
    notes: tuple[str, ...] = ()
    """What was assumed, and what is not judged."""
    is_file: bool = False
    rounding_cost: float = 0.0
    """Float32 in a model file has moved f by at most about this much."""
