"""Install refsvm as a user does, outside the checkout, and run every command and the quickstart.

The wheel goes into a fresh environment with no extras, and then with the one that the quickstart
asks for. Last, the same source is installed in its place from a git URL, with more extras.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
EXTRAS = "fast,plot,sklearn"

TRAINER = """
import json, sys, refsvm
print(json.dumps({"protocol": 1, "kernels": ["linear"], "tasks": ["classification"],
                  "loss": "hinge", "intercept": "free"}), flush=True)
for request in map(json.loads, sys.stdin):
    best = refsvm.solve(refsvm.SoftMargin(request["X"], request["y"], C=request["C"]))
    print(json.dumps({"id": request["id"], "status": "converged", "b": float(best.model.b),
                      "coef": (best.alpha * request["y"]).tolist()}), flush=True)
"""

QUICKSTART = """
import pathlib, refsvm, sys
from tests.docs.running import run_samples
assert refsvm.__file__.startswith(sys.prefix), f"refsvm was imported from {refsvm.__file__}"
assert not run_samples(pathlib.Path(sys.argv[1]))
"""

ALWAYS = [
    ("solve rows.svm -C 1 --certificate proof.json --model model.json", 0, "SOLVED"),
    ("solve rows.svm --method dual --explain", 0, "(21)"),
    ("solve rows.svm --hard", 1, "hulls"),
    ("verify proof.json", 0, "PASS"),
    ("check rows.svm model.json -C 1", 0, "PASS"),
    ("check rows.svm model.json -C 0.01", 1, "FAIL"),
    ("predict rows.svm model.json", 0, "-1"),
    ("conform -- {python} trainer.py", 0, "passed"),
    ("prove 13", 0, "proved"),
    ("explain 13", 0, "dual"),
]
WITHOUT_EXTRAS = [("demo", 2, "[sklearn]"), ("solve rows.svm --plot f.png", 2, "[plot]")]
WITH_EXTRAS = [("demo", 0, "FAIL"), ("solve rows.svm --plot f.png", 0, "SOLVED")]


def main() -> None:
    os.environ.pop("PYTHONPATH", None)  # It could put the checkout before what is installed.
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        must([sys.executable, "-m", "build", "--outdir", folder, ROOT], folder)
        venv.create(folder / "env", with_pip=True)
        (folder / "rows.svm").write_text("-1 1:-2\n-1 1:0.5\n+1 1:0.25\n+1 1:2\n+1 1:3\n")
        (folder / "trainer.py").write_text(TRAINER)
        pip = [folder / "env/bin/python", "-m", "pip"]

        (wheel,) = folder.glob("*.whl")
        must([*pip, "install", "--no-compile", wheel], folder)
        expect(folder, "wheel", ALWAYS + WITHOUT_EXTRAS)
        if shutil.which("coqc"):
            expect(folder, "wheel, with Coq", [("verify proof.json --coq", 0, "checked by Coq")])
        must([*pip, "install", "--no-compile", f"{wheel}[sklearn]"], folder)
        run_quickstart(folder, "wheel")

        url = f"git+file://localhost{repository(folder)}"
        must([*pip, "uninstall", "--yes", "refsvm"], folder)
        must([*pip, "install", "--no-compile", f"refsvm[{EXTRAS}] @ {url}"], folder)
        expect(folder, "git URL with extras", ALWAYS + WITH_EXTRAS)
        run_quickstart(folder, "git URL")


def repository(folder: Path) -> Path:
    """The source as it stands, committed or not, in a git repository of its own."""
    with tarfile.open(next(folder.glob("*.tar.gz"))) as archive:
        archive.extractall(folder / "source", filter="data")
    source = next((folder / "source").iterdir())
    git = ["git", "-c", "user.name=refsvm", "-c", "user.email=", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "--message", "Source"]):
        must([*git, *words], source)
    return source


def expect(folder: Path, how: str, runs: list[tuple[str, int, str]]) -> None:
    for line, code, text in runs:
        words = [word.format(python=folder / "env/bin/python") for word in line.split()]
        output = must([folder / "env/bin/refsvm", *words], folder, code)
        if text not in output or "Traceback" in output:
            sys.exit(f"{how}: `refsvm {line}` should print {text!r}, and printed:\n{output}")
    print(f"{how}: {len(runs)} commands did what they should")


def run_quickstart(folder: Path, how: str) -> None:
    """The runner of samples is copied, since importing it would put the checkout on the path."""
    shutil.copytree(ROOT / "tests/docs", folder / how / "tests/docs")
    must([folder / "env/bin/python", "-c", QUICKSTART, ROOT / "docs/quickstart.md"], folder / how)
    print(f"{how}: the quickstart printed what its page shows")


def must(command: list[str | Path], folder: Path, code: int = 0) -> str:
    ran = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if ran.returncode != code:
        sys.exit(f"{command} exited with {ran.returncode}, not {code}:\n{ran.stdout}{ran.stderr}")
    return ran.stdout + ran.stderr


if __name__ == "__main__":
    main()
