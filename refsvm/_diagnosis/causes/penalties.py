"""Another penalty on w, or the logistic loss in place of a hinge."""

from collections.abc import Iterator, Sequence

from refsvm._diagnosis.change import Change, restating
from refsvm._diagnosis.fitting import shortest
from refsvm._diagnosis.stationarity import l1_ratios
from refsvm._diagnosis.suspect import Suspect
from refsvm._trusted.formulations import LOSSES

SGD_RATIO = 0.15
"""The default l1_ratio of scikit-learn's SGD estimators."""


def other_penalties(parts: Sequence[Suspect]) -> Iterator[Change]:
    """The two plain ones, a ratio that was read from the wrong end, and the one that fits."""
    lead = parts[0]
    if not hasattr(lead.problem, "penalty") or lead.w is None or lead.is_dual:
        return
    given = float(lead.terms.penalty.l1_ratio)
    usual = dict.fromkeys([0.0, 1.0, *[1 - given, SGD_RATIO] * (0 < given < 1)])
    yield from (_penalty(ratio, is_fitted=False) for ratio in usual if ratio != given)
    fitted = dict.fromkeys(shortest(ratio - 1e-4, ratio + 1e-4) for ratio in l1_ratios(lead))
    for ratio in fitted:
        if 0 < ratio < 1 and ratio not in (given, *usual):
            yield _penalty(ratio, is_fitted=True)


def logistic_or_hinge(parts: Sequence[Suspect]) -> Iterator[Change]:
    given = getattr(parts[0].problem, "loss", None)
    for loss in LOSSES if given in LOSSES else ():
        if (loss == "logistic") != (given == "logistic"):
            name = f"the {loss.replace('_', ' ')} loss"
            yield Change("wrong_loss", name, f"it minimises {name}", restating(loss=loss))


def _penalty(ratio: float, *, is_fitted: bool) -> Change:
    penalty = "l2" if ratio == 0 else "l1" if ratio == 1 else "elasticnet"
    is_mixed = penalty == "elasticnet"
    name = "an elastic net" if is_mixed else f"the {penalty.upper()} penalty"
    return Change(
        "wrong_penalty",
        name,
        f"it solves the problem with {name}{f' of l1_ratio = {ratio:.6g}' * is_mixed}",
        restating(penalty=penalty, l1_ratio=ratio if is_mixed else None),
        is_fitted=is_fitted,
        amount=f"l1_ratio = {ratio:.2g}" * is_mixed,
    )
