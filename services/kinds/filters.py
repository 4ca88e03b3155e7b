"""Filters in the life cycle."""

from collections.abc import Iterator, Sequence

from services.artifact import Artifact, ignore_progress
from services.demo.tickets import SAMPLE_TEXTS, demo_corpus
from services.filtering import evaluation, tables, training
from services.filtering.results import ScoreResult
from services.filtering.scorer import Scorer
from services.filtering.settings import FilterSettings, ScoreRequest
from services.models.dataset_kind import DatasetKind


class Filters(DatasetKind[FilterSettings, ScoreRequest]):
    name = "filter"
    verb = "score"
    settings = FilterSettings
    request = ScoreRequest
    partial_setting = "topics"
    accepts = True

    train = staticmethod(training.train)
    compile = staticmethod(tables.compile_tables)
    load = staticmethod(Scorer)
    evaluate = staticmethod(evaluation.evaluate)

    def examples(self) -> Iterator[Artifact]:
        yield self.train(demo_corpus(), FilterSettings(), None, ignore_progress)

    def probes(self) -> Iterator[ScoreRequest]:
        for explain in (False, True):
            yield ScoreRequest(documents=[{"text": text} for text in SAMPLE_TEXTS], explain=explain)

    def count_accepted(self, results: Sequence[ScoreResult]) -> int:
        count = 0
        for result in results:
            for entry in result["topics"]:
                if entry["relevant"]:
                    count += 1
                    break
        return count


KIND = Filters()
