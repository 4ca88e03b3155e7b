"""What a user sends: items, the settings of a training, and a batch to fuse."""

from typing import Annotated, Literal, NotRequired, Self

from pydantic import BeforeValidator, Field, InstanceOf, model_validator, with_config
from typing_extensions import TypedDict

from services.documents import is_blank
from services.errors import InvalidError, listed
from services.schema import Id, Label, Name, Schema, ScoringRequest, Settings, VersionNumber

MAX_SOURCES = 2_000
MAX_CLASSES = 1_000
ROUNDING = 0.025
"""How far from 1 the probabilities of all classes may sum."""

Method = Literal["auto", "map", "approx-map", "majority", "soft"]

BySource = InstanceOf[dict[str, str | dict[str, float] | int | float | bool | None]]
"""Checked by whatever reads it, since validating a batch would take longer than fusing it."""


def are_probabilities(total: float, least: float) -> bool:
    """Whether a map's values can be those of some classes, such as a source's top few."""
    return least >= 0 and total <= 1 + ROUNDING


def faulty_output(source: str) -> InvalidError:
    return InvalidError(
        f"The output of source {listed([source])} must be a class, null, or a map from class to "
        "probabilities between 0 and 1. They must sum to 1, or to less if the map leaves out some "
        "of the fusion's `classes`. Apply a softmax to logits."
    )


def _unless_blank(value: object) -> object:
    return None if is_blank(value) else value


@with_config(extra="forbid")
class Item(TypedDict):
    """One thing that the sources have judged. `label` is its true class, if that is known."""

    id: NotRequired[Id | None]
    label: NotRequired[Annotated[Label | None, BeforeValidator(_unless_blank)]]
    text: NotRequired[Annotated[str | None, Field(description="What hosted sources read.")]]
    outputs: NotRequired[
        Annotated[
            BySource | None,
            Field(description="By source: a class, a map from class to probability, or null."),
        ]
    ]


class Binding(Schema):
    """A source that the service fills in: a filter's topic, or a classifier's task."""

    filter: Name | None = None
    topic: Label | None = None
    classifier: Name | None = None
    task: Label | None = None
    version: VersionNumber | None = Field(
        default=None, description="Default: the one that is active at training. It then stays."
    )

    @model_validator(mode="after")
    def _names_one_model(self) -> Self:
        named = self.model_dump(exclude={"version"}, exclude_none=True).keys()
        if named not in ({"filter", "topic"}, {"classifier", "task"}):
            raise ValueError("name either `filter` and `topic`, or `classifier` and `task`")
        return self

    @property
    def target(self) -> tuple[str, str, str]:
        """The model's kind and name, and the topic or task."""
        if self.filter:
            return "filter", self.filter, str(self.topic)
        return "classifier", str(self.classifier), str(self.task)


class FusionSettings(Settings):
    """How to fuse the registered items."""

    method: Method = Field(default="auto", description="Only `map` and `approx-map` need labels.")
    classes: list[Label] | None = Field(
        default=None,
        min_length=2,
        max_length=MAX_CLASSES,
        description="Every class. Default: those that the items name.",
    )
    class_map: dict[Label, dict[Label, Label]] = Field(
        default_factory=dict,
        description="For each source that spells classes its own way, the class of each spelling.",
    )
    hosted: dict[Label, Binding] = Field(
        default_factory=dict,
        max_length=20,
        description="Sources that the service computes from each item's `text`, by source name.",
    )


class FuseRequest(ScoringRequest):
    """A batch of items."""

    inputs = "items"

    items: list[Item] = Field(description="One with an `id` and no `outputs` is looked up.")
    explain: bool = Field(default=False, description="Show what each source added.")

    def texts(self) -> list[str]:
        return [item.get("text") or "" for item in self.items]
