"""How much memory is left, so that a problem can be refused before the system kills it."""

from contextlib import suppress
from pathlib import Path

from refsvm._errors import UndecidedError

ALWAYS_THERE = 2**26
"""So few bytes are not worth asking about."""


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
    """The fewest bytes that the machine, the container and the process's own limit leave."""
    import psutil

    left, process = [psutil.virtual_memory().available], psutil.Process()
    if hasattr(psutil, "RLIMIT_AS") and (limit := process.rlimit(psutil.RLIMIT_AS)[0]) >= 0:
        left.append(limit - process.memory_info().vms)
    # psutil knows nothing of containers.
    with suppress(OSError, ValueError, KeyError):
        group = Path("/sys/fs/cgroup")
        used = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))["anon"]
        left.append(int((group / "memory.max").read_text()) - int(used))
    return max(0, min(left))
