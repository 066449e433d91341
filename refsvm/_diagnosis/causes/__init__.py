"""The sources of explanations. To teach refsvm another cause, write one and list it here.

A source gets the parts of a failed check, the worst first, and yields changes that may explain it.
It yields none for a problem that it knows nothing about. It need not be right: all is checked.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

from refsvm._diagnosis.causes.costs import other_costs
from refsvm._diagnosis.causes.features import rescalings, scaled_features, shifted_features
from refsvm._diagnosis.causes.formulation import other_intercepts, other_losses, other_tubes
from refsvm._diagnosis.causes.intercept import other_b
from refsvm._diagnosis.causes.kernels import fitted_gamma, other_kernels
from refsvm._diagnosis.causes.layout import lost_features, off_by_one, other_row_orders
from refsvm._diagnosis.causes.penalties import logistic_or_hinge, other_penalties
from refsvm._diagnosis.causes.rounding import rounded_kernel
from refsvm._diagnosis.causes.shares import other_shares
from refsvm._diagnosis.causes.signs import lost_signs, scaled_w
from refsvm._diagnosis.causes.targets import other_targets
from refsvm._diagnosis.causes.weights import fitted_class_weights, lost_rows, other_weights
from refsvm._diagnosis.change import Change
from refsvm._diagnosis.suspect import Suspect

Source: TypeAlias = Callable[[Sequence[Suspect]], Iterator[Change]]

CONVENTIONS: tuple[Source, ...] = (
    *(lost_signs, other_losses, other_intercepts, other_weights),
    *(fitted_gamma, other_kernels, other_costs, other_shares, other_tubes),
)
"""What libraries differ in. In a pair, the second change comes from a later source."""

SLIPS: tuple[Source, ...] = (
    *(lost_signs, other_row_orders, off_by_one, rescalings, lost_features),
    *(other_targets, scaled_features, other_costs, other_b),
)
"""What goes wrong in a port or an export. They pair up in the same way."""

QUICK: tuple[Source, ...] = (
    *(source for source in CONVENTIONS if source is not fitted_gamma),
    *(other_penalties, logistic_or_hinge, rounded_kernel, rescalings, other_b),
)
"""Tried first. Where one of these fits exactly, the others are not tried."""

OTHERS: tuple[Source, ...] = (
    *(source for source in SLIPS if source not in QUICK),
    *(fitted_gamma, fitted_class_weights, shifted_features, scaled_w, lost_rows),
)
