import pytest

from tests.conformance.commands import child


@pytest.fixture
def conform(cli, tmp_path, monkeypatch):
    """Run `refsvm conform OPTIONS -- child.py HABIT` in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda habit, *options: cli("conform", *options, "--", *child(habit))
