"""From lines of JSON to the texts in them, and back with the findings added."""

from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import orjson
from pydantic_core import to_json

from services.bulk.plan import Outcome, Plan, Reject
from services.bulk.shards import Line, Remark
from services.documents import TOO_LARGE_A_NUMBER, is_finite
from services.errors import InvalidError
from services.files.json_rows import parse_row
from services.files.roles import missing_column
from services.files.table import BadRow, find_column
from services.schema import Json, as_text

FIELD = "termsift"


class Rows(NamedTuple):
    """The rows of a batch that can be scored."""

    contents: list[Any]
    fields: list[Json]
    texts: list[str]


def check_start(batch: list[Line], wanted: list[str]) -> None:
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


def read_rows(batch: list[Line], plan: Plan, outcome: Outcome) -> Rows:
    """What cannot be scored is noted in `outcome`."""
    return _all_rows(batch, plan) or _good_rows(batch, plan, outcome)


def _all_rows(batch: list[Line], plan: Plan) -> Rows | None:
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
    return Rows(contents, fields, texts) if is_short else None


def _good_rows(batch: list[Line], plan: Plan, outcome: Outcome) -> Rows:
    rows = Rows([], [], [])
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


def annotated(content: bytes, fields: Json, findings: Json) -> bytes:
    """Add to the row's own bytes, which is quicker and leaves every value as it was written."""
    if FIELD not in fields:
        return b'%b,"termsift":%b}\n' % (content.rstrip()[:-1], orjson.dumps(findings))
    earlier = fields[FIELD] if isinstance(fields[FIELD], dict) else {}
    # orjson would refuse a long integer.
    return to_json(fields | {FIELD: earlier | findings}) + b"\n"
