"""What the models find in a text, and whether that lets its row through."""

from operator import or_
from typing import Any

from services.bulk.plan import Plan
from services.errors import InvalidError
from services.models.kind import kind_named
from services.schema import Json
from services.scoring.table_file import map_table_file


class Judge:
    """A plan's models, loaded. It serves one thread."""

    def __init__(self, plan: Plan) -> None:
        options = self._options = plan.selection
        self._kept, self._dropped = set(options.keep_topic), set(options.drop_topic)
        self.may_object = bool(self._kept or self._dropped) or options.max_percentile is not None
        self._models: dict[str, tuple[Any, Any]] = {}
        for name, model in plan.models.items():
            kind = kind_named(name)
            scorer = kind.load(map_table_file(model.tables).tables)
            settings = {"threshold": options.threshold} if name == "filter" else {}
            self._models[name] = scorer, kind.request(documents=[], **settings)
        if topics := options.keep_topic + options.drop_topic:
            scorer, request = self._models["filter"]
            # A filter refuses a topic that it does not know, and lists those that it does.
            probe = {"documents": [{"text": ""}], "topics": topics}
            scorer.answer(request.model_copy(update=probe))
        self.findings(["This loads the kernels."])

    def findings(self, texts: list[str]) -> list[Json]:
        """For each text, the fields of every model's result side by side."""
        documents = [{"text": text} for text in texts]
        findings: list[Json] = []
        for name, (scorer, request) in self._models.items():
            results = scorer.answer(request.model_copy(update={"documents": documents}))
            for result in results:
                del result["id"]
                if name == "language-model" and "topics" in result:
                    result["topic_perplexities"] = result.pop("topics")
            findings = list(map(or_, findings, results)) if findings else results
        return findings

    def objection(self, found: Json) -> str | None:
        """Why a row is dropped, if it is."""
        if self._kept or self._dropped:
            topics = [score["topic"] for score in found["topics"]]
            for topic in topics:
                if topic in self._dropped:
                    return f"topic {topic}"
            if self._kept and self._kept.isdisjoint(topics):
                return "no topic to keep"
        if self._options.max_percentile is not None:
            if not found["tokens"]:
                return "no words"
            if found["percentile"] is None:
                raise InvalidError(
                    "This language model gives no percentiles, since it had no documents to hold "
                    "out. Train it on more, or leave out --max-percentile."
                )
            if found["percentile"] > self._options.max_percentile:
                return "percentile"
        return None
