"""What a user can ask of a filter."""

from typing import Annotated, Literal

from pydantic import Field

from services.schema import DatasetSettings, DocumentsRequest, Label, Schema
from services.text.languages import Language

MAX_TOPICS = 100_000
"""In one request."""
_FEW_TOPICS = 10

Method = Literal["adaboost", "real-adaboost", "i-adaboost", "i-adaboost-plus"]
Topics = Annotated[list[Label], Field(min_length=1, max_length=MAX_TOPICS)]


class RecallTarget(Schema):
    recall: float = Field(gt=0, le=1, description="The share of relevant documents to find.")


class PrecisionTarget(Schema):
    precision: float = Field(gt=0, le=1, description="The share of accepted ones to be right.")


Objective = Literal["f1", "lf1"] | RecallTarget | PrecisionTarget


class FilterSettings(DatasetSettings):
    """How to train a filter."""

    topics: Topics | None = Field(
        default=None,
        description="Train only these, and carry the active version's other topics over. "
        "Default: every topic of the dataset.",
    )
    method: Method = Field(
        default="i-adaboost-plus",
        description="The first three are the paper's; the default is the most accurate.",
    )
    objective: Objective = Field(
        default="f1",
        description='What sets each threshold: "f1", "lf1", {"recall": 0.95} or '
        '{"precision": 0.99}.',
    )
    rounds: int | None = Field(
        default=None,
        ge=1,
        le=10_000,
        description="Boosting rounds in each restart. Default: the method's own.",
    )
    restarts: int | None = Field(
        default=None,
        ge=1,
        le=100,
        description="Boosting runs that the two iterated methods average. "
        "Default: the method's own.",
    )
    compete: bool = Field(
        default=True,
        description="Let the default method weigh each topic's score against the others'.",
    )
    language: Language = "english"


class ScoreRequest(DocumentsRequest):
    """Texts to filter. By default each result lists the relevant topics, most probable first."""

    topics: Topics | None = Field(default=None, description="List these, relevant or not.")
    top_k: int | None = Field(
        default=None, ge=1, le=MAX_TOPICS, description="List this many, relevant or not."
    )
    threshold: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="The least probability that is relevant. Default: each topic's own.",
    )
    explain: bool = Field(default=False, description="Add the terms behind each probability.")

    def is_light(self) -> bool:
        listed = self.top_k or len(self.topics or ())
        return not self.explain or (self.threshold is None and listed <= _FEW_TOPICS)
