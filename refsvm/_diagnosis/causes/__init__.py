"""The sources of causes. To teach refsvm another cause, write one and list it here.

A source gets the part of a model that fails worst, and yields changes that may explain it. It
yields none for a problem that it knows nothing about. It need not be right: all is checked.
"""

from collections.abc import Callable, Iterator
from typing import TypeAlias

from refsvm._diagnosis.causes import costs, data, export, formulation
from refsvm._diagnosis.change import Change
from refsvm._diagnosis.fit import Fit

Source: TypeAlias = Callable[[Fit], Iterator[Change]]

# fmt: off
ROUNDS: list[list[Source]] = [
    [export.lost_signs, export.class_order, formulation.other_losses, formulation.other_tubes,
     formulation.other_intercepts, formulation.other_penalties, formulation.one_vs_rest,
     costs.other_weights, costs.other_costs, costs.other_nu, formulation.rounded_kernel],
    [formulation.other_kernels, data.rescalings, export.rounded_numbers, export.other_b],
    [export.row_orders, export.off_by_one, data.lost_rows, export.scaled_w, data.lost_features,
     data.other_targets, data.scaled_features, data.shifted_features, formulation.fitted_gamma,
     costs.fitted_class_weights, costs.searched_cost],
]
"""The commonest and cheapest come first. A change that fits exactly ends the search."""

CONVENTIONS: list[Source] = [
    export.lost_signs, formulation.other_losses, formulation.other_intercepts, costs.other_weights,
    costs.shown_cost, formulation.fitted_gamma, formulation.other_kernels, costs.other_costs,
    costs.other_nu, formulation.other_tubes,
]
"""These are what libraries differ in. In a pair, the second change comes from a later source."""

SLIPS: list[Source] = [
    export.lost_signs, export.row_orders, export.off_by_one, data.rescalings, data.lost_features,
    data.other_targets, data.scaled_features, costs.other_costs, export.other_b,
]
"""These are what goes wrong in a port or an export. They pair up in the same way."""
