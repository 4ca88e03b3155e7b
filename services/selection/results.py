"""What `next` and `select` answer."""

from typing import Literal

from pydantic import BaseModel, Field

from services.schema import Json
from services.selection.settings import Strategy

Basis = Literal["centres", "query", "judgements"]


class Offer(BaseModel):
    id: str
    text: str
    probability: float = Field(
        description="Of being relevant. Rough until both verdicts are known."
    )
    metadata: Json


class Review(BaseModel):
    """How far the judging of a topic has come. Copies of a text count once."""

    judged: int
    found: int = Field(description="Those judged relevant.")
    unjudged: int
    remaining: int | None = Field(
        description="With `find`, an estimate of the relevant ones among the unjudged. "
        "Null while there is too little to go on."
    )
    stop: bool = Field(description="Whether it is reasonable to stop.")
    advice: str = Field(description="The same in words, with the reason.")


class Offers(BaseModel):
    documents: list[Offer] = Field(description="Best first; empty when none is left.")
    basis: Basis = Field(description="What the choice rests on.")
    progress: Review
    warnings: list[str]


class Step(BaseModel):
    documents: int
    f1: float


class Selection(BaseModel):
    """The result of a `select` job."""

    dataset: str
    strategy: Strategy
    documents: int = Field(description="How many were chosen.")
    candidates: int = Field(description="The distinct labelled texts that they were chosen from.")
    f1: float = Field(description="Held-out F1 with this many documents; macro-F1 for a task.")
    full_f1: float = Field(description="The same with all candidates.")
    curve: list[Step]
    warnings: list[str]
