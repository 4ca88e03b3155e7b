"""Items from a file: a wide table, a long one, or JSON objects as the routes take them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from services.artifact import Progress, ignore_progress
from services.config import MEGABYTE, Config
from services.documents import is_blank
from services.errors import InvalidError, listed
from services.files.rows import RowFile, TableReport
from services.files.table import find_column, listed_columns
from services.files.topics import read_class
from services.fusion.lookup import Lookup
from services.fusion.settings import Item
from services.items.options import ItemOptions
from services.items.tidying import Tidier, merged
from services.schema import Json


class _MixedColumnError(InvalidError):
    """Rows that came before were misread, so it is no use to skip this one."""


class ItemFile:
    def __init__(
        self, config: Config, path: Path, options: ItemOptions, name: str | None = None
    ) -> None:
        max_bytes, wanted = config.max_upload_mb * MEGABYTE, [options.id_column or "item"]
        self._rows = RowFile(path, options, name=name, max_bytes=max_bytes, wanted=wanted)
        self._options = options
        self._layout: _Layout | None = None

    def parts(self, progress: Progress = ignore_progress) -> Iterator[Item]:
        """A tidy item for each row. In a long table, several rows share an id."""
        layout = self._layout = None
        for line, fields in self._rows:
            if layout is None:
                layout = self._layout = _Layout(self._rows.columns, self._options)
                tidy = Tidier(read_class) if self._rows.format == "csv" else Tidier()
            if line % 1000 == 0:
                progress(self._rows.share_read)
            try:
                yield tidy(layout.read(fields))
            except _MixedColumnError as fault:
                raise InvalidError(f"Line {line}: {fault}") from None
            except InvalidError as fault:
                self._rows.reject(line, str(fault).rstrip("."))

    def items(self, progress: Progress = ignore_progress) -> Iterator[Item]:
        """Whole items. Only a long table has to be held in memory for that."""
        gathered: dict[str | None, Item] = {}
        for part in self.parts(progress):
            if self._layout and self._layout.is_long:
                key = part["id"]
                gathered[key] = merged(gathered[key], part) if key in gathered else part
            else:
                yield part
        yield from gathered.values()

    @property
    def report(self) -> TableReport:
        report = self._rows.report
        if self._layout and (unread := self._layout.unread):
            report.warnings.append(f"These columns were not read: {listed_columns(unread)}.")
        return report


class _Layout:
    """What each column holds."""

    def __init__(self, columns: list[str], options: ItemOptions) -> None:
        self._columns = columns
        self._id = self._find(options.id_column, "item", "id")
        self._label = self._find(options.label_column, "label")
        self._text = self._find(options.text_column, "text")
        self._outputs = self._find(None, "outputs")
        self._source, self._output = self._find(None, "source"), self._find(None, "output")
        self.is_long = bool(self._source and self._output and not options.source_columns)
        self._roles = {self._id, self._label, self._text}
        self.unread: list[str] = []
        if self.is_long or self._outputs:
            read = self._roles | {self._source, self._output, self._outputs}
            self.unread = [column for column in columns if column not in read]
        elif len(columns) == 1 and not self._id:
            raise InvalidError("The file has only one column. Set its delimiter.")
        self._chosen = [find_column(name, columns) or name for name in options.source_columns]
        self._owners = Lookup(self._owner)
        owners = {self._owners[column] for column in columns}
        if absent := [name for name in self._chosen if name not in {*columns, *owners}]:
            raise self._no_column(absent[0])
        self._places: dict[str, tuple[str, str | None]] = {}

    def read(self, fields: Json) -> Json:
        item: Json = {
            "id": fields.get(self._id),
            "label": fields.get(self._label),
            "text": fields.get(self._text),
        }
        if self.is_long:
            if is_blank(item["id"]) or is_blank(source := fields.get(self._source)):
                raise InvalidError("A row of a long table needs an `item` and a `source`.")
            item["outputs"] = {str(source): _parsed(fields.get(self._output))}
        elif self._outputs:
            item["outputs"] = _parsed(fields.get(self._outputs)) or {}
            if not isinstance(item["outputs"], dict):
                raise InvalidError("`outputs` must be a JSON object, by source.")
        else:
            item["outputs"] = self._read_wide(fields)
        return item

    def _read_wide(self, fields: Json) -> Json:
        classes: Json = {}
        maps = defaultdict[str, dict[str, float]](dict)
        for column, cell in fields.items():
            if column not in self._places:
                if not self._owners[column] or is_blank(cell):
                    continue
                self._places[column] = self._place(column, cell)
            source, name = self._places[column]
            if name is not None:
                if (probability := _as_number(cell)) is not None:
                    maps[source][name] = probability
                elif not is_blank(cell):
                    raise InvalidError(f"The column {listed([column])} must hold a number.")
            elif source != column and 0 < (_as_number(cell) or 0) < 1:
                raise _MixedColumnError(
                    f"The column {listed([column])} holds a probability here, but began with other "
                    "text. Leave a cell empty where its source gave no output."
                )
            else:
                classes[column] = _parsed(cell)
        return classes | maps

    def _place(self, column: str, first_cell: Any) -> tuple[str, str | None]:
        """The owner, and the class if the column holds probabilities: `vit:cat`, not `llama:8b`."""
        source = self._owners[column]
        holds_classes = source == column or _as_number(first_cell) is None
        return source, None if holds_classes else column[len(source) + 1 :]

    def _owner(self, column: str) -> str:
        """The source that a column belongs to, or "" if it is not to be read."""
        if column in self._roles:
            return ""
        prefixes = (name for name in self._chosen if column.startswith(f"{name}:"))
        if self._chosen and column not in self._chosen:
            return next(prefixes, "")
        return column.rpartition(":")[0] or column

    def _find(self, named: str | None, *usual: str) -> str:
        for name in [named] if named else usual:
            if column := find_column(name, self._columns):
                return column
        if named:
            raise self._no_column(named)
        return ""

    def _no_column(self, name: str) -> InvalidError:
        return InvalidError(
            f"The file has no column {listed([name])}. It has {listed_columns(self._columns)}."
        )


def _as_number(cell: Any) -> float | None:
    try:
        return float(cell)
    except (TypeError, OverflowError):
        return None
    except ValueError:
        # No probability has thousands, so a comma can only be the decimal mark.
        typed = unicodedata.normalize("NFKC", cell).strip().replace(",", ".")
    try:
        return float(typed[:-1]) / 100 if typed.endswith("%") else float(typed)
    except ValueError:
        return None


def _parsed(cell: Any) -> Any:
    """A cell may hold a map of probabilities as JSON."""
    if type(cell) is not str or not cell.startswith("{"):
        return cell
    try:
        return orjson.loads(cell)
    except orjson.JSONDecodeError:
        raise InvalidError('A map of probabilities must be JSON, as in {"cat": 0.8}.') from None
