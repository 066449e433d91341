"""How well `core` separates right trainers from wrong ones, and how small their failures get.

Run it from the top of the checkout: python -m benchmarks.conformance
"""

from collections import Counter
from statistics import median

from sklearn.svm import SVC, SVR

from refsvm._api.check import DEFAULT_TOL
from refsvm._conformance.child import DEFAULT_TIMEOUT
from refsvm._conformance.judging import attempt
from refsvm._conformance.search import search
from refsvm._conformance.shrink import shrink
from refsvm._conformance.suites import cases_of
from refsvm._conformance.trainers import trainer_of
from tests.conformance.right import RIGHT
from tests.conformance.wrong import MISTAKES

RANDOM_CASES = 500
FEW_ROWS = 6


def right_trainers() -> None:
    stock = {"SVC": (SVC(), {}), "SVR": (SVR(), {})}
    for name, (train, declared) in (stock | RIGHT).items():
        trainer = trainer_of(train, declared, DEFAULT_TIMEOUT, False)
        fixed = [attempt(trainer, case, DEFAULT_TOL) for case in cases_of("core")]
        drawn = list(search(trainer, "core", 0, RANDOM_CASES, DEFAULT_TOL))
        worst = max(each.report.achieved or 0 for each in fixed if each.report is not None)
        counts = [dict(Counter(each.verdict for each in run)) for run in (fixed, drawn)]
        print(f"{name}: core {counts[0]}, at worst {worst:.2g}; random {counts[1]}", flush=True)


def wrong_trainers() -> None:
    caught, rows = [], []
    for name, (train, declared) in MISTAKES.items():
        trainer = trainer_of(train, declared, DEFAULT_TIMEOUT, False)
        outcomes = (attempt(trainer, case, DEFAULT_TOL) for case in cases_of("core"))
        failures = [outcome for outcome in outcomes if outcome.verdict == "fail"]
        if not failures:
            print(f"{name}: MISSED", flush=True)
            continue
        smallest = min(failures, key=lambda outcome: len(outcome.case._request.X))
        caught.append(len(failures))
        rows.append(len(shrink(trainer, smallest, DEFAULT_TOL).case._request.X))
        kinds = dict(Counter(outcome.case.catches for outcome in failures).most_common(4))
        print(f"{name}: fails {caught[-1]}, shrinks to {rows[-1]} rows; {kinds}", flush=True)
    print(f"core fails {len(caught)} of {len(MISTAKES)}, on a median of {median(caught):g} cases")
    print(f"{sum(count <= FEW_ROWS for count in rows)} shrink to {FEW_ROWS} rows or fewer")


if __name__ == "__main__":
    right_trainers()
    wrong_trainers()
