"""What a user may ask of a classifier."""

from typing import Literal

from pydantic import Field

from services.schema import DatasetSettings, DocumentsRequest, Label

MAX_TASKS = 8
MAX_CLASSES = 2000

Layout = Literal["single", "concatenation", "duplication", "fully-connected", "input-shared"]


class ClassifierSettings(DatasetSettings):
    """How to train a classifier."""

    tasks: list[Label] | None = Field(
        default=None,
        min_length=1,
        max_length=MAX_TASKS,
        description="The tasks to learn. Default: every task in the dataset.",
    )
    method: Literal["auto", "cnn"] = Field(
        default="auto",
        description="`auto` joins linear weights and a network, and picks the labels together. "
        "`cnn` is the paper's small character network alone.",
    )
    objective: Literal["f1", "accuracy"] = Field(
        default="f1",
        description="What `auto` picks labels for. `f1` gives rare classes the benefit of the "
        "doubt; `accuracy` takes the most probable combination of labels.",
    )
    layout: Layout = Field(
        default="duplication", description="How the tasks share the network's filters."
    )
    epochs: int | None = Field(
        default=None,
        ge=1,
        le=200,
        description="The network's passes over the data. Default: 12, but more for a small "
        "dataset and fewer past 10,000 texts.",
    )


class ClassifyRequest(DocumentsRequest):
    """Texts to label."""

    top_k: int | None = Field(
        default=None,
        ge=1,
        le=MAX_CLASSES,
        description="Also list this many of each task's classes, most probable first.",
    )
