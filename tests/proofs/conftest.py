from functools import cache

import pytest

from refsvm._study.prove import prove_all

every_claim = cache(prove_all)


@pytest.fixture(scope="session")
def claims():
    return {claim.id: claim for claim in every_claim()}
