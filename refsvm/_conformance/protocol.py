"""The messages of the trainer protocol, version 1. docs/protocol.md is the specification.

Greeting, KernelSpec and Request are part of every exported file's schema, with their docstrings.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Annotated, Any, Literal, Protocol, TypeAlias, TypeGuard, get_args

import msgspec
import numpy as np

from refsvm._errors import InputError, RefsvmError
from refsvm._text import printable, quoted
from refsvm._trusted.arithmetic.arrays import Floats
from refsvm._trusted.certificates.schema import Strict
from refsvm._trusted.validation import choice

VERSION = 1
KernelName = Literal["linear", "poly", "rbf"]
Task = Literal["classification", "regression"]
FamilyTask = Literal["nu_classification", "nu_regression", "one_class", "crammer_singer"]
KERNELS, TASKS, FAMILY_TASKS = map(get_args, (KernelName, Task, FamilyTask))
STATUSES = ("converged", "not_converged", "infeasible", "unsupported")
Loss = Literal[
    "hinge", "squared_hinge", "logistic", "epsilon_insensitive", "squared_epsilon_insensitive"
]
Cost = Literal["C", "C/n", "2C", "C/2", "nC", "C/(2n)", "2C/n"]
"""What multiplies the sum of the losses, where C is the request's and n is the number of rows."""

Message: TypeAlias = Mapping[str, Any]
"""A JSON object as a trainer wrote it, with every number read as a float."""

ROUNDING = 1e-6
"""A support vector may miss its row by this share of the data's extent, as it may in float32."""

LINEAR_ONLY = (
    '"w" goes with the linear kernel only. A linear trainer must declare that, with "kernels": '
    '["linear"] in its greeting or with --kernels linear; any other must give "coef" alone'
)


@dataclass(eq=False)
class TrainerError(RefsvmError):
    """A trainer gave no answer that can be judged. `code` is timeout, crash or bad_reply."""

    code: str
    message: str


def bad_reply(message: str) -> TrainerError:
    return TrainerError("bad_reply", message)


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
            # An L1 penalty is on the entries of w, so it goes only with the linear kernel.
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
    def repeats(self) -> int:
        """How many rows equal an earlier one."""
        return len(self.X) - len(set(map(tuple, self.X)))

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
    coef: Floats | None = None
    w: Floats | None = None
    b: Floats | float = 0.0
    decision: Floats | None = None


class Trainer(Protocol):
    greeting: Greeting

    def train(self, request: Request) -> Reply:
        """Return the reply, or raise TrainerError."""


PLAIN = Greeting(kernels=KERNELS)
"""A function that declares nothing is taken to classify, with the hinge and a free intercept."""

TEXTBOOK = Greeting(kernels=KERNELS, tasks=TASKS, sample_weight=True, hard_margin=True)
"""This greeting has the same loss and intercept, and asks for every case of `core`."""


def read_greeting(message: Message) -> Greeting:
    version = message.get("protocol")
    if isinstance(version, bool) or version != VERSION:
        raise InputError(
            f"The trainer's greeting has protocol {_shown(version)}, and this refsvm speaks "
            f"protocol {VERSION}."
        )
    return _as_greeting(message, "The trainer's greeting")


def greeting_with(base: Greeting, declared: Mapping[str, object]) -> Greeting:
    """Apply a user's declarations. Unlike in a message, a name that is not known is a mistake."""
    for name in declared:
        choice(name, "A declaration", Greeting.__struct_fields__)
    greeting = _as_greeting({**msgspec.structs.asdict(base), **declared}, "The declaration")
    for name, known in (("kernels", KERNELS), ("tasks", TASKS + FAMILY_TASKS)):
        for entry in getattr(greeting, name) or [None]:
            choice(entry, f"Each of {name}", known)
    return greeting


def _as_greeting(message: Message, subject: str) -> Greeting:
    try:
        return msgspec.convert(message, Greeting)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise InputError(f"{subject} cannot be used: {printable(str(error))[:300]}.") from None


def read_reply(message: Message, request: Request) -> Reply:
    def optional(key: str, *axes: tuple[int, str]) -> Floats | None:
        return None if message.get(key) is None else _numbers(message[key], f'"{key}"', *axes)

    status = message.get("status", "")
    if status not in STATUSES:
        given = _shown(message.get("status"))
        raise bad_reply(f'"status" is {given}; it must be one of {", ".join(STATUSES)}')
    if status in ("infeasible", "unsupported"):
        return Reply(status)
    columns, probe = (len(request.X[0]), "column of X"), (len(request.probe), "row of probe")
    if request.has_scores:
        classes = (len(set(compress(request.y, request.weights))), "class")
        weights = _numbers(message.get("w"), '"w"', classes, columns)
        if (b := optional("b", classes)) is None:
            raise bad_reply('the reply needs "b", with a number for each class')
        return Reply(status, None, weights, b, optional("decision", probe, classes))
    coef, w = _coef(message, request), optional("w", columns)
    if w is not None and request.kernel.type != "linear":
        raise bad_reply(LINEAR_ONLY)
    if coef is None and w is None:
        raise bad_reply('the reply has neither "coef" nor "w"')
    return Reply(status, coef, w, _number(message.get("b"), '"b"'), optional("decision", probe))


def _coef(message: Message, request: Request) -> Floats | None:
    """Read a coefficient for each row. If "coef" is such a list, "support_vectors" is ignored."""
    coef, vectors, n = message.get("coef"), message.get("support_vectors"), len(request.X)
    if coef is None:
        return None
    lists_every_row = _is_table(vectors) and len(vectors) == n
    if vectors is None or (isinstance(coef, list) and len(coef) == n and not lists_every_row):
        return _numbers(coef, '"coef"', (n, 'row of X, or else their "support_vectors"'))
    if not _is_table(vectors):
        raise bad_reply('"support_vectors" must be a list of rows of X, each a list of numbers')
    listed, columns = (len(vectors), "support vector"), (len(request.X[0]), "column of X")
    vectors = _numbers(vectors, '"support_vectors"', listed, columns)
    with np.errstate(all="ignore"):
        by_row = _coef_by_row(vectors, _numbers(coef, '"coef"', listed), request)
    return _numbers(by_row.tolist(), 'the sum of "coef" by row', (n, "row of X"))


def _coef_by_row(vectors: Floats, coef: Floats, request: Request) -> Floats:
    """Give each support vector's coefficient to its row.

    Equal rows of one class share their total by weight, which is right if any sharing is.
    """
    X, y, by_row = np.array(request.X), np.array(request.y), np.zeros(len(request.X))
    for place, (vector, value) in enumerate(zip(vectors, coef, strict=True)):
        name, distance = f'"support_vectors"[{place}]', abs(X - vector).max(axis=1)
        if distance.min() > ROUNDING * np.ptp(X, axis=0).max():
            raise bad_reply(f"{name} is no row of X; give it unscaled and with all its digits")
        is_equal = (X[distance.argmin()] == X).all(axis=1)
        if request.has_targets and is_equal.sum() > 1:
            raise bad_reply(f'{name} is several rows of X; give a "coef" for each row instead')
        share = is_equal * request.weights * (request.has_targets or y * value > 0)
        share = share if share.any() else is_equal * 1.0
        by_row += value * (share / share.sum())
    return by_row


def _numbers(values: Any, name: str, *axes: tuple[int, str]) -> Floats:
    """Read a list or a table. Each axis is a length, and a word for what its entries stand for."""
    (length, each), *inner = axes
    if inner and not (_is_table(values) and len(values) == length):
        raise bad_reply(f"{name} must be a list of {length} lists, one for each {each}")
    if not isinstance(values, list):
        raise bad_reply(f"{name} is {_shown(values)}; it must be a list of numbers")
    if len(values) != length:
        count = f"{len(values):,} entries"
        raise bad_reply(f"{name} has {count}; it needs {length}, one for each {each}")
    read = _numbers if inner else _number
    return np.array([read(value, f"{name}[{k}]", *inner) for k, value in enumerate(values)])


def _number(value: object, name: str) -> float:
    if not isinstance(value, float) or not math.isfinite(value):
        raise bad_reply(f"{name} is {_shown(value)}; it must be a finite number")
    return value


def _is_table(rows: object) -> TypeGuard[list]:
    return isinstance(rows, list) and all(isinstance(each, list) for each in rows)


def _shown(value: object) -> str:
    if value is None:
        return "null or missing"
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, list | dict):
        return "a list" if isinstance(value, list) else "an object"
    return quoted(value) if isinstance(value, str) else printable(str(value))
