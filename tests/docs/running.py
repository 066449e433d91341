"""Runs the code samples of one page, in order and in one folder, as a reader would."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.docs.reading import ROOT, blocks_of

LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
LOOKS_LIKE_CODE = re.compile(r"(\$|>>>|import|from|refsvm|python3?|pip|make|pytest) (?!\d+\.\d)")
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])


def run_samples(page):
    """Run a page in the current folder. Returns the programs for want of which blocks were left."""
    namespace, missing = {"__name__": "__main__"}, []
    for block in blocks_of(page):
        place = f"{page.name}, line {block.line}"
        needs = re.findall(r"[^,\s]+", block.markers.get("needs", ""))
        if "not run" in block.markers:
            continue
        if absent := [program for program in needs if not shutil.which(program, path=PATH)]:
            missing += absent
        elif "from" in block.markers:
            source = (ROOT / block.markers["from"]).read_text(encoding="utf-8")
            assert block.text in source, f"{place}: this is not in {block.markers['from']}"
        elif "file" in block.markers:
            target = Path(block.markers["file"])
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(block.text, encoding="utf-8")
        elif block.language in ("python", "py"):
            exec(compile("\n" * block.line + block.text, str(page), "exec"), namespace)
        elif block.language == "pycon":
            _run_session(block.text, namespace, place)
        elif block.language in ("sh", "bash", "shell", "console"):
            _run_commands(block.text, block.language == "console", place)
        elif not block.language:
            assert not LOOKS_LIKE_CODE.match(block.text), f"{place}: name this block's language"
    return missing


def _run_session(text, namespace, place):
    session = doctest.DocTestParser().get_doctest(text, namespace, place, None, 0)
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=LOOSELY)
    failed, tried = runner.run(session, out=report.append, clear_globs=False)
    assert tried and not failed, f"{place}: {''.join(report)}"
    namespace |= session.globs


def _run_commands(text, has_prompts, place):
    """Each must exit with 0, or as its `# exits N` says, and print what is shown below it."""
    setting = "set -o pipefail\n"
    for command, shown in commands_of(text, has_prompts):
        ran = subprocess.run(
            ["bash", "-c", setting + command],
            env=os.environ | {"PATH": PATH},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        said = f"{place}: {command}exited with {ran.returncode}, and printed:\n{ran.stdout}"
        promised = re.search(r"# exits (\d+)", command)
        assert ran.returncode == (int(promised[1]) if promised else 0), said
        if shown.strip():
            assert doctest.OutputChecker().check_output(shown, ran.stdout, LOOSELY), said
        if re.fullmatch(r"(cd|export) [^&;]*", command):
            setting += command


def commands_of(text, has_prompts):
    found = []
    for line in text.splitlines(keepends=True):
        if found and not _is_complete(found[-1][0]):
            found[-1][0] += line
        elif has_prompts and not line.startswith("$ "):
            found[-1][1] += line
        else:
            found.append([line.removeprefix("$ "), ""])
    return found


def _is_complete(command):
    parsed = subprocess.run(["bash", "-n", "-c", command], capture_output=True)
    return not parsed.stderr and not command.endswith("\\\n")
