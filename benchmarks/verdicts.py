"""How often refsvm, `allclose` and equal accuracy accept right fits and wrong ones.

Run it as `python benchmarks/verdicts.py`. docs/diagnosis.md has the method and the figures.
The exit code is 1 if, with dual coefficients, a right fit does not pass or a wrong one does.
"""

import argparse
import sys
import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import count, islice

import numpy as np
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import accuracy_score, r2_score
from verdicts_fits import FAULTS, KERNELS, LINEAR_FAULTS, assembled, draw

import refsvm

OFF = 0.05
"""A fit counts as wrong where its f is proven this far from every optimum's on a training row."""

PEERS = ("allclose", "allclose, atol=0.01", "accuracy within 0.01")


@dataclass(frozen=True)
class Trial:
    name: str
    report: refsvm.Report
    accepted: tuple[bool, ...]
    """By each of PEERS."""
    fault: str | None = None

    @property
    def is_explained(self):
        return any(cause.code == self.fault for cause in self.report.diagnosis)

    @property
    def is_explained_first(self):
        return any(cause.code == self.fault for cause in self.report.diagnosis[:1])


def peers_accept(setup, model, optimum):
    """The usual tests, given the best reference that they could have."""
    f, best = model.decision_function(setup.X), optimum.decision_function(setup.X)
    score = r2_score if setup.task == "regression" else accuracy_score
    ours, theirs = (score(setup.y, each.predict(setup.X)) for each in (model, optimum))
    return np.allclose(f, best), np.allclose(f, best, atol=0.01), abs(ours - theirs) <= 0.01


def described(setup, seed):
    return f"seed {seed}: {setup.task}, {setup.kernel}, {setup.X.shape}, C = {setup.C:.3g}"


def right_fits(seed, w_only):
    for number in count():
        rng = np.random.default_rng([seed, number])
        setup = draw(rng, kernels=["linear"] if w_only else KERNELS)
        problem, fit = setup.problem(), setup.fit(gamma="scale")
        model = assembled(problem, setup.read(fit), w_only=w_only)
        if w_only:
            report = refsvm.check(problem, model, compare=False)
        else:
            report = refsvm.check_fitted(
                fit, setup.X, setup.y, sample_weight=setup.weight, compare=False
            )
        accepted = peers_accept(setup, model, refsvm.solve(problem).model)
        yield Trial(described(setup, [seed, number]), report, accepted)


def wrong_fits(seed, w_only, fault):
    for number in count():
        key = [seed, FAULTS.index(fault), number]
        setup, answer = fault(np.random.default_rng(key), ["linear"] if w_only else KERNELS)
        if answer is None:
            continue
        problem = setup.problem()
        model, solution = assembled(problem, answer, w_only=w_only), refsvm.solve(problem)
        f, (lower, upper) = model.decision_function(setup.X), solution.decision_bounds(setup.X)
        if np.maximum(lower - f, f - upper).max() >= OFF:
            accepted = peers_accept(setup, model, solution.model)
            name = f"{fault.__name__}, {described(setup, key)}"
            yield Trial(name, refsvm.check(problem, model), accepted, fault.__name__)


def print_acceptance(right, wrong):
    print(f"| accepted by | of {len(right):,} right fits | of {len(wrong):,} wrong fits |")
    print("|---|---:|---:|")
    columns = [np.sum([(bool(t.report), *t.accepted) for t in each], 0) for each in (right, wrong)]
    for name, *counts in zip(("refsvm", *PEERS), *columns, strict=True):
        print(f"| {name} | {counts[0]:,} | {counts[1]:,} |")
    for name, trials in (("right", right), ("wrong", wrong)):
        print(f"\n{name} fits: {dict(Counter(t.report.verdict for t in trials))}", end="")
    print(f"\nlargest tolerance of a right fit: {max(t.report.achieved or 0 for t in right):.2g}")
    print(f"least tolerance of a wrong fit: {min(t.report.achieved or 1 for t in wrong):.2g}\n")


def print_diagnoses(wrong):
    print("| fault | fits | passed | named | named first |\n|---|---:|---:|---:|---:|")
    groups = {fault: [t for t in wrong if t.fault == fault] for fault in (t.fault for t in wrong)}
    for name, trials in (groups | {"all": wrong}).items():
        facts = [(1, bool(t.report), t.is_explained, t.is_explained_first) for t in trials]
        print(f"| {name} | {' | '.join(map(str, np.sum(facts, axis=0)))} |")
    print(f"\nright diagnosis: {np.mean([t.is_explained for t in wrong]):.1%}\n")


def run(options, w_only):
    """Prints one kind of model's figures, and returns the number of misjudged fits."""
    print(f"## Models that give {'only w' if w_only else 'dual coefficients'}\n", flush=True)
    faults = LINEAR_FAULTS if w_only else FAULTS
    each = -(-options.wrong // len(faults))
    right = list(islice(right_fits(options.seed, w_only), options.right))
    wrong = [t for fault in faults for t in islice(wrong_fits(options.seed, w_only, fault), each)]
    print_acceptance(right, wrong)
    print_diagnoses(wrong)
    misjudged = [t for t in right if not t.report] + [t for t in wrong if t.report]
    missed = [t for t in wrong if not t.is_explained and not t.report]
    for trial in misjudged + missed if options.list else ():
        report = trial.report
        codes = [each.code for each in report.diagnosis or report.findings]
        print(f"{report.verdict}  {trial.name}  reached {report.achieved}  {codes}")
    return len(misjudged)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--right", type=int, default=1000, help="how many right fits")
    parser.add_argument("--wrong", type=int, default=500, help="at least how many wrong fits")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--list", action="store_true", help="name each misjudged fit")
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    print(f"scikit-learn {sklearn.__version__}, seed {options.seed}\n")
    misjudged = run(options, w_only=False)
    run(options, w_only=True)
    sys.exit(1 if misjudged else 0)


if __name__ == "__main__":
    main()
