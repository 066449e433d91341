"""The shapes of a certificate. docs/certificates.md is the specification."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta, Struct

from refsvm._trusted.arithmetic.exact_tier import MAX_BITS
from refsvm._trusted.validation import MAX_COLUMNS

Exact: TypeAlias = float | int | str
"""A float64, an integer, or a fraction written "p/q"."""

Label: TypeAlias = bool | int | float | str
Index: TypeAlias = Annotated[int, Meta(ge=0, le=2**62)]
Width: TypeAlias = Annotated[int, Meta(ge=1, le=MAX_COLUMNS)]


class Strict(Struct, forbid_unknown_fields=True, omit_defaults=True, kw_only=True):
    """An unknown key might change what a file means, so it is refused."""


class SparseJson(Strict):
    columns: Width
    indptr: list[Index]
    indices: list[Index]
    data: list[Exact]


MatrixJson: TypeAlias = list[list[Exact]] | SparseJson


class KernelJson(Strict):
    type: str
    degree: int | None = None
    gamma: Exact | None = None
    coef0: Exact | None = None


class ProblemJson(Strict, kw_only=True):
    type: str
    kernel: KernelJson
    C: Exact | None = None
    lam: Exact | None = None
    nu: Exact | None = None
    epsilon: Exact | None = None
    loss: str | None = None
    penalty: str | None = None
    l1_ratio: Exact | None = None
    intercept: str | None = None
    intercept_scaling: Exact | None = None
    class_weight: list[tuple[Label, Exact]] | None = None
    sample_weight: list[Exact] | None = None
    y: list[Label] | None = None
    X: MatrixJson


class WitnessJson(Strict):
    alpha: list[Exact]
    w: list[Exact] | None = None
    b: Exact = 0
    bits: Annotated[int, Meta(ge=0, le=MAX_BITS)] = 0


class ObjectiveJson(Strict):
    lower: Exact
    upper: Exact | None
    exact_lower: Exact | None = None
    exact_upper: Exact | None = None


class CertificateJson(Strict, kw_only=True):
    format_version: int
    kind: Literal["optimum", "not_separable"]
    objective: ObjectiveJson | None = None
    delta: Exact = 0.0
    problem: ProblemJson
    witness: WitnessJson | list[WitnessJson]


class FunctionJson(Strict):
    coef: list[Exact]
    b: Exact
    centres: MatrixJson | None = None
    rows: list[Index] | None = None


class DirectionJson(FunctionJson):
    margin: Exact | None = None


class EvidenceJson(Strict):
    """The witness of a verdict on one part. Its last three keys have an entry for each score."""

    anchor: list[Index]
    unit: tuple[Exact, Exact]
    objective: tuple[Exact, Exact] | None = None
    radius: tuple[Exact, Exact] | None = None
    allowance: tuple[Exact, Exact] | None = None
    cost_move: tuple[Exact, Exact] | None = None
    multipliers: list[list[Exact]] | None = None
    direction: list[DirectionJson] | None = None
    optimum: list[WitnessJson] | None = None


class VerdictJson(Strict, kw_only=True):
    format_version: Annotated[int, Meta(ge=3)]
    kind: Literal["verdict"]
    verdict: Literal["pass", "fail"]
    rule: Literal["auto", "kkt", "gap"]
    tol: Exact
    delta: Exact = 0.0
    tilt: list[Exact] | None = None
    problem: ProblemJson
    model: list[FunctionJson]
    witness: list[EvidenceJson | None]
