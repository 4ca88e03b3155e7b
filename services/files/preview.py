"""The start of a file, from which to choose its options."""

from itertools import islice
from pathlib import Path

from pydantic import BaseModel, Field

from services.files.documents import row_file
from services.files.options import DocumentOptions
from services.files.roles import Roles, choose_roles
from services.files.rows import TableReport
from services.schema import Json

_PREVIEW_ROWS = 10
_PREVIEW_CELL_LENGTH = 500


class Preview(BaseModel):
    """The start of a file, from which to choose its options."""

    file: TableReport
    roles: Roles
    rows: list[Json] = Field(description="The first rows, with long cells cut short.")


def preview(
    path: Path, options: DocumentOptions, *, name: str | None = None, max_bytes: int
) -> Preview:
    """Show a file as it would be read, even if it has bad rows or no known column of text."""
    file = row_file(path, options.model_copy(update={"skip_bad_rows": True}), name, max_bytes)
    rows = [
        {
            column: cell[:_PREVIEW_CELL_LENGTH] if isinstance(cell, str) else cell
            for column, cell in row.fields.items()
        }
        for row in islice(file, _PREVIEW_ROWS)
    ]
    return Preview(file=file.report, roles=choose_roles(file.columns, options), rows=rows)
