"""Arguments that several proof scripts need. The scripts ship as data, so cannot share them."""

from typing import Any

from refsvm._study.proof import Proof


def cauchy_schwarz(p: Proof, u: Any, v: Any) -> None:
    """Show that (u·v)² ≤ |u|² |v|², for any two vectors."""
    crossed = u[:, None] * v[None, :] - v[:, None] * u[None, :]
    p.squares("Squared lengths are not negative.", u, v)
    p.squares("Nor is this sum of squares, over all pairs of coordinates.", crossed)
    p.show("Multiply it out, and halve it.", (u @ v) ** 2 <= (u @ u) * (v @ v))
