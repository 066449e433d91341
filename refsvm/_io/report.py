"""Verdicts, and the reasons for them."""

from __future__ import annotations

import html
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from refsvm._text import printable
from refsvm._trusted.arithmetic.arrays import Indices
from refsvm._trusted.interval import Interval, ends_of
from refsvm._trusted.verdict import Verdict

FINDINGS_SHOWN = 12


@dataclass(frozen=True)
class Finding:
    """One reason for a verdict other than `pass`. docs/verdicts.md lists the codes."""

    code: str
    text: str
    """What is wrong. Where there is a row, the rest of a sentence that starts with it."""
    equation: int | None = None
    row: int | None = None
    """Counted from 0."""
    value: float | None = None
    bound: float | None = None
    """The limit that `value` is on the wrong side of."""
    part: str = ""
    """The class, pair or member that it is about, where the report has several."""
    line: int | None = None
    """The row's line in a data file."""
    rows: tuple[int, ...] = ()
    """All rows that have this fault, where the finding names the worst of them."""

    @property
    def message(self) -> str:
        part = f"{self.part}: " if self.part else ""
        row = "" if self.row is None else f"row {self.row} "
        return part + row + (f"(line {self.line}) " if self.line else "") + self.text

    def to_dict(self) -> dict[str, Any]:
        names = ("code", "message", "equation", "row", "value", "bound")
        return {name: _finite(getattr(self, name)) for name in names}

    def within(self, part: str) -> Finding:
        return replace(self, part=f"{part}: {self.part}" if self.part else part)


class Member(str):
    """The key of a part that is no class or pair, such as "fold 0"."""


@dataclass(frozen=True)
class Diagnosis:
    """An explanation of a failure: `tested` if the model passes under it, and otherwise a guess."""

    code: str
    message: str
    tested: bool


@dataclass(frozen=True, repr=False, kw_only=True)
class Report:
    """The result of `check` or `verify`. It is true only for `pass`, and prints as plain text."""

    verdict: Verdict
    problem: str
    """The problem that was assumed, as a formula."""
    rule: str | None = None
    """"kkt", "gap", "certificate" or "outputs"; None where no rule was reached."""
    tol: float | None = None
    achieved: float | None = None
    """After a fail, a tolerance at which it passes. After a pass, about the least one."""
    guarantee: str | None = None
    """What a model's pass proves, in one sentence."""
    findings: tuple[Finding, ...] = ()
    objective: Interval | None = None
    """Holds the model's own objective."""
    optimum: Interval | None = None
    labels_changed: int | None = None
    """The training rows to which every optimum is proven to give another label."""
    diagnosis: tuple[Diagnosis, ...] = ()
    notes: tuple[str, ...] = ()
    parts: Mapping[Any, Report] = field(default_factory=dict)
    """For a multiclass problem, the report on each class or pair."""
    _is_inconsistent: bool = False
    """Whether it fails only for what came with the function, such as its outputs."""

    def __post_init__(self) -> None:
        if self.verdict != Verdict.PASS:
            # The function may have passed, and the report failed on other grounds.
            vars(self)["guarantee"] = None
            if self.achieved is not None and self.achieved <= (self.tol or 0):
                vars(self)["achieved"] = None

    def __bool__(self) -> bool:
        return self.verdict is Verdict.PASS

    def __repr__(self) -> str:
        return "\n".join(map(printable, [self._headline(), *self._details()]))

    def _repr_html_(self) -> str:
        colour = {"pass": "#0072b2", "fail": "#d55e00", "undecided": "#777777"}[self.verdict]
        head, *rest = html.escape(repr(self)).split("\n")
        style = f"border-left: 4px solid {colour}; padding-left: 1em; white-space: pre-wrap"
        return f'<pre style="{style}">' + "\n".join([f"<b>{head}</b>", *rest]) + "</pre>"

    def to_dict(self) -> dict[str, Any]:
        """The report as plain JSON values, as `--json` prints it."""
        return {
            "verdict": self.verdict.value,
            "problem": self.problem,
            "rule": self.rule,
            "tol": self.tol,
            "achieved": _finite(self.achieved),
            "guarantee": self.guarantee,
            "findings": [finding.to_dict() for finding in self.findings],
            "objective": ends_of(self.objective),
            "optimum": ends_of(self.optimum),
            "labels_changed": self.labels_changed,
            "diagnosis": [asdict(diagnosis) for diagnosis in self.diagnosis],
            "notes": list(self.notes),
            "parts": [
                {"classes": part_classes(key), **part.to_dict()} for key, part in self.parts.items()
            ],
        }

    def _renumbered(self, rows: Indices) -> Report:
        """A report on a selection of rows, in the numbers that those have in the whole."""
        return self._at_each_row("row", rows)

    def _with_lines(self, lines: Indices) -> Report:
        """The report with each row's line in its file."""
        return self._at_each_row("line", lines)

    def _at_each_row(self, name: str, numbers: Indices) -> Report:
        def changed(finding: Finding) -> Finding:
            if finding.row is None:
                return finding
            change: dict[str, Any] = {name: int(numbers[finding.row])}
            if name == "row":
                change["rows"] = tuple(numbers[list(finding.rows)].tolist())
            return replace(finding, **change)

        parts = {key: part._at_each_row(name, numbers) for key, part in self.parts.items()}
        return replace(self, findings=tuple(map(changed, self.findings)), parts=parts)

    def _headline(self) -> str:
        if self.rule == "certificate":
            claim = ("the certificate holds for", "the certificate does not hold for")
        elif self.rule == "outputs":
            claim = ("the outputs are those of", "the outputs are not those of")
        elif self._is_inconsistent:
            claim = ("the model solves", "the model contradicts itself on")
        else:
            claim = ("the model solves", "the model does not solve")
        words = {"pass": claim[0], "fail": claim[1], "undecided": "nothing is proven about"}
        return f"{self.verdict.upper()}  {words[self.verdict]}  {self.problem}"

    def _details(self) -> Iterator[str]:
        for finding in self.findings[:FINDINGS_SHOWN]:
            yield f"  {f'({finding.equation})  ' if finding.equation else ''}{finding.message}"
        if len(self.findings) > FINDINGS_SHOWN:
            yield f"  and {len(self.findings) - FINDINGS_SHOWN} more, in `findings` and the JSON"
        if self.guarantee is not None:
            yield f"  proven: {self.guarantee}"
        if self.achieved is not None and self:
            yield f"  rule {self.rule}: tolerance reached {self.achieved:.2g}, allowed {self.tol:g}"
        elif self.achieved is not None and self.achieved >= 1:
            yield f"  it fails at tol={self.tol:g}, and none below 1 was found at which it passes"
        elif self.achieved is not None:
            yield f"  it fails at tol={self.tol:g}, and would pass at tol={self.achieved:g}"
        if self.optimum is not None:
            yield "  " + _comparison(self.objective, self.optimum)
        if self.labels_changed:
            yield f"  training rows labelled differently by the optimum: {self.labels_changed}"
        yield from (f"  {note}" for note in self.notes)
        for diagnosis in self.diagnosis:
            kind = "cause (tested)" if diagnosis.tested else "likely cause (guess)"
            yield f"  {kind}: {diagnosis.message}"


def undecided(problem: Any, code: str, message: str, **fields: Any) -> Report:
    findings = (Finding(code, message),)
    return Report(verdict=Verdict.UNDECIDED, problem=str(problem), findings=findings, **fields)


def shift_notes(delta: float) -> tuple[str, ...]:
    note = (
        f"K + delta I is proven positive semi-definite for delta = {delta:.3g}, and K itself is "
        "not. Bounds on the optimum are for K."
    )
    return (note,) if delta else ()


def part_classes(key: Any) -> list[Any]:
    """The one or two labels of a part, as JSON values."""
    labels = key if isinstance(key, tuple) else (key,)
    return [label if isinstance(label, str | int | float) else str(label) for label in labels]


def part_name(key: Any) -> str:
    if isinstance(key, Member):
        return printable(str(key))
    labels = [f"{label:g}" if isinstance(label, float) else label for label in part_classes(key)]
    return printable(f"class {labels[0]} against {labels[1] if len(labels) == 2 else 'the rest'}")


def _comparison(objective: Interval | None, optimum: Interval) -> str:
    if objective is None:
        return f"optimum in {optimum}"
    text = f"objective {objective.midpoint:.11g}, optimum {optimum.midpoint:.11g}"
    if optimum.lower > 0 and objective.lower > optimum.upper:
        text += f" ({100 * (objective.midpoint / optimum.midpoint - 1):.3g}% above it)"
    return text


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value
