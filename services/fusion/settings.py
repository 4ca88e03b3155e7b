"""What a user sends: items, the settings of a training, and a batch to fuse."""

from typing import Annotated, Literal, NotRequired, Self

from pydantic import ConfigDict, Field, model_validator, with_config
from typing_extensions import TypedDict

from services.errors import InvalidError, listed
from services.schema import Id, Label, Name, Schema, ScoringRequest, Settings, VersionNumber

MAX_SOURCES = 1_000
MAX_CLASSES = 1_000
_ROUNDING = 0.025

Method = Literal["auto", "map", "approx-map", "majority", "soft"]

# Spellings are tidied when they are looked up, which costs less than a validator on each.
Output = Annotated[
    str | dict[str, float] | int | float | bool | None,
    Field(description="A class, a map from class to probability, or null for silence."),
]


def check_probabilities(source: str, probabilities: dict[str, float]) -> None:
    """Accept a distribution, or a single class with its probability."""
    values = probabilities.values()
    total = sum(values)
    lowest = 1 - _ROUNDING if len(values) > 1 else 0
    if not (lowest <= total <= 1 + _ROUNDING and min(values, default=0) >= 0):
        raise InvalidError(
            f"The probabilities of source {listed([source])} must lie between 0 and 1 and sum to "
            f"1, but sum to {total:.4g}, the least being {min(values):.4g}. Apply a softmax to "
            "logits, or send only the top class with its probability."
        )


@with_config(ConfigDict(extra="forbid", allow_inf_nan=True))
class Item(TypedDict):
    """One thing that the sources have judged."""

    id: NotRequired[Id | None]
    label: NotRequired[Annotated[Label | None, Field(description="The true class, if known.")]]
    text: NotRequired[Annotated[str | None, Field(description="What hosted sources read.")]]
    outputs: NotRequired[dict[str, Output] | None]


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

    items: list[Item]
    explain: bool = Field(default=False, description="Show what each source added.")

    def texts(self) -> list[str]:
        return [item.get("text") or "" for item in self.items]
