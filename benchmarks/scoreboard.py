"""Score real SVM libraries on the conformance suite, and write docs/scoreboard.md.

It needs the [scoreboard] extra, npm, and Debian's r-cran-kernlab and r-cran-jsonlite.
"""

import platform
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from scoreboard_evidence import SYMPTOMS, Witness
from scoreboard_family import section as family_section

from refsvm._api.check import DEFAULT_TOL
from refsvm._conformance.child import Child
from refsvm._conformance.judging import Outcome, attempt
from refsvm._conformance.protocol import Request
from refsvm._conformance.search import shrink
from refsvm._conformance.suites import SUITE_VERSION, cases_of

ROOT = Path(__file__).resolve().parents[1]
EXAMPLES = ROOT / "examples"
TIMEOUT, SHRINK_TIMEOUT = 20, 1

INTRODUCTION = f"""\
# Scoreboard

How real libraries do on [the conformance suite](gate.md), version {SUITE_VERSION}, at
tol = {DEFAULT_TOL:g} and with {TIMEOUT} s for each case. `make scoreboard` writes this page, and
last did so on {platform.system()} {platform.machine()}.

Settings are the defaults unless a row names others, and a failure is one of those settings: it may
be no more than the default stopping rule at work. A library is asked only for what its adapter
declares, so the rows differ in their number of cases. `extreme` is meant to break libraries, and
its failures say little about centred, scaled data.
"""

METHOD = """\
## What counts against a library

A verdict of `fail` is not enough. The case is trained again, and
[separate code](../benchmarks/scoreboard_evidence.py) must confirm the failure in three ways.

- **Exact arithmetic.** The returned model is evaluated in fractions (for RBF, in 512-bit balls).
  On some training row, f must miss the proven range of every optimum by more than 1% of the
  margin, or of f if that is larger. Or else a multiplier must exceed C by more than 1%.
- **The adapter's reading.** The library's own prediction for that row must be as clearly wrong.
  For a multiplier, the coefficients must reproduce the library's own predictions.
- **The adapter's asking.** It must pass a `core` case with the same task, kernel, weighting and
  kind of margin, and must not have rounded the input.

A missing answer, or an error that the library raises itself ("no model"), counts where the problem
has a proven answer and the adapter's asking is ruled out. Coefficients that contradict the
predictions count only if the case passes once its rows of no weight come last. The rest is *not
counted*: a miss of under 1%, an undecided case, input that the library's float32 cannot hold, or
any other contradiction or error.

Below, the smallest case of each kind is shrunk for as long as it meets the same conditions. The
name in brackets is the family of cases that found it, f is the decision function, and rows count
from 0.
"""


@dataclass(frozen=True)
class Library:
    name: str
    version: str
    command: list[str]
    settings: str = ""
    takes_float32: bool = False


def libraries() -> list[Library]:
    def printed(*command: str) -> str:
        ran = subprocess.run(command, cwd=EXAMPLES / "ml-svm", stdout=subprocess.PIPE, check=True)
        return ran.stdout.decode().strip()

    def python(name: str) -> list[str]:
        return [sys.executable, str(Path(__file__).with_name("scoreboard_trainers.py")), name]

    printed("npm", "install", "--no-audit", "--no-fund")
    ml_svm = printed("node", "-p", "require('ml-svm/package.json').version")
    kernlab = printed("Rscript", "-e", "cat(packageDescription('kernlab')$Version)")
    sklearn, opencv = version("scikit-learn"), version("opencv-python-headless")
    svc = [sys.executable, str(EXAMPLES / "sklearn_adapter.py")]
    r, node = EXAMPLES / "kernlab_adapter.R", EXAMPLES / "ml-svm" / "adapter.js"
    return [
        Library("scikit-learn SVC and SVR", sklearn, svc),
        Library("scikit-learn LinearSVC", sklearn, python("squared_hinge")),
        Library("scikit-learn LinearSVC, hinge", sklearn, python("hinge"), 'loss="hinge"'),
        Library("LIBSVM", version("libsvm-official"), python("libsvm")),
        Library(
            "LIBLINEAR", version("liblinear-official"), python("liblinear"), "-s 2 -B 1 -e 1e-6"
        ),
        Library("oneDAL (scikit-learn-intelex)", version("scikit-learn-intelex"), python("onedal")),
        Library("OpenCV", opencv, python("opencv"), takes_float32=True),
        Library("kernlab", kernlab, ["Rscript", str(r)], "scaled=FALSE"),
        Library("ml-svm", ml_svm, ["node", str(node)], "whitening: false"),
    ]


def needs(outcome: Outcome) -> tuple:
    request = outcome.request
    return request.task, request.kernel.type, request.C is None, request.sample_weight is None


def scored(library: Library) -> tuple[str, list[str]]:
    """Its row of the summary, and the lines of its section."""
    with Child(library.command, TIMEOUT) as child:
        runs = [[attempt(child, case) for case in cases_of(each)] for each in ("core", "extreme")]
        controls = {needs(outcome) for outcome in runs[0] if outcome.verdict == "pass"}
        others = [outcome for run in runs for outcome in run if outcome.code]
        witness = Witness(child, library.takes_float32)
        examined = [
            each if each.code == "timeout" else attempt(witness, each.case) for each in others
        ]
        counted = [each for each in examined if each.code in SYMPTOMS and needs(each) in controls]
        examples = list(smallest(library, witness, counted))
    for first, second in zip(others, examined, strict=True):
        print(f"  {first.case.id}: {first.code}, {second.code}: {second.message}", flush=True)
    passed = [
        f"{sum(each.verdict == 'pass' for each in run)} of {sum(each.was_asked for each in run)}"
        for run in runs
    ]
    codes = Counter(outcome.code for outcome in counted)
    silent, warned = codes["wrong"] + codes["box"] + codes["misnumbered"], codes["warned"]
    name = library.name + f" (`{library.settings}`)" * bool(library.settings)
    counts = (silent, warned, len(counted) - silent - warned, len(others) - len(counted))
    section = [f"## {library.name}\n", *header("Failure", "Cases", "Smallest input", "Result")]
    return row(name, library.version, *passed, *counts), [*section, *examples, ""] * bool(examples)


def smallest(library: Library, witness: Witness, failures: list[Outcome]) -> Iterator[str]:
    """A kind is a symptom in `core`, or in one family of `extreme`."""
    kinds = defaultdict(list)
    for each in failures:
        kinds[each.code, "core" if each.case._suite == "core" else each.case.catches].append(each)
    with Child(library.command, SHRINK_TIMEOUT) as child:
        hasty = Witness(child, library.takes_float32)
        for (code, family), members in kinds.items():
            first = min(members, key=lambda each: len(each.request.X))
            small = attempt(witness, shrink(hasty, first).case)
            shown = small if small.code == code else attempt(witness, first.case)
            kind = f"{SYMPTOMS[code]} (`{family}`)"
            yield row(kind, len(members), stated(shown.case._request), shown.message)


def stated(request: Request) -> str:
    def text(value: object) -> str:
        if isinstance(value, list):
            return f"[{', '.join(map(text, value))}]"
        return repr(value).removesuffix(".0")

    kernel = request.kernel
    given = {"X": request.X, "y": request.y, "C": request.C, "epsilon": request.epsilon}
    given |= {"weights": request.sample_weight, "degree": kernel.degree}
    given |= {"gamma": kernel.gamma, "coef0": kernel.coef0}
    parts = [f"`{name}={text(value)}`" for name, value in given.items() if value is not None]
    return ", ".join([kernel.type, *["hard margin"] * (request.C is None), *parts])


def row(*cells: object) -> str:
    return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"


def header(*names: str) -> list[str]:
    return [row(*names), "|---" * len(names) + "|"]


def main() -> None:
    table = header(
        *("Library", "Version", "Passes in `core`", "Passes in `extreme`"),
        *("Wrong in silence", "Wrong, and warns", "No model", "Not counted"),
    )
    sections = []
    for library in libraries():
        print(library.name, flush=True)
        line, section = scored(library)
        print(line, *section, sep="\n", flush=True)
        table.append(line)
        sections += section
    page = "\n".join([INTRODUCTION, *table, "", *family_section(), "", METHOD, *sections])
    (ROOT / "docs" / "scoreboard.md").write_text(page)


if __name__ == "__main__":
    main()
