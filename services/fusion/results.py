"""What a fusion answers, and what is reported about it."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

ByClass = dict[str, float]
Confusion = Annotated[dict[str, ByClass], Field(description="By true class, then stated class.")]


class Contribution(TypedDict):
    source: str
    label: Annotated[str, Field(description="The class that the source stated.")]
    contribution: ByClass


class FusedItem(TypedDict):
    """With `explain`, `probabilities` is the softmax of bias + adjustment + all contributions.

    Where the fusion votes, it is that sum divided by its total.
    """

    id: str | None
    label: Annotated[
        str | None,
        Field(description="The most probable class, the first on a tie. Null if all are silent."),
    ]
    probabilities: ByClass
    sources_used: int
    bias: NotRequired[ByClass]
    adjustment: NotRequired[
        Annotated[ByClass, Field(description="What the joint table knows of this very pattern.")]
    ]
    sources: NotRequired[list[Contribution]]


class ErrorRate(TypedDict):
    error: float
    interval: Annotated[list[float] | None, Field(description="95%. Null for an estimate.")]


class BestSource(ErrorRate):
    source: str


class Comparison(ErrorRate):
    """A fusion's error beside that of what could be done without it."""

    estimated: Annotated[bool, Field(description="True if agreement had to stand in for labels.")]
    majority: ErrorRate
    soft: ErrorRate
    best_source: BestSource
    beats_best_source: Annotated[bool | None, Field(description="Null for an estimate.")]
    verdict: str
    confusion: Confusion


class SourceReport(TypedDict):
    source: str
    answered: int
    accuracy: Annotated[float | None, Field(description="Where it answers. Null if unknown.")]
    weight: Annotated[float, Field(description="How far an answer moves the scores. All sum to 1.")]
    inverted: Annotated[bool, Field(description="Its answers count against the class they name.")]
    confusion: Confusion


class FusionMetrics(Comparison):
    items: int
    labelled: int
    classes: list[str]
    repeats: Annotated[list[list[str]], Field(description="Groups that repeat each other.")]
    sources: list[SourceReport]


class Evaluation(Comparison):
    items: int
    log_loss: float
