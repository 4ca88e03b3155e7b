"""Which column is the text, which the id, and which hold labels."""

from pydantic import BaseModel, Field

from services.errors import InvalidError
from services.files.options import DocumentOptions
from services.files.table import find_column, listed_columns


class Roles(BaseModel):
    """The columns in use, under the names of the options. The others are kept as metadata."""

    text_column: list[str] = Field(default=[])
    id_column: str | None = None
    topics_column: str | None = None
    topic_columns: list[str] = Field(default=[])
    label_columns: list[str] = Field(default=[])

    def columns(self) -> set[str]:
        single = {self.id_column, self.topics_column}
        lists = self.text_column + self.topic_columns + self.label_columns
        return {column for column in single if column is not None} | set(lists)


def choose_roles(columns: list[str], options: DocumentOptions) -> Roles:
    """The columns that were named and exist, and for the other roles those with a usual name."""

    def found(*names: str | None, among: list[str] = columns) -> list[str]:
        matches = (find_column(name, among) for name in names if name is not None)
        return [match for match in matches if match is not None]

    roles = Roles(
        text_column=found(*options.text_column),
        id_column=next(iter(found(options.id_column)), None),
        topics_column=next(iter(found(options.topics_column)), None),
        topic_columns=found(*options.topic_columns),
        label_columns=found(*options.label_columns),
    )
    taken = roles.columns()
    free = [column for column in columns if column not in taken]
    if not options.text_column:
        roles.text_column = found("text", among=free)
    if options.id_column is None:
        roles.id_column = next(iter(found("id", among=free)), None)
    if options.topics_column is None and not options.topic_columns:
        roles.topics_column = next(iter(found("topics", "topic", "label", among=free)), None)
    return roles


def require_columns(columns: list[str], options: DocumentOptions, text_only: bool = False) -> None:
    """Refuse a file that lacks a column for the text, or one that an option names."""
    wanted = {"text_column": options.text_column or ["text"]}
    if not text_only:
        wanted |= {
            "id_column": [options.id_column] if options.id_column else [],
            "topics_column": [options.topics_column] if options.topics_column else [],
            "topic_columns": options.topic_columns,
            "label_columns": options.label_columns,
        }
    for option, names in wanted.items():
        for name in names:
            if find_column(name, columns) is None:
                raise missing_column(name, option, columns)


def missing_column(name: str, option: str, columns: list[str]) -> InvalidError:
    may_lack_header = name.isdigit() or any(column.count(" ") > 2 for column in columns)
    hint = (
        " If no row names the columns, set header to false and number them from 1."
        " If each line is one text, set format to text."
    )
    return InvalidError(
        f"The file has no column {name!r}. Set {option} to one of its columns: "
        f"{listed_columns(columns)}.{hint if may_lack_header else ''}"
    )
