"""Classifiers in the life cycle."""

from collections.abc import Iterator

from services.artifact import Artifact, ignore_progress
from services.demo.tickets import SAMPLE_TEXTS, demo_corpus
from services.models.dataset_kind import DatasetKind
from services.multitask import evaluation, tables, training
from services.multitask.scorer import Scorer
from services.multitask.settings import ClassifierSettings, ClassifyRequest


class Classifiers(DatasetKind[ClassifierSettings, ClassifyRequest]):
    name = "classifier"
    verb = "classify"
    settings = ClassifierSettings
    request = ClassifyRequest

    train = staticmethod(training.train)
    compile = staticmethod(tables.compile_tables)
    load = staticmethod(Scorer)
    evaluate = staticmethod(evaluation.evaluate)

    def examples(self) -> Iterator[Artifact]:
        yield self.train(demo_corpus(), ClassifierSettings(epochs=1), None, ignore_progress)

    def probes(self) -> Iterator[ClassifyRequest]:
        yield ClassifyRequest(documents=[{"text": text} for text in SAMPLE_TEXTS])


KIND = Classifiers()
