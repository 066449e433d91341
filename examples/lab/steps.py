"""The four functions of an SVM that are yours to write. README.md says how to test them.

`alpha` and `y` are numpy arrays with an entry for each training point, and `y` holds -1 and 1.
`gram[i, j]` is the dot product, or the kernel, of points i and j.
"""

import numpy as np


def margins(alpha: np.ndarray, b: float, y: np.ndarray, gram: np.ndarray) -> np.ndarray:
    """The margin y f(x) of every training point, with the f of (30)."""
    raise NotImplementedError("write margins: see `refsvm explain 30`")


def dual(alpha: np.ndarray, y: np.ndarray, gram: np.ndarray) -> float:
    """The dual objective (27)."""
    raise NotImplementedError("write dual: see `refsvm explain 27`")


def smo_step(alpha: np.ndarray, y: np.ndarray, gram: np.ndarray, C: float) -> np.ndarray:
    """New multipliers: two of them moved so that (27) rises, and (28) and (29) still hold."""
    raise NotImplementedError("write smo_step: see `refsvm explain smo`")


def intercept(alpha: np.ndarray, y: np.ndarray, gram: np.ndarray, C: float) -> float:
    """An optimal b, if alpha is optimal. It is called for other alpha too, and must be finite."""
    raise NotImplementedError("write intercept: see `refsvm explain 30`")
