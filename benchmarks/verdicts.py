"""How often refsvm accepts right fits and wrong ones.

Run it as `make verdicts`. docs/verdicts.md has the method and the figures.
"""

import argparse
import math
import pickle
import warnings
from collections import Counter, defaultdict
from itertools import count, islice

import numpy as np
import sklearn
from sklearn.metrics import r2_score
from verdicts_fits import FAULTS, LINEAR_FAULTS
from verdicts_problems import KERNELS, TIME_LIMIT, assembled
from verdicts_right import LIBRARIES

import refsvm
from refsvm._api.check import DEFAULT_TOL, Checker

MATERIAL, SLIGHT = 0.05, 0.01
"""How far f is proven to be from every optimum's, on some training row."""

RELATIVE = "0.05 max(1, abs(f))"
"""At a far row, even a right fit's f is off by more than 0.05."""


def judged(problem, model, rule="auto"):
    """`check`, without the search for the tolerance at which a failing model would pass."""
    return Checker(DEFAULT_TOL, rule, False, measure=False).report(problem, model)


def solved(problem, rtol=1e-8):
    try:
        return refsvm.solve(problem, rtol=rtol, time_limit=TIME_LIMIT)
    except refsvm.UndecidedError as error:
        return error.solution
    except refsvm.NotSeparableError:
        return None


def distance(model, solution, *, relative=False):
    if solution is None:
        return 0.0
    X = solution.problem.X
    f, (lower, upper) = model.decision_function(X), solution.decision_bounds(X)
    size = np.maximum(abs(f), 1) if relative else 1
    return float((np.maximum(lower - f, f - upper) / size).max())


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
            report = judged(problem, model)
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


def wrong(seed):
    """Fits whose f is proven off. Under the linear kernel, each is also judged by its w alone."""
    for number in count():
        # Faults that ask for the same kind of problem draw the same one, which is solved once.
        solutions, is_linear = {}, number % 2
        for fault in LINEAR_FAULTS if is_linear else FAULTS:
            rng = np.random.default_rng([seed, 100, number])
            try:
                setup, answer = fault(rng, ["linear"] if is_linear else KERNELS)
            except (refsvm.RefsvmError, ValueError):
                continue  # No problem is left to fit, as where a lost row was all of a class.
            if answer is None:
                continue
            problem = setup.problem()
            if (key := pickle.dumps(problem)) not in solutions:
                solutions[key] = solved(problem)
            has_only_w = any(part.rows is None for part in answer.values())
            for w_only in {has_only_w, setup.kernel == "linear"}:
                model = assembled(problem, answer, w_only=w_only)
                if (off := distance(model, solutions[key])) >= SLIGHT:
                    name = f"{fault.__name__} {described(setup, [seed, 100, number])}"
                    yield fault, name, setup, model, solutions[key], w_only, off


def wrong_fits(options):
    tallies, listed = defaultdict(Counter), []
    for fault, name, setup, model, solution, w_only, off in islice(
        wrong(options.seed), options.wrong
    ):
        report = by_kkt = judged(solution.problem, model, "kkt")
        if w_only and not by_kkt:
            report = judged(solution.problem, model)
        facts = {"fits": 1, "kkt fails": by_kkt.verdict == "fail", str(report.verdict): 1}
        facts["accuracy"] = has_equal_accuracy(setup, model, solution.model)
        for least in (each for each in (MATERIAL, SLIGHT) if off >= each):
            tallies[least, w_only].update({key: int(fact) for key, fact in facts.items()})
        if distance(model, solution, relative=True) >= MATERIAL:
            tallies[RELATIVE, w_only].update({key: int(fact) for key, fact in facts.items()})
        if (report and off >= MATERIAL) or report.verdict == "undecided":
            listed.append(f"{report.verdict}: {name}, f off by {off:.2g}")
        if options.diagnose and off >= MATERIAL and fault not in FAULTS[:2]:
            causes = [each.code for each in refsvm.check(solution.problem, model).diagnosis]
            named = {"named": fault.__name__ in causes, "first": causes[:1] == [fault.__name__]}
            tallies["cause", w_only].update({"fits": 1} | {k: int(v) for k, v in named.items()})
    print_wrong(tallies, options.diagnose)
    return listed


def has_equal_accuracy(setup, model, optimum):
    """The usual test, to 0.01, given the best reference that it could have."""
    score = r2_score if setup.task == "regression" else lambda y, labels: np.mean(y == labels)
    ours, theirs = (score(setup.y, each.predict(setup.X)) for each in (model, optimum))
    return abs(ours - theirs) <= 0.01


def print_wrong(tallies, has_causes):
    forms = {False: "coefficients", True: "only w"}
    print("\n| Wrong fits | Fits | Pass | Undecided | Fail | Fail under `kkt` | Equal accuracy |")
    print("|---|" + "---:|" * 6)
    for least in (MATERIAL, RELATIVE, SLIGHT):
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
    listed = right_fits(options) if options.right else []
    listed += wrong_fits(options) if options.wrong else []
    print("", *sorted(listed) if options.list else (), sep="\n")


if __name__ == "__main__":
    main()
