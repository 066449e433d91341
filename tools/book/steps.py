"""A claim and its checked steps, as Markdown."""

import re
from collections.abc import Iterable, Iterator, Sequence
from string import ascii_lowercase

from refsvm._study.plain_maths import plain_maths
from refsvm._study.proof import Reason, Step
from refsvm._study.prove import Claim, Status
from refsvm._study.symbolic.printing import Statement, statement

STATUSES = {
    Status.PROVED: (
        "proved",
        "The machine checked every step, for any number of points and features",
    ),
    Status.FIXED_SIZE: ("checked at a fixed size", "It checked the stated data or sizes, exactly"),
    Status.CITED: (
        "cited",
        "One step is a known theorem, which the steps take on trust. Coq may prove it",
    ),
    Status.DEFINITION: ("a definition", "There is nothing to prove. Exact values pin it down"),
}
REASONS = {
    Reason.ASSUMED: ("given", "A hypothesis"),
    Reason.DEFINED: ("definition", "It gives something a name"),
    Reason.ALGEBRA: ("algebra", "SymPy brings both sides to the same normal form"),
    Reason.Z3: ("deduced", "The Z3 solver derives it from the steps before"),
    Reason.SUMMED: ("term by term", "It holds for each term of a sum, and so for the sum"),
    Reason.INDUCTION: ("induction", "It holds for 0, and passes from each number to the next"),
    Reason.SPECIAL_CASE: ("special case", "A value is put into what holds for all values"),
    Reason.COMPUTED: ("computed", "Exact arithmetic on the stated data"),
    Reason.CITED: ("cited, not checked", "A known theorem"),
}
LINE = 64
"""The characters of plain text that a formula may have before it is set on two lines."""
_INDENT = r"\qquad {}"


def derivation(claim: Claim) -> Iterator[str]:
    """The paragraphs of one claim."""
    yield f"### {heading_of(claim.id)}"
    yield escaped(claim.statement)
    yield f"Status: **{STATUSES[claim.status][0]}** (`{claim.id}`). {_checked_by(claim)}"
    count = len(claim.steps)
    yield from folded(f"The {count} steps" if count > 1 else "The step", _steps(claim.steps))


def _checked_by(claim: Claim) -> str:
    words = f"The steps are checked by {' and '.join(claim.tools)}"
    words += ", but for one that is cited." if claim.citations else "."
    if not claim.theorems:
        return words
    names = " and ".join(f"`{name}`" for name in claim.theorems)
    how = "all of it, citing nothing" if claim.citations else "it too"
    return f"{words} [Coq proves {how}](../proofs/coq/Theorems.v), as {names}."


def folded(summary: str, paragraphs: Iterable[str]) -> Iterator[str]:
    yield f"<details>\n<summary>{summary}</summary>"
    yield from paragraphs
    yield "</details>"


def _steps(steps: Sequence[Step]) -> Iterator[str]:
    for number, step in zip(_numbers(steps), steps, strict=True):
        yield f"**{number}.** {escaped(step.description)} *({REASONS[step.reason][0]})*"
        if step.facts:
            # In a folded section, GitHub typesets only what is written inline.
            yield rf"$`\displaystyle {' '.join(_formula(step).split())}`$"


def heading_of(name: str) -> str:
    """The id of a claim, or the name of a test, as a sentence."""
    proper = ("Lagrangian", "KKT", "RBF", "Mercer", "Gram", "PSD", "SMO", "SVM")
    spelt = {word.lower(): word for word in proper} | {"phi": "φ", "alpha": "α", "c": "C"}
    words = [spelt.get(word, word) for word in re.split("[-_]", name)]
    words = [f"({word})" if word.isdecimal() and 2 < int(word) <= 34 else word for word in words]
    text = " ".join(words).replace("one vs rest", "one-vs-rest").replace("non ", "non-")
    text = text.replace("cross validation", "cross-validation")
    return text[0].upper() + text[1:] if len(words[0]) > 1 or words[0] == "a" else text


def escaped(text: str) -> str:
    """Plain text that Markdown leaves as it is, with its signs written as in the formulas."""
    text = re.sub(r"\|([whzv]\b[^|]*)\|", r"‖\1‖", text).replace("·", "ᵀ")
    text = re.sub(r"(?<![\w)])-", "−", text)
    return re.sub(r"[\\*_`$\[\]]", r"\\\g<0>", text)


def _numbers(steps: Sequence[Step]) -> Iterator[str]:
    """1, 2, 3, 3a, 3b, 4: the steps inside a case hang on the step that opens it."""
    number = inner = 0
    for step in steps:
        number, inner = (number, inner + 1) if step.depth else (number + 1, 0)
        yield f"{number}{ascii_lowercase[inner - 1] if inner else ''}"


def _formula(step: Step) -> str:
    first, *rest = map(statement, step.facts)
    if step.continues:
        rows = _wrapped(rf"\cdots {first.relation} {first.right}")
    elif not rest and first.left == first.right:
        rows = _wrapped(first.left)
    else:
        rows = _rows(first)
        for each in rest:
            together = rf"{rows[-1]}, \qquad {each.latex}"
            is_room = _fits(together) and not rows[-1].startswith((r"\quad", _INDENT))
            rows[-1:] = [together] if is_room else [rows[-1], *_rows(each)]
    if len(rows) == 1:
        return rows[0]
    return "\\begin{aligned}\n" + " \\\\\n".join(f"& {row}" for row in rows) + "\n\\end{aligned}"


def _rows(stated: Statement) -> list[str]:
    if _fits(stated.latex) or len(plain_maths(stated.left)) < LINE / 5:
        return _wrapped(stated.latex)
    right = rf"\quad {stated.relation} {stated.right}"
    return [*_wrapped(stated.left), *_wrapped(right)]


def _wrapped(latex: str) -> list[str]:
    """Lines that fit, broken before a + or a - that is in no bracket."""
    signs = (found.start() for found in re.finditer(" [-+] ", latex))
    cuts = [k for k in signs if _is_closed(latex[:k]) and _fits(latex[:k])]
    if _fits(latex) or not cuts or cuts[-1] < len(_INDENT) + 1:
        return [latex]
    return [latex[: cuts[-1]], *_wrapped(_INDENT + latex[cuts[-1] :])]


def _is_closed(latex: str) -> bool:
    brackets = sum(map(latex.count, "({")) - sum(map(latex.count, ")}"))
    return brackets == 0 and latex.count(r"\Vert") % 2 == latex.count(r"\vert") % 2 == 0


def _fits(latex: str) -> bool:
    return len(plain_maths(latex)) <= LINE
