import pytest

from refsvm._study.prove import prove_all


@pytest.fixture(scope="session")
def claims():
    return {claim.id: claim for claim in prove_all()}
