"""Finding a run's inputs, and opening them."""

import glob
import io
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, NamedTuple

from fsspec.compression import compr

from services.bulk.places import absolute, locate, public, real
from services.errors import InvalidError, NotFoundError, TermsiftError
from services.files.decoding import BLOCK

STANDARD_INPUT = "-"

_COMPRESSIONS = {
    b"\x1f\x8b": "gzip",
    b"BZh[1-9]1AY": "bz2",
    b"\xfd7zXZ": "xz",
    b"[(]\xb5/\xfd": "zstd",
}
_STAMPS = ("ETag", "etag", "mtime", "created", "LastModified", "last_modified", "Last-Modified")


class Source(NamedTuple):
    """An input. A pipe has neither size nor stamp."""

    url: str
    size: int | None = None
    stamp: str | None = None
    """Changes when the content does."""

    @property
    def name(self) -> str:
        return "standard input" if self.url == STANDARD_INPUT else public(self.url)


class Opened(NamedTuple):
    stored: IO[bytes]
    content: io.BufferedReader
    """The same stream, unless it is compressed."""


def find_sources(patterns: Iterable[str]) -> list[Source]:
    """The files that paths, folders, globs and URLs stand for, each once and in order."""
    sources = [source for pattern in patterns for source in _matches(pattern)]
    return list({real(source.url): source for source in sources}.values())


def _matches(pattern: str) -> list[Source]:
    if pattern == STANDARD_INPUT or _is_pipe(pattern):
        return [Source(pattern)]
    files, path = locate(absolute(pattern))
    with _reading(public(pattern)):
        if files.isfile(path):
            urls = {path: absolute(pattern)}
        else:
            paths = sorted(files.glob(path) if glob.has_magic(path) else _inside(files, path))
            urls = {found: _beside(absolute(pattern), files, found) for found in paths}
        infos = {url: files.info(found) for found, url in urls.items() if files.isfile(found)}
    if not infos:
        raise NotFoundError(f"No file matches {public(pattern)}.")
    return [Source(url, info["size"], _stamp(info)) for url, info in infos.items()]


def _is_pipe(path: str) -> bool:
    return "://" not in path and (Path(path).is_fifo() or Path(path).is_char_device())


def _inside(files: Any, folder: str) -> list[str]:
    """A folder's files, but for the hidden ones and those that tools leave beside their output."""
    paths = files.ls(folder, detail=False) if files.isdir(folder) else []
    return [path for path in paths if not re.search(r"/([._][^/]*|manifest\.json)$", path)]


def _beside(pattern: str, files: Any, path: str) -> str:
    """The URL of a file that a pattern matched, with the pattern's host and credentials."""
    if "://" not in pattern or "://" in path:
        return path
    if getattr(files, "host", None):
        return "/".join(pattern.split("/")[:3]) + path
    return str(files.unstrip_protocol(path))


def _stamp(info: dict[str, Any]) -> str | None:
    return " ".join(str(info[mark]) for mark in _STAMPS if info.get(mark)) or None


def refuse_if_input(output: Path | int, sources: list[Source]) -> None:
    """An output, by path or by descriptor, must be no input, under whatever name."""
    for source in sources:
        with suppress(OSError):
            written = output.stat() if isinstance(output, Path) else os.fstat(output)
            read = os.fstat(0) if source.url == STANDARD_INPUT else Path(source.url).stat()
            if stat.S_ISREG(read.st_mode) and os.path.samestat(read, written):
                raise InvalidError(f"The output would go into {source.name}. Choose another file.")


@contextmanager
def open_source(source: Source) -> Iterator[Opened]:
    """Open an input, and name it in whatever goes wrong while it is read."""
    with _reading(source.name), ExitStack() as stack:
        if source.url == STANDARD_INPUT:
            raw: Any = stack.enter_context(io.FileIO(sys.stdin.fileno(), closefd=False))
        elif "://" not in source.url:
            raw = stack.enter_context(io.FileIO(source.url))
        else:
            raw = stack.enter_context(_open_remote(source))
        content = stored = io.BufferedReader(raw, BLOCK)
        for signature, compression in _COMPRESSIONS.items():
            if re.match(signature, stored.peek(8)):
                content = io.BufferedReader(compr[compression](stored, mode="rb"), BLOCK)
        yield Opened(stored, content)


def _open_remote(source: Source) -> Any:
    files, path = locate(source.url)
    if not source.url.startswith(("http://", "https://")):
        return files.open(path, "rb")
    # Only asking tells whether a web server sends ranges. fsspec takes it that all do.
    with suppress(ValueError), files.open(path, "rb", cache_type="none") as file:
        file.seek(-1, os.SEEK_END)
        file.read(1)
        return files.open(path, "rb")
    return _Download(files.open(path, "rb", block_size=0, timeout=None))


class _Download(io.RawIOBase):
    """One response, which unlike fsspec's own stream admits that it cannot seek."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return int(self._stream.readinto(buffer))

    def close(self) -> None:
        self._stream.close()
        super().close()


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except TermsiftError as error:
        raise type(error)(f"{name}: {error}") from None
    except MemoryError:
        raise
    except Exception as error:  # Each file system and decompressor has exceptions of its own.
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise InvalidError(
            f"{name} cannot be read ({cause}). Check that it is whole and within reach."
        ) from error
