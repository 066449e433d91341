"""Fits that have one known fault each, for verdicts.py."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone
from verdicts_problems import KERNELS, KINDS, TASKS, Fit, assembled, draw, parts_of

import refsvm


def planted_fault(rng, trainer):
    """A fit of a problem that is a little off, or whose training or f is, by any estimator."""
    fault = str(rng.choice(["C or nu", "lost rows", "weights", "steps", "b"]))
    setup = trainer.draw(rng, KINDS, weighted=True if fault == "weights" else None)
    asked, weight = trainer.estimator(setup), setup.weight
    changes = {"tol": 1e-7}
    if fault == "C or nu":
        knob = "nu" if "nu" in asked.get_params() and asked.nu else "C"
        changes[knob] = getattr(asked, knob) * (1 + 10 ** rng.uniform(-2, 0)) ** rng.choice([-1, 1])
    elif fault == "lost rows":
        weight = np.r_[np.ones(len(setup.y) - 2), 1e-12, 1e-12] * (1 if weight is None else weight)
    elif fault == "weights":
        weight = None
    elif fault == "steps":
        changes |= {"max_iter": int(rng.integers(2, 30)), "tol": 10 ** rng.uniform(-2, 0)}
    estimator = clone(asked).set_params(**changes).fit(setup.X, setup.y, weight)
    problem, model = setup.imported(estimator.set_params(**asked.get_params()))
    if fault == "b":
        parts = parts_of(model)
        key, part = next(iter(parts.items()))
        step = np.median(abs(part.decision_function(setup.X))) * 10 ** rng.uniform(-2, -0.5)
        parts[key] = replace(part, b=float(part.b) + step)
        model = parts[None] if key is None else replace(model, parts=parts)
    return Fit(setup, problem, model, fault=fault)


def named_fault(rng):
    """Half of the fits have the linear kernel, and are judged by their w alone."""
    fault = NAMED_FAULTS[rng.integers(len(NAMED_FAULTS))]
    has_only_w = rng.random() < 0.5 and not fault.__name__.startswith("gamma")
    setup, answer = fault(rng, ["linear"] if has_only_w else KERNELS)
    problem = setup.problem()
    has_only_w |= any(part.rows is None for part in answer.values())
    return Fit(setup, problem, assembled(problem, answer, w_only=has_only_w), fault=fault.__name__)


def c_scaled(rng, kernels):
    setup = draw(rng, kernels=kernels)
    C = rng.choice([setup.C / len(setup.y), 2 * setup.C, setup.C / 2, 1 / (2 * setup.C)])
    return setup, replace(setup, C=C).answer()


def squared_loss(rng, kernels):
    setup = draw(rng, kernels=kernels)
    loss = "squared_epsilon_insensitive" if setup.task == "regression" else "squared_hinge"
    return setup, setup.solved(loss=loss)


def penalized_intercept(rng, kernels):
    setup = draw(rng, kernels=kernels)
    return setup, setup.solved(intercept="penalized")


def no_intercept(rng, kernels):
    setup = draw(rng, kernels=kernels)
    return setup, setup.solved(intercept="none")


def negated_b(rng, kernels):
    setup = draw(rng, kernels=kernels)
    return setup, {key: replace(part, b=-part.b) for key, part in setup.answer().items()}


def swapped_labels(rng, kernels):
    setup = draw(rng, tasks=TASKS[:3], kernels=kernels)
    answer = setup.answer().items()
    return setup, {key: replace(part, coef=-part.coef, b=-part.b) for key, part in answer}


def gamma_for_sigma(rng, kernels):
    setup = draw(rng, kernels=["rbf"])
    sigma = (2 * setup.gamma) ** -0.5
    return setup, replace(setup, gamma=rng.choice([sigma, 1 / (2 * setup.gamma**2)])).answer()


def standardized(rng, kernels):
    """The coefficients belong to z-scores. A w is carried back to the user's units."""
    setup = draw(rng, kernels=kernels)
    mean, spread = setup.X.mean(axis=0), setup.X.std(axis=0)
    answer = replace(setup, X=(setup.X - mean) / spread).answer()
    if len(kernels) == 1:
        for key, part in answer.items():
            w = part.coef @ part.centres / spread
            answer[key] = refsvm.Model.linear(w, part.b - w @ mean)
    return setup, answer


def ignored_weights(rng, kernels):
    setup = draw(rng, kernels=kernels, weighted=True)
    return setup, replace(setup, weight=None).answer()


def gamma_ignores_weights(rng, kernels):
    setup = draw(rng, kernels=["rbf"], weighted=True)
    setup = replace(setup, weight=setup.weight / (1 + np.mean(setup.X**2, axis=1)) ** 2)
    mean = np.average(setup.X.mean(axis=1), weights=setup.weight)
    variance = np.average(np.mean((setup.X - mean) ** 2, axis=1), weights=setup.weight)
    return replace(setup, gamma=1 / (setup.X.shape[1] * variance)), setup.answer()


def balanced_ignores_weights(rng, kernels):
    setup = draw(rng, tasks=TASKS[:3], kernels=kernels, weighted=True)
    setup = replace(setup, weight=setup.weight * (1 + (setup.y == 0)), class_weight="balanced")
    return setup, setup.answer()


def b_over_all_support_vectors(rng, kernels):
    setup = draw(rng, tasks=TASKS[:3], kernels=kernels)
    answer = setup.answer()
    for key, part in answer.items():
        errors = np.sign(part.coef) - part.decision_function(part.centres)
        answer[key] = replace(part, b=part.b + errors.mean())
    return setup, answer


def early_stop(rng, kernels):
    setup = draw(rng, kernels=kernels)
    steps = np.max(setup.fit().n_iter_) * rng.uniform(0.2, 0.8)
    return setup, setup.answer(max_iter=int(steps) + 1)


def float32_kernel(rng, kernels):
    """LIBSVM's own fault, on shifted data."""
    setup = draw(rng, kernels=["linear"], kinds=["plain"])
    setup = replace(setup, X=setup.X + 10 ** rng.uniform(2.5, 3.5))
    return setup, setup.answer(max_iter=30_000)


NAMED_FAULTS = (
    c_scaled,
    squared_loss,
    penalized_intercept,
    no_intercept,
    negated_b,
    swapped_labels,
    gamma_for_sigma,
    standardized,
    ignored_weights,
    gamma_ignores_weights,
    balanced_ignores_weights,
    b_over_all_support_vectors,
    early_stop,
    float32_kernel,
)
