"""Fusing new items."""

from collections.abc import Sequence
from itertools import pairwise

from services.artifact import Tables
from services.documents import is_blank
from services.errors import InvalidError, listed
from services.fusion.collector import Collector
from services.fusion.columns import SILENT, as_outputs
from services.fusion.decoder import Decoder
from services.fusion.explanation import explain
from services.fusion.fusing import Rules, fuse
from services.fusion.lookup import Lookup
from services.fusion.outputs import Outputs
from services.fusion.results import ByClass, Contribution, FusedItem
from services.fusion.settings import FuseRequest, Item
from services.numerics.arrays import Doubles
from services.schema import as_label


class Scorer:
    def __init__(self, tables: Tables) -> None:
        header, arrays = tables
        self.sources: list[str] = header["sources"]
        self.classes: list[str] = header["classes"]
        self.prior: Doubles = arrays["prior"]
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
        outputs, classes = self.read(request.items), self.classes
        posteriors = self.posteriors(outputs)
        columns = zip(
            request.items,
            posteriors.argmax(axis=1).tolist(),
            self._by_class(posteriors),
            outputs.lengths.tolist(),
            strict=True,
        )
        results: list[FusedItem] = [
            {
                "id": item.get("id"),
                "label": classes[top] if used else None,
                "probabilities": probabilities,
                "sources_used": used,
            }
            for item, top, probabilities, used in columns
        ]
        if request.explain:
            self._explain(results, outputs)
        return results

    def read(self, items: Sequence[Item]) -> Outputs:
        try:
            columns = self._collector.columns(items)
        except InvalidError:
            # A source that the version does not know may still be silent.
            columns = self._collector.columns([*map(_without_silence, items)])
        return as_outputs(columns, self.sources, len(self.classes))

    def posteriors(self, outputs: Outputs) -> Doubles:
        return fuse(self._decoders, self._rules, outputs)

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

    def _explain(self, results: Sequence[FusedItem], outputs: Outputs) -> None:
        biases, adjustments, added = explain(self._decoders, self._rules, outputs)
        sources: list[Contribution] = [
            {"source": self.sources[source], "label": self.classes[stated], "contribution": terms}
            for source, stated, terms in zip(
                outputs.sources.tolist(),
                outputs.stated.tolist(),
                self._by_class(added),
                strict=True,
            )
        ]
        spans = pairwise(outputs.starts.tolist())
        for result, bias, adjustment, (start, end) in zip(
            results, self._by_class(biases), self._by_class(adjustments), spans, strict=True
        ):
            result["bias"] = bias
            result["adjustment"] = adjustment
            result["sources"] = sources[start:end]

    def _by_class(self, table: Doubles) -> list[ByClass]:
        """A map for each row. Filling them class by class is up to twice as fast as `dict(zip)`."""
        maps: list[ByClass] = [{} for _ in range(len(table))]
        for name, column in zip(self.classes, table.T.tolist(), strict=True):
            for by_class, value in zip(maps, column):  # noqa: B905
                by_class[name] = value
        return maps


def _without_silence(item: Item) -> Item:
    outputs = (item.get("outputs") or {}).items()
    return {"outputs": {name: each for name, each in outputs if each != {} and not is_blank(each)}}
