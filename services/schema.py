"""The field types and base models that every request shares."""

import unicodedata
from typing import Annotated, Any, ClassVar, NotRequired, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, with_config
from typing_extensions import TypedDict

Json = dict[str, Any]

NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$"
MAX_ID_LENGTH = 500  # PostgreSQL indexes at most 2,700 bytes.


def as_text(value: object) -> object:
    """Read a number or a boolean as its text: 1 and 1.0 are both "1"."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, int | float) else value


def as_label(value: object) -> object:
    """Drop the differences that nobody can see: outer spaces, and how accents are composed."""
    value = as_text(value)
    return unicodedata.normalize("NFC", value).strip() if isinstance(value, str) else value


_SHORT = StringConstraints(min_length=1, max_length=MAX_ID_LENGTH)

Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]
"""The name of a dataset or a model."""

Id = Annotated[str, _SHORT, BeforeValidator(as_text, json_schema_input_type=str | float | bool)]
"""The id of a document or an item, kept as typed."""

Label = Annotated[str, _SHORT, BeforeValidator(as_label, json_schema_input_type=str | float | bool)]
"""A topic, task, class or source."""

VersionNumber = Annotated[int, Field(ge=1, lt=2**31)]


class Schema(BaseModel):
    """A request, which refuses fields that it does not know."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Settings(Schema):
    """How to train. What a retraining leaves out is taken from the active version."""

    seed: int = Field(
        default=0, ge=0, lt=2**32, description="The same data and seed give the same model."
    )


class DatasetSettings(Settings):
    """The settings of a kind that learns from a dataset."""

    dataset: Name | None = Field(
        default=None, description="The dataset to learn from. Required the first time."
    )


class ScoringRequest(Schema):
    """A batch for a model to answer."""

    inputs: ClassVar[str]
    """The field that holds the batch."""

    version: VersionNumber | None = Field(default=None, description="Default: the active one.")

    def is_light(self) -> bool:
        """Whether a few short inputs are sure to get a small answer."""
        return True

    def part(self, which: slice) -> Self:
        return self.model_copy(update={self.inputs: getattr(self, self.inputs)[which]})

    def texts(self) -> list[str]:
        """One text for each input, against which the limits are checked."""
        raise NotImplementedError


@with_config(extra="ignore")
class Text(TypedDict):
    """A document to score. Other fields are allowed, so that rows can be posted as they are."""

    id: NotRequired[Id | None]
    text: str


class DocumentsRequest(ScoringRequest):
    """A batch of texts."""

    inputs = "documents"

    documents: list[Text]

    def texts(self) -> list[str]:
        return [document["text"] for document in self.documents]
