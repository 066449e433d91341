import ctypes
import platform
import shutil
import subprocess
from contextlib import contextmanager

import pytest

SETTER = """#include <xmmintrin.h>
void set(int bits) { _mm_setcsr((_mm_getcsr() & ~0xe040) | bits); }
"""
FLUSHING = {"FTZ": 0x8000, "DAZ": 0x40, "FTZ+DAZ": 0x8040}
ROUNDING = {"down": 0x2000, "up": 0x4000, "zero": 0x6000}


@pytest.fixture(scope="session")
def in_mode(tmp_path_factory):
    """A context manager that puts this thread into one of x86's other floating-point modes."""
    if platform.machine() != "x86_64" or not shutil.which("gcc"):
        pytest.skip("changing the floating-point mode needs gcc on x86")
    library = tmp_path_factory.mktemp("mode") / "mode.so"
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", library]
    subprocess.run(command, input=SETTER, text=True, check=True)
    set_bits = ctypes.CDLL(library).set

    @contextmanager
    def entered(name):
        set_bits((FLUSHING | ROUNDING)[name])
        try:
            yield
        finally:
            set_bits(0)

    return entered
