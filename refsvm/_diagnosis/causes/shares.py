"""Another nu, or a one-class model on another scale."""

from collections.abc import Iterator, Sequence

import numpy as np

from refsvm._diagnosis.change import Change, restating
from refsvm._diagnosis.fitting import is_usable, shortest
from refsvm._diagnosis.suspect import Suspect
from refsvm._text import apart
from refsvm._trusted.arithmetic.rationals import nearest

DEFAULT = 0.5


def other_shares(parts: Sequence[Suspect]) -> Iterator[Change]:
    lead = parts[0]
    given = lead.setting("nu")
    if given is None:
        return
    found = (nu for part in parts[:3] for nu in _estimates(part, given) if is_usable(nu))
    for nu in dict.fromkeys(shortest(nu * (1 - 1e-6), nu * (1 + 1e-6)) for nu in found):
        if nu != given and nu <= 1:
            times = apart(nu / given, 1, 4)[0]
            remark = (
                "the usual default" if nu == DEFAULT else f"which is {times} times the nu given"
            )
            yield Change(
                "wrong_nu",
                "another nu",
                f"it solves the problem for nu = {nu:.6g}, {remark}",
                restating(nu=nu),
                is_fitted=nu != DEFAULT,
                amount=f"{nu:g}" if nu == DEFAULT else f"{nu / given:.3g} times the one given",
            )
    if not lead.problem._has_y:
        factor = nearest(lead.terms.intercept.total_price)
        yield Change(
            "normalized_alpha",
            "alphas that sum to 1",
            f"its alphas sum to 1, and not to nu n: f is right once multiplied by {factor:.6g}",
            lambda part: part.with_w_times(factor).with_b(part.b * factor),
            is_repair=True,
        )


def _estimates(part: Suspect, given: float) -> Iterator[float]:
    """At an optimum the alphas sum to nu times the costs, and |w|^2 is nu n rho less the slack."""
    terms, cost = part.terms, part.cost
    total = part.price / given
    if part.is_dual:
        # In nu-SVC the largest alpha shows the model's C.
        cap = (part.alpha / cost).max() if terms.is_scale_free else 1
        yield part.alpha.sum() / (cap * total)
    elif not part.problem._has_y:
        yield np.divide(part.norm_squared + terms.loss.total(part.surplus, cost), -part.b * total)
    elif terms.is_scale_free:
        # On a library's scale the margin is 1.
        margins = part.surplus + part.margin
        shares = (cost[margins < 1 + way * part.tol].sum() / total for way in (-1, 1))
        yield shortest(*shares)
    yield DEFAULT
