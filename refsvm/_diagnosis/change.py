"""One thing that a trainer may have done otherwise."""

from collections.abc import Callable
from dataclasses import dataclass

from refsvm._diagnosis.suspect import Suspect


@dataclass(frozen=True)
class Change:
    code: str
    title: str
    """A few words that are the same on any data, so that a run of many cases can count them."""
    message: str
    apply: Callable[[Suspect], Suspect]
    is_repair: bool = False
    """It corrects the model, and so leaves alone the parts of a multiclass model that pass."""
    is_fitted: bool = False
    """It has a number that was chosen to suit the model, and so is weaker evidence."""
    amount: str = ""
    """That number, in a form that the same fault would repeat on other data."""
    is_weak: bool = False
    """One case cannot tell it from chance or from a simpler change, so only a run names it."""
    is_suspected: bool = False
    """Something speaks for it besides that the model fits."""


def restating(**changes: object) -> Callable[[Suspect], Suspect]:
    return lambda part: part.restated(**changes)
