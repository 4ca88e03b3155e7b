"""What a user can ask of a run. With the models and the input, this decides its output."""

from pydantic import Field

from services.files.options import Encoding, FormatOptions
from services.schema import Label, Schema


class Selection(Schema):
    """Which rows to keep."""

    keep_topic: list[Label] = Field(
        default=[], description="Keep only rows that are relevant to one of these."
    )
    drop_topic: list[Label] = Field(
        default=[], description="Drop rows that are relevant to one of these."
    )
    threshold: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="The least probability that is relevant. Default: each topic's own.",
    )
    max_percentile: float | None = Field(
        default=None,
        ge=0,
        le=100,
        description="Drop rows that the language model finds more unusual than this: 0 to 100.",
    )


class InputOptions(FormatOptions):
    """How to get from an input to texts."""

    encoding: Encoding | None = Field(default=None, description="Default: UTF-8.")
    text_column: list[str] = Field(
        default_factory=lambda: ["text"],
        min_length=1,
        description="The column of the text; several are joined. Default: `text`.",
    )
