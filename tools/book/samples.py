"""The code on a page: functions as they are written, and examples with what they really print."""

import contextlib
import inspect
import io
import math
import re
from collections.abc import Callable, Sequence

from refsvm import equations
from refsvm.equations import _arithmetic
from tools.book import methods

# A sunflower spiral looks scattered, and is the same on every machine.
_SPIRAL = [
    [round(wave(2.4 * k) * math.sqrt(k + 0.5) / 2.4, 1) for wave in (math.cos, math.sin)]
    for k in range(24)
]
_STRAY = 10
_SIDES = [1 if z > 0.9 * math.sin(2 * x) + 0.2 else -1 for x, z in _SPIRAL]

RUNNING_DATA: dict[str, tuple[Sequence[Sequence[float]], Sequence[int]]] = {
    "wave": (_SPIRAL, [-side if k == _STRAY else side for k, side in enumerate(_SIDES)]),
    "three points": ([[-1], [0], [1]], [1, -1, 1]),
    "five points": ([[0, 3], [4, 0], [1, 1], [4, 5], [6, 6]], [-1, -1, -1, 1, 1]),
    "seven points": (
        [[0, 3], [4, 0], [1, 1], [4, 5], [6, 6], [2, 1], [3, 2]],
        [-1, -1, -1, 1, 1, 1, -1],
    ),
}
_BLOCK = re.compile(r"^```python\n(.*?)^```$", re.M | re.S)
_INCLUDE = re.compile(r"# include: (.*)\n")
_SOURCE = re.compile(r"# source: (.*)\n")


def running_data(name: str) -> tuple[Sequence[Sequence[float]], Sequence[int]]:
    """X and y of "three points", "five points", "seven points" or "wave"."""
    return RUNNING_DATA[name]


def source_block(functions: Sequence[Callable[..., object]]) -> str:
    """The functions without their entry in the table, after the imports that make them run."""
    bodies = [re.sub(r"^@equation.*\n", "", inspect.getsource(each)) for each in functions]
    used = {name for each in functions for name in each.__code__.co_names}
    used |= {getattr(kind, "__name__", "") for each in functions for kind in _annotations(each)}
    used |= set(re.findall(r"\b(?:Entries|Matrix|Scalar|Vector)\b", "".join(bodies)))
    used -= {each.__name__ for each in functions}
    imports = ""
    for module, names in ((equations, equations.__all__), (_arithmetic, vars(_arithmetic))):
        if wanted := sorted(used.intersection(names) - {"Any"}):
            imports += _import(module.__name__, wanted)
    return "```python\n" + "\n\n".join([imports, *bodies]) + "```"


def with_output(markdown: str) -> str:
    """Fill in the running data and methods, run each Python block, and show what it prints."""
    namespace: dict[str, object] = {}

    def run(block: re.Match[str]) -> str:
        body = _SOURCE.sub(lambda line: _methods(line[1].split(", ")), block[1])
        code = _INCLUDE.sub(lambda line: _preamble(line[1], body), body)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(code, namespace)
        return f"```python\n{code}```\n\n```text\n{printed.getvalue()}```"

    return _BLOCK.sub(run, markdown)


def _methods(names: Sequence[str]) -> str:
    """Their source, without the types, whose names a reader could not import."""
    source = "".join(f"\n{inspect.getsource(getattr(methods, name))}\n" for name in names)
    return (
        re.sub(r"(?m)^def .*", lambda line: re.sub(r": \w+| -> [^:]*", "", line[0]), source) + "\n"
    )


def _annotations(function: Callable[..., object]) -> list[object]:
    return list(inspect.get_annotations(function).values())


def _import(module: str, names: Sequence[str]) -> str:
    line = f"from {module} import {', '.join(names)}\n"
    if len(line) <= 101:
        return line
    return f"from {module} import (\n" + "".join(f"    {name},\n" for name in names) + ")\n"


def _preamble(data: str, code: str) -> str:
    X, y = running_data(data)
    ours = "import refsvm\n" * ("refsvm." in code)
    ours += "from refsvm import equations as eq\n" * ("eq." in code)
    return (
        f"from fractions import Fraction\n\nimport numpy as np\n\n{ours}\n"
        f"X = np.array({X}) * Fraction(1)\ny = np.array({y})\n\n"
    ).replace("\n\n\n", "\n\n")
