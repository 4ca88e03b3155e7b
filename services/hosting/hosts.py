"""What a fusion asks of the model behind a hosted source."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.artifact import Artifact, Tables
from services.corpus import fingerprints
from services.documents import is_blank
from services.filtering import reports as filter_reports
from services.filtering import scorer as filter_scorer
from services.filtering import tables as filter_tables
from services.fusion.settings import Item
from services.multitask import held_out as classifier_held_out
from services.multitask import scorer as classifier_scorer
from services.multitask import tables as classifier_tables
from services.numerics.arrays import Doubles

_ITEMS_A_STEP = 5000


class HostKind(NamedTuple):
    compile: Callable[[Artifact], Tables]
    load: Callable[[Tables], Any]
    probabilities: Callable[[Any, Sequence[str], str], tuple[list[str], Doubles]]
    """From a scorer, texts and a topic or task, to its classes and each text's probabilities."""
    held_out: Callable[[Artifact, str, NDArray[np.uint64]], Doubles]
    """The same probabilities by fingerprint, from cross-validation; NaN where there are none."""


HOST_KINDS = {
    # A topic is a lone class, so the rest of its probability goes to the other classes.
    "filter": HostKind(
        filter_tables.compile_tables,
        filter_scorer.Scorer,
        lambda scorer, texts, topic: ([topic], scorer.probabilities(texts, [topic])),
        filter_reports.held_out_probabilities,
    ),
    "classifier": HostKind(
        classifier_tables.compile_tables,
        classifier_scorer.Scorer,
        classifier_scorer.Scorer.probabilities,
        classifier_held_out.held_out_probabilities,
    ),
}


class Host(NamedTuple):
    """One hosted source."""

    kind: HostKind
    scorer: Any
    subject: str
    """The topic or task."""
    artifact: Artifact | None = None
    """Given in training, where a text that the model has learnt must be scored as a new one."""

    def outputs(self, texts: Sequence[str]) -> list[dict[str, float] | None]:
        classes, probabilities = self.kind.probabilities(self.scorer, texts, self.subject)
        if self.artifact:
            keys = fingerprints(texts)
            held_out = self.kind.held_out(self.artifact, self.subject, keys).reshape(len(keys), -1)
            # A learnt text without a held-out score stays NaN: silence is the honest answer.
            learnt = np.isin(keys, self.artifact.arrays["fingerprints"]) | ~np.isnan(held_out[:, 0])
            probabilities = np.where(learnt[:, None], held_out, probabilities)
        return [
            None if math.isnan(row[0]) else dict(zip(classes, row, strict=True))
            for row in probabilities.tolist()
        ]


def with_hosted_outputs(items: Iterable[Item], hosts: Mapping[str, Host]) -> Iterator[Item]:
    """Have each host answer for the items that have a text."""
    items = iter(items)
    while step := [item.copy() for item in islice(items, _ITEMS_A_STEP)]:
        readable = [item for item in step if not is_blank(item.get("text"))]
        texts = [str(item["text"]) for item in readable]
        for source, host in hosts.items() if texts else ():
            for item, output in zip(readable, host.outputs(texts), strict=True):
                item["outputs"] = (item.get("outputs") or {}) | {source: output}
        yield from step
