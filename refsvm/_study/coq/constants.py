"""Coq's definitions of the float tier's constants and counts, read from their Python source.

So a constant that is too small for the proof in Rounding.v breaks the build.
"""

import ast
import inspect
from collections.abc import Callable, Iterator

from refsvm._trusted.arithmetic import rounding
from refsvm._trusted.arithmetic.float_tier import FloatTier

COUNTS = (
    rounding.tile_roundings,
    rounding.centred_roundings,
    rounding.block_size,
    rounding.block_roundings,
    rounding.power_roundings,
)
IN_FLOATS = rounding.radius_of, rounding.weight_of

_OPERATORS = {ast.Add: "+", ast.Mult: "*", ast.FloorDiv: "/"}
_FUNCTIONS = {"min": "Nat.min", "math.isqrt": "Nat.sqrt"}


def definitions() -> Iterator[str]:
    constants = {
        "UNIT_ROUNDOFF": FloatTier.u,
        "TINY": rounding.TINY,
        "LEAST_SQUARE": rounding.LEAST_SQUARE,
    }
    for name, value in constants.items():
        yield f"Definition {name} : R := {_exact(value)}."
    yield from map(_definition, (*IN_FLOATS, *COUNTS))


def _definition(function: Callable[..., object]) -> str:
    """A count is a natural number. In the other functions, every operation is rounded."""
    is_count = function in COUNTS
    parameters = inspect.signature(function).parameters
    types = {name: "nat" if each.annotation is int else "R" for name, each in parameters.items()}

    def printed(node: ast.expr) -> str:
        match node:
            case ast.Constant(int(value)) if is_count:
                return str(value)
            case ast.Constant(float(value)):
                return f"({_exact(value)})"
            case ast.Name(name):
                return f"(INR {name})" if types.get(name) == "nat" and not is_count else name
            case ast.Call(called, arguments):
                return f"({_FUNCTIONS[ast.unparse(called)]} {' '.join(map(printed, arguments))})"
            case ast.BinOp(left, operator, right):
                text = f"({printed(left)} {_OPERATORS[type(operator)]} {printed(right)})"
                return text if is_count else f"(rnd {text})"
        raise TypeError(f"cannot write {ast.unparse(node)} in Coq")

    match ast.parse(inspect.getsource(function)).body:
        case [ast.FunctionDef(body=[_, ast.Return(ast.expr() as formula)])]:
            binders = " ".join(f"({name} : {kind})" for name, kind in types.items())
            head = f"Definition {function.__name__} {binders} : {'nat' if is_count else 'R'} :="
            return f"(** {str(function.__doc__).splitlines()[0]} *)\n{head}\n  {printed(formula)}."
    raise TypeError(f"{function.__name__} must be a docstring and one expression")


def _exact(value: float) -> str:
    above, below = value.as_integer_ratio()
    return f"{above} / 2 ^ {below.bit_length() - 1}"
