"""Share the cores between BLAS's threads and our own.

Most of the time goes to `exp` and to small products, which BLAS's threads do not help with and,
by spinning while they wait, get in the way of. So BLAS is held to one thread, and blocks of rows
run on as many threads as BLAS had. OMP_NUM_THREADS and threadpoolctl therefore limit both.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from threadpoolctl import ThreadpoolController

MOST_THREADS = 8
"""More threads than this would only queue for the interpreter's lock."""


class _Hold:
    """BLAS's thread count belongs to the process, so the last holder to leave restores it."""

    blas: "ThreadpoolController"
    restore: Callable[[], None]

    def __init__(self) -> None:
        self.lock, self.threads = threading.Lock(), 1
        self.holders: list[int] = []


_hold = _Hold()


@contextmanager
def one_blas_thread() -> Iterator[int]:
    """Gives the number of threads that are the caller's to use meanwhile."""
    with _hold.lock:
        if not _hold.holders:
            _hold.blas = _libraries("scipy.linalg" in sys.modules)
            counts = [library.num_threads for library in _hold.blas.lib_controllers]
            _hold.threads = min(counts, default=_asked_for())
            _hold.restore = _hold.blas.limit(limits=1).restore_original_limits
        _hold.holders.append(threading.get_ident())
        share = _hold.threads // len(set(_hold.holders))
    try:
        yield max(1, min(share, MOST_THREADS))
    finally:
        with _hold.lock:
            _hold.holders.remove(threading.get_ident())
            if not _hold.holders:
                _hold.restore()


@contextmanager
def all_blas_threads() -> Iterator[None]:
    """Lift the hold for one large factorisation, unless other threads are at work too."""
    with _hold.lock:
        is_alone = set(_hold.holders) == {threading.get_ident()}
    if not is_alone:
        yield
        return
    with _hold.blas.limit(limits=_hold.threads):
        yield


def _asked_for() -> int:
    """Where threadpoolctl knows no BLAS, as with Accelerate, nothing else reads the variable."""
    first = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return (int(first) if first.isdecimal() else 0) or os.cpu_count() or 1


@cache
def _libraries(has_scipy: bool) -> "ThreadpoolController":
    """scipy brings a BLAS of its own, so the search is made again once that is loaded."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
