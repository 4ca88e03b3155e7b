"""Files that appear whole or not at all."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from services.errors import ConflictError, NotFoundError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the place of `path` if the block ends well."""
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
        draft = Path(folder, path.name)
        yield draft
        draft.replace(path)


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """The same for a path that a user named, which must not cost them a file."""
    if path.exists():
        raise ConflictError(f"{path} exists. Remove it, or name a new file.")
    if not path.parent.is_dir():
        raise NotFoundError(f"There is no folder {path.parent}. Create it first.")
    with replacing(path) as draft:
        yield draft
