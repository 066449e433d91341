"""The sizes at which the solvers change their ways. No bound or verdict depends on them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    small: int = 300
    """Up to so many terms, high precision is cheap."""

    tiny: int = 24
    """Up to so many, SMO is quicker than interior points even under the linear kernel."""

    few_terms: int = 300
    """Up to so many, interior points take on a whole Gram matrix at once."""

    few_linear_terms: int = 3000
    """The same for the linear kernel, where a step is cheap."""

    cheap_step: float = 2e8
    """Up to about so many operations in a step, interior points are the first method to try."""

    dearest_step: float = 5e10
    """The most operations in a step at which interior points are still tried, as a last resort."""

    largest_part: int = 12_000
    """The most free terms that are factored."""

    working_set: int = 512
    """The terms that SMO works on at a time."""

    cache_bytes: int = 2**30
    """The cache of kernel rows takes at most so many bytes."""

    strip: int = 1024
    """Kernel rows are kept in strips of so many columns. Each is one thread's piece of work."""

    batch: int = 128
    """So many rows of a strip stay in the processor's cache."""

    dense_enough: float = 1 / 8
    """From this share of nonzeros BLAS beats sparse products, for at most five times the bytes."""

    few_entries: int = 2**16
    """A matrix this small is made dense in any case."""

    exact_work: float = 5e7
    """High precision gives up after so many operations. Unlike time, that is the same anywhere."""


current = Tuning()
"""Tests put another here, to send problems with exact answers down the paths for size."""
