"""Labels as a table or a runtime spells them, matched to the classes of a model."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from refsvm._io.cells import TRUTHS, plain_number
from refsvm._text import label_text, listed, quoted
from refsvm._trusted.arithmetic.arrays import Indices, Labels

Label: TypeAlias = float | str


def spelled(label: object) -> str:
    """The same text for 1, 1.0, "1" and True, since runtimes return different types."""
    label = label.item() if isinstance(label, np.generic) else label
    if isinstance(label, bytes):
        return label.decode(errors="replace")
    return label_text(int(label) if isinstance(label, bool) else label)


def shown(labels: Sequence[Label]) -> str:
    return listed([quoted(x) if isinstance(x, str) else spelled(x) for x in labels], 5)


def places_of(labels: Sequence[object], classes: Sequence[Label]) -> Indices:
    """The place of each label among the classes, or -1.

    A label that is spelled as no class is, such as "1.0" or "TRUE", is matched by its value.
    """
    names = list(map(spelled, classes))
    by_value = {_value(name): place for place, name in enumerate(names)}
    by_value = by_value if len(by_value) == len(names) else {}
    by_name = {name: place for place, name in enumerate(names)}
    found = [by_name.get(x, by_value.get(_value(x), -1)) for x in map(spelled, labels)]
    return np.array(found, dtype=np.intp)


def renaming(
    y: Labels, classes: Sequence[Label], predict: Callable[[], Labels]
) -> tuple[dict[Label, Label], str]:
    """The class that each label in y stands for, and a note if that took the model's predictions.

    Labels that stand for no class are left out. Words go with numbers in rising order, as encoders
    pair them, but only if the model then gives each class to a greater share of its own rows than
    of any other's. A rare class need not get most of its rows.
    """
    labels, group = np.unique(y, return_inverse=True)
    names, classes = labels.tolist(), sorted(classes)
    places = places_of(names, classes)
    is_encoded = isinstance(names[0], str) != isinstance(classes[0], str)
    if is_encoded and len(names) == len(classes) and (places < 0).any():
        shares = np.zeros((len(names), len(names)))
        np.add.at(shares, (group, places_of(predict().tolist(), classes)), 1)
        shares /= shares.sum(axis=1, keepdims=True)
        if ((shares >= shares.diagonal()).sum(axis=0) == 1).all():
            note = f"the labels {shown(names)} are read as the model's classes {shown(classes)}"
            return dict(zip(names, classes, strict=True)), note
    known = {name: classes[k] for name, k in zip(names, places, strict=True) if k >= 0}
    return known if len(set(known.values())) == len(known) else {}, ""


def _value(name: str) -> Label:
    number = TRUTHS.get(name.lower(), plain_number(name))
    return name if number is None else number
