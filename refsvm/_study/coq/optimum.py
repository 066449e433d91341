"""A certificate of an optimum, or of non-separability, as a question to Coq."""

from dataclasses import replace
from fractions import Fraction

from refsvm._study.coq import problems
from refsvm._study.coq.problems import Form, Space, form_of, problem_of
from refsvm._study.coq.script import OPERATIONS_IN_EXP, Question, Script, listed
from refsvm._study.coq.witnesses import (
    NOTHING,
    Points,
    group_points,
    points_of,
    precision_for,
    table_proof,
    with_margins,
    witness_of,
)
from refsvm._trusted import formulations
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.bounds.witness import Overlap, Witness
from refsvm._trusted.certificates.claim import Claim


def question(claim: Claim) -> Question:
    """Raises OutOfReachError beyond the limits."""
    problem, script = claim.problem, Script()
    columns, (X,) = problems.narrow(problem.X)
    witnesses = [
        each if each.w is None else replace(each, w=each.w[..., columns])
        for each in claim._witnesses
        if isinstance(each, Witness)
    ]
    if isinstance(problem, formulations.CrammerSinger):
        rows = replace(problem._terms, X=X)
        form, features = problems.group_form(rows, problem._is_own.T)
        points = group_points(rows, problem._is_own, witnesses[0])
        space = problems.written_out(script, features)
        part = _exact_part(script, form, space, points, table_proof(script))
        return _asking_exactly(script, claim, [part], rows.objective_scale)

    parts = [replace(part._terms, X=X) for part in problem._singles.values()]
    problems.require_small(parts)
    gram = problem.kernel._admit(X, claim._delta)
    is_lifted = bool(gram.delta) and not claim._is_of_shifted
    space, forms = problems.space_of(script, parts[0], gram, is_lifted), map(form_of, parts)
    if isinstance(overlap := claim._witnesses[0], Overlap):
        points = Points(exact.rationals(overlap.weights), NOTHING, NOTHING)
        part = _exact_part(script, next(forms), space, points, table_proof(script))
        return script.asking(f"check_overlap {' '.join(part)}", "Checker", "Soundness")
    proof = table_proof(script, space.table, gram.delta * is_lifted, len(parts))
    found = [points_of(*each, gram, is_lifted) for each in zip(parts, witnesses, strict=True)]
    scale = parts[0].objective_scale
    if problem._is_rational:
        pairs = zip(forms, found, strict=True)
        written = [_exact_part(script, form, space, points, proof) for form, points in pairs]
        return _asking_exactly(script, claim, written, scale)

    assert claim._claim is not None
    found, margin = with_margins(found, claim._claim, scale, parts[0].loss.is_constraint)
    bits = precision_for(found, margin)
    enclosed = [
        _enclosed_part(script, form, space, points, proof, bits)
        for form, points in zip(forms, found, strict=True)
    ]
    term = f"@check_enclosed (F.PtoP {bits}) {listed(enclosed)} {_ends(script, claim, scale)}"
    return script.asking(term, "IntervalChecker", "IntervalChecker")


def _asking_exactly(
    script: Script, claim: Claim, parts: list[tuple[str, str]], scale: Fraction
) -> Question:
    pairs = listed(f"({problem}, {witness})" for problem, witness in parts)
    term = f"check_optimum {pairs} {_ends(script, claim, scale)}"
    return script.asking(term, "Checker", "Soundness")


def _ends(script: Script, claim: Claim, scale: Fraction) -> str:
    assert claim._claim is not None
    return " ".join(str(script.number(each)) for each in (scale, *claim._claim))


def _exact_part(
    script: Script, form: Form, space: Space, points: Points, proof: dict[str, object]
) -> tuple[str, str]:
    """The names of a `problem` and of its `witness`, once their work is allowed for."""
    problem, given_bits = problem_of(script, form, space)
    witness, alpha_bits, point_bits = witness_of(script, points, proof)
    count = len(form.sign)
    width = space.width or count
    script.spend(count * width * (space.steps + count))
    script.multiply(count * width, space.bits, alpha_bits + point_bits)
    surplus = space.bits + point_bits + given_bits
    script.multiply(count, surplus, surplus)
    if form.kind == "Squared":  # Its dual divides by each cost, and the divisors multiply.
        script.multiply(4 * count, len(set(form.cost)) * given_bits, 2 * alpha_bits + given_bits)
    return problem, witness


def _enclosed_part(
    script: Script, form: Form, space: Space, points: Points, proof: dict[str, object], bits: int
) -> str:
    """A part's problem and witness, with the ends between which Coq is to prove its optimum."""
    count = len(form.sign)
    if space.width:  # Features that are written out are still multiplied exactly.
        problem, witness = _exact_part(script, form, space, points, proof)
    else:
        problem, witness = problem_of(script, form, space)[0], witness_of(script, points, proof)[0]
        used = space.place[form.row[points.alpha != 0]]
        script.enclose_products(space.place.max() + 1, len(set(used)), space.operations, 2, bits)
    script.enclose(count * 4 * OPERATIONS_IN_EXP * (form.kind == "Logistic"), bits)
    return f"({problem}, {witness}, ({script.number(points.lower)}, {script.number(points.upper)}))"
