"""`refsvm verify --coq`: the verdict of a checker that Coq has just proved right."""

import re
from dataclasses import replace
from functools import partial

from refsvm._api.verify import own_report
from refsvm._errors import UndecidedError
from refsvm._io.report import Finding, Report, undecided
from refsvm._study.coq import optimum, problems, verdicts
from refsvm._study.coq.running import Coq, CoqError
from refsvm._study.coq.script import Question
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.rationals import round_down, round_up
from refsvm._trusted.certificates.claims import Claim, OptimumClaim, OverlapClaim, UnsupportedError
from refsvm._trusted.certificates.verdicts import VerdictClaim
from refsvm._trusted.interval import Interval
from refsvm._trusted.verdict import Verdict

_CHECKED = "checked by Coq {}, with a checker that it proved sound in this run"


def verified_by_coq(claim: Claim, coq: Coq) -> Report:
    """Coq proves the checker's soundness from the equations as they are now, and runs it."""
    try:
        name = problems.not_covered(claim)
        if not name and isinstance(claim, VerdictClaim):
            name = verdicts.not_covered(claim)
        if name:
            return _out_of_scope(claim, f"Coq's checker does not take {name}.")
        if isinstance(claim, VerdictClaim):
            return _of_verdict(claim, coq)
        assert isinstance(claim, OptimumClaim | OverlapClaim)
        return _of_optimum(claim, coq)
    except UndecidedError as error:
        return _undecided(claim, "not_mercer", str(error))
    except OutOfReachError as error:
        return _out_of_scope(claim, f"This is beyond Coq's checker: {error}.")
    except CoqError as error:
        return _undecided(claim, "not_run", str(error))


def _of_optimum(claim: OptimumClaim | OverlapClaim, coq: Coq) -> Report:
    asked = optimum.question(claim)
    if claim.is_of_shifted:
        _is_proven(claim)  # It is undecided where a claim about K + delta I would mislead about K.
    (answer,) = _answers(asked, coq)
    if answer == "NotMercer":
        message = "Coq did not accept the proof that the kernel is positive semi-definite."
        return _undecided(claim, "not_mercer", message)
    notes = (_CHECKED.format(coq.version),)
    report = partial(Report, problem=str(claim.problem), rule="certificate", notes=notes)
    if answer == "Accepted":
        ends = Interval(claim.lower, claim.upper) if isinstance(claim, OptimumClaim) else None
        return report(verdict=Verdict.PASS, optimum=ends)
    if not claim.problem._is_rational and _is_proven(claim):
        return _out_of_scope(claim, "The claim is too close to its bounds for Coq's intervals.")
    return report(verdict=Verdict.FAIL, findings=(_refusal(claim, answer),))


def _is_proven(claim: Claim) -> bool:
    try:
        claim.prove()
    except UnsupportedError:
        return False
    return True


def _of_verdict(claim: VerdictClaim, coq: Coq) -> Report:
    """refsvm's own checker goes first, since it holds the stated numbers to the rule's."""
    own = own_report(claim)
    if own.verdict != Verdict.PASS:
        return own
    for bits in verdicts.PRECISIONS:
        asked, meaning = verdicts.question(claim, bits)
        if set(_answers(asked, coq)) == {"Accepted"}:
            return replace(own, notes=(*own.notes, f"{_CHECKED.format(coq.version)}: {meaning}"))
    message = "Coq does not confirm it: it is too close, or rests on a constraint that Coq lacks."
    return _out_of_scope(claim, message)


def _answers(asked: Question, coq: Coq) -> list[str]:
    printed, _ = coq.compile(coq.add(asked.text), asked.soundness)
    (value,) = re.findall(r"=([^:=]*): (?:list )?verdict", printed)
    return re.findall(r"\w+", value)


def _refusal(claim: Claim, answer: str) -> Finding:
    if not isinstance(claim, OptimumClaim):
        return Finding("unsupported_claim", "the weights do not give the two classes the same mean")
    ends = {
        "LowerUnproven": ("lower", round_down(claim.lower)),
        "UpperUnproven": ("upper", round_up(claim.upper)),
    }
    end, claimed = ends[answer]
    message = f"the {end} bound {claimed!r} is claimed, and the witness does not prove it"
    return Finding("unsupported_claim", message, value=claimed)


def _undecided(claim: Claim, code: str, message: str) -> Report:
    return undecided(claim.problem, code, message, rule="certificate")


def _out_of_scope(claim: Claim, why: str) -> Report:
    return _undecided(
        claim, "out_of_scope", f"{why} Without --coq, refsvm's own checker can try it."
    )
