"""Array types, named for the numbers that they hold."""

from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from flint import fmpq
    from scipy.sparse import csr_array

Number: TypeAlias = float | Fraction

Exact: TypeAlias = "Number | int | Decimal | fmpq | np.integer"
"""One number, which stands for exactly what it is."""

Floats: TypeAlias = NDArray[np.float64]
Rationals: TypeAlias = NDArray[np.object_]
"""Fractions, or flint's rationals."""

Numbers: TypeAlias = Floats | Rationals
"""Floats or rationals. Either way, each entry stands for exactly the number that it is."""

Indices: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]
Label: TypeAlias = bool | int | Number | Decimal | str | bytes
Labels: TypeAlias = NDArray[Any]
"""An array of any type that holds labels."""

FloatMatrix: TypeAlias = "Floats | csr_array"
Matrix: TypeAlias = "Numbers | csr_array"
"""A row for each point. A sparse matrix holds floats."""
