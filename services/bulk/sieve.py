"""The work on one shard, the same in a local process and on a cluster."""

import gc
import io
import threading
from itertools import chain, compress, starmap
from operator import itemgetter, not_
from typing import IO, Any, NamedTuple

import orjson
from pydantic_core import to_json

from services.bulk.judge import Judge
from services.bulk.places import write_atomically
from services.bulk.plan import Outcome, Plan, Reject
from services.bulk.shards import Line, Remark, Shard, read_shard
from services.documents import TOO_LARGE_A_NUMBER, is_finite
from services.errors import InvalidError
from services.files.json_rows import parse_row
from services.files.roles import missing_column
from services.files.table import BadRow, find_column
from services.schema import Json, as_text

FIELD = "termsift"

_thread = threading.local()


class _Rows(NamedTuple):
    """The rows of a batch that can be scored."""

    contents: list[Any]
    fields: list[Json]
    texts: list[str]


def prepare(plan: Plan) -> None:
    """Load the models, and refuse a plan that they cannot carry out."""
    if getattr(_thread, "plan", None) != plan:
        _thread.judge, _thread.plan = Judge(plan), plan
        gc.freeze()  # Or the rows' many small objects would have all of numba's searched again.


def sift_shard(plan: Plan, shard: Shard, target: str | None, is_first: bool) -> Outcome:
    """Score a shard, and write the rows that are kept to `target` or into the outcome."""
    prepare(plan)
    outcome = Outcome()
    with write_atomically(target, synced=False) if target else io.BytesIO() as output:
        for batch in read_shard(shard, plan.reading):
            if is_first and not outcome.lines:
                _check_start(batch, plan.reading.text_column)
            _sift_batch(batch, plan, output, outcome)
            outcome.lines = batch[-1][0]
        outcome.size = output.tell()
        if isinstance(output, io.BytesIO) and not target:
            outcome.output = output.getvalue()
    return outcome


def _check_start(batch: list[Line], wanted: list[str]) -> None:
    """A wrong column, format or encoding should stop the run, not reject every row of a corpus."""
    parsed = [(line[0], _parse(line)) for line in batch if line[1].strip()]
    rows = [fields for _, fields in parsed if isinstance(fields, dict)]
    faults = [f"line {line}: {reason}" for line, reason in parsed if isinstance(reason, str)]
    if len(faults) > 20 + 10 * len(rows):
        raise InvalidError(f"Hardly any of the first rows can be read. On {faults[0]}.")
    columns = list(dict.fromkeys(chain.from_iterable(rows)))
    for name in wanted:
        if rows and find_column(name, columns) is None:
            raise missing_column(name, "--text-column", columns)


def _sift_batch(batch: list[Line], plan: Plan, output: IO[bytes], outcome: Outcome) -> None:
    judge: Judge = _thread.judge
    rows = _all_rows(batch, plan) or _good_rows(batch, plan, outcome)
    findings = judge.findings(rows.texts)
    judged = zip(rows.contents, rows.fields, findings, strict=True)
    if judge.may_object:
        objections = list(map(judge.objection, findings))
        outcome.tally.dropped.update(filter(None, objections))
        kept = [_annotated(*row) for row in compress(judged, map(not_, objections))]
    else:
        kept = list(starmap(_annotated, judged))
    outcome.tally.kept += len(kept)
    output.write(b"".join(kept))


def _all_rows(batch: list[Line], plan: Plan) -> _Rows | None:
    """The usual batch, in which no row needs a closer look, is read without a loop of ours."""
    column, *further_columns = plan.reading.text_column
    contents = list(map(itemgetter(1), batch))
    try:
        fields = list(map(orjson.loads, contents))  # The reason of a bad row is no JSON either.
        texts = list(map(itemgetter(column), fields))
    except (orjson.JSONDecodeError, KeyError, TypeError):
        return None
    if further_columns or {*map(type, texts)} != {str} or any(FIELD in row for row in fields):
        return None
    is_short = max(map(len, texts)) <= plan.max_text_characters
    return _Rows(contents, fields, texts) if is_short else None


def _good_rows(batch: list[Line], plan: Plan, outcome: Outcome) -> _Rows:
    """Rejects the others."""
    rows = _Rows([], [], [])
    for line in batch:
        number, content = line
        fields = _parse(line)
        if isinstance(fields, str):
            if isinstance(line, Remark):
                outcome.warnings.append(line.reason)
                continue
            if not content.strip():
                continue
            cause, reason = "unreadable", fields
        elif (text := _text(fields, plan.reading.text_column)) is None:
            cause, reason = "no text", "its text is missing, null, a list or an object"
        elif len(text) > plan.max_text_characters:
            cause, reason = "too long", "its text is past TERMSIFT_MAX_TEXT_CHARACTERS"
        else:
            rows.contents.append(content)
            rows.fields.append(fields)
            rows.texts.append(text)
            continue
        outcome.tally.rejected[cause] += 1
        row = content.decode(errors="replace").rstrip() if isinstance(content, bytes) else None
        outcome.rejects.append(Reject(number, reason, row))
    return rows


def _parse(line: Line) -> Json | str:
    """A line's fields, or the reason why it has none."""
    if isinstance(line, BadRow):
        return line.reason
    try:
        fields = orjson.loads(line[1])
        if isinstance(fields, dict) and FIELD not in fields:
            return fields
    except orjson.JSONDecodeError:
        pass
    fields = parse_row(line[0], line[1].decode(errors="surrogateescape"))[1]
    is_written_anew = isinstance(fields, dict) and FIELD in fields
    return TOO_LARGE_A_NUMBER if is_written_anew and not is_finite(fields) else fields


def _text(fields: Json, columns: list[str]) -> str | None:
    if len(columns) == 1 and isinstance(text := fields.get(columns[0]), str):
        return text
    found = (find_column(column, list(fields)) for column in columns)
    parts = [as_text(fields[name]) for name in found if name and fields[name] is not None]
    texts = [part for part in parts if isinstance(part, str)]
    return "\n".join(filter(None, texts)) if texts and texts == parts else None


def _annotated(content: bytes, fields: Json, findings: Json) -> bytes:
    """Add to the row's own bytes, which is quicker and leaves every value as it was written."""
    if FIELD not in fields:
        return b'%b,"termsift":%b}\n' % (content.rstrip()[:-1], orjson.dumps(findings))
    earlier = fields[FIELD] if isinstance(fields[FIELD], dict) else {}
    # orjson would refuse a long integer.
    return to_json(fields | {FIELD: earlier | findings}) + b"\n"
