"""The lecture as pure functions.

They follow Xiaojin Zhu, "Support Vector Machines" (CS769, 2010). Each runs unchanged on NumPy
arrays of floats, of Arb balls and, where its result is rational, of fractions; `refsvm prove` runs
the same functions on arrays of symbolic size. A constraint returns its residual.

`FUNCTIONS[13]` holds the functions of equation (13).
"""

from refsvm.equations._table import FUNCTIONS
from refsvm.equations.general import *  # noqa: F403
from refsvm.equations.numbered import *  # noqa: F403
from refsvm.equations.numbered import Program

# A function is public exactly when `@equation` has entered it in the table.
__all__ = ["FUNCTIONS", "Program"]
__all__ += sorted({each.__name__ for functions in FUNCTIONS.values() for each in functions})
