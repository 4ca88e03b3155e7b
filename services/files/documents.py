"""The documents in a file, and an account of how they were read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from services.documents import Document, is_blank
from services.errors import InvalidError, describe_faults
from services.files.options import DocumentOptions
from services.files.roles import Roles, choose_roles, require_columns
from services.files.rows import RowFile, TableReport
from services.files.spreadsheet import TOPIC_SEPARATOR, find_mark, restore
from services.files.table import Notes, Row, listed_columns
from services.files.topics import BadCellError, TopicCells, read_class, read_verdict
from services.schema import Json, as_label, as_text

_OBJECTS = ("judgements", "labels", "metadata")


class FileReport(TableReport):
    """How a file of documents was read."""

    roles: Roles
    blank_label_cells: int


class DocumentFile:
    """A file or folder to iterate over. A refusal can come as late as after the last document."""

    def __init__(
        self, path: Path, options: DocumentOptions, *, name: str | None = None, max_bytes: int
    ) -> None:
        self._options = options
        self._rows = row_file(path, options, name, max_bytes)
        self._reader = _DocumentReader([], "", options)
        self.line = 0
        """Where the document last yielded starts."""

    @property
    def share_read(self) -> float:
        return self._rows.share_read

    def __iter__(self) -> Iterator[Document]:
        rows, options = self._rows, self._options
        self.line = 0
        for row in rows:
            if not self.line:
                # A field of JSON may first occur in any row.
                require_columns(rows.columns, options, text_only=rows.format.startswith("json"))
                self._reader = _DocumentReader(rows.columns, rows.format, options)
            self.line = row.line
            self._reader.notice(rows.columns, row.line)
            try:
                yield self._reader.read(row)
            except BadCellError as error:
                rows.reject(row.line, str(error))
        if rows.columns:
            require_columns(rows.columns, options)
        self._reader.topics.refuse_unsplit()

    def negative_labels(self) -> Json:
        """The labels of a row that says no in every column of topics."""
        roles = self._reader.roles
        labels: Json = {} if roles.topics_column is None else {"topics": []}
        verdicts = {as_label(column): False for column in roles.topic_columns}
        return labels | ({"judgements": verdicts} if verdicts else {})

    @property
    def report(self) -> FileReport:
        report, reader = self._rows.report, self._reader
        report.warnings += reader.warnings() if report.rows else ["The file holds no documents."]
        return FileReport(**vars(report), roles=reader.roles, blank_label_cells=reader.blank_cells)


class _DocumentReader:
    """Turns rows into documents, and keeps count of what a user should know."""

    def __init__(self, columns: list[str], format: str, options: DocumentOptions) -> None:
        self._options, self._format = options, format
        self._mark = find_mark(columns, format)
        self._drops_blanks = format in ("csv", "xlsx") and self._mark is None
        self._columns: list[str] = []
        self._used: set[str] = set()
        self.roles = Roles()
        self.notice(columns, 0)
        separator = None if self._mark is None else TOPIC_SEPARATOR
        self.topics = TopicCells(options.topic_separator or separator)
        self.blank_cells = 0
        self._notes = Notes()
        self._any_labelled = False

    def notice(self, columns: list[str], line: int) -> None:
        """Give a role to the columns that have turned up since the last row."""
        if len(columns) == len(self._columns):
            return
        roles = choose_roles(columns, self._options)
        if lost := self.roles.columns() - roles.columns():
            raise InvalidError(
                f"Line {line}: a new field could take the place of {listed_columns(lost)}. "
                "Set text_column, id_column or topics_column to the one that is meant."
            )
        self._columns, self.roles, self._used = list(columns), roles, roles.columns()

    def read(self, row: Row) -> Document:
        line, fields = row
        roles, used = self.roles, self._used
        if self._mark is not None:
            fields = dict.fromkeys(used, "") | restore(fields, self._format, self._mark)
        # What is empty is left out, which halves the time that pydantic takes.
        known = {"id": self._id(fields), "text": self._text(fields)}
        if roles.topics_column is not None:
            known["topics"] = self._topics(fields.get(roles.topics_column), line)
        if not used.issuperset(fields):
            known |= self._rest(fields)
        if roles.topic_columns:
            known["judgements"] = known.get("judgements", {}) | self._verdicts(fields)
        if roles.label_columns:
            known["labels"] = known.get("labels", {}) | self._classes(fields)
        try:
            document = Document.model_validate(known)
        except ValidationError as error:
            raise BadCellError(describe_faults(error.errors())) from None
        if is_blank(document.text):
            self._notes.add("Documents without text are kept, but not trained on", line)
        if document.topics is not None or document.judgements or document.labels:
            self._any_labelled = True
        return document

    def _id(self, fields: Json) -> Any:
        cell = None if self.roles.id_column is None else as_text(fields.get(self.roles.id_column))
        return self._options.id_prefix + cell if cell and isinstance(cell, str) else cell or None

    def _text(self, fields: Json) -> str:
        columns = self.roles.text_column
        if len(columns) == 1 and isinstance(text := fields.get(columns[0]), str):
            return text
        parts = [as_text(fields[column]) for column in columns if column in fields]
        if not parts:
            raise BadCellError(f"it has no field {listed_columns(columns)}; add it")
        if not all(isinstance(part, str | None) for part in parts):
            raise BadCellError(f"{listed_columns(columns)} must be text, not a list or an object")
        return "\n".join(str(part) for part in parts if part)

    def _rest(self, fields: Json) -> Json:
        """What the columns without a role hold: a document's own objects, or else metadata."""
        objects: Json = {}
        metadata: Json = {}
        for key, value in fields.items():
            if key in self._used:
                continue
            if key in _OBJECTS and isinstance(value, dict | None):
                objects |= {key: value} if value else {}
            elif not (self._drops_blanks and is_blank(value)):
                metadata[key] = value
        if metadata:
            objects["metadata"] = metadata | objects.get("metadata", {})
        return objects

    def _topics(self, cell: Any, line: int) -> list[str] | None:
        topics = self.topics.read(cell, line)
        if topics is None:
            self.blank_cells += 1
            return [] if self._options.blank == "negative" else None
        return topics

    def _verdicts(self, fields: Json) -> dict[str, bool]:
        columns = self.roles.topic_columns
        blanks = dict.fromkeys(columns, False) if self._options.blank == "negative" else {}
        cells = self._filled(fields, columns)
        return blanks | {column: read_verdict(cell, column) for column, cell in cells.items()}

    def _classes(self, fields: Json) -> Json:
        cells = self._filled(fields, self.roles.label_columns)
        return {column: read_class(cell) for column, cell in cells.items()}

    def _filled(self, fields: Json, columns: list[str]) -> Json:
        cells = {column: fields[column] for column in columns if not is_blank(fields.get(column))}
        self.blank_cells += len(columns) - len(cells)
        return cells

    def warnings(self) -> list[str]:
        warnings = [*self._notes, *self.topics.warnings()]
        unused = [column for column in self._columns if column not in self._used]
        if unused and not self._any_labelled and self._mark is None:
            warnings.append(
                f"No document has a label. If one of {listed_columns(unused)} holds labels, "
                "name it in topics_column, topic_columns or label_columns."
            )
        return warnings


def row_file(path: Path, options: DocumentOptions, name: str | None, max_bytes: int) -> RowFile:
    # Numbers stand for columns without a name, which no header can confirm.
    named = [column for column in options.text_column if not (options.header and column.isdigit())]
    wanted = named if options.text_column else ["text"]
    return RowFile(path, options, name=name, max_bytes=max_bytes, wanted=wanted)
