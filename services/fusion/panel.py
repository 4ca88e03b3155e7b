"""The training data of a fusion: what a panel of sources said, and the labels that are known."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Any, Self

import numpy as np

from services.errors import InvalidError, TooLargeError, listed
from services.fusion.lookup import Lookup
from services.fusion.outputs import Collector, Flags, Floats, Indices, Outputs, Source
from services.fusion.settings import MAX_CLASSES, MAX_SOURCES, FusionSettings
from services.schema import as_label

UNLABELLED = -1
MAX_CHANNEL_CELLS = 5_000_000
MAX_PROBABILITIES = 200_000_000
SAMPLE_CELLS = 4_000_000
"""Outputs times classes, which the time and memory of a fit follow."""


@dataclass(frozen=True)
class Panel:
    """Sources and classes are numbered in the order of their names."""

    sources: list[str]
    classes: list[str]
    outputs: Outputs
    labels: Indices

    @classmethod
    def of(cls, items: Iterable[Mapping[str, Any]], settings: FusionSettings) -> Self:
        """Read a stream of items, keeping a few bytes for each output."""
        names = _Names(settings)
        collector = Collector(Lookup(names.source))
        label_numbers = Lookup(partial(names.class_number, None))
        labels = array("i")
        for item in items:
            collector.add(item.get("outputs") or {})
            label = item.get("label")
            labels.append(UNLABELLED if label is None else label_numbers[label])
        _check_size(collector, len(names.sources), len(names.classes))
        names.check_spellings()
        sources = _sort(list(names.sources), collector.sources)
        classes = _sort(list(names.classes), collector.classes, labels)
        outputs = collector.outputs(len(classes))
        return cls(sources, classes, outputs, np.frombuffer(labels, np.int32))

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def shape(self) -> tuple[int, int, int]:
        """That of a table by source, stated class and true class."""
        return len(self.sources), len(self.classes), len(self.classes)

    @cached_property
    def prior(self) -> Floats:
        """The add-one frequency of each class among the labels."""
        counts = np.bincount(self.labels + 1, minlength=len(self.classes) + 1)[1:] + 1.0
        return counts / float(counts.sum())

    @cached_property
    def labelled(self) -> "Panel":
        return self.only(self.labels != UNLABELLED)

    @cached_property
    def confusion(self) -> Floats:
        """Counts of labelled outputs by source, stated class and true class."""
        outputs, labels = self.labelled.outputs, self.labelled.labels
        return tally(self.shape, outputs.sources, outputs.stated, outputs.spread(labels))

    @cached_property
    def statements(self) -> Floats:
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


def tally(shape: tuple[int, ...], *indices: Indices) -> Floats:
    """How often each cell of a table is named."""
    cells = np.ravel_multi_index(indices, shape)
    return np.bincount(cells, minlength=np.prod(shape)).reshape(shape).astype(np.float64)


class _Names:
    """Numbers sources and classes as they first appear."""

    def __init__(self, settings: FusionSettings) -> None:
        self._settings = settings
        self._spoken: dict[str | None, set[str]] = defaultdict(set)
        self.sources: dict[str, Source] = {}
        self.classes = {name: at for at, name in enumerate(dict.fromkeys(settings.classes or ()))}

    def source(self, name: str) -> Source:
        spellings = Lookup(partial(self.class_number, name))
        return self.sources.setdefault(name, Source(len(self.sources), spellings))

    def class_number(self, source: str | None, spelling: object) -> int:
        name = str(as_label(spelling))
        name = self._settings.class_map.get(source or "", {}).get(name, name)
        if self._settings.classes and name not in self.classes:
            speaker = f"Source {listed([source])}" if source else "A label"
            raise InvalidError(
                f"{speaker} names {listed([name])}, which is not among `classes` "
                f"({listed(self.classes)}). Add it there, or translate it with `class_map`."
            )
        self._spoken[source].add(name)
        return self.classes.setdefault(name, len(self.classes))

    def check_spellings(self) -> None:
        """Refuse a source that shares no class with the labels or with any other source."""
        if self._settings.classes or len(self._spoken) < 2:
            return
        speakers = Counter(chain.from_iterable(self._spoken.values()))
        for source, own in self._spoken.items():
            if source is not None and all(speakers[name] == 1 for name in own):
                raise InvalidError(
                    f"Source {listed([source])} names {listed(sorted(own))}, but the others name "
                    f"{listed(sorted(speakers.keys() - own))}. Translate its classes with "
                    "`class_map`, or declare `classes` if they really differ."
                )


def _sort(names: list[str], *columns: "array[int]") -> list[str]:
    """Sort names, and renumber the columns that refer to them, in place."""
    ordered = sorted(names)
    places = {name: place for place, name in enumerate(ordered)}
    renumbering = np.array([*map(places.get, names), UNLABELLED], np.int32)
    for column in columns:
        numbers = np.frombuffer(column, np.int32)
        numbers[:] = renumbering[numbers]
    return ordered


def _check_size(collector: Collector, sources: int, classes: int) -> None:
    if not collector.sources:
        raise InvalidError("No item has an output. Register the sources' outputs first.")
    if classes < 2:
        raise InvalidError("The items name only one class. Add others, or declare `classes`.")
    if sources > MAX_SOURCES or classes > MAX_CLASSES or sources * classes**2 > MAX_CHANNEL_CELLS:
        raise TooLargeError(
            f"The items name {sources:,} sources and {classes:,} classes. The limits are "
            f"{MAX_SOURCES:,} sources, {MAX_CLASSES:,} classes, and {MAX_CHANNEL_CELLS:,} for "
            "sources × classes². Delete any source that holds scores, ids or texts, not classes."
        )
    if np.count_nonzero(np.frombuffer(collector.sizes, np.int32)) * classes > MAX_PROBABILITIES:
        raise TooLargeError(
            f"The outputs hold over {MAX_PROBABILITIES:,} probabilities. Delete unlabelled items."
        )
