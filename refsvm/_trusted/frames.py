"""The columns of a data frame, which are matched by name."""

from collections import Counter
from typing import Any, TypeAlias

from refsvm._errors import InputError
from refsvm._text import quoted

Names: TypeAlias = tuple[str, ...] | None


def names_of(X: Any) -> Names:
    """The names of X's columns, if it is a frame and all of them are text."""
    names = tuple(getattr(X, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def by_name(X: Any, wanted: Names) -> Any:
    """The wanted columns in their order, where both sides have names. Others are left out."""
    names = names_of(X)
    if wanted is None or names in (None, wanted):
        return X
    found, needed = Counter(names), Counter(wanted)
    for name in wanted:
        if found[name] != 1 or needed[name] != 1:
            raise InputError(
                f"X has {found[name]} columns named {quoted(name)}, and the training data had "
                f"{needed[name]}. Name the columns as in training, or pass an array."
            )
    return X[list(wanted)]
