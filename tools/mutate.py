"""Show that the proofs, and the properties, can fail: break each equation in every small way.

    python tools/mutate.py [FUNCTION...]
    python tools/mutate.py --coq [--every N] [FUNCTION...]

A mutant is a compiled copy of one function, put in place inside a forked process. No file is
written. Only the checks that call the function are run, the quickest first, until one rejects it.
The exit code is 1 if a mutant survives either side and is not listed as equivalent.

With --coq the judge is Coq instead: each mutant's definitions must fail to give Formulas.v.
"""

import argparse
import ast
import copy
import importlib
import inspect
import os
import signal
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from enum import IntEnum
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import NamedTuple

from hypothesis import HealthCheck, Phase, settings

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from refsvm import equations  # noqa: E402
from refsvm._study.coq import definitions  # noqa: E402
from refsvm._study.coq.running import Coq, CoqError  # noqa: E402
from refsvm._study.proof import Proof, StepFailed  # noqa: E402
from refsvm._study.prove import arguments  # noqa: E402
from refsvm.equations import _arithmetic  # noqa: E402
from tools.book.index import read_properties  # noqa: E402

REASONS = {
    "y is 1 or -1, so dividing by it is multiplying by it": (
        "weights: return alpha / y @ X",
        "dual_objective: coef = alpha / y",
        "dual_discriminant: return alpha / y @ gram + b",
        "intercepts: return y - alpha / y @ gram",
    ),
    "the residual of t >= 0 is t itself": (
        "hard_margin_dual: return Program('max', objective, (alpha,), (imbalance(alpha, y),))",
        "soft_margin_primal: residuals = (relaxed_residual(w, b, xi, X, y), xi)",
        "soft_lagrangian: return soft_objective(w, xi, C) - alpha @ relaxed - mu @ xi",
        "box_residuals: return (alpha, C - alpha)",
    ),
    "a number is zero exactly when its negative is": (
        "hard_margin_dual: return Program('max', objective, (multiplier_residual(alpha),), "
        "(-imbalance(alpha, y),))",
        "soft_margin_dual: return Program('max', objective, box_residuals(alpha, C), "
        "(-imbalance(alpha, y),))",
    ),
    "a ball that is centred on 0 is its own negative": (
        "whole_power: if _is_ball(t) and t.mid() == 0 and (exponent > 0):\n"
        "    return -math.prod([t] * exponent)",
    ),
    "the factor is 1": ("quadratic_features: return (one, sqrt(2 / one) * x, whole_power(x, 2))",),
    "only the size of the difference is used": (
        "rbf_kernel: difference = Z[None, :, :] - X[:, None, :]",
        "regression_objective: errors = discriminant(w, b, X) - y",
        "nu_regression_objective: "
        "slack = epsilon_insensitive_loss(discriminant(w, b, X) - y, epsilon)",
    ),
    "only the square is used": (
        "elastic_net_conjugate: "
        "return whole_power(-positive_part(abs(sums) - l1_ratio), 2).sum() / (2 * (1 - l1_ratio))",
        "crammer_singer_dual: W = -crammer_singer_weights(alpha, own, cost, X)",
    ),
}
EQUIVALENT = {label: reason for reason, labels in REASONS.items() for label in labels}
OTHER_OPERATORS = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add, ast.Mult),
    ast.Mult: (ast.Div, ast.Add),
    ast.Div: (ast.Mult,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
}
OTHER_FUNCTIONS = {
    "min": "max",
    "max": "min",
    "argmax": "argmin",
    "exp": "log",
    "log": "exp",
    "sqrt": "exp",
    "sign": "abs",
    "logaddexp": "maximum",
}
PRIMITIVES = [
    inspect.unwrap(each) for each in vars(_arithmetic).values() if hasattr(each, "dispatch")
]
"""What the equations are written in. Their versions for numbers are mutated too."""
AS_EXPECTED = "refuted", "shape error", "equivalent"
SECONDS_FOR_A_MUTANT = 120

Check = Callable[[], object]


class Outcome(IntEnum):
    """The exit code of the process that tried a mutant."""

    REFUTED = 10  # a step or an assertion was false
    SHAPE_ERROR = 11  # no check was false, but one raised an error: a wrong shape, mostly
    SURVIVED = 12
    NO_ANSWER = 13


class Mutant(NamedTuple):
    function: FunctionType
    label: str
    definition: ast.FunctionDef


def variants(node: ast.AST) -> Iterator[ast.expr]:
    """What one slip could turn an expression into."""
    match node:
        case ast.BinOp(left, op, right):
            yield from (ast.BinOp(left, other(), right) for other in OTHER_OPERATORS[type(op)])
            yield from (left, right)
            if isinstance(op, ast.Sub | ast.Div):
                yield ast.BinOp(right, op, left)
        case ast.Constant(int(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Constant(str(name)) if name in OTHER_FUNCTIONS:
            yield ast.Constant(OTHER_FUNCTIONS[name])
        case ast.Attribute(owner, name) if name in OTHER_FUNCTIONS:
            yield ast.Attribute(owner, OTHER_FUNCTIONS[name], ast.Load())
        case ast.UnaryOp(operand=inner) | ast.Attribute(inner, "T"):
            yield inner
        case ast.Call(ast.Attribute(inner, "sum")) | ast.Call(ast.Name(), [inner]):
            yield inner
        case ast.Tuple(items, ast.Load()) if not any(isinstance(i, ast.Slice) for i in items):
            yield from (
                ast.Tuple(items[:k] + items[k + 1 :], ast.Load()) for k in range(len(items))
            )
    if isinstance(node, ast.Call) and not ast.unparse(node).startswith("Program"):
        yield ast.UnaryOp(ast.USub(), node)


def computing(node: ast.AST) -> Iterator[ast.AST]:
    """All of a statement but its tests, which only choose the branch for a type of number."""
    yield node
    for child in ast.iter_child_nodes(node):
        if not (child is getattr(node, "test", None) or isinstance(child, ast.BoolOp | ast.Raise)):
            yield from computing(child)


def definition_of(function: FunctionType) -> ast.FunctionDef:
    (definition,) = ast.parse(inspect.getsource(function)).body
    assert isinstance(definition, ast.FunctionDef)
    definition.decorator_list = []
    return definition


def mutants_of(function: FunctionType) -> Iterator[Mutant]:
    original = definition_of(function)
    seen = {ast.unparse(original)}
    for line, statement in enumerate(original.body):
        changes = [(node, new) for node in computing(statement) for new in variants(node)]
        if isinstance(statement, ast.Return) and isinstance(statement.value, ast.BinOp | ast.Name):
            changes.append((statement.value, ast.UnaryOp(ast.USub(), statement.value)))
        for node, new in changes:
            changed = copy.deepcopy(original, {id(node): new})  # the memo swaps the node in
            if (source := ast.unparse(changed)) not in seen:
                seen.add(source)
                label = f"{function.__name__}: {ast.unparse(changed.body[line])}"
                yield Mutant(function, label, changed)


def install(function: FunctionType, definition: ast.FunctionDef) -> None:
    """Swap the code, so that every module that has imported the function sees the change."""
    namespace = dict(function.__globals__)
    exec(ast.unparse(definition), namespace)
    function.__code__ = namespace[function.__name__].__code__


def proofs() -> list[Check]:
    """The claims of the proofs folder. The errata are left out, as they are examples."""
    claims = (each for each in arguments() if not each.id.startswith("erratum"))
    return [partial(lambda claim: claim.write(Proof()), each) for each in claims]


def properties() -> list[Check]:
    quiet = settings(deadline=None, database=None, suppress_health_check=list(HealthCheck))
    settings.register_profile(
        "mutants", quiet, derandomize=True, max_examples=30, phases=[Phase.generate]
    )
    settings.load_profile("mutants")
    return [
        getattr(importlib.import_module(each.path.removesuffix(".py").replace("/", ".")), each.name)
        for each in read_properties(ROOT / "tests")
    ]


def checks_by_function(
    checks: list[Check], functions: list[FunctionType]
) -> dict[FunctionType, list[Check]]:
    """Run each check on the true equations, where it must pass, and note which of them it calls."""
    called: set[str] = set()
    originals = [function.__code__ for function in functions]
    for function in functions:
        traced = definition_of(function)
        traced.body.insert(0, ast.parse(f"_called.add({function.__name__!r})").body[0])
        function.__globals__["_called"] = called
        install(function, traced)
    runs = []
    for check in checks:
        called.clear()
        start = time.process_time()
        check()
        runs.append((time.process_time() - start, set(called), check))
    for function, code in zip(functions, originals, strict=True):
        function.__code__ = code
    runs.sort(key=lambda run: run[0])
    return {f: [check for _, names, check in runs if f.__name__ in names] for f in functions}


def judge(checks: list[Check]) -> Outcome:
    outcome = Outcome.SURVIVED
    for check in checks:
        try:
            check()
        except (StepFailed, AssertionError):
            return Outcome.REFUTED
        except Exception:
            outcome = Outcome.SHAPE_ERROR
    return outcome


def try_in_a_copy(mutant: Mutant, checks: list[Check]) -> Outcome:
    child = os.fork()
    if child == 0:
        outcome = Outcome.NO_ANSWER
        try:
            signal.alarm(SECONDS_FOR_A_MUTANT)
            warnings.simplefilter("ignore")
            install(mutant.function, mutant.definition)
            outcome = judge(checks)
        finally:
            os._exit(outcome)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return Outcome(code) if code > 0 else Outcome.NO_ANSWER


def run_side(side: str, checks: list[Check], mutants: list[Mutant]) -> bool:
    """Print one side's counts, and say whether they are as they should be."""
    relevant = checks_by_function(checks, list(dict.fromkeys(m.function for m in mutants)))
    counts: Counter[str] = Counter()
    for mutant in mutants:
        outcome = try_in_a_copy(mutant, relevant[mutant.function])
        if mutant.label in EQUIVALENT:
            kind = "equivalent" if outcome is Outcome.SURVIVED else "wrongly listed as equivalent"
        else:
            kind = outcome.name.lower().replace("_", " ")
        counts[kind] += 1
        if kind not in AS_EXPECTED:
            print(f"  {side}: {kind}: {mutant.label}", flush=True)
    return summarise(side, counts)


def summarise(side: str, counts: Counter[str]) -> bool:
    good = [counts[kind] for kind in AS_EXPECTED]
    print(
        f"{side} alone, of {counts.total()} mutants: {good[0]} refuted, {good[1]} shape or type "
        f"errors, {good[2]} equivalent, {counts.total() - sum(good)} missed",
        flush=True,
    )
    return sum(good) == counts.total()


def judge_in_coq(coq: Coq) -> Outcome:
    """Compile the two files of the build that come first, from the equations as they are now."""
    try:
        equations = definitions.generated_files()["Equations.v"]
    except Exception:
        return Outcome.SHAPE_ERROR
    formulas = coq.sources["Formulas"].replace("Require Import Sums Equations.", "")
    try:
        coq.compile(coq.add(equations + formulas))
    except CoqError:
        return Outcome.REFUTED
    return Outcome.SURVIVED


def run_coq(mutants: list[Mutant]) -> bool:
    counts: Counter[str] = Counter()
    with Coq() as coq:
        if judge_in_coq(coq) is not Outcome.SURVIVED:
            sys.exit("Coq rejects the true equations. Run: make coq")
        for mutant in mutants:
            original = mutant.function.__code__
            install(mutant.function, mutant.definition)
            kind = judge_in_coq(coq).name.lower().replace("_", " ")
            mutant.function.__code__ = original
            if kind == "survived" and mutant.label in EQUIVALENT:
                kind = "equivalent"
            counts[kind] += 1
            if kind not in AS_EXPECTED:
                print(f"  Coq: {kind}: {mutant.label}", flush=True)
    return summarise("Coq", counts)


def main(names: list[str], coq: bool, every: int) -> int:
    listed = [function for group in equations.FUNCTIONS.values() for function in group]
    functions = {f.__name__: f for f in (*listed, *PRIMITIVES)}
    if coq:
        functions = {f.__name__: f for f in definitions.in_coq()}
    if unknown := set(names) - set(functions):
        print(f"No such equation function: {', '.join(sorted(unknown))}", file=sys.stderr)
        return 2
    mutants = [mutant for name in names or functions for mutant in mutants_of(functions[name])]
    mutants = mutants[::every]
    if coq:
        return 0 if run_coq(mutants) else 1
    for mutant in mutants:
        if mutant.label in EQUIVALENT:
            print(f"equivalent: {mutant.label}\n  {EQUIVALENT[mutant.label]}")
    sides = {"proofs": proofs(), "properties": properties()}
    results = [run_side(side, checks, mutants) for side, checks in sides.items()]
    return 0 if all(results) else 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="FUNCTION")
    parser.add_argument("--coq", action="store_true", help="have Coq judge the mutants")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="try one mutant in N")
    sys.exit(main(**vars(parser.parse_args())))
