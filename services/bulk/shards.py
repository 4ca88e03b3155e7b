"""Cutting an input into shards, and reading a shard as lines of JSON.

Where the cuts fall depends on the input alone, so every run over it writes the same files.
"""

import codecs
import io
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from pydantic_core import to_json

from services.batching import batched
from services.bulk.options import InputOptions
from services.bulk.sources import Opened, Source, open_source
from services.errors import InvalidError
from services.files.decoding import MAX_ROW_LENGTH
from services.files.formats import SIGNATURE_LENGTH, guess_format, read_table
from services.files.parquet import open_parquet, read_parquet
from services.files.table import BadRow, Table

SHARD_BYTES = 4 * 2**20
"""The size of a shard whose rows are held in memory, and the least size of any other."""

_BATCH_BYTES = 2**18
_LARGEST_SHARD_BYTES = 256 * 2**20
_SHARDS_A_FILE = 64
_TOO_LONG = f"it has over {MAX_ROW_LENGTH:,} bytes; split its text"


class Remark(BadRow):
    """Not a row, but a warning on how a table was read, which travels after its last row."""


Line = tuple[int, bytes] | BadRow


class Span(NamedTuple):
    """The lines that start within a range of bytes, numbered from 1."""

    start: int
    stop: int


class RowGroups(NamedTuple):
    """Some row groups of a Parquet file. Their rows are numbered from 1."""

    numbers: list[int]


class Shard(NamedTuple):
    source: Source
    number: int
    part: Span | RowGroups | list[Line] | None
    """Where the worker finds its rows, or the rows themselves. None is the whole input."""
    size: int
    """How much of the stored input it stands for."""


def cut(source: Source, options: InputOptions, to_files: bool, whole: bool) -> Iterator[Shard]:
    """An input that cannot be entered in the middle is read here or, if `whole`, by one worker."""
    with open_source(source) as opened:
        format = _format(source, opened, options)
        size = source.size if opened.content is opened.stored and opened.stored.seekable() else None
        step = SHARD_BYTES
        if size and to_files:
            step = min(max(size // _SHARDS_A_FILE + 1, step), _LARGEST_SHARD_BYTES)
        parts: Iterator[tuple[Span | RowGroups | list[Line] | None, int]]
        if size and format == "jsonl" and _is_utf8(options):
            spans = (Span(start, min(start + step, size)) for start in range(0, size, step))
            parts = ((span, span.stop - span.start) for span in spans)
        elif whole and source.size:
            parts = iter([(None, source.size)])
        elif size and format == "parquet" and (groups := _row_groups(opened, step, size)):
            parts = iter(groups)
        else:
            parts = _parts(
                chain.from_iterable(_read(source, opened, options)), opened, source, to_files
            )
        for number, (part, part_size) in enumerate(parts):
            yield Shard(source, number, part, part_size)


def read_shard(shard: Shard, options: InputOptions) -> Iterator[list[Line]]:
    """A shard's lines, in batches that are small enough to stay in the processor's cache."""
    if isinstance(shard.part, list):
        yield from _batched(shard.part)
        return
    with open_source(shard.source) as opened:
        if isinstance(shard.part, Span):
            yield from _json_lines(opened.content, *shard.part)
        elif isinstance(shard.part, RowGroups):
            table = read_parquet(opened.content, sys.maxsize, shard.part.numbers)
            yield from _batched(_as_json(table))
        else:
            yield from _read(shard.source, opened, options)


def _format(source: Source, opened: Opened, options: InputOptions) -> str | None:
    format = options.format or guess_format(opened.content.peek(SIGNATURE_LENGTH), source.name)
    if format in ("parquet", "xlsx") and not opened.stored.seekable():
        raise InvalidError("Parquet and Excel cannot be read from a stream. Name a saved file.")
    return format


def _is_utf8(options: InputOptions) -> bool:
    return codecs.lookup(options.encoding or "utf-8").name in ("utf-8", "utf-8-sig")


def _read(source: Source, opened: Opened, options: InputOptions) -> Iterator[list[Line]]:
    if _format(source, opened, options) == "jsonl" and _is_utf8(options):
        return _json_lines(opened.content, 0, sys.maxsize)
    strict = options.model_copy(update={"encoding": options.encoding or "utf-8"})
    table = read_table(opened.content, source.name, strict, options.text_column, sys.maxsize)
    return _batched(_as_json(table))


def _json_lines(stream: io.BufferedReader, start: int, stop: int) -> Iterator[list[Line]]:
    """Lines stay bytes, so that what is written is exactly what was read."""
    position, count = start, 0
    if start:
        stream.seek(start - 1)
        position += _skip_line(stream) - 1
    while position < stop and (block := stream.read(min(stop - position, _BATCH_BYTES))):
        contents = io.BytesIO(block).readlines()
        rest = b"" if block.endswith(b"\n") else stream.readline(MAX_ROW_LENGTH)
        contents[-1] += rest
        position += len(block) + len(rest)
        lines: list[Line] = [
            (number, content.removeprefix(codecs.BOM_UTF8))
            for number, content in enumerate(contents, count + 1)
        ]
        count += len(lines)
        if len(contents[-1]) > MAX_ROW_LENGTH:
            position += 0 if rest.endswith(b"\n") else _skip_line(stream)
            lines[-1] = BadRow(count, _TOO_LONG)
        yield lines


def _skip_line(stream: io.BufferedReader) -> int:
    length = 0
    while piece := stream.readline(SHARD_BYTES):
        length += len(piece)
        if piece.endswith(b"\n"):
            break
    return length


def _as_json(table: Table) -> Iterator[Line]:
    for row in table.rows:
        yield row if isinstance(row, BadRow) else (row.line, to_json(row.fields))
    yield from (Remark(0, warning) for warning in [*table.warnings, *table.notes])


def _row_groups(opened: Opened, step: int, size: int) -> list[tuple[RowGroups, int]]:
    """Runs of row groups of about `step` bytes; none if a group is far too large for a shard."""
    metadata = open_parquet(opened.content).metadata
    opened.content.seek(0)
    sizes = [metadata.row_group(at).total_byte_size for at in range(metadata.num_row_groups)]
    if max(sizes, default=0) > 8 * step:
        return []
    runs: dict[int, list[int]] = {}
    start = 0
    for number, group_size in enumerate(sizes):
        runs.setdefault(start // step, []).append(number)
        start += group_size
    return [(RowGroups(run), size * len(run) // len(sizes)) for run in runs.values()]


def _parts(
    lines: Iterator[Line], opened: Opened, source: Source, to_files: bool
) -> Iterator[tuple[list[Line], int]]:
    done = 0
    for batch in _batched(lines, SHARD_BYTES * (2 if to_files else 1)):
        position = opened.stored.tell() if source.size and opened.stored.seekable() else 0
        yield batch, max(position - done, 0)
        done = max(position, done)


def _batched(lines: Iterable[Line], size: int = _BATCH_BYTES) -> Iterator[list[Line]]:
    """Lists of about `size` bytes in memory, where even an empty line takes some."""
    return batched(lines, size, lambda line: len(line[1]) + 128)
