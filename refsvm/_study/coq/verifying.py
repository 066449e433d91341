"""`refsvm verify --coq`: the verdict of a checker that Coq has just proved right."""

import re

from refsvm._errors import UndecidedError
from refsvm._io.report import Finding, Report, undecided
from refsvm._study.coq.optimum import question
from refsvm._study.coq.problems import not_covered
from refsvm._study.coq.running import Coq, CoqError
from refsvm._trusted.arithmetic.bounds import OutOfReachError
from refsvm._trusted.arithmetic.rationals import round_down, round_up
from refsvm._trusted.certificates.claim import Claim
from refsvm._trusted.certificates.proving import prove
from refsvm._trusted.interval import Interval
from refsvm._trusted.verdict import Verdict

_WITHOUT = "Without --coq, refsvm's own checker can try it."


def verified_by_coq(claim: Claim, coq: Coq) -> Report:
    """Coq proves the checker's soundness from the equations as they are now, and runs it."""
    if name := not_covered(claim.problem):
        return _undecided(claim, "out_of_scope", f"Coq's checker does not take {name}. {_WITHOUT}")
    try:
        asked = question(claim)
        if claim._is_of_shifted:
            prove(claim)  # It is undecided where a claim about K + delta I would mislead about K.
        printed, _ = coq.compile(coq.add(asked.text), asked.soundness)
    except UndecidedError as error:
        return _undecided(claim, "not_mercer", str(error))
    except OutOfReachError as error:
        return _undecided(
            claim, "out_of_scope", f"This is beyond Coq's checker: {error}. {_WITHOUT}"
        )
    except CoqError as error:
        return _undecided(claim, "not_run", str(error))
    (answer,) = re.findall(r"= (\w+)\s+: verdict", printed)
    if answer == "NotMercer":
        message = "Coq did not accept the proof that the kernel is positive semi-definite."
        return _undecided(claim, "not_mercer", message)
    is_accepted = answer == "Accepted"
    if not (is_accepted or claim.problem._is_rational) and prove(claim).verdict is Verdict.PASS:
        message = f"The claim is too close to its bounds for Coq's intervals. {_WITHOUT}"
        return _undecided(claim, "out_of_scope", message)
    return Report(
        verdict=Verdict.PASS if is_accepted else Verdict.FAIL,
        problem=str(claim.problem),
        rule="certificate",
        findings=() if is_accepted else (_refusal(claim, answer),),
        optimum=Interval(*claim._claim) if is_accepted and claim._claim else None,
        notes=(f"checked by Coq {coq.version}, with a checker that it proved sound in this run",),
    )


def _refusal(claim: Claim, answer: str) -> Finding:
    if claim._claim is None:
        return Finding("unsupported_claim", "the weights do not give the two classes the same mean")
    lower, upper = claim._claim
    ends = {
        "LowerUnproven": ("lower", round_down(lower)),
        "UpperUnproven": ("upper", round_up(upper)),
    }
    end, claimed = ends[answer]
    message = f"the {end} bound {claimed!r} is claimed, and the witness does not prove it"
    return Finding("unsupported_claim", message, value=claimed)


def _undecided(claim: Claim, code: str, message: str) -> Report:
    return undecided(claim.problem, code, message, rule="certificate")
