"""The lab's model answer passes, and a student's usual mistakes are named."""

import shutil
import subprocess
import sys

import pytest

from tests.docs.reading import ROOT, blocks_of

LAB = ROOT / "examples" / "lab"
ANSWER = (LAB / "answer" / "steps.py").read_text(encoding="utf-8")
MEAN_OVER_ALL = "free = (alpha > 1e-9 * C) & (alpha < (1 - 1e-9) * C)", "free = alpha > 0"


@pytest.fixture
def run(tmp_path):
    def with_steps(steps, command):
        shutil.copytree(LAB, tmp_path, dirs_exist_ok=True)
        (tmp_path / "steps.py").write_text(steps, encoding="utf-8")
        words = [sys.executable, "-m", *command.split()]
        return subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)

    return with_steps


@pytest.mark.parametrize("command", ["pytest", "refsvm conform --trainer trainer:train"])
def test_the_model_answer_passes(command, run):
    ran = run(ANSWER, command)
    assert ran.returncode == 0, ran.stdout


@pytest.mark.parametrize(
    ("function", "mistake"),
    [
        ("margins", ("return y * (gram", "return (gram")),
        ("dual", ("coef / 2", "coef")),
        ("smo_step", ("moved[j] -=", "moved[j] +=")),
        ("intercept", MEAN_OVER_ALL),
    ],
)
def test_a_mistake_fails_the_test_of_its_function_first(function, mistake, run):
    assert (
        f"FAILED test_steps.py::test_{function} "
        in run(ANSWER.replace(*mistake), "pytest -x").stdout
    )


def test_the_starter_suite_names_the_mistake_that_the_page_shows(run):
    command = "refsvm conform --suite starter --trainer trainer:train"
    ran = run(ANSWER.replace(*MEAN_OVER_ALL), command)
    shown = next(block for block in blocks_of(LAB / "README.md") if block.language == "text")
    assert ran.returncode == 1 and shown.text.strip() in ran.stdout
