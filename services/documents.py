"""A labelled document, and what its labels mean."""

import math
from collections.abc import Container
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from services.schema import Id, Json, Label

TOO_LARGE_A_NUMBER = "a number is too large to be kept; put it in quotes"


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def is_finite(value: object) -> bool:
    """Whether JSON can be written for a value. A parser reads 1e999 as infinity."""
    if isinstance(value, dict | list):
        return all(map(is_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)


def _finite(metadata: Json) -> Json:
    if not is_finite(metadata):
        raise ValueError(TOO_LARGE_A_NUMBER)
    return metadata


def _without_blanks(entries: object) -> object:
    if isinstance(entries, dict):
        return {key: value for key, value in entries.items() if not is_blank(value)}
    return {} if entries is None else entries


class Document(BaseModel):
    """A text with what is known of it. Any other field is kept in `metadata`."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": True})

    id: Id | None = None
    text: str
    topics: list[Label] | None = Field(
        default=None,
        description="Relevant to these, and irrelevant to every other topic that some list names. "
        "Leave it out for a document that nobody has judged.",
    )
    judgements: Annotated[dict[Label, bool], BeforeValidator(_without_blanks)] = Field(
        default_factory=dict, description="Single verdicts. They override `topics`."
    )
    labels: Annotated[dict[Label, Label], BeforeValidator(_without_blanks)] = Field(
        default_factory=dict, description="One class for each task."
    )
    metadata: Annotated[Json, AfterValidator(_finite)] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _gather_metadata(cls, fields: Any) -> Any:
        if not isinstance(fields, dict) or _OWN_FIELDS.issuperset(fields):
            return fields
        known = {key: value for key, value in fields.items() if key in _OWN_FIELDS}
        extra = {key: value for key, value in fields.items() if key not in _OWN_FIELDS}
        given = extra.pop("metadata", None)
        if given is not None:
            extra |= given if isinstance(given, dict) else {"metadata": given}
        return known | {"metadata": extra}

    def verdict(self, topic: str, exhaustive: Container[str]) -> bool | None:
        """Whether the document is relevant to a topic, or None if nobody has said."""
        if topic in self.judgements:
            return self.judgements[topic]
        if self.topics is None or topic not in exhaustive:
            return None
        return topic in self.topics


_OWN_FIELDS = frozenset(Document.model_fields) - {"metadata"}
