"""The scoreboard's rows for the suite `family`. Run alone, it prints them."""

from collections.abc import Iterator
from functools import partial
from importlib.metadata import version
from typing import Any

import numpy as np
from scoreboard_trainers import Message, libsvm

from refsvm._conformance.judging import attempt
from refsvm._conformance.suites import cases_of
from refsvm._conformance.trainers import trainer_of

HEADING = """\
## The other formulations

These are the verdicts on `family`, without the second opinion below.

| Trainer | Version | Passes | Does not pass |
|---|---|---|---|"""


def liblinear_one_class(request: Message) -> Message:
    from liblinear.liblinearutil import train

    model = train(request["y"], request["X"], f"-q -s 21 -e 1e-6 -n {request['nu']}")
    return {"w": np.array(model.w[: model.nr_feature]), "b": -model.rho}


def liblinear_classifier(solver: int, request: Message) -> Message:
    from liblinear.liblinearutil import train

    model = train(request["y"], request["X"], f"-q -s {solver} -B 1 -e 1e-6 -c {request['C']}")
    w, b = model.get_decfun()
    return {"w": w, "b": b}


def liblinear_crammer_singer(request: Message) -> Message:
    from liblinear.liblinearutil import train

    model = train(request["y"], request["X"], f"-q -s 4 -B 1 -e 1e-6 -c {request['C']}")
    table = np.reshape(model.w[: (model.nr_feature + 1) * model.nr_class], (-1, model.nr_class))
    table = table.T[np.argsort(model.get_labels())]
    return {"w": table[:, :-1], "b": table[:, -1]}


def trainers() -> Iterator[tuple[str, str, Any, dict[str, Any]]]:
    """A name, a package, a trainer, and what it declares."""
    import sklearn.svm
    import sklearnex.svm
    from sklearn.linear_model import LogisticRegression

    for name in ("NuSVC", "NuSVR", "OneClassSVM"):
        yield f"scikit-learn `{name}`", "scikit-learn", getattr(sklearn.svm, name)(), {}
    for name in ("NuSVC", "NuSVR"):
        yield f"oneDAL `{name}`", "scikit-learn-intelex", getattr(sklearnex.svm, name)(), {}
    for flag, task in enumerate(["", "nu_classification", "one_class", "", "nu_regression"]):
        if task:
            yield f"LIBSVM `-s {flag}`", "libsvm-official", libsvm()[1], {"tasks": [task]}
    joint = sklearn.svm.LinearSVC(multi_class="crammer_singer")
    yield "scikit-learn `LinearSVC`, Crammer-Singer", "scikit-learn", joint, {}
    declared = {"tasks": ["crammer_singer"], "kernels": ["linear"], "intercept": "penalized"}
    yield "LIBLINEAR `-s 4 -B 1 -e 1e-6`", "liblinear-official", liblinear_crammer_singer, declared
    declared = {"tasks": ["one_class"], "kernels": ["linear"]}
    yield "LIBLINEAR `-s 21 -e 1e-6`", "liblinear-official", liblinear_one_class, declared
    yield "scikit-learn `LinearSVC`, L1", "scikit-learn", sklearn.svm.LinearSVC(penalty="l1"), {}
    yield "scikit-learn `LogisticRegression`", "scikit-learn", LogisticRegression(), {}
    for solver in (0, 5, 6, 7):
        form = {
            "loss": "squared_hinge" if solver == 5 else "logistic",
            "penalty": "l1" if solver in (5, 6) else "l2",
            "intercept": "penalized",
            "kernels": ["linear"],
        }
        name = f"LIBLINEAR `-s {solver} -B 1 -e 1e-6`"
        yield name, "liblinear-official", partial(liblinear_classifier, solver), form


def section() -> Iterator[str]:
    yield HEADING
    for name, package, given, declared in trainers():
        trainer = trainer_of(given, declared, 20)
        outcomes = (attempt(trainer, case) for case in cases_of("family"))
        asked = [each for each in outcomes if each.was_asked]
        others = [f"`{each.case.id}` ({each.code})" for each in asked if each.code]
        passes = f"{len(asked) - len(others)} of {len(asked)}"
        yield f"| {name} | {version(package)} | {passes} | {', '.join(others)} |"


if __name__ == "__main__":
    print(*section(), sep="\n")
