import pytest

from tests.conformance.commands import child


@pytest.fixture
def conform(cli, tmp_path, monkeypatch):
    """Run `refsvm conform OPTIONS -- child.py HABIT` in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda habit, *options: cli("conform", *options, "--", *child(habit))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """`assert_conforms` skips what a trainer does not declare. Here that would hide a fault."""
    try:
        return (yield)
    except pytest.skip.Exception as skipped:
        pytest.fail(f"{item.name} was skipped, and so tested nothing: {skipped}")
