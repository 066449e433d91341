"""Verdicts, and the reasons for them."""

from __future__ import annotations

import html
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np

from refsvm._io.certificate import Certificate
from refsvm._io.dataset import Dataset
from refsvm._text import counted, printable
from refsvm._trusted.arithmetic.arrays import Indices
from refsvm._trusted.interval import Interval, ends_of, sum_of
from refsvm._trusted.verdict import Verdict, worst_of

FINDINGS_SHOWN = 12

SLIGHT = Fraction(1, 100)
"""A fail is slight if the objective is within this share of the optimum, and of the rows no more
than this share get another answer."""

NEXT_STEPS = {
    "precision": "centre and scale the features, or try a tol a little larger and a little smaller",
    "optimum_not_located": 'judge it by the rule "kkt", which needs no optimum',
    "not_mercer": "use a positive semi-definite kernel; give its points, and not a rounded table",
    "out_of_scope": "if its problem is one that refsvm has, state that and call check",
    "time_limit": "allow more time",
}
"""The advice after `undecided`, by its finding's code. Other codes' messages give their own.

The first that applies is given, so that "kkt" is not advised where it was undecided too.
"""

_CLAIMS: dict[str | None, tuple[str, str]] = {
    "certificate": ("the certificate holds for", "the certificate does not hold for"),
    "outputs": ("the outputs are those of", "the outputs are not those of"),
}
"""The words for a pass and a fail, under the rules that do not judge how a model was trained."""


@dataclass(frozen=True)
class Finding:
    """One reason for a verdict other than `pass`. docs/reports.md lists the codes."""

    code: str
    text: str
    """It says what is wrong. Where there is a row, it goes on from the words "row N"."""
    equation: int | None = None
    row: int | None = None
    """The row is counted from 0."""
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
        return {name: json_number(getattr(self, name)) for name in names}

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


@dataclass(frozen=True, eq=False)
class Impact:
    """How much it matters that a model is not the optimum."""

    excess: Fraction
    """At least how far the objective is from the optimum. docs/reports.md has two exceptions."""
    distance: float
    rows: Indices
    """The training rows that were compared."""
    rows_off: int
    """How many of them get another label, or in regression a plainly different prediction."""
    is_contradicted: bool = False
    """Whether the model's own outputs or attributes contradict it, which is never slight."""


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
    """About the least tolerance at which the model is proven to pass; infinite if none is found."""
    guarantee: str | None = None
    """What a model's pass proves, in one sentence."""
    findings: tuple[Finding, ...] = ()
    objective: Interval | None = None
    """It holds the model's own objective, as `optimum` holds the least one."""
    optimum: Interval | None = None
    labels_changed: int | None = None
    """The training rows to which every optimum is proven to give another label."""
    diagnosis: tuple[Diagnosis, ...] = ()
    notes: tuple[str, ...] = ()
    parts: Mapping[Any, Report] = field(default_factory=dict)
    """For a multiclass problem, the report on each class or pair."""
    _is_inconsistent: bool = False
    """Whether it fails only for what came with the function, such as its outputs."""
    _impact: Impact | None = field(default=None, compare=False)
    _unit: float = 1.0
    """After a pass, the size of f that `tol` is relative to."""
    _tighter: str = ""
    """How to make the trainer go on for longer, in its own words, such as "-e 1e-5"."""
    _tol_is: str = "tol="
    """How the reader states a tolerance."""
    _certify: Callable[[Verdict], Certificate | None] | None = field(default=None, compare=False)

    def __post_init__(self) -> None:
        if self.verdict != Verdict.PASS:
            # The function may have passed, and the report failed on other grounds.
            vars(self)["guarantee"] = None
            if self.achieved is not None and self.achieved <= (self.tol or 0):
                vars(self)["achieved"] = None

    def __getstate__(self) -> dict[str, object]:
        """A pickled report holds no training rows, and so has no certificate."""
        return vars(self) | {"_certify": None}

    @property
    def certificate(self) -> Certificate | None:
        """The proof of a model's pass or fail, for `verify`. It holds the training rows.

        It is made on first use, which takes about as long as the verdict did. It is None unless
        the verdict is that of a rule on one model.
        """
        return None if self._certify is None else self._certify(self.verdict)

    @property
    def severity(self) -> str | None:
        """After a `fail` with a comparison, "slight" or "serious". It never changes the verdict."""
        impact, optimum = self._impact, self.optimum
        if self.verdict != Verdict.FAIL or impact is None or optimum is None:
            return None
        size = min(abs(optimum.exact_lower), abs(optimum.exact_upper))
        is_near = impact.excess <= SLIGHT * size and impact.rows_off <= SLIGHT * len(impact.rows)
        return "slight" if is_near and not impact.is_contradicted else "serious"

    @property
    def distance(self) -> float | None:
        """After a comparison: on some training row, f is proven this far from every optimum's."""
        return None if self._impact is None else self._impact.distance

    @property
    def advice(self) -> str | None:
        """What to do about a model that did not pass, where its findings do not say."""
        if self.rule in _CLAIMS or self:
            return None
        if self.verdict == Verdict.UNDECIDED:
            found = {each.code for each in self.findings}
            return next((step for code, step in NEXT_STEPS.items() if code in found), None)
        if self._is_inconsistent or self.rule is None:
            return None
        codes = [cause.code for cause in self.diagnosis]
        step = f"train again with {self._tighter or 'a smaller stopping tolerance'}"
        if codes and "early_stop" not in codes:
            step = "mend that cause, in the training or in the settings given here"
        elif not codes and self.severity != "slight":
            step = f"make sure that these are the rows and settings of its training, then {step}"
        if self.achieved is None:
            return step
        if math.isinf(self.achieved):
            return f"{step}; no tolerance was found at which it passes"
        return f"{step}; as it is, it would pass at {self._tol_is}{self.achieved:g}"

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
            "severity": self.severity,
            "problem": self.problem,
            "rule": self.rule,
            "tol": self.tol,
            "achieved": json_number(self.achieved),
            "guarantee": self.guarantee,
            "findings": [finding.to_dict() for finding in self.findings],
            "objective": ends_of(self.objective),
            "optimum": ends_of(self.optimum),
            "distance": json_number(self.distance),
            "labels_changed": self.labels_changed,
            "diagnosis": [asdict(diagnosis) for diagnosis in self.diagnosis],
            "advice": self.advice,
            "notes": list(self.notes),
            "parts": [
                {"classes": part_classes(key), **part.to_dict()} for key, part in self.parts.items()
            ],
        }

    def _renumbered(self, rows: Indices) -> Report:
        """A report on a selection of rows, in the numbers that those have in the whole."""

        def moved(finding: Finding, row: int) -> Finding:
            return replace(finding, row=int(rows[row]), rows=(*rows[[*finding.rows]].tolist(),))

        impact = self._impact and replace(self._impact, rows=rows[self._impact.rows])
        return replace(self._at_each_row(moved), _impact=impact)

    def _with_lines(self, data: Dataset) -> Report:
        """The report with each row's line in its data file, unless that file has no lines."""
        if data.format == "npz":
            return self
        return self._at_each_row(lambda finding, row: replace(finding, line=int(data.lines[row])))

    def _at_each_row(self, change: Callable[[Finding, int], Finding]) -> Report:
        findings = tuple(x if x.row is None else change(x, x.row) for x in self.findings)
        parts = {key: part._at_each_row(change) for key, part in self.parts.items()}
        return replace(self, findings=findings, parts=parts)

    def _headline(self) -> str:
        if self.severity == "slight":
            near = f"the model is near the optimum of  {self.problem}"
            return f"FAIL (slight)  {near},  but not within {self._tol_is}{self.tol:g}"
        fault = "contradicts itself on" if self._is_inconsistent else "does not solve"
        passed, failed = _CLAIMS.get(self.rule, ("the model solves", f"the model {fault}"))
        words = {"pass": passed, "fail": failed, "undecided": "nothing is proven about"}
        severity = f" ({self.severity})" if self.severity else ""
        return f"{self.verdict.upper()}{severity}  {words[self.verdict]}  {self.problem}"

    def _details(self) -> Iterator[str]:
        """After a fail: how bad it is, why, what to do, and then the evidence."""
        figures = [self._figures()] if self.optimum is not None else []
        causes = [
            f"{'cause (tested)' if cause.tested else 'likely cause (guess)'}: {cause.message}"
            for cause in self.diagnosis
        ]
        advice = [f"what to do: {self.advice}"] if self.advice else []
        if self:
            lines = [*self._on_pass()]
        elif advice and self.verdict == Verdict.FAIL:
            lines = [*figures, *causes, *advice, *self._evidence()]
        else:
            lines = [*self._evidence(), *causes, *advice, *figures]
        return (f"  {line}" for line in (*lines, *self.notes))

    def _on_pass(self) -> Iterator[str]:
        if self.guarantee is not None:
            yield f"proven: {self.guarantee}"
        if self.achieved is not None:
            unit = f", in units of {'up to ' * bool(self.parts)}{self._unit:.2g}"
            reached = f"tolerance reached {self.achieved:g}, allowed {self.tol:g}"
            reached = f"tolerance allowed {self.tol:g}" if self.achieved == self.tol else reached
            yield f"rule {self.rule}: {reached}{unit * (self._unit != 1)}"
        if self.optimum is not None:
            # The guarantee is about a problem with moved margins, and these figures are not.
            yield f"for the problem as stated, with nothing moved or eased: {self._figures()}"
        if self.rule == "kkt" and (self.distance or 0) > (self.tol or 0) * self._unit:
            yield "f is farther off there, since even a small move of the margins moves the optimum"

    def _evidence(self) -> Iterator[str]:
        for finding in self.findings[:FINDINGS_SHOWN]:
            yield (f"({finding.equation})  " if finding.equation else "") + finding.message
        if len(self.findings) > FINDINGS_SHOWN:
            yield f"and {len(self.findings) - FINDINGS_SHOWN} more, in `findings` and the JSON"

    def _figures(self) -> str:
        objective, optimum, impact = self.objective, self.optimum, self._impact
        assert optimum is not None
        if objective is None:
            return f"optimum in {optimum}"
        figures = [_on_objective(objective, optimum)]
        if impact is not None:
            answers = "predictions" if self.labels_changed is None else "labels"
            # Parts that share their rows can have more changes than there are rows.
            total = f" of {len(impact.rows):,}" * (impact.rows_off <= len(impact.rows))
            figures += [f"f off by up to {impact.distance:.2g}"] * (impact.distance > 0)
            figures += [f"{impact.rows_off:,}{total} training {answers} differ"]
        summed = f", summed over {counted(len(self.parts), 'part')}" * (len(self.parts) > 1)
        return "; ".join(figures) + summed


def combined(problem: object, parts: Mapping[Any, Report]) -> Report:
    """One report from those on the parts: it passes only if each does, and its figures are sums."""
    reports = list(parts.values())
    reached = [report.achieved for report in reports]
    rules = {report.rule for report in reports} - {None}
    whole = Report(
        verdict=worst_of([report.verdict for report in reports]),
        problem=str(problem),
        rule="gap" if "gap" in rules else next(iter(rules), None),
        tol=reports[0].tol,
        achieved=None if None in reached else max(filter(None, reached), default=0.0),
        guarantee=_weakest(reports),
        findings=tuple(
            finding.within(part_name(key))
            for key, report in parts.items()
            for finding in report.findings
        ),
        notes=tuple(note for note in reports[0].notes if all(note in r.notes for r in reports)),
        parts=parts,
        _unit=max(report._unit for report in reports),
        _tighter=next((each._tighter for each in reports if each._tighter and not each), ""),
    )
    impacts = [report._impact for report in reports if report._impact is not None]
    if len(impacts) < len(reports):
        return whole
    labels = [report.labels_changed for report in reports if report.labels_changed is not None]
    return replace(
        whole,
        objective=sum_of([report.objective for report in reports if report.objective]),
        optimum=sum_of([report.optimum for report in reports if report.optimum]),
        labels_changed=sum(labels) if labels else None,
        _impact=Impact(
            excess=sum((each.excess for each in impacts), Fraction()),
            distance=max(each.distance for each in impacts),
            rows=np.unique(np.concatenate([each.rows for each in impacts])),
            rows_off=sum(each.rows_off for each in impacts),
            is_contradicted=any(each.is_contradicted for each in impacts),
        ),
    )


def _weakest(reports: list[Report]) -> str:
    """What the passes of all parts guarantee.

    Of sentences that differ only in their figures, that of the largest unit implies the others.
    """
    sentences = {}
    for report in sorted(reports, key=lambda report: report._unit):
        sentence = (report.guarantee or "").removeprefix("in each part, ")
        sentences[re.sub(r"\d[\d.e+-]*", "", sentence)] = sentence
    return "in each part, " + "; or ".join(sentences.values())


def undecided(problem: object, code: str, message: str, **fields: Any) -> Report:
    findings = (Finding(code, message),)
    return Report(verdict=Verdict.UNDECIDED, problem=str(problem), findings=findings, **fields)


def shift_notes(delta: float) -> tuple[str, ...]:
    """A note on what was added to the diagonal of a precomputed kernel, if anything was."""
    note = (
        f"K + delta I is proven positive semi-definite for delta = {delta:.3g}, and K itself is "
        "not. Bounds on the optimum are for K."
    )
    return (note,) if delta else ()


def part_classes(key: object) -> list[str | int | float]:
    """The one or two labels of a part, as JSON values."""
    labels = key if isinstance(key, tuple) else (key,)
    return [label if isinstance(label, str | int | float) else str(label) for label in labels]


def part_name(key: object) -> str:
    if isinstance(key, Member):
        return printable(str(key))
    labels = [f"{label:g}" if isinstance(label, float) else label for label in part_classes(key)]
    return printable(f"class {labels[0]} against {labels[1] if len(labels) == 2 else 'the rest'}")


def _on_objective(objective: Interval, optimum: Interval) -> str:
    theirs, best = objective.midpoint, optimum.midpoint
    both = f"objective {theirs:.8g}, optimum {best:.8g}"
    is_apart = objective.lower > optimum.upper or objective.upper < optimum.lower
    if not is_apart or 0 in optimum or not 0 < abs(best) < math.inf:
        return both
    share = 100 * abs(theirs - best) / abs(best)
    shown = f"{share:,.0f}" if 100 <= share < 1e9 else f"{share:.3g}"
    side = "above" if theirs > best else "below"
    return f"objective {shown}% {side} the optimum ({theirs:.8g} against {best:.8g})"


def json_number(value: object) -> object:
    """JSON has no infinity or NaN, so those become null."""
    return None if isinstance(value, float) and not math.isfinite(value) else value
