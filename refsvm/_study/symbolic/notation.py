"""The lecture's symbols, for n points with D features, and the few phrases that proofs share."""

from refsvm._study.symbolic.arrays import Array, symbol
from refsvm._study.symbolic.tree import Axis
from refsvm.equations import Program

POINTS = Axis("n", "ijkh")
FEATURES = Axis("D", "lrh", spatial=True)
LIFTED = Axis("M", "mr", spatial=True)  # These are the features of a map phi, not those of x.
CLASSES = Axis("K", "kh")

X = symbol("x", POINTS, FEATURES)
y = symbol("y", POINTS, kind="sign")
x = symbol("x", FEATURES)
w = symbol("w", FEATURES)
b = symbol("b")
alpha = symbol("α", POINTS)
xi = symbol("ξ", POINTS)
C = symbol("C")
gram = X @ X.T

# The general form: term i has the features of its point, a sign, a target and a cost.
phi = symbol("φ(x{}){}", POINTS, FEATURES)
sign = symbol("s", POINTS, kind="sign")
target = symbol("t", POINTS)
cost = symbol("C", POINTS)


def feasible(program: Program) -> list[Array]:
    """The constraints of a problem, as facts."""
    inequalities = [residual >= 0 for residual in program.at_least_zero]
    return inequalities + [residual == 0 for residual in program.zero]


def no_better(program: Program, value: Array, other: Array) -> Array:
    """The fact that a value of the problem's objective is no improvement on another."""
    return value >= other if program.sense == "min" else value <= other


def squared_norm(vector: Array) -> Array:
    return vector @ vector
