"""refsvm verify"""

from dataclasses import replace
from typing import Any

import click

from refsvm._api.verify import own_report, verified
from refsvm._cli.options import data_options, dataset_of
from refsvm._cli.output import finish_with, json_option
from refsvm._cli.verb import Verb
from refsvm._io.certificate import load_certificate
from refsvm._io.dataset import Dataset
from refsvm._io.matrices import padded, widened
from refsvm._io.report import Report
from refsvm._trusted.arithmetic.rationals import objects
from refsvm._trusted.certificates.claims import Claim
from refsvm._trusted.certificates.matching import data_difference
from refsvm._trusted.formulations import Problem


@click.command(cls=Verb)
@click.argument("certificate")
@click.option("--data", metavar="FILE", help="Also prove that it is about these rows and labels.")
@click.option("--coq", is_flag=True, help="Have Coq check it, with a checker that is proved sound.")
@data_options
@json_option
def verify(certificate: str, data: str | None, coq: bool, as_json: bool, **options: Any) -> None:
    """Prove the claim in CERTIFICATE again, from its witness alone. No solver runs.

    \b
    Example:
      refsvm solve train.svm -C 1 --certificate proof.json
      refsvm verify proof.json --data train.svm
      refsvm verify proof.json --coq
    """
    if data is None and any(value not in (None, ()) for value in options.values()):
        raise click.UsageError("The flags that say how to read a data file need --data.")
    claim, checker = load_certificate(certificate)._claim, _by_coq if coq else own_report
    if data is None:
        finish_with(verified(claim, checker=checker), as_json)
    problem, width = claim.problem, claim.problem.X.shape[1]
    labels = {"needs_labels": False}
    if problem._has_y:
        is_numeric, is_binary = not isinstance(problem.y[0], str), len(set(problem.y)) == 2
        labels = {"numeric_labels": is_numeric, "has_two_classes": is_binary}
    dataset = dataset_of(data, options, precomputed=problem.kernel._is_table, **labels)
    difference = _difference(problem, dataset)
    if difference and dataset.may_count_from_0 and dataset.X.shape[1] < width:
        from_0 = replace(dataset, X=widened(dataset.X, width, shift=1))
        if _difference(problem, from_0) is None:  # The first index decides the verdict.
            dataset.require_known_columns(width)
    report = verified(claim, f"the data in {dataset.source}", difference, checker)
    finish_with(report._with_lines(dataset), as_json)


def _by_coq(claim: Claim) -> Report:
    from refsvm._study.coq.running import Coq
    from refsvm._study.coq.verifying import verified_by_coq

    with Coq() as coq:
        return verified_by_coq(claim, coq)


def _difference(problem: Problem, data: Dataset) -> tuple[str, int | None] | None:
    """A text file does not record trailing columns of zeros, nor whether its labels are text."""
    X = data.X
    if data.layout.first_index is not None and X.shape[1] < problem.X.shape[1]:
        X = padded(X, problem.X.shape[1])
    if data.y is None:
        return data_difference(problem, X, problem.y)
    own = {} if problem._has_targets else {label: label for label in problem.y.tolist()}
    spelled = {str(label): label for label in own}
    y = [
        own.get(label, spelled.get(str(label).removesuffix(".0"), label))
        for label in data.y.tolist()
    ]
    return data_difference(problem, X, objects(y))
