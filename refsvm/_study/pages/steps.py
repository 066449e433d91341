"""A claim and its checked steps, as Markdown."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from refsvm._study.claims import Claim, Reason, Statement, Status, Step
from refsvm._study.pages.plain_maths import plain_maths

STATUSES = {
    Status.PROVED: (
        "proved",
        "The machine checked every step, for any number of points and features",
    ),
    Status.FIXED_SIZE: ("checked at a fixed size", "It checked the stated data or sizes, exactly"),
    Status.CITED: ("cited", "One step is a known theorem, taken on trust. The rest is checked"),
    Status.DEFINITION: ("a definition", "There is nothing to prove. Exact values pin it down"),
}
REASONS = {
    Reason.ASSUMED: ("given", "A hypothesis"),
    Reason.DEFINED: ("definition", "It gives something a name"),
    Reason.ALGEBRA: ("algebra", "SymPy brings both sides to the same normal form"),
    Reason.Z3: ("deduced", "The Z3 solver derives it from the steps before"),
    Reason.SUMMED: ("term by term", "It holds for each term of a sum, and so for the sum"),
    Reason.COMPUTED: ("computed", "Exact arithmetic on the stated data"),
    Reason.CITED: ("cited, not checked", "A known theorem"),
}
LINE = 64
"""The characters of plain text that a formula may have before it is set on two lines."""


def derivation(claim: Claim) -> Iterator[str]:
    """The paragraphs of one claim."""
    yield f"### {heading_of(claim.id)}"
    yield escaped(claim.statement)
    yield f"Status: **{STATUSES[claim.status][0]}** (`{claim.id}`)."
    for number, step in zip(_numbers(claim.steps), claim.steps, strict=True):
        yield f"**{number}.** {escaped(step.description)} *({REASONS[step.reason][0]})*"
        if step.statements:
            yield f"```math\n{_formula(step)}\n```"


def heading_of(name: str) -> str:
    """The id of a claim, or the name of a test, as a sentence."""
    proper = ("Lagrangian", "KKT", "RBF", "Mercer", "Gram", "PSD", "SVM")
    spelt = {word.lower(): word for word in proper} | {"phi": "φ", "alpha": "α", "c": "C"}
    words = [spelt.get(word, word) for word in re.split("[-_]", name)]
    words = [f"({word})" if word.isdecimal() and 2 < int(word) <= 34 else word for word in words]
    text = " ".join(words).replace("one vs rest", "one-vs-rest").replace("non ", "non-")
    return text[0].upper() + text[1:] if len(words[0]) > 1 or words[0] == "a" else text


def escaped(text: str) -> str:
    """Plain text that Markdown leaves as it is, with lengths written as the formulas write them."""
    text = re.sub(r"\|([whzv]\b[^|]*)\|", r"‖\1‖", text)
    return re.sub(r"[\\*_`$\[\]]", r"\\\g<0>", text)


def _numbers(steps: Sequence[Step]) -> Iterator[str]:
    """1, 2, 3, 3a, 3b, 4: the steps inside a case hang on the step that opens it."""
    number = inner = previous_depth = 0
    for step in steps:
        if step.depth and previous_depth and step.reason != Reason.ASSUMED:
            yield f"{number}{ascii_lowercase[inner]}"
            inner += 1
        else:
            number, inner = number + 1, 0
            yield str(number)
        previous_depth = step.depth


def _formula(step: Step) -> str:
    first, *rest = statements = step.statements
    if step.continues:
        return rf"\cdots {first.relation.latex} {first.right.latex}"
    if not rest and first.left == first.right:
        return first.left.latex
    together = r", \qquad ".join(each.latex for each in statements)
    if len(plain_maths(together)) <= LINE:
        return together
    rows = [row for each in statements for row in _rows(each)]
    return "\\begin{aligned}\n" + " \\\\\n".join(f"& {row}" for row in rows) + "\n\\end{aligned}"


def _rows(statement: Statement) -> list[str]:
    if len(statement.text) <= LINE or len(statement.left.text) < LINE / 5:
        return [statement.latex]
    return [statement.left.latex, rf"\qquad {statement.relation.latex} {statement.right.latex}"]
