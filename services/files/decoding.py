"""From bytes to lines of text."""

import codecs
import io
from collections.abc import Iterator
from functools import partial
from typing import IO, TextIO

from services.errors import InvalidError, TooLargeError

MAX_ROW_LENGTH = 64 * 2**20
BLOCK = 2**20

UNDECODABLE = "it is not valid in the encoding that was used; set encoding, or save as UTF-8"

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252", "cp949", "cp932", "gb18030", "cp1251"]

# A byte that does not decode becomes a surrogate, so that its row can be named, or skipped.
codecs.register_error("mark", lambda error: ("\udcff", error.end))


def detect_encoding(stream: IO[bytes]) -> str:
    """Judge by the bytes where plain ASCII ends, however late that is, and rewind."""
    blocks = iter(partial(stream.read, BLOCK), b"")
    data = next((block for block in blocks if not block.isascii()), b"") + stream.read(BLOCK)
    stream.seek(0)
    if not data:
        return "utf-8"
    import chardet  # Slow to import, and most runs have no use for it.

    encoding = chardet.detect(data, max_bytes=len(data), include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InvalidError("The file is not text in a known encoding. If it is text, set encoding.")
    return encoding.lower()


class _Borrower(io.TextIOWrapper):
    def close(self) -> None:
        """The stream is for its owner to close, and may outlive its last line."""


def decode(stream: IO[bytes], encoding: str) -> TextIO:
    """The stream as text, with its line ends as they are and no byte-order mark."""
    if codecs.lookup(encoding).name == "utf-8":
        encoding = "utf-8-sig"
    return _Borrower(stream, encoding, errors="mark", newline="")


def is_undecodable(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


def bounded_lines(start: str, rest: TextIO) -> Iterator[str]:
    """The lines of a text whose start has been read already."""
    *whole, line = io.StringIO(start, newline="").readlines() or [""]
    yield from whole
    # The start may have been cut anywhere, even inside a CRLF.
    joined = io.StringIO(line + rest.readline(MAX_ROW_LENGTH), newline="")
    number = len(whole)
    for lines in (joined, iter(partial(rest.readline, MAX_ROW_LENGTH), "")):
        for line in lines:
            number += 1
            if len(line) >= MAX_ROW_LENGTH:
                raise row_too_long(number)
            yield line


def row_too_long(line: int) -> TooLargeError:
    return TooLargeError(f"Line {line} has over {MAX_ROW_LENGTH:,} characters. Split its text.")
