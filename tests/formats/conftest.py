import pytest

from refsvm._io.data import read_data


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read text or bytes as the contents of a data file."""
    path = tmp_path_factory.mktemp("data") / "data"

    def read_contents(contents, **options):
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return read_data(path, **options)

    return read_contents
