"""A hook of MkDocs that lays the site out like the repository, so that the same links work in both.

A link to a source file or a folder leads to a page that shows it. It lands on a function that
its anchor names, or else its text.
"""

import importlib
import os
import re
from itertools import groupby
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel

from refsvm._study.course import pages
from tools.website.sources import definitions_in, source_page

ROOT = Path(__file__).resolve().parents[2]
MANUAL = {
    "Start": "quickstart",
    "How to": (
        "audit-estimator audit-file audit-deployed gate solving choosing-c recheck studying"
    ),
    "Explanations": "verdicts trust",
    "Reference": (
        "problems rules reports libraries command-line data-files protocol certificates limits "
        "benchmarks scoreboard"
    ),
    "For maintainers": "architecture checker proofs contributing",
}
PUBLIC_MODULES = (
    "refsvm",
    "refsvm.estimators",
    "refsvm.testing",
    "refsvm.lecture",
    "refsvm.equations",
)
STYLES = "tools/website/style.css", "tools/website/moving/style.css"
PICTURES = ".png", ".svg"
_LINK = re.compile(r"(`[\w.]+`)?\]\((?![a-z]+:)([^)#\s]+)(#[^)\s]*)?\)")
_CODE = re.compile(r"(^ *```.*?^ *```$)", re.M | re.S)


def on_config(config: MkDocsConfig) -> None:
    manual = [
        {section: [f"docs/{name}.md" for name in names.split()]}
        for section, names in MANUAL.items()
    ]
    sections = [
        {section: [f"derivations/{page.name}.md" for page in members]}
        for section, members in groupby(pages(), lambda page: page.section)
    ]
    appendices = ["derivations/errata.md", "derivations/glossary.md"]
    examples = [*ROOT.glob("examples/README.md"), *sorted(ROOT.glob("examples/*/README.md"))]
    config.extra_css.extend(STYLES)
    config.nav = [
        {"Home": "README.md"},
        {"Manual": manual},
        {"Course": ["derivations/README.md", *sections, {"Also": appendices}]},
        {"Examples": [path.relative_to(ROOT).as_posix() for path in examples]},
        {"API": ["docs/api.md", *(f"reference/{module}.md" for module in PUBLIC_MODULES)]},
        {"Changelog": "CHANGELOG.md"},
    ]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Every page of the navigation, and all that their links lead to."""
    site = Files([file for file in files if Path(file.src_dir or "") != ROOT / "docs"])
    for module in PUBLIC_MODULES:
        site.append(File.generated(config, f"reference/{module}.md", content=_reference(module)))
    listed = {ROOT / name for name in _leaves(config.nav) if not name.startswith("reference/")}
    waiting = [*listed, *(ROOT / name for name in STYLES)]
    while waiting:
        path = waiting.pop()
        name = _address(path).relative_to(ROOT).as_posix()
        if site.get_file_from_path(name):
            continue
        level = InclusionLevel.INCLUDED if path in listed else InclusionLevel.NOT_IN_NAV
        source = {"abs_src_path": str(path)}
        if name.endswith(".md"):
            text, linked = _with_site_links(_markdown(path), _address(path).parent)
            source, waiting = {"content": text}, [*waiting, *linked]
        site.append(File.generated(config, name, inclusion=level, **source))
    return site


def _leaves(nav: Any) -> list[str]:
    if isinstance(nav, str):
        return [nav]
    return [
        leaf for each in (nav.values() if isinstance(nav, dict) else nav) for leaf in _leaves(each)
    ]


def _reference(module: str) -> str:
    names = [name for name in importlib.import_module(module).__all__ if name != "equations"]
    return "\n\n".join([f"# {module}", *(f"::: {module}.{name}" for name in names)])


def _address(path: Path) -> Path:
    """Where a file or a folder of the repository stands on the site."""
    if path.is_dir():
        return path / "README.md"
    if path.suffix in (".md", ".css", *PICTURES):
        return path
    return path.with_name(f"{path.name}.md")


def _markdown(path: Path) -> str:
    if _address(path).is_file():
        return _address(path).read_text(encoding="utf-8")
    return source_page(path, path.relative_to(ROOT).as_posix())


def _with_site_links(markdown: str, folder: Path) -> tuple[str, list[Path]]:
    linked = []

    def moved(link: re.Match[str]) -> str:
        code, place, anchor = link.groups("")
        target = (folder / place).resolve()
        if not target.exists() or not target.is_relative_to(ROOT):
            return link[0]  # MkDocs reports it.
        linked.append(target)
        if not anchor and (name := code.strip("`").split(".")[-1]) in definitions_in(target):
            anchor = f"#{name}"
        address = Path(os.path.relpath(_address(target), folder)).as_posix()
        return f"{code}]({address}{anchor.lower()})"

    parts = _CODE.split(markdown)
    parts[::2] = [_LINK.sub(moved, prose) for prose in parts[::2]]
    return "".join(parts), linked
