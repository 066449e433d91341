"""How often refsvm accepts right fits and wrong ones.

Run it as `make verdicts`. docs/verdicts.md has the method and the figures.
"""

import argparse
import math
import warnings
from collections import Counter, defaultdict
from itertools import count, islice

import numpy as np
import sklearn
from sklearn.metrics import accuracy_score, r2_score
from verdicts_fits import FAULTS, LINEAR_FAULTS
from verdicts_problems import KERNELS, TIME_LIMIT, assembled
from verdicts_right import LIBRARIES

import refsvm
from refsvm._api.check import DEFAULT_TOL, Checker

MATERIAL, SLIGHT = 0.05, 0.01
"""How far f is proven to be from every optimum's, on some training row."""


def judged(problem, model, rule="auto", reach=None):
    """`check`, without the search for the tolerance at which a failing model would pass."""
    return Checker(DEFAULT_TOL, rule, False, reach, measure=False).report(problem, model)


def solved(problem, rtol=1e-8):
    try:
        return refsvm.solve(problem, rtol=rtol, time_limit=TIME_LIMIT)
    except refsvm.UndecidedError as error:
        return error.solution
    except refsvm.NotSeparableError:
        return None


def distance(model, solution):
    if solution is None:
        return 0.0
    X = solution.problem.X
    f, (lower, upper) = model.decision_function(X), solution.decision_bounds(X)
    return float(np.maximum(lower - f, f - upper).max())


def described(setup, key):
    return f"{key}: {setup.kind} {setup.task}, {setup.kernel}, {setup.X.shape}, C = {setup.C:.3g}"


def converged(maker, key):
    for number in count():
        setup, problem, model = maker(np.random.default_rng([*key, number]))
        if model is not None:
            yield described(setup, [*key, number]), problem, model


def right_fits(options):
    """A fit that does not pass is solved for, to see how far off it is."""
    print("| Library | Fits | Pass | Undecided | Fail: f off by 0.05 | by 0.01 | by less |")
    print("|---|" + "---:|" * 6)
    listed, total = [], Counter()
    for place, (library, (maker, tenths)) in enumerate(LIBRARIES.items()):
        tally, fits = Counter(), converged(maker, [options.seed, place])
        for name, problem, model in islice(fits, math.ceil(options.right * tenths / 10)):
            report = judged(problem, model, reach=0.25 if library == "LIBLINEAR" else None)
            outcome = str(report.verdict)
            if not report:
                off = distance(model, solved(problem))
                if off < MATERIAL:
                    off = max(off, distance(model, solved(problem, 1e-60)))
                if report.verdict == "fail":
                    outcome = (
                        "material" if off >= MATERIAL else "slight" if off >= SLIGHT else "less"
                    )
                codes = sorted({finding.code for finding in report.findings})
                listed.append(f"{outcome}: {library} {name}, f off by {off:.2g}, {codes}")
            tally.update(["fits", outcome])
        total += tally
        print_row(library, tally, ("fits", "pass", "undecided", "material", "slight", "less"))
    print_row("All", total, ("fits", "pass", "undecided", "material", "slight", "less"))
    return listed


def wrong(fault, seed):
    """Fits whose f is proven off. Under the linear kernel, each is also judged by its w alone."""
    for number in count():
        key = [seed, 100 + FAULTS.index(fault), number]
        kernels = ["linear"] if number % 2 and fault in LINEAR_FAULTS else KERNELS
        try:
            setup, answer = fault(np.random.default_rng(key), kernels)
        except (refsvm.RefsvmError, ValueError):
            continue  # The fault left no problem to fit, as where a lost row was all of a class.
        problem = setup.problem()
        solution = None if answer is None else solved(problem)
        forms = [True] if answer and any(part.rows is None for part in answer.values()) else [False]
        for w_only in {*forms, setup.kernel == "linear"} if solution else ():
            model = assembled(problem, answer, w_only=w_only)
            if (off := distance(model, solution)) >= SLIGHT:
                yield described(setup, key), setup, model, solution, w_only, off


def wrong_fits(options):
    tallies, listed = defaultdict(Counter), []
    for fault in FAULTS:
        fits = islice(wrong(fault, options.seed), math.ceil(options.wrong / len(FAULTS)))
        for name, setup, model, solution, w_only, off in fits:
            report = by_kkt = judged(solution.problem, model, "kkt")
            if w_only and not by_kkt:
                report = judged(solution.problem, model)
            facts = {"fits": 1, "kkt fails": by_kkt.verdict == "fail", str(report.verdict): 1}
            facts |= peers_accept(setup, model, solution.model)
            for least in (each for each in (MATERIAL, SLIGHT) if off >= each):
                tallies[least, w_only].update({key: int(fact) for key, fact in facts.items()})
            if (report and off >= MATERIAL) or report.verdict == "undecided":
                listed.append(f"{report.verdict}: {fault.__name__} {name}, f off by {off:.2g}")
            if options.diagnose and off >= MATERIAL and fault not in FAULTS[:2]:
                causes = [each.code for each in refsvm.check(solution.problem, model).diagnosis]
                named = {"named": fault.__name__ in causes, "first": causes[:1] == [fault.__name__]}
                tallies["cause", w_only].update({"fits": 1} | {k: int(v) for k, v in named.items()})
    print_wrong(tallies, options.diagnose)
    return listed


def peers_accept(setup, model, optimum):
    """The usual tests, given the best reference that they could have."""
    f, best = model.decision_function(setup.X), optimum.decision_function(setup.X)
    score = r2_score if setup.task == "regression" else accuracy_score
    if setup.task == "binary":
        ours, theirs = (score(setup.y, each >= 0) for each in (f, best))
    else:
        ours, theirs = (score(setup.y, predicted(setup, each)) for each in (model, optimum))
    return {"accuracy": abs(ours - theirs) <= 0.01}


def predicted(setup, model):
    return (model.decision_function if setup.task == "regression" else model.predict)(setup.X)


def print_wrong(tallies, has_causes):
    forms = {False: "coefficients", True: "only w"}
    print("\n| Wrong fits | Fits | Pass | Undecided | Fail | Fail under `kkt` | Equal accuracy |")
    print("|---|" + "---:|" * 6)
    for least in (MATERIAL, SLIGHT):
        for w_only, form in forms.items():
            keys = ("fits", "pass", "undecided", "fail", "kkt fails", "accuracy")
            print_row(f"f off by {least} or more, {form}", tallies[least, w_only], keys)
    if has_causes:
        print("\n| Model | Wrong fits | Fault named | Named first |\n|---|---:|---:|---:|")
        for w_only, form in forms.items():
            print_row(form, tallies["cause", w_only], ("fits", "named", "first"))


def print_row(name, tally, keys):
    print(f"| {name} | {' | '.join(f'{tally[key]:,}' for key in keys)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--right", type=int, default=10_000, help="how many right fits")
    parser.add_argument("--wrong", type=int, default=10_000, help="how many wrong fits")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--list", action="store_true", help="name each fit that deserves a look")
    parser.add_argument("--diagnose", action="store_true", help="also count the causes named")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"scikit-learn {sklearn.__version__}, seed {options.seed}\n")
    listed = right_fits(options) + wrong_fits(options)
    print("", *sorted(listed) if options.list else (), sep="\n")


if __name__ == "__main__":
    main()
