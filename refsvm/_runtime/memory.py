"""How much memory is left, so that a problem can be refused before the system kills it."""

import os
from contextlib import suppress
from pathlib import Path

from refsvm._errors import UndecidedError

ALWAYS_THERE = 2**26
"""So few bytes are not worth asking about."""

UNKNOWN = 2**33
"""What is assumed where the system does not say."""


def require(size: float, purpose: str, advice: str) -> None:
    if size > ALWAYS_THERE and size > (left := available()):
        raise UndecidedError(
            f"{purpose} needs about {size / 1e9:,.2f} GB of memory, and {left / 1e9:,.2f} GB is "
            f"available. {advice}"
        )


def affordable(size: int, share: float) -> int:
    """`size`, or that share of the available memory if it is less."""
    return size if size <= ALWAYS_THERE else min(size, int(available() * share))


def available() -> int:
    """In bytes: the least that the machine, the container and the process's own limit leave."""
    limits = []
    for ask in (_installed, _unused, _in_container, _in_address_space):
        with suppress(OSError, ValueError, AttributeError, ImportError):
            limits.append(ask())
    return max(0, min(limits, default=UNKNOWN))


def _installed() -> int:
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _unused() -> int:
    return _field("/proc/meminfo", "MemAvailable:") * 1024


def _in_container() -> int:
    limit = int(Path("/sys/fs/cgroup/memory.max").read_text())
    return limit - _field("/sys/fs/cgroup/memory.stat", "anon")


def _in_address_space() -> int:
    import resource

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit == resource.RLIM_INFINITY:
        raise ValueError("no limit")
    return limit - _field("/proc/self/status", "VmSize:") * 1024


def _field(path: str, name: str) -> int:
    words = Path(path).read_text().split()
    return int(words[words.index(name) + 1])
