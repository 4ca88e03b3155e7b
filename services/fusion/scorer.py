"""Fusing new items."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from services.artifact import Tables
from services.documents import is_blank
from services.errors import InvalidError, listed
from services.fusion.collector import SILENT, Collector, as_outputs
from services.fusion.decoder import Decoder, add_output, contributions, normalise
from services.fusion.lookup import Lookup
from services.fusion.model import COMPLETE, SEVERAL_MISSING
from services.fusion.outputs import Floats, Indices, Outputs
from services.fusion.patterns import pattern_key
from services.fusion.results import FusedItem
from services.fusion.settings import FuseRequest, Item
from services.kernels import kernel
from services.schema import as_label
from services.text.hashing import MISSING, KeyTable, find


class Rules(NamedTuple):
    """What a `Fusion` holds besides its decoders."""

    stand_ins: Indices
    patterns: KeyTable
    adjustments: Floats
    prior: Floats
    by_vote: bool


_TOP, _USED, _DECODER, _PATTERN = range(4)
"""The columns of a route: an item's top class, its outputs' number, and what decoded them."""


class Scorer:
    def __init__(self, tables: Tables) -> None:
        header, arrays = tables
        self.sources: list[str] = header["sources"]
        self.classes: list[str] = header["classes"]
        self.prior: Floats = arrays["prior"]
        lookups = Lookup(self._source_number), Lookup(self.class_number)
        self._collector = Collector(*lookups, header["class_map"])
        self._decoders = Decoder(*(arrays[name] for name in Decoder._fields))
        self._rules = Rules(
            arrays["stand_ins"],
            arrays["patterns"],
            arrays["adjustments"],
            self.prior,
            header["by_vote"],
        )

    def answer(self, request: FuseRequest) -> list[FusedItem]:
        outputs = self.read(request.items)
        posteriors, routes = fuse(self._decoders, self._rules, outputs)
        classes = self.classes
        tops, counts = routes[:, _TOP].tolist(), routes[:, _USED].tolist()
        by_class = map(dict, map(zip, repeat(classes), posteriors.tolist()))
        results: list[FusedItem] = [
            {
                "id": item.get("id"),
                "label": classes[top] if used else None,
                "probabilities": probabilities,
                "sources_used": used,
            }
            for item, probabilities, top, used in zip(
                request.items, by_class, tops, counts, strict=True
            )
        ]
        if request.explain:
            self._explain(results, outputs, routes)
        return results

    def read(self, items: Sequence[Item]) -> Outputs:
        try:
            columns = self._collector.columns(items)
        except InvalidError:
            # A source that the version does not know may still be silent.
            columns = self._collector.columns([*map(_without_silence, items)])
        return as_outputs(columns, self.sources, len(self.classes))

    def posteriors(self, outputs: Outputs) -> Floats:
        return fuse(self._decoders, self._rules, outputs)[0]

    def class_number(self, spelling: object) -> int:
        if (name := as_label(spelling)) in (None, ""):
            return SILENT
        if name not in self.classes:
            raise InvalidError(
                f"This version knows the classes {listed(self.classes)}, not {listed([name])}. "
                "Retrain with it in `classes`, or translate it with `class_map`."
            )
        return self.classes.index(name)

    def _source_number(self, spelling: str) -> int:
        if (name := as_label(spelling)) not in self.sources:
            raise InvalidError(
                f"This version knows the sources {listed(self.sources)}, not {listed([name])}. "
                "Leave it out, or register its outputs and retrain."
            )
        return self.sources.index(name)

    def _explain(self, results: Sequence[FusedItem], outputs: Outputs, routes: Indices) -> None:
        added = np.empty((len(outputs.sources), len(self.classes)))
        for place in set(routes[:, _DECODER].tolist()):
            served = outputs.spread(routes[:, _DECODER] == place)
            decoder = Decoder(*(field[place] for field in self._decoders))
            added[served] = contributions(decoder, outputs.of_outputs(served))
        if not self._rules.by_vote:
            added -= added.mean(axis=1, keepdims=True)
        silence = self.prior if self._rules.by_vote else np.log(self.prior + 1e-300)
        for item, (_, used, place, pattern) in enumerate(routes.tolist()):
            result = results[item]
            result["bias"] = self._by_class(self._decoders.bias[place] if used else silence)
            result["adjustment"] = self._by_class(
                np.zeros_like(silence) if pattern == MISSING else self._rules.adjustments[pattern]
            )
            result["sources"] = [
                {
                    "source": self.sources[outputs.sources[output]],
                    "label": self.classes[outputs.stated[output]],
                    "contribution": self._by_class(added[output]),
                }
                for output in range(outputs.starts[item], outputs.starts[item + 1])
            ]

    def _by_class(self, values: Floats) -> dict[str, float]:
        return dict(zip(self.classes, values.tolist(), strict=True))


def _without_silence(item: Item) -> Item:
    outputs = (item.get("outputs") or {}).items()
    return {"outputs": {name: each for name, each in outputs if each != {} and not is_blank(each)}}


@kernel(inline="always")
def _choose_decoder(stand_ins: Indices, sources: Indices, regulars: int, places: int) -> int:
    """Take the regular sources that answered from their count and from their places' sum."""
    for source in sources:
        regulars -= stand_ins[source] != COMPLETE
        places -= stand_ins[source]
    return places if regulars <= 1 else SEVERAL_MISSING


@kernel
def fuse(decoders: Decoder, rules: Rules, outputs: Outputs) -> tuple[Floats, Indices]:
    """Each item's posterior, and its route."""
    items, classes = len(outputs.starts) - 1, len(rules.prior)
    posteriors, routes = np.empty((items, classes)), np.empty((items, 4), np.int32)
    regulars = places = 0
    for place in rules.stand_ins:
        regulars += place != COMPLETE
        places += place
    for item in range(items):
        start, end, scores = outputs.starts[item], outputs.starts[item + 1], posteriors[item]
        at = _choose_decoder(rules.stand_ins, outputs.sources[start:end], regulars, places)
        bias, table, edges, sharpness, mixing = decoders
        decoder = Decoder(bias[at], table[at], edges[at], sharpness[at], mixing[at])
        pattern = MISSING
        if at == COMPLETE and end > start:
            pattern = find(rules.patterns, pattern_key(outputs.sources, outputs.stated, start, end))
        for y in range(classes):
            scores[y] = decoder.bias[y] if end > start else rules.prior[y]
            if pattern != MISSING:
                scores[y] += rules.adjustments[pattern, y]
        for output in range(start, end):
            add_output(decoder, outputs, output, scores)
        if end > start and not rules.by_vote:
            normalise(scores)
        total = 0.0
        for score in scores:
            total += score
        top = 0
        for y in range(classes):
            scores[y] /= total
            if scores[y] > scores[top]:
                top = y
        routes[item, _TOP], routes[item, _USED] = top, end - start
        routes[item, _DECODER], routes[item, _PATTERN] = at, pattern
    return posteriors, routes
