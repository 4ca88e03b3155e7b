"""Fusions in the life cycle."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from models_store.revisions import delete_collection
from services.artifact import Artifact, Progress, ignore_progress, stage
from services.corpus import fingerprints
from services.demo.fusions import DEMO_SETTINGS, demo_items
from services.demo.tickets import DEMO
from services.errors import InvalidError, listed
from services.fusion import evaluation, training
from services.fusion.panel import Panel
from services.fusion.settings import FuseRequest, FusionSettings, Item
from services.hosting.binding import BoundHosts, pin
from services.hosting.hosts import with_hosted_outputs
from services.hosting.scorer import HostingScorer
from services.hosting.tables import compile_tables
from services.items.editing import register_items
from services.items.reading import ITEMS, count_items, is_reference, look_up, stream_items
from services.items.tidying import tidied
from services.models.kind import Evaluation, Kind
from services.models.training import train_model
from services.schema import Json
from services.store import Store

_SHARE_OF_READING = 0.6


class ItemStream(NamedTuple):
    """Items that need not fit in memory, and the store in which their hosts are found."""

    store: Store
    read: Callable[[Progress], Iterable[Item]]


class FusionEvaluation(Evaluation):
    items: list[Item] = Field(
        min_length=1, description="Labelled items. One with an `id` and no `outputs` is looked up."
    )


class Fusions(Kind[ItemStream, FusionSettings, FuseRequest]):
    name = "fusion"
    verb = "fuse"
    settings = FusionSettings
    request = FuseRequest
    evaluation = FusionEvaluation

    compile = staticmethod(compile_tables)
    load = staticmethod(HostingScorer)

    def check_training(self, store: Store, name: str, settings: FusionSettings) -> None:
        count_items(store, name)
        pin(store, settings.hosted)

    def check_evaluation(self, store: Store, evaluation: FusionEvaluation) -> None:
        list(tidied(evaluation.items))

    def training_data(self, store: Store, name: str, settings: FusionSettings) -> ItemStream:
        return ItemStream(store, partial(stream_items, store, name))

    def evaluation_data(self, store: Store, name: str, evaluation: FusionEvaluation) -> ItemStream:
        items = look_up(store, name, evaluation.items)
        return ItemStream(store, lambda _: items)

    def train(
        self,
        data: ItemStream,
        settings: FusionSettings,
        previous: Artifact | None,
        progress: Progress,
    ) -> Artifact:
        bound = BoundHosts(data.store, settings.hosted)
        ids: list[str] = []
        items = _noting_ids(data.read(stage(progress, 0, _SHARE_OF_READING)), ids)
        panel = Panel.of(with_hosted_outputs(items, bound.hosts), settings)
        if idle := sorted(settings.hosted.keys() - panel.sources):
            raise InvalidError(f"No item has a `text` for {listed(idle)} to read. Add the texts.")
        artifact = training.train(panel, settings, previous, stage(progress, _SHARE_OF_READING, 1))
        artifact.arrays["fingerprints"] = fingerprints(ids)
        return bound.embed(artifact)

    def evaluate(self, scorer: HostingScorer, data: ItemStream, progress: Progress) -> Json:
        return dict(evaluation.evaluate(scorer, data.read(progress)))

    def overlap(self, data: ItemStream, trained_on: NDArray[np.uint64]) -> Json:
        ids = [key for item in data.read(ignore_progress) if (key := _labelled_id(item))]
        return {"items_in_training": int(np.isin(fingerprints(ids), trained_on).sum())}

    def needs_store(self, request: FuseRequest) -> bool:
        return any(map(is_reference, request.items))

    def complete(self, store: Store, name: str, request: FuseRequest) -> FuseRequest:
        if not self.needs_store(request):
            return request
        return request.model_copy(update={"items": look_up(store, name, request.items)})

    def forget(self, store: Store, name: str) -> bool:
        return delete_collection(store.database, ITEMS, name)

    def examples(self) -> Iterator[Artifact]:
        items, settings = list(demo_items()), FusionSettings()
        for example in (items, [item | {"label": None} for item in items]):
            yield training.train(Panel.of(example, settings), settings, None, ignore_progress)

    def probes(self) -> Iterator[FuseRequest]:
        yield FuseRequest(items=[{"outputs": {"judge": "refund"}}], explain=True)

    def install_demo(self, store: Store) -> None:
        register_items(store, DEMO, demo_items())
        train_model(store, self, DEMO, DEMO_SETTINGS)


def _labelled_id(item: Item) -> str | None:
    return item.get("id") if item.get("label") else None


def _noting_ids(items: Iterable[Item], ids: list[str]) -> Iterator[Item]:
    for item in items:
        if key := _labelled_id(item):
            ids.append(key)
        yield item


KIND = Fusions()
