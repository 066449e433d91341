"""The ways to a witness in floats, one in each file. docs/performance.md has a map."""

from refsvm._solvers.routes.composite import CompositeRoute
from refsvm._solvers.routes.general import GeneralRoute
from refsvm._solvers.routes.gram import GramRoute
from refsvm._solvers.routes.kernel import KernelRoute
from refsvm._solvers.routes.linear import LinearRoute
from refsvm._solvers.routes.route import Route
from refsvm._trusted.formulations.terms import Terms
from refsvm._trusted.kernels import Gram

ROUTES: tuple[type[Route], ...] = (
    LinearRoute,
    KernelRoute,
    GramRoute,
    CompositeRoute,
    GeneralRoute,
)
"""The first that accepts a problem takes it."""


def route_for(terms: Terms, gram: Gram) -> Route:
    return next(route for route in ROUTES if route.accepts(terms))(terms, gram)
