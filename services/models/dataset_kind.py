"""What the kinds that learn from a dataset have in common."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from services.corpus import Corpus
from services.datasets.reading import describe_dataset, read_corpus
from services.demo.tickets import DEMO, install_dataset
from services.errors import InvalidError
from services.models.kind import Evaluation, Kind, Request
from services.models.training import train_model
from services.schema import DatasetSettings, Json, Name
from services.store import Store

SettingsT = TypeVar("SettingsT", bound=DatasetSettings)


class DatasetEvaluation(Evaluation):
    dataset: Name


class DatasetKind(Kind[Corpus, SettingsT, Request]):
    evaluation = DatasetEvaluation

    def check_training(self, store: Store, name: str, settings: SettingsT) -> None:
        describe_dataset(store, _dataset_of(settings))

    def check_evaluation(self, store: Store, evaluation: DatasetEvaluation) -> None:
        describe_dataset(store, evaluation.dataset)

    def training_data(self, store: Store, name: str, settings: SettingsT) -> Corpus:
        return read_corpus(store, _dataset_of(settings))

    def evaluation_data(self, store: Store, name: str, evaluation: DatasetEvaluation) -> Corpus:
        return read_corpus(store, evaluation.dataset)

    def overlap(self, data: Corpus, trained_on: NDArray[np.uint64]) -> Json:
        seen = np.isin(data.fingerprints, trained_on)
        return {"documents": len(data), "documents_in_training": int(seen.sum())}

    def install_demo(self, store: Store) -> None:
        install_dataset(store)
        train_model(store, self, DEMO, {"dataset": DEMO})


def _dataset_of(settings: DatasetSettings) -> str:
    if settings.dataset is None:
        raise InvalidError("dataset: name the dataset to train on.")
    return settings.dataset
