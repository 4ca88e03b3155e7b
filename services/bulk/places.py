"""Files by path or URL."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import fsspec

from services.errors import InvalidError

UNFINISHED = ".unfinished-"

_SECRETS = re.compile(r"(?<=://)[^/]*@|\?.*")


def public(url: str) -> str:
    """A URL without its password and its signature."""
    return _SECRETS.sub("", url) if "://" in url else url


def absolute(url: str) -> str:
    """A spelling that also holds on a worker that runs in another folder."""
    url = url.removeprefix("file://")
    return url if "://" in url else str(Path(url).expanduser().absolute())


def real(url: str) -> str:
    """One spelling for each local file, however many links lead to it."""
    return url if "://" in url else str(Path(url).resolve())


def locate(url: str) -> tuple[Any, str]:
    """The file system of a URL, and the path within it."""
    if "://" not in url:
        return fsspec.filesystem("file"), url
    try:
        return fsspec.url_to_fs(url)  # type: ignore[no-any-return]
    except (ImportError, ValueError) as error:
        raise InvalidError(f"Cannot use {public(url)}: {public(str(error))}") from None


@contextmanager
def write_atomically(url: str, *, synced: bool = True) -> Iterator[IO[bytes]]:
    """The file appears under its name whole, or not at all. If not `synced`, call `sync` later."""
    files, path = locate(url)
    folder = path.rpartition("/")[0]
    unfinished = f"{folder}/{UNFINISHED}{uuid.uuid4().hex}"
    files.makedirs(folder, exist_ok=True)
    try:
        with files.open(unfinished, "wb") as file:
            yield file
        if synced and "://" not in url:
            sync(unfinished)
        files.mv(unfinished, path)
    finally:
        if files.exists(unfinished):
            files.rm_file(unfinished)


def sync(url: str) -> None:
    """Wait until a local file would survive a loss of power."""
    if "://" not in url:
        with Path(url).open("rb") as file:
            os.fsync(file.fileno())


def size_of(url: str) -> int | None:
    files, path = locate(url)
    files.invalidate_cache()
    return files.size(path) if files.exists(path) else None
