"""What a user may say about a file. Whatever is left out is found from the file itself."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from services.schema import Schema

Format = Literal["csv", "xlsx", "json", "jsonl", "parquet", "fasttext", "text", "paragraphs"]

NONE = "none"


def _text_encoding(name: str) -> str:
    try:
        "a".encode(name, errors="replace").decode(name, errors="replace")
    except (LookupError, ValueError):
        raise ValueError("unknown encoding; try utf-8, cp1252 or cp949") from None
    return name


def _delimiter(mark: str) -> str:
    mark = "\t" if mark in ("tab", r"\t") else mark
    if len(mark) != 1 or mark in '\r\n"':
        raise ValueError("give one character that is not a quote or a line break, or 'tab'")
    return mark


def _quote(mark: str) -> str:
    if mark not in ('"', "'", NONE):
        raise ValueError("give a double quote, a single quote, or 'none'")
    return mark


Encoding = Annotated[str, AfterValidator(_text_encoding)]


class FormatOptions(Schema):
    """How to get from bytes to rows."""

    format: Format | None = Field(
        default=None,
        description="Default: found from the content and the name. `csv` covers any delimiter, "
        "`text` is one document a line, and `paragraphs` has blank lines between documents.",
    )
    header: bool = Field(
        default=True, description="Whether a row names the columns. If not, they are 1, 2, ..."
    )
    encoding: Encoding | None = Field(
        default=None, description="Such as utf-8 or cp949. Default: detected; for JSON, UTF-8."
    )
    delimiter: Annotated[str, AfterValidator(_delimiter)] | None = Field(
        default=None, description="One character, or `tab`. Default: comma, tab, semicolon or bar."
    )
    quote: Annotated[str, AfterValidator(_quote)] | None = Field(
        default=None, description="The mark around cells, or `none` if quotes are ordinary text."
    )
    sheet: str | None = Field(
        default=None, description="The sheet of a workbook. Default: the first that fits."
    )


class TableOptions(FormatOptions):
    """The same for a file that is taken whole or not at all."""

    skip_bad_rows: bool = Field(
        default=False, description="Leave out and report the rows that cannot be read."
    )


class DocumentOptions(TableOptions):
    """How to get from rows to documents."""

    text_column: list[str] = Field(
        default=[], description="The column of the text; several are joined. Default: `text`."
    )
    id_column: str | None = Field(default=None, description="The column of ids. Default: `id`.")
    topics_column: str | None = Field(
        default=None, description="The column of topics. Default: `topics`, `topic` or `label`."
    )
    topic_separator: str | None = Field(
        default=None,
        min_length=1,
        description="What stands between two topics in a cell, or `none` if a cell is one topic.",
    )
    topic_columns: list[str] = Field(
        default=[], description="Columns of 0 and 1, each the verdicts on one topic."
    )
    label_columns: list[str] = Field(
        default=[], description="Columns of classes, each one task of a classifier."
    )
    id_prefix: str = Field(
        default="", max_length=100, description="Put before each id, to keep two files apart."
    )
    blank: Literal["unjudged", "negative"] = Field(
        default="unjudged", description="What a blank topic cell means."
    )
