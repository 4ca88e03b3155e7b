"""Language models in the life cycle."""

from collections.abc import Iterator
from pathlib import Path

from services.artifact import Artifact, ignore_progress
from services.demo.tickets import SAMPLE_TEXTS, demo_corpus
from services.language_model import evaluation, tables, training
from services.language_model.arpa.reading import is_arpa, read_arpa
from services.language_model.arpa.writing import write_arpa
from services.language_model.scorer import Scorer
from services.language_model.settings import LanguageModelSettings, PerplexityRequest
from services.models.dataset_kind import DatasetKind
from services.models.kind import OWN_FORMAT


class LanguageModels(DatasetKind[LanguageModelSettings, PerplexityRequest]):
    name = "language-model"
    verb = "perplexity"
    settings = LanguageModelSettings
    request = PerplexityRequest
    export_formats = (OWN_FORMAT, "arpa")

    train = staticmethod(training.train)
    compile = staticmethod(tables.compile_tables)
    load = staticmethod(Scorer)
    evaluate = staticmethod(evaluation.evaluate)

    def examples(self) -> Iterator[Artifact]:
        yield self.train(demo_corpus(), LanguageModelSettings(), None, ignore_progress)

    def probes(self) -> Iterator[PerplexityRequest]:
        yield PerplexityRequest(documents=[{"text": text} for text in SAMPLE_TEXTS])

    def read_model(self, path: Path, max_bytes: int) -> Artifact:
        return read_arpa(path, max_bytes) if is_arpa(path) else super().read_model(path, max_bytes)

    def write_model(self, artifact: Artifact, format: str, path: Path) -> None:
        if format == OWN_FORMAT:
            super().write_model(artifact, format, path)
        else:
            write_arpa(artifact, path)


KIND = LanguageModels()
