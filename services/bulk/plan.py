"""What a run is asked to do, and what comes of it."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from services.bulk.options import InputOptions, Selection
from services.errors import InvalidError


class Model(NamedTuple):
    """A version, and the file from which any process can score with it."""

    name: str
    version: int
    id: str
    """Tells apart the models that have had one name."""
    tables: Path


@dataclass(frozen=True)
class Plan:
    """All that a worker needs. It has no access to the store."""

    models: dict[str, Model]
    """By kind: `filter`, `language-model`, `classifier`."""
    selection: Selection
    reading: InputOptions
    max_text_characters: int

    def __post_init__(self) -> None:
        options = self.selection
        if not self.models:
            raise InvalidError("Name a model with --filter, --language-model or --classifier.")
        by_topic = options.keep_topic or options.drop_topic or options.threshold is not None
        if by_topic and "filter" not in self.models:
            raise InvalidError("--keep-topic, --drop-topic and --threshold need --filter.")
        if options.max_percentile is not None and "language-model" not in self.models:
            raise InvalidError("--max-percentile needs --language-model.")


class Tally(BaseModel):
    """What became of some rows."""

    kept: int = 0
    dropped: Counter[str] = Counter()
    rejected: Counter[str] = Counter()

    def add(self, other: "Tally") -> None:
        self.kept += other.kept
        self.dropped += other.dropped
        self.rejected += other.rejected

    @property
    def rows(self) -> int:
        return self.kept + self.dropped.total() + self.rejected.total()


class Reject(NamedTuple):
    """A row that cannot be scored."""

    line: int
    reason: str
    row: str | None


@dataclass
class Outcome:
    """What a worker hands back for a shard."""

    tally: Tally = field(default_factory=Tally)
    rejects: list[Reject] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    lines: int = 0
    """How many lines the shard has, from which those of later shards are numbered."""
    size: int = 0
    """The length of the output."""
    output: bytes = b""
    """The rows that were kept, unless the worker wrote them to a file."""
