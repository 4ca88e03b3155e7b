"""What can be asked of `next` and `select`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from services.schema import Id, Label, Name, Schema, Settings
from services.text.languages import Language

Goal = Literal["train", "find"]
Strategy = Literal["auto", "criticality", "max-error", "random"]


class NextRequest(Schema):
    topic: Label = Field(description="It may be new to the dataset.")
    goal: Goal = Field(
        default="train",
        description="`train` offers what a filter would learn most from, and `find` what is most "
        "likely relevant.",
    )
    count: int = Field(default=10, ge=1, le=1000)
    query: str = Field(
        default="",
        max_length=10_000,
        description="Keywords, or a description of the topic. It counts as one relevant document.",
    )
    exclude: list[Id] = Field(
        default=[], max_length=100_000, description="Ids to skip, with their copies."
    )
    language: Language = "english"


class SelectRequest(Settings):
    topic: Label | None = Field(default=None, description="Give either this or `task`.")
    task: Label | None = None
    into: Name = Field(description="The dataset to write, which must not exist.")
    strategy: Strategy = "auto"
    size: int | None = Field(
        default=None,
        ge=2,
        lt=2**31,
        description="How many documents to choose. Default: as many as `keep` needs.",
    )
    keep: float = Field(
        default=0.99, gt=0, le=1, description="The share of the whole dataset's F1 that is enough."
    )
    language: Language = "english"

    @model_validator(mode="after")
    def _has_one_subject(self) -> Self:
        if (self.topic is None) == (self.task is None):
            raise ValueError("give either `topic` or `task`")
        return self
