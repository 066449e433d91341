"""The messages of the trainer protocol, version 1. docs/protocol.md is the specification."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeGuard, get_args

import msgspec
import numpy as np

from refsvm._errors import InputError, RefsvmError
from refsvm._text import printable, quoted
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.certificates.schema import Strict

PROTOCOL = 1
KernelName = Literal["linear", "poly", "rbf"]
Task = Literal["classification", "regression"]
FamilyTask = Literal["nu_classification", "nu_regression", "one_class", "crammer_singer"]
"""The tasks of the suite `family`."""
KERNELS, TASKS, FAMILY_TASKS = map(get_args, (KernelName, Task, FamilyTask))
STATUSES = ("converged", "not_converged", "infeasible", "unsupported")

ROUNDING = 1e-6
"""A support vector may miss its row by this share of the data's extent, as it may in float32."""

Loss = Literal[
    "hinge", "squared_hinge", "logistic", "epsilon_insensitive", "squared_epsilon_insensitive"
]
Cost = Literal["C", "C/n", "2C", "C/2", "nC", "C/(2n)", "2C/n"]
"""What multiplies the sum of the losses, where C is the request's and n is the number of rows."""

LINEAR_ONLY = (
    '"w" goes with the linear kernel only. A linear trainer must declare that, with "kernels": '
    '["linear"] in its greeting or with --kernels linear; any other must give "coef" alone'
)


class TrainerError(RefsvmError):
    """A trainer gave no answer that can be judged. `code` is timeout, crash or bad_reply."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code, self.message = code, message

    def __str__(self) -> str:
        return self.message


class Greeting(msgspec.Struct, frozen=True, kw_only=True):
    """What a trainer can be asked, and which problem it solves. Unknown keys are ignored."""

    kernels: tuple[str, ...]
    tasks: tuple[str, ...] = ("classification",)
    loss: Loss = "hinge"
    intercept: Literal["free", "none", "penalized"] = "free"
    intercept_scaling: Annotated[float, msgspec.Meta(gt=0, le=1e100)] = 1.0
    sample_weight: bool = False
    hard_margin: bool = False
    penalty: Literal["l2", "l1", "elasticnet"] = "l2"
    l1_ratio: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None
    cost: Cost = "C"

    def __post_init__(self) -> None:
        if self.penalty == "elasticnet" and self.l1_ratio is None:
            raise InputError('"elasticnet" needs an "l1_ratio"')
        if self.penalty != "l2":
            # It is on the entries of w, whichever kernels the trainer has for its other penalty.
            msgspec.structs.force_setattr(self, "kernels", ("linear",))
        if self.loss == "logistic" and "regression" in self.tasks:
            raise InputError('"logistic" is no loss for regression')


class KernelSpec(Strict, frozen=True):  # type: ignore[misc]
    """linear: x.z. poly: (gamma x.z + coef0)^degree. rbf: exp(-gamma |x - z|^2)."""

    type: KernelName
    degree: int | None = None
    gamma: float | None = None
    coef0: float | None = None


class Request(Strict, frozen=True, kw_only=True):  # type: ignore[misc]
    """One problem, as a trainer receives it. Without a nu, a C of null is the hard margin."""

    task: Literal[Task, FamilyTask]
    X: list[list[float]]
    y: list[int | float]
    C: float | None
    kernel: KernelSpec
    epsilon: float | None = None
    nu: float | None = None
    sample_weight: list[float] | None = None
    probe: list[list[float]]

    @property
    def weights(self) -> list[float]:
        return self.sample_weight or [1.0] * len(self.X)

    @property
    def is_hard(self) -> bool:
        return self.C is None and self.nu is None

    @property
    def has_scores(self) -> bool:
        """Whether the reply has a w and a b for each class."""
        return self.task == "crammer_singer"

    @property
    def has_targets(self) -> bool:
        return self.task.endswith("regression")


@dataclass(frozen=True)
class Reply:
    """A well-formed answer to one request. Every number is finite, and every length is right.

    For Crammer-Singer, `w`, `b` and each entry of `decision` have an entry for each class.
    """

    status: str
    coef: list[float] | None = None
    w: Sequence[float | list[float]] | None = None
    b: float | list[float] = 0.0
    decision: Sequence[float | list[float]] | None = None


def decode_line(line: bytes) -> dict[str, Any]:
    """The JSON object on a line. NaN and Infinity are read, so that a message can name them."""
    try:
        message = json.loads(line.decode(errors="replace"), parse_int=float)
    except RecursionError:
        raise TrainerError("bad_reply", "not valid JSON: it is nested too deeply") from None
    except ValueError as error:
        raise TrainerError("bad_reply", f"not valid JSON: {error}") from None
    if not isinstance(message, dict):
        raise TrainerError("bad_reply", "not a JSON object")
    return message


def read_greeting(message: Mapping[str, Any]) -> Greeting:
    version = message.get("protocol")
    if isinstance(version, bool) or version != PROTOCOL:
        raise InputError(
            f"The trainer's greeting has protocol {_shown(version)}, and this refsvm speaks "
            f"protocol {PROTOCOL}."
        )
    try:
        return msgspec.convert(message, Greeting)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause = printable(str(error))[:300]
        raise InputError(f"The trainer's greeting cannot be used: {cause}.") from None


def read_reply(message: Mapping[str, Any], request: Request) -> Reply:
    status = message.get("status")
    if not isinstance(status, str) or status not in STATUSES:
        raise _bad(f'"status" is {_shown(status)}; it must be one of {", ".join(STATUSES)}')
    if status in ("infeasible", "unsupported"):
        return Reply(status)
    if request.has_scores:
        return _scores(status, message, request)
    coef = _coef(message.get("coef"), message.get("support_vectors"), request)
    w = _numbers(message.get("w"), '"w"', len(request.X[0]), "column of X")
    if w is not None and request.kernel.type != "linear":
        raise _bad(LINEAR_ONLY)
    if coef is None and w is None:
        raise _bad('the reply has neither "coef" nor "w"')
    b = _number(message.get("b"), '"b"')
    decision = _numbers(message.get("decision"), '"decision"', len(request.probe), "row of probe")
    return Reply(status, coef, w, b, decision)


def _scores(status: str, message: Mapping[str, Any], request: Request) -> Reply:
    count = len({label for label, weight in zip(request.y, request.weights, strict=True) if weight})

    def table(key: str, height: int, row: str, width: int, entry: str) -> list[list[float]]:
        rows = message.get(key)
        if not (_is_table(rows) and len(rows) == height):
            raise _bad(f'"{key}" must be a list of {height} lists, one for each {row}')
        return [_numbers(each, f'"{key}"[{k}]', width, entry) or [] for k, each in enumerate(rows)]

    w = table("w", count, "class", len(request.X[0]), "column of X")
    b = _numbers(message.get("b"), '"b"', count, "class")
    if b is None:
        raise _bad('the reply needs "b", with a number for each class')
    if message.get("decision") is None:
        return Reply(status, None, w, b)
    decision = table("decision", len(request.probe), "row of probe", count, "class")
    return Reply(status, None, w, b, decision)


def _coef(coef: Any, vectors: Any, request: Request) -> list[float] | None:
    """A coefficient for each row. If "coef" is such a list, "support_vectors" is ignored."""
    n, width = len(request.X), len(request.X[0])
    are_rows = _is_table(vectors)
    is_by_row = isinstance(coef, list) and len(coef) == n and not (are_rows and len(vectors) == n)
    if coef is None or vectors is None or is_by_row:
        return _numbers(coef, '"coef"', n, 'row of X, or else their "support_vectors"')
    if not are_rows:
        raise _bad('"support_vectors" must be a list of rows of X, each a list of numbers')
    rows = [
        _numbers(row, f'"support_vectors"[{place}]', width, "column of X")
        for place, row in enumerate(vectors)
    ]
    values = _numbers(coef, '"coef"', len(rows), "support vector")
    with np.errstate(all="ignore"):
        by_row = _coef_by_row(np.array(rows), np.array(values), request)
    return _numbers(by_row.tolist(), 'the sum of "coef" by row', n, "row of X")


def _is_table(rows: object) -> TypeGuard[list]:
    return isinstance(rows, list) and all(isinstance(each, list) for each in rows)


def _numbers(values: object, name: str, length: int, each: str) -> list[float] | None:
    if values is None:
        return None
    if not isinstance(values, list):
        raise _bad(f"{name} is {_shown(values)}; it must be a list of numbers")
    if len(values) != length:
        raise _bad(f"{name} has {len(values):,} entries; it needs {length}, one for each {each}")
    return [_number(value, f"{name}[{place}]") for place, value in enumerate(values)]


def _number(value: object, name: str) -> float:
    if not isinstance(value, float) or not math.isfinite(value):
        raise _bad(f"{name} is {_shown(value)}; it must be a finite number")
    return value


def _shown(value: object) -> str:
    if value is None:
        return "null or missing"
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    return quoted(value) if isinstance(value, str) else printable(str(value))


def _bad(message: str) -> TrainerError:
    return TrainerError("bad_reply", message)


def _coef_by_row(vectors: Floats, coef: Floats, request: Request) -> Floats:
    """Support vectors and their coefficients, as one coefficient for each row.

    Equal rows of one class share their total by weight, which is right if any sharing is.
    """
    X, y, by_row = np.array(request.X), np.array(request.y), np.zeros(len(request.X))
    for place, (vector, value) in enumerate(zip(vectors, coef, strict=True)):
        name, distance = f'"support_vectors"[{place}]', abs(X - vector).max(axis=1)
        if distance.min() > ROUNDING * np.ptp(X, axis=0).max():
            raise _bad(f"{name} is no row of X; give it unscaled and with all its digits")
        is_equal = (X[distance.argmin()] == X).all(axis=1)
        if request.has_targets and is_equal.sum() > 1:
            raise _bad(f'{name} is several rows of X; give a "coef" for each row instead')
        share = is_equal * request.weights * (request.has_targets or y * value > 0)
        share = share if share.any() else is_equal * 1.0
        by_row += value * (share / share.sum())
    return by_row
