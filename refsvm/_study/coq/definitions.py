"""The Coq definitions that are made from Python, so that a theorem is about the code that ships.

The equations are run on symbolic arrays. The float tier's counts are read from their source.
"""

import ast
import inspect
import textwrap
from collections.abc import Callable, Iterator
from typing import NamedTuple

from refsvm import equations as eq
from refsvm._study.symbolic import tree
from refsvm._study.symbolic.arrays import Array, as_array, symbol
from refsvm._study.symbolic.notation import CLASSES, FEATURES, POINTS
from refsvm._study.symbolic.tree import Apply, Axis, Index, Node, Number, Reduce, Symbol
from refsvm._trusted.arithmetic import rounding
from refsvm._trusted.arithmetic.float_tier import FloatTier

Function = Callable[..., object]

_SHAPES: dict[tuple[Axis, ...], str] = {
    (): "b C lam sigma gamma coef0 x z norm_squared degree power l1_ratio",
    (FEATURES,): "w sums",
    (POINTS,): "y alpha xi mu c f margins support sign target surplus cost",
    (POINTS, FEATURES): "X Z",
    (POINTS, POINTS): "gram dot squared_distance",
    (CLASSES, POINTS): "shortfall chance",
}
_WHOLE = "degree", "power"
_TOPICS = (
    "margin",
    "three-cases",
    "mercer",
    "general-form",
    "sparse-penalties",
    "logistic",
    "multinomial",
)

IN_THE_CHECKER = (
    eq.discriminant,
    eq.weights,
    eq.imbalance,
    eq.linear_kernel,
    eq.polynomial_of_dot,
    eq.quadratic_form,
    eq.term_surplus,
    eq.general_primal,
    eq.general_dual,
    eq.squared_loss_dual,
    eq.elastic_net,
    eq.elastic_net_conjugate,
)
"""These are defined over the rationals too, each with a proof that it agrees with the real one."""

COUNTS: tuple[Function, ...] = (
    rounding.tile_roundings,
    rounding.centred_roundings,
    rounding.block_size,
    rounding.block_roundings,
    rounding.power_roundings,
)
IN_FLOATS: tuple[Function, ...] = rounding.radius_of, rounding.weight_of

_OPERATORS = {ast.Add: "+", ast.Mult: "*", ast.FloorDiv: "/"}
_FUNCTIONS = {"min": "Nat.min", "math.isqrt": "Nat.sqrt"}

_NOTICE = "(* Made by refsvm/_study/coq/definitions.py, by running refsvm.equations. *)"
_CONSTANTS_NOTICE = "(* Made by refsvm/_study/coq/definitions.py, from rounding.py. *)"


class Numbers(NamedTuple):
    """How a kind of number is spelt in Coq."""

    prefix: str
    types: tuple[str, str, str]  # of a number, a vector and a matrix
    operations: dict[str, str]


_ARITHMETIC = {op: f"{{}} {op} {{}}" for op in "+-*/"} | {"neg": "- {}"}
REALS = Numbers(
    "",
    ("R", "vector", "matrix"),
    _ARITHMETIC
    | {"**": "{} ^ {}", "positive_part": "Rmax {} 0", "exp": "exp {}", "sqrt": "sqrt {}"}
    | {"log": "ln {}", "abs": "Rabs {}"}
    | {"sum": r"\sum_({} < {}) {}", "min": r"\min_({} < {}) {}"},
)
RATIONALS = Numbers(
    "q",
    ("Q", "qvector", "qmatrix"),
    _ARITHMETIC
    | {"**": "qpow {} {}", "positive_part": "Qmax {} 0"}
    | {"abs": "Qabs {}", "sum": r"\qsum_({} < {}) {}"},
)
_TIE = "\N{NO-BREAK SPACE}"  # a space at which no line is broken
_SUM, _PRODUCT, _CALL, _ATOM = range(4)  # how tightly a piece of Coq holds together


def in_coq() -> list[Function]:
    """The functions of (1)-(34), and those of the topics that the theorems speak of."""
    keys = [key for key in eq.FUNCTIONS if isinstance(key, int) or key in _TOPICS]
    return list(dict.fromkeys(function for key in keys for function in eq.FUNCTIONS[key]))


def generated_files() -> dict[str, str]:
    """The text of each file, by its name."""
    real = [f"{_comment(f)}\n" + "\n".join(_definitions(f, REALS)) for f in in_coq()]
    rational = [part for f in IN_THE_CHECKER for part in (*_definitions(f, RATIONALS), *_agree(f))]
    files = {
        "Equations.v": [_NOTICE, "Require Import Sums.", *real],
        "RationalEquations.v": [_NOTICE, "Require Import Sums Equations Rationals.", *rational],
        "Constants.v": [_CONSTANTS_NOTICE, "Require Import Floats.", *_rounding()],
    }
    return {name: "\n\n".join(parts) + "\n" for name, parts in files.items()}


def _comment(function: Function) -> str:
    numbers = [f"({k})" for k, each in eq.FUNCTIONS.items() if function in each and type(k) is int]
    return _wrapped(f"(** {' '.join([*numbers, str(function.__doc__).splitlines()[0]])} *)")


def _arguments(function: Function) -> dict[str, Array]:
    shapes = {name: shape for shape, names in _SHAPES.items() for name in names.split()}
    return {
        name: symbol(name, *shapes[name], kind="whole" if name in _WHOLE else "real")
        for name in inspect.signature(function).parameters
    }


def _definitions(function: Function, numbers: Numbers) -> Iterator[str]:
    """A value gets one definition, a tuple one for each item, and a problem its `program`."""
    arguments, name = _arguments(function), numbers.prefix + function.__name__
    result = function(**arguments)
    if isinstance(result, eq.Program):
        yield _program(name, arguments, result)
        return
    items = enumerate(result, 1) if isinstance(result, tuple) else [("", result)]
    for number, item in items:
        value = as_array(item)
        head = _head(f"{name}{number}", _sizes(value), arguments, numbers)
        at = _letters(value)
        body = _print(value.entry(*at), at, numbers)[0]
        body = f"fun {' '.join(at.values())} => {body}" if at else body
        body = f"({body})%Q" if numbers is RATIONALS else body
        yield f"{head} : {numbers.types[len(at)]} :=\n{_wrapped(body, '  ')}."


def _program(name: str, arguments: dict[str, Array], program: eq.Program) -> str:
    constraints = [r >= 0 for r in program.at_least_zero] + [r == 0 for r in program.zero]
    clauses = []
    for constraint in constraints:
        at = _letters(constraint)
        comparison = constraint.entry(*at)
        assert isinstance(comparison, Apply)
        residual = _print(comparison.args[0], at, REALS)[0]
        every = "".join(rf"\all_({letter} < {index.axis.size}) " for index, letter in at.items())
        clauses.append(f"({every}{residual} {comparison.op.replace('==', '=')} 0)")
    fields = (
        f"goal := {program.sense.capitalize()}imise;",
        f"objective := {_print(program.objective.entry(), {}, REALS)[0]};",
        "feasible := " + r" /\ ".join(map(_tied, clauses)),
    )
    head = _head(name, [POINTS.size, *_sizes(program.objective, *constraints)], arguments, REALS)
    return "\n".join([f"{head} : program := {{|", *(_wrapped(f, "  ") for f in fields), "|}."])


def _agree(function: Function) -> Iterator[str]:
    """The lemma that the rational version computes the real one."""
    arguments, name = _arguments(function), function.__name__
    value = as_array(function(**arguments))
    lifts, sizes = ("Q2R", "real_vector", "real_matrix"), _sizes(value)
    lifted = [k if k in _WHOLE else f"({lifts[len(a.shape)]} {k})" for k, a in arguments.items()]
    plain = " ".join([*sizes, *arguments])
    real = " ".join([name, *sizes, *map(_tied, lifted)])
    statement = f"{lifts[len(value.shape)]} (q{name} {plain}) = {real}"
    yield (
        f"Lemma {name}_agrees {plain} :\n{_wrapped(statement, '  ')}.\n"
        f"Proof. unfold q{name}, {name}. same_expression. Qed.\n"
        f"#[export] Hint Rewrite {name}_agrees : real."
    )


def _sizes(*values: Array) -> list[str]:
    """The sizes that a value depends on, because it sums over them."""
    parts = (part for each in values for part in tree.walk(each.entry(*each.arbitrary_place())))
    summed = {part.index.axis for part in parts if isinstance(part, Reduce)}
    return [axis.size for axis in (POINTS, FEATURES, CLASSES) if axis in summed]


def _head(name: str, sizes: list[str], arguments: dict[str, Array], numbers: Numbers) -> str:
    types = dict.fromkeys(sizes, "nat")
    types |= {
        k: "nat" if k in _WHOLE else numbers.types[len(a.shape)] for k, a in arguments.items()
    }
    binders = " ".join(_tied(f"({key} : {kind})") for key, kind in types.items())
    return _wrapped(f"Definition {name} {binders}", width=84)


def _letters(value: Array) -> dict[Index, str]:
    return {index: index.letter for index in value.arbitrary_place()}


def _print(node: Node, at: dict[Index, str], numbers: Numbers) -> tuple[str, int]:
    """The text, and how tightly it holds together."""

    def part(inner: Node, needed: int, at: dict[Index, str] = at) -> str:
        text, binding = _print(inner, at, numbers)
        return text if binding >= needed else f"({text})"

    match node:
        case Number(value):
            return str(value), _ATOM if value >= 0 and value.denominator == 1 else _SUM
        case Symbol(name, indices):
            return _TIE.join([name, *(at[k] for k in indices)]), _CALL if indices else _ATOM
        case Reduce(op, index, body):
            letter = next(each for each in index.axis.letters if each not in at.values())
            body_text = part(body, _PRODUCT, at | {index: letter})
            return _tied(numbers.operations[op]).format(letter, index.axis.size, body_text), _SUM
        case Apply("+" | "-" as op, (left, right)):
            second = part(right, _SUM if isinstance(right, Reduce) else _PRODUCT)
            return numbers.operations[op].format(part(left, _SUM), second), _SUM
        case Apply("*" | "/" as op, (left, right)):
            return numbers.operations[op].format(part(left, _PRODUCT), part(right, _CALL)), _PRODUCT
        case Apply(op, args):
            binding = {"neg": _SUM, "**": _PRODUCT}.get(op, _CALL)
            return numbers.operations[op].format(*(part(arg, _ATOM) for arg in args)), binding
    raise TypeError(f"cannot write {node} in Coq")


def _rounding() -> Iterator[str]:
    constants = {
        "UNIT_ROUNDOFF": FloatTier.u,
        "TINY": rounding.TINY,
        "LEAST_SQUARE": rounding.LEAST_SQUARE,
    }
    for name, value in constants.items():
        yield f"Definition {name} : R := {_exact(value)}."
    yield from map(_from_source, (*IN_FLOATS, *COUNTS))


def _from_source(function: Function) -> str:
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


def _tied(text: str) -> str:
    return text.replace(" ", _TIE)


def _wrapped(text: str, indent: str = "", width: int = 98) -> str:
    return textwrap.fill(
        text,
        width,
        initial_indent=indent,
        subsequent_indent="    ",
        break_on_hyphens=False,
        break_long_words=False,
    ).replace(_TIE, " ")
