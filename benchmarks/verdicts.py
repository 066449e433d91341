"""What refsvm says of default fits, and of fits with a planted fault, in every formulation.

Run it as `make verdicts`. docs/benchmarks.md has the method and the figures.
"""

import argparse
import time
import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import sklearn
from verdicts_faults import named_fault, planted_fault
from verdicts_problems import HARD, ORDINARY, TIME_LIMIT
from verdicts_trainers import TRAINERS

import refsvm
from refsvm._api.check import DEFAULT_TOL, Checker

OFF = 0.05
"""A fit is off if its f is proven to be this share of its typical size from every optimum's."""

OUTCOMES = ("pass", "slight", "serious", "undecided")

NO_FIT = []
"""The draws that a library refused, as for an infeasible nu."""


@dataclass(frozen=True)
class Result:
    name: str
    outcome: str
    has_converged: bool
    off: float
    """On the worst row, as a share of the typical size of f. NaN if no optimum was enclosed."""
    off_in_proportion: float
    """The same, but a row whose own f is larger than typical is measured against that."""
    seconds: float


def judged(fit, name, *, in_full):
    """Without `in_full`, a fail gets its severity, but no diagnosis and no `achieved`."""
    start = time.process_time()
    report = Checker(DEFAULT_TOL, "auto", None, in_full).report(fit.problem, fit.model)
    seconds = time.process_time() - start
    # A fail that could not be compared is not known to be slight.
    outcome = report.severity or {"fail": "serious"}.get(report.verdict, str(report.verdict))
    name += f" on {fit.setup}: {sorted({finding.code for finding in report.findings})}"
    return Result(name, outcome, fit.has_converged, *distances(fit), seconds)


def distances(fit):
    """By `solve` and the model's own f, and not by the report that is being tested."""
    problem, X = fit.problem, fit.problem.X
    try:
        lower, upper = refsvm.solve(problem, time_limit=TIME_LIMIT).decision_bounds(X)
    except (refsvm.UndecidedError, refsvm.NotSeparableError):
        return np.nan, np.nan
    f, centre = fit.model.decision_function(X), 0
    errors, best = np.maximum(lower - f, f - upper).clip(0), (lower + upper) / 2
    if fit.setup.task == "regression":
        centre = np.median(problem.y)
        size = np.median(abs(problem.y - centre))
    else:
        # Rows on the boundary, which may be most in one class, say nothing of the size of f.
        sizes = np.where((lower > 0) | (upper < 0), abs(best), np.nan)
        size = np.nanmedian(sizes, axis=0 if len(problem._solvables) > 1 else None)
    return np.max(errors / size), np.max(errors / np.maximum(size, abs(best - centre)))


def drawn(make, key, count):
    """So many fits. Each comes with the seed that draws it again."""
    for number in range(100 * count):
        try:
            fit = make(np.random.default_rng([*key, number]))
        except (ValueError, refsvm.UndecidedError):
            NO_FIT.append([*key, number])
            continue
        yield fit, f"{[*key, number]}"
        if not (count := count - 1):
            return


def default_fits(options, kinds):
    """Results by trainer."""
    results = {}
    for place, (name, trainer) in enumerate(TRAINERS.items()):
        key = [options.seed, place, int(kinds is ORDINARY)]
        fits = drawn(partial(trainer.at_defaults, kinds=kinds), key, options.size)
        results[name] = [judged(fit, f"{name} {key}", in_full=True) for fit, key in fits]
    return results


def faulty_fits(options):
    """Results by trainer for the faults that suit any, and one line for the others."""
    makers = {
        name: (partial(planted_fault, trainer=trainer), place, 2 * options.size)
        for place, (name, trainer) in enumerate(TRAINERS.items())
        if trainer.estimator is not None
    }
    makers["`SVC` and `SVR`, other conventions"] = named_fault, len(TRAINERS), 14 * options.size
    return {
        name: [
            judged(fit, f"{name} {fit.fault} {key}", in_full=False)
            for fit, key in drawn(make, [options.seed, place, 2], count)
        ]
        for name, (make, place, count) in makers.items()
    }


def share(results, holds):
    count = sum(map(holds, results))
    return f"{count:,} of {len(results):,} ({count / len(results):.2%})" if results else "none"


def print_table(title, groups):
    """Every share is of all the fits in its line."""
    columns = {each.capitalize(): (lambda r, each=each: r.outcome == each) for each in OUTCOMES} | {
        "Warned": lambda result: not result.has_converged,
        "Off": lambda result: result.off >= OFF,
        "Off, and passed": lambda result: result.off >= OFF and result.outcome == "pass",
        "Not measured": lambda result: np.isnan(result.off),
    }
    print(f"\n| {title} | Fits | {' | '.join(columns)} |\n|---|{'---:|' * (len(columns) + 1)}")
    for name, results in (groups | {"All": everything(groups)}).items():
        shares = (f"{np.mean([*map(holds, results)]):.1%}" for holds in columns.values())
        print(f"| {name} | {len(results):,} | {' | '.join(shares)} |")


def everything(groups):
    return [result for results in groups.values() for result in results]


def print_aims(ordinary, every):
    def has_passed(result):
        return result.outcome == "pass"

    libsvm = everything({n: each for n, each in ordinary.items() if TRAINERS[n].is_libsvm})
    others = everything({n: each for n, each in ordinary.items() if not TRAINERS[n].is_libsvm})
    converged = [result for result in others if result.has_converged]
    print("\n| Of these fits | Count | Aim |\n|---|---|---|")
    for words, results, holds, aim in (
        ("Off, that pass", [r for r in every if r.off >= OFF], has_passed, "None"),
        (
            "Off in proportion to each row's f, that pass",
            [result for result in every if result.off_in_proportion >= OFF],
            has_passed,
            "None",
        ),
        ("LIBSVM's defaults on ordinary data, that pass", libsvm, has_passed, "99.5%"),
        (
            "Other converged defaults on ordinary data, that pass or are slight",
            converged,
            lambda result: result.outcome in ("pass", "slight"),
            "90%",
        ),
        ("All, whose check takes over 2 s", every, lambda result: result.seconds > 2, "None"),
    ):
        print(f"| {words} | {share(results, holds)} | {aim} |")
    return [result for result in libsvm if not has_passed(result)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=200, help="the fits in each line of a table")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--list", action="store_true", help="name each fit that misses an aim")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(f"scikit-learn {sklearn.__version__}, seed {options.seed}, size {options.size}")
    tables = {
        "Defaults, ordinary data": (ordinary := default_fits(options, ORDINARY)),
        "Defaults, hard data": default_fits(options, HARD),
        "Planted faults": faulty_fits(options),
    }
    for title, groups in tables.items():
        print_table(title, groups)
    every = [result for groups in tables.values() for result in everything(groups)]
    missed = print_aims(ordinary, every)
    print(f"\n{len(NO_FIT):,} further draws gave no fit.")
    missed += [r for r in every if r.seconds > 2 or (r.outcome == "pass" and r.off >= OFF)]
    for r in missed if options.list else ():
        off = f"off by {r.off:.2g}, in proportion {r.off_in_proportion:.2g}"
        print(f"{r.outcome}: {r.name}, {off}, {r.seconds:.1f} s")


if __name__ == "__main__":
    main()
