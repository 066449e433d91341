"""How well `core` separates right trainers from wrong ones, how small their failures get, and
how often a run names their cause.

Run it from the top of the checkout: python -m benchmarks.conformance [PART...]
The parts are right, wrong, causes and starter. By default all are run.
"""

import random
import sys
import time
from collections import Counter
from functools import partial
from itertools import islice
from statistics import median

from sklearn.svm import SVC, SVR

from refsvm._api.check import DEFAULT_TOL
from refsvm._conformance.judging import attempt
from refsvm._conformance.runner import Run, outcomes_of
from refsvm._conformance.search import search, shrink
from refsvm._conformance.suites import cases_of
from refsvm._conformance.trainers import trainer_of
from tests.conformance.causes import CAUSES, SLIPS_OF_PORTS
from tests.conformance.first_attempts import KERNELS, USUAL_MISTAKES, simplified_smo
from tests.conformance.right import RIGHT
from tests.conformance.wrong import MISTAKES

RANDOM_CASES = 500
FEW_ROWS = 6
SEEDS = 200
MOST_FAILURES = 8
"""The cases are shuffled, and the run ends at so many failures. That only makes it harder."""


def right_trainers() -> None:
    stock = {"SVC": (SVC(), {}), "SVR": (SVR(), {})}
    for name, (train, declared) in (stock | RIGHT).items():
        trainer = trainer_of(train, declared)
        fixed = [attempt(trainer, case) for case in cases_of("core")]
        drawn = list(search(trainer, "core", 0, RANDOM_CASES, DEFAULT_TOL))
        worst = max(each.report.achieved or 0 for each in fixed if each.report is not None)
        counts = [dict(Counter(each.verdict for each in run)) for run in (fixed, drawn)]
        print(f"{name}: core {counts[0]}, at worst {worst:.2g}; random {counts[1]}", flush=True)


def wrong_trainers() -> None:
    caught, rows = [], []
    for name, (train, declared) in MISTAKES.items():
        trainer = trainer_of(train, declared)
        outcomes = (attempt(trainer, case) for case in cases_of("core"))
        failures = [outcome for outcome in outcomes if outcome.verdict == "fail"]
        if not failures:
            print(f"{name}: MISSED", flush=True)
            continue
        smallest = min(failures, key=lambda outcome: len(outcome.request.X))
        caught.append(len(failures))
        rows.append(len(shrink(trainer, smallest).case._request.X))
        kinds = dict(Counter(outcome.case.catches for outcome in failures).most_common(4))
        print(f"{name}: fails {caught[-1]}, shrinks to {rows[-1]} rows; {kinds}", flush=True)
    print(f"core fails {len(caught)} of {len(MISTAKES)}, on a median of {median(caught):g} cases")
    print(f"{sum(count <= FEW_ROWS for count in rows)} shrink to {FEW_ROWS} rows or fewer")


def run_of(suite: str, train: object, declared: dict) -> Run:
    trainer, cases = trainer_of(train, declared, 600, suite=suite), cases_of(suite)
    return Run(suite, trainer.greeting, cases[0]._tol, list(outcomes_of(trainer, cases)))


def first_causes(suite: str, trainers: dict) -> None:
    """The first cause is the run's first finding. A run with no finding counts as wrong."""
    right, failures, seconds = 0, 0, 0.0
    for name, (train, declared, cause) in trainers.items():
        trainer = trainer_of(train, declared, 600, suite=suite)
        cases = list(cases_of(suite))
        random.Random(0).shuffle(cases)
        failed = (each for case in cases if (each := attempt(trainer, case)).code)
        run = Run(suite, trainer.greeting, cases[0]._tol, list(islice(failed, MOST_FAILURES)))
        start = time.process_time()
        run.explain()
        failures, seconds = failures + len(run.unexpected), seconds + time.process_time() - start
        is_right = [finding.code for finding in run.findings[:1]] == [cause]
        right += is_right
        said = "; ".join(finding.message for finding in run.findings)
        print(f"{name}: {'right' if is_right else f'WRONG, not {cause}'}: {said}", flush=True)
    print(f"the first cause is right for {right} of {len(trainers)}")
    print(f"a failure takes {seconds / failures:.2g} s of CPU to diagnose")


def causes() -> None:
    first_causes("core", CAUSES)
    first_causes("core", SLIPS_OF_PORTS)


def starter() -> None:
    first_causes("starter", USUAL_MISTAKES)
    runs = (run_of("starter", partial(simplified_smo, seed=each), KERNELS) for each in range(SEEDS))
    print(
        f"simplified SMO passes with {sum(run.verdict == 'pass' for run in runs)} of {SEEDS} seeds"
    )


if __name__ == "__main__":
    parts = {"right": right_trainers, "wrong": wrong_trainers, "causes": causes, "starter": starter}
    for part in sys.argv[1:] or parts:
        parts[part]()
