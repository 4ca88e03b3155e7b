"""What a user may say about a table of outputs."""

from pydantic import Field

from services.files.options import TableOptions


class ItemOptions(TableOptions):
    """How to get from rows to items."""

    id_column: str | None = Field(
        default=None, description="The column of ids. Default: `item` or `id`."
    )
    label_column: str | None = Field(
        default=None, description="The column of true classes. Default: `label`."
    )
    text_column: str | None = Field(
        default=None, description="The column that hosted sources read. Default: `text`."
    )
    source_columns: list[str] = Field(
        default=[], description="The sources of a wide table. Default: all the other columns."
    )
