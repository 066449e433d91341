"""The lecture's errors, and notes for its reader, each with an example in exact arithmetic."""

from refsvm._study.errata import kernels, separable, soft_margin
from refsvm._study.errata.erratum import Erratum, Finding, Kind

_VALUES = (value for part in (separable, soft_margin, kernels) for value in vars(part).values())
ERRATA = tuple(sorted((v for v in _VALUES if isinstance(v, Erratum)), key=lambda e: e.number))

__all__ = ["ERRATA", "Erratum", "Finding", "Kind"]
