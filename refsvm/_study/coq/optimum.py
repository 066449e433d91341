"""A certificate of an optimum, or of non-separability, as a question to Coq."""

from dataclasses import replace

from refsvm._study.coq import problems
from refsvm._study.coq.problems import Form, Space, form_of, problem_of
from refsvm._study.coq.script import OPERATIONS_IN_EXP, Question, Script, listed
from refsvm._study.coq.witnesses import (
    Fields,
    Points,
    points_of,
    table_proof,
    with_margins,
    witness_of,
)
from refsvm._trusted.arithmetic import rationals as exact
from refsvm._trusted.certificates.claims import OptimumClaim, OverlapClaim
from refsvm._trusted.formulations import CrammerSinger


def question(claim: OptimumClaim | OverlapClaim) -> Question:
    """Raises OutOfReachError beyond the limits."""
    script, (columns, (X,)) = Script(), problems.narrow(claim.problem.X)
    parts = [replace(terms, X=X) for terms in claim.terms]
    lift = 0.0 if claim.is_of_shifted else claim.delta
    if isinstance(claim.problem, CrammerSinger):
        form, features = problems.group_form(parts[0], claim.problem._is_own.T)
        gram, space, forms = claim.gram(), problems.written_out(script, features), [form]
    else:
        problems.require_small(parts)
        gram, forms = claim.gram(), list(map(form_of, parts))
        space = problems.space_of(script, parts[0], gram, lift)
    if isinstance(claim, OverlapClaim):
        points = Points(exact.rationals(claim.overlap.weights))
        part = _exact_part(script, forms[0], space, points, table_proof(script))
        return script.asking(f"check_overlap {' '.join(part)}", "Checker", "Soundness")

    proof = table_proof(script, space.table, lift, len(parts))
    kept = (x if x.w is None else replace(x, w=x.w[..., columns]) for x in claim.witnesses)
    found = [points_of(*each, gram, lift) for each in zip(parts, kept, strict=True)]
    claimed = parts[0].objective_scale, claim.lower, claim.upper
    ends = " ".join(str(script.number(each)) for each in claimed)
    if claim.problem._is_rational:
        names = (_exact_part(script, f, space, p, proof) for f, p in zip(forms, found, strict=True))
        pairs = listed(f"({problem}, {witness})" for problem, witness in names)
        return script.asking(f"check_optimum {pairs} {ends}", "Checker", "Soundness")
    found, bits = with_margins(found, claim)
    enclosed = listed(
        _enclosed_part(script, form, space, points, proof, bits)
        for form, points in zip(forms, found, strict=True)
    )
    term = f"@check_enclosed (F.PtoP {bits}) {enclosed} {ends}"
    return script.asking(term, "IntervalChecker", "IntervalChecker")


def _exact_part(
    script: Script, form: Form, space: Space, points: Points, proof: Fields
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
    script: Script, form: Form, space: Space, points: Points, proof: Fields, bits: int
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
