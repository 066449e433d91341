"""The public surface, one fact on each line. `python -m tests.surface.listing` prints it."""

import ast
import dataclasses
import importlib
import inspect
import re
from functools import cached_property
from pathlib import Path

import click

import refsvm
from refsvm._cli.main import refsvm as command
from refsvm._trusted.formulations.problem import BaseProblem

MODULES = ("refsvm", "refsvm.equations", "refsvm.estimators", "refsvm.lecture", "refsvm.testing")

RESULTS = ("Case", "Certificate", "Tuning", "Model", "Report", "Solution", "Error")
"""Classes whose names end like this are made by refsvm alone: their constructors are private."""

CODED = {"Condition", "Diagnosis", "Finding", "Change", "OutOfScopeError", "_repair", "undecided"}


def signature(function):
    found = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name[0] != "_"]
    return str(found.replace(parameters=bare, return_annotation=found.empty))


def example_of(kind):
    given = {"X": [[0], [1]], "y": [0, 1], "lam": 1}
    return kind(**{name: value for name, value in given.items() if name in kind._arguments})


def members(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("refsvm")]
    yield f"class {name}"
    if not name.endswith(RESULTS) and any("__init__" in vars(base) for base in ours):
        yield f"{name}{signature(kind)}"
    for base in kind.__mro__[1:]:
        if issubclass(base, Exception) or base is str:
            yield f"{name} is a {base.__name__}"
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    names = {field.name for field in fields}.union(*map(vars, ours))
    if issubclass(kind, BaseProblem):
        # The default of None for a weight that a formulation does not take is no promise.
        names = names - {"sample_weight", "class_weight"} | set(vars(example_of(kind)))
    for member in names:
        if member[0] != "_" and not member.startswith("set_"):
            value = getattr(kind, member, None)
            is_method = inspect.isroutine(value) and not isinstance(value, cached_property)
            yield f"{name}.{member}{signature(value) if is_method else ''}"


def python_names():
    for module in map(importlib.import_module, MODULES):
        for name in module.__all__:
            value, name = getattr(module, name), f"{module.__name__}.{name}"
            if inspect.isclass(value):
                yield from members(name, value)
            else:
                yield name + (signature(value) if callable(value) else "")


def flags():
    context = click.Context(command)
    for verb in command.list_commands(context):
        yield f"$ refsvm {verb}"
        for each in command.get_command(context, verb).params:
            if isinstance(each, click.Argument):
                yield f"$ refsvm {verb} {each.name.upper()}"
                continue
            values = getattr(each.type, "choices", ["" if each.is_flag else "VALUE"])
            for flag in (*each.opts, *each.secondary_opts):
                yield from (f"$ refsvm {verb} {flag} {value}".strip() for value in values)


def source_nodes():
    for path in Path(refsvm.__file__).parent.rglob("*.py"):
        yield from ast.walk(ast.parse(path.read_text(encoding="utf-8")))


def codes():
    """Those that are written out where a finding or a diagnosis is made."""
    for node in source_nodes():
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in CODED:
            for argument in node.args[:2]:
                if re.fullmatch(r"'[a-z0-9_]+'", ast.unparse(argument)):
                    yield argument.value


def surface():
    return sorted({*python_names(), *flags()})


if __name__ == "__main__":
    print("\n".join(surface()))
