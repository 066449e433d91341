"""What every importer returns: a model, the problem that it should solve, and what came with it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from refsvm._io.report import Finding
from refsvm._trusted.arithmetic.arrays import Floats, Indices, Labels, Matrix
from refsvm._trusted.formulations import Problem
from refsvm._trusted.model import Model, MulticlassModel
from refsvm._trusted.rules.outputs import Scoring
from refsvm._trusted.rules.probabilities import Platt


@dataclass(frozen=True, eq=False, kw_only=True)
class Outputs:
    """What the library itself gave, for the model to be held against."""

    model: Model | MulticlassModel
    X: Matrix
    rows: Indices
    """The user's number for each row of X."""
    unit: float
    """The size of f that the tolerance is relative to."""
    method: str
    """The name of the method that returned the `values`."""
    values: Floats | None
    scoring: Scoring
    """How the values follow from f."""
    labels: Labels | None
    voting: Scoring | None
    """The scores whose largest gives the label, if they are not the model's own."""
    probabilities: Floats | None = None
    platt: Platt | None = None
    """The Platt coefficients that the probabilities should follow from."""
    weights: Floats | None = None
    """The library's own w, in a row for each part."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Imported:
    """A model with its problem, or several as `members`, or the reason why there is none."""

    problem: Problem | str
    """The problem is only described in words where no one formulation states it."""
    model: Model | MulticlassModel | None = None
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
    outputs: Outputs | None = None
    notes: tuple[str, ...] = ()
    """What was assumed, and what is not judged."""
    header_digits: int | None = None
    """A model file may have rounded b and gamma to so many significant digits."""
    rounding_cost: float = 0.0
    """Float32 in a model file has moved f by at most about this much."""
    is_linear_solver: bool = False
    """Whether the trainer is known to work on w, with no kernel values."""
    tighter: str = ""
    """How to make the trainer go on for longer, in its own words, such as "-e 1e-5"."""
    step_limit: int | None = None
    """The most steps that the trainer was allowed, where its file or estimator records that."""
    stopped_at_limit: bool = False
    """Whether the library itself said that it had not converged."""
