"""Datasets as a whole."""

from typing import Annotated

from fastapi import Body, Query, Request, Response

from app.api.offloading import in_child, turn
from app.api.routing import NameInPath, Paged, PageInQuery, TheStore, new_router
from app.api.transfers import DOWNLOAD, ScratchFile, download
from services.datasets import editing, exports, reading
from services.datasets.editing import TopicChange
from services.datasets.exports import ExportQuery
from services.datasets.reading import Dataset

router = new_router("/v1/datasets", "Datasets")


class DatasetList(Paged):
    datasets: list[Dataset]


@router.get("")
def list_datasets(store: TheStore, page: PageInQuery) -> DatasetList:
    datasets, cursor = reading.list_datasets(store, page)
    return DatasetList(datasets=datasets, next_cursor=cursor)


@router.get("/{name}")
def get_dataset(store: TheStore, name: NameInPath) -> Dataset:
    return reading.describe_dataset(store, name)


@router.delete("/{name}", status_code=204, response_class=Response)
def delete_dataset(store: TheStore, name: NameInPath) -> None:
    """Models that were trained on it stay."""
    editing.delete_dataset(store, name)


@router.patch("/{name}/topics")
async def change_topic(
    request: Request,
    store: TheStore,
    name: NameInPath,
    change: Annotated[TopicChange, Body(examples=[{"topic": "bug", "rename_to": "defect"}])],
) -> Dataset:
    """Rename a topic, merge it into another, or make it open."""
    async with turn(request):
        return await in_child(request, editing.change_topic, store, name, change)


@router.get("/{name}/export", **DOWNLOAD)
async def export_dataset(
    request: Request,
    store: TheStore,
    path: ScratchFile,
    name: NameInPath,
    query: Annotated[ExportQuery, Query()],
) -> Response:
    """A file that imports again unchanged."""
    await in_child(request, exports.export_dataset, store, name, query, path)
    return download(path, name, query.format)
