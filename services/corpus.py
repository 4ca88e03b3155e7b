"""Documents as the methods see them: columns of texts, verdicts and classes."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from services.documents import Document

RELEVANT, UNJUDGED, IRRELEVANT = 1, 0, -1


@dataclass(frozen=True)
class Corpus:
    """Row i of every column is one document. Documents without text are left out."""

    ids: list[str]
    texts: list[str]
    has_topics: NDArray[np.bool_]
    """Rows with a `topics` list, which speaks for every exhaustive topic."""
    listed: dict[str, list[int]]
    """For each exhaustive topic, the rows whose list names it."""
    judgements: dict[str, dict[int, bool]]
    """Single verdicts, by topic and row."""
    labels: dict[str, dict[int, str]]
    """Classes, by task and row."""
    picked: frozenset[str] = frozenset()
    """Topics whose judged documents were chosen by `next` or `select`, and so are no sample."""

    @classmethod
    def of(cls, documents: Iterable[Document], picked: Iterable[str] = ()) -> Self:
        ids: list[str] = []
        texts: list[str] = []
        has_topics: list[bool] = []
        listed: dict[str, list[int]] = defaultdict(list)
        judgements: dict[str, dict[int, bool]] = defaultdict(dict)
        labels: dict[str, dict[int, str]] = defaultdict(dict)
        for position, document in enumerate(documents, 1):
            if not document.text.strip():
                continue
            row = len(texts)
            ids.append(document.id or str(position))
            texts.append(document.text)
            has_topics.append(document.topics is not None)
            for topic in document.topics or ():
                listed[topic].append(row)
            for topic, relevant in document.judgements.items():
                judgements[topic][row] = relevant
            for task, label in document.labels.items():
                labels[task][row] = label
        mask = np.array(has_topics, dtype=np.bool_)
        return cls(
            ids, texts, mask, dict(listed), dict(judgements), dict(labels), frozenset(picked)
        )

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def topics(self) -> list[str]:
        return sorted(self.listed.keys() | self.judgements.keys())

    @property
    def tasks(self) -> list[str]:
        return sorted(self.labels)

    def verdicts(self, topic: str) -> NDArray[np.int8]:
        """RELEVANT, IRRELEVANT or UNJUDGED for each row."""
        verdicts = np.full(len(self), UNJUDGED, dtype=np.int8)
        if topic in self.listed:
            verdicts[self.has_topics] = IRRELEVANT
            verdicts[self.listed[topic]] = RELEVANT
        judged = self.judgements.get(topic, {})
        verdicts[list(judged)] = np.where(list(judged.values()), RELEVANT, IRRELEVANT)
        return verdicts

    @cached_property
    def fingerprints(self) -> NDArray[np.uint64]:
        return fingerprints(self.texts)


def fingerprints(texts: Sequence[str]) -> NDArray[np.uint64]:
    """A hash of each text, equal for copies that differ only in spacing or letter case."""
    digests = b"".join(
        hashlib.sha1(b" ".join(text.lower().encode().split()), usedforsecurity=False).digest()[:8]
        for text in texts
    )
    return np.frombuffer(digests, dtype="<u8").copy()
