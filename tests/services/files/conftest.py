import pytest

from tests.services.files.reading import read_path


@pytest.fixture
def read(tmp_path):
    """Save some content under a name, and read its documents and report."""

    def save_and_read(content, name="upload.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_path(path, **options)

    return save_and_read
