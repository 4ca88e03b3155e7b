"""Telling the formats apart, and handing each to its reader."""

import io
import re
from collections.abc import Sequence
from pathlib import PurePath

from services.errors import InvalidError
from services.files.decoding import BLOCK, bounded_lines, decode, detect_encoding
from services.files.delimited import Layout, choose_layout, read_delimited
from services.files.json_rows import ARRAY_START, read_json, read_json_lines
from services.files.options import Format, FormatOptions
from services.files.parquet import read_parquet
from services.files.plain import FASTTEXT_LABEL, read_fasttext, read_paragraphs, read_text
from services.files.table import Table
from services.files.workbook import read_workbook

SIGNATURE_LENGTH = 4096

_SIGNATURES: dict[bytes, Format] = {
    b"PK\x03\x04": "xlsx",
    b"\xd0\xcf\x11\xe0": "xlsx",
    b"PAR1\x15": "parquet",
}
_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_PACKED = (".gz", ".bz2", ".xz", ".zst")


def guess_format(start: bytes, name: str) -> Format | None:
    """The format, if the name and the first bytes tell it. Tables and plain text need more."""
    for signature, format in _SIGNATURES.items():
        if start.startswith(signature):
            return format
    suffix = _suffix(name)
    if suffix not in (".json", ".jsonl", ".ndjson") and not _JSON_START.match(start):
        return None
    text = start.decode("utf-8-sig", errors="ignore").lstrip()
    if text.startswith("{") and suffix in (".jsonl", ".ndjson"):
        return "jsonl"
    spans_lines = text.partition("\n")[0].rstrip().endswith(("{", ",")) and "\n" in text
    return "json" if ARRAY_START.match(text) or spans_lines else "jsonl"


def read_table(
    stream: io.BufferedReader,
    name: str,
    options: FormatOptions,
    wanted: Sequence[str],
    max_bytes: int,
) -> Table:
    """Start to read a file. Text in a named encoding is read once, so it may come from a pipe."""
    format = options.format or guess_format(stream.peek(SIGNATURE_LENGTH), name)
    if format == "xlsx":
        return read_workbook(stream, options, wanted, max_bytes)
    if format == "parquet":
        return read_parquet(stream, max_bytes)
    is_json = format in ("json", "jsonl")
    encoding = options.encoding or ("utf-8" if is_json else detect_encoding(stream))
    text = decode(stream, encoding)
    start = text.read(BLOCK)
    if start[:SIGNATURE_LENGTH].count("\0") > len(start[:SIGNATURE_LENGTH]) / 3:
        raise InvalidError(f"The file is not {encoding} text. Set encoding (perhaps to utf-16).")
    lines = bounded_lines(start, text)
    if format == "json":
        table = read_json(start, text)
    elif format == "jsonl":
        table = read_json_lines(lines)
    elif format == "paragraphs":
        table = read_paragraphs(lines)
    else:
        head = io.StringIO(start, newline="").readlines()
        head = head[:-1] if len(start) == BLOCK and len(head) > 1 else head
        layout = choose_layout(head, options, wanted)
        format = format or _text_format(head, layout, _suffix(name), options)
        if format == "csv":
            table = read_delimited(lines, layout, options.header)
        else:
            table = read_fasttext(lines) if format == "fasttext" else read_text(lines, head)
    table.encoding = encoding
    return table


def _text_format(head: list[str], layout: Layout, suffix: str, options: FormatOptions) -> Format:
    _, width, has_wanted, regularity = layout.heading
    if has_wanted or options.delimiter or layout.declared:
        return "csv"
    filled = [line for line in head[:100] if line.strip()]
    if 2 * sum(bool(FASTTEXT_LABEL.search(line)) for line in filled) >= len(filled) > 0:
        return "fasttext"
    # A few sentences may well have one comma each, but hardly one tab each.
    is_regular = width > 1 and regularity > 0.9 and len(filled) > 1
    is_likely = layout.dialect.delimiter == "\t" or (suffix != ".txt" and len(filled) > 2)
    return "csv" if (is_regular and is_likely) or suffix in (".csv", ".tsv") else "text"


def _suffix(name: str) -> str:
    path = PurePath(name.lower())
    return PurePath(path.stem).suffix if path.suffix in _PACKED else path.suffix
