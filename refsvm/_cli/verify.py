"""refsvm verify"""

import click

from refsvm._api.verify import verify as verified
from refsvm._cli.output import finish_with, json_option
from refsvm._io.certificate import parse_certificate
from refsvm._io.files import place_of, read_bytes


@click.command()
@click.argument("certificate")
@json_option
def verify(certificate: str, as_json: bool) -> None:
    """Prove the claim in CERTIFICATE again, from its witness alone. No solver runs.

    \b
    Example:
      refsvm solve train.svm -C 1 --certificate proof.json
      refsvm verify proof.json
    """
    finish_with(
        verified(parse_certificate(read_bytes(certificate), place_of(certificate))), as_json
    )
