"""The training data of a fusion: what a panel of sources said, and the labels that are known."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import Any, Self

import numpy as np

from services.errors import InvalidError, TooLargeError
from services.fusion.collector import Collector
from services.fusion.columns import SILENT, Columns, as_outputs
from services.fusion.lookup import Lookup
from services.fusion.outputs import Outputs
from services.fusion.settings import MAX_CLASSES, MAX_SOURCES, FusionSettings
from services.fusion.spellings import check_spellings
from services.numerics.arrays import Doubles, Flags, Ids
from services.schema import as_label

UNLABELLED = SILENT
MAX_CHANNEL_CELLS = 5_000_000
MAX_PROBABILITIES = 200_000_000
SAMPLE_CELLS = 4_000_000
"""Outputs times classes, which the time and memory of a fit follow."""
_ITEMS_A_CHUNK = 2000


@dataclass(frozen=True)
class Panel:
    """Sources and classes are numbered in the order of their names."""

    sources: list[str]
    classes: list[str]
    outputs: Outputs
    labels: Ids

    @classmethod
    def of(cls, items: Iterable[Mapping[str, Any]], settings: FusionSettings) -> Self:
        """Read a stream of items, keeping a few bytes for each output."""
        sources: dict[str, int] = {}
        classes = {name: at for at, name in enumerate(dict.fromkeys(settings.classes or ()))}
        numbers = Lookup(partial(_number, sources)), Lookup(partial(_number, classes))
        collector = Collector(*numbers, settings.class_map)
        chunks, items = [], iter(items)
        while chunk := list(islice(items, _ITEMS_A_CHUNK)):
            given = [collector.classes[item.get("label")] for item in chunk]
            chunks.append((np.array(given, np.int32), *collector.columns(chunk)))
        if not any(len(bare) + len(keys) for *_, bare, keys, _ in chunks):
            raise InvalidError("No item has an output. Register the sources' outputs first.")
        labels, *fields = map(np.concatenate, zip(*chunks, strict=True))
        del chunks
        columns = Columns(*fields)
        _check_size(columns, len(sources), len(classes))
        source_names = _sort(sources, columns.sources)
        class_names = _sort(classes, labels, columns.bare, columns.keys)
        outputs = as_outputs(columns, source_names, len(classes))
        check_spellings(columns, labels, source_names, class_names, settings.classes)
        return cls(source_names, class_names, outputs, labels)

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def shape(self) -> tuple[int, int, int]:
        """That of a table by source, stated class and true class."""
        return len(self.sources), len(self.classes), len(self.classes)

    @cached_property
    def prior(self) -> Doubles:
        """The add-one frequency of each class among the labels."""
        counts = np.bincount(self.labels + 1, minlength=len(self.classes) + 1)[1:] + 1.0
        return counts / float(counts.sum())

    @cached_property
    def labelled(self) -> "Panel":
        return self.only(self.labels != UNLABELLED)

    @cached_property
    def confusion(self) -> Doubles:
        """Counts of labelled outputs by source, stated class and true class."""
        outputs, labels = self.labelled.outputs, self.labelled.labels
        return tally(self.shape, outputs.sources, outputs.stated, outputs.spread(labels))

    @cached_property
    def statements(self) -> Doubles:
        """Counts of all outputs by source and stated class."""
        return tally(self.shape[:2], self.outputs.sources, self.outputs.stated)

    def only(self, chosen: Flags) -> "Panel":
        if chosen.all():
            return self
        return Panel(self.sources, self.classes, self.outputs.of_items(chosen), self.labels[chosen])

    def sample(self, seed: int, keeping: Flags | bool = False) -> "Panel":
        """All the items or, where they are too many for an iterative fit, a random part."""
        share = SAMPLE_CELLS / max(1, (len(self.outputs.sources) + len(self)) * len(self.classes))
        return self.only((np.random.default_rng(seed).random(len(self)) < share) | keeping)


def tally(shape: tuple[int, ...], *indices: Ids) -> Doubles:
    """How often each cell of a table is named."""
    cells = np.ravel_multi_index(indices, shape)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(np.float64)


def _number(numbers: dict[str, int], spelling: object) -> int:
    """Number names as they first appear."""
    name = as_label(spelling)
    return SILENT if name in (None, "") else numbers.setdefault(str(name), len(numbers))


def _sort(numbers: dict[str, int], *columns: Ids) -> list[str]:
    """Sort names, and renumber the columns that refer to them, in place."""
    places = {name: place for place, name in enumerate(sorted(numbers))}
    renumbering = np.array([*map(places.get, numbers), SILENT], np.int32)
    for column in columns:
        column[:] = renumbering[column]
    return list(places)


def _check_size(columns: Columns, sources: int, classes: int) -> None:
    if classes < 2:
        raise InvalidError("The items name only one class. Add others, or declare `classes`.")
    if sources > MAX_SOURCES or classes > MAX_CLASSES or sources * classes**2 > MAX_CHANNEL_CELLS:
        raise TooLargeError(
            f"The items name {sources:,} sources and {classes:,} classes. The limits are "
            f"{MAX_SOURCES:,} sources, {MAX_CLASSES:,} classes, and {MAX_CHANNEL_CELLS:,} for "
            "sources × classes². Delete any source that holds scores, ids or texts, not classes."
        )
    if (len(columns.sizes) - len(columns.bare)) * classes > MAX_PROBABILITIES:
        raise TooLargeError(
            f"The outputs hold over {MAX_PROBABILITIES:,} probabilities. Delete unlabelled items."
        )
