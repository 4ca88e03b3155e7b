"""Texts without columns: a document a line (perhaps with labels), a paragraph or a file."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from pathlib import Path

from services.errors import InvalidError, TooLargeError
from services.files.decoding import (
    MAX_ROW_LENGTH,
    UNDECODABLE,
    decode,
    detect_encoding,
    is_undecodable,
    row_too_long,
)
from services.files.table import BadRow, Row, Table
from services.schema import Json

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")

_LITTER = ("Thumbs.db", "desktop.ini")
_WRAP_WIDTHS = range(50, 133)
_WRAPPED = (
    "The lines look wrapped, and each was read as a document. To read what stands between blank "
    "lines as one, set format to 'paragraphs'."
)


def read_text(lines: Iterable[str], head: list[str]) -> Table:
    rows = (_row(line, text.rstrip("\r\n")) for line, text in _filled(lines))
    return Table("text", ["text"], rows, warnings=[_WRAPPED] if _look_wrapped(head) else [])


def _look_wrapped(head: list[str]) -> bool:
    """Whether most lines end in mid-sentence, at a margin that the next word would have passed."""
    lines = [text.rstrip() for text in head[:200]]
    widths = sorted(len(text) for text in lines if text)
    margin = widths[len(widths) * 9 // 10] if len(widths) >= 10 else 0
    cut = sum(
        text[-1] not in ".!?" and 0.9 * margin < len(f"{text} {after.split()[0]}")
        for text, after in pairwise(lines)
        if text and after
    )
    return margin in _WRAP_WIDTHS and cut > len(widths) / 2


def read_paragraphs(lines: Iterable[str]) -> Table:
    runs = groupby(enumerate(lines, 1), key=lambda numbered: numbered[1].isspace())
    return Table("paragraphs", ["text"], (_paragraph(run) for blank, run in runs if not blank))


def _paragraph(lines: Iterator[tuple[int, str]]) -> Row | BadRow:
    first, text = next(lines)
    texts, length = [text], len(text)
    for _, text in lines:
        texts.append(text)
        length += len(text)
        if length >= MAX_ROW_LENGTH:
            raise row_too_long(first)
    return _row(first, "\n".join(text.rstrip("\r\n") for text in texts))


def read_fasttext(lines: Iterable[str]) -> Table:
    rows = (
        _row(
            line, FASTTEXT_LABEL.sub("", text).strip(), topics=FASTTEXT_LABEL.findall(text) or None
        )
        if not is_undecodable(text)
        else BadRow(line, UNDECODABLE)
        for line, text in _filled(lines)
    )
    return Table("fasttext", ["text", "topics"], rows)


def _filled(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    return ((line, text) for line, text in enumerate(lines, 1) if text.strip())


def _row(line: int, text: str, **fields: object) -> Row | BadRow:
    return BadRow(line, UNDECODABLE) if is_undecodable(text) else Row(line, {"text": text} | fields)


def read_folder(folder: Path, encoding: str | None, max_bytes: int) -> Table:
    """Each file is a document, and the subfolder that holds it is its topic."""
    found = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    paths = sorted(path for path in found if not _is_hidden(path))
    if sum((folder / path).stat().st_size for path in paths) > max_bytes:
        raise TooLargeError(f"The folder holds over {max_bytes:,} bytes. Import it in parts.")
    rows = (_file_row(number, folder, path, encoding) for number, path in enumerate(paths, 1))
    return Table("folder", ["id", "text", "topics"], rows, length=len(paths))


def _is_hidden(path: Path) -> bool:
    return path.name in _LITTER or any(part.startswith(".") for part in path.parts)


def _file_row(number: int, folder: Path, path: Path, encoding: str | None) -> Row | BadRow:
    name = path.as_posix()
    try:
        with (folder / path).open("rb") as stream:
            text = decode(stream, encoding or detect_encoding(stream)).read(MAX_ROW_LENGTH)
    except (InvalidError, OSError, UnicodeError):
        return BadRow(number, f"{name!r} cannot be read as text; remove it, or set encoding")
    if len(text) == MAX_ROW_LENGTH:
        return BadRow(number, f"{name!r} has over {MAX_ROW_LENGTH:,} characters; split it")
    if is_undecodable(name + text):
        return BadRow(number, f"{name!r}: {UNDECODABLE}")
    fields: Json = {"id": name, "text": text, "topics": list(path.parts[:-1][:1]) or None}
    return Row(number, fields)
